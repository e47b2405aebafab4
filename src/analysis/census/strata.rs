//! The summaries of each stratum. They are written one after another, so that any number of strata fit in memory.

use std::cmp::Reverse;

use anyhow::Result;

use crate::{
    analysis::{Analysis, Strata, Stratum, summaries::Summary, tally::ProfileCounts},
    sort::{Sorter, each_total},
    tables::RowBuffers,
};

const LEADING_AGENTS: usize = 3;

/// What a report shows of one stratum.
pub struct StratumFigures {
    pub name: String,
    pub hosts: u64,
    pub observed: u64,
    /// For each of the leading questions, the hosts that block it by name and those that do through `*`.
    pub closed: Vec<[u64; 2]>,
}

#[derive(Default)]
pub struct Tally {
    pub all: Stratum,
    /// The questions under the first dialect, those that most hosts block by name first.
    pub ranked: Vec<usize>,
    /// The strata besides `all`.
    pub others: Vec<StratumFigures>,
}

impl Tally {
    /// Each key in `profiles` is that of a stratum, and then a profile.
    pub(super) fn write(profiles: Sorter, strata: &Strata, analysis: &Analysis, rows: &mut RowBuffers) -> Result<Self> {
        let mut empty = profiles.buffer();
        strata.fixed_keys().for_each(|key| empty.push_pair(&key, &[0; size_of::<ProfileCounts>()]));
        drop(empty);
        let (mut tally, mut open) = (Self::default(), None::<(Vec<u8>, Stratum)>);
        each_total(&profiles.into_runs()?, &analysis.output.runtime, |key, counts| {
            let (key, profile) = Strata::split_key(key);
            if let Some(done) = open.take_if(|(open, _)| open != key) {
                tally.close(done, strata, analysis, rows)?;
            }
            open.get_or_insert_with(|| (key.into(), Stratum::default())).1.add_profile(
                profile,
                counts,
                strata,
                analysis.questions,
            );
            Ok(())
        })?;
        open.map_or(Ok(()), |last| tally.close(last, strata, analysis, rows)).map(|()| tally)
    }

    fn close(
        &mut self,
        (key, stratum): (Vec<u8>, Stratum),
        strata: &Strata,
        analysis: &Analysis,
        rows: &mut RowBuffers,
    ) -> Result<()> {
        let (name, questions) = (strata.name(&key), analysis.questions);
        let summary = Summary { name: &name, stratum: &stratum, strata, questions };
        summary.outcomes().for_each(|row| rows.push(&row));
        summary.agents().for_each(|row| rows.push(&row));
        summary.operators().for_each(|row| rows.push(&row));
        summary.sets().for_each(|row| rows.push(&row));
        let closed = |&question: &usize| {
            [stratum.agent(question).closed_by_name.hosts(), stratum.agent(question).closed_by_wildcard.hosts()]
        };
        if self.ranked.is_empty() {
            self.ranked = (0..questions.count()).step_by(questions.dialects.len()).collect();
            self.ranked.sort_by_key(|question| Reverse(closed(question)));
            self.all = stratum;
        } else {
            let closed = self.ranked.iter().take(LEADING_AGENTS).map(closed).collect();
            self.others.push(StratumFigures {
                name,
                hosts: stratum.all.hosts(),
                observed: stratum.observed(self.ranked[0]),
                closed,
            });
        }
        strata.check_count(1 + self.others.len())
    }
}
