//! The tables that sum up all hosts.

use std::{cmp::Reverse, sync::Arc};

use anyhow::Result;

use super::{
    Strata, Tally,
    counter::{Counter, Counts, each_ranked},
    tally::Stratum,
};
use crate::{
    corpus::Outcome,
    robots::{Key, Verdict},
    sort::{Sorter, Workspace},
    survey::{Questions, Table, output::Sheets},
    table::Rows,
    text::printable,
    violations::Violation,
};

const MOST_BLOCKED_SHOWN: usize = 20;

pub(super) fn write(tally: &Tally, strata: &Strata, questions: &Questions, sheets: &mut Sheets) {
    sheets.add(Table::Violations, |rows| violations(tally, rows));
    for (name, stratum) in strata.names.iter().zip(&tally.strata) {
        sheets.add(Table::Outcomes, |rows| {
            for (outcome, hosts) in Outcome::ALL.iter().zip(stratum.outcomes) {
                rows.text(name)
                    .word(outcome.name())
                    .integers([hosts, stratum.hosts()])
                    .share(hosts as f64, stratum.hosts() as f64)
                    .end();
            }
        });
        sheets.add(Table::Agents, |rows| agents(name, stratum, questions, rows));
        sheets.add(Table::Operators, |rows| operators(name, stratum, strata, questions, rows));
    }
}

fn violations(tally: &Tally, rows: &mut Rows) {
    for (violation, cited) in Violation::ALL.iter().map(|violation| violation.describe()).zip(&tally.violations) {
        rows.word(violation.id).word(violation.class.name()).integers([cited.hosts, tally.files]);
        rows.share(cited.hosts as f64, tally.files as f64).integer(cited.occurrences).text(&cited.example.origin);
        rows.integer(cited.example.line.map(u64::from)).text(&cited.example.text).end();
    }
}

fn agents(name: &str, stratum: &Stratum, questions: &Questions, rows: &mut Rows) {
    for (question, (crawler, dialect)) in questions.iter().enumerate() {
        let (hosts, weights) = (stratum.agent(question), stratum.weighted(question));
        let [_, _, disallowed, unknown] = hosts.verdicts;
        let by_rules = hosts.disallowed_by_name + hosts.disallowed_by_wildcard;
        rows.text(name).text(&crawler.name).text(&crawler.operator).word(dialect.name());
        rows.integers([hosts.all, hosts.named]).integers(hosts.verdicts);
        rows.integers([hosts.disallowed_by_name, hosts.disallowed_by_wildcard, disallowed - by_rules]);
        rows.integers([hosts.by_fallback, hosts.unreachable]);
        for part in [hosts.disallowed_by_name, by_rules, hosts.unreachable, unknown] {
            rows.share(part as f64, hosts.all as f64);
        }
        // Twelve digits hide the rounding of the sum, which is not the list's.
        rows.real(format!("{:.11e}", weights.all).parse::<f64>().ok());
        let by_rules = weights.disallowed_by_name + weights.disallowed_by_wildcard;
        for part in weights.verdicts.into_iter().chain([weights.disallowed_by_name, by_rules, weights.unreachable]) {
            rows.share(part, weights.all);
        }
        rows.end();
    }
}

fn operators(name: &str, stratum: &Stratum, strata: &Strata, questions: &Questions, rows: &mut Rows) {
    let pairs =
        strata.operators.iter().flat_map(|operator| questions.dialects.iter().map(move |dialect| (operator, dialect)));
    for (place, ((operator, agents), dialect)) in pairs.enumerate() {
        let ([any, all, by_name, unknown], hosts) = (stratum.operator(place), stratum.hosts());
        let unreachable = stratum.outcomes[Outcome::Unreachable as usize];
        rows.text(name).text(operator).word(dialect.name()).integers([
            agents.len() as u64,
            hosts,
            any,
            all,
            by_name,
            unreachable,
            unknown,
        ]);
        rows.share(any as f64, hosts as f64).share(all as f64, hosts as f64).end();
    }
}

/// Returns the names that most files disallow outright.
pub(super) fn write_names(
    names: Sorter,
    workspace: &Arc<Workspace>,
    sheets: &mut Sheets,
) -> Result<Vec<(String, Counts)>> {
    let blocked = |counts: &Counts| counts[1 + Verdict::Disallowed as usize];
    let mut top = Vec::<(String, Counts)>::new();
    each_ranked(names, workspace, |name, counts| {
        sheets.add(Table::Names, |rows| rows.text(name).integers(counts).end());
        let place = top.partition_point(|(_, other)| Reverse(blocked(other)) <= Reverse(blocked(&counts)));
        if place < MOST_BLOCKED_SHOWN && blocked(&counts) > 0 && name != b"*" {
            top.insert(place, (printable(name), counts));
            top.truncate(MOST_BLOCKED_SHOWN);
        }
    })?;
    Ok(top)
}

pub(super) fn write_directives(
    directives: Sorter,
    tally: &Tally,
    workspace: &Arc<Workspace>,
    sheets: &mut Sheets,
) -> Result<()> {
    let mut known = Counter::new(&directives, workspace);
    for ((_, name), found) in Key::KNOWN.iter().zip(tally.known_directives).filter(|(_, [hosts, _])| *hosts > 0) {
        known.add(name.as_bytes(), |counts| counts[..2].copy_from_slice(&found));
    }
    drop(known);
    each_ranked(directives, workspace, |name, [hosts, occurrences, ..]| {
        sheets.add(Table::Directives, |rows| rows.text(name).integers([hosts, occurrences]).end());
    })
}
