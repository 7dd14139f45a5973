//! One run of a nest: its sizes, its inputs, and whether two outcomes agree.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use crate::Nest;

/// The bits of the output, or the message of a panic.
pub type Outcome = Result<Vec<u64>, String>;

/// A nest as a function of its sizes, its team's size, its two inputs and its output.
type Compiled<T> = fn([usize; 4], usize, &[T], &[T], &mut [T]);

pub trait Element: Copy {
    fn from_f64(value: f64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! elements {
    ($($ty:ty)*) => {$(
        impl Element for $ty {
            fn from_f64(value: f64) -> $ty {
                value as $ty
            }

            fn bits(self) -> u64 {
                self.to_le_bytes().iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
            }
        }
    )*};
}

elements!(f32 f64 i32 u32 i64 u16 u8);

#[derive(Debug)]
pub struct Trial {
    sizes: [usize; 4],
    team_size: usize,
    lens: [usize; 3],
    is_whole: bool,
    seed: u64,
}

impl Trial {
    /// Round 0 has the largest sizes, and every fourth has a buffer that is too short.
    pub fn new(nest: &Nest, round: u64, seed: u64) -> Trial {
        let mut rng = Rng::with_seed(seed);
        let sizes = nest.limits.map(|limit| match rng.u8(..6) {
            _ if round == 0 => limit,
            0 => rng.usize(1..=limit.min(4)),
            // A multiple of a tile, or just beside one.
            1 | 2 => (rng.usize(1..=limit).next_multiple_of(32) + rng.usize(..3) - 1).min(limit),
            _ => rng.usize(1..=limit),
        });
        let mut lens = (nest.lens)(sizes);
        if round % 4 == 3 {
            let len = &mut lens[rng.usize(..3)];
            *len = len.saturating_sub(if rng.bool() { 1 } else { rng.usize(..=*len / 2) });
        }
        Trial { sizes, team_size: 1 << rng.u8(..9), lens, is_whole: nest.regroups, seed }
    }

    pub fn run<T: Element>(&self, nest: Compiled<T>) -> Outcome {
        let mut rng = Rng::with_seed(self.seed);
        let mut value = || if self.is_whole { rng.u8(..8).into() } else { rng.f64() * 60.0 };
        let [a, b, mut c] =
            self.lens.map(|len| Vec::from_iter((0..len).map(|_| T::from_f64(value()))));
        match catch_unwind(AssertUnwindSafe(|| nest(self.sizes, self.team_size, &a, &b, &mut c))) {
            Ok(()) => Ok(c.into_iter().map(T::bits).collect()),
            Err(panic) => Err(panic.downcast::<String>().map_or("a panic".into(), |text| *text)),
        }
    }
}

/// Which iteration panics first is not fixed, but it must name an index that is out of bounds.
fn names_a_bad_index(message: &str) -> bool {
    let words = message.split(|c: char| !c.is_ascii_digit());
    let numbers = Vec::from_iter(words.filter_map(|word| word.parse::<u64>().ok()));
    match numbers[..] {
        [len, index, ..] if message.starts_with("index out of bounds") => index >= len,
        [index, len, ..] if message.starts_with("range ") => index > len,
        _ => false,
    }
}

pub fn mismatch(serial: &Outcome, offloaded: &Outcome) -> Option<String> {
    match (serial, offloaded) {
        (Ok(expected), Ok(found)) => {
            let cell = expected.iter().zip(found).position(|(a, b)| a != b)?;
            Some(format!("c[{cell}] has the bits {:#x}, not {:#x}", found[cell], expected[cell]))
        }
        (Err(_), Err(message)) if names_a_bad_index(message) => None,
        (_, Err(message)) => Some(format!("it panicked: {message}")),
        (Err(message), _) => Some(format!("only the serial program panicked: {message}")),
    }
}
