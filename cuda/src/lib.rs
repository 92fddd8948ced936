//! byteglot's Transformer on NVIDIA cards: cuBLAS for the products, and one kernel of our own for
//! each other operation and for its gradient.
//!
//! The driver, cuBLAS and NVRTC are loaded at run time, and NVRTC compiles `kernels/` on first use.
//! No sum depends on the order in which threads finish, so a run can be repeated exactly. Once a
//! [`Device`] has started, a fault of the card is a panic.

mod attention;
mod blas;
mod device;
mod launch;
mod matrix;
mod ops;
mod rows;
mod tape;

pub use device::Device;
pub use matrix::Matrix;
pub use ops::CudaOps;
