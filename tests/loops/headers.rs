use offload::prelude::*;
use offload_tests::{assert_panics, bytes_moved, on_copying_devices, on_every_device};

use crate::{assert_as_serial, scrambled, with_serial_twin};

on_every_device!(
    ranges_of_every_integer_type,
    adaptors_of_ranges,
    slice_iterators,
    buffers_that_are_their_own_iterators,
    arrays_of_several_dimensions,
    collapse_to_depth_four,
    an_inner_header_waits_for_the_outer_loop,
);
on_copying_devices!(a_header_leaves_an_array_on_the_device);

macro_rules! check_ranges {
    ($($ty:ty)*) => {$({
        #[offload]
        fn summary(low: $ty, high: $ty) -> (u32, $ty, $ty) {
            let (mut count, mut mixed, mut greatest) = (0, 0 as $ty, <$ty>::MIN);
            #[offload(reduction(+: count), reduction(^: mixed), reduction(max: greatest))]
            for (i, j) in (low..=high).zip((low..high).rev()) {
                count += 1;
                mixed ^= i.wrapping_mul(3) ^ j;
                greatest = greatest.max(j);
            }
            (count, mixed, greatest)
        }
        let (min, max) = (<$ty>::MIN, <$ty>::MAX);
        for (low, high) in [(min, min + 127), (max - 100, max), (7, 3), (5, 5), (min / 2 + 1, min / 2 + 90)] {
            let fold = |(count, mixed, greatest): (u32, $ty, $ty), (i, j): ($ty, $ty)| {
                (count + 1, mixed ^ i.wrapping_mul(3) ^ j, greatest.max(j))
            };
            assert_eq!(summary(low, high), (low..=high).zip((low..high).rev()).fold((0, 0, min), fold));
        }
    })*};
}

fn ranges_of_every_integer_type() {
    check_ranges!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize);
}

const WEIGHTS: [f64; 4] = [0.5, 0.25, 2.0, 4.0];

#[derive(Offload, Debug, PartialEq)]
struct Rows {
    rows: Vec<Vec<f64>>,
}

with_serial_twin! {
    fn every_byte(a: &mut [f64]) {
        #[offload(map(tofrom: a))]
        for i in i8::MIN..=i8::MAX {
            a[(i as i32 + 128) as usize] = i as f64;
        }
    }

    fn stepped(a: &mut [f64], low: i32, high: i32, step: usize) {
        #[offload(map(tofrom: a))]
        for (k, i) in (low..=high).rev().step_by(step).skip(1).enumerate().take(20) {
            if i == 0 {
                continue;
            }
            a[(i - low) as usize] = k as f64;
        }
    }

    fn stepped_then_reversed(a: &mut [f64], step: usize) {
        #[offload(map(tofrom: a))]
        for (i, k) in (1..a.len()).step_by(step).rev().zip(5u32..) {
            a[i] += k as f64;
        }
    }

    fn zipped(a: &mut [f64], b: &[f64], c: &Vec<f64>) {
        #[offload]
        for (i, ((a, &b), c)) in a.iter_mut().zip(b.iter().rev()).zip(c).enumerate() {
            *a += b * c + i as f64;
        }
    }

    fn chunked(a: &mut [f64], b: &[f64], size: usize) {
        #[offload]
        for (to, from) in a.chunks_mut(size).zip(b.chunks(size + 1)) {
            for (to, from) in to.iter_mut().zip(from) {
                *to = from + 1.0;
            }
            to[0] = to.len() as f64;
        }
    }

    fn windowed(a: &mut [f64], b: &[f64]) {
        #[offload]
        for (pair, near) in a[1..].chunks_exact_mut(2).zip(b.windows(3)) {
            pair.swap(0, 1);
            pair[1] += near[0] - near[2];
        }
    }

    fn one_row(all: &mut Rows, k: usize) {
        #[offload]
        for (cell, weight) in all.rows[k][1..].iter_mut().zip(WEIGHTS.iter().copied()) {
            *cell *= weight;
        }
    }

    fn bare(a: &mut [f64], b: &[f64], factors: [f64; 3]) {
        #[offload]
        for (((b, a), factor), weight) in b.iter().zip(a).zip(factors).zip(WEIGHTS) {
            *a = b * factor + weight;
        }
    }

    fn borrowed(all: &mut Rows, scale: &Array<f64>) {
        #[offload]
        for (row, scale) in all.rows.iter_mut().zip(scale) {
            for cell in row {
                *cell *= scale;
            }
        }
    }

    fn flat(a: &mut Array<f64, 3>, b: View<f64, 2>) {
        #[offload]
        for (i, (a, b)) in a.iter_mut().zip(b.iter()).enumerate() {
            *a += b + i as f64;
        }
    }

    fn planes(a: &mut Array<f64, 3>) {
        #[offload]
        for (x, plane) in a.chunks_mut(12).enumerate() {
            plane[x] = plane[11] + 1.0;
        }
    }

    fn two_deep(a: &mut [f64], w: i32, h: i32) {
        #[offload(collapse(2), map(tofrom: a))]
        for y in -1..=h {
            'cell: for x in (-2..w).rev() {
                for skipped in [1, 3] {
                    if x == skipped {
                        continue 'cell;
                    }
                }
                a[((y + 1) * (w + 2) + x + 2) as usize] = (10 * y + x) as f64;
            }
        }
    }

    fn four_deep(a: &mut Array<f64, 4>, b: &[f64], shape: [usize; 4]) {
        #[offload(collapse(4), map(tofrom: a))]
        for i in 0..shape[0] {
            for (j, b) in b.iter().enumerate() {
                for k in (0..shape[2]).step_by(2) {
                    for l in 1..shape[3] as u8 {
                        a[[i, j, k, l as usize]] += b + (i * 100 + k * 10) as f64 + l as f64;
                    }
                }
            }
        }
    }

    fn two_of_three(a: &mut [f64], n: usize) {
        #[offload(collapse(2), map(tofrom: a))]
        for i in 0..n {
            for j in 0..n {
                for k in 0..=j {
                    a[(i * n + j) * n + k] += 1.0;
                }
            }
        }
    }
}

