//! From the names that a user gives to the dumps and snapshots behind them, and from those to their captures.

use std::{
    ffi::{OsStr, OsString},
    path::Path,
};

use anyhow::Result;
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

use super::{Context, InputOptions, folder::resolve};
use crate::{
    address::Address,
    corpus::{Captures, Ingest, Journal, Lookup, SourceDamage, Timeframe, WantedHosts},
    error::usage,
    io::{Client, Damage, Input, Location, Object, is_clutter, is_clutter_folder, is_remote, is_s3, without_secrets},
    lists,
    runtime::WORK_ENDING,
    snapshot::{self, Shard, Snapshot, SnapshotUse},
    text::printable,
};

#[derive(Default)]
pub struct Sources {
    /// Both lists are sorted, and hold nothing twice.
    pub(super) dumps: Vec<Input>,
    pub(super) snapshots: Vec<Snapshot>,
    damage: Vec<SourceDamage>,
}

impl InputOptions {
    /// `out` is the resolved folder of the results.
    pub(super) fn find(&self, context: &Context, out: &Path) -> Result<Sources> {
        let lines =
            self.files_from.as_ref().map(|file| lists::lines(file, "list of inputs", &context.io)).transpose()?;
        let prefixed = |line: String| match &self.base {
            Some(base) if !is_remote(&line) => {
                format!("{}/{}", base.trim_end_matches('/'), line.trim_start_matches('/'))
            }
            _ => line,
        };
        let listed: Vec<_> =
            lines.into_iter().flatten().filter(|line| !line.starts_with('#')).map(prefixed).map(Into::into).collect();
        let sources = Sources::find(&self.inputs, &listed, Some(out), &context.io.client)?;
        if sources.count() == 0 {
            Err(usage!("there is no input: name a dump, or list some in --files-from"))
        } else {
            Ok(sources)
        }
    }

    /// Whether `out` is named as an input, but holds nothing yet. It is then dropped from the inputs.
    pub(super) fn drop_empty(&mut self, out: &Path) -> bool {
        let (before, is_empty) = (self.inputs.len(), !out.read_dir().is_ok_and(|mut entries| entries.next().is_some()));
        self.inputs.retain(|name| !is_empty || !resolve(name.as_ref()).is_ok_and(|path| path == out));
        self.inputs.len() < before
    }
}

impl Sources {
    /// Each of `named` must exist, while one of `listed` that does not is damage. A folder that holds `out` is read without
    /// it, unless `out` is a snapshot.
    pub fn find(named: &[OsString], listed: &[OsString], out: Option<&Path>, client: &Client) -> Result<Self> {
        let mut sources = Self::default();
        for (name, must_exist) in named.iter().map(|name| (name, true)).chain(listed.iter().map(|name| (name, false))) {
            sources.add(name, must_exist, out, client)?;
        }
        sources.dumps.sort_by(|a, b| a.source.cmp(&b.source));
        sources.dumps.dedup_by(|a, b| a.source == b.source && a.path() == b.path());
        sources.snapshots.sort_by(|a, b| a.folder.cmp(&b.folder));
        sources.snapshots.dedup_by(|a, b| a.folder == b.folder);
        snapshot::check_shards(&sources.snapshots)?;
        Ok(sources)
    }

