//! Zip archives, WACZ among them.

use std::io::{self, BufReader, Read};

use zip::read::ZipFile;

use super::read_entry;
use crate::{
    dump::{
        names::is_table,
        writer::{CaptureWriter, Writers},
    },
    io::{Container, FileCursor, Place, Stream, is_clutter, open_zip, stream::Halt},
    time,
};

const ENTRIES_PER_WORKER: usize = 512;

pub(in crate::dump) fn read(file: FileCursor, place: &Place, writers: Writers) {
    let archive = match open_zip(file.clone()) {
        Ok(archive) => archive,
        Err(error) => {
            place.report(
                file.file_size(),
                format!("the zip archive has lost its directory, and may be cut short: {error}"),
            );
            return read_from_front(file, place, writers);
        }
    };
    // A WACZ keeps its WARC files in `archive/`, or else is a collection of other WACZs. Its other entries describe those.
    let is_content = |name: &[u8]| name.starts_with(b"archive/") || name.ends_with(b".wacz");
    let is_wacz = archive.index_for_name("datapackage.json").is_some() && archive.file_names_raw().any(is_content);
    let step = (archive.len() / 64).clamp(1, ENTRIES_PER_WORKER);
    place.runtime().workers.share((0..archive.len()).step_by(step), |first| {
        let (mut archive, branch) = (archive.clone(), place.log.branch());
        let here = place.on(&branch);
        let mut writer = writers.writer();
        for index in first..archive.len().min(first + step) {
            match archive.by_index(index) {
                Ok(entry) if is_wacz && !is_content(entry.name_raw()) => {}
                Ok(entry) => _ = read_one(entry, &here, &mut writer),
                Err(error) => here.report(0, format!("cannot read entry {} of the zip archive: {error}", index + 1)),
            }
        }
        drop(writer);
        place.log.join(branch);
    });
}

/// Saves the entries that state their size in front, as far as they are whole.
fn read_from_front(file: FileCursor, place: &Place, writers: Writers) {
    let (mut reader, mut writer) = (BufReader::new(file), writers.writer());
    while let Ok(Some(entry)) = zip::read::read_zipfile_from_stream(&mut reader) {
        if !read_one(entry, place, &mut writer) {
            break;
        }
    }
}

/// Returns false if the entry is damaged.
fn read_one<R: Read>(entry: ZipFile<R>, place: &Place, writer: &mut CaptureWriter) -> bool {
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
    if entry.is_symlink() {
        place.report(
            0,
            "this is a symbolic link, which has no content of its own (make the archive without `zip --symlinks`)",
        );
        return true;
    }
    let mut checked = Checked { entry, error: None };
    let mut stream = Stream::new(&mut checked, 0, place.clone());
    // A plain dump has no check but the entry's own, which comes at its end.
    let is_bare_dump = match Container::of(&mut stream) {
        Some(Container::Compressed(_)) => false,
        other => other.is_some() || is_table(&name),
    };
    let since = is_bare_dump.then(|| place.log.begin_segment());
    read_entry(&name, stream, writer);
    let Some(error) = checked.error else { return true };
    if let Some(segment) = since.filter(|_| error.kind() != io::ErrorKind::UnexpectedEof) {
        place.log.withdraw_since(segment);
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
            io::Error::other(Halt::Damage)
        })
    }
}
