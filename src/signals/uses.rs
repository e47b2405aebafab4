//! Whether the signals of a file refuse some use of the content at a path.

use super::Statement;
use crate::robots::{Key, Pattern};

/// A use of content that a signal can refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Use {
    /// Training a model.
    Train,
    /// Giving the content to a model that answers a question.
    AiInput,
    /// Building a search index.
    Search,
    /// No use, so that no signal applies.
    None,
}

impl Use {
    /// Returns the use that a crawler with this purpose makes of what it fetches.
    pub(crate) fn of_purpose(purpose: &str) -> Self {
        match purpose {
            "ai-search" | "user-fetch" => Self::AiInput,
            "search" => Self::Search,
            _ => Self::Train,
        }
    }

    /// Says how closely a key speaks of this use, if it does. A closer key overrides a broader one.
    fn closeness(self, key: &str, is_refusal: bool) -> Option<u8> {
        match (self, key) {
            (Self::None, _) => None,
            (Self::Train, "ai-train" | "train-ai")
            | (Self::AiInput, "ai-input" | "ai-use")
            | (Self::Search, "search") => Some(2),
            // These cover only a part of the use, so they can refuse it but not permit it.
            (Self::Train, "train-genai" | "genai") | (Self::AiInput, "ai-output" | "inference") => {
                is_refusal.then_some(2)
            }
            (Self::Train | Self::AiInput, "ai") => Some(1),
            (_, "all" | "bots" | "tdm") => Some(0),
            _ => None,
        }
    }
}

struct Preference {
    pattern: Pattern,
    is_refusal: bool,
}

/// What a file says to one agent about one use. Each kind of signal has a list, with its strongest preference first.
#[derive(Default)]
pub struct Preferences([Vec<Preference>; 3]);

impl Preferences {
    pub fn new<'a>(statements: impl Iterator<Item = &'a Statement>, purpose: Use) -> Self {
        let mut ranked = [const { Vec::new() }; 3];
        for Statement { directive, path, key, value, .. } in statements {
            let is_refusal = matches!(&**value, b"n" | b"no");
            let is_stated = is_refusal || matches!(&**value, b"y" | b"yes");
            let Some(closeness) = purpose.closeness(key, is_refusal).filter(|_| is_stated) else { continue };
            // A refusal wins a tie, except among the lines that are modelled on Allow and Disallow.
            let (kind, wins_ties) = match directive {
                Key::ContentSignal => (0, is_refusal),
                Key::ContentUsage => (1, is_refusal),
                _ => (2, !is_refusal),
            };
            let pattern = Pattern::new(if path.is_empty() { b"/" } else { path });
            ranked[kind].push(((pattern.length(), closeness, wins_ties), Preference { pattern, is_refusal }));
        }
        Self(ranked.map(|mut list| {
            list.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
            list.into_iter().map(|(_, preference)| preference).collect()
        }))
    }

    /// `path` is spelt as the standard dialect compares it. One kind of signal cannot lift the refusal of another.
    pub fn refuse(&self, path: &[u8]) -> bool {
        self.0.iter().filter_map(|list| list.iter().find(|it| it.pattern.matches(path))).any(|it| it.is_refusal)
    }
}
