//! `--name-pattern`: a user's own description of how files are named for their hosts.

use std::{fmt, str::FromStr};

use super::{name_dates, names::HostFile};
use crate::address::Address;

/// Matching backtracks, so both the pattern and the part of a path that it sees are kept small.
const MOST_WILDCARDS: usize = 3;
const LONGEST_MATCH: usize = 1024;

#[derive(Clone, Debug)]
pub struct NamePattern(String);

#[derive(Clone, Copy, Default)]
struct Fields<'a> {
    scheme: &'a [u8],
    host: &'a [u8],
    port: &'a [u8],
    date: &'a [u8],
}

impl FromStr for NamePattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rest = ["{host}", "{date}", "{scheme}", "{port}"]
            .iter()
            .fold(text.to_owned(), |rest, field| rest.replacen(field, "", 1));
        if !text.contains("{host}") || rest.contains(['{', '}']) || rest.matches('*').count() > MOST_WILDCARDS {
            return Err(
                "give a pattern with {host}, and perhaps {date}, {scheme}, {port} and up to three *, as in {date}/{host}.txt",
            );
        }
        Ok(Self(text.into()))
    }
}

impl fmt::Display for NamePattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl NamePattern {
    /// The pattern must match the last parts of `path` whole.
    pub(super) fn host_file(&self, path: &[u8]) -> Option<HostFile> {
        let slashes = self.0.matches('/').count();
        let starts = (0..path.len()).rev().take(LONGEST_MATCH).filter(|&at| at == 0 || path[at - 1] == b'/');
        let fields =
            starts.skip(slashes).take(3).find_map(|at| matches(self.0.as_bytes(), &path[at..], Fields::default()))?;
        let Fields { scheme, host, port, date } = fields;
        let mark = |field: &[u8], mark: &'static [u8]| if field.is_empty() { &b""[..] } else { mark };
        let text = [scheme, mark(scheme, b"://"), host, mark(port, b":"), port].concat();
        let origin = Address::parse_typed(&text).ok()?.origin.into_owned();
        Some(HostFile { origin, date: name_dates::at_start(date).map(|(time, _)| time), is_certain: true })
    }
}

fn matches<'a>(pattern: &[u8], text: &'a [u8], fields: Fields<'a>) -> Option<Fields<'a>> {
    let token_length = if pattern.starts_with(b"{") { memchr::memchr(b'}', pattern)? + 1 } else { 1 };
    let Some((token, rest)) = pattern.split_at_checked(token_length) else { return text.is_empty().then_some(fields) };
    if !matches!(token, [b'{', ..] | b"*") {
        return matches(rest, text.strip_prefix(token)?, fields);
    }
    let longest = if token == b"{date}" { 20 } else { text.iter().take(255).take_while(|&&byte| byte != b'/').count() };
    (0..=longest.min(text.len())).find_map(|length| {
        let (value, text) = text.split_at(length);
        let fields = match token {
            b"*" => fields,
            b"{host}" if value.contains(&b'.') => Fields { host: value, ..fields },
            b"{scheme}" if matches!(value, b"http" | b"https") => Fields { scheme: value, ..fields },
            b"{port}" if length > 0 && value.iter().all(u8::is_ascii_digit) => Fields { port: value, ..fields },
            b"{date}" if name_dates::at_start(value).is_some_and(|(_, read)| read == length) => {
                Fields { date: value, ..fields }
            }
            _ => return None,
        };
        matches(rest, text, fields)
    })
}
