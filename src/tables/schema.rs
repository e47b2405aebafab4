//! Every table of results, with its columns. docs/tables.md is generated from the comments here.
//!
//! A column with no comment shares that of the column before it.

use super::{Cells, Column, Encoded, Label, OwnText, Share, Text, Timestamp, Word, columns};

/// A row of some table.
pub trait Row: Cells {
    const TABLE: Table;
}

macro_rules! tables {
    ($($(#[doc = $doc:literal])+ $table:ident: $row:ident $(+ $optional:ident)?,)*) => {
        /// A table of results.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray, strum::EnumCount)]
        #[strum(serialize_all = "snake_case")]
        #[non_exhaustive]
        pub enum Table { $($(#[doc = $doc])+ $table,)* }

        impl Table {
            fn own_columns(self) -> Vec<Column> {
                match self { $(Self::$table => $row::all_columns(),)* }
            }

            /// Returns what the table holds, and its columns, with those that only an option adds.
            pub(crate) fn describe(self) -> (&'static str, Vec<Column>) {
                match self {
                    $(Self::$table => (concat!($($doc),+), [$row::all_columns(), $($optional::all_columns())?].concat()),)*
                }
            }
        }

        $(impl Row for $row<'_> {
            const TABLE: Table = Table::$table;
        })*
    };
}

tables! {
    /// There is one row for each origin, with the facts about its robots.txt.
    Hosts: HostRow + ListedHostCells,
    /// There is one row for each origin, agent and dialect.
    Verdicts: VerdictRow,
    /// There is one row for each listed URL, agent and dialect. The other columns of the list follow these as text,
    /// with `list_` before a name that is taken. The fields of an object or a struct become columns with a dot in their
    /// names.
    Urls: UrlRow + UrlDetailCells,
    /// There is one row for each origin in the URL list, captured or not, and each agent and dialect.
    Plan: PlanRow,
    /// There is one row for each robots.txt that must be fetched before its URLs or its listed host can be judged.
    Refetch: RefetchRow,
    /// This is the file `refetch.txt`, which has the URLs of `refetch` as plain lines, whatever the format of the
    /// tables.
    RefetchList: RefetchListRow,
    /// There is one row for each kind of violation, whether it was found or not.
    Violations: ViolationRow,
    /// There is one row for each occurrence of a violation. It is written only if `--tables` names it.
    Findings: FindingRow,
    /// There is one row for each stratum and outcome.
    Outcomes: OutcomeRow,
    /// There is one row for each stratum, asked agent and dialect. A fallback counts as the agent's name throughout.
    Agents: AgentRow,
    /// There is one row for each stratum, operator of an asked agent, and dialect.
    Operators: OperatorRow,
    /// This table answers questions such as "how many hosts block any AI crawler?". There is one row for each stratum,
    /// set and dialect. The set `all` holds all asked agents, and there is a set for each purpose among them.
    Sets: SetRow,
    /// There is one row for each User-agent name in the corpus, and the commonest comes first.
    Names: NameRow,
    /// There is one row for each key in the corpus, and the commonest comes first. Web pages are left out.
    Directives: DirectiveRow,
    /// A signal is a line that states a preference about the use of content: Content-Signal, Content-Usage,
    /// DisallowAITraining, AllowAITraining or License. There is one row for each origin, agent, directive, path and
    /// key. Where two lines disagree about one path, the refusal wins.
    Signals: SignalRow,
    /// There is one row for each distinct path that is tried on every origin, and each agent and dialect.
    Paths: PathRow,
    /// There is one row for each origin, tried path, agent and dialect. It is written only if `--tables` names it.
    HostPaths: HostPathRow,
    /// There is one row for each Sitemap line. It is written only if `--tables` names it.
    Sitemaps: SitemapRow,
    /// This table has the 100 commonest templates, with one row for each template, generator, agent and dialect.
    Templates: TemplateRow,
    /// This table divides the hosts that have a file into classes, by the size of the file and by other measures.
    Distributions: DistributionRow,
    /// There is one row for each pattern in an Allow or Disallow line, and the commonest comes first. It is written
    /// only if `--tables` names it.
    Patterns: PatternRow,
    /// There is one row for each origin, agent and dialect whose verdict changed. A side that is unknown or unreachable
    /// is a gap, and never a change.
    Changes: ChangeRow,
    /// There is one row for each listed URL, agent and dialect whose verdict changed. Each tried path counts as a URL
    /// on every origin, and a gap is never a change.
    UrlChanges: UrlChangeRow,
    /// There is one row for each agent, dialect, and pair of an old and a new state. A pair with a gap in it is no
    /// change.
    Transitions: TransitionRow,
    /// Both `diff` and `trend` write this table. There is one row for each event, in order of origin and time. `diff`
    /// compares the last known answers of its two sides.
    Events: EventRow + ListedEventCells,
    /// This is the table `agents` for each period.
    Trend: TrendRow,
    /// This is the table `sets` for each period.
    SetsTrend: SetTrendRow,
    /// This is the table `outcomes` for each period.
    OutcomesTrend: OutcomeTrendRow,
    /// This is the table `violations` for each period, without its examples.
    ViolationsTrend: ViolationTrendRow,
    /// There is one row for each period and each signal that a host states.
    SignalsTrend: SignalTrendRow,
    /// This is the table `templates` for each period, with the 100 templates that were commonest at their peak.
    TemplatesTrend: TemplateTrendRow,
    /// This is the table `distributions` for each period.
    DistributionsTrend: DistributionTrendRow,
    /// This is the table `patterns` for each period, with the 1,000 patterns that were commonest at their peak. It is
    /// written only if `--tables` names it.
    PatternsTrend: PatternTrendRow,
    /// There is one row for each reason for removing a row of the data, and one for the rows that are kept. Like the
    /// next two tables, it leaves out the files that could not be filtered.
    Reasons: ReasonRow,
    /// There is one row for each agent, dialect and reason. A row of the data that is refused to several agents counts
    /// for each.
    RemovedByAgent: RemovedByAgentRow,
    /// There is one row for each host and reason, and the largest comes first.
    RemovedByHost: RemovedByHostRow,
    /// There is one row for each file in `--data`.
    DataFiles: DataFileRow,
    /// There is one row for each damaged place in an input. This table is written whenever it has rows, whatever
    /// `--tables` says.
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
        url: Text<'a>,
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

// The tables of `scan`.
columns! {
    struct HostRow<'a> {
        /// The origin, its host, and the registrable domain of that host. A capture that names only a host has that
        /// bare host as its `origin`.
        origin: &'a EncodedText,
        host: Text<'a>,
        domain: Text<'a>,
        /// What came of fetching its robots.txt: see the [outcomes](verdicts.md#outcomes).
        outcome: Word<'a>,
        /// The HTTP status at the end of any redirects. It is empty for a failed fetch.
        status: Option<u64>,
        /// The time of the origin's own capture.
        fetched_at: Timestamp,
        /// The URL at the end of any redirects.
        final_url: Text<'a>,
        /// The size of the body, which is counted up to 512,001.
        bytes: Option<u32>,
        /// The number of groups, of Allow and Disallow lines, and of Sitemap lines.
        groups: Option<u64>,
        rules: Option<u64>,
        sitemaps: Option<u64>,
        /// The ids of its violations, separated by `;`.
        violations: Word<'a>,
        /// The XXH3-64 hash of the body.
        body_hash: OwnText<'a>,
        /// The input that holds the origin's own capture.
        source: Label<'a>,
        /// A fingerprint of its groups, rules, delays and signals. It ignores comments, spacing, and Sitemap, Host,
        /// License and unknown lines.
        template: OwnText<'a>,
        /// What wrote the file, such as `wordpress` or `cloudflare`, if it has the marks of one. The marks are
        /// model-labelled, and are listed in `src/templates/generators.csv`.
        generator: Word<'a>,
    }

    struct VerdictRow<'a> {
        /// The origin, as in `hosts`.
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
        /// With `--url-details`, the URL's origin, and the seconds that the agent is asked to wait between requests to
        /// it.
        origin: Text<'a>,
        crawl_delay: Option<f64>,
    }

    struct DetailedUrlRow<'a> {
        row: UrlRow<'a>,
        details: UrlDetailCells<'a>,
    }

    struct PlanRow<'a> {
        /// The origin as the list has it.
        origin: &'a EncodedText,
        question: &'a EncodedQuestion,
        /// The outcome and the time of the capture that answers for it.
        outcome: Word<'a>,
        fetched_at: Timestamp,
        /// The number of its listed URLs, and how many of them have each verdict.
        urls: u64,
        allowed: u64,
        disallowed: u64,
        unknown: u64,
        /// The seconds that the agent is asked to wait between requests.
        crawl_delay: Option<f64>,
        /// The allowed URLs times the `crawl_delay`, or times `--default-delay` where there is none.
        seconds: Option<f64>,
    }

    struct RefetchRow<'a> {
        /// The URL of the robots.txt. A listed host with no scheme is fetched over https.
        url: Text<'a>,
        /// Its outcome so far: `not_captured`, `redirect_unresolved`, `incomplete`, `unreachable` or `stale`.
        reason: Word<'a>,
        /// The number of listed URLs that wait for it.
        urls: u64,
    }

    /// A line of `refetch.txt`.
    struct RefetchListRow<'a> {
        /// The URL of the robots.txt.
        url: OwnText<'a>,
    }

    struct TemplateRow<'a> {
        /// The template and its generator, as in `hosts`.
        template: OwnText<'a>,
        generator: Word<'a>,
        question: &'a EncodedQuestion,
        /// The hosts that use the template, and those of them that block the agent.
        hosts: u64,
        closed: u64,
    }

    struct DistributionRow<'a> {
        /// What is measured: `bytes`, `groups`, `rules`, or the `crawl_delay` that the first asked agent gets where it
        /// gets one.
        measure: Word<'a>,
        /// The class runs from the first value up to the second, which is left out. The last class may have no end.
        from: u64,
        to: Option<u64>,
        /// The hosts whose file lies in the class.
        hosts: u64,
    }

    struct PatternRow<'a> {
        /// The pattern, with its escapes normalised.
        pattern: Text<'a>,
        /// The hosts that use it in any group, those that allow it, and those that disallow it.
        hosts: u64,
        allowed: u64,
        disallowed: u64,
    }

    struct ViolationRow<'a> {
        counts: ViolationCounts<'a>,
        /// Where it first occurs, and the text of that line.
        example_origin: Text<'a>,
        example_line: Option<u32>,
        example_text: Text<'a>,
    }

    struct FindingRow<'a> {
        /// The origin, as in `hosts`.
        origin: &'a EncodedText,
        /// The number of the line. It is empty for a fault of the file as a whole.
        line: Option<u32>,
        /// The id of the [violation](violations.md).
        violation: Word<'a>,
        /// The first 200 bytes of the line.
        text: Text<'a>,
    }

    struct OutcomeRow<'a> {
        /// The [stratum](verdicts.md#strata) and the [outcome](verdicts.md#outcomes).
        stratum: Label<'a>,
        outcome: Word<'a>,
        /// The hosts with that outcome, all hosts of the stratum, and the ratio of the two.
        hosts: u64,
        of_hosts: u64,
        share: Share,
    }

    struct AgentRow<'a> {
        /// The [stratum](verdicts.md#strata), the crawler with its operator, and the dialect.
        stratum: Label<'a>,
        agent: Label<'a>,
        operator: Label<'a>,
        dialect: Word<'a>,
        /// All hosts of the stratum.
        hosts: u64,
        /// The hosts that have a group with the agent's name.
        named: u64,
        /// The hosts with each verdict. They add up to `hosts`.
        allowed: u64,
        partial: u64,
        disallowed: u64,
        unknown: u64,
        /// The hosts that are wholly disallowed by a group with the agent's name, by the group for `*`, and by an
        /// outcome such as an outage. They add up to `disallowed`.
        disallowed_by_name: u64,
        disallowed_by_wildcard: u64,
        disallowed_by_outcome: u64,
        /// The part of `named` that has only a group for one of the agent's fallbacks.
        named_by_fallback: u64,
        /// The part of `disallowed_by_outcome` that is not a 401 or 403.
        unreachable: u64,
        /// Those counts as shares of `hosts`. The second adds up what is disallowed by name and through `*`.
        share_disallowed_by_name: Share,
        share_disallowed_by_rules: Share,
        share_unreachable: Share,
        share_unknown: Share,
        /// The sum of the weights in the host list. Without weights, each host weighs 1.
        weight: Option<f64>,
        /// The same counts by weight, as shares of `weight`.
        weighted_share_allowed: Share,
        weighted_share_partial: Share,
        weighted_share_disallowed: Share,
        weighted_share_unknown: Share,
        weighted_share_disallowed_by_name: Share,
        weighted_share_disallowed_by_rules: Share,
        weighted_share_unreachable: Share,
        /// The hosts that [block](verdicts.md#closed-hosts) the agent in a group with its name, and those that block it
        /// through `*`.
        closed_by_name: u64,
        closed_by_wildcard: u64,
        /// Those two as shares of `hosts`.
        share_closed_by_name: Share,
        share_closed_by_wildcard: Share,
        /// The same two by weight, as shares of `weight`.
        weighted_share_closed_by_name: Share,
        weighted_share_closed_by_wildcard: Share,
        /// The hosts that are neither unknown nor unreachable.
        observed: u64,
        interval: ObservedCells,
    }

    struct OperatorRow<'a> {
        /// The [stratum](verdicts.md#strata), the operator and the dialect.
        stratum: Label<'a>,
        operator: Label<'a>,
        dialect: Word<'a>,
        /// How many of the operator's crawlers were asked about.
        agents: u64,
        /// All hosts of the stratum.
        hosts: u64,
        /// The hosts whose rules wholly disallow at least one of these agents, all of them, and at least one by name.
        disallow_any: u64,
        disallow_all: u64,
        disallow_any_by_name: u64,
        /// The hosts whose rules were not seen.
        unreachable: u64,
        unknown: u64,
        /// `disallow_any` and `disallow_all` as shares of `hosts`.
        share_any: Share,
        share_all: Share,
    }

    struct SetRow<'a> {
        /// The [stratum](verdicts.md#strata), the set and the dialect.
        stratum: Label<'a>,
        set: Label<'a>,
        dialect: Word<'a>,
        /// The number of agents in the set.
        agents: u64,
        /// All hosts of the stratum, and those that are neither unknown nor unreachable.
        hosts: u64,
        observed: u64,
        /// The hosts that block at least one of the agents by name, at least one in any way, and all of them.
        closed_any_by_name: u64,
        closed_any: u64,
        closed_all: u64,
        /// Those three as shares of `hosts`.
        share_closed_any_by_name: Share,
        share_closed_any: Share,
        share_closed_all: Share,
        /// The same three by weight.
        weighted_share_closed_any_by_name: Share,
        weighted_share_closed_any: Share,
        weighted_share_closed_all: Share,
        interval: ObservedCells,
    }

    struct NameRow<'a> {
        /// The name in lower case.
        name: Text<'a>,
        /// The hosts that use the name.
        hosts: u64,
        /// Those hosts, divided by the verdict that the name gets there under the first dialect that was asked for.
        allowed: u64,
        partial: u64,
        disallowed: u64,
        unknown: u64,
    }

    struct DirectiveRow<'a> {
        /// The key in lower case.
        directive: Text<'a>,
        /// The hosts that use it, and the number of its lines.
        hosts: u64,
        occurrences: u64,
    }

    struct SignalRow<'a> {
        /// The origin, and the lower-case name of the agent to which the signal speaks.
        origin: &'a EncodedText,
        agent: Label<'a>,
        /// The kind of line, and the path to which it is limited, if there is one.
        directive: Word<'a>,
        path: Text<'a>,
        /// The use that it speaks of, and the preference. The value may also be the URL of a licence, or `unknown` if
        /// it is not understood.
        key: Word<'a>,
        value: Text<'a>,
        /// This is `group`, or `file` for a line above the first group, whose agent is `*`.
        scope: Word<'a>,
    }

    struct PathRow<'a> {
        /// The path as it was given.
        path: Text<'a>,
        question: &'a EncodedQuestion,
        /// The hosts on which the path has each verdict.
        allowed: u64,
        disallowed: u64,
        unknown: u64,
    }

    struct HostPathRow<'a> {
        /// The origin, and the path that was tried on it.
        origin: &'a EncodedText,
        path: Label<'a>,
        question: &'a EncodedQuestion,
        answer: UrlAnswerCells<'a>,
    }

    struct SitemapRow<'a> {
        /// The origin, and the value of the line.
        origin: &'a EncodedText,
        sitemap: Text<'a>,
    }

    struct ErrorRow<'a> {
        /// The input.
        source: Text<'a>,
        /// The place in bytes. In a compressed file, it is where the member begins.
        offset: u64,
        /// What is wrong there.
        error: Text<'a>,
    }
}

// The tables of `diff` and `trend`.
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

// The tables of `filter`.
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
