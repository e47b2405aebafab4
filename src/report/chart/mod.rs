//! Charts as SVG. On the page a chart fills the width and its text keeps its size, because it is laid out in percent.
//! The same drawing, in a frame of fixed size, is what a reader can save.

mod bars;
mod lines;

use askama::Template;
pub use bars::{Bar, BarChart};
use base64::{Engine, prelude::BASE64_STANDARD};
pub use lines::{LineChart, Series};

use crate::{
    tables::{Format, Rows},
    text::grouped,
};

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    /// The stem of the files that it is saved as.
    name: &'static str,
    title: String,
    height: u32,
    /// The room that the labels of the vertical axis need, in pixels.
    margin: u32,
    drawing: String,
    data: Rows,
}

#[derive(Template)]
#[template(path = "chart.svg", escape = "html")]
struct SavedChart<'a> {
    chart: &'a Chart,
}

impl Chart {
    fn saved_picture(&self) -> askama::Result<String> {
        Ok(BASE64_STANDARD.encode(SavedChart { chart: self }.render()?))
    }

    fn saved_data(&self) -> String {
        BASE64_STANDARD.encode(self.data.bytes())
    }
}

fn data_with_header(names: &[&str]) -> Rows {
    let mut rows = Rows::new(Format::Csv);
    names.iter().fold(&mut rows, Rows::text).end();
    rows
}

/// An axis from 0 to a round number.
struct Axis {
    step: f64,
    steps: u32,
}

impl Axis {
    fn up_to(highest: f64, least_step: f64) -> Self {
        let wanted = (highest / 4.0).max(least_step);
        let power = 10_f64.powf(wanted.log10().floor());
        let step =
            [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= wanted).unwrap_or(10.0 * power);
        Self { step, steps: (highest / step).ceil().max(1.0) as u32 }
    }

    /// Returns how far along the axis a value lies, in percent.
    fn place(&self, value: f64) -> f64 {
        (10_000.0 * value / (self.step * f64::from(self.steps))).round() / 100.0
    }

    /// Returns the place and the text of each tick.
    fn ticks(&self, unit: &str) -> Vec<(f64, String)> {
        let text = |value: f64| if self.step < 1.0 { format!("{value:.1}") } else { grouped(value as u64) };
        (0..=self.steps)
            .map(|count| f64::from(count) * self.step)
            .map(|value| (self.place(value), text(value) + unit))
            .collect()
    }
}

/// Returns the anchor that keeps a label at this place within the drawing.
fn anchor(place: &f64) -> &'static str {
    if *place < 1.0 {
        "start"
    } else if *place > 99.0 {
        "end"
    } else {
        "middle"
    }
}
