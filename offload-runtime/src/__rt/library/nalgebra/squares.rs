//! Square matrices.

use nalgebra::{SMatrix, SVector};

use crate::data::number::Primitive;

offload_macros::device_library! {
    impl<T: Primitive, const N: usize> SquareMatrices for SMatrix<T, N, N> as SMatrix {
        #[typed] fn from_diagonal(diagonal: &SVector<T, N>) -> SMatrix<T, N, N> {
            intrinsic::zeroed().like(|r, c| if r == c { diagonal.at(r, 0) } else { diagonal.number(0) })
        }
        fn diagonal(&self) -> SVector<T, N> { intrinsic::matrix(self.nrows(), 1, |r, _| self.at(r, r)) }
        fn trace(&self) -> T { self.diagonal().sum() }
        fn determinant(&self) -> T {
            if intrinsic::has_shape(self, 1, 1) { return self.at(0, 0); }
            if intrinsic::has_shape(self, 2, 2) { return self.minor(0, 1, 0, 1); }
            if !intrinsic::has_shape(self, 3, 3) { return self.determinant_by_elimination(); }
            self.at(0, 0) * self.minor(1, 2, 1, 2) - self.at(0, 1) * self.minor(1, 2, 0, 2) + self.at(0, 2) * self.minor(1, 2, 0, 1)
        }
        fn try_inverse(self) -> Option<SMatrix<T, N, N>> {
            if intrinsic::has_shape(self, 4, 4) {
                let adjugate = self.like(|r, c| self.cofactor_of_four(c, r));
                let term = |k| self.at(k, 0) * adjugate.at(0, k);
                let determinant = term(0) + term(1) + term(2) + term(3);
                return (determinant != 0).then(|| adjugate * (1 / determinant));
            }
            let (adjugate, determinant) = (self.like(|r, c| self.cofactor(c, r)), self.determinant());
            (determinant != 0).then(|| adjugate / determinant)
        }
    }

    impl SMatrix {
        // Of rows `a` and `b`, and columns `c` and `d`.
        fn minor(&self, a: usize, b: usize, c: usize, d: usize) { self.at(a, c) * self.at(b, d) - self.at(b, c) * self.at(a, d) }
        fn cofactor(&self, r: usize, c: usize) {
            if intrinsic::has_shape(self, 1, 1) { return self.number(1); }
            if intrinsic::has_shape(self, 2, 2) { return if r == c { self.at(1 - r, 1 - c) } else { -self.at(c, r) }; }
            if !intrinsic::has_shape(self, 3, 3) { intrinsic::unsupported("`try_inverse` of a matrix larger than 4 by 4"); }
            // The two forms differ in the sign of a zero.
            if r == 0 && c == 1 { -self.minor(1, 2, 0, 2) } else { self.minor((r + 1) % 3, (r + 2) % 3, (c + 1) % 3, (c + 2) % 3) }
        }
        fn cofactor_of_four(&self, r: usize, c: usize) {
            let rest = |i, j| self.at(i + (i >= r) as usize, j + (j >= c) as usize);
            let term = |a, b, d, e, f| { let product = rest(0, a) * rest(b, d) * rest(e, f); if (r + c) % 2 == 0 { product } else { -product } };
            term(0, 1, 1, 2, 2) - term(0, 2, 1, 1, 2) - term(1, 1, 0, 2, 2) + term(1, 2, 0, 1, 2) + term(2, 1, 0, 2, 1) - term(2, 2, 0, 1, 1)
        }
        // Gauss's, with the first of the largest numbers in each column as its pivot.
        fn determinant_by_elimination(&self) {
            let (mut m, mut product, mut sign, n) = (*self, self.number(1), self.number(1), self.nrows());
            for k in 0..n {
                let mut pivot = k;
                for r in k + 1..n { if m.at(r, k).abs() > m.at(pivot, k).abs() { pivot = r; } }
                if m.at(pivot, k) != 0 {
                    if pivot != k {
                        sign = -sign;
                        for c in k..n { m.data[c].swap(k, pivot); }
                    }
                    let scale = 1 / m.at(k, k);
                    for r in k + 1..n {
                        let factor = m.at(r, k) * scale;
                        for c in k + 1..n { m.data[c][r] = -m.at(k, c) * factor + m.at(r, c); }
                    }
                }
                product = product * m.at(k, k);
            }
            product * sign
        }
    }
}
