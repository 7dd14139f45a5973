//! Rows by offsets.

use offload::prelude::*;
use offload::tools::{self, Diff};
use offload_tests::{assert_panics, bytes_moved, on_copying_devices, on_every_device};

use crate::{assert_same, numbers, scanned_and_serial};

on_every_device!(
    rows_need_no_promise,
    a_promise_does_not_stop_a_row_from_being_borrowed,
    a_for_loop_over_a_row_can_be_refilled,
    offsets_can_be_fields_tables_and_nested,
    offsets_that_fall_are_refused_before_any_write,
    offsets_are_checked_after_their_casts,
    only_the_offsets_that_the_proof_needs_are_checked,
    rows_that_overlap_are_refused,
    every_change_of_the_offsets_is_noticed,
);
on_copying_devices!(offsets_are_checked_where_they_are_and_once);

fn offsets(rows: usize) -> Vec<usize> {
    let ends = numbers(rows, 6).into_iter().scan(2, |end, len| {
        *end += len as usize;
        Some(*end)
    });
    [2].into_iter().chain(ends).collect()
}

#[derive(Clone, Copy, Offload)]
struct Row {
    weight: Option<f32>,
    start: u16,
}

const BANDS: [u8; 4] = [0, 3, 3, 7];

scanned_and_serial! {
    fn spellings(start: &[usize], signed: &[i32]) -> [Vec<u32>; 6] {
        let [mut a, mut b, mut c, mut d, mut e, mut f] =
            [1, 1, 1, 1, 1, 3].map(|each| numbers(each * start[start.len() - 1], 100));
        #[offload(map(tofrom: a, b, c, d, e, f))]
        for i in (0..start.len() - 1) {
            for k in start[i]..start[i + 1] {
                a[k] += i as u32;
                f[3 * k + 1] = f[3 * k] + f[3 * k + 2];
            }
            b[start[i]..start[i + 1]].sort_unstable();
            let len = start[i + 1] - start[i];
            for k in 1..len {
                c[start[i] + k] += c[start[i] + k - 1];
            }
            for k in signed[i]..signed[i + 1] {
                d[k as usize] *= 2;
            }
            let (first, end) = (signed[i] as usize, signed[i + 1] as usize);
            if first < end {
                e[end - 1] += e[first];
            }
        }
        [a, b, c, d, e, f]
    }

    fn by_ends(ends: &[usize], rows: &[Row]) -> [Vec<u32>; 2] {
        let [mut a, mut b] = [(); 2].map(|()| vec![0; ends[ends.len() - 1]]);
        #[offload(map(tofrom: a, b))]
        for i in (0..ends.len()) {
            let first = if i == 0 { 0 } else { ends[i - 1] };
            a[first..ends[i]].fill(i as u32);
            for cell in &mut b[rows[i].start.into()..rows[i + 1].start.into()] {
                *cell += rows[i].weight.map_or(1, |weight| weight as u32);
            }
        }
        [a, b]
    }

    fn by_insertion(start: &[usize]) -> Vec<u32> {
        let mut value = numbers(start[start.len() - 1], 100);
        #[offload(map(tofrom: value))]
        for i in (0..start.len() - 1) {
            for mut k in start[i] + 1..start[i + 1] {
                while k > start[i] && value[k - 1] > value[k] {
                    value.swap(k - 1, k);
                    k -= 1;
                }
            }
        }
        value
    }

    fn in_bands(start: &[usize]) -> Vec<usize> {
        let mut value = vec![0; start[7]];
        #[offload(map(tofrom: value))]
        for band in (0..3) {
            for row in BANDS[band] as usize..BANDS[band + 1] as usize {
                for k in start[row]..start[row + 1] {
                    value[k] = 10 * band + row;
                }
            }
        }
        value
    }
}

#[offload]
fn number_by_teams(start: &[u32], value: &mut [usize]) {
    #[offload(map(tofrom: value))]
    for (i, row) in start.windows(2).enumerate() {
        #[offload(team)]
        for k in row[0]..row[1] {
            value[k as usize] = i;
        }
    }
}

fn rows_need_no_promise() {
    for rows in [1, 2, 300] {
        let start = offsets(rows);
        assert_same(spellings(&start, &Vec::from_iter(start.iter().map(|&k| k as i32))), rows);
    }
    assert_same(by_insertion(&offsets(50)), 50);
    let mut value = [9; 6];
    number_by_teams(&[1, 3, 3, 6], &mut value);
    assert_eq!(value, [9, 0, 0, 2, 2, 2]);
}

