//! Walks corpora and lists side by side, site by site, on all workers, and writes their rows in order.

use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::{Output, Per, add_each, output::Sheets, site::Site};
use crate::{
    address::key,
    corpus::Corpus,
    lists::{HostList, UrlList},
    parallel::{lock, unlock},
    progress::Unit,
    sort::{Cuts, Runs, Slice, slices, take_prefixed},
};

/// What a survey reads. The runs are all grouped by site if there is a host list or `per` is `Site`, else by host.
pub struct Material<'a> {
    pub corpora: &'a [Corpus],
    pub urls: &'a UrlList,
    /// To be tried on every origin, each after its line in the list.
    pub paths: &'a [(u64, Vec<u8>)],
    pub hosts: Option<&'a HostList>,
    pub per: Per,
}

/// By origin and question: how many of a site's listed URLs are allowed, and how many disallowed.
pub(super) type UrlCounts = Vec<[u64; 2]>;

/// One worker's part in a survey.
pub(super) trait Surveyor: Send {
    /// A site with very many URLs comes in several parts, perhaps to several workers.
    fn answer_urls(&mut self, site: &Site, counts: &mut UrlCounts, sheets: &mut Sheets);
    /// Called once for each site, after all its URLs.
    fn judge_hosts(&mut self, site: &Site, counts: &UrlCounts, sheets: &mut Sheets);
}

/// Shared by the parts of a divided site. The last to let go of it judges the hosts.
type SharedCounts = Arc<Mutex<UrlCounts>>;

const URLS: usize = 0;
const HOSTS: usize = 1;

/// Returns the surveyors, with what they have counted. Each row of a list is answered `fan_out` times.
pub(super) fn drive<S: Surveyor>(
    material: &Material,
    fan_out: usize,
    output: &Output,
    hire: impl Fn() -> S + Sync,
) -> Result<Vec<S>> {
    let (workspace, no_hosts) = (output.workspace, Runs::default());
    let mut sides = vec![&material.urls.runs, material.hosts.map_or(&no_hosts, |hosts| &hosts.runs)];
    sides.extend(material.corpora.iter().flat_map(|corpus| [&corpus.captures, &corpus.endings]));
    workspace.progress.begin("judging", Unit::Bytes, sides.iter().map(|runs| runs.size()).sum());
    let cuts = Cuts::for_work(&sides, workspace);
    let cuts = Cuts {
        bytes: cuts.bytes / (1 + fan_out / 64) + 1,
        group: key::group,
        divisible: Some((URLS, fan_out.min(64))),
    };
    let (mut all, mut shared) = (slices(&sides, cuts).peekable(), None::<SharedCounts>);
    let with_counts = std::iter::from_fn(|| {
        let slice = all.next()?;
        let counts = slice.divided_group().map(|_| shared.take().unwrap_or_default());
        shared =
            counts.clone().filter(|_| all.peek().is_some_and(|next| next.divided_group() == slice.divided_group()));
        Some((slice, counts))
    });
    let idle = Mutex::new(Vec::new());
    workspace.workers.in_order(
        with_counts,
        output.sheet_limits().1,
        |(slice, counts), send| {
            let idle_one = lock(&idle).pop();
            let mut surveyor = idle_one.unwrap_or_else(&hire);
            output.sheets(send, |sheets| survey(material, &slice, counts, &mut surveyor, sheets))?;
            lock(&idle).push(surveyor);
            workspace.progress.advance(Unit::Bytes, slice.size);
            Ok(())
        },
        |(table, rows)| output.write(table, &rows),
    )?;
    Ok(unlock(idle))
}

fn survey(
    material: &Material,
    slice: &Slice,
    mut shared: Option<SharedCounts>,
    surveyor: &mut impl Surveyor,
    sheets: &mut Sheets,
) -> Result<()> {
    let records = (0..2 + 2 * material.corpora.len()).map(|side| slice.records(side)).collect::<Result<Vec<_>>>()?;
    let mut sides: Vec<_> = records.iter().map(Vec::as_slice).collect();
    let (mut fetches, mut counts): (Vec<_>, _) =
        (material.corpora.iter().map(|_| Vec::new()).collect(), UrlCounts::new());
    while let Some(first) =
        sides.iter().filter_map(|side| Some(side.first()?.key())).min().filter(|key| !key::is_page(key))
    {
        let group = key::group(first);
        let mut take = |side: usize| take_prefixed(&mut sides[side], group);
        for (number, (corpus, fetches)) in material.corpora.iter().zip(&mut fetches).enumerate() {
            fetches.clear();
            fetches.extend(corpus.fetches(group, take(2 + 2 * number), take(3 + 2 * number)));
        }
        let (urls, listed) = (take(URLS), Some(take(HOSTS)).filter(|_| material.hosts.is_some()));
        let site = Site { group, per: material.per, fetches: &fetches, listed, urls };
        counts.clear();
        surveyor.answer_urls(&site, &mut counts, sheets);
        if let Some(shared) = shared.take() {
            add(&mut lock(&shared), &counts);
            let Some(total) = Arc::into_inner(shared) else { continue };
            counts = unlock(total);
        }
        surveyor.judge_hosts(&site, &counts, sheets);
    }
    Ok(())
}

fn add(total: &mut UrlCounts, part: &UrlCounts) {
    total.resize(total.len().max(part.len()), [0; 2]);
    add_each(total.as_flattened_mut(), part.as_flattened());
}
