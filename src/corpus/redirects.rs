//! Follows redirects through the whole corpus.
//!
//! A target may lie in any input, so each hop is a join of sorted targets with sorted captures. The corpus is passed
//! over twice: to collect the redirects, among which chains are followed, and to fetch what the chains end at.

use std::sync::Arc;

use anyhow::Result;

use super::{Corpus, Ending, Outcome, Stored};
use crate::{
    address::{
        Address,
        key::{self, Variant},
        request_path,
    },
    progress::Unit,
    sort::{Cuts, Feeder, Fields, Record, Runs, Slice, Sorter, Workspace, slices, take_prefixed},
};

/// RFC 9309, section 2.3.1.2.
const MOST_HOPS: usize = 5;

pub(super) enum Step<'a> {
    End(Ending<'a>),
    To(Address<'a>),
}

/// What to do on reaching `capture` at `address` after `hops` redirects.
pub(super) fn step<'a>(address: &Address, capture: &Stored<'a>, hops: usize) -> Step<'a> {
    let dead = |outcome| Step::End(Ending::dead(capture.status, outcome));
    match (Ending::at(capture), capture.location) {
        (Some(ending), _) => Step::End(ending),
        _ if hops == MOST_HOPS => dead(Outcome::RedirectLimit),
        (None, None) => dead(Outcome::RedirectUnresolved),
        (None, Some(location)) => address.join(location).map_or(dead(Outcome::RedirectLimit), Step::To),
    }
}

/// Sends the origin with this key on to `target`. `status` is that of the redirect.
fn ask(feeder: &mut Feeder, origin: &[u8], status: u16, target: &Address) {
    feeder.push(
        |out| key::push_capture_question(target, origin, out),
        |out| {
            out.extend_from_slice(&status.to_le_bytes());
            target.origin.push_text(out);
            out.extend_from_slice(&request_path(&target.rest));
        },
    );
}

/// Records that the origin with this key ends at `url`.
fn settle(feeder: &mut Feeder, origin: &[u8], url: &[u8], ending: Ending) {
    feeder.push(|out| out.extend_from_slice(origin), |out| Ending { url, ..ending }.push(out));
}

/// An origin on its way to a target.
struct Question<'a> {
    record: Record<'a>,
    origin: &'a [u8],
    status: u16,
    url: &'a [u8],
}

/// Where a pass puts each origin: at its end, or on the way to its next target.
struct Routes<'s> {
    endings: Feeder<'s>,
    onward: Feeder<'s>,
}

impl Routes<'_> {
    fn take(&mut self, origin: &[u8], url: &[u8], status: u16, step: Step) {
        match step {
            Step::End(ending) => settle(&mut self.endings, origin, url, ending),
            Step::To(target) => ask(&mut self.onward, origin, status, &target),
        }
    }
}

pub(super) fn is_redirect(capture: &Stored) -> bool {
    Ending::at(capture).is_none()
}

/// Visits slices of `captures`, which is side 0, and `questions`.
fn join(
    captures: &Runs,
    questions: &Runs,
    workspace: &Workspace,
    visit: impl Fn(&Slice) -> Result<()> + Sync,
) -> Result<()> {
    let cuts = Cuts { group: key::group, divisible: Some((1, 1)), ..Cuts::for_work(&[captures, questions], workspace) };
    workspace.workers.each(slices(&[captures, questions], cuts), |slice| {
        workspace.progress.advance(Unit::Bytes, slice.size);
        visit(&slice)
    })
}

