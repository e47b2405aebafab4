//! Bytes in and out: files, downloads, decompression, and the rows of CSV, JSON and Parquet.
//!
//! Nothing here knows what the bytes mean. Readers go on after damage, and report it to the `ReadLog` of their input.

mod clutter;
mod container;
mod durable;
mod file_cursor;
mod input;
mod log;
mod remote;
pub mod rows;
mod secrets;
pub mod stream;

use std::sync::{Arc, atomic::AtomicU32};

pub use clutter::{is_clutter, is_clutter_folder, strip_ending};
pub use container::{Container, is_tar_header, only_file_in_zip, open_zip, seekable};
pub use durable::{DurableFile, in_large_writes, sync_folder, sync_tree, write_durably};
pub use file_cursor::FileCursor;
pub use input::{Input, Location, Opened};
pub use log::{Damage, Place, ReadLog, SegmentId};
pub use remote::{Client, NetworkOptions, Object, is_remote, is_s3};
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
    pub fn new(runtime: Arc<Runtime>, network: NetworkOptions) -> Self {
        Self { client: Client::new(network, &runtime), runtime, last_segment: 0.into() }
    }
}
