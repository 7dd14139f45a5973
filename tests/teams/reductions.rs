//! Every operator, at one level and at both.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::numbers;

on_every_device!(
    every_operator,
    both_levels_reduce_one_variable,
    shared_writes_work_in_a_team,
    reproducible_sums_have_the_fixed_grouping,
    a_location_follows_a_block_of_variables,
    what_has_no_fixed_order_or_size_is_refused
);

#[derive(Offload, Clone, Copy, PartialEq, Debug)]
struct Span {
    low: f32,
    count: u32,
}

#[offload]
impl Reduce for Span {
    fn identity() -> Span {
        Span { low: f32::INFINITY, count: 0 }
    }

    fn merge(&mut self, other: Span) {
        *self = Span { low: self.low.min(other.low), count: self.count + other.count };
    }
}

type Summary = ([f32; 3], [u32; 4], [bool; 2], [(f32, usize); 2], Span, [u32; 23]);

#[offload]
fn summary(row: &[f32]) -> Summary {
    let (mut sum, mut low, mut high) = (0.5, 3.0f32, -20.0f32);
    let (mut product, mut and, mut or, mut xor) = (3u32, !2u32, 64u32, 5u32);
    let (mut all, mut any, mut counts) = (true, false, [1; 23]);
    let (mut least, mut most) = ((-10.0, 999), (f32::MIN, 0));
    let mut span = Span { low: 0.0, count: 7 };
    #[offload(team, reduction(+: sum, counts), reduction(min: low), reduction(max: high))]
    #[offload(reduction(*: product), reduction(&: and), reduction(|: or), reduction(^: xor))]
    #[offload(reduction(&&: all), reduction(||: any), reduction(merge: span))]
    #[offload(reduction(minloc: least), reduction(maxloc: most))]
    for (k, &v) in row.iter().enumerate() {
        let bits = (v + 11.0) as u32;
        sum -= v;
        low = low.min(v);
        high = high.max(v);
        product *= 1 + u32::from(k % 16 == 3);
        and &= bits | 0xf6;
        or |= bits;
        xor ^= bits;
        all = all && v < 11.0;
        any = any || v == 4.0;
        counts[bits as usize] += 2;
        span.merge(Span { low: v, count: 1 });
        if v < least.0 {
            least = (v, k);
        }
        if v > most.0 {
            most = (v, k);
        }
    }
    ([sum, low, high], [product, and, or, xor], [all, any], [least, most], span, counts)
}

#[offload]
fn every_operator() {
    let (x, lens) = (numbers(300), [0, 1, 5, 31, 32, 33, 100, 299]);
    let mut found = [summary(&[]); 8];
    #[offload(map(from: found))]
    for i in 0..lens.len() {
        found[i] = summary(&x[1..][..lens[i]]);
    }
    assert_eq!(found, lens.map(|len| summary(&x[1..][..len])));
    assert_eq!(found[7].3, [(-11.0, 22), (11.0, 17)]);
    assert_eq!(found[7].0[0], 0.5 - x[1..].iter().sum::<f32>());
}

#[offload]
fn both_levels_reduce_one_variable() {
    let x = numbers(37 * 50);
    let (mut sum, mut top, mut least) = (1.0, -99.0f32, (f32::MAX, (0, 0)));
    let (mut few, mut many, mut span) = ([0u32; 3], vec![0u32; 23], Span::identity());
    #[offload(reduction(+: sum, few, many), reduction(max: top), reduction(minloc: least))]
    #[offload(reduction(merge: span))]
    for i in 0..37 {
        sum += 1.0;
        #[offload(team, reduction(+: sum, many), reduction(minloc: least))]
        for k in 1..50 {
            let v = x[i * 50 + k];
            sum += v;
            top = top.max(v);
            few[k % 3] += 1;
            many[(v + 11.0) as usize] += 1;
            span.merge(Span { low: v, count: 1 });
            if v < least.0 {
                least = (v, (i, k));
            }
        }
    }
    let seen = || x.iter().enumerate().filter(|(k, _)| k % 50 > 0).map(|(_, v)| *v);
    assert_eq!((sum, top, least), (38.0 + seen().sum::<f32>(), 11.0, (-11.0, (0, 23))));
    assert_eq!((few, span), ([37 * 16, 37 * 17, 37 * 16], Span { low: -11.0, count: 37 * 49 }));
    let count = |bin| seen().filter(|v| v + 11.0 == bin as f32).count() as u32;
    assert_eq!(many, Vec::from_iter((0..23).map(count)));
}