impl Corpus {
    /// Resolves revisits, and finds the ending of every origin that redirects.
    pub fn follow_redirects(&mut self, workspace: &Arc<Workspace>) -> Result<()> {
        if self.is_settled {
            return Ok(());
        }
        self.prepare(workspace)?;
        workspace.progress.begin("following redirects", Unit::Bytes, 0);
        let [endings, redirects, first_hops, last_hops] = std::array::from_fn(|_| Sorter::new(workspace));
        join(&self.captures, &Runs::default(), workspace, |slice| {
            self.set_out(
                slice,
                &mut Routes { endings: endings.feeder(), onward: first_hops.feeder() },
                &mut redirects.feeder(),
            )
        })?;
        let (redirects, mut questions) = (redirects.into_runs()?, first_hops.into_runs()?);
        for hops in 1..=MOST_HOPS {
            let onward = Sorter::new(workspace);
            join(&redirects, &questions, workspace, |slice| {
                let (mut routes, mut last_hops) =
                    (Routes { endings: endings.feeder(), onward: onward.feeder() }, last_hops.feeder());
                self.each_question(slice, |question, target, found| match found.filter(is_redirect) {
                    Some(next) => routes.take(question.origin, question.url, next.status, step(target, &next, hops)),
                    None => last_hops.push_pair(question.record.key(), question.record.value()),
                })
            })?;
            questions = onward.into_runs()?;
        }
        drop(redirects);
        join(&self.captures, &last_hops.into_runs()?, workspace, |slice| {
            let mut endings = endings.feeder();
            self.each_question(slice, |Question { origin, status, url, .. }, _, found| {
                let ending =
                    found.as_ref().and_then(Ending::at).unwrap_or(Ending::dead(status, Outcome::RedirectUnresolved));
                settle(&mut endings, origin, url, ending);
            })
        })?;
        self.endings = endings.into_runs()?;
        Ok(())
    }

    /// Starts each redirecting origin on its way, and copies the redirects, each with what could answer in its place.
    fn set_out(&self, slice: &Slice, routes: &mut Routes, redirects: &mut Feeder) -> Result<()> {
        let (records, mut winners) = (slice.records(0)?, Vec::new());
        let mut rest = &records[..];
        while let Some(first) = rest.first() {
            let urls = take_prefixed(&mut rest, key::group(first.key())).chunk_by(Record::has_same_key);
            winners.clear();
            winners.extend(urls.filter_map(|same_url| Some((same_url[0].key(), self.winner(same_url)?))));
            if !winners.iter().any(|(_, winner)| is_redirect(winner)) {
                continue;
            }
            for (url, winner) in &winners {
                redirects.push(
                    |out| out.extend_from_slice(url),
                    |out| Stored { body: None, source: b"", ending: b"", ..*winner }.push(out),
                );
                if is_redirect(winner) && !key::is_page(url) {
                    routes.take(url, b"", winner.status, step(&key::address(url), winner, 0));
                }
            }
        }
        Ok(())
    }

    /// Visits each question with its target, and the capture that answers for that.
    fn each_question(&self, slice: &Slice, mut visit: impl FnMut(Question, &Address, Option<Stored>)) -> Result<()> {
        let questions = slice.records(1)?;
        let captures = if questions.is_empty() { Vec::new() } else { slice.records(0)? };
        let (mut questions, mut captures) = (&questions[..], &captures[..]);
        while let Some(first) = questions.first() {
            let group = key::group(first.key());
            let (variant, asker) = key::after(group, first.key());
            let target_key = &first.key()[..first.key().len() - asker.len()];
            captures = &captures[captures.iter().take_while(|capture| capture.key() < group).count()..];
            let target = key::address(target_key);
            let found = self.answer(&target, variant, group, take_prefixed(&mut { captures }, group));
            for &record in take_prefixed(&mut questions, target_key) {
                let mut fields = Fields(record.value());
                let (origin, status) = (&record.key()[target_key.len()..], u16::from_le_bytes(fields.array()));
                visit(Question { record, origin, status, url: fields.0 }, &target, found);
            }
        }
        Ok(())
    }

    /// The capture that answers for `target` among those of its group: its own, else that of its bare host.
    pub(super) fn answer<'a>(
        &'a self,
        target: &Address,
        variant: Variant,
        group: &[u8],
        captures: &[Record<'a>],
    ) -> Option<Stored<'a>> {
        let winner = |variant| {
            let mut urls = captures.chunk_by(Record::has_same_key);
            self.winner(urls.find(|same_url| key::after(group, same_url[0].key()).0 == variant)?)
        };
        // A bare host that redirects to itself is a change of scheme whose result we lack, and no loop.
        let leads_elsewhere = |bare: &Stored| {
            let next = bare.location.and_then(|location| target.join(location));
            next.is_none_or(|next| next.origin.host != target.origin.host || next.is_robots() != target.is_robots())
        };
        variant.find(|tried| winner(tried).filter(|found| tried == variant || leads_elsewhere(found)))
    }
}
