//! Line and bar charts as inline SVG, styled by [`super::html::page`]. Labels are plain text.

use super::html::escape;

const WIDTH: f64 = 420.0;
const HEIGHT: f64 = 250.0;
// The edges of the plot. Labels take the rest.
const LEFT: f64 = 56.0;
const RIGHT: f64 = WIDTH - 16.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 42.0;
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
pub(super) const COLOURS: [&str; 6] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
/// More points than this add size and no detail.
const MAX_POINTS: usize = 400;
const MAX_DOTS: usize = 40;

pub struct Series {
    pub name: String,
    /// `[x, y]`, in order of x. Points that are not finite are left out.
    pub points: Vec<[f64; 2]>,
}

pub fn line_chart(title: &str, x_label: &str, series: &[Series]) -> String {
    let lines: Vec<Vec<[f64; 2]>> = series.iter().map(|series| thin(&series.points)).collect();
    let values = |axis: usize| lines.iter().flatten().map(move |point| point[axis]);
    let (x, y) = (Axis::over(values(0), [LEFT, RIGHT]), Axis::over(values(1), [BOTTOM, TOP]));
    let mut drawing = y.grid();
    drawing.extend(x.ticks().map(|(at, label)| text(at, BOTTOM + 17.0, "middle", &label)));
    let mut legend = String::new();
    for ((series, line), colour) in series.iter().zip(&lines).zip(COLOURS.iter().cycle()) {
        let placed = line.iter().map(|point| (x.place(point[0]), y.place(point[1])));
        let points: String = placed.clone().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        drawing += &format!(r#"<polyline stroke="{colour}" points="{points}"/>"#);
        if line.len() <= MAX_DOTS {
            let dot =
                |(x, y)| format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="2.5" fill="{colour}"/>"#);
            drawing.extend(placed.map(dot));
        }
        if lines.len() > 1 {
            legend +=
                &format!(r#" <span style="color:{colour}">● {}</span>"#, escape(&series.name));
        }
    }
    figure(title, &legend, x_label, &drawing)
}

/// Upright bars from zero, as for a histogram. Where they are many, only some are labelled.
pub fn bar_chart(title: &str, x_label: &str, bars: &[(String, f64)]) -> String {
    const MAX_LABELS: usize = 8;
    let y = Axis::over(bars.iter().map(|bar| bar.1).chain([0.0]), [BOTTOM, TOP]);
    let mut drawing = y.grid();
    let slot = (RIGHT - LEFT) / bars.len().max(1) as f64;
    for (index, (label, value)) in bars.iter().enumerate() {
        let (left, top) = (LEFT + slot * index as f64, y.place(*value));
        drawing += &format!(
            r#"<rect x="{:.1}" y="{top:.1}" width="{:.1}" height="{:.1}" fill="{}"><title>{}: {value}</title></rect>"#,
            left + slot * 0.05,
            slot * 0.9,
            (y.place(0.0) - top).max(0.0),
            COLOURS[0],
            escape(label),
        );
        if index % bars.len().div_ceil(MAX_LABELS) == 0 {
            drawing += &text(left + slot / 2.0, BOTTOM + 17.0, "middle", label);
        }
    }
    figure(title, "", x_label, &drawing)
}

fn figure(title: &str, legend: &str, x_label: &str, drawing: &str) -> String {
    let (title, x_label) =
        (escape(title), text((LEFT + RIGHT) / 2.0, HEIGHT - 6.0, "middle", x_label));
    let svg = format!(r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{title}">"#);
    format!(
        "<figure><figcaption>{title}{legend}</figcaption>{svg}{drawing}{x_label}</svg></figure>\n"
    )
}

pub(super) fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{}</text>"#, escape(content))
}

/// Averages runs of neighbouring points, which also smooths a noisy curve.
fn thin(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let finite: Vec<_> =
        points.iter().filter(|point| point.iter().all(|value| value.is_finite())).collect();
    let mean = |run: &[&[f64; 2]]| {
        [0, 1].map(|axis| run.iter().map(|point| point[axis]).sum::<f64>() / run.len() as f64)
    };
    finite.chunks(finite.len().div_ceil(MAX_POINTS).max(1)).map(mean).collect()
}

/// A scale whose ends are multiples of a round step.
pub(super) struct Axis {
    step: f64,
    /// The ends, in steps.
    first: i64,
    last: i64,
    pixels: [f64; 2],
}

/// Systems' powers of ten differ in the last bit, which must not move a label.
const ROUNDING: f64 = 1e-9;

impl Axis {
    pub fn over(values: impl Iterator<Item = f64> + Clone, pixels: [f64; 2]) -> Self {
        const MAX_STEPS: f64 = 5.0;
        let low = values.clone().reduce(f64::min).unwrap_or(0.0);
        let high = values.reduce(f64::max).unwrap_or(1.0);
        let least = (high - low).max(high.abs() / 100.0).max(1e-9) / MAX_STEPS;
        let power = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].iter().map(|digit| digit * power).find(|&step| step >= least);
        let step = step.unwrap_or(10.0 * power);
        let first = (low / step + ROUNDING).floor() as i64;
        let last = (high / step - ROUNDING).ceil() as i64;
        Self { step, first, last: last.max(first + 1), pixels }
    }

    pub fn place(&self, value: f64) -> f64 {
        let share = (value / self.step - self.first as f64) / (self.last - self.first) as f64;
        self.pixels[0] + share * (self.pixels[1] - self.pixels[0])
    }

    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-(self.step.log10() + ROUNDING).floor()).max(0.0) as usize;
        let values = (self.first..=self.last).map(|index| index as f64 * self.step);
        values.map(move |value| (self.place(value), format!("{value:.decimals$}")))
    }

    /// Level lines with their labels, for an upright axis.
    fn grid(&self) -> String {
        let level = |(y, label): (f64, String)| {
            let label = text(LEFT - 6.0, y + 4.0, "end", &label);
            format!(r#"<line x1="{LEFT}" x2="{RIGHT}" y1="{y:.1}" y2="{y:.1}"/>{label}"#)
        };
        self.ticks().map(level).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_has_round_labels_that_cover_its_values() {
        let labels = |values: &[f64]| -> Vec<String> {
            Axis::over(values.iter().copied(), [0.0, 1.0]).ticks().map(|tick| tick.1).collect()
        };
        assert_eq!(labels(&[0.87, 2.3]), ["0.5", "1.0", "1.5", "2.0", "2.5"]);
        assert_eq!(labels(&[0.0, 14756.0]), ["0", "5000", "10000", "15000"]);
        assert_eq!(labels(&[3.0]), ["3.00", "3.01"]);
    }

    #[test]
    fn odd_values_draw_no_broken_shapes() {
        let points =
            [vec![], vec![[0.0, 0.0]], vec![[1.0, f64::NAN], [2.0, 5.0], [3.0, f64::INFINITY]]];
        for points in points {
            let chart = line_chart("", "", &[Series { name: String::new(), points }]);
            assert!(!chart.contains("NaN") && !chart.contains("inf"), "{chart}");
        }
        assert!(!bar_chart("", "", &[("none".into(), 0.0)]).contains("NaN"));
    }
}
