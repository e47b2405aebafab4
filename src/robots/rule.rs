//! One Allow or Disallow rule, and whether it matches a path.

use memchr::memmem;

use super::{Dialect, Span};
use crate::simd::{self, first_bytes, head};

/// Stands for any text in a path, because no pattern can hold it.
pub(super) const ANYTHING: u8 = b'#';

/// A normalised path and query, with summaries that reject most rules without a full comparison.
#[derive(Clone, Copy)]
pub struct Path<'a> {
    pub bytes: &'a [u8],
    pub(super) head: u64,
    pub(super) pairs: u64,
}

impl<'a> Path<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, head: head(bytes), pairs: bytes.windows(2).fold(0, |pairs, pair| pairs | pair_bit(pair)) }
    }

    /// Returns the summaries, so that a path that is tried on many files need not be borrowed in between.
    pub fn summary(&self) -> [u64; 2] {
        [self.head, self.pairs]
    }

    pub fn with_summary(bytes: &'a [u8], [head, pairs]: [u64; 2]) -> Self {
        Self { bytes, head, pairs }
    }

    /// For a path that will meet too few wildcard rules to repay its summary of pairs.
    pub(super) fn without_pairs(bytes: &'a [u8]) -> Self {
        Self { bytes, head: head(bytes), pairs: u64::MAX }
    }
}

fn pair_bit(pair: &[u8]) -> u64 {
    1 << (pair[0].wrapping_mul(13).wrapping_add(pair[1]) & 63)
}

/// A few pairs of literal bytes reject nearly as many paths as all would.
fn last_pairs(wild: &[u8]) -> u64 {
    let pairs = wild[wild.len().saturating_sub(7)..].windows(2);
    pairs.fold(0, |bits, pair| if pair[0] == b'*' || pair[1] == b'*' { bits } else { bits | pair_bit(pair) })
}

#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// The start of the literal prefix, and which of its eight bytes exist.
    pub(super) head: u64,
    head_mask: u64,
    /// Bits for pairs of literal bytes after the first `*`.
    pub(super) pairs: u64,
    /// Of the rules that match, the highest rank wins.
    pub(super) rank: u64,
    /// Normalised, without a final `$`.
    pattern: Span,
    literal_length: u32,
    pub line: u32,
    pub allow: bool,
    pub anchored: bool,
}

impl Rule {
    /// A rule for the normalised pattern at `span` of its file's patterns.
    #[inline(always)]
    pub(super) fn new(patterns: &[u8], span: Span, shape: RuleShape, line: u32, dialect: Dialect) -> Self {
        let (onward, length) = (&patterns[span.start as usize..], span.len());
        let literal_length = simd::position_within(onward, length, |lanes| lanes.any_of(b"*"));
        let head_mask = first_bytes(literal_length);
        let strength = match dialect {
            Dialect::FirstMatch => 0,
            _ => strength(length, shape.anchored, shape.allow),
        };
        Self {
            head: head(onward) & head_mask,
            head_mask,
            pairs: if literal_length + 2 < length { last_pairs(&onward[literal_length + 1..length]) } else { 0 },
            rank: strength << 32 | u64::from(!line),
            pattern: span,
            literal_length: literal_length as u32,
            line,
            allow: shape.allow,
            anchored: shape.anchored,
        }
    }

    pub(super) fn has_pairs(&self) -> bool {
        self.pairs != 0
    }

    /// An empty `Disallow:`, which is kept as an Allow of the empty prefix.
    pub fn is_empty_disallow(&self) -> bool {
        self.pattern.is_empty() && !self.anchored
    }

    /// Whether this rule beats `other` in the dialect that both were read in.
    pub fn outranks(&self, other: &Self) -> bool {
        self.rank > other.rank
    }

