//! The counts of a census that are not broken down by stratum.

use crate::{
    analysis::{Provenance, add_each},
    evaluate::Questions,
    robots::Key,
    violations::Violation,
};

/// The first host, in the order of the tables, that shows something.
#[derive(Clone, Default)]
pub struct Example {
    pub(super) prefix: Vec<u8>,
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
    /// One worker sees all origins with one prefix, and sees them in order.
    #[inline]
    pub(super) fn count_host(&mut self, prefix: &[u8], occurrences: u64, example: impl FnOnce() -> Example) {
        if self.hosts == 0 || *prefix < *self.example.prefix {
            self.example = Example { prefix: prefix.into(), ..example() };
        }
        self.hosts += 1;
        self.occurrences += occurrences;
    }

    fn add(&mut self, other: Self) {
        if self.hosts == 0 || other.hosts > 0 && other.example.prefix < self.example.prefix {
            self.example = other.example;
        }
        self.hosts += other.hosts;
        self.occurrences += other.occurrences;
    }
}

pub struct Counts {
    /// The hosts that answered with a body.
    pub files: u64,
    pub with_signals: u64,
    pub violations: Vec<Cited>,
    /// For each question, the hosts whose verdict differs from that under the first dialect.
    pub disagreements: Vec<Cited>,
    /// For each question, the listed URLs with each `UrlVerdict`.
    pub urls: Vec<[u64; 4]>,
    pub provenance: Provenance,
    /// For each known key, the hosts and the lines that spell it properly.
    pub(super) known_directives: [[u64; 2]; Key::KNOWN.len()],
}

impl Counts {
    pub(super) fn new(questions: &Questions) -> Self {
        Self {
            files: 0,
            with_signals: 0,
            violations: vec![Cited::default(); Violation::ALL.len()],
            disagreements: vec![Cited::default(); questions.count()],
            urls: vec![[0; 4]; questions.count()],
            provenance: Provenance::default(),
            known_directives: Default::default(),
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.files += other.files;
        self.with_signals += other.with_signals;
        self.violations.iter_mut().zip(other.violations).for_each(|(total, part)| total.add(part));
        self.disagreements.iter_mut().zip(other.disagreements).for_each(|(total, part)| total.add(part));
        self.provenance.add(other.provenance);
        add_each(self.urls.as_flattened_mut(), other.urls.as_flattened());
        add_each(self.known_directives.as_flattened_mut(), other.known_directives.as_flattened());
    }
}
