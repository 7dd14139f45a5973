//! The compression of JData arrays.

use std::io::{self, Read, Write};

use flate2::{Compression, read, write};
use lz4_flex::frame::{FrameDecoder, FrameEncoder};
use lzma_rust2::{LzipOptions, LzipReader, LzipWriter, LzmaOptions, LzmaReader, LzmaWriter};

use crate::config::Packing;

/// The values of `_ArrayZipType_`.
pub const NAMES: [(&str, Packing); 7] = [
    ("zlib", Packing::Zlib),
    ("gzip", Packing::Gzip),
    ("base64", Packing::Plain),
    ("lzma", Packing::Lzma),
    ("lzip", Packing::Lzip),
    ("lz4", Packing::Lz4),
    ("lz4hc", Packing::Lz4),
];

const LZ4_FRAME: &[u8] = b"\x04\x22\x4d\x18";
/// Enough for the largest dictionary of any preset.
const LZMA_MEMORY_KIB: u32 = 1 << 20;

impl Packing {
    pub(crate) fn name(self) -> &'static str {
        NAMES.iter().find(|(_, packing)| *packing == self).expect("each has a name").0
    }

    pub(crate) fn pack(self, bytes: Vec<u8>) -> io::Result<Vec<u8>> {
        fn fed<W: Write>(mut encoder: W, bytes: &[u8]) -> io::Result<W> {
            encoder.write_all(bytes).map(|()| encoder)
        }
        let (out, fast) = (Vec::new(), Compression::fast());
        match self {
            Packing::Plain => Ok(bytes),
            Packing::Zlib => fed(write::ZlibEncoder::new(out, fast), &bytes)?.finish(),
            Packing::Gzip => fed(write::GzEncoder::new(out, fast), &bytes)?.finish(),
            Packing::Lzma => {
                // With no length it ends with a marker, which Python's jdata needs.
                let encoder = LzmaWriter::new_use_header(out, &LzmaOptions::with_preset(1), None)?;
                fed(encoder, &bytes)?.finish()
            }
            Packing::Lzip => {
                fed(LzipWriter::new(out, LzipOptions::with_preset(1)), &bytes)?.finish()
            }
            Packing::Lz4 => Ok(fed(FrameEncoder::new(out), &bytes)?.finish()?),
        }
    }

    /// Unpacks no more than `limit` bytes.
    pub(crate) fn unpack(self, packed: &[u8], limit: usize) -> io::Result<Vec<u8>> {
        let decoder: Box<dyn Read> = match self {
            Packing::Plain => Box::new(packed),
            Packing::Zlib => Box::new(read::ZlibDecoder::new(packed)),
            Packing::Gzip => Box::new(read::MultiGzDecoder::new(packed)),
            Packing::Lzma => Box::new(LzmaReader::new_mem_limit(packed, LZMA_MEMORY_KIB, None)?),
            Packing::Lzip => Box::new(LzipReader::new(packed)),
            // Python's jdata writes a frame, and MATLAB's a bare block, at most 255 times smaller.
            Packing::Lz4 if packed.starts_with(LZ4_FRAME) => Box::new(FrameDecoder::new(packed)),
            Packing::Lz4 => {
                let room = limit.min(255 * packed.len());
                return lz4_flex::decompress(packed, room).map_err(io::Error::other);
            }
        };
        let mut bytes = Vec::new();
        decoder.take(limit as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
