//! `explain`: why one robots.txt, or one host in a dump, gets its verdicts.

use std::{ffi::OsString, io, path::Path, slice};

use anyhow::{Context as _, Result};

use super::{Context, Control, Resources, Summary, options::Asking};
use crate::{
    address::{Address, Origin, key::Variant},
    corpus::{Body, Corpus, Ending, Journal, Sources},
    dump::{Input, Trail, Unheard, lone_file},
    error::usage,
    report::Explanation,
    robots::Dialect,
    survey::Questions,
    table::Format,
    text::{printable, quoted},
};

#[derive(Clone, Debug, clap::Args)]
pub struct Explain {
    /// A robots.txt, or a dump, folder or snapshot
    input: OsString,
    /// URLs or paths to judge. In a dump, a URL or a bare host picks the file
    #[arg(value_name = "URL|PATH|HOST")]
    targets: Vec<String>,
    /// Write JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    asking: Asking,
    #[command(flatten)]
    resources: Resources,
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
        Ok(Self { text, origin: Some(address.origin), rest: Some(rest).filter(|_| !is_host) })
    }

    fn question(&self) -> Option<(&'a str, &'a [u8])> {
        Some((self.text, self.rest?))
    }
}

impl Explain {
    pub fn run_under(&self, control: &Control) -> Result<Summary> {
        let context = Context::without_results(&self.resources, control)?;
        let dialects = if self.asking.dialects.is_empty() { Dialect::ALL.into() } else { self.asking.dialects.clone() };
        let questions = Asking { dialects, ..self.asking.clone() }.questions(Format::Csv, &context)?;
        let targets = self.targets.iter().map(|text| Target::parse(text)).collect::<Result<Vec<_>>>()?;
        // The input is opened twice if it proves to be a dump, which a pipe does not allow.
        let copy = self.copy_of_pipe(&context)?;
        let name = copy.as_ref().map_or(self.input.clone(), |copy| copy.path().into());
        let sources = Sources::find(slice::from_ref(&name), &[], None)?;
        let (mut warnings, title) = (Vec::new(), printable(Input::named(&self.input).source.as_bytes()));
        let explanations = match self.lone_file(&name, &context)? {
            Some(bytes) => {
                let body = Body { size: bytes.len() as u32, bytes: &bytes, hash: 0, content_type: b"" };
                let urls: Vec<_> = targets.iter().filter_map(Target::question).collect();
                vec![Explanation::new(
                    title,
                    Vec::new(),
                    &Ending { url: b"", status: 200, body: Ok(body) },
                    &urls,
                    &questions,
                )]
            }
            None if targets.iter().all(|target| target.origin.is_none()) => {
                return Err(usage!(
                    "{title} is a dump: say which host, as in `robocensus explain {title} https://example.com/page`"
                ));
            }
            None => {
                let mut corpus = context.ingest(sources, &Journal::unkept(&context.workspace), false)?;
                let explanations = explain_hosts(&mut corpus, &targets, &questions, &context)?;
                let damage = corpus.damage().into_iter();
                warnings.extend(damage.map(|(source, at)| {
                    printable(format!("{source}, at byte {}: {}", at.offset, at.error).as_bytes())
                }));
                explanations
            }
        };
        let text = match self.json {
            true => serde_json::to_string_pretty(&explanations)? + "\n",
            false => explanations.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"),
        };
        let damaged_places = warnings.len() as u64;
        warnings.truncate(5);
        Ok(Summary { text, warnings, hosts: explanations.len() as u64, damaged_places })
    }

    fn copy_of_pipe(&self, context: &Context) -> Result<Option<tempfile::NamedTempFile>> {
        let mut pipe: Box<dyn io::Read> = match Path::new(&self.input).metadata() {
            _ if self.input == "-" => Box::new(io::stdin()),
            Ok(file) if !file.is_file() && !file.is_dir() => Box::new(std::fs::File::open(&self.input)?),
            _ => return Ok(None),
        };
        let copy = tempfile::NamedTempFile::new_in(&context.workspace.folder)
            .and_then(|mut copy| io::copy(&mut pipe, &mut copy).map(|_| copy));
        copy.map(Some).with_context(|| context.workspace.advice())
    }

    fn lone_file(&self, name: &OsString, context: &Context) -> Result<Option<Vec<u8>>> {
        if Path::new(name).is_dir() {
            return Ok(None);
        }
        let (input, readers) = (Input::named(name), context.readers());
        let (trail, title) = (Trail::new(&readers, &Unheard), printable(input.source.as_bytes()));
        let (stream, ..) = input.open(&trail).with_context(|| format!("cannot open {title}"))?;
        lone_file(stream, input.source.as_bytes()).map(|file| trail.check_sound(&title).map(|()| file)).transpose()
    }
}

/// One explanation for each origin that the targets name. A bare host names all its origins, and a path goes to each.
fn explain_hosts(
    corpus: &mut Corpus,
    targets: &[Target],
    questions: &Questions,
    context: &Context,
) -> Result<Vec<Explanation>> {
    let mut origins = Vec::<(Origin, Vec<_>)>::new();
    for (target, origin) in targets.iter().filter_map(|target| Some((target, target.origin.as_ref()?))) {
        let (captured, asked) =
            (corpus.variants_of(&origin.host)?, Variant { has_www: false, scheme: origin.scheme, port: origin.port });
        let answering = asked.find(|tried| captured.contains(&tried).then_some(tried)).unwrap_or(asked);
        let variants = if asked.is_bare() && !captured.is_empty() { captured } else { vec![answering] };
        for Variant { scheme, port, .. } in variants {
            let origin = Origin { scheme, port, ..origin.clone() };
            match origins.iter_mut().find(|(known, _)| *known == origin) {
                Some((_, urls)) => urls.extend(target.question()),
                None => origins.push((origin, target.question().into_iter().collect())),
            }
        }
    }
    let explain = |(origin, mut urls): (Origin, Vec<_>)| {
        urls.extend(targets.iter().filter(|target| target.origin.is_none()).filter_map(Target::question));
        let title = origin.to_string();
        corpus.trace(&Address::robots_of(origin), &context.workspace, |chain, ending| {
            Explanation::new(title, chain, ending, &urls, questions)
        })
    };
    origins.into_iter().map(explain).collect()
}
