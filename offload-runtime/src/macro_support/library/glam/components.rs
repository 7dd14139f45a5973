//! What lets one body serve the vectors of every size and number type.

use std::ops::{Add, Div, Index, Mul, Sub};

use crate::__rt::functions::as_number;
use crate::data::number::Number;
use crate::{Int, Offload, Real, offload};

#[offload]
pub trait Vector:
    Offload
    + Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Mul<<Self as Vector>::Number, Output = Self>
    + Div<<Self as Vector>::Number, Output = Self>
    + Index<usize, Output = <Self as Vector>::Number>
{
    type Number: Number;
    /// What its swizzles give.
    type Two: Vector<Number = Self::Number>;
    type Three: Vector<Number = Self::Number>;
    type Four: Vector<Number = Self::Number>;
    /// What its comparisons give.
    type Mask: Mask;

    const LEN: usize;

    /// It is one SIMD register on the host, so glam takes its components in another order.
    const IS_PACKED: bool;

    fn of(component: impl FnMut(usize) -> Self::Number) -> Self;
    fn zip(self, other: Self, f: impl FnMut(Self::Number, Self::Number) -> Self::Number) -> Self;
}

#[offload]
pub trait Mask: Offload + Copy {
    const LEN: usize;

    fn of(lane: impl FnMut(usize) -> bool) -> Self;
    fn lane(self, at: usize) -> bool;
}

pub trait OfSize<const N: usize>: Vector {}
pub trait HasZ: Vector {}

/// It is not packed.
pub trait Loose: Vector {}

pub trait FloatVector: Vector<Number: Real> {}
pub trait IntVector: Vector<Number: Int> {}

impl<V: Vector<Number: Real>> FloatVector for V {}
impl<V: Vector<Number: Int>> IntVector for V {}

#[offload]
pub fn each<V: Vector>(vector: V, mut f: impl FnMut(V::Number) -> V::Number) -> V {
    vector.zip(vector, |a, _| f(a))
}

/// The first components, each by `as`.
#[offload]
pub fn converted<V: Vector, W: Vector>(vector: V) -> W {
    W::of(|at| as_number::<V::Number, W::Number>(vector[at]))
}

#[offload]
pub fn extended<V: Vector, W: Vector<Number = V::Number>>(vector: V, last: V::Number) -> W {
    W::of(|at| if at < V::LEN { vector[at] } else { last })
}

/// Over the positions up to `len`, with no loop.
#[offload]
pub fn over<T>(len: usize, start: T, mut f: impl FnMut(T, usize) -> T) -> T {
    let total = f(start, 0);
    let total = f(total, 1);
    let total = if len > 2 { f(total, 2) } else { total };
    if len > 3 { f(total, 3) } else { total }
}

/// From the first component to the last.
#[offload]
pub fn reduce<V: Vector>(v: V, f: impl Fn(V::Number, V::Number) -> V::Number) -> V::Number {
    over(V::LEN, v[0], |total, at| if at == 0 { total } else { f(total, v[at]) })
}

/// For four components, the first with the second or else the third, and the other two.
#[offload]
pub fn in_pairs<V: Vector>(
    v: V,
    is_crossed: bool,
    f: impl Fn(V::Number, V::Number) -> V::Number,
) -> V::Number {
    if V::LEN < 4 {
        reduce(v, f)
    } else if is_crossed {
        f(f(v[0], v[2]), f(v[1], v[3]))
    } else {
        f(f(v[0], v[1]), f(v[2], v[3]))
    }
}

/// The angle of a cosine that may be a little out of range. For an `f32` glam has the polynomial
/// of Abramowitz and Stegun, 4.4.46.
#[offload]
pub fn arc<T: Real>(cosine: T) -> T {
    const TERMS: [f64; 8] = [
        -0.0012624911,
        0.0066700901,
        -0.0170881256,
        0.0308918810,
        -0.0501743046,
        0.0889789874,
        -0.2145988016,
        1.5707963050,
    ];
    if const { size_of::<T>() == 8 } {
        return cosine.clamp(-T::ONE, T::ONE).acos();
    }
    let size = if cosine.abs() > T::ONE { T::ONE } else { cosine.abs() };
    let terms: [T; 8] = std::array::from_fn(|at| T::from_f64(TERMS[at]));
    let [first, rest @ ..] = terms;
    let angle = rest.iter().fold(first, |sum, &term| sum * size + term) * (T::ONE - size).sqrt();
    if cosine >= T::ZERO { angle } else { T::PI - angle }
}
