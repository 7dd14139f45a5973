//! A `team` loop on the CPU reaches the variables around it through copies of their headers. These run
//! each way to borrow one, alone on a core and shared out. `.ci/run` runs them in both builds.

use std::ops::{Index, IndexMut};

use offload::prelude::*;
use offload::tools::profile;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(
    a_solver_s_methods_write_its_own_fields,
    locals_and_closures_of_the_outer_body_are_seen,
    a_function_s_check_that_is_not_proved_stays,
    unusual_borrows_keep_their_meaning,
);

/// Too short for a task, long enough for one, and on the CPU long enough to be shared out.
fn with_each_length(test: impl Fn(usize) + Sync) {
    let device = Device::current();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    for len in [5, 100, if device.is_cpu() { 120_000 } else { 1000 }] {
        pool.install(|| device.scope(|| test(len)));
    }
}

/// Cell `i` is `i * scale`, and the host's copy is stale.
#[offload]
fn ramp(len: usize, scale: u64) -> Array<u64> {
    let mut cells = Array::zeros(len);
    #[offload(device(Device::emu().unwrap()), map(from: cells))]
    for i in 0..len {
        cells[i] = i as u64 * scale;
    }
    cells
}

#[derive(Offload)]
struct Solver {
    given: Array<u64>,
    array: Array<u64>,
    vec: Vec<(u64, u8)>,
    boxed: Box<[u64]>,
    matrix: ndarray::Array2<u64>,
    step: u64,
}

#[offload]
impl Solver {
    fn at(&self, i: usize) -> u64 {
        self.array[i] + self.vec[i].0 + self.boxed[i] + self.matrix[[0, i]]
    }

    fn advance(&mut self) {
        #[offload(team)]
        for i in 0..self.given.len() {
            self.array[i] += self.given[i] * self.step;
            self.vec[i].0 = self.array[i].max(1);
            (self.boxed[i], self.matrix[[0, i]]) = (self.vec[i].0 + 1, self.step);
        }
        self.step += 1;
    }

    fn total(&self, weight: impl Fn(usize) -> u64) -> u64 {
        let mut sum = 0;
        #[offload(team, reduction(+: sum))]
        for i in 0..self.given.len() {
            sum += self.at(i) * weight(i);
        }
        sum
    }
}

fn solver(len: usize) -> Solver {
    let (given, array, matrix) = (ramp(len, 1), ramp(len, 2), ndarray::Array2::zeros((1, len)));
    Solver { given, array, vec: vec![(0, 7); len], boxed: vec![0; len].into(), matrix, step: 3 }
}

#[offload]
fn solve(solver: &mut Solver) -> u64 {
    let mut total = 0;
    #[offload(target, map(tofrom: solver, total))]
    for round in 1..3 {
        solver.advance();
        total += solver.total(|i| i as u64 % 3 + round);
    }
    total
}

fn a_solver_s_methods_write_its_own_fields() {
    with_each_length(|len| {
        let (mut launched, mut on_host) = (solver(len), solver(len));
        let mut expected = 0;
        for (round, scale) in [(1, 5), (2, 9)] {
            let at = |i: u64| i * scale + 2 * (i * scale).max(1) + 1 + (round + 2);
            let sum: u64 = (0..len as u64).map(|i| at(i) * (i % 3 + round)).sum();
            on_host.advance();
            assert_eq!(on_host.total(|i| i as u64 % 3 + round), sum);
            expected += sum;
        }
        assert_eq!(solve(&mut launched), expected);
        assert_eq!((launched.array, launched.vec), (on_host.array, on_host.vec));
    });
}

#[test]
fn a_method_that_writes_its_arrays_uses_the_other_cores() {
    let notes = Device::cpu().scope(|| profile(|| _ = solve(&mut solver(100)))).to_string();
    assert!(notes.contains("uses the cores"), "{notes}");
}

#[offload]
fn add_view(row: &mut [u64], view: View<u64>) {
    #[offload(team)]
    for k in 0..row.len() {
        row[k] += view[k];
    }
}

#[offload]
fn locals_and_closures_of_the_outer_body_are_seen() {
    with_each_length(|len| {
        for rows in [1, 5] {
            let (solver, mut out) = (solver(len), vec![0u64; rows * len]);
            #[offload(map(tofrom: out))]
            for (j, row) in out.chunks_mut(len).enumerate() {
                let (given, view, weights) = (&solver.given, solver.array.view(), [j as u64, 10]);
                #[offload(team)]
                for k in 0..len {
                    row[k] = given[k] * weights[0] + view[k] * weights[1];
                }
                let twice = |k: usize| 2 * solver.at(k);
                #[offload(team)]
                for k in 0..len {
                    row[k] += twice(k);
                }
                add_view(row, view);
            }
            let expected = (0..rows * len).map(|at| ((at % len) * (at / len + 26)) as u64);
            assert!(out.into_iter().eq(expected));
        }
    });
}

#[offload]
fn gather(to: &mut Array<u64>, from: &Array<u64>, places: &[usize]) {
    #[offload(team)]
    for k in 0..places.len() {
        to[k] = from[places[k]];
    }
}

#[offload]
fn a_function_s_check_that_is_not_proved_stays() {
    with_each_length(|len| {
        let (from, mut to) = (ramp(len, 3), Array::zeros(len));
        let mut run = |places: Vec<usize>| {
            #[offload(target, map(tofrom: to))]
            {
                gather(&mut to, &from, &places);
            }
            to[0]
        };
        assert_eq!(run((0..len).rev().collect()), 3 * (len as u64 - 1));
        assert_panics(&["index out of bounds"], || run((1..=len).collect()));
    });
}

#[derive(Offload)]
struct Reversed([u64; 40]);

#[offload]
impl Index<usize> for Reversed {
    type Output = u64;

    fn index(&self, k: usize) -> &u64 {
        &self.0[39 - k]
    }
}

#[offload]
impl IndexMut<usize> for Reversed {
    fn index_mut(&mut self, k: usize) -> &mut u64 {
        &mut self.0[39 - k]
    }
}

#[offload]
fn put(row: &mut [u64], k: usize, value: u64) {
    row[k] += value;
}

#[offload]
fn fill_oddly(own: &mut Reversed, pair: [&mut [u64]; 2], cells: &mut [(u64, u64)], k: &[u64]) {
    #[offload(team)]
    for i in 0..40 {
        own[i] = k[i];
        pair[0][i] = 1;
        let (ref mut first, _) = cells[i];
        *first = k[i] + 1;
        // Another variable of the same name.
        let k = [2, 3];
        std::mem::swap(&mut cells[i].0, &mut cells[i].1);
        cells[i].0 = k[1];
    }
    #[offload(team)]
    for i in 0..40 {
        put(pair[1], i, k[i]);
    }
}

#[offload]
fn unusual_borrows_keep_their_meaning() {
    let (mut own, mut a, mut b) = (Reversed([0; 40]), vec![0u64; 40], vec![5u64; 40]);
    let (mut cells, k) = (vec![(0u64, 0u64); 40], Vec::from_iter(0..40u64));
    #[offload(target, map(tofrom: own, a, b, cells))]
    {
        fill_oddly(&mut own, [&mut a[..], &mut b[..]], &mut cells, &k);
    }
    assert_eq!((own.0[0], a[39], b[39], cells[39]), (39, 1, 44, (3, 40)));
}
