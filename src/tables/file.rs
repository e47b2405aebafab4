//! One table on its way to one file.

use std::{io::Write, path::Path, sync::Arc};

use anyhow::Result;

use super::{
    Batches, Column, Format, Rows,
    parquet::{Group, ParquetFile, Schema},
};
use crate::{
    io::{
        DurableFile,
        stream::{Compression, Effort},
    },
    runtime::{Backlog, Runtime},
};

const MEMBER_BYTES: usize = 1 << 20;
const ROW_GROUP_BYTES: usize = 4 << 20;

pub struct TableFile {
    pub columns: Vec<Column>,
    encoder: Encoder,
    rows: u64,
}

enum Encoder {
    /// The workers write each stretch at an offset that is reserved for it.
    Plain(DurableFile, Backlog<()>),
    Compressed(DurableFile, Batches<Vec<u8>>),
    Parquet(Box<ParquetFile>, Batches<Group>),
}

impl TableFile {
    pub fn create(path: &Path, columns: Vec<Column>, format: Format, runtime: &Arc<Runtime>) -> Result<Self> {
        let file = DurableFile::create(path)?;
        let mut header = Rows::new(format);
        columns.iter().fold(&mut header, |header, column| header.text(&column.name)).end();
        let mut encoder = match format {
            Format::Csv => Encoder::Plain(file, Backlog::new(runtime)),
            Format::CsvGz | Format::CsvZst => {
                let codec = if format == Format::CsvGz { Compression::Gzip } else { Compression::Zstd };
                Encoder::Compressed(
                    file,
                    Batches::new(runtime, MEMBER_BYTES, move |text| codec.compress(&text, Effort::Quick)),
                )
            }
            Format::Parquet => {
                let schema = Arc::new(Schema::new(columns.clone(), 1)?);
                let file = Box::new(ParquetFile::new(file, &schema)?);
                Encoder::Parquet(file, Batches::new(runtime, ROW_GROUP_BYTES, move |rows| schema.encode(rows)))
            }
        };
        if format != Format::Parquet {
            encoder.write(header)?;
        }
        Ok(Self { columns, encoder, rows: 0 })
    }

    pub fn write(&mut self, rows: Rows) -> Result<()> {
        self.rows += rows.count();
        self.encoder.write(rows)
    }

    /// Flushes the file to the disk, and returns the number of rows.
    pub fn finish(self) -> Result<u64> {
        match self.encoder {
            Encoder::Plain(file, mut writes) => {
                writes.wait_until(0, Ok)?;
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
            Self::Plain(file, writes) => {
                let write = file.reserve(rows.bytes().len());
                writes.push(move || Ok(write(rows.bytes())?));
                writes.wait_until(writes.runtime.workers.count(), Ok)
            }
            Self::Compressed(file, batches) => batches.push(&rows, |member| Ok(file.write_all(&member)?)),
            Self::Parquet(file, batches) => batches.push(&rows, |group| file.append(group).map(drop)),
        }
    }
}
