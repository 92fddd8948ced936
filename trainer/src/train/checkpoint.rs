//! All that a job needs to go on exactly where it stopped, as one safetensors file.

use std::{borrow::Cow, collections::HashMap, path::Path};

use anyhow::{Context, Result, ensure};
use byteglot_burn::train::{LearnerState, Parameter, Values};
use byteglot_core::model::{Layout, Permutation};
use safetensors::{Dtype, View};
use serde::{Deserialize, Serialize};

use super::progress::Progress;
use crate::{files, tensor_file::TensorFile};

const VERSION: u32 = 1;
const METADATA_KEY: &str = "byteglot";
const PARTS: [&str; 4] = ["weights", "momentum", "variance", "average"];

pub struct Checkpoint {
    pub progress: Progress,
    pub state: LearnerState,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    version: u32,
    progress: Progress,
    permutation: Permutation,
    optimiser_steps: u64,
    crc32: u32,
}

fn parts<T>(parameter: &Parameter<T>) -> [Option<&T>; 4] {
    let Parameter { weights, momentum, variance, average } = parameter;
    [Some(weights), momentum.as_ref(), variance.as_ref(), average.as_ref()]
}

/// Leaves its device only when its turn comes, because a large model does not fit in memory twice.
struct Waiting<'a>(&'a Values, [usize; 2]);

impl View for Waiting<'_> {
    fn dtype(&self) -> Dtype {
        Dtype::F32
    }

    fn shape(&self) -> &[usize] {
        &self.1
    }

    fn data(&self) -> Cow<'_, [u8]> {
        bytemuck::cast_slice(&self.0.download()).to_vec().into()
    }

    fn data_len(&self) -> usize {
        4 * self.1[0] * self.1[1]
    }
}

impl Checkpoint {
    pub fn save(
        progress: &Progress,
        state: &LearnerState<Values>,
        layout: &Layout,
        path: &Path,
    ) -> Result<()> {
        let (mut tensors, mut hasher) = (Vec::new(), crc32fast::Hasher::new());
        for (parameter, spec) in state.parameters.iter().zip(&layout.matrices) {
            for (name, part) in PARTS.into_iter().zip(parts(parameter)) {
                let Some(tensor) = part else { continue };
                let values = tensor.download();
                ensure!(values.iter().all(|value| value.is_finite()), super::DIVERGED);
                hasher.update(bytemuck::cast_slice(&values));
                tensors.push((format!("{}.{name}", spec.name), Waiting(tensor, tensor.dims())));
            }
        }
        let metadata = Metadata {
            version: VERSION,
            progress: progress.clone(),
            permutation: state.permutation.clone(),
            optimiser_steps: state.steps,
            crc32: hasher.finalize(),
        };
        let metadata =
            HashMap::from([(METADATA_KEY.to_owned(), serde_json::to_string(&metadata)?)]);
        files::replace_atomically(path, |fresh| {
            Ok(safetensors::serialize_to_file(tensors, Some(metadata), fresh)?)
        })
    }

    /// `None` if the job has not saved one yet.
    pub fn load(layout: &Layout, path: &Path) -> Result<Option<Self>> {
        let load = || Self::read(layout, &TensorFile::open(path)?);
        path.exists()
            .then(load)
            .transpose()
            .with_context(|| format!("cannot resume from {}", path.display()))
    }

    fn read(layout: &Layout, file: &TensorFile) -> Result<Self> {
        let json = file.header.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY));
        let json: serde_json::Value =
            serde_json::from_str(json.context("it is not a byteglot checkpoint")?)?;
        ensure!(
            json["version"] == VERSION,
            "it has version {}, and this byteglot reads {VERSION}",
            json["version"]
        );
        let metadata: Metadata = serde_json::from_value(json)?;

        let mut hasher = crc32fast::Hasher::new();
        let parameters = layout.matrices.iter().map(|spec| {
            let [weights, momentum, variance, average] = PARTS.map(|name| {
                let tensor = file.header.info(&format!("{}.{name}", spec.name));
                let Some(tensor) = tensor else { return Ok(None) };
                let bytes = file.read(tensor)?;
                ensure!(bytes.len() == 4 * spec.size(), "its {} has another size", spec.name);
                hasher.update(&bytes);
                Ok(Some(bytemuck::pod_collect_to_vec(&bytes)))
            });
            Ok(Parameter {
                weights: weights?.with_context(|| format!("it lacks {}", spec.name))?,
                momentum: momentum?,
                variance: variance?,
                average: average?,
            })
        });
        let parameters = parameters.collect::<Result<_>>()?;
        ensure!(hasher.finalize() == metadata.crc32, "it does not match its checksum");
        let state = LearnerState {
            permutation: metadata.permutation,
            parameters,
            steps: metadata.optimiser_steps,
        };
        Ok(Self { progress: metadata.progress, state })
    }
}
