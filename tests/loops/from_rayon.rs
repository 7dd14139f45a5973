//! Loops as rayon's users write them.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(
    a_header_maps_its_items,
    extremes_are_written_with_if,
    an_if_cannot_start_from_nan
);

#[derive(Clone, Copy, Offload)]
struct Cell(usize);

#[offload]
fn a_header_maps_its_items() {
    let (mut out, weights, step) = (vec![0; 3], [1, 10, 100, 1000], 2);
    let scaled = weights.iter().map(|&w| w * step).skip(1);
    let expected = Vec::from_iter((0..4).rev().zip(scaled).map(|(i, w)| i * w));
    #[offload]
    for ((o, cell), w) in
        out.iter_mut().zip((0..4).map(Cell).rev()).zip(weights.iter().map(|&w| w * step).skip(1))
    {
        *o = cell.0 * w;
    }
    assert_eq!(out, expected);
}

#[offload]
fn extremes(x: &[f32], (mut least, mut most): (f32, f32)) -> (f32, f32) {
    #[offload(reduction(min: least), reduction(max: most))]
    for i in 0..x.len() {
        if x[i].abs() > most {
            most = x[i].abs();
        }
        if least >= x[i] {
            least = x[i];
        }
    }
    (least, most)
}

fn extremes_are_written_with_if() {
    let mut x = Vec::from_iter((0..1000).map(|i| ((i * 37 + 11) % 1000) as f32 - 600.0));
    x[0] = f32::NAN;
    assert_eq!(extremes(&x, (f32::INFINITY, 0.0)), (-600.0, 600.0));
    assert_eq!(extremes(&x, (-700.0, 800.0)), (-700.0, 800.0));
}

fn an_if_cannot_start_from_nan() {
    assert_panics(&["cannot start from NaN"], || extremes(&[1.0], (0.0, f32::NAN)));
}
