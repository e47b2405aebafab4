//! The commands, with their help.

use clap::{Parser, Subcommand, ValueEnum};

use super::jobs::{DiffArguments, ExplainArguments, FilterArguments, PackArguments, ScanArguments, TrendArguments};

use crate::commands::{Control, Diff, Explain, Filter, Pack, Scan, Summary, Trend};

pub const STATUSES: &str = "The exit status is 0 if everything was read, 1 if the job failed and left no new results, and 2 if \
    the command was wrong. It is 3 if results were written although some input was damaged (see errors.csv), 4 if --fail-on \
    found an event, and 130 if the job was interrupted.";

/// Analyzes corpora of robots.txt files: verdicts for hosts and URLs, and statistics on violations
#[derive(Parser)]
#[command(name = "robocensus", version, max_term_width = 120, after_help = STATUSES)]
#[command(before_help = "Example:\n  robocensus scan dump.warc.gz --agent GPTBot --out results")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Show no progress and no summary
    #[arg(long, short, global = true, display_order = 1000)]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Job(Box<Job>),
    /// Print the built-in catalogue of crawlers, or the reference of violations, tables or options
    #[command(before_help = "Example:\n  robocensus list agents")]
    List {
        /// What to print
        catalogue: Catalogue,
        /// Print the violations with their examples and fixes, as Markdown
        #[arg(long)]
        markdown: bool,
    },
    /// Print a completion script for a shell
    #[command(
        before_help = "Example:\n  robocensus completions bash > ~/.local/share/bash-completion/completions/robocensus"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(before_help = "Example:\n  robocensus man > robocensus.1")]
    Man,
}

/// The commands that read a corpus.
#[derive(Subcommand)]
pub enum Job {
    /// Judge every host and URL, and write tables and a report
    #[command(before_help = "Examples:\n  \
        robocensus scan dumps/ --agent MyBot --urls frontier.txt --only allowed --out plan\n  \
        robocensus scan dumps/ --agent @ai --hosts top-1m.csv.zip --out study")]
    #[command(after_help = STATUSES)]
    Scan(ScanArguments),
    /// Show why one robots.txt, or one host in a dump, gets its verdicts
    #[command(before_help = "Examples:\n  \
        robocensus explain robots.txt /shop/cart --agent GPTBot\n  \
        robocensus explain dump.warc.gz https://example.com/shop/cart --json")]
    #[command(mut_arg("dialects", |arg| arg.help("How files are read: rfc9309, google or first-match. By default all three are used, and shown where they differ")))]
    Explain(ExplainArguments),
    /// Turn dumps into a snapshot, which keeps their history and is read faster
    #[command(before_help = "Example:\n  robocensus pack tonight.warc.gz history --out history")]
    Pack(PackArguments),
    /// Show what changed between two dumps or snapshots, or in the latest pack of a snapshot
    #[command(before_help = "Examples:\n  \
        robocensus diff last-year.warc.gz dumps/ --agent @ai --out changes\n  \
        robocensus diff history --agent MyBot --fail-on closed --quiet --out changes")]
    #[command(mut_arg("by", |arg| arg.hide(true)))]
    Diff(DiffArguments),
    /// Show how blocking changed over time, period by period and event by event
    #[command(before_help = "Example:\n  robocensus trend history --every month --agent @ai --out trend")]
    #[command(after_help = STATUSES)]
    Trend(TrendArguments),
    /// Copy a data set without the documents whose sites have opted out
    #[command(before_help = "Example:\n  robocensus filter crawl --data fineweb/ --agent @training --out clean")]
    #[command(mut_arg("order", |arg| arg.hide(true)), mut_arg("last_known", |arg| arg.hide(true)))]
    #[command(mut_arg("names", |arg| arg.help("The crawlers whose opt-outs count, or a set such as @training")))]
    Filter(FilterArguments),
}

impl Job {
    pub fn run_under(self, control: &Control) -> anyhow::Result<Summary> {
        match self {
            Self::Scan(arguments) => Scan::from(arguments).run_under(control),
            Self::Explain(arguments) => Explain::from(arguments).run_under(control),
            Self::Pack(arguments) => Pack::from(arguments).run_under(control),
            Self::Diff(arguments) => Diff::from(arguments).run_under(control),
            Self::Trend(arguments) => Trend::from(arguments).run_under(control),
            Self::Filter(arguments) => Filter::from(arguments).run_under(control),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Catalogue {
    Agents,
    Violations,
    Tables,
    Options,
}
