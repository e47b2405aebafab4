//! Works out to whom each signal line of a file speaks.

use std::collections::{BTreeMap, BTreeSet};

use super::line::{KEYS, UNKNOWN, parse};
use crate::robots::{Key, LineKind, Robots};

/// A crafted file can multiply many names by many signals. No real file comes near this many bytes of statements.
const MOST_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    /// The line stands above the first group, and so speaks to every agent.
    File,
    Group,
}

/// One preference that a file states to one name.
#[derive(Clone, Debug)]
pub struct Statement {
    /// The name is in lower case.
    pub agent: Vec<u8>,
    pub directive: Key,
    pub path: Vec<u8>,
    pub key: &'static str,
    pub value: Vec<u8>,
    pub scope: Scope,
    pub line: u32,
}

impl Statement {
    /// Whether it speaks to an agent that obeys the groups with this name.
    pub fn speaks_to(&self, name: Option<&[u8]>) -> bool {
        self.scope == Scope::File || Some(&self.agent[..]) == name
    }
}

/// Returns the statements of a file, sorted by agent, directive, path and key.
pub fn statements(robots: &Robots) -> Vec<Statement> {
    let tokens = robots.tokens();
    if KEYS.iter().all(|&key| tokens.count(key) == 0) {
        return Vec::new();
    }
    let (mut names, mut has_names_ended, mut scope) = (BTreeSet::from([b"*".to_vec()]), true, Scope::File);
    let (mut stated, mut bytes) = (BTreeMap::new(), 0);
    for (number, line) in tokens.lines() {
        let LineKind::Directive(directive) = line.kind else { continue };
        match directive {
            Key::UserAgent => {
                if std::mem::take(&mut has_names_ended) {
                    names.clear();
                }
                scope = Scope::Group;
                names.extend(Some(robots.standard().name_in(tokens.value(line))).filter(|name| !name.is_empty()));
            }
            // The drafts of these three signals call them rules, so for signals they end a run of names as rules do.
            Key::Allow | Key::Disallow | Key::ContentUsage | Key::DisallowAiTraining | Key::AllowAiTraining => {
                has_names_ended = true;
            }
            _ => {}
        }
        if !KEYS.contains(&directive) {
            continue;
        }
        let signal = parse(directive, tokens.value(line));
        for (&(key, value), name) in signal.entries.iter().flat_map(|entry| names.iter().map(move |name| (entry, name)))
        {
            bytes += 32 + name.len() + signal.path.len() + value.len();
            if bytes > MOST_BYTES {
                break;
            }
            let (agent, path) = (name.clone(), signal.path.into());
            let statement = Statement { agent, directive, path, key, value: value.into(), scope, line: number };
            // Licences add up. Of two preferences on one path a refusal wins, and otherwise the last that is understood.
            let licence = if directive == Key::License { value } else { b"" };
            let identity = (name.clone(), directive.name(), signal.path, key, licence, scope);
            let held = stated.entry(identity).or_insert_with(|| statement.clone());
            if !matches!(&*held.value, b"n" | b"no") && value != UNKNOWN {
                *held = statement;
            }
        }
    }
    stated.into_values().collect()
}
