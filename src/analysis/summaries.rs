//! The rows that sum up a tally. `scan` writes them once, and `trend` once for each period.

use strum::VariantArray;

use super::{
    Strata,
    strata::AgentSet,
    tally::{Amount, SetCounts, Stratum},
};
use crate::{
    corpus::Outcome,
    evaluate::Questions,
    lists::weight_of,
    robots::Dialect,
    tables::{
        Label, Share,
        schema::{AgentRow, ObservedCells, OperatorRow, OutcomeRow, SetRow, ViolationCounts},
    },
    violations::Violation,
};

/// One stratum of a tally.
pub(super) struct Summary<'a> {
    pub name: &'a str,
    pub stratum: &'a Stratum,
    pub strata: &'a Strata,
    pub questions: &'a Questions,
}

impl<'a> Summary<'a> {
    fn share(&self, part: Amount) -> Share {
        Share::of(part.hosts(), self.stratum.all.hosts())
    }

    fn weighted_share(&self, part: Amount) -> Share {
        Share(part.weight_units() as f64, self.stratum.all.weight_units() as f64)
    }

    pub fn outcomes(&self) -> impl Iterator<Item = OutcomeRow<'a>> {
        Outcome::VARIANTS.iter().zip(self.stratum.outcomes).map(|(outcome, amount)| OutcomeRow {
            stratum: Label(self.name.as_bytes()),
            outcome: outcome.name().into(),
            hosts: amount.hosts(),
            of_hosts: self.stratum.all.hosts(),
            share: self.share(amount),
        })
    }

    pub fn agents(&self) -> impl Iterator<Item = AgentRow<'a>> {
        let weight = Some(weight_of(self.stratum.all.weight_units()));
        self.questions.iter().enumerate().map(move |(question, (agent, dialect))| {
            let (counts, unreachable, observed) =
                (self.stratum.agent(question), self.stratum.unreachable(), self.stratum.observed(question));
            let ([allowed, partial, disallowed, unknown], by_rules) =
                (counts.verdicts, counts.disallowed_by_name + counts.disallowed_by_wildcard);
            AgentRow {
                stratum: Label(self.name.as_bytes()),
                agent: Label(agent.name.as_bytes()),
                operator: Label(agent.operator.as_bytes()),
                dialect: dialect.name().into(),
                hosts: self.stratum.all.hosts(),
                named: counts.named.hosts(),
                allowed: allowed.hosts(),
                partial: partial.hosts(),
                disallowed: disallowed.hosts(),
                unknown: unknown.hosts(),
                disallowed_by_name: counts.disallowed_by_name.hosts(),
                disallowed_by_wildcard: counts.disallowed_by_wildcard.hosts(),
                disallowed_by_outcome: (disallowed - by_rules).hosts(),
                named_by_fallback: counts.by_fallback.hosts(),
                unreachable: unreachable.hosts(),
                share_disallowed_by_name: self.share(counts.disallowed_by_name),
                share_disallowed_by_rules: self.share(by_rules),
                share_unreachable: self.share(unreachable),
                share_unknown: self.share(unknown),
                weight,
                weighted_share_allowed: self.weighted_share(allowed),
                weighted_share_partial: self.weighted_share(partial),
                weighted_share_disallowed: self.weighted_share(disallowed),
                weighted_share_unknown: self.weighted_share(unknown),
                weighted_share_disallowed_by_name: self.weighted_share(counts.disallowed_by_name),
                weighted_share_disallowed_by_rules: self.weighted_share(by_rules),
                weighted_share_unreachable: self.weighted_share(unreachable),
                closed_by_name: counts.closed_by_name.hosts(),
                closed_by_wildcard: counts.closed_by_wildcard.hosts(),
                share_closed_by_name: self.share(counts.closed_by_name),
                share_closed_by_wildcard: self.share(counts.closed_by_wildcard),
                weighted_share_closed_by_name: self.weighted_share(counts.closed_by_name),
                weighted_share_closed_by_wildcard: self.weighted_share(counts.closed_by_wildcard),
                observed,
                interval: observed_share(counts.closed_by_name.hosts(), observed),
            }
        })
    }

    /// Returns each of `sets` under each dialect with its counts, which start after those of `skipped` other sets.
    fn by_dialect(
        &self,
        sets: &'a [AgentSet],
        skipped: usize,
    ) -> impl Iterator<Item = (&'a AgentSet, Dialect, SetCounts)> {
        let dialects = &self.questions.dialects;
        let pairs = sets.iter().flat_map(move |set| dialects.iter().map(move |&dialect| (set, dialect)));
        pairs.zip(skipped * dialects.len()..).map(|((set, dialect), index)| (set, dialect, self.stratum.set(index)))
    }

    pub fn operators(&self) -> impl Iterator<Item = OperatorRow<'a>> {
        self.by_dialect(&self.strata.operators, 0).map(|(operator, dialect, counts)| OperatorRow {
            stratum: Label(self.name.as_bytes()),
            operator: Label(operator.name.as_bytes()),
            dialect: dialect.name().into(),
            agents: operator.agents.len() as u64,
            hosts: self.stratum.all.hosts(),
            disallow_any: counts.disallow_any.hosts(),
            disallow_all: counts.disallow_all.hosts(),
            disallow_any_by_name: counts.disallow_any_by_name.hosts(),
            unreachable: self.stratum.unreachable().hosts(),
            unknown: counts.unknown.hosts(),
            share_any: self.share(counts.disallow_any),
            share_all: self.share(counts.disallow_all),
        })
    }

    pub fn sets(&self) -> impl Iterator<Item = SetRow<'a>> {
        self.by_dialect(&self.strata.sets, self.strata.operators.len()).map(|(set, dialect, counts)| {
            let observed = self.stratum.observed_by_all(counts);
            SetRow {
                stratum: Label(self.name.as_bytes()),
                set: Label(set.name.as_bytes()),
                dialect: dialect.name().into(),
                agents: set.agents.len() as u64,
                hosts: self.stratum.all.hosts(),
                observed,
                closed_any_by_name: counts.closed_any_by_name.hosts(),
                closed_any: counts.closed_any.hosts(),
                closed_all: counts.closed_all.hosts(),
                share_closed_any_by_name: self.share(counts.closed_any_by_name),
                share_closed_any: self.share(counts.closed_any),
                share_closed_all: self.share(counts.closed_all),
                weighted_share_closed_any_by_name: self.weighted_share(counts.closed_any_by_name),
                weighted_share_closed_any: self.weighted_share(counts.closed_any),
                weighted_share_closed_all: self.weighted_share(counts.closed_all),
                interval: observed_share(counts.closed_any_by_name.hosts().min(observed), observed),
            }
        })
    }
}

