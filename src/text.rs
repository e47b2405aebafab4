//! Text from the outside, made safe to show and plain to read.

use std::fmt::Write;

/// `bytes` with everything that a terminal could obey, and invalid UTF-8, written as `\xNN`.
pub fn printable(bytes: &[u8]) -> String {
    escape_controls(bytes, &['\t'])
}

/// The same, but with its line ends.
pub fn printable_lines(bytes: &[u8]) -> String {
    escape_controls(bytes, &['\t', '\n', '\r'])
}

fn escape_controls(bytes: &[u8], kept: &[char]) -> String {
    if !crate::simd::holds(bytes, |lanes| lanes.outside(b' ', b'~')) {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    let mut text = String::with_capacity(bytes.len());
    let escape = |text: &mut String, bytes: &[u8]| bytes.iter().for_each(|byte| _ = write!(text, "\\x{byte:02X}"));
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            let reorders = matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
            if c.is_control() && !kept.contains(&c) || reorders {
                escape(&mut text, c.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                text.push(c);
            }
        }
        escape(&mut text, chunk.invalid());
    }
    text
}

pub fn shown(path: &std::path::Path) -> String {
    printable(path.as_os_str().as_encoded_bytes())
}

/// The start of `bytes`, in backquotes, for a message.
pub fn quoted(bytes: &[u8]) -> String {
    let shown = &bytes[..bytes.len().min(120)];
    format!("`{}{}`", printable(shown), if shown.len() < bytes.len() { "..." } else { "" })
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 host`, `2,000 hosts`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `part` of `whole` in percent, to one decimal. A share of nothing is `n/a`.
pub fn percent(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole.max(1) as f64 {
        _ if whole == 0 => "n/a".into(),
        share if part > 0 && share < 0.05 => "<0.1%".into(),
        share => format!("{share:.1}%"),
    }
}

/// Returns `a, b or c`, where `word` is `or`.
pub fn listed(items: impl Iterator<Item = String>, word: &str) -> String {
    let mut items: Vec<_> = items.collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} {word} {last}", items.join(", ")) }
}

pub fn hex(number: u64) -> [u8; 16] {
    std::array::from_fn(|place| b"0123456789abcdef"[(number >> (60 - 4 * place)) as usize & 15])
}
