//! Iterator chains.

use offload::prelude::*;

use crate::digits;

agree_with_native!(adaptors, searches, from_the_back, nested, stateful, writing);

/// A number that depends on every item and on their order.
#[offload]
fn digest(items: impl Iterator<Item = i32>) -> i32 {
    items.fold(1, |digest, item| digest.wrapping_mul(31).wrapping_add(item))
}

#[offload]
fn adaptors(seed: u32) -> [i32; 7] {
    let (a, b, n) = (digits::<9>(seed), digits::<7>(seed + 99), seed as usize % 5);
    [
        a.iter().zip(&b).map(|(x, y)| x * y).sum(),
        digest(a.iter().copied().filter(|x| x % 2 == 0).skip(n).step_by(2)),
        digest(a.windows(n + 1).map(|window| window.iter().product())),
        digest(a.chunks(n + 1).map(|chunk| *chunk.iter().max().unwrap())),
        digest(b.into_iter().filter(|&x| x > 0).enumerate().map(|(i, x)| i as i32 * x).take(n)),
        digest((-3..=a[0]).rev().step_by(2).chain(std::iter::once(9))),
        a.iter().skip_while(|x| **x < 2).take_while(|x| **x != 0).count() as i32,
    ]
}

#[offload]
fn searches(seed: u32) -> ([Option<usize>; 4], [bool; 2], Option<i32>) {
    let a = digits::<8>(seed);
    let real = a.map(|x| x as f32);
    let positions = [
        a.iter().position(|&x| x == 3),
        a.iter().rposition(|&x| x < 0),
        real.iter().enumerate().max_by(|a, b| a.1.partial_cmp(b.1).unwrap()).map(|(i, _)| i),
        (0..8).min_by_key(|&i| (a[i].abs(), a[i])),
    ];
    (
        positions,
        [a.iter().any(|&x| x > 5), a.iter().all(|&x| x > -3)],
        a.iter().find_map(|x| 12i32.checked_div(*x)),
    )
}

#[offload]
fn from_the_back(seed: u32) -> [i32; 4] {
    let (a, b) = (digits::<6>(seed), digits::<4>(seed + 7));
    let span = 1..seed as i32 % 6;
    [
        digest(a.iter().zip(&b).rev().map(|(x, y)| x - y)),
        digest(a.iter().map(|x| x * 2).zip(b).rev().map(|(x, y)| x - y)),
        digest(a.into_iter().chain(b).rev()),
        digest(span.clone().rev()) + digest(span),
    ]
}

#[offload]
fn nested(seed: u32) -> [i32; 4] {
    let rows = [digits::<3>(seed), digits(seed + 1)];
    let mut before_a_zero = 0;
    for cell in rows.iter().flatten() {
        if *cell == 0 {
            break;
        }
        before_a_zero += 1;
    }
    let pairs = (0..seed as i32 % 5).flat_map(|i| (0..i).map(move |j| 10 * i + j));
    let positive = rows[0].map(|x| (x > 0).then_some(x));
    [
        before_a_zero,
        digest(pairs.filter(|pair| pair % 3 != 0)),
        positive.iter().flatten().sum(),
        digest(positive.into_iter().flatten()),
    ]
}

#[offload]
fn stateful(seed: u32) -> [i32; 5] {
    let (a, mut calls) = (digits::<6>(seed), 0);
    let sums = a.iter().scan(0, |sum, x| {
        *sum += x;
        (*sum < 12).then_some(*sum)
    });
    let halves = std::iter::successors(Some(seed as i32), |&n| (n > 0).then_some(n / 2));
    let mut rest = a.iter().inspect(|_| calls += 1);
    let skipped = rest.by_ref().take(2).count() as i32 + rest.nth(1).unwrap();
    [digest(sums), digest(halves), skipped, calls, digest(a.into_iter().cycle().skip(4).take(9))]
}

#[offload]
fn writing(seed: u32) -> [i32; 6] {
    let mut a = digits::<6>(seed);
    for (cell, step) in a.iter_mut().zip(1..) {
        *cell *= step;
    }
    a.chunks_exact_mut(2).for_each(|pair| pair.swap(0, 1));
    a.iter_mut().filter(|cell| **cell < 0).for_each(|cell| *cell = -*cell);
    a
}
