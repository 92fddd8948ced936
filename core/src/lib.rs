//! Offline machine translation with ensembles of byte-level Transformers.
//!
//! A [`file::Model`] holds the weights, a [`cpu::CpuEngine`] searches with them on every core, and a
//! [`translator::Translator`] turns whole texts into sentences and back. Its methods are `async` so
//! that a GPU can stand in for the CPU; any executor will do, such as the `pollster` crate.
//!
//! ```
//! use byteglot_core::translator::{Options, Translator};
//! use byteglot_core::{cpu::CpuEngine, file::Model};
//! # std::env::set_current_dir("..")?;
//!
//! let model = Model::read(std::fs::File::open("models/default.byteglot")?)?;
//! let translator = Translator::new(&model.header, CpuEngine::new(&model));
//! let options = Options::new("en", "Spanish");
//! let translation = pollster::block_on(translator.translate("Thank you. It costs 174.50.", &options))?;
//! assert!(translation.text.starts_with("Gracias."));
//! assert!(translation.sentences[1].text.contains("174.50"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The crate has no model inside it: copy `models/default.byteglot` from the repository, or train
//! your own. Build with `--release`, or set `opt-level = 2` for this crate in the dev profile.
//! Subword models need the feature `large-models`.

pub mod cpu;
pub mod file;
pub mod math;
pub mod model;
pub mod search;
pub mod subwords;
pub mod text;
pub mod tokens;
pub mod translator;
