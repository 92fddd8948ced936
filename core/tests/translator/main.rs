//! The translator's promises, against engines that are good, random and deliberately bad.

mod engines;
mod features;
mod guard;
mod promises;
mod properties;
mod training_text;
