//! The rows and the counts about the text of one host's file: violations, names, directives, signals and sitemaps.

use super::{Worker, counts::Example};
use crate::{
    corpus::Outcome,
    evaluate::Evaluation,
    robots::{Key, LineKind},
    signals,
    tables::{
        Label, RowBuffers, Table, Text,
        schema::{FindingRow, SignalRow, SitemapRow},
    },
    violations::{Finding, shortened},
};

impl Worker<'_> {
    /// Returns the finding about the Content-Type, if there is one.
    pub(super) fn file(
        &mut self,
        evaluation: &Evaluation,
        content_type: &[u8],
        prefix: &[u8],
        rows: &mut RowBuffers,
    ) -> Option<Finding> {
        let header_finding = evaluation.header_finding(content_type).filter(|_| self.shared.evaluators.needs.findings);
        let text = |finding: &Finding| {
            if Some(*finding) == header_finding { shortened(content_type) } else { finding.text(&evaluation.robots) }
        };
        self.counts.files += 1;
        for (first, count) in header_finding.map(|finding| (finding, 1)).iter().chain(&evaluation.violations) {
            let example = || Example {
                origin: self.origin.clone(),
                line: first.line,
                text: text(first).into(),
                ..Example::default()
            };
            self.counts.violations[first.violation as usize].count_host(prefix, *count, example);
        }
        let is_listed = rows.has(Table::Findings);
        for finding in header_finding.iter().chain(&evaluation.findings).take_while(|_| is_listed) {
            let violation = finding.violation.describe().id.into();
            rows.push(&FindingRow {
                origin: &self.origin_cell,
                line: finding.line,
                violation,
                text: Text(text(finding)),
            });
        }
        if evaluation.outcome != Outcome::Html {
            self.count_words(evaluation, rows);
            self.write_lines(evaluation, rows);
        }
        header_finding
    }

    fn count_words(&mut self, evaluation: &Evaluation, rows: &RowBuffers) {
        let robots = &evaluation.robots;
        for (name, verdict) in
            robots.rule_set(self.shared.analysis.questions.dialects[0]).names().take_while(|_| rows.has(Table::Names))
        {
            self.names.add(name, |counts| {
                counts[0] += 1;
                counts[1 + verdict as usize] += 1;
            });
        }
        for ([hosts, occurrences], count) in self.counts.known_directives.iter_mut().zip(robots.tokens().well_spelt()) {
            *hosts += u64::from(count > 0);
            *occurrences += u64::from(count);
        }
        for (key, count) in &evaluation.odd_keys {
            self.directives
                .add(key, |[hosts, occurrences]| (*hosts, *occurrences) = (*hosts + 1, *occurrences + count));
        }
    }

    fn write_lines(&mut self, evaluation: &Evaluation, rows: &mut RowBuffers) {
        let (origin, tokens) = (&self.origin_cell, evaluation.robots.tokens());
        self.counts.with_signals += u64::from(signals::KEYS.iter().any(|&key| tokens.count(key) > 0));
        for statement in &evaluation.statements {
            rows.push(&SignalRow {
                origin,
                agent: Label(&statement.agent),
                directive: statement.directive.name().into(),
                path: Text(&statement.path),
                key: statement.key.into(),
                value: Text(&statement.value),
                scope: <&str>::from(statement.scope).into(),
            });
        }
        if rows.has(Table::Sitemaps) {
            for (_, line) in tokens.lines().filter(|(_, line)| line.kind == LineKind::Directive(Key::Sitemap)) {
                rows.push(&SitemapRow { origin, sitemap: Text(tokens.value(line)) });
            }
        }
    }
}
