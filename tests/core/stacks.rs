//! Variables that fit the caller's stack, or the heap, do not overflow a worker's.

use offload::prelude::*;
use offload_tests::assert_panics;

#[offload]
fn through_scratch<const N: usize>(len: usize) {
    let mut scratch: Box<[u64; N]> = vec![0; N].try_into().unwrap();
    let (scratch, mut out, mut sum) = (&mut *scratch, vec![0; len], 0.0);
    #[offload(device(Device::cpu()), private(scratch), map(from: out), reduction(+: sum))]
    for i in 0..len {
        scratch[i % N] = i as u64;
        out[i] = scratch[i % N];
        sum += 1.0;
    }
    assert!(out.into_iter().eq(0..len as u64) && sum == len as f64);
}

#[test]
fn scratch_of_any_size() {
    for len in [3, 200_000] {
        through_scratch::<1024>(len);
        through_scratch::<1300>(len);
        through_scratch::<5000>(len);
        through_scratch::<500_000>(len);
    }
}

#[derive(Offload)]
struct Bins<const N: usize>([f32; N]);

#[offload]
impl<const N: usize> Reduce for Bins<N> {
    fn identity() -> Self {
        Bins([0.0; N])
    }

    fn merge(&mut self, other: Self) {
        for k in 0..N {
            self.0[k] += other.0[k];
        }
    }
}

#[offload]
fn merged<const N: usize>(len: usize, reproducible: bool) {
    let mut bins = Box::new(Bins::<N>::identity());
    if reproducible {
        #[offload(device(Device::cpu()), reduction(merge: *bins), reproducible)]
        for i in 0..len {
            for _ in 0..2000 {
                (*bins).0[i % 2] += 1.0 / 2048.0;
            }
        }
    } else {
        #[offload(device(Device::cpu()), reduction(merge: *bins))]
        for i in 0..len {
            (*bins).0[i % 2] += 2000.0 / 2048.0;
            for _ in 0..2000 {}
        }
    }
    assert_eq!(bins.0[1], len as f32 * 1000.0 / 2048.0);
}

#[test]
fn merged_values_of_any_size() {
    for reproducible in [false, true] {
        merged::<2048>(128, reproducible);
        merged::<2700>(128, reproducible);
        merged::<100_000>(64, reproducible);
    }
}

#[offload]
fn sieve(last: usize) -> u64 {
    let mut sum = 0;
    #[offload(device(Device::cpu()), reduction(+: sum))]
    for i in 0..4 {
        let mut marks = [1u64; 400_000];
        for k in 0..30_000 {
            marks[k * (i + 1)] = 2;
        }
        sum += marks[last] + marks[i + 1];
    }
    sum
}

#[test]
fn a_body_with_a_large_variable() {
    assert_eq!(sieve(399_999), 12);
    assert_panics(&["the len is 400000"], || sieve(400_000));
}
