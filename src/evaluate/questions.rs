//! What a job asks of every origin. A question is one agent under one dialect.

use crate::{
    agents::Agent,
    robots::{AgentNames, Dialect},
    text::printable,
};

/// What a 401 or 403 answer means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Forbidden {
    /// Everything is allowed, as the standard has it.
    #[default]
    Allowed,
    Disallowed,
}

/// Questions are numbered agent by agent, and for each agent dialect by dialect.
#[derive(Clone)]
pub struct Questions {
    pub agents: Vec<Agent>,
    pub dialects: Vec<Dialect>,
    pub forbidden: Forbidden,
    /// The names of each agent.
    pub(super) names: Vec<AgentNames>,
}

impl Questions {
    pub fn new(agents: Vec<Agent>, asked: &[Dialect], forbidden: Forbidden) -> Self {
        let firsts = asked.iter().enumerate().filter(|&(at, dialect)| !asked[..at].contains(dialect));
        let dialects =
            if asked.is_empty() { vec![Dialect::default()] } else { firsts.map(|(_, &dialect)| dialect).collect() };
        Self { names: agents.iter().map(Agent::names).collect(), agents, dialects, forbidden }
    }

    pub fn count(&self) -> usize {
        self.agents.len() * self.dialects.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Agent, Dialect)> {
        self.agents.iter().flat_map(|agent| self.dialects.iter().map(move |&dialect| (agent, dialect)))
    }

    pub fn agent(&self, question: usize) -> &Agent {
        &self.agents[question / self.dialects.len()]
    }

    pub fn names(&self, question: usize) -> &AgentNames {
        &self.names[question / self.dialects.len()]
    }

    pub fn dialect(&self, question: usize) -> Dialect {
        self.dialects[question % self.dialects.len()]
    }

    /// Names a question for people: by its agent, and by its dialect if there are several.
    pub fn label(&self, question: usize) -> String {
        let name = printable(self.agent(question).name.as_bytes());
        if self.dialects.len() > 1 { format!("{name} ({})", self.dialect(question)) } else { name }
    }

    /// Returns the agents that no file can name under `google`.
    pub fn unnameable(&self) -> Vec<&str> {
        let is_lost =
            |names: &AgentNames| self.dialects.contains(&Dialect::Google) && !names.can_be_named(Dialect::Google);
        self.agents.iter().zip(&self.names).filter(|(_, names)| is_lost(names)).map(|(agent, _)| &*agent.name).collect()
    }
}
