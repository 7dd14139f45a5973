//! What is kept of a detected photon to launch it again.

use offload::Device;

/// The bytes of a photon's seed.
pub const SEED_BYTES: usize = 16;

/// Tells our seeds from MCX's. Its last byte is the version of the random stream.
const MARK: &[u8; 4] = b"umc1";

/// Whose rounding a path was made with. One last bit can send a photon another way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arithmetic {
    Reproducible,
    Cpu,
    Emu,
    Cuda,
}

impl Arithmetic {
    const ALL: [Arithmetic; 4] = [Self::Reproducible, Self::Cpu, Self::Emu, Self::Cuda];

    pub fn of(device: Device, reproducible: bool) -> Arithmetic {
        match device.cuda_stream() {
            _ if reproducible => Arithmetic::Reproducible,
            _ if device.is_cpu() => Arithmetic::Cpu,
            Some(_) => Arithmetic::Cuda,
            None => Arithmetic::Emu,
        }
    }

    pub fn phrase(self) -> &'static str {
        ["with --reproducible", "on cpu", "on emu", "on cuda"][self as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Seed {
    /// The number of the photon's random stream.
    pub stream: u64,
    /// Its source's number, from 1 and below 2²⁴; 0 if only one shone.
    pub source: u32,
    pub arithmetic: Arithmetic,
}

impl Seed {
    pub fn to_bytes(self) -> [u8; SEED_BYTES] {
        let mut bytes = [0; SEED_BYTES];
        bytes[..8].copy_from_slice(&self.stream.to_le_bytes());
        bytes[8..12].copy_from_slice(&(self.source << 8 | self.arithmetic as u32).to_le_bytes());
        bytes[12..].copy_from_slice(MARK);
        bytes
    }

    #[inline]
    pub fn from_bytes(bytes: &[u8; SEED_BYTES]) -> Option<Seed> {
        let (stream, rest) = bytes.split_first_chunk()?;
        let word = u32::from_le_bytes(*rest.strip_suffix(MARK)?.first_chunk()?);
        let arithmetic = *Arithmetic::ALL.get(word as usize & 0xff)?;
        Some(Seed { stream: u64::from_le_bytes(*stream), source: word >> 8, arithmetic })
    }
}
