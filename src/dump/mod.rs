//! Bytes to captures: compression, archives, WARC, HTTP, JSON and tables.
//!
//! Every reader streams, pushes borrowed captures into a `Sink`, and reports damage to its `Trail`.

mod archive;
mod capture;
mod format;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod input;
mod remote;
pub mod rows;
mod stream;
pub mod time;
mod trail;
mod warc;

pub use archive::{is_clutter, only_file_in_zip};
pub use capture::{BODY_LIMIT, Capture, References};
pub use format::{Format, lone_file, seekable};
pub use input::{Input, Location, Reading};
pub use remote::Client;
pub use stream::Stream;
pub use trail::{Damage, Place, Ticket, Trail};

use std::sync::{Arc, atomic::AtomicU32};

use crate::sort::Workspace;

/// Takes the captures that one thread reads.
pub trait Sink {
    /// The capture counts only if its ticket is among those that stand when its input has been read.
    fn take(&mut self, capture: &Capture, ticket: Ticket);
}

/// Gives a sink to each thread that reads a part of an input.
pub trait Sinks: Sync {
    fn sink(&self) -> Box<dyn Sink + '_>;
}

/// The sinks for a list, which holds no captures.
pub struct Unheard;

impl Sink for Unheard {
    fn take(&mut self, _: &Capture, _: Ticket) {}
}

impl Sinks for Unheard {
    fn sink(&self) -> Box<dyn Sink + '_> {
        Box::new(Self)
    }
}

/// What the readers of a job share.
pub struct Readers<'a> {
    pub workspace: &'a Arc<Workspace>,
    pub client: &'a Client,
    /// The last ticket given out.
    pub tickets: &'a AtomicU32,
}
