//! URLs as robots.txt sees them: an origin, and a path with its query.

#[cfg(feature = "batch")]
pub mod key;

use std::{borrow::Cow, fmt};

use memchr::{memchr, memrchr};

use crate::{
    robots::{Dialect, ROBOTS_PATH, may_be_encoded, spell_request},
    simd,
};

pub const URL_LIMIT: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scheme {
    /// The capture names only a host, and answers for http and https.
    Any,
    Http,
    Https,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin<'a> {
    /// Lower-case ASCII, without a final dot.
    pub host: Cow<'a, [u8]>,
    pub scheme: Scheme,
    /// 0 for the scheme's default.
    pub port: u16,
}

/// Why some text is not an address.
pub type Fault = &'static str;

impl<'a> Origin<'a> {
    /// Reads `host` or `host:port`. Port 443 means https and any other http.
    pub fn of_host(text: &'a [u8]) -> Result<Self, Fault> {
        let (host, port) = split_authority(text)?;
        Ok(match port {
            None => Self { host, scheme: Scheme::Any, port: 0 },
            Some(port) => Self::new(host, if port == 443 { Scheme::Https } else { Scheme::Http }, Some(port)),
        })
    }

    fn new(host: Cow<'a, [u8]>, scheme: Scheme, port: Option<u16>) -> Self {
        let default = if scheme == Scheme::Https { 443 } else { 80 };
        Self { host, scheme, port: port.filter(|&port| port != default).unwrap_or(0) }
    }

    pub fn into_owned(self) -> Origin<'static> {
        Origin { host: Cow::Owned(self.host.into_owned()), scheme: self.scheme, port: self.port }
    }

    pub fn push_text(&self, out: &mut Vec<u8>) {
        out.extend_from_slice([&b""[..], b"http://", b"https://"][self.scheme as usize]);
        out.extend_from_slice(&self.host);
        if self.port != 0 {
            out.push(b':');
            out.extend_from_slice(itoa::Buffer::new().format(self.port).as_bytes());
        }
    }

    /// Whether `text`, from which this origin was parsed, is what `push_text` writes.
    #[inline]
    pub fn is_spelt_as(&self, text: &[u8]) -> bool {
        let host = text.strip_prefix(b"https://").or_else(|| text.strip_prefix(b"http://"));
        matches!(self.host, Cow::Borrowed(own) if host.is_some_and(|host| host.len() == own.len()))
    }

    /// The registrable domain by the Public Suffix List; none for an IP address.
    #[cfg(feature = "batch")]
    pub fn domain(&self) -> Option<&[u8]> {
        let domain = psl::domain(&self.host).filter(|_| !is_ip_address(&self.host))?;
        Some(&self.host[self.host.len() - domain.as_bytes().len()..])
    }
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = Vec::new();
        self.push_text(&mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address<'a> {
    pub origin: Origin<'a>,
    /// As written after the origin; `request_path` cleans it.
    pub rest: Cow<'a, [u8]>,
}

impl<'a> Address<'a> {
    /// Reads an absolute http or https URL. The path is left alone, since URL libraries rewrite it.
    #[inline]
    pub fn parse(url: &'a [u8]) -> Result<Self, Fault> {
        if url.len() > URL_LIMIT {
            return Err("it is longer than 64 KiB");
        }
        let (scheme, rest) = split_scheme(url).ok_or("it does not start with http:// or https://")?;
        let (authority, rest) = rest.split_at(simd::position(rest, |lanes| lanes.any_of(b"/?#")));
        let origin = if is_plain_host(authority) {
            Origin::new(authority.into(), scheme, None)
        } else {
            let (host, port) = split_authority(&authority[memrchr(b'@', authority).map_or(0, |at| at + 1)..])?;
            Origin::new(host, scheme, port)
        };
        Ok(Self { origin, rest: rest.into() })
    }

    /// Reads a URL, or a host with an optional port and path.
    pub fn parse_loosely(text: &'a [u8]) -> Result<Self, Fault> {
        if has_web_scheme(text) || text.windows(3).take(14).any(|here| here == b"://") {
            return Self::parse(text);
        }
        let (host, rest) = text.split_at(memchr(b'/', text).unwrap_or(text.len()));
        Ok(Self { origin: Origin::of_host(host)?, rest: rest.into() })
    }

    /// The same for a cell of a table, where a word such as `Total` must not pass for a host.
    pub fn parse_typed(text: &'a [u8]) -> Result<Self, Fault> {
        let address = Self::parse_loosely(text)?;
        let is_host = has_web_scheme(text)
            || text.contains(&b'.')
            || text.contains(&b'[')
            || *address.origin.host == *b"localhost";
        if is_host { Ok(address) } else { Err("it has no dot") }
    }

    pub fn robots_of(origin: Origin<'a>) -> Self {
        Self { origin, rest: ROBOTS_PATH.into() }
    }

