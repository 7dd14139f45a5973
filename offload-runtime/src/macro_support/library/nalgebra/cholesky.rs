//! Cholesky's factor of a symmetric, positive definite matrix.

use nalgebra::{ComplexField, SMatrix};

use super::matrices::add_column;
use super::{Cholesky, Columns, Root, matrix};
use crate::data::number::{InStandIns, IsFloat};
use crate::{foreign, offload};

/// Column by column, from the lower triangle. The upper one is left as it is.
#[offload]
#[allow(clippy::needless_range_loop, reason = "it works on two columns at once")]
fn factor<T: IsFloat, const N: usize>(mut m: [[T; N]; N]) -> Option<[[T; N]; N]> {
    for c in 0..N {
        for earlier in 0..c {
            for r in c..N {
                m[c][r] += -m[earlier][c] * m[earlier][r];
            }
        }
        m[c][c] = (m[c][c] > T::ZERO).then_some(m[c][c].sqrt())?;
        for r in c + 1..N {
            m[c][r] /= m[c][c];
        }
    }
    Some(m)
}

#[offload]
fn solved<T: IsFloat, const N: usize, const C: usize>(
    lower: &[[T; N]; N],
    mut all: SMatrix<T, N, C>,
) -> SMatrix<T, N, C> {
    for column in &mut Columns::of_mut(&mut all).data {
        for k in 0..N {
            column[k] /= lower[k][k];
            (k + 1..N).for_each(|r| column[r] += -column[k] * lower[k][r]);
        }
        for k in (0..N).rev() {
            let known = add_column(T::ZERO, N - 1 - k, |r| lower[k][k + 1 + r] * column[k + 1 + r]);
            column[k] = (column[k] - known) / lower[k][k];
        }
    }
    all
}

foreign! {
    #![implement_offload]

    unsafe impl<T: IsFloat + ComplexField, const N: usize> SMatrix<T, N, N> {
        fn cholesky(self) -> Option<Cholesky<T, N>> { Some(Root { lower: factor(Columns::of(&self).data)? }.build()) }
    }

    unsafe impl<T: IsFloat + ComplexField, const N: usize> Cholesky<T, N> {
        fn l(&self) -> SMatrix<T, N, N> { matrix(|r, c| if r < c { T::ZERO } else { Root::of(self).lower[c][r] }) }
        fn solve<const C: usize>(&self, right: &SMatrix<T, N, C>) -> SMatrix<T, N, C> { solved(&Root::of(self).lower, *right) }
        fn inverse(&self) -> SMatrix<T, N, N> { solved(&Root::of(self).lower, matrix(|r, c| if r == c { T::ONE } else { T::ZERO })) }
        fn determinant(&self) -> T { let root = (0..N).fold(T::ONE, |product, k| product * Root::of(self).lower[k][k]); root * root }
    }
}
