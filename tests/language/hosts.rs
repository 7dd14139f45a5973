//! What a host function hands to its loops, and which functions are the host's.

use offload::prelude::*;
use offload_tests::on_every_device;

on_every_device!(
    the_callers_of_a_host_function_are_host_functions,
    a_move_closure_over_constants,
    views_are_made_in_the_body,
    scratch_is_passed_as_a_vec,
    zip_as_a_function,
    a_generic_solver_names_another_instance,
    fragments_keep_their_precedence,
    single_methods_are_marked,
    a_loop_in_an_impl_of_an_unmarked_trait,
    views_of_two_fields_in_a_region,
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

#[derive(Offload)]
struct Scaled<T>(T, Vec<T>);

impl<T: Real> Scaled<T> {
    #[offload]
    fn at(&self, i: usize) -> T {
        self.0 * self.1[i]
    }

    #[offload]
    fn total(&self) -> T {
        let mut total = T::ZERO;
        #[offload(reduction(+: total))]
        for i in 0..self.1.len() {
            total += self.at(i);
        }
        total
    }
}

fn single_methods_are_marked() {
    assert_eq!(Scaled(2.0, vec![1.0, 3.0]).total(), 8.0);
}

#[derive(Offload)]
struct Pair<T>([T; 2]);

#[offload]
impl<T: Real> Pair<T> {
    fn zero() -> Self {
        Self([T::ZERO; 2])
    }

    fn wide(&self) -> Pair<f64> {
        let mut wide = Pair::zero();
        wide.0 = self.0.map(T::to_f64);
        wide
    }

    fn total(&self) -> f64 {
        let mut total = 0.0;
        #[offload(reduction(+: total))]
        for i in 0..2 {
            total += self.wide().0[i];
        }
        total
    }
}

fn a_generic_solver_names_another_instance() {
    assert_eq!(Pair([1.0f32, 2.5]).total(), 3.5);
}

trait Operator {
    fn apply(&self, x: &mut [u32]);
    fn describe(&self) -> String;
}

/// Stays on the host, so it derives nothing.
struct Shift {
    by: u32,
    name: String,
}

#[offload]
impl Shift {
    fn by(&self) -> u32 {
        self.by
    }
}

#[offload]
impl Operator for Shift {
    fn apply(&self, x: &mut [u32]) {
        #[offload]
        for cell in x.iter_mut() {
            *cell += self.by;
        }
    }

    fn describe(&self) -> String {
        format!("{} by {}", self.name, self.by())
    }
}

fn a_loop_in_an_impl_of_an_unmarked_trait() {
    let (operator, mut x): (&dyn Operator, _) = (&Shift { by: 2, name: "shift".into() }, [1, 5]);
    operator.apply(&mut x);
    assert_eq!((x, operator.describe().as_str()), ([3, 7], "shift by 2"));
}

#[offload]
fn add_one(mut to: ViewMut<u32>, from: View<u32>) {
    #[offload(map(from: to), present(to, from))]
    for i in 0..to.len() {
        to[i] = from[i] + 1;
    }
}

#[offload]
fn views_of_two_fields_in_a_region() {
    let mut pair = (vec![0, 10], vec![0; 2]);
    #[offload(data, map(tofrom: pair))]
    for _ in 0..2 {
        add_one(pair.1.view_mut(), pair.0.view());
        add_one(pair.0.view_mut(), pair.1.view());
    }
    assert_eq!(pair, (vec![4, 14], vec![3, 13]));
}

macro_rules! keeps_precedence {
    ($sum:expr, $negative:expr) => {
        #[offload]
        fn fragments_keep_their_precedence() {
            let mut results = [(0, 0); 2];
            #[offload(map(from: results))]
            for i in 0..2 {
                results[i] = ($sum * i, $negative.pow(2));
            }
            assert_eq!(results, [(0, 9), (3, 9)]);
        }
    };
}

keeps_precedence!(1 + 2, -3i32);
