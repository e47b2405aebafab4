//! Counts of what files hold: their templates, their patterns and their sizes. A census is the case of a single period.

use anyhow::Result;
use hashbrown::HashSet;

use super::{
    Analysis, add_each,
    tally::{blocks_in, push_profile},
};
use crate::{
    evaluate::Evaluation,
    robots::Key,
    sort::{Counter, Fields, Sorter, each_ranked, each_total},
    tables::{
        OwnText, RowBuffers, Table, Text,
        schema::{DistributionRow, EncodedQuestion, PatternRow, TemplateRow},
    },
    templates::Generator,
    text::hex,
};

const MOST_TEMPLATES: usize = 100;
/// A trend follows only this many patterns, since it has a row for each in every period.
const MOST_PATTERNS: usize = 1000;
const MEASURES: [&str; 4] = ["bytes", "groups", "rules", "crawl_delay"];
/// Where each class of a distribution begins. The last has no end.
const BOUNDS: [u32; 19] =
    [0, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000, 200_000, 500_000];

type Histograms = [[i64; BOUNDS.len()]; MEASURES.len()];

/// What all workers share. Each key ends with a period, and its counts are the change from the period before.
pub(super) struct ContentCounts<'a> {
    analysis: &'a Analysis<'a>,
    /// Before the period come a fingerprint, a generator and a profile.
    templates: Option<Sorter>,
    patterns: Option<Sorter>,
    histograms: parking_lot::Mutex<Vec<Histograms>>,
}

pub(super) struct ContentCounter<'a> {
    shared: &'a ContentCounts<'a>,
    templates: Option<Counter<'a, 1>>,
    patterns: Option<Counter<'a, 3>>,
    histograms: Vec<Histograms>,
    key: Vec<u8>,
}

impl<'a> ContentCounts<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        let sorter =
            |tables: [Table; 2]| analysis.output.has_any(&tables).then(|| Sorter::new(&analysis.output.runtime));
        let (templates, patterns) =
            (sorter([Table::Templates, Table::TemplatesTrend]), sorter([Table::Patterns, Table::PatternsTrend]));
        Self { analysis, templates, patterns, histograms: Default::default() }
    }

    pub fn needs_templates(&self) -> bool {
        self.templates.is_some()
    }

    pub fn counter(&self) -> ContentCounter<'_> {
        let runtime = &self.analysis.output.runtime;
        ContentCounter {
            shared: self,
            templates: self.templates.as_ref().map(|sorter| Counter::new(sorter, runtime)),
            patterns: self.patterns.as_ref().map(|sorter| Counter::new(sorter, runtime)),
            histograms: Vec::new(),
            key: Vec::new(),
        }
    }
}

impl ContentCounter<'_> {
    /// Counts a file of `size` bytes in from this period on, or with a `sign` of -1 counts it out.
    #[inline]
    pub fn count(&mut self, period: usize, evaluation: &Evaluation, size: u32, sign: i64) {
        let (rule_set, key) = (evaluation.robots.standard(), &mut self.key);
        let delay = evaluation.answers[0].crawl_delay.map(|delay| delay.seconds as u32);
        let values = [
            Some(size),
            Some(rule_set.group_count() as u32),
            Some(evaluation.lines_with(&[Key::Allow, Key::Disallow]) as u32),
            delay,
        ];
        self.histograms.resize(self.histograms.len().max(period + 1), Default::default());
        for (classes, value) in self.histograms[period].iter_mut().zip(values) {
            value.inspect(|value| {
                classes[BOUNDS[1..].iter().map(|bound| u32::from(bound <= value)).sum::<u32>() as usize] += sign
            });
        }
        if let Some((counter, template)) = self.templates.as_mut().zip(evaluation.template) {
            key.clear();
            key.extend_from_slice(&template.fingerprint.to_be_bytes());
            key.push(template.generator.0);
            push_profile(evaluation, key);
            key.extend_from_slice(&(period as u32).to_be_bytes());
            counter.add(key, |[hosts]| *hosts = hosts.wrapping_add_signed(sign));
        }
        let Some(counter) = &mut self.patterns else { return };
        let rules = rule_set.rules().flatten().filter(|rule| !rule.is_empty_disallow());
        let rules: HashSet<_> = rules.map(|rule| (rule_set.pattern(rule), rule.anchored, rule.allow)).collect();
        for &(pattern, anchored, allow) in &rules {
            pattern.clone_into(key);
            key.extend(anchored.then_some(b'$').into_iter().chain([0]).chain((period as u32).to_be_bytes()));
            let changes =
                [!allow || !rules.contains(&(pattern, anchored, false)), allow, !allow].map(|it| sign * i64::from(it));
            counter.add(key, |counts| *counts = std::array::from_fn(|at| counts[at].wrapping_add_signed(changes[at])));
        }
    }
}

