//! Any Parquet file as rows of text cells.

use std::{
    borrow::Cow,
    cell::Cell,
    io::{BufReader, Read},
    panic,
    sync::Once,
};

use anyhow::{Result, anyhow};
use parquet::{
    file::reader::{ChunkReader, FileReader, Length, SerializedFileReader},
    record::Field,
    schema::types::Type,
};

use crate::{dump::time, file_cursor::FileCursor};

pub struct Table(SerializedFileReader<FileCursor>);

pub struct Group {
    index: usize,
    /// Counted from 1 through the whole file.
    first_row: u64,
    pub offset: u64,
}

impl Table {
    pub fn open(file: FileCursor) -> Result<Self> {
        contain_panic(|| Ok(Self(SerializedFileReader::new(file)?)))
    }

    fn schema(&self) -> &Type {
        self.0.metadata().file_metadata().schema()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.schema().get_fields().iter().map(|field| field.name())
    }

    pub fn groups(&self) -> impl Iterator<Item = Group> {
        let mut next_row = 1_u64;
        self.0.metadata().row_groups().iter().enumerate().map(move |(index, group)| {
            let offset = group
                .columns()
                .first()
                .map_or(0, |first| first.dictionary_page_offset().unwrap_or(first.data_page_offset()));
            let first_row = next_row;
            next_row = next_row.saturating_add(group.num_rows() as u64);
            Group { index, first_row, offset: offset as u64 }
        })
    }

    /// Visits the number of each row and its cells in the columns at `indices`.
    pub fn each_row(
        &self,
        group: &Group,
        indices: &[usize],
        mut visit: impl FnMut(u64, &[Option<Cow<[u8]>>]),
    ) -> Result<()> {
        contain_panic(|| {
            let fields = indices.iter().map(|&index| self.schema().get_fields()[index].clone()).collect();
            let projection = Type::group_type_builder(self.schema().name()).with_fields(fields).build()?;
            let reader = self.0.get_row_group(group.index)?;
            for (number, row) in (group.first_row..).zip(reader.get_row_iter(Some(projection))?) {
                visit(number, &row?.get_column_iter().map(|(_, field)| text_of(field)).collect::<Vec<_>>());
            }
            Ok(())
        })
    }
}

fn text_of(field: &Field) -> Option<Cow<'_, [u8]>> {
    let time_text = |time| time::text(time).into_bytes().into();
    Some(match field {
        Field::Null => return None,
        Field::Double(number) if number.is_nan() => return None,
        Field::Double(number) => number.to_string().into_bytes().into(),
        Field::Str(text) => text.as_bytes().into(),
        Field::Bytes(bytes) => bytes.data().into(),
        Field::TimestampMillis(time) => time_text(time.saturating_mul(1000)),
        Field::TimestampMicros(time) => time_text(*time),
        other => other.to_string().into_bytes().into(),
    })
}

/// The Parquet library panics on some corrupt files, which to us are damage like any other.
fn contain_panic<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static IS_EXPECTED: Cell<bool> = const { Cell::new(false) });
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_EXPECTED.get() {
                usual(info);
            }
        }));
    });
    IS_EXPECTED.set(true);
    let result = panic::catch_unwind(panic::AssertUnwindSafe(read));
    IS_EXPECTED.set(false);
    result.unwrap_or_else(|_| Err(anyhow!("its structure is invalid or not supported")))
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
