//! Gives each WARC revisit the body of its original, wherever in the corpus that is.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use anyhow::Result;

use super::{Corpus, Stored};
use crate::{
    dump::References,
    progress::Unit,
    sort::{Cuts, Feeder, Fields, Filter, Record, Sorter, Workspace, put_bytes, slices},
};

/// Follows the hash in a key, so that originals come before their revisits.
const ORIGINAL: u8 = 0;
const REVISIT: u8 = 1;

/// The hashes under which a revisit and its original meet.
fn links(capture: &Stored) -> impl Iterator<Item = u64> + use<> {
    let References { payload, record, fetch, .. } = capture.references;
    let has_payload = capture.references.is_revisit || capture.body.is_some();
    [if has_payload { payload } else { 0 }, record, fetch].into_iter().filter(|&hash| hash != 0)
}

impl Corpus {
    /// Readies the captures for a pass over all of them, and adds a whole copy of each revisit whose original is there.
    pub fn prepare(&mut self, workspace: &Arc<Workspace>) -> Result<()> {
        workspace.progress.begin("merging", Unit::Bytes, 0);
        self.captures = std::mem::take(&mut self.captures).warm(workspace)?.narrow(workspace)?;
        if !std::mem::take(&mut self.has_revisits) {
            return Ok(());
        }
        let (pairs, count) = (Sorter::new(workspace), AtomicU64::new(0));
        self.feed(&pairs, workspace, |record, capture, feeder| {
            for link in links(capture).filter(|_| capture.needs_original()) {
                count.fetch_add(1, Relaxed);
                push(feeder, link, REVISIT, record);
            }
        })?;
        let wanted = Filter::new(count.into_inner(), workspace);
        pairs.finish()?.narrow(workspace)?.each(workspace, |revisits| {
            revisits.iter().for_each(|revisit| wanted.insert(u64::from_be_bytes(Fields(revisit.key()).array())));
            Ok(())
        })?;
        self.feed(&pairs, workspace, |record, capture, feeder| {
            let links = links(capture).filter(|&link| capture.is_complete() && wanted.may_hold(link));
            links.for_each(|link| push(feeder, link, ORIGINAL, record));
        })?;
        let copies = Sorter::new(workspace);
        join(pairs, &mut copies.feeder(), workspace)?;
        self.captures.0.extend(copies.into_runs()?.0);
        Ok(())
    }

    fn feed(
        &self,
        sorter: &Sorter,
        workspace: &Workspace,
        visit: impl Fn(&Record, &Stored, &mut Feeder) + Sync,
    ) -> Result<()> {
        workspace.workers.each(slices(&[&self.captures], Cuts::between_keys(workspace)), |slice| {
            let mut feeder = sorter.feeder();
            for record in slice.records(0)? {
                if let Some(capture) = self.admit(&record) {
                    visit(&record, &capture, &mut feeder);
                }
            }
            workspace.progress.advance(Unit::Bytes, slice.size);
            Ok(())
        })
    }
}

fn push(feeder: &mut Feeder, link: u64, role: u8, record: &Record) {
    feeder.push(
        |out| {
            out.extend_from_slice(&link.to_be_bytes());
            out.push(role);
            put_bytes(out, record.key());
        },
        |out| out.extend_from_slice(record.value()),
    );
}

fn join(pairs: Sorter, copies: &mut Feeder, workspace: &Workspace) -> Result<()> {
    let (mut current, mut best) = ([0; 8], Vec::new());
    pairs.into_runs()?.each(workspace, |records| {
        for record in records {
            let (mut key, capture) = (Fields(record.key()), Stored::of(record));
            let (link, [role]) = (key.array(), key.array());
            let original = (link == current).then(|| Stored::read(&best));
            // A page's body may be only partly kept, so the longest is the best.
            let length = |capture: &Stored| capture.body.map(<[u8]>::len);
            let is_better =
                |original: Stored| length(&capture).cmp(&length(&original)).then(capture.compare(&original)).is_gt();
            if role == ORIGINAL && original.is_none_or(is_better) {
                (current, best) = (link, record.value().into());
            } else if role == REVISIT
                && let Some(copy) = original.and_then(|original| resolve(&capture, &original, u64::from_be_bytes(link)))
            {
                copies.push(|out| out.extend_from_slice(key.bytes()), |out| copy.push(out));
            }
        }
        Ok(())
    })
}

fn resolve<'a>(revisit: &Stored<'a>, original: &Stored<'a>, link: u64) -> Option<Stored<'a>> {
    let is_not_modified = revisit.status == 304;
    // The digest of a 304 may be that of its own empty body, which says nothing about the file.
    if is_not_modified && link == revisit.references.payload && original.size == 0 {
        return None;
    }
    let head = if is_not_modified { original } else { revisit };
    let copy = Stored {
        status: head.status,
        location: head.location,
        content_type: head.content_type,
        size: original.size,
        hash: original.hash,
        body: original.body,
        references: References { is_revisit: false, ..revisit.references },
        ..*revisit
    };
    copy.is_complete().then_some(copy)
}
