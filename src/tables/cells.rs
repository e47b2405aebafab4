//! The types of cells, and the macro that declares a row as a struct of them.

use std::marker::PhantomData;

use super::{Format, Rows};
use crate::{simd, time::Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Text,
    /// Text with few distinct values.
    Label,
    Binary,
    Integer,
    Real,
    Time,
    Flag,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    /// What the docs say about it. It is empty where the meaning of the column before covers this one too.
    pub meaning: &'static str,
}

/// Gives `columns` one meaning in place of their own, unless that is empty.
pub fn give_meaning(columns: &mut [Column], meaning: &'static str) {
    for (index, column) in columns.iter_mut().enumerate().filter(|_| !meaning.is_empty()) {
        column.meaning = if index == 0 { meaning } else { "" };
    }
}

/// One cell, or a group of cells that stand side by side.
pub trait Cells {
    /// This type without its lifetime.
    type Static: Cells;

    /// Appends the columns. A single cell takes `name`, and a group has names of its own.
    fn columns(name: &str, out: &mut Vec<Column>);

    fn write(&self, rows: &mut Rows);

    fn all_columns() -> Vec<Column> {
        let mut columns = Vec::new();
        Self::columns("", &mut columns);
        columns
    }
}

/// Text from the outside. It is made safe for terminals and spreadsheets, and is null when it is empty.
#[derive(Clone, Copy)]
pub struct Text<'a>(pub &'a [u8]);

/// A URL in two parts, which is written as a `Text`. The first is empty, or an origin with its scheme as we spell it.
#[derive(Clone, Copy)]
pub struct Url<'a>(pub &'a [u8], pub &'a [u8]);

/// A `Text` in a column with few distinct values.
#[derive(Clone, Copy)]
pub struct Label<'a>(pub &'a [u8]);

/// A label of our own, which needs no escaping.
#[derive(Clone, Copy)]
pub struct Word<'a>(pub &'a [u8]);

/// UTF-8 text that is written exactly as it is. In Parquet, an empty text differs from none.
#[derive(Clone, Copy)]
pub struct OwnText<'a>(pub Option<&'a [u8]>);

#[derive(Clone, Copy)]
pub struct Binary<'a>(pub Option<&'a [u8]>);

#[derive(Clone, Copy)]
pub struct Timestamp(pub Option<Time>);

/// A part and its whole. It is written to nine decimals, which shows one host in a whole crawl, and is null if the whole is 0.
#[derive(Clone, Copy)]
pub struct Share(pub f64, pub f64);

impl Share {
    pub fn of(part: u64, whole: u64) -> Self {
        Self(part as f64, whole as f64)
    }
}

impl<'a> From<&'a str> for Word<'a> {
    fn from(word: &'a str) -> Self {
        Self(word.as_bytes())
    }
}

macro_rules! single_cells {
    ($($type:ty as $static:ty, $kind:ident, |$cell:ident, $rows:ident| $write:expr;)*) => {$(
        impl Cells for $type {
            type Static = $static;

            fn columns(name: &str, out: &mut Vec<Column>) {
                out.push(Column { name: name.into(), kind: Kind::$kind, meaning: "" });
            }

            #[inline(always)]
            fn write(&self, $rows: &mut Rows) {
                let $cell = *self;
                $write;
            }
        }
    )*};
}

single_cells! {
    Text<'_> as Text<'static>, Text, |cell, rows| rows.text(cell.0);
    Url<'_> as Url<'static>, Text, |cell, rows| rows.url(cell.0, cell.1);
    Label<'_> as Label<'static>, Label, |cell, rows| rows.text(cell.0);
    Word<'_> as Word<'static>, Label, |cell, rows| rows.word(cell.0);
    OwnText<'_> as OwnText<'static>, Text, |cell, rows| rows.exact(cell.0);
    Binary<'_> as Binary<'static>, Binary, |cell, rows| rows.exact(cell.0);
    Timestamp as Self, Time, |cell, rows| rows.time(cell.0);
    Share as Self, Real, |cell, rows| rows.real((cell.1 > 0.0).then(|| (cell.0 / cell.1 * 1e9).round() / 1e9));
    u64 as Self, Integer, |cell, rows| rows.integer(Some(cell));
    Option<u64> as Self, Integer, |cell, rows| rows.integer(cell);
    Option<u32> as Self, Integer, |cell, rows| rows.integer(cell.map(u64::from));
    Option<f64> as Self, Real, |cell, rows| rows.real(cell);
    bool as Self, Flag, |cell, rows| rows.flag(Some(cell));
    Option<bool> as Self, Flag, |cell, rows| rows.flag(cell);
}

/// Cells that are formatted once, and then repeated in many rows.
pub struct Encoded<C> {
    /// Padding follows the cells, so that they can be copied as one block.
    padded: Rows,
    length: usize,
    cells: PhantomData<C>,
}

impl<C> Encoded<C> {
    pub fn empty(format: Format) -> Self {
        Self { padded: Rows::new(format), length: 0, cells: PhantomData }
    }

    pub fn new(format: Format, cells: &impl Cells<Static = C>) -> Self {
        let mut encoded = Self::empty(format);
        encoded.set(cells);
        encoded
    }

    #[inline(always)]
    pub fn set(&mut self, cells: &impl Cells<Static = C>) -> &Self {
        self.clear();
        self.push(cells);
        self
    }

    #[inline(always)]
    pub fn push(&mut self, cells: &impl Cells<Static = C>) {
        cells.write(self.padded.truncate(self.length));
        self.length = self.padded.bytes().len();
        self.padded.formatted(&[0; simd::COPIED_BLOCK]);
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }

    #[inline(always)]
    pub(super) fn write_to(&self, rows: &mut Rows) {
        if self.length > 0 {
            rows.formatted_start(self.padded.bytes(), self.length);
        }
    }
}

impl<C: Cells> Cells for &Encoded<C> {
    type Static = C;

    fn columns(name: &str, out: &mut Vec<Column>) {
        C::columns(name, out);
    }

    #[inline(always)]
    fn write(&self, rows: &mut Rows) {
        self.write_to(rows);
    }
}

/// Declares structs whose fields are columns, or groups of columns, in order.
macro_rules! columns {
    (@static $name:ident) => { $name };
    (@static $name:ident $lifetime:lifetime) => { $name<'static> };
    ($($(#[$doc:meta])* struct $name:ident $(<$lifetime:lifetime>)? { $($(#[doc = $meaning:literal])* $field:ident: $cells:ty,)* })*) => {$(
        $(#[$doc])*
        pub struct $name $(<$lifetime>)? { $($(#[doc = $meaning])* pub $field: $cells,)* }

        impl $(<$lifetime>)? $crate::tables::Cells for $name $(<$lifetime>)? {
            type Static = $crate::tables::columns!(@static $name $($lifetime)?);

            fn columns(_: &str, out: &mut Vec<$crate::tables::Column>) {
                $(
                    let start = out.len();
                    <$cells as $crate::tables::Cells>::columns(stringify!($field), out);
                    $crate::tables::give_meaning(&mut out[start..], concat!($($meaning),*));
                )*
            }

            #[inline(always)]
            fn write(&self, rows: &mut $crate::tables::Rows) {
                $($crate::tables::Cells::write(&self.$field, rows);)*
            }
        }
    )*};
}

pub(crate) use columns;
