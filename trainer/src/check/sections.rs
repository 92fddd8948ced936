//! The findings in words and tables, for the terminal and for a page.

use std::fmt::Write;

use unicode_normalization::char::is_combining_mark;

use super::{Check, Side, characters::Character};
use crate::{
    data::Fault,
    report::{
        chart::{Series, bar_chart, line_chart},
        html::{escape, page, table},
    },
};

#[derive(Default)]
struct Section {
    title: String,
    /// What it means, or what to do.
    text: String,
    headings: Vec<&'static str>,
    rows: Vec<Vec<String>>,
}

fn section(
    title: String,
    text: &str,
    headings: &[&'static str],
    rows: impl Iterator<Item = Vec<String>>,
) -> Section {
    Section { title, text: text.into(), headings: headings.into(), rows: rows.collect() }
}

/// Each fault's name, and what to do about it.
const FAULTS: [(Fault, &str, &str); 8] = [
    (
        Fault::Duplicate,
        "Duplicates",
        "Each repeats an earlier pair, apart from case, accents and punctuation.",
    ),
    (Fault::Untranslated, "Untranslated", "Both sides are the same."),
    (Fault::Swapped, "Swapped", "Each side looks like the other's language. Change them round."),
    (Fault::WrongLanguage, "Wrong language", "One side looks like the other's language."),
    (
        Fault::WrongScript,
        "Wrong script",
        "One side is mostly in letters that the rest does not use.",
    ),
    (
        Fault::UnequalLengths,
        "Unequal lengths",
        "One side is far longer, so it may be cut short or misplaced.",
    ),
    (
        Fault::TooLong,
        "Too long",
        "Training splits long pairs, but found no sure place in these, or in a part of them. Split them by hand.",
    ),
    (
        Fault::InDev,
        "Overlap with dev",
        "A side is also in the dev set, and would flatter its scores.",
    ),
];

/// A character as it can be shown alone.
fn shown(c: char) -> String {
    if is_combining_mark(c) { format!("◌{c}") } else { c.to_string() }
}

fn character_cells(found: &Character) -> Vec<String> {
    let name = format!("{} {}", found.code_point, found.name);
    vec![shown(found.character), name, found.count.to_string(), found.first.to_string()]
}

impl Check {
    fn fault_counts(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let checked = FAULTS
            .into_iter()
            .filter(|(fault, ..)| *fault != Fault::InDev || self.dev_pairs.is_some());
        checked
            .map(|(fault, name, _)| (name, self.faults.get(&fault).map_or(0, |found| found.count)))
    }

    fn overview(&self) -> Vec<Section> {
        let size = |side: &Side| {
            let [least, median, high, most] = side.lengths;
            let numbers = [side.words, side.different_words, least, median, high, most]
                .map(|number| number.to_string());
            [&[side.language.clone()][..], &numbers].concat()
        };
        let headings =
            ["language", "words", "different", "shortest", "median", "95% under", "longest"];
        let [source, target] = &self.sides;
        let title = format!("{} pairs, {} to {}", self.pairs, source.language, target.language);
        let no_dev = if self.dev_pairs.is_some() {
            ""
        } else {
            " To check for overlap with a dev set, use --dev."
        };
        let unseen = format!(
            "In new text of the same kind, about {:.0}% of {} words and {:.0}% of {} words will be ones that the model has never seen.",
            source.unseen_share * 100.0,
            source.language,
            target.unseen_share * 100.0,
            target.language
        );
        let counts = self.fault_counts().map(|(name, count)| vec![name.into(), count.to_string()]);
        let mut sections = vec![
            section(title, "Lengths are in characters.", &headings, self.sides.iter().map(size)),
            Section {
                title: "What to expect".into(),
                text: format!("{}\n{unseen}", self.estimate),
                ..Section::default()
            },
            section(
                "Pairs that training leaves out".into(),
                &format!("Each is counted once.{no_dev}"),
                &["fault", "pairs"],
                counts,
            ),
        ];
        if self.files.len() > 1 {
            let rows = self.files.iter().map(|(file, pairs)| vec![file.clone(), pairs.to_string()]);
            sections.push(section("Files".into(), "", &["file", "pairs"], rows));
        }
        let not_read = self.reading.to_string();
        if !not_read.is_empty() {
            sections.push(Section {
                title: "While reading".into(),
                text: not_read.trim_end().into(),
                ..Section::default()
            });
        }
        sections
    }

    fn findings(&self) -> Vec<Section> {
        let slips = self.slips.iter().map(|slip| {
            let direction = if slip.offset > 0 { "further down" } else { "further up" };
            vec![
                slip.first.to_string(),
                slip.last.line.to_string(),
                slip.pairs.to_string(),
                format!("{} {direction}", slip.offset.abs()),
            ]
        });
        let advice = "Look near the first line for a sentence that is missing or split on one side. Training cannot repair this.";
        let mut sections = vec![section(
            "Where the alignment probably slips".into(),
            advice,
            &["from", "to line", "pairs", "translations stand"],
            slips,
        )];
        for (fault, name, advice) in FAULTS {
            let Some(found) = self.faults.get(&fault) else { continue };
            let rows = found
                .examples
                .iter()
                .map(|pair| vec![pair.place.to_string(), pair.source.clone(), pair.target.clone()]);
            sections.push(section(
                format!("{name}: {}", found.count),
                advice,
                &["place", "source", "target"],
                rows,
            ));
        }
        sections.extend(self.sides.iter().flat_map(Side::findings));
        sections.retain(|section| !section.rows.is_empty());
        sections
    }

    pub fn text(&self) -> String {
        const ROWS: usize = 8;
        let mut text = String::new();
        for section in self.overview().into_iter().chain(self.findings()) {
            let _ = writeln!(text, "{}", section.title);
            section
                .text
                .lines()
                .for_each(|line| text += &format!("  {}\n", printable(line, usize::MAX)));
            let limit = if section.headings.contains(&"source") { 3 } else { ROWS };
            let headings = section.headings.iter().map(|&heading| heading.to_owned()).collect();
            let cell = |(cell, heading): (&String, &&str)| {
                printable(cell, if ["source", "target"].contains(heading) { 40 } else { 200 })
            };
            let rows = section
                .rows
                .iter()
                .take(limit)
                .map(|row| row.iter().zip(&section.headings).map(cell).collect());
            text += &columns(&[headings].into_iter().chain(rows).collect::<Vec<_>>());
            if section.rows.len() > limit {
                text += "    … more with --html or --json\n";
            }
            text.push('\n');
        }
        text
    }

    pub fn html(&self, name: &str) -> String {
        const ROWS: usize = 200;
        let render = |section: Section| {
            let more = section.rows.len().saturating_sub(ROWS);
            let mut html = format!("<h2>{}</h2>\n", escape(&section.title));
            html.extend(section.text.lines().map(|line| format!("<p>{}</p>\n", escape(line))));
            html.extend(
                (!section.rows.is_empty())
                    .then(|| table(&section.headings, section.rows.into_iter().take(ROWS))),
            );
            html.extend(
                (more > 0).then(|| format!("<p>And {more} more, which --json lists.</p>\n")),
            );
            html
        };
        let lengths = |side: &Side| {
            bar_chart(&format!("Lengths in {}", side.language), "characters", &side.histogram)
        };
        let mismatch = Series { name: "%".into(), points: self.mismatch.clone() };
        let mut charts: String = self.sides.iter().map(lengths).collect();
        charts += &line_chart("Difference in length (a plateau is a slip)", "pair", &[mismatch]);
        let overview: String = self.overview().into_iter().map(render).collect();
        let findings: String = self.findings().into_iter().map(render).collect();
        page(
            &format!("Check of {name}"),
            &format!("<div class=\"charts\">{charts}</div>\n{overview}{findings}"),
        )
    }
}

impl Side {
    fn findings(&self) -> [Section; 4] {
        let title = |title: &str| format!("{title} in {}", self.language);
        let look_alikes = self.look_alikes.iter().map(|[odd, usual]| {
            let usual =
                format!("{} {} ({})", shown(usual.character), usual.code_point, usual.count);
            [character_cells(odd), vec![usual]].concat()
        });
        let variants = self.variants.iter().map(|forms| {
            let words: Vec<String> =
                forms.iter().map(|form| format!("{} ({})", form.word, form.count)).collect();
            vec![words.join(", "), forms[1].first.to_string()]
        });
        let habits = self.habits.iter().map(|habit| {
            vec![
                shown(habit.letter),
                habit.common_from.to_string(),
                habit.absent_from.to_string(),
                habit.pairs_without.to_string(),
            ]
        });
        [
            section(
                title("Look-alike characters"),
                "A model takes these for different letters. If they mean the same, keep one.",
                &["", "name", "count", "first at", "looks like"],
                look_alikes,
            ),
            section(
                title("Rare or invisible characters"),
                "They may be typing errors or damage from a conversion.",
                &["", "name", "count", "first at"],
                self.rare_characters.iter().map(character_cells),
            ),
            section(
                title("Mixed spellings"),
                "These differ only in accents, apostrophes or tones. Some will be different words.",
                &["forms", "second form first at"],
                variants,
            ),
            section(
                title("Letters that only some parts use"),
                "Those parts may follow another spelling, or come from another source.",
                &["", "common near", "absent near", "pairs without it"],
                habits,
            ),
        ]
    }
}

/// Text that cannot steer a terminal, cut to `most` characters.
fn printable(text: &str, most: usize) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let start = text.chars().take(most).map(|c| if steers(c) { '␦' } else { c });
    start.chain(text.chars().nth(most).map(|_| '…')).collect()
}

fn columns(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().enumerate().map(|(column, cell)| format!("{cell:<0$}  ", width(column)));
        format!("    {}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().filter(|row| !row.is_empty()).map(line).collect()
}
