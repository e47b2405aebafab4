//! Times as dumps and users write them.

use std::time::SystemTime;

use jiff::{
    Timestamp,
    civil::{Date, DateTime},
    fmt::{rfc2822, strtime},
    tz::TimeZone,
};

/// Microseconds since 1970.
pub type Time = i64;

pub const SECOND: Time = 1_000_000;
pub const DAY: Time = 86_400 * SECOND;

/// No capture is older than 1990. Exports write 0 or the year 1 for a missing time.
pub const EARLIEST: Time = 7305 * DAY;

pub fn now() -> Time {
    of_system(SystemTime::now())
}

pub fn of_system(time: SystemTime) -> Time {
    Timestamp::try_from(time).map_or(0, |time| time.as_microsecond())
}

/// Returns the same moment as the standard library has it.
pub fn to_system(time: Time) -> Option<SystemTime> {
    Timestamp::from_microsecond(time).ok().and_then(|time| time.try_into().ok())
}

pub fn of_civil(time: DateTime) -> Option<Time> {
    TimeZone::UTC.to_timestamp(time).ok().map(|time| time.as_microsecond())
}

/// A time with no zone is taken as UTC. The error completes the sentence "this time ...".
pub fn parse(text: &[u8]) -> Result<Time, &'static str> {
    const UNKNOWN: &str = "is in no known form (write it as 2026-01-31 or 2026-01-31T12:00:00Z)";
    let text = str::from_utf8(text).map_err(|_| UNKNOWN)?.trim();
    if let Ok(time) = text.parse::<Timestamp>() {
        return Ok(time.as_microsecond());
    }
    let text = text.strip_suffix(" UTC").unwrap_or(text);
    if let Some(time) = text.parse().ok().and_then(of_civil).or_else(|| of_number(text)) {
        return Ok(time);
    }
    if let Ok(time) = rfc2822::DateTimeParser::new().parse_timestamp(text) {
        return Ok(time.as_microsecond());
    }
    const DATES: [&str; 12] = [
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%Y-%m-%d",
        "%d.%m.%Y",
        "%m/%d/%Y",
        "%d/%m/%Y",
        "%d-%m-%Y",
        "%m-%d-%Y",
        "%d %b %Y",
        "%d %B %Y",
        "%b %d, %Y",
        "%B %d, %Y",
    ];
    const CLOCKS: [&str; 5] = ["", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p"];
    let mut readings = DATES.iter().chain(&["%d-%b-%Y"]).filter_map(|date| {
        let day: Date = strtime::BrokenDownTime::parse_prefix(date, text).ok()?.0.to_date().ok()?;
        let mut times = CLOCKS.iter().filter_map(|clock| DateTime::strptime(format!("{date}{clock}"), text).ok());
        times.next().filter(|_| day.year() >= 1990).and_then(of_civil)
    });
    let first = readings.next().ok_or(UNKNOWN)?;
    if readings.all(|other| other == first) {
        Ok(first)
    } else {
        Err("may put the day or the month first (write it as 2026-01-31)")
    }
}

/// Like `parse`, but a date with no time of day stands for its last moment.
pub fn parse_end(text: &str) -> Result<Time, &'static str> {
    let time = parse(text.as_bytes())?;
    let is_date = time % DAY == 0 && !text.contains([':', 'T']) && (text.len() == 8 || text.parse::<f64>().is_err());
    Ok(if is_date { time + DAY - 1 } else { time })
}

/// Reads a length of time such as `24h`, `7d`, `90 minutes` or `P1W`. A day has 24 hours.
pub fn parse_duration(text: &str) -> Result<Time, &'static str> {
    let span = text.trim().to_lowercase().parse::<jiff::Span>().ok();
    let duration = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
    let length = duration.and_then(|duration| Time::try_from(duration.as_micros()).ok());
    length
        .filter(|&length| length > 0)
        .ok_or("give a number above 0 and a unit from seconds to weeks, as in 90m, 24h, 7d or 2w")
}

pub fn duration_text(length: Time) -> String {
    match length % DAY {
        0 => crate::text::counted((length / DAY) as u64, "day"),
        _ => format!("{:#}", jiff::SignedDuration::from_micros(length)),
    }
}

/// The day in UTC on which `time` falls.
pub fn date_of(time: Time) -> Date {
    TimeZone::UTC.to_datetime(Timestamp::from_microsecond(time).unwrap_or_default()).date()
}

/// The 14 digits of a CDX index, or seconds, milliseconds, microseconds or nanoseconds since 1970, told by size.
fn of_number(text: &str) -> Option<Time> {
    if let (14, Ok(time)) = (text.len(), DateTime::strptime("%Y%m%d%H%M%S", text)) {
        return of_civil(time);
    }
    let time = match text.parse::<i64>() {
        Ok(seconds @ (0 | 100_000_000..100_000_000_000)) => seconds * 1_000_000,
        Ok(milliseconds @ 100_000_000_000..100_000_000_000_000) => milliseconds * 1000,
        Ok(microseconds @ 100_000_000_000_000..100_000_000_000_000_000) => microseconds,
        Ok(nanoseconds @ 100_000_000_000_000_000..) => nanoseconds / 1000,
        _ => {
            (text.parse().ok().filter(|seconds| (1e8..1e11).contains(seconds)).map(|seconds: f64| seconds * 1e6)?)
                as Time
        }
    };
    Some(time)
}

/// Appends the time as RFC 3339 in UTC.
pub fn push_text(time: Time, out: &mut Vec<u8>) {
    if let Ok(time) = Timestamp::from_microsecond(time) {
        _ = jiff::fmt::temporal::DateTimePrinter::new().print_timestamp(&time, out);
    }
}

pub fn text(time: Time) -> String {
    Timestamp::from_microsecond(time).map(|time| time.to_string()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn spellings_of_one_time_agree() {
        for text in [
            "2026-01-31T13:00:00+01:00",
            "2026-01-31 12:00:00",
            "2026-01-31 12:00:00 UTC",
            "20260131120000",
            "1769860800",
            "1769860800.0",
            "1769860800000",
            "1769860800000000000",
            "Sat, 31 Jan 2026 12:00:00 GMT",
            "2026/01/31 12:00",
            "31.01.2026 12:00",
            "1/31/2026 12:00:00 PM",
            "31/01/2026 12:00",
            "Jan 31, 2026 12:00",
        ] {
            assert_eq!(parse(text.as_bytes()), Ok(1_769_860_800_000_000), "{text}");
        }
    }

    #[test]
    fn an_ambiguous_date_is_not_guessed() {
        assert!(parse(b"02/03/2026").unwrap_err().contains("day or the month"));
        assert!(parse(b"46053").is_err());
    }
}
