//! Dates in the names of files and folders.

use std::ops::Range;

use jiff::civil::DateTime;

use crate::time::{self, DAY, Time};

/// In a shape, `9` is a digit, `-` is a mark between the parts of a date, and `T` is the mark before the time of day.
const SHAPES: [&str; 6] =
    ["9999-99-99T99-99-99", "9999-99-99T999999", "99999999T999999", "99999999999999", "9999-99-99", "99999999"];

/// Returns the date that `text` starts with, and its length.
pub(super) fn at_start(text: &[u8]) -> Option<(Time, usize)> {
    SHAPES.iter().find_map(|shape| {
        let written = text.get(..shape.len())?;
        let fits = |(wanted, byte): (u8, &u8)| match wanted {
            b'9' => byte.is_ascii_digit(),
            b'-' => b"-_.:/".contains(byte),
            _ => b"T_- ".contains(byte),
        };
        let length = shape.len() + usize::from(text.get(shape.len()) == Some(&b'Z'));
        if !shape.bytes().zip(written).all(fits) || text.get(length).is_some_and(u8::is_ascii_alphanumeric) {
            return None;
        }
        let digits: String =
            written.iter().filter(|byte| byte.is_ascii_digit()).map(|&digit| char::from(digit)).collect();
        let date =
            DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}")).ok().filter(|date| date.year() >= 1990)?;
        Some((time::of_civil(date).filter(|&time| time < time::now() + DAY)?, length))
    })
}

/// Returns each date that is a word of its own, with its place.
pub(super) fn all_in(text: &[u8]) -> impl Iterator<Item = (Time, Range<usize>)> {
    let mut end = 0;
    (0..text.len()).filter_map(move |at| {
        let opens_word =
            at >= end && matches!(text[at], b'1' | b'2') && (at == 0 || !text[at - 1].is_ascii_alphanumeric());
        let (time, length) = opens_word.then(|| at_start(&text[at..]))??;
        end = at + length;
        Some((time, at..end))
    })
}

/// Returns the date that is nearest to the end of a path.
pub(super) fn last_in(path: &[u8]) -> Option<Time> {
    all_in(path).last().map(|(time, _)| time)
}
