//! Reads pages that are larger than the memory budget allows.
//!
//! pyarrow ends a page only after each 1,024 values, so a page of large bodies takes hundreds of megabytes, and the
//! Parquet library holds a page whole. Such a page is decompressed into a scratch file instead, and the library gets a
//! page in which a short reference stands for each long value.

use std::{
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    sync::Arc,
};

use anyhow::Result;
use parquet::{
    basic::{Compression, Encoding},
    column::page::{Page, PageMetadata, PageReader},
    errors::{ParquetError, Result as ParquetResult},
    file::{metadata::ColumnChunkMetaData, serialized_reader::SerializedPageReader},
};

use super::{
    page_header::{PageHeader, PageKind},
    snappy,
};
use crate::{io::FileCursor, runtime::Runtime};

/// A reference is this mark, an offset in the scratch file and a length.
const MARK: &[u8; 16] = b"\xFF\x00\xC0long value\xC1\x00\xFE";
const REFERENCE_BYTES: u32 = 16 + 8 + 4;

/// The scratch file of one column.
pub(super) struct LargeValues(FileCursor);

impl LargeValues {
    pub fn new(runtime: &Runtime) -> Result<Self> {
        Ok(Self(FileCursor::of_size(runtime.scratch_file()?, 0)))
    }

    /// Appends `value`, or what it refers to.
    pub fn append(&self, value: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let reference = value.strip_prefix(MARK).and_then(|rest| rest.split_first_chunk());
        match reference.and_then(|(&offset, length)| {
            Some((u64::from_le_bytes(offset), u32::from_le_bytes(length.try_into().ok()?)))
        }) {
            Some((offset, length)) => self.0.at(offset).take(length.into()).read_to_end(out).map(drop),
            None => out.write_all(value),
        }
    }
}

pub(super) struct LargePages {
    file: Arc<FileCursor>,
    chunk: ColumnChunkMetaData,
    /// The offsets of the next page and of the end of the column chunk.
    offset: u64,
    end: u64,
    limit: usize,
    values: Arc<LargeValues>,
    scratch_length: u64,
}

impl LargePages {
    pub fn new(file: &Arc<FileCursor>, chunk: &ColumnChunkMetaData, limit: usize, values: &Arc<LargeValues>) -> Self {
        let (offset, length) = chunk.byte_range();
        let (file, chunk, values) = (file.clone(), chunk.clone(), values.clone());
        Self { file, chunk, offset, end: offset + length, limit, values, scratch_length: 0 }
    }

    /// Lets the library read the one page at `start`.
    fn ordinary_page(&self, start: u64) -> ParquetResult<Option<Page>> {
        let chunk =
            self.chunk.clone().into_builder().set_dictionary_page_offset(None).set_data_page_offset(start as i64);
        let chunk = chunk.set_total_compressed_size((self.offset - start) as i64).build()?;
        SerializedPageReader::new(self.file.clone(), &chunk, 0, None)?.get_next_page()
    }

    /// Decompresses the page whose data `input` holds. Returns false for a codec that cannot be streamed.
    fn decompress(&self, header: &PageHeader, input: impl Read) -> io::Result<bool> {
        let (mut input, mut out) = (BufReader::new(input), BufWriter::new(self.values.0.at(self.scratch_length)));
        io::copy(&mut input.by_ref().take(header.uncompressed_levels().into()), &mut out)?;
        let mut copy =
            |decoder: &mut dyn Read| io::copy(&mut decoder.take(header.uncompressed_size), &mut out).map(drop);
        match self.chunk.compression() {
            codec if codec == Compression::UNCOMPRESSED || !header.is_compressed => copy(&mut input),
            Compression::GZIP(_) => copy(&mut flate2::bufread::MultiGzDecoder::new(input)),
            Compression::ZSTD(_) => copy(&mut zstd::Decoder::with_buffer(input)?),
            Compression::BROTLI(_) => copy(&mut brotli_decompressor::Decompressor::new(input, 4096)),
            Compression::SNAPPY => snappy::decompress(&mut input, &mut out),
            _ => return Ok(false),
        }?;
        out.flush().map(|()| true)
    }

    /// Returns the content of the page that was just decompressed, with references in place of its long values.
    fn abridged(&mut self, header: &PageHeader) -> io::Result<Vec<u8>> {
        let (mut input, mut page) = (BufReader::with_capacity(512, self.values.0.at(self.scratch_length)), Vec::new());
        self.scratch_length += header.uncompressed_size;
        input.by_ref().take(header.uncompressed_levels().into()).read_to_end(&mut page)?;
        let column = self.chunk.column_descr();
        // In a version 1 page, each list of levels has a length before it, just as a value has.
        let has_levels =
            [column.max_rep_level(), column.max_def_level()].map(|most| most > 0 && header.kind == PageKind::Data);
        let mut level_lists = has_levels.into_iter().filter(|&has| has).count();
        while let offset = input.stream_position()? + 4
            && offset <= self.scratch_length
        {
            let mut prefix = [0; 4];
            input.read_exact(&mut prefix)?;
            let length = u32::from_le_bytes(prefix);
            if level_lists > 0 || length <= REFERENCE_BYTES {
                level_lists = level_lists.saturating_sub(1);
                page.extend(prefix);
                input.by_ref().take(length.into()).read_to_end(&mut page)?;
            } else {
                page.extend([&REFERENCE_BYTES.to_le_bytes()[..], MARK, &offset.to_le_bytes(), &prefix].concat());
                input.seek_relative(length.into())?;
            }
        }
        Ok(page)
    }
}

impl PageReader for LargePages {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        if self.offset >= self.end {
            return Ok(None);
        }
        let (start, mut input) = (self.offset, BufReader::with_capacity(1024, self.file.at(self.offset)));
        let header = PageHeader::read(&mut input)?;
        self.offset = input.stream_position()? + header.compressed_size;
        let is_large = header.is_plain && header.uncompressed_size > self.limit as u64;
        if !is_large || !self.decompress(&header, input.take(header.compressed_size))? {
            return self.ordinary_page(start);
        }
        let (buf, num_values, encoding) = (self.abridged(&header)?.into(), header.values, Encoding::PLAIN);
        Ok(Some(match header.kind {
            PageKind::Dictionary => Page::DictionaryPage { buf, num_values, encoding, is_sorted: false },
            PageKind::Data => {
                let (def_level_encoding, rep_level_encoding) = (Encoding::RLE, Encoding::RLE);
                Page::DataPage { buf, num_values, encoding, def_level_encoding, rep_level_encoding, statistics: None }
            }
            PageKind::DataV2 { nulls, rows, definition_bytes, repetition_bytes } => Page::DataPageV2 {
                buf,
                num_values,
                encoding,
                num_nulls: nulls,
                num_rows: rows,
                def_levels_byte_len: definition_bytes,
                rep_levels_byte_len: repetition_bytes,
                is_compressed: false,
                statistics: None,
            },
        }))
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        Ok((self.offset < self.end).then_some(PageMetadata { num_rows: None, num_levels: None, is_dict: false }))
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        Err(ParquetError::NYI("no page is ever skipped".into()))
    }
}

impl Iterator for LargePages {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
