//! The `ndarray` feature.

use ndarray::{Array1, Array2, Array3, ArrayView2, ArrayViewMut2, Axis, array, s};
use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::assert_moves;

on_every_device!(
    views_map_and_index,
    other_orders_are_refused,
    rows_in_headers_and_bodies,
    owned_arrays_in_structs_and_regions
);

#[offload]
fn transpose(from: ArrayView2<i32>, mut to: ArrayViewMut2<i32>) {
    #[offload(map(tofrom: to))]
    for i in 0..from.nrows() {
        for j in 0..to.nrows().min(from.shape()[1]) {
            to[(j, i)] = from[[i, j]];
        }
    }
}

fn views_map_and_index() {
    let (from, mut to) = (array![[0, 0, 0], [1, 2, 3], [4, 5, 6]], Array2::zeros((4, 2)));
    assert_moves(24, 24, || transpose(from.slice(s![1.., ..]), to.slice_mut(s![1.., ..])));
    assert_eq!(to, array![[0, 0], [1, 4], [2, 5], [3, 6]]);
    assert_panics(&["the len is 2 but the index is 2"], || transpose(from.view(), to.view_mut()));
}

fn other_orders_are_refused() {
    let (from, mut to) = (Array2::ones((2, 2)), Array2::zeros((2, 4)));
    for view in [from.t(), from.slice(s![..;-1, ..]), from.slice(s![.., ..1])] {
        assert_panics(&["`from`", "row-major", "as_standard_layout"], || {
            transpose(view, to.view_mut())
        });
    }
    assert_panics(&["`to`", "row-major"], || transpose(from.view(), to.slice_mut(s![.., ..;2])));
    assert_eq!(to.sum(), 0);
}

#[offload]
fn standardise(row: &mut ndarray::ArrayViewMut1<f32>) {
    let mean = row.mean().unwrap();
    *row -= mean;
    *row += 0.5;
    *row *= 3.0;
    let length = row.dot(row).sqrt();
    *row /= length;
    row.map_inplace(|cell| *cell = cell.abs());
}

#[offload]
fn normalise_rows(from: ArrayView2<f32>, to: &mut Array2<f32>) {
    #[offload]
    for (mut scaled, row) in to.rows_mut().into_iter().zip(from.rows()) {
        let total = row.sum();
        scaled.iter_mut().zip(row.iter()).for_each(|(scaled, cell)| *scaled = cell / total);
    }
}

#[offload]
fn rows_in_headers_and_bodies() {
    let from = Array2::from_shape_fn((5, 21), |(i, j)| 0.1 + (i * j) as f32 / 7.0);
    let (mut to, mut expected) = (Array2::zeros((5, 21)), from.clone());
    normalise_rows(from.view(), &mut to);
    expected.rows_mut().into_iter().for_each(|mut row| row /= row.sum());
    assert_eq!(to, expected);
    #[offload]
    for (i, mut row) in to.axis_iter_mut(Axis(0)).enumerate() {
        row.fill(from.row(i).iter().copied().fold(0.0, f32::max));
        row.mapv_inplace(|cell| 2.0 * cell);
        row[i] = from.dim().1 as f32;
    }
    assert_eq!((to[[3, 3]], to[[3, 4]]), (21.0, 2.0 * from[[3, 20]]));
    (to, expected) = (from.clone(), from.clone());
    #[offload]
    for mut row in to.outer_iter_mut() {
        standardise(&mut row);
    }
    expected.outer_iter_mut().for_each(|mut row| standardise(&mut row));
    assert_eq!(to, expected);
    let mut cells = 0;
    #[offload(reduction(+: cells))]
    for row in from.outer_iter() {
        cells += row.len();
    }
    assert_eq!(cells, 105);
    assert_panics(&["row-major"], || normalise_rows(from.t(), &mut to));
    assert_panics(&["row-major"], || normalise_rows(from.view(), &mut to.clone().reversed_axes()));
}

#[derive(Offload)]
struct Medium<T> {
    speed: Array3<T>,
}

#[offload]
impl<T: Real> Medium<T> {
    fn at_depth(&self, depth: usize) -> T {
        self.speed[[1, 0, depth]]
    }
}

#[offload]
fn owned_arrays_in_structs_and_regions() {
    let medium = Medium { speed: Array3::from_shape_fn((2, 1, 4), |(x, _, z)| (x * z) as f64) };
    let mut distance = Array1::<f64>::zeros(4);
    assert_moves(64 + 32, 32, || {
        #[offload(data, map(to: medium), map(tofrom: distance))]
        for _ in 0..10 {
            #[offload]
            for (depth, distance) in distance.iter_mut().enumerate() {
                *distance += medium.at_depth(depth);
            }
        }
    });
    assert_eq!(distance, array![0.0, 10.0, 20.0, 30.0]);
}

#[test]
fn conversions_keep_the_memory() {
    let theirs = array![[1, 2, 3], [4, 5, 6]];
    let address = theirs.as_ptr();
    let ours = Array::from(theirs);
    assert_eq!((ours.shape(), ours[[1, 0]], ours.as_slice().as_ptr()), ([2, 3], 4, address));
    let theirs = Array2::from(ours);
    assert_eq!((theirs.dim(), theirs.as_ptr()), ((2, 3), address));
    assert_eq!(Array::from(theirs.clone().reversed_axes()).as_slice(), [1, 4, 2, 5, 3, 6]);
    assert_eq!(Array::from(theirs.slice_move(s![1.., ..])).as_slice(), [4, 5, 6]);
}
