//! One byte for each line of a data set, which says what becomes of it. The bytes are kept in a scratch file.

use std::io::{self, BufReader, BufWriter, Read, Write};

use anyhow::{Context, Result};
use strum::VariantArray;

use super::{DataRow, FileSurvey};
use crate::{evaluate::Reason, io::FileCursor, runtime::Runtime};

/// The low bits are a `Reason`, so a line that is kept has the mark 0.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark(pub u8);

impl Mark {
    const CONTINUES: u8 = 1 << 2;
    const UNPARSABLE: u8 = 1 << 3;

    pub fn reason(self) -> Reason {
        Reason::VARIANTS[usize::from(self.0 & 3)]
    }

    /// Whether the row goes on in the next line.
    pub fn continues(self) -> bool {
        self.0 & Self::CONTINUES != 0
    }

    pub fn is_unparsable(self) -> bool {
        self.0 & Self::UNPARSABLE != 0
    }
}

pub struct Marks {
    file: FileCursor,
    /// Where the marks of each data file begin, and last where they all end.
    starts: Vec<u64>,
}

impl Marks {
    /// Returns the marks of one data file, from its first line to that of its last row.
    pub(super) fn of_file(&self, file: usize) -> impl io::BufRead + use<> {
        BufReader::new(self.file.at(self.starts[file]).take(self.starts[file + 1] - self.starts[file]))
    }
}

pub struct MarksWriter<'a> {
    marks: Marks,
    out: BufWriter<FileCursor>,
    length: u64,
    runtime: &'a Runtime,
}

impl<'a> MarksWriter<'a> {
    pub fn new(surveys: &[Result<FileSurvey>], runtime: &'a Runtime) -> Result<Self> {
        let (file, mut starts) = (FileCursor::of_size(runtime.scratch_file()?, 0), vec![0]);
        for survey in surveys {
            starts.push(starts[starts.len() - 1] + survey.as_ref().map_or(0, |survey| survey.last_line));
        }
        Ok(Self { out: BufWriter::new(file.clone()), marks: Marks { file, starts }, length: 0, runtime })
    }

    /// Marks a row of a sound file. Rows come in the order of their ids.
    pub fn push(&mut self, row: &DataRow, reason: Reason) -> Result<()> {
        let mark = reason as u8 | if row.is_unparsable { Mark::UNPARSABLE } else { 0 };
        let start = self.marks.starts[row.file()] + row.line() - 1;
        self.fill(0, start)?;
        self.fill(mark | Mark::CONTINUES, start + u64::from(row.more_lines))?;
        self.fill(mark, self.length + 1)
    }

    fn fill(&mut self, mark: u8, end: u64) -> Result<()> {
        while let count @ 1.. = end.saturating_sub(self.length).min(64) {
            self.out.write_all(&[mark; 64][..count as usize]).with_context(|| self.runtime.work_folder_advice())?;
            self.length += count;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Marks> {
        self.fill(0, self.marks.starts[self.marks.starts.len() - 1])?;
        self.out.flush().with_context(|| self.runtime.work_folder_advice())?;
        Ok(self.marks)
    }
}
