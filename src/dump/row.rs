//! Turns one row of a table into a capture.

use std::borrow::Cow;

use base64::{
    Engine,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};

use super::{
    BODY_LIMIT, Capture,
    columns::{
        ADDRESSES, BODIES,
        Column::{self, *},
        Columns, ONLY_URLS, STATUSES, Source, TIMES,
    },
    writer::CaptureWriter,
};
use crate::{
    address::{Address, Scheme},
    io::{
        Place,
        rows::{self, Cell, Row, trim},
    },
    text::quoted,
};

/// How exports spell a missing value.
const NULLS: [&str; 8] = ["null", "none", "nan", "na", "n/a", "nat", "<na>", "\\N"];

pub(super) struct CaptureRow<'a> {
    pub row: &'a Row<'a>,
    pub columns: &'a Columns,
    pub names: &'a [String],
}

fn is_any(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

impl<'a> CaptureRow<'a> {
    #[inline]
    fn cell(&self, column: Column) -> Cell<&'a [u8]> {
        match (self.columns.source(column), &self.row.content) {
            (Source::Nowhere, _) => Cell::Absent,
            (Source::Index(index), rows::Content::Csv(cells))
                if cells.may_be_cut(*index) && BODIES.contains(&column) =>
            {
                Cell::Null
            }
            (Source::Index(index), _) => self.row.cell(*index),
            (Source::Folder(value), _) => value.as_ref().map_or(Cell::Null, |value| Cell::Text(value.as_bytes())),
        }
    }

    fn has(&self, column: Column) -> bool {
        !matches!(self.cell(column), Cell::Absent)
    }

    /// Returns a short value without outer spaces, unless it is blank or stands for null.
    #[inline]
    fn word(&self, column: Column) -> Option<&'a [u8]> {
        let (Cell::Text(text) | Cell::Nested(text)) = self.cell(column) else { return None };
        Some(trim(text)).filter(|word| !word.is_empty() && !is_any(word, &NULLS))
    }

    /// A column `robots` often holds the robots meta tag of a page, so it is the body only where there is no other.
    fn body_columns(&self) -> &'static [Column] {
        let (others, robots) = BODIES.split_at(BODIES.len() - 1);
        if others.iter().any(|&column| self.has(column)) { others } else { robots }
    }

    fn address(&self) -> Result<Address<'a>, String> {
        let found = ADDRESSES.into_iter().find_map(|column| Some((column, self.word(column)?)));
        let (column, text) = found.ok_or("the row has no `url`, `host`, `domain` or `origin`")?;
        let address = Address::parse_typed(text).map_err(|fault| format!("cannot use {}: {fault}", quoted(text)))?;
        let is_host = column != Url || address.rest.is_empty() && address.origin.scheme == Scheme::Any;
        let holds_robots = || self.has(RobotsTxt) || self.has(Robots) && self.body_columns() == [Robots];
        Ok(if address.is_site() && (is_host || holds_robots()) { Address::robots_of(address.origin) } else { address })
    }

    /// Returns `None` if the row has a column for the status, but does not say what it was.
    fn status(&self) -> Option<u16> {
        const FAILED: u16 = 0;
        let column = STATUSES.into_iter().find(|&column| self.has(column));
        let text = STATUSES
            .into_iter()
            .take(if column == Some(RobotsStatus) { 1 } else { 3 })
            .find_map(|column| self.word(column));
        let digits = text.map(|text| &text[..text.iter().take_while(|byte| byte.is_ascii_digit()).count()]);
        let has_error = || self.word(Error).is_some_and(|error| !is_any(error, &["false", "0", "{}", "[]"]));
        match digits {
            _ if self.word(Failed).is_some_and(|failed| is_any(failed, &["true"])) => Some(FAILED),
            Some(digits @ [b'1'..=b'9', _, _]) => {
                Some(digits.iter().fold(0, |sum, digit| sum * 10 + u16::from(digit - b'0')))
            }
            // A spreadsheet may write 200 as 2.00E+02.
            _ if let Some(number @ 100.0..1000.0) =
                text.and_then(|text| str::from_utf8(text).ok()?.parse::<f64>().ok()) =>
            {
                Some(number as u16)
            }
            _ if has_error() || text.is_some_and(|text| !is_any(text, &["success", "ok"])) => Some(FAILED),
            None if column.is_some() => None,
            _ => Some(200),
        }
    }

    fn body(&self) -> Result<Option<Cow<'a, [u8]>>, String> {
        let mut found = None::<(Column, &[u8])>;
        for &column in self.body_columns() {
            let name = || {
                if let Source::Index(index) = self.columns.source(column) {
                    quoted(self.names[*index].as_bytes())
                } else {
                    String::new()
                }
            };
            match self.cell(column) {
                Cell::Nested(text) | Cell::Text(text) if is_http_archive_summary(text) => {
                    return Err(format!(
                        "the column {} holds HTTP Archive's summary of a file, which has no rules to judge",
                        name()
                    ));
                }
                Cell::Nested(_) => {
                    return Err(format!("the column {} holds a list or an object, not the text of a file", name()));
                }
                Cell::Text(text)
                    if found
                        .is_none_or(|(_, earlier)| earlier.is_empty() || column == BodyBase64 && !text.is_empty()) =>
                {
                    found = Some((column, text));
                }
                _ => {}
            }
        }
        // httpx does not mark base64, but it encodes the head along with the body. It also leaves out an empty body.
        let is_head_encoded = self.word(RawHeader).is_some_and(|head| head.starts_with(b"SFRUUC"));
        let body: Cow<[u8]> = match found {
            Some((column, text)) if column == BodyBase64 || is_head_encoded => {
                base64(text).ok_or("the body is not valid base64")?.into()
            }
            Some((_, text)) => text.into(),
            None if !self.has(Body) && self.has(RawHeader) => Cow::Borrowed(b""),
            None => return Ok(None),
        };
        let stated = self.word(ContentLength).and_then(|length| str::from_utf8(length).ok()?.parse::<f64>().ok());
        Ok(Some(body)
            .filter(|body| body.len() >= BODY_LIMIT || stated.is_none_or(|length| body.len() as f64 >= length)))
    }

    pub fn write(&self, place: &Place, writer: &mut CaptureWriter) -> Result<(), String> {
        let (address, body, status, segment) = (self.address()?, self.body()?, self.status(), self.row.segment);
        let has_no_answer = || !BODIES.iter().chain(&STATUSES).chain(&[Error, Failed]).any(|&column| self.has(column));
        if body.is_none() && !address.is_robots() && has_no_answer() {
            return Err(ONLY_URLS.into());
        }
        // Without a status, an empty body is no evidence of an empty file.
        let body = body.as_deref().filter(|body| status.is_some() || !body.trim_ascii().is_empty());
        let time = TIMES.into_iter().find_map(|column| self.word(column)).unwrap_or_default();
        let mut capture = Capture::new(address, writer.time_of(time, place, segment), body);
        capture.status = status.unwrap_or(200);
        capture.location = self.word(Location);
        capture.content_type = self.word(ContentType).unwrap_or_default();
        let target = self.word(FinalUrl).and_then(|url| Some((url, Address::parse(url).ok()?)));
        // The fetcher followed redirects, so the status and the body belong to where it ended.
        if let Some((url, target)) = target.filter(|(_, target)| !target.is_same_request(&capture.address)) {
            let first = std::mem::replace(&mut capture.address, target);
            writer.write(
                &Capture { status: 302, location: Some(url), ..Capture::new(first, capture.time, None) },
                segment,
            );
        }
        writer.write(&capture, segment);
        Ok(())
    }
}

fn is_http_archive_summary(text: &[u8]) -> bool {
    let has = |key: &[u8]| memchr::memmem::find(text, key).is_some();
    text.starts_with(b"{") && (has(b"\"record_counts\"") || has(b"\"redirected\"") && has(b"\"status\""))
}

fn base64(text: &[u8]) -> Option<Vec<u8>> {
    let config = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, config);
    let unwrapped = || text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>();
    engine.decode(text).or_else(|_| engine.decode(unwrapped())).ok()
}
