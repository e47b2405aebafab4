//! The open tables of a job, and the buffers in which each worker collects rows for them.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use strum::EnumCount;

use super::{Column, Encoded, Format, Rows, Table, file::TableFile, schema::Row};
use crate::{
    runtime::Runtime,
    sort::{Fields, Packing, Slicing, SortBuffer, Sorter, slices},
    text::shown,
};

/// The order of the rows about listed URLs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Order {
    /// They are ordered by host, like every other table.
    #[default]
    Host,
    /// They are ordered as in the list.
    List,
}

#[derive(Clone, Debug)]
pub struct WrittenTable {
    pub table: Table,
    pub columns: Vec<Column>,
    pub file_name: String,
    pub rows: u64,
}

pub struct Output {
    pub format: Format,
    pub runtime: Arc<Runtime>,
    folder: PathBuf,
    /// The folder in which users will find the tables, for messages.
    destination: PathBuf,
    files: [Option<(Table, Mutex<TableFile>)>; Table::COUNT],
    /// The table whose rows go through a sorter, because they are not made in their order.
    sorted: Option<(Table, Sorter)>,
}

impl Output {
    pub fn new(folder: &Path, destination: &Path, format: Format, runtime: &Arc<Runtime>) -> Self {
        Self {
            format,
            runtime: runtime.clone(),
            folder: folder.into(),
            destination: destination.into(),
            files: [const { None }; _],
            sorted: None,
        }
    }

    fn file_name(&self, table: Table) -> String {
        if table == Table::RefetchList {
            "refetch.txt".into()
        } else {
            format!("{}.{}", table.name(), self.format.name())
        }
    }

    /// Plain lines are CSV with one column and no header.
    fn format_of(&self, table: Table) -> Format {
        if table == Table::RefetchList { Format::Csv } else { self.format }
    }

    fn advice(&self, table: Table) -> String {
        format!("cannot write {} (is the disk full?)", shown(&self.destination.join(self.file_name(table))))
    }

    pub fn open(&mut self, table: Table, extra: Vec<Column>) -> Result<()> {
        let file = TableFile::create(
            &self.folder.join(self.file_name(table)),
            if table == Table::RefetchList { Vec::new() } else { table.columns(extra) },
            self.format_of(table),
            &self.runtime,
        );
        self.files[table as usize] = Some((table, file.with_context(|| self.advice(table))?.into()));
        Ok(())
    }

    pub fn has(&self, table: Table) -> bool {
        self.files[table as usize].is_some()
    }

    pub fn has_any(&self, tables: &[Table]) -> bool {
        tables.iter().any(|&table| self.has(table))
    }

    /// Orders the rows of `table` by the keys that `RowBuffers::add_keyed` gets.
    pub fn sort(&mut self, table: Table) {
        self.sorted = self.has(table).then(|| (table, Sorter::packing(&self.runtime, Packing::Plain)));
    }

    pub fn write(&self, table: Table, rows: Rows) -> Result<()> {
        let Some((_, file)) = &self.files[table as usize] else { return Ok(()) };
        file.lock().write(rows).with_context(|| self.advice(table))
    }

    fn buffer_size(&self) -> usize {
        (self.runtime.buffer_bytes() / 16).clamp(16 << 10, 256 << 10)
    }

    /// Returns how many full buffers a worker may have waiting for their turn.
    pub fn backlog(&self) -> usize {
        (self.runtime.buffer_bytes() / self.buffer_size()).max(4)
    }

    /// Hands the rows that `fill` pushes to `send`, a buffer at a time.
    pub fn buffered<T>(&self, send: &dyn Fn((Table, Rows)), fill: impl FnOnce(&mut RowBuffers) -> T) -> T {
        let rows = self
            .files
            .each_ref()
            .map(|file| file.as_ref().map(|(table, _)| (*table, Rows::new(self.format_of(*table)))));
        let sorted = self.sorted.as_ref().map(|(table, sorter)| (*table, sorter.buffer()));
        let mut buffers = RowBuffers { rows, send, size: self.buffer_size(), sorted };
        let result = fill(&mut buffers);
        buffers.rows.into_iter().flatten().filter(|(_, rows)| rows.count() > 0).for_each(send);
        result
    }

