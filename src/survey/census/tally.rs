//! Counts that add, so that it does not matter which worker saw which host.

use super::Strata;
use crate::{
    corpus::Outcome,
    robots::{Basis, Key, Verdict},
    simd,
    survey::{Judge, Questions, Ruling, Why, add_each},
    violations::{Finding, Violation},
};

/// Weights are added as whole numbers of this fraction, since sums of floats depend on their order.
const WEIGHT_UNITS: f64 = (1_u64 << 60) as f64;

/// Hosts, or their weights, by ground and verdict.
type Cells<T> = [[T; 4]; 5];

#[derive(Clone, Copy)]
enum Ground {
    Named,
    Fallback,
    Wildcard,
    Unreachable,
    Other,
}

impl Ground {
    fn of(ruling: &Ruling) -> Self {
        match ruling.why {
            Why::Groups(Basis::Named) => Self::Named,
            Why::Groups(Basis::Fallback) => Self::Fallback,
            Why::Groups(Basis::Wildcard) => Self::Wildcard,
            Why::Outcome(Outcome::Unreachable) => Self::Unreachable,
            _ => Self::Other,
        }
    }
}

/// What the hosts of a stratum tell one agent.
#[derive(Clone, Copy, Default)]
pub struct AgentTally<T> {
    pub all: T,
    pub named: T,
    pub by_fallback: T,
    /// By verdict.
    pub verdicts: [T; 4],
    pub disallowed_by_name: T,
    pub disallowed_by_wildcard: T,
    pub unreachable: T,
}

impl<T: Copy + std::iter::Sum> AgentTally<T> {
    fn of(cells: &Cells<T>) -> Self {
        let sum = |grounds: &[Ground], verdicts: &[Verdict]| {
            grounds
                .iter()
                .flat_map(|&ground| verdicts.iter().map(move |&verdict| cells[ground as usize][verdict as usize]))
                .sum()
        };
        let named = [Ground::Named, Ground::Fallback];
        Self {
            all: cells.as_flattened().iter().copied().sum(),
            named: sum(&named, &Verdict::ALL),
            by_fallback: sum(&[Ground::Fallback], &Verdict::ALL),
            verdicts: Verdict::ALL.map(|verdict| cells.iter().map(|row| row[verdict as usize]).sum()),
            disallowed_by_name: sum(&named, &[Verdict::Disallowed]),
            disallowed_by_wildcard: sum(&[Ground::Wildcard], &[Verdict::Disallowed]),
            unreachable: sum(&[Ground::Unreachable], &Verdict::ALL),
        }
    }
}

/// Its vectors stay empty until it has a host.
#[derive(Clone, Default)]
pub struct Stratum {
    pub outcomes: [u64; Outcome::ALL.len()],
    /// By question.
    hosts: Vec<Cells<u64>>,
    weights: Vec<Cells<u128>>,
    /// By operator and dialect: hosts that disallow any of its agents, all, any by name, and hosts with an unknown verdict.
    operators: Vec<[u64; 4]>,
}

impl Stratum {
    pub fn hosts(&self) -> u64 {
        self.outcomes.iter().sum()
    }

    pub fn agent(&self, question: usize) -> AgentTally<u64> {
        self.hosts.get(question).map(AgentTally::of).unwrap_or_default()
    }

    /// Where the host list has no weights, each host weighs 1.
    pub fn weighted(&self, question: usize) -> AgentTally<f64> {
        let weights =
            self.weights.get(question).map(|cells| cells.map(|row| row.map(|units| units as f64 / WEIGHT_UNITS)));
        let hosts = || self.hosts.get(question).map(|cells| cells.map(|row| row.map(|hosts| hosts as f64)));
        weights.or_else(hosts).as_ref().map(AgentTally::of).unwrap_or_default()
    }

    pub fn operator(&self, place: usize) -> [u64; 4] {
        self.operators.get(place).copied().unwrap_or_default()
    }

    fn make_room(&mut self, questions: usize, weighted: usize, operators: usize) {
        if self.hosts.is_empty() {
            self.hosts.resize(questions, Cells::default());
            self.weights.resize(weighted, Cells::default());
            self.operators.resize(operators, [0; 4]);
        }
    }
}

/// The first host, in the order of the tables, that shows something.
#[derive(Clone, Default)]
pub struct Example {
    group: Vec<u8>,
    pub origin: Vec<u8>,
    pub line: Option<u32>,
    pub text: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Cited {
    pub hosts: u64,
    pub occurrences: u64,
    pub example: Example,
}

impl Cited {
    /// One worker sees all origins of a group, and in order.
    fn count_host(&mut self, group: &[u8], example: impl FnOnce() -> Example) {
        if self.hosts == 0 || *group < *self.example.group {
            self.example = Example { group: group.into(), ..example() };
        }
        self.hosts += 1;
    }

