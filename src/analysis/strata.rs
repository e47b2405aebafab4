//! The ways in which summaries are broken down: hosts into strata, and agents by operator and purpose.
//!
//! The key of a stratum is a number, a value and a zero byte. The first numbers are the strata that are known from the
//! start, and have no value. Each later number is one name in `--by`.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Analysis;
use crate::{
    address::is_ip_address,
    agents::Agent,
    error::usage,
    evaluate::Evaluation,
    lists::{HostRow, Labels, MOST_STRATA, weight_units},
    sort::Record,
    text::printable,
};

/// Something by which `--by` divides hosts.
#[derive(Clone, Debug, PartialEq)]
pub enum Dimension {
    Tld,
    Generator,
    /// A column of the host list.
    Column(String),
}

impl Dimension {
    pub fn named(name: &str) -> Self {
        [Self::Tld, Self::Generator]
            .into_iter()
            .find(|it| it.name().eq_ignore_ascii_case(name))
            .unwrap_or_else(|| Self::Column(name.into()))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Tld => "tld",
            Self::Generator => "generator",
            Self::Column(name) => name,
        }
    }

    pub fn column(&self) -> Option<&str> {
        if let Self::Column(name) = self { Some(name) } else { None }
    }
}

/// Some of the asked agents, by their indices.
pub struct AgentSet {
    pub name: String,
    pub agents: Vec<usize>,
}

pub struct Strata {
    pub operators: Vec<AgentSet>,
    /// These are `all` agents, and then those of each purpose.
    pub sets: Vec<AgentSet>,
    /// These are `all`, then the top ranks, and then the categories.
    fixed: Vec<String>,
    by: Vec<Dimension>,
    is_weighted: bool,
    tops: Vec<u64>,
    /// The categories, and then the values of each column in `by`.
    labels: Vec<Labels>,
}

/// Groups agents by a label, whatever its letter case. Agents with an empty label are in no set.
fn sets_by(agents: &[Agent], label: fn(&Agent) -> &String) -> Vec<AgentSet> {
    let (mut sets, mut places) = (Vec::<AgentSet>::new(), hashbrown::HashMap::new());
    for (index, name) in agents.iter().map(label).enumerate().filter(|(_, name)| !name.is_empty()) {
        let place = *places.entry(name.to_lowercase()).or_insert(sets.len());
        sets.resize_with(sets.len().max(place + 1), || AgentSet { name: name.clone(), agents: Vec::new() });
        sets[place].agents.push(index);
    }
    sets
}

impl Strata {
    pub(super) fn new(&Analysis { hosts, questions, by, .. }: &Analysis) -> Self {
        let (tops, categories) = hosts.map(|hosts| (hosts.tops.clone(), hosts.categories.clone())).unwrap_or_default();
        let mut fixed: Vec<_> = ["all".into()].into_iter().chain(tops.iter().map(|top| format!("top_{top}"))).collect();
        for name in categories.0.iter().map(|(_, name)| name.clone()) {
            fixed.push(if fixed[..=tops.len()].contains(&name) { format!("category_{name}") } else { name });
        }
        let all = AgentSet { name: "all".into(), agents: (0..questions.agents.len()).collect() };
        Self {
            operators: sets_by(&questions.agents, |agent| &agent.operator),
            sets: [all].into_iter().chain(sets_by(&questions.agents, |agent| &agent.purpose)).collect(),
            fixed,
            by: by.into(),
            is_weighted: hosts.is_some_and(|hosts| hosts.is_weighted),
            tops,
            labels: [categories].into_iter().chain(hosts.into_iter().flat_map(|hosts| hosts.by.clone())).collect(),
        }
    }

    pub(super) fn needs_generators(&self) -> bool {
        self.by.contains(&Dimension::Generator)
    }

    /// Returns the keys of the strata that have rows even if they have no host. The first is that of `all`.
    pub(super) fn fixed_keys(&self) -> impl Iterator<Item = [u8; 3]> {
        (0..self.fixed.len() as u16).map(u16::to_be_bytes).map(|[high, low]| [high, low, 0])
    }

    /// Splits bytes after the key of a stratum.
    pub(super) fn split_key(bytes: &[u8]) -> (&[u8], &[u8]) {
        bytes.split_at(memchr::memchr(0, &bytes[2..]).map_or(bytes.len(), |end| end + 3))
    }

    pub(super) fn is_fixed(&self, key: &[u8]) -> bool {
        number_in(key) < self.fixed.len()
    }