    pub(super) fn pattern<'a>(&self, patterns: &'a [u8]) -> &'a [u8] {
        self.pattern.of(patterns)
    }

    pub(super) fn literal_prefix<'a>(&self, patterns: &'a [u8]) -> &'a [u8] {
        &self.pattern(patterns)[..self.literal_length as usize]
    }

    /// A hash of the pattern's length and both its ends, which is all that tells most patterns apart.
    #[inline(always)]
    pub(super) fn fingerprint(&self, patterns: &[u8]) -> u32 {
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        let (onward, length) = (&patterns[self.pattern.start as usize..], self.pattern.len());
        let last = head(&onward[length.saturating_sub(8)..]) & first_bytes(length);
        let product = u128::from(self.head ^ ODD) * u128::from(last.swap_bytes() ^ ODD.wrapping_mul(length as u64 + 2));
        ((product >> 64) as u64 ^ product as u64) as u32
    }

    /// The most general paths of the pattern: a rule that matches them all matches whatever this one does.
    pub(super) fn general_paths<'p>(&self, patterns: &[u8], path: &'p mut Vec<u8>) -> [Option<&'p [u8]>; 2] {
        let pattern = self.pattern(patterns);
        path.clear();
        path.push(b'/');
        path.extend_from_slice(pattern);
        for byte in &mut path[1 + self.literal_length as usize..] {
            *byte = if *byte == b'*' { ANYTHING } else { *byte };
        }
        if !self.anchored {
            path.push(ANYTHING);
        }
        let stars = pattern.iter().take_while(|&&byte| byte == b'*').count();
        [(stars > 0).then_some(path), (pattern.get(stars) == Some(&b'/')).then(|| &path[1 + stars..])]
    }

    /// False when the rule surely does not match.
    #[inline]
    pub(super) fn may_match(&self, path: &Path) -> bool {
        ((path.head & self.head_mask) ^ self.head) | (self.pairs & !path.pairs) == 0
    }

    /// False when this rule surely misses a path that `other` matches.
    #[inline]
    pub(super) fn may_cover(&self, other: &Self) -> bool {
        let heads_agree = (self.head ^ other.head) & self.head_mask & other.head_mask == 0;
        // The other's own text, or its wildcard, must supply all of this prefix.
        heads_agree & (self.literal_length <= other.literal_length.max(1))
    }

    /// Takes the leftmost match of each piece between wildcards, so it never backtracks.
    pub(super) fn matches(&self, patterns: &[u8], path: &[u8]) -> bool {
        let (prefix, wild) = self.pattern(patterns).split_at(self.literal_length as usize);
        let Some(mut rest) = path.strip_prefix(prefix) else { return false };
        if wild.is_empty() {
            return !self.anchored || rest.is_empty();
        }
        let mut pieces = wild[1..].split(|&byte| byte == b'*');
        if self.anchored {
            let Some(before) = rest.strip_suffix(pieces.next_back().unwrap_or_default()) else { return false };
            rest = before;
        }
        pieces.all(|piece| find(rest, piece).map(|at| rest = &rest[at + piece.len()..]).is_some())
    }
}

/// What a rule is, apart from its pattern.
#[derive(Clone, Copy)]
pub(super) struct RuleShape {
    pub allow: bool,
    pub anchored: bool,
}

/// The longest pattern wins, and Allow wins a tie (RFC 9309, section 2.2.2).
fn strength(length: usize, anchored: bool, allow: bool) -> u64 {
    (length as u64 + u64::from(anchored)) << 1 | u64::from(allow)
}

fn find(text: &[u8], piece: &[u8]) -> Option<usize> {
    match *piece {
        [] => Some(0),
        // Setting up a searcher costs more than trying each place in a path of ordinary length.
        [first, ..] if text.len() < 128 => simd::positions(text, |lanes| lanes.any_of(&[first]))
            .find(|&at| text.get(at + piece.len() - 1) == piece.last() && text[at..].starts_with(piece)),
        _ => memmem::find(text, piece),
    }
}
