//! The rows of `signals`.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    robots::{Key, Kind, Robots},
    signal,
    survey::{Table, output::Sheets},
};

/// Names times signals can be huge in a crafted file. No real one comes near this many bytes of rows.
const MOST_BYTES: usize = 4 << 20;

pub(super) fn write(robots: &Robots, origin: &[u8], sheets: &mut Sheets) {
    let tokens = robots.tokens();
    let (mut names, mut has_rules, mut scope) = (BTreeSet::new(), false, "file");
    let (mut stated, mut bytes) = (BTreeMap::new(), 0);
    names.insert(b"*".to_vec());
    for (_, line) in tokens.lines() {
        match line.kind {
            Kind::Directive(Key::UserAgent) => {
                if std::mem::take(&mut has_rules) || scope == "file" {
                    names.clear();
                }
                scope = "group";
                names.extend(Some(robots.standard().name_in(tokens.value(line))).filter(|name| !name.is_empty()));
            }
            Kind::Directive(Key::Allow | Key::Disallow) => has_rules = true,
            Kind::Directive(directive) if signal::KEYS.contains(&directive) => {
                let signal = signal::parse(directive, tokens.value(line));
                for (&(key, value), name) in
                    signal.entries.iter().flat_map(|entry| names.iter().map(move |name| (entry, name)))
                {
                    bytes += 32 + name.len() + signal.path.len() + value.len();
                    if bytes > MOST_BYTES {
                        break;
                    }
                    // Licences add up. Of two preferences on one path, a refusal wins, and otherwise the last that is understood.
                    let licence = if directive == Key::License { value } else { b"" };
                    let held = stated
                        .entry((name.clone(), directive.name(), signal.path, key, licence, scope))
                        .or_insert(value);
                    if !matches!(*held, b"n" | b"no") && value != b"unknown" {
                        *held = value;
                    }
                }
            }
            _ => {}
        }
    }
    for ((name, directive, path, key, _, scope), value) in stated {
        sheets.add(Table::Signals, |rows| {
            rows.formatted(origin).text(name).word(directive).text(path).word(key).text(value).word(scope).end();
        });
    }
}
