//! Reads one input as a dump, and reports what it held.

use std::{io, sync::atomic::Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::{
    DumpOptions, Sinks,
    format::{self, Provenance},
    name_dates, warc,
    writer::{Destination, Writers},
};
use crate::{
    io::{Container, Damage, Input, Location, Opened, Place, ReadContext, ReadLog, SegmentId, is_s3},
    runtime::Unit,
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct InputReport {
    /// The captures that carry one of these segments count.
    pub segments: Vec<SegmentId>,
    pub captures: u64,
    pub cancellations: u64,
    pub unusable_times: u64,
    pub unusable_example: Option<String>,
    pub is_readable: bool,
    pub damage: Vec<Damage>,
    /// A text that changes whenever the input does. It is `None` if the input cannot be read again, or was not all received.
    pub version: Option<String>,
    /// The source failed, so another try may read more.
    pub broke_off: bool,
}

pub fn read(input: &Input, options: &DumpOptions, context: &ReadContext, sinks: &dyn Sinks) -> InputReport {
    let (log, destination) = (ReadLog::new(context), Destination::new(options, sinks));
    let version = read_into(input, &log, &destination).unwrap_or_else(|error| {
        log.broke_off.store(true, Relaxed);
        Place::new(&log, 0).report(0, format!("cannot open it: {error}"));
        None
    });
    let ((segments, counts), mut damage) = (destination.into_counts(&log), log.damage());
    let derived_format = counts.derived_format.filter(|_| counts.captures == 0);
    if let Some(format) = derived_format {
        let error =
            format!("this is a {format} file, which holds no HTTP responses: use the WARC files that it was made from");
        damage.insert(0, Damage { offset: 0, error });
    } else if counts.items == 0 && damage.is_empty() && !input.is_entry() {
        // In a folder, such a file is an empty part of a table.
        damage.push(Damage { offset: 0, error: "it holds no records, rows or files".into() });
    }
    let broke_off = log.broke_off.load(Relaxed);
    InputReport {
        segments,
        captures: counts.captures,
        cancellations: counts.cancellations,
        unusable_times: counts.unusable_times,
        unusable_example: counts.unusable_example,
        is_readable: counts.items > 0 && derived_format.is_none(),
        damage,
        version: version.filter(|_| !broke_off),
        broke_off,
    }
}

/// Returns the version of the input.
fn read_into<'a>(input: &Input, log: &'a ReadLog<'a>, destination: &Destination) -> io::Result<Option<String>> {
    let Opened { mut stream, file, version } = input.open(log)?;
    let (place, name) = (stream.place.clone(), input.source.split('?').next().unwrap_or_default().as_bytes());
    let dated = || Writers { destination, date: name_dates::last_in(name) };
    match (Container::of(&mut stream), file) {
        (Some(container @ (Container::Zip | Container::Parquet)), Some(file)) => {
            format::read_file(file.clone(), container, name, &place, dated());
            place.runtime().progress.advance(Unit::Bytes, file.file_size());
        }
        (Some(Container::Compressed(_)), Some(file)) if warc::worth_splitting(&mut stream, file.file_size()) => {
            warc::read_in_pieces(&file, &place, dated());
        }
        _ => {
            let provenance = match &input.location {
                _ if input.is_entry() => Provenance::Entry,
                Location::Url(url) if !is_s3(url) => Provenance::Download,
                _ => Provenance::Named,
            };
            format::read(stream, name, provenance, &mut Writers { destination, date: None }.writer());
        }
    }
    Ok(version)
}
