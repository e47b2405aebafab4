//! Every table of results, with its columns. docs/tables.md is generated from the comments in this folder.
//!
//! A column with no comment shares that of the column before it.

mod filter;
mod history;
mod scan;
mod shared;

pub use filter::*;
pub use history::*;
pub use scan::*;
pub use shared::*;

use super::{Cells, Column, Encoded, Text};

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
