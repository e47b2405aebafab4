//! What the columns of a row mean, whichever format holds them.

use std::ops::Range;

use base64::{
    Engine,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};

use crate::{
    address::Address,
    dump::{
        Capture, Ticket,
        time::{self, Time},
        trail::Outlet,
    },
    text::quoted,
};

pub(super) const MISSING: &str = "a table of captures needs a column `url`, `host` or `domain`, and one `body`, `content`, `robots_txt` or `body_base64`";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Column {
    Url,
    Host,
    Domain,
    RobotsTxt,
    Body,
    Content,
    BodyBase64,
    Status,
    Location,
    ContentType,
    FetchedAt,
    Timestamp,
    // The rest are written by httpx.
    FinalUrl,
    Failed,
    ContentLength,
    RawHeader,
}

use Column::*;

impl Column {
    pub fn named(name: &[u8]) -> Option<Self> {
        Self::spelt(name).or_else(|| Self::respelt(name))
    }

    fn respelt(name: &[u8]) -> Option<Self> {
        let mut spelling = [0; 16];
        let spelling = spelling.get_mut(..name.len())?;
        for (to, from) in spelling.iter_mut().zip(name) {
            *to = if matches!(from, b' ' | b'-' | b'.') { b'_' } else { from.to_ascii_lowercase() };
        }
        Self::spelt(spelling)
    }

    fn spelt(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"url" => Url,
            b"host" => Host,
            b"domain" => Domain,
            b"robots_txt" => RobotsTxt,
            b"body" => Body,
            b"content" => Content,
            b"body_base64" => BodyBase64,
            b"status" | b"status_code" => Status,
            b"location" => Location,
            b"content_type" => ContentType,
            b"fetched_at" => FetchedAt,
            b"timestamp" => Timestamp,
            b"final_url" => FinalUrl,
            b"failed" => Failed,
            b"content_length" => ContentLength,
            b"raw_header" => RawHeader,
            _ => return None,
        })
    }

    pub fn is_address(self) -> bool {
        matches!(self, Url | Host | Domain)
    }

    pub fn is_body(self) -> bool {
        matches!(self, RobotsTxt | Body | Content | BodyBase64)
    }
}

pub(super) fn are_enough(mut columns: impl Iterator<Item = Column> + Clone) -> bool {
    columns.clone().any(Column::is_address) && columns.any(Column::is_body)
}

#[derive(Clone, Default, PartialEq)]
enum Cell {
    #[default]
    NoColumn,
    Null,
    Text(Range<usize>),
}

#[derive(Default)]
pub(super) struct Row {
    bytes: Vec<u8>,
    cells: [Cell; RawHeader as usize + 1],
}

fn base64(text: &[u8]) -> Option<Vec<u8>> {
    let config = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, config);
    let unwrapped = || text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>();
    engine.decode(text).or_else(|_| engine.decode(unwrapped())).ok()
}

impl Row {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.cells.fill(Cell::NoColumn);
    }

    pub fn set(&mut self, column: Column, text: Option<&[u8]>) {
        self.cells[column as usize] = text.map_or(Cell::Null, |text| {
            self.bytes.extend_from_slice(text);
            Cell::Text(self.bytes.len() - text.len()..self.bytes.len())
        });
    }

    fn get(&self, column: Column) -> Option<&[u8]> {
        if let Cell::Text(range) = &self.cells[column as usize] { Some(&self.bytes[range.clone()]) } else { None }
    }

    fn has(&self, column: Column) -> bool {
        self.cells[column as usize] != Cell::NoColumn
    }

    /// A short value, trimmed, where the cell is not blank.
    fn word(&self, column: Column) -> Option<&[u8]> {
        self.get(column).map(<[u8]>::trim_ascii).filter(|word| !word.is_empty())
    }

    /// CSV cannot tell null from empty. Beside an empty status, an empty body is no evidence of an empty file.
    pub fn doubt_empty_cells(&mut self) {
        if self.has(Status) && self.word(Status).is_none() {
            for column in [RobotsTxt, Body, Content, BodyBase64] {
                if self.get(column).is_some_and(<[u8]>::is_empty) {
                    self.set(column, None);
                }
            }
        }
    }

    fn address(&self) -> Result<Address<'_>, String> {
        let (column, text) = [Url, Host, Domain]
            .into_iter()
            .find_map(|column| Some((column, self.word(column)?)))
            .ok_or("the row has no `url`, `host` or `domain`")?;
        let address = Address::parse_typed(text).map_err(|fault| format!("cannot use {}: {fault}", quoted(text)))?;
        let is_host = column != Url || address.rest.is_empty() && address.origin.scheme == crate::address::Scheme::Any;
        Ok(if address.is_site() && (is_host || self.has(RobotsTxt)) {
            Address::robots_of(address.origin)
        } else {
            address
        })
    }

    fn status(&self) -> Result<u16, String> {
        if self.word(Failed).is_some_and(|failed| failed.eq_ignore_ascii_case(b"true")) {
            return Ok(0);
        }
        let Some(text) = self.word(Status) else { return Ok(200) };
        // `200.0` comes from a data frame with gaps, and `200 OK` from a status line.
        let number = str::from_utf8(text.split(|&byte| byte == b' ').next().unwrap_or_default()).unwrap_or_default();
        let with_point =
            || number.parse().ok().filter(|number: &f64| number.fract() == 0.0).map(|number| number as i32);
        match number.parse().ok().or_else(with_point) {
            Some(status @ 100..1000) => Ok(status as u16),
            Some(..=0) => Ok(0),
            _ => Err(format!("the status {} is not an HTTP status", quoted(text))),
        }
    }

    pub fn pass(&self, filed_at: Time, outlet: &mut Outlet, ticket: Ticket) -> Result<(), String> {
        let bodies = [self.get(RobotsTxt), self.get(Body), self.get(Content)];
        let plain = bodies.iter().flatten().find(|body| !body.is_empty()).or(bodies.iter().flatten().next()).copied();
        // httpx does not mark base64, but encodes the head along with the body.
        let is_disguised = self.word(RawHeader).is_some_and(|head| head.starts_with(b"SFRUUC"));
        let encoded =
            self.get(BodyBase64).filter(|text| !text.is_empty() || plain.is_none()).or(plain.filter(|_| is_disguised));
        let decoded = encoded.map(|text| base64(text).ok_or("the body is not valid base64")).transpose()?;
        // httpx leaves out an empty body.
        let is_empty =
            !self.has(Body) && self.has(RawHeader) && self.word(ContentLength).is_none_or(|length| length == b"0");
        let body = decoded.as_deref().or(plain).or(is_empty.then_some(b""));
        let mut capture = Capture::new(self.address()?, filed_at, body);
        capture.status = self.status()?;
        capture.location = self.word(Location);
        capture.content_type = self.word(ContentType).unwrap_or_default();
        if let Some(text) = self.word(FetchedAt).or(self.word(Timestamp)) {
            capture.fetched_at = Some(time::parse(text).map_err(|fault| format!("the time {} {fault}", quoted(text)))?);
        }
        let target = self.word(FinalUrl).and_then(|url| Some((url, Address::parse(url).ok()?)));
        // The fetcher followed redirects, so the status and the body belong to where it ended.
        if let Some((url, target)) = target.filter(|(_, target)| *target != capture.address) {
            let first = std::mem::replace(&mut capture.address, target);
            let redirect =
                Capture { address: first, status: 302, location: Some(url), content_type: b"", body: None, ..capture };
            outlet.pass(&redirect, ticket);
        }
        outlet.pass(&capture, ticket);
        Ok(())
    }
}
