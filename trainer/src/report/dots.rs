//! A dot plot as an SVG file of its own: a row for each system, and a dot for each of its runs.

use super::{
    chart::{Axis, COLOURS, text},
    html::escape,
};

const WIDTH: f64 = 680.0;
// The edges of the plot. Labels take the rest.
const LEFT: f64 = 220.0;
const RIGHT: f64 = WIDTH - 24.0;
const ROW: f64 = 22.0;
const STYLE: &str = "text{font:12px system-ui,sans-serif;fill:#222}.title text{font-weight:600}";

pub struct Panel {
    pub title: String,
    pub rows: Vec<DotRow>,
}

pub struct DotRow {
    pub label: String,
    pub dots: Vec<f64>,
    pub mean: f64,
    /// Half the width of the interval around the mean.
    pub margin: f64,
    pub controls: [f64; 2],
}

/// Panels stand one above another, each with a scale of its own.
pub fn chart(title: &str, measure: &str, controls: [&str; 2], panels: &[Panel]) -> String {
    let heading =
        |y, content| format!(r#"<g class="title">{}</g>"#, text(12.0, y, "start", content));
    let [first, second] = controls;
    let legend =
        format!("{measure}:  ● a run   ┃ their mean, in its 95% interval   × {first}   + {second}");
    let mut drawing = heading(ROW, title) + &text(12.0, 2.0 * ROW, "start", &legend);
    let mut top = 3.0 * ROW;
    for Panel { title, rows } in panels {
        let bottom = top + ROW * (rows.len() as f64 + 0.5);
        let values = rows.iter().flat_map(|row| {
            let interval = [row.mean - row.margin, row.mean + row.margin];
            row.dots.iter().copied().chain(row.controls).chain(interval)
        });
        let axis = Axis::over(values, [LEFT, RIGHT]);
        drawing += &heading(top + 4.0, title);
        for (x, label) in axis.ticks() {
            drawing += &line([x, top + ROW / 2.0], [x, bottom], "#ddd", 1.0);
            drawing += &text(x, bottom + 14.0, "middle", &label);
        }
        drawing.extend((1..).zip(rows).map(|(n, row)| draw(row, &axis, top + ROW * f64::from(n))));
        top = bottom + 2.0 * ROW;
    }
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {top}" role="img">
<title>{}</title><style>{STYLE}</style><rect width="100%" height="100%" fill="white"/>
{drawing}</svg>
"#,
        escape(title)
    )
}

fn draw(row: &DotRow, axis: &Axis, y: f64) -> String {
    let [low, mean, high] = [-row.margin, 0.0, row.margin].map(|off| axis.place(row.mean + off));
    let mut drawing = text(LEFT - 12.0, y + 4.0, "end", &row.label);
    drawing += &line([low, y], [high, y], "#cfe3f0", 10.0);
    for x in row.dots.iter().map(|&dot| axis.place(dot)) {
        let colour = COLOURS[0];
        drawing += &format!(r#"<circle cx="{x:.1}" cy="{y}" r="3" fill="{colour}" opacity=".6"/>"#);
    }
    drawing += &line([mean, y - 8.0], [mean, y + 8.0], "#222", 1.5);
    for (control, mark) in row.controls.into_iter().zip(["×", "+"]) {
        drawing += &text(axis.place(control), y + 4.0, "middle", mark);
    }
    drawing + "\n"
}

fn line([x1, y1]: [f64; 2], [x2, y2]: [f64; 2], colour: &str, width: f64) -> String {
    format!(r#"<path d="M{x1:.1} {y1}L{x2:.1} {y2}" stroke="{colour}" stroke-width="{width}"/>"#)
}
