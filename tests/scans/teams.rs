//! Scans on `team` loops.

use offload::prelude::*;
use offload::tools::{self, Diff};
use offload_tests::{assert_panics, on_every_device};

use crate::numbers;
use crate::totals::Affine;

on_every_device!(
    every_operator_scans_a_row,
    merges_keep_their_order,
    columns_and_ragged_rows_are_scanned,
    a_team_compacts_its_row,
    a_counter_that_falls_or_wraps_panics,
    what_a_team_cannot_scan_is_refused,
    floats_end_on_the_last_value_and_can_be_reproducible,
    team_loops_stay_right_under_an_outer_scan,
    a_target_scans_with_all_its_threads,
);

/// Within a warp, several to a warp, and of several warps.
const SIZES: [usize; 3] = [1, 4, 96];

#[derive(Clone, Copy, Default, PartialEq, Debug, Offload)]
struct Seen {
    before: i32,
    product: u32,
    least: u32,
    most: [u32; 2],
    bits: [u32; 3],
    all: bool,
}

/// On the host it is the serial loop.
#[offload]
fn scan_row(row: &[u32], seen: &mut [Seen]) -> (i32, u32) {
    let (mut sum, mut product, mut least, mut most) = (5, 3u32, 900, [0, 40]);
    let (mut and, mut or, mut xor, mut all, mut count) = (!0, 0, 1, true, 0);
    #[offload(team, scan(+: sum), scan(*: product), scan(min: least), scan(max: most))]
    #[offload(scan(&: and), scan(|: or), scan(^: xor), scan(&&: all), reduction(+: count))]
    for (k, &x) in row.iter().enumerate() {
        seen[k].before = sum;
        if x % 7 == 0 {
            continue;
        }
        sum -= x as i32 - 400;
        product *= x | 1;
        least = least.min(x);
        most[k % 2] = most[k % 2].max(x);
        and &= !(1 << (x % 32));
        or |= 1 << (x % 29);
        xor ^= x;
        all = all && x > 9;
        count += 1;
        seen[k] = Seen { product, least, most, bits: [and, or, xor], all, ..seen[k] };
    }
    (sum, count)
}

#[offload]
fn every_operator_scans_a_row() {
    for (size, len) in SIZES.into_iter().flat_map(|size| [0, 1, 96, 301].map(|len| (size, len))) {
        let (xs, mut seen) = (numbers(9 * len, 1000), vec![Seen::default(); 9 * len]);
        let (mut totals, mut expected) = ([(0, 0); 9], seen.clone());
        #[offload(map(tofrom: seen, totals), team_size(size))]
        for i in 0..9 {
            totals[i] = scan_row(&xs[i * len..(i + 1) * len], &mut seen[i * len..(i + 1) * len]);
        }
        for (i, row) in (0..9).map(|i| i * len..(i + 1) * len).enumerate() {
            assert_eq!(totals[i], scan_row(&xs[row.clone()], &mut expected[row]));
        }
        assert!(seen == expected, "rows of {len} differ in teams of {size}");
    }
}

#[offload]
fn merges_keep_their_order() {
    let xs = numbers(3 * 20 * 41, 1000);
    let horner = |row: &[u32]| {
        Vec::from_iter(row.iter().scan(7u32, |value, x| {
            *value = value.wrapping_mul(31).wrapping_add(*x);
            Some(*value)
        }))
    };
    for size in SIZES {
        let mut hashes = vec![0; xs.len()];
        #[offload(map(from: hashes), team_size(size))]
        for i in 0..3 {
            let mut map = Affine { scale: 1, shift: 7 };
            #[offload(team, collapse(2), scan(merge: map))]
            for y in 0..20 {
                for x in 0..41 {
                    let cell = (i * 20 + y) * 41 + x;
                    map.merge(Affine { scale: 31, shift: xs[cell] });
                    hashes[cell] = map.shift;
                }
            }
        }
        assert!(hashes == Vec::from_iter(xs.chunks(820).flat_map(horner)), "teams of {size}");
    }
}

