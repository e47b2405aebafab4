//! Tar and zip archives. Each entry is one host's file, or a dump in its own right.

mod tar;
mod zip;

pub(super) use tar::read as read_tar;
pub(super) use zip::read as read_zip;

use super::{
    format::{self, Provenance},
    writer::CaptureWriter,
};
use crate::io::Stream;

fn read_entry(name: &[u8], stream: Stream, writer: &mut CaptureWriter) {
    format::read(stream, name, Provenance::Entry, writer);
}
