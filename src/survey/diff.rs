//! The survey of `diff`: what changed between an old and a new corpus.

use anyhow::Result;

use super::{
    Judge, Material, Output, Per, Questions, Ruling, Table, Why, add_each,
    drive::{Surveyor, UrlCounts, drive},
    output::Sheets,
    site::Site,
};
use crate::{
    address::key::{NO_HOST, Variant},
    corpus::{Ending, Outcome},
    lists::UrlRow,
    robots::{Basis, Kind, Verdict},
};

/// What a side says, as `transitions` counts it. The first three are the verdicts that can change.
pub const STATES: [&str; 5] = ["allowed", "partial", "disallowed", "unknown", "unreachable"];
const EXAMPLES: usize = 10;

fn state(verdict: Verdict, ruling: &Ruling) -> usize {
    if ruling.why == Why::Outcome(Outcome::Unreachable) { 4 } else { verdict as usize }
}

pub fn is_change(old: usize, new: usize) -> bool {
    old != new && old.max(new) < Verdict::Unknown as usize
}

/// What changed for one question.
#[derive(Clone, Default)]
pub struct Transitions {
    /// By old and new state: the hosts, and those of them with an empty or HTML body on a side.
    pub hosts: [[[u64; 2]; STATES.len()]; STATES.len()],
    /// Hosts that began to disallow it by name, leaving out the doubtful; and the first of them, each after its group.
    pub newly_named: u64,
    pub examples: Vec<(Vec<u8>, Vec<u8>)>,
    pub urls: u64,
}

impl Transitions {
    /// The hosts whose transition `is_counted`: the sure ones, and the doubtful.
    pub fn count(&self, is_counted: impl Fn(usize, usize) -> bool) -> [u64; 2] {
        let pairs = (0..STATES.len()).flat_map(|old| (0..STATES.len()).map(move |new| (old, new)));
        let cells = pairs.filter(|&(old, new)| is_counted(old, new)).map(|(old, new)| self.hosts[old][new]);
        cells.fold([0; 2], |[sure, doubtful], [all, unsure]| [sure + all - unsure, doubtful + unsure])
    }

    fn keep_first_examples(&mut self) {
        self.examples.sort();
        self.examples.truncate(EXAMPLES);
    }

    fn add(&mut self, other: Self) {
        add_each(self.hosts.as_flattened_mut().as_flattened_mut(), other.hosts.as_flattened().as_flattened());
        self.newly_named += other.newly_named;
        self.urls += other.urls;
        self.examples.extend(other.examples);
        self.keep_first_examples();
    }
}

struct Worker<'a> {
    questions: &'a Questions,
    paths: &'a [(u64, Vec<u8>)],
    judges: [Judge<'a>; 2],
    transitions: Vec<Transitions>,
    origin: Vec<u8>,
}

/// Fills `changes`, `url_changes` and `transitions`, and returns the transitions by question.
pub fn compare(material: &Material, questions: &Questions, output: &Output) -> Result<Vec<Transitions>> {
    let none = || vec![Transitions::default(); questions.count()];
    let hire = || Worker {
        questions,
        paths: material.paths,
        judges: [Judge::new(questions), Judge::new(questions)],
        transitions: none(),
        origin: vec![],
    };
    let mut total = none();
    for worker in drive(material, questions.count(), output, hire)? {
        total.iter_mut().zip(worker.transitions).for_each(|(total, part)| total.add(part));
    }
    output.fill(|sheets| {
        for (transitions, question) in total.iter().zip(&questions.cells) {
            sheets.add(Table::Transitions, |rows| {
                for (old, new) in (0..STATES.len()).flat_map(|old| (0..STATES.len()).map(move |new| (old, new))) {
                    let ([hosts, doubtful], changed) = (transitions.hosts[old][new], u64::from(is_change(old, new)));
                    rows.formatted(question)
                        .word(STATES[old])
                        .word(STATES[new])
                        .integers([hosts, hosts * changed, doubtful * changed])
                        .end();
                }
            });
        }
        Ok(())
    })?;
    Ok(total)
}

impl Surveyor for Worker<'_> {
    fn answer_urls(&mut self, site: &Site, _: &mut UrlCounts, sheets: &mut Sheets) {
        for (variant, records) in site.urls_by_origin().filter(|_| site.group != NO_HOST) {
            for (corpus, judge) in self.judges.iter_mut().enumerate() {
                site.open_for_urls(corpus, variant, judge);
            }
            let mut text = Vec::new();
            let origin_length = site.origin_text(variant, &mut text);
            for row in records.iter().map(UrlRow::of) {
                self.compare_url(row.line, row.url(&mut text, origin_length), row.rest, sheets);
            }
        }
    }

    fn judge_hosts(&mut self, site: &Site, _: &UrlCounts, sheets: &mut Sheets) {
        for (variant, fetches) in self.pairs(site) {
            site.origin_text(variant, &mut self.origin);
            let endings = [0, 1].map(|corpus| site.ending(corpus, fetches[corpus]));
            self.judges.iter_mut().zip(endings).for_each(|(judge, ending)| judge.open(ending));
            self.compare_host(site.group, endings, sheets);
            for (line, path) in self.paths {
                self.compare_url(*line, &[&self.origin, &path[..]].concat(), path, sheets);
            }
        }
    }
}

