//! One input, from opening it to the account of what it held.

use std::{
    fs::File,
    io::{self, Read},
    path::PathBuf,
    sync::atomic::Ordering::Relaxed,
    time::SystemTime,
};

use serde::{Deserialize, Serialize};

use super::{
    Damage, Format, Place, Readers, Sinks, Stream, Ticket, Trail,
    format::{self, Standing},
    remote, time, warc,
};
use crate::{file_cursor::FileCursor, progress::Unit};

#[derive(Clone, Debug)]
pub enum Location {
    File(PathBuf),
    /// A file found in a folder.
    Entry(PathBuf),
    Url(String),
    Stdin,
}

#[derive(Clone, Debug)]
pub struct Input {
    /// How tables and messages name it.
    pub source: String,
    pub location: Location,
}

/// The account of one input.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reading {
    /// The captures that carry these count.
    pub tickets: Vec<Ticket>,
    pub captures: u64,
    pub is_readable: bool,
    pub damage: Vec<Damage>,
    /// Changes whenever the input does. `None` if the same bytes cannot be expected again, or were not all received.
    pub version: Option<String>,
    /// The source failed, so another try may read more.
    pub broke_off: bool,
}

impl Input {
    /// A file, an `http(s)` URL, or `-` for standard input.
    pub fn named(name: &std::ffi::OsStr) -> Self {
        let source = name.to_string_lossy().into_owned();
        match &*source {
            "-" => Self { source, location: Location::Stdin },
            url if crate::address::has_web_scheme(url.as_bytes()) => {
                Self { source: remote::without_secrets(url), location: Location::Url(source) }
            }
            _ => Self { source, location: Location::File(name.into()) },
        }
    }

    pub fn path(&self) -> Option<&PathBuf> {
        if let Location::File(path) | Location::Entry(path) = &self.location { Some(path) } else { None }
    }

    /// Whether the input is still what it was when a reading recorded `version`.
    pub fn is_unchanged(&self, version: &str, client: &remote::Client) -> bool {
        match &self.location {
            Location::Url(url) => client.is_unchanged(url, version),
            _ => self.path().and_then(|path| file_version(&path.metadata().ok()?)).is_some_and(|now| now == version),
        }
    }

    /// Opens the input as a stream, and as a file where it is one. Also gives its version.
    pub fn open<'a>(&self, trail: &'a Trail<'a>) -> io::Result<(Stream<'a>, Option<FileCursor>, Option<String>)> {
        let stream = |reader: Box<dyn Read + 'a>, modified: Option<time::Time>| {
            let place = Place::new(trail, modified.unwrap_or_else(|| time::of_system(SystemTime::now())));
            Stream::of_input(reader, place)
        };
        match &self.location {
            Location::Stdin => Ok((stream(Box::new(io::stdin()), None), None, None)),
            Location::Url(url) => {
                let download = trail.readers.client.download(url)?;
                let (modified, version) = (download.modified, download.version());
                Ok((stream(Box::new(download), modified), None, Some(version)))
            }
            Location::File(path) | Location::Entry(path) => {
                let file = File::open(path)?;
                let metadata = file.metadata()?;
                if !metadata.is_file() {
                    return Ok((stream(Box::new(file), None), None, None));
                }
                let cursor = FileCursor::of_size(file, metadata.len());
                let modified = metadata.modified().ok().map(time::of_system);
                // Only the file itself can read into a buffer that has not been zeroed.
                Ok((stream(Box::new(cursor.file().clone()), modified), Some(cursor), file_version(&metadata)))
            }
        }
    }

    pub fn read(&self, readers: &Readers, sinks: &dyn Sinks) -> Reading {
        let trail = Trail::new(readers, sinks);
        let version = self.read_onto(&trail).unwrap_or_else(|error| {
            trail.broke_off.store(true, Relaxed);
            Place::new(&trail, 0).report(0, format!("cannot open it: {error}"));
            None
        });
        let (seen, mut damage) = (trail.seen(), trail.damage());
        let derived_format = seen.derived_format.filter(|_| seen.captures == 0);
        if let Some(format) = derived_format {
            let error = format!(
                "this is a {format} file, which holds no HTTP responses: use the WARC files that it was made from"
            );
            damage.insert(0, Damage { offset: 0, error });
        } else if seen.items == 0 && damage.is_empty() {
            damage.push(Damage { offset: 0, error: "it holds no records, rows or files".into() });
        }
        let (is_readable, broke_off) = (seen.items > 0 && derived_format.is_none(), trail.broke_off.load(Relaxed));
        let version = version.filter(|_| !broke_off);
        Reading { tickets: trail.tickets(), captures: seen.captures, is_readable, damage, version, broke_off }
    }

    fn read_onto<'a>(&self, trail: &'a Trail<'a>) -> io::Result<Option<String>> {
        let (mut stream, file, version) = self.open(trail)?;
        let place = stream.place.clone();
        match (Format::by_magic(&mut stream), file) {
            (Some(format @ (Format::Zip | Format::Parquet)), Some(file)) => {
                format::read_file(file.clone(), format, &place);
                trail.readers.workspace.progress.advance(Unit::Bytes, file.file_size());
            }
            (Some(Format::Compressed(_)), Some(file)) if warc::worth_splitting(&mut stream, file.file_size()) => {
                warc::read_in_pieces(&file, &place);
            }
            _ => {
                let (name, standing) = match &self.location {
                    Location::Entry(_) => (&*self.source, Standing::Entry),
                    // The last part of a URL is a file's name, unless the URL is that of a robots.txt.
                    Location::Url(_) if !self.source.ends_with("/robots.txt") => ("", Standing::Input),
                    _ => (&*self.source, Standing::Input),
                };
                format::read(stream, name.as_bytes(), standing, &mut place.outlet());
            }
        }
        Ok(version)
    }
}

fn file_version(metadata: &std::fs::Metadata) -> Option<String> {
    let modified = metadata.modified().ok().filter(|_| metadata.is_file())?;
    // A copy can keep the size and the modification time of the file that it replaces, but not this.
    #[cfg(unix)]
    let changed =
        (std::os::unix::fs::MetadataExt::ctime(metadata), std::os::unix::fs::MetadataExt::ctime_nsec(metadata));
    #[cfg(not(unix))]
    let changed = ();
    Some(format!("{} {} {changed:?}", metadata.len(), time::of_system(modified)))
}
