//! Opens a list, whatever wraps it, and walks its rows.

use std::{borrow::Cow, ffi::OsStr, sync::Mutex};

use anyhow::{Context, Result, anyhow};

use crate::{
    dump::{
        Format, Input, Readers, Stream, Trail, Unheard, only_file_in_zip,
        rows::{
            Syntax, chunks,
            csv::{self, Cells, Header, Layout, SAMPLE_BYTES},
            parquet::Table,
        },
        seekable,
    },
    error::usage,
    file_cursor::FileCursor,
    parallel::{lock, unlock},
    text::printable,
};

const MOST_WRAPPERS: u8 = 4;

pub enum List<'a> {
    Text(Stream<'a>),
    Parquet(Table, &'a Readers<'a>),
}

/// Hands the list called `name` to `read`. Damage fails it, since rows would go unanswered.
pub fn open<T>(name: &OsStr, what: &str, readers: &Readers, read: impl FnOnce(List) -> Result<T>) -> Result<T> {
    let input = Input::named(name);
    let title = format!("the {what} {}", printable(input.source.as_bytes()));
    if input.path().is_some_and(|path| !path.exists() || path.is_dir()) {
        return Err(usage!("{title} is not a file: check its path"));
    }
    let trail = Trail::new(readers, &Unheard);
    let result =
        input.open(&trail).map_err(Into::into).and_then(|(stream, file, _)| unwrap(stream, file, 0, Box::new(read)));
    trail.check_sound(&title)?;
    result.context(title)
}

type Read<'r, T> = Box<dyn FnOnce(List) -> Result<T> + 'r>;

fn unwrap<T>(mut stream: Stream, file: Option<FileCursor>, depth: u8, read: Read<T>) -> Result<T> {
    let format = Format::by_magic(&mut stream);
    let place = stream.place.clone();
    match format {
        None if stream.window().starts_with(b"\xD0\xCF\x11\xE0") => {
            Err(usage!("this is an Excel workbook: save the sheet as CSV"))
        }
        None => read(List::Text(stream.into_text())),
        Some(_) if depth == MOST_WRAPPERS => Err(usage!("it is wrapped more than 4 deep: unpack it")),
        Some(Format::Compressed(compression)) => unwrap(stream.decompress(compression), None, depth + 1, read),
        Some(format @ (Format::Zip | Format::Parquet)) => {
            let file = file.map_or_else(|| seekable(&mut stream), Ok)?;
            if format == Format::Parquet {
                return read(List::Parquet(Table::open(file)?, place.trail.readers));
            }
            only_file_in_zip(file, &place, |stream| unwrap(stream, None, depth + 1, read))
        }
        Some(_) => Err(usage!("this is an archive, not a list: give lines, CSV or Parquet")),
    }
}

/// How the rows of a list are laid out.
#[derive(Default)]
pub struct Shape {
    /// `None` where each line is one cell.
    layout: Option<Layout>,
    /// Empty where the list has neither header nor columns.
    pub names: Vec<String>,
    /// The lines and the bytes before the first row.
    skip: (u64, usize),
}

impl Shape {
    pub fn under(header: Header) -> Self {
        Self {
            layout: Some(header.layout).filter(|_| header.names.len() > 1),
            skip: (header.line, header.end),
            names: header.names,
        }
    }

    pub fn headerless(layout: Layout, names: Vec<String>) -> Self {
        Self { layout: Some(layout), names, skip: (0, 0) }
    }

    pub fn separator(&self) -> Option<u8> {
        self.layout.map(|layout| layout.separator)
    }

    /// The column with the first of `names` that the list has.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|wanted| self.names.iter().position(|name| csv::normal_name(name) == *wanted))
    }
}

/// Whether one of `cells` is one of `names`.
pub fn has_name(cells: &[String], names: &[&str]) -> bool {
    cells.iter().any(|cell| names.contains(&&*csv::normal_name(cell)))
}

pub enum Row<'a> {
    Line(&'a [u8]),
    Csv(&'a Cells<'a>),
    Parquet(&'a [Option<Cow<'a, [u8]>>]),
    /// A line that cannot be split into cells, and why.
    Faulty(&'a [u8], &'static str),
}

impl Row<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Line(_) | Self::Faulty(..) => 1,
            Self::Csv(cells) => cells.len(),
            Self::Parquet(cells) => cells.len(),
        }
    }

    /// The cell as written, or nothing if the row is shorter.
    #[inline]
    pub fn raw(&self, index: usize) -> &[u8] {
        match self {
            Self::Line(line) if index == 0 => line,
            Self::Line(_) | Self::Faulty(..) => b"",
            Self::Csv(cells) => cells.get(index),
            Self::Parquet(cells) => cells.get(index).and_then(Option::as_deref).unwrap_or_default(),
        }
    }

    /// The cell without stray spaces.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        trim(csv::unquote(self.raw(index)))
    }
}

