//! `Array`, `View` and `ViewMut`.

use std::panic::{RefUnwindSafe, UnwindSafe};

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::{add, assert_moves, sum};

on_every_device!(
    fields_stay_on_the_device,
    zeros_start_where_they_are_used,
    only_what_is_stale_moves,
    parts_move_alone,
    fill_copy_and_clone_work_where_the_data_is,
    an_array_grows_and_shrinks,
    only_the_arrays_that_a_loop_reaches_move,
    host_access_to_atomics_invalidates,
    elements_with_another_device_layout,
    views_of_plain_slices_are_copied,
    each_axis_is_checked,
    a_panic_leaves_unwritten_cells,
    collectors_stay_on_the_device,
    every_header_is_also_serial_rust,
);

#[derive(Offload)]
struct Heat {
    old: Array<f32, 2>,
    new: Array<f32, 2>,
}

#[offload]
impl Heat {
    fn step(&mut self) {
        let [rows, columns] = self.old.shape();
        #[offload(collapse(2), map(tofrom: self.new))]
        for i in 1..rows {
            for j in 0..columns {
                self.new[[i, j]] = self.old[[i, j]] + self.old[[0, j]];
            }
        }
        std::mem::swap(&mut self.old, &mut self.new);
    }
}

fn fields_stay_on_the_device() {
    let old = Array::from_fn([4, 5], |[i, j]| if i == 0 { j as f32 } else { 0.0 });
    let mut heat = Heat { new: old.clone(), old };
    assert_moves(160, 0, || (0..1000).for_each(|_| heat.step()));
    assert_moves(0, 80, || assert_eq!((heat.old[[3, 4]], heat.old[[1, 1]]), (4000.0, 1000.0)));
}

fn zeros_start_where_they_are_used() {
    let (mut there, here) = (Array::zeros([10]), Array::<i32>::zeros(10));
    assert_eq!(Device::current().stats().bytes_in_use, 0);
    assert_moves(0, 0, || {
        add(there.view_mut(), 1);
        assert_eq!((here.read(2..4), here[9], sum(here.view())), (vec![0; 2], 0, 0));
        assert_eq!((there.len(), there.shape(), sum(there.view())), (10, [10], 10));
    });
}

fn only_what_is_stale_moves() {
    let mut v = Array::from(vec![1; 10]);
    assert_moves(40, 0, || v.update_device());
    assert_moves(0, 0, || assert_eq!((v[0], sum(v.view())), (1, 10)));
    assert_moves(0, 0, || add(v.view_mut(), 1));
    assert_moves(0, 40, || v.update_host());
    assert_moves(0, 0, || assert_eq!((v.as_slice(), sum(v.view())), (&[2; 10][..], 20)));
    assert_moves(0, 0, || v[0] = 12);
    assert_moves(40, 0, || assert_eq!(sum(v.view()), 30));
    assert_moves(0, 0, || assert_eq!(v.into_vec()[..2], [12, 2]));
}

fn parts_move_alone() {
    let mut v = Array::zeros(100);
    add(v.view_mut(), 1);
    assert_moves(8, 0, || v.write(98, &[5, 6]));
    assert_moves(0, 12, || assert_eq!(v.read(97..100), [1, 5, 6]));
    assert_moves(0, 0, || assert_eq!(sum(v.view()), 109));
    assert_panics(&["101", "100"], || v.write(99, &[0, 0]));
    assert_panics(&["101", "100"], || v.read(..101));
}

fn fill_copy_and_clone_work_where_the_data_is() {
    let (mut a, mut b) = (Array::zeros(37), Array::from(vec![9; 37]));
    add(a.view_mut(), 1);
    assert_moves(0, 0, || {
        let mut copy = a.clone();
        add(copy.view_mut(), 1);
        b.copy_from(&copy);
        assert_eq!((sum(a.view()), sum(b.view())), (37, 74));
    });
    assert_moves(4, 0, || {
        a.fill(3);
        assert_eq!(sum(a.view()), 111);
    });
    assert_eq!((a.to_vec(), b.to_vec()), (vec![3; 37], vec![2; 37]));
    assert_panics(&["same shape"], || a.copy_from(&[1, 2]));
}

fn an_array_grows_and_shrinks() {
    let mut v = Array::from(Vec::new());
    for _ in 0..4 {
        add(v.view_mut(), 1);
        v.push(0);
    }
    assert_eq!((v.pop(), sum(v.view())), (Some(0), 6));
    v.extend([10, 20]);
    assert_eq!((sum(v.view()), v.as_slice()), (36, &[3, 2, 1, 10, 20][..]));
}

#[offload]
fn only_the_arrays_that_a_loop_reaches_move() {
    let mut stages = vec![Array::from(vec![1; 100]); 6];
    let table = 6 * 24;
    for k in 1..3 {
        assert_moves(table + if k == 1 { 800 } else { 400 }, 0, || {
            #[offload(map(tofrom: stages[k]))]
            for i in 0..100 {
                stages[k][i] += stages[0][i] + k as i32;
            }
        });
    }
    assert_moves(0, 800, || {
        assert_eq!(Vec::from_iter(stages.iter().map(|s| s[7])), [1, 3, 4, 1, 1, 1])
    });
}

