//! The CPU has its own `map`, `sum` and their like, so that their closures are inlined. They agree with `std`'s.

#![allow(clippy::filter_map_bool_then, reason = "both are under test")]

use std::iter::Sum;

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(
    chains_give_what_those_of_std_give,
    a_namesake_of_the_users_is_the_one_that_runs,
    a_namesake_of_another_crate_runs_where_it_is_named,
    an_index_in_a_closure_is_checked,
    a_sum_overflows_as_the_crate_asks,
);

const LEN: usize = 50;

#[derive(Offload)]
struct Data {
    /// With many ties.
    keys: Array<u32>,
    values: Array<f64>,
}

fn data() -> Data {
    Data {
        keys: Array::from_fn(LEN + 300, |i| (i * i % 5) as u32),
        values: Array::from_fn(LEN + 300, |i| 1.0 / (i as f64 - 20.5)),
    }
}

const OFFSETS: [usize; 3] = [4, 0, 9];

macro_rules! marked_and_plain {
    ($($function:item)*) => {
        mod marked {
            use super::*;
            $(#[offload] $function)*
        }

        mod plain {
            use super::*;
            $($function)*
        }
    };
}

marked_and_plain! {
    pub fn entries(d: &Data, i: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        (i..i + 6).map(move |k| (d.keys[k] as usize, d.values[k]))
    }

    pub fn sums(d: &Data, i: usize) -> [u64; 8] {
        let term = |k: usize| d.values[k] * d.values[k + 1];
        let sums: [f64; 8] = [
            (0..i % 9).map(term).sum(),
            (0..i % 9).map(|k| d.values[i + k]).product(),
            d.values.iter().filter(|&&v| v > d.values[i]).sum(),
            entries(d, i).map(|(key, value)| value * key as f64).sum(),
            (0..3).flat_map(|y| (0..y + i % 2).map(move |x| d.values[i + 7 * y + x])).sum(),
            (0..2).chain(i..i + 3).filter_map(|k| (d.keys[k] > 0).then(|| d.values[k])).sum(),
            (250..=u8::MAX).map(|k| d.values[k as usize]).fold(1.0, |total, v| total * 0.5 + v),
            (0..5).map(|k| d.values[i + k]).zip(entries(d, i)).map(|(v, entry)| v - entry.1).sum(),
        ];
        sums.map(f64::to_bits)
    }

    pub fn kept(d: &Data, i: usize) -> [u32; 4] {
        let row = i..i + 7;
        let keys = row.map(|k| d.keys[k]);
        let (total, before) = (keys.take_while(|&key| key < 4).sum(), i.checked_sub(9));
        let reversed = (i..i + 3).map(|k| d.keys[k]);
        let (mut rest, mut twice) = ((i..i + 9).map(|k| d.keys[k]), 0);
        for _ in 0..2 {
            twice += rest.position(|key| key == 4).unwrap_or(7) as u32;
        }
        let offsets = OFFSETS.iter().filter(|&&k| d.keys[i + k] > 0).copied().sum::<usize>() as u32;
        let last = reversed.rev().fold(0, |all, key| all * 5 + key);
        [total, twice, offsets + before.map_or(0, |k| d.keys[k]), last]
    }

    pub fn choices(d: &Data, i: usize) -> [Option<usize>; 10] {
        let end = i + i % 8;
        [
            (i..end).min_by_key(|&k| d.keys[k]),
            (i..end).max_by_key(|&k| d.keys[k]),
            (i..end).min_by(|&a, &b| d.keys[a].cmp(&d.keys[b])),
            (i..end).max_by(|&a, &b| d.keys[a].cmp(&d.keys[b])),
            (i..end).map(|k| d.keys[k] as usize).min(),
            (i..end).map(|k| d.keys[k] as usize).max(),
            (i..end).reduce(|a, b| if d.keys[a] < d.keys[b] { b } else { a + 1 }),
            (i..end).find(|&k| d.keys[k] == 4),
            (i..end).position(|k| d.keys[k] == 0),
            (i..end).find_map(|k| k.checked_sub(30).and_then(|j| (d.keys[j] == 1).then_some(j))),
        ]
    }

    /// Each digit is a call, in the order that they were made.
    pub fn calls(d: &Data, i: usize) -> [u64; 5] {
        let mut digits = [0u64; 5];
        let mut note = |which: usize, k: usize| {
            digits[which] = digits[which] * 10 + d.keys[k] as u64 + 1;
            d.keys[k] > 0
        };
        let (has, all) = ((i..i + 4).any(|k| !note(0, k)), (i..i + 4).all(|k| note(1, k)));
        let count = (i..i + 4).filter(|&k| note(2, k)).count();
        (i..i + 4).for_each(|k| _ = note(3, k));
        for (position, kept) in (i..i + 9).map(|k| note(4, k)).enumerate() {
            if position > 2 && !kept {
                break;
            }
        }
        digits[0] += 100_000 * (has as u64 + 2 * all as u64 + 4 * count as u64);
        digits
    }

    pub fn gathered(d: &Data, i: usize) -> ([u32; 4], [u32; 3], u32) {
        let before = i.checked_sub(3).filter(|&k| d.keys[k] > 0).map_or(9, |k| d.keys[k + 1]);
        (std::array::from_fn(|k| d.keys[i + 2 * k]), OFFSETS.map(|k| d.keys[i + k]), before)
    }
}

#[offload]
fn chains_give_what_those_of_std_give() {
    let d = data();
    let all = |i| {
        (
            plain::sums(&d, i),
            plain::choices(&d, i),
            plain::calls(&d, i),
            (plain::gathered(&d, i), plain::kept(&d, i)),
        )
    };
    let (expected, mut found) = (Vec::from_iter((0..LEN).map(all)), vec![all(0); LEN]);
    #[offload(map(from: found))]
    for i in 0..LEN {
        let (sums, choices) = (marked::sums(&d, i), marked::choices(&d, i));
        found[i] =
            (sums, choices, marked::calls(&d, i), (marked::gathered(&d, i), marked::kept(&d, i)));
    }
    assert_eq!(found, expected);
    assert_eq!(marked::entries(&d, 3).size_hint(), (6, Some(6)));
    assert!(marked::entries(&d, 3).eq(plain::entries(&d, 3)));
}

/// An iterator with a `map` of its own.
#[derive(Offload)]
struct Countdown(usize);

#[offload]
impl Iterator for Countdown {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }
}

