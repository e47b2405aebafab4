//! Horizontal bars, each under its label, so that long names fit on a narrow screen.

use askama::Template;

use super::{Axis, Chart, anchor, data_with_header};

/// These two differ in grey, and to every kind of colour blindness.
const COLOURS: [&str; 2] = ["#0072b2", "#f0c94a"];
const LEGEND_ROW: usize = 20;

pub struct Bar {
    pub label: String,
    /// The figures, in words.
    pub note: String,
    /// There is one value for each series.
    pub values: Vec<f64>,
    /// The 95% interval of the first value.
    pub interval: Option<[f64; 2]>,
}

#[derive(Template)]
#[template(path = "bars.svg", escape = "html")]
pub struct BarChart<'a> {
    pub series: &'a [&'a str],
    /// The series follow each other in one bar. Otherwise each has a bar of its own.
    pub is_stacked: bool,
    pub axis_title: &'a str,
    /// This follows each number on the axis.
    pub unit: &'a str,
    pub bars: Vec<Bar>,
}

/// The colour, the left end and the width in percent, and the distance below the label.
type Rectangle = (&'static str, f64, f64, usize);

impl BarChart<'_> {
    pub fn draw(self, name: &'static str, title: String) -> askama::Result<Chart> {
        let intervals = ["ci_low", "ci_high"].into_iter().filter(|_| self.has_intervals());
        let mut data = data_with_header(
            &["label"].into_iter().chain(self.series.iter().copied()).chain(intervals).collect::<Vec<_>>(),
        );
        for Bar { label, values, interval, .. } in &self.bars {
            let bounds =
                [0, 1].map(|end| interval.map(|bounds| bounds[end])).into_iter().filter(|_| self.has_intervals());
            values
                .iter()
                .copied()
                .map(Some)
                .chain(bounds)
                .fold(data.text(label), |row, it| row.real(it.map(|it| (it * 1e4).round() / 1e4)))
                .end();
        }
        Ok(Chart {
            name,
            title,
            height: self.top(self.bars.len()) as u32 + 44,
            margin: 0,
            drawing: self.render()?,
            data,
        })
    }

    fn has_intervals(&self) -> bool {
        self.bars.iter().any(|bar| bar.interval.is_some())
    }

    fn legend(&self) -> &[&str] {
        if self.series.len() > 1 { self.series } else { &[] }
    }

    fn top(&self, bar: usize) -> usize {
        LEGEND_ROW * self.legend().len() + 4 + bar * if self.is_stacked { 38 } else { 50 }
    }

    fn axis(&self) -> Axis {
        let end = |bar: &Bar| {
            let values = bar.values.iter().copied();
            if self.is_stacked { values.sum() } else { values.fold(0.0, f64::max) }
                .max(bar.interval.map_or(0.0, |[_, high]| high))
        };
        Axis::up_to(self.bars.iter().map(end).fold(0.0, f64::max), if self.unit.is_empty() { 1.0 } else { 0.1 })
    }

    fn whiskers(&self, bar: &Bar, axis: &Axis) -> Option<[f64; 2]> {
        bar.interval.map(|bounds| bounds.map(|bound| axis.place(bound)))
    }

    fn rectangles(&self, bar: &Bar, axis: &Axis) -> Vec<Rectangle> {
        let rectangle = |(index, (&value, colour)): (usize, (&f64, _))| match self.is_stacked {
            true => (colour, axis.place(bar.values[..index].iter().sum()), axis.place(value), 0),
            false => (colour, 0.0, axis.place(value), 13 * index),
        };
        bar.values.iter().zip(COLOURS).enumerate().map(rectangle).collect()
    }
}
