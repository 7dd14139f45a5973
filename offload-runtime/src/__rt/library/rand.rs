//! `SmallRng` and `StdRng` of the `rand` crate, and the ways in which it draws a number.

use rand::distr::uniform::SampleRange;
use rand::rngs::{SmallRng, StdRng};

use crate::__rt::{FieldInfo, Known, Shape};
use crate::Offload;
use crate::data::shape::Form;
use crate::ir::{Field, Origin, Record, Scalar, Ty};

impl Known for SmallRng {
    type __Same = Self;
}

const _: () = assert!(size_of::<SmallRng>() == size_of::<[u64; 4]>());

// SAFETY: it wraps the four words of xoshiro256++, and the assertion leaves no room for more. Any
// four words are a state.
unsafe impl Offload for SmallRng {
    const __PLAIN: bool = true;

    fn __describe() -> Shape {
        let words = FieldInfo::new::<[u64; 4]>("words", 0, false);
        Shape::of_builtin::<Self>("SmallRng", Origin::Library, vec![words])
    }

    unsafe fn __copy_relaxed(from: *const Self, to: *mut Self) {
        // SAFETY: both point to four words.
        unsafe { <[u64; 4]>::__copy_relaxed(from.cast(), to.cast()) }
    }
}

impl Known for StdRng {
    type __Same = Self;
}

// SAFETY: none of the host's bytes are described, so none are read or written. Lowering refuses a
// loop that captures one.
unsafe impl Offload for StdRng {
    const __PLAIN: bool = false;

    fn __describe() -> Shape {
        let word = Ty::from(Scalar::U32);
        let fields = vec![
            Field::new("key", word.array(8)),
            Field::new("blocks", Scalar::U64.into()),
            Field::new("block", word.array(16)),
            Field::new("unused", Scalar::U64.into()),
        ];
        let record = Record { skipped: &["0"], ..Record::new("StdRng", Origin::Library, fields) };
        Shape::converted::<Self>(record.into_ty(), Form::Fields(Vec::new()))
    }
}

pub trait Generator: Offload {}

impl Generator for SmallRng {}
impl Generator for StdRng {}

#[diagnostic::on_unimplemented(
    message = "offloaded code cannot draw a `{Self}`",
    note = "draw numbers or `bool`s, and build it from those"
)]
pub trait Drawn: Offload + Sized {
    /// Itself, but for `usize`, which is a `u64` on a device and yet is drawn in another way.
    type Distinct: Offload;
}

macro_rules! drawn {
    ($($ty:ty),*) => { $(impl Drawn for $ty { type Distinct = $ty; })* };
}

