//! The versions that one origin's robots.txt has gone through, for `explain`.

use std::{collections::VecDeque, fmt};

use hashbrown::HashSet;
use serde::Serialize;

use crate::{
    corpus::SiteHistory,
    evaluate::{Evaluated, Evaluator},
    robots::{Key, LineKind},
    text::{grouped, printable},
    time::{self, Time},
    violations::shortened,
};

/// Only the newest versions are kept, and people see only the first changed lines of each.
const MOST_VERSIONS: usize = 1000;
const MOST_LINES_SHOWN: usize = 12;

/// A stretch of captures with the same answer.
#[derive(Serialize)]
pub struct Version {
    first_seen: Option<String>,
    last_seen: Option<String>,
    outcome: &'static str,
    status: u16,
    bytes: Option<u32>,
    /// These compare it with the last version that had a file.
    added: Vec<String>,
    removed: Vec<String>,
}

/// Returns the versions of an origin, oldest first.
pub fn versions(history: &SiteHistory, origin: usize, evaluator: &mut Evaluator) -> Vec<Version> {
    let (mut versions, mut last, mut last_file) =
        (VecDeque::<Version>::new(), None::<(Evaluated, u16)>, None::<Evaluated>);
    for resolution in history.forwards(origin) {
        let evaluation = evaluator.evaluate(&resolution.file, &history.corpus.bodies);
        let seen = resolution.hop_times.map(|(_, newest): (Time, Time)| time::text(newest));
        let is_repeat =
            last.as_ref().is_some_and(|(last, status)| last.is_same(&evaluation) && *status == resolution.status);
        if let Some(version) = versions.back_mut().filter(|_| is_repeat) {
            version.last_seen = seen;
            continue;
        }
        let earlier = resolution.file.is_ok().then(|| last_file.replace(evaluation.clone())).flatten();
        let (added, removed) =
            earlier.map(|it| (lines_only_in(&evaluation, &it), lines_only_in(&it, &evaluation))).unwrap_or_default();
        let (outcome, status, bytes) =
            (evaluation.outcome.name(), resolution.status, resolution.file.ok().map(|file| file.size));
        versions.push_back(Version {
            first_seen: seen.clone(),
            last_seen: seen,
            outcome,
            status,
            bytes,
            added,
            removed,
        });
        versions.drain(..versions.len().saturating_sub(MOST_VERSIONS));
        last = Some((evaluation, status));
    }
    versions.into()
}

/// A line counts as the same only under the same User-agent line, since `Disallow: /` means something else in each group.
fn lines_only_in(file: &Evaluated, other: &Evaluated) -> Vec<String> {
    fn lines(file: &Evaluated) -> impl Iterator<Item = (u32, (&[u8], &[u8]))> {
        let tokens = file.robots.tokens();
        tokens.lines().scan(&b""[..], |group, (number, line)| {
            let text = tokens.whole(line).trim_ascii();
            match line.kind {
                LineKind::Directive(Key::UserAgent) => *group = text,
                LineKind::Directive(key) if key != Key::Sitemap => {}
                _ => return Some((number, (&b""[..], text))),
            }
            Some((number, (*group, text)))
        })
    }
    let known: HashSet<_> = lines(other).map(|(_, line)| line).collect();
    let changed = lines(file).filter(|(_, line)| !line.1.is_empty() && !known.contains(line));
    changed.map(|(number, (_, text))| format!("{number}: {}", printable(shortened(text)))).collect()
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [first, last] = [&self.first_seen, &self.last_seen].map(|time| time.as_deref().unwrap_or("undated"));
        let until = if first == last { String::new() } else { format!(" to {last}") };
        let size = self.bytes.map(|bytes| format!(", {} bytes", grouped(bytes.into()))).unwrap_or_default();
        let status = if self.status == 0 { "a failed fetch".into() } else { format!("status {}", self.status) };
        writeln!(f, "  {first}{until}: {} ({status}{size})", self.outcome)?;
        for (sign, lines) in [('-', &self.removed), ('+', &self.added)] {
            lines.iter().take(MOST_LINES_SHOWN).try_for_each(|line| writeln!(f, "    {sign} {line}"))?;
            if let more @ 1.. = lines.len().saturating_sub(MOST_LINES_SHOWN) {
                writeln!(f, "    {sign} ... and {more} more lines; --json lists them all")?;
            }
        }
        Ok(())
    }
}
