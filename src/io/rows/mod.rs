//! Reads the rows of plain lines, CSV, JSON and Parquet on all workers. Dumps and lists both use this.

mod chunks;
pub mod csv;
pub mod json;
mod parquet;
mod row;

use chunks::{Chunk, chunks};
pub use chunks::{Syntax, each_line};
pub use parquet::{ParquetTable, distinct_values, guarded};
pub use row::{Cell, Content, Row, Values, is_same_name, trim};

use super::{Place, Stream, stream::Halt};

/// What a visitor returns. An error is reported as damage, with the place of the row.
pub type RowResult = Result<(), String>;

/// Text whose layout is known, positioned at its first row.
pub struct TextTable<'a> {
    pub stream: Stream<'a>,
    pub syntax: Syntax,
    pub first_line: u64,
    /// The names of the columns. For JSON they are the keys to look for, with a dot before a nested key.
    pub names: Vec<String>,
}

pub enum RowReader<'a> {
    Text(TextTable<'a>),
    Parquet(ParquetTable, Place<'a>),
}

impl RowReader<'_> {
    pub fn names(&self) -> &[String] {
        match self {
            Self::Text(table) => &table.names,
            Self::Parquet(table, _) => &table.names,
        }
    }

    /// Visits each row that is not blank. Every stretch of rows gets a visitor of its own, on some worker.
    ///
    /// Only the columns at the indices in `wanted` are sure to be read.
    pub fn each_row<V: FnMut(&Row) -> RowResult>(self, wanted: &[usize], visitor: impl Fn() -> V + Sync) {
        match self {
            Self::Text(table) => table.each_row(wanted, visitor),
            Self::Parquet(table, place) => table.each_row(wanted, &place, visitor),
        }
    }
}

impl TextTable<'_> {
    fn each_row<V: FnMut(&Row) -> RowResult>(self, wanted: &[usize], visitor: impl Fn() -> V + Sync) {
        let Self { mut stream, syntax, first_line, names } = self;
        let (place, keys, mut last_byte) = (stream.place.clone(), json::Keys::new(&names).only(wanted), None);
        let chunks = chunks(&mut stream, syntax, first_line).inspect(|chunk| {
            last_byte = chunk.bytes.trim_ascii_end().last().filter(|_| chunk.fault.is_none()).copied();
        });
        place.runtime().workers.share(chunks, |chunk| {
            let mut visit = visitor();
            each_in_chunk(&chunk, &keys, |number, start, content| {
                if let Err(error) = visit(&Row { number, segment: chunk.segment, content }) {
                    chunk.report(&place, start, error);
                }
            });
        });
        let is_one_value = matches!(syntax, Syntax::JsonMembers | Syntax::JsonObjects);
        if is_one_value && last_byte == Some(b',') && stream.halt() == Some(Halt::End) {
            place.report(stream.position(), "the file is cut short after a comma");
        }
    }
}

/// Visits the line number, the index in the chunk and the content of each row.
#[inline]
fn each_in_chunk(chunk: &Chunk, keys: &json::Keys, mut visit: impl FnMut(u64, usize, Content)) {
    if let Some(fault) = chunk.fault {
        return visit(chunk.line, 0, Content::Faulty(trim(&chunk.bytes), fault));
    }
    let mut values = Values::default();
    let mut visit_json = |number, start, text: &[u8]| {
        let read = if chunk.syntax == Syntax::JsonMembers { json::read_member } else { json::read_object };
        match read(text, keys, &mut values) {
            Ok(()) => visit(number, start, Content::Values(&values)),
            Err(fault) => visit(number, start, Content::Faulty(text, fault)),
        }
    };
    let lines = || chunk.lines().map(|(number, start, line)| (number, start, trim(line)));
    match chunk.syntax {
        Syntax::JsonLines(_) => {
            lines()
                .filter(|(.., line)| !line.is_empty())
                .for_each(|(number, start, line)| visit_json(number, start, line));
        }
        Syntax::JsonMembers | Syntax::JsonObjects => {
            json::items(&chunk.bytes, chunk.syntax)
                .for_each(|(item, _)| visit_json(chunk.line, item.start, &chunk.bytes[item]));
        }
        Syntax::Csv(layout) => csv::each_row(chunk, layout, |row| visit(row.line, row.start, Content::Csv(row))),
        Syntax::Lines(_) => {
            for (number, start, line) in lines() {
                match line {
                    _ if line.iter().all(|byte| b",;\"".contains(byte)) => {}
                    // A spreadsheet quotes a lone cell that holds a comma or a quote.
                    [b'"', .., b'"'] if let [cell] = &csv::Layout::candidates(b"")[0].cells(line)[..] => {
                        visit(number, start, Content::Line(cell.as_bytes()));
                    }
                    _ => visit(number, start, Content::Line(line)),
                }
            }
        }
    }
}