#[offload]
fn columns_and_ragged_rows_are_scanned() {
    let (height, width) = (700, 37);
    let (mut table, mut expected) = (numbers(height * width, 9), numbers(height * width, 9));
    #[offload(map(tofrom: table))]
    for x in 0..width {
        let mut sum = 0;
        #[offload(team, scan(+: sum))]
        for y in 0..height {
            sum += table[y * width + x];
            table[y * width + x] = sum;
        }
    }
    (width..expected.len()).for_each(|cell| expected[cell] += expected[cell - width]);
    assert!(table == expected);

    let start =
        Vec::from_iter((0..2000).map(|row| row * 5 + row % 3 + usize::from(row > 70) * 3000));
    let mut rank = vec![1; start[1999]];
    #[offload(map(tofrom: rank))]
    for row in 0..1999 {
        let mut sum = row;
        #[offload(team, scan(+: sum))]
        for k in start[row]..start[row + 1] {
            sum += rank[k];
            rank[k] = sum;
        }
    }
    let of_row = |row: usize| row + 1..=row + start[row + 1] - start[row];
    assert!(rank == Vec::from_iter((0..1999).flat_map(of_row)));
}

#[offload]
fn a_team_compacts_its_row() {
    const W: usize = 300;
    let xs = numbers(5 * W, 100);
    let of_row = |row: &[u32], keep: fn(u32) -> bool, copies: fn(u32) -> usize| {
        let kept = row.iter().filter(|x| keep(**x)).flat_map(|&x| vec![x; copies(x)]);
        Vec::from_iter(kept.chain(std::iter::repeat(0)).take(W))
    };
    let expected =
        |keep, copies| Vec::from_iter(xs.chunks(W).flat_map(|row| of_row(row, keep, copies)));
    for size in SIZES {
        let [mut high, mut low, mut runs, mut odd] = [(); 4].map(|()| vec![0; 5 * W]);
        #[offload(map(tofrom: high, low, runs, odd), team_size(size))]
        for i in 0..5 {
            let (mut n, mut at, mut m, mut p, mut tile) = (0, i * W, 0, 0u32, [0; W]);
            let own = &mut runs[i * W..(i + 1) * W];
            #[offload(team, scan(+: n, at, m, p))]
            for k in 0..W {
                let x = xs[i * W + k];
                if x as f32 > 49.5 {
                    high[i * W + n] = x;
                    n += 1;
                } else {
                    low[at] = x;
                    at += 1;
                }
                let count = if x < 20 { x as usize % 3 } else { 0 };
                own[m..m + count].fill(x);
                m += count;
                if x % 2 == 1 {
                    tile[p as usize] = x;
                    p += 1;
                }
            }
            #[offload(team)]
            for k in 0..W {
                odd[i * W + k] = if k < p as usize { tile[k] } else { 0 };
            }
        }
        assert!(high == expected(|x| x >= 50, |_| 1) && low == expected(|x| x < 50, |_| 1));
        assert!(runs == expected(|x| x < 20, |x| x as usize % 3));
        assert!(odd == expected(|x| x % 2 == 1, |_| 1));
    }
}

/// Each step writes the cells that it passes, and must find them fresh.
#[offload]
fn walk(steps: &[i8], first: i8, size: usize) {
    let mut visits = [[0; 128]; 3];
    #[offload(map(tofrom: visits), team_size(size))]
    for i in 0..3 {
        let mut n = first;
        #[offload(team, scan(+: n))]
        for &step in steps {
            if step > 0 {
                assert!(visits[i][n as usize] == 0, "a cell is written twice");
                visits[i][n as usize] = 1;
            }
            n += step;
        }
    }
}

