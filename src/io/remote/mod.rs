//! Reads `http(s)` and `s3` URLs, patiently and politely.

mod credentials;
mod download;
mod patience;
mod proxy;
mod s3;
mod transport;

use std::{
    io,
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::{Context, Result};
pub(super) use download::Download;
use patience::{Patience, Setback, Tries};
use s3::S3;
pub use s3::{Object, is_s3};
use transport::{Answer, Request, Transport, validator};

use crate::{address::has_web_scheme, runtime::Runtime};

#[derive(Clone, Debug)]
pub struct NetworkOptions {
    pub connections: u16,
    /// How long a download may go without progress.
    pub patience: Duration,
    pub user_agent: String,
    /// Requests to S3 carry no credentials.
    pub is_unsigned: bool,
}

impl Default for NetworkOptions {
    fn default() -> Self {
        let user_agent = concat!("robocensus/", env!("CARGO_PKG_VERSION")).into();
        Self { connections: 8, patience: Duration::from_secs(1000), user_agent, is_unsigned: false }
    }
}

pub fn is_remote(name: &str) -> bool {
    has_web_scheme(name.as_bytes()) || is_s3(name)
}

pub struct Client {
    pub options: NetworkOptions,
    runtime: Arc<Runtime>,
    transport: Arc<Transport>,
    s3: OnceLock<Result<S3, Setback>>,
    patience: Patience,
    connections: download::Connections,
}

impl Client {
    pub fn new(options: NetworkOptions, runtime: &Arc<Runtime>) -> Self {
        Self {
            transport: Arc::new(Transport::new(&options)),
            s3: OnceLock::new(),
            patience: Patience::new(options.patience, runtime.progress.clone()),
            connections: download::Connections::new(options.connections),
            runtime: runtime.clone(),
            options,
        }
    }

    /// Fails once there is no point in trying more files.
    pub fn check(&self) -> Result<()> {
        self.patience.check()
    }

    fn s3(&self) -> Result<&S3, Setback> {
        self.s3.get_or_init(|| S3::new(&self.transport, self.options.is_unsigned)).as_ref().map_err(Setback::clone)
    }

    /// Makes one try.
    fn send(&self, request: &Request) -> Result<Answer, Setback> {
        let answer = if is_s3(request.url) { self.s3()?.send(request)? } else { self.transport.follow(request)? };
        self.patience.note_answer();
        match answer.status().as_u16() {
            200 | 206 => Ok(answer),
            416 if request.range.is_some() => Ok(answer),
            _ => Err(Setback::of_answer(&answer)),
        }
    }

    /// Asks for the head of a file. Some servers, and all signed URLs, give that only to a GET.
    fn head(&self, url: &str) -> Result<Answer, Setback> {
        self.send(&Request { is_head: true, ..Request::get(url) }).or_else(|setback| match setback.status {
            Some(400 | 403 | 405 | 501) => self.send(&Request::get(url)),
            _ => Err(setback),
        })
    }

    /// Waits for the next try, or else gives up on the file.
    fn back_off(&self, url: &str, tries: &mut Tries, setback: Setback) -> io::Result<()> {
        self.patience.back_off(url, tries, setback, |good| self.head(good).is_ok())
    }

    fn persist<T>(&self, url: &str, mut attempt: impl FnMut() -> Result<T, Setback>) -> io::Result<T> {
        let mut tries = Tries::default();
        loop {
            match attempt() {
                Ok(result) => return Ok(result),
                Err(setback) => self.back_off(url, &mut tries, setback)?,
            }
        }
    }

    /// Whether finished work on a file still holds. It does unless the server says that the file has changed or is gone.
    pub(super) fn is_unchanged(&self, url: &str, version: &str) -> bool {
        if version.is_empty() {
            self.patience.note_good_file(url);
            return true;
        }
        let _connection = self.connections.take();
        self.patience.wait_for_check();
        let compare = || match self.head(url) {
            Ok(answer) => {
                self.patience.note_progress();
                Ok(validator(&answer) == Some(version))
            }
            Err(Setback { status: Some(404 | 410), .. }) => Ok(false),
            Err(setback) => Err(setback),
        };
        self.patience.note_good_file(url);
        self.persist(url, compare).unwrap_or(true)
    }

    /// Returns the objects below an `s3` URL in order of name, or `None` if the URL names one object.
    pub fn list(&self, url: &str) -> Result<Option<Vec<Object>>> {
        let is_object = || match self.send(&Request { is_head: true, ..Request::get(url) }) {
            Err(Setback { status: Some(400 | 403 | 404), .. }) => Ok(false),
            result => result.map(|_| true),
        };
        let title = || format!("cannot list {}", super::without_secrets(url));
        if !s3::is_prefix(url) && self.persist(url, is_object).with_context(title)? {
            return Ok(None);
        }
        let (mut objects, mut token) = (Vec::new(), None);
        loop {
            let page = self.persist(url, || self.s3()?.list_page(url, token.as_deref()));
            let (mut page, next) = page.with_context(title)?;
            objects.append(&mut page);
            if next.is_none() || next == token {
                break;
            }
            token = next;
        }
        if objects.is_empty() {
            return Err(crate::error::usage!(
                "{} is no object, and no prefix of any: check its name",
                super::without_secrets(url)
            ));
        }
        Ok(Some(objects))
    }
}