    fn add(&mut self, name: &OsStr, must_exist: bool, out: Option<&Path>, client: &Client) -> Result<()> {
        let (input, text) = (Input::named(name), name.to_string_lossy());
        if Address::parse(text.as_bytes()).is_ok_and(|address| address.is_robots()) {
            return Err(usage!(
                "{} is a robots.txt, but inputs are dumps of them: fetch it with `wget --warc-file=dump URL`, and give dump.warc.gz (see \"Plan a crawl\" in docs/recipes.md)",
                printable(input.source.as_bytes())
            ));
        }
        // A long list of objects must not cost a request for each before the job can begin.
        if is_s3(&text)
            && (must_exist || text.ends_with('/'))
            && let Some(objects) = client.list(&text)?
        {
            return self.add_objects(objects);
        }
        match input.path() {
            Some(path) if path.is_dir() => return self.add_folder(path, out),
            Some(path) if must_exist && path.try_exists().is_ok_and(|exists| !exists) => {
                let shown = printable(input.source.as_bytes());
                let advice =
                    if shown.contains("://") { "only http, https and s3 URLs are read" } else { "check its path" };
                return Err(usage!("the input {shown} does not exist: {advice}"));
            }
            _ => self.dumps.push(input),
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, out: Option<&Path>) -> Result<()> {
        let (before, mut walk) = (self.count(), WalkDir::new(folder).follow_links(true).into_iter());
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => {
                    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    self.report(error.path().unwrap_or(folder), format!("cannot open it: {cause}"));
                    continue;
                }
            };
            let (path, name) = (entry.path(), entry.file_name().as_encoded_bytes());
            let is_out = || out.is_some() && path.canonicalize().ok().as_deref() == out;
            if !entry.file_type().is_dir() {
                if snapshot::is_part(name) {
                    return Err(snapshot::unfinished(path));
                } else if !is_clutter(name) && !entry.file_type().is_file() {
                    self.report(path, "it is not a regular file".into());
                } else if !is_clutter(name) {
                    self.dumps
                        .push(Input { source: path.to_string_lossy().into(), location: Location::Entry(path.into()) });
                }
            } else if entry.depth() > 0 && (is_clutter_folder(name) || name.ends_with(WORK_ENDING.as_bytes())) {
                walk.skip_current_dir();
            } else if snapshot::is_snapshot(path) {
                self.snapshots.push(Snapshot::open(path.into())?);
                walk.skip_current_dir();
            } else if entry.depth() > 0 && is_out() {
                walk.skip_current_dir();
            }
        }
        if self.count() == before {
            self.report(folder, "the folder holds no files".into());
        }
        Ok(())
    }

    fn add_objects(&mut self, objects: Vec<Object>) -> Result<()> {
        for Object { url, .. } in objects.into_iter().filter(|object| !object.is_clutter()) {
            if snapshot::is_part(url.rsplit('/').next().unwrap_or_default().as_bytes()) {
                return Err(usage!(
                    "{} belongs to a snapshot, which is read only from a folder: copy it with `aws s3 sync`",
                    printable(url.as_bytes())
                ));
            }
            self.dumps.push(Input { source: without_secrets(&url), location: Location::Object(url) });
        }
        Ok(())
    }

    fn report(&mut self, path: &Path, error: String) {
        self.damage.push(SourceDamage { source: path.to_string_lossy().into(), damage: Damage { offset: 0, error } });
    }

    fn count(&self) -> usize {
        self.dumps.len() + self.snapshots.len() + self.damage.len()
    }

    /// Keeps every `count`th input from number `index`, counting first the dumps and then the snapshots.
    pub(super) fn keep_shard(&mut self, index: usize, count: usize) -> Shard {
        let mut list = Xxh3::new();
        let snapshots = self.snapshots.iter().map(|snapshot| snapshot.folder.as_os_str().as_encoded_bytes());
        for name in self.dumps.iter().map(|dump| dump.source.as_bytes()).chain(snapshots) {
            list.update(name);
            list.update(b"\n");
        }
        let mut numbers = 0..;
        let mut is_kept = || numbers.next().is_some_and(|number| number % count == index);
        self.dumps.retain(|_| is_kept());
        self.snapshots.retain(|_| is_kept());
        Shard { index, count, list: format!("{:016x}", list.digest()) }
    }

    /// Reads the captures for a job that judges them. It passes on the errors that the snapshots recorded.
    pub fn read(self, context: &Context, journal: &Journal, needs_history: bool) -> Result<Captures> {
        let inherited: Vec<_> = self.snapshots.iter().flat_map(Snapshot::errors).collect();
        let is_alone = self.is_one_snapshot() && context.reading.fetched_at.is_none();
        let usage = |_: &Snapshot, has_revisits| SnapshotUse {
            needs_history: needs_history || !is_alone || has_revisits,
            needs_links: has_revisits,
            is_latest: None,
        };
        let (is_empty, mut captures) = (self.count() == 0, self.read_with(context, journal, usage)?);
        if !is_empty {
            captures.check_readable()?;
        }
        captures.damage.extend(inherited);
        Ok(captures)
    }

    /// Opens the sources for lookups, which read only the parts of a snapshot that they need.
    pub fn look_up(self, context: &Context, timeframe: Timeframe) -> Result<Lookup> {
        let runtime = context.runtime();
        let captures = self.read(context, &Journal::temporary(runtime), timeframe.needs_history())?;
        Ok(Lookup::new(captures.into_corpus(
            timeframe,
            context.reading.fetched_at,
            Some(&WantedHosts::none()),
            runtime,
        )?))
    }

    /// Whether the sources are one whole snapshot of the current format, and nothing else.
    fn is_one_snapshot(&self) -> bool {
        matches!(&self.snapshots[..], [only] if self.dumps.is_empty() && only.has_history() && only.shard().count == 1)
    }

    /// `usage` says what is needed of a snapshot, given whether the corpus has revisits to resolve.
    pub(super) fn read_with(
        self,
        context: &Context,
        journal: &Journal,
        usage: impl Fn(&Snapshot, bool) -> SnapshotUse,
    ) -> Result<Captures> {
        let ingest = Ingest { context: &context.io, options: &context.reading.dump, journal };
        let mut captures = ingest.read(&self.dumps)?;
        captures.are_targets_linked = self.is_one_snapshot();
        // The revisits that one snapshot could not resolve stay unresolved until there is more to search.
        captures.has_revisits |= !self.is_one_snapshot() && self.snapshots.iter().any(Snapshot::has_revisits);
        captures.damage.extend(self.damage);
        for snapshot in self.snapshots {
            let usage = usage(&snapshot, captures.has_revisits);
            snapshot.add_to(&mut captures, usage)?;
        }
        Ok(captures)
    }
}