    pub(super) fn name(&self, key: &[u8]) -> String {
        let (number, value) = (number_in(key), &key[2..key.len() - 1]);
        let Some(at) = number.checked_sub(self.fixed.len()) else { return self.fixed[number].clone() };
        let labels =
            self.by[at].column().map(|_| &self.labels[self.by[..=at].iter().filter_map(Dimension::column).count()]);
        let spelling = labels.and_then(|labels| Some(labels.0[labels.index_of(value)?].1.clone()));
        format!("{}={}", printable(self.by[at].name().as_bytes()), spelling.unwrap_or_else(|| printable(value)))
    }

    /// Fails if `count` strata are too many.
    pub(super) fn check_count(&self, count: usize) -> Result<()> {
        if count > self.fixed.len() + MOST_STRATA {
            return Err(usage!("--by makes more than 10,000 strata: divide the hosts by fewer things"));
        }
        Ok(())
    }

    /// Visits each stratum of a host. It appends the stratum's key to `key` for that, and takes it off again.
    #[inline]
    pub(super) fn each_of(
        &self,
        membership: &Membership,
        evaluation: &Evaluation,
        key: &mut Vec<u8>,
        mut visit: impl FnMut(&mut Vec<u8>),
    ) {
        let (start, generator) = (key.len(), self.by.iter().position(|it| *it == Dimension::Generator));
        let mut visit = |number: usize, value: &[u8]| {
            push_key(number, value, key);
            visit(key);
            key.truncate(start);
        };
        visit(0, b"");
        let mut others = &membership.strata[..];
        while !others.is_empty() {
            let (stratum, rest) = Self::split_key(others);
            visit(number_in(stratum), &stratum[2..stratum.len() - 1]);
            others = rest;
        }
        generator.inspect(|at| {
            visit(self.fixed.len() + at, or_none(evaluation.template.unwrap_or_default().generator.name().as_bytes()))
        });
    }
}

#[inline]
fn push_key(number: usize, value: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&(number as u16).to_be_bytes());
    out.extend(value.iter().chain(&[0]));
}

fn number_in(key: &[u8]) -> usize {
    u16::from_be_bytes([key[0], key[1]]).into()
}

fn or_none(value: &[u8]) -> &[u8] {
    if value.is_empty() { b"none" } else { value }
}

/// What is known of a host without its file. A host that is listed twice has its best rank, the strata of both its rows,
/// and the sum of its weights.
pub(super) struct Membership {
    pub rank: Option<u64>,
    pub weight_units: u128,
    /// The categories, separated by `;`.
    pub category: String,
    /// The keys of its strata besides `all`, end to end.
    strata: Vec<u8>,
}

impl Membership {
    /// `rows` are those of the host list.
    #[inline]
    pub fn of(prefix: &[u8], rows: &[Record], strata: &Strata) -> Self {
        let mut membership =
            Self { rank: None, weight_units: weight_units(1.0), category: String::new(), strata: Vec::new() };
        if let Some(at) = strata.by.iter().position(|it| *it == Dimension::Tld) {
            let host = &prefix[..prefix.len() - 1];
            let tld = host.rsplit(|&byte| byte == b'.').next().filter(|_| !is_ip_address(host));
            push_key(strata.fixed.len() + at, or_none(tld.unwrap_or_default()), &mut membership.strata);
        }
        if !rows.is_empty() {
            membership.add_listed(&rows.iter().map(HostRow::of).collect::<Vec<_>>(), strata);
        }
        membership
    }

    fn add_listed(&mut self, rows: &[HostRow], strata: &Strata) {
        self.rank = rows.iter().filter_map(|row| row.rank).min();
        if strata.is_weighted {
            self.weight_units = rows.iter().map(|row| weight_units(row.weight)).fold(0, u128::saturating_add);
        }
        for (number, _) in (1..).zip(&strata.tops).filter(|&(_, &top)| self.rank.is_some_and(|rank| rank <= top)) {
            push_key(number, b"", &mut self.strata);
        }
        let categories: BTreeSet<_> = rows.iter().filter_map(|row| strata.labels[0].index_of(row.label(0))).collect();
        categories.iter().for_each(|at| push_key(1 + strata.tops.len() + at, b"", &mut self.strata));
        self.category = categories.into_iter().map(|at| &*strata.labels[0].0[at].1).collect::<Vec<_>>().join(";");
        let columns = (strata.fixed.len()..).zip(&strata.by).filter(|(_, it)| it.column().is_some());
        for (label, (number, _)) in (1..).zip(columns) {
            let values: BTreeSet<_> = rows.iter().map(|row| or_none(row.label(label))).collect();
            values.into_iter().for_each(|value| push_key(number, value, &mut self.strata));
        }
    }
}
