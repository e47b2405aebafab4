//! Finds the header of a host list, and which of its columns holds the hosts.

use anyhow::Result;

use super::{
    list::{List, Shape, has_name},
    numbers::whole_number,
};
use crate::{
    address::Address,
    error::usage,
    io::rows::csv::{Header, find_header, first_lines},
};

/// Common Crawl writes `www.example.com` as `com.example.www`, under these names.
pub const REVERSED_NAMES: [&str; 2] = ["host_rev", "domain_rev"];
const HOST_NAMES: [&str; 11] =
    ["host", "domain", "origin", "host_name", "domain_name", "site", "website", "url", "hosts", "domains", "host_rev"];

fn is_host(cell: &[u8]) -> bool {
    Address::parse_typed(cell).is_ok()
        && cell.iter().any(u8::is_ascii_alphabetic)
        && !cell.starts_with(b"#")
        && str::from_utf8(cell).is_ok_and(|text| text.parse::<f64>().is_err())
}

/// `asked` is a column's name, or its number counted from 1.
pub fn find(list: &mut List, asked: Option<&str>) -> Result<(Shape, usize)> {
    let shape = list.shape(|sample| shape_of(sample, asked))?;
    let by_name = shape.column(&HOST_NAMES).or((shape.names.len() <= 1).then_some(0));
    let column = match (asked, by_name, &shape.columns_with(list.sample(), is_host)[..]) {
        (Some(asked), ..) => shape.asked_column(asked)?,
        (_, Some(column), _) | (_, _, &[column]) => column,
        _ => {
            let names = shape.quoted_names(0..shape.names.len());
            return Err(usage!("it is not clear which of {names} holds the hosts: choose one with --host-column"));
        }
    };
    Ok((shape, column))
}

fn shape_of(sample: &[u8], asked: Option<&str>) -> Result<Shape> {
    let has_host = |cells: &[String]| cells.iter().any(|cell| is_host(cell.as_bytes()));
    let names: Vec<_> = HOST_NAMES.into_iter().chain(asked.filter(|name| name.parse::<usize>().is_err())).collect();
    let first_row = find_header(sample, has_host);
    let header = find_header(sample, |cells| has_name(cells, &names) && !has_host(cells));
    // A title may be a file's name, which looks like a host.
    if let Some(header) = header.filter(|header| first_row.as_ref().is_none_or(|row| header.line <= row.line + 3)) {
        return Ok(Shape::under(header));
    }
    let Some(row) = first_row.filter(|row| row.names.len() > 1) else { return Ok(Shape::default()) };
    let above = first_lines(sample).take_while(|(line, ..)| *line < row.line).last();
    let above = above.map(|(line, text, end)| Header { layout: row.layout, names: row.layout.cells(text), line, end });
    let above = above.filter(|above| above.names.first().is_some_and(|first| whole_number(first.as_bytes()).is_none()));
    let title = above.as_ref().map(|above| (above.line, above.end));
    if let Some(header) = above.filter(|above| above.named_width() >= row.named_width().max(2)) {
        return Ok(Shape::under(header));
    }
    let names = match &row.names[..row.named_width()] {
        [_] => vec!["host".into()],
        [rank, _] if whole_number(rank.as_bytes()).is_some() => vec!["rank".into(), "host".into()],
        cells if asked.is_some() => (1..=cells.len()).map(|number| format!("column_{number}")).collect(),
        _ => {
            return Err(usage!(
                "it has several columns and no header: add one, with `host` and any of `rank`, `category`, `weight`"
            ));
        }
    };
    Ok(Shape::headerless(row.layout, names).after(title))
}
