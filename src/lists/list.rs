//! Opens a list, whatever wraps it, and walks its rows.

use std::ffi::OsStr;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;

use crate::{
    error::usage,
    io::{
        Container, FileCursor, Input, Place, ReadContext, ReadLog, Stream, only_file_in_zip,
        rows::{
            Content, ParquetTable, Row, RowReader, Syntax, TextTable,
            csv::{self, Header, Layout, SAMPLE_BYTES},
            is_same_name, json,
        },
        seekable,
    },
    text::{printable, quoted},
};

const MOST_WRAPPERS: u8 = 4;

pub enum List<'a> {
    Text(Stream<'a>),
    Parquet(ParquetTable, Place<'a>),
}

/// Hands the list called `name` to `read`. Damage fails it, since rows would go unanswered.
pub fn open<T>(name: &OsStr, what: &str, context: &ReadContext, read: impl FnOnce(List) -> Result<T>) -> Result<T> {
    let input = Input::named(name);
    let title = format!("the {what} {}", printable(input.source.as_bytes()));
    if input.path().is_some_and(|path| !path.exists() || path.is_dir()) {
        return Err(usage!("{title} is not a file: check its path"));
    }
    let log = ReadLog::new(context);
    let result = input.open(&log).map_err(Into::into).and_then(|it| unwrap(it.stream, it.file, 0, Box::new(read)));
    log.check_sound(&title)?;
    result.context(title)
}

type Read<'r, T> = Box<dyn FnOnce(List) -> Result<T> + 'r>;

fn unwrap<T>(mut stream: Stream, file: Option<FileCursor>, depth: u8, read: Read<T>) -> Result<T> {
    let place = stream.place.clone();
    match Container::of(&mut stream) {
        None if stream.window().starts_with(b"\xD0\xCF\x11\xE0") => {
            Err(usage!("this is an Excel workbook: save the sheet as CSV"))
        }
        None => read(List::Text(stream.into_text())),
        Some(_) if depth == MOST_WRAPPERS => Err(usage!("it is wrapped more than 4 deep: unpack it")),
        Some(Container::Compressed(compression)) => unwrap(stream.decompress(compression), None, depth + 1, read),
        Some(container @ (Container::Zip | Container::Parquet)) => {
            let file = file.map_or_else(|| seekable(&mut stream), Ok)?;
            if container == Container::Parquet {
                return read(List::Parquet(ParquetTable::open(file)?, place));
            }
            only_file_in_zip(file, &place, |stream| unwrap(stream, None, depth + 1, read))
        }
        Some(_) => Err(usage!("this is an archive, not a list: give lines, CSV, JSON Lines or Parquet")),
    }
}

/// How the rows of a list are laid out. The default is one cell on each line.
#[derive(Default)]
pub struct Shape {
    syntax: Option<Syntax>,
    /// This is empty where the list has neither a header nor columns.
    pub names: Vec<String>,
    /// The lines and the bytes before the first row.
    skip: (u64, usize),
}

impl Shape {
    pub fn under(header: Header) -> Self {
        let syntax = (header.names.len() > 1).then_some(Syntax::Csv(header.layout));
        Self { syntax, skip: (header.line, header.end), names: header.names }
    }

    pub fn headerless(layout: Layout, names: Vec<String>) -> Self {
        Self { syntax: Some(Syntax::Csv(layout)), names, skip: (0, 0) }
    }

    /// Leaves out the lines up to and including `title`.
    pub fn after(self, title: Option<(u64, usize)>) -> Self {
        Self { skip: title.unwrap_or_default(), ..self }
    }

    /// Returns the syntax of a text that starts with `sample`.
    pub fn syntax(&self, sample: &[u8]) -> Syntax {
        self.syntax.unwrap_or(Syntax::Lines(csv::line_terminator(sample)))
    }

    /// Returns the number of the line that holds the header, or 0.
    pub fn header_line(&self) -> u64 {
        self.skip.0
    }

    pub fn layout(&self) -> Option<Layout> {
        if let Some(Syntax::Csv(layout)) = self.syntax { Some(layout) } else { None }
    }

    /// Whether semicolons separate the cells, as they do in countries with a decimal comma.
    pub fn has_semicolons(&self) -> bool {
        self.layout().is_some_and(|layout| layout.separator == b';')
    }

    /// Returns the column with the first of `names` that the list has.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|wanted| self.names.iter().position(|name| is_same_name(name, wanted)))
    }

    /// Returns the column that a user asks for, by its name or by its number counted from 1.
    pub fn asked_column(&self, asked: &str) -> Result<usize> {
        let by_number = asked.parse::<usize>().ok().filter(|number| (1..=self.names.len().max(1)).contains(number));
        let by_name = self.names.iter().position(|name| name == asked).or(self.column(&[asked]));
        by_name.or(by_number.map(|number| number - 1)).ok_or_else(|| {
            let has = if self.names.is_empty() { "no header".into() } else { self.quoted_names(0..self.names.len()) };
            usage!("no column is {}; it has {has}", quoted(asked.as_bytes()))
        })
    }

    pub fn quoted_names(&self, columns: impl IntoIterator<Item = usize>) -> String {
        columns.into_iter().map(|at| quoted(self.names[at].as_bytes())).collect::<Vec<_>>().join(", ")
    }

    /// Returns the columns in which at least half as many of the first rows pass `test` as in the best column.
    pub fn columns_with(&self, sample: &[u8], test: impl Fn(&[u8]) -> bool) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        for (layout, (_, line, _)) in
            self.layout().into_iter().cycle().zip(csv::first_lines(&sample[self.skip.1.min(sample.len())..]))
        {
            counts
                .iter_mut()
                .zip(layout.cells(line))
                .for_each(|(count, cell)| *count += u32::from(test(cell.as_bytes())));
        }
        let best = counts.iter().copied().max().unwrap_or(0).max(1);
        (0..counts.len()).filter(|&column| 2 * counts[column] >= best).collect()
    }
}

