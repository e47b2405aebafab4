//! The paths that are tried on every origin.

use super::urls::decision_cells;
use crate::{
    address::request_path,
    robots::{Dialect, Path, ROBOTS_PATH, Sieve, Verdict, spell_request},
    survey::{Judge, Questions, Table, add_each, output::Sheets},
    table::{Format, Rows},
};

/// By dialect: each path as that dialect compares it.
type Spellings = [Vec<Vec<u8>>; Dialect::ALL.len()];

pub(super) fn spell(paths: &[(u64, Vec<u8>)], questions: &Questions) -> Spellings {
    Dialect::ALL.map(|dialect| {
        let spell = |(_, path): &(u64, Vec<u8>)| spell_request(&request_path(path), dialect).into_owned();
        paths.iter().filter(|_| questions.dialects.contains(&dialect)).map(spell).collect()
    })
}

pub(super) struct TriedPaths<'a> {
    cells: Vec<Box<[u8]>>,
    by_dialect: [Spelt<'a>; Dialect::ALL.len()],
}

/// The paths as one dialect compares them.
struct Spelt<'a> {
    paths: Vec<Path<'a>>,
    sieves: Vec<Sieve>,
}

impl<'a> TriedPaths<'a> {
    pub fn new(given: &[(u64, Vec<u8>)], spellings: &'a Spellings, format: Format) -> Self {
        let prepare = |spellings: &'a Vec<Vec<u8>>| {
            let paths: Vec<_> = spellings.iter().map(|path| Path::new(path)).collect();
            Spelt { sieves: paths.chunks(Sieve::PATHS).map(Sieve::new).collect(), paths }
        };
        let cells = given.iter().map(|(_, path)| Rows::prepare(format, |rows| rows.text(path))).collect();
        Self { cells, by_dialect: spellings.each_ref().map(prepare) }
    }

    /// Leaves in `refused` the paths that a policy of the open origin disallows.
    fn find_refused(&self, place: usize, judge: &mut Judge, refused: &mut Vec<usize>) {
        let policy = judge.policies[place];
        let Spelt { paths, sieves } = &self.by_dialect[policy.dialect as usize];
        refused.clear();
        for (first, sieve) in (0..).step_by(Sieve::PATHS).zip(sieves) {
            for index in sieve.suspects(judge.robots.reading(policy.dialect), policy.id).map(|index| first + index) {
                // A verdict on the whole host covers every path but that of the file itself.
                let is_allowed = match policy.verdict {
                    Verdict::Disallowed if !paths[index].bytes.starts_with(ROBOTS_PATH) => false,
                    _ => judge.try_path(place, &paths[index]),
                };
                refused.extend((!is_allowed).then_some(index));
            }
        }
    }

    /// The rows of `host_paths` for the open origin.
    pub fn write_each(&self, origin: &[u8], judge: &mut Judge, questions: &Questions, sheets: &mut Sheets) {
        for (index, cell) in self.cells.iter().enumerate() {
            for place in 0..judge.policies.len() {
                judge.try_path(place, &self.by_dialect[judge.policies[place].dialect as usize].paths[index]);
            }
            sheets.add(Table::HostPaths, |rows| {
                for (ruling, question) in judge.rulings.iter().zip(&questions.cells) {
                    decision_cells(
                        rows.formatted(origin).formatted(cell).formatted(question),
                        questions,
                        judge,
                        ruling,
                    )
                    .end();
                }
            });
        }
    }
}

/// How often one question's paths were not allowed. Most are, so those are not counted.
#[derive(Clone, Default)]
struct Refusals {
    unknown: u64,
    every_path: u64,
    /// By path; empty until it is needed.
    some_paths: Vec<u64>,
}

pub(super) struct PathTally {
    by_question: Vec<Refusals>,
    /// By policy of the open origin: the paths that it disallows.
    refused: Vec<Vec<usize>>,
    /// By question: how many paths the open origin allows, and how many it disallows.
    counts: Vec<[u64; 2]>,
}

impl PathTally {
    pub fn new(questions: &Questions) -> Self {
        Self {
            by_question: vec![Refusals::default(); questions.count()],
            refused: Vec::new(),
            counts: vec![[0; 2]; questions.count()],
        }
    }

    /// Tries every path once under each policy, and returns the counts for each question.
    pub fn try_all(&mut self, tried: &TriedPaths, judge: &mut Judge) -> &[[u64; 2]] {
        let total = tried.cells.len();
        if total == 0 {
            return &self.counts;
        }
        self.refused.resize_with(self.refused.len().max(judge.policies.len()), Vec::new);
        for (place, refused) in self.refused.iter_mut().enumerate().take(judge.policies.len()) {
            tried.find_refused(place, judge, refused);
        }
        for ((ruling, tally), counts) in judge.rulings.iter().zip(&mut self.by_question).zip(&mut self.counts) {
            let refused = ruling.policy.map(|place| &self.refused[place][..]);
            let count = refused.map_or(if ruling.verdict == Verdict::Disallowed { total } else { 0 }, <[usize]>::len);
            *counts = [(total - count) as u64, count as u64];
            match refused {
                None if ruling.verdict == Verdict::Unknown => (tally.unknown, *counts) = (tally.unknown + 1, [0; 2]),
                _ if count == total => tally.every_path += 1,
                Some(refused @ [_, ..]) => {
                    tally.some_paths.resize(total, 0);
                    refused.iter().for_each(|&index| tally.some_paths[index] += 1);
                }
                _ => {}
            }
        }
        &self.counts
    }

    pub fn add(&mut self, other: &Self) {
        for (total, part) in self.by_question.iter_mut().zip(&other.by_question) {
            total.unknown += part.unknown;
            total.every_path += part.every_path;
            total.some_paths.resize(total.some_paths.len().max(part.some_paths.len()), 0);
            add_each(&mut total.some_paths, &part.some_paths);
        }
    }

    pub fn write(&self, tried: &TriedPaths, hosts: u64, questions: &Questions, sheets: &mut Sheets) {
        for (index, cell) in tried.cells.iter().enumerate() {
            sheets.add(Table::Paths, |rows| {
                for (tally, question) in self.by_question.iter().zip(&questions.cells) {
                    let disallowed = tally.every_path + tally.some_paths.get(index).unwrap_or(&0);
                    rows.formatted(cell)
                        .formatted(question)
                        .integers([hosts - disallowed - tally.unknown, disallowed, tally.unknown])
                        .end();
                }
            });
        }
    }
}
