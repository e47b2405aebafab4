//! The four compression formats behind one step-by-step interface.

use std::io::Read;

use anyhow::Result;
use zstd::stream::raw::{InBuffer, Operation, OutBuffer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

/// How hard a compressor tries.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Quick,
    /// The result is as small as the defaults of other tools make it.
    Usual,
}

impl Compression {
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1F, 0x8B, 8, ..] => Some(Self::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..] | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, ..] => {
                Some(Self::Bzip2)
            }
            _ => None,
        }
    }

    /// What to search for after damage.
    pub fn magic(self) -> &'static [u8] {
        [&b"\x1F\x8B\x08"[..], b"\x28\xB5\x2F\xFD", b"\xFD7zXZ\0", b"BZh"][self as usize]
    }

    /// Returns `bytes` as one member. Readers take several members in a row for one stream.
    pub fn compress(self, bytes: &[u8], effort: Effort) -> Result<Vec<u8>> {
        let (mut out, is_quick) = (Vec::new(), effort == Effort::Quick);
        match self {
            Self::Gzip => {
                let level = libdeflater::CompressionLvl::new(if is_quick { 1 } else { 7 }).unwrap_or_default();
                let mut compressor = libdeflater::Compressor::new(level);
                out = vec![0; compressor.gzip_compress_bound(bytes.len())];
                let length = compressor.gzip_compress(bytes, &mut out)?;
                out.truncate(length);
            }
            Self::Zstd => {
                let mut compressor = zstd::bulk::Compressor::new(if is_quick { 1 } else { 3 })?;
                compressor.include_checksum(true)?;
                out = compressor.compress(bytes)?;
            }
            // A higher preset would need more memory than one thread has.
            Self::Xz => _ = liblzma::bufread::XzEncoder::new(bytes, 2).read_to_end(&mut out)?,
            Self::Bzip2 => {
                _ = bzip2::bufread::BzEncoder::new(bytes, bzip2::Compression::best()).read_to_end(&mut out)?
            }
        }
        Ok(out)
    }

    pub(super) fn member_name(self) -> &'static str {
        ["gzip member", "zstd frame", "xz stream", "bzip2 stream"][self as usize]
    }
}

/// Decodes one member.
pub(super) enum Decoder {
    Gzip(flate2::Decompress),
    Zstd(zstd::stream::raw::Decoder<'static>),
    Xz(liblzma::stream::Stream),
    Bzip2(bzip2::Decompress),
}

impl Decoder {
    /// A decoder for the next member, made from the last one where that is cheaper.
    pub fn next(last: Option<Self>, compression: Compression, dictionary: &[u8]) -> Result<Self> {
        Ok(match (last, compression) {
            (Some(Self::Zstd(mut decoder)), _) => {
                decoder.reinit()?;
                Self::Zstd(decoder)
            }
            (_, Compression::Gzip) => Self::Gzip(flate2::Decompress::new_gzip(15)),
            (_, Compression::Zstd) => Self::Zstd(zstd::stream::raw::Decoder::with_dictionary(dictionary)?),
            (_, Compression::Xz) => Self::Xz(liblzma::stream::Stream::new_stream_decoder(256 << 20, 0)?),
            (_, Compression::Bzip2) => Self::Bzip2(bzip2::Decompress::new(false)),
        })
    }

    /// Decodes into the spare capacity of `out`, adds the bytes taken to `fed`, and says whether the member has ended.
    pub fn step(&mut self, input: &[u8], fed: &mut usize, out: &mut Vec<u8>) -> Result<bool> {
        macro_rules! counting {
            ($decoder:ident, $call:expr) => {{
                let before = $decoder.total_in();
                let status = $call;
                *fed += ($decoder.total_in() - before) as usize;
                status?
            }};
        }
        Ok(match self {
            Self::Gzip(gzip) => {
                counting!(gzip, gzip.decompress_vec(input, out, flate2::FlushDecompress::None))
                    == flate2::Status::StreamEnd
            }
            Self::Xz(xz) => {
                counting!(xz, xz.process_vec(input, out, liblzma::stream::Action::Run))
                    == liblzma::stream::Status::StreamEnd
            }
            Self::Bzip2(bzip2) => counting!(bzip2, bzip2.decompress_vec(input, out)) == bzip2::Status::StreamEnd,
            Self::Zstd(zstd) => {
                let (mut input, length) = (InBuffer::around(input), out.len());
                let hint = zstd.run(&mut input, &mut OutBuffer::around_pos(out, length));
                *fed += input.pos();
                hint? == 0
            }
        })
    }
}
