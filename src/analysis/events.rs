//! Finds what changed for one question between two known answers of a host.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    evaluate::{Evaluation, HostAnswer, Questions},
    robots::{Dialect, Rule},
    signals::Statement,
    text::printable,
};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray, strum::EnumCount,
)]
#[strum(serialize_all = "lowercase")]
pub enum EventKind {
    Closed,
    Opened,
    Rules,
    Delay,
    Signal,
}

#[derive(Clone, PartialEq)]
pub(super) struct Event {
    pub kind: EventKind,
    pub old: String,
    pub new: String,
    /// The line of the new file that caused it, if one did.
    pub line: Option<u32>,
    pub is_doubtful: bool,
}

/// Two consecutive known answers.
pub(super) struct Change<'a> {
    pub old: &'a Evaluation,
    pub new: &'a Evaluation,
    /// If `old` is doubtful, this is the last answer before it that was not.
    pub trusted: Option<&'a Evaluation>,
    pub questions: &'a Questions,
}

impl Change<'_> {
    /// Whether two questions are sure to have the same events.
    pub fn is_alike(&self, question: usize, other: usize) -> bool {
        let is_alike = |it: &Evaluation| it.answers[question] == it.answers[other] && it.statements.is_empty();
        [self.old, self.new].into_iter().chain(self.trusted).all(is_alike)
    }

    pub fn events(&self, question: usize) -> Vec<Event> {
        let (old, new, mut events) = (&self.old.answers[question], &self.new.answers[question], Vec::new());
        // `is_as_trusted` says whether the new answer is, in this respect, what it was before the doubtful one.
        let mut push = |kind, [old, new]: [String; 2], line, is_as_trusted: &dyn Fn(&Evaluation) -> bool| {
            events.push(Event {
                kind,
                old,
                new,
                line,
                is_doubtful: self.new.is_doubtful() || self.trusted.is_some_and(is_as_trusted),
            });
        };
        let verdicts = || [old, new].map(|answer| answer.verdict.name().into());
        if let Some((was_closed, is_closed)) = old.is_closed.zip(new.is_closed)
            && was_closed != is_closed
        {
            let policy = new.policy.map(|policy| self.new.policies[policy as usize]);
            let line = policy
                .and_then(|policy| self.new.robots.rule_set(policy.dialect).catch_all(policy.id))
                .map(|rule| rule.line);
            let kind = if is_closed { EventKind::Closed } else { EventKind::Opened };
            push(kind, verdicts(), line, &|trusted| trusted.answers[question].is_closed == new.is_closed);
        } else {
            let (before, after) = (Rules::of(self.old, question), Rules::of(self.new, question));
            if !before.is_same(&after) || old.verdict != new.verdict {
                push(EventKind::Rules, verdicts(), after.first_line_not_in(&before), &|trusted| {
                    Rules::of(trusted, question).is_same(&after)
                });
            }
        }
        let seconds = |answer: &HostAnswer| answer.crawl_delay.map(|delay| delay.seconds);
        if seconds(old) != seconds(new) {
            let delays =
                [old, new].map(|answer| seconds(answer).map(|seconds| seconds.to_string()).unwrap_or_default());
            push(EventKind::Delay, delays, new.crawl_delay.map(|delay| delay.line), &|trusted| {
                seconds(&trusted.answers[question]) == seconds(new)
            });
        }
        let [before, after] = [self.old, self.new].map(|evaluation| self.signals(evaluation, question));
        if joined(&before) != joined(&after) {
            let line = after
                .iter()
                .find(|(text, _)| before.binary_search_by(|(old, _)| old.cmp(text)).is_err())
                .map(|(_, line)| *line);
            push(EventKind::Signal, [joined(&before), joined(&after)], line, &|trusted| {
                joined(&self.signals(trusted, question)) == joined(&after)
            });
        }
        events
    }

    /// Returns the signals that speak to an agent, sorted, each with its line.
    fn signals(&self, evaluation: &Evaluation, question: usize) -> Vec<(String, u32)> {
        if evaluation.statements.is_empty() {
            return Vec::new();
        }
        let name = evaluation.group_name(self.questions.names(question));
        let applying = evaluation.statements.iter().filter(|it| it.speaks_to(name));
        let mut signals: Vec<_> = applying.map(|statement| (describe(statement), statement.line)).collect();
        signals.sort();
        signals.dedup_by(|a, b| a.0 == b.0);
        signals
    }
}

fn describe(Statement { directive, path, key, value, .. }: &Statement) -> String {
    let path = if path.is_empty() { String::new() } else { printable(path) + " " };
    format!("{}: {path}{key}{}{}", directive.name(), if key.is_empty() { "" } else { "=" }, printable(value))
}

fn joined(signals: &[(String, u32)]) -> String {
    signals.iter().map(|(text, _)| &**text).collect::<Vec<_>>().join("; ")
}

/// The rules that apply to one question, as hashes with their lines. Their order counts only under `first-match`.
struct Rules(Vec<(u64, u32)>);

impl Rules {
    fn of(evaluation: &Evaluation, question: usize) -> Self {
        let Some(policy) = evaluation.answers[question].policy.map(|policy| evaluation.policies[policy as usize])
        else {
            return Self(Vec::new());
        };
        let rule_set = evaluation.robots.rule_set(policy.dialect);
        let hash = |rule: &Rule| {
            xxh3_64_with_seed(rule_set.pattern(rule), u64::from(rule.allow) << 1 | u64::from(rule.anchored))
        };
        let mut rules: Vec<_> = rule_set
            .rules_of(policy.id)
            .flatten()
            .filter(|rule| !rule.is_empty_disallow())
            .map(|rule| (hash(rule), rule.line))
            .collect();
        if policy.dialect != Dialect::FirstMatch {
            rules.sort_unstable();
        }
        rules.dedup_by_key(|(hash, _)| *hash);
        Self(rules)
    }

    fn is_same(&self, other: &Self) -> bool {
        self.0.iter().map(|(hash, _)| hash).eq(other.0.iter().map(|(hash, _)| hash))
    }

    fn first_line_not_in(&self, other: &Self) -> Option<u32> {
        let known: hashbrown::HashSet<_> = other.0.iter().map(|(hash, _)| *hash).collect();
        self.0.iter().filter(|(hash, _)| !known.contains(hash)).map(|(_, line)| *line).min()
    }
}
