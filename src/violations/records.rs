//! Faults in how lines form groups, and records of the original format.

use std::ops::Range;

use super::{Findings, Violation};
use crate::robots::{Key, LineKind, Robots, Run};

/// The lines of a group's rules that come before any blank line, and so count under `first-match`.
pub(super) type RecordLines = Range<u32>;

/// What has been seen of the current group.
#[derive(Default)]
struct GroupState {
    first_line: u32,
    has_rules: bool,
    /// A directive that is no rule has followed the last name.
    has_setting: bool,
    /// User-agent lines that look as if they opened a group of their own.
    fused: Vec<u32>,
}

/// Leaves in `records` one entry for each group.
pub(super) fn check(robots: &Robots, records: &mut Vec<RecordLines>, found: &mut Findings) {
    let tokens = robots.tokens();
    records.clear();
    let mut group = GroupState::default();
    // The first blank line since the last name or rule.
    let mut blank = None;
    let (mut record_count, mut wildcard_record) = (0, None);
    let (mut has_directive, mut has_disallow) = (false, false);
    for run @ Run { number, first: line, .. } in tokens.runs() {
        let LineKind::Directive(key) = line.kind else {
            blank = blank.or((line.kind == LineKind::Blank).then_some(number));
            continue;
        };
        has_directive |= key != Key::Unknown;
        has_disallow |= key == Key::Disallow;
        match (key, records.last_mut()) {
            (Key::UserAgent, record) => {
                let opens_group = record.is_none() || group.has_rules;
                found.note(group.has_rules && blank.is_none(), Violation::RecordsNotSeparated, number);
                record_count += u32::from(opens_group || blank.is_some());
                if robots.standard().is_wildcard(tokens.value(line)) {
                    let previous = wildcard_record.replace(record_count);
                    found.note(
                        previous.is_some_and(|record| record != record_count),
                        Violation::RepeatedWildcard,
                        number,
                    );
                }
                if opens_group {
                    group = GroupState { first_line: number, ..GroupState::default() };
                    records.push(number..u32::MAX);
                } else if std::mem::take(&mut group.has_setting) {
                    group.fused.push(number);
                }
                blank = None;
            }
            (Key::Allow | Key::Disallow, None) => {
                (number..=number + run.followers.len() as u32)
                    .for_each(|line| found.note(true, Violation::RuleOutsideGroup, line));
            }
            (Key::Allow | Key::Disallow, Some(record)) => {
                if let Some(blank) = blank.take() {
                    found.note(true, Violation::BlankLineInRecord, number);
                    record.end = record.end.min(blank);
                }
                if !std::mem::replace(&mut group.has_rules, true) {
                    group.fused.iter().for_each(|&line| found.note(true, Violation::FusedGroups, line));
                }
            }
            _ => group.has_setting = true,
        }
    }
    found.note(!records.is_empty() && !group.has_rules, Violation::AgentWithoutRules, group.first_line);
    found.note(has_directive && !has_disallow, Violation::NoDisallow, None);
}
