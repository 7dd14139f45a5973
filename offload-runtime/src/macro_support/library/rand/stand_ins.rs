//! The methods of rand's traits.

use std::ops::RangeBounds;

use rand::distr::uniform::{Error, SampleRange};
use rand::distr::{Bernoulli, BernoulliError, Uniform};
use rand::rngs::{SmallRng, StdRng, Xoshiro256PlusPlus};

use super::distributions::{Coin, IsDistribution, Sampled, Spread};
use super::draws::{Drawn, DrawnBetween};
use super::samplers::Ranged;
use super::{ChaCha, NamedXoshiro, Xoshiro, long_word, word};
use crate::__rt::functions::ends;
use crate::foreign;

foreign! {
    #![implement_offload]

    // SAFETY: each body computes what the crate's function does, and leaves the same state.
    unsafe impl SmallRng {
        fn seed_from_u64(seed: u64) -> Self { Xoshiro::seeded(seed).build() }
        fn from_rng<G: rand::Rng>(parent: &mut G) -> Self { Xoshiro::drawn_from(parent).build() }
    }

    unsafe impl Xoshiro256PlusPlus {
        fn seed_from_u64(seed: u64) -> Self { NamedXoshiro { state: Xoshiro::seeded(seed) }.build() }
        fn from_rng<G: rand::Rng>(parent: &mut G) -> Self { NamedXoshiro { state: Xoshiro::drawn_from(parent) }.build() }
    }

    unsafe impl StdRng {
        fn seed_from_u64(seed: u64) -> Self { ChaCha::seeded(seed).build() }
        fn from_rng<G: rand::Rng>(parent: &mut G) -> Self {
            let words: [u64; 4] = std::array::from_fn(|_| long_word(parent));
            ChaCha::keyed(std::array::from_fn(|at| (words[at / 2] >> (32 * (at % 2))) as u32)).build()
        }
    }

    unsafe impl<G: rand::Rng> G {
        fn next_u32(&mut self) -> u32 { word(self) }
        fn next_u64(&mut self) -> u64 { long_word(self) }
        fn random<T: Drawn>(&mut self) -> T { T::drawn(self) }
        fn sample<T, D: Sampled<T>>(&mut self, distribution: D) -> T { distribution.sampled(self) }
        fn random_range<T: DrawnBetween, R: SampleRange<T> + RangeBounds<T>>(&mut self, range: R) -> T {
            let (low, high, is_inclusive): (T, T, bool) = ends(range);
            assert!(low < high || is_inclusive && low == high, "cannot sample empty range");
            T::between(self, low, high, is_inclusive)
        }
        fn random_bool(&mut self, chance: f64) -> bool {
            assert!(0.0 <= chance && chance <= 1.0, "p={chance} is outside range [0.0, 1.0]");
            chance == 1.0 || long_word(self) < (chance * 18446744073709551616.0) as u64
        }
        fn random_ratio(&mut self, numerator: u32, denominator: u32) -> bool {
            assert!(0 < denominator && numerator <= denominator, "p={numerator}/{denominator} is outside range [0.0, 1.0]");
            self.random_bool(numerator as f64 / denominator as f64)
        }
    }

    unsafe impl<T: Ranged> Uniform<T> {
        fn new(low: T, high: T) -> Result<Self, Error> { Ok(Spread { state: T::prepared(low, high, false)? }.build()) }
        fn new_inclusive(low: T, high: T) -> Result<Self, Error> { Ok(Spread { state: T::prepared(low, high, true)? }.build()) }
    }

    unsafe impl Bernoulli {
        fn new(chance: f64) -> Result<Self, BernoulliError> {
            if !(0.0 <= chance && chance <= 1.0) { return Err(BernoulliError::InvalidProbability); }
            Ok(Coin { below: (chance * 18446744073709551616.0) as u64 }.build())
        }
    }

    unsafe impl<D: IsDistribution> D {
        fn sample<T, G: rand::Rng>(&self, generator: &mut G) -> T where D: Sampled<T> { self.sampled(generator) }
    }

    unsafe impl<T> [T] {
        fn choose<G: rand::Rng>(&self, generator: &mut G) -> Option<&T> {
            if self.is_empty() { None } else { Some(&self[usize::between(generator, 0, self.len(), false)]) }
        }
        // Each cell in turn changes places with one up to itself. A draw serves as many as it can.
        fn shuffle<G: rand::Rng>(&mut self, generator: &mut G) {
            assert!(self.len() < u32::MAX as usize, "a device cannot shuffle so long a slice");
            let mut done = 1u32;
            while (done as usize) < self.len() {
                let (mut choices, mut end) = (done + 1, done + 1);
                while let Some(more) = choices.checked_mul(end + 1) { (choices, end) = (more, end + 1); }
                let mut drawn = u32::between(generator, 0, choices, false);
                for at in done..end.min(self.len() as u32) {
                    self.swap(at as usize, (drawn % (at + 1)) as usize);
                    drawn /= at + 1;
                }
                done = end;
            }
        }
    }
}
