//! Reads all inputs, on all workers, into sorted runs.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::{Corpus, DamageLog, Journal, Sources, stored::Storer};
use crate::{
    dump::{Client, Damage, Input, Location, Readers, Sink, Sinks, Ticket, time::Time},
    parallel::{lock, unlock},
    progress::Unit,
    robots::Tokens,
    sort::Workspace,
};

/// Counts over the inputs of a corpus.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Totals {
    /// The dumps, those behind a snapshot too.
    pub inputs: Vec<String>,
    pub captures: u64,
    /// Inputs that an earlier, unfinished run had read.
    #[serde(skip)]
    pub resumed: u64,
    #[serde(skip)]
    pub failed_downloads: u64,
}

pub struct Ingest<'a> {
    pub workspace: &'a Arc<Workspace>,
    pub client: &'a Client,
    pub journal: &'a Journal,
    pub connections: usize,
    pub fetched_at: Option<Time>,
}

impl Sinks for Journal {
    fn sink(&self) -> Box<dyn Sink + '_> {
        Box::new(Storer { feeder: self.sorter.feeder(), has_revisits: &self.has_revisits, tokens: Tokens::default() })
    }
}

pub(super) fn unreadable((source, Damage { offset, error }): &(String, Damage)) -> anyhow::Error {
    anyhow!("no input could be read: {source}, at byte {offset}: {error}")
}

#[derive(Default)]
struct Account<'a> {
    totals: Totals,
    /// The tickets that stand, each with its source.
    tickets: Vec<(Ticket, &'a str)>,
    is_any_readable: bool,
}

impl Ingest<'_> {
    /// Fails if no input is readable, unless `may_be_empty`.
    pub fn read(&self, sources: Sources, may_be_empty: bool) -> Result<Corpus> {
        let Sources { dumps, snapshots, damage } = sources;
        let damage = DamageLog::new(damage.into());
        let account = Mutex::new(Account::default());
        self.each_dump(&dumps, |input| self.read_one(input, &account, &damage));
        let Account { mut totals, tickets, is_any_readable } = unlock(account);
        let (mut captures, mut has_revisits) = (self.journal.runs()?, self.journal.has_revisits.load(Relaxed));
        if !is_any_readable && snapshots.is_empty() && !may_be_empty {
            return Err(lock(&damage).iter().min().map_or(anyhow!("no input could be read"), unreadable));
        }
        let has_loaded = Arc::default();
        let is_settled = dumps.is_empty()
            && self.fetched_at.is_none()
            && matches!(&snapshots[..], [only] if only.shard().count == 1);
        totals.inputs = dumps.iter().map(|input| input.source.clone()).collect();
        for snapshot in snapshots {
            has_revisits |= snapshot.has_revisits();
            captures.0.push(snapshot.into_run(&mut totals, &damage, &has_loaded)?);
        }
        totals.inputs.sort();
        totals.inputs.dedup();
        let mut sources = vec![None; self.journal.tickets.load(Relaxed) as usize + 1];
        for (ticket, source) in tickets {
            sources[ticket as usize] = Some(totals.inputs.partition_point(|input| **input < *source) as u32);
        }
        Ok(Corpus {
            captures,
            endings: Default::default(),
            totals,
            sources,
            fetched_at: self.fetched_at,
            has_revisits,
            is_settled,
            damage,
            has_loaded,
        })
    }

    /// Each worker takes whole files. Downloads mostly wait, so they get threads of their own.
    fn each_dump<'d>(&self, dumps: &'d [Input], read: impl Fn(&'d Input) + Sync) {
        let (remote, local): (Vec<_>, Vec<_>) =
            dumps.iter().partition(|input| matches!(input.location, Location::Url(_)));
        let progress = &self.workspace.progress;
        if remote.is_empty() && local.len() <= 10_000 {
            let sizes = local
                .iter()
                .map(|input| input.path().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len()));
            progress.begin("reading", Unit::Bytes, sizes.sum());
        } else {
            progress.begin("reading", Unit::Inputs, dumps.len() as u64);
        }
        let lane = |inputs: &[&'d Input], next: &AtomicUsize| {
            while let Some(input) =
                inputs.get(next.fetch_add(1, Relaxed)).filter(|_| self.journal.sorter.check().is_ok())
            {
                read(input);
                progress.advance(Unit::Inputs, 1);
            }
        };
        let (next_remote, next_local) = (AtomicUsize::new(0), AtomicUsize::new(0));
        thread::scope(|scope| {
            for _ in 0..self.connections.min(remote.len()) {
                scope.spawn(|| lane(&remote, &next_remote));
            }
            self.workspace.workers.pool.broadcast(|_| lane(&local, &next_local));
        });
    }

    fn read_one<'d>(&self, input: &'d Input, account: &Mutex<Account<'d>>, damage: &DamageLog) {
        let journal = self.journal;
        let is_current =
            |version: &Option<String>| version.as_ref().is_some_and(|version| input.is_unchanged(version, self.client));
        let earlier = journal.take_earlier(&input.source).filter(|reading| is_current(&reading.version));
        let is_resumed = earlier.is_some();
        let reading = earlier.unwrap_or_else(|| {
            let readers = Readers { workspace: self.workspace, client: self.client, tickets: &journal.tickets };
            let reading = input.read(&readers, journal);
            journal.note(&input.source, &reading);
            reading
        });
        if is_resumed && let Some(Ok(file)) = input.path().map(|path| path.metadata()) {
            self.workspace.progress.advance(Unit::Bytes, file.len());
        }
        lock(damage).extend(reading.damage.into_iter().map(|place| (input.source.clone(), place)));
        let account = &mut *lock(account);
        account.is_any_readable |= reading.is_readable;
        account.totals.captures += reading.captures;
        account.totals.resumed += u64::from(is_resumed);
        account.totals.failed_downloads += u64::from(reading.broke_off && matches!(input.location, Location::Url(_)));
        account.tickets.extend(reading.tickets.into_iter().map(|ticket| (ticket, &*input.source)));
    }
}
