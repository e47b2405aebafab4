//! Brings the targets of each host's redirects to that host, from wherever in the corpus they are.
//!
//! A target may lie in any input, so each hop is a join of sorted requests with sorted captures. Nothing is decided here:
//! a host gets every target that any of its captures leads to, and `SiteHistory` picks those that count at a given time.

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::{Body, CaptureRecord, Corpus, Response, Sighting, StoredCapture, WantedHosts};
use crate::{
    address::{
        Address,
        key::{self, Grouping},
    },
    runtime::Unit,
    sort::{BloomFilter, Divisible, Record, Records, Runs, Slice, Slicing, SortBuffer, Sorter, slices, take_prefixed},
};

/// RFC 9309, section 2.3.1.2, asks crawlers to follow at least this many redirects.
pub(super) const MOST_HOPS: usize = 5;

/// The last stage of a corpus, in which each host's origins can be resolved from the records with its prefix.
pub struct LinkedCorpus {
    pub corpus: Corpus,
    pub grouping: Grouping,
    pub captures: Runs,
    /// The captures of targets. Each key is the prefix of a host that leads there, and then the key of the target.
    pub targets: Runs,
}

/// Asks for the target of a redirect on behalf of the host with this prefix, unless the target is that host's own.
fn request(target: &Address, prefix: &[u8], grouping: Grouping, requests: &mut SortBuffer, scratch: &mut Vec<u8>) {
    scratch.clear();
    key::push_prefix(&target.origin, grouping, scratch);
    if scratch != prefix || !target.is_robots() {
        requests.push(|out| key::push_redirect(target, prefix, out), |_| {});
    }
}

impl Corpus {
    /// Visits the address and the target of each redirect in a block.
    fn each_redirect(&self, records: &Records, mut visit: impl FnMut(&[u8], &Address, &Address)) {
        for record in records.iter() {
            let CaptureRecord { response, sighting, .. } = CaptureRecord::read(record.value());
            if let Some(location) =
                response.location.filter(|_| response.is_redirect() && self.source(sighting.source).is_some())
            {
                let address = key::address(record.key());
                address.join(location).inspect(|target| visit(record.key(), &address, target));
            }
        }
    }

    /// Returns a filter of the hashed prefixes that a redirect leads to. It depends on the captures alone.
    pub fn redirect_targets(&self) -> Result<BloomFilter> {
        let filter = BloomFilter::new(self.totals.captures, 16 << 20);
        self.linked.each_block(&self.runtime, |records| {
            let mut target_key = Vec::new();
            self.each_redirect(records, |_, _, target| {
                target_key.clear();
                key::push_capture(target, &mut target_key);
                filter.insert(xxh3_64(key::prefix(&target_key)));
            });
        })?;
        Ok(filter)
    }

    /// Hosts that `wanted` lacks may be left out, or be left without their targets.
    pub fn link(mut self, grouping: Grouping, wanted: Option<&WantedHosts>) -> Result<LinkedCorpus> {
        let runtime = &self.runtime.clone();
        runtime.progress.begin("following redirects", Unit::Bytes, 0);
        let everywhere = if self.are_targets_linked { self.linked.clone() } else { self.runs() };
        for runs in [&mut self.plain, &mut self.linked] {
            // Pages matter only as targets.
            runs.retain_blocks(|block| {
                !key::is_page(&block.first) && wanted.is_none_or(|wanted| wanted.may_be_in(block))
            });
        }
        let (targets, mut requests) = (Sorter::new(runtime), self.first_requests(grouping, wanted)?);
        for _ in 0..MOST_HOPS {
            if requests.is_empty() {
                break;
            }
            let (sides, onward) = ([&everywhere, &requests], Sorter::new(runtime));
            let slicing = Slicing {
                divisible: Some(Divisible { side: 1, weight: 4 }),
                ..Slicing::balanced(&sides, key::prefix, runtime)
            };
            runtime.workers.each(slices(&sides, slicing), |slice| {
                runtime.progress.advance(Unit::Bytes, slice.size);
                self.answer_requests(&slice, grouping, &mut targets.buffer(), &mut onward.buffer())
            })?;
            requests = onward.into_runs()?;
        }
        drop(everywhere);
        let captures = std::mem::take(&mut self.plain).with(&std::mem::take(&mut self.linked));
        let captures = if grouping == Grouping::Site { self.grouped_by_site(captures, wanted)? } else { captures };
        Ok(LinkedCorpus { corpus: self, grouping, captures, targets: targets.into_runs()? })
    }

    fn first_requests(&self, grouping: Grouping, wanted: Option<&WantedHosts>) -> Result<Runs> {
        let requests = Sorter::new(&self.runtime);
        self.linked.each_block(&self.runtime, |records| {
            let (mut requests, mut prefix, mut scratch) = (requests.buffer(), Vec::new(), Vec::new());
            self.each_redirect(records, |key, address, target| {
                prefix.clear();
                key::push_prefix(&address.origin, grouping, &mut prefix);
                if !key::is_page(key) && wanted.is_none_or(|wanted| wanted.may_have(&prefix)) {
                    request(target, &prefix, grouping, &mut requests, &mut scratch);
                }
            });
        })?;
        requests.into_runs()
    }

