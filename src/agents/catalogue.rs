//! The crawlers that we know, from `catalogue.csv`.

use std::sync::LazyLock;

use super::Agent;

/// Each built-in set, with the purposes that it takes in.
pub const SETS: [(&str, &[&str]); 7] = [
    ("@training", &["training"]),
    ("@ai-search", &["ai-search"]),
    ("@user-fetch", &["user-fetch"]),
    ("@ai", &["training", "ai-search", "user-fetch"]),
    ("@search", &["search"]),
    ("@seo", &["seo"]),
    ("@all", &["training", "ai-search", "user-fetch", "search", "seo", "archive", "ads", "preview", "other"]),
];

pub fn catalogue() -> &'static [Agent] {
    static CATALOGUE: LazyLock<Vec<Agent>> = LazyLock::new(|| {
        // No cell of the file is quoted, and a test makes sure that each row has five.
        let agent = |row: &str| {
            let [name, operator, purpose, fallbacks, wildcard] = row.split(',').collect::<Vec<_>>().try_into().ok()?;
            Some(Agent {
                name: name.into(),
                operator: operator.into(),
                purpose: purpose.into(),
                fallbacks: fallbacks.split_terminator(';').map(String::from).collect(),
                obeys_wildcard: wildcard != "ignored",
            })
        };
        include_str!("catalogue.csv").lines().skip(1).filter_map(agent).collect()
    });
    &CATALOGUE
}

/// Looks up a name, which may be followed by a version as in `GPTBot/1.1`.
pub(super) fn find(name: &str) -> Option<&'static Agent> {
    let product = name.split('/').next().unwrap_or_default().trim();
    catalogue().iter().find(|known| known.name.eq_ignore_ascii_case(product))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read_once_and_belongs_to_a_set() {
        assert_eq!(catalogue().len(), include_str!("catalogue.csv").lines().count() - 1);
        let (_, purposes) = SETS.iter().find(|(name, _)| *name == "@all").unwrap();
        for agent in catalogue() {
            assert!(purposes.contains(&&*agent.purpose) && !agent.operator.is_empty(), "{}", agent.name);
            assert_eq!(catalogue().iter().filter(|other| other.name.eq_ignore_ascii_case(&agent.name)).count(), 1);
        }
    }
}
