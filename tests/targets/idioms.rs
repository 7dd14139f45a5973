//! What else a solver is written with.

use std::mem::swap;

use offload::prelude::*;
use offload::tools::check_races;
use offload_tests::{assert_panics, on_every_device};

use crate::{large, numbers};

on_every_device!(
    serial_loops_and_slice_methods_come_between_team_loops,
    strides_double_within_a_time_loop,
    generic_code_swaps_views_of_two_dimensions,
    collectors_and_a_merged_type_work,
    a_promise_and_a_section_are_kept,
    a_search_goes_level_by_level,
);

#[offload]
fn with_edges(u: &mut [f64], old: &mut Vec<f64>, edge: usize) {
    #[offload(target, map(tofrom: u, old))]
    for _ in 0..2 {
        old.copy_from_slice(u);
        u.fill(1.0);
        #[offload(team)]
        for (cell, before) in u.iter_mut().zip(old.iter().rev()) {
            *cell += before;
        }
        for k in 1..edge {
            u[k] += u[k - 1];
        }
    }
}

fn serial_loops_and_slice_methods_come_between_team_loops() {
    let (mut u, mut expected, mut old) = (numbers(large()), numbers(large()), vec![0.0; large()]);
    with_edges(&mut u, &mut old, 1000);
    for _ in 0..2 {
        expected = expected.iter().rev().map(|before| 1.0 + before).collect();
        (1..1000).for_each(|k| expected[k] += expected[k - 1]);
    }
    assert_eq!(u, expected);
    assert_panics(&["the len is 900 but the index is 900"], || {
        with_edges(&mut u[..900], &mut vec![0.0; 900], 901)
    });
}

/// The Walsh–Hadamard transform is its own inverse, but for a factor.
#[offload]
fn strides_double_within_a_time_loop() {
    let (n, mut x) = (2048, numbers(2048));
    let mut rounds = 0.0;
    #[offload(target, map(tofrom: x, rounds))]
    while rounds < 2.0 {
        let mut half = 1;
        while half < n {
            #[offload(team)]
            for pair in 0..n / 2 {
                let low = pair / half * 2 * half + pair % half;
                (x[low], x[low + half]) = (x[low] + x[low + half], x[low] - x[low + half]);
            }
            half *= 2;
        }
        rounds += 1.0;
    }
    assert!(x.iter().zip(numbers(n)).all(|(x, start)| *x == start * n as f64));
}

#[offload]
fn turn<'a, T: Real>(
    mut a: ViewMut<'a, T, 2>,
    mut b: ViewMut<'a, T, 2>,
    turns: usize,
) -> Result<T, offload::Error> {
    let [n, _] = a.shape();
    #[offload(target, map(tofrom: a, b), specialize(n), fallible, if(n > 2))]
    for _ in 0..turns {
        #[offload(team, collapse(2))]
        for y in 0..n {
            for x in 0..n {
                b[[y, x]] = a[[n - 1 - x, y]] + T::ONE;
            }
        }
        swap(&mut a, &mut b);
    }
    Ok(a[[0, 0]])
}

fn generic_code_swaps_views_of_two_dimensions() {
    let mut a = Array::from_fn([40, 40], |[y, x]| (100 * y + x) as f32);
    let mut b = Array::zeros([40, 40]);
    assert_eq!(turn(a.view_mut(), b.view_mut(), 3).unwrap(), 42.0);
    assert_eq!((a[[0, 0]], b[[0, 0]]), (3941.0, 42.0));
}

#[derive(Clone, Copy, PartialEq, Debug, Offload)]
struct Span {
    count: u8,
    most: f64,
}

#[offload]
impl Reduce for Span {
    fn identity() -> Span {
        Span { count: 0, most: f64::MIN }
    }

    fn merge(&mut self, other: Span) {
        let count = self.count.checked_add(other.count).expect("too many");
        *self = Span { count, most: self.most.max(other.most) };
    }
}

#[offload]
fn survey(x: &[f64], every: usize) -> (Span, f64, usize) {
    let (mut span, mut tally, mut log) =
        (Span::identity(), Tally::<f64>::zeros(1), Append::with_capacity(999));
    #[offload(target, map(tofrom: span, tally, log))]
    {
        log.push(0);
        #[offload(team, reduction(merge: span))]
        for i in 0..x.len() {
            if i.is_multiple_of(every) {
                span.merge(Span { count: 1, most: x[i] });
                log.push(i);
            }
            tally.add(0, x[i]);
        }
        tally.add(0, span.most);
    }
    (span, tally.to_vec()[0], log.len())
}

fn collectors_and_a_merged_type_work() {
    let (x, every) = (numbers(large()), large() / 100);
    // No thread and no block counts to 256, so only a merge of blocks fails.
    assert_panics(&["too many"], || survey(&x, every / 3));
    let most = x.iter().step_by(every).copied().fold(f64::MIN, f64::max);
    assert_eq!(survey(&x, every), (Span { count: 101, most }, x.iter().sum::<f64>() + most, 102));
}

#[offload]
fn scatter(to: &mut [usize], order: &[usize]) {
    let n = order.len() - 1;
    #[offload(target, independent(to), map(to: order[1..]))]
    for round in 0..2 {
        let first = to[0];
        #[offload(team)]
        for i in 1..=n {
            to[order[i]] += i + round + first;
        }
        to[0] += 10;
    }
}

fn a_promise_and_a_section_are_kept() {
    let (mut to, mut order) = (vec![0; 1001], Vec::from_iter((1..=1001).rev()));
    check_races(|| scatter(&mut to, &order)).assert_clean();
    assert_eq!((to[0], to[1], to[1000]), (20, 2011, 13));
    order[2] = order[1];
    assert_eq!(check_races(|| scatter(&mut to, &order)).races.len(), 1);
}

/// The trip counts come from the device's own data.
#[offload]
fn a_search_goes_level_by_level() {
    let n = 2047;
    let (mut front, mut next, mut depth) = (vec![0; n], vec![0; n], vec![0u8; n]);
    let (mut len, mut level) = (1, 0);
    #[offload(target, map(tofrom: front, next, len, level), independent(depth))]
    while len > 0 {
        let mut found = 0;
        #[offload(team, reduction(+: found))]
        for k in 0..len {
            let node: usize = front[k];
            depth[node] = level;
            if 2 * node + 2 < n {
                (next[2 * k], next[2 * k + 1]) = (2 * node + 1, 2 * node + 2);
                found += 2;
            }
        }
        swap(&mut front, &mut next);
        (len, level) = (found, level + 1);
    }
    assert!(level == 11 && (0..n).all(|node| u32::from(depth[node]) == (node + 1).ilog2()));
}
