//! One text file, or one part of an archive, with the places where translations go.

use std::ops::Range;

use super::{MODEL, markdown, share};
use crate::{
    corpus::tidy,
    syntax::{delimited, xml},
};

/// How text is written so that it stays text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Escape {
    None,
    Xml,
    Markdown,
    Subrip,
    WebVtt,
    Usfm,
    Cell { separator: char },
}

/// A stretch of text in one style.
#[derive(Clone, Default)]
pub(super) struct Run {
    /// What the translation replaces. An empty range inserts it.
    pub range: Range<usize>,
    pub text: String,
    /// Equal for runs that look alike, and empty for ordinary text.
    pub style: String,
    /// Written before and after the translation.
    pub wrapper: [String; 2],
    /// Whether a picture, a note's mark or the like comes just before it.
    pub follows_object: bool,
    /// Later ranges whose text was joined to this run's.
    pub absorbed: Vec<Range<usize>>,
}

/// A paragraph, cue or cell, which is translated as a whole.
pub(super) struct Passage {
    pub text: String,
    pub runs: Vec<Run>,
    escape: Escape,
}

/// The passage being read.
#[derive(Default)]
pub(super) struct Pending {
    runs: Vec<Run>,
    styles: Vec<String>,
    after_object: bool,
    /// Outside the markup at either end, where ordinary words may go if the order changes.
    edges: [Option<usize>; 2],
    /// What ordinary words at an edge are wrapped in.
    pub edge_wrapper: [String; 2],
}

impl Pending {
    /// Starts a style, at markup that begins at `position`.
    pub(super) fn open(&mut self, style: &str, position: usize) {
        if self.styles.is_empty() && !self.has_text() {
            self.edges[0].get_or_insert(position);
        }
        self.styles.push(style.to_owned());
    }

    /// Ends the latest style, at markup that ends at `position`.
    pub(super) fn close(&mut self, position: usize) {
        self.styles.pop();
        self.edges[1] = self.styles.is_empty().then_some(position);
    }

    /// Notes something in the line that is not translated.
    pub(super) fn object(&mut self) {
        self.after_object = true;
    }

    pub(super) fn text(&mut self, text: &str, range: Range<usize>) {
        match self.runs.last_mut() {
            Some(last) if last.range.end == range.start && !self.after_object => {
                last.text.push_str(text);
                last.range.end = range.end;
            }
            _ => self.push(Run { range, text: text.into(), ..Run::default() }),
        }
    }

    pub(super) fn has_text(&self) -> bool {
        self.runs.len() > 8 || self.runs.iter().any(|run| !run.text.trim_start().is_empty())
    }

    pub(super) fn reaches(&self, position: usize) -> bool {
        self.runs.last().is_some_and(|run| run.range.end == position)
    }

    /// Adds a run. Word processors cut text into runs that look alike, even within a word, and
    /// those become one again.
    pub(super) fn push_or_join(&mut self, run: Run) {
        let style = self.style();
        match self.runs.last_mut() {
            Some(last) if last.style == style && !self.after_object => {
                last.text.push_str(&run.text);
                last.absorbed.push(run.range);
            }
            _ => self.push(run),
        }
    }

    fn push(&mut self, run: Run) {
        let follows_object = std::mem::take(&mut self.after_object);
        self.runs.push(Run { style: self.style(), follows_object, ..run });
    }

    fn style(&self) -> String {
        self.styles[self.styles.len().saturating_sub(8)..].concat()
    }

    /// Forgets the open styles, as the end of a paragraph does in a format that may leave them open.
    pub(super) fn clear_styles(&mut self) {
        self.styles.clear();
    }

    fn finish(&mut self, escape: Escape) -> Option<Passage> {
        let mut runs = std::mem::take(&mut self.runs);
        let [before, after] = std::mem::take(&mut self.edges);
        let has_text = |run: &Run| !run.text.trim().is_empty();
        // Blank runs at the ends are left as they are.
        runs.truncate(runs.iter().rposition(has_text)? + 1);
        runs.drain(..runs.iter().position(has_text)?);
        let whole = runs[0].range.start..runs[runs.len() - 1].range.end;
        let ends_blank = runs[runs.len() - 1].text.ends_with(char::is_whitespace);

        let pieces =
            runs.iter().flat_map(|run| [if run.follows_object { " " } else { "" }, &run.text]);
        let text = tidy(&pieces.collect::<String>());
        if runs.iter().any(|run| run.style.is_empty() && has_text(run)) {
            let edge = |at: usize| Run {
                range: at..at,
                wrapper: self.edge_wrapper.clone(),
                ..Run::default()
            };
            let starts_blank = runs[0].text.starts_with(char::is_whitespace);
            if let Some(at) =
                before.filter(|&at| at <= whole.start && !runs[0].style.is_empty() && !starts_blank)
            {
                runs[0].follows_object = false;
                runs.insert(0, edge(at));
            }
            if let Some(at) = after.filter(|&at| {
                at >= whole.end && !runs[runs.len() - 1].style.is_empty() && !ends_blank
            }) {
                runs.push(edge(at));
            }
        }
        text.contains(char::is_alphabetic).then_some(Passage { text, runs, escape })
    }
}

