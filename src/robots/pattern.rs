//! A path pattern outside any rule, such as that of a signal.

use super::{Dialect, Rule, Span, escape, rule::RuleShape};

pub struct Pattern {
    bytes: Vec<u8>,
    rule: Rule,
}

impl Pattern {
    /// Reads `text` as the standard reads the value of a rule.
    pub fn new(text: &[u8]) -> Self {
        let (text, anchored) = text.strip_suffix(b"$").map_or((text, false), |text| (text, true));
        let (mut bytes, shape) = (Vec::new(), RuleShape { allow: false, anchored });
        escape::push_pattern(text, Dialect::Rfc9309, &mut bytes);
        Self { rule: Rule::new(&bytes, Span::new(0, bytes.len()), shape, 0, Dialect::Rfc9309), bytes }
    }

    /// Returns the length by which it competes with other patterns.
    pub fn length(&self) -> usize {
        self.bytes.len() + usize::from(self.rule.anchored)
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        self.rule.matches(&self.bytes, path)
    }
}
