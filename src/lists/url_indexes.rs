//! URL lists that other tools write for their own ends: sitemaps, and the CDX and CDXJ indexes of web archives.

use std::io::BufReader;

use anyhow::{Result, anyhow};
use quick_xml::{Reader, escape::unescape, events::Event};

use crate::{
    error::usage,
    io::{
        Stream,
        rows::{Cell, Values, csv::first_lines, json},
    },
};

pub fn is_xml(sample: &[u8]) -> bool {
    let text = sample.trim_ascii_start();
    text.starts_with(b"<?xml") || text.starts_with(b"<urlset") || text.starts_with(b"<sitemapindex")
}

/// Visits the URL of each entry of a sitemap, in order.
pub fn each_in_sitemap(stream: Stream, mut visit: impl FnMut(&[u8])) -> Result<()> {
    let (mut reader, mut buffer) = (Reader::from_reader(BufReader::new(stream)), Vec::new());
    let (mut depth, mut url) = (0, None::<String>);
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer);
        let event =
            event.map_err(|error| anyhow!("it is not valid XML at byte {}: {error}", reader.error_position()))?;
        match (event, &mut url) {
            (Event::Start(element), _) => {
                depth += 1;
                match (depth, element.local_name().as_ref()) {
                    (1, "sitemapindex") => {
                        return Err(usage!("this is an index of sitemaps: give the sitemaps that it lists"));
                    }
                    (1, name) if name != "urlset" => return Err(usage!("this is XML, but not a sitemap")),
                    // Images and videos have a `loc` of their own, one level deeper.
                    (3, "loc") => url = Some(String::new()),
                    _ => {}
                }
            }
            (Event::Text(text), Some(url)) => url.push_str(&text),
            (Event::CData(text), Some(url)) => url.push_str(&text),
            (Event::GeneralRef(name), Some(url)) => {
                let written = format!("&{};", &*name);
                url.push_str(unescape(&written).as_deref().unwrap_or(&written));
            }
            (Event::End(_), _) => {
                depth -= 1;
                url.take().inspect(|url| visit(url.trim().as_bytes()));
            }
            (Event::Eof, _) if depth > 0 => return Err(anyhow!("the sitemap is cut short: get a sound copy")),
            (Event::Eof, _) => return Ok(()),
            _ => {}
        }
    }
}

/// Where the lines of an index keep their URL.
pub enum Index {
    /// The URL is the field with this index.
    Cdx(usize),
    Cdxj(json::Keys),
}

impl Index {
    pub fn of(sample: &[u8]) -> Option<Self> {
        let (_, line, _) = first_lines(sample).find(|(_, line, _)| !line.starts_with(b"!"))?;
        let fields: Vec<_> = line.trim_ascii().split(|&byte| byte == b' ').collect();
        match &fields[..] {
            [b"CDX", letters @ ..] => letters.iter().position(|letter| *letter == b"a").map(Self::Cdx),
            [_, time, rest, ..] if time.len() >= 14 && time[..4].iter().all(u8::is_ascii_digit) => {
                if rest.starts_with(b"{") {
                    Some(Self::Cdxj(json::Keys::new(&["url".into()])))
                } else {
                    crate::address::has_web_scheme(rest).then_some(Self::Cdx(2))
                }
            }
            _ => None,
        }
    }

    /// Returns `None` for a header line, and the whole line if it holds no URL.
    pub fn url_in<'a>(&self, line: &'a [u8], values: &'a mut Values) -> Option<&'a [u8]> {
        let url = match self {
            _ if line.starts_with(b"CDX ") || line.starts_with(b"!") => return None,
            Self::Cdx(field) => line.split(|&byte| byte == b' ').nth(*field),
            Self::Cdxj(keys) => {
                let object = line.splitn(3, |&byte| byte == b' ').last().unwrap_or_default();
                let cell = json::read_object(object, keys, values).map(|()| values.cell(0));
                if let Ok(Cell::Text(url)) = cell { Some(url) } else { None }
            }
        };
        Some(url.unwrap_or(line))
    }
}