drawn!(bool, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

impl Drawn for usize {
    type Distinct = [usize; 1];
}

offload_macros::device_library! {
    impl<G: Generator> Seeded for G as Generator {
        #[typed] fn seed_from_u64(seed: u64) -> G { let mut generator = intrinsic::zeroed(); generator.seed(seed); generator }
    }

    impl<G: rand::Rng> Generators for G as Generator {
        fn next_u32(&mut self) -> u32 { self.word() }
        fn next_u64(&mut self) -> u64 { self.long_word() }
        #[typed] fn random<T: Drawn>(&mut self) -> T {
            let like = intrinsic::zeroed();
            if intrinsic::is_integer(like) { return intrinsic::cast_like(self.bits_for(like), like); }
            if !intrinsic::is_float(like) { return self.word() >> 31 == 1; }
            self.fraction(like, 1u32)
        }
        #[typed(T::Distinct)] fn random_range<T: Drawn, R: SampleRange<T>>(&mut self, range: R) -> T {
            let (like, (low, high, is_inclusive)) = (intrinsic::zeroed(), range.sampled_ends());
            assert!(low < high || is_inclusive && low == high, "cannot sample empty range");
            if intrinsic::is_float(low) {
                assert!((high - low).is_finite(), "called `Result::unwrap()` on an `Err` value: NonFinite");
                return self.fraction(low, 0u32) * (high - low) + low;
            }
            let last = if is_inclusive { high } else { high - 1 };
            if intrinsic::is_sequence(like) && high >> 32 == 0 { return self.between(low as u32, last as u32) as usize; }
            self.between(low, last)
        }
        fn random_bool(&mut self, chance: f64) -> bool {
            assert!(0.0 <= chance && chance <= 1.0, "p={chance} is outside range [0.0, 1.0]");
            chance == 1.0 || self.long_word() < (chance * 18446744073709551616.0) as u64
        }
        fn random_ratio(&mut self, numerator: u32, denominator: u32) -> bool {
            assert!(0 < denominator && numerator <= denominator, "p={numerator}/{denominator} is outside range [0.0, 1.0]");
            self.random_bool(numerator as f64 / denominator as f64)
        }
    }

    impl Range { fn sampled_ends(self) { (self.start, self.end, false) } }
    impl RangeInclusive { fn sampled_ends(self) { (self.start, self.end, true) } }
    impl RangeTo { fn sampled_ends(self) { (self.end ^ self.end, self.end, false) } }
    impl RangeToInclusive { fn sampled_ends(self) { (self.end ^ self.end, self.end, true) } }

    impl Generator {
        fn bits_for(&mut self, like: T) { if intrinsic::is_wide(like) { self.long_word() } else { self.word() } }
        // A multiple of the float's epsilon in 0..1, or with one more bit, of half that.
        fn fraction(&mut self, like: T, more_bits: u32) {
            let (bits, kept) = (self.bits_for(like), (if intrinsic::is_wide(like) { 52u32 } else { 23u32 }) + more_bits);
            intrinsic::cast_like(bits >> (intrinsic::bits(bits) - kept), like) / intrinsic::cast_like(1u64 << kept, like)
        }
        // Canon's method: the high half of a product, with a carry from one more draw if that can matter.
        fn between(&mut self, low: T, last: T) {
            let draw = self.bits_for(low);
            let count = intrinsic::cast_like(intrinsic::unsigned(last.wrapping_sub(low).wrapping_add(intrinsic::cast_like(1, low))), draw);
            if count == 0 { return intrinsic::cast_like(draw, low); }
            let (mut offset, rest) = (draw.high_product(count), draw.wrapping_mul(count));
            if rest > count.wrapping_neg() && rest.overflowing_add(self.bits_for(low).high_product(count)).1 { offset += 1; }
            low.wrapping_add(intrinsic::cast_like(offset, low))
        }
    }

    impl u32 {
        fn high_product(self, other: u32) { ((self as u64).wrapping_mul(other as u64) >> 32) as u32 }
    }

    impl u64 {
        fn high_product(self, other: u64) {
            let (a, b, c, d) = (self >> 32, self & 0xffffffff, other >> 32, other & 0xffffffff);
            let middle = a.wrapping_mul(d).wrapping_add(b.wrapping_mul(d) >> 32);
            let other_middle = b.wrapping_mul(c).wrapping_add(middle & 0xffffffff);
            a.wrapping_mul(c).wrapping_add(middle >> 32).wrapping_add(other_middle >> 32)
        }
        fn scrambled(self, shift: u32, factor: u64) { (self ^ self >> shift).wrapping_mul(factor) }
    }

    // xoshiro256++, seeded by SplitMix64.
    impl SmallRng {
        fn seed(&mut self, seed: u64) {
            for k in 0..4 {
                let step = seed.wrapping_add((k + 1).wrapping_mul(0x9e3779b97f4a7c15));
                self.words[k] = step.scrambled(30u32, 0xbf58476d1ce4e5b9).scrambled(27u32, 0x94d049bb133111eb).scrambled(31u32, 1);
            }
        }
        fn word(&mut self) { (self.long_word() >> 32) as u32 }
        fn long_word(&mut self) {
            let [a, b, c, d] = self.words;
            self.words = [a ^ b ^ d, a ^ b ^ c, a ^ c ^ b << 17, (b ^ d).rotate_left(45u32)];
            a.wrapping_add(d).rotate_left(23u32).wrapping_add(a)
        }
    }

    // ChaCha with 12 rounds, its key drawn from PCG32.
    impl StdRng {
        fn seed(&mut self, seed: u64) {
            let mut state = seed;
            for k in 0..8 {
                state = state.wrapping_mul(0x5851f42d4c957f2d).wrapping_add(0xa17654e46fbe17f3);
                self.key[k] = (((state ^ state >> 18) >> 27) as u32).rotate_right((state >> 59) as u32);
            }
        }
        fn word(&mut self) {
            if self.unused == 0 { self.refill(); }
            self.unused -= 1;
            *intrinsic::element(&self.block, 15 - self.unused)
        }
        fn long_word(&mut self) { let low = self.word() as u64; low | (self.word() as u64) << 32 }
        fn refill(&mut self) {
            let [k0, k1, k2, k3, k4, k5, k6, k7] = self.key;
            let (low, high) = (self.blocks as u32, (self.blocks >> 32) as u32);
            let start = [0x61707865u32, 0x3320646eu32, 0x79622d32u32, 0x6b206574u32, k0, k1, k2, k3, k4, k5, k6, k7, low, high, 0u32, 0u32];
            let mut x = start;
            let stir = |sum, term, mixed, turn| { x[sum] = x[sum].wrapping_add(x[term]); x[mixed] = (x[mixed] ^ x[sum]).rotate_left(turn); };
            let quarter = |a, b, c, d| { stir(a, b, d, 16u32); stir(c, d, b, 12u32); stir(a, b, d, 8u32); stir(c, d, b, 7u32); };
            for _ in 0..6 {
                for k in 0..4 { quarter(k, 4 + k, 8 + k, 12 + k); }
                for k in 0..4 { quarter(k, 4 + (k + 1) % 4, 8 + (k + 2) % 4, 12 + (k + 3) % 4); }
            }
            for k in 0..16 { self.block[k] = x[k].wrapping_add(start[k]); }
            (self.blocks, self.unused) = (self.blocks.wrapping_add(1), 16);
        }
    }
}
