//! A small table that shows both on a terminal and in a page.

use std::fmt;

use askama::Template;

use crate::text::{grouped, percent};

#[derive(Default, Template)]
#[template(path = "grid.html")]
pub struct Grid {
    /// Each heading, and whether its column holds numbers.
    columns: Vec<(String, bool)>,
    rows: Vec<Vec<String>>,
}

impl Grid {
    /// A heading that starts with `#` is over numbers.
    pub fn new(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let columns = headings.iter().map(|heading| (heading.trim_start_matches('#').into(), heading.starts_with('#')));
        Self { columns: columns.collect(), rows: rows.into_iter().collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// As aligned text, with at most `most` rows.
    pub fn plain(&self, most: usize) -> impl fmt::Display {
        let headings: Vec<_> = self.columns.iter().map(|(heading, _)| heading.clone()).collect();
        fmt::from_fn(move |f| {
            let lines = || [&headings].into_iter().chain(self.rows.iter().take(most));
            let widths: Vec<_> =
                (0..headings.len()).map(|at| lines().map(|line| line[at].chars().count()).max().unwrap_or(0)).collect();
            for line in lines() {
                let pad = |((cell, width), (_, is_number)): ((&String, &usize), &(String, bool))| {
                    let space = " ".repeat(width - cell.chars().count());
                    if *is_number { space + cell } else { cell.clone() + &space }
                };
                writeln!(
                    f,
                    "{}",
                    line.iter().zip(&widths).zip(&self.columns).map(pad).collect::<Vec<_>>().join("  ").trim_end()
                )?;
            }
            match self.rows.len().saturating_sub(most) {
                0 => Ok(()),
                more => writeln!(f, "... and {} more", grouped(more as u64)),
            }
        })
    }
}

/// `1,234 (5.6%)`.
pub fn with_share(part: u64, whole: u64) -> String {
    if part == 0 && whole > 0 { "0".into() } else { format!("{} ({})", grouped(part), percent(part, whole)) }
}