    /// Writes the rows that `fill` pushes, from this thread.
    pub fn fill<T>(&self, fill: impl FnOnce(&mut RowBuffers) -> Result<T>) -> Result<T> {
        let failure = OnceLock::new();
        let result =
            self.buffered(&|(table, rows)| _ = self.write(table, rows).map_err(|error| failure.set(error)), fill);
        failure.into_inner().map_or(result, Err)
    }

    /// Closes the tables, and flushes them to the disk.
    pub fn finish(mut self) -> Result<Vec<WrittenTable>> {
        if let Some((table, sorter)) = self.sorted.take() {
            self.write_sorted(table, sorter)?;
        }
        let (files, written) = (self.files.each_mut().map(Option::take), Mutex::new(Vec::new()));
        // Each flush waits for the disk, so they all wait at once.
        std::thread::scope(|scope| {
            for (table, file) in files.into_iter().flatten() {
                let (output, written) = (&self, &written);
                scope.spawn(move || {
                    let file = file.into_inner();
                    let columns = file.columns.clone();
                    let rows = file.finish().with_context(|| output.advice(table));
                    written.lock().push((
                        table as usize,
                        rows.map(|rows| WrittenTable { table, columns, file_name: output.file_name(table), rows }),
                    ));
                });
            }
        });
        let mut written = written.into_inner();
        written.sort_by_key(|(table, _)| *table);
        written.into_iter().map(|(_, table)| table).collect()
    }

    fn write_sorted(&self, table: Table, sorter: Sorter) -> Result<()> {
        self.runtime.workers.in_order(
            slices(&[&sorter.into_runs()?], Slicing::between_keys(&self.runtime)),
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
            |rows| self.write(table, rows),
        )
    }
}

/// Rows for tables that are not open are dropped.
pub struct RowBuffers<'a> {
    rows: [Option<(Table, Rows)>; Table::COUNT],
    send: &'a dyn Fn((Table, Rows)),
    size: usize,
    sorted: Option<(Table, SortBuffer<'a>)>,
}

/// Takes several rows of one table.
pub struct TableRows<'r>(&'r mut Rows);

impl TableRows<'_> {
    #[inline(always)]
    pub fn push(&mut self, row: &impl Row) {
        row.write(self.0);
        self.0.end();
    }

    /// Pushes a row of a table that was opened with extra columns.
    #[inline(always)]
    pub fn push_with<C>(&mut self, row: &impl Row, extra: &Encoded<C>) {
        row.write(self.0);
        extra.write_to(self.0);
        self.0.end();
    }
}

impl RowBuffers<'_> {
    pub fn has(&self, table: Table) -> bool {
        self.rows[table as usize].is_some()
    }

    #[inline(always)]
    pub fn push<R: Row>(&mut self, row: &R) {
        self.add(R::TABLE, |rows| rows.push(row));
    }

    /// Calls `write` only if the table is open.
    #[inline(always)]
    pub fn add(&mut self, table: Table, write: impl FnOnce(&mut TableRows)) {
        let Some((_, rows)) = &mut self.rows[table as usize] else { return };
        write(&mut TableRows(rows));
        if rows.bytes().len() >= self.size - self.size / 8 {
            (self.send)((table, rows.take(self.size)));
        }
    }

    /// Does the same for a table that may be sorted. `key` appends a key that no other call gives.
    #[inline]
    pub fn add_keyed(&mut self, table: Table, key: impl FnOnce(&mut Vec<u8>), write: impl FnOnce(&mut TableRows)) {
        let (Some((_, buffer)), Some((_, rows))) =
            (self.sorted.as_mut().filter(|it| it.0 == table), &mut self.rows[table as usize])
        else {
            return self.add(table, write);
        };
        write(&mut TableRows(rows));
        if rows.count() > 0 {
            buffer.push(key, |out| {
                out.extend_from_slice(&(rows.count() as u32).to_le_bytes());
                out.extend_from_slice(rows.bytes());
            });
        }
        rows.clear();
    }
}
