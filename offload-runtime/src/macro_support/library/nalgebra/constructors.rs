//! `new`, which takes its numbers row by row, so that each size has its own.

use nalgebra::{Point, SMatrix};

use super::Columns;
use crate::data::number::Primitive;
use crate::foreign;

macro_rules! matrices {
    ($($rows:literal x $columns:literal: $($number:ident)* => $data:expr;)*) => {
        foreign! {
            #![implement_offload]
            $(unsafe impl<T: Primitive> SMatrix<T, $rows, $columns> { fn new($($number: T),*) -> Self { Columns { data: $data }.build() } })*
        }
    };
}

matrices! {
    1 x 1: x => [[x]];
    2 x 1: x y => [[x, y]];
    3 x 1: x y z => [[x, y, z]];
    4 x 1: x y z w => [[x, y, z, w]];
    5 x 1: x y z w a => [[x, y, z, w, a]];
    6 x 1: x y z w a b => [[x, y, z, w, a, b]];
    1 x 2: x y => [[x], [y]];
    1 x 3: x y z => [[x], [y], [z]];
    1 x 4: x y z w => [[x], [y], [z], [w]];
    2 x 2: a b c d => [[a, c], [b, d]];
    2 x 3: a b c d e f => [[a, d], [b, e], [c, f]];
    3 x 2: a b c d e f => [[a, c, e], [b, d, f]];
    3 x 3: a b c d e f g h i => [[a, d, g], [b, e, h], [c, f, i]];
    2 x 4: a b c d e f g h => [[a, e], [b, f], [c, g], [d, h]];
    3 x 4: a b c d e f g h i j k l => [[a, e, i], [b, f, j], [c, g, k], [d, h, l]];
    4 x 4: a b c d e f g h i j k l m n o p => [[a, e, i, m], [b, f, j, n], [c, g, k, o], [d, h, l, p]];
}

macro_rules! points {
    ($($len:literal: $($number:ident)*;)*) => {
        foreign! {
            #![implement_offload]
            $(unsafe impl<T: Primitive> Point<T, $len> {
                fn new($($number: T),*) -> Self { Point { coords: Columns { data: [[$($number),*]] }.build() } }
            })*
        }
    };
}

points! {
    2: x y;
    3: x y z;
    4: x y z w;
}
