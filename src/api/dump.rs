//! The captures of a dump, for a program that judges them itself.

use std::{ffi::OsString, time::SystemTime};

use anyhow::Result;

use crate::{
    address::key,
    commands::{Context, Control, ReadOptions, Resources, Sources},
    corpus::{Corpus, Journal, SourceDamage, StoredCapture, Timeframe},
    sort::{Record, Slice, Slicing, slices},
};

/// The captures of `/robots.txt` in a dump, a folder, a snapshot or a download.
///
/// Opening reads the whole input, on all cores and in bounded memory, because a gzip member proves sound only at its
/// end. So no capture that you get is later found to be corrupt.
///
/// ```
/// use robocensus::{Dialect, Dump, RobotsTxt, Verdict};
///
/// let dump = Dump::open("datasets/sample/dumps")?;
/// let mut blocking = Vec::new();
/// for capture in dump.captures() {
///     let capture = capture?;
///     let robots = capture.body.map(|body| RobotsTxt::parse(body, Dialect::Rfc9309));
///     if robots.map(|robots| robots.host_verdict("GPTBot")).transpose()? == Some(Verdict::Disallowed) {
///         blocking.push(capture.origin);
///     }
/// }
/// assert!(blocking.contains(&"https://news.example".into()));
/// assert!(dump.damage().is_empty());
/// # Ok::<(), robocensus::Error>(())
/// ```
pub struct Dump {
    corpus: Corpus,
    slicing: Slicing,
}

/// One fetch of one origin's `/robots.txt`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capture {
    /// Such as `https://example.com`, or the bare host where the dump names no scheme.
    pub origin: String,
    /// When it was fetched, if the dump says.
    pub fetched_at: Option<SystemTime>,
    /// The HTTP status; none for a fetch that failed.
    pub status: Option<u16>,
    /// The Location header of a redirect.
    pub location: Option<String>,
    /// The decoded body of a 2xx answer, cut after 512,001 bytes. None if the dump does not hold all of that.
    pub body: Option<Vec<u8>>,
    /// The input that held it.
    pub source: String,
}

/// A place in an input that could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Damage {
    /// The input.
    pub source: String,
    /// In bytes from its start.
    pub offset: u64,
    /// What is wrong there.
    pub error: String,
}

impl Dump {
    /// Fails only if nothing in the input can be read. Lesser damage is in [`Self::damage`].
    pub fn open(input: impl Into<OsString>) -> Result<Self> {
        let (reading, resources) = (ReadOptions::default(), Resources::default());
        let context = Context::without_results(&reading, &resources, &Control::default())?;
        let captures = Sources::find(&[input.into()], &[], None, &context.io.client)?.read(
            &context,
            &Journal::temporary(context.runtime()),
            true,
        )?;
        let corpus = captures.into_corpus(Timeframe::default(), None, None, context.runtime())?;
        Ok(Self { corpus, slicing: Slicing::between_keys(context.runtime()) })
    }

    /// Every capture, in the order of hosts. Of several captures of one origin, the one that a scan uses comes first.
    pub fn captures(&self) -> impl Iterator<Item = Result<Capture>> {
        slices(&[&self.corpus.runs()], self.slicing).flat_map(|slice| match self.captures_in(&slice) {
            Ok(captures) => captures.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }

    fn captures_in(&self, slice: &Slice) -> Result<Vec<Capture>> {
        let (records, mut history, mut captures) = (slice.records(0)?, Vec::new(), Vec::new());
        for same_url in records.chunk_by(Record::has_same_key).filter(|same| !key::is_page(same[0].key())) {
            self.corpus.push_history(same_url, &mut history);
            history.sort_by_key(|capture| capture.is_complete);
            let origin = key::address(same_url[0].key()).origin.to_string();
            captures
                .extend(history.drain(..).rev().map(|capture| Capture::new(origin.clone(), &capture, &self.corpus)));
        }
        self.corpus.bodies.check().map(|()| captures)
    }

    /// The damaged places met so far. A snapshot's show only once its captures have been read.
    pub fn damage(&self) -> Vec<Damage> {
        self.corpus
            .damage()
            .into_iter()
            .map(|SourceDamage { source, damage }| Damage { source, offset: damage.offset, error: damage.error })
            .collect()
    }
}

impl Capture {
    fn new(origin: String, capture: &StoredCapture, corpus: &Corpus) -> Self {
        let (response, time) = (capture.response(), capture.sighting.fetched_at());
        Self {
            origin,
            fetched_at: time.and_then(crate::time::to_system),
            status: Some(response.status).filter(|&status| status != 0),
            location: response
                .location
                .filter(|location| !location.is_empty())
                .map(|text| String::from_utf8_lossy(text).into()),
            body: response.body.filter(|_| capture.is_complete).map(|body| corpus.bodies.bytes(&body).into()),
            source: corpus.totals.inputs[capture.sighting.source as usize].clone(),
        }
    }
}