/// Returns the 95% Wilson score interval of a share, unless it is a share of nothing.
pub fn interval(part: u64, whole: u64) -> Option<[f64; 2]> {
    const Z: f64 = 1.959_963_984_540_054;
    let (part, whole) = (part.min(whole) as f64, whole as f64);
    let (centre, spread) = (part + Z * Z / 2.0, Z * (part * (whole - part) / whole + Z * Z / 4.0).sqrt());
    (whole > 0.0).then(|| [(centre - spread).max(0.0), centre + spread].map(|bound| bound / (whole + Z * Z)))
}

fn observed_share(closed: u64, observed: u64) -> ObservedCells {
    let [ci_low, ci_high] =
        interval(closed, observed).map_or([Share(0.0, 0.0); 2], |bounds| bounds.map(|it| Share(it, 1.0)));
    ObservedCells { share_observed_closed_by_name: Share::of(closed, observed), ci_low, ci_high }
}

/// `files` is the number of hosts that answered with a body.
pub(super) fn violation_counts(
    violation: Violation,
    hosts: u64,
    occurrences: u64,
    files: u64,
) -> ViolationCounts<'static> {
    let kind = violation.describe();
    ViolationCounts {
        violation: kind.id.into(),
        class: kind.class.name().into(),
        hosts,
        of_hosts: files,
        share: Share::of(hosts, files),
        occurrences,
    }
}