fn a_counter_that_falls_or_wraps_panics() {
    let expected = ["the scan `n` indexes a write", "fall or overflow"];
    for size in SIZES {
        walk(&[1; 127], 0, size);
        assert_panics(&expected, || walk(&[1; 300], 0, size));
        assert_panics(&expected, || walk(&[1, 1, -1, 1], 0, size));
        assert_panics(&expected, || walk(&[0], -1, size));
    }
}

#[offload]
fn what_a_team_cannot_scan_is_refused() {
    let (xs, mut out) = (numbers(64, 9), vec![0; 64]);
    assert_panics(&["an iteration owns the cells of `out`", "`n`"], || {
        #[offload(map(tofrom: out))]
        for i in 0..2 {
            let mut n = 0;
            #[offload(team, scan(+: n))]
            for k in 0..32 {
                out[i * 32 + n] = xs[k];
                n += usize::from(xs[k] > 4);
            }
        }
    });
    assert_panics(&["cannot prove", "`out`"], || {
        #[offload(map(tofrom: out))]
        for i in 0..2 {
            let mut n = 0;
            #[offload(team, scan(+: n))]
            for k in 0..33 {
                if xs[k] > 4 {
                    out[i * 32 + n] = xs[k];
                    n += 1;
                }
            }
        }
    });
    assert_panics(&["what is added to the scan `sum`", "itself"], || {
        #[offload(map(tofrom: out))]
        for i in 0..2 {
            let mut sum = 0;
            #[offload(team, scan(+: sum))]
            for k in 0..32 {
                sum += if sum < 50 { xs[k] } else { 0 };
            }
            out[i] = sum;
        }
    });
    assert_panics(&["what is added to the scan `sum`", "`tile`"], || {
        #[offload(map(tofrom: out))]
        for i in 0..2 {
            let (mut sum, mut tile) = (0, [0; 32]);
            #[offload(team, scan(+: sum))]
            for k in 0..32 {
                tile[k] = sum;
                sum += tile[k];
            }
            out[i] = sum;
        }
    });
}

#[offload]
fn sum_row(xs: &[f32], sums: &mut [f32]) -> f32 {
    let mut sum = 0.1;
    #[offload(team, scan(+: sum))]
    for k in 0..xs.len() {
        sum += xs[k];
        sums[k] = sum;
    }
    sum
}

#[offload]
fn floats_end_on_the_last_value_and_can_be_reproducible() {
    let xs = Vec::from_iter(numbers(1111, 1000).into_iter().map(|x| 1.0 / (1 + x) as f32));
    let (mut serial, mut sums, mut totals) = ([0.0; 1111], [[0.0; 1111]; 2], [0.0; 2]);
    let total = sum_row(&xs, &mut serial);
    for size in SIZES {
        let mut regrouped = || {
            #[offload(map(tofrom: sums, totals), team_size(size))]
            for i in 0..2 {
                totals[i] = sum_row(&xs, &mut sums[i]);
            }
        };
        Diff::between(Device::cpu(), Device::current()).run(&mut regrouped).assert_clean();
        tools::check_races(regrouped).assert_clean();
        assert_eq!(totals[1], sums[1][1110]);
        assert!(sums[1].iter().zip(serial).all(|(sum, serial)| (sum / serial - 1.0).abs() < 1e-5));
        #[offload(map(tofrom: sums, totals), team_size(size), reproducible)]
        for i in 0..2 {
            totals[i] = sum_row(&xs, &mut sums[i]);
        }
        assert!(sums == [serial; 2] && totals == [total; 2]);
    }
}

