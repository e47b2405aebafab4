//! One robots.txt, for a program that has fetched it itself.

use std::{cell::RefCell, sync::OnceLock};

use anyhow::Result;

use crate::{
    address::{Address, compared_path},
    agents::{Agent, refuse_header},
    error::usage,
    robots::{
        AgentNames, DecidingRule, Dialect, GroupChoice, Key, LineKind, Matcher, Robots, RuleSet, SIZE_LIMIT, Verdict,
    },
    text::{printable, quoted},
    violations::Checker,
};

/// One parsed robots.txt.
///
/// Agents are product names such as `GPTBot`, in any letter case. Those in the catalogue use their documented fallbacks.
/// A whole User-Agent header in place of a name is an error, since it would be judged as `Mozilla`.
///
/// ```
/// use robocensus::{Dialect, RobotsTxt, Verdict};
///
/// let robots = RobotsTxt::parse("User-agent: *\nDisallow: /shop/\nAllow: /shop/map\n", Dialect::Rfc9309);
/// let decision = robots.check("ExampleBot", "https://example.com/shop/cart")?;
/// assert_eq!((decision.verdict, decision.line), (Verdict::Disallowed, Some(2)));
/// assert_eq!(robots.check("ExampleBot", "/shop/map")?.verdict, Verdict::Allowed);
/// assert_eq!(robots.host_verdict("ExampleBot")?, Verdict::Partial);
/// assert_eq!(robots.violations()[0].id, "shadowed-rule");
/// # Ok::<(), robocensus::Error>(())
/// ```
pub struct RobotsTxt {
    rules: RuleSet,
    dialect: Dialect,
    body: Body,
    /// Most programs ask only about URLs, so the rest is worked out when it is first needed.
    whole: OnceLock<Box<Robots>>,
}

/// A crawler keeps a parsed file for every site, so a body is held only once if it can be.
enum Body {
    /// The text of the rule set starts with the body, which has this length.
    InRules(usize),
    /// That text lacks a byte-order mark or the end of the body, or was decoded from it.
    Apart(Box<[u8]>),
}

/// The answer about one URL.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// `Allowed` or `Disallowed`.
    pub verdict: Verdict,
    /// The line of the rule that decided, counted from 1. With no such rule, the URL is allowed.
    pub line: Option<u32>,
    /// That rule as it was written.
    pub rule: Option<String>,
}

/// One occurrence of a violation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The kind, as `robocensus list violations` names it.
    pub id: &'static str,
    /// Counted from 1; none for a fault of the whole file.
    pub line: Option<u32>,
    /// What to do about it.
    pub fix: &'static str,
}

impl RobotsTxt {
    /// Reads the body of a successful fetch. Any bytes will do: this cannot fail.
    pub fn parse(body: impl AsRef<[u8]>, dialect: Dialect) -> Self {
        thread_local!(static BUFFERS: RefCell<Robots> = RefCell::default());
        let body = body.as_ref().get(..=SIZE_LIMIT).unwrap_or(body.as_ref());
        let rules = BUFFERS.with_borrow_mut(|buffers| buffers.rules_for_urls(body, dialect));
        let body =
            if rules.patterns().starts_with(body) { Body::InRules(body.len()) } else { Body::Apart(body.into()) };
        Self { rules, dialect, body, whole: OnceLock::new() }
    }

    fn whole(&self) -> &Robots {
        self.whole.get_or_init(|| {
            let mut robots = Box::<Robots>::default();
            let body = match &self.body {
                Body::InRules(length) => &self.rules.patterns()[..*length],
                Body::Apart(body) => body,
            };
            robots.parse(body, &[self.dialect]);
            robots
        })
    }

    #[inline]
    fn deciding_rule(&self, agent: &str, url: &str) -> Result<Option<DecidingRule>> {
        self.rules.prefetch();
        let rest = match url.as_bytes() {
            path @ [b'/', ..] => path.into(),
            url => Address::parse(url).map_err(|fault| usage!("{} is not a URL or a path: {fault}", quoted(url)))?.rest,
        };
        let path = compared_path(&rest, self.dialect);
        let rule_set = &self.rules;
        Ok(choose(rule_set, agent)?
            .policy
            .and_then(|policy| rule_set.decide(policy, &rule_set.path(&path), &mut Matcher::default())))
    }

    /// Whether `agent` may fetch an absolute URL, or a path that starts with `/`. Anything else is an error.
    pub fn allows(&self, agent: &str, url: &str) -> Result<bool> {
        Ok(self.deciding_rule(agent, url)?.is_none_or(|rule| rule.allow))
    }

    /// Does the same, and says which rule decided.
    pub fn check(&self, agent: &str, url: &str) -> Result<Decision> {
        let rule = self.deciding_rule(agent, url)?;
        Ok(Decision {
            verdict: if rule.is_none_or(|rule| rule.allow) { Verdict::Allowed } else { Verdict::Disallowed },
            line: rule.map(|rule| rule.line),
            rule: rule.map(|rule| printable(self.whole().directive(self.dialect, rule.line))),
        })
    }

    /// Whether `agent` may fetch every path, some or none. `Unknown` only for a file crafted to be too complex to tell.
    pub fn host_verdict(&self, agent: &str) -> Result<Verdict> {
        Ok(choose(self.whole().rule_set(self.dialect), agent)?.verdict)
    }

    /// The seconds that `agent` is asked to wait between requests.
    pub fn crawl_delay(&self, agent: &str) -> Result<Option<f64>> {
        Ok(choose(&self.rules, agent)?.crawl_delay.map(|delay| delay.seconds))
    }

    /// The values of the Sitemap lines, in the order of the file.
    pub fn sitemaps(&self) -> Vec<String> {
        let tokens = self.whole().tokens();
        let lines =
            tokens.lines().filter(|(_, line)| line.kind == LineKind::Directive(Key::Sitemap) && !line.value.is_empty());
        lines.map(|(_, line)| printable(tokens.value(line))).collect()
    }

    /// Every violation, in the order of the file.
    pub fn violations(&self) -> Vec<Finding> {
        let describe = |found: &crate::violations::Finding| {
            let kind = found.violation.describe();
            Finding { id: kind.id, line: found.line, fix: kind.fix }
        };
        Checker::default().check(self.whole()).iter().map(describe).collect()
    }
}

/// Looking a name up in the catalogue takes longer than judging a URL, so each thread remembers the few that it asks about.
#[inline]
fn choose(rule_set: &RuleSet, agent: &str) -> Result<GroupChoice> {
    const MOST_NAMES: usize = 128;
    thread_local!(static KNOWN: RefCell<Vec<(String, AgentNames)>> = const { RefCell::new(Vec::new()) });
    KNOWN.with_borrow_mut(|known| {
        if let Some((_, names)) = known.iter().find(|(name, _)| name == agent) {
            return Ok(rule_set.choose(names));
        }
        refuse_header(agent)?;
        known.truncate(known.len() % MOST_NAMES);
        Ok(rule_set.choose(&known.push_mut((agent.into(), Agent::named(agent).names())).1))
    })
}
