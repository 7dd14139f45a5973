//! Running totals, against the serial loop.

use offload::prelude::*;
use offload_tests::{bytes_moved, on_copying_devices, on_every_device};

use crate::{assert_same, lengths, numbers, scanned_and_serial};

on_every_device!(
    integers_scan_as_the_serial_loop_does,
    a_merge_need_not_commute,
    the_effects_happen_once,
    floats_end_on_their_total
);
on_copying_devices!(reproducible_floats_have_the_bits_of_the_cpu, an_array_is_scanned_where_it_is);

/// `x -> scale * x + shift`, of which the order matters.
#[derive(Clone, Copy, PartialEq, Debug, Offload)]
pub struct Affine {
    pub scale: u32,
    pub shift: u32,
}

#[offload]
impl Reduce for Affine {
    fn identity() -> Affine {
        Affine { scale: 1, shift: 0 }
    }

    fn merge(&mut self, later: Affine) {
        *self = self.then(later);
    }
}

#[offload]
impl Affine {
    fn then(self, later: Affine) -> Affine {
        Affine { scale: self.scale.wrapping_mul(later.scale), shift: later.at(self.shift) }
    }

    fn add(&mut self, shift: u32) {
        self.shift = self.shift.wrapping_add(shift);
    }

    fn at(&self, x: u32) -> u32 {
        self.scale.wrapping_mul(x).wrapping_add(self.shift)
    }
}

type Seen = (i64, i8, u32, u32, u16, u32, u8, bool, u32);

scanned_and_serial! {
    fn exclusive_in_place(x: &[u32]) -> (Vec<u32>, u32) {
        let (mut a, mut total) = (x.to_vec(), 7);
        #[offload(scan(+: total))]
        for cell in (a.iter_mut()) {
            let count = *cell;
            *cell = total;
            total += count;
        }
        (a, total)
    }

    fn every_operator(x: &[u32]) -> (Vec<Seen>, [u32; 3], u32) {
        let (mut out, (mut sum, mut sign, mut least, mut most, mut all, mut any), (mut odd, mut was_met, mut bins, mut top)) =
            (vec![Seen::default(); x.len()], (-5i64, 1i8, 900, 3, u16::MAX, 0), (0u8, false, [1u32; 3], 0));
        #[offload(map(from: out), scan(+: sum, bins), scan(*: sign), scan(min: least), scan(max: most), scan(&: all), scan(|: any), scan(^: odd), scan(||: was_met), reduction(max: top), threads(96))]
        for (i, &v) in (x.iter().enumerate().rev()) {
            sum = sum + i64::from(v) - 400;
            sign *= if v % 2 == 0 { -1 } else { 1 };
            least = least.min(v);
            out[i] = (sum, sign, least, most, all, any, odd, was_met, bins[v as usize % 3]);
            top = top.max(bins[0] ^ v);
            if v % 7 == 0 {
                continue;
            }
            if v > most {
                most = v;
            }
            if v < 9 {
                all &= !(1 << v);
                any |= 1 << v;
            }
            odd ^= v as u8;
            was_met = was_met || v == 1;
            bins[v as usize % 3] += 1;
        }
        (out, bins, top)
    }

    fn recurrence(x: &[u32]) -> (Vec<u32>, Affine) {
        let (mut y, mut map) = (vec![0; x.len()], Affine { scale: 3, shift: 5 });
        #[offload(map(from: y), scan(merge: map))]
        for i in (0..x.len()) {
            let step = Affine { scale: x[i] | 1, shift: i as u32 };
            match x[i] % 3 {
                0 => map.merge(step),
                1 => map.add(x[i]),
                _ => map = map.then(step),
            }
            y[i] = map.at(1);
        }
        (y, map)
    }

    fn reads_its_own_stores(x: &[u32]) -> (Vec<[u32; 2]>, u32) {
        let (mut y, mut total) = (Vec::from_iter(x.iter().map(|&v| [v, 0])), 0);
        #[offload(map(tofrom: y), scan(+: total))]
        for i in (0..x.len()) {
            if x[i].is_multiple_of(2) {
                y[i][0] += 3;
            }
            total += y[i][0];
            y[i][1] = total;
        }
        (y, total)
    }
}

fn integers_scan_as_the_serial_loop_does() {
    for len in lengths() {
        assert_same(exclusive_in_place(&numbers(len, 100)), len);
        assert_same(every_operator(&numbers(len, 1000)), len);
    }
}

fn a_merge_need_not_commute() {
    lengths().into_iter().for_each(|len| assert_same(recurrence(&numbers(len, u32::MAX)), len));
}