#[offload]
impl Countdown {
    fn from(start: usize) -> Countdown {
        Countdown(start)
    }

    fn map(self, f: impl Fn(usize) -> u32) -> Countdown {
        Countdown(f(self.0) as usize)
    }
}

#[derive(Offload)]
struct Bit(u32);

/// Not the sum of any numbers.
#[offload]
impl Sum<Bit> for u32 {
    fn sum<I: Iterator<Item = Bit>>(bits: I) -> u32 {
        bits.fold(1, |word, bit| 2 * word + bit.0)
    }
}

#[offload]
fn a_namesake_of_the_users_is_the_one_that_runs() {
    let (d, mut found) = (data(), [(0, 0)]);
    #[offload(map(from: found))]
    for i in 0..1 {
        let left = Countdown::from(i + 2).map(|k| d.keys[k]).count();
        found[i] = (left, (0..3).map(|k| Bit(d.keys[k] % 2)).sum::<u32>());
    }
    assert_eq!(found, [(4, 0b1010)]);
}

#[offload]
fn a_namesake_of_another_crate_runs_where_it_is_named() {
    use offload_tests::callbacks::Unanimous;
    let (d, mut found) = (data(), [[true; 2]]);
    #[offload(map(from: found))]
    for i in 0..1 {
        found[i] = [Unanimous::any(i..2, |k| d.keys[k] == 1), 2u8.any(|k| d.keys[k] == 1)];
    }
    assert_eq!(found, [[false; 2]]);
}

#[offload]
fn an_index_in_a_closure_is_checked() {
    let (d, mut total) = (data(), 0);
    assert_panics(&["the len is 350 but the index is 350"], || {
        #[offload(reduction(+: total))]
        for i in 0..2 {
            total += (0..350).map(|k| d.keys[i + k]).sum::<u32>();
        }
    });
}

#[offload]
fn a_sum_overflows_as_the_crate_asks() {
    let (d, mut found) = (data(), [0]);
    let mut run = || {
        #[offload(map(from: found))]
        for i in 0..1 {
            found[i] = (0..4).map(|k| d.keys[k] as u8 + 100).sum::<u8>();
        }
    };
    if std::panic::catch_unwind(|| std::hint::black_box(u8::MAX) + 1).is_err() {
        return assert_panics(&["overflow"], run);
    }
    run();
    assert_eq!(found, [(409 % 256) as u8]);
}
