//! Float sums with no rounding, whose result therefore does not depend on order.
//!
//! A sum is a run of words. The first flags infinities (bits 0 and 1; both mean NaN). The others are
//! one two's-complement integer, least significant first, wide enough for any term and 2^63 of them.
//! `add_exactly` in the device prelude adds to the same layout.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::ir::Scalar;

#[derive(Clone, Copy)]
pub struct ExactSum {
    pub words: usize,
    /// Low words of the range of an `f64` that no term can reach.
    pub skipped: usize,
}

/// Adds or subtracts `next:part` at the start of a long integer. Each carry follows from the value
/// that its word had, so threads may do this at once.
fn ripple(words: &[AtomicU64], mut part: u64, mut next: u64, subtract: bool) {
    for word in words {
        if part | next == 0 {
            return;
        }
        let carry = match subtract {
            true => word.fetch_sub(part, Relaxed) < part,
            false => word.fetch_add(part, Relaxed).checked_add(part).is_none(),
        };
        (part, next) = (next + u64::from(carry), 0);
    }
}

impl ExactSum {
    /// For terms of this type.
    pub fn of(terms: Scalar) -> ExactSum {
        match terms {
            Scalar::F32 => ExactSum { words: 8, skipped: 13 },
            _ => ExactSum { words: 35, skipped: 0 },
        }
    }

    pub fn add(self, sum: &[AtomicU64], value: f64) {
        let (bits, negative) = (value.to_bits(), value.is_sign_negative());
        let exponent = (bits >> 52 & 0x7ff) as usize;
        if !value.is_finite() {
            sum[0].fetch_or(if value.is_nan() { 3 } else { 1 << u8::from(negative) }, Relaxed);
        } else if value != 0.0 {
            let position = exponent.saturating_sub(1);
            let digits = bits & (u64::MAX >> 12) | u64::from(exponent != 0) << 52;
            let shifted = u128::from(digits) << (position % 64);
            let words = &sum[1 + position / 64 - self.skipped..];
            ripple(words, shifted as u64, (shifted >> 64) as u64, negative);
        }
    }

    pub fn merge(sum: &[AtomicU64], other: &[u64]) {
        sum[0].fetch_or(other[0], Relaxed);
        (1..sum.len()).for_each(|word| ripple(&sum[word..], other[word], 0, false));
    }

    pub fn rounded(self, sum: &[AtomicU64]) -> f64 {
        let mut words: Vec<u64> = sum.iter().map(|word| word.load(Relaxed)).collect();
        let (flags, words) = words.split_first_mut().expect("a sum has its flags");
        if *flags != 0 {
            return [f64::INFINITY, f64::NEG_INFINITY, f64::NAN][*flags as usize - 1];
        }
        let negative = words.last().is_some_and(|top| top >> 63 == 1);
        if negative {
            let mut carry = true;
            words
                .iter_mut()
                .for_each(|word| (*word, carry) = (!*word).overflowing_add(carry.into()));
        }
        let low = words.iter().rposition(|&word| word != 0).unwrap_or(0).saturating_sub(1);
        let sticky = words[..low].iter().any(|&word| word != 0);
        let digits = u128::from(words[low + 1]) << 64 | u128::from(words[low]) | u128::from(sticky);
        // In two steps, as the whole power of two may be out of range.
        let half = (64 * (low + self.skipped) as i64 - 1074) / 2;
        let scale = f64::from_bits(((half + 1023) as u64) << 52);
        let magnitude = digits as f64 * scale * scale;
        if negative { -magnitude } else { magnitude }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum_of(ty: Scalar, terms: &[f64]) -> f64 {
        let layout = ExactSum::of(ty);
        let [sum, half] =
            [(); 2].map(|()| Vec::from_iter((0..layout.words).map(|_| AtomicU64::new(0))));
        let (first, second) = terms.split_at(terms.len() / 2);
        first.iter().for_each(|&term| layout.add(&half, term));
        second.iter().for_each(|&term| layout.add(&sum, term));
        ExactSum::merge(&sum, &Vec::from_iter(half.into_iter().map(AtomicU64::into_inner)));
        layout.rounded(&sum)
    }

    #[test]
    fn nothing_is_lost_at_either_end_of_the_range() {
        assert_eq!(
            sum_of(Scalar::F64, &[f64::MAX, -5e-324, f64::MAX, -f64::MAX, -f64::MAX]),
            -5e-324
        );
        assert_eq!(sum_of(Scalar::F64, &[-1.0, f64::MAX, 1.0]), f64::MAX);
        assert_eq!(sum_of(Scalar::F64, &[0.1; 10]), 1.0);
        let (huge, tiny) = (f64::from(f32::MAX), f64::from(f32::from_bits(1)));
        assert_eq!(sum_of(Scalar::F32, &[-huge, tiny, huge, 0.0]), tiny);
        assert_eq!(sum_of(Scalar::F32, &[-huge, -huge]), -2.0 * huge);
    }

    #[test]
    fn infinities_behave_as_in_a_plain_sum() {
        assert_eq!(sum_of(Scalar::F64, &[1.0, f64::NEG_INFINITY]), f64::NEG_INFINITY);
        assert_eq!(sum_of(Scalar::F64, &[f64::MAX, f64::MAX]), f64::INFINITY);
        assert!(sum_of(Scalar::F32, &[f64::INFINITY, f64::NEG_INFINITY]).is_nan());
    }
}
