use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::{assert_as_serial, scrambled, with_serial_twin};

on_every_device!(
    other_cells_beside_a_reduced_one,
    all_nine_operators_beside_a_write,
    every_form_of_update,
    the_initial_value_counts,
    infinities_are_ordinary_values,
    integers_wrap,
    ties_go_to_the_earliest_iteration,
    a_histogram_of_any_length,
    arrays_of_every_kind,
    places_are_reduced,
    reductions_inside_a_region,
    a_type_of_the_users_is_merged,
    a_panic_in_merge_is_reported,
    a_float_sum_is_the_same_on_every_run,
);

#[derive(Debug, Default, PartialEq)]
pub struct Totals {
    sum: f64,
    product: f32,
    least: i16,
    most: f64,
    common: u8,
    any: u64,
    parity: i32,
    all_positive: bool,
    has_large: bool,
    copies: Vec<f64>,
}

#[derive(Offload, Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    count: u32,
    sum: [f64; 2],
    largest: Option<f64>,
}

#[offload]
impl Reduce for Moments {
    fn identity() -> Moments {
        Moments { count: 0, sum: [0.0; 2], largest: None }
    }

    fn merge(&mut self, other: Moments) {
        self.count += other.count;
        self.sum = [self.sum[0] + other.sum[0], self.sum[1] + other.sum[1]];
        if let Some(largest) = other.largest {
            self.largest = Some(self.largest.unwrap_or(largest).max(largest));
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Bins {
    small: [i32; 3],
    large: [[u8; 16]; 8],
    peaks: Vec<f64>,
    ragged: Vec<Vec<u32>>,
    image: Array<f32, 2>,
    seen: Box<[bool]>,
}

with_serial_twin! {
    fn nine(t: &mut Totals, x: &[f64]) {
        #[offload(
            map(tofrom: t.copies), reduction(+: t.sum), reduction(*: t.product),
            reduction(min: t.least), reduction(max: t.most), reduction(&: t.common),
            reduction(|: t.any), reduction(^: t.parity), reduction(&&: t.all_positive),
            reduction(||: t.has_large)
        )]
        for (i, &x) in x.iter().enumerate() {
            t.copies[i] = x;
            t.sum += x;
            t.product *= if i % 9000 == 0 { -2.0 } else { 1.0 };
            t.least = t.least.min((x / 8.0) as i16 - 50);
            t.most = t.most.max(x);
            t.common &= x as u8 | 0x11;
            t.any |= 1 << (i % 40);
            t.parity ^= x as i32;
            t.all_positive = t.all_positive && x > 0.0;
            t.has_large = t.has_large || x > 1e5;
        }
    }

    fn forms(t: &mut (f64, i64, f64, bool), x: &[f64]) {
        #[offload(reduction(+: t.0), reduction(max: t.1), reduction(min: t.2), reduction(&&: t.3))]
        for (i, x) in x.iter().enumerate() {
            t.0 += x;
            t.0 -= 1.0;
            t.0 = t.0 + x * 2.0 + 3.0 - x;
            for k in 0..i % 3 {
                t.0 = k as f64 + t.0;
            }
            t.1 = std::cmp::max(t.1, *x as i64);
            t.1 = (i as i64).max(t.1);
            t.2 = f64::min(t.2, *x).min(x - 1.0);
            t.3 &= *x != 7919.0;
        }
    }

    fn locate(found: &mut [(f32, [usize; 2]); 2], x: &[f64], w: usize) {
        #[offload(collapse(2), reduction(minloc: found[0]), reduction(maxloc: found[1]))]
        for row in (0..x.len() / w).rev() {
            for column in 0..w {
                let value = (x[row * w + column] % 17.0) as f32;
                if value < found[0].0 {
                    found[0] = (value, [row, column]);
                }
                if column > 0 && found[1].0 < value {
                    found[1] = (value, [row, column]);
                }
            }
        }
    }

    fn bin(bins: &mut Bins, x: &[f64]) {
        #[offload(
            reduction(+: bins.small, bins.ragged, bins.image), reduction(^: bins.large),
            reduction(max: bins.peaks), reduction(||: bins.seen)
        )]
        for &x in x {
            let k = x as usize;
            bins.small[k % 3] -= 1;
            bins.large[k % 8][k / 8 % 16] ^= (k >> 7) as u8;
            let peak = k % bins.peaks.len();
            bins.peaks[peak] = bins.peaks[peak].max(x);
            bins.ragged[k % 2][k % (2 + k % 2)] += 1;
            bins.image[[k % 5, k % 7]] += 0.5;
            bins.seen[k % 4 * 2] |= x > 9e4;
        }
    }

    fn stage(stages: &mut [Vec<f64>], k: usize, x: &[f64]) {
        #[offload(reduction(+: stages[k]))]
        for (i, x) in x.iter().enumerate() {
            stages[k][i % 2] += x;
        }
    }

    fn total(total: &mut f64, x: &[f64]) {
        #[offload(reduction(+: *total))]
        for x in x {
            *total += x;
        }
    }

    fn describe(moments: &mut Moments, x: &[f64]) {
        #[offload(reduction(merge: moments))]
        for &x in x {
            moments.merge(Moments { count: 1, sum: [x, x * x], largest: Some(x) });
        }
    }
}

