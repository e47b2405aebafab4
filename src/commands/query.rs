//! What `scan`, `diff` and `trend` ask: the agents and the lists, read and ready to be joined with a corpus.

use std::{ffi::OsString, path::Path};

use anyhow::Result;

use super::{AgentOptions, Context, ListOptions, Sources};
use crate::{
    address::key::Grouping,
    analysis::{Analysis, Dimension, Per},
    corpus::{Journal, LinkedCorpus, Timeframe, WantedHosts},
    error::usage,
    evaluate::Questions,
    lists::{HostColumns, HostList, ListedPath, Paths, UrlList, UrlOptions},
    runtime::Unit,
    tables::Output,
};

pub struct Query<'a> {
    pub context: &'a Context<'a>,
    pub questions: Questions,
    pub urls: UrlList,
    pub paths: Vec<ListedPath>,
    pub hosts: Option<HostList>,
    /// No table needs more than the listed URLs.
    pub is_about_urls_only: bool,
    per: Per,
    by: Vec<Dimension>,
    pub grouping: Grouping,
}

impl<'a> Query<'a> {
    pub fn read(agents: &AgentOptions, lists: &ListOptions, context: &'a Context) -> Result<Self> {
        let (questions, mut paths, per) = (agents.questions(&context.io)?, Paths::given(&lists.paths)?, lists.per);
        let grouping = if per == Per::Site || lists.hosts.is_some() { Grouping::Site } else { Grouping::Host };
        let size = |name: &OsString| Path::new(name).metadata().map_or(0, |file| file.len());
        context.runtime().progress.begin("reading lists", Unit::Bytes, lists.names().map(size).sum());
        let by: Vec<_> = lists
            .by
            .iter()
            .enumerate()
            .filter(|&(at, it)| !lists.by[..at].contains(it))
            .map(|(_, it)| it.clone())
            .collect();
        let columns = HostColumns {
            host: lists.host_column.as_deref(),
            weight: lists.weight_column.as_deref(),
            by: by.iter().filter_map(Dimension::column).collect(),
        };
        if let Some(name) = columns.by.first().filter(|_| lists.hosts.is_none()) {
            return Err(usage!(
                "--by {name} is neither tld nor generator, so it needs a --hosts list with that column"
            ));
        }
        let hosts = lists.hosts.as_ref().map(|name| HostList::read(name, &columns, &context.io)).transpose()?;
        let options = UrlOptions { column: lists.url_column.as_deref(), grouping, questions: questions.count() };
        let urls = UrlList::read(&lists.urls, &options, &mut paths, &context.io)?;
        Ok(Self {
            context,
            questions,
            urls,
            paths: paths.in_order(),
            hosts,
            is_about_urls_only: false,
            per,
            by,
            grouping,
        })
    }

    /// Reads a corpus as far as the query needs it, and groups it as the lists are.
    pub fn open(&self, sources: Sources, journal: &Journal, timeframe: Timeframe) -> Result<LinkedCorpus> {
        let (context, runtime) = (self.context, self.context.runtime());
        let listed = match &self.hosts {
            _ if self.is_about_urls_only => Some(self.urls.runs.clone()),
            hosts => hosts.as_ref().map(|hosts| hosts.runs.with(&self.urls.runs)),
        };
        let wanted = listed.map(|listed| WantedHosts::of(&listed, self.grouping, runtime)).transpose()?;
        let captures = sources.read(context, journal, timeframe.needs_history())?;
        captures
            .into_corpus(timeframe, context.reading.fetched_at, wanted.as_ref(), runtime)?
            .link(self.grouping, wanted.as_ref())
    }

    pub fn analysis<'q>(&'q self, corpora: &'q [LinkedCorpus], output: &'q Output) -> Analysis<'q> {
        let Self { questions, urls, paths, hosts, per, is_about_urls_only, .. } = self;
        Analysis {
            corpora,
            questions,
            urls,
            paths,
            hosts: hosts.as_ref(),
            per: *per,
            by: &self.by,
            is_about_urls_only: *is_about_urls_only,
            output,
        }
    }
}
