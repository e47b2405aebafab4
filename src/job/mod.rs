//! Whole jobs, from their options to their results. The command line and the library both run these.

mod context;
mod diff;
mod explain;
mod folder;
mod inquiry;
mod options;
mod pack;
mod record;
mod scan;

use std::fmt;

pub use context::{Context, Control};
pub use diff::Diff;
pub use explain::Explain;
pub use options::Resources;
pub use pack::Pack;
pub use scan::Scan;

/// What a finished job has to say. It displays as a summary for people.
#[derive(Clone, Debug)]
pub struct Summary {
    pub(crate) text: String,
    /// What even a quiet run must tell.
    pub(crate) warnings: Vec<String>,
    pub(crate) hosts: u64,
    pub(crate) damaged_places: u64,
}

impl Summary {
    /// The number of rows in `hosts`.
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
