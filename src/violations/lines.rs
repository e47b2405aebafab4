//! Faults that show within one line.

use super::{Findings, Violation};
use crate::{
    address::is_absolute_url,
    robots::{ByteClasses, Key, Line, LineKind, Run, Tokens, crawl_delay, is_escape, outside_token},
    signals, simd,
};

pub(super) fn check(tokens: &Tokens, found: &mut Findings) {
    for Run { number, first: line, .. } in tokens.runs().filter(|run| !is_ordinary(tokens, run.first)) {
        let mut note = |is_found, violation| found.note(is_found, violation, number);
        if line.classes.any(ByteClasses::NON_ASCII) {
            note(str::from_utf8(tokens.whole(line)).is_err(), Violation::InvalidUtf8);
            note(has_unicode_space(tokens.directive(line)), Violation::UnicodeSpace);
        }
        note(line.classes.any(ByteClasses::CONTROL), Violation::ControlCharacter);
        note(line.is_too_long(), Violation::LineTooLong);
        match line.kind {
            LineKind::Blank | LineKind::Comment => {}
            LineKind::Unparsable => note(true, Violation::UnparsableLine),
            LineKind::Directive(Key::Unknown) => note(true, Violation::UnknownDirective),
            LineKind::Directive(key) => check_directive(key, line, tokens.value(line), note),
        }
    }
}

/// Whether a line is one of the many that plainly have no fault.
#[inline]
fn is_ordinary(tokens: &Tokens, line: &Line) -> bool {
    let is_plain = line.classes == ByteClasses::NOTHING && !line.misspelt && !line.missing_colon && !line.is_too_long();
    is_plain
        && match line.kind {
            LineKind::Directive(Key::Allow | Key::Disallow) => tokens.value(line).starts_with(b"/"),
            kind => matches!(kind, LineKind::Blank | LineKind::Comment),
        }
}

#[inline]
fn check_directive(key: Key, line: &Line, value: &[u8], mut note: impl FnMut(bool, Violation)) {
    note(line.missing_colon, Violation::MissingColon);
    note(line.misspelt, Violation::MisspeltKey);
    match key {
        Key::Allow | Key::Disallow => check_pattern(value, line.classes, note),
        Key::UserAgent if value.is_empty() => note(true, Violation::EmptyAgent),
        Key::UserAgent if value != b"*" && simd::holds(value, outside_token) => {
            let has_more_than_digits = simd::holds(value, |lanes| outside_token(lanes) & lanes.outside(b'0', b'9'));
            note(true, if has_more_than_digits { Violation::AgentNotAToken } else { Violation::DigitInAgent });
        }
        Key::CrawlDelay => note(crawl_delay(value).is_none(), Violation::BadCrawlDelay),
        Key::Sitemap => note(!is_absolute_url(value), Violation::BadSitemap),
        _ => note(signals::KEYS.contains(&key) && signals::parse(key, value).is_faulty, Violation::BadSignal),
    }
}

#[inline]
fn check_pattern(pattern: &[u8], classes: ByteClasses, mut note: impl FnMut(bool, Violation)) {
    let Some((_, but_last)) = pattern.split_last() else { return };
    if !matches!(pattern[0], b'/' | b'*') {
        let first_word = pattern.split(u8::is_ascii_whitespace).next().unwrap_or_default();
        note(true, if is_absolute_url(first_word) { Violation::PatternIsUrl } else { Violation::PatternNotAPath });
    }
    if classes.any(ByteClasses::SPACE | ByteClasses::DOLLAR | ByteClasses::ESCAPE) {
        note(memchr::memchr2(b' ', b'\t', pattern).is_some(), Violation::SpaceInPattern);
        note(but_last.contains(&b'$'), Violation::DollarInsidePattern);
        note(memchr::memchr_iter(b'%', pattern).any(|at| !is_escape(&pattern[at..])), Violation::BadPercentEscape);
    }
}

fn has_unicode_space(text: &[u8]) -> bool {
    let is_space = |c: char| !c.is_ascii() && c.is_whitespace() || matches!(c, '\u{200B}' | '\u{2060}' | '\u{FEFF}');
    text.utf8_chunks().any(|chunk| chunk.valid().contains(is_space))
}