impl Drop for ContentCounter<'_> {
    fn drop(&mut self) {
        let mut total = self.shared.histograms.lock();
        let periods = total.len().max(self.histograms.len());
        total.resize(periods, Default::default());
        add_each(total.as_flattened_mut().as_flattened_mut(), self.histograms.as_flattened().as_flattened());
    }
}

/// One template or pattern through time. Its first count is that of its hosts.
#[derive(Default)]
struct Series {
    key: Vec<u8>,
    /// Each change is a period, what follows the key, and counts.
    changes: Vec<(usize, Vec<u8>, [u64; 3])>,
    peak: u64,
}

/// Returns the series that have most hosts at their peak. `split` divides a key into that of its series and the rest.
fn commonest<const N: usize>(
    counted: &Sorter,
    analysis: &Analysis,
    most: usize,
    split: impl Fn(&[u8]) -> (&[u8], &[u8]),
    mut visit: impl FnMut(&[u8], u64),
) -> Result<Vec<Series>> {
    let (mut kept, mut open, runtime) = (Vec::<Series>::new(), Series::default(), &analysis.output.runtime);
    let mut close = |open: &mut Series| {
        // Within a period, what leaves comes first, so that no host counts twice.
        open.changes.sort_by_key(|(period, _, counts)| (*period, counts[0].cast_signed()));
        let hosts = open.changes.iter().scan(0_i64, |hosts, change| {
            *hosts += change.2[0].cast_signed();
            Some(*hosts)
        });
        open.peak = hosts.max().unwrap_or(0).max(0) as u64;
        let place = kept.partition_point(|other| other.peak >= open.peak);
        if place < most && open.peak > 0 {
            kept.insert(place, std::mem::take(open));
            kept.truncate(most);
        }
        open.changes.clear();
    };
    each_total(&counted.finish()?.compact(runtime)?, runtime, |key, counts: [u64; N]| {
        let (key, period) = key.split_at(key.len() - size_of::<u32>());
        let (series, rest) = split(key);
        visit(key, counts[0]);
        if series != open.key {
            close(&mut open);
            series.clone_into(&mut open.key);
        }
        let counts = std::array::from_fn(|at| counts.get(at).copied().unwrap_or(0));
        open.changes.push((u32::from_be_bytes(Fields(period).array()) as usize, rest.into(), counts));
        Ok(())
    })?;
    close(&mut open);
    Ok(kept)
}

/// The hosts whose files one generator wrote, and for each question those of them that block by name.
pub struct GeneratorCounts {
    pub name: &'static str,
    pub hosts: u64,
    pub closed_by_name: Vec<u64>,
}

