//! Turns the evaluator's answers into rows, and into counts that add up whichever worker made them.
//!
//! Each analysis implements `SiteAnalysis`, and `join` feeds it the corpus site by site.

pub mod census;
mod contents;
pub mod diff;
mod event_log;
mod events;
pub mod filter;
mod join;
pub mod lookup;
mod site;
mod strata;
mod summaries;
mod tally;
pub mod trend;

pub use contents::GeneratorCounts;
pub use event_log::{EventNote, EventSummary};
pub use events::EventKind;
pub use join::{Analysis, Provenance};
pub use site::Per;
pub use strata::{Dimension, Strata};
pub use summaries::interval;
pub use tally::{AgentCounts, Stratum};

/// Adds one worker's counts to the total, place by place.
fn add_each<T: std::ops::AddAssign + Copy>(total: &mut [T], part: &[T]) {
    total.iter_mut().zip(part).for_each(|(total, &part)| *total += part);
}
