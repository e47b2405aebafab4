//! What `list` prints, and the docs page on violations.

use askama::Template;

use super::grid::Grid;
use crate::{
    agents::{Agent, catalogue},
    violations::{Class, Description, Violation},
};

/// Returns the catalogue as CSV, which `--agents` can read back.
pub fn agents() -> String {
    let row = |agent: &Agent| {
        let wildcard = if agent.obeys_wildcard { "obeyed" } else { "ignored" };
        format!("{},{},{},{},{wildcard}\n", agent.name, agent.operator, agent.purpose, agent.fallbacks.join(";"))
    };
    ["name,operator,purpose,fallback,wildcard\n".into()].into_iter().chain(catalogue().iter().map(row)).collect()
}

fn kinds() -> impl Iterator<Item = &'static Description> {
    Violation::ALL.iter().map(|violation| violation.describe())
}

pub fn violations() -> String {
    let rows = kinds().map(|kind| vec![kind.id.into(), kind.class.name().into(), kind.definition.into()]);
    Grid::new(&["Violation", "Class", "Definition"], rows).plain(usize::MAX).to_string()
}

pub fn violations_page() -> askama::Result<String> {
    #[derive(Template)]
    #[template(path = "violations.md", escape = "none")]
    struct Page;
    Ok(Page.render()? + "\n")
}

fn kinds_of(class: &Class) -> impl Iterator<Item = &'static Description> {
    kinds().filter(move |kind| kind.class == *class)
}
