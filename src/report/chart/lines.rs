//! Lines over time.

use askama::Template;

use super::{Axis, Chart, anchor, data_with_header};

/// These are Okabe and Ito's colours. Each goes with a dash pattern, so the lines also differ in grey.
const STYLES: [(&str, &str); 5] =
    [("#d55e00", "none"), ("#0072b2", "8 4"), ("#009e73", "2 4"), ("#cc79a7", "10 4 2 4"), ("#e69f00", "16 5")];
const MOST_LABELS: usize = 4;
const LEGEND_ROW: usize = 18;

pub struct Series {
    pub name: String,
    /// There is one value for each label of the chart. The line skips a `None`.
    pub values: Vec<Option<f64>>,
    /// The 95% interval of each value, if it has one. Only that of the first line is drawn, since several would blur.
    pub intervals: Vec<Option<[f64; 2]>>,
}

#[derive(Template)]
#[template(path = "lines.svg", escape = "html")]
pub struct LineChart<'a> {
    pub labels: Vec<String>,
    pub series: Vec<Series>,
    /// The titles of the horizontal and of the vertical axis.
    pub axis_titles: [&'a str; 2],
    /// This follows each number on the vertical axis.
    pub unit: &'a str,
    pub plot_height: usize,
}

struct Line<'a> {
    name: &'a str,
    colour: &'static str,
    dashes: &'static str,
    /// These are in percent of the plot.
    points: Vec<(f64, f64)>,
    band: Vec<(f64, f64)>,
}

impl LineChart<'_> {
    pub fn draw(self, name: &'static str, title: String) -> askama::Result<Chart> {
        let mut data = data_with_header(&["period", "series", self.axis_titles[1], "ci_low", "ci_high"]);
        for (series, (index, label)) in
            self.series.iter().flat_map(|it| std::iter::repeat(it).zip(self.labels.iter().enumerate()))
        {
            let interval = series.intervals.get(index).copied().flatten();
            let numbers = [series.values[index], interval.map(|it| it[0]), interval.map(|it| it[1])];
            numbers
                .into_iter()
                .fold(data.text(label).text(&series.name), |row, it| row.real(it.map(|it| (it * 1e4).round() / 1e4)))
                .end();
        }
        Ok(Chart {
            name,
            title,
            height: (self.top() + self.plot_height + 44) as u32,
            margin: 72,
            drawing: self.render()?,
            data,
        })
    }

    fn top(&self) -> usize {
        LEGEND_ROW * self.series.len() + 14
    }

    fn axis(&self) -> Axis {
        let highs = |it: &Series| {
            it.values.iter().flatten().chain(it.intervals.iter().flatten().flatten()).copied().fold(0.0, f64::max)
        };
        Axis::up_to(self.series.iter().map(highs).fold(0.0, f64::max), if self.unit.is_empty() { 1.0 } else { 0.2 })
    }

    fn x(&self, index: usize) -> f64 {
        if self.labels.len() == 1 {
            50.0
        } else {
            (10_000.0 * index as f64 / (self.labels.len() - 1) as f64).round() / 100.0
        }
    }

    fn x_ticks(&self) -> Vec<(f64, &str)> {
        let stride = self.labels.len().saturating_sub(1).div_ceil(MOST_LABELS - 2).max(1);
        let last = self.labels.len().checked_sub(1).filter(|last| last % stride != 0);
        (0..self.labels.len()).step_by(stride).chain(last).map(|index| (self.x(index), &*self.labels[index])).collect()
    }

    fn drawn_lines(&self, axis: &Axis) -> Vec<Line<'_>> {
        let point = |index: usize, value: f64| (self.x(index), (100.0 * (100.0 - axis.place(value))).round() / 100.0);
        let mut lines = Vec::new();
        for (Series { name, values, intervals }, (colour, dashes)) in self.series.iter().zip(STYLES) {
            let edge = |end: usize| {
                intervals.iter().enumerate().filter_map(move |(index, it)| Some(point(index, (*it)?[end])))
            };
            let band = edge(0).chain(edge(1).rev()).take_while(|_| lines.is_empty()).collect();
            let points = values.iter().enumerate().filter_map(|(index, value)| Some(point(index, (*value)?))).collect();
            lines.push(Line { name, colour, dashes, points, band });
        }
        lines
    }
}
