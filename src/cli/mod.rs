//! The command line: arguments in, a summary and an exit status out.

mod args;
mod display;
pub mod embedded;
mod flags;
mod jobs;
mod reference;
pub mod values;

use std::{
    ffi::OsString,
    io::{self, Write},
    sync::Arc,
};

use anyhow::Result;
use args::{Arguments, Catalogue, Command, Job};
use clap::{CommandFactory, Parser};
use parking_lot::Mutex;

use crate::{
    commands::Control, error::UsageError, io::text_without_secrets, report, runtime::is_panic_expected, tables,
    text::printable_lines,
};

const SUCCESS: u8 = 0;
const FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;
const DAMAGED: u8 = 3;
const ALERTED: u8 = 4;
const INTERRUPTED: i32 = 130;

/// Held by whoever says the last word: the job, or the handler of Ctrl-C.
static LAST_WORD: Mutex<()> = Mutex::new(());

/// Runs a command line, whose first word is the name of the program, and returns its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !is_panic_expected() {
            usual_hook(panic)
        }
    }));
    let (Arguments { command, quiet }, control) = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => (arguments, Arc::new(Control::default())),
        Err(error) if !error.use_stderr() => error.exit(),
        // The message repeats the argument, which may be a URL with a password.
        Err(error) => {
            _ = write!(io::stderr(), "{}", text_without_secrets(&printable_lines(error.to_string().as_bytes())));
            return BAD_USAGE;
        }
    };
    let result = run(command, quiet, &control);
    let _last_word = LAST_WORD.lock();
    result.unwrap_or_else(|error| {
        control.progress.take_notices().iter().for_each(|notice| tell("note", notice));
        tell("error", &format!("{error:#}"));
        if error.downcast_ref::<UsageError>().is_some() { BAD_USAGE } else { FAILED }
    })
}

fn run(command: Command, quiet: bool, control: &Arc<Control>) -> Result<u8> {
    let is_wanted = !quiet || matches!(&command, Command::Job(job) if matches!(**job, Job::Explain(_)));
    let summary = match command {
        Command::Job(job) => {
            #[cfg(unix)]
            stop_on_interrupt(control.clone())?;
            if quiet {
                job.run_under(control)
            } else {
                display::while_running(&control.progress, || job.run_under(control))
            }?
        }
        Command::List { catalogue: Catalogue::Agents, .. } => return print(report::agents().as_bytes()),
        Command::List { catalogue: Catalogue::Tables, .. } => return print(tables::reference_page().as_bytes()),
        Command::List { catalogue: Catalogue::Options, .. } => return print(reference::options_page().as_bytes()),
        Command::List { markdown: true, .. } => return print(report::violations_page()?.as_bytes()),
        Command::List { .. } => return print(report::violations().as_bytes()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "robocensus", &mut script);
            return print(&script);
        }
        Command::Man => return print(&reference::manual()?),
    };
    if is_wanted {
        print(summary.text.as_bytes())?;
    }
    summary.alerts.iter().try_for_each(|alert| print(format!("{alert}\n").as_bytes()).map(drop))?;
    summary.warnings.iter().for_each(|warning| tell("warning", warning));
    Ok(match summary.damaged_places {
        _ if !summary.alerts.is_empty() => ALERTED,
        0 => SUCCESS,
        _ => DAMAGED,
    })
}

/// SIGHUP is left alone, so that `nohup` keeps working.
#[cfg(unix)]
fn stop_on_interrupt(control: Arc<Control>) -> Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        signals.forever().next();
        let _last_word = LAST_WORD.lock();
        tell("interrupted", &control.interrupt().unwrap_or_else(|| "no finished work to keep".into()));
        std::process::exit(INTERRUPTED);
    });
    Ok(())
}

/// A reader that has seen enough, such as `head`, is no failure.
fn print(text: &[u8]) -> Result<u8> {
    match io::stdout().write_all(text).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write to standard output"))
        }
        _ => Ok(SUCCESS),
    }
}

fn tell(kind: &str, message: &str) {
    _ = writeln!(io::stderr(), "{kind}: {}", printable_lines(message.as_bytes()).replace(['\n', '\r'], " "));
}
