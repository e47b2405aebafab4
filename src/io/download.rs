//! Streams an `http(s)` URL, patiently and politely.

use std::{
    io::{self, Read},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use ureq::{Agent, Body, BodyReader, http::Response, tls::TlsConfig};

use super::{text_without_secrets, without_secrets};
use crate::{
    runtime::Progress,
    time::{self, Time},
};

const TIMEOUT: Duration = Duration::from_secs(60);
/// Common Crawl asks for at most one retry a second. That holds across all our connections.
const RETRY_SPACING: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(20);
/// What a download gets when nothing suggests that waiting will help.
const FEW_TRIES: u32 = 3;

pub struct Client {
    agent: OnceLock<Agent>,
    /// How long one download may go without progress.
    patience: Duration,
    progress: Arc<Progress>,
    next_retry: Mutex<Instant>,
    has_had_answer: AtomicBool,
    /// A download has used up its patience, and none has succeeded since.
    is_discouraged: AtomicBool,
}

struct Setback {
    cause: String,
    is_final: bool,
    retry_after: Option<Duration>,
}

impl Setback {
    fn passing(cause: impl ToString) -> Self {
        Self { cause: text_without_secrets(&cause.to_string()), is_final: false, retry_after: None }
    }

    fn lasting(cause: impl ToString) -> Self {
        Self { is_final: true, ..Self::passing(cause) }
    }
}

fn header<'r>(response: &'r Response<Body>, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}

/// What changes whenever the file does, if the server tells.
fn validator(response: &Response<Body>) -> Option<&str> {
    header(response, "etag").filter(|tag| !tag.starts_with("W/")).or_else(|| header(response, "last-modified"))
}

impl Client {
    pub fn new(patience: Duration, progress: Arc<Progress>) -> Self {
        let (agent, next_retry) = (OnceLock::new(), Mutex::new(Instant::now()));
        Self { agent, patience, progress, next_retry, has_had_answer: false.into(), is_discouraged: false.into() }
    }

    fn agent(&self) -> &Agent {
        self.agent.get_or_init(|| {
            let timeout = Some(TIMEOUT.min(self.patience.max(RETRY_SPACING)));
            #[allow(deprecated, reason = "its successor takes minutes longer to build, and dumps are public data")]
            let provider = Arc::new(rustls::crypto::ring::default_provider());
            let config = Agent::config_builder()
                .user_agent(concat!("robocensus/", env!("CARGO_PKG_VERSION")))
                .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
                .http_status_as_error(false);
            config.timeout_connect(timeout).timeout_recv_response(timeout).timeout_per_read(timeout).build().into()
        })
    }

    pub(super) fn download<'a>(&'a self, url: &str) -> io::Result<Download<'a>> {
        let mut download = Download {
            client: self,
            url: url.into(),
            body: None,
            offset: 0,
            length: None,
            validator: None,
            modified: None,
            trouble: None,
        };
        download.connect()?;
        Ok(download)
    }

    /// A server that gave no validator cannot be asked, so its file is taken to be the same.
    pub(super) fn is_unchanged(&self, url: &str, version: &str) -> bool {
        version.is_empty() || self.agent().head(url).call().is_ok_and(|response| validator(&response) == Some(version))
    }

    fn get(&self, url: &str, range: Option<(u64, Option<&str>)>) -> Result<Response<Body>, Setback> {
        let mut request = self.agent().get(url).header("Accept-Encoding", "identity");
        if let Some((offset, validator)) = range {
            request = request.header("Range", format!("bytes={offset}-"));
            request = validator.into_iter().fold(request, |request, validator| request.header("If-Range", validator));
        }
        let response = request.call().map_err(|error| match error {
            ureq::Error::BadUri(_) | ureq::Error::Http(_) => Setback::lasting("it is not a valid URL"),
            ureq::Error::TooManyRedirects | ureq::Error::Rustls(_) => Setback::lasting(error),
            _ => Setback::passing(error),
        })?;
        self.has_had_answer.store(true, Relaxed);
        let cause = format!("the server answers {}", response.status());
        match response.status().as_u16() {
            200 | 206 => Ok(response),
            ..400 | 400 | 401 | 404 | 405 | 407 | 410 | 416 => Err(Setback::lasting(cause)),
            // Common Crawl's rate limit answers with a 4xx that it does not name.
            _ => Err(Setback {
                retry_after: header(&response, "retry-after").and_then(delay),
                ..Setback::passing(cause)
            }),
        }
    }

    fn wait_for_turn(&self, wait: Duration) {
        thread::sleep(wait);
        let mut next = self.next_retry.lock();
        thread::sleep(next.saturating_duration_since(Instant::now()));
        *next = Instant::now() + RETRY_SPACING;
    }
}

