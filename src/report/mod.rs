//! Results for people: the closing summary, `report.html`, explanations and catalogues.

mod catalogues;
mod diff;
mod explanation;
mod grid;
mod method;
mod scan;

use std::path::Path;

pub use catalogues::{agents, violations, violations_page};
pub use diff::DiffReport;
pub use explanation::Explanation;
pub use method::Method;
pub use scan::ScanReport;

use crate::text::shown;

/// What a survey has found. As a template, it is `report.html`.
pub trait Report: askama::Template {
    fn hosts(&self) -> u64;

    fn findings(&self) -> String;

    /// The summary for a terminal.
    fn text(&self, out: &Path, tables: &[(String, u64)]) -> String {
        let names: Vec<_> = tables.iter().map(|(name, _)| &**name).collect();
        let (findings, out, names) = (self.findings(), shown(out), names.join(", "));
        format!("{findings}Results are in {out}: open report.html first.\n  {names}, run.json\n")
    }
}
