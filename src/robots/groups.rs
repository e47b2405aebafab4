//! Lines to groups: which names share which rules.

use memchr::memrchr;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    ByteClasses, Dialect, Key, Line, LineKind, PolicyId, Rule, Run, Span, Tokens, agent, escape, heap_bytes,
    rule::RuleShape,
};

const FEW_WILD_RULES: usize = 3;

/// One User-agent line that names someone.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub hash: u64,
    /// In lower case.
    pub name: Span,
    pub line: u32,
    pub group: u32,
    pub crawl_delay: Option<CrawlDelay>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CrawlDelay {
    pub seconds: f64,
    pub line: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    pub rules: Span,
    pub allows: bool,
    pub disallows: bool,
    /// The policy of the names that have this group alone.
    pub policy: Option<PolicyId>,
}

#[derive(Clone, Default)]
pub(super) struct Groups {
    /// The text, which holds most patterns as they stand, and after it the names and the other patterns.
    pub bytes: Vec<u8>,
    pub members: Vec<Member>,
    pub groups: Vec<Group>,
    pub rules: Vec<Rule>,
    /// More than a few rules have text after a wildcard.
    pub has_many_wild_rules: bool,
}

#[derive(PartialEq)]
enum Section {
    Outside,
    Names,
    Rules,
}

impl Groups {
    pub fn heap_bytes(&self) -> usize {
        heap_bytes(&self.bytes) + heap_bytes(&self.members) + heap_bytes(&self.groups) + heap_bytes(&self.rules)
    }

    pub fn read(&mut self, tokens: &Tokens, dialect: Dialect) {
        self.bytes.clear();
        self.bytes.extend_from_slice(tokens.text());
        self.members.clear();
        self.groups.clear();
        self.rules.clear();

        let mut place = Section::Outside;
        let mut first_without_delay = 0;
        for run @ Run { number, first: line, .. } in tokens.runs() {
            let kind = match line.kind {
                LineKind::Directive(Key::Unknown | Key::DisallowAiTraining | Key::AllowAiTraining)
                    if dialect == Dialect::Google =>
                {
                    LineKind::Directive(Key::by_prefix(tokens.key(line)))
                }
                kind => kind,
            };
            match kind {
                LineKind::Directive(Key::UserAgent) => {
                    if place != Section::Names {
                        let rules = Span::new(self.rules.len(), self.rules.len());
                        self.groups.push(Group { rules, ..Group::default() });
                        (place, first_without_delay) = (Section::Names, self.members.len());
                    }
                    self.add_member(agent::name_in(tokens.value(line), dialect), number);
                }
                _ if place == Section::Outside => {}
                LineKind::Directive(key @ (Key::Allow | Key::Disallow)) => {
                    place = Section::Rules;
                    self.add_rules(tokens.text(), key == Key::Allow, &run, dialect);
                }
                LineKind::Directive(Key::CrawlDelay) => {
                    if let Some(seconds) = crawl_delay(tokens.value(line)) {
                        let delay = Some(CrawlDelay { seconds, line: number });
                        self.members[first_without_delay..].iter_mut().for_each(|member| member.crawl_delay = delay);
                        first_without_delay = self.members.len();
                    }
                }
                LineKind::Blank if dialect == Dialect::FirstMatch => place = Section::Outside,
                _ => {}
            }
        }
        self.has_many_wild_rules = self.rules.iter().filter(|rule| rule.has_pairs()).nth(FEW_WILD_RULES).is_some();
    }

    fn add_member(&mut self, name: &[u8], line: u32) {
        if !name.is_empty() {
            let start = self.bytes.len();
            self.bytes.extend(name.iter().map(u8::to_ascii_lowercase));
            let (hash, name) = (xxh3_64(&self.bytes[start..]), Span::new(start, self.bytes.len()));
            self.members.push(Member { hash, name, line, group: self.groups.len() as u32 - 1, crawl_delay: None });
        }
    }

    #[inline(always)]
    fn add_rules(&mut self, text: &[u8], allow: bool, run: &Run, dialect: Dialect) {
        let before = self.rules.len();
        self.add_rule(text, allow, run.first, run.number, dialect);
        if dialect == Dialect::Google && allow {
            run.numbered_followers().for_each(|(number, line)| self.add_rule(text, allow, line, number, dialect));
        } else {
            let shape = RuleShape { allow, anchored: false };
            self.rules.extend(
                run.numbered_followers().map(|(number, line)| Rule::new(text, line.value, shape, number, dialect)),
            );
        }
        let (added, Some(group)) = (&self.rules[before..], self.groups.last_mut()) else { return };
        group.rules.end = self.rules.len() as u32;
        // Only the first may differ from the others, by being an empty Disallow.
        for rule in added.first().into_iter().chain(added.last()) {
            group.allows |= rule.allow;
            group.disallows |= !rule.allow;
        }
    }

    #[inline(always)]
    fn add_rule(&mut self, text: &[u8], allow: bool, line: &Line, number: u32, dialect: Dialect) {
        let value = line.value.of(text);
        if allow && value.is_empty() {
            return;
        }
        let shape = RuleShape { allow: allow || value.is_empty(), anchored: false };
        if escape::is_plain(line.classes) {
            self.rules.push(Rule::new(text, line.value, shape, number, dialect));
        } else {
            let (pattern, anchored) = value.strip_suffix(b"$").map_or((value, false), |pattern| (pattern, true));
            self.add_normalised(pattern, RuleShape { anchored, ..shape }, number, dialect);
        }
        if dialect == Dialect::Google
            && allow
            && let Some(slash) = memrchr(b'/', value)
            && value[slash..].starts_with(b"/index.htm")
        {
            self.add_normalised(&value[..=slash], RuleShape { anchored: true, ..shape }, number, dialect);
        }
    }

    fn add_normalised(&mut self, pattern: &[u8], shape: RuleShape, line: u32, dialect: Dialect) {
        // Google leaves these raw in a pattern but never sees them raw in a URL.
        let is_raw = |&byte: &u8| ByteClasses::byte(byte).any(ByteClasses::SPACE | ByteClasses::CONTROL);
        if dialect == Dialect::Google && pattern.iter().any(is_raw) {
            return;
        }
        let start = self.bytes.len();
        escape::push_pattern(pattern, dialect, &mut self.bytes);
        self.rules.push(Rule::new(&self.bytes, Span::new(start, self.bytes.len()), shape, line, dialect));
    }
}

/// The seconds of a Crawl-delay: digits with at most one decimal point.
pub fn crawl_delay(value: &[u8]) -> Option<f64> {
    let plain = value.iter().all(|&byte| byte.is_ascii_digit() || byte == b'.');
    str::from_utf8(value).ok().filter(|_| plain)?.parse().ok().filter(|seconds: &f64| seconds.is_finite())
}
