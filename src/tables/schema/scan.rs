//! The rows of the tables of `scan`.

use super::{EncodedQuestion, EncodedText, HostAnswerCells, ObservedCells, UrlAnswerCells, UrlCells, ViolationCounts};
use crate::tables::{Encoded, Label, OwnText, Share, Text, Timestamp, Word, columns};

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
        answer: &'a Encoded<UrlAnswerCells<'static>>,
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
