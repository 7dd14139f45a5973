//! Loops whose trip counts and captured values differ at every launch.

use offload::prelude::*;
use offload_tests::{assert_panics, bytes_moved, on_every_device};

use crate::{scrambled, with_serial_twin};

on_every_device!(
    a_shrinking_nest_is_right,
    a_late_dependence_is_refused,
    a_late_index_is_checked,
    only_what_is_overwritten_stays_behind,
);

with_serial_twin! {
    fn eliminate(a: &mut [f64], n: usize, k: usize) {
        #[offload(collapse(2), map(tofrom: a))]
        for i in k + 1..n {
            for j in k + 1..n {
                a[i * n + j] -= a[i * n + k] * a[k * n + j] * 1e-9;
            }
        }
    }

    fn add_ahead(a: &mut [f64], count: usize, gap: usize) {
        #[offload(map(tofrom: a))]
        for i in 0..count {
            a[i] += a[i + gap];
        }
    }

    fn number(a: &mut [f64], count: usize) {
        #[offload(map(tofrom: a))]
        for i in 0..count {
            a[i] = i as f64;
        }
    }
}

fn a_shrinking_nest_is_right() {
    let (mut a, mut expected) = (scrambled(900), scrambled(900));
    for k in 0..30 {
        eliminate(&mut a, 30, k);
        serial::eliminate(&mut expected, 30, k);
    }
    assert_eq!(a, expected);
}

/// Launches that are all safe, and so many that one proof comes to serve them all.
fn add_ahead_often(a: &mut [f64]) {
    let mut expected = a.to_vec();
    for count in 1..=30 {
        add_ahead(a, count, 30 + count % 7);
        serial::add_ahead(&mut expected, count, 30 + count % 7);
    }
    assert_eq!(a, expected);
}

fn a_late_dependence_is_refused() {
    let mut a = scrambled(100);
    add_ahead_often(&mut a);
    add_ahead(&mut a, 31, 31);
    assert_panics(&["`a`", "dependence"], || add_ahead(&mut a, 32, 31));
}

fn a_late_index_is_checked() {
    let mut a = scrambled(100);
    add_ahead_often(&mut a);
    add_ahead(&mut a, 30, 70);
    assert_panics(&["the len is 100 but the index is 100"], || add_ahead(&mut a, 30, 71));
}

fn only_what_is_overwritten_stays_behind() {
    for len in 1..30 {
        assert_eq!(bytes_moved(|| number(&mut vec![0.0; len], len)).0, 0);
    }
    let (mut a, mut expected) = (scrambled(30), scrambled(30));
    number(&mut a, 29);
    serial::number(&mut expected, 29);
    assert_eq!(a, expected);
}