#[offload]
fn a_promise_does_not_stop_a_row_from_being_borrowed() {
    let (start, mut value) = (vec![0usize, 2, 5], vec![2u32, 1, 5, 4, 3]);
    #[offload(independent(value))]
    for i in 0..2 {
        value[start[i]..start[i + 1]].sort_unstable();
    }
    assert_eq!(value, [1, 2, 3, 4, 5]);
}

#[offload]
fn refilled(start: &[usize], value: &mut [u32]) -> u32 {
    let mut sum = 0;
    #[offload(map(tofrom: value), schedule(dynamic), reduction(+: sum))]
    for i in 0..start.len() - 1 {
        #[offload(refill)]
        for k in start[i]..start[i + 1] {
            match value[k] {
                0 => break,
                1..10 => continue,
                _ => value[k] += i as u32,
            }
            sum += 1;
        }
    }
    sum
}

fn a_for_loop_over_a_row_can_be_refilled() {
    let start = Vec::from_iter(offsets(500).into_iter().map(|start| 9 * start));
    let (mut value, mut expected) = (numbers(start[500], 50), numbers(start[500], 50));
    let mut count = 0;
    for (i, row) in start.windows(2).enumerate() {
        let passed = expected[row[0]..row[1]].iter_mut().take_while(|cell| **cell != 0);
        count += passed.filter(|cell| **cell >= 10).map(|cell| *cell += i as u32).count() as u32;
    }
    let profile = tools::profile(|| assert_eq!(refilled(&start, &mut value), count));
    assert!(value == expected);
    assert!(Device::current().is_cpu() || profile.to_string().contains("refilled"), "{profile}");
}

fn offsets_can_be_fields_tables_and_nested() {
    let start = offsets(40);
    let row = |&start: &usize| Row { weight: (start % 2 == 0).then_some(2.5), start: start as u16 };
    let mut rows = Vec::from_iter(start.iter().map(row));
    assert_same(by_ends(&start[1..], &rows), 40);
    assert_same(in_bands(&start), 7);
    rows[30].start = 1;
    assert_panics(&["`rows`", "to 1 at index 30"], || by_ends(&start[1..], &rows));
}

#[offload]
fn double(start: View<usize>, rows: usize, mut value: ViewMut<u32>) {
    #[offload(map(tofrom: value))]
    for i in 0..rows {
        for k in start[i]..start[i + 1] {
            value[k] *= 2;
        }
    }
}

fn offsets_that_fall_are_refused_before_any_write() {
    let (mut start, mut value) = (Vec::from_iter(0..150_000), Array::from(vec![1; 150_000]));
    (start[140_000], start[149_000]) = (7, 7);
    let expected = ["cannot offload", "`start`", "falls from 139999 to 7 at index 140000"];
    assert_panics(&expected, || double(start.view(), 149_999, value.view_mut()));
    assert!(value.as_slice().iter().all(|&cell| cell == 1));
    // A verdict for many trip counts must not refuse what lies beyond this launch's rows.
    start[30] = 0;
    (1..30).for_each(|rows| double(start.view(), rows, value.view_mut()));
    assert_eq!((value[0], value[28], value[29]), (1 << 29, 2, 1));
    assert_panics(&["at index 30"], || double(start.view(), 30, value.view_mut()));
}

#[offload]
fn mark_narrowed(start: &[i64], value: &mut [u8]) {
    #[offload(map(tofrom: value))]
    for i in 0..start.len() - 1 {
        value[start[i] as u8 as usize..start[i + 1] as u8 as usize].fill(i as u8);
    }
}

fn offsets_are_checked_after_their_casts() {
    let mut value = [9; 200];
    mark_narrowed(&[512, 2, -56], &mut value);
    assert_eq!((value[1], value[2], value[199]), (0, 1, 1));
    let expected = ["`start`", "falls from 100 to 44 at index 2"];
    assert_panics(&expected, || mark_narrowed(&[0, 100, 300], &mut value));
    let expected = ["`signed`", "at index 1"];
    assert_panics(&expected, || spellings(&[0, 1, 2], &[-1, 0, 2]));
}

