//! Turns `s3://bucket/key` into signed requests, lists prefixes, and says what the errors of S3 mean.

use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pollster::block_on;
use reqsign_aws_v4::{Credential, DefaultCredentialProvider, EMPTY_STRING_SHA256, RequestSigner, SharedConfig};
use reqsign_core::{Context, Signer};
use serde::Deserialize;
use ureq::http::{self, HeaderValue};

use super::{
    credentials,
    patience::{Outlook, Setback},
    transport::{Answer, Request, Transport, header},
};
use crate::{
    io::{is_clutter, is_clutter_folder},
    text::quoted,
};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const RESERVED_IN_KEY: &AsciiSet = &RESERVED.remove(b'/');

pub fn is_s3(name: &str) -> bool {
    name.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("s3://"))
}

fn bucket_and_key(url: &str) -> (&str, &str) {
    url[5..].split_once('/').unwrap_or((&url[5..], ""))
}

pub(super) fn is_prefix(url: &str) -> bool {
    url.ends_with('/') || bucket_and_key(url).1.is_empty()
}

/// One object below a prefix.
pub struct Object {
    pub url: String,
    /// The part of its key after the prefix.
    pub name: String,
    pub size: u64,
}

impl Object {
    /// Whether a walk through a folder would pass it over.
    pub fn is_clutter(&self) -> bool {
        is_clutter(self.name.as_bytes()) || self.name.split('/').any(|part| is_clutter_folder(part.as_bytes()))
    }
}

pub(super) struct S3 {
    transport: Arc<Transport>,
    /// This is `None` for unsigned access.
    context: Option<Context>,
    endpoint: Option<String>,
    usual_region: String,
    /// The buckets that have proved to be in another region.
    regions: Mutex<HashMap<String, String>>,
    /// There is one signer for each region. It holds credentials until they expire.
    signers: Mutex<HashMap<String, Signer<Credential>>>,
}

impl S3 {
    pub fn new(transport: &Arc<Transport>, is_unsigned: bool) -> Result<Self, Setback> {
        let context = credentials::context(transport);
        // The library's own message could quote a line that holds a secret.
        let unreadable = |_| {
            Setback::new(
                Outlook::Fatal,
                "the AWS profile cannot be read: check AWS_PROFILE, ~/.aws/config and ~/.aws/credentials",
            )
        };
        let profile = block_on(SharedConfig::new().load(&context)).map_err(unreadable)?;
        let endpoint = context.env_var("AWS_ENDPOINT_URL_S3").or(profile.endpoint_url().map(String::from));
        Ok(Self {
            transport: transport.clone(),
            endpoint: endpoint.filter(|url| !url.is_empty()).map(|url| url.trim_end_matches('/').into()),
            usual_region: profile.region().unwrap_or("us-east-1").into(),
            context: (!is_unsigned).then_some(context),
            regions: Mutex::default(),
            signers: Mutex::default(),
        })
    }

    pub fn send(&self, request: &Request) -> Result<Answer, Setback> {
        let (bucket, key) = bucket_and_key(request.url);
        self.send_to(bucket, &utf8_percent_encode(key, RESERVED_IN_KEY).to_string(), request)
    }

    /// A wrong region and expired credentials each get one more try at once.
    fn send_to(&self, bucket: &str, path: &str, request: &Request) -> Result<Answer, Setback> {
        let is_name = |name: &str| {
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
        };
        if !is_name(bucket) {
            return Err(Setback::new(Outlook::Lasting, "it does not start with the name of a bucket"));
        }
        let (mut has_moved, mut has_renewed) = (false, false);
        loop {
            let region = self.regions.lock().get(bucket).unwrap_or(&self.usual_region).clone();
            let url = match &self.endpoint {
                Some(endpoint) => format!("{endpoint}/{bucket}/{path}"),
                // The certificate of S3 covers only one label before its own name.
                None if bucket.contains('.') => format!("https://s3.{region}.amazonaws.com/{bucket}/{path}"),
                None => format!("https://{bucket}.s3.{region}.amazonaws.com/{path}"),
            };
            let mut answer = self.transport.send(self.signed(request.to(&url)?, &region)?)?;
            if answer.status().is_success() || answer.status() == 416 {
                return Ok(answer);
            }
            if let Some(right) =
                header(&answer, "x-amz-bucket-region").filter(|&it| it != region && is_name(it) && !has_moved)
            {
                self.regions.lock().insert(bucket.into(), right.into());
                has_moved = true;
                continue;
            }
            let code = error_code(&mut answer);
            if is_expired(&code) && !std::mem::replace(&mut has_renewed, true) {
                self.signers.lock().clear();
                continue;
            }
            return Err(self.setback_of(&answer, &code));
        }
    }

