//! One file as a stream, which goes on where it stopped when its connection breaks.

use std::io::{self, Cursor, Read};

use parking_lot::{Condvar, Mutex};
use ureq::BodyReader;

use super::{
    Client,
    patience::{Outlook, Setback, Tries},
    transport::{Request, header, validator},
};
use crate::time::{self, Time};

/// A file up to this size is received whole before it is read, which frees its connection for the next.
const READ_AHEAD: usize = 4 << 20;

/// Counts the connections that are free.
pub(super) struct Connections(Mutex<u16>, Condvar);

pub(super) struct Connection<'a>(&'a Connections);

impl Connections {
    pub fn new(count: u16) -> Self {
        Self(count.into(), Condvar::new())
    }

    pub fn take(&self) -> Connection<'_> {
        let mut free = self.0.lock();
        self.1.wait_while(&mut free, |free| *free == 0);
        *free -= 1;
        Connection(self)
    }
}

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        *self.0.0.lock() += 1;
        self.0.1.notify_one();
    }
}

pub struct Download<'a> {
    client: &'a Client,
    url: String,
    /// This is `None` once the whole file has been received.
    connection: Option<Connection<'a>>,
    body: Option<BodyReader<'static>>,
    offset: u64,
    length: Option<u64>,
    validator: Option<String>,
    pub modified: Option<Time>,
    tries: Tries,
    /// A failure that reading ahead has met, and that the reader is yet to hear of.
    failure: Option<io::Error>,
}

impl<'a> Download<'a> {
    pub fn start(client: &'a Client, url: &str) -> io::Result<Self> {
        let (connection, url) = (Some(client.connections.take()), url.into());
        client.check().map_err(io::Error::other)?;
        let tries = Tries::default();
        let mut download = Self {
            client,
            url,
            connection,
            body: None,
            offset: 0,
            length: None,
            validator: None,
            modified: None,
            tries,
            failure: None,
        };
        download.connect().map(|()| download)
    }

    pub fn version(&self) -> String {
        self.validator.clone().unwrap_or_default()
    }

    pub fn into_reader(mut self) -> impl Read + 'a {
        let most =
            READ_AHEAD.min(self.client.runtime.cache_bytes() / usize::from(self.client.options.connections)) as u64;
        let mut start = Vec::with_capacity(self.length.unwrap_or(0).min(most) as usize + 1);
        self.failure = self.by_ref().take(most).read_to_end(&mut start).err();
        Cursor::new(start).chain(self)
    }

    fn connect(&mut self) -> io::Result<()> {
        while let Err(setback) = self.try_to_connect() {
            self.client.back_off(&self.url, &mut self.tries, setback)?;
        }
        Ok(())
    }

    fn try_to_connect(&mut self) -> Result<(), Setback> {
        let range = (self.offset > 0).then_some((self.offset, self.validator.as_deref()));
        let answer = self.client.send(&Request { range, ..Request::get(&self.url) })?;
        let number = |text: &str| text.trim().parse::<u64>().ok();
        let stated = header(&answer, "content-range").map(|range| range.trim_start_matches("bytes"));
        let total = stated.and_then(|range| number(range.rsplit('/').next()?));
        let (start, length) = match answer.status().as_u16() {
            // The connection broke after the last byte, so there is nothing more to ask for.
            416 => (Some(self.offset), total.or(Some(self.offset))),
            206 if stated.is_some() => (stated.and_then(|range| number(range.split('-').next()?)), total),
            _ => (Some(0), answer.body().content_length()),
        };
        if self.offset == 0 {
            (self.length, self.validator) = (length, validator(&answer).map(str::to_owned));
            self.modified = header(&answer, "last-modified").and_then(|text| time::parse(text.as_bytes()).ok());
        }
        let is_at_end = answer.status() == 416;
        let has_other_length =
            length.zip(self.length.or(is_at_end.then_some(self.offset))).is_some_and(|(now, before)| now != before);
        let has_other_version =
            validator(&answer).zip(self.validator.as_deref()).is_some_and(|(now, before)| now != before);
        if has_other_length || has_other_version && !is_at_end {
            return Err(Setback::new(Outlook::Lasting, "the file changed on the server while it was being read"));
        }
        // A server that ignores the range sends again what we have.
        let repeated = start.and_then(|start| self.offset.checked_sub(start));
        let repeated = repeated
            .ok_or_else(|| Setback::new(Outlook::Lasting, "the server sends another range than was asked for"))?;
        let mut body = answer.into_body().into_reader();
        let skipped = io::copy(&mut body.by_ref().take(repeated), &mut io::sink())
            .map_err(|error| Setback::new(Outlook::Passing, error))?;
        if skipped < repeated {
            return Err(Setback::new(Outlook::Passing, "the connection closed early"));
        }
        (self.body, self.length) = ((!is_at_end).then_some(body), self.length.or(length));
        Ok(())
    }
}

impl Read for Download<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.failure.take().map_or(Ok(()), Err)?;
        while self.connection.is_some() && !out.is_empty() {
            let is_short = self.length.map(|length| self.offset < length);
            let cause = match (self.body.as_mut().map_or(Ok(0), |body| body.read(out)), is_short) {
                (Ok(0), Some(true)) => "the connection closed early".into(),
                (Ok(0), _) | (Err(_), Some(false)) => {
                    self.client.patience.note_good_file(&self.url);
                    (self.body, self.connection) = (None, None);
                    break;
                }
                (Ok(count), _) => {
                    (self.offset, self.tries) = (self.offset + count as u64, Tries::default());
                    self.client.patience.note_progress();
                    return Ok(count);
                }
                (Err(error), _) => error.to_string(),
            };
            self.body = None;
            self.client.back_off(&self.url, &mut self.tries, Setback::new(Outlook::Passing, cause))?;
            self.connect()?;
        }
        Ok(0)
    }
}
