//! The rows and the counts of one host.

use super::{Worker, counts::Example, urls::answer_cells};
use crate::{
    address::key::Variant,
    analysis::{
        join::UrlCounts,
        site::{Site, Subject, evaluate},
        strata::Membership,
        tally::{count_profile, push_profile},
    },
    corpus::Resolution,
    evaluate::{Evaluated, Evaluation, HostAnswer, UrlMatcher},
    lists::weight_of,
    robots::{Key, ROBOTS_PATH, Verdict},
    tables::{
        Label, OwnText, RowBuffers, Table, Text, Timestamp, Word,
        schema::{HostAnswerCells, HostPathRow, HostRow, ListedHostCells, VerdictRow},
    },
    text::hex,
    violations::Finding,
};

impl Worker<'_> {
    pub(super) fn host(&mut self, site: &Site, subject: Subject, counts: &UrlCounts, rows: &mut RowBuffers) {
        let (history, questions) = (&site.histories[0], self.shared.analysis.questions);
        let chosen = subject.candidates.choose_current(history, &mut self.evaluator);
        let evaluation = evaluate(history, chosen.as_ref(), &mut self.evaluator);
        let (listed_host, listed_rows) = subject.listed.unwrap_or((Variant::BARE, &[]));
        let variant = chosen.as_ref().map_or(listed_host, |chosen| history.variant(chosen.origin));
        site.origin_text(variant, &mut self.origin);
        self.origin_cell.set(&Text(&self.origin));

        let membership = Membership::of(site.prefix, listed_rows, self.shared.strata);
        self.scratch.clear();
        self.shared.strata.each_of(&membership, &evaluation, &mut self.scratch, |key| {
            push_profile(&evaluation, key);
            self.profiles.add(key, |counts| count_profile(counts, membership.weight_units, 1));
        });
        self.note_disagreements(&evaluation, site.prefix);
        let url_counts = chosen.as_ref().and_then(|chosen| counts.by_captured.get(chosen.origin * questions.count()..));
        self.write_verdicts(&evaluation, url_counts.unwrap_or_default(), rows);
        if rows.has(Table::Paths) {
            self.paths.count(&evaluation, self.shared.analysis.paths.len() as u64);
        }
        if rows.has(Table::HostPaths) {
            self.write_host_paths(&evaluation, rows);
        }

        let resolution = chosen.as_ref().map(|chosen| &chosen.resolution);
        resolution.inspect(|resolution| self.counts.provenance.count(resolution));
        let file = resolution.and_then(|it| it.file.ok());
        file.inspect(|file| self.contents.count(0, &evaluation, file.size, 1));
        let header_finding = file.and_then(|file| self.file(&evaluation, file.content_type, site.prefix, rows));
        if !rows.has(Table::Hosts) {
            return;
        }
        if subject.listed.is_some() {
            self.listed_cells.set(&ListedHostCells {
                listed_host: Text(&listed_host.origin(site.prefix).host),
                rank: membership.rank,
                category: Label(membership.category.as_bytes()),
                weight: Some(weight_of(membership.weight_units)),
            });
        }
        self.write_host(site, variant, resolution, &evaluation, header_finding, rows);
    }

    fn write_host(
        &mut self,
        site: &Site,
        variant: Variant,
        resolution: Option<&Resolution>,
        evaluation: &Evaluation,
        header_finding: Option<Finding>,
        rows: &mut RowBuffers,
    ) {
        let (origin, file, final_url) =
            (variant.origin(site.prefix), resolution.and_then(|it| it.file.ok()), &mut self.origin);
        match resolution.map(|it| &it.final_address) {
            Some(None) if !variant.is_bare() => final_url.extend_from_slice(ROBOTS_PATH),
            address => {
                final_url.clear();
                address.into_iter().flatten().for_each(|address| address.push_text(final_url));
            }
        }
        // The finding about the header is the first in the registry that a file with other findings can have.
        let findings = header_finding.iter().chain(evaluation.violations.iter().map(|(first, _)| first));
        self.scratch.clear();
        for finding in findings {
            self.scratch.extend_from_slice(finding.violation.describe().id.as_bytes());
            self.scratch.push(b';');
        }
        self.scratch.pop();
        let (hash, template) = (file.map(|file| hex(file.hash)), evaluation.template.map(|it| hex(it.fingerprint)));
        let count = |keys: &[Key]| file.map(|_| evaluation.lines_with(keys));
        let row = HostRow {
            origin: &self.origin_cell,
            host: Text(&origin.host),
            domain: Text(origin.domain().unwrap_or_default()),
            outcome: evaluation.outcome.name().into(),
            status: resolution.map(|it| it.status.into()).filter(|&status| status != 0),
            fetched_at: Timestamp(resolution.and_then(|it| it.fetched_at)),
            final_url: Text(final_url),
            bytes: file.map(|file| file.size),
            groups: file.map(|_| evaluation.robots.standard().group_count() as u64),
            rules: count(&[Key::Allow, Key::Disallow]),
            sitemaps: count(&[Key::Sitemap]),
            violations: Word(&self.scratch),
            body_hash: OwnText(hash.as_ref().map(|digits| &digits[..])),
            source: Label(resolution.map_or(b"", |it| it.source.as_bytes())),
            template: OwnText(template.as_ref().map(|digits| &digits[..])),
            generator: evaluation.template.unwrap_or_default().generator.name().into(),
        };
        rows.add(Table::Hosts, |rows| rows.push_with(&row, &self.listed_cells));
    }

    fn write_verdicts(&mut self, evaluation: &Evaluation, url_counts: &[[u64; 3]], rows: &mut RowBuffers) {
        let (paths, mut last) = (self.shared.analysis.paths.len() as u64, None);
        rows.add(Table::Verdicts, |rows| {
            for (index, (answer, question)) in evaluation.answers.iter().zip(&self.shared.question_cells).enumerate() {
                let urls = url_counts.get(index).unwrap_or(&[0; 3]);
                // Most agents get the answer of the one before.
                if last.replace((answer, urls)) != Some((answer, urls)) {
                    let [allowed, disallowed] = path_counts(evaluation, answer, paths);
                    self.answer_cells.set(&HostAnswerCells {
                        verdict: answer.verdict.name().into(),
                        basis: answer.basis().name().into(),
                        crawl_delay: answer.crawl_delay.map(|delay| delay.seconds),
                        urls_allowed: allowed + urls[0],
                        urls_disallowed: disallowed + urls[1],
                        closed: answer.is_closed,
                    });
                }
                rows.push(&VerdictRow { origin: &self.origin_cell, question, answer: &self.answer_cells });
            }
        });
    }

    fn write_host_paths(&self, evaluation: &Evaluated, rows: &mut RowBuffers) {
        let (analysis, mut matcher) = (self.shared.analysis, UrlMatcher::new(evaluation.clone()));
        for path in analysis.paths {
            matcher.try_url(&path.text, &analysis.questions.dialects);
            for (index, question) in self.shared.question_cells.iter().enumerate() {
                rows.push(&HostPathRow {
                    origin: &self.origin_cell,
                    path: Label(&path.text),
                    question,
                    answer: answer_cells(matcher.answer(index)),
                });
            }
        }
    }

    fn note_disagreements(&mut self, evaluation: &Evaluation, prefix: &[u8]) {
        let dialects @ 2.. = self.shared.analysis.questions.dialects.len() else { return };
        for (answers, cited) in evaluation.answers.chunks(dialects).zip(self.counts.disagreements.chunks_mut(dialects))
        {
            for (_, cited) in answers.iter().zip(cited).filter(|(answer, _)| answer.verdict != answers[0].verdict) {
                cited.count_host(prefix, 1, || Example { origin: self.origin.clone(), ..Example::default() });
            }
        }
    }
}

/// Returns how many of the tried paths are allowed, and how many are disallowed.
fn path_counts(evaluation: &Evaluation, answer: &HostAnswer, paths: u64) -> [u64; 2] {
    match (answer.policy.map(|policy| evaluation.policies[policy as usize].refused_paths), answer.verdict) {
        (Some(refused), _) => [paths - refused, refused],
        (None, Verdict::Allowed) => [paths, 0],
        (None, Verdict::Disallowed) => [0, paths],
        (None, _) => [0, 0],
    }
}