    pub fn into_owned(self) -> Address<'static> {
        Address { origin: self.origin.into_owned(), rest: self.rest.into_owned().into() }
    }

    pub fn is_site(&self) -> bool {
        matches!(&*self.rest, b"" | b"/")
    }

    pub fn is_robots(&self) -> bool {
        *self.rest == *ROBOTS_PATH || *request_path(&self.rest) == *ROBOTS_PATH
    }

    /// Appends the URL as it is requested: the origin in its one spelling, and no fragment.
    pub fn push_text(&self, out: &mut Vec<u8>) {
        self.origin.push_text(out);
        out.extend_from_slice(&request_path(&self.rest));
    }

    /// Whether both addresses lead to the same request.
    pub fn is_same_request(&self, other: &Address) -> bool {
        self.origin == other.origin && request_path(&self.rest) == request_path(&other.rest)
    }

    /// Where a Location header leads from here.
    pub fn join<'l>(&self, location: &'l [u8]) -> Option<Address<'l>> {
        if split_scheme(location).is_some() {
            return Address::parse(location).ok();
        }
        let scheme = if self.origin.scheme == Scheme::Any { "https://" } else { "" };
        let base = url::Url::parse(&format!("{scheme}{self}")).ok().filter(|_| !location.is_empty())?;
        let joined = base.join(&String::from_utf8_lossy(location)).ok()?;
        let Address { origin, rest } = Address::parse(joined.as_str().as_bytes()).ok()?;
        let origin =
            if origin.host == self.origin.host && !location.starts_with(b"//") { self.origin.clone() } else { origin };
        Some(Address { origin, rest }.into_owned())
    }
}

impl fmt::Display for Address<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.origin, String::from_utf8_lossy(&self.rest))
    }
}

/// Splits an http or https URL after its origin, without checking that.
#[inline]
pub fn split_origin(url: &[u8]) -> Option<(&[u8], &[u8])> {
    let (_, rest) = split_scheme(url)?;
    Some(url.split_at(url.len() - rest.len() + simd::position(rest, |lanes| lanes.any_of(b"/?#"))))
}

pub fn has_web_scheme(url: &[u8]) -> bool {
    split_scheme(url).is_some()
}

/// Whether a value in a robots.txt has the looks of an http or https URL.
#[inline]
pub fn is_absolute_url(text: &[u8]) -> bool {
    split_scheme(text).is_some_and(|(_, rest)| {
        rest.first().is_some_and(|first| !b"/?".contains(first)) && !simd::holds(rest, |lanes| lanes.any_of(b" \t"))
    })
}

#[inline]
fn split_scheme(url: &[u8]) -> Option<(Scheme, &[u8])> {
    match url {
        [b'h' | b'H', b't' | b'T', b't' | b'T', b'p' | b'P', rest @ ..] => match rest {
            [b's' | b'S', b':', b'/', b'/', rest @ ..] => Some((Scheme::Https, rest)),
            rest => Some((Scheme::Http, rest.strip_prefix(b"://")?)),
        },
        _ => None,
    }
}

#[inline]
fn is_host_name(host: &[u8]) -> bool {
    let is_other = |lanes: simd::Lanes| !(lanes.within(b'a', b'z') | lanes.within(b'0', b'9') | lanes.any_of(b".-_"));
    (1..=255).contains(&host.len()) && !simd::holds(host, is_other)
}

/// Most hosts are written in their normal form already. One that ends in a digit may be an IP address.
#[inline]
fn is_plain_host(host: &[u8]) -> bool {
    host.last().is_some_and(u8::is_ascii_lowercase) && is_host_name(host)
}

pub fn is_ip_address(host: &[u8]) -> bool {
    host.starts_with(b"[") || host.iter().all(|&byte| byte.is_ascii_digit() || byte == b'.')
}

fn split_authority(text: &[u8]) -> Result<(Cow<'_, [u8]>, Option<u16>), Fault> {
    let (host, port) = match memrchr(b':', text).filter(|_| !text.ends_with(b"]")) {
        Some(colon) if colon + 1 == text.len() => (&text[..colon], None),
        Some(colon) => {
            let digits = str::from_utf8(&text[colon + 1..]).ok().filter(|digits| !digits.starts_with('+'));
            let port = digits.and_then(|digits| digits.parse().ok()).filter(|&port| port != 0);
            (&text[..colon], Some(port.ok_or("its port is not a number from 1 to 65535")?))
        }
        None => (text, None),
    };
    if is_plain_host(host) {
        return Ok((host.into(), port));
    }
    const BAD_HOST: Fault = "its host is not a valid name or IP address";
    let parsed =
        str::from_utf8(host).ok().filter(|host| host.len() <= 1024).and_then(|host| url::Host::parse(host).ok());
    let mut host = parsed.ok_or(BAD_HOST)?.to_string().into_bytes();
    host.pop_if(|last| *last == b'.');
    if is_host_name(&host) || host.starts_with(b"[") { Ok((host.into(), port)) } else { Err(BAD_HOST) }
}

