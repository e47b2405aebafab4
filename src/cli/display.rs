//! Shows progress: a bar on a terminal, and a line now and then in a log.

use std::{
    io::{self, IsTerminal},
    time::{Duration, Instant},
};

use indicatif::{HumanBytes, HumanDuration, ProgressBar, ProgressStyle};

use super::tell;
use crate::{
    runtime::{Progress, Stage, Unit, ticking},
    text::grouped,
};

const REDRAW: Duration = Duration::from_millis(200);
/// Lines in a log come after this long, and then ever more rarely.
const FIRST_LINE: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

pub fn while_running<T>(progress: &Progress, job: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{bar:10} {wide_msg}").unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = if io::stderr().is_terminal() { ProgressBar::new(1000).with_style(style) } else { ProgressBar::hidden() };
    let (mut last_line, mut silence) = (Instant::now(), FIRST_LINE);
    let redraw = || {
        progress.take_notices().iter().for_each(|notice| bar.suspend(|| tell("note", notice)));
        let Some((stage, done)) = progress.current() else { return };
        bar.set_position((1000 * done).checked_div(stage.total).unwrap_or(0));
        bar.set_message(format!("{}: {}", stage.name, status(&stage, done)));
        if bar.is_hidden() && last_line.elapsed() >= silence {
            tell(stage.name, &status(&stage, done));
            (last_line, silence) = (Instant::now(), LONGEST_SILENCE.min(silence * 2));
        }
    };
    let result = ticking(REDRAW, redraw, job);
    bar.finish_and_clear();
    result
}

pub(super) fn status(stage: &Stage, done: u64) -> String {
    let rate = done as f64 / stage.began.elapsed().as_secs_f64().max(0.001);
    let (amount, speed): (fn(u64) -> String, _) = match stage.unit {
        Unit::Bytes => (|bytes| HumanBytes(bytes).to_string(), format!("{}/s", HumanBytes(rate as u64))),
        Unit::Inputs => (grouped, format!("{rate:.1} inputs/s")),
    };
    match Duration::try_from_secs_f64((stage.total as f64 - done as f64) / rate) {
        Ok(left) => format!("{} of {}, {speed}, {} left", amount(done), amount(stage.total), HumanDuration(left)),
        Err(_) => format!("{}, {speed}", amount(done)),
    }
}
