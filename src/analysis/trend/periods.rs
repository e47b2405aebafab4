//! The periods of a trend, which are those of the calendar in UTC.

use jiff::{Span, civil::Date};

use crate::time::{self, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Every {
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl Every {
    /// Returns the first day of the period that holds `day`. A week starts on Monday.
    fn first_day(self, day: Date) -> Date {
        match self {
            Self::Day => day,
            Self::Week => day.saturating_sub(Span::new().days(day.weekday().to_monday_zero_offset())),
            Self::Month => day.first_of_month(),
            Self::Quarter => day.first_of_month().saturating_sub(Span::new().months((day.month() - 1) % 3)),
            Self::Year => day.first_of_year(),
        }
    }

    fn length(self) -> Span {
        match self {
            Self::Day => Span::new().days(1),
            Self::Week => Span::new().weeks(1),
            Self::Month => Span::new().months(1),
            Self::Quarter => Span::new().months(3),
            Self::Year => Span::new().years(1),
        }
    }
}

/// Holds the first moment of each period, and last the first moment after them.
pub(super) struct Periods(Vec<Time>);

impl Periods {
    /// Returns the periods from the one that holds the start of `span` to the one that holds its end.
    pub fn new(every: Every, span: Option<(Time, Time)>) -> Self {
        let Some((first, last)) = span.filter(|(first, last)| first <= last) else { return Self(vec![Time::MAX]) };
        let starts =
            every.first_day(time::date_of(first)).series(every.length()).filter_map(|day| time::of_civil(day.into()));
        let mut is_past = false;
        Self(starts.take_while(|&start| !std::mem::replace(&mut is_past, start > last)).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len() - 1
    }

    pub fn first_day(&self, period: usize) -> Date {
        time::date_of(self.0[period])
    }

    pub fn first_moment(&self, period: usize) -> Time {
        self.0[period]
    }

    pub fn last_moment(&self, period: usize) -> Time {
        self.0[period + 1] - 1
    }

    /// Returns the number of periods that have ended before `time`.
    pub fn ended_before(&self, time: Time) -> usize {
        self.0[1..].partition_point(|&next_start| next_start <= time)
    }
}
