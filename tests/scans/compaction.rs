//! A scan as the index of a write.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::{assert_same, lengths, numbers, scanned_and_serial};

on_every_device!(
    a_compaction_keeps_the_order,
    an_iteration_owns_what_its_counter_passes,
    a_counter_that_falls_or_wraps_panics,
    a_panic_is_that_of_the_serial_loop
);

scanned_and_serial! {
    fn partition(xs: &[u32]) -> (Vec<u32>, Vec<[u32; 2]>, usize, u32) {
        let (mut kept, mut rest, mut n, mut m) = (vec![7; xs.len() + 2], vec![[7; 2]; xs.len()], 2, 0u32);
        #[offload(map(tofrom: kept, rest), scan(+: n, m))]
        for (i, &x) in (xs.iter().enumerate()) {
            if x as f32 > 49.5 {
                kept[n] = x;
                n += 1;
            } else {
                m += 1;
                rest[xs.len() - m as usize] = [i as u32, x];
            }
        }
        (kept, rest, n, m)
    }

    fn expansion(xs: &[u32]) -> ([Vec<u32>; 4], [usize; 3], i32) {
        let ([mut runs, mut bits, mut pairs, mut few], [mut n, mut m, mut p], mut q) =
            ([3, 7, 2, 1].map(|each| vec![7; each * xs.len()]), [0; 3], 0);
        #[offload(map(tofrom: runs, bits, pairs, few), scan(+: n, m, p, q))]
        for &x in (xs.iter()) {
            let count = x as usize % 4;
            for k in 0..count {
                runs[n + k] = x + k as u32;
            }
            n += count;

            let mut left = x;
            while left > 0 {
                if left % 2 == 1 {
                    bits[m] = left;
                    m += 1;
                }
                left /= 2;
            }

            let keep = x % 3 == 0;
            if keep {
                pairs[2 * p..2 * p + 2].fill(x);
                pairs[2 * p + 1] += 1;
            }
            p += usize::from(keep);

            if x < 30 {
                continue;
            }
            if q < 100 {
                few[q as usize] = x;
            }
            q += 1;
        }
        ([runs, bits, pairs, few], [n, m, p], q)
    }
}

fn a_compaction_keeps_the_order() {
    lengths().into_iter().for_each(|len| assert_same(partition(&numbers(len, 100)), len));
}

fn an_iteration_owns_what_its_counter_passes() {
    [1, 70, 5000].into_iter().for_each(|len| assert_same(expansion(&numbers(len, 100)), len));
}

/// Each step writes the cells that it passes, and must find them fresh.
#[offload]
fn walk(steps: &[i16], mut n: i16) -> i16 {
    let mut visits = vec![0; 1 << 15];
    #[offload(map(tofrom: visits), scan(+: n))]
    for &step in steps {
        for k in 0..step {
            let at = n as usize + k as usize;
            assert!(visits[at] == 0, "a cell is written twice");
            visits[at] = 1;
        }
        n += step;
    }
    n
}

fn a_counter_that_falls_or_wraps_panics() {
    let expected = ["the scan `n` indexes a write", "fall or overflow"];
    let mut steps = vec![1; 32_767];
    assert_eq!(walk(&steps, 0), i16::MAX);
    assert_panics(&expected, || walk(&steps, 1));
    assert_panics(&expected, || walk(&[0; 3], -1));
    steps[9000] = -1;
    assert_panics(&expected, || walk(&steps, 0));
    assert_eq!(walk(&steps[..9000], 5), 9005);
}

#[offload]
fn gather(table: &[u32], keys: &[usize], kept: &mut [u32]) {
    let mut n = 0;
    #[offload(map(tofrom: kept), scan(+: n))]
    for &key in keys {
        assert!(key != 8, "key {key} is reserved");
        if table[key] > 0 {
            kept[n] = table[key];
            n += 1;
        }
    }
}

fn a_panic_is_that_of_the_serial_loop() {
    let (table, mut keys, mut kept) = ([1, 2], vec![1; 20_000], vec![0; 20_000]);
    assert_panics(&["the len is 19999 but the index is 19999"], || {
        gather(&table, &keys, &mut kept[1..])
    });
    for (key, message) in [(8, "key 8 is reserved"), (5, "the len is 2 but the index is 5")] {
        keys[12_345] = key;
        assert_panics(&[message], || gather(&table, &keys, &mut kept));
    }
}
