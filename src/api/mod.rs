//! What programs use besides `Scan`: one file, and the captures of a dump.

#[cfg(feature = "batch")]
mod dump;
mod file;

#[cfg(feature = "batch")]
pub use dump::{Capture, Damage, Dump};
pub use file::{Decision, Finding, RobotsTxt};
