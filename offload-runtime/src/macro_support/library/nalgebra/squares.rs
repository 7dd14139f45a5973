//! Square matrices.

use nalgebra::{ComplexField, Const, DimMin, SMatrix, SVector};

use super::{Columns, Factors, Lu, at, matrix};
use crate::data::number::{InStandIns, IsFloat, Number};
use crate::{foreign, offload};

foreign! {
    #![implement_offload]

    unsafe impl<T: Number, const N: usize> SMatrix<T, N, N> {
        fn from_diagonal(diagonal: &SVector<T, N>) -> Self { matrix(|r, c| if r == c { at(diagonal, r, 0) } else { T::__ZERO }) }
        fn from_diagonal_element(value: T) -> Self { matrix(|r, c| if r == c { value } else { T::__ZERO }) }
        fn diagonal(&self) -> SVector<T, N> { matrix(|r, _| at(self, r, r)) }
        fn trace(&self) -> T { self.diagonal().sum() }
    }

    unsafe impl<T: IsFloat, const N: usize> SMatrix<T, N, N> {
        fn determinant(&self) -> T {
            if const { N == 1 } { return at(self, 0, 0); }
            if const { N == 2 } { return minor(self, 0, 1, 0, 1); }
            if const { N == 3 } {
                return at(self, 0, 0) * minor(self, 1, 2, 1, 2) - at(self, 0, 1) * minor(self, 1, 2, 0, 2) + at(self, 0, 2) * minor(self, 1, 2, 0, 1);
            }
            let (mut m, mut sign) = (Columns::of(self).data, T::ONE);
            eliminate(&mut m, |_, _| sign = -sign);
            (0..N).fold(T::ONE, |product, k| product * m[k][k]) * sign
        }
        fn try_inverse(self) -> Option<Self> {
            if const { N > 4 } {
                let (factors, rows) = factorised(&self);
                return solved(&factors, &rows, |r, c| if r == c { T::ONE } else { T::ZERO });
            }
            if const { N == 4 } {
                let adjugate: Self = matrix(|r, c| cofactor_of_four(&self, c, r));
                let term = |k| at(&self, k, 0) * at(&adjugate, 0, k);
                let determinant = term(0) + term(1) + term(2) + term(3);
                return if determinant == T::ZERO { None } else { Some(adjugate * (T::ONE / determinant)) };
            }
            let (adjugate, determinant): (Self, T) = (matrix(|r, c| cofactor(&self, c, r)), self.determinant());
            if determinant == T::ZERO { None } else { Some(adjugate / determinant) }
        }
    }

    unsafe impl<T: IsFloat + ComplexField, const N: usize> SMatrix<T, N, N> where Const<N>: DimMin<Const<N>, Output = Const<N>> {
        fn lu(self) -> Lu<T, N> { let (factors, rows) = factorised(&self); Factors { factors, rows }.build() }
    }

    unsafe impl<T: IsFloat + ComplexField, const N: usize> Lu<T, N> where Const<N>: DimMin<Const<N>, Output = Const<N>> {
        fn solve<const C: usize>(&self, right: &SMatrix<T, N, C>) -> Option<SMatrix<T, N, C>> {
            let Factors { factors, rows } = Factors::of(self);
            solved(factors, rows, |r, c| at(right, r, c))
        }
    }
}

/// Of rows `a` and `b`, and columns `c` and `d`.
#[offload]
fn minor<T: IsFloat, const N: usize>(
    m: &SMatrix<T, N, N>,
    a: usize,
    b: usize,
    c: usize,
    d: usize,
) -> T {
    at(m, a, c) * at(m, b, d) - at(m, b, c) * at(m, a, d)
}

/// Up to 3 by 3.
#[offload]
fn cofactor<T: IsFloat, const N: usize>(m: &SMatrix<T, N, N>, r: usize, c: usize) -> T {
    if const { N == 1 } {
        return T::ONE;
    }
    if const { N == 2 } {
        return if r == c { at(m, 1 - r, 1 - c) } else { -at(m, c, r) };
    }
    // The two forms differ in the sign of a zero.
    if r == 0 && c == 1 {
        return -minor(m, 1, 2, 0, 2);
    }
    minor(m, (r + 1) % 3, (r + 2) % 3, (c + 1) % 3, (c + 2) % 3)
}

#[offload]
fn cofactor_of_four<T: IsFloat, const N: usize>(m: &SMatrix<T, N, N>, r: usize, c: usize) -> T {
    let rest = |i: usize, j: usize| at(m, i + (i >= r) as usize, j + (j >= c) as usize);
    let term = |a, b, d, e, f| {
        let product = rest(0, a) * rest(b, d) * rest(e, f);
        if (r + c).is_multiple_of(2) { product } else { -product }
    };
    term(0, 1, 1, 2, 2) - term(0, 2, 1, 1, 2) - term(1, 1, 0, 2, 2)
        + term(1, 2, 0, 1, 2)
        + term(2, 1, 0, 2, 1)
        - term(2, 2, 0, 1, 1)
}

/// Gauss's, with the first of the largest numbers in each column as its pivot. It leaves the factors
/// below the diagonal, and reports each exchange of two rows.
#[offload]
#[allow(clippy::needless_range_loop, reason = "it works on two columns at once")]
fn eliminate<T: IsFloat, const N: usize>(
    m: &mut [[T; N]; N],
    mut exchanged: impl FnMut(usize, usize),
) {
    for k in 0..N {
        let larger =
            |best: usize, r: usize| if m[k][r].abs() > m[k][best].abs() { r } else { best };
        let pivot = (k + 1..N).fold(k, larger);
        if m[k][pivot] == T::ZERO {
            continue;
        }
        if pivot != k {
            exchanged(k, pivot);
            m.iter_mut().for_each(|column| column.swap(k, pivot));
        }
        let scale = T::ONE / m[k][k];
        for r in k + 1..N {
            m[k][r] *= scale;
            for c in k + 1..N {
                m[c][r] += -m[c][k] * m[k][r];
            }
        }
    }
}

/// The factors, and where each of their rows came from.
#[offload]
fn factorised<T: IsFloat, const N: usize>(m: &SMatrix<T, N, N>) -> ([[T; N]; N], [usize; N]) {
    let (mut factors, mut rows) = (Columns::of(m).data, std::array::from_fn(|r| r));
    eliminate(&mut factors, |a, b| rows.swap(a, b));
    (factors, rows)
}

#[offload]
fn solved<T: IsFloat, const N: usize, const C: usize>(
    m: &[[T; N]; N],
    rows: &[usize; N],
    right: impl Fn(usize, usize) -> T,
) -> Option<SMatrix<T, N, C>> {
    if (0..N).any(|k| m[k][k] == T::ZERO) {
        return None;
    }
    let mut all: SMatrix<T, N, C> = matrix(|r, c| right(rows[r], c));
    for column in &mut Columns::of_mut(&mut all).data {
        for k in 0..N {
            (k + 1..N).for_each(|r| column[r] += -column[k] * m[k][r]);
        }
        for k in (0..N).rev() {
            column[k] /= m[k][k];
            (0..k).for_each(|r| column[r] += -column[k] * m[k][r]);
        }
    }
    Some(all)
}
