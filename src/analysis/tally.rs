//! Counts of hosts by stratum, outcome and answer.
//!
//! Most hosts answer like many others. So workers only count how many hosts have each profile, and each distinct profile
//! is added to the tally once. Counts wrap, which lets a trend take a host out of one profile as it enters another.

use std::{
    num::Wrapping,
    ops::{Add, AddAssign, Sub},
};

use strum::EnumCount;

use super::strata::{AgentSet, Strata};
use crate::{
    corpus::Outcome,
    evaluate::{Basis, Evaluation, HostAnswer, Questions},
    robots::{GroupBasis, Verdict},
};

/// A weight is split into this many limbs, each so short that the weights of all hosts in the world add up in 64 bits.
const LIMBS: usize = 4;
const LIMB_BITS: usize = 28;

/// The number of hosts with a profile, and then the limbs of their weight.
pub(super) type ProfileCounts = [u64; COUNTS];
pub(super) const COUNTS: usize = 1 + LIMBS;

/// Some hosts, and their weight.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    hosts: Wrapping<u64>,
    weight_units: Wrapping<u128>,
}

impl Amount {
    pub(super) fn of_counts(counts: ProfileCounts) -> Self {
        let limb = |at: usize| Wrapping(i128::from(counts[1 + at].cast_signed()).cast_unsigned() << (at * LIMB_BITS));
        Self { hosts: Wrapping(counts[0]), weight_units: (0..LIMBS).map(limb).sum() }
    }

    pub fn hosts(self) -> u64 {
        self.hosts.0
    }

