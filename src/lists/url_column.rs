//! Finds the header of a URL list, and which of its columns holds the URLs.

use anyhow::Result;

use super::list::{List, Shape, has_name};
use crate::{
    address::has_web_scheme,
    error::usage,
    io::rows::{
        csv::{Header, find_header, first_lines},
        is_same_name, trim,
    },
};

const OTHER_NAMES: [&str; 10] = ["urls", "uri", "link", "links", "href", "loc", "address", "page", "path", "paths"];

fn is_url_or_path(cell: &[u8]) -> bool {
    has_web_scheme(cell) || cell.starts_with(b"/")
}

/// `asked` is a column's name, or its number counted from 1.
pub fn find(list: &mut List, asked: Option<&str>) -> Result<(Shape, usize)> {
    let shape = list.shape(|sample| Ok(shape_of(sample, asked)))?;
    let named = |is_wanted: &dyn Fn(&str) -> bool| {
        (0..shape.names.len()).filter(|&at| is_wanted(&shape.names[at])).collect::<Vec<_>>()
    };
    let candidates = match asked {
        Some(asked) => vec![shape.asked_column(asked)?],
        None if shape.names.len() <= 1 => vec![0],
        None => {
            let is_likely = |name: &str| {
                OTHER_NAMES.iter().any(|other| is_same_name(name, other)) || name.to_lowercase().contains("url")
            };
            let by_content = shape.columns_with(list.sample(), is_url_or_path);
            let choices = [named(&|name| is_same_name(name, "url")), by_content, named(&is_likely), named(&|_| true)];
            choices.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
        }
    };
    match candidates[..] {
        [column] => Ok((shape, column)),
        _ => Err(usage!(
            "the URL column is ambiguous among {}: choose one with --url-column",
            shape.quoted_names(candidates)
        )),
    }
}

fn shape_of(sample: &[u8], asked: Option<&str>) -> Shape {
    // A header stands above every line that begins with a URL.
    let first_url =
        first_lines(sample).find(|(_, line, _)| is_url_or_path(trim(line).strip_prefix(b"\"").unwrap_or(trim(line))));
    let above = &sample[..first_url.map_or(sample.len(), |(_, line, end)| end - line.len())];
    let asked_name = asked.filter(|name| name.parse::<usize>().is_err());
    let header_with = |names: &[&str]| {
        find_header(above, |cells| has_name(cells, names) && !cells.iter().any(|cell| has_web_scheme(cell.as_bytes())))
    };
    let by_name = asked_name.and_then(|name| header_with(&[name])).or_else(|| header_with(&["url"]));
    if let Some(header) = by_name.or_else(|| header_with(&OTHER_NAMES)) {
        return Shape::under(header);
    }
    let Some(row) = find_header(sample, |cells| cells.iter().any(|cell| is_url_or_path(cell.as_bytes()))) else {
        return Shape::default();
    };
    let layout = row.layout;
    let before = first_lines(sample).take_while(|(line, ..)| *line < row.line).last();
    let header = before.map(|(line, text, end)| Header { layout, names: layout.cells(text), line, end });
    let is_title = |name: &String| name.parse::<f64>().is_err() && !name.contains("://");
    let fits = |header: &Header| match header.names.len() {
        0 | 1 => false,
        // Separators in a URL add cells, which do no harm after the last column.
        width => {
            width == row.names.len() || row.names.get(width - 1).is_some_and(|last| is_url_or_path(last.as_bytes()))
        }
    };
    if let Some(header) = header.filter(|header| fits(header) && header.names.iter().all(is_title)) {
        return Shape::under(header);
    }
    // With no header, a comma after a URL is part of that URL.
    let has_tabs = first_url.is_some_and(|(_, line, _)| trim(line).contains(&b'\t'));
    let is_quoted = first_url.is_some_and(|(_, line, _)| trim(line).starts_with(b"\""));
    let layout = if has_tabs { layout.with_separator(b'\t') } else { layout };
    let width = first_lines(sample).map(|(_, line, _)| layout.cells(line).len()).max().unwrap_or(1);
    if width > 1 && (has_tabs || is_quoted && row.names.len() > 1 || first_url.is_none() || asked.is_some()) {
        return Shape::headerless(layout, (1..=width).map(|number| format!("column_{number}")).collect());
    }
    Shape::default()
}
