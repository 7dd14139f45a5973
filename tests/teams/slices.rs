//! A few outer iterations, whose long `team` loops are shared among blocks.

use offload::prelude::*;
use offload::tools::profile;
use offload_tests::{assert_panics, on_copying_devices};

use crate::numbers;

on_copying_devices!(
    long_columns_are_reduced,
    each_loop_sees_what_the_earlier_ones_gave,
    a_value_from_before_the_loop_is_kept,
    a_panic_in_one_slice_ends_the_iteration
);

fn long() -> usize {
    if Device::current().cuda_stream().is_some() { 300_007 } else { 4_201 }
}

fn is_sliced(work: impl FnOnce()) -> bool {
    profile(work).to_string().contains("many of which share each `team` loop")
}

#[offload]
fn long_columns_are_reduced() {
    let (rows, columns, mut total) = (long(), 5, 0.5);
    let (a, mut found) = (numbers(rows * columns), vec![(0.0, (0.0, 0)); columns]);
    let was_sliced = is_sliced(|| {
        #[offload(map(from: found), reduction(+: total))]
        for j in 0..columns {
            let (mut sum, mut most) = (1.0, (f32::MIN, 0));
            #[offload(team, reduction(+: sum), reduction(maxloc: most))]
            for i in 0..rows {
                sum += a[i * columns + j];
                if a[i * columns + j] > most.0 {
                    most = (a[i * columns + j], i);
                }
            }
            found[j] = (sum, most);
            total += sum;
        }
    });
    assert!(was_sliced);
    let column = |j: usize| a[j..].iter().step_by(columns);
    let expected = (0..columns).map(|j| {
        (1.0 + column(j).sum::<f32>(), (11.0, column(j).position(|&v| v == 11.0).unwrap()))
    });
    assert_eq!(found, Vec::from_iter(expected));
    assert_eq!(total, 5.5 + a.iter().sum::<f32>());
}

/// The first and the last loop are under conditions, and the one between them writes.
#[offload]
fn level(row: &mut [f32], number: usize, visits: &Atomic<u32>) -> f32 {
    let (mut least, mut sum) = (0.0f32, 0.0);
    if number == 0 {
        #[offload(team, reduction(min: least))]
        for k in 1..row.len() {
            least = least.min(row[k]);
        }
    }
    #[offload(team)]
    for k in 3..row.len() {
        row[k] -= least;
        visits.fetch_add(1);
    }
    if least == 0.0 {
        return -1.0;
    }
    #[offload(team, reduction(+: sum))]
    for k in 0..row.len() {
        sum += row[row.len() - 1 - k];
    }
    sum
}

#[offload]
fn each_loop_sees_what_the_earlier_ones_gave() {
    // One row is all that leaves `emu` idle.
    let (rows, len) = (if long() > 5000 { 3 } else { 1 }, long());
    for first in [0, 1] {
        let (mut visits, mut sums) = (Atomic::new(0), vec![0.0; rows]);
        let (mut a, mut expected) = (numbers(rows * len), numbers(rows * len));
        let was_sliced = is_sliced(|| {
            #[offload(map(tofrom: a, sums, visits))]
            for i in 0..rows {
                let sum = level(&mut a[i * len..(i + 1) * len], first + i, &visits);
                sums[i] += sum;
            }
        });
        let serial = |(i, row)| level(row, first + i, &Atomic::new(0));
        assert_eq!(sums, Vec::from_iter(expected.chunks_mut(len).enumerate().map(serial)));
        assert!(was_sliced && a == expected);
        assert_eq!(visits.load() as usize, rows * (len - 3));
    }
}

#[offload]
fn a_value_from_before_the_loop_is_kept() {
    let (len, mut a) = (long(), vec![2.0f32; long()]);
    let was_sliced = is_sliced(|| {
        #[offload(map(tofrom: a))]
        for i in 0..1 {
            let first = a[i * len];
            #[offload(team)]
            for k in 0..len {
                a[i * len + k] /= first;
            }
        }
    });
    assert!(!was_sliced);
    assert!(a.iter().all(|&v| v == 1.0));
}

#[offload]
fn look_up(keys: &[usize], table: &[u32]) -> u32 {
    let mut sums = [0];
    #[offload(map(from: sums))]
    for i in 0..1 {
        let mut sum = 0;
        #[offload(team, reduction(+: sum))]
        for k in 0..keys.len() {
            sum += table[keys[k]];
        }
        sums[i] = sum;
    }
    sums[0]
}

fn a_panic_in_one_slice_ends_the_iteration() {
    let mut keys = vec![1; long()];
    keys[4000] = 7;
    assert_panics(&["the len is 2 but the index is 7"], || look_up(&keys, &[0, 3]));
    keys[4000] = 0;
    assert!(is_sliced(|| assert_eq!(look_up(&keys, &[0, 3]) as usize, 3 * (keys.len() - 1))));
}
