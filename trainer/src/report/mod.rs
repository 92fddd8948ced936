//! A run's metrics, and the HTML report made from them.

pub mod chart;
pub mod dots;
pub mod html;
pub mod markdown;
mod metrics;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use chart::{Series, line_chart};
use html::{escape, page, table};
use metrics::History;
pub use metrics::{DevPoint, Event, Sample, TrainPoint};

/// Writes the report of a run, finished or not, from its JSON Lines metrics.
pub fn write(metrics_path: &Path, html_path: &Path) -> Result<()> {
    let metrics = fs::read(metrics_path)
        .with_context(|| format!("cannot read {}", metrics_path.display()))?;
    let report = render(&History::parse(&metrics));
    fs::write(html_path, report).with_context(|| format!("cannot write {}", html_path.display()))
}

fn render(history: &History) -> String {
    let mut body = training(&history.training);
    if !history.dev.is_empty() {
        body += &dev_summary(history);
    }
    for (direction, members) in &history.dev {
        body += &dev_direction(direction, members);
    }
    if history.unreadable_lines > 0 {
        body += &format!(
            "<p>Lines of the metrics that could not be read: {}.</p>",
            history.unreadable_lines
        );
    }
    page("Training report", &body)
}

/// One curve for each member. `point` gives seconds and a value.
fn curves<T>(
    title: &str,
    members: &BTreeMap<usize, Vec<T>>,
    point: impl Fn(&T) -> (f64, f64),
) -> String {
    let series = |(member, points): (&usize, &Vec<T>)| Series {
        name: format!("member {}", member + 1),
        points: points.iter().map(&point).map(|(seconds, value)| [seconds / 60.0, value]).collect(),
    };
    line_chart(title, "minutes", &members.iter().map(series).collect::<Vec<_>>())
}

fn training(members: &BTreeMap<usize, Vec<TrainPoint>>) -> String {
    let stages = members.values().flat_map(|points| points.chunk_by(|a, b| a.stage == b.stage));
    let rows = stages.filter_map(<[_]>::last).map(|end| {
        vec![
            (end.member + 1).to_string(),
            end.stage.clone(),
            end.step.to_string(),
            format!("{:.1}", end.seconds / 60.0),
            format!("{:.1}", end.target_bytes as f64 / 1e6),
            format!("{:.3}", end.loss),
        ]
    });
    let charts = [
        curves("Loss, bits per byte", members, |point| (point.seconds, point.loss)),
        curves("Target bytes a second", members, |point| (point.seconds, point.bytes_per_second)),
        curves("Learning rate", members, |point| (point.seconds, point.learning_rate)),
    ];
    let headings = ["Member", "Stage", "Ended at step", "Minutes", "Target MB", "Loss"];
    format!(
        "<h2>Training</h2>\n{}<div class=\"charts\">{}</div>\n",
        table(&headings, rows),
        charts.concat()
    )
}

fn dev_summary(history: &History) -> String {
    let row = |direction: &String, points: &Vec<DevPoint>| {
        let (last, lowest) =
            (points.last()?, points.iter().min_by(|a, b| a.loss.total_cmp(&b.loss))?);
        let chrf = points.iter().rev().find_map(|point| point.chrf);
        Some(vec![
            direction.clone(),
            (last.member + 1).to_string(),
            chrf.map(|chrf| format!("{chrf:.1}")).unwrap_or_default(),
            format!("{:.3}", last.loss),
            format!("{:.3} at step {}", lowest.loss, lowest.step),
        ])
    };
    let rows = history.dev.iter().flat_map(|(direction, members)| {
        members.values().filter_map(move |points| row(direction, points))
    });
    let advice = "Unrelated text in the right language scores about 15 chrF. \
                  A dev loss that rises from its lowest means that the model has begun to memorise.";
    let headings = ["Direction", "Member", "Last chrF", "Last loss", "Lowest loss"];
    format!("<h2>Dev sets</h2>\n<p>{advice}</p>\n{}", table(&headings, rows))
}

fn dev_direction(direction: &str, members: &BTreeMap<usize, Vec<DevPoint>>) -> String {
    let points = || members.values().flatten();
    let mut charts =
        curves("Dev loss, bits per byte", members, |point| (point.seconds, point.loss));
    if points().any(|point| point.chrf.is_some()) {
        charts += &curves("chrF", members, |point| (point.seconds, point.chrf.unwrap_or(f64::NAN)));
    }
    let samples = points().rfind(|point| !point.samples.is_empty()).map(|point| {
        let cells = |sample: &Sample| {
            vec![sample.source.clone(), sample.translation.clone(), sample.reference.clone()]
        };
        let translation = format!("Member {} at step {}", point.member + 1, point.step);
        table(&["Source", &translation, "Reference"], point.samples.iter().map(cells))
    });
    let (direction, samples) = (escape(direction), samples.unwrap_or_default());
    format!("<h3>{direction}</h3>\n<div class=\"charts\">{charts}</div>\n{samples}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn train(step: u64, loss: f64) -> String {
        let point = TrainPoint { step, loss, ..TrainPoint::default() };
        serde_json::to_string(&Event::Train(point)).unwrap()
    }

    #[test]
    fn a_resumed_run_replaces_the_steps_that_it_repeats() {
        let cut_short = train(40, 1.0)[..20].to_owned();
        let lines = [train(10, 4.0), train(20, 3.0), train(30, 2.0), cut_short, train(20, 3.5)];
        let history = History::parse(lines.join("\n").as_bytes());
        let losses: Vec<f64> = history.training[&0].iter().map(|point| point.loss).collect();
        assert_eq!((losses, history.unreadable_lines), (vec![4.0, 3.5], 1));
    }

    #[test]
    fn the_report_shows_scores_and_keeps_text_as_text() {
        let folder = tempfile::tempdir().unwrap();
        let (metrics, report) = (folder.path().join("run.jsonl"), folder.path().join("run.html"));
        let markup = || "<b>&".to_owned();
        let samples = vec![Sample { source: markup(), reference: markup(), translation: markup() }];
        let dev = DevPoint {
            from: markup(),
            to: "es".into(),
            chrf: Some(23.46),
            samples,
            ..DevPoint::default()
        };
        Event::Train(TrainPoint { stage: markup(), ..TrainPoint::default() })
            .append_to(&metrics)
            .unwrap();
        Event::Dev(dev).append_to(&metrics).unwrap();

        write(&metrics, &report).unwrap();
        let html = fs::read_to_string(report).unwrap();
        assert!(html.contains(">23.5<") && !html.contains("<b>"), "{html}");
        assert_eq!(html.matches("&lt;b&gt;&amp;").count(), 6);
        assert_eq!(html.matches("<svg").count(), 5);
    }
}
