//! What programs use besides `Scan`: one file, the captures of a dump, and lookups in a snapshot.

#[cfg(feature = "batch")]
mod answers;
#[cfg(feature = "batch")]
mod dump;
mod file;
#[cfg(feature = "batch")]
mod snapshot;

pub use file::{Decision, Finding, RobotsTxt};
#[cfg(feature = "batch")]
pub use {
    answers::{Answers, Permission, Retention},
    dump::{Capture, Damage, Dump},
    snapshot::{Snapshot, SnapshotOptions},
};
