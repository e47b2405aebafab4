//! Reads any Parquet file as rows of text cells.

mod column;
mod large_pages;
mod page_header;
mod snappy;

use std::{
    io::{BufReader, Read},
    sync::Arc,
};

use anyhow::{Result, anyhow};
use column::Column;
use page_header::{PageHeader, PageKind};
use parquet::file::{
    metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData},
    reader::{ChunkReader, Length},
};

use super::{Content, Row, RowResult, Values};
use crate::{
    io::{FileCursor, Place},
    runtime::catch_panic,
};

pub struct ParquetTable {
    pub file: Arc<FileCursor>,
    pub metadata: ParquetMetaData,
    /// The name of each leaf column. A field of a struct follows a dot.
    pub names: Vec<String>,
}

/// The Parquet library panics on some corrupt files, which to us are damage like any other.
pub fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_panic(read).unwrap_or_else(|| Err(anyhow!("its structure is invalid or not supported")))
}

/// Returns the number of values in the dictionary of a column chunk, if it has one.
pub fn distinct_values(file: &FileCursor, chunk: &ColumnChunkMetaData) -> Option<u32> {
    let header = PageHeader::read(&mut BufReader::with_capacity(64, file.at(chunk.byte_range().0))).ok()?;
    (header.kind == PageKind::Dictionary).then_some(header.values)
}

impl ParquetTable {
    pub fn open(file: FileCursor) -> Result<Self> {
        let metadata = guarded(|| Ok(ParquetMetaDataReader::new().parse_and_finish(&file)?))?;
        let name = |parts: &[String]| {
            let is_wrapper = |part: &&String| ["list", "element", "item", "key_value"].contains(&part.as_str());
            let inner = parts.iter().skip(1).filter(|part| parts.len() < 3 || !is_wrapper(part));
            parts.iter().take(1).chain(inner).map(String::as_str).collect::<Vec<_>>().join(".")
        };
        let names =
            metadata.file_metadata().schema_descr().columns().iter().map(|it| name(it.path().parts())).collect();
        Ok(Self { file: Arc::new(file), metadata, names })
    }

    /// A row group that turns out to be corrupt is withdrawn as a whole.
    pub(super) fn each_row<V: FnMut(&Row) -> RowResult>(
        &self,
        wanted: &[usize],
        place: &Place,
        visitor: impl Fn() -> V + Sync,
    ) {
        let groups = self.metadata.row_groups().iter().scan(1_u64, |next_row, group| {
            Some((std::mem::replace(next_row, next_row.saturating_add(group.num_rows() as u64)), group))
        });
        place.runtime().workers.share(groups, |(first_row, group)| {
            let first = group.columns().first();
            let offset = first.map_or(0, |it| it.dictionary_page_offset().unwrap_or(it.data_page_offset())) as u64;
            let branch = place.log.branch();
            let (here, mut visit) = (place.on(&branch), visitor());
            let result = guarded(|| {
                self.read_group(group, wanted, place, |row, values| {
                    let row =
                        Row { number: first_row + row, segment: branch.segment(), content: Content::Values(values) };
                    if let Err(error) = visit(&row) {
                        here.report(offset, format!("row {}: {error}", row.number));
                    }
                })
            });
            match result {
                Ok(()) => place.log.join(branch),
                Err(error) => place.report(offset, format!("corrupt row group, all of which is left out: {error:#}")),
            }
        });
    }

    fn read_group(
        &self,
        group: &RowGroupMetaData,
        wanted: &[usize],
        place: &Place,
        mut visit: impl FnMut(u64, &Values),
    ) -> Result<()> {
        let rows = usize::try_from(group.num_rows())?;
        let open = |&index: &usize| Column::open(&self.file, group.column(index), rows, place.runtime());
        let mut columns = wanted.iter().map(open).collect::<Result<Vec<_>>>()?;
        let mut values = Values::default();
        for row in 0..rows as u64 {
            values.reset(self.names.len());
            for (column, &index) in columns.iter_mut().zip(wanted) {
                values.cells[index] = column.next_cell(&mut values.bytes)?;
            }
            visit(row, &values);
        }
        Ok(())
    }
}

impl Length for FileCursor {
    fn len(&self) -> u64 {
        self.file_size()
    }
}

impl ChunkReader for FileCursor {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::with_capacity(1024, self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<bytes::Bytes> {
        let mut bytes = Vec::with_capacity(length.min(self.file_size() as usize));
        if self.at(start).take(length as u64).read_to_end(&mut bytes)? < length {
            return Err(parquet::errors::ParquetError::EOF("the file ends too early".into()));
        }
        Ok(bytes.into())
    }
}
