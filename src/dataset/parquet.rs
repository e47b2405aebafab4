//! Copies the rows of a Parquet file that one side takes, on all workers.
//!
//! It copies levels and values as they are stored, so every schema comes out exactly as it went in. A row group that
//! loses no row is only checked, and is not compressed again.

use std::{
    io::{Read, Write},
    ops::Range,
    sync::Arc,
};

use anyhow::{Result, bail, ensure};
use bytes::Bytes;
use parquet::{
    basic::{BrotliLevel, Compression, Encoding, GzipLevel, LogicalType, Repetition, Type as Physical},
    column::{
        page::Page,
        reader::{ColumnReader, ColumnReaderImpl, get_column_reader},
        writer::{ColumnCloseResult, ColumnWriter, ColumnWriterImpl, get_column_writer, get_typed_column_writer_mut},
    },
    data_type::{ByteArray, ByteArrayType, DataType},
    file::{
        metadata::{ColumnChunkMetaData, RowGroupMetaData},
        properties::{EnabledStatistics, WriterProperties},
        serialized_reader::SerializedPageReader,
        writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite},
    },
    schema::types::{ColumnDescPtr, SchemaDescriptor, Type, TypePtr},
};

use super::{
    marks::Mark,
    output::{CopyFile, Side},
};
use crate::{
    io::{
        in_large_writes,
        rows::{ParquetTable, distinct_values, guarded},
    },
    runtime::Backlog,
};

const PAGE_BYTES: usize = 4 << 20;

/// Some rows of one row group, ready to be appended.
enum Piece {
    /// The row group with this index, as it is in the input.
    Whole(usize),
    Encoded(Bytes, Vec<ColumnCloseResult>),
}

pub(super) fn copy(table: ParquetTable, mut marks: impl Read, out: &CopyFile) -> Result<()> {
    let (table, side, runtime) = (Arc::new(table), out.side, out.runtime);
    let about = table.metadata.file_metadata();
    let (schema, metadata) = match side {
        Side::Kept => (about.schema_descr().root_schema_ptr(), about.key_value_metadata().cloned()),
        // Other tools describe the columns in the metadata, and would miss the new one.
        Side::Removed => (with_text_column(about.schema(), &out.survey.reason_column)?, None),
    };
    let reason_column =
        SchemaDescriptor::new(schema.clone()).columns().last().cloned().filter(|_| side == Side::Removed);
    let properties = WriterProperties::builder().set_key_value_metadata(metadata).build();
    let mut writer = SerializedFileWriter::new(in_large_writes(out), schema, properties.into())?;
    let mut pieces = Backlog::new(runtime);
    let mut append = |piece| append(piece, &table, &mut writer);
    let piece_bytes = (runtime.memory / 3 / runtime.workers.window()).min(128 << 20);
    for (index, group) in table.metadata.row_groups().iter().enumerate() {
        let rows = usize::try_from(group.num_rows())?;
        let size =
            group.columns().iter().map(|chunk| chunk.uncompressed_size() as usize).fold(1, usize::saturating_add);
        let piece_rows = rows.div_ceil(size.div_ceil(piece_bytes)).max(1);
        let mut of_group = Vec::new();
        ensure!(marks.by_ref().take(rows as u64).read_to_end(&mut of_group)? == rows, "its rows cannot all be read");
        let is_taken = |&mark: &u8| side.takes(Mark(mark));
        if side == Side::Kept && rows > 0 && of_group.iter().all(is_taken) {
            let table = table.clone();
            pieces.push(move || guarded(|| check_pages(&table, index)).map(|()| Piece::Whole(index)));
            pieces.wait_until(out.most_pieces(), &mut append)?;
            continue;
        }
        for (first, marks) in
            (0..).step_by(piece_rows).zip(of_group.chunks(piece_rows)).filter(|it| it.1.iter().any(is_taken))
        {
            let (marks, page_bytes) = (marks.iter().copied().map(Mark).collect(), PAGE_BYTES.min(piece_bytes / 4));
            let selection = Selection { table: table.clone(), group: index, first, marks, side, page_bytes };
            let reason_column = reason_column.clone();
            pieces.push(move || guarded(|| selection.encode(reason_column)));
            pieces.wait_until(out.most_pieces(), &mut append)?;
        }
    }
    pieces.wait_until(0, append)?;
    Ok(writer.into_inner()?.flush()?)
}

