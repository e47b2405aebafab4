//! The crawlers that users ask about, and what the built-in catalogue knows of them.

mod catalogue;
mod header;

pub use catalogue::{SETS, catalogue};
pub use header::refuse_header;

use crate::robots::AgentNames;

/// A crawler that a job asks about.
#[derive(Clone, Debug)]
pub struct Agent {
    pub name: String,
    pub operator: String,
    pub purpose: String,
    /// The names whose groups it obeys when it has none of its own, in order.
    pub fallbacks: Vec<String>,
    pub obeys_wildcard: bool,
}

impl Agent {
    /// The agent called `name`, with what the catalogue knows of it.
    pub fn named(name: &str) -> Self {
        let unknown = || Self {
            name: String::new(),
            operator: String::new(),
            purpose: String::new(),
            fallbacks: Vec::new(),
            obeys_wildcard: true,
        };
        Self { name: name.into(), ..catalogue::find(name).cloned().unwrap_or_else(unknown) }
    }

    pub fn is_in_catalogue(&self) -> bool {
        catalogue::find(&self.name).is_some()
    }

    /// The names to look for in a file.
    pub fn names(&self) -> AgentNames {
        AgentNames::new(&self.name, &self.fallbacks, self.obeys_wildcard)
    }
}
