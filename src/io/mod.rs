//! Bytes in and out: files, downloads, decompression, and the rows of CSV, JSON and Parquet.
//!
//! Nothing here knows what the bytes mean. Readers go on after damage, and report it to the `ReadLog` of their input.

mod clutter;
mod container;
mod download;
mod durable;
mod file_cursor;
mod input;
mod log;
pub mod rows;
mod secrets;
pub mod stream;

use std::{
    sync::{Arc, atomic::AtomicU32},
    time::Duration,
};

pub use clutter::{is_clutter, is_clutter_folder, strip_ending};
pub use container::{Container, is_tar_header, only_file_in_zip, open_zip, seekable};
pub use download::Client;
pub use durable::{DurableFile, sync_folder, write_durably};
pub use file_cursor::FileCursor;
pub use input::{Input, Location, Opened};
pub use log::{Damage, Place, ReadLog, SegmentId};
pub use secrets::{text_without_secrets, without_secrets};
pub use stream::Stream;

use crate::runtime::Runtime;

/// What all readers of a job share.
pub struct ReadContext {
    pub runtime: Arc<Runtime>,
    pub client: Client,
    /// The last segment id that was given out.
    pub last_segment: AtomicU32,
}

impl ReadContext {
    /// `patience` is how long a download may go without progress.
    pub fn new(runtime: Arc<Runtime>, patience: Duration) -> Self {
        Self { client: Client::new(patience, runtime.progress.clone()), runtime, last_segment: 0.into() }
    }
}
