//! What the path of a file says about its host and its date.

use std::borrow::Cow;

use super::{DumpOptions, name_dates};
use crate::{
    address::{Address, Origin, is_ip_address},
    io::strip_ending,
    time::Time,
};

/// These endings make a dotted name that of a file and not of a host.
const FILE_ENDINGS: &str = "txt json jsonl ndjson csv tsv parquet warc wacz arc wet wat cdx cdxj idx tar tgz gz zst xz bz2 \
    log html htm xml yaml yml toml ini cfg pdf doc docx xls xlsx png jpg jpeg gif svg ico css js bin dat db bak tmp crc md5 \
    sha256 old orig";
/// These top-level domains are also common endings of files.
const AMBIGUOUS_ENDINGS: [&str; 4] = [".md", ".py", ".sh", ".zip"];
const RESERVED_ENDINGS: [&str; 6] = [".example", ".test", ".invalid", ".localhost", ".internal", ".local"];

/// A file that is named for a host.
pub(super) struct HostFile {
    pub origin: Origin<'static>,
    pub date: Option<Time>,
    /// If this is false, the name counts as a host only if the file holds a directive.
    pub is_certain: bool,
}

fn uncompressed(path: &[u8]) -> &[u8] {
    strip_ending(path, &[".gz", ".zst", ".xz", ".bz2"]).unwrap_or(path)
}

fn strip_start<'a>(name: &'a [u8], starts: &[&str]) -> Option<&'a [u8]> {
    starts.iter().find_map(|start| {
        let (head, rest) = name.split_at_checked(start.len())?;
        head.eq_ignore_ascii_case(start.as_bytes()).then_some(rest)
    })
}

/// Splits a path before its last part.
fn split_last(path: &[u8]) -> (&[u8], &[u8]) {
    memchr::memrchr2(b'/', b'\\', path).map_or((b"", path), |slash| (&path[..slash], &path[slash + 1..]))
}

/// Whether the name promises rows.
pub(super) fn is_table(path: &[u8]) -> bool {
    let name = split_last(uncompressed(path)).1;
    name.starts_with(b"part-")
        || strip_ending(name, &[".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet"]).is_some()
}

/// The host is in the last part of the path that holds more than a date and the word `robots`.
pub(super) fn host_file(path: &[u8], options: &DumpOptions) -> Option<HostFile> {
    if let Some(pattern) = &options.name_pattern {
        return pattern.host_file(path).or_else(|| pattern.host_file(uncompressed(path)));
    }
    let path = uncompressed(path);
    let (mut above, name) = split_last(path);
    let decoded: Cow<[u8]> = percent_encoding::percent_decode(name).into();
    let mut part = Part::of(strip_ending(&decoded, &[".txt"]).unwrap_or(&decoded));
    let (is_bare_name, mut below) = (part.host.len() == name.len(), path.len());
    while part.host.iter().all(u8::is_ascii_digit) && !above.is_empty() {
        let (rest, folder) = split_last(above);
        (below, above, part) = (above.len(), rest, Part::of(folder));
    }
    let scheme = part.scheme.or_else(|| scheme_in(split_last(above.strip_suffix(b"/").unwrap_or(above)).1));
    let origin = origin_of(scheme, part.host)?;
    let is_ambiguous = is_bare_name && strip_ending(&origin.host, &AMBIGUOUS_ENDINGS).is_some();
    let date = name_dates::last_in(&path[below..]).or(part.date).or_else(|| name_dates::last_in(above));
    Some(HostFile { is_certain: has_known_suffix(&origin) && !is_ambiguous, origin, date })
}

/// One part of a path, taken apart.
struct Part<'a> {
    scheme: Option<&'static str>,
    host: &'a [u8],
    date: Option<Time>,
}

impl<'a> Part<'a> {
    /// Strips dates, a scheme and the word `robots` from both ends, in whatever order they come.
    fn of(host: &'a [u8]) -> Self {
        const BEFORE: [&str; 4] = ["robots.txt_", "robots.txt-", "robots_", "robots-"];
        const AFTER: [&str; 8] =
            ["_robots.txt", "-robots.txt", ".robots.txt", "/robots.txt", "_robots", "-robots", ".robots", "/robots"];
        let mut part = Self { scheme: None, host, date: None };
        loop {
            let (name, marks) = (part.host, b"_-.:/ ");
            let trimmed = |rest: &'a [u8]| {
                let rest = &rest[rest.iter().take_while(|byte| marks.contains(byte)).count()..];
                &rest[..rest.len() - rest.iter().rev().take_while(|byte| marks.contains(byte)).count()]
            };
            // Digits before a dot are the first label of a host.
            let is_outermost =
                |at: &std::ops::Range<usize>| at.end == name.len() || at.start == 0 && name[at.end] != b'.';
            let rest = if ["robots", "robots.txt"].iter().any(|word| name.eq_ignore_ascii_case(word.as_bytes())) {
                b""
            } else if let Some(rest) = strip_ending(name, &AFTER).or_else(|| strip_start(name, &BEFORE)) {
                rest
            } else if let Some(rest) = strip_start(name, &["https_", "https:", "http_", "http:"]) {
                part.scheme = scheme_in(&name[..name.len() - rest.len() - 1]);
                rest
            } else if let Some((date, at)) = name_dates::all_in(name).find(|(_, at)| is_outermost(at)) {
                part.date = Some(date);
                if at.start == 0 { &name[at.end..] } else { &name[..at.start] }
            } else {
                return part;
            };
            part.host = trimmed(rest);
        }
    }
}

