//! Loops whose shift counts and masks differ at every launch.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::with_serial_twin;

on_every_device!(
    a_bitonic_sort_is_right,
    butterflies_are_right,
    any_mask_may_gather,
    a_mask_of_two_bits_is_refused_late,
);

#[offload]
fn exchange(a: &mut [u32], size: usize, gap: usize) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        let partner = i ^ gap;
        if partner > i && (a[i] > a[partner]) == (i & size == 0) {
            a.swap(i, partner);
        }
    }
}

#[offload]
fn exchange_by_test(a: &mut [u32], stage: u32, s: u32) {
    #[offload(map(tofrom: a))]
    for i in 0..a.len() {
        if i & (1 << s) == 0 && (a[i] > a[i + (1 << s)]) == (i >> stage & 1 == 0) {
            a.swap(i, i + (1 << s));
        }
    }
}

with_serial_twin! {
    fn by_shifts(a: &mut [u32], s: u32) {
        #[offload(map(tofrom: a))]
        for i in 0..a.len() / 2 {
            let low = (i >> s << (s + 1)) | (i & ((1 << s) - 1));
            let high = low + (1 << s);
            (a[low], a[high]) = (a[low].wrapping_add(a[high]), a[low].wrapping_sub(a[high]));
        }
    }

    fn by_masks(a: &mut [u32], half: usize) {
        #[offload(map(tofrom: a))]
        for i in 0..a.len() / 2 {
            let low = ((i & !(half - 1)) << 1) + (i & (half - 1));
            (a[low], a[low + half]) = (a[low] ^ a[low + half], a[low].wrapping_mul(3));
        }
    }

    fn fold(a: &mut [u32], k: u32) {
        #[offload(map(tofrom: a))]
        for i in 0..a.len() >> (k + 1) {
            a[i << (k + 1)] = a[i << (k + 1)].wrapping_add(a[(i << (k + 1)) + (1 << k)]);
        }
    }

    fn gather(a: &mut [u32], from: &[u32], mask: usize) {
        #[offload(map(tofrom: a))]
        for i in 0..a.len() {
            a[i] ^= from[i & mask].wrapping_add(from[(i ^ mask) % from.len()]);
        }
    }
}

fn numbers(len: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    Vec::from_iter((0..len).map(|_| rng.u32(..)))
}

fn a_bitonic_sort_is_right() {
    for bits in [6, 4] {
        let [mut a, mut b, mut sorted] = [(); 3].map(|()| numbers(1 << bits));
        for (stage, s) in (1..=bits).flat_map(|stage| (0..stage).rev().map(move |s| (stage, s))) {
            exchange(&mut a, 1 << stage, 1 << s);
            exchange_by_test(&mut b, stage, s);
        }
        sorted.sort_unstable();
        assert!(a == sorted && b == sorted);
    }
}

fn butterflies_are_right() {
    for bits in [10, 3, 12] {
        let (mut a, mut expected) = (numbers(1 << bits), numbers(1 << bits));
        for s in 0..bits {
            by_shifts(&mut a, s);
            by_masks(&mut a, 1 << s);
            fold(&mut a, s);
            serial::by_shifts(&mut expected, s);
            serial::by_masks(&mut expected, 1 << s);
            serial::fold(&mut expected, s);
        }
        assert_eq!(a, expected);
    }
}

fn any_mask_may_gather() {
    let (from, mut a, mut expected) = (numbers(100), numbers(300), numbers(300));
    for mask in 0..100 {
        gather(&mut a, &from, mask);
        serial::gather(&mut expected, &from, mask);
    }
    assert_eq!(a, expected);
    assert_panics(&["the len is 100 but the index is 100"], || gather(&mut a, &from, 100));
}

fn a_mask_of_two_bits_is_refused_late() {
    let mut a = numbers(1 << 12);
    (0..12).for_each(|s| by_masks(&mut a, 1 << s));
    assert_panics(&["`a`"], || by_masks(&mut a, 6));
}