/// Pasted text brings no-break spaces, and joined files bring byte-order marks.
#[inline]
pub fn trim(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii();
    if text.first().is_none_or(u8::is_ascii) && text.last().is_none_or(u8::is_ascii) {
        return text;
    }
    let is_space = |c: char| c.is_whitespace() || matches!(c, '\u{FEFF}' | '\u{200B}');
    str::from_utf8(text).map_or(text, |text| text.trim_matches(is_space).as_bytes())
}

impl List<'_> {
    /// The shape that Parquet states, or that `tell` finds in the first lines of text.
    pub fn shape(&mut self, tell: impl FnOnce(&[u8]) -> Result<Shape>) -> Result<Shape> {
        match self {
            Self::Parquet(table, _) => {
                Ok(Shape { names: table.names().map(String::from).collect(), ..Shape::default() })
            }
            Self::Text(stream) => {
                let sample = stream.want(SAMPLE_BYTES);
                let sample = &sample[..sample.len().min(SAMPLE_BYTES)];
                if sample.iter().take(64).filter(|&&byte| byte == 0).count() > 4 {
                    return Err(usage!("it is not text, or is UTF-16 without a byte-order mark: save it as UTF-8"));
                }
                if matches!(sample.trim_ascii_start(), [b'{', b'"', ..] | [b'[', b'"' | b'{' | b'\n', ..]) {
                    return Err(usage!("this is JSON: give lines, CSV or Parquet"));
                }
                tell(sample)
            }
        }
    }

    /// Visits each row that is not blank, with its line number, on all workers. Each stretch of rows gets a visitor of its own.
    pub fn each_row<V: FnMut(u64, &Row)>(self, shape: &Shape, visitor: impl Fn() -> V + Sync) -> Result<()> {
        match self {
            Self::Text(stream) => {
                each_text_row(stream, shape, visitor);
                Ok(())
            }
            Self::Parquet(table, readers) => {
                let all: Vec<_> = (0..shape.names.len()).collect();
                readers.workspace.workers.each(table.groups(), |group| {
                    let mut visit = visitor();
                    table.each_row(&group, &all, |number, cells| visit(number, &Row::Parquet(cells)))
                })
            }
        }
    }

    /// For a short list: what `read` makes of each row, in order.
    pub fn collect<T: Send>(self, shape: &Shape, read: impl Fn(&Row) -> Result<T> + Sync) -> Result<Vec<T>> {
        let rows = Mutex::new(Vec::new());
        self.each_row(shape, || {
            |line, row: &Row| {
                let item = if let Row::Faulty(_, fault) = row { Err(anyhow!(*fault)) } else { read(row) };
                lock(&rows).push((line, item));
            }
        })?;
        let mut rows = unlock(rows);
        rows.sort_by_key(|(line, _)| *line);
        rows.into_iter().map(|(line, item)| item.with_context(|| format!("line {line}"))).collect()
    }
}

fn each_text_row<V: FnMut(u64, &Row)>(mut stream: Stream, shape: &Shape, visitor: impl Fn() -> V + Sync) {
    let [commas, ..] = Layout::candidates(stream.window());
    let workers = &stream.place.trail.readers.workspace.workers;
    stream.consume(shape.skip.1);
    let syntax = shape.layout.map_or(Syntax::Lines(commas.terminator), Syntax::Csv);
    workers.share(chunks(&mut stream, syntax, shape.skip.0 + 1), |chunk| {
        let mut visit = visitor();
        if let Some(fault) = chunk.fault {
            return visit(chunk.line, &Row::Faulty(trim(&chunk.bytes), fault));
        }
        if let Some(layout) = shape.layout {
            return csv::each_row(&chunk, layout, |cells| visit(cells.line, &Row::Csv(cells)));
        }
        for (number, _, line) in chunk.lines() {
            match trim(line) {
                line if line.iter().all(|byte| b",;\"".contains(byte)) => {}
                // A spreadsheet quotes a lone cell that holds a comma or a quote.
                line @ [b'"', .., b'"'] if let [cell] = &commas.cells(line)[..] => {
                    visit(number, &Row::Line(cell.as_bytes()))
                }
                line => visit(number, &Row::Line(line)),
            }
        }
    });
}

/// The lines of a list of names, such as `--files-from` takes.
pub fn lines(name: &OsStr, what: &str, readers: &Readers) -> Result<Vec<String>> {
    open(name, what, readers, |mut list| {
        let shape = list.shape(|_| Ok(Shape::default()))?;
        list.collect(&shape, |row| Ok(String::from_utf8_lossy(row.get(0)).into_owned()))
    })
}
