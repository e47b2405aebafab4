//! What became of the attempt to fetch an origin's robots.txt.

use super::Response;
use crate::robots::{LineKind, Robots};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray, strum::EnumCount)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Rules,
    NoRules,
    Html,
    Missing,
    Forbidden,
    Unreachable,
    RedirectLimit,
    RedirectUnresolved,
    Incomplete,
    #[default]
    NotCaptured,
    Stale,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Rules => "a file with at least one User-agent group",
            Self::NoRules => "a file with no group",
            Self::Html => "a web page in place of the file",
            Self::Missing => "a 4xx answer other than 401, 403 and 429",
            Self::Forbidden => "a 401 or 403 answer",
            Self::Unreachable => "a 5xx or 429 answer, another status, or a failed fetch",
            Self::RedirectLimit => "more than five redirects, a loop, or no usable Location",
            Self::RedirectUnresolved => "a redirect whose target is not in the corpus",
            Self::Incomplete => "the corpus does not hold the whole answer",
            Self::NotCaptured => "listed, but not in the corpus",
            Self::Stale => "the answer is older than --max-age",
        }
    }

    pub fn of_file(robots: &Robots) -> Self {
        match (robots.has_groups(), robots.is_html()) {
            (true, _) => Self::Rules,
            (_, true) => Self::Html,
            _ => Self::NoRules,
        }
    }

    /// Returns the outcome of a complete response that is neither a file nor a redirect.
    pub fn of_failure(response: &Response) -> Self {
        match response.status {
            401 | 403 => Self::Forbidden,
            429 => Self::Unreachable,
            400..500 => Self::Missing,
            _ => Self::Unreachable,
        }
    }

    /// A gap says nothing about what the site wants. Any other outcome is a known answer.
    pub fn is_gap(self) -> bool {
        matches!(
            self,
            Self::Unreachable | Self::RedirectUnresolved | Self::Incomplete | Self::NotCaptured | Self::Stale
        )
    }

    /// Whether the file `robots`, which has this outcome, is empty or a web page. That is often a failed fetch or a firewall.
    pub fn is_empty_or_html(self, robots: &Robots) -> bool {
        self == Self::Html
            || self == Self::NoRules && robots.tokens().lines().all(|(_, line)| line.kind == LineKind::Blank)
    }
}