impl Worker<'_> {
    /// Each origin to compare, with its fetch on either side.
    fn pairs(&mut self, site: &Site) -> Vec<(Variant, [Option<usize>; 2])> {
        let variant = |corpus: usize, fetch: usize| site.fetches[corpus][fetch].variant;
        if site.per == Per::Origin && site.listed.is_none() {
            let mut variants: Vec<_> = site.fetches.iter().flatten().map(|fetch| fetch.variant).collect();
            variants.sort();
            variants.dedup();
            let pairs: Vec<_> =
                variants.into_iter().map(|variant| (variant, [0, 1].map(|corpus| site.own(corpus, variant)))).collect();
            // A bare host that the other side knows under a scheme has been compared there.
            let is_spare = |&(own, fetches): &(Variant, [Option<usize>; 2])| {
                let stands_in = |(other, its): &(Variant, [Option<usize>; 2])| {
                    *other != own && (0..2).any(|at| its[at].is_some() && its[at] == fetches[at])
                };
                own.is_bare() && fetches.contains(&None) && pairs.iter().any(stands_in)
            };
            return pairs.iter().filter(|pair| !is_spare(pair)).copied().collect();
        }
        let [old, new] = [0, 1].map(|corpus| site.units(corpus, &mut self.judges[corpus]));
        let pair = |at: usize| {
            let fetches = [&old, &new].map(|units| units.get(at).and_then(|unit| unit.fetch));
            let captured = fetches[1].map(|fetch| variant(1, fetch)).or(fetches[0].map(|fetch| variant(0, fetch)));
            (captured.or_else(|| Some(old.get(at)?.listed?.0)).unwrap_or(Variant::BARE), fetches)
        };
        (0..old.len().max(new.len())).map(pair).collect()
    }

    fn compare_host(&mut self, group: &[u8], endings: [Option<&Ending>; 2], sheets: &mut Sheets) {
        let [old, new] = &self.judges;
        // An empty file or a web page is more often a failed fetch than a decision.
        let is_doubtful = self.judges.iter().any(|judge| match judge.outcome {
            Outcome::NoRules => judge.robots.tokens().lines().all(|(_, line)| line.kind == Kind::Blank),
            outcome => outcome == Outcome::Html,
        });
        for (question, (before, after)) in old.rulings.iter().zip(&new.rulings).enumerate() {
            let (from, to, tally) =
                (state(before.verdict, before), state(after.verdict, after), &mut self.transitions[question]);
            tally.hosts[from][to][0] += 1;
            tally.hosts[from][to][1] += u64::from(is_doubtful);
            if !is_change(from, to) {
                continue;
            }
            if after.verdict == Verdict::Disallowed
                && matches!(after.why, Why::Groups(Basis::Named | Basis::Fallback))
                && !is_doubtful
            {
                tally.newly_named += 1;
                tally.examples.push((group.into(), self.origin.clone()));
                tally.keep_first_examples();
            }
            sheets.add(Table::Changes, |rows| {
                rows.text(&self.origin).formatted(&self.questions.cells[question]).word(STATES[from]).word(STATES[to]);
                rows.word(before.why.name()).word(after.why.name()).word(old.outcome.name()).word(new.outcome.name());
                let size = |ending: Option<&Ending>| Some(u64::from(ending?.body.ok()?.size));
                rows.integer(size(endings[0])).integer(size(endings[1])).end();
            });
        }
    }

    fn compare_url(&mut self, line: u64, url: &[u8], rest: &[u8], sheets: &mut Sheets) {
        self.judges.iter_mut().for_each(|judge| judge.try_url(rest));
        sheets.add_for_line(Table::UrlChanges, line, url, |rows| {
            for (question, cells) in self.questions.cells.iter().enumerate() {
                let [from, to] = self
                    .judges
                    .each_ref()
                    .map(|judge| state(judge.decision(&judge.rulings[question]).0, &judge.rulings[question]));
                if is_change(from, to) {
                    self.transitions[question].urls += 1;
                    rows.integer((line > 0).then_some(line))
                        .text(url)
                        .formatted(cells)
                        .word(STATES[from])
                        .word(STATES[to])
                        .end();
                }
            }
        });
    }
}
