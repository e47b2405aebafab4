//! Dumps with one capture to a row: JSON, CSV and Parquet. The list readers share the row plumbing.

mod chunks;
mod columns;
pub mod csv;
mod json;
pub mod parquet;

pub use chunks::{Syntax, chunks};
pub(super) use json::{read as read_json, syntax_of as json_syntax};

use super::Stream;
use crate::file_cursor::FileCursor;
use columns::{Column, Row};

/// The header of a CSV dump, if `sample` has one.
pub(super) fn dump_header(sample: &[u8]) -> Option<csv::Header> {
    csv::find_header(sample, |names| {
        columns::are_enough(names.iter().filter_map(|name| Column::named(name.as_bytes())))
    })
}

pub(super) fn read_csv(stream: &mut Stream, header: &csv::Header) {
    let place = stream.place.clone();
    let columns: Vec<_> = header.names.iter().map(|name| Column::named(name.as_bytes())).collect();
    stream.consume(header.end);
    place.trail.readers.workspace.workers.share(chunks(stream, Syntax::Csv(header.layout), header.line + 1), |chunk| {
        if let Some(fault) = chunk.fault {
            return chunk.report(&place, 0, fault);
        }
        let (mut outlet, mut row) = (place.outlet(), Row::default());
        csv::each_row(&chunk, header.layout, |cells| {
            if cells.len() < header.named_width() || !cells.is_blank_from(columns.len()) {
                let error = format!("{} cells, where the header has {}", cells.len(), columns.len());
                return chunk.report(&place, cells.start, error);
            }
            row.clear();
            for (index, column) in columns.iter().enumerate() {
                let Some(column) = *column else { continue };
                let cell = cells.get(index);
                row.set(column, Some(cell).filter(|_| !(column.is_body() && cells.may_be_cut(index))));
            }
            row.doubt_empty_cells();
            if let Err(error) = row.pass(place.modified, &mut outlet, chunk.ticket) {
                chunk.report(&place, cells.start, error);
            }
        });
    });
}

pub(super) fn read_parquet(file: FileCursor, place: &super::Place) {
    let table = match parquet::Table::open(file) {
        Ok(table) => table,
        Err(error) => {
            return place.report(0, format!("cannot read this Parquet file, which may be cut short: {error}"));
        }
    };
    let known = table.names().enumerate().filter_map(|(index, name)| Some((index, Column::named(name.as_bytes())?)));
    let (indices, columns): (Vec<_>, Vec<_>) = known.unzip();
    if !columns::are_enough(columns.iter().copied()) {
        return place.report(0, columns::MISSING);
    }
    place.trail.readers.workspace.workers.share(table.groups(), |group| {
        let branch = place.trail.branch();
        let (here, ticket) = (place.on(&branch), branch.ticket());
        let (mut outlet, mut row) = (here.outlet(), Row::default());
        let result = table.each_row(&group, &indices, |number, cells| {
            row.clear();
            columns.iter().zip(cells).for_each(|(&column, cell)| row.set(column, cell.as_deref()));
            if let Err(error) = row.pass(place.modified, &mut outlet, ticket) {
                here.report(group.offset, format!("row {number}: {error}"));
            }
        });
        drop(outlet);
        match result {
            Ok(()) => place.trail.join(branch),
            Err(error) => place.report(group.offset, format!("corrupt row group, all of which is left out: {error}")),
        }
    });
}
