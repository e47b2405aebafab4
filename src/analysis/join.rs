//! Walks corpora and lists side by side, site by site, on all workers, and writes their rows in order.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use super::{Dimension, Per, add_each, site::Site};
use crate::{
    address::key::{self, Variant},
    corpus::{LinkedCorpus, Resolution, SiteHistory},
    evaluate::{Evaluators, Needs, Questions, TriedPaths},
    lists::{HostList, ListedPath, UrlList},
    runtime::Unit,
    sort::{Divisible, Record, Runs, Slice, Slicing, slices, take_prefixed},
    tables::{
        Encoded, Label, Output, RowBuffers,
        schema::{EncodedQuestion, QuestionCells},
    },
    time::Time,
};

/// What an analysis works on, and where its rows go. The corpora and the lists all have the same grouping.
pub struct Analysis<'a> {
    pub corpora: &'a [LinkedCorpus],
    pub questions: &'a Questions,
    pub urls: &'a UrlList,
    pub paths: &'a [ListedPath],
    pub hosts: Option<&'a HostList>,
    pub per: Per,
    pub by: &'a [Dimension],
    /// No table needs more than the listed URLs, so no host is judged.
    pub is_about_urls_only: bool,
    pub output: &'a Output,
}

/// What became of the listed URLs of one site. Each count is of those allowed, disallowed and unknown.
#[derive(Default)]
pub(super) struct UrlCounts {
    /// The origins as the list has them, in order.
    pub origins: Vec<Variant>,
    /// For each of those in turn, one count for each question.
    pub verdicts: Vec<[u64; 3]>,
    /// For each captured origin in turn, one count for each question, of the URLs that it has answered for.
    pub by_captured: Vec<[u64; 3]>,
}

impl UrlCounts {
    fn clear(&mut self) {
        self.origins.clear();
        self.verdicts.clear();
        self.by_captured.clear();
    }

    fn add(&mut self, part: &Self, questions: usize) {
        self.by_captured.resize(self.by_captured.len().max(part.by_captured.len()), [0; 3]);
        add_each(self.by_captured.as_flattened_mut(), part.by_captured.as_flattened());
        for (origin, verdicts) in part.origins.iter().zip(part.verdicts.chunks(questions)) {
            match self.origins.binary_search(origin) {
                Ok(at) => add_each(self.verdicts[at * questions..].as_flattened_mut(), verdicts.as_flattened()),
                Err(at) => {
                    self.origins.insert(at, *origin);
                    self.verdicts.splice(at * questions..at * questions, verdicts.iter().copied());
                }
            }
        }
    }
}

/// One worker's part in an analysis.
pub(super) trait SiteAnalysis: Send {
    /// A site with very many URLs comes in several parts, perhaps to several workers.
    fn answer_urls(&mut self, _site: &Site, _counts: &mut UrlCounts, _rows: &mut RowBuffers) {}

    /// This is called after the last part of a site's URLs, and so may add rows to their table.
    fn finish_urls(&mut self, _site: &Site, _rows: &mut RowBuffers) {}

    /// This is called once for each site with listed URLs or hosts, when all its URLs are answered.
    fn sum_up_site(&mut self, _site: &Site, _counts: &UrlCounts, _rows: &mut RowBuffers) {}

    /// This is called once for each site, by the worker that is the last to finish a part of it.
    fn judge_hosts(&mut self, site: &Site, counts: &UrlCounts, rows: &mut RowBuffers);
}

/// A slice that holds a part of a site's URLs.
struct Part {
    /// The parts share these counts, and the last to let go of them judges the hosts.
    counts: Arc<Mutex<UrlCounts>>,
    is_last: bool,
}

/// Something for each side of the join.
struct Sides<T> {
    urls: T,
    hosts: T,
    /// The captures and the redirect targets of each corpus.
    corpora: Vec<[T; 2]>,
}

impl<T> Sides<T> {
    const URLS: usize = 0;

    fn iter(&self) -> impl Iterator<Item = &T> {
        [&self.urls, &self.hosts].into_iter().chain(self.corpora.as_flattened())
    }

    /// Makes each side from its number in the order of `iter`.
    fn from_fn(corpora: usize, mut side: impl FnMut(usize) -> Result<T>) -> Result<Self> {
        let mut numbers = 0..;
        let mut next = || side(numbers.next().unwrap_or_default());
        Ok(Self {
            urls: next()?,
            hosts: next()?,
            corpora: (0..corpora).map(|_| Ok([next()?, next()?])).collect::<Result<_>>()?,
        })
    }
}