    pub(super) fn weight_units(self) -> u128 {
        self.weight_units.0
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { hosts: self.hosts + other.hosts, weight_units: self.weight_units + other.weight_units }
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { hosts: self.hosts - other.hosts, weight_units: self.weight_units - other.weight_units }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// What a tally needs of one answer, in one byte: the verdict in the low two bits, and flags above.
#[derive(Clone, Copy)]
struct Code(u8);

impl Code {
    const BY_NAME: u8 = 1 << 2;
    const BY_FALLBACK: u8 = 1 << 3;
    const BY_WILDCARD: u8 = 1 << 4;
    const CLOSED: u8 = 1 << 5;

    #[inline]
    fn of(answer: &HostAnswer) -> u8 {
        let basis = match answer.url_basis {
            Basis::Groups(GroupBasis::Named) => Self::BY_NAME,
            Basis::Groups(GroupBasis::Fallback) => Self::BY_NAME | Self::BY_FALLBACK,
            Basis::Groups(GroupBasis::Wildcard) => Self::BY_WILDCARD,
            _ => 0,
        };
        answer.verdict as u8 | basis | if answer.is_closed == Some(true) { Self::CLOSED } else { 0 }
    }

    fn verdict(self) -> Verdict {
        Verdict::ALL[usize::from(self.0 & 3)]
    }

    fn has(self, flags: u8) -> bool {
        self.0 & flags == flags
    }

    fn is_disallowed_by(self, flags: u8) -> bool {
        self.verdict() == Verdict::Disallowed && self.0 & flags != 0
    }
}

/// Appends a host's profile, which is its outcome and a code for each answer.
#[inline]
pub(super) fn push_profile(evaluation: &Evaluation, out: &mut Vec<u8>) {
    out.push(evaluation.outcome as u8);
    out.extend(evaluation.answers.iter().map(Code::of));
}

/// Says for each question whether a profile blocks it, and whether it does so by name.
pub(super) fn blocks_in(profile: &[u8]) -> impl Iterator<Item = (bool, bool)> {
    profile[1..].iter().map(|&code| (Code(code).has(Code::CLOSED), Code(code).has(Code::CLOSED | Code::BY_NAME)))
}

/// Adds `times` hosts of this weight to the counts of a profile. `times` may be negative.
#[inline]
pub(super) fn count_profile(counts: &mut ProfileCounts, weight_units: u128, times: i64) {
    let limb = |at: usize| (weight_units >> (at * LIMB_BITS)) as u64 & ((1 << LIMB_BITS) - 1);
    for (count, amount) in counts.iter_mut().zip([1].into_iter().chain((0..LIMBS).map(limb))) {
        *count = count.wrapping_add_signed(amount as i64 * times);
    }
}

/// What the hosts of a stratum tell one agent.
#[derive(Clone, Copy, Default)]
pub struct AgentCounts {
    pub named: Amount,
    pub by_fallback: Amount,
    /// These are in the order of `Verdict`.
    pub verdicts: [Amount; 4],
    pub disallowed_by_name: Amount,
    pub disallowed_by_wildcard: Amount,
    pub closed_by_name: Amount,
    pub closed_by_wildcard: Amount,
}

/// What the hosts of a stratum tell the agents of an operator or a purpose, under one dialect.
#[derive(Clone, Copy, Default)]
pub struct SetCounts {
    pub disallow_any: Amount,
    pub disallow_all: Amount,
    pub disallow_any_by_name: Amount,
    pub closed_any: Amount,
    pub closed_all: Amount,
    pub closed_any_by_name: Amount,
    pub unknown: Amount,
}

/// Its vectors stay empty until it has a host.
#[derive(Clone, Default)]
pub struct Stratum {
    pub all: Amount,
    pub outcomes: [Amount; Outcome::COUNT],
    agents: Vec<AgentCounts>,
    /// The operators and then the sets, each dialect by dialect.
    sets: Vec<SetCounts>,
}

impl Stratum {
    pub fn agent(&self, question: usize) -> AgentCounts {
        self.agents.get(question).copied().unwrap_or_default()
    }

    pub fn set(&self, index: usize) -> SetCounts {
        self.sets.get(index).copied().unwrap_or_default()
    }

    pub fn unreachable(&self) -> Amount {
        self.outcomes[Outcome::Unreachable as usize]
    }

    /// Returns the number of hosts that are neither unknown nor unreachable to an agent.
    pub fn observed(&self, question: usize) -> u64 {
        (self.all - self.unreachable() - self.agent(question).verdicts[Verdict::Unknown as usize]).hosts()
    }

    /// Returns the number of hosts that are neither unknown nor unreachable to any agent of a set.
    pub fn observed_by_all(&self, set: SetCounts) -> u64 {
        (self.all - self.unreachable() - set.unknown).hosts()
    }

    /// Returns how much memory a stratum with hosts takes.
    pub(super) fn size(strata: &Strata, questions: &Questions) -> usize {
        let sets = (strata.operators.len() + strata.sets.len()) * questions.dialects.len();
        size_of::<Self>() + questions.count() * size_of::<AgentCounts>() + sets * size_of::<SetCounts>()
    }

    pub(super) fn add_profile(
        &mut self,
        profile: &[u8],
        counts: ProfileCounts,
        strata: &Strata,
        questions: &Questions,
    ) {
        let Some((&outcome, codes)) = profile.split_first() else { return };
        let (amount, dialects) = (Amount::of_counts(counts), questions.dialects.len());
        self.agents.resize(codes.len(), AgentCounts::default());
        self.sets.resize((strata.operators.len() + strata.sets.len()) * dialects, SetCounts::default());
        self.all += amount;
        self.outcomes[usize::from(outcome)] += amount;
        self.agents.iter_mut().zip(codes).for_each(|(counts, &code)| counts.add(Code(code), amount));
        let sets = strata
            .operators
            .iter()
            .chain(&strata.sets)
            .flat_map(|set| (0..dialects).map(move |dialect| (set, dialect)));
        for (counts, (AgentSet { agents, .. }, dialect)) in self.sets.iter_mut().zip(sets) {
            counts.add(agents.iter().map(|agent| Code(codes[agent * dialects + dialect])), amount);
        }
    }
}

fn add_where<const N: usize>(amount: Amount, counts: [(&mut Amount, bool); N]) {
    counts.into_iter().filter(|(_, applies)| *applies).for_each(|(count, _)| *count += amount);
}

impl AgentCounts {
    fn add(&mut self, code: Code, amount: Amount) {
        self.verdicts[code.verdict() as usize] += amount;
        add_where(
            amount,
            [
                (&mut self.named, code.has(Code::BY_NAME)),
                (&mut self.by_fallback, code.has(Code::BY_FALLBACK)),
                (&mut self.disallowed_by_name, code.is_disallowed_by(Code::BY_NAME)),
                (&mut self.disallowed_by_wildcard, code.is_disallowed_by(Code::BY_WILDCARD)),
                (&mut self.closed_by_name, code.has(Code::CLOSED | Code::BY_NAME)),
                (&mut self.closed_by_wildcard, code.has(Code::CLOSED | Code::BY_WILDCARD)),
            ],
        );
    }
}

impl SetCounts {
    fn add(&mut self, codes: impl Iterator<Item = Code> + Clone, amount: Amount) {
        let by_rules = |code: Code| code.is_disallowed_by(Code::BY_NAME | Code::BY_WILDCARD);
        add_where(
            amount,
            [
                (&mut self.disallow_any, codes.clone().any(by_rules)),
                (&mut self.disallow_all, codes.clone().all(by_rules)),
                (&mut self.disallow_any_by_name, codes.clone().any(|code| code.is_disallowed_by(Code::BY_NAME))),
                (&mut self.closed_any, codes.clone().any(|code| code.has(Code::CLOSED))),
                (&mut self.closed_all, codes.clone().all(|code| code.has(Code::CLOSED))),
                (&mut self.closed_any_by_name, codes.clone().any(|code| code.has(Code::CLOSED | Code::BY_NAME))),
                (&mut self.unknown, codes.clone().any(|code| code.verdict() == Verdict::Unknown)),
            ],
        );
    }
}
