//! Scores as a Markdown table.

use std::collections::BTreeMap;
use std::path::Path;

use byteglot_core::file::DirectionScores;

use crate::report::markdown;

struct Column {
    heading: &'static str,
    decimals: usize,
    value: fn(&DirectionScores) -> Option<f32>,
}

const COLUMNS: [Column; 8] = [
    Column { heading: "chrF", decimals: 1, value: |row| Some(row.chrf) },
    Column { heading: "chrF++", decimals: 1, value: |row| Some(row.chrf_plus_plus) },
    Column { heading: "BLEU", decimals: 1, value: |row| Some(row.bleu) },
    Column { heading: "Length", decimals: 2, value: |row| Some(row.length_ratio) },
    Column { heading: "Copy", decimals: 1, value: |row| Some(row.copy_chrf) },
    Column { heading: "Wrong lines", decimals: 1, value: |row| Some(row.wrong_lines_chrf) },
    Column { heading: "Unconverted", decimals: 1, value: |row| Some(row.unconverted_chrf) },
    Column { heading: "Confidence", decimals: 2, value: |row| row.confidence_correlation },
];
const TEXT_HEADINGS: [&str; 2] = ["Direction", "Dev set"];

/// One row for each direction, then the means into and out of any language that several share.
pub fn table(scores: &[DirectionScores]) -> String {
    let headings = TEXT_HEADINGS
        .into_iter()
        .chain(["Lines"])
        .chain(COLUMNS.iter().map(|column| column.heading));
    let mut rows: Vec<_> = scores
        .iter()
        .map(|one| row(format!("{} → {}", one.from, one.to), &one.dev, &[one]))
        .collect();

    // A mean stays within one top folder, so that it does not mix collections of dev sets.
    let mut groups: BTreeMap<_, Vec<&DirectionScores>> = BTreeMap::new();
    for one in scores {
        let folder = Path::new(&one.dev).parent().and_then(|parent| parent.iter().next());
        for name in [format!("mean into {}", one.to), format!("mean out of {}", one.from)] {
            groups
                .entry((folder.unwrap_or_default().to_string_lossy(), name))
                .or_default()
                .push(one);
        }
    }
    groups.retain(|_, group| {
        group.iter().any(|one| (&one.from, &one.to) != (&group[0].from, &group[0].to))
    });
    rows.extend(groups.into_iter().map(|((folder, name), group)| row(name, &folder, &group)));
    markdown::table(&headings.collect::<Vec<_>>(), TEXT_HEADINGS.len(), rows)
}

fn row(name: String, dev: &str, group: &[&DirectionScores]) -> Vec<String> {
    let mean = |column: &Column| {
        let total: Option<f32> = group.iter().map(|one| (column.value)(one)).sum();
        total
            .map(|total| format!("{:.*}", column.decimals, total / group.len() as f32))
            .unwrap_or_default()
    };
    let lines = group.iter().map(|one| one.sentences).sum::<usize>().to_string();
    [name, dev.to_owned(), lines].into_iter().chain(COLUMNS.iter().map(mean)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn means_stay_within_a_collection() {
        let scores = [
            ("gn", "americas/gn/dev", 20.0),
            ("quy", "americas/quy/dev", 25.0),
            ("en", "news/dev", 60.0),
        ]
        .map(|(from, dev, chrf)| DirectionScores {
            from: from.into(),
            to: "es".into(),
            dev: dev.into(),
            chrf,
            ..DirectionScores::default()
        });
        let table = table(&scores);
        let cells = |line: &'_ str| {
            line.split('|').skip(1).take(4).map(str::trim).collect::<Vec<_>>().join(";")
        };
        let means: Vec<String> = table.lines().skip(5).map(cells).collect();
        assert_eq!(means, ["mean into es;americas;0;22.5"]);
    }
}
