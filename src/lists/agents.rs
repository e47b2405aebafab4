//! The crawlers that a job asks about: names, built-in sets, and users' own catalogues.

use std::ffi::OsStr;

use anyhow::Result;
use hashbrown::HashSet;

use super::list::{self, Shape, has_name};
use crate::{
    agents::{Agent, SETS, catalogue, refuse_header},
    error::usage,
    io::{
        ReadContext,
        rows::{Row, csv::find_header},
    },
    text::quoted,
};

const NAME_COLUMNS: [&str; 3] = ["name", "agent", "user_agent"];
const MOST_AGENTS: usize = 10_000;

/// Returns the agents that `names` and `file` ask for, each once; `*` if they ask for none.
pub fn agents(names: &[String], file: Option<&OsStr>, context: &ReadContext) -> Result<Vec<Agent>> {
    let mut asked = Vec::new();
    for names in names {
        refuse_header(names)?;
        let before = asked.len();
        for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            asked.push(checked(name)?);
        }
        if asked.len() == before {
            return Err(usage!("--agent is given no name: write `*` for a crawler that no file names"));
        }
    }
    asked.extend(file.map(|file| read(file, context)).transpose()?.unwrap_or_default());
    let by_name: HashSet<_> = asked.iter().map(|agent| agent.name.to_lowercase()).collect();
    let expand = |agent: Agent| match SETS.iter().find(|(set, _)| set.eq_ignore_ascii_case(&agent.name)) {
        None => vec![agent],
        Some((_, purposes)) => {
            let members = catalogue().iter().filter(|known| purposes.contains(&&*known.purpose));
            members.filter(|known| !by_name.contains(&known.name.to_lowercase())).cloned().collect()
        }
    };
    let mut seen = HashSet::new();
    let all: Vec<_> = asked.into_iter().flat_map(expand).filter(|agent| seen.insert(agent.name.clone())).collect();
    match all.len() {
        0 => Ok(vec![Agent::named("*")]),
        1..=MOST_AGENTS => Ok(all),
        _ => Err(usage!("more than 10,000 agents are asked for: the `names` table covers every name in the corpus")),
    }
}

fn read(file: &OsStr, context: &ReadContext) -> Result<Vec<Agent>> {
    list::open(file, "agent list", context, |mut list| {
        let header = |sample: &[u8]| find_header(sample, |cells| has_name(cells, &NAME_COLUMNS));
        let shape = list.shape(|sample| Ok(header(sample).map(Shape::under).unwrap_or_default()))?;
        let name = shape.column(&NAME_COLUMNS).or((shape.names.len() <= 1).then_some(0));
        let name =
            name.ok_or_else(|| usage!("it has no column `name`: give that heading to the column of crawlers"))?;
        let [operator, purpose, fallback, wildcard] =
            ["operator", "purpose", "fallback", "wildcard"].map(|name| shape.column(&[name]));
        let agents = list.collect(&shape, |row: &Row| {
            if row.trimmed(0).starts_with(b"#") {
                return Ok(None);
            }
            let cell =
                |column: Option<usize>| column.map(|column| String::from_utf8_lossy(row.trimmed(column)).into_owned());
            let known = checked(cell(Some(name)).unwrap_or_default().trim_end_matches([',', ';']))?;
            let split = |names: String| {
                names
                    .split([';', ',', '|'])
                    .map(|name| name.trim().to_owned())
                    .filter(|name| !name.is_empty())
                    .collect()
            };
            Ok(Some(Agent {
                operator: cell(operator).unwrap_or(known.operator),
                purpose: cell(purpose).unwrap_or(known.purpose),
                fallbacks: cell(fallback).map_or(known.fallbacks, split),
                obeys_wildcard: cell(wildcard)
                    .map_or(known.obeys_wildcard, |cell| !cell.eq_ignore_ascii_case("ignored")),
                name: known.name,
            }))
        })?;
        let agents: Vec<_> = agents.into_iter().flatten().collect();
        if agents.is_empty() { Err(usage!("it names no agent: give one per line")) } else { Ok(agents) }
    })
}

/// Refuses what would silently be judged as some other name, or as no one.
fn checked(name: &str) -> Result<Agent> {
    refuse_header(name)?;
    let name = &*name.replace(['\u{A0}', '\u{202F}'], " ");
    let shown = quoted(name.as_bytes());
    if name.starts_with('@') && !SETS.iter().any(|(set, _)| set.eq_ignore_ascii_case(name)) {
        return Err(usage!("{shown} is not a built-in set: use {}", SETS.map(|(set, _)| set).join(", ")));
    }
    if name.contains([',', ';', '\t', '|']) {
        return Err(usage!(
            "{shown} has several cells: give one name per line, or add a header with the column `name`"
        ));
    }
    if name.is_empty()
        || name.starts_with('/')
        || name.contains(|c: char| c.is_control() || "\u{FFFD}`<".contains(c))
        || name != "*" && name.contains('*')
    {
        return Err(usage!("{shown} is not a crawler's name: give one in UTF-8, such as GPTBot, or `*`"));
    }
    Ok(Agent::named(name))
}

/// Returns a warning for each agent that the catalogue lacks, but whose name is a slip of the pen away from one that it has.
pub fn near_misses(agents: &[Agent]) -> Vec<String> {
    let warning = |agent: &Agent| {
        let name = agent.name.to_lowercase();
        let distance = |known: &Agent| strsim::osa_distance(&name, &known.name.to_lowercase());
        let nearest = catalogue().iter().min_by_key(|known| distance(known))?;
        (name.len() > 4 && distance(nearest) <= 1 + name.len() / 12).then(|| {
            format!(
                "the catalogue has no agent {}, so it is judged as written; did you mean {}?",
                quoted(agent.name.as_bytes()),
                nearest.name
            )
        })
    };
    agents
        .iter()
        .filter(|agent| !agent.is_in_catalogue() && agent.operator.is_empty())
        .filter_map(warning)
        .take(5)
        .collect()
}
