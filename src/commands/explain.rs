//! `explain`: why one robots.txt, or one host in a dump, gets its verdicts.

use std::{ffi::OsString, io, path::Path, slice};

use anyhow::{Context as _, Result};

use super::{
    AgentOptions, Context, Control, ReadOptions, Resources, Sources, Summary, TimeOptions, conclusion::time_warnings,
};
use crate::{
    address::{
        Address, Origin, has_web_scheme,
        key::{Grouping, Variant},
    },
    corpus::{Lookup, Outcome, SiteHistory, StoredCapture, Timeframe},
    dump::lone_file,
    error::usage,
    evaluate::{Evaluator, Evaluators, Needs, TriedPaths},
    io::{Input, ReadLog, is_s3},
    lists::near_misses,
    report::{Explanation, Hop, Subject, versions},
    robots::Dialect,
    text::{printable, quoted},
};

#[derive(Clone, Debug)]
pub struct Explain {
    pub input: OsString,
    pub targets: Vec<String>,
    pub json: bool,
    pub reading: ReadOptions,
    pub agents: AgentOptions,
    pub times: TimeOptions,
    pub resources: Resources,
}

/// A target as it was typed, the origin that it names, and what follows that.
struct Target<'a> {
    text: &'a str,
    origin: Option<Origin<'a>>,
    rest: Option<&'a [u8]>,
}

impl<'a> Target<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        if text.starts_with('/') {
            return Ok(Self { text, origin: None, rest: Some(text.as_bytes()) });
        }
        let address = Address::parse_loosely(text.as_bytes());
        let address = address.map_err(|fault| {
            usage!("{} is not a URL, a host or a path that starts with `/`: {fault}", quoted(text.as_bytes()))
        })?;
        let rest = &text.as_bytes()[text.len() - address.rest.len()..];
        let is_host = rest.is_empty() && !text.contains("://");
        Ok(Self { text, origin: Some(address.origin), rest: (!is_host).then_some(rest) })
    }

    /// Returns its text and what follows its origin, unless it is a bare host.
    fn url(&self) -> Option<(&'a str, &'a [u8])> {
        Some((self.text, self.rest?))
    }
}

impl Explain {
    pub fn run_under(&self, control: &Control) -> Result<Summary> {
        let context = Context::without_results(&self.reading, &self.resources, control)?;
        let dialects = if self.agents.dialects.is_empty() { Dialect::ALL.into() } else { self.agents.dialects.clone() };
        let questions = AgentOptions { dialects, ..self.agents.clone() }.questions(&context.io)?;
        let evaluators = Evaluators::new(
            questions.clone(),
            TriedPaths::default(),
            Needs { findings: true, ..Needs::default() },
            context.runtime().cache_bytes(),
        );
        let evaluator = &mut evaluators.evaluator();
        let targets = self.targets.iter().map(|text| Target::parse(text)).collect::<Result<Vec<_>>>()?;
        // The input is opened twice if it proves to be a dump, which a pipe does not allow.
        let copy = self.copy_of_pipe(&context)?;
        let name = copy.as_ref().map_or(self.input.clone(), |copy| copy.path().into());
        let find = || Sources::find(slice::from_ref(&name), &[], None, &context.io.client);
        // One robots.txt may be explained straight from its site, though no job takes it as a dump.
        let sources = if has_web_scheme(name.as_encoded_bytes()) { None } else { Some(find()?) };
        let (mut warnings, mut damage) = (near_misses(&questions.agents), Vec::new());
        let title = printable(Input::named(&self.input).source.as_bytes());
        let explanations = match self.lone_file(&name, &context)? {
            Some(bytes) => {
                let (subject, urls) = (
                    Subject { title, bytes: Some(bytes.len() as u32), ..Subject::default() },
                    targets.iter().filter_map(Target::url),
                );
                vec![Explanation::new(
                    subject,
                    &evaluator.evaluate_bytes(&bytes),
                    &urls.collect::<Vec<_>>(),
                    &questions,
                )]
            }
            None if targets.iter().all(|target| target.origin.is_none()) => {
                return Err(usage!(
                    "{title} is a dump: say which host, as in `robocensus explain {title} https://example.com/page`"
                ));
            }
            None => {
                let timeframe = Timeframe { looks_back: true, ..self.times.timeframe() };
                let lookup = sources.map_or_else(find, Ok)?.look_up(&context, timeframe)?;
                let explanations = explain_hosts(&lookup, &targets, evaluator)?;
                lookup.corpus.check()?;
                warnings.extend(time_warnings(&lookup.corpus));
                damage = lookup.corpus.damage();
                explanations
            }
        };
        let text = match self.json {
            true => serde_json::to_string_pretty(&explanations)? + "\n",
            false => explanations.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"),
        };
        let places =
            damage.iter().take(5).map(|it| format!("{}, at byte {}: {}", it.source, it.damage.offset, it.damage.error));
        warnings.extend(places.map(|place| printable(place.as_bytes())));
        Ok(Summary {
            text,
            warnings,
            hosts: explanations.len() as u64,
            damaged_places: damage.len() as u64,
            ..Summary::default()
        })
    }

