//! The Transformer, written once for every backend.
//!
//! By default bytes are grouped into patches, which end at a space or at a fixed length, so that a
//! word is cut the same way wherever it stands. The encoder and the decoder work on patches. A few
//! small byte layers then spell out the next patch one byte at a time. A [`Standard`] model is the
//! case in which every token is a patch of its own, and needs no spelling out.
//!
//! - [`Shape`] holds the settings, and [`Layout`] the matrices that follow from them.
//! - [`Codes`] turns text into tokens, and gives each byte, tag and position its fixed vector.
//! - [`inputs`] turns sentences into rows of ids, and [`Pattern`] says which rows attend to which.
//! - [`Transformer`] orders the layers, over the operations in [`Ops`] that a backend supplies.

mod codes;
pub mod inputs;
mod layout;
mod ops;
mod permutation;
mod shape;
mod standard;
mod transformer;

pub use codes::{Codes, Id};
pub use layout::{Layout, MatrixSpec, Role};
pub use ops::{Epilogue, Group, Linear, Matrix, NORM_EPSILON, Norm, Ops, Pattern, Scale};
pub use permutation::Permutation;
pub use shape::Shape;
pub use standard::{Activation, Standard, TagPlace};
pub use transformer::{DecoderState, Dropout, Transformer};