#[offload]
fn shared_writes_work_in_a_team() {
    let (hits, tally, list) =
        (Atomic::new(0u32), Tally::<u32>::zeros(4), Append::with_capacity(1000));
    let (mut hits, mut tally, mut list) = (hits, tally, list);
    let (order, mut out) = (Vec::from_iter((0..350).map(|k| k * 11 % 350)), vec![0; 350]);
    let mut sums = [1; 7];
    #[offload(map(tofrom: hits, tally, list, sums), independent(out))]
    for i in 0..7 {
        hits.fetch_add(1000);
        #[offload(team, reduction(+: sums[i]))]
        for k in 0..50 {
            hits.fetch_add(1);
            tally.add(k % 4, 1);
            list.push(i * 50 + k);
            out[order[i * 50 + k]] = i * 50 + k;
            sums[i] += k;
        }
    }
    let mut pushed = list.to_vec();
    pushed.sort();
    assert_eq!((hits.load(), tally.to_vec(), sums), (7350, vec![91, 91, 84, 84], [1226; 7]));
    assert_eq!(pushed, Vec::from_iter(0..350));
    assert!((0..350).all(|k| out[order[k]] == k));
}

#[offload]
fn total(row: &[f32]) -> f32 {
    let mut sum = 0.25;
    #[offload(team, reduction(+: sum))]
    for value in row {
        sum += value;
        sum += value * 0.3;
    }
    sum
}

#[offload]
fn reproducible_sums_have_the_fixed_grouping() {
    let x = Vec::from_iter((1..3000).map(|k| (k as f32).sin() * 100.0));
    let (lens, mut sums) = ([0, 3, 32, 77, 2999], [0.0; 5]);
    let grouped = |len: usize| {
        let mut lanes = [-0.0f32; 32];
        x[..len].iter().enumerate().for_each(|(k, v)| lanes[k % 32] = lanes[k % 32] + v + v * 0.3);
        for half in [16, 8, 4, 2, 1] {
            (0..half).for_each(|lane| lanes[lane] += lanes[lane + half]);
        }
        0.25 + lanes[0]
    };
    for size in [1, 4, 32, 128] {
        #[offload(map(from: sums), reproducible, team_size(size))]
        for i in 0..lens.len() {
            sums[i] = total(&x[..lens[i]]);
        }
        assert_eq!(sums, lens.map(grouped), "with teams of {size}");
    }
    let serial = x.iter().fold(0.25, |sum, v| sum + v + v * 0.3);
    assert_eq!(total(&x), serial, "on the host it is a plain loop");
    assert_ne!(serial, sums[4]);
}

#[offload]
fn what_has_no_fixed_order_or_size_is_refused() {
    let mut bins = vec![0.0f32; 100];
    assert_panics(&["under `reproducible`", "array of the outer body"], || {
        #[offload(reduction(+: bins), reproducible)]
        for i in 0..4 {
            #[offload(team)]
            for k in 0..50 {
                bins[k] += i as f32;
            }
        }
    });
}

/// The loop's hidden variables take the places of the block's in the macro's scope.
#[offload]
fn a_location_follows_a_block_of_variables() {
    let mut found = [0; 3];
    #[offload(map(tofrom: found))]
    for i in 0..3 {
        let mut best = (0, 0);
        {
            let [a, b, c, d, e, f, g, h, j, k, l, m] = [1; 12];
            best.0 = a + b + c + d + e + f + g + h + j + k + l + m;
        }
        #[offload(team, reduction(maxloc: best))]
        for k in 0..50 {
            let value = (k + i) % 40;
            if value > best.0 {
                best = (value, k);
            }
        }
        found[i] = best.1;
    }
    assert_eq!(found, [39, 38, 37]);
}
