//! One robots.txt: tokens, groups, patterns, dialects and verdicts. No I/O.

mod agent;
mod byte_classes;
mod dialect;
mod escape;
mod groups;
mod key;
mod matcher;
mod pattern;
mod prefilter;
mod rule;
mod rule_set;
mod token;
mod verdict;

pub use agent::{AgentNames, outside_token};
pub use byte_classes::ByteClasses;
pub use dialect::Dialect;
pub use escape::{is_escape, may_be_encoded, spell_request};
pub use groups::{CrawlDelay, crawl_delay};
pub use key::Key;
pub use matcher::{DecidingRule, Matcher};
pub use pattern::Pattern;
pub use prefilter::PathPrefilter;
pub use rule::{Path, Rule};
pub use rule_set::{GroupChoice, PolicyId, RuleSet};
pub use token::{ByteOrderMark, Line, LineKind, Run, SIZE_LIMIT, Tokens};
pub use verdict::{GroupBasis, StepBudget, Verdict};

pub const ROBOTS_PATH: &[u8] = b"/robots.txt";

/// A parsed file under each dialect. Parsing the next file reuses every buffer.
#[derive(Default)]
pub struct Robots {
    tokens: Tokens,
    /// What Google's parser sees of a UTF-16 file, which it does not decode.
    undecoded: Tokens,
    rule_sets: [RuleSet; Dialect::ALL.len()],
}

impl Robots {
    /// Reads `body` under `dialects`, and always under the standard, which decides the outcome.
    pub fn parse(&mut self, body: &[u8], dialects: &[Dialect]) {
        self.read(body, dialects, true);
    }

    /// Does the same, but without `judges_host` the rule sets only answer about URLs.
    pub fn read(&mut self, body: &[u8], dialects: &[Dialect], judges_host: bool) {
        self.tokens.read(body, true);
        for dialect in Dialect::ALL {
            if dialect != Dialect::Rfc9309 && !dialects.contains(&dialect) {
                continue;
            }
            let mut tokens = &self.tokens;
            if dialect == Dialect::Google && tokens.mark == Some(ByteOrderMark::Utf16) {
                self.undecoded.read(body, false);
                tokens = &self.undecoded;
            }
            self.rule_sets[dialect as usize].read(tokens, dialect, judges_host);
        }
    }

    /// Returns the rules of `body` for a caller that keeps them. This parsed file only lends its buffers, and is of no use afterwards.
    pub fn rules_for_urls(&mut self, body: &[u8], dialect: Dialect) -> RuleSet {
        self.tokens.read(body, dialect != Dialect::Google);
        self.rule_sets[0].for_urls(&self.tokens, dialect)
    }

    pub fn tokens(&self) -> &Tokens {
        &self.tokens
    }

    pub fn rule_set(&self, dialect: Dialect) -> &RuleSet {
        &self.rule_sets[dialect as usize]
    }

    pub fn standard(&self) -> &RuleSet {
        self.rule_set(Dialect::Rfc9309)
    }

    /// A line as its author wrote it, without its comment.
    pub fn directive(&self, dialect: Dialect, line: u32) -> &[u8] {
        let undecoded = dialect == Dialect::Google && self.tokens.mark == Some(ByteOrderMark::Utf16);
        let tokens = if undecoded { &self.undecoded } else { &self.tokens };
        tokens.directive(tokens.line(line))
    }

    /// Roughly how much memory the parsed file holds.
    pub fn heap_bytes(&self) -> usize {
        let rule_sets: usize = self.rule_sets.iter().map(RuleSet::heap_bytes).sum();
        self.tokens.heap_bytes() + self.undecoded.heap_bytes() + rule_sets
    }

    pub fn has_groups(&self) -> bool {
        self.standard().group_count() > 0
    }

    /// A web page served in place of a robots.txt.
    pub fn is_html(&self) -> bool {
        !self.has_groups() && self.tokens.opens_with_markup
    }
}

pub fn heap_bytes<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}

/// A range of items in a buffer that the holder of the span knows.
#[derive(Clone, Copy, Default, Debug)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    const EMPTY: Self = Self { start: 0, end: 0 };

    pub fn new(start: usize, end: usize) -> Self {
        // The size limit keeps every buffer far below 4 GiB.
        Self { start: start as u32, end: end as u32 }
    }

    pub fn of<T>(self, items: &[T]) -> &[T] {
        &items[self.start as usize..self.end as usize]
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}