impl ContentCounts<'_> {
    /// Visits the rows of each period in turn, and returns the generators as of the last.
    pub fn each_template(
        &self,
        periods: usize,
        questions: &[EncodedQuestion],
        mut visit: impl FnMut(usize, TemplateRow),
    ) -> Result<Vec<GeneratorCounts>> {
        const KEY_BYTES: usize = size_of::<u64>() + 1;
        let (Some(counted), mut generators) = (&self.templates, Vec::<GeneratorCounts>::new()) else {
            return Ok(Vec::new());
        };
        let templates = commonest::<1>(
            counted,
            self.analysis,
            MOST_TEMPLATES,
            |key| key.split_at(KEY_BYTES),
            |key, hosts| {
                let name = Generator(key[KEY_BYTES - 1]).name();
                let at = generators.iter().position(|it| it.name == name).unwrap_or(generators.len());
                generators.resize_with(generators.len().max(at + 1), || GeneratorCounts {
                    name,
                    hosts: 0,
                    closed_by_name: vec![0; questions.len()],
                });
                generators[at].hosts = generators[at].hosts.wrapping_add(hosts);
                for (count, (_, is_by_name)) in
                    generators[at].closed_by_name.iter_mut().zip(blocks_in(&key[KEY_BYTES..]))
                {
                    *count = count.wrapping_add(if is_by_name { hosts } else { 0 });
                }
            },
        )?;
        let mut states: Vec<_> =
            templates.iter().map(|it| (it.changes.iter().peekable(), 0_u64, vec![0_u64; questions.len()])).collect();
        for period in 0..periods {
            for (Series { key, .. }, (changes, hosts, closed)) in templates.iter().zip(&mut states) {
                while let Some((_, profile, [change, ..])) = changes.next_if(|change| change.0 <= period) {
                    *hosts = hosts.wrapping_add(*change);
                    closed
                        .iter_mut()
                        .zip(blocks_in(profile))
                        .filter(|(_, blocks)| blocks.0)
                        .for_each(|(it, _)| *it = it.wrapping_add(*change));
                }
                let (template, generator) =
                    (hex(u64::from_be_bytes(Fields(key).array())), Generator(key[KEY_BYTES - 1]).name().into());
                for (question, &closed) in questions.iter().zip(&*closed).filter(|_| *hosts > 0) {
                    visit(
                        period,
                        TemplateRow { template: OwnText(Some(&template)), generator, question, hosts: *hosts, closed },
                    );
                }
            }
        }
        Ok(generators)
    }

    /// Writes all patterns of a single period.
    pub fn write_patterns(&mut self, rows: &mut RowBuffers) -> Result<()> {
        let Some(counted) = self.patterns.take() else { return Ok(()) };
        each_ranked(counted, &self.analysis.output.runtime, |key, counts| {
            rows.push(&pattern_row(&key[..key.len() - size_of::<u32>()], counts))
        })
    }

    /// Visits the rows of the commonest patterns, period by period.
    pub fn each_pattern(&self, periods: usize, mut visit: impl FnMut(usize, PatternRow)) -> Result<()> {
        let Some(counted) = &self.patterns else { return Ok(()) };
        let patterns = commonest::<3>(counted, self.analysis, MOST_PATTERNS, |key| (key, b""), |_, _| {})?;
        let mut states: Vec<_> = patterns.iter().map(|it| (it.changes.iter().peekable(), [0_u64; 3])).collect();
        for period in 0..periods {
            for (Series { key, .. }, (changes, counts)) in patterns.iter().zip(&mut states) {
                if let Some((.., change)) = changes.next_if(|change| change.0 <= period) {
                    *counts = std::array::from_fn(|at| counts[at].wrapping_add(change[at]));
                }
                (counts[0] > 0).then(|| visit(period, pattern_row(key, *counts)));
            }
        }
        Ok(())
    }

    pub fn each_class(&self, periods: usize, mut visit: impl FnMut(usize, DistributionRow<'static>)) {
        let (changes, mut total) = (self.histograms.lock(), Histograms::default());
        for period in 0..periods {
            changes.get(period).inspect(|change| add_each(total.as_flattened_mut(), change.as_flattened()));
            for (measure, classes) in MEASURES.into_iter().zip(total) {
                for class in 0..classes.iter().rposition(|&hosts| hosts > 0).map_or(0, |last| last + 1) {
                    let (from, to) = (BOUNDS[class].into(), BOUNDS.get(class + 1).map(|&bound| bound.into()));
                    visit(period, DistributionRow { measure: measure.into(), from, to, hosts: classes[class] as u64 });
                }
            }
        }
    }
}

/// `key` is a pattern and a zero byte.
fn pattern_row(key: &[u8], [hosts, allowed, disallowed]: [u64; 3]) -> PatternRow<'_> {
    PatternRow { pattern: Text(&key[..key.len() - 1]), hosts, allowed, disallowed }
}