#[offload]
fn count_into(bins: &mut Array<Atomic<u32>>) {
    #[offload(map(tofrom: bins))]
    for i in 0..100 {
        bins[i % 4].fetch_add(1);
    }
}

fn host_access_to_atomics_invalidates() {
    let mut bins = Array::zeros(4);
    assert_moves(0, 0, || (0..2).for_each(|_| count_into(&mut bins)));
    assert_moves(16, 16, || {
        bins[0].store(0);
        count_into(&mut bins);
    });
    let kept = &bins[1];
    bins.update_device();
    kept.store(1000);
    count_into(&mut bins);
    assert_eq!(Vec::from_iter(bins.iter().map(Atomic::load)), [50, 1025, 100, 100]);
}

#[offload]
fn elements_with_another_device_layout() {
    let mut cells = Array::<Option<(u8, f64)>>::zeros(5);
    cells.update_device();
    cells.write(1, &[Some((1, 0.5))]);
    #[offload]
    for cell in cells.iter_mut() {
        *cell = Some(cell.unwrap_or((7, 7.0)));
    }
    assert_eq!(cells.read(0..2), [Some((7, 7.0)), Some((1, 0.5))]);
    cells.fill(Some((2, 2.0)));
    assert_eq!(cells.clone().into_vec(), [Some((2, 2.0)); 5]);
}

fn views_of_plain_slices_are_copied() {
    let mut cells = [1; 10];
    assert_moves(12, 12, || add(cells[2..5].view_mut(), 1));
    assert_moves(40, 0, || assert_eq!(sum(cells.view()), 13));
}

#[offload]
fn each_axis_is_checked() {
    let (grid, mut total) = (Array::<i32, 2>::zeros([3, 4]), 0);
    assert_panics(&["the len is 4 but the index is 4"], || grid[[0, 4]]);
    assert_panics(&["the len is 4 but the index is 4", "arrays.rs"], || {
        #[offload(reduction(+: total))]
        for j in 0..5 {
            total += grid[[0, j]];
        }
    });
    assert_panics(&["[3, 4]", "5 elements"], || Array::from_vec([3, 4], vec![0; 5]));
}

#[offload]
fn a_panic_leaves_unwritten_cells() {
    let (mut array, mut plain) = (Array::from(vec![7; 4]), vec![7; 4]);
    let divisors = vec![1, 1, 0, 1];
    assert_panics(&["divide by zero"], || {
        #[offload(map(from: array, plain))]
        for i in 0..4 {
            array[i] = 7 / divisors[i];
            plain[i] = 7;
        }
    });
    assert_eq!((sum(array.view()), array[2], plain[2]), (28, 7, 7));
}

#[offload]
fn collectors_stay_on_the_device() {
    let (mut sums, mut found) = (Tally::<u32>::zeros(2), Append::with_capacity(5));
    assert_moves(0, 0, || {
        for _ in 0..7 {
            #[offload(map(tofrom: sums, found))]
            for i in 0..1 {
                sums.add(i, 2);
                found.push(i);
            }
        }
    });
    assert_eq!((sums.to_vec(), found.to_vec(), found.dropped()), (vec![14, 0], vec![0; 5], 2));
}

#[test]
fn conversions_keep_the_memory() {
    let elements = vec![1.0, 2.0];
    let address = elements.as_ptr();
    let elements = Array::from(elements).into_vec();
    assert_eq!(elements.as_ptr(), address);
}

/// Each may cross threads and a `catch_unwind`, or this does not compile.
const _: () = {
    const fn shareable<T: Send + Sync + UnwindSafe + RefUnwindSafe>() {}
    shareable::<(Array<f32, 3>, Array<Atomic<u32>>, View<f32>, Tally<f32>, Append<u8>)>();
    shareable::<(Device, offload::Stats, offload::Error)>();
    const fn lendable<T: Send + Sync + RefUnwindSafe>() {}
    lendable::<ViewMut<f32>>();
};

/// One function, with its attributes and without.
macro_rules! headers {
    ($name:ident $(#[$mark:meta])?) => {
        $(#[$mark])?
        fn $name(x: View<i32>, mut y: ViewMut<i32>) {
            $(#[$mark])?
            for (pair, window) in y.chunks_exact_mut(2).zip(x.windows(2)) {
                pair[1] = window[0] * window[1];
            }
            $(#[$mark])?
            for (cell, (a, b)) in y.iter_mut().zip(x.chunks(2).zip(x.chunks_exact(3))) {
                *cell += a[0] + b[2];
            }
            $(#[$mark])?
            for (cell, value) in (&mut y).into_iter().zip(&x) {
                *cell += value;
            }
        }
    };
}

headers!(serial_headers);
headers!(parallel_headers #[offload]);

fn every_header_is_also_serial_rust() {
    let x = Array::from([1, 2, 3, 4, 5, 6, 7]);
    for headers in [serial_headers, parallel_headers] {
        let mut y = Array::zeros(5);
        headers((&x).into(), (&mut y).into());
        assert_eq!(y.read(1..=2), [13, 3]);
        let mut copy = Array::zeros(5);
        copy.copy_from(&mut y);
        assert_eq!(Vec::from_iter(copy), [5, 13, 3, 10, 5]);
    }
}