#[offload]
fn the_effects_happen_once() {
    assert_same(reads_its_own_stores(&numbers(20_000, 100)), 20_000);

    let (rows, columns) = (70, 90);
    let (x, mut y, mut total) = (numbers(rows * columns, 9), vec![1; rows * columns], 0);
    let (mut visits, mut histogram, mut window) = (Atomic::new(0u32), vec![0; 9], vec![0; 3]);
    #[offload(collapse(2), map(tofrom: y, visits), scan(+: total), reduction(+: histogram), private(window))]
    for row in 0..rows {
        for column in 0..columns {
            let (at, mut sum) = (row * columns + column, 0);
            visits.fetch_add(1);
            histogram[x[at] as usize] += 1;
            window.fill(x[at]);
            #[offload(team, reduction(+: sum))]
            for k in 0..window.len() {
                sum += window[k];
            }
            y[at] += total;
            total += sum;
        }
    }
    let before = x.iter().scan(0, |sum, v| Some(1 + std::mem::replace(sum, *sum + 3 * v)));
    assert_eq!(y, Vec::from_iter(before));
    assert_eq!((visits.load(), histogram.iter().sum::<u32>()), (6300, 6300));
    assert_eq!(total, 3 * x.iter().sum::<u32>());
}

#[offload]
fn floats_end_on_their_total() {
    let mut x = Vec::from_iter(numbers(30_011, 1000).iter().map(|&v| v as f32 / 7.0));
    x[29_000] = f32::NAN;
    let (mut out, mut sum, mut zero, mut most) = (vec![[0.0; 3]; x.len()], 0.0, -0.0f32, f32::NAN);
    #[offload(map(from: out), scan(+: sum, zero), scan(max: most))]
    for (i, &v) in x.iter().enumerate() {
        sum += if v.is_nan() { 0.0 } else { v };
        zero += if i == 20_000 { 0.0 } else { -0.0 };
        most = most.max(v);
        out[i] = [sum, zero, most];
    }
    assert_eq!(out[x.len() - 1], [sum, zero, most]);
    let (mut exact, mut greatest) = (0.0, f32::NAN);
    for (i, (v, [sum, zero, most])) in x.iter().zip(out).enumerate() {
        (exact, greatest) = (exact + f64::from(v.max(0.0)), greatest.max(*v));
        assert!((f64::from(sum) - exact).abs() <= 2e-5 * exact, "{sum} for {exact}");
        assert_eq!((zero.is_sign_negative(), most), (i < 20_000, greatest));
    }
}

#[offload]
fn cumulative(x: &[f32], block: usize) -> (Vec<u32>, u32) {
    let (mut y, mut total, mut moment) = (vec![0; x.len()], 0.1f32, 0.0f32);
    #[offload(reproducible, map(from: y), scan(+: total), reduction(+: moment), threads(block))]
    for i in 0..x.len() {
        total += x[i];
        y[i] = total.to_bits();
        moment += total * x[i];
    }
    y.push(total.to_bits());
    (y, moment.to_bits())
}

fn reproducible_floats_have_the_bits_of_the_cpu() {
    for len in [1, 100, 140_001] {
        let x = Vec::from_iter(numbers(len, 1000).iter().map(|&v| (v as f32 - 480.0) / 7.0));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let on_cpu = || Device::cpu().scope(|| cumulative(&x, 32));
        let (expected, exact) = (on_cpu(), 0.1 + x.iter().map(|&v| f64::from(v)).sum::<f64>());
        assert!((f64::from(f32::from_bits(expected.0[len])) / exact - 1.0).abs() < 1e-4);
        assert!(pool.install(on_cpu) == expected && cumulative(&x, 128) == expected, "{len} items");
    }
}

#[offload]
fn an_array_is_scanned_where_it_is() {
    let (mut a, mut totals) = (Array::from_fn([5000], |[i]| i as u64), [0, 10]);
    a.update_device();
    let moved = bytes_moved(|| {
        #[offload(map(tofrom: a), scan(+: totals[1]), nowait)]
        for i in 0..a.len() {
            totals[1] += a[i];
            a[i] = totals[1];
        }
    });
    assert_eq!((moved, totals, a[99]), ((0, 0), [0, 10 + 4999 * 2500], 10 + 99 * 50));
}

#[test]
#[ignore = "needs a GPU"]
#[offload]
fn a_scan_goes_past_32_bits_on_cuda() {
    let (mut marks, mut total) = ([0; 17], 0);
    #[offload(device(Device::cuda(0).unwrap()), map(tofrom: marks), scan(+: total))]
    for i in 0..(1usize << 32) + 77 {
        if i.is_multiple_of(1 << 28) {
            marks[i >> 28] = total;
        }
        total += i % 4;
    }
    assert_eq!((marks, total), (std::array::from_fn(|k| 3 * (k << 27)), (3 << 31) + 19 * 6));
}
