//! Reductions into a cell or a range of a buffer that the loop also uses, or that is on the device.

use offload::prelude::*;
use offload::tools::Diff;
use offload_tests::{assert_panics, on_every_device};

use crate::{add, assert_moves, sum};

on_every_device!(
    the_next_loop_sees_the_sum,
    other_cells_may_be_written,
    a_row_is_reduced_and_another_read,
    a_cell_of_a_part_is_reduced,
    cells_of_a_regions_variables,
    a_sum_stays_with_the_bits_of_a_scalar,
    a_regions_fixed_array_keeps_its_sums,
    a_cell_out_of_bounds_panics,
);

#[offload]
fn the_next_loop_sees_the_sum() {
    for is_there in [false, true] {
        let mut sums = Array::from(vec![4, 0]);
        if is_there {
            add(sums.view_mut(), 0);
        }
        #[offload(reduction(+: sums[1]))]
        for _ in 0..4 {
            sums[1] += sums[0];
        }
        assert_eq!((sum(sums.view()), sums[1]), (20, 16));
    }
}

/// Cell 3 becomes the sum of 0, 1 and 2, and the cells before it grow by 10.
macro_rules! sum_beside_writes {
    ($($name:ident: $ty:ty),*) => {$(
        #[offload]
        fn $name(cells: &mut $ty) {
            #[offload(reduction(+: cells[3]), map(tofrom: cells))]
            for i in 0..3 {
                cells[3] += i as i32;
                cells[i] += 10;
            }
        }
    )*};
}

sum_beside_writes!(in_array: Array<i32>, in_slice: [i32], inline: [i32; 4]);

fn other_cells_may_be_written() {
    let (mut resident, mut plain, mut fixed) = (Array::from(vec![1; 4]), vec![1; 4], [1; 4]);
    in_array(&mut resident);
    in_slice(&mut plain);
    inline(&mut fixed);
    assert_eq!(sum(resident.view()), 37);
    assert_eq!([resident.as_slice(), &plain, &fixed], [[11, 11, 11, 4]; 3]);
}

#[offload]
fn a_row_is_reduced_and_another_read() {
    // The wide rows are too large for a thread to keep in its registers.
    let (mut narrow, mut wide) = (Array::from(vec![[1; 2]; 2]), Array::from(vec![[1; 100]; 2]));
    let mut seen = 0;
    #[offload(reduction(+: narrow[1], wide[1]))]
    for i in 0..4 {
        narrow[1][i % 2] += narrow[0][0];
        wide[1][i % 2] += wide[0][0];
    }
    #[offload(reduction(+: seen))]
    for i in 0..2 {
        seen += narrow[1][i] + 10 * wide[1][i];
    }
    assert_eq!((seen, narrow[1][0], wide[1][1]), (66, 3, 3));
}

#[offload]
fn a_cell_of_a_part_is_reduced() {
    let mut all = Array::from(vec![1; 6]);
    add(all.view_mut(), 1);
    let mut part = all.slice_mut(2..4);
    #[offload(reduction(max: part[1]))]
    for i in 0..5 {
        part[1] = part[1].max(part[0] * i);
    }
    assert_eq!((sum(all.view()), all[3]), (18, 8));
}

#[derive(Offload)]
struct Solver {
    x: Vec<i32>,
    sums: Vec<i32>,
    rows: Vec<Vec<i32>>,
}

#[offload]
fn cells_of_a_regions_variables() {
    let mut solver = Solver { x: vec![1; 100], sums: vec![2, 0], rows: vec![vec![1; 2]; 6] };
    #[offload(data, map(tofrom: solver))]
    for step in 1..=2 {
        add(solver.x.view_mut(), 1);
        add(solver.sums.view_mut(), 1);
        assert_moves(0, 0, || {
            #[offload(reduction(+: solver.sums[1]))]
            for i in 0..solver.x.len() {
                solver.sums[1] += solver.sums[0] * solver.x[i];
            }
        });
        assert_eq!(sum(solver.sums.view()), [604, 1806][step - 1]);
        #[offload(map(tofrom: solver.rows))]
        for k in 0..6 {
            solver.rows[k][0] += 1;
        }
        #[offload(reduction(+: solver.rows[5]))]
        for k in 0..5 {
            solver.rows[5][1] += solver.rows[k][0];
        }
    }
    assert_eq!((solver.sums, &solver.rows[5]), (vec![4, 1802], &vec![3, 26]));
}

#[offload]
fn normalise(x: &mut Array<f32>, mut squares: ViewMut<f32, 2>, most: &mut Array<(f32, usize)>) {
    #[offload(reduction(+: squares[[1, 0]]), reduction(maxloc: most[1]), nowait)]
    for i in 0..x.len() {
        squares[[1, 0]] += x[i] * x[i];
        if x[i] > most[1].0 {
            most[1] = (x[i], i);
        }
    }
    #[offload(map(tofrom: x), present(x, squares), nowait)]
    for i in 0..x.len() {
        x[i] /= squares[[1, 0]];
    }
}

#[offload]
fn a_sum_stays_with_the_bits_of_a_scalar() {
    let wave = |k: usize| (k as f32 * 0.7).sin() + if k == 77 { 2.0 } else { 0.0 };
    let (mut x, mut scalar, mut best) = (Array::from_fn(3000, wave), 0.0, (0.0, 0));
    #[offload(reduction(+: scalar), reduction(maxloc: best))]
    for i in 0..x.len() {
        scalar += x[i] * x[i];
        if x[i] > best.0 {
            best = (x[i], i);
        }
    }
    let (mut squares, mut most) = (Array::zeros([2, 2]), Array::from(vec![(0.0, 0); 2]));
    assert_moves(32, 0, || normalise(&mut x, squares.view_mut(), &mut most));
    assert_eq!((squares.as_slice(), most[1]), (&[0.0, 0.0, scalar, 0.0][..], best));
    assert_eq!((x[5], best.1), (wave(5) / scalar, 77));
    let diff = Diff::between(Device::current(), Device::emu().unwrap());
    diff.run(|| normalise(&mut x, squares.view_mut(), &mut most)).assert_clean();
    assert!((squares[[1, 0]] - scalar - 1.0 / scalar).abs() < 2e-4);
}

#[offload]
fn a_regions_fixed_array_keeps_its_sums() {
    let mut sums = [1; 4];
    assert_moves(16, 16, || {
        #[offload(data, map(tofrom: sums))]
        for k in 1..4 {
            #[offload(reduction(+: sums[k]), nowait)]
            for _ in 0..10 {
                sums[k] += sums[k - 1];
            }
        }
    });
    assert_eq!(sums, [1, 11, 111, 1111]);
}

#[offload]
fn a_cell_out_of_bounds_panics() {
    let (mut sums, k) = (Array::from(vec![0; 2]), 2);
    assert_panics(&["the len is 2 but the index is 2"], || {
        #[offload(reduction(+: sums[k]))]
        for i in 0..3 {
            sums[k] += i;
        }
    });
}
