//! Random numbers that have the same bits on every device.
//!
//! ```
//! use offload::prelude::*;
//! use offload::random::Stream;
//!
//! #[offload]
//! fn darts_in_circle(seed: u64, darts: u64) -> u64 {
//!     let mut hits = 0;
//!     #[offload(reduction(+: hits))]
//!     for dart in 0..darts {
//!         let mut random = Stream::new(seed, dart);
//!         let (x, y) = (random.uniform::<f32>(), random.uniform::<f32>());
//!         hits += u64::from(x * x + y * y < 1.0);
//!     }
//!     hits
//! }
//!
//! assert!((7700..8000).contains(&darts_in_circle(1, 10_000)));
//! ```

use crate::{Int, Offload, Real, math, offload};

/// One of 2⁶⁴ independent sequences of random numbers for each seed.
///
/// It is counter-based: each number is computed from the seed, the stream's index and its own
/// position, by Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). So a stream costs nothing to
/// start, and a loop that gives each iteration its own gets one result however it is scheduled. It
/// is not for cryptography.
#[derive(Clone, Debug, PartialEq, Eq, Offload)]
pub struct Stream {
    seed: u64,
    index: u64,
    /// How many blocks of four words have been made.
    blocks: u64,
    /// What is left of the last block, the next word first.
    words: [u32; 4],
    unused: u32,
}

#[offload]
#[inline]
fn philox(key: u64, low: u64, high: u64) -> [u32; 4] {
    let (mut k0, mut k1) = (key as u32, (key >> 32) as u32);
    let mut x = [low as u32, (low >> 32) as u32, high as u32, (high >> 32) as u32];
    for _ in 0..10 {
        let (a, b) =
            ((x[0] as u64).wrapping_mul(0xD251_1F53), (x[2] as u64).wrapping_mul(0xCD9E_8D57));
        x = [(b >> 32) as u32 ^ x[1] ^ k0, b as u32, (a >> 32) as u32 ^ x[3] ^ k1, a as u32];
        (k0, k1) = (k0.wrapping_add(0x9E37_79B9), k1.wrapping_add(0xBB67_AE85));
    }
    x
}

#[offload]
impl Stream {
    /// The stream with this index among those of the seed.
    #[inline]
    pub fn new(seed: u64, index: u64) -> Stream {
        Stream { seed, index, blocks: 0, words: [0; 4], unused: 0 }
    }

    /// The next 32 bits.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.unused == 0 {
            self.words = philox(self.seed, self.blocks, self.index);
            (self.blocks, self.unused) = (self.blocks.wrapping_add(1), 4);
        }
        // Shifting, unlike indexing, lets a GPU keep the words in registers.
        let [next, a, b, c] = self.words;
        (self.words, self.unused) = ([a, b, c, 0], self.unused - 1);
        next
    }

    /// The next 64 bits, of which the low half comes first.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.next_u32() as u64 | (self.next_u32() as u64) << 32
    }

    /// A number from 0 up to but not including 1, with 24 random bits in an `f32` and 53 in an `f64`.
    #[inline]
    pub fn uniform<T: Real>(&mut self) -> T {
        if size_of::<T>() == 4 {
            T::from((self.next_u32() >> 8) as f32 / (1u32 << 24) as f32)
        } else {
            T::from_f64((self.next_u64() >> 11) as f64 / (1u64 << 53) as f64)
        }
    }

    /// A normally distributed number of mean 0 and variance 1, from two uniform ones (Box and Muller).
    #[inline]
    pub fn normal<T: Real>(&mut self) -> T {
        let two = T::ONE + T::ONE;
        let radius = (-two * math::ln(T::ONE - self.uniform::<T>())).sqrt();
        radius * math::cos(two * T::PI * self.uniform::<T>())
    }

    /// An integer from 0 up to but not including `n`, each equally likely. Its type does not change it.
    ///
    /// # Panics
    /// Unless `n` is positive.
    #[inline]
    pub fn below<T: Int>(&mut self, n: T) -> T {
        assert!(n > T::ZERO, "`below` needs a positive bound");
        let bound = n.to_usize() as u64;
        let mask = u64::MAX.unbounded_shr((bound - 1).leading_zeros());
        loop {
            let bits = if mask >> 32 == 0 { self.next_u32() as u64 } else { self.next_u64() };
            if bits & mask < bound {
                return T::from_usize((bits & mask) as usize);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    /// The known answers that the authors of Philox publish.
    #[test]
    fn philox_gives_the_published_words() {
        assert_eq!(super::philox(0, 0, 0), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
        assert_eq!(super::philox(!0, !0, !0), [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]);
    }
}
