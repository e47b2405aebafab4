//! `pack`: dumps and snapshots to one snapshot.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::{
    Context, Control, InputOptions, ReadOptions, Resources, Summary, TimeOptions,
    conclusion::{damage_warning, tie_warning, time_warnings, write_errors},
    context::Job,
    folder::Contents,
    options::check_stdin,
};
use crate::{
    corpus::{Corpus, SourceDamage},
    error::usage,
    snapshot::{self, Packing, Snapshot, SnapshotUse},
    tables::{Format, Output},
    text::{counted, shown},
    time::Time,
};

/// The underscore makes readers of Parquet pass over it.
const ERRORS: &str = "_errors.csv";

#[derive(Clone, Debug)]
pub struct Pack {
    pub inputs: InputOptions,
    pub out: PathBuf,
    /// The index of this shard, and the number of shards.
    pub shard: Option<(usize, usize)>,
    pub keep_since: Option<Time>,
    pub replace: bool,
    pub reading: ReadOptions,
    pub resources: Resources,
}

impl Pack {
    pub fn run_under(&self, control: &Control) -> Result<Summary> {
        check_stdin(self.inputs.names())?;
        Context::produce(&self.out, Contents::Snapshot, &self.reading, &self.resources, control, |job| self.work(job))
    }

    fn work(&self, job: &Job) -> Result<Summary> {
        let (mut inputs, (index, count)) = (self.inputs.clone(), self.shard.unwrap_or((0, 1)));
        let is_first_night = inputs.drop_empty(job.out);
        let mut sources = inputs.find(job.context, job.out)?;
        let shard = sources.keep_shard(index, count);
        let is_out = |snapshot: &Snapshot| snapshot.folder.canonicalize().is_ok_and(|folder| folder == job.out);
        let replaced =
            sources.snapshots.iter().find(|snapshot| is_out(snapshot)).map(|snapshot| snapshot.folder.clone());
        if replaced.is_none() {
            self.check_may_replace(job)?;
        }
        let mut earlier_errors: Vec<_> =
            sources.snapshots.iter().flat_map(|it| it.errors().chain(it.earlier_errors().iter().cloned())).collect();
        earlier_errors.sort();
        earlier_errors.dedup();
        let is_in_place = is_first_night || replaced.is_some();
        // In place, everything but the snapshot itself is news. Otherwise only the dumps are.
        let usage = |it: &Snapshot, _| SnapshotUse {
            needs_history: true,
            needs_links: true,
            is_latest: Some(is_in_place && !is_out(it)),
        };
        let captures = sources.read_with(job.context, job.journal, usage)?;
        // A shard whose inputs are all damaged must still exist, or the others could not be scanned.
        if count == 1 {
            captures.check_readable()?;
        }
        let late_damage = captures.late_damage.clone();
        let corpus = &captures.into_corpus(
            TimeOptions::default().timeframe(),
            self.reading.fetched_at,
            None,
            job.context.runtime(),
        )?;
        let packing = Packing {
            folder: job.folder,
            destination: &self.out,
            shard,
            keep_since: self.keep_since,
            is_in_place,
            earlier_errors,
        };
        let packed = snapshot::write(corpus, packing, job.context.runtime(), || {
            let is_lost = |place: &SourceDamage| {
                replaced.as_ref().is_some_and(|folder| std::path::Path::new(&place.source).starts_with(folder))
            };
            if let Some(SourceDamage { source, damage }) = late_damage.places().into_iter().filter(is_lost).min() {
                bail!(
                    "{source} is damaged, so the snapshot is left as it was: {}; restore it, or pack to another --out to save what can be read",
                    damage.error
                );
            }
            corpus.check()?;
            self.write_errors(corpus, job)
        })?;

        let (damage, totals) = (corpus.damage(), &corpus.totals);
        let (read, inputs) = (counted(totals.captures, "capture"), counted(totals.inputs.len() as u64, "input"));
        let (kept, urls) = (counted(packed.captures, "capture"), counted(packed.urls, "URL"));
        Ok(Summary {
            text: format!("Read {read} from {inputs}. The snapshot {} holds {kept} of {urls}.\n", shown(&self.out)),
            warnings: time_warnings(corpus)
                .chain(tie_warning(packed.ties))
                .chain(damage_warning(&damage, &self.out.join(ERRORS)))
                .collect(),
            damaged_places: damage.len() as u64,
            failed_downloads: totals.failed_downloads,
            ..Summary::default()
        })
    }

    /// A snapshot that has grown night by night may hold the only copy of its history.
    fn check_may_replace(&self, job: &Job) -> Result<()> {
        let may_be_history = || Snapshot::open(job.out.into()).map_or(true, |snapshot| snapshot.is_packed_in_place());
        if !self.replace && snapshot::is_snapshot(job.out) && may_be_history() {
            let out = shown(&self.out);
            return Err(usage!(
                "{out} holds a history that this would erase: name {out} as an input too, or start afresh with --replace"
            ));
        }
        Ok(())
    }

    /// Returns the name of the file, if there is one.
    fn write_errors(&self, corpus: &Corpus, job: &Job) -> Result<Vec<String>> {
        let mut output = Output::new(job.folder, &self.out, Format::Csv, job.context.runtime());
        write_errors(&mut output, &corpus.damage())?;
        let Some(table) = output.finish()?.pop() else { return Ok(Vec::new()) };
        std::fs::rename(job.folder.join(table.file_name), job.folder.join(ERRORS))?;
        Ok(vec![ERRORS.into()])
    }
}