/// A Retry-After value, which is either seconds or a date.
fn delay(text: &str) -> Option<Duration> {
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let left = time::parse(text.as_bytes()).ok()? - time::now();
        Some(Duration::from_micros(left.try_into().ok()?))
    })
}

pub(super) struct Download<'a> {
    client: &'a Client,
    url: String,
    body: Option<BodyReader<'static>>,
    offset: u64,
    length: Option<u64>,
    validator: Option<String>,
    pub modified: Option<Time>,
    /// Since when there has been no progress, and how many tries that has taken.
    trouble: Option<(Instant, u32)>,
}

impl Download<'_> {
    pub fn version(&self) -> String {
        self.validator.clone().unwrap_or_default()
    }

    fn connect(&mut self) -> io::Result<()> {
        while let Err(setback) = self.try_to_connect() {
            self.back_off(setback)?;
        }
        Ok(())
    }

    fn try_to_connect(&mut self) -> Result<(), Setback> {
        let range = (self.offset > 0).then_some((self.offset, self.validator.as_deref()));
        let response = self.client.get(&self.url, range)?;
        let (start, length) = match header(&response, "content-range").filter(|_| response.status() == 206) {
            None => (Some(0), response.body().content_length()),
            Some(range) => {
                let mut numbers =
                    range.trim_start_matches("bytes ").split(['-', '/']).map(|number| number.parse::<u64>().ok());
                (numbers.next().flatten(), numbers.nth(1).flatten())
            }
        };
        if self.offset == 0 {
            (self.length, self.validator) = (length, validator(&response).map(str::to_owned));
            self.modified = header(&response, "last-modified").and_then(|text| time::parse(text.as_bytes()).ok());
        }
        let has_other_length = length.zip(self.length).is_some_and(|(now, before)| now != before);
        if has_other_length
            || validator(&response).zip(self.validator.as_deref()).is_some_and(|(now, before)| now != before)
        {
            return Err(Setback::lasting("the file changed on the server while it was being read"));
        }
        // A server that ignores the range sends again what we have.
        let repeated = start.and_then(|start| self.offset.checked_sub(start));
        let repeated = repeated.ok_or_else(|| Setback::lasting("the server sends another range than was asked for"))?;
        let mut body = response.into_body().into_reader();
        io::copy(&mut body.by_ref().take(repeated), &mut io::sink()).map_err(Setback::passing)?;
        self.body = Some(body);
        Ok(())
    }

    fn back_off(&mut self, Setback { cause, is_final, retry_after }: Setback) -> io::Result<()> {
        let client = self.client;
        let (since, tries) = self.trouble.get_or_insert((Instant::now(), 0));
        *tries += 1;
        let wait = RETRY_SPACING.mul_f64(1.5_f64.powi((*tries).min(10) as i32 - 1)).min(LONGEST_WAIT);
        let wait = wait.max(retry_after.unwrap_or_default());
        let is_hopeful = client.has_had_answer.load(Relaxed) && !client.is_discouraged.load(Relaxed);
        if is_final {
            return Err(io::Error::other(format!("the download failed: {cause}")));
        }
        if since.elapsed().saturating_add(wait) > client.patience || !is_hopeful && *tries >= FEW_TRIES {
            client.is_discouraged.store(true, Relaxed);
            return Err(io::Error::other(format!("the download failed on try {tries}: {cause}")));
        }
        if tries.is_power_of_two() {
            client.progress.notice(format!("{}: {cause}; trying again", without_secrets(&self.url)));
        }
        client.wait_for_turn(wait);
        Ok(())
    }
}

impl Read for Download<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let is_short = self.length.is_some_and(|length| self.offset < length);
            let cause = match self.body.as_mut().map_or(Ok(0), |body| body.read(out)) {
                Ok(0) if is_short && !out.is_empty() => "the connection closed early".into(),
                Ok(count) => {
                    (self.offset, self.trouble) = (self.offset + count as u64, None);
                    self.client.is_discouraged.store(false, Relaxed);
                    return Ok(count);
                }
                Err(error) => error.to_string(),
            };
            self.body = None;
            self.back_off(Setback::passing(cause))?;
            self.connect()?;
        }
    }
}
