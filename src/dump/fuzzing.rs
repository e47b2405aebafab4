//! The way in for `fuzz/`: every reader, with no file to write and no threads to start.

use std::{
    hint::black_box,
    sync::{Arc, LazyLock},
};

use super::{
    Capture, DumpOptions, Sink, Sinks,
    format::{self, Provenance},
    writer::{Destination, Writers},
};
use crate::{
    address::{Address, key},
    io::{Place, ReadContext, ReadLog, SegmentId, Stream},
    runtime::Runtime,
};

struct Keys;

impl Sink for Keys {
    fn take(&mut self, capture: &Capture, _: SegmentId) {
        let mut bytes = Vec::new();
        key::push_capture(&capture.address, &mut bytes);
        assert_eq!(key::address(&bytes).origin, capture.address.origin);
        black_box(capture.location.and_then(|location| capture.address.join(location)));
    }

    fn cancel(&mut self, _: &Address, _: u64, _: SegmentId) {}
}

impl Sinks for Keys {
    fn sink(&self) -> Box<dyn Sink + '_> {
        Box::new(Self)
    }
}

/// Reads `dump`, and returns the number of damaged places.
pub fn read_dump(dump: &[u8]) -> usize {
    static RUNTIME: LazyLock<Arc<Runtime>> =
        LazyLock::new(|| Runtime::new(1, 1 << 30, std::env::temp_dir(), Arc::default()).expect("a thread").into());
    let (context, options) = (ReadContext::new(RUNTIME.clone(), Default::default()), DumpOptions::default());
    let (log, destination) = (ReadLog::new(&context), &Destination::new(&options, &Keys));
    let mut writer = Writers { destination, date: None }.writer();
    format::read(Stream::new(dump, 0, Place::new(&log, 0)), b"", Provenance::Named, &mut writer);
    log.damage().len()
}
