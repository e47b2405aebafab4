//! Every table of results, with its columns. docs/tables.md explains them.

use super::{Cells, Column, Encoded, Label, OwnText, Share, Text, Timestamp, Word, columns};

/// A row of some table.
pub trait Row: Cells {
    const TABLE: Table;
}

macro_rules! tables {
    ($($table:ident: $row:ident,)*) => {
        /// A table of results.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray, strum::EnumCount)]
        #[strum(serialize_all = "snake_case")]
        #[allow(missing_docs, reason = "each is the table of that name")]
        #[non_exhaustive]
        pub enum Table { $($table,)* }

        impl Table {
            fn own_columns(self) -> Vec<Column> {
                match self { $(Self::$table => $row::all_columns(),)* }
            }
        }

        $(impl Row for $row<'_> {
            const TABLE: Table = Table::$table;
        })*
    };
}

tables! {
    Hosts: HostRow,
    Verdicts: VerdictRow,
    Urls: UrlRow,
    Plan: PlanRow,
    Refetch: RefetchRow,
    RefetchList: RefetchListRow,
    Violations: ViolationRow,
    Findings: FindingRow,
    Outcomes: OutcomeRow,
    Agents: AgentRow,
    Operators: OperatorRow,
    Sets: SetRow,
    Names: NameRow,
    Directives: DirectiveRow,
    Signals: SignalRow,
    Paths: PathRow,
    HostPaths: HostPathRow,
    Sitemaps: SitemapRow,
    Templates: TemplateRow,
    Distributions: DistributionRow,
    Patterns: PatternRow,
    Changes: ChangeRow,
    UrlChanges: UrlChangeRow,
    Transitions: TransitionRow,
    Trend: TrendRow,
    SetsTrend: SetTrendRow,
    OutcomesTrend: OutcomeTrendRow,
    ViolationsTrend: ViolationTrendRow,
    SignalsTrend: SignalTrendRow,
    TemplatesTrend: TemplateTrendRow,
    DistributionsTrend: DistributionTrendRow,
    PatternsTrend: PatternTrendRow,
    Events: EventRow,
    Reasons: ReasonRow,
    RemovedByAgent: RemovedByAgentRow,
    RemovedByHost: RemovedByHostRow,
    DataFiles: DataFileRow,
    Errors: ErrorRow,
}

impl Table {
    /// The name used in options and for its file.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns its own columns and then `extra`, with `list_` before a name that is taken.
    pub(super) fn columns(self, extra: Vec<Column>) -> Vec<Column> {
        let mut all = self.own_columns();
        let mut taken: hashbrown::HashSet<_> = all.iter().map(|column| column.name.clone()).collect();
        for mut column in extra {
            // DuckDB and Spark take names without case.
            while !taken.insert(column.name.to_lowercase()) {
                column.name.insert_str(0, "list_");
            }
            all.push(column);
        }
        all
    }
}

impl Row for DetailedUrlRow<'_> {
    const TABLE: Table = Table::Urls;
}

pub type EncodedText = Encoded<Text<'static>>;
pub type EncodedQuestion = Encoded<QuestionCells<'static>>;

// Groups of columns that several rows, or several tables, share.
columns! {
    struct QuestionCells<'a> {
        agent: Label<'a>,
        dialect: Word<'a>,
    }

    struct HostAnswerCells<'a> {
        verdict: Word<'a>,
        basis: Word<'a>,
        crawl_delay: Option<f64>,
        urls_allowed: u64,
        urls_disallowed: u64,
        closed: Option<bool>,
    }

    struct UrlCells<'a> {
        row: Option<u64>,
        url: Text<'a>,
    }

    struct UrlAnswerCells<'a> {
        verdict: Word<'a>,
        basis: Word<'a>,
        line: Option<u32>,
        rule: Text<'a>,
    }

    /// `hosts` ends with these where there is a host list.
    struct ListedHostCells<'a> {
        listed_host: Text<'a>,
        rank: Option<u64>,
        category: Label<'a>,
        weight: Option<f64>,
    }

    /// `events` ends with these where there is a host list.
    struct ListedEventCells<'a> {
        rank: Option<u64>,
        category: Label<'a>,
    }

    struct ObservedCells {
        share_observed_closed_by_name: Share,
        ci_low: Share,
        ci_high: Share,
    }

    struct ViolationCounts<'a> {
        violation: Word<'a>,
        class: Word<'a>,
        hosts: u64,
        of_hosts: u64,
        share: Share,
        occurrences: u64,
    }
}

