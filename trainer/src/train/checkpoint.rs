//! All that a job needs to go on exactly where it stopped, as one safetensors file.

use std::{collections::HashMap, path::Path};

use anyhow::{Context, Result, ensure};
use byteglot_burn::train::{LearnerState, Parameter};
use byteglot_core::model::{Layout, Permutation};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::{Deserialize, Serialize};

use super::progress::Progress;
use crate::files;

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

fn parts(parameter: &Parameter<Vec<f32>>) -> [Option<&Vec<f32>>; 4] {
    [
        Some(&parameter.weights),
        parameter.momentum.as_ref(),
        parameter.variance.as_ref(),
        parameter.average.as_ref(),
    ]
}

fn checksum(state: &LearnerState) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    state
        .parameters
        .iter()
        .flat_map(parts)
        .flatten()
        .for_each(|part| hasher.update(bytemuck::cast_slice(part)));
    hasher.finalize()
}

impl Checkpoint {
    pub fn save(&self, layout: &Layout, path: &Path) -> Result<()> {
        let mut tensors = Vec::new();
        for (parameter, spec) in self.state.parameters.iter().zip(&layout.matrices) {
            for (name, part) in PARTS.into_iter().zip(parts(parameter)) {
                let Some(values) = part else { continue };
                ensure!(values.iter().all(|value| value.is_finite()), super::DIVERGED);
                let view = TensorView::new(
                    Dtype::F32,
                    vec![spec.inputs, spec.outputs],
                    bytemuck::cast_slice(values),
                )?;
                tensors.push((format!("{}.{name}", spec.name), view));
            }
        }
        let metadata = Metadata {
            version: VERSION,
            progress: self.progress.clone(),
            permutation: self.state.permutation.clone(),
            optimiser_steps: self.state.steps,
            crc32: checksum(&self.state),
        };
        let metadata =
            HashMap::from([(METADATA_KEY.to_owned(), serde_json::to_string(&metadata)?)]);
        files::replace_atomically(path, |fresh| {
            Ok(safetensors::serialize_to_file(tensors, Some(metadata), fresh)?)
        })
    }

    /// `None` if the job has not saved one yet.
    pub fn load(layout: &Layout, path: &Path) -> Result<Option<Self>> {
        let load = || Self::from_bytes(layout, &std::fs::read(path)?);
        path.exists()
            .then(load)
            .transpose()
            .with_context(|| format!("cannot resume from {}", path.display()))
    }

    fn from_bytes(layout: &Layout, bytes: &[u8]) -> Result<Self> {
        let (_, header) = SafeTensors::read_metadata(bytes)?;
        let json = header.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY));
        let json: serde_json::Value =
            serde_json::from_str(json.context("it is not a byteglot checkpoint")?)?;
        ensure!(
            json["version"] == VERSION,
            "it has version {}, and this byteglot reads {VERSION}",
            json["version"]
        );
        let metadata: Metadata = serde_json::from_value(json)?;

        let tensors = SafeTensors::deserialize(bytes)?;
        let parameters = layout.matrices.iter().map(|spec| {
            let [weights, momentum, variance, average] = PARTS.map(|name| {
                let tensor = tensors.tensor(&format!("{}.{name}", spec.name)).ok()?;
                (tensor.data().len() == 4 * spec.size())
                    .then(|| bytemuck::pod_collect_to_vec(tensor.data()))
            });
            Ok(Parameter {
                weights: weights.with_context(|| format!("it lacks {}", spec.name))?,
                momentum,
                variance,
                average,
            })
        });
        let parameters = parameters.collect::<Result<_>>()?;
        let state = LearnerState {
            permutation: metadata.permutation,
            parameters,
            steps: metadata.optimiser_steps,
        };
        ensure!(checksum(&state) == metadata.crc32, "it does not match its checksum");
        Ok(Self { progress: metadata.progress, state })
    }
}
