//! What standard error says about a translation: each thing once, however long the input.

use std::collections::{BTreeMap, BTreeSet};

use byteglot_core::translator::{AUTO, Languages, Options, Translation, Warning};
use byteglot_formats::Line;
use indicatif::{ProgressBar, ProgressStyle};

pub struct Notes<'a> {
    languages: &'a Languages,
    detects: bool,
    progress: ProgressBar,
    /// What the input's numbered pieces are called.
    unit: &'static str,
    /// Lines that were not blank.
    lines: usize,
    sources: BTreeSet<String>,
    warnings: BTreeMap<Warning, Tally>,
}

struct Tally {
    first_line: usize,
    lines: usize,
    is_reported: bool,
}

impl<'a> Notes<'a> {
    /// Progress is drawn only where standard error is a terminal.
    pub fn new(languages: &'a Languages, options: &Options, shows_progress: bool) -> Notes<'a> {
        let progress =
            if shows_progress { ProgressBar::no_length() } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{human_pos} {prefix}s in {elapsed}")
            .expect("the template is valid");
        Notes {
            languages,
            detects: options.from.eq_ignore_ascii_case(AUTO),
            progress: progress.with_style(style).with_prefix("line"),
            unit: "line",
            lines: 0,
            sources: BTreeSet::new(),
            warnings: BTreeMap::new(),
        }
    }

    pub fn counting(self, unit: &'static str) -> Notes<'a> {
        self.progress.set_prefix(unit);
        Notes { unit, ..self }
    }

    pub fn record(&mut self, line: &Line, translation: &Translation) {
        self.progress.set_position(line.number as u64);
        if !line.text.contains(char::is_alphabetic) {
            return;
        }
        self.lines += 1;
        for warning in &translation.warnings {
            let first = Tally { first_line: line.number, lines: 0, is_reported: false };
            self.warnings.entry(warning.clone()).or_insert(first).lines += 1;
        }
        let Translation { from, to, via, warnings, .. } = translation;
        if warnings.contains(&Warning::ForeignScript) || !self.sources.insert(from.clone()) {
            return;
        }
        if self.detects {
            let outcome = if from == to { "; such lines are copied" } else { "" };
            self.say(&format!(
                "note: detected {} on line {}{outcome}",
                self.name(from),
                line.number
            ));
        }
        if let Some(via) = via {
            let [from, to, via] = [from, to, via].map(|code| self.name(code));
            self.say(&format!(
                "note: translating {from} into {to} through {via}, which adds errors"
            ));
        }
    }

    /// Reports what holds for most lines so far, while there is still time to stop the run.
    pub fn report_so_far(&mut self) {
        self.report(self.lines / 2 + 1);
    }

    pub fn report_rest(&mut self) {
        self.progress.finish_and_clear();
        self.report(1);
    }

    fn report(&mut self, least_lines: usize) {
        let mut warnings = std::mem::take(&mut self.warnings);
        for (warning, tally) in &mut warnings {
            if tally.is_reported || tally.lines < least_lines {
                continue;
            }
            tally.is_reported = true;
            let problem = match warning {
                Warning::WrongLanguage { likely } => {
                    format!(
                        "the text looks like {}; if it is, use --from {likely}",
                        self.name(likely)
                    )
                }
                Warning::ForeignScript => {
                    "the text is in another script, and was copied".to_owned()
                }
                Warning::Unfinished => {
                    "the model ran on and was stopped; check the translation".to_owned()
                }
            };
            let others = match tally.lines - 1 {
                0 => String::new(),
                more => format!(" and {more} more of {}", self.lines),
            };
            self.say(&format!("warning: {} {}{others}: {problem}", self.unit, tally.first_line));
        }
        self.warnings = warnings;
    }

    fn name(&self, code: &str) -> String {
        match self.languages.find(code) {
            Ok(language) if language.name() != code => format!("{} ({code})", language.name()),
            _ => code.to_owned(),
        }
    }

    fn say(&self, message: &str) {
        self.progress.suspend(|| eprintln!("{message}"));
    }
}