// The tables of `scan`.
columns! {
    struct HostRow<'a> {
        origin: &'a EncodedText,
        host: Text<'a>,
        domain: Text<'a>,
        outcome: Word<'a>,
        status: Option<u64>,
        fetched_at: Timestamp,
        final_url: Text<'a>,
        bytes: Option<u32>,
        groups: Option<u64>,
        rules: Option<u64>,
        sitemaps: Option<u64>,
        violations: Word<'a>,
        body_hash: OwnText<'a>,
        source: Label<'a>,
        template: OwnText<'a>,
        generator: Word<'a>,
    }

    struct VerdictRow<'a> {
        origin: &'a EncodedText,
        question: &'a EncodedQuestion,
        answer: &'a Encoded<HostAnswerCells<'static>>,
    }

    struct UrlRow<'a> {
        url: &'a Encoded<UrlCells<'static>>,
        question: &'a EncodedQuestion,
        answer: UrlAnswerCells<'a>,
    }

    /// `--url-details` puts these between the columns of `urls` and those of the list.
    struct UrlDetailCells<'a> {
        origin: Text<'a>,
        crawl_delay: Option<f64>,
    }

    struct DetailedUrlRow<'a> {
        row: UrlRow<'a>,
        details: UrlDetailCells<'a>,
    }

    struct PlanRow<'a> {
        origin: &'a EncodedText,
        question: &'a EncodedQuestion,
        outcome: Word<'a>,
        fetched_at: Timestamp,
        urls: u64,
        allowed: u64,
        disallowed: u64,
        unknown: u64,
        crawl_delay: Option<f64>,
        seconds: Option<f64>,
    }

    struct RefetchRow<'a> {
        url: Text<'a>,
        reason: Word<'a>,
        urls: u64,
    }

    /// A line of `refetch.txt`.
    struct RefetchListRow<'a> {
        url: OwnText<'a>,
    }

    struct TemplateRow<'a> {
        template: OwnText<'a>,
        generator: Word<'a>,
        question: &'a EncodedQuestion,
        hosts: u64,
        closed: u64,
    }

    struct DistributionRow<'a> {
        measure: Word<'a>,
        from: u64,
        to: Option<u64>,
        hosts: u64,
    }

    struct PatternRow<'a> {
        pattern: Text<'a>,
        hosts: u64,
        allowed: u64,
        disallowed: u64,
    }

    struct ViolationRow<'a> {
        counts: ViolationCounts<'a>,
        example_origin: Text<'a>,
        example_line: Option<u32>,
        example_text: Text<'a>,
    }

    struct FindingRow<'a> {
        origin: &'a EncodedText,
        line: Option<u32>,
        violation: Word<'a>,
        text: Text<'a>,
    }

    struct OutcomeRow<'a> {
        stratum: Label<'a>,
        outcome: Word<'a>,
        hosts: u64,
        of_hosts: u64,
        share: Share,
    }

    struct AgentRow<'a> {
        stratum: Label<'a>,
        agent: Label<'a>,
        operator: Label<'a>,
        dialect: Word<'a>,
        hosts: u64,
        named: u64,
        allowed: u64,
        partial: u64,
        disallowed: u64,
        unknown: u64,
        disallowed_by_name: u64,
        disallowed_by_wildcard: u64,
        disallowed_by_outcome: u64,
        named_by_fallback: u64,
        unreachable: u64,
        share_disallowed_by_name: Share,
        share_disallowed_by_rules: Share,
        share_unreachable: Share,
        share_unknown: Share,
        weight: Option<f64>,
        weighted_share_allowed: Share,
        weighted_share_partial: Share,
        weighted_share_disallowed: Share,
        weighted_share_unknown: Share,
        weighted_share_disallowed_by_name: Share,
        weighted_share_disallowed_by_rules: Share,
        weighted_share_unreachable: Share,
        closed_by_name: u64,
        closed_by_wildcard: u64,
        share_closed_by_name: Share,
        share_closed_by_wildcard: Share,
        weighted_share_closed_by_name: Share,
        weighted_share_closed_by_wildcard: Share,
        observed: u64,
        interval: ObservedCells,
    }

    struct OperatorRow<'a> {
        stratum: Label<'a>,
        operator: Label<'a>,
        dialect: Word<'a>,
        agents: u64,
        hosts: u64,
        disallow_any: u64,
        disallow_all: u64,
        disallow_any_by_name: u64,
        unreachable: u64,
        unknown: u64,
        share_any: Share,
        share_all: Share,
    }

    struct SetRow<'a> {
        stratum: Label<'a>,
        set: Label<'a>,
        dialect: Word<'a>,
        agents: u64,
        hosts: u64,
        observed: u64,
        closed_any_by_name: u64,
        closed_any: u64,
        closed_all: u64,
        share_closed_any_by_name: Share,
        share_closed_any: Share,
        share_closed_all: Share,
        weighted_share_closed_any_by_name: Share,
        weighted_share_closed_any: Share,
        weighted_share_closed_all: Share,
        interval: ObservedCells,
    }

    struct NameRow<'a> {
        name: Text<'a>,
        hosts: u64,
        allowed: u64,
        partial: u64,
        disallowed: u64,
        unknown: u64,
    }

    struct DirectiveRow<'a> {
        directive: Text<'a>,
        hosts: u64,
        occurrences: u64,
    }

    struct SignalRow<'a> {
        origin: &'a EncodedText,
        agent: Label<'a>,
        directive: Word<'a>,
        path: Text<'a>,
        key: Word<'a>,
        value: Text<'a>,
        scope: Word<'a>,
    }

    struct PathRow<'a> {
        path: Text<'a>,
        question: &'a EncodedQuestion,
        allowed: u64,
        disallowed: u64,
        unknown: u64,
    }

    struct HostPathRow<'a> {
        origin: &'a EncodedText,
        path: Label<'a>,
        question: &'a EncodedQuestion,
        answer: UrlAnswerCells<'a>,
    }

    struct SitemapRow<'a> {
        origin: &'a EncodedText,
        sitemap: Text<'a>,
    }

    struct ErrorRow<'a> {
        source: Text<'a>,
        offset: u64,
        error: Text<'a>,
    }
}