impl Analysis<'_> {
    pub(super) fn evaluators(&self, paths: TriedPaths, needs: Needs) -> Evaluators {
        let runtime = &self.output.runtime;
        Evaluators::new(self.questions.clone(), paths, needs, runtime.cache_bytes() / runtime.workers.count())
    }

    /// Returns the cells `agent` and `dialect` of each question.
    pub(super) fn question_cells(&self) -> Vec<EncodedQuestion> {
        let cells = self.questions.iter().map(|(agent, dialect)| QuestionCells {
            agent: Label(agent.name.as_bytes()),
            dialect: dialect.name().into(),
        });
        cells.map(|cells| Encoded::new(self.output.format, &cells)).collect()
    }

    /// Returns the workers, with what they have counted.
    pub(super) fn join<S: SiteAnalysis>(&self, new_worker: impl Fn() -> S + Sync) -> Result<Vec<S>> {
        let (runtime, no_hosts, questions) = (&self.output.runtime, Runs::default(), self.questions.count());
        let corpora = self.corpora.iter().map(|linked| [&linked.captures, &linked.targets]).collect();
        let sides = Sides { urls: &self.urls.runs, hosts: self.hosts.map_or(&no_hosts, |hosts| &hosts.runs), corpora };
        let sides: Vec<_> = sides.iter().copied().collect();
        runtime.progress.begin("judging", Unit::Bytes, sides.iter().map(|runs| runs.size()).sum());
        let slicing = Slicing::balanced(&sides, key::prefix, runtime);
        let divisible = Some(Divisible { side: Sides::<()>::URLS, weight: questions.min(64) });
        // A worker must pause when its rows fill its share of memory, so slices shrink as each record causes more rows.
        let slicing = Slicing { bytes: slicing.bytes / (1 + questions / 16) + 1, divisible, ..slicing };
        let (mut all, mut open_counts) = (slices(&sides, slicing).peekable(), None::<Arc<_>>);
        let with_parts = std::iter::from_fn(|| {
            let slice = all.next()?;
            let is_last = all.peek().is_none_or(|next| next.divided_prefix() != slice.divided_prefix());
            let part = slice.divided_prefix().map(|_| Part { counts: open_counts.take().unwrap_or_default(), is_last });
            open_counts = part.as_ref().filter(|part| !part.is_last).map(|part| part.counts.clone());
            Some((slice, part))
        });
        let idle = Mutex::new(Vec::new());
        runtime.workers.in_order(
            with_parts,
            self.output.backlog(),
            |(slice, part), send| {
                let idle_worker = idle.lock().pop();
                let mut worker = idle_worker.unwrap_or_else(&new_worker);
                self.output.buffered(send, |rows| self.each_site(&slice, part, &mut worker, rows))?;
                idle.lock().push(worker);
                runtime.progress.advance(Unit::Bytes, slice.size);
                Ok(())
            },
            |(table, rows)| self.output.write(table, rows),
        )?;
        Ok(idle.into_inner())
    }

    fn each_site(
        &self,
        slice: &Slice,
        mut part: Option<Part>,
        worker: &mut impl SiteAnalysis,
        rows: &mut RowBuffers,
    ) -> Result<()> {
        let records = Sides::from_fn(self.corpora.len(), |side| slice.records(side))?;
        let mut remaining = records.iter().map(Vec::as_slice);
        let mut sides = Sides::<&[Record]>::from_fn(self.corpora.len(), |_| Ok(remaining.next().unwrap_or_default()))?;
        let (mut histories, mut counts) = (
            self.corpora.iter().map(|linked| SiteHistory::new(&linked.corpus, linked.grouping)).collect::<Vec<_>>(),
            UrlCounts::default(),
        );
        let mut unfetched = vec![usize::MAX; histories.len()];
        while let Some(first) =
            sides.iter().filter_map(|side| Some(side.first()?.key())).min().filter(|key| !key::is_page(key))
        {
            let prefix = key::prefix(first);
            let (urls, listed) = (take_prefixed(&mut sides.urls, prefix), take_prefixed(&mut sides.hosts, prefix));
            let has_hosts = !self.is_about_urls_only && (self.hosts.is_none() || !listed.is_empty());
            for ((history, [captures, targets]), unfetched) in
                histories.iter_mut().zip(&mut sides.corpora).zip(&mut unfetched)
            {
                history.corpus.prefetch(captures, unfetched);
                let (captures, targets) = (take_prefixed(captures, prefix), take_prefixed(targets, prefix));
                if has_hosts || !urls.is_empty() {
                    history.load(prefix, captures, targets);
                }
            }
            let site = Site { prefix, per: self.per, histories: &histories, listed: self.hosts.map(|_| listed), urls };
            counts.clear();
            worker.answer_urls(&site, &mut counts, rows);
            if has_hosts && part.as_ref().is_none_or(|part| part.is_last) {
                worker.finish_urls(&site, rows);
            }
            if let Some(Part { counts: shared, .. }) = part.take() {
                shared.lock().add(&counts, self.questions.count());
                let Some(total) = Arc::into_inner(shared) else { continue };
                counts = total.into_inner();
            }
            if !counts.origins.is_empty() || !listed.is_empty() {
                worker.sum_up_site(&site, &counts, rows);
            }
            if has_hosts {
                worker.judge_hosts(&site, &counts, rows);
            }
        }
        Ok(())
    }
}

/// What can be said about the captures that counted.
#[derive(Clone, Copy, Default)]
pub struct Provenance {
    /// The oldest and the newest of their times.
    pub span: Option<(Time, Time)>,
    pub undated: u64,
    /// The origins for which content alone chose between two bodies.
    pub ties: u64,
}

impl Provenance {
    #[inline]
    pub(super) fn count(&mut self, resolution: &Resolution) {
        let span = resolution.hop_times;
        self.add(Self { span, undated: span.is_none().into(), ties: resolution.has_tie.into() });
    }

    #[inline]
    pub(super) fn add(&mut self, other: Self) {
        self.span = self.span.into_iter().chain(other.span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.undated += other.undated;
        self.ties += other.ties;
    }
}
