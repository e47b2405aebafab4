//! Results for people: the closing summary, `report.html`, explanations and catalogues.

mod catalogues;
mod chart;
mod diff;
mod events;
mod explanation;
mod filter;
mod grid;
mod history;
mod method;
mod scan;
mod trend;

pub use catalogues::{agents, violations, violations_page};
pub use diff::DiffReport;
pub use events::alerts;
pub use explanation::{Explanation, Hop, Subject};
pub use filter::FilterReport;
pub use history::versions;
pub use method::Method;
pub use scan::ScanReport;
pub use trend::TrendReport;

/// What an analysis has found. As a template, it is `report.html`.
pub trait Report: askama::Template {
    fn hosts(&self) -> u64;

    /// Returns the summary for a terminal.
    fn findings(&self) -> String;
}
