//! Crawler names: as a file writes them, and as a user asks about them.

use xxhash_rust::xxh3::xxh3_64;

use super::{ByteClasses, Dialect};
use crate::simd::{self, Lanes};

pub(super) const WILDCARD: &[u8] = b"*";

/// The name that a User-agent line's value gives under `dialect`; empty if it names no one.
pub(super) fn name_in(value: &[u8], dialect: Dialect) -> &[u8] {
    if value.first() == Some(&b'*') && value.get(1).is_none_or(|&next| ByteClasses::byte(next).any(ByteClasses::SPACE))
    {
        return WILDCARD;
    }
    let end = match dialect {
        Dialect::Google => simd::position(value, outside_token),
        _ => simd::position(value, |lanes| lanes.any_of(b"/(,;*")),
    };
    value[..end].trim_ascii()
}

/// Finds what a product token may not hold (RFC 9309, section 2.2.1): all but letters, `-` and `_`.
#[inline(always)]
pub fn outside_token(lanes: Lanes) -> u32 {
    lanes.with_bits(0x20).outside(b'a', b'z') & !lanes.any_of(b"-_")
}

/// A lower-case name with its hash.
#[derive(Clone, Debug)]
pub(super) struct Name {
    pub hash: u64,
    pub text: Vec<u8>,
}

impl Name {
    fn asked(name: &str, dialect: Dialect) -> Self {
        let name = name.trim().as_bytes();
        let text = if dialect == Dialect::Google { name } else { name_in(name, dialect) }.to_ascii_lowercase();
        Self { hash: xxh3_64(&text), text }
    }
}

/// The names under which a crawler looks for its groups.
#[derive(Clone, Debug)]
pub struct AgentNames {
    /// For each dialect: its own name, then its fallbacks.
    names: [Vec<Name>; Dialect::ALL.len()],
    pub(super) obeys_wildcard: bool,
}

impl AgentNames {
    pub fn new(name: &str, fallbacks: &[String], obeys_wildcard: bool) -> Self {
        let names = Dialect::ALL.map(|dialect| {
            let all = std::iter::once(name).chain(fallbacks.iter().map(String::as_str));
            all.map(|name| Name::asked(name, dialect)).collect()
        });
        Self { names, obeys_wildcard }
    }

    pub(super) fn names(&self, dialect: Dialect) -> &[Name] {
        &self.names[dialect as usize]
    }

    /// False for a name such as `MJ12bot` under `google`, which cuts every name in a file at its first digit.
    pub fn can_be_named(&self, dialect: Dialect) -> bool {
        let name = &self.names(dialect)[0].text;
        name_in(name, dialect) == name
    }
}
