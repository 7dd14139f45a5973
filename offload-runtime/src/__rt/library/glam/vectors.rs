//! What vectors of every size have.

use super::components::{FloatVector, Vector, each};
use crate::data::number::Number;
use crate::{Real, foreign};

foreign! {
    #![implement_offload]

    unsafe impl<V: Vector> V {
        fn map<F: FnMut(V::Number) -> V::Number>(self, f: F) -> V { each(self, f) }
        fn dot(self, other: V) -> V::Number {
            if V::IS_PACKED { (self * other).in_pairs(true, |a, b| a + b) } else { (self * other).reduce(|a, b| a + b) }
        }
        fn length_squared(self) -> V::Number { self.dot(self) }
        fn distance_squared(self, other: V) -> V::Number { (self - other).length_squared() }
        fn min(self, other: V) -> V { self.zip(other, |a, b| if a < b { a } else { b }) }
        fn max(self, other: V) -> V { self.zip(other, |a, b| if a > b { a } else { b }) }
        fn clamp(self, min: V, max: V) -> V { self.max(min).min(max) }
        fn min_element(self) -> V::Number { self.in_pairs(false, |a, b| if a < b { a } else { b }) }
        fn max_element(self) -> V::Number { self.in_pairs(false, |a, b| if a > b { a } else { b }) }
        fn min_position(self) -> usize { position(self, |a, best| a < best) }
        fn max_position(self) -> usize { position(self, |a, best| a > best) }
        fn element_sum(self) -> V::Number {
            let sum = if V::IS_PACKED { self.in_pairs(false, |a, b| a + b) } else { self.reduce(|a, b| a + b) };
            if V::IS_PADDED { sum + V::Number::__ZERO } else { sum }
        }
        fn element_product(self) -> V::Number { if V::IS_PACKED { self.in_pairs(false, |a, b| a * b) } else { self.reduce(|a, b| a * b) } }
    }

    unsafe impl<V: FloatVector> V {
        fn abs(self) -> V { each(self, |a| a.abs()) }
        fn signum(self) -> V { each(self, |a| a.signum()) }
        fn recip(self) -> V { each(self, |a| V::Number::ONE / a) }
        fn sqrt(self) -> V { each(self, |a| a.sqrt()) }
        fn exp(self) -> V { each(self, |a| a.exp()) }
        fn ln(self) -> V { each(self, |a| a.ln()) }
        fn sin(self) -> V { each(self, |a| a.sin()) }
        fn cos(self) -> V { each(self, |a| a.cos()) }
        fn powf(self, n: V::Number) -> V { each(self, |a| a.powf(n)) }
        fn copysign(self, sign: V) -> V { self.zip(sign, |a, b| a.copysign(b)) }
        fn rem_euclid(self, other: V) -> V { self.zip(other, |a, b| a.rem_euclid(b)) }
        fn div_euclid(self, other: V) -> V { self.zip(other, |a, b| a.div_euclid(b)) }
        fn floor(self) -> V { whole(each(self, |a| a.floor())) }
        fn ceil(self) -> V { whole(each(self, |a| a.ceil())) }
        fn round(self) -> V { whole(each(self, |a| a.round())) }
        fn trunc(self) -> V { whole(each(self, |a| a.trunc())) }
        fn fract(self) -> V { self - self.trunc() }
        fn fract_gl(self) -> V { self - self.floor() }
        fn saturate(self) -> V { self.clamp(each(self, |_| V::Number::ZERO), each(self, |_| V::Number::ONE)) }
        fn step(self, x: V) -> V { self.zip(x, |edge, x| if x < edge { V::Number::ZERO } else { V::Number::ONE }) }
        fn smoothstep(self, low: V, high: V) -> V {
            let along = (self - low).zip(high - low, |a, b| a / b).saturate();
            each(along, |t| t * t * (V::Number::from_f64(3.0) - V::Number::from_f64(2.0) * t))
        }

        fn is_finite(self) -> bool { self.fold(true, |all, a| all & a.is_finite()) }
        fn is_nan(self) -> bool { self.fold(false, |any, a| any | a.is_nan()) }
        fn is_normalized(self) -> bool { (self.dot(self) - V::Number::ONE).abs() <= V::Number::from_f64(0.0002) }
        fn abs_diff_eq(self, other: V, tolerance: V::Number) -> bool { (self - other).fold(true, |all, gap| all & (gap.abs() <= tolerance)) }

        fn length(self) -> V::Number { self.dot(self).sqrt() }
        fn length_recip(self) -> V::Number { V::Number::ONE / self.length() }
        fn distance(self, other: V) -> V::Number { (self - other).length() }
        fn normalize(self) -> V { if V::IS_PACKED { self / self.length() } else { self * self.length_recip() } }
        fn try_normalize(self) -> Option<V> {
            let scale = self.length_recip();
            if scale > V::Number::ZERO && scale.is_finite() { Some(self * scale) } else { None }
        }
        fn normalize_or(self, otherwise: V) -> V { self.try_normalize().unwrap_or(otherwise) }
        fn normalize_or_zero(self) -> V { self.normalize_or(each(self, |_| V::Number::ZERO)) }
        fn clamp_length_min(self, least: V::Number) -> V { if self.dot(self) < least * least { self / self.length() * least } else { self } }
        fn clamp_length_max(self, most: V::Number) -> V { if self.dot(self) > most * most { self / self.length() * most } else { self } }
        fn clamp_length(self, least: V::Number, most: V::Number) -> V {
            if self.dot(self) < least * least { self / self.length() * least } else { self.clamp_length_max(most) }
        }

        fn lerp(self, end: V, along: V::Number) -> V { self * (V::Number::ONE - along) + end * along }
        fn midpoint(self, other: V) -> V { (self + other) * V::Number::from_f64(0.5) }
        fn move_towards(self, goal: V, step: V::Number) -> V {
            let left = goal.distance(self);
            if left <= step || left <= V::Number::from_f64(1e-4) { goal } else { self + (goal - self) / left * step }
        }
        fn project_onto(self, line: V) -> V { line * (self.dot(line) / line.dot(line)) }
        fn reject_from(self, line: V) -> V { self - self.project_onto(line) }
        fn project_onto_normalized(self, line: V) -> V { line * self.dot(line) }
        fn reject_from_normalized(self, line: V) -> V { self - self.project_onto_normalized(line) }
        fn reflect(self, normal: V) -> V { self - normal * (self.dot(normal) * V::Number::from_f64(2.0)) }
        fn refract(self, normal: V, ratio: V::Number) -> V {
            let (zero, one, cosine) = (V::Number::ZERO, V::Number::ONE, normal.dot(self));
            let square = one - ratio * ratio * (one - cosine * cosine);
            if square >= zero { self * ratio - normal * (ratio * cosine + square.sqrt()) } else { each(self, |_| zero) }
        }
    }
}

/// In one register glam rounds by way of integers, which have no negative zero.
#[crate::offload]
fn whole<V: Vector>(rounded: V) -> V {
    if V::IS_PACKED { each(rounded, |a| a + V::Number::__ZERO) } else { rounded }
}

/// That of the first component which no later one beats.
#[crate::offload]
fn position<V: Vector>(vector: V, beats: impl Fn(V::Number, V::Number) -> bool) -> usize {
    let start = (0, 0, V::Number::__ZERO);
    let step = |(at, found, best): (usize, usize, V::Number), a: V::Number| {
        if at == 0 || beats(a, best) { (at + 1, at, a) } else { (at + 1, found, best) }
    };
    vector.fold(start, step).1
}