    /// Sends each target in the slice to the hosts that ask for it, and asks on their behalf for where it leads in turn.
    fn answer_requests(
        &self,
        slice: &Slice,
        grouping: Grouping,
        targets: &mut SortBuffer,
        onward: &mut SortBuffer,
    ) -> Result<()> {
        let mut requests = slice.records(1)?;
        requests.dedup_by(|a, b| a.has_same_key(b));
        let captures = slice.records_matching(0, &requests, key::prefix)?;
        let (mut requests, mut captures) = (&requests[..], &captures[..]);
        let (mut history, mut value, mut scratch) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(first) = requests.first() {
            let prefix = key::prefix(first.key());
            let (variant, referrer) = key::after(prefix, first.key());
            let request_key = &first.key()[..first.key().len() - referrer.len()];
            let same_target = take_prefixed(&mut requests, request_key);
            captures = &captures[captures.iter().take_while(|capture| capture.key() < prefix).count()..];
            let of_host = take_prefixed(&mut { captures }, prefix);
            for variant in [Some(variant), variant.bare_host()].into_iter().flatten() {
                let start = of_host.partition_point(|record| key::after(prefix, record.key()).0 < variant);
                let records = of_host[start..].chunk_by(Record::has_same_key).next();
                let Some(records) = records.filter(|records| key::after(prefix, records[0].key()).0 == variant) else {
                    continue;
                };
                history.clear();
                self.push_history(records, &mut history);
                for captures in self.worth_sending(&history) {
                    let response = self.push_target(captures, same_target.len() > 1, &mut value);
                    let next = response
                        .location
                        .filter(|_| response.is_redirect())
                        .and_then(|it| key::address(request_key).join(it));
                    for referrer in same_target.iter().map(|request| &request.key()[request_key.len()..]) {
                        targets.push(
                            |out| out.extend(referrer.iter().chain(records[0].key())),
                            |out| out.extend_from_slice(&value),
                        );
                        next.as_ref().inspect(|next| request(next, referrer, grouping, onward, &mut scratch));
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns the captures of a target that the job may need, in stretches that share one response.
    fn worth_sending<'h, 'a>(
        &'h self,
        history: &'h [StoredCapture<'a>],
    ) -> impl Iterator<Item = &'h [StoredCapture<'a>]> {
        let needed = match history.last() {
            Some(last) if !self.timeframe.looks_back => std::slice::from_ref(&history[last.winner as usize]),
            _ => history,
        };
        needed.chunk_by(|a, b| {
            a.is_complete == b.is_complete && a.response().compare(&b.response(), &self.bodies).is_eq()
        })
    }

    /// Leaves one record for `captures` in `value`, and returns their response.
    fn push_target<'a>(&self, captures: &[StoredCapture<'a>], is_shared: bool, value: &mut Vec<u8>) -> Response<'a> {
        let mut response = captures[0].response();
        response.body = response.body.filter(|_| captures[0].is_complete).map(|body| match body {
            Body::Inline(bytes) => self.bodies.keep(bytes, xxh3_64(bytes), || is_shared),
            Body::Stored(_) => body,
        });
        // Between the first and the last sighting of a response nothing changes, unless its age matters.
        let step = if self.timeframe.max_age.is_some() { 1 } else { captures.len().max(2) - 1 };
        let first_source = (self.sources.len() - self.totals.inputs.len()) as u32;
        let settled = |it: &StoredCapture| Sighting {
            source: first_source + it.sighting.source,
            is_renewal: false,
            links: None,
            ..it.sighting
        };
        let (first, mut others) = (settled(&captures[0]), Vec::new());
        first.push_others(captures.iter().step_by(step).skip(1).map(settled), &mut others);
        value.clear();
        CaptureRecord { others: &others, ..CaptureRecord::new(response, first) }.push(value);
        response
    }

    /// Sorts the origins again, so that each host stands beside its `www.` twin.
    fn grouped_by_site(&self, captures: Runs, wanted: Option<&WantedHosts>) -> Result<Runs> {
        let sorter = Sorter::new(&self.runtime);
        captures.each_block(&self.runtime, |records| {
            let (mut buffer, mut new_key) = (sorter.buffer(), Vec::new());
            for record in records.iter().filter(|record| !key::is_page(record.key())) {
                new_key.clear();
                key::push_origin(&key::address(record.key()).origin, Grouping::Site, &mut new_key);
                if wanted.is_none_or(|wanted| wanted.may_have(key::prefix(&new_key))) {
                    buffer.push_pair(&new_key, record.value());
                }
            }
        })?;
        drop(captures);
        sorter.into_runs()
    }
}
