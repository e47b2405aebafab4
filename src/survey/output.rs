//! The open tables of a job, and the sheets on which each worker writes rows for them.

use std::{
    cell::RefCell,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result};

use super::Table;
use crate::{
    dump::Damage,
    parallel::{lock, unlock},
    sort::{Cuts, Feeder, Fields, Packing, Sorter, Workspace, slices},
    table::{Column, Format, Rows, TableFile},
};

/// The order of the rows about listed URLs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// By host, like every other table.
    #[default]
    #[value(help = None)]
    Host,
    /// As in the list.
    #[value(help = None)]
    List,
}

pub struct Output<'w> {
    pub format: Format,
    pub(super) workspace: &'w Arc<Workspace>,
    pub folder: PathBuf,
    /// By table.
    files: [Option<(Table, Mutex<TableFile<'w>>)>; Table::COUNT],
    /// The table whose rows are sorted back into the order of the list.
    by_line: Option<(Table, Sorter)>,
}

fn file_name(table: Table, format: Format) -> String {
    format!("{}.{}", table.name(), format.name())
}

fn advice(table: Table, format: Format) -> String {
    format!("cannot write {} (is the disk full?)", file_name(table, format))
}

impl<'w> Output<'w> {
    pub fn new(folder: &Path, format: Format, workspace: &'w Arc<Workspace>) -> Self {
        Self { format, workspace, folder: folder.into(), files: Default::default(), by_line: None }
    }

    pub fn open(&mut self, table: Table, extra: Vec<Column>) -> Result<()> {
        let path = self.folder.join(file_name(table, self.format));
        let file = TableFile::create(&path, table.columns(extra), self.format, self.workspace);
        self.files[table as usize] = Some((table, file.with_context(|| advice(table, self.format))?.into()));
        Ok(())
    }

    pub fn has(&self, table: Table) -> bool {
        self.files[table as usize].is_some()
    }

    pub fn order(&mut self, table: Table, order: Order) {
        self.by_line = (order == Order::List).then(|| (table, Sorter::packing(self.workspace, Packing::Plain)));
    }

    pub(super) fn write(&self, table: Table, rows: &Rows) -> Result<()> {
        let Some((_, file)) = &self.files[table as usize] else { return Ok(()) };
        lock(file).write(rows).with_context(|| advice(table, self.format))
    }

    /// How full a sheet gets before it is sent, and how many a worker may have waiting.
    pub(super) fn sheet_limits(&self) -> (usize, usize) {
        let size = (self.workspace.buffer_bytes() / 16).clamp(16 << 10, 256 << 10);
        (size, (self.workspace.buffer_bytes() / size).max(4))
    }

    /// Hands `send` what `fill` writes.
    pub(super) fn sheets<T>(&self, send: &dyn Fn((Table, Rows)), fill: impl FnOnce(&mut Sheets) -> T) -> T {
        let rows = self.files.each_ref().map(|file| file.as_ref().map(|(table, _)| (*table, Rows::new(self.format))));
        let by_line = self.by_line.as_ref().map(|(_, sorter)| sorter.feeder());
        let mut sheets = Sheets { rows, send, size: self.sheet_limits().0, by_line };
        let result = fill(&mut sheets);
        sheets.rows.into_iter().flatten().filter(|(_, rows)| rows.count() > 0).for_each(send);
        result
    }

    /// Writes rows from this thread.
    pub(super) fn fill(&self, fill: impl FnOnce(&mut Sheets) -> Result<()>) -> Result<()> {
        let written = RefCell::new(Ok(()));
        self.sheets(
            &|(table, rows)| _ = written.replace(written.replace(Ok(())).and_then(|()| self.write(table, &rows))),
            fill,
        )?;
        written.into_inner()
    }

    /// Damage is always listed, since the exit status points to it.
    pub fn write_errors(&mut self, damage: &[(String, Damage)]) -> Result<()> {
        if !damage.is_empty() && !self.has(Table::Errors) {
            self.open(Table::Errors, Vec::new())?;
        }
        self.fill(|sheets| {
            for (source, Damage { offset, error }) in damage {
                sheets.add(Table::Errors, |rows| rows.text(source).integer(*offset).text(error).end());
            }
            Ok(())
        })
    }

    /// Closes the tables, and returns the name and the number of rows of each file.
    pub fn finish(mut self) -> Result<Vec<(String, u64)>> {
        if let Some((table, sorter)) = self.by_line.take() {
            self.workspace.workers.in_order(
                slices(&[&sorter.into_runs()?], Cuts::between_keys(self.workspace)),
                1,
                |slice, send| {
                    let mut rows = Rows::new(self.format);
                    for record in slice.records(0)? {
                        let mut fields = Fields(record.value());
                        let count = u32::from_le_bytes(fields.array());
                        rows.formatted_rows(fields.0, count.into());
                    }
                    send(rows);
                    Ok(())
                },
                |rows| self.write(table, &rows),
            )?;
        }
        let close = |(table, file): (Table, Mutex<TableFile>)| {
            let rows = unlock(file).finish().with_context(|| advice(table, self.format))?;
            Ok((file_name(table, self.format), rows))
        };
        self.files.into_iter().flatten().map(close).collect()
    }
}

pub(super) struct Sheets<'a> {
    /// By table, for those that are open.
    rows: [Option<(Table, Rows)>; Table::COUNT],
    send: &'a dyn Fn((Table, Rows)),
    size: usize,
    by_line: Option<Feeder<'a>>,
}

impl Sheets<'_> {
    pub fn has(&self, table: Table) -> bool {
        self.rows[table as usize].is_some()
    }

    /// Has `write` add whole rows, if the table is wanted.
    #[inline]
    pub fn add(&mut self, table: Table, write: impl FnOnce(&mut Rows)) {
        let Some((_, rows)) = &mut self.rows[table as usize] else { return };
        write(rows);
        if rows.bytes().len() >= self.size - self.size / 8 {
            (self.send)((table, rows.take(self.size)));
        }
    }

    /// The same for the rows about one line of the URL list. `tie` orders those of one line.
    #[inline]
    pub fn add_for_line(&mut self, table: Table, line: u64, tie: &[u8], write: impl FnOnce(&mut Rows)) {
        let (Some(feeder), Some((_, rows))) = (&mut self.by_line, &mut self.rows[table as usize]) else {
            return self.add(table, write);
        };
        write(rows);
        if rows.count() > 0 {
            let value = |out: &mut Vec<u8>| {
                out.extend_from_slice(&(rows.count() as u32).to_le_bytes());
                out.extend_from_slice(rows.bytes());
            };
            feeder.push(|out| out.extend(line.to_be_bytes().iter().chain(tie)), value);
        }
        rows.clear();
    }
}
