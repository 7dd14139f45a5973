//! What a host function hands to its loops, and which functions are the host's.

use offload::prelude::*;
use offload_tests::on_every_device;

on_every_device!(
    the_callers_of_a_host_function_are_host_functions,
    a_move_closure_over_constants,
    views_are_made_in_the_body,
    scratch_is_passed_as_a_vec,
    zip_as_a_function,
    a_reduction_through_a_max_of_the_users,
);

#[offload]
mod vectors {
    pub fn dot(x: &[f64], y: &[f64]) -> f64 {
        let mut sum = 0.0;
        #[offload(reduction(+: sum))]
        for i in 0..x.len() {
            sum += x[i] * y[i];
        }
        sum
    }

    pub struct Signal(pub Vec<f64>);

    impl Signal {
        pub fn describe(&self) -> String {
            format!("norm {}", self.norm())
        }

        fn norm(&self) -> f64 {
            dot(&self.0, &self.0).sqrt()
        }
    }
}

fn the_callers_of_a_host_function_are_host_functions() {
    assert_eq!(vectors::Signal(vec![3.0, 4.0]).describe(), "norm 5");
}

#[offload]
#[allow(non_snake_case)]
fn a_move_closure_over_constants() {
    let (Nx, Ny) = (3, 2);
    let at = move |x: usize, y: usize| y * Nx + x;
    let mut cells = [0; 6];
    #[offload(collapse(2), map(from: cells))]
    for x in 0..Nx {
        for y in 0..Ny {
            cells[at(x, y)] = 10 * x + y;
        }
    }
    assert_eq!(cells, [0, 10, 20, 1, 11, 21]);
}

#[offload]
fn last<const N: usize>(view: View<u32, N>) -> u32 {
    view.as_slice()[view.len() - 1] + view.shape()[0] as u32
}

#[offload]
fn views_are_made_in_the_body() {
    let (grid, row) = (Array::from_vec([2, 3], vec![1, 2, 3, 4, 5, 6]), vec![10, 20]);
    let mut sums = [0; 2];
    #[offload(map(from: sums))]
    for i in 0..2 {
        let own = grid.chunks(3).nth(i).map_or(0, |cells| cells[0]);
        sums[i] = last(grid.view()) + last(row[..=i].view()) + own;
    }
    assert_eq!(sums, [20, 34]);
}

#[offload]
#[allow(clippy::ptr_arg)]
fn count_up(scratch: &mut Vec<usize>, from: usize) {
    scratch.iter_mut().zip(from..).for_each(|(cell, value)| *cell = value);
}

#[offload]
fn scratch_is_passed_as_a_vec() {
    let (mut scratch, mut total) = (vec![0; 3], 0);
    #[offload(private(scratch), reduction(+: total))]
    for i in 0..4 {
        count_up(&mut scratch, i);
        total += scratch.iter().sum::<usize>();
    }
    assert_eq!(total, 30);
}

#[offload]
fn zip_as_a_function() {
    let (mut sums, terms) = (vec![1, 2, 3], [10, 20]);
    #[offload]
    for (sum, term) in std::iter::zip(&mut sums, terms.view()) {
        *sum += term;
    }
    assert_eq!(sums, [11, 22, 3]);
}

#[offload]
fn max(a: f32, b: f32) -> f32 {
    a.abs().max(b.abs())
}

#[offload]
fn a_reduction_through_a_max_of_the_users() {
    let mut norm = 0.0;
    #[offload(reduction(max: norm))]
    for x in [1.0, -5.0, 2.0] {
        norm = max(norm, x);
    }
    assert_eq!(norm, 5.0);
}
