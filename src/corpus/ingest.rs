//! Reads all dumps, on all workers, into sorted runs.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

use anyhow::Result;
use parking_lot::Mutex;

use super::{Captures, Journal, SourceDamage, captures::Source};
use crate::{
    dump::{self, DumpOptions, InputReport},
    io::{Input, ReadContext},
    runtime::Unit,
};

pub struct Ingest<'a> {
    pub context: &'a ReadContext,
    pub options: &'a DumpOptions,
    pub journal: &'a Journal,
}

impl Ingest<'_> {
    pub fn read(&self, dumps: &[Input]) -> Result<Captures> {
        let journal = self.journal;
        let captures = Mutex::new(Captures {
            plain: Default::default(),
            linked: Default::default(),
            are_targets_linked: false,
            has_revisits: false,
            has_dumps: !dumps.is_empty(),
            is_readable: false,
            totals: Default::default(),
            times: Default::default(),
            uncounted: Default::default(),
            bodies: journal.bodies.clone(),
            damage: Vec::new(),
            late_damage: Default::default(),
            sources: Vec::new(),
        });
        self.each_dump(dumps, |input| {
            let (report, is_resumed) = self.read_one(input);
            captures.lock().add_report(input, report, is_resumed);
        });
        self.context.runtime.progress.check_cancelled()?;
        self.context.client.check().inspect_err(|_| _ = journal.checkpoint())?;
        let (mut captures, runs) = (captures.into_inner(), journal.runs()?);
        // The numbers of withdrawn segments must not be given to the sources of snapshots.
        captures.sources.resize(self.context.last_segment.load(Relaxed) as usize + 1, None);
        Ok(Captures {
            uncounted: runs.clone(),
            linked: runs,
            has_revisits: journal.has_revisits.load(Relaxed),
            ..captures
        })
    }

    /// Each worker takes whole files. Downloads mostly wait, so they get threads of their own, and a few more than
    /// there are connections, for the files that have arrived.
    fn each_dump(&self, dumps: &[Input], read: impl Fn(&Input) + Sync) {
        let (remote, local): (Vec<_>, Vec<_>) = dumps.iter().partition(|input| input.is_remote());
        let runtime = &self.context.runtime;
        if remote.is_empty() && local.len() <= 10_000 {
            runtime.progress.begin("reading", Unit::Bytes, local.iter().map(|input| size_of_file(input)).sum());
        } else {
            runtime.progress.begin("reading", Unit::Inputs, dumps.len() as u64);
        }
        let may_go_on = || {
            self.journal.check().is_ok()
                && self.context.client.check().is_ok()
                && runtime.progress.check_cancelled().is_ok()
        };
        let take_turns = |inputs: &[&Input], next: &AtomicUsize| {
            while let Some(input) = inputs.get(next.fetch_add(1, Relaxed)).filter(|_| may_go_on()) {
                read(input);
                runtime.progress.advance(Unit::Inputs, 1);
            }
        };
        let (next_remote, next_local) = (AtomicUsize::new(0), AtomicUsize::new(0));
        thread::scope(|scope| {
            for _ in
                0..(usize::from(self.context.client.options.connections) + runtime.workers.count()).min(remote.len())
            {
                scope.spawn(|| take_turns(&remote, &next_remote));
            }
            runtime.workers.pool.broadcast(|_| take_turns(&local, &next_local));
        });
    }

    /// Also says whether the report is that of an earlier run.
    fn read_one(&self, input: &Input) -> (InputReport, bool) {
        let is_current = |report: &InputReport| {
            report.version.as_ref().is_some_and(|it| input.is_unchanged(it, &self.context.client))
        };
        if let Some(report) = self.journal.take_earlier(&input.source).filter(is_current) {
            self.context.runtime.progress.advance(Unit::Bytes, size_of_file(input));
            return (report, true);
        }
        let report = dump::read(input, self.options, self.context, self.journal);
        self.journal.note(&input.source, &report);
        (report, false)
    }
}

fn size_of_file(input: &Input) -> u64 {
    input.path().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len())
}

impl Captures {
    fn add_report(&mut self, input: &Input, report: InputReport, is_resumed: bool) {
        let (totals, source) = (&mut self.totals, &input.source);
        for segment in report.segments.into_iter().map(|segment| segment as usize) {
            self.sources.resize(self.sources.len().max(segment + 1), None);
            self.sources[segment] = Some(Source { input: totals.inputs.len() as u32, is_dump: true, is_latest: None });
        }
        totals.inputs.push(source.clone());
        totals.captures += report.captures;
        totals.resumed += u64::from(is_resumed);
        totals.failed_downloads += u64::from(report.broke_off && input.is_remote());
        totals.unusable_times += report.unusable_times;
        let example = report.unusable_example.map(|example| format!("in {source}, {example}"));
        totals.unusable_example = totals.unusable_example.take().into_iter().chain(example).min();
        self.is_readable |= report.is_readable;
        self.damage.extend(report.damage.into_iter().map(|damage| SourceDamage { source: source.clone(), damage }));
    }
}
