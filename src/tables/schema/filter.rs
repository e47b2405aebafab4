//! The rows of the tables of `filter`, and of the answers to lookups.

use super::EncodedQuestion;
use crate::tables::{Share, Text, Timestamp, Word, columns};

columns! {
    struct RowCounts {
        /// The number of rows, and their share of all rows.
        rows: u64,
        share: Share,
        /// The sum of their `--weight-column`, and its share of the whole. Without that option, each row weighs 1.
        weight: Option<f64>,
        weighted_share: Share,
    }

    struct ReasonRow<'a> {
        /// The [reason](filter.md#which-rows-are-removed), or `kept`.
        reason: Word<'a>,
        counts: RowCounts,
    }

    struct RemovedByAgentRow<'a> {
        question: &'a EncodedQuestion,
        /// The [reason](filter.md#which-rows-are-removed).
        reason: Word<'a>,
        counts: RowCounts,
    }

    struct RemovedByHostRow<'a> {
        /// The host, which is empty for rows with no valid URL, and the reason.
        host: Text<'a>,
        reason: Word<'a>,
        counts: RowCounts,
    }

    struct DataFileRow<'a> {
        /// The name of the file.
        file: Text<'a>,
        /// This is `filtered`, `damaged` or `passed_over`. Only a filtered file has the other columns.
        status: Word<'a>,
        /// The column from which its URLs were taken.
        url_column: Text<'a>,
        /// The number of its rows, of those kept and of those removed.
        rows: Option<u64>,
        kept: Option<u64>,
        removed: Option<u64>,
    }
}

// The answers to lookups, which become Arrow tables and no files.
columns! {
    struct CheckRow<'a> {
        allowed: Option<bool>,
        agent: Word<'a>,
        basis: Word<'a>,
        line: Option<u32>,
        rule: Word<'a>,
        crawl_delay: Option<f64>,
        fetched_at: Timestamp,
    }

    struct KeepRow<'a> {
        keep: bool,
        reason: Word<'a>,
        agent: Word<'a>,
    }
}
