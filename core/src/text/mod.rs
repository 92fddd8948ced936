//! Everything between what a person typed and the bytes that a model reads and writes.
//!
//! A text goes through these stages, in order:
//!
//! 1. `segment` finds its sentences. What lies between them is copied.
//! 2. `spans` and `glossary` find what must not be left to the model.
//! 3. `prepare` hides those behind markers, and brings the rest to one case and spelling. Training
//!    text takes this step too.
//! 4. `guard` keeps the search from losing a marker, inventing a digit or looping.
//! 5. `restore` puts back what was hidden, and the source's case and final punctuation.

mod characters;
mod discount;
mod glossary;
mod guard;
mod language;
mod names;
mod patterns;
mod prepare;
mod profile;
mod protected;
mod repeats;
mod restore;
mod segment;
mod spans;
mod spelling;
mod wrapped;

pub(crate) use characters::is_letter;
pub use glossary::Term;
pub(crate) use glossary::TermFinder;
pub use guard::{Guard, GuardState};
pub use language::Language;
pub use names::language_code;
pub use prepare::{MAX_SENTENCE_BYTES, prepare_given_pair, prepare_line, prepare_pair};
pub(crate) use protected::Protected;
pub use restore::Word;
pub(crate) use restore::{Restored, Writer};
pub(crate) use segment::{copy_gap, raw_segments};
pub use segment::{segments, sentence_ends};
pub(crate) use spelling::Rewriter;
pub use spelling::{Context, Rule, Spelling};
pub use wrapped::{continue_paragraph, join_wrapped_lines, looks_wrapped};