    fn add(&mut self, other: Self) {
        if self.hosts == 0 || other.hosts > 0 && other.example.group < self.example.group {
            self.example = other.example;
        }
        self.hosts += other.hosts;
        self.occurrences += other.occurrences;
    }
}

pub struct Tally {
    pub strata: Vec<Stratum>,
    /// Origins with a 2xx body.
    pub files: u64,
    pub with_signals: u64,
    pub violations: Vec<Cited>,
    /// By question: the hosts whose verdict differs from that under the first dialect.
    pub disagreements: Vec<Cited>,
    /// By question: listed URLs that are allowed, disallowed, unknown and invalid.
    pub urls: Vec<[u64; 4]>,
    /// Hosts and lines.
    pub(super) known_directives: [[u64; 2]; Key::KNOWN.len()],
}

impl Tally {
    pub(super) fn new(questions: &Questions, strata: &Strata) -> Self {
        Self {
            strata: vec![Stratum::default(); strata.names.len()],
            files: 0,
            with_signals: 0,
            violations: vec![Cited::default(); Violation::ALL.len()],
            disagreements: vec![Cited::default(); questions.count()],
            urls: vec![[0; 4]; questions.count()],
            known_directives: Default::default(),
        }
    }

    pub fn hosts(&self) -> u64 {
        self.strata[0].hosts()
    }

    pub(super) fn count_host(
        &mut self,
        judge: &Judge,
        member_of: &[usize],
        weight: f64,
        strata: &Strata,
        questions: &Questions,
    ) {
        let (dialects, weighted) = (questions.dialects.len(), if strata.is_weighted { questions.count() } else { 0 });
        for &stratum in member_of {
            let stratum = &mut self.strata[stratum];
            stratum.make_room(questions.count(), weighted, strata.operators.len() * dialects);
            stratum.outcomes[judge.outcome as usize] += 1;
            for (cells, ruling) in stratum.hosts.iter_mut().zip(&judge.rulings) {
                cells[Ground::of(ruling) as usize][ruling.verdict as usize] += 1;
            }
            for (cells, ruling) in stratum.weights.iter_mut().zip(&judge.rulings) {
                cells[Ground::of(ruling) as usize][ruling.verdict as usize] += (weight * WEIGHT_UNITS) as u128;
            }
            if judge.rulings.iter().all(|ruling| matches!(ruling.verdict, Verdict::Allowed | Verdict::Partial)) {
                continue;
            }
            for (counts, (_, agents)) in stratum.operators.chunks_mut(dialects).zip(&strata.operators) {
                for (dialect, counts) in counts.iter_mut().enumerate() {
                    let rulings = || agents.iter().map(|agent| &judge.rulings[agent * dialects + dialect]);
                    let blocks =
                        |ruling: &Ruling| ruling.verdict == Verdict::Disallowed && matches!(ruling.why, Why::Groups(_));
                    let by_name = rulings().any(|ruling| blocks(ruling) && ruling.why != Why::Groups(Basis::Wildcard));
                    let unknown = rulings().any(|ruling| ruling.verdict == Verdict::Unknown);
                    add_each(counts, &[rulings().any(blocks), rulings().all(blocks), by_name, unknown].map(u64::from));
                }
            }
        }
    }

    pub(super) fn note_disagreements(&mut self, judge: &Judge, questions: &Questions, group: &[u8], origin: &[u8]) {
        let dialects = questions.dialects.len();
        if dialects == 1 {
            return;
        }
        for (rulings, cited) in judge.rulings.chunks(dialects).zip(self.disagreements.chunks_mut(dialects)) {
            for (_, cited) in rulings.iter().zip(cited).filter(|(ruling, _)| ruling.verdict != rulings[0].verdict) {
                cited.count_host(group, || Example { origin: origin.into(), ..Example::default() });
            }
        }
    }

    /// Counts one file, and returns the kinds of violation that it has.
    pub(super) fn count_findings<'t>(
        &mut self,
        findings: &[Finding],
        group: &[u8],
        origin: &[u8],
        text: impl Fn(&Finding) -> &'t [u8],
    ) -> impl Iterator<Item = Violation> {
        const _: () = assert!(Violation::ALL.len() <= 64);
        self.files += 1;
        let mut kinds = 0_u64;
        for finding in findings {
            let (cited, bit) = (&mut self.violations[finding.violation as usize], 1 << finding.violation as u32);
            cited.occurrences += 1;
            if kinds & bit == 0 {
                cited.count_host(group, || Example {
                    origin: origin.into(),
                    line: finding.line,
                    text: text(finding).into(),
                    group: vec![],
                });
            }
            kinds |= bit;
        }
        simd::ones(kinds).map(|kind| Violation::ALL[kind])
    }

    pub(super) fn add(&mut self, other: Self) {
        for (total, part) in self.strata.iter_mut().zip(&other.strata) {
            total.make_room(part.hosts.len(), part.weights.len(), part.operators.len());
            add_each(&mut total.outcomes, &part.outcomes);
            add_each(total.hosts.as_flattened_mut().as_flattened_mut(), part.hosts.as_flattened().as_flattened());
            add_each(total.weights.as_flattened_mut().as_flattened_mut(), part.weights.as_flattened().as_flattened());
            add_each(total.operators.as_flattened_mut(), part.operators.as_flattened());
        }
        self.files += other.files;
        self.with_signals += other.with_signals;
        self.violations.iter_mut().zip(other.violations).for_each(|(total, part)| total.add(part));
        self.disagreements.iter_mut().zip(other.disagreements).for_each(|(total, part)| total.add(part));
        add_each(self.urls.as_flattened_mut(), other.urls.as_flattened());
        add_each(self.known_directives.as_flattened_mut(), other.known_directives.as_flattened());
    }
}
