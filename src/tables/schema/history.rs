//! The rows of the tables of `diff` and `trend`.

use super::{
    AgentRow, DistributionRow, EncodedQuestion, EncodedText, OutcomeRow, PatternRow, SetRow, TemplateRow, UrlCells,
    ViolationCounts,
};
use crate::tables::{Encoded, Label, Text, Timestamp, Word, columns};

columns! {
    struct ChangeRow<'a> {
        /// The origin, as in `hosts`.
        origin: Text<'a>,
        question: &'a EncodedQuestion,
        /// The verdicts before and after.
        old: Word<'a>,
        new: Word<'a>,
        /// The basis, the outcome and the size of the file on each side.
        old_basis: Word<'a>,
        new_basis: Word<'a>,
        old_outcome: Word<'a>,
        new_outcome: Word<'a>,
        old_bytes: Option<u32>,
        new_bytes: Option<u32>,
    }

    struct UrlChangeRow<'a> {
        url: UrlCells<'a>,
        question: &'a EncodedQuestion,
        /// The verdicts before and after.
        old: Word<'a>,
        new: Word<'a>,
    }

    struct TransitionRow<'a> {
        question: &'a EncodedQuestion,
        /// The states before and after. A state is a verdict, or `unreachable`.
        old: Word<'a>,
        new: Word<'a>,
        /// The hosts that went from the one to the other.
        hosts: u64,
        /// This repeats `hosts` where the pair is a change, and is 0 otherwise.
        changed: u64,
        /// The changes to or from an empty file or a web page, which are often failed fetches.
        doubtful: u64,
    }

    struct TrendRow<'a> {
        /// The first day of the period. The row describes the end of that period.
        period: Word<'a>,
        /// These are as in [agents](#agents).
        counts: AgentRow<'a>,
        /// The hosts with a capture within the period, failed fetches included.
        fresh: u64,
    }

    struct SetTrendRow<'a> {
        /// The first day of the period. The row describes the end of that period.
        period: Word<'a>,
        /// These are as in [sets](#sets).
        counts: SetRow<'a>,
    }

    struct OutcomeTrendRow<'a> {
        /// The first day of the period. The row describes the end of that period.
        period: Word<'a>,
        /// These are as in [outcomes](#outcomes).
        counts: OutcomeRow<'a>,
    }

    struct ViolationTrendRow<'a> {
        /// The first day of the period. The row describes the end of that period.
        period: Word<'a>,
        counts: ViolationCounts<'a>,
    }

    struct SignalTrendRow<'a> {
        /// The first day of the period. The row describes the end of that period.
        period: Word<'a>,
        /// The signal, as in [signals](#signals).
        directive: Word<'a>,
        key: Word<'a>,
        value: Word<'a>,
        /// The hosts that state it.
        hosts: u64,
    }

    struct TemplateTrendRow<'a> {
        /// The first day of the period. The row describes the end of that period.
        period: Word<'a>,
        /// These are as in [templates](#templates).
        counts: TemplateRow<'a>,
    }

    struct DistributionTrendRow<'a> {
        /// The first day of the period. The row describes the end of that period.
        period: Word<'a>,
        /// These are as in [distributions](#distributions).
        counts: DistributionRow<'a>,
    }

    struct PatternTrendRow<'a> {
        /// The first day of the period. The row describes the end of that period.
        period: Word<'a>,
        /// These are as in [patterns](#patterns).
        counts: PatternRow<'a>,
    }

    struct EventRow<'a> {
        /// The origin, as in `hosts`.
        origin: &'a EncodedText,
        question: &'a EncodedQuestion,
        change: &'a Encoded<EventCells<'static>>,
    }

    struct EventCells<'a> {
        /// The kind of [event](history.md#events).
        event: Word<'a>,
        /// The verdicts, delays or signals before and after.
        old: Label<'a>,
        new: Label<'a>,
        /// The basis of the new answer.
        basis: Word<'a>,
        /// The number and the text of the line that caused the event. They are empty if the cause is a line that is
        /// gone.
        line: Option<u32>,
        rule: Text<'a>,
        /// The change happened between these two captures. After a redirect, they are the oldest hop of the old answer
        /// and the newest hop of the new one.
        last_seen_old: Timestamp,
        first_seen_new: Timestamp,
        /// Whether the event is probably a firewall's doing.
        doubtful: bool,
    }
}
