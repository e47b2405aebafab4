//! One robots.txt, for a program that has fetched it itself.

use anyhow::Result;

use crate::{
    address::{Address, request_path},
    agents::{Agent, refuse_header},
    error::usage,
    robots::{Dialect, GroupChoice, Matcher, Path, Robots, Verdict, spell_request},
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
    robots: Robots,
    dialect: Dialect,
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
        let mut robots = Robots::default();
        robots.parse(body.as_ref(), &[dialect]);
        Self { robots, dialect }
    }

    fn choose(&self, agent: &str) -> Result<GroupChoice> {
        refuse_header(agent)?;
        Ok(self.robots.rule_set(self.dialect).choose(&Agent::named(agent).names()))
    }

    /// Whether `agent` may fetch an absolute URL, or a path that starts with `/`.
    /// Anything else is an error.
    pub fn check(&self, agent: &str, url: &str) -> Result<Decision> {
        let rest = match url.as_bytes() {
            path @ [b'/', ..] => path.into(),
            url => Address::parse(url).map_err(|fault| usage!("{} is not a URL or a path: {fault}", quoted(url)))?.rest,
        };
        let request = request_path(&rest);
        let path = spell_request(&request, self.dialect);
        let rule_set = self.robots.rule_set(self.dialect);
        let rule = self
            .choose(agent)?
            .policy
            .and_then(|policy| rule_set.decide(policy, &Path::new(&path), &mut Matcher::default()));
        Ok(Decision {
            verdict: if rule.is_none_or(|rule| rule.allow) { Verdict::Allowed } else { Verdict::Disallowed },
            line: rule.map(|rule| rule.line),
            rule: rule.map(|rule| printable(self.robots.directive(self.dialect, rule.line))),
        })
    }

    /// Whether `agent` may fetch every path, some or none. `Unknown` only for a file crafted to be too complex to tell.
    pub fn host_verdict(&self, agent: &str) -> Result<Verdict> {
        Ok(self.choose(agent)?.verdict)
    }

    /// The seconds that `agent` is asked to wait between requests.
    pub fn crawl_delay(&self, agent: &str) -> Result<Option<f64>> {
        Ok(self.choose(agent)?.crawl_delay.map(|delay| delay.seconds))
    }

    /// Every violation, in the order of the file.
    pub fn violations(&self) -> Vec<Finding> {
        let describe = |found: &crate::violations::Finding| {
            let kind = found.violation.describe();
            Finding { id: kind.id, line: found.line, fix: kind.fix }
        };
        Checker::default().check(&self.robots).iter().map(describe).collect()
    }
}
