//! When two floats count as equal.

use approx::{relative_eq, ulps_eq};

use crate::ir::Scalar;

/// How far apart two floats may be. They agree if they meet any one of the bounds, or are both NaN.
/// Other types are always compared exactly.
///
/// ```
/// let tolerance = offload::tools::Tolerance::exact().relative(1e-6).ulps(4);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Tolerance {
    absolute: f64,
    relative: f64,
    ulps: u32,
}

impl Tolerance {
    /// Only equal values agree.
    pub const fn exact() -> Tolerance {
        Tolerance { absolute: 0.0, relative: 0.0, ulps: 0 }
    }

    /// Also accepts a distance up to `bound`.
    pub const fn absolute(self, bound: f64) -> Tolerance {
        Tolerance { absolute: bound, ..self }
    }

    /// Also accepts a distance up to `bound` times the larger value.
    pub const fn relative(self, bound: f64) -> Tolerance {
        Tolerance { relative: bound, ..self }
    }

    /// Also accepts up to `bound` steps from one float to the other.
    pub const fn ulps(self, bound: u32) -> Tolerance {
        Tolerance { ulps: bound, ..self }
    }

    /// For a value that rounding errors elsewhere can move by `distance`, and by a last bit or two.
    pub(super) fn widened(self, scalar: Scalar, distance: f64) -> Tolerance {
        self.absolute(self.absolute + distance).relative(self.relative + 4.0 * epsilon(scalar))
    }

    /// The values are of the float type `scalar`.
    pub(super) fn accepts(self, scalar: Scalar, a: f64, b: f64) -> bool {
        let is_near = match scalar {
            Scalar::F32 => ulps_eq!(a as f32, b as f32, epsilon = 0.0, max_ulps = self.ulps),
            _ => ulps_eq!(a, b, epsilon = 0.0, max_ulps = self.ulps),
        };
        is_near
            || (a.is_nan() && b.is_nan())
            || relative_eq!(a, b, epsilon = self.absolute, max_relative = self.relative)
    }
}

/// The distance from 1 to the next float of this type.
pub fn epsilon(scalar: Scalar) -> f64 {
    if scalar == Scalar::F32 { f32::EPSILON.into() } else { f64::EPSILON }
}
