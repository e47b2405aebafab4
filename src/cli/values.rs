//! Reads the values of options.

use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::{
    commands::LEAST_MEMORY,
    time::{self, Time},
};

/// Takes the name of one of `choices`. A dash may stand for an underscore.
pub fn one_of<T: Copy + Into<&'static str> + Send + Sync>(choices: &'static [T]) -> impl TypedValueParser<Value = T> {
    let values = choices.iter().map(|&choice| PossibleValue::new(choice.into()).alias(choice.into().replace('_', "-")));
    PossibleValuesParser::new(values).try_map(|name: String| {
        choices
            .iter()
            .copied()
            .find(|&choice| crate::io::rows::is_same_name(choice.into(), &name))
            .ok_or("it is not a choice")
    })
}

pub fn time(text: &str) -> Result<Time, String> {
    time::parse(text.as_bytes()).map_err(|fault| format!("this time {fault}"))
}

/// A date stands for its last moment.
pub fn end_time(text: &str) -> Result<Time, String> {
    time::parse_end(text).map_err(|fault| format!("this time {fault}"))
}

/// Captures are not made in the future, nor before there was a web.
pub fn past_time(text: &str) -> Result<Time, String> {
    let is_plausible = |time: &Time| (time::EARLIEST..time::now() + time::DAY).contains(time);
    Some(time(text)?).filter(is_plausible).ok_or_else(|| "give a time between 1990 and now, such as 2026-01-31".into())
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| (0.001..1e9).contains(seconds))
        .map(Duration::from_secs_f64)
        .ok_or("give a number of seconds above 0")
}

/// A comma may mark the decimals.
pub fn delay(text: &str) -> Result<f64, &'static str> {
    text.replace(',', ".")
        .parse()
        .ok()
        .filter(|seconds| (0.0..1e9).contains(seconds))
        .ok_or("give a number of seconds, such as 1 or 0.5")
}

/// `512M`, `1.5 GB` and `2GiB` are all powers of 1,024.
pub fn size(text: &str) -> Result<usize, &'static str> {
    let size =
        parse_size::Config::new().with_binary().parse_size(text).ok().and_then(|size| usize::try_from(size).ok());
    size.filter(|size| (LEAST_MEMORY..1 << 50).contains(size)).ok_or("give a size of at least 1M, such as 512M or 2G")
}

pub fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers.filter(|(index, count)| index < count).ok_or("give I/N with I from 0 to N-1, such as 0/8")
}

pub fn header(text: &str) -> Result<String, &'static str> {
    let is_plain = !text.is_empty() && text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    is_plain.then(|| text.into()).ok_or("give printable ASCII, such as 'MyLab/1.0 (me@example.com)'")
}
