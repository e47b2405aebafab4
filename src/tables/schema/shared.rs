//! The groups of columns that several tables share.

use crate::tables::{Label, Share, Text, Url, Word, columns};

columns! {
    struct QuestionCells<'a> {
        /// The crawler that was asked about, and the [dialect](dialects.md) in which the file was read.
        agent: Label<'a>,
        dialect: Word<'a>,
    }

    struct HostAnswerCells<'a> {
        /// The [verdict](verdicts.md#verdict-and-basis) on the whole origin, and what it rests on.
        verdict: Word<'a>,
        basis: Word<'a>,
        /// The seconds that the agent is asked to wait between requests.
        crawl_delay: Option<f64>,
        /// How many of the tried paths and of the origin's listed URLs are allowed, and how many are disallowed. Both
        /// are 0 where the answer is unknown.
        urls_allowed: u64,
        urls_disallowed: u64,
        /// Whether the origin [blocks](verdicts.md#closed-hosts) the agent. It is empty where the origin is unknown or
        /// unreachable.
        closed: Option<bool>,
    }

    struct UrlCells<'a> {
        /// The number of the line in the list, and the URL as the list gave it.
        row: Option<u64>,
        url: Url<'a>,
    }

    struct UrlAnswerCells<'a> {
        /// The verdict is `allowed`, `disallowed`, `unknown` or `invalid_url`. The
        /// [basis](verdicts.md#verdict-and-basis) says what it rests on.
        verdict: Word<'a>,
        basis: Word<'a>,
        /// The number and the text of the line that decided. They are empty where no rule did.
        line: Option<u32>,
        rule: Text<'a>,
    }

    /// `hosts` ends with these where there is a host list.
    struct ListedHostCells<'a> {
        /// With `--hosts`, what that list says about the host.
        listed_host: Text<'a>,
        rank: Option<u64>,
        category: Label<'a>,
        weight: Option<f64>,
    }

    /// `events` ends with these where there is a host list.
    struct ListedEventCells<'a> {
        /// With `--hosts`, what that list says about the host.
        rank: Option<u64>,
        category: Label<'a>,
    }

    struct ObservedCells {
        /// The hosts that block by name, as a share of `observed`.
        share_observed_closed_by_name: Share,
        /// The 95% Wilson interval of that share.
        ci_low: Share,
        ci_high: Share,
    }

    struct ViolationCounts<'a> {
        /// The id of the [violation](violations.md), and its class.
        violation: Word<'a>,
        class: Word<'a>,
        /// The origins that have it, all origins with a 2xx body, and the ratio of the two.
        hosts: u64,
        of_hosts: u64,
        share: Share,
        /// How often it occurs in all files together.
        occurrences: u64,
    }
}