/// Decompresses every page of a row group, so that damage is not copied unseen.
fn check_pages(table: &ParquetTable, index: usize) -> Result<()> {
    let group = table.metadata.row_group(index);
    for chunk in group.columns() {
        let mut values = 0;
        for page in SerializedPageReader::new(table.file.clone(), chunk, group.num_rows() as usize, None)? {
            values += Some(page?).filter(Page::is_data_page).map_or(0, |page| i64::from(page.num_values()));
        }
        ensure!(values == chunk.num_values(), "a column has too few values");
    }
    Ok(())
}

fn with_text_column(schema: &Type, name: &str) -> Result<TypePtr> {
    let column = Type::primitive_type_builder(name, Physical::BYTE_ARRAY).with_repetition(Repetition::REQUIRED);
    let column = Arc::new(column.with_logical_type(Some(LogicalType::String)).build()?);
    Ok(Type::group_type_builder(schema.name()).with_fields([schema.get_fields(), &[column]].concat()).build()?.into())
}

fn append(piece: Piece, table: &ParquetTable, writer: &mut SerializedFileWriter<impl Write + Send>) -> Result<()> {
    let mut group = writer.next_row_group()?;
    match piece {
        Piece::Encoded(bytes, chunks) => chunks.into_iter().try_for_each(|chunk| group.append_column(&bytes, chunk))?,
        Piece::Whole(index) => {
            let source = table.metadata.row_group(index);
            for chunk in source.columns() {
                let (bytes_written, rows_written) = (chunk.compressed_size() as u64, source.num_rows() as u64);
                let chunk = ColumnCloseResult {
                    bytes_written,
                    rows_written,
                    metadata: chunk.clone(),
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                group.append_column(&*table.file, chunk)?;
            }
        }
    }
    Ok(group.close().map(drop)?)
}

/// A stretch of one row group, with the mark of each of its rows.
struct Selection {
    table: Arc<ParquetTable>,
    group: usize,
    first: usize,
    marks: Vec<Mark>,
    side: Side,
    page_bytes: usize,
}

impl Selection {
    fn group(&self) -> &RowGroupMetaData {
        self.table.metadata.row_group(self.group)
    }

    fn encode(&self, reason_column: Option<ColumnDescPtr>) -> Result<Piece> {
        let expected = self.group().compressed_size() as usize / self.group().num_rows() as usize * self.marks.len();
        let (mut out, mut chunks) = (TrackedWrite::new(Vec::with_capacity(expected.min(4 * PAGE_BYTES))), Vec::new());
        for chunk in self.group().columns() {
            let pages = Box::new(SerializedPageWriter::new(&mut out));
            let mut writer = get_column_writer(chunk.column_descr_ptr(), self.properties_like(chunk)?.into(), pages);
            self.copy_column(chunk, &mut writer)?;
            chunks.push(writer.close()?);
        }
        if let Some(column) = reason_column {
            let properties = WriterProperties::builder()
                .set_compression(self.group().column(0).compression())
                .set_offset_index_disabled(true);
            let properties = properties.set_statistics_enabled(EnabledStatistics::Chunk).build();
            let mut writer =
                get_column_writer(column, properties.into(), Box::new(SerializedPageWriter::new(&mut out)));
            let removed = self.marks.iter().filter(|&&mark| self.side.takes(mark));
            let reasons: Vec<ByteArray> = removed.map(|mark| Bytes::from(mark.reason().name()).into()).collect();
            get_typed_column_writer_mut::<ByteArrayType>(&mut writer).write_batch(&reasons, None, None)?;
            chunks.push(writer.close()?);
        }
        Ok(Piece::Encoded(out.into_inner()?.into(), chunks))
    }

    /// A file does not record its level of compression, so the levels here are those of pyarrow.
    fn properties_like(&self, chunk: &ColumnChunkMetaData) -> Result<WriterProperties> {
        let compression = match chunk.compression() {
            Compression::GZIP(_) => Compression::GZIP(GzipLevel::try_new(9)?),
            Compression::BROTLI(_) => Compression::BROTLI(BrotliLevel::try_new(8)?),
            other => other,
        };
        let is_special = |it: &Encoding| {
            matches!(it, Encoding::BYTE_STREAM_SPLIT | Encoding::DELTA_BINARY_PACKED | Encoding::DELTA_BYTE_ARRAY)
        };
        let special = chunk.encodings().find(is_special);
        let has_no_repeats =
            distinct_values(&self.table.file, chunk).is_some_and(|it| i64::from(it) >= chunk.num_values());
        let builder = WriterProperties::builder()
            .set_compression(compression)
            .set_dictionary_enabled(!has_no_repeats && special.is_none())
            .set_data_page_size_limit(self.page_bytes)
            .set_statistics_enabled(if chunk.statistics().is_some() {
                EnabledStatistics::Chunk
            } else {
                EnabledStatistics::None
            })
            .set_offset_index_disabled(true);
        Ok(special.into_iter().fold(builder, |builder, encoding| builder.set_encoding(encoding)).build())
    }

    fn copy_column(&self, chunk: &ColumnChunkMetaData, writer: &mut ColumnWriter) -> Result<()> {
        let rows = self.group().num_rows() as usize;
        let pages = SerializedPageReader::new(self.table.file.clone(), chunk, rows, None)?;
        let batch =
            (rows.saturating_mul(self.page_bytes / 4) / (chunk.uncompressed_size() as usize).max(1)).clamp(1, 1024);
        macro_rules! by_type {
            ($($reader:ident $writer:ident),*) => {
                match (get_column_reader(chunk.column_descr_ptr(), Box::new(pages)), writer) {
                    $((ColumnReader::$reader(from), ColumnWriter::$writer(to)) => self.copy_values(from, to, batch),)*
                    _ => bail!("a column has two types"),
                }
            };
        }
        by_type!(
            BoolColumnReader BoolColumnWriter, Int32ColumnReader Int32ColumnWriter, Int64ColumnReader Int64ColumnWriter,
            Int96ColumnReader Int96ColumnWriter, FloatColumnReader FloatColumnWriter, DoubleColumnReader DoubleColumnWriter,
            ByteArrayColumnReader ByteArrayColumnWriter, FixedLenByteArrayColumnReader FixedLenByteArrayColumnWriter
        )
    }

    fn copy_values<T: DataType>(
        &self,
        mut from: ColumnReaderImpl<T>,
        to: &mut ColumnWriterImpl<T>,
        batch: usize,
    ) -> Result<()> {
        ensure!(self.first == 0 || from.skip_records(self.first)? == self.first, "a column has too few values");
        let (defined, is_nested) = (to.get_descriptor().max_def_level(), to.get_descriptor().max_rep_level() > 0);
        for marks in self.marks.chunks(batch) {
            let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
            let (rows, _, levels) =
                from.read_records(marks.len(), Some(&mut definitions), Some(&mut repetitions), &mut values)?;
            ensure!(rows == marks.len(), "a column has too few values");
            let taken = self.taken_levels(marks, &repetitions, 0..levels);
            let of_values = (0..levels).filter(|&level| definitions.get(level).is_none_or(|&it| it == defined));
            retain(&mut values, of_values.map(|level| taken[level]));
            retain(&mut definitions, taken.iter().copied());
            retain(&mut repetitions, taken.iter().copied());
            to.write_batch(&values, (defined > 0).then_some(&definitions[..]), is_nested.then_some(&repetitions[..]))?;
        }
        Ok(())
    }

    /// Says for each level whether its row is taken. A repetition level of 0 opens a row.
    fn taken_levels(&self, marks: &[Mark], repetitions: &[i16], levels: Range<usize>) -> Vec<bool> {
        let (mut marks, mut is_taken) = (marks.iter(), false);
        let of_level = |level: usize| {
            if repetitions.get(level).is_none_or(|&repetition| repetition == 0) {
                is_taken = marks.next().is_some_and(|&mark| self.side.takes(mark));
            }
            is_taken
        };
        levels.map(of_level).collect()
    }
}

fn retain<T>(items: &mut Vec<T>, mut is_kept: impl Iterator<Item = bool>) {
    items.retain(|_| is_kept.next() == Some(true));
}
