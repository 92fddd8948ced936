//! byteglot's Transformer on burn, for training and for GPUs.
//!
//! [`TensorOps`] supplies the model's operations on any burn device, and [`BurnEngine`] translates
//! with them. With the feature `train`, [`train::Learner`] takes gradient steps.

mod engine;
mod gather;
pub mod gpu;
mod ops;
#[cfg(feature = "train")]
pub mod train;

pub use burn::tensor::Device;
pub use engine::{BurnEngine, search_on_gpu};
pub use ops::TensorOps;
