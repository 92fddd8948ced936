//! The Transformer, written once for every backend.
//!
//! Bytes are grouped into patches, which end at a space or at a fixed length, so that a word is
//! cut the same way wherever it stands. The encoder and the decoder work on patches. A few small
//! byte layers then spell out the next patch one byte at a time.
//!
//! - [`Shape`] holds the settings, and [`Layout`] the matrices that follow from them.
//! - [`Codes`] gives each byte, tag and position its fixed input vector.
//! - [`inputs`] turns sentences into rows of ids, and [`Pattern`] says which rows attend to which.
//! - [`Transformer`] orders the layers, over the operations in [`Ops`] that a backend supplies.

mod codes;
pub mod inputs;
mod layout;
mod ops;
mod permutation;
mod shape;
mod transformer;

pub use codes::{Codes, Id};
pub use layout::{Layout, Matrix, MatrixSpec, Role};
pub use ops::{Epilogue, Group, NORM_EPSILON, Ops, Pattern};
pub use permutation::Permutation;
pub use shape::Shape;
pub use transformer::{DecoderState, Transformer};
