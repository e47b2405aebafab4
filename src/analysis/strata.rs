//! The ways in which summaries are broken down: hosts by rank and category, and agents by operator and purpose.

use crate::{
    agents::Agent,
    evaluate::Questions,
    lists::{HostList, HostRow},
    sort::Record,
};

/// Weights are added as whole numbers of this fraction, because sums of floats depend on their order.
pub(super) const WEIGHT_UNITS: f64 = (1_u64 << 60) as f64;

/// Some of the asked agents, by their indices.
pub struct AgentSet {
    pub name: String,
    pub agents: Vec<usize>,
}

pub struct Strata {
    /// These are `all`, then the top ranks, and then the categories.
    pub names: Vec<String>,
    pub operators: Vec<AgentSet>,
    /// These are `all` agents, and then those of each purpose.
    pub sets: Vec<AgentSet>,
    is_weighted: bool,
    tops: Vec<u64>,
    categories: Vec<(String, String)>,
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
    pub(super) fn new(hosts: Option<&HostList>, questions: &Questions) -> Self {
        let (tops, categories) = hosts.map(|hosts| (hosts.tops.clone(), hosts.categories.clone())).unwrap_or_default();
        let mut names: Vec<_> = ["all".into()].into_iter().chain(tops.iter().map(|top| format!("top_{top}"))).collect();
        for name in categories.iter().map(|(_, name)| name.clone()) {
            names.push(if names[..=tops.len()].contains(&name) { format!("category_{name}") } else { name });
        }
        let all = AgentSet { name: "all".into(), agents: (0..questions.agents.len()).collect() };
        Self {
            names,
            operators: sets_by(&questions.agents, |agent| &agent.operator),
            sets: [all].into_iter().chain(sets_by(&questions.agents, |agent| &agent.purpose)).collect(),
            is_weighted: hosts.is_some_and(|hosts| hosts.is_weighted),
            tops,
            categories,
        }
    }
}

/// What the host list says of one host. A host that is listed twice has its best rank, all its categories, and the sum of
/// its weights.
pub(super) struct Membership {
    pub rank: Option<u64>,
    pub weight_units: u128,
    /// The categories, separated by `;`.
    pub category: String,
    /// The strata besides `all` that the host belongs to.
    pub strata: Vec<u16>,
}

impl Membership {
    #[inline]
    pub fn of(rows: &[Record], strata: &Strata) -> Self {
        let mut membership =
            Self { rank: None, weight_units: WEIGHT_UNITS as u128, category: String::new(), strata: Vec::new() };
        if rows.is_empty() {
            return membership;
        }
        let rows = || rows.iter().map(HostRow::of);
        membership.rank = rows().filter_map(|row| row.rank).min();
        if strata.is_weighted {
            membership.weight_units =
                rows().map(|row| (row.weight * WEIGHT_UNITS) as u128).fold(0, u128::saturating_add);
        }
        let place =
            |row: HostRow| strata.categories.binary_search_by(|(known, _)| known.as_bytes().cmp(row.category)).ok();
        let mut places: Vec<_> = rows().filter_map(place).collect();
        places.sort_unstable();
        places.dedup();
        let tops = (1..).zip(&strata.tops).filter(|&(_, &top)| membership.rank.is_some_and(|rank| rank <= top));
        membership.strata = tops
            .map(|(stratum, _)| stratum)
            .chain(places.iter().map(|at| (1 + strata.tops.len() + at) as u16))
            .collect();
        membership.category = places.into_iter().map(|at| &*strata.categories[at].1).collect::<Vec<_>>().join(";");
        membership
    }
}

/// Returns a sum of weights to twelve digits, which hides the rounding of its units.
pub(super) fn weight_of(units: u128) -> f64 {
    let weight = units as f64 / WEIGHT_UNITS;
    if weight.fract() == 0.0 { weight } else { format!("{weight:.11e}").parse().unwrap_or(weight) }
}