fn scheme_in(name: &[u8]) -> Option<&'static str> {
    let name = name.strip_suffix(b":").unwrap_or(name);
    ["http", "https"].into_iter().find(|scheme| name.eq_ignore_ascii_case(scheme.as_bytes()))
}

/// A port may follow `:` or `_`.
fn origin_of(scheme: Option<&str>, authority: &[u8]) -> Option<Origin<'static>> {
    let mut text = scheme.map(|scheme| format!("{scheme}://").into_bytes()).unwrap_or_default();
    text.extend_from_slice(authority);
    if let Some(last) = text.iter_mut().rfind(|byte| !byte.is_ascii_digit()).filter(|last| **last == b'_') {
        *last = b':';
    }
    let Address { origin, rest } = Address::parse_loosely(&text).ok()?;
    let (_, ending) = str::from_utf8(&origin.host).ok()?.rsplit_once('.')?;
    // The URL standard would read `2024` and `1.5` as IP addresses.
    let dots = authority.iter().filter(|&&byte| byte == b'.').count();
    let is_host = if is_ip_address(&origin.host) {
        dots == 3
    } else {
        let is_registrable =
            !origin.host.contains(&b'_') || origin.domain().is_some_and(|domain| !domain.contains(&b'_'));
        is_registrable && (has_known_suffix(&origin) || !FILE_ENDINGS.split(' ').any(|known| known == ending))
    };
    (is_host && rest.is_empty()).then(|| origin.into_owned())
}

/// Whether the host is an IP address, or ends in a public suffix or a reserved name.
fn has_known_suffix(origin: &Origin) -> bool {
    is_ip_address(&origin.host)
        || strip_ending(&origin.host, &RESERVED_ENDINGS).is_some()
        || psl::suffix(&origin.host).is_some_and(|suffix| suffix.is_known())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_name_hosts_and_dates() {
        for (path, right) in [
            ("./a/Example.com", "example.com"),
            ("example.com.txt.gz", "example.com"),
            ("example.com-robots.txt", "example.com"),
            ("x/example.com_443/robots.txt", "https://example.com"),
            ("example.com:8080", "http://example.com:8080"),
            ("192.0.2.1_80.txt", "http://192.0.2.1"),
            ("http_www.a.example_robots.txt", "http://www.a.example"),
            ("https___a.example_8443_robots.txt", "https://a.example:8443"),
            ("https%3A%2F%2Fa.example%2Frobots.txt", "https://a.example"),
            ("https/a.example/robots.txt", "https://a.example"),
            ("robots_a.example_20240131.txt", "a.example 2024-01-31T00:00:00Z"),
            ("2023-01-01/a.example/2024/01/31/robots.txt", "a.example 2024-01-31T00:00:00Z"),
            ("crawl-2024-01-31/a.example.txt", "a.example 2024-01-31T00:00:00Z"),
            ("a.example/robots-20240131120000.txt", "a.example 2024-01-31T12:00:00Z"),
            ("20240131.example.com.txt", "20240131.example.com"),
            ("example.zip/robots.txt", "example.zip"),
            ("notes.md", "notes.md?"),
            ("intranet.corp", "intranet.corp?"),
            ("crawl_a.example", ""),
            ("notes.txt", ""),
            ("2024.txt", ""),
            ("1.5.txt", ""),
            ("photo.jpg", ""),
            ("robots.txt", ""),
        ] {
            let describe = |file: HostFile| {
                let date = file.date.map(|date| format!(" {}", crate::time::text(date))).unwrap_or_default();
                format!("{}{}{date}", file.origin, if file.is_certain { "" } else { "?" })
            };
            assert_eq!(
                host_file(path.as_bytes(), &DumpOptions::default()).map(describe).unwrap_or_default(),
                right,
                "{path}"
            );
        }
    }
}
