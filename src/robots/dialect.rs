//! The three ways to read a robots.txt.

use std::fmt;

/// A way to read a robots.txt.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::VariantArray, strum::EnumString,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Dialect {
    /// The standard: the longest matching rule wins
    #[default]
    Rfc9309,
    /// Google's open-source parser, quirks included
    Google,
    /// The original record format: the first matching rule wins
    FirstMatch,
}

impl Dialect {
    /// Every dialect, the standard first.
    pub const ALL: [Self; 3] = [Self::Rfc9309, Self::Google, Self::FirstMatch];

    /// The name used in options and tables.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
