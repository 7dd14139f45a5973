//! Indices that an inner loop steps or computes, or that are put together from bits.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::{assert_as_serial, scrambled, with_serial_twin};

on_every_device!(stepped_indices, butterflies, computed_indices, steps_that_meet_are_refused);

#[offload]
pub fn flat<const N: usize>(position: [usize; N], shape: &[usize; N]) -> Option<usize> {
    let cell = position.iter().zip(shape).fold(0, |cell, (at, len)| cell * len + at);
    (position[0] < shape[0]).then_some(cell)
}

with_serial_twin! {
    fn strided(a: &mut [f64], count: usize, stride: usize) {
        #[offload(map(tofrom: a))]
        for first in 0..count {
            let mut i = first;
            while i < a.len() {
                a[i] += 1.0;
                i += stride;
            }
        }
    }

    fn running(a: &mut [f64], pitch: usize, h: usize, w: usize) {
        #[offload(map(tofrom: a))]
        for plane in 0..2 {
            let mut i = plane * pitch;
            for _ in 0..h {
                for _ in 0..w {
                    a[i] += 1.0;
                    i += 1;
                }
            }
        }
    }

    fn sort_rows(a: &mut [f64], w: usize) {
        #[offload(map(tofrom: a))]
        for y in 0..a.len() / w {
            for end in 1..w {
                let mut x = end;
                while x > 0 && a[y * w + x - 1] > a[y * w + x] {
                    a.swap(y * w + x - 1, y * w + x);
                    x -= 1;
                }
            }
        }
    }

    fn folded(a: &mut [f64], shape: [usize; 2], power: u32) {
        #[offload(collapse(2), map(tofrom: a))]
        for y in 0..9 {
            for x in 0..2 {
                if let Some(cell) = flat([y, x * 2usize.pow(power)], &shape) {
                    a[cell] += 1.0;
                }
            }
        }
    }

    fn butterfly(a: &mut [f64], stage: usize) {
        #[offload(map(tofrom: a))]
        for pair in 0..a.len() / 2 {
            let low = (pair >> stage << (stage + 1)) | (pair & ((1 << stage) - 1));
            let high = low | 1 << stage;
            (a[low], a[high]) = (a[low] + a[high], a[low] - a[high]);
        }
    }
}

fn stepped_indices() {
    assert_as_serial!(strided(scrambled(500), 7, 7));
    assert_as_serial!(running(scrambled(4000), 2000, 40, 50));
    assert_as_serial!(sort_rows(scrambled(200), 50));
}

fn computed_indices() {
    assert_as_serial!(folded(scrambled(40), [5, 8], 2));
    assert_panics(&["`a`", "another"], || folded(&mut scrambled(48), [5, 8], 3));
}

fn butterflies() {
    for stage in 0..5 {
        assert_as_serial!(butterfly(scrambled(32), stage));
    }
}

#[offload]
fn uneven(a: &mut [f64]) {
    #[offload(map(tofrom: a))]
    for first in 0..2 {
        let mut i = first;
        while i < a.len() {
            a[i] += 1.0;
            i += if i == 100 { 1 } else { 2 };
        }
    }
}

#[offload]
fn wrapping(a: &mut [f64]) {
    #[offload(map(tofrom: a))]
    for first in 0..3u8 {
        let mut i = first;
        for _ in 0..100 {
            a[usize::from(i)] += 1.0;
            i = i.wrapping_add(3);
        }
    }
}

fn steps_that_meet_are_refused() {
    let refused =
        |run: fn(&mut [f64])| assert_panics(&["`a`", "another"], || run(&mut scrambled(4000)));
    refused(|a| strided(a, 8, 7));
    refused(|a| running(a, 1999, 40, 50));
    refused(uneven);
    refused(wrapping);
}
