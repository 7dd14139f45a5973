//! Loops as rayon's users write them.

use offload::prelude::*;
use offload::random::Stream;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(
    a_header_maps_its_items,
    extremes_are_written_with_if,
    an_if_cannot_start_from_nan,
    a_team_compares_as_the_serial_loop_does,
    an_if_compares_the_result_of_a_call,
    an_if_whose_call_has_effects_is_refused,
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

#[offload]
fn a_team_compares_as_the_serial_loop_does() {
    let x = Vec::from_iter((0..900).map(|i| if i % 7 == 1 { f32::NAN } else { i as f32 }));
    let (mut rows, mut least) = ([f32::MIN, f32::NAN, 1e9], f32::MAX);
    #[offload(map(tofrom: rows), reduction(min: least))]
    for row in 0..3 {
        let mut most = rows[row];
        #[offload(team, reduction(max: most))]
        for &v in &x[300 * row..300 * (row + 1)] {
            if v > most {
                most = v;
            }
            if least > -v {
                least = -v;
            }
        }
        rows[row] = most;
    }
    assert_eq!((rows[0], rows[1].is_nan(), rows[2], least), (299.0, true, 1e9, -899.0));
}

#[offload]
fn spread(x: &[f32]) -> f32 {
    let mut sorted = [x[0], x[1], x[2]];
    sorted.sort_by(f32::total_cmp);
    sorted[2] - sorted.iter().copied().fold(f32::MAX, f32::min)
}

#[offload]
fn an_if_compares_the_result_of_a_call() {
    let x = Vec::from_iter((0..1000).map(|i| (i * i % 613) as f32));
    let (mut most, mut least) = (0.0, f32::MAX);
    #[offload(reduction(max: most))]
    for window in x.windows(3) {
        if spread(window) > most {
            most = spread(window);
        }
    }
    #[offload(target, map(tofrom: least))]
    {
        #[offload(team, reduction(min: least))]
        for i in 0..x.len() - 2 {
            if spread(&x[i..]) < least {
                least = spread(&x[i..]);
            }
        }
    }
    let spreads = || x.windows(3).map(spread);
    assert_eq!((most, least), (spreads().fold(0.0, f32::max), spreads().fold(f32::MAX, f32::min)));
}

#[offload]
fn an_if_whose_call_has_effects_is_refused() {
    let (mut most, mut tickets) = (0, Atomic::new(0u32));
    let message = ["computes its value again", "Compute it once"];
    assert_panics(&message, || {
        #[offload(reduction(max: most))]
        for i in 0..10 {
            let mut random = Stream::new(1, i);
            if random.next_u32() > most {
                most = random.next_u32();
            }
        }
    });
    assert_panics(&message, || {
        #[offload(reduction(max: most), map(tofrom: tickets))]
        for _ in 0..10 {
            if tickets.fetch_add(1) > most {
                most = tickets.fetch_add(1);
            }
        }
    });
}
