//! Finds the files of a data set, names their copies, and opens them.

use std::{
    ffi::{OsStr, OsString},
    path::{Component, Path, PathBuf},
    sync::OnceLock,
};

use anyhow::{Context, Result, anyhow, bail};
use walkdir::WalkDir;

use crate::{
    error::usage,
    io::{
        Client, Container, Input, ReadLog, Stream, is_clutter, is_clutter_folder, is_remote, is_s3, rows::ParquetTable,
        stream::Compression,
    },
    runtime::WORK_ENDING,
    text::shown,
};

/// The number of a file must fit in the bits that the id of a row has for it.
const MOST_FILES: usize = 10_000_000;

pub struct DataFile {
    pub input: Input,
    /// The path of its copy, relative to `kept/`.
    pub name: PathBuf,
    pub size: u64,
    /// For a remote file: its local copy and its version, or why it could not be downloaded.
    pub(super) download: OnceLock<Result<(PathBuf, String)>>,
}

#[derive(Default)]
pub struct DataSet {
    /// These are sorted by name.
    pub files: Vec<DataFile>,
    /// The notes and other clutter, which are not filtered.
    pub passed_over: Vec<PathBuf>,
}

impl DataSet {
    /// `out` is the resolved folder of the results.
    pub fn find(paths: &[OsString], out: &Path, client: &Client) -> Result<Self> {
        let mut found = Self::default();
        for path in paths.iter().map(Path::new) {
            if let Some(url) = path.to_str().filter(|name| is_remote(name)) {
                found.add_remote(url, paths.len() > 1, client)?;
                continue;
            }
            let resolved =
                path.canonicalize().map_err(|error| usage!("cannot open --data {}: {error}", shown(path)))?;
            if resolved.starts_with(out) {
                return Err(usage!(
                    "--data {} is inside --out, which is replaced as a whole: choose another --out",
                    shown(path)
                ));
            }
            let own_name = Path::new(path.file_name().or(resolved.file_name()).unwrap_or_default());
            match path.is_dir() {
                true => found.add_folder(path, if paths.len() > 1 { own_name } else { "".as_ref() }, out)?,
                false => found.add_local(path, own_name.into()),
            }
        }
        found.files.sort_by(|a, b| a.name.cmp(&b.name));
        found.passed_over.sort();
        if let Some([first, second]) = found.files.array_windows().find(|[a, b]| b.name.starts_with(&a.name)) {
            let (first, second, name) = (&first.input.source, &second.input.source, shown(&first.name));
            return Err(usage!(
                "{first} and {second} would both be written to kept/{name}: give --data the folder that holds them both"
            ));
        }
        match found.files.len() {
            0 => Err(usage!("--data holds no data file")),
            1..=MOST_FILES => Ok(found),
            _ => Err(usage!("--data holds more than 10 million files: filter it folder by folder")),
        }
    }

    fn add_folder(&mut self, folder: &Path, under: &Path, out: &Path) -> Result<()> {
        let mut walk = WalkDir::new(folder).min_depth(1).follow_links(true).into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.with_context(|| format!("cannot list --data {}", shown(folder)))?;
            let (name, own_name) =
                (under.join(entry.path().strip_prefix(folder)?), entry.file_name().as_encoded_bytes());
            if !entry.file_type().is_dir() {
                self.add_local(entry.path(), name);
            } else if own_name.ends_with(WORK_ENDING.as_bytes())
                || entry.path().canonicalize().is_ok_and(|it| it == out)
            {
                walk.skip_current_dir();
            } else if is_clutter_folder(own_name) {
                self.passed_over.push(name);
                walk.skip_current_dir();
            }
        }
        Ok(())
    }

    fn add_local(&mut self, path: &Path, name: PathBuf) {
        let (size, is_clutter) =
            (path.metadata().map_or(0, |file| file.len()), is_clutter(name.as_os_str().as_encoded_bytes()));
        self.add(path.as_os_str(), name, size, is_clutter);
    }

    fn add_remote(&mut self, url: &str, has_own_folder: bool, client: &Client) -> Result<()> {
        let own_name =
            url.split('?').next().unwrap_or_default().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        // A key may hold anything, but a copy must stay inside the results.
        let checked = |name: PathBuf| match name.components().all(|part| matches!(part, Component::Normal(_))) {
            true => Ok(name),
            false => Err(usage!("--data has an object named {}, which no file can be", shown(&name))),
        };
        let Some(objects) = is_s3(url).then(|| client.list(url)).transpose()?.flatten() else {
            self.add(url.as_ref(), checked(own_name.into())?, 0, false);
            return Ok(());
        };
        for object in objects {
            let name = checked(Path::new(if has_own_folder { own_name } else { "" }).join(&object.name))?;
            self.add(object.url.as_ref(), name, object.size, object.is_clutter());
        }
        Ok(())
    }

    fn add(&mut self, input: &OsStr, name: PathBuf, size: u64, is_clutter: bool) {
        match is_clutter {
            true => self.passed_over.push(name),
            false => self.files.push(DataFile { input: Input::named(input), name, size, download: OnceLock::new() }),
        }
    }

    /// Keeps every `count`th file from number `index`.
    pub fn keep_shard(&mut self, (index, count): (usize, usize)) {
        self.files = std::mem::take(&mut self.files).into_iter().skip(index).step_by(count).collect();
    }
}

pub(super) enum Content<'a> {
    Parquet(ParquetTable),
    /// The stream is decompressed, and still has its byte-order mark.
    Text(Stream<'a>, Option<Compression>),
}

impl DataFile {
    /// Also returns a text that changes whenever the file does.
    pub(super) fn open<'a>(&self, log: &'a ReadLog<'a>) -> Result<(Content<'a>, String)> {
        if self.input.path().is_some_and(|path| !path.is_file()) {
            bail!("it is not a regular file, and so cannot be read twice");
        }
        let download = self.download.get().map(|it| it.as_ref().map_err(|error| anyhow!("{error:#}"))).transpose()?;
        let local = download.map(|(path, _)| Input::named(path.as_os_str()));
        let opened = local.as_ref().unwrap_or(&self.input).open(log).context("cannot open it")?;
        let (mut stream, mut compression) = (opened.stream, None);
        if let Some(Container::Compressed(outer)) = Container::of(&mut stream) {
            (stream, compression) = (stream.decompress(outer), Some(outer));
        }
        let content = match (Container::of(&mut stream), opened.file.filter(|_| compression.is_none())) {
            (None, _) => Content::Text(stream, compression),
            (Some(Container::Parquet), Some(file)) => Content::Parquet(
                ParquetTable::open(file).context("this Parquet file is damaged, and may be cut short")?,
            ),
            _ => {
                bail!("it is an archive, or is compressed twice: unpack it to Parquet, JSON Lines, CSV or plain lines")
            }
        };
        Ok((content, download.map(|(_, version)| version.clone()).or(opened.version).unwrap_or_default()))
    }
}
