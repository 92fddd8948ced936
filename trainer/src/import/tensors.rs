//! A checkpoint's tensors, read one at a time from safetensors or PyTorch files.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::Path,
    rc::Rc,
};

use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};
use pytorch_reader::{DType, PytorchReader};
use safetensors::Dtype;
use serde::Deserialize;

use super::{files::Files, hub};
use crate::tensor_file::TensorFile;

#[derive(Clone, Copy)]
enum Number {
    F64,
    F32,
    F16,
    Bf16,
}

pub struct Tensor {
    pub shape: Vec<usize>,
    /// Or the name of a type that weights cannot have.
    number: Result<Number, String>,
    read: Box<dyn Fn() -> io::Result<Vec<u8>>>,
}

/// A tensor's values as the file stores them.
pub struct Values {
    pub bytes: Vec<u8>,
    number: Number,
}

impl Tensor {
    pub fn read(&self) -> Result<Values> {
        match &self.number {
            Ok(number) => Ok(Values { bytes: (self.read)()?, number: *number }),
            Err(name) => bail!("it holds {name} numbers; quantised checkpoints cannot be imported"),
        }
    }
}

impl Values {
    /// Fills `out` with the values from `start` on.
    pub fn copy(&self, start: usize, out: &mut [f32]) {
        fn convert<const N: usize>(
            bytes: &[u8],
            start: usize,
            out: &mut [f32],
            to: impl Fn([u8; N]) -> f32,
        ) {
            out.iter_mut()
                .zip(&bytes.as_chunks().0[start..])
                .for_each(|(out, &bytes)| *out = to(bytes));
        }
        let bytes = &self.bytes;
        match self.number {
            Number::F64 => convert(bytes, start, out, |bytes| f64::from_le_bytes(bytes) as f32),
            Number::F32 => convert(bytes, start, out, f32::from_le_bytes),
            Number::F16 => convert(bytes, start, out, |bytes| f16::from_le_bytes(bytes).into()),
            Number::Bf16 => convert(bytes, start, out, |bytes| bf16::from_le_bytes(bytes).into()),
        }
    }
}

/// By name, without the `model.` that only some checkpoints put in front.
pub struct Tensors(pub BTreeMap<String, Tensor>);

#[derive(Deserialize)]
struct ShardIndex {
    weight_map: BTreeMap<String, String>,
}

type Reader = fn(&Path) -> Result<Vec<(String, Tensor)>>;

impl Tensors {
    pub fn open(files: &Files) -> Result<Self> {
        let formats: [(&str, Reader); 2] =
            [("model.safetensors", safetensors), ("pytorch_model.bin", pytorch)];
        for (whole, reader) in formats {
            if let Some(path) = files.path(whole)? {
                return Ok(Self::of(
                    reader(&path).with_context(|| format!("cannot read {whole}"))?,
                ));
            }
            let Some(ShardIndex { weight_map }) = files.json(&format!("{whole}.index.json"))?
            else {
                continue;
            };
            let mut tensors = Vec::new();
            for shard in weight_map.into_values().collect::<BTreeSet<_>>() {
                ensure!(hub::is_plain(&shard), "its index names {shard:?}, which is not beside it");
                let path = files.path(&shard)?.with_context(|| format!("it lacks {shard}"))?;
                tensors.extend(reader(&path).with_context(|| format!("cannot read {shard}"))?);
            }
            return Ok(Self::of(tensors));
        }
        bail!("it has no weights: neither model.safetensors nor pytorch_model.bin")
    }

    fn of(tensors: Vec<(String, Tensor)>) -> Self {
        let bare = |name: String| name.trim_start_matches("model.").to_owned();
        Self(tensors.into_iter().map(|(name, tensor)| (bare(name), tensor)).collect())
    }
}

fn safetensors(path: &Path) -> Result<Vec<(String, Tensor)>> {
    let file = Rc::new(TensorFile::open(path)?);
    let tensors = file.header.tensors().into_iter().map(|(name, info)| {
        let number = match info.dtype {
            Dtype::F64 => Ok(Number::F64),
            Dtype::F32 => Ok(Number::F32),
            Dtype::F16 => Ok(Number::F16),
            Dtype::BF16 => Ok(Number::Bf16),
            other => Err(format!("{other:?}")),
        };
        let (file, shape, info) = (file.clone(), info.shape.clone(), info.clone());
        (name, Tensor { shape, number, read: Box::new(move || file.read(&info)) })
    });
    Ok(tensors.collect())
}

/// The pickle is parsed as data. None of it is run.
fn pytorch(path: &Path) -> Result<Vec<(String, Tensor)>> {
    let tensors = PytorchReader::new(path)?.into_tensors().into_iter().map(|(name, tensor)| {
        let number = match tensor.dtype() {
            DType::F64 => Ok(Number::F64),
            DType::F32 => Ok(Number::F32),
            DType::F16 => Ok(Number::F16),
            DType::BF16 => Ok(Number::Bf16),
            other => Err(format!("{other:?}")),
        };
        let shape = tensor.shape().to_vec();
        (name, Tensor { shape, number, read: Box::new(move || tensor.read()) })
    });
    Ok(tensors.collect())
}
