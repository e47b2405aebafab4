//! One host, or one host and its `www.` twin: which origins get rows, and which answers for a URL.

use std::cmp::Reverse;

use super::Judge;
use crate::{
    address::{
        Scheme,
        key::{self, Variant},
    },
    corpus::{Ending, Fetch, Outcome},
    sort::{Record, take_prefixed},
};

/// What a row of the per-host tables stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Per {
    /// A scheme, host and port.
    #[default]
    #[value(help = None)]
    Origin,
    /// One origin for each host.
    #[value(help = None)]
    Host,
    /// One origin for a host and its `www.` twin.
    #[value(help = None)]
    Site,
}

pub(super) struct Site<'a> {
    pub group: &'a [u8],
    pub per: Per,
    /// For each corpus, its origins in order.
    pub fetches: &'a [Vec<Fetch<'a>>],
    /// Its rows of the host list, if the job has one.
    pub listed: Option<&'a [Record<'a>]>,
    pub urls: &'a [Record<'a>],
}

/// What one row of `hosts` stands for.
pub(super) struct Unit<'a> {
    /// The place of its origin in `Site::fetches`; none for a listed host that was not captured.
    pub fetch: Option<usize>,
    /// The listed host's variant and rows.
    pub listed: Option<(Variant, &'a [Record<'a>])>,
}

impl<'a> Site<'a> {
    pub fn ending(&self, corpus: usize, fetch: Option<usize>) -> Option<&Ending<'a>> {
        fetch.map(|fetch| &self.fetches[corpus][fetch].ending)
    }

    /// Leaves the origin in `text`, and returns its length.
    pub fn origin_text(&self, variant: Variant, text: &mut Vec<u8>) -> usize {
        text.clear();
        variant.origin(self.group).push_text(text);
        text.len()
    }

    /// The origin itself, else its bare host.
    pub fn own(&self, corpus: usize, variant: Variant) -> Option<usize> {
        variant.find(|tried| self.fetches[corpus].binary_search_by_key(&tried, |fetch| fetch.variant).ok())
    }

    /// The origin kept for the host with or without `www.`: a default port, then rules, then https, then the host itself.
    fn kept(&self, corpus: usize, has_www: bool, takes_twin: bool, judge: &mut Judge) -> Option<usize> {
        let fetches = &self.fetches[corpus];
        let mut candidates = (0..fetches.len()).filter(|&at| takes_twin || fetches[at].variant.has_www == has_www);
        if fetches.len() == 1 {
            return candidates.next();
        }
        candidates.max_by_key(|&at| {
            let Fetch { variant, ending, .. } = &fetches[at];
            judge.open(Some(ending));
            let scheme = (variant.scheme == Scheme::Https, variant.scheme == Scheme::Any);
            (
                variant.port == 0,
                judge.outcome == Outcome::Rules,
                scheme,
                variant.has_www == has_www,
                Reverse(variant.port),
            )
        })
    }

    pub fn units(&self, corpus: usize, judge: &mut Judge) -> Vec<Unit<'a>> {
        let unlisted = |fetch| Unit { fetch: Some(fetch), listed: None };
        match (self.listed, self.per) {
            (None, Per::Origin) => (0..self.fetches[corpus].len()).map(unlisted).collect(),
            (None, _) => self.kept(corpus, false, true, judge).map(unlisted).into_iter().collect(),
            (Some(listed), _) => {
                let unit = |rows: &'a [Record]| {
                    let variant = key::after(self.group, rows[0].key()).0;
                    let fetch = self.kept(corpus, variant.has_www, rows.len() == listed.len(), judge);
                    Unit { fetch, listed: Some((variant, rows)) }
                };
                listed.chunk_by(Record::has_same_key).map(unit).collect()
            }
        }
    }

    /// The site's listed URLs, origin by origin.
    pub fn urls_by_origin(&self) -> impl Iterator<Item = (Variant, &'a [Record<'a>])> {
        let mut urls = self.urls;
        std::iter::from_fn(move || {
            let key = urls.first()?.key();
            let (variant, row) = key::after(self.group, key);
            Some((variant, take_prefixed(&mut urls, &key[..key.len() - row.len()])))
        })
    }

    /// Opens the origin that answers for the URLs of `variant`: its own, else the one kept.
    pub fn open_for_urls(&self, corpus: usize, variant: Variant, judge: &mut Judge) -> Option<usize> {
        let fetch = self.own(corpus, variant).or_else(|| match self.per {
            Per::Origin => None,
            Per::Host => self.kept(corpus, variant.has_www, false, judge),
            Per::Site => self.kept(corpus, false, true, judge),
        });
        judge.open(self.ending(corpus, fetch));
        fetch
    }
}