/// Returns the path and query that a crawler would request, as `dialect` compares them.
#[inline(always)]
pub fn compared_path(rest: &[u8], dialect: Dialect) -> Cow<'_, [u8]> {
    // Nearly all are in that form already, which one pass shows.
    if rest.starts_with(b"/") && !simd::holds(rest, |lanes| may_be_encoded(lanes) | may_open_dot_segment(lanes, b".")) {
        return rest.into();
    }
    match request_path(rest) {
        Cow::Borrowed(path) => spell_request(path, dialect),
        Cow::Owned(path) => spell_request(&path, dialect).into_owned().into(),
    }
}

/// Finds the `openers` after a slash, and in the first lane, which cannot see the byte before it.
#[inline(always)]
fn may_open_dot_segment<const N: usize>(lanes: simd::Lanes, openers: &[u8; N]) -> u32 {
    lanes.any_of(openers) & (lanes.any_of(b"/") << 1 | 1)
}

/// The path and query that a crawler would request: no fragment, no dot segments, and at least `/`.
#[inline]
pub fn request_path(rest: &[u8]) -> Cow<'_, [u8]> {
    let opens_segment = |at: usize| at == 0 || rest[at - 1] == b'/';
    let may_be_odd = |lanes: simd::Lanes| lanes.any_of(b"#") | may_open_dot_segment(lanes, b".%");
    let odd = simd::positions(rest, may_be_odd).find(|&at| rest[at] == b'#' || opens_segment(at));
    let end = odd.unwrap_or(rest.len());
    match rest.get(end) {
        None | Some(b'#') if rest.starts_with(b"/") => rest[..end].into(),
        _ => without_dot_segments(&rest[..memchr(b'#', rest).unwrap_or(rest.len())]).into(),
    }
}

fn without_dot_segments(rest: &[u8]) -> Vec<u8> {
    let (path, query) = rest.split_at(memchr(b'?', rest).unwrap_or(rest.len()));
    let mut clean = Vec::with_capacity(rest.len() + 1);
    let mut ends_in_dots = false;
    for segment in path.split(|&byte| byte == b'/').skip(1) {
        let is_any = |spellings: &[&str]| spellings.iter().any(|dots| segment.eq_ignore_ascii_case(dots.as_bytes()));
        let goes_up = is_any(&["..", ".%2e", "%2e.", "%2e%2e"]);
        ends_in_dots = goes_up || is_any(&[".", "%2e"]);
        if goes_up {
            clean.truncate(memrchr(b'/', &clean).unwrap_or(0));
        } else if !ends_in_dots {
            clean.push(b'/');
            clean.extend_from_slice(segment);
        }
    }
    if ends_in_dots || clean.is_empty() {
        clean.push(b'/');
    }
    clean.extend_from_slice(query);
    clean
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn origins_have_one_spelling() {
        for (url, origin) in [
            ("HTTPS://User:pw@Example.COM.:443/a", "https://example.com"),
            ("http://example.com:443", "http://example.com:443"),
            ("http://bücher.example?q", "http://xn--bcher-kva.example"),
            ("http://[2001:DB8:0::1]:8080/", "http://[2001:db8::1]:8080"),
            ("http://a_b.example:/", "http://a_b.example"),
        ] {
            assert_eq!(Address::parse(url.as_bytes()).unwrap().origin.to_string(), origin);
        }
        for url in ["example.com/a", "ftp://example.com/", "http://", "http://a b/", "http://a:99999/", "http://a,5"] {
            assert!(Address::parse(url.as_bytes()).is_err(), "{url}");
        }
    }

    #[test]
    fn the_quick_check_of_a_path_misses_nothing() {
        for odd in ["/./", "/../", "/%2e/", "#", "%7e", "*", " ", "é", ".", "$"] {
            for (before, after) in (0..80).flat_map(|before| [0, 5, 40].map(|after| (before, after))) {
                let rest = format!("/{}{odd}{}", "a".repeat(before), "b".repeat(after)).into_bytes();
                let plainly = without_dot_segments(rest.split(|&byte| byte == b'#').next().unwrap());
                assert_eq!(compared_path(&rest, Dialect::Rfc9309), spell_request(&plainly, Dialect::Rfc9309));
            }
        }
    }

    #[test]
    fn paths_lose_fragments_and_dot_segments() {
        for (rest, path) in [
            ("", "/"),
            ("?a=/../b", "/?a=/../b"),
            ("/a/./b/../c#d", "/a/c"),
            ("/a/%2E%2e", "/"),
            ("/../../a//.b/.", "/a//.b/"),
        ] {
            assert_eq!(&*request_path(rest.as_bytes()), path.as_bytes(), "{rest}");
        }
    }
}
