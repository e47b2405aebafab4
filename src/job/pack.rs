//! `pack`: dumps to a snapshot.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{
    Context, Control, Resources, Summary,
    context::Done,
    folder::Contents,
    options::{Inputs, check_stdin},
    record,
};
use crate::{
    corpus::{Journal, snapshot},
    survey::Output,
    table::Format,
    text::{counted, shown},
};

/// The underscore makes readers of Parquet pass over it.
const ERRORS: &str = "_errors.csv";

#[derive(Clone, Debug, clap::Args)]
pub struct Pack {
    #[command(flatten)]
    inputs: Inputs,
    /// The folder for the snapshot: absent, empty or an earlier result
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Read every Nth input of the sorted list, from number I, counting from 0
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<(usize, usize)>,
    #[command(flatten)]
    resources: Resources,
}

fn parse_shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers.filter(|(index, count)| index < count).ok_or("give I/N with I from 0 to N-1, such as 0/8")
}

impl Pack {
    pub fn run_under(&self, control: &Control) -> Result<Summary> {
        check_stdin(self.inputs.names())?;
        Context::produce(&self.out, Contents::Snapshot, &self.resources, control, |context, journal, folder| {
            self.work(context, journal, folder)
        })
    }

    fn work(&self, context: &Context, journal: &Journal, folder: &Path) -> Result<Done> {
        let (mut sources, (index, count)) = (self.inputs.find(context, &self.out)?, self.shard.unwrap_or((0, 1)));
        let shard = sources.keep_shard(index, count);
        // A shard whose inputs are all damaged must still exist, or the others could not be scanned.
        let mut corpus = context.ingest(sources, journal, count > 1)?;
        // Where a shard's redirects end depends on the other shards.
        if count > 1 {
            corpus.prepare(&context.workspace)?
        } else {
            corpus.follow_redirects(&context.workspace)?
        }
        let rows = snapshot::write(&corpus, shard, folder, &context.workspace, || {
            corpus.check_readable()?;
            let mut output = Output::new(folder, Format::Csv, &context.workspace);
            output.write_errors(&corpus.damage())?;
            let rename = |(name, _): (String, u64)| {
                Ok(std::fs::rename(folder.join(name), folder.join(ERRORS)).map(|()| ERRORS.into())?)
            };
            output.finish()?.into_iter().map(rename).collect()
        })?;
        let (damage, totals) = (corpus.damage(), &corpus.totals);
        let text = format!(
            "Read {} from {}, and kept {} in the snapshot {}\n",
            counted(totals.captures, "capture"),
            counted(totals.inputs.len() as u64, "input"),
            crate::text::grouped(rows),
            shown(&self.out)
        );
        let warnings = record::damage_warning(&damage, &self.out.join(ERRORS)).into_iter().collect();
        Ok(Done {
            summary: Summary { text, warnings, hosts: 0, damaged_places: damage.len() as u64 },
            failed_downloads: totals.failed_downloads,
        })
    }
}
