//! Reads one large `.warc.gz` on all workers.
//!
//! Each worker starts at the first member in its piece that looks like a record. That may be a false start, such as an
//! archived `.warc.gz` inside a record, so a piece counts only if the one before it stopped exactly there.

use rayon::prelude::*;

use super::{head::opens_record, read_until};
use crate::{
    dump::writer::Writers,
    io::{
        FileCursor, Place, ReadLog, Stream,
        stream::{Compression, Inflater},
    },
    runtime::Unit,
};

const PIECE_BYTES: u64 = 4 << 20;
/// A member that inflates to more than this is not tried as a start.
const PROBE_BYTES: usize = 256 << 10;
const MOST_PROBES: usize = 256;

/// Whether a file of `size` bytes is large, and starts as one with a gzip member for each record does.
pub fn worth_splitting(stream: &mut Stream, size: u64) -> bool {
    size > 2 * PIECE_BYTES && is_start(stream.want(PROBE_BYTES / 8), &mut Inflater::default())
}

fn is_start(bytes: &[u8], inflater: &mut Inflater) -> bool {
    let mut content = Vec::new();
    inflater.member(bytes, &mut content, PROBE_BYTES).is_some() && opens_record(&content)
}

pub(in crate::dump) fn read_in_pieces(file: &FileCursor, place: &Place, writers: Writers) {
    let (runtime, size) = (place.runtime(), file.file_size());
    let read = |log: &ReadLog, start: u64, end: u64| {
        let stream = Stream::new(file.at(start), start, place.on(log));
        read_until(&mut stream.decompress(Compression::Gzip), end, writers).unwrap_or(u64::MAX)
    };
    let ends: Vec<_> = (1..=size.div_ceil(PIECE_BYTES)).map(|number| number * PIECE_BYTES).collect();
    let attempt = |&end: &u64| {
        let start = find_start(file, end - PIECE_BYTES, &place.on(&place.log.branch()));
        let branch = place.log.branch();
        let piece = start.map(|start| (start, read(&branch, start, end)));
        runtime.progress.advance(Unit::Bytes, end.min(size) - (end - PIECE_BYTES));
        piece.map(|(start, stop)| (start, stop, branch))
    };
    let pieces: Vec<_> = runtime.workers.pool.install(|| ends.par_iter().with_max_len(1).map(attempt).collect());
    let mut reached = 0;
    for (end, piece) in ends.into_iter().zip(pieces) {
        let (stop, branch) = match piece {
            _ if reached >= end => continue,
            Some((start, stop, branch)) if start == reached => (stop, branch),
            _ => {
                let branch = place.log.branch();
                (read(&branch, reached, end), branch)
            }
        };
        place.log.join(branch);
        reached = stop;
    }
}

fn find_start(file: &FileCursor, from: u64, place: &Place) -> Option<u64> {
    let mut stream = Stream::new(std::io::Read::take(file.at(from), PIECE_BYTES), from, place.clone());
    let mut inflater = Inflater::default();
    for _ in 0..MOST_PROBES {
        if !stream.seek_to(Compression::Gzip.magic(), 0) {
            break;
        }
        if is_start(stream.want(PROBE_BYTES / 2), &mut inflater) {
            return Some(stream.position().offset);
        }
        stream.consume(1);
    }
    None
}
