//! Which captures a job may use, and how old they may be.

use crate::time::Time;

#[derive(Clone, Copy, Debug, Default)]
pub struct Timeframe {
    /// Only captures up to this time count.
    pub as_of: Option<Time>,
    pub max_age: Option<Time>,
    /// When the job began. Ages are measured from this, unless there is an `as_of`.
    pub now: Time,
    /// An origin that ends in a gap is judged by its last known answer.
    pub uses_last_known: bool,
    /// The job asks about earlier answers too.
    pub looks_back: bool,
    /// The job places answers in time, so captures with no usable time are left out.
    pub needs_dates: bool,
    /// What the latest `pack` added to a snapshot is left out.
    pub is_before_latest_pack: bool,
}

impl Timeframe {
    /// Whether anything but the winning capture of each URL matters.
    pub fn needs_history(&self) -> bool {
        self.looks_back || self.as_of.is_some() || self.is_before_latest_pack
    }
}
