//! Rows, columns and other blocks of a matrix.
//!
//! A view cannot outlive a change of its matrix, so a copy serves as one. A mutable view is a [`Window`].

use std::ops::{AddAssign, DivAssign, MulAssign, SubAssign};

use nalgebra::{SMatrix, SVector};

use super::{Columns, at, matrix};
use crate::data::number::{Number, Primitive};
use crate::{Offload, foreign, offload};

/// `H` rows and `W` columns of a matrix, from a corner on.
#[derive(Offload)]
pub struct Window<'a, T: Primitive, const R: usize, const C: usize, const H: usize, const W: usize>
{
    whole: &'a mut SMatrix<T, R, C>,
    corner: (usize, usize),
}

#[offload]
fn check_fit((row, column): (usize, usize), room: (usize, usize), size: (usize, usize)) {
    let fits = |start: usize, room: usize, len: usize| len <= room && start <= room - len;
    assert!(
        fits(row, room.0, size.0) && fits(column, room.1, size.1),
        "Matrix slicing out of bounds."
    );
}

#[offload]
fn block<T: Primitive, const R: usize, const C: usize, const H: usize, const W: usize>(
    whole: &SMatrix<T, R, C>,
    corner: (usize, usize),
) -> SMatrix<T, H, W> {
    check_fit(corner, (R, C), (H, W));
    matrix(|r, c| at(whole, corner.0 + r, corner.1 + c))
}

#[offload]
fn window<T: Primitive, const R: usize, const C: usize, const H: usize, const W: usize>(
    whole: &mut SMatrix<T, R, C>,
    corner: (usize, usize),
) -> Window<'_, T, R, C, H, W> {
    check_fit(corner, (R, C), (H, W));
    Window { whole, corner }
}

/// Replaces each number by a function of it, its row and its column.
#[offload]
fn update<T: Primitive, const R: usize, const C: usize, const H: usize, const W: usize>(
    window: &mut Window<T, R, C, H, W>,
    f: impl Fn(T, usize, usize) -> T,
) {
    let (row, column) = window.corner;
    for c in 0..W {
        for r in 0..H {
            let number = &mut Columns::of_mut(window.whole).data[column + c][row + r];
            *number = f(*number, r, c);
        }
    }
}

foreign! {
    #![implement_offload]

    unsafe impl<T: Primitive, const R: usize, const C: usize> SMatrix<T, R, C> {
        fn column(&self, c: usize) -> SVector<T, R> { block(self, (0, c)) }
        fn row(&self, r: usize) -> SMatrix<T, 1, C> { block(self, (r, 0)) }
        #[own_result] fn column_iter(&self) -> impl DoubleEndedIterator<Item = SVector<T, R>> + ExactSizeIterator { (0..C).map(|c| self.column(c)) }
        #[own_result] fn row_iter(&self) -> impl DoubleEndedIterator<Item = SMatrix<T, 1, C>> + ExactSizeIterator { (0..R).map(|r| self.row(r)) }
        #[own_result] fn fixed_view<const H: usize, const W: usize>(&self, r: usize, c: usize) -> SMatrix<T, H, W> { block(self, (r, c)) }
        #[own_result] fn fixed_rows<const H: usize>(&self, r: usize) -> SMatrix<T, H, C> { block(self, (r, 0)) }
        #[own_result] fn fixed_columns<const W: usize>(&self, c: usize) -> SMatrix<T, R, W> { block(self, (0, c)) }

        fn column_mut(&mut self, c: usize) -> Window<'_, T, R, C, R, 1> { window(self, (0, c)) }
        fn row_mut(&mut self, r: usize) -> Window<'_, T, R, C, 1, C> { window(self, (r, 0)) }
        #[own_result] fn fixed_view_mut<const H: usize, const W: usize>(&mut self, r: usize, c: usize) -> Window<'_, T, R, C, H, W> { window(self, (r, c)) }
        #[own_result] fn fixed_rows_mut<const H: usize>(&mut self, r: usize) -> Window<'_, T, R, C, H, C> { window(self, (r, 0)) }
        #[own_result] fn fixed_columns_mut<const W: usize>(&mut self, c: usize) -> Window<'_, T, R, C, R, W> { window(self, (0, c)) }
    }
}

#[offload]
impl<T: Number, const R: usize, const C: usize, const H: usize, const W: usize>
    Window<'_, T, R, C, H, W>
{
    pub fn fill(&mut self, value: T) {
        update(self, |_, _, _| value);
    }

    pub fn copy_from(&mut self, other: &SMatrix<T, H, W>) {
        update(self, |_, r, c| at(other, r, c));
    }

    pub fn scale_mut(&mut self, factor: T) {
        update(self, |number, _, _| number * factor);
    }
}

macro_rules! assignments {
    ($($trait:ident $name:ident($right:ident: $ty:ty) |$number:ident, $r:pat_param, $c:pat_param| $new:expr;)*) => {$(
        #[offload]
        impl<T: Number, const R: usize, const C: usize, const H: usize, const W: usize> $trait<$ty> for Window<'_, T, R, C, H, W> {
            fn $name(&mut self, $right: $ty) { update(self, |$number, $r, $c| $new); }
        }
    )*};
}

assignments! {
    AddAssign add_assign(other: SMatrix<T, H, W>) |number, r, c| number + at(&other, r, c);
    SubAssign sub_assign(other: SMatrix<T, H, W>) |number, r, c| number - at(&other, r, c);
    MulAssign mul_assign(factor: T) |number, _, _| number * factor;
    DivAssign div_assign(divisor: T) |number, _, _| number / divisor;
}
