//! One table on its way to one file.

use std::{fs::File, io::Write, path::Path, sync::Arc};

use anyhow::Result;
use flate2::{Compression, write::GzEncoder};

use super::{
    Batches, Column, Format, Rows,
    parquet::{Group, ParquetFile, Schema},
};
use crate::sort::Workspace;

const MEMBER_BYTES: usize = 1 << 20;
const ROW_GROUP_BYTES: usize = 4 << 20;

pub struct TableFile<'w> {
    encoder: Encoder<'w>,
    rows: u64,
}

enum Encoder<'w> {
    Plain(File),
    Compressed(File, Batches<'w, Vec<u8>>),
    Parquet(Box<ParquetFile>, Batches<'w, Group>),
}

impl<'w> TableFile<'w> {
    pub fn create(path: &Path, columns: Vec<Column>, format: Format, workspace: &'w Workspace) -> Result<Self> {
        let file = File::create(path)?;
        let mut header = Rows::new(format);
        columns.iter().fold(&mut header, |header, column| header.text(&column.name)).end();
        let mut encoder = match format {
            Format::Csv => Encoder::Plain(file),
            Format::CsvGz => Encoder::Compressed(file, Batches::new(workspace, MEMBER_BYTES, gzip_member)),
            Format::CsvZst => Encoder::Compressed(file, Batches::new(workspace, MEMBER_BYTES, zstd_frame)),
            Format::Parquet => {
                let schema = Arc::new(Schema::new(columns, 1)?);
                let file = Box::new(ParquetFile::new(file, &schema)?);
                Encoder::Parquet(file, Batches::new(workspace, ROW_GROUP_BYTES, move |rows| schema.encode(rows)))
            }
        };
        if format != Format::Parquet {
            encoder.write(&header)?;
        }
        Ok(Self { encoder, rows: 0 })
    }

    pub fn write(&mut self, rows: &Rows) -> Result<()> {
        self.rows += rows.count();
        self.encoder.write(rows)
    }

    /// Returns the number of rows.
    pub fn finish(self) -> Result<u64> {
        match self.encoder {
            Encoder::Plain(_) => {}
            Encoder::Compressed(mut file, batches) => batches.finish(|member| Ok(file.write_all(&member)?))?,
            Encoder::Parquet(mut file, batches) => {
                batches.finish(|group| file.append(group).map(drop))?;
                file.finish()?;
            }
        }
        Ok(self.rows)
    }
}

impl Encoder<'_> {
    fn write(&mut self, rows: &Rows) -> Result<()> {
        match self {
            Self::Plain(file) => Ok(file.write_all(rows.bytes())?),
            Self::Compressed(file, batches) => batches.push(rows, |member| Ok(file.write_all(&member)?)),
            Self::Parquet(file, batches) => batches.push(rows, |group| file.append(group).map(drop)),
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
