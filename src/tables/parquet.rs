//! Typed rows to Parquet row groups and back. Any thread can encode a group; a file only appends them.

use std::{io::BufWriter, ops::Range, sync::Arc};

use anyhow::{Result, ensure};
use bytes::Bytes;
use parquet::{
    basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical, ZstdLevel},
    column::{
        reader::ColumnReaderImpl,
        writer::{ColumnCloseResult, ColumnWriter, ColumnWriterImpl, get_column_writer},
    },
    data_type::DataType,
    file::{
        metadata::ColumnChunkMetaData,
        properties::{EnabledStatistics, WriterProperties},
        serialized_reader::SerializedPageReader,
        writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite},
    },
    schema::types::{SchemaDescriptor, Type},
};

use super::{Column, Kind, typed_cells};
use crate::io::{DurableFile, in_large_writes};

pub struct Schema {
    descriptor: SchemaDescriptor,
    properties: Arc<WriterProperties>,
}

/// An encoded row group: its column chunks, end to end.
pub struct Group {
    pub bytes: Bytes,
    pub rows: usize,
    chunks: Vec<ColumnCloseResult>,
}

impl Group {
    pub fn chunk_lengths(&self) -> Vec<usize> {
        self.chunks.iter().map(|chunk| chunk.metadata.compressed_size() as usize).collect()
    }
}

impl Schema {
    pub fn new(columns: Vec<Column>, zstd_level: i32) -> Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_offset_index_disabled(true);
        let mut fields = Vec::new();
        for Column { name, kind, .. } in columns {
            let (physical, logical) = match kind {
                Kind::Text | Kind::Label => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
                Kind::Binary => (Physical::BYTE_ARRAY, None),
                Kind::Integer => (Physical::INT64, None),
                Kind::Real => (Physical::DOUBLE, None),
                Kind::Time => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MICROS))),
                Kind::Flag => (Physical::BOOLEAN, None),
            };
            let field = Type::primitive_type_builder(&name, physical).with_repetition(Repetition::OPTIONAL);
            fields.push(Arc::new(field.with_logical_type(logical).build()?));
            // Setting up zstd costs more than decoding a small column.
            if matches!(kind, Kind::Text | Kind::Binary) {
                properties = properties
                    .set_column_compression((*name).into(), Compression::ZSTD(ZstdLevel::try_new(zstd_level)?));
            }
            properties = properties.set_column_dictionary_enabled(name.into(), kind == Kind::Label);
        }
        let root = Type::group_type_builder("schema").with_fields(fields).build()?;
        Ok(Self { descriptor: SchemaDescriptor::new(Arc::new(root)), properties: Arc::new(properties.build()) })
    }

    pub fn width(&self) -> usize {
        self.descriptor.num_columns()
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.descriptor.columns().iter().position(|column| column.name() == name)
    }

    pub fn encode(&self, rows: Vec<u8>) -> Result<Group> {
        let (rows, width) = (Bytes::from(rows), self.descriptor.num_columns());
        let mut columns = vec![(Vec::new(), Vec::new()); width];
        for (cell, column) in typed_cells(&rows).zip((0..width).cycle()) {
            let (levels, values) = &mut columns[column];
            levels.push(i16::from(cell.is_some()));
            values.extend(cell);
        }
        let (mut out, mut chunks) = (TrackedWrite::new(Vec::new()), Vec::new());
        for (descriptor, (levels, values)) in self.descriptor.columns().iter().zip(&columns) {
            let number = |value: &[u8]| value.try_into().map_or(0, i64::from_le_bytes);
            let pages = Box::new(SerializedPageWriter::new(&mut out));
            let mut writer = get_column_writer(descriptor.clone(), self.properties.clone(), pages);
            match &mut writer {
                ColumnWriter::ByteArrayColumnWriter(to) => {
                    write(to, levels, values, |value| rows.slice_ref(value).into())
                }
                ColumnWriter::Int64ColumnWriter(to) => write(to, levels, values, number),
                ColumnWriter::DoubleColumnWriter(to) => {
                    write(to, levels, values, |value| f64::from_bits(number(value) as u64))
                }
                ColumnWriter::BoolColumnWriter(to) => write(to, levels, values, |value| number(value) != 0),
                _ => unreachable!("no kind of column has another physical type"),
            }?;
            chunks.push(writer.close()?);
        }
        Ok(Group { bytes: out.into_inner()?.into(), rows: columns[0].0.len(), chunks })
    }

    /// The cells of the column at `index`, whose chunk is at `range` of a group's bytes.
    pub fn decode<T: DataType>(
        &self,
        group: &Arc<Bytes>,
        range: Range<usize>,
        index: usize,
        rows: usize,
    ) -> Result<Vec<Option<T::T>>> {
        let descriptor = self.descriptor.column(index);
        let chunk = ColumnChunkMetaData::builder(descriptor.clone())
            .set_compression(self.properties.compression(descriptor.path()))
            .set_data_page_offset(range.start as i64)
            .set_total_compressed_size(range.len() as i64)
            .set_num_values(rows as i64)
            .build()?;
        let pages = SerializedPageReader::new(group.clone(), &chunk, rows, None)?;
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        ColumnReaderImpl::<T>::new(descriptor, Box::new(pages)).read_records(
            rows,
            Some(&mut levels),
            None,
            &mut values,
        )?;
        ensure!(levels.len() == rows, "a column has too few values");
        let mut values = values.into_iter();
        Ok(levels.into_iter().map(|level| if level > 0 { values.next() } else { None }).collect())
    }
}

fn write<T: DataType>(
    to: &mut ColumnWriterImpl<T>,
    levels: &[i16],
    values: &[&[u8]],
    convert: impl Fn(&[u8]) -> T::T,
) -> Result<usize> {
    Ok(to.write_batch(&values.iter().map(|value| convert(value)).collect::<Vec<_>>(), Some(levels), None)?)
}

pub struct ParquetFile(SerializedFileWriter<BufWriter<DurableFile>>);

impl ParquetFile {
    pub fn new(file: DurableFile, schema: &Schema) -> Result<Self> {
        let (out, root) = (in_large_writes(file), schema.descriptor.root_schema_ptr());
        Ok(Self(SerializedFileWriter::new(out, root, schema.properties.clone())?))
    }

    /// Returns where the group begins.
    pub fn append(&mut self, group: Group) -> Result<u64> {
        let offset = self.0.bytes_written() as u64;
        let mut writer = self.0.next_row_group()?;
        group.chunks.into_iter().try_for_each(|chunk| writer.append_column(&group.bytes, chunk))?;
        writer.close()?;
        Ok(offset)
    }

    pub fn finish(self) -> Result<()> {
        let file = self.0.into_inner()?.into_inner().map_err(|error| error.into_error())?;
        Ok(file.finish()?)
    }
}
