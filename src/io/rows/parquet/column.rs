//! One column of one row group, read cell by cell as text.

use std::{io::Write, ops::Range, sync::Arc};

use anyhow::{Result, ensure};
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type},
    column::{
        page::PageReader,
        reader::{ColumnReader, ColumnReaderImpl, get_column_reader},
    },
    data_type::{ByteArray, DataType},
    file::{metadata::ColumnChunkMetaData, serialized_reader::SerializedPageReader},
    schema::types::ColumnDescriptor,
};

use super::large_pages::{LargePages, LargeValues};
use crate::{
    io::{FileCursor, rows::Cell},
    runtime::Runtime,
    time::{self, DAY, Time},
};

/// A batch keeps all the pages that it touches in memory, so one of large values has few rows.
const BATCH_BYTES: usize = 256 << 10;

pub(super) struct Column {
    reader: ColumnReader,
    descriptor: Arc<ColumnDescriptor>,
    large_values: Option<Arc<LargeValues>>,
    batch_rows: usize,
    batch: Batch,
}

/// The levels of some rows, and the text of their values. The two indices say how much has been handed out.
#[derive(Default)]
struct Batch {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    values: Vec<ByteArray>,
    levels: usize,
    next_level: usize,
    next_value: usize,
}

impl Column {
    pub fn open(file: &Arc<FileCursor>, chunk: &ColumnChunkMetaData, rows: usize, runtime: &Runtime) -> Result<Self> {
        let (size, limit) = (chunk.uncompressed_size() as usize, runtime.memory / 16 / runtime.workers.count());
        let is_large = chunk.column_type() == Type::BYTE_ARRAY && size > limit;
        let large_values = is_large.then(|| LargeValues::new(runtime)).transpose()?.map(Arc::new);
        let pages: Box<dyn PageReader> = match &large_values {
            Some(values) => Box::new(LargePages::new(file, chunk, limit, values)),
            None => Box::new(SerializedPageReader::new(file.clone(), chunk, rows, None)?),
        };
        Ok(Self {
            reader: get_column_reader(chunk.column_descr_ptr(), pages),
            descriptor: chunk.column_descr_ptr(),
            large_values,
            batch_rows: (rows.saturating_mul(BATCH_BYTES) / size.max(1)).clamp(1, 1024),
            batch: Batch::default(),
        })
    }

    /// Appends the text of the next row's cell to `out`, and says where it is.
    pub fn next_cell(&mut self, out: &mut Vec<u8>) -> Result<Cell<Range<usize>>> {
        if self.batch.next_level == self.batch.levels {
            self.read_batch()?;
        }
        let (batch, start, mut count) = (&mut self.batch, out.len(), 0);
        loop {
            if batch.definitions.get(batch.next_level).is_none_or(|&level| level == self.descriptor.max_def_level()) {
                out.extend_from_slice(if count > 0 { b", " } else { b"" });
                let value = batch.values[batch.next_value].data();
                match &self.large_values {
                    Some(large) => large.append(value, out)?,
                    None => out.extend_from_slice(value),
                }
                (batch.next_value, count) = (batch.next_value + 1, count + 1);
            }
            batch.next_level += 1;
            if batch.repetitions.get(batch.next_level).is_none_or(|&level| level == 0) {
                break;
            }
        }
        let is_nan = matches!(self.descriptor.physical_type(), Type::FLOAT | Type::DOUBLE) && out[start..] == *b"NaN";
        Ok(match count {
            _ if count == 0 || is_nan => Cell::Null,
            _ if self.descriptor.max_rep_level() > 0 => Cell::Nested(start..out.len()),
            _ => Cell::Text(start..out.len()),
        })
    }

    fn read_batch(&mut self) -> Result<()> {
        let (batch, rows, column) = (&mut self.batch, self.batch_rows, &*self.descriptor);
        let text = |text: String| ByteArray::from(text.into_bytes());
        let is_decimal = column.converted_type() == ConvertedType::DECIMAL;
        let bytes = |value: ByteArray| match value.data() {
            digits @ [first, ..] if is_decimal => {
                let sign = i128::from(first.cast_signed() >> 7);
                text(decimal_text(digits.iter().fold(sign, |sum, &byte| sum << 8 | i128::from(byte)), column))
            }
            _ => value,
        };
        match &mut self.reader {
            ColumnReader::ByteArrayColumnReader(reader) => batch.read(reader, rows, bytes),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => batch.read(reader, rows, |it| bytes(it.into())),
            ColumnReader::BoolColumnReader(reader) => batch.read(reader, rows, |it| text(it.to_string())),
            ColumnReader::FloatColumnReader(reader) => batch.read(reader, rows, |it| text(it.to_string())),
            ColumnReader::DoubleColumnReader(reader) => batch.read(reader, rows, |it| text(it.to_string())),
            ColumnReader::Int32ColumnReader(reader) => {
                batch.read(reader, rows, |it| integer_text(it.into(), column).into())
            }
            ColumnReader::Int64ColumnReader(reader) => batch.read(reader, rows, |it| integer_text(it, column).into()),
            ColumnReader::Int96ColumnReader(reader) => batch.read(reader, rows, |it| text(time::text(it.to_micros()))),
        }
    }
}

impl Batch {
    fn read<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        rows: usize,
        text: impl Fn(T::T) -> ByteArray,
    ) -> Result<()> {
        let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let (rows, _, levels) =
            reader.read_records(rows, Some(&mut definitions), Some(&mut repetitions), &mut values)?;
        ensure!(rows > 0, "a column has too few values");
        *self = Self {
            definitions,
            repetitions,
            values: values.into_iter().map(text).collect(),
            levels,
            ..Self::default()
        };
        Ok(())
    }
}

fn integer_text(number: i64, column: &ColumnDescriptor) -> Vec<u8> {
    let time_text = |time: Time| time::text(time).into_bytes();
    let is_nanoseconds = [true, false]
        .into_iter()
        .any(|utc| column.logical_type_ref() == Some(&LogicalType::timestamp(utc, TimeUnit::NANOS)));
    let mut text = Vec::new();
    _ = match column.converted_type() {
        _ if is_nanoseconds => return time_text(number / 1000),
        ConvertedType::TIMESTAMP_MICROS => return time_text(number),
        ConvertedType::TIMESTAMP_MILLIS => return time_text(number.saturating_mul(1000)),
        ConvertedType::DATE => write!(text, "{}", time::date_of(number.saturating_mul(DAY))),
        ConvertedType::DECIMAL => write!(text, "{}", decimal_text(number.into(), column)),
        ConvertedType::UINT_32 => write!(text, "{}", number as u32),
        ConvertedType::UINT_64 => write!(text, "{}", number as u64),
        _ => write!(text, "{number}"),
    };
    text
}

fn decimal_text(unscaled: i128, column: &ColumnDescriptor) -> String {
    let scale = column.type_scale().clamp(0, 76) as usize;
    let digits = format!("{:0width$}", unscaled.unsigned_abs(), width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    [if unscaled < 0 { "-" } else { "" }, whole, if scale > 0 { "." } else { "" }, fraction].concat()
}
