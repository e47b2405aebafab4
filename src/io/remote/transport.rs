//! Sends one HTTP request, through the right proxy and with the certificates of the system.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use hashbrown::HashMap;
use parking_lot::Mutex;
use ureq::{
    Agent, Body, Proxy,
    http::{self, Response},
    tls::{Certificate, RootCerts, TlsConfig},
};
use url::Url;

use super::{
    NetworkOptions,
    patience::{Outlook, Setback},
    proxy,
};

const TIMEOUT: Duration = Duration::from_secs(60);
const MOST_REDIRECTS: usize = 10;

pub(super) type Answer = Response<Body>;

pub(super) fn header<'a>(answer: &'a Answer, name: &str) -> Option<&'a str> {
    answer.headers().get(name)?.to_str().ok()
}

/// Returns what changes whenever the file does, if the server tells.
pub(super) fn validator(answer: &Answer) -> Option<&str> {
    header(answer, "etag").filter(|tag| !tag.starts_with("W/")).or_else(|| header(answer, "last-modified"))
}

pub(super) struct Request<'a> {
    pub url: &'a str,
    pub is_head: bool,
    /// The offset to go on from, and the validator of the bytes before it.
    pub range: Option<(u64, Option<&'a str>)>,
}

impl<'a> Request<'a> {
    pub fn get(url: &'a str) -> Self {
        Self { url, is_head: false, range: None }
    }

    /// Returns the request as it is sent to `url`.
    pub fn to(&self, url: &str) -> Result<http::Request<()>, Setback> {
        let mut request = http::Request::builder().method(if self.is_head { "HEAD" } else { "GET" }).uri(url);
        if let Some((offset, validator)) = self.range {
            request = request.header("Range", format!("bytes={offset}-"));
            request = validator.into_iter().fold(request, |request, validator| request.header("If-Range", validator));
        }
        request.body(()).map_err(|_| invalid_url())
    }
}

fn invalid_url() -> Setback {
    Setback::new(Outlook::Lasting, "it is not a valid URL")
}

#[derive(Debug)]
pub(super) struct Transport {
    options: NetworkOptions,
    /// There is one agent for each proxy, and one for none.
    agents: Mutex<HashMap<Option<String>, Agent>>,
    tls: OnceLock<TlsConfig>,
}

impl Transport {
    pub fn new(options: &NetworkOptions) -> Self {
        Self { options: options.clone(), agents: Mutex::default(), tls: OnceLock::new() }
    }

    /// `SSL_CERT_FILE` and `SSL_CERT_DIR` replace the system's certificates. A system that has none gets Mozilla's.
    fn tls(&self) -> TlsConfig {
        let load = || {
            let found = rustls_native_certs::load_native_certs();
            let is_chosen = ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| std::env::var_os(name).is_some());
            let roots = match found.certs.is_empty() && !is_chosen {
                true => RootCerts::WebPki,
                false => found.certs.iter().map(|der| Certificate::from_der(der).to_owned()).into(),
            };
            let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
            TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider).build()
        };
        self.tls.get_or_init(load).clone()
    }

    pub fn agent(&self, url: &Url) -> Result<Agent, Setback> {
        let (name, address) = proxy::for_url(url).unzip();
        let mut agents = self.agents.lock();
        if let Some(agent) = agents.get(&address) {
            return Ok(agent.clone());
        }
        let unusable = |_| {
            Setback::new(
                Outlook::Fatal,
                format!("{} is not the URL of an HTTP or SOCKS proxy", name.unwrap_or_default()),
            )
        };
        let (timeout, connections) =
            (Some(self.options.patience.clamp(Duration::from_secs(1), TIMEOUT)), self.options.connections.into());
        let config = Agent::config_builder()
            .proxy(address.as_deref().map(Proxy::new).transpose().map_err(unusable)?)
            .user_agent(&self.options.user_agent)
            .accept_encoding("identity")
            .tls_config(self.tls())
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(connections)
            .max_idle_connections_per_host(connections);
        let config = config.timeout_connect(timeout).timeout_recv_response(timeout).timeout_per_read(timeout);
        Ok(agents.entry(address).or_insert(config.build().into()).clone())
    }

    pub fn send(&self, request: http::Request<()>) -> Result<Answer, Setback> {
        let url = Url::parse(&request.uri().to_string()).map_err(|_| invalid_url())?;
        self.agent(&url)?.run(request).map_err(setback_of)
    }

    /// Follows redirects itself, since each hop may need another proxy.
    pub fn follow(&self, request: &Request) -> Result<Answer, Setback> {
        let mut url = Url::parse(request.url).map_err(|_| invalid_url())?;
        for _ in 0..=MOST_REDIRECTS {
            url.set_fragment(None);
            let answer = self.send(request.to(url.as_str())?)?;
            let Some(location) = header(&answer, "location").filter(|_| answer.status().is_redirection()) else {
                return Ok(answer);
            };
            let target = url.join(location).ok().filter(|it| matches!(it.scheme(), "http" | "https"));
            url = target.ok_or_else(|| Setback::new(Outlook::Lasting, "the server redirects to no valid URL"))?;
        }
        Err(Setback::new(Outlook::Lasting, "the server redirects more than 10 times"))
    }
}

fn setback_of(error: ureq::Error) -> Setback {
    let of_tls = match &error {
        ureq::Error::Rustls(error) => Some(error),
        ureq::Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
        ureq::Error::BadUri(_) | ureq::Error::Http(_) => return invalid_url(),
        _ => None,
    };
    match of_tls {
        Some(error @ rustls::Error::InvalidCertificate(_)) => Setback::new(
            Outlook::Lasting,
            format!("{error} (behind a proxy that inspects TLS, name its certificate in SSL_CERT_FILE)"),
        ),
        Some(error) => Setback::new(Outlook::Lasting, format!("TLS fails: {error}")),
        None => Setback::new(Outlook::Passing, error),
    }
}
