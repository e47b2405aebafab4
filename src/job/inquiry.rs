//! The steps that `scan` and `diff` share, before and after their surveys.

use std::{ffi::OsString, path::Path};

use anyhow::Result;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Context, Summary,
    context::Done,
    options::{Asking, Results, Subjects},
    record,
};
use crate::{
    address::key::{self, Grouping},
    corpus::{Corpus, Journal, Sources},
    lists::{HostList, Paths, UrlList},
    progress::Unit,
    report::{Method, Report},
    sort::Filter,
    survey::{Material, Output, Per, Questions},
};

/// What a job asks, with its lists read.
pub struct Inquiry<'a> {
    pub questions: Questions,
    pub urls: UrlList,
    /// Each after its line.
    pub paths: Vec<(u64, Vec<u8>)>,
    pub hosts: Option<HostList>,
    per: Per,
    grouping: Grouping,
    /// As `run.json` has them.
    options: Value,
    results: &'a Results,
    context: &'a Context<'a>,
}

impl<'a> Inquiry<'a> {
    pub fn read(asking: &Asking, subjects: &Subjects, results: &'a Results, context: &'a Context) -> Result<Self> {
        let (questions, per) = (asking.questions(results.format, context)?, subjects.per);
        let grouping = if per == Per::Site || subjects.hosts.is_some() { Grouping::Site } else { Grouping::Host };
        let (readers, mut paths) = (context.readers(), Paths::given(&subjects.paths)?);
        let size = |name: &OsString| Path::new(name).metadata().map_or(0, |file| file.len());
        context.workspace.progress.begin("reading lists", Unit::Bytes, subjects.names().map(size).sum());
        let hosts = subjects.hosts.as_ref().map(|name| HostList::read(name, &readers)).transpose()?;
        let urls = match (&subjects.urls, subjects.url_column.as_deref()) {
            (Some(name), column) => UrlList::read(name, column, grouping, questions.count(), &mut paths, &readers)?,
            (None, _) => UrlList::default(),
        };
        let options = record::options(asking, subjects, results, &questions, context);
        Ok(Self { questions, urls, paths: paths.in_order(), hosts, per, grouping, options, results, context })
    }

    /// A corpus with one ending for each origin, grouped as the lists are.
    pub fn settle(&self, sources: Sources, journal: &Journal) -> Result<Corpus> {
        let mut corpus = self.context.ingest(sources, journal, false)?;
        corpus.follow_redirects(&self.context.workspace)?;
        corpus.drop_pages();
        if self.grouping == Grouping::Site {
            corpus.group_by_site(self.wanted_sites()?.as_ref(), &self.context.workspace)?;
        }
        Ok(corpus)
    }

    /// The listed sites, if no others matter.
    fn wanted_sites(&self) -> Result<Option<Filter>> {
        let Some(hosts) = self.hosts.as_ref().filter(|_| self.urls.runs.is_empty()) else { return Ok(None) };
        let filter = Filter::new(hosts.count, &self.context.workspace);
        hosts.runs.each(&self.context.workspace, |rows| {
            rows.iter().for_each(|row| filter.insert(xxh3_64(key::group(row.key()))));
            Ok(())
        })?;
        Ok(Some(filter))
    }

    pub fn material<'m>(&'m self, corpora: &'m [Corpus]) -> Material<'m> {
        Material { corpora, urls: &self.urls, paths: &self.paths, hosts: self.hosts.as_ref(), per: self.per }
    }

    /// Lists the damage, closes the tables, and writes the report and the record, to which `details` are the job's part.
    pub fn conclude<R: Report>(
        &self,
        mut output: Output,
        corpora: &[Corpus],
        inputs: &[String],
        mut details: Value,
        report: impl FnOnce(Method) -> R,
    ) -> Result<Done> {
        corpora.iter().try_for_each(Corpus::check_readable)?;
        let bad_hosts =
            self.hosts.iter().flat_map(|hosts| hosts.damage.iter().map(|row| (hosts.source.clone(), row.clone())));
        let damage: Vec<_> = corpora.iter().flat_map(Corpus::damage).chain(bad_hosts).collect();
        output.write_errors(&damage)?;
        let (folder, tables) = (output.folder.clone(), output.finish()?);

        let report = report(Method::new(inputs, damage.len(), &self.questions, &self.material(corpora)));
        for (name, value) in self.options.as_object().into_iter().flatten() {
            details["options"][name] = value.clone();
        }
        details["counts"]["hosts"] = report.hosts().into();
        details["counts"]["errors"] = damage.len().into();
        record::write(&folder, details, &tables, &report.render()?, self.context)?;

        let (out, errors) = (&self.results.out, format!("errors.{}", self.results.format.name()));
        let summary = Summary {
            text: report.text(out, &tables),
            warnings: record::damage_warning(&damage, &out.join(errors)).into_iter().collect(),
            hosts: report.hosts(),
            damaged_places: damage.len() as u64,
        };
        Ok(Done { summary, failed_downloads: corpora.iter().map(|corpus| corpus.totals.failed_downloads).sum() })
    }
}
