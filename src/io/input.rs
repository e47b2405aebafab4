//! A file, a URL or standard input, and how to open it.

use std::{
    ffi::OsStr,
    fs::{File, Metadata},
    io::{self, Read},
    path::PathBuf,
};

use super::{Client, FileCursor, Place, ReadLog, Stream, is_remote, remote::Download, without_secrets};
use crate::time::{self, Time};

#[derive(Clone, Debug)]
pub enum Location {
    File(PathBuf),
    /// A file that was found in a folder.
    Entry(PathBuf),
    Url(String),
    /// An object that was found below a prefix in S3.
    Object(String),
    Stdin,
}

#[derive(Clone, Debug)]
pub struct Input {
    /// The name that tables and messages use. It holds no secrets.
    pub source: String,
    pub location: Location,
}

pub struct Opened<'a> {
    pub stream: Stream<'a>,
    /// The same bytes, if they are a regular file.
    pub file: Option<FileCursor>,
    /// A text that changes whenever the input does. It is `None` if the same bytes cannot be expected again.
    pub version: Option<String>,
}

impl Input {
    /// `name` is a path, an `http(s)` or `s3` URL, or `-` for standard input.
    pub fn named(name: &OsStr) -> Self {
        let text = name.to_string_lossy();
        let location = match &*text {
            "-" => Location::Stdin,
            url if is_remote(url) => Location::Url(url.into()),
            _ => Location::File(name.into()),
        };
        Self { source: without_secrets(&text), location }
    }

    pub fn path(&self) -> Option<&PathBuf> {
        if let Location::File(path) | Location::Entry(path) = &self.location { Some(path) } else { None }
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.location, Location::Url(_) | Location::Object(_))
    }

    /// Whether it was found in a folder or below a prefix, and not named.
    pub fn is_entry(&self) -> bool {
        matches!(self.location, Location::Entry(_) | Location::Object(_))
    }

    /// Whether the input is still what it was when it had this `version`.
    pub fn is_unchanged(&self, version: &str, client: &Client) -> bool {
        match &self.location {
            Location::Url(url) | Location::Object(url) => client.is_unchanged(url, version),
            _ => self.path().and_then(|path| file_version(&path.metadata().ok()?)).is_some_and(|now| now == version),
        }
    }

    pub fn open<'a>(&self, log: &'a ReadLog<'a>) -> io::Result<Opened<'a>> {
        let opened = |reader: Box<dyn Read + 'a>, modified: Option<Time>, file, version| {
            let place = Place::new(log, modified.unwrap_or_else(time::now));
            Ok(Opened { stream: Stream::of_input(reader, place), file, version })
        };
        match &self.location {
            Location::Stdin => opened(Box::new(io::stdin()), None, None, None),
            Location::Url(url) | Location::Object(url) => {
                let download = Download::start(&log.context.client, url)?;
                let (modified, version) = (download.modified, download.version());
                opened(Box::new(download.into_reader()), modified, None, Some(version))
            }
            Location::File(path) | Location::Entry(path) => {
                let file = File::open(path)?;
                let metadata = file.metadata()?;
                if !metadata.is_file() {
                    return opened(Box::new(file), None, None, None);
                }
                let cursor = FileCursor::of_size(file, metadata.len());
                let modified = metadata.modified().ok().map(time::of_system);
                // Only the file itself can read into a buffer that has not been zeroed.
                opened(Box::new(cursor.file().clone()), modified, Some(cursor), file_version(&metadata))
            }
        }
    }
}

fn file_version(metadata: &Metadata) -> Option<String> {
    let modified = metadata.modified().ok().filter(|_| metadata.is_file())?;
    // A copy can keep the size and the modification time of the file that it replaces, but not its change time.
    #[cfg(unix)]
    let changed =
        (std::os::unix::fs::MetadataExt::ctime(metadata), std::os::unix::fs::MetadataExt::ctime_nsec(metadata));
    #[cfg(not(unix))]
    let changed = ();
    Some(format!("{} {} {changed:?}", metadata.len(), time::of_system(modified)))
}