fn adaptors_of_ranges() {
    assert_as_serial!(every_byte(scrambled(256)));
    for step in [1, 3, 7] {
        assert_as_serial!(stepped(scrambled(61), -30, 30, step));
        assert_as_serial!(stepped_then_reversed(scrambled(50), step));
    }
    assert_panics(&["step_by", "must not be 0"], || stepped(&mut [0.0], 0, 0, 0));
}

fn rows() -> Rows {
    Rows { rows: vec![scrambled(3), scrambled(7), scrambled(0)] }
}

fn slice_iterators() {
    assert_as_serial!(zipped(scrambled(100), &scrambled(90), &scrambled(95)));
    for size in [1, 7, 1000] {
        assert_as_serial!(chunked(scrambled(100), &scrambled(200), size));
    }
    assert_as_serial!(windowed(scrambled(40), &scrambled(30)));
    assert_as_serial!(one_row(rows(), 1));
    zipped(&mut [], &[], &Vec::new());
    chunked(&mut [], &[1.0], 3);
    windowed(&mut [1.0; 3], &[1.0; 2]);
}

#[offload]
fn buffers_that_are_their_own_iterators() {
    assert_as_serial!(bare(scrambled(9), &scrambled(5), [2.0, 3.0, 5.0]));
    assert_as_serial!(borrowed(rows(), &Array::from(vec![2.0, 3.0, 4.0])));
    let (mut values, mut total) = (vec![1, 2, 3], 0);
    let tail = &mut values[1..];
    #[offload]
    for value in tail {
        *value *= 10;
    }
    let held = (&Array::from(values),);
    #[offload(reduction(+: total))]
    for (value, factor) in held.0.into_iter().zip([1, 2, 3]) {
        total += value * factor;
    }
    assert_eq!(total, 131);
}

fn arrays_of_several_dimensions() {
    let b = Array::from_vec([4, 5], scrambled(20));
    assert_as_serial!(flat(Array::from_vec([2, 3, 4], scrambled(24)), b.view()));
    assert_as_serial!(planes(Array::from_vec([5, 3, 4], scrambled(60))));
}

fn a_header_leaves_an_array_on_the_device() {
    let (mut a, b) = (Array::from_vec([2, 3, 4], scrambled(24)), Array::zeros([4, 6]));
    flat(&mut a, b.view());
    assert_eq!(bytes_moved(|| flat(&mut a, b.view())), (0, 0));
}

fn collapse_to_depth_four() {
    assert_as_serial!(two_deep(scrambled(9 * 6), 7, 4));
    let shape = [13, 5, 37, 29];
    let start = || Array::from_vec(shape, scrambled(shape.iter().product()));
    assert_as_serial!(four_deep(start(), &scrambled(5), shape));
    assert_as_serial!(two_of_three(scrambled(125), 5));
}

#[offload]
fn count_cells(rows: &[Vec<u8>]) -> usize {
    let mut count = 0;
    #[offload(collapse(2), reduction(+: count))]
    for _ in 0..rows.len() {
        for _ in 0..rows[0].len() {
            count += 1;
        }
    }
    count
}

fn an_inner_header_waits_for_the_outer_loop() {
    assert_eq!(count_cells(&[]), 0);
    assert_eq!(count_cells(&[vec![], vec![]]), 0);
    assert_eq!(count_cells(&[vec![0; 3], vec![0; 3]]), 6);
}

#[offload]
fn count_past_32_bits() {
    let (side, mut count) = (100_000u32, 0u64);
    #[offload(collapse(2), reduction(+: count))]
    for _ in 0..side {
        for _ in 0..side {
            count += 1;
        }
    }
    assert_eq!(count, 10_000_000_000);
    let mut last = 0;
    #[offload(reduction(max: last))]
    for i in 0..(1u64 << 31) + 5 {
        last = last.max(i);
    }
    assert_eq!(last, (1 << 31) + 4);
    let mut bytes = Array::<u8>::zeros(3_000_000_000);
    #[offload(map(tofrom: bytes))]
    for i in 0..bytes.len() {
        bytes[i] = (i >> 24) as u8;
    }
    assert_eq!(bytes.read(2_999_999_999..), [178]);
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_counts_past_32_bits() {
    offload_tests::run_on("cuda", count_past_32_bits);
}