#[offload]
fn multiply(start: &[usize], column: &[usize], y: &mut [usize]) {
    #[offload(map(from: y))]
    for i in 0..y.len() {
        y[i] = 0;
        for k in start[i]..start[i + 1] {
            y[i] += column[k];
        }
    }
}

#[offload]
fn mark_one(start: &[u32], chosen: &[u32], value: &mut [u32]) {
    #[offload(map(tofrom: value))]
    for i in 0..chosen.len() {
        let k = start[i] as usize + chosen[i] as usize;
        if k < start[i + 1] as usize {
            value[k] = 1;
        }
    }
}

fn only_the_offsets_that_the_proof_needs_are_checked() {
    let (mut y, mut value) = ([9; 3], [0; 5]);
    multiply(&[0, 2, 1, 3], &[1, 2, 4], &mut y);
    assert_eq!(y, [3, 0, 6]);
    mark_one(&[0, 2, 3, 5], &[1, 7, 0], &mut value);
    assert_eq!(value, [0, 1, 0, 1, 0]);
}

#[offload]
fn rows_that_overlap_are_refused() {
    let (start, order, mut value) = (vec![0usize, 2, 4, 6], vec![0usize, 1, 1], vec![0; 9]);
    assert_panics(&["cannot prove"], || {
        #[offload(map(tofrom: value))]
        for i in 0..3 {
            value[start[i]..=start[i + 1]].fill(1);
        }
    });
    assert_panics(&["cannot prove"], || {
        #[offload(map(tofrom: value))]
        for i in 0..3 {
            value[start[order[i]]..start[order[i] + 1]].fill(1);
        }
    });
    assert_panics(&["cannot prove"], || {
        #[offload(map(tofrom: value))]
        for i in 0..2 {
            value[start[i]..start[i + 2]].fill(1);
        }
    });
    assert_panics(&["cannot prove"], || {
        #[offload(map(tofrom: value))]
        for i in 0..3 {
            value[order[i]] = 1;
        }
    });
}

/// Offsets that are computed on the device: `2 * i`, but 0 at `dent`.
#[offload]
fn lay_out(mut start: ViewMut<usize>, dent: usize) {
    #[offload(map(from: start))]
    for i in 0..start.len() {
        start[i] = if i == dent { 0 } else { 2 * i };
    }
}

#[offload]
fn every_change_of_the_offsets_is_noticed() {
    let (mut start, mut value) = (Array::zeros(100), Array::<u32>::zeros(200));
    let changes: [fn(&mut Array<usize>); 5] = [
        |start| start[50] = 0,
        |start| start.write(50, &[0]),
        |start| start.slice_mut(50..51).fill(0),
        |start| start.slice_mut(50..52).copy_from(&Array::zeros(2)),
        |start| lay_out(start.view_mut(), 50),
    ];
    for change in changes {
        lay_out(start.view_mut(), 0);
        (0..2).for_each(|_| double(start.view(), 99, value.view_mut()));
        change(&mut start);
        assert_panics(&["from 98 to 0 at index 50"], || double(start.view(), 99, value.view_mut()));
        double(start.slice(50..), 49, value.view_mut());
        assert_panics(&["at index 40"], || double(start.slice(10..), 49, value.view_mut()));
    }
    let mut plain = vec![0; 100];
    #[offload(data, map(tofrom: plain))]
    for dent in [0, 7] {
        lay_out(plain.view_mut(), dent);
        let work = std::panic::AssertUnwindSafe(|| double(plain.view(), 99, value.view_mut()));
        assert_eq!(std::panic::catch_unwind(work).is_ok(), dent == 0);
    }
}

fn offsets_are_checked_where_they_are_and_once() {
    let (mut start, mut value) = (Array::zeros(1000), Array::<u32>::zeros(2000));
    let launches = |work: &mut dyn FnMut()| {
        let before = Device::current().stats().launches;
        assert_eq!(bytes_moved(work), (0, 0));
        Device::current().stats().launches - before
    };
    lay_out(start.view_mut(), 0);
    assert_eq!(launches(&mut || double(start.view(), 999, value.view_mut())), 2);
    assert_eq!(launches(&mut || double(start.view(), 999, value.view_mut())), 1);
    let mut work = || {
        lay_out(start.view_mut(), 0);
        double(start.view(), 999, value.view_mut());
    };
    Diff::between(Device::cpu(), Device::current()).run(&mut work).assert_clean();
    tools::check_races(work).assert_clean();
}