fn all_nine_operators_beside_a_write() {
    for len in [1, 33, 50_000] {
        let start = || Totals {
            product: 3.0,
            common: 0xf3,
            all_positive: true,
            copies: vec![0.0; len],
            ..Totals::default()
        };
        assert_as_serial!(nine(start(), &scrambled(len)));
    }
}

fn every_form_of_update() {
    assert_as_serial!(forms((1.0, 0, 1e9, true), &scrambled(20_000)));
}

#[offload]
fn sum_from_five(low: i32, high: i32) -> i32 {
    macro_rules! declare {
        ($name:ident) => {
            let mut $name = 5;
        };
    }
    declare!(sum);
    #[offload(reduction(+: sum))]
    for i in low..high {
        sum += i;
    }
    sum
}

fn the_initial_value_counts() {
    assert_eq!([sum_from_five(0, 0), sum_from_five(7, 3), sum_from_five(1, 1001)], [5, 5, 500_505]);
}

#[offload]
fn extremes<T: Real>(x: &[T], mut least: T, mut most: T) -> (T, T) {
    #[offload(reduction(min: least), reduction(max: most))]
    for &x in x {
        least = least.min(x);
        most = most.max(x);
    }
    (least, most)
}

fn infinities_are_ordinary_values() {
    let inf = f32::INFINITY;
    assert_eq!(extremes(&[inf, inf], inf, -inf), (inf, inf));
    assert_eq!(extremes(&[-3.0, -2.0], inf, -inf), (-3.0, -2.0));
    assert_eq!(extremes(&[f32::NAN, 1.0], f32::NAN, 0.0), (1.0, 1.0));
}

#[offload]
fn integers_wrap() {
    let (terms, mut sum) = ([100i8, -100].repeat(50_000), 7i8);
    #[offload(reduction(+: sum))]
    for term in &terms {
        sum += term;
    }
    assert_eq!(sum, 7);
}

#[offload]
fn ties_go_to_the_earliest_iteration() {
    for len in [20, 300_000] {
        let (x, mut best) = (vec![4.0; len], (f64::NEG_INFINITY, usize::MAX));
        #[offload(reduction(maxloc: best), schedule(dynamic), threads(64))]
        for i in 0..x.len() {
            if x[i] > best.0 {
                best = (x[i], i);
            }
        }
        assert_eq!(best, (4.0, 0));
    }
    assert_as_serial!(locate([(99.0, [0; 2]), (16.0, [7; 2])], &scrambled(40_000), 200));
    assert_as_serial!(locate([(0.0, [7; 2]), (0.0, [7; 2])], &scrambled(40_000), 200));
}

