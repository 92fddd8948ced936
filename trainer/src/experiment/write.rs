//! A grid's results as Markdown tables and as a plot.

use super::{
    compare::Comparison,
    results::{Cost, Results, Score},
};
use crate::report::{
    dots::{self, DotRow, Panel},
    markdown,
};

pub fn markdown(results: &Results) -> String {
    let Results { question, size, seeds, beam, jobs, finished_jobs, tests, .. } = results;
    let seeds: Vec<String> = seeds.iter().map(u64::to_string).collect();
    let tests: Vec<String> = tests.iter().map(|(name, lines)| format!("{name} {lines}")).collect();
    let mut text = format!(
        "**{question}**\n\nSize: {size}. Seeds: {}. Beam: {beam}. Test lines: {}.",
        seeds.join(", "),
        tests.join(", ")
    );
    if finished_jobs < jobs {
        text += &format!(" **Partial: {finished_jobs} of {jobs} jobs are finished.**");
    }
    text += "\n";
    let tables = [
        (
            &["Test", "System", "Runs", "chrF", "Spread", "BLEU", "Copy", "Wrong lines"][..],
            2,
            results.scores.iter().map(score_cells).collect::<Vec<_>>(),
        ),
        (
            &[
                "Test",
                "System",
                "Against",
                "Verdict",
                "chrF",
                "95%, sentences",
                "p",
                "95%, seeds too",
            ],
            4,
            results.comparisons.iter().map(comparison_cells).collect(),
        ),
        (
            &["System", "Parameters", "Target MB", "CPU minutes", "GPU minutes"],
            1,
            results.costs.iter().map(cost_cells).collect(),
        ),
    ];
    for (headings, text_columns, rows) in tables.into_iter().filter(|table| !table.2.is_empty()) {
        text += &format!("\n{}", markdown::table(headings, text_columns, rows));
    }
    text
}

fn score_cells(score: &Score) -> Vec<String> {
    let (finished, planned) = (score.runs.len(), score.planned_runs);
    vec![
        score.test.clone(),
        score.system.clone(),
        if finished < planned { format!("{finished} of {planned}") } else { finished.to_string() },
        format!("{:.1} ± {:.1}", score.chrf, score.margin),
        score.spread.map(|spread| format!("{spread:.2}")).unwrap_or_default(),
        format!("{:.1}", score.bleu),
        format!("{:.1}", score.copy_chrf),
        format!("{:.1}", score.wrong_lines_chrf),
    ]
}

fn comparison_cells(comparison: &Comparison) -> Vec<String> {
    let Comparison { test, system, baseline, chrf, interval_with_seeds, verdict } = comparison;
    let interval = |[low, high]: [f64; 2]| format!("{low:+.1} to {high:+.1}");
    let figures = [
        format!("{:+.1}", chrf.difference),
        interval(chrf.interval),
        format!("{:.3}", chrf.p_value),
        interval_with_seeds.map(interval).unwrap_or_default(),
    ];
    [test, system, baseline, verdict].into_iter().cloned().chain(figures).collect()
}

fn cost_cells(cost: &Cost) -> Vec<String> {
    vec![
        cost.system.clone(),
        format!("{:.2}M", cost.parameters as f64 / 1e6),
        format!("{:.1}", cost.target_bytes / 1e6),
        format!("{:.1}", cost.cpu_seconds / 60.0),
        format!("{:.1}", cost.gpu_seconds / 60.0),
    ]
}

/// A panel for each test set.
pub fn plot(results: &Results) -> String {
    let row = |score: &Score| DotRow {
        label: score.system.clone(),
        dots: score.runs.iter().map(|run| run.chrf.into()).collect(),
        mean: score.chrf,
        margin: score.margin,
        controls: [score.copy_chrf, score.wrong_lines_chrf],
    };
    let panels: Vec<Panel> = (results.scores.chunk_by(|a, b| a.test == b.test))
        .map(|scores| Panel {
            title: scores[0].test.clone(),
            rows: scores.iter().map(row).collect(),
        })
        .collect();
    dots::chart(&results.question, "chrF", ["copy", "wrong lines"], &panels)
}
