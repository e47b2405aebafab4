//! One table on its way to one file.

use std::{
    collections::VecDeque,
    io::{self, Write},
    path::Path,
    sync::Arc,
};

use anyhow::Result;
use flate2::{Compression, write::GzEncoder};

use super::{
    Batches, Column, Format, Rows,
    parquet::{Group, ParquetFile, Schema},
};
use crate::{
    io::DurableFile,
    runtime::{Promise, Runtime},
};

const MEMBER_BYTES: usize = 1 << 20;
const ROW_GROUP_BYTES: usize = 4 << 20;

pub struct TableFile {
    encoder: Encoder,
    rows: u64,
}

enum Encoder {
    /// The workers write each stretch at an offset that is reserved for it.
    Plain(DurableFile, Arc<Runtime>, VecDeque<Promise<io::Result<()>>>),
    Compressed(DurableFile, Batches<Vec<u8>>),
    Parquet(Box<ParquetFile>, Batches<Group>),
}

impl TableFile {
    pub fn create(path: &Path, columns: Vec<Column>, format: Format, runtime: &Arc<Runtime>) -> Result<Self> {
        let file = DurableFile::create(path)?;
        let mut header = Rows::new(format);
        columns.iter().fold(&mut header, |header, column| header.text(&column.name)).end();
        let mut encoder = match format {
            Format::Csv => Encoder::Plain(file, runtime.clone(), VecDeque::new()),
            Format::CsvGz => Encoder::Compressed(file, Batches::new(runtime, MEMBER_BYTES, gzip_member)),
            Format::CsvZst => Encoder::Compressed(file, Batches::new(runtime, MEMBER_BYTES, zstd_frame)),
            Format::Parquet => {
                let schema = Arc::new(Schema::new(columns, 1)?);
                let file = Box::new(ParquetFile::new(file, &schema)?);
                Encoder::Parquet(file, Batches::new(runtime, ROW_GROUP_BYTES, move |rows| schema.encode(rows)))
            }
        };
        if format != Format::Parquet {
            encoder.write(header)?;
        }
        Ok(Self { encoder, rows: 0 })
    }

    pub fn write(&mut self, rows: Rows) -> Result<()> {
        self.rows += rows.count();
        self.encoder.write(rows)
    }

    /// Flushes the file to the disk, and returns the number of rows.
    pub fn finish(self) -> Result<u64> {
        match self.encoder {
            Encoder::Plain(file, _, writes) => {
                writes.into_iter().try_for_each(|write| anyhow::Ok(write.wait()??))?;
                file.finish()?;
            }
            Encoder::Compressed(mut file, batches) => {
                batches.finish(|member| Ok(file.write_all(&member)?))?;
                file.finish()?;
            }
            Encoder::Parquet(mut file, batches) => {
                batches.finish(|group| file.append(group).map(drop))?;
                file.finish()?;
            }
        }
        Ok(self.rows)
    }
}

impl Encoder {
    fn write(&mut self, rows: Rows) -> Result<()> {
        match self {
            Self::Plain(file, runtime, writes) => {
                let write = file.reserve(rows.bytes().len());
                writes.push_back(runtime.workers.promise(move || write(rows.bytes())));
                let due = writes.len().saturating_sub(runtime.workers.count());
                writes.drain(..due).try_for_each(|write| Ok(write.wait()??))
            }
            Self::Compressed(file, batches) => batches.push(&rows, |member| Ok(file.write_all(&member)?)),
            Self::Parquet(file, batches) => batches.push(&rows, |group| file.append(group).map(drop)),
        }
    }
}

fn gzip_member(text: Vec<u8>) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::with_capacity(text.len() / 4), Compression::new(2));
    encoder.write_all(&text)?;
    Ok(encoder.finish()?)
}

fn zstd_frame(text: Vec<u8>) -> Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(1)?;
    compressor.include_checksum(true)?;
    Ok(compressor.compress(&text)?)
}
