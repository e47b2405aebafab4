//! The last steps of `scan`, `diff` and `trend`: the errors, the report, the record and the warnings.

use std::path::Path;

use anyhow::{Context as _, Result};

use super::{
    OutputOptions, Summary,
    context::Job,
    query::Query,
    record::{RUN_RECORD, Record},
};
use crate::{
    corpus::{Corpus, LinkedCorpus, SourceDamage},
    io::write_durably,
    lists::near_misses,
    report::{Method, Report},
    tables::{Output, Table, Text, schema::ErrorRow},
    text::{counted, printable, shown},
};

pub const REPORT: &str = "report.html";

pub(super) struct Conclusion<'a> {
    pub job: &'a Job<'a>,
    pub query: &'a Query<'a>,
    pub corpora: &'a [LinkedCorpus],
    pub options: &'a OutputOptions,
    pub record: Record,
    /// The origins for which content alone chose between two bodies.
    pub ties: u64,
}

impl Conclusion<'_> {
    /// Closes the tables, and writes the report that `report` makes.
    pub fn write<R: Report>(self, mut output: Output, report: impl FnOnce(Method) -> R) -> Result<Summary> {
        let Self { job, query, options, mut record, .. } = self;
        let corpora = || self.corpora.iter().map(|linked| &linked.corpus);
        corpora().try_for_each(Corpus::check)?;
        let mut damage: Vec<_> = corpora().flat_map(Corpus::damage).collect();
        damage.sort();
        damage.dedup();
        let bad_rows =
            query.hosts.iter().flat_map(|hosts| hosts.damage.iter().map(|row| (hosts.source.clone(), row.clone())));
        damage.extend(bad_rows.map(|(source, damage)| SourceDamage { source, damage }));
        damage.append(&mut record.damage);
        write_errors(&mut output, &damage)?;
        let report =
            report(Method::new(&record.names, &query.analysis(self.corpora, &output)).with_damage(damage.len() as u64));
        let tables = output.finish()?;
        (record.counts.hosts, record.counts.errors) = (report.hosts(), damage.len());
        for (name, text) in [(REPORT, report.render()?), (RUN_RECORD, record.to_text(&tables, job.context.runtime())?)]
        {
            let advice = || format!("cannot write {} (is the disk full?)", shown(&options.out.join(name)));
            write_durably(&job.folder.join(name), text.as_bytes()).with_context(advice)?;
        }

        let mut warnings = near_misses(&query.questions.agents);
        warnings.extend(corpora().flat_map(time_warnings).chain(tie_warning(self.ties)));
        warnings.dedup();
        warnings.extend(damage_warning(&damage, &options.out.join(format!("errors.{}", options.format.name()))));
        let names: Vec<_> = tables.iter().map(|table| &*table.file_name).chain([RUN_RECORD]).collect();
        Ok(Summary {
            text: format!(
                "{}Results are in {}: open {REPORT} first.\n  {}\n",
                report.findings(),
                shown(&options.out),
                names.join(", ")
            ),
            warnings,
            alerts: Vec::new(),
            tables,
            hosts: report.hosts(),
            damaged_places: damage.len() as u64,
            failed_downloads: corpora().map(|corpus| corpus.totals.failed_downloads).sum(),
        })
    }
}

/// Damage is listed whichever tables were asked for, since the exit status points to it.
pub(super) fn write_errors(output: &mut Output, damage: &[SourceDamage]) -> Result<()> {
    if !damage.is_empty() && !output.has(Table::Errors) {
        output.open(Table::Errors, Vec::new())?;
    }
    output.fill(|rows| {
        for SourceDamage { source, damage } in damage {
            rows.push(&ErrorRow {
                source: Text(source.as_bytes()),
                offset: damage.offset,
                error: Text(damage.error.as_bytes()),
            });
        }
        Ok(())
    })
}

/// Points to the table of errors, if it has rows.
pub(super) fn damage_warning(damage: &[SourceDamage], table: &Path) -> Option<String> {
    let (first, count) = (damage.first()?, counted(damage.len() as u64, "damaged place"));
    let [source, error] = [&first.source, &first.damage.error].map(|text| printable(text.as_bytes()));
    Some(format!("the input has {count}, listed in {}; the first is in {source}: {error}", shown(table)))
}

pub(super) fn time_warnings(corpus: &Corpus) -> impl Iterator<Item = String> {
    let (totals, left_out) = (&corpus.totals, corpus.times.undated + corpus.times.unusable);
    let unusable = totals.unusable_example.as_ref().map(|example| {
        format!(
            "the time of {} is unusable, and ranks below every real one: {example}",
            counted(totals.unusable_times, "capture")
        )
    });
    let undated = (corpus.timeframe.needs_dates && left_out > 0).then(|| {
        format!(
            "left out {} with no usable time; --fetched-at dates those that state none",
            counted(left_out, "capture")
        )
    });
    unusable.into_iter().chain(undated)
}

pub(super) fn tie_warning(origins: u64) -> Option<String> {
    (origins > 0).then(|| {
        format!(
            "for {}, different files have the same time, so their content chose between them; \
             pack each dump with its own --fetched-at to say which is newer",
            counted(origins, "origin")
        )
    })
}
