//! Zip archives, WACZ among them.

use std::io::{self, BufReader, Read, Seek};

use anyhow::{Result, bail};
use zip::{ZipArchive, read::ZipFile};

use super::{is_clutter, read_entry};
use crate::{
    dump::{Format, Place, Stream, stream::Halt, time, trail::Outlet},
    file_cursor::FileCursor,
};

const ENTRIES_PER_WORKER: usize = 512;

pub fn read(file: FileCursor, place: &Place) {
    let archive = match ZipArchive::new(Buffered::new(file.clone())) {
        Ok(archive) => archive,
        Err(error) => {
            place.report(
                file.file_size(),
                format!("the zip archive has lost its directory, and may be cut short: {error}"),
            );
            return read_from_front(file, place);
        }
    };
    let is_wacz = archive.index_for_name("datapackage.json").is_some()
        && archive.file_names_raw().any(|name| name.starts_with(b"archive/"));
    let step = (archive.len() / 64).clamp(1, ENTRIES_PER_WORKER);
    place.trail.readers.workspace.workers.share((0..archive.len()).step_by(step), |first| {
        let (mut archive, branch) = (archive.clone(), place.trail.branch());
        let here = place.on(&branch);
        let mut outlet = here.outlet();
        for index in first..archive.len().min(first + step) {
            match archive.by_index(index) {
                Ok(entry) if is_wacz && !entry.name_raw().starts_with(b"archive/") => {}
                Ok(entry) => _ = read_one(entry, &here, &mut outlet),
                Err(error) => here.report(0, format!("cannot read entry {} of the zip archive: {error}", index + 1)),
            }
        }
        drop(outlet);
        place.trail.join(branch);
    });
}

/// Saves the entries that state their size in front, as far as they are whole.
fn read_from_front(file: FileCursor, place: &Place) {
    let (mut reader, mut outlet) = (BufReader::new(file), place.outlet());
    while let Ok(Some(entry)) = zip::read::read_zipfile_from_stream(&mut reader) {
        if !read_one(entry, place, &mut outlet) {
            break;
        }
    }
}

/// False if the entry is damaged.
fn read_one<R: Read>(entry: ZipFile<R>, place: &Place, outlet: &mut Outlet) -> bool {
    let name = entry.name_raw().to_vec();
    if entry.is_dir() || is_clutter(&name) {
        return true;
    }
    let modified = entry.last_modified().and_then(|at| {
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(|part| part as i8);
        time::of_civil(jiff::civil::DateTime::new(at.year() as i16, month, day, hour, minute, second, 0).ok()?)
    });
    let place = place.inside(&name, entry.header_start(), modified);
    let mut checked = Checked { entry, error: None };
    let mut stream = Stream::new(&mut checked, 0, place.clone());
    // A plain dump has no check but the entry's own, which comes at its end.
    let is_bare_dump = match Format::by_magic(&mut stream) {
        Some(Format::Compressed(_)) => false,
        other => other.is_some() || super::is_table(&name),
    };
    let since = is_bare_dump.then(|| place.trail.begin());
    read_entry(&name, stream, outlet);
    let Some(error) = checked.error else { return true };
    if let Some(ticket) = since.filter(|_| error.kind() != io::ErrorKind::UnexpectedEof) {
        place.trail.withdraw(ticket);
    }
    place.report(0, format!("damaged: {error}"));
    false
}

/// Keeps an entry's error, to be reported once what was read of the entry has been withdrawn.
struct Checked<R> {
    entry: R,
    error: Option<io::Error>,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.entry.read(out).map_err(|error| {
            self.error = Some(error);
            io::Error::other(Halt::Gap)
        })
    }
}

/// Hands the one file of a zip archive to `read`.
pub fn only_file_in_zip<T>(file: FileCursor, place: &Place, read: impl FnOnce(Stream) -> Result<T>) -> Result<T> {
    let mut archive = ZipArchive::new(Buffered::new(file))?;
    let names = archive.file_names_raw().enumerate();
    let files: Vec<_> =
        names.filter(|(_, name)| !name.ends_with(b"/") && !is_clutter(name)).map(|(index, _)| index).collect();
    match files[..] {
        [index] => read(Stream::new(archive.by_index(index)?, 0, place.clone())),
        _ if archive.index_for_name("[Content_Types].xml").is_some() => {
            bail!("this is an Excel workbook: save the sheet as CSV")
        }
        _ => bail!("the zip archive holds {} files: unpack the one that is the list", files.len()),
    }
}

/// A buffered reader that can be cloned, and keeps its buffer over the short seeks between entries.
struct Buffered(BufReader<FileCursor>);

impl Buffered {
    fn new(file: FileCursor) -> Self {
        Self(BufReader::with_capacity(32 << 10, file))
    }
}

impl Clone for Buffered {
    fn clone(&self) -> Self {
        Self::new(self.0.get_ref().clone())
    }
}

impl Read for Buffered {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out)
    }
}

impl Seek for Buffered {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        let now = self.0.stream_position()?;
        match to {
            io::SeekFrom::Start(offset) => self.0.seek_relative(offset.wrapping_sub(now) as i64)?,
            io::SeekFrom::Current(distance) => self.0.seek_relative(distance)?,
            io::SeekFrom::End(_) => return self.0.seek(to),
        }
        self.0.stream_position()
    }
}
