//! Decides when to try again, when to give up on a file, and when to give up on the job.

use std::{
    io,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use parking_lot::Mutex;

use super::transport::{Answer, header};
use crate::{
    io::{text_without_secrets, without_secrets},
    runtime::Progress,
    time,
};

/// Common Crawl asks for at most one retry a second. That holds across all our connections.
const RETRY_SPACING: Duration = Duration::from_secs(1);
/// A resumed job checks every finished file, and so would otherwise ask far faster than it ever downloaded.
const CHECK_SPACING: Duration = Duration::from_millis(10);
const LONGEST_WAIT: Duration = Duration::from_secs(20);
/// A file gets this many tries while no server has answered at all.
const FEW_TRIES: u32 = 3;
/// With no good file to compare them with, this many failures in a row end the job.
const MOST_FAILURES: u32 = 20;

/// Says whether another try can help.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outlook {
    Passing,
    /// This file cannot be had.
    Lasting,
    /// No file can.
    Fatal,
}

#[derive(Clone)]
pub(super) struct Setback {
    pub cause: String,
    pub outlook: Outlook,
    pub status: Option<u16>,
    retry_after: Option<Duration>,
}

impl Setback {
    pub fn new(outlook: Outlook, cause: impl ToString) -> Self {
        Self { cause: text_without_secrets(&cause.to_string()), outlook, status: None, retry_after: None }
    }

    pub fn of_answer(answer: &Answer) -> Self {
        let outlook = match answer.status().as_u16() {
            ..400 | 400 | 401 | 404 | 405 | 407 | 410 | 416 => Outlook::Lasting,
            // Common Crawl's rate limit answers with a 4xx that it does not name.
            _ => Outlook::Passing,
        };
        let (status, retry_after) = (Some(answer.status().as_u16()), header(answer, "retry-after").and_then(delay));
        Self { status, retry_after, ..Self::new(outlook, format!("the server answers {}", answer.status())) }
    }
}

/// Reads a Retry-After value, which is either seconds or a date.
fn delay(text: &str) -> Option<Duration> {
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let left = time::parse(text.as_bytes()).ok()? - time::now();
        Some(Duration::from_micros(left.try_into().ok()?))
    })
}

/// Since when one file has made no progress, and how many tries that has taken.
#[derive(Default)]
pub(super) struct Tries(Option<(Instant, u32)>);

/// What has happened since any download last made progress.
struct Standstill {
    since: Instant,
    failed_files: u32,
    /// A file has used up its patience, so the next ones get a single try.
    is_discouraged: bool,
}

pub(super) struct Patience {
    limit: Duration,
    progress: Arc<Progress>,
    next_turn: Mutex<Instant>,
    has_had_answer: AtomicBool,
    standstill: Mutex<Standstill>,
    /// The URL of a file that was once downloaded whole.
    good_file: Mutex<Option<String>>,
    final_cause: OnceLock<String>,
}

impl Patience {
    pub fn new(limit: Duration, progress: Arc<Progress>) -> Self {
        let standstill = Standstill { since: Instant::now(), failed_files: 0, is_discouraged: false }.into();
        let (next_turn, good_file) = (Instant::now().into(), Mutex::default());
        Self {
            limit,
            progress,
            next_turn,
            has_had_answer: false.into(),
            standstill,
            good_file,
            final_cause: OnceLock::new(),
        }
    }

    pub fn check(&self) -> Result<()> {
        self.final_cause.get().map_or(Ok(()), |cause| Err(anyhow!("{cause}")))
    }

    pub fn note_answer(&self) {
        self.has_had_answer.store(true, Relaxed);
    }

    pub fn note_progress(&self) {
        *self.standstill.lock() = Standstill { since: Instant::now(), failed_files: 0, is_discouraged: false };
    }

    pub fn note_good_file(&self, url: &str) {
        *self.good_file.lock() = Some(url.into());
    }

    /// Waits for the next try, or fails. `is_served` asks the server for a file once more.
    pub fn back_off(
        &self,
        url: &str,
        tries: &mut Tries,
        setback: Setback,
        is_served: impl FnOnce(&str) -> bool,
    ) -> io::Result<()> {
        let (since, tries) = tries.0.get_or_insert((Instant::now(), 0));
        *tries += 1;
        let (cause, wait) =
            (&setback.cause, RETRY_SPACING.mul_f64(1.5_f64.powi((*tries).min(10) as i32 - 1)).min(LONGEST_WAIT));
        let wait = wait.max(setback.retry_after.unwrap_or_default());
        let is_hopeful =
            (self.has_had_answer.load(Relaxed) || *tries < FEW_TRIES) && !self.standstill.lock().is_discouraged;
        let has_time = since.elapsed().saturating_add(wait) <= self.limit && self.final_cause.get().is_none();
        if setback.outlook == Outlook::Passing && is_hopeful && has_time {
            if tries.is_power_of_two() {
                self.progress.notice(format!("{}: {cause}; trying again", without_secrets(url)));
            }
            self.sleep_until(Instant::now() + wait)?;
            return self.wait_for_turn(RETRY_SPACING);
        }
        self.count_failure(url, &setback, is_served);
        let when = if setback.outlook == Outlook::Passing { format!(" on try {tries}") } else { String::new() };
        Err(io::Error::other(format!("the download failed{when}: {cause}")))
    }

    /// Tells a server that has turned against us from one that only lacks or refuses some files.
    fn count_failure(
        &self,
        url: &str,
        Setback { cause, outlook, status, .. }: &Setback,
        is_served: impl FnOnce(&str) -> bool,
    ) {
        let mut standstill = self.standstill.lock();
        standstill.failed_files += 1;
        standstill.is_discouraged |= *outlook == Outlook::Passing;
        let is_long =
            standstill.is_discouraged || standstill.since.elapsed() >= self.limit || !self.has_had_answer.load(Relaxed);
        let (failed, good_file) = (standstill.failed_files, self.good_file.lock().clone());
        drop(standstill);
        let is_hopeless = is_long && failed > 1 && good_file.map_or(failed >= MOST_FAILURES, |good| !is_served(&good));
        let advice =
            if *status == Some(403) { " (some servers refuse certain clients: try another --user-agent)" } else { "" };
        if *outlook == Outlook::Fatal {
            _ = self.final_cause.set(format!("cannot download {}: {cause}", without_secrets(url)));
        } else if is_hopeless {
            _ = self.final_cause.set(format!(
                "file after file has failed, so the job stops; the last was {}: {cause}{advice}",
                without_secrets(url)
            ));
        }
    }

    pub fn wait_for_check(&self) {
        _ = self.wait_for_turn(CHECK_SPACING);
    }

    fn wait_for_turn(&self, spacing: Duration) -> io::Result<()> {
        let mut next = self.next_turn.lock();
        self.sleep_until(*next)?;
        *next = Instant::now() + spacing;
        Ok(())
    }

    fn sleep_until(&self, end: Instant) -> io::Result<()> {
        while let Some(left) = end.checked_duration_since(Instant::now()).filter(|_| self.final_cause.get().is_none()) {
            self.progress.check_cancelled()?;
            thread::sleep(left.min(Duration::from_millis(100)));
        }
        Ok(())
    }
}
