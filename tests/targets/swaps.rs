//! `mem::swap` of buffers within a target.

use std::mem::swap;

use offload::prelude::*;
use offload::tools::Diff;
use offload_tests::{assert_panics, bytes_moved, on_every_device};

use crate::large;

on_every_device!(
    each_kind_of_buffer_ends_in_its_serial_place,
    three_buffers_of_different_lengths_rotate,
    a_method_swaps_fields_that_stay_on_the_device,
    a_region_follows_the_swaps,
    a_region_keeps_its_buffers_to_itself,
    local_references_are_swapped,
    what_lies_beside_a_buffer_goes_with_it,
);

fn start(len: usize) -> Vec<u32> {
    (0..len as u32).map(|k| k % 7).collect()
}

/// Both buffers after so many steps.
fn serially(len: usize, steps: usize) -> [Vec<u32>; 2] {
    (0..steps).fold([start(len), vec![0; len]], |[u, _], _| {
        [(0..len).map(|i| u[i] + u[len - 1 - i] + i as u32 % 2).collect(), u]
    })
}

macro_rules! steppers {
    ($($name:ident: $ty:ty),*) => {$(
        #[offload]
        fn $name<'a>(mut u: $ty, mut next: $ty, steps: usize) -> [$ty; 2] {
            #[offload(target, map(tofrom: u, next))]
            for _ in 0..steps {
                #[offload(team)]
                for i in 0..u.len() {
                    next[i] = u[i] + u[u.len() - 1 - i] + i as u32 % 2;
                }
                swap(&mut u, &mut next);
            }
            [u, next]
        }
    )*};
}

#[allow(clippy::extra_unused_lifetimes)]
mod kinds {
    use super::*;

    steppers!(slices: &'a mut [u32], references: &'a mut Vec<u32>, fixed: [u32; 300]);

    pub fn check(steps: usize) {
        let (len, expected) = (large(), serially(large(), steps));
        assert_eq!(slices(&mut start(len), &mut vec![0; len], steps), expected);
        let (mut first, mut second) = (start(len), vec![0; len]);
        assert_eq!(references(&mut first, &mut second, steps).map(|found| found.clone()), expected);
        assert_eq!(first, expected[steps % 2], "only the references have changed places");
        let arrays = fixed(start(300).try_into().unwrap(), [0; 300], steps);
        assert_eq!(arrays.map(Vec::from), serially(300, steps));
    }
}

fn each_kind_of_buffer_ends_in_its_serial_place() {
    [0, 3, 4].into_iter().for_each(kinds::check);
}

#[offload]
fn rotate(a: &mut Vec<usize>, b: &mut Vec<usize>, c: &mut Vec<usize>, reach: usize) {
    #[offload(target, map(tofrom: a, b, c))]
    for _ in 0..4 {
        #[offload(team)]
        for i in 0..a.len().max(reach) {
            a[i] += b.len() + c[0];
        }
        swap(a, b);
        swap(b, c);
    }
}

fn three_buffers_of_different_lengths_rotate() {
    let (mut a, mut b, mut c) = (vec![1; 900], vec![2; 20], vec![3; 3]);
    rotate(&mut a, &mut b, &mut c, 0);
    assert_eq!([&a, &b, &c], [&vec![29; 20], &vec![932; 3], &vec![976; 900]]);
    assert_panics(&["the len is 3 but the index is"], || rotate(&mut a, &mut b, &mut c, 20));
}

#[derive(Offload)]
struct Solver {
    u: Array<u32>,
    next: Array<u32>,
    steps: usize,
}

#[offload]
impl Solver {
    fn step(&mut self) {
        let len = self.u.len();
        #[offload(team)]
        for i in 0..len {
            self.next[i] = self.u[i] + self.u[len - 1 - i] + i as u32 % 2;
        }
        swap(&mut self.u, &mut self.next);
        self.steps += 1;
    }

    fn run(&mut self, until: usize) {
        #[offload(target, map(tofrom: self))]
        while self.steps < until {
            self.step();
        }
    }
}

fn a_method_swaps_fields_that_stay_on_the_device() {
    let len = large();
    let mut solver = Solver { u: start(len).into(), next: Array::zeros(len), steps: 0 };
    solver.run(3);
    assert_eq!(bytes_moved(|| solver.run(6)), (0, 0));
    Diff::between(Device::current(), Device::emu().unwrap()).run(|| solver.run(9)).assert_clean();
    assert_eq!(solver.steps, 9);
    assert_eq!([solver.u.into_vec(), solver.next.into_vec()], serially(len, 9));
}

#[offload]
fn a_region_follows_the_swaps() {
    let len = large();
    let (mut u, mut next) = (start(len), vec![0; len]);
    #[offload(data, map(tofrom: u), map(alloc: next))]
    for round in 1..=3 {
        #[offload(target, map(tofrom: u, next))]
        for _ in 0..3 {
            #[offload(team)]
            for i in 0..len {
                next[i] = u[i] + u[len - 1 - i] + i as u32 % 2;
            }
            swap(&mut u, &mut next);
        }
        if round == 1 {
            #[offload(update(host: u))]
            assert_eq!(u, serially(len, 3)[0]);
        }
    }
    assert_eq!(u, serially(len, 9)[0]);
}

#[offload]
fn a_region_keeps_its_buffers_to_itself() {
    assert_panics(&["to swap `held` and `free`", "one data region"], || {
        let (mut held, mut free) = (vec![1], vec![2]);
        #[offload(data, map(tofrom: held))]
        {
            #[offload(target, map(tofrom: held, free))]
            {
                swap(&mut held, &mut free);
            }
        }
    });
}

#[offload]
fn step_by_references<'a>(mut u: &'a mut [u32], mut next: &'a mut [u32]) {
    for _ in 0..3 {
        let len = u.len();
        #[offload(team)]
        for i in 0..len {
            next[i] = u[i] + u[len - 1 - i] + i as u32 % 2;
        }
        swap(&mut u, &mut next);
    }
}

#[offload]
fn local_references_are_swapped() {
    let (mut u, mut next) = (start(large()), vec![0; large()]);
    #[offload(target, map(tofrom: u, next))]
    {
        step_by_references(&mut u, &mut next);
    }
    assert_eq!([next, u], serially(large(), 3));
}

#[derive(Offload)]
struct Strided {
    cells: Vec<usize>,
    stride: usize,
}

#[offload]
fn what_lies_beside_a_buffer_goes_with_it() {
    let [mut a, mut b] = [1, 2].map(|stride| Strided { cells: vec![0; 3], stride });
    #[offload(target, map(tofrom: a, b), specialize(a))]
    for _ in 0..3 {
        a.cells[a.stride] += 1;
        swap(&mut a, &mut b);
    }
    assert_eq!((a.stride, a.cells, b.cells), (2, vec![0, 0, 1], vec![0, 2, 0]));
}