    fn signed(&self, request: http::Request<()>, region: &str) -> Result<http::Request<()>, Setback> {
        const MISSING: &str = "no AWS credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE, \
            or give --no-sign-request for a public bucket";
        let Some(context) = &self.context else { return Ok(request) };
        let new_signer =
            || Signer::new(context.clone(), DefaultCredentialProvider::new(), RequestSigner::new("s3", region));
        let (signer, mut parts) =
            (self.signers.lock().entry_ref(region).or_insert_with(new_signer).clone(), request.into_parts().0);
        parts.headers.insert("x-amz-content-sha256", HeaderValue::from_static(EMPTY_STRING_SHA256));
        block_on(signer.sign(&mut parts, None)).map_err(|_| Setback::new(Outlook::Fatal, MISSING))?;
        Ok(http::Request::from_parts(parts, ()))
    }

    fn setback_of(&self, answer: &Answer, code: &str) -> Setback {
        let mut setback = Setback::of_answer(answer);
        let (outlook, cause) = match code {
            _ if is_expired(code) => {
                (Outlook::Fatal, "the AWS credentials have expired: renew them, and run the same command again")
            }
            "InvalidAccessKeyId" | "SignatureDoesNotMatch" | "InvalidToken" => {
                (Outlook::Fatal, "S3 does not accept the AWS credentials: check them")
            }
            "RequestTimeTooSkewed" => (Outlook::Fatal, "S3 refuses the time of the request: set this machine's clock"),
            "NoSuchBucket" => (Outlook::Lasting, "there is no such bucket"),
            "SlowDown" | "RequestTimeout" => (Outlook::Passing, "S3 is throttling requests"),
            _ if answer.status() == 404 => (Outlook::Lasting, "there is no such key"),
            _ if answer.status() == 403 && self.context.is_none() => {
                (Outlook::Lasting, "access is denied without credentials: leave out --no-sign-request")
            }
            _ if answer.status() == 403 => {
                (Outlook::Lasting, "access is denied: check what these credentials may read")
            }
            _ => (setback.outlook, &*setback.cause),
        };
        (setback.outlook, setback.cause) =
            (outlook, if code.is_empty() { cause.into() } else { format!("{cause} ({})", quoted(code.as_bytes())) });
        setback
    }

    /// Returns some objects below the prefix `url`, and the token for the next page if there is one.
    pub fn list_page(&self, url: &str, token: Option<&str>) -> Result<(Vec<Object>, Option<String>), Setback> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Page {
            #[serde(default)]
            contents: Vec<Entry>,
            next_continuation_token: Option<String>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Entry {
            key: String,
            size: u64,
        }
        let (bucket, key) = bucket_and_key(url);
        let prefix = if is_prefix(url) { key.into() } else { format!("{key}/") };
        let token = token
            .map(|token| format!("continuation-token={}&", utf8_percent_encode(token, RESERVED)))
            .unwrap_or_default();
        let query = format!("?{token}list-type=2&prefix={}", utf8_percent_encode(&prefix, RESERVED));
        let text = self.send_to(bucket, &query, &Request::get(url))?.body_mut().read_to_string();
        let page = quick_xml::de::from_str::<Page>(&text.map_err(|error| Setback::new(Outlook::Passing, error))?);
        let page =
            page.map_err(|error| Setback::new(Outlook::Lasting, format!("the listing cannot be read: {error}")))?;
        let object = |Entry { key, size }| {
            Some(Object { name: key.strip_prefix(&prefix)?.into(), url: format!("s3://{bucket}/{key}"), size })
        };
        let objects = page.contents.into_iter().filter(|entry| !entry.key.ends_with('/')).filter_map(object).collect();
        Ok((objects, page.next_continuation_token.filter(|token| !token.is_empty())))
    }
}

fn is_expired(code: &str) -> bool {
    matches!(code, "ExpiredToken" | "TokenRefreshRequired")
}

/// Returns the code alone, since the rest of an error may repeat the credentials.
fn error_code(answer: &mut Answer) -> String {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Error {
        code: String,
    }
    let text = answer.body_mut().read_to_string().unwrap_or_default();
    quick_xml::de::from_str::<Error>(&text).map(|error| error.code).unwrap_or_default()
}
