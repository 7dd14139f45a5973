//! What vectors of every size have.

use super::components::{FloatVector, IntVector, Vector, each, in_pairs, over, reduce};
use super::sizes::with;
use crate::data::number::Number;
use crate::{Int, Real, foreign};

foreign! {
    #![implement_offload]

    unsafe impl<V: Vector> V {
        fn splat(value: V::Number) -> V { V::of(|_| value) }
        fn from_slice(numbers: &[V::Number]) -> V { V::of(|at| numbers[at]) }
        fn with_x(self, x: V::Number) -> V { with(self, 0, x) }
        fn with_y(self, y: V::Number) -> V { with(self, 1, y) }
        fn map<F: FnMut(V::Number) -> V::Number>(self, f: F) -> V { each(self, f) }
        fn dot(self, other: V) -> V::Number {
            if V::IS_PACKED { in_pairs(self * other, true, |a, b| a + b) } else { reduce(self * other, |a, b| a + b) }
        }
        fn length_squared(self) -> V::Number { self.dot(self) }
        fn distance_squared(self, other: V) -> V::Number { (self - other).length_squared() }
        fn min(self, other: V) -> V { self.zip(other, |a, b| if a < b { a } else { b }) }
        fn max(self, other: V) -> V { self.zip(other, |a, b| if a > b { a } else { b }) }
        fn clamp(self, min: V, max: V) -> V { self.max(min).min(max) }
        fn min_element(self) -> V::Number { in_pairs(self, false, |a, b| if a < b { a } else { b }) }
        fn max_element(self) -> V::Number { in_pairs(self, false, |a, b| if a > b { a } else { b }) }
        fn min_position(self) -> usize { position(self, |a, best| a < best) }
        fn max_position(self) -> usize { position(self, |a, best| a > best) }
        fn element_sum(self) -> V::Number {
            let sum = if V::IS_PACKED { in_pairs(self, false, |a, b| a + b) } else { reduce(self, |a, b| a + b) };
            if V::IS_PACKED && V::LEN == 3 { sum + V::Number::__ZERO } else { sum }
        }
        fn element_product(self) -> V::Number { if V::IS_PACKED { in_pairs(self, false, |a, b| a * b) } else { reduce(self, |a, b| a * b) } }
    }

    unsafe impl<V: IntVector> V {
        fn abs(self) -> V { each(self, |a| if a < V::Number::ZERO { V::Number::ZERO - a } else { a }) }
        fn signum(self) -> V { each(self, |a| V::Number::from_i64((a > V::Number::ZERO) as i64 - (a < V::Number::ZERO) as i64)) }
        fn rem_euclid(self, other: V) -> V { self.zip(other, |a, b| a.rem_euclid(b)) }
        fn div_euclid(self, other: V) -> V { self.zip(other, |a, b| a.div_euclid(b)) }
        fn wrapping_add(self, other: V) -> V { self.zip(other, |a, b| a.wrapping_add(b)) }
        fn wrapping_sub(self, other: V) -> V { self.zip(other, |a, b| a.wrapping_sub(b)) }
        fn wrapping_mul(self, other: V) -> V { self.zip(other, |a, b| a.wrapping_mul(b)) }
        fn saturating_add(self, other: V) -> V { self.zip(other, |a, b| a.saturating_add(b)) }
        fn saturating_sub(self, other: V) -> V { self.zip(other, |a, b| a.saturating_sub(b)) }
        fn saturating_mul(self, other: V) -> V { self.zip(other, |a, b| a.saturating_mul(b)) }
        fn manhattan_distance(self, other: V) -> <V::Number as Int>::Unsigned {
            over(V::LEN, <V::Number as Int>::Unsigned::ZERO, |sum, at| sum + self[at].abs_diff(other[at]))
        }
        fn chebyshev_distance(self, other: V) -> <V::Number as Int>::Unsigned {
            over(V::LEN, <V::Number as Int>::Unsigned::ZERO, |most, at| std::cmp::max(most, self[at].abs_diff(other[at])))
        }
    }

    unsafe impl<V: FloatVector> V {
        fn abs(self) -> V { each(self, |a| a.abs()) }
        fn signum(self) -> V { each(self, |a| a.signum()) }
        fn recip(self) -> V { each(self, |a| V::Number::ONE / a) }
        fn sqrt(self) -> V { each(self, |a| a.sqrt()) }
        fn exp(self) -> V { each(self, |a| a.exp()) }
        fn ln(self) -> V { each(self, |a| a.ln()) }
        fn exp2(self) -> V { each(self, |a| a.exp2()) }
        fn log2(self) -> V { each(self, |a| a.log2()) }
        fn sin_cos(self) -> (V, V) { (self.sin(), self.cos()) }
        fn mul_add(self, a: V, b: V) -> V { V::of(|at| self[at].mul_add(a[at], b[at])) }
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

        fn is_finite(self) -> bool { over(V::LEN, true, |all, at| all & self[at].is_finite()) }
        fn is_nan(self) -> bool { over(V::LEN, false, |any, at| any | self[at].is_nan()) }
        fn is_normalized(self) -> bool { (self.dot(self) - V::Number::ONE).abs() <= V::Number::from_f64(0.0002) }
        fn abs_diff_eq(self, other: V, tolerance: V::Number) -> bool { over(V::LEN, true, |all, at| all & ((self[at] - other[at]).abs() <= tolerance)) }

        fn length(self) -> V::Number { self.dot(self).sqrt() }
        fn length_recip(self) -> V::Number { V::Number::ONE / self.length() }
        fn distance(self, other: V) -> V::Number { (self - other).length() }
        fn normalize(self) -> V { if V::IS_PACKED { self / self.length() } else { self * self.length_recip() } }
        fn try_normalize(self) -> Option<V> {
            let scale = self.length_recip();
            if scale > V::Number::ZERO && scale.is_finite() { Some(self * scale) } else { None }
        }
        fn normalize_and_length(self) -> (V, V::Number) {
            let x_axis = with(each(self, |_| V::Number::ZERO), 0, V::Number::ONE);
            self.try_normalize().map_or((x_axis, V::Number::ZERO), |unit| (unit, self.length()))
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
    let step = |(found, best): (usize, V::Number), at: usize| {
        if beats(vector[at], best) { (at, vector[at]) } else { (found, best) }
    };
    over(V::LEN, (0, vector[0]), step).0
}