#[offload]
fn team_loops_stay_right_under_an_outer_scan() {
    let xs = Vec::from_iter(numbers(3000 * 40, 4).into_iter().map(|x| x as f32));
    let (mut within, mut before, mut total) = (vec![0.0; xs.len()], vec![0.0; 3000], 0.0);
    #[offload(map(tofrom: within, before), scan(+: total))]
    for i in 0..3000 {
        let (row, mut sum) = (&xs[i * 40..(i + 1) * 40], 0.0);
        sum_row(row, &mut within[i * 40..(i + 1) * 40]);
        #[offload(team, reduction(+: sum))]
        for k in 0..39 {
            sum += row[k];
        }
        before[i] = total;
        #[offload(team, scan(+: total))]
        for k in 39..40 {
            total += sum + row[k];
        }
    }
    let mut serial = [0.0; 40];
    sum_row(&xs[2999 * 40..], &mut serial);
    assert_eq!(within[2999 * 40..], serial);
    assert_eq!((before[2000], total), (xs[..2000 * 40].iter().sum(), xs.iter().sum()));
}

/// Keeps the multiples of 3 and divides them by it, until none is left.
#[offload]
fn sieve(mut xs: Vec<u32>, first: u16) -> (u32, u32, u32) {
    let (mut kept, mut len, mut rounds, mut sum) = (vec![0; 1 << 16], xs.len(), 0, 0);
    xs.resize(1 << 16, 0);
    let mut map = Affine::identity();
    #[offload(target, map(tofrom: xs, kept, len, rounds, sum, map))]
    while len > 0 {
        let mut n = first;
        #[offload(team, scan(+: n), scan(merge: map), reduction(+: sum))]
        for k in 0..len {
            map.merge(Affine { scale: 31, shift: xs[k] });
            sum += map.shift % 2;
            if xs[k] % 3 == 0 && xs[k] > 0 {
                kept[n as usize] = xs[k] / 3;
                n += 1;
            }
        }
        std::mem::swap(&mut xs, &mut kept);
        (len, rounds) = (n as usize, rounds + 1);
    }
    (rounds, sum, map.shift)
}

#[offload]
fn a_target_scans_with_all_its_threads() {
    for len in [1, 200, 30_011] {
        let (mut left, mut expected) = (numbers(len, 1000), (0, 0, 0u32));
        while !left.is_empty() {
            for x in &left {
                expected.2 = expected.2.wrapping_mul(31).wrapping_add(*x);
                expected.1 += expected.2 % 2;
            }
            left = left.iter().filter(|&x| x % 3 == 0 && *x > 0).map(|x| x / 3).collect();
            expected.0 += 1;
        }
        assert_eq!(sieve(numbers(len, 1000), 0), expected);
    }
    assert_panics(&["the scan `n` indexes a write"], || sieve(numbers(30_011, 1000), 60_000));

    let xs = Vec::from_iter(numbers(9000, 1000).into_iter().map(|x| 1.0 / (1 + x) as f32));
    let (mut serial, mut sums, mut last) = (vec![0.0; 9000], vec![0.0; 9000], 0.0);
    let total = sum_row(&xs, &mut serial);
    #[offload(target, map(tofrom: sums, last))]
    {
        last = sum_row(&xs, &mut sums);
    }
    assert!(last == sums[8999] && (last / total - 1.0).abs() < 1e-5);
    #[offload(target, map(tofrom: sums, last), reproducible)]
    {
        last = sum_row(&xs, &mut sums);
    }
    assert!(last == total && sums == serial);
}

#[test]
#[ignore = "needs a GPU"]
#[offload]
fn a_team_scans_past_32_bits_on_cuda() {
    let (len, mut marks) = ((1usize << 32) + 77, [[0; 18]; 2]);
    #[offload(device(Device::cuda(0).unwrap()), independent(marks))]
    for row in 0..2 {
        let mut total = row;
        #[offload(team, scan(+: total))]
        for i in 0..len {
            if i.is_multiple_of(1 << 28) {
                marks[row][i >> 28] = total;
            }
            total += i % 4;
        }
        marks[row][17] = total;
    }
    let mark = |k: usize| if k < 17 { 3 * (k << 27) } else { (3 << 31) + 19 * 6 };
    assert_eq!(marks, [0, 1].map(|row| std::array::from_fn(|k| row + mark(k))));
}
