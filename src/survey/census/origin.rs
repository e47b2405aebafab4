//! The rows and the counts of one origin.

use super::{Worker, signals, strata::Membership};
use crate::{
    address::key::Variant,
    corpus::{Body, Fetch, Outcome},
    robots::{Key, Kind, ROBOTS_PATH},
    signal,
    survey::{
        Table,
        drive::UrlCounts,
        output::Sheets,
        site::{Site, Unit},
    },
    table::Rows,
};

/// What `hosts` says about a file.
#[derive(Clone, Copy)]
struct Facts {
    groups: u64,
    rules: u64,
    sitemaps: u64,
}

impl Worker<'_> {
    pub(super) fn unit(&mut self, site: &Site, unit: &Unit, counts: &UrlCounts, sheets: &mut Sheets) {
        let (plan, fetch) = (self.plan, unit.fetch.map(|fetch| &site.fetches[0][fetch]));
        let listed_host = unit.listed.map_or(Variant::BARE, |(variant, _)| variant).origin(site.group);
        let origin = fetch.map_or(&listed_host, |fetch| &fetch.origin);
        self.origin.clear();
        origin.push_text(&mut self.origin);
        self.cells[0].clear().text(&self.origin);
        self.judge.open(fetch.map(|fetch| &fetch.ending));

        let membership = Membership::of(unit.listed.map_or(&[], |(_, rows)| rows), plan.strata, &mut self.member_of);
        self.tally.count_host(&self.judge, &self.member_of, membership.weight, plan.strata, plan.questions);
        self.tally.note_disagreements(&self.judge, plan.questions, site.group, &self.origin);
        self.verdicts(unit.fetch, counts, sheets);

        let body = fetch.and_then(|fetch| fetch.ending.body.ok());
        self.scratch.clear();
        let facts = body.map(|body| self.examine(&body, site.group, sheets));
        sheets.add(Table::Hosts, |rows| {
            rows.formatted(self.cells[0].bytes()).text(&origin.host).text(origin.domain().unwrap_or_default());
            rows.word(self.judge.outcome.name());
            fetch_cells(rows, fetch, &mut self.origin);
            rows.integer(body.map(|body| body.size.into())).integer(facts.map(|facts| facts.groups));
            rows.integer(facts.map(|facts| facts.rules)).integer(facts.map(|facts| facts.sitemaps)).word(&self.scratch);
            rows.exact(body.map(|body| hex(body.hash)).as_ref().map(|digits| &digits[..]));
            rows.text(fetch.map_or(&[][..], |fetch| fetch.source));
            if unit.listed.is_some() {
                rows.text(&listed_host.host)
                    .integer(membership.rank)
                    .text(membership.categories.join(";"))
                    .real(membership.weight);
            }
            rows.end();
        });
    }

    fn verdicts(&mut self, fetch: Option<usize>, counts: &UrlCounts, sheets: &mut Sheets) {
        let (questions, [origin, answer]) = (self.plan.questions, &mut self.cells);
        let (origin, mut last) = (origin.bytes(), None);
        let tried = self.paths.try_all(&self.plan.paths, &mut self.judge);
        let listed = fetch.and_then(|fetch| counts.get(fetch * questions.count()..)).unwrap_or_default();
        sheets.add(Table::Verdicts, |rows| {
            for (question, ruling) in self.judge.rulings.iter().enumerate() {
                let ([allowed, disallowed], more) = (tried[question], listed.get(question).unwrap_or(&[0; 2]));
                let cells =
                    (ruling.verdict, ruling.host_why(), ruling.crawl_delay, [allowed + more[0], disallowed + more[1]]);
                // Most agents get the answer of the one before.
                if last.replace(cells) != Some(cells) {
                    answer.clear().formatted(questions.answer_cells(cells.0, cells.1)).real(cells.2).integers(cells.3);
                }
                rows.formatted(origin).formatted(&questions.cells[question]).formatted(answer.bytes()).end();
            }
        });
        if sheets.has(Table::HostPaths) {
            self.plan.paths.write_each(origin, &mut self.judge, questions, sheets);
        }
    }

    /// Counts the file's violations, names and directives, and leaves the ids of its violations in `scratch`.
    fn examine(&mut self, body: &Body, group: &[u8], sheets: &mut Sheets) -> Facts {
        let (robots, origin) = (&self.judge.robots, self.cells[0].bytes());
        let findings = self.checker.check(robots, body.content_type);
        for violation in
            self.tally.count_findings(findings, group, &self.origin, |finding| finding.text(robots, body.content_type))
        {
            self.scratch.extend_from_slice(violation.describe().id.as_bytes());
            self.scratch.push(b';');
        }
        self.scratch.pop();
        if sheets.has(Table::Findings) {
            for finding in findings {
                sheets.add(Table::Findings, |rows| {
                    rows.formatted(origin).integer(finding.line.map(u64::from));
                    rows.word(finding.violation.describe().id).text(finding.text(robots, body.content_type)).end();
                });
            }
        }
        if self.judge.outcome == Outcome::Html {
            return Facts { groups: 0, rules: 0, sitemaps: 0 };
        }
        for (name, verdict) in robots.reading(self.plan.questions.dialects[0]).names() {
            self.names.add(name, |counts| {
                counts[0] += 1;
                counts[1 + verdict as usize] += 1;
            });
        }
        self.count_directives();
        let (robots, origin) = (&self.judge.robots, self.cells[0].bytes());
        let tokens = robots.tokens();
        if signal::KEYS.iter().any(|&key| tokens.count(key) > 0) {
            self.tally.with_signals += 1;
            signals::write(robots, origin, sheets);
        }
        if sheets.has(Table::Sitemaps) {
            for (_, line) in tokens.lines().filter(|(_, line)| line.kind == Kind::Directive(Key::Sitemap)) {
                sheets.add(Table::Sitemaps, |rows| rows.formatted(origin).text(tokens.value(line)).end());
            }
        }
        Facts {
            groups: robots.standard().group_count() as u64,
            rules: tokens.count(Key::Allow) + tokens.count(Key::Disallow),
            sitemaps: tokens.count(Key::Sitemap),
        }
    }

    fn count_directives(&mut self) {
        let tokens = self.judge.robots.tokens();
        for ([hosts, occurrences], count) in self.tally.known_directives.iter_mut().zip(tokens.well_spelt()) {
            *hosts += u64::from(count > 0);
            *occurrences += u64::from(count);
        }
        let mut keys: Vec<_> = tokens.oddly_keyed().map(|line| tokens.key(line).to_ascii_lowercase()).collect();
        keys.sort_unstable();
        for same in keys.chunk_by(PartialEq::eq) {
            self.directives.add(&same[0], |counts| {
                counts[0] += 1;
                counts[1] += same.len() as u64;
            });
        }
    }
}

/// Adds the cells `status`, `fetched_at` and `final_url`. `origin` is the origin's text, which this uses up.
fn fetch_cells(rows: &mut Rows, fetch: Option<&Fetch>, origin: &mut Vec<u8>) {
    rows.integer(fetch.map(|fetch| fetch.ending.status.into()).filter(|&status| status != 0));
    rows.time(fetch.and_then(|fetch| fetch.fetched_at));
    match fetch {
        Some(fetch) if fetch.ending.url.is_empty() && !fetch.variant.is_bare() => {
            origin.extend_from_slice(ROBOTS_PATH);
            rows.text(origin)
        }
        _ => rows.text(fetch.map_or(&[][..], |fetch| fetch.ending.url)),
    };
}

fn hex(number: u64) -> [u8; 16] {
    std::array::from_fn(|place| b"0123456789abcdef"[(number >> (60 - 4 * place)) as usize & 15])
}
