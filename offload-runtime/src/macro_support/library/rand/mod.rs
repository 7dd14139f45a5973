//! The generators of the `rand` crate.

mod distributions;
mod draws;
mod samplers;
pub mod stand_ins;

use rand::rngs::{SmallRng, StdRng, Xoshiro256PlusPlus};

use crate::{foreign, offload};

foreign! {
    #![implement_offload]

    // SAFETY: it wraps the four words of xoshiro256++, and any four words are a state.
    #[derive(PartialEq, Clone)]
    unsafe struct SmallRng as Xoshiro { words: [u64; 4] }

    // SAFETY: it is those four words.
    #[derive(PartialEq, Clone)]
    unsafe struct Xoshiro256PlusPlus as NamedXoshiro { state: Xoshiro }

    // SAFETY: it has no public fields.
    #[derive(Clone)]
    #[device_only("seed one inside the loop, or keep a `SmallRng`")]
    unsafe struct StdRng as ChaCha { key: [u32; 8], blocks: u64, block: [u32; 16], unused: usize }
}

#[offload]
fn word<G>(generator: &mut G) -> u32 {
    match ChaCha::downcast(generator) {
        Some(chacha) => chacha.word(),
        None => (long_word(generator) >> 32) as u32,
    }
}

#[offload]
fn long_word<G>(generator: &mut G) -> u64 {
    if let Some(chacha) = ChaCha::downcast(generator) {
        let low = chacha.word() as u64;
        return low | (chacha.word() as u64) << 32;
    }
    if let Some(named) = NamedXoshiro::downcast(generator) {
        return named.state.long_word();
    }
    match Xoshiro::downcast(generator) {
        Some(xoshiro) => xoshiro.long_word(),
        None => refuse(generator),
    }
}

fn refuse<G>(_: &mut G) -> u64 {
    crate::__rt::dead()
}

// Lowering knows what each `downcast` gives, so it gets here only for another generator.
offload_macros::device_library! {
    #[native(refuse::<u8>)]
    fn refuse<G>(generator: &mut G) -> u64 {
        intrinsic::refuse_type(
            generator,
            "is no generator that offloaded code can draw from through `rand`; use a `SmallRng`, a \
             `StdRng` or a `Xoshiro256PlusPlus`, or call a marked method of your own generator",
        )
    }
}

/// xoshiro256++, seeded by SplitMix64.
#[offload]
impl Xoshiro {
    fn seeded(seed: u64) -> Xoshiro {
        let scrambled = |x: u64, shift: u32, factor: u64| (x ^ x >> shift).wrapping_mul(factor);
        let word = |k: usize| {
            let step = seed.wrapping_add((k as u64 + 1).wrapping_mul(0x9e3779b97f4a7c15));
            let mixed = scrambled(scrambled(step, 30, 0xbf58476d1ce4e5b9), 27, 0x94d049bb133111eb);
            mixed ^ mixed >> 31
        };
        Xoshiro { words: std::array::from_fn(word) }
    }

    fn drawn_from<G>(parent: &mut G) -> Xoshiro {
        let words = std::array::from_fn(|_| long_word(parent));
        if words == [0; 4] { Xoshiro::seeded(0) } else { Xoshiro { words } }
    }

    fn long_word(&mut self) -> u64 {
        let [a, b, c, d] = self.words;
        self.words = [a ^ b ^ d, a ^ b ^ c, a ^ c ^ b << 17, (b ^ d).rotate_left(45)];
        a.wrapping_add(d).rotate_left(23).wrapping_add(a)
    }
}

/// ChaCha with 12 rounds, its key drawn from PCG32.
#[offload]
impl ChaCha {
    fn seeded(mut state: u64) -> ChaCha {
        let key = std::array::from_fn(|_| {
            state = state.wrapping_mul(0x5851f42d4c957f2d).wrapping_add(0xa17654e46fbe17f3);
            (((state ^ state >> 18) >> 27) as u32).rotate_right((state >> 59) as u32)
        });
        ChaCha::keyed(key)
    }

    fn keyed(key: [u32; 8]) -> ChaCha {
        ChaCha { key, blocks: 0, block: [0; 16], unused: 0 }
    }

    fn word(&mut self) -> u32 {
        if self.unused == 0 {
            self.refill();
        }
        self.unused = self.unused.wrapping_sub(1);
        self.block[!self.unused & 15]
    }

    fn refill(&mut self) {
        let [k0, k1, k2, k3, k4, k5, k6, k7] = self.key;
        let (low, high) = (self.blocks as u32, (self.blocks >> 32) as u32);
        let [c0, c1, c2, c3] = [0x61707865, 0x3320646e, 0x79622d32, 0x6b206574];
        let start = [c0, c1, c2, c3, k0, k1, k2, k3, k4, k5, k6, k7, low, high, 0, 0];
        let mut x = start;
        let mut stir = |sum: usize, term: usize, mixed: usize, turn: u32| {
            x[sum] = x[sum].wrapping_add(x[term]);
            x[mixed] = (x[mixed] ^ x[sum]).rotate_left(turn);
        };
        let mut quarter = |a: usize, b: usize, c: usize, d: usize| {
            stir(a, b, d, 16);
            stir(c, d, b, 12);
            stir(a, b, d, 8);
            stir(c, d, b, 7);
        };
        for _ in 0..6 {
            for k in 0..4 {
                quarter(k, 4 + k, 8 + k, 12 + k);
            }
            for k in 0..4 {
                quarter(k, 4 + (k + 1) % 4, 8 + (k + 2) % 4, 12 + (k + 3) % 4);
            }
        }
        self.block = std::array::from_fn(|k| x[k].wrapping_add(start[k]));
        (self.blocks, self.unused) = (self.blocks.wrapping_add(1), 16);
    }
}
