//! Takes captures from the readers to a sink, and counts them by segment.

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::{Capture, DumpOptions, FetchTime};
use crate::{
    address::Address,
    io::{Place, ReadLog, SegmentId},
    text::quoted,
    time::{self, DAY, EARLIEST, Time},
};

/// Takes what one thread reads. It counts only if its segment is still sound when the whole input has been read.
pub trait Sink {
    fn take(&mut self, capture: &Capture, segment: SegmentId);

    /// Takes back any capture of `address` whose record or exchange is `link`, because its request was no GET.
    fn cancel(&mut self, address: &Address, link: u64, segment: SegmentId);
}

/// Gives a sink to each thread that reads a part of an input.
pub trait Sinks: Sync {
    fn sink(&self) -> Box<dyn Sink + '_>;
}

/// What a reader has understood.
#[derive(Clone, Default)]
pub(super) struct Counts {
    /// Records, rows and entries of any kind.
    pub items: u64,
    pub captures: u64,
    pub cancellations: u64,
    pub unusable_times: u64,
    /// Describes one of those times.
    pub unusable_example: Option<String>,
    /// The name of a format that looks like WARC but holds no responses.
    pub derived_format: Option<&'static str>,
}

impl Counts {
    fn add(&mut self, other: Self) {
        self.items += other.items;
        self.captures += other.captures;
        self.cancellations += other.cancellations;
        self.unusable_times += other.unusable_times;
        self.unusable_example = self.unusable_example.take().into_iter().chain(other.unusable_example).min();
        self.derived_format = self.derived_format.max(other.derived_format);
    }
}

/// What all the threads that read one input share.
pub(super) struct Destination<'a> {
    pub options: &'a DumpOptions,
    sinks: &'a dyn Sinks,
    counts: Mutex<HashMap<SegmentId, Counts>>,
    latest_usable: Time,
}

impl<'a> Destination<'a> {
    pub fn new(options: &'a DumpOptions, sinks: &'a dyn Sinks) -> Self {
        Self { options, sinks, counts: Mutex::default(), latest_usable: time::now() + DAY }
    }

    /// Returns the sound segments that gave the sink anything, and the sum of the counts of all sound segments.
    pub fn into_counts(self, log: &ReadLog) -> (Vec<SegmentId>, Counts) {
        let (mut by_segment, mut segments, mut total) =
            (self.counts.into_inner(), log.sound_segments(), Counts::default());
        segments.retain(|segment| {
            let counts = by_segment.remove(segment).unwrap_or_default();
            let is_used = counts.captures + counts.cancellations > 0;
            total.add(counts);
            is_used
        });
        (segments, total)
    }
}

/// Makes writers for one dump, on any thread.
#[derive(Clone, Copy)]
pub(super) struct Writers<'a> {
    pub destination: &'a Destination<'a>,
    /// The date in the name of the dump, or of an archive around it.
    pub date: Option<Time>,
}

impl<'a> Writers<'a> {
    pub fn writer(self) -> CaptureWriter<'a> {
        CaptureWriter { writers: self, sink: self.destination.sinks.sink(), segment: 0, counts: Counts::default() }
    }
}

pub(super) struct CaptureWriter<'a> {
    pub writers: Writers<'a>,
    sink: Box<dyn Sink + 'a>,
    segment: SegmentId,
    counts: Counts,
}

impl CaptureWriter<'_> {
    /// Counts one item that was understood.
    #[inline]
    pub fn count_item(&mut self, segment: SegmentId) -> &mut Counts {
        if segment != self.segment {
            self.hand_over_counts();
            self.segment = segment;
        }
        self.counts.items += 1;
        &mut self.counts
    }

    /// Returns the time of a capture that states `text`, which may be empty.
    pub fn time_of(&mut self, text: &[u8], place: &Place, segment: SegmentId) -> FetchTime {
        if text.is_empty() {
            return self.writers.date.map_or(FetchTime::Modified(place.modified), FetchTime::Assumed);
        }
        let fault = match time::parse(text) {
            Ok(..EARLIEST) => "is before 1990",
            Ok(time) if time > self.writers.destination.latest_usable => "is in the future",
            Ok(time) => return FetchTime::Stated(time),
            Err(fault) => fault,
        };
        let counts = self.count_item(segment);
        counts.unusable_times += 1;
        counts.unusable_example.get_or_insert_with(|| format!("{} {fault}", quoted(text)));
        FetchTime::Unusable
    }

    #[inline]
    pub fn write(&mut self, capture: &Capture, segment: SegmentId) {
        self.count_item(segment).captures += 1;
        self.sink.take(capture, segment);
    }

    pub fn cancel(&mut self, address: &Address, link: u64, segment: SegmentId) {
        self.count_item(segment).cancellations += 1;
        self.sink.cancel(address, link, segment);
    }

    fn hand_over_counts(&mut self) {
        if self.counts.items > 0 {
            self.writers
                .destination
                .counts
                .lock()
                .entry(self.segment)
                .or_default()
                .add(std::mem::take(&mut self.counts));
        }
    }
}

impl Drop for CaptureWriter<'_> {
    fn drop(&mut self) {
        self.hand_over_counts();
    }
}