    fn copy_of_pipe(&self, context: &Context) -> Result<Option<tempfile::NamedTempFile>> {
        let mut pipe: Box<dyn io::Read> = match Path::new(&self.input).metadata() {
            _ if self.input == "-" => Box::new(io::stdin()),
            Ok(file) if !file.is_file() && !file.is_dir() => Box::new(std::fs::File::open(&self.input)?),
            _ => return Ok(None),
        };
        let copy = tempfile::NamedTempFile::new_in(&context.runtime().folder)
            .and_then(|mut copy| io::copy(&mut pipe, &mut copy).map(|_| copy));
        copy.map(Some).with_context(|| context.runtime().work_folder_advice())
    }

    fn lone_file(&self, name: &OsString, context: &Context) -> Result<Option<Vec<u8>>> {
        let is_prefix = |url: &str| anyhow::Ok(is_s3(url) && context.io.client.list(url)?.is_some());
        if Path::new(name).is_dir() || is_prefix(&name.to_string_lossy())? {
            return Ok(None);
        }
        let input = Input::named(name);
        let (log, title) = (ReadLog::new(&context.io), printable(input.source.as_bytes()));
        let stream = input.open(&log).with_context(|| format!("cannot open {title}"))?.stream;
        lone_file(stream, input.source.as_bytes(), &self.reading.dump)
            .map(|file| log.check_sound(&title).map(|()| file))
            .transpose()
    }
}

/// Runs `read` on the history of one host.
fn with_host<T>(lookup: &Lookup, host: &[u8], read: impl FnOnce(&SiteHistory) -> T) -> Result<T> {
    lookup.with_site(&[host, &[0]].concat(), Grouping::Host, &mut Default::default(), |history| read(history))
}

/// Returns one explanation for each origin that the targets name. A bare host names all its origins, and a path goes to each.
fn explain_hosts(lookup: &Lookup, targets: &[Target], evaluator: &mut Evaluator) -> Result<Vec<Explanation>> {
    let mut origins = Vec::<(Origin, Vec<_>)>::new();
    for (target, origin) in targets.iter().filter_map(|target| Some((target, target.origin.as_ref()?))) {
        let captured: Vec<_> = with_host(lookup, &origin.host, |history| {
            (0..history.len()).map(|origin| history.variant(origin)).collect()
        })?;
        let asked = Variant { has_www: false, scheme: origin.scheme, port: origin.port };
        let answering = asked.find(|tried| captured.contains(&tried).then_some(tried)).unwrap_or(asked);
        for Variant { scheme, port, .. } in
            if asked.is_bare() && !captured.is_empty() { captured } else { vec![answering] }
        {
            let origin = Origin { scheme, port, ..origin.clone() };
            match origins.iter_mut().find(|(known, _)| *known == origin) {
                Some((_, urls)) => urls.extend(target.url()),
                None => origins.push((origin, target.url().into_iter().collect())),
            }
        }
    }
    let explain = |(origin, mut urls): (Origin, Vec<_>)| {
        urls.extend(targets.iter().filter(|target| target.origin.is_none()).filter_map(Target::url));
        with_host(lookup, &origin.host, |history| explain_origin(history, &origin, &urls, evaluator))
    };
    origins.into_iter().map(explain).collect()
}

fn explain_origin(
    history: &SiteHistory,
    origin: &Origin,
    urls: &[(&str, &[u8])],
    evaluator: &mut Evaluator,
) -> Explanation {
    let corpus = &history.corpus;
    let hop = |address: &Address, capture: Option<&StoredCapture>| Hop {
        url: printable(address.to_string().as_bytes()),
        status: capture.map(|capture| capture.response().status),
        source: capture.map(|capture| printable(corpus.totals.inputs[capture.sighting.source as usize].as_bytes())),
    };
    let index = history.find(Variant { has_www: false, scheme: origin.scheme, port: origin.port });
    let (resolution, start) = (index.and_then(|index| history.current(index)), Address::robots_of(origin.clone()));
    let mut subject = Subject { title: origin.to_string(), chain: vec![hop(&start, None)], ..Subject::default() };
    if let Some((index, resolution)) = index.zip(resolution.as_ref()) {
        let at = resolution.valid.start;
        subject.chain = vec![hop(&start, history.winner(index, at))];
        history.trace(index, at, |address, capture| subject.chain.push(hop(address, capture)));
        subject.history = versions(history, index, evaluator);
    }
    let file = resolution.map_or(Err(Outcome::NotCaptured), |resolution| resolution.file);
    (subject.bytes, subject.content_type) =
        (file.ok().map(|file| file.size), file.map_or(&b""[..], |file| file.content_type));
    Explanation::new(subject, &evaluator.evaluate(&file, &corpus.bodies), urls, &evaluator.shared.questions)
}