pub(super) struct Part {
    /// Its name in the archive, if there is one.
    pub name: String,
    text: String,
    /// For the passages that end from now on.
    pub escape: Escape,
    /// The line ending that the file uses.
    pub newline: &'static str,
    pub passages: Vec<Passage>,
    /// Changes that need no translation, such as the note that names the model.
    edits: Vec<(Range<usize>, String)>,
}

impl Part {
    pub(super) fn new(text: &str, escape: Escape) -> Self {
        let newline =
            ["\r\n", "\n", "\r"].into_iter().find(|ending| text.contains(ending)).unwrap_or("\n");
        Self {
            name: String::new(),
            text: text.into(),
            escape,
            newline,
            passages: Vec::new(),
            edits: Vec::new(),
        }
    }

    /// Ends the pending passage. One without letters is left as it is.
    pub(super) fn end(&mut self, pending: &mut Pending) {
        self.passages.extend(pending.finish(self.escape));
    }

    /// Adds a passage without styles, whose translation goes in `wrapper` in place of `range`.
    pub(super) fn add(&mut self, text: &str, range: Range<usize>, wrapper: [String; 2]) {
        // In Markdown only the attributes of HTML are added this way.
        let escape = if self.escape == Escape::Markdown { Escape::Xml } else { self.escape };
        let runs = vec![Run { range, wrapper, ..Run::default() }];
        self.passages.push(Passage { text: text.into(), runs, escape });
    }

    /// Edits at one position are made in the order given, after the translations that go there.
    pub(super) fn edit(&mut self, range: Range<usize>, markup: String) {
        self.edits.push((range, markup));
    }

    pub(super) fn insert(&mut self, position: usize, markup: String) {
        self.edit(position..position, markup);
    }

    pub(super) fn write<'a>(
        &self,
        translations: &mut dyn Iterator<Item = &'a str>,
        phrases: &mut dyn Iterator<Item = &'a str>,
        model: &str,
    ) -> String {
        let mut edits = Vec::new();
        for (passage, translation) in self.passages.iter().zip(translations) {
            let phrases: Vec<&str> =
                (&mut *phrases).take(share::phrases(passage).count()).collect();
            if translation == passage.text && passage.runs.len() > 1 {
                continue;
            }
            let translation = passage.lay_out(translation);
            for (run, text) in
                passage.runs.iter().zip(share::share(passage, &translation, &phrases))
            {
                let [open, close] =
                    run.wrapper.each_ref().map(|markup| markup.replace(MODEL, model));
                let is_unused_edge =
                    text.is_empty() && run.range.is_empty() && passage.runs.len() > 1;
                if !is_unused_edge {
                    edits.push((
                        run.range.clone(),
                        [open, passage.escape.apply(&text, self.newline), close].concat(),
                    ));
                }
                edits.extend(run.absorbed.iter().map(|range| (range.clone(), String::new())));
            }
        }
        edits.extend(
            self.edits.iter().map(|(range, markup)| (range.clone(), markup.replace(MODEL, model))),
        );
        edits.sort_by_key(|(range, _)| (range.start, range.end));

        let (mut output, mut position) = (String::with_capacity(self.text.len()), 0);
        for (range, replacement) in edits {
            output.extend([&self.text[position..range.start.max(position)], &replacement]);
            position = position.max(range.end);
        }
        output + &self.text[position..]
    }
}

impl Passage {
    /// A translation on one line, or on as many as the cue that it replaces.
    fn lay_out(&self, translation: &str) -> String {
        let translation = translation.replace(MODEL, "");
        match self.escape {
            Escape::None | Escape::Cell { .. } => translation,
            Escape::Subrip | Escape::WebVtt => {
                let source: String = self.runs.iter().map(|run| run.text.as_str()).collect();
                let lines =
                    source.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).count();
                share::wrap(&tidy(&translation), lines)
            }
            _ => tidy(&translation),
        }
    }
}

impl Escape {
    fn apply(self, text: &str, newline: &str) -> String {
        let cue = |text: String| text.replace("\r\n", "\n").replace(['\n', '\r'], newline);
        match self {
            Escape::None => text.into(),
            Escape::Xml => xml::escape(text),
            Escape::Markdown => markdown::escape(text),
            // SubRip and USFM have no escapes, so look-alikes stand in.
            Escape::Subrip => cue(text.replace("-->", "→").replace('<', "‹").replace("{\\", "{")),
            Escape::WebVtt => cue(quick_xml::escape::partial_escape(text).into_owned()),
            Escape::Usfm => text.replace('\\', "⧵").replace('|', "¦").replace('\u{a0}', "~"),
            Escape::Cell { separator } => delimited::cell(text, separator),
        }
    }
}
