//! Everything between what a person typed and the bytes that a model reads and writes.

mod characters;
mod guard;
mod language;
mod names;
mod patterns;
mod prepare;
mod profile;
mod spans;
mod spelling;

pub use guard::{Guard, GuardState};
pub use language::Language;
pub use names::language_code;
pub use prepare::{MAX_SENTENCE_BYTES, prepare_line, prepare_pair};
pub use spelling::{Context, Rule, Spelling};