#[offload]
fn count_remainders(h: &mut [u32], count: usize) {
    #[offload(reduction(+: h))]
    for i in 0..count {
        h[i % h.len()] += 1;
    }
}

fn histogram(count: usize, k: usize) -> Vec<u32> {
    let mut h = vec![0; k];
    count_remainders(&mut h, count);
    h
}

fn a_histogram_of_any_length() {
    assert_eq!(histogram(10, 4), [3, 3, 2, 2]);
    assert_eq!(histogram(10, 100_000), [vec![1; 10], vec![0; 99_990]].concat());
    assert_eq!(histogram(300_000, 100_000), vec![3; 100_000]);
}

fn arrays_of_every_kind() {
    let start = || Bins {
        small: [1, 2, 3],
        large: [[1; 16]; 8],
        peaks: vec![99_990.0; 11],
        ragged: vec![vec![1; 2], vec![2; 3]],
        image: Array::zeros([5, 7]),
        seen: vec![false; 8].into(),
    };
    assert_as_serial!(bin(start(), &scrambled(30_000)));
}

fn places_are_reduced() {
    assert_as_serial!(stage(vec![vec![1.0; 2]; 3], 1, &scrambled(1000)));
    assert_as_serial!(total(2.0, &scrambled(1000)));
    assert_panics(&["the len is 1 but the index is 1"], || stage(&mut [vec![0.0]], 0, &[1.0; 2]));
}

#[offload]
fn reductions_inside_a_region() {
    let (x, mut h, mut found) = (vec![40, 25, 300], vec![1; 2], Vec::new());
    #[offload(data, map(to: x), map(tofrom: h))]
    for mut least in [100, 10] {
        #[offload(reduction(min: least), reduction(+: h))]
        for &x in &x {
            least = least.min(x);
            h[x % 2] += x;
        }
        found.push(least);
    }
    assert_eq!((found, h), (vec![25, 10], vec![681, 51]));
}

fn a_type_of_the_users_is_merged() {
    let start = Moments { count: 2, sum: [1.0, 1.0], largest: None };
    assert_as_serial!(describe(start, &scrambled(30_000)));
}

#[derive(Offload)]
struct Capped(u32);

#[offload]
impl Reduce for Capped {
    fn identity() -> Capped {
        Capped(0)
    }

    fn merge(&mut self, other: Capped) {
        self.0 += other.0;
        assert!(self.0 <= 100, "over the cap");
    }
}

#[offload]
fn capped(start: u32) -> u32 {
    let mut total = Capped(start);
    #[offload(reduction(merge: total))]
    for _ in 0..10 {
        total.0 += 1;
    }
    total.0
}

fn a_panic_in_merge_is_reported() {
    assert_eq!(capped(90), 100);
    assert_panics(&["over the cap"], || capped(91));
}

fn a_float_sum_is_the_same_on_every_run() {
    let x: Vec<_> = scrambled(300_000).iter().map(|x| 1.0 / (x + 0.5)).collect();
    let sums = [(); 5].map(|()| {
        let mut sum = 0.0;
        total(&mut sum, &x);
        sum
    });
    assert_eq!(sums, [sums[0]; 5]);
    assert!((sums[0] - x.iter().sum::<f64>()).abs() < 1e-9);
}

#[offload]
fn carry(stages: &mut [u32], to: usize, from: usize) {
    #[offload(reduction(+: stages[to]))]
    for _ in 0..stages.len() {
        stages[to] += stages[from];
    }
}

fn other_cells_beside_a_reduced_one() {
    let mut stages = [1, 10, 100];
    carry(&mut stages, 2, 1);
    assert_eq!(stages, [1, 10, 130]);
    offload_tests::assert_panics(&["its own `stages[to]`"], || carry(&mut stages, 1, 1));
}
