//! The registry of violations, and the checks that find them in a parsed file.

mod lines;
mod records;
mod registry;
mod repeats;
mod rules;

pub use registry::{Class, Description, Violation};

use crate::robots::{ByteOrderMark, Robots};

/// One occurrence of a violation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    /// Counted from 1; none for the file as a whole.
    pub line: Option<u32>,
    pub violation: Violation,
}

impl Finding {
    /// The finding about the Content-Type header, if there is one. It is the only finding that the body does not decide.
    pub fn of_content_type(content_type: &[u8]) -> Option<Self> {
        let media_type = content_type.split(|&byte| byte == b';').next().unwrap_or_default().trim_ascii();
        let is_plain = media_type.is_empty() || media_type.eq_ignore_ascii_case(b"text/plain");
        (!is_plain).then_some(Self { line: None, violation: Violation::WrongContentType })
    }

    /// The offending line, shortened to fit a table cell. A finding about the whole file has none.
    pub fn text<'a>(&self, robots: &'a Robots) -> &'a [u8] {
        self.line.map_or(b"", |line| shortened(robots.tokens().whole(robots.tokens().line(line)).trim_ascii()))
    }
}

/// At most 200 bytes of `text`, cut between two characters.
pub fn shortened(text: &[u8]) -> &[u8] {
    let starts_character = |&end: &usize| text.get(end).is_none_or(|byte| byte & 0xC0 != 0x80);
    &text[..(197..=200).rev().find(starts_character).unwrap_or(200).min(text.len())]
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    #[inline]
    fn note(&mut self, is_found: bool, violation: Violation, line: impl Into<Option<u32>>) {
        if is_found {
            self.0.push(Finding { line: line.into(), violation });
        }
    }
}

/// Checks file after file with the same buffers.
#[derive(Default)]
pub struct Checker {
    findings: Findings,
    records: Vec<records::RecordLines>,
    rules: rules::Scratch,
}

impl Checker {
    /// Returns every finding in the body, in the order of the file.
    pub fn check(&mut self, robots: &Robots) -> &[Finding] {
        let (tokens, found) = (robots.tokens(), &mut self.findings);
        found.0.clear();
        if robots.is_html() {
            found.note(true, Violation::HtmlPage, None);
            return &found.0;
        }
        found.note(tokens.mark == Some(ByteOrderMark::Utf16), Violation::Utf16, None);
        found.note(tokens.mark == Some(ByteOrderMark::Utf8), Violation::ByteOrderMark, None);
        found.note(tokens.too_large, Violation::TooLarge, None);
        lines::check(tokens, found);
        records::check(robots, &mut self.records, found);
        rules::check(robots.standard(), &self.records, &mut self.rules, found);
        found.0.sort_unstable();
        found.0.dedup();
        &found.0
    }
}
