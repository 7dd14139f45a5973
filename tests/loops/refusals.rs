//! Loops whose iterations may meet are refused by name, before anything is written.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(
    strides_are_checked_at_each_launch,
    an_index_that_wraps_is_refused,
    a_scatter_is_told_to_gather_or_promise,
    a_shared_cell_is_told_to_reduce,
    a_value_that_leaves_an_inner_loop_is_not_its_last,
    a_reference_to_a_whole_written_buffer_is_refused,
    a_refusal_panics_even_under_fallible,
);

#[track_caller]
fn assert_refused(parts: &[&str], len: usize, run: impl FnOnce(&mut [i32])) {
    let mut a = vec![5; len];
    assert_panics(&[parts, &["`a`", "refusals.rs:"]].concat(), || run(&mut a));
    assert_eq!(a, vec![5; len]);
}

#[offload]
fn fill_rows(a: &mut [i32], w: usize, h: usize, pitch: usize) {
    #[offload(collapse(2), map(tofrom: a))]
    for y in 0..h {
        for x in 0..w {
            a[y * pitch + x] += 1;
        }
    }
}

#[offload]
fn shift(a: &mut [i32], count: usize, by: usize) {
    #[offload(map(tofrom: a))]
    for i in 0..count {
        a[i] = a[i + by] + 1;
    }
}

fn strides_are_checked_at_each_launch() {
    let mut a = [0; 12];
    fill_rows(&mut a, 4, 3, 4);
    assert_refused(&["may write"], 12, |a| fill_rows(a, 4, 3, 3));
    shift(&mut a, 6, 6);
    assert_refused(&["dependence", "second array"], 12, |a| shift(a, 6, 5));
    shift(&mut a, 6, 0);
    assert_eq!(a, [3, 3, 3, 3, 3, 3, 1, 1, 1, 1, 1, 1]);
}

#[offload]
fn through_a_byte(a: &mut [i32], count: u32) {
    #[offload(map(tofrom: a))]
    for i in 0..count {
        a[(i + 100) as u8 as usize] = 1;
    }
}

fn an_index_that_wraps_is_refused() {
    let mut a = [0; 256];
    through_a_byte(&mut a, 256);
    assert_eq!(a, [1; 256]);
    assert_refused(&["another writes too"], 256, |a| through_a_byte(a, 257));
}

#[offload]
fn scatter(a: &mut [i32], to: &[usize]) {
    #[offload(map(tofrom: a))]
    for i in 0..to.len() {
        a[to[i] % 8] = 1;
    }
}

fn a_scatter_is_told_to_gather_or_promise() {
    assert_refused(&["cannot prove", "Gather", "independent(a)"], 8, |a| scatter(a, &[2, 0, 1]));
}

#[offload]
fn column_sums(a: &mut [i32], rows: usize) {
    #[offload(collapse(2), map(tofrom: a))]
    for row in 0..rows {
        for column in 0..a.len() {
            a[column] = row as i32;
        }
    }
}

fn a_shared_cell_is_told_to_reduce() {
    assert_refused(&["reduction(+: a)", "Atomic"], 4, |a| column_sums(a, 2));
}

#[offload]
fn mark_first(a: &mut [i32], flags: &[[bool; 4]]) {
    #[offload(map(tofrom: a))]
    for i in 0..flags.len() {
        let first = 'search: {
            for k in 0..4 {
                if flags[i][k] {
                    break 'search k;
                }
            }
            panic!("no flag is set")
        };
        a[i + first] = 1;
    }
}

fn a_value_that_leaves_an_inner_loop_is_not_its_last() {
    let flags = [[false, true, false, false], [true; 4]];
    assert_refused(&["another writes too"], 8, |a| mark_first(a, &flags));
}

#[offload]
fn neighbour(a: &[i32], i: usize) -> i32 {
    a[i]
}

#[offload]
fn through_a_function(a: &mut [i32]) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        a[i] = neighbour(a, i) + 1;
    }
}

fn a_reference_to_a_whole_written_buffer_is_refused() {
    assert_refused(&["Split the borrow", "&a[i]"], 4, through_a_function);
}

#[offload]
fn prefix_sum(a: &mut [i32]) -> Result<(), offload::Error> {
    #[offload(map(tofrom: a), fallible)]
    for i in 1..a.len() {
        a[i] += a[i - 1];
    }
    Ok(())
}

fn a_refusal_panics_even_under_fallible() {
    assert_refused(&["dependence"], 4, |a| drop(prefix_sum(a)));
}
