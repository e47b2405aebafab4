//! One host, or one host and its `www.` twin: which origins get rows, and which origin answers for a URL.

use std::cmp::Reverse;

use crate::{
    address::{
        Scheme,
        key::{self, Variant},
    },
    corpus::{Outcome, Resolution, SiteHistory},
    evaluate::{Evaluated, Evaluator},
    sort::{Record, take_prefixed},
    time::Time,
};

/// What a row of the per-host tables stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Per {
    /// A scheme, host and port.
    #[default]
    Origin,
    /// One origin for each host.
    Host,
    /// One origin for a host and its `www.` twin.
    Site,
}

pub(super) struct Site<'s, 'a> {
    pub prefix: &'a [u8],
    pub per: Per,
    /// There is one history for each corpus.
    pub histories: &'s [SiteHistory<'a>],
    /// The site's rows of the host list, if the job has one.
    pub listed: Option<&'s [Record<'a>]>,
    pub urls: &'s [Record<'a>],
}

/// The origins among which one is chosen.
#[derive(Clone, Copy)]
pub(super) enum Candidates {
    One(Variant),
    /// Those of the host with or without `www.`, and perhaps those of its twin.
    Host {
        has_www: bool,
        with_twin: bool,
    },
}

/// What one row of `hosts` stands for.
#[derive(Clone, Copy)]
pub(super) struct Subject<'s, 'a> {
    pub candidates: Candidates,
    /// The variant of the listed host and its rows, if the job has a host list.
    pub listed: Option<(Variant, &'s [Record<'a>])>,
}

/// An origin of a site, by its index in the history, with one of its answers.
#[derive(Clone)]
pub(super) struct Chosen<'a> {
    pub origin: usize,
    pub resolution: Resolution<'a>,
}

impl Candidates {
    /// Returns the origins that may answer for a URL: its own or its bare host, and else those that `per` allows.
    pub fn for_urls(history: &SiteHistory, variant: Variant, per: Per) -> Self {
        match (variant.find(|tried| history.find(tried).map(|_| tried)), per) {
            (Some(own), _) => Self::One(own),
            (None, Per::Origin) => Self::One(variant),
            (None, Per::Host) => Self::Host { has_www: variant.has_www, with_twin: false },
            (None, Per::Site) => Self::Host { has_www: false, with_twin: true },
        }
    }

    /// Returns the indices of the candidates that `history` has.
    #[inline]
    pub fn origins(self, history: &SiteHistory) -> impl Iterator<Item = usize> {
        let range = match self {
            Self::One(variant) => history.find(variant).map_or(0..0, |origin| origin..origin + 1),
            Self::Host { .. } => 0..history.len(),
        };
        range.filter(move |&origin| !matches!(self, Self::Host { has_www, with_twin: false } if history.variant(origin).has_www != has_www))
    }

    /// Chooses among the candidates for which `answer` has one. It prefers a default port, then rules, then https, and then
    /// the host itself to its twin.
    #[inline]
    pub fn choose<'a>(
        self,
        history: &SiteHistory<'a>,
        evaluator: &mut Evaluator,
        answer: impl Fn(usize) -> Option<Resolution<'a>>,
    ) -> Option<Chosen<'a>> {
        let mut answered =
            self.origins(history).filter_map(|origin| Some(Chosen { origin, resolution: answer(origin)? }));
        let first = answered.next()?;
        let has_www = matches!(self, Self::Host { has_www: true, .. });
        let Some(second) = answered.next() else { return Some(first) };
        [first, second].into_iter().chain(answered).max_by_key(|chosen| {
            let (variant, has_rules) =
                (history.variant(chosen.origin), evaluate(history, Some(chosen), evaluator).outcome == Outcome::Rules);
            let scheme = (variant.scheme == Scheme::Https, variant.scheme == Scheme::Any);
            (variant.port == 0, has_rules, scheme, variant.has_www == has_www, Reverse(variant.port))
        })
    }

    /// Chooses by the answers that the job's timeframe asks for.
    #[inline]
    pub fn choose_current<'a>(self, history: &SiteHistory<'a>, evaluator: &mut Evaluator) -> Option<Chosen<'a>> {
        // An answer is large, and the general way copies it several times.
        if let Self::One(variant) = self {
            let origin = history.find(variant)?;
            return Some(Chosen { origin, resolution: history.current(origin)? });
        }
        self.choose(history, evaluator, |origin| history.current(origin))
    }

    /// Chooses by the answers that hold for a data set. An outage is no opt-out, and a firewall cancels none.
    pub fn choose_lasting<'a>(self, history: &SiteHistory<'a>, evaluator: &mut Evaluator) -> Option<Chosen<'a>> {
        let lasting = |origin| {
            let known = || history.backwards(origin, Time::MAX).filter(|it| !it.is_gap());
            let is_own = |it: &Resolution| {
                !matches!(
                    evaluator.evaluate(&it.file, &history.corpus.bodies).outcome,
                    Outcome::Html | Outcome::Forbidden
                )
            };
            let resolution = history.aged(known().find(is_own).or_else(|| known().next())?, history.now);
            Some((origin, resolution)).filter(|(_, resolution)| !resolution.is_gap())
        };
        let answers: Vec<_> = self.origins(history).filter_map(lasting).collect();
        self.choose(history, evaluator, |origin| answers.iter().find(|it| it.0 == origin).map(|it| it.1.clone()))
    }
}

/// Evaluates an origin's answer. With none, the origin was not captured.
#[inline]
pub(super) fn evaluate(history: &SiteHistory, chosen: Option<&Chosen>, evaluator: &mut Evaluator) -> Evaluated {
    evaluator
        .evaluate(chosen.map_or(&Err(Outcome::NotCaptured), |chosen| &chosen.resolution.file), &history.corpus.bodies)
}

impl<'s, 'a> Site<'s, 'a> {
    /// Leaves the text of an origin in `text`.
    pub fn origin_text(&self, variant: Variant, text: &mut Vec<u8>) {
        text.clear();
        variant.origin(self.prefix).push_text(text);
    }

    /// Visits what gets rows of its own, given the origins in `history`.
    #[inline]
    pub fn each_subject(&self, history: &SiteHistory, mut visit: impl FnMut(Subject<'s, 'a>)) {
        match (self.listed, self.per) {
            (None, Per::Origin) => {
                (0..history.len()).for_each(|origin| {
                    visit(Subject { candidates: Candidates::One(history.variant(origin)), listed: None })
                });
            }
            (None, _) if history.len() == 0 => {}
            (None, _) => {
                visit(Subject { candidates: Candidates::Host { has_www: false, with_twin: true }, listed: None })
            }
            (Some(listed), _) => {
                for rows in listed.chunk_by(Record::has_same_key) {
                    let variant = key::after(self.prefix, rows[0].key()).0;
                    // A listed `example.com` also matches `www.example.com`, unless both are listed.
                    let candidates =
                        Candidates::Host { has_www: variant.has_www, with_twin: rows.len() == listed.len() };
                    visit(Subject { candidates, listed: Some((variant, rows)) });
                }
            }
        }
    }

    /// Returns the site's listed URLs, origin by origin.
    pub fn urls_by_origin(&self) -> impl Iterator<Item = (Variant, &'s [Record<'a>])> {
        let mut urls = self.urls;
        std::iter::from_fn(move || {
            let key = urls.first()?.key();
            let (variant, row) = key::after(self.prefix, key);
            Some((variant, take_prefixed(&mut urls, &key[..key.len() - row.len()])))
        })
    }
}
