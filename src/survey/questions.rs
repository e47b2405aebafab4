//! What a job asks of every origin. A question is one agent under one dialect.

use super::Why;
use crate::{
    lists::Crawler,
    robots::{Agent, Dialect, Verdict},
    table::{Format, Rows},
    text::printable,
};

/// What a 401 or 403 answer means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Forbidden {
    /// Everything is allowed, as the standard has it.
    #[default]
    #[value(help = None)]
    Allowed,
    /// Nothing is allowed.
    #[value(help = None)]
    Disallowed,
}

/// A verdict by which to filter the rows of `urls`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each is the verdict of that name")]
pub enum Only {
    Allowed,
    Disallowed,
    Unknown,
    #[value(alias = "invalid-url")]
    InvalidUrl,
}

impl Only {
    pub(crate) fn of(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Allowed => Self::Allowed,
            Verdict::Disallowed => Self::Disallowed,
            Verdict::Partial | Verdict::Unknown => Self::Unknown,
        }
    }
}

pub struct Questions {
    pub crawlers: Vec<Crawler>,
    pub dialects: Vec<Dialect>,
    pub forbidden: Forbidden,
    pub(super) agents: Vec<Agent>,
    /// By question: the cells `agent` and `dialect`.
    pub(super) cells: Vec<Box<[u8]>>,
    /// By verdict and basis: the cells `verdict` and `basis`.
    answer_cells: [Vec<Box<[u8]>>; 4],
}

impl Questions {
    pub fn new(crawlers: Vec<Crawler>, asked: &[Dialect], forbidden: Forbidden, format: Format) -> Self {
        let firsts = asked.iter().enumerate().filter(|&(at, dialect)| !asked[..at].contains(dialect));
        let dialects =
            if asked.is_empty() { vec![Dialect::default()] } else { firsts.map(|(_, &dialect)| dialect).collect() };
        let answer_cells = Verdict::ALL.map(|verdict| {
            Why::all().map(|why| Rows::prepare(format, |rows| rows.word(verdict.name()).word(why.name()))).collect()
        });
        let agents = crawlers.iter().map(Crawler::agent).collect();
        let mut questions = Self { crawlers, dialects, forbidden, agents, cells: Vec::new(), answer_cells };
        let cells = |(crawler, dialect): (&Crawler, Dialect)| {
            Rows::prepare(format, |rows| rows.text(&crawler.name).word(dialect.name()))
        };
        questions.cells = questions.iter().map(cells).collect();
        questions
    }

    pub fn count(&self) -> usize {
        self.crawlers.len() * self.dialects.len()
    }

    /// Every question, agent by agent.
    pub fn iter(&self) -> impl Iterator<Item = (&Crawler, Dialect)> {
        self.crawlers.iter().flat_map(|crawler| self.dialects.iter().map(move |&dialect| (crawler, dialect)))
    }

    /// How people are shown a question: by its agent, and by its dialect if there are several.
    pub fn label(&self, crawler: &Crawler, dialect: Dialect) -> String {
        let name = printable(crawler.name.as_bytes());
        if self.dialects.len() > 1 { format!("{name} ({dialect})") } else { name }
    }

    #[inline]
    pub(super) fn answer_cells(&self, verdict: Verdict, why: Why) -> &[u8] {
        &self.answer_cells[verdict as usize][why.index()]
    }

    /// The agents that no file can name under `google`.
    pub fn unnameable(&self) -> Vec<&str> {
        let is_lost = |agent: &Agent| self.dialects.contains(&Dialect::Google) && !agent.can_be_named(Dialect::Google);
        self.crawlers
            .iter()
            .zip(&self.agents)
            .filter(|(_, agent)| is_lost(agent))
            .map(|(crawler, _)| &*crawler.name)
            .collect()
    }
}
