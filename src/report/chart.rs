//! A line chart as inline SVG. It fills the width of the page, and its text keeps its size.

use askama::Template;

use crate::text::grouped;

/// These are Okabe and Ito's colours. Each goes with a dash pattern, so the lines also differ in grey.
const STYLES: [(&str, &str); 6] = [
    ("#d55e00", "none"),
    ("#0072b2", "8 4"),
    ("#009e73", "2 4"),
    ("#cc79a7", "10 4 2 4"),
    ("#e69f00", "16 5"),
    ("#858c94", "4 3"),
];
const MOST_LABELS: usize = 4;

pub struct Series {
    pub name: String,
    /// There is one value for each label of the chart. The line skips a `None`.
    pub values: Vec<Option<f64>>,
}

#[derive(Template)]
#[template(path = "chart.html")]
pub struct LineChart {
    title: String,
    height: u32,
    lines: Vec<Line>,
    /// Each has its position in percent, and its text.
    x_labels: Vec<(String, String)>,
    y_labels: Vec<(String, String)>,
}

struct Line {
    name: String,
    colour: &'static str,
    dashes: &'static str,
    path: String,
    /// The positions of its points in percent, if they are few enough to mark.
    dots: Vec<(String, String)>,
}

impl LineChart {
    /// `title` names the vertical axis, and `unit` follows each number on it.
    pub fn new(title: &str, unit: &str, height: u32, labels: &[String], series: Vec<Series>) -> Self {
        let highest = series
            .iter()
            .flat_map(|series| series.values.iter().flatten())
            .fold(0.0, |highest, &value| f64::max(highest, value));
        let step = round_step(highest.max(1.0) / 4.0).max(if unit.is_empty() { 1.0 } else { 0.0 });
        let steps = (highest / step).ceil().max(1.0);
        let x = |index: usize| if labels.len() == 1 { 50.0 } else { 100.0 * index as f64 / (labels.len() - 1) as f64 };
        let y = |value: f64| 100.0 - 100.0 * value / (steps * step);
        let line = |(Series { name, values }, (colour, dashes))| {
            let points = values
                .iter()
                .enumerate()
                .filter_map(|(index, value)| Some((format!("{:.2}", x(index)), format!("{:.2}", y((*value)?)))));
            let path = points.clone().map(|(x, y)| format!("{x},{y}")).collect::<Vec<_>>().join(" ");
            Line { name, colour, dashes, path, dots: points.filter(|_| labels.len() <= 30).collect() }
        };
        let y_label = |value: f64| {
            (
                format!("{:.2}", y(value)),
                if step < 1.0 { format!("{value:.1}{unit}") } else { grouped(value as u64) + unit },
            )
        };
        let stride = labels.len().saturating_sub(1).div_ceil(MOST_LABELS - 1).max(1);
        Self {
            title: title.into(),
            height,
            lines: series.into_iter().zip(STYLES).map(line).collect(),
            x_labels: (0..labels.len())
                .step_by(stride)
                .map(|index| (format!("{:.2}", x(index)), labels[index].clone()))
                .collect(),
            y_labels: (0..=steps as u32).map(|count| y_label(f64::from(count) * step)).collect(),
        }
    }
}

/// Returns the least of 1, 2 and 5 times a power of ten that is at least `wanted`.
fn round_step(wanted: f64) -> f64 {
    let power = 10_f64.powf(wanted.log10().floor());
    [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= wanted).unwrap_or(10.0 * power)
}
