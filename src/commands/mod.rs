//! Whole jobs, from their options to their results. The command line and the library both run these.

mod conclusion;
mod context;
mod diff;
mod explain;
mod filter;
mod folder;
mod options;
mod pack;
mod query;
mod record;
mod scan;
mod sources;
mod trend;

use std::fmt;

pub use context::{Context, Control};
pub use diff::Diff;
pub use explain::Explain;
pub use filter::Filter;
pub use options::{
    AgentOptions, InputOptions, LEAST_MEMORY, ListOptions, OutputOptions, ReadOptions, Resources, TimeOptions,
};
pub use pack::Pack;
pub use scan::Scan;
pub use sources::Sources;
pub use trend::Trend;

/// What a finished job has to say. It displays as a summary for people.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub(crate) text: String,
    /// Even a quiet run shows the warnings and the alerts.
    pub(crate) warnings: Vec<String>,
    /// The events that `--fail-on` asks about.
    pub(crate) alerts: Vec<String>,
    pub(crate) tables: Vec<crate::tables::WrittenTable>,
    pub(crate) hosts: u64,
    pub(crate) damaged_places: u64,
    pub(crate) failed_downloads: u64,
}

impl Summary {
    /// The number of hosts that were judged, which is the number of rows in `hosts`.
    pub fn hosts(&self) -> u64 {
        self.hosts
    }

    /// The number of rows in `errors`. If it is not 0, some input was damaged or unreadable.
    pub fn damaged_places(&self) -> u64 {
        self.damaged_places
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "warning: {warning}"))
    }
}
