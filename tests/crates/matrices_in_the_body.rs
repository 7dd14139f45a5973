//! What offloaded code can do with a matrix of `ndarray`, beside indexing it.

use ndarray::{Array2, Array3, ArrayViewMut1};
use offload::prelude::*;

offload_tests::on_every_device!(rows_and_shapes);

#[offload]
fn fill(mut row: ArrayViewMut1<f32>, weights: &Array2<f32>, volume: &Array3<u8>) {
    let (depth, height, width) = volume.dim();
    for ((at, cell), own) in row.indexed_iter_mut().zip(weights.outer_iter()) {
        *cell += own.fold(at as f32, |total, weight| 0.5 * total + weight);
    }
    for own in weights.view().rows() {
        row[0] += own.indexed_iter().map(|(at, weight)| at as f32 * weight).sum::<f32>();
    }
    row[2] += weights.get((1, row[0] as usize % 7)).or(weights.get([2, 1])).unwrap()
        + row.get(3).unwrap_or(&0.5);
    row[1] += (100 * depth + 10 * height + width + weights.dim().1) as f32;
}

#[offload]
fn rows_and_shapes() {
    let weights = Array2::from_shape_fn((3, 5), |(r, c)| (r * c + c) as f32);
    let volume = Array3::zeros((2, 3, 4));
    let mut table = Array2::from_shape_fn((6, 3), |(r, c)| (r + 2 * c) as f32);
    let mut expected = table.clone();
    #[offload]
    for row in table.rows_mut() {
        fill(row, &weights, &volume);
    }
    expected.rows_mut().into_iter().for_each(|row| fill(row, &weights, &volume));
    assert_eq!(table, expected);
}