// The tables of `diff` and `trend`.
columns! {
    struct ChangeRow<'a> {
        origin: Text<'a>,
        question: &'a EncodedQuestion,
        old: Word<'a>,
        new: Word<'a>,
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
        old: Word<'a>,
        new: Word<'a>,
    }

    struct TransitionRow<'a> {
        question: &'a EncodedQuestion,
        old: Word<'a>,
        new: Word<'a>,
        hosts: u64,
        changed: u64,
        doubtful: u64,
    }

    struct TrendRow<'a> {
        period: Word<'a>,
        counts: AgentRow<'a>,
        fresh: u64,
    }

    struct SetTrendRow<'a> {
        period: Word<'a>,
        counts: SetRow<'a>,
    }

    struct OutcomeTrendRow<'a> {
        period: Word<'a>,
        counts: OutcomeRow<'a>,
    }

    struct ViolationTrendRow<'a> {
        period: Word<'a>,
        counts: ViolationCounts<'a>,
    }

    struct SignalTrendRow<'a> {
        period: Word<'a>,
        directive: Word<'a>,
        key: Word<'a>,
        value: Word<'a>,
        hosts: u64,
    }

    struct TemplateTrendRow<'a> {
        period: Word<'a>,
        counts: TemplateRow<'a>,
    }

    struct DistributionTrendRow<'a> {
        period: Word<'a>,
        counts: DistributionRow<'a>,
    }

    struct PatternTrendRow<'a> {
        period: Word<'a>,
        counts: PatternRow<'a>,
    }

    struct EventRow<'a> {
        origin: &'a EncodedText,
        question: &'a EncodedQuestion,
        change: &'a Encoded<EventCells<'static>>,
    }

    struct EventCells<'a> {
        event: Word<'a>,
        old: Label<'a>,
        new: Label<'a>,
        basis: Word<'a>,
        line: Option<u32>,
        rule: Text<'a>,
        last_seen_old: Timestamp,
        first_seen_new: Timestamp,
        doubtful: bool,
    }
}

// The tables of `filter`.
columns! {
    struct RowCounts {
        rows: u64,
        share: Share,
        weight: Option<f64>,
        weighted_share: Share,
    }

    struct ReasonRow<'a> {
        reason: Word<'a>,
        counts: RowCounts,
    }

    struct RemovedByAgentRow<'a> {
        question: &'a EncodedQuestion,
        reason: Word<'a>,
        counts: RowCounts,
    }

    struct RemovedByHostRow<'a> {
        host: Text<'a>,
        reason: Word<'a>,
        counts: RowCounts,
    }

    struct DataFileRow<'a> {
        file: Text<'a>,
        status: Word<'a>,
        url_column: Text<'a>,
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
