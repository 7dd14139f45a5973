//! `get` and `slice` in loops and on the host, and `Atomic`s that a loop only loads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::{add, assert_moves, sum};

on_every_device!(
    get_takes_every_index,
    get_sees_what_a_loop_wrote,
    a_loop_takes_parts,
    atomics_may_be_loaded_through_a_shared_borrow,
    the_host_may_store_while_a_loop_loads,
);

#[offload]
fn get_takes_every_index() {
    let line = Array::from_fn(4, |i| i + 1);
    let matrix = Array::from_fn([2, 3], |[row, column]| 10 * row + column + 1);
    let (view, mut found) = (line.view(), vec![[0; 5]; 6]);
    #[offload(map(from: found))]
    for i in 0..6 {
        found[i] = [
            line.get(i).map_or(0, |cell| *cell),
            view.get(1..i).map_or(9, |cells| cells.len()),
            line.get(i..).map_or(9, |cells| cells.iter().sum()),
            matrix.get([0, i]).copied().unwrap_or(0),
            matrix.get((i, 1)).copied().unwrap_or(0),
        ];
    }
    let expected = [
        [1, 9, 10, 1, 2],
        [2, 0, 9, 2, 12],
        [3, 1, 7, 3, 0],
        [4, 2, 4, 0, 0],
        [0, 3, 0, 0, 0],
        [0, 9, 9, 0, 0],
    ];
    assert_eq!(found, expected);
    assert_eq!((matrix.get((1, 2)), matrix.get([0, 3]), line.get(3..5)), (Some(&13), None, None));
}

fn get_sees_what_a_loop_wrote() {
    let mut cells = Array::from(vec![1; 3]);
    add(cells.view_mut(), 1);
    assert_moves(0, 0, || assert!(cells.get(3).is_none() && cells.get_mut(3).is_none()));
    assert_eq!(cells.get(2), Some(&2));
    *cells.view_mut().get_mut(0).unwrap() = 5;
    assert_eq!(sum(cells.view()), 9);
}

#[offload]
fn corner(rows: View<usize, 2>) -> usize {
    rows[[rows.shape()[0] - 1, 2]] + 100 * rows.len()
}

#[offload]
fn a_loop_takes_parts() {
    let (matrix, mut found) = (Array::from_fn([3, 3], |[row, column]| 10 * row + column), [0; 3]);
    let mut take = |count: usize| {
        #[offload(map(from: found))]
        for i in 0..3 {
            found[i] = corner(matrix.view().slice(i / 2..).slice(..count));
        }
    };
    assert_panics(&["range end index 3", "length 2"], || take(3));
    take(2);
    assert_eq!(found, [612, 612, 622]);
}

#[derive(Default, Offload)]
struct Progress {
    stage: Atomic<u8>,
    weights: Vec<(Atomic<f64>, u16)>,
}

#[offload]
fn total(counts: &Array<Atomic<u32>>, progress: &Progress) -> f64 {
    let mut sum = 0.0;
    #[offload(reduction(+: sum))]
    for (i, count) in counts.iter().enumerate() {
        let (weight, extra) = &progress.weights[i];
        sum += (count.load() + progress.stage.load() as u32) as f64 * weight.load() + *extra as f64;
    }
    sum
}

#[offload]
fn atomics_may_be_loaded_through_a_shared_borrow() {
    let weights = Vec::from_iter((0..4).map(|_| (Atomic::new(0.5), 1)));
    let (mut counts, progress) =
        (Array::<Atomic<u32>>::zeros(4), Progress { weights, ..Progress::default() });
    #[offload(map(tofrom: counts))]
    for i in 0..8 {
        counts[i % 4].fetch_add(1);
    }
    // Only the weights and the stage travel, and nothing comes back.
    assert_moves(4 * 16 + 1, 0, || assert_eq!(total(&counts, &progress), 8.0));
    let first = &counts[0];
    for stage in 1..3 {
        first.store(10 * stage);
        progress.stage.store(stage as u8);
        assert_eq!(total(&counts, &progress), f64::from(7 + 7 * stage));
    }
}

fn the_host_may_store_while_a_loop_loads() {
    let (counts, is_done) = (Array::<Atomic<u32>>::zeros(1), AtomicBool::new(false));
    let progress = Progress { weights: vec![(Atomic::new(1.0), 0)], ..Progress::default() };
    let seen = std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_done.load(Relaxed) {
                counts[0].fetch_xor(u32::MAX);
                std::thread::yield_now();
            }
        });
        let seen = std::panic::catch_unwind(|| [(); 50].map(|()| total(&counts, &progress)));
        is_done.store(true, Relaxed);
        seen.unwrap()
    });
    assert!(seen.iter().all(|&sum| sum == 0.0 || sum == f64::from(u32::MAX)), "{seen:?}");
}