/// Whether one of `cells` is one of `names`.
pub fn has_name(cells: &[String], names: &[&str]) -> bool {
    cells.iter().any(|cell| names.iter().any(|name| is_same_name(cell, name)))
}

impl List<'_> {
    /// Returns the start of a text, and nothing for Parquet.
    pub fn sample(&mut self) -> &[u8] {
        let Self::Text(stream) = self else { return b"" };
        let sample = stream.want(SAMPLE_BYTES);
        &sample[..sample.len().min(SAMPLE_BYTES)]
    }

    /// Returns the shape that Parquet or JSON states, or that `tell` finds in the first lines of other text.
    pub fn shape(&mut self, tell: impl FnOnce(&[u8]) -> Result<Shape>) -> Result<Shape> {
        let stream = match self {
            Self::Parquet(table, _) => return Ok(Shape { names: table.names.clone(), ..Shape::default() }),
            Self::Text(stream) => stream,
        };
        // One broken line at the top must not hide that the rest is JSON Lines.
        let sample = stream.want(64 * SAMPLE_BYTES);
        let is_object = |line: &&[u8]| line.starts_with(b"{\"") && line.trim_ascii_end().ends_with(b"}");
        let second = csv::first_lines(sample).map(|(_, line, _)| line).nth(1).filter(is_object);
        if let syntax @ Some(Syntax::JsonLines(_)) = json::syntax_of(sample).or_else(|| json::syntax_of(second?)) {
            // The URL may follow a long text.
            let keys = csv::first_lines(stream.want(64 * SAMPLE_BYTES)).flat_map(|(_, line, _)| json::keys_in(line));
            let mut seen = hashbrown::HashSet::new();
            return Ok(Shape {
                syntax,
                names: keys.filter(|key| seen.insert(key.clone())).take(1000).collect(),
                skip: (0, 0),
            });
        }
        let sample = self.sample();
        if sample.iter().take(64).filter(|&&byte| byte == 0).count() > 4 {
            return Err(usage!("it is not text, or is UTF-16 without a byte-order mark: save it as UTF-8"));
        }
        if json::syntax_of(sample).is_some() || matches!(sample.trim_ascii_start(), [b'[', b'"' | b'\n' | b'\r', ..]) {
            return Err(usage!("this is one JSON value: give lines, CSV, JSON Lines or Parquet"));
        }
        tell(sample)
    }

    /// Visits each row that is not blank, on all workers. Each stretch of rows gets a visitor of its own.
    pub fn each_row<V: FnMut(&Row)>(self, shape: &Shape, visitor: impl Fn() -> V + Sync) {
        self.each_row_in(shape, &(0..shape.names.len()).collect::<Vec<_>>(), visitor);
    }

    /// Does the same, but decodes only these columns.
    pub fn each_row_in<V: FnMut(&Row)>(self, shape: &Shape, columns: &[usize], visitor: impl Fn() -> V + Sync) {
        let reader = match self {
            Self::Parquet(table, place) => RowReader::Parquet(table, place),
            Self::Text(mut stream) => {
                let syntax = shape.syntax(stream.window());
                stream.consume(shape.skip.1);
                RowReader::Text(TextTable { stream, syntax, first_line: shape.skip.0 + 1, names: shape.names.clone() })
            }
        };
        reader.each_row(columns, || {
            let mut visit = visitor();
            move |row: &Row| {
                visit(row);
                Ok(())
            }
        });
    }

    /// Returns what `read` makes of each row, in order. This is for short lists.
    pub fn collect<T: Send>(self, shape: &Shape, read: impl Fn(&Row) -> Result<T> + Sync) -> Result<Vec<T>> {
        let rows = Mutex::new(Vec::new());
        self.each_row(shape, || {
            |row: &Row| {
                let item = if let Content::Faulty(_, fault) = row.content { Err(anyhow!(fault)) } else { read(row) };
                rows.lock().push((row.number, item));
            }
        });
        let mut rows = rows.into_inner();
        rows.sort_by_key(|(line, _)| *line);
        rows.into_iter().map(|(line, item)| item.with_context(|| format!("line {line}"))).collect()
    }
}

/// Returns the lines of a list of names, such as `--files-from` takes.
pub fn lines(name: &OsStr, what: &str, context: &ReadContext) -> Result<Vec<String>> {
    open(name, what, context, |mut list| {
        let shape = list.shape(|_| Ok(Shape::default()))?;
        list.collect(&shape, |row| Ok(String::from_utf8_lossy(row.trimmed(0)).into_owned()))
    })
}
