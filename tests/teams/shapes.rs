//! Whatever the size of a team and wherever its threads lie, a loop means what Rust says.

use offload::prelude::*;
use offload::tools::profile;
use offload_tests::{assert_panics, on_copying_devices, on_every_device};

on_every_device!(
    rows_and_columns_are_summed,
    outer_code_happens_once,
    teams_go_their_own_ways,
    an_array_is_shared,
    scratch_is_shared,
    a_pointer_leads_to_either_kind_of_memory,
    a_batch_keeps_each_iteration_in_order,
    long_rows_are_summed,
    a_panic_hangs_no_one,
    reproducible_sums_have_one_grouping,
    a_lock_is_taken_between_team_loops,
);
on_copying_devices!(the_profile_shows_teams_and_asks_for_them);

/// One thread, parts of a warp, a warp, and blocks of an odd and an even number of warps.
const SIZES: [usize; 6] = [1, 2, 8, 32, 96, 128];

fn numbers(len: usize) -> Vec<i64> {
    (0..len as i64).map(|i| i * i % 1009 - 500).collect()
}

/// The sum and the first least cell of each of `count` lines.
#[offload]
fn survey(a: &[i64], [count, len, outer, inner]: [usize; 4], size: usize) -> Vec<(i64, usize)> {
    let mut found = vec![(0, 0); count];
    #[offload(map(from: found), team_size(size))]
    for i in 0..count {
        let (mut sum, mut least) = (7, (i64::MAX, 0));
        #[offload(team, reduction(+: sum), reduction(minloc: least))]
        for k in 0..len {
            let cell = a[i * outer + k * inner];
            sum += cell;
            if cell / 100 < least.0 {
                least = (cell / 100, k);
            }
        }
        found[i] = (sum, least.1);
    }
    found
}

fn rows_and_columns_are_summed() {
    let a = numbers(37 * 1100);
    for size in SIZES {
        for shape @ [count, len, outer, inner] in
            [[37, 1100, 1100, 1], [37, 5, 5, 1], [37, 300, 1, 37]]
        {
            let line = |i: usize| a[i * outer..].iter().step_by(inner).take(len);
            let least = |i| line(i).enumerate().min_by_key(|(_, cell)| *cell / 100).unwrap().0;
            let expected = Vec::from_iter((0..count).map(|i| (7 + line(i).sum::<i64>(), least(i))));
            assert_eq!(survey(&a, shape, size), expected, "{shape:?} by {size}");
        }
    }
}

#[offload]
fn outer_code_happens_once() {
    let (count, len) = (21, 70);
    for size in SIZES {
        let (mut cells, mut tickets) = (vec![1; count * len], vec![0; count * len]);
        let (mut next, mut tally, mut kept) =
            (Atomic::new(0usize), Tally::<u64>::zeros(3), Append::with_capacity(99));
        let (mut total, mut bins) = (0, vec![0; 100]);
        #[offload(map(tofrom: cells, tickets, next, tally, kept), reduction(+: total, bins))]
        #[offload(schedule(dynamic), team_size(size))]
        for i in 0..count {
            cells[i * len + 69] += i;
            let (ticket, mut sum) = (next.fetch_add(1), 0);
            #[offload(team, reduction(+: sum))]
            for k in 0..len {
                cells[i * len + k] *= 2;
                tickets[i * len + k] = ticket;
                sum += cells[i * len + k];
                tally.add(2, 1);
            }
            cells[i * len] += cells[i * len + 33] + sum;
            tally.add(i % 2, 1);
            kept.push(i);
            bins[i] += 1;
            total += sum;
        }
        let sum = |i: usize| 2 * (len + i);
        for (i, row) in cells.chunks(len).enumerate() {
            assert_eq!((row[0], row[1], row[69]), (4 + sum(i), 2, 2 + 2 * i), "by {size}");
        }
        assert!(tickets.chunks(len).all(|row| row.iter().all(|&ticket| ticket == row[0])));
        let (mut tickets, mut kept) =
            (Vec::from_iter(tickets.into_iter().step_by(len)), kept.to_vec());
        tickets.sort_unstable();
        kept.sort_unstable();
        assert!(tickets.into_iter().eq(0..count) && kept.into_iter().eq(0..count), "by {size}");
        assert_eq!(tally.to_vec(), [11, 10, (count * len) as u64]);
        assert_eq!((total, bins.iter().sum()), ((0..count).map(sum).sum(), count));
    }
}

/// Halves a line until it is small, in a way and a number of steps that depend on its cells.
#[offload]
fn settle(a: &mut [i64], [count, len, outer, inner]: [usize; 4], size: usize) -> Vec<usize> {
    let mut steps = vec![0; count];
    #[offload(map(tofrom: a, steps), team_size(size))]
    for i in 0..count {
        if i % 5 == 3 {
            continue;
        }
        'steps: for step in 1..i {
            let mut most = 0;
            #[offload(team, reduction(max: most))]
            for k in 0..len - i {
                most = most.max(a[i * outer + k * inner].abs());
            }
            if most % 3 == 0 {
                #[offload(team)]
                for k in 0..len {
                    a[i * outer + (len - 1 - k) * inner] /= 3;
                }
            } else if most < 9 {
                break 'steps;
            } else {
                #[offload(team)]
                for k in 0..len {
                    a[i * outer + k * inner] /= 2;
                }
            }
            steps[i] += step;
        }
    }
    steps
}

fn teams_go_their_own_ways() {
    for shape in [[19, 50, 50, 1], [19, 50, 1, 19]] {
        let run = |size| {
            let mut a = numbers(19 * 50);
            (settle(&mut a, shape, size), a)
        };
        let expected = Device::cpu().scope(|| run(1));
        assert!(expected.0.iter().any(|&steps| steps > 6));
        SIZES.into_iter().for_each(|size| assert_eq!(run(size), expected, "{shape:?} by {size}"));
    }
}

#[offload]
fn an_array_is_shared() {
    let a = numbers(11 * 96);
    for size in SIZES {
        let mut out = vec![[0; 96]; 11];
        #[offload(map(from: out), team_size(size))]
        for i in 0..11 {
            let (mut tile, mut turned) = ([[i as i64; 13]; 8], [0; 96]);
            #[offload(team, collapse(2))]
            for y in 0..8 {
                for x in 0..12 {
                    tile[y][x] += a[i * 96 + y * 12 + x];
                }
            }
            for y in 1..8 {
                tile[y][12] += tile[y - 1][12];
            }
            #[offload(team, collapse(2))]
            for x in 0..12 {
                for y in 0..8 {
                    turned[x * 8 + y] = tile[y][x] + tile[y][12];
                }
            }
            turned[80..].fill(-1);
            out[i] = turned;
        }
        for (i, turned) in out.iter().enumerate() {
            let cell = |n: usize| a[i * 96 + n % 8 * 12 + n / 8] + (i * (2 + n % 8)) as i64;
            assert!((0..96).all(|n| turned[n] == if n < 80 { cell(n) } else { -1 }), "by {size}");
        }
    }
}

#[offload]
fn scratch_is_shared() {
    // The longer is too long for shared memory.
    for len in [50, 5000] {
        for size in [1, 8, 96] {
            let (a, mut out, mut row, mut own) =
                (numbers(9 * len), vec![0; 9 * len], vec![0; len], vec![0; 20]);
            #[offload(map(from: out), private(row, own), team_size(size))]
            for i in 0..9 {
                own.fill(i as i64);
                row.copy_from_slice(&a[i * len..][..len]);
                #[offload(team)]
                for k in 0..len {
                    row[k] += own[k % 20];
                }
                #[offload(team)]
                for k in 0..len {
                    out[i * len + k] = row[len - 1 - k];
                }
            }
            let cell = |n: usize| a[n / len * len + len - 1 - n % len] + (n / len) as i64;
            assert!((0..9 * len).all(|n| out[n] == cell(n)), "{len} by {size}");
        }
    }
}

#[offload]
fn a_pointer_leads_to_either_kind_of_memory() {
    for size in [4, 64] {
        let mut out = vec![0; 9 * 40];
        #[offload(map(from: out), team_size(size))]
        for i in 0..9 {
            let (mut own, mut shared) = ([1; 40], [2; 40]);
            // A block has room for only two of these, so small teams have to grow.
            let mut large = [3; 2000];
            #[offload(team)]
            for k in 0..40 {
                shared[k] += k;
                large[k * 50] += k;
            }
            let either = if i.is_multiple_of(2) { &mut own } else { &mut shared };
            either[i] += either[i + 1];
            #[offload(team)]
            for k in 0..40 {
                out[i * 40 + k] = 1000 * own[k] + shared[k] + large[(39 - k) * 50];
            }
        }
        let extra = |i: usize, k| {
            if k != i {
                0
            } else if i.is_multiple_of(2) {
                1000
            } else {
                3 + i
            }
        };
        assert!((0..360).all(|n| out[n] == 1044 + extra(n / 40, n % 40)), "by {size}");
    }
}

#[offload]
fn a_batch_keeps_each_iteration_in_order() {
    let (len, table) = (203, numbers(7));
    let (mut a, mut sums) = (Vec::from_iter(0..5 * len), vec![0; 5]);
    #[offload(map(tofrom: a, sums))]
    for i in 0..5 {
        let mut sum = 0;
        #[offload(team, reduction(+: sum))]
        for k in 0..len {
            a[i * len + k] %= 10;
            let cell = a[i * len + k];
            if cell >= 7 {
                continue;
            }
            sum += table[cell];
        }
        sums[i] = sum;
    }
    let sum = |i: usize| (i * len..(i + 1) * len).filter_map(|n| table.get(n % 10)).sum();
    assert_eq!(sums, Vec::<i64>::from_iter((0..5).map(sum)));
}

const GATHER_LINE: u32 = line!() + 10;
#[offload]
fn gather(starts: &[u32], columns: &[u32], x: &[i64]) -> Vec<i64> {
    let mut y = vec![1; starts.len() - 1];
    #[offload(map(tofrom: y))]
    for i in 0..y.len() {
        let mut sum = 0;
        // Its length is data.
        #[offload(team, reduction(+: sum))]
        for k in starts[i] as usize..starts[i + 1] as usize {
            sum += x[columns[k] as usize];
        }
        y[i] += sum;
    }
    y
}

fn long_rows_are_summed() {
    let mut starts = vec![0];
    for i in 0..1001 {
        starts.push(starts[i] + if [0, 1, 500, 1000].contains(&i) { 3001 } else { i as u32 % 23 });
    }
    let (mut columns, x) = (Vec::from_iter((0..starts[1001]).map(|k| k % 77)), numbers(77));
    let sum = |ends: &[u32]| (ends[0]..ends[1]).map(|k| x[k as usize % 77]).sum::<i64>();
    assert!(
        gather(&starts, &columns, &x)
            == Vec::from_iter(starts.windows(2).map(|ends| 1 + sum(ends)))
    );
    for row in [500, 45] {
        let bad = starts[row] as usize + 19;
        let good = std::mem::replace(&mut columns[bad], 80);
        let line = format!("{}:{GATHER_LINE}", file!());
        let line = if Device::current().to_string() == "cpu" { "" } else { &line };
        assert_panics(&["the len is 77 but the index is 80", line], || {
            gather(&starts, &columns, &x)
        });
        columns[bad] = good;
    }
}

#[offload]
fn a_panic_hangs_no_one() {
    for size in SIZES {
        for (outer, inner) in [(40, 1), (1, 40)] {
            let mut a = vec![1; 1600];
            a[7 * outer + 37 * inner] = 0;
            assert_panics(&["divide by zero"], || {
                #[offload(map(tofrom: a), team_size(size))]
                for i in 0..40 {
                    // It would never end if the team went on without the thread that failed.
                    let mut count = 0;
                    while count != 40 {
                        count = 0;
                        #[offload(team, reduction(+: count))]
                        for k in 0..40 {
                            count += 1 / a[i * outer + k * inner];
                        }
                    }
                    a[i * outer] = 1;
                }
            });
        }
    }
}

#[offload]
fn float_sums(a: &[f32], [count, len, outer, inner]: [usize; 4], size: usize) -> (Vec<f32>, f32) {
    let (mut sums, mut total) = (vec![0.0; count], 0.0);
    #[offload(map(from: sums), reduction(+: total), reproducible, team_size(size))]
    for i in 0..count {
        let mut sum = 0.0;
        #[offload(team, reduction(+: sum))]
        for k in 0..len {
            sum += a[i * outer + k * inner];
        }
        sums[i] = sum;
        total += sum;
    }
    (sums, total)
}

fn reproducible_sums_have_one_grouping() {
    let a = Vec::from_iter(numbers(23 * 333).into_iter().map(|n| 1.0 / (n as f32 + 0.3)));
    for shape @ [count, len, outer, inner] in [[23, 333, 333, 1], [23, 333, 1, 23], [23, 7, 7, 1]] {
        let sum = |i: usize| {
            let mut lanes = [0.0; 32];
            (0..len).for_each(|k| lanes[k % 32] += a[i * outer + k * inner]);
            for half in [16, 8, 4, 2, 1] {
                (0..half).for_each(|lane| lanes[lane] += lanes[lane + half]);
            }
            lanes[0]
        };
        let total = Device::cpu().scope(|| float_sums(&a, shape, 1).1);
        for size in [1, 8, 128] {
            assert_eq!(float_sums(&a, shape, size), ((0..count).map(sum).collect(), total));
        }
    }
}

#[offload]
fn a_lock_is_taken_between_team_loops() {
    let (mut lock, mut total) = (Atomic::new(0u32), Atomic::new(0usize));
    #[offload(map(tofrom: lock, total), team_size(4))]
    for i in 0..20 {
        while lock.swap(1) == 1 {}
        let mut sum = 0;
        #[offload(team, reduction(+: sum))]
        for k in 0..i {
            sum += k;
        }
        total.fetch_add(sum);
        lock.store(0);
    }
    assert_eq!(total.load(), 1140);
}

#[offload]
fn the_profile_shows_teams_and_asks_for_them() {
    let (a, mut sums) = (numbers(10 * 200), vec![0; 10]);
    let serial = profile(|| {
        #[offload(map(from: sums))]
        for i in 0..10 {
            sums[i] = 0;
            for k in 0..200 {
                sums[i] += a[i * 200 + k];
            }
        }
    });
    for part in
        ["cells of `a`", "do not coalesce; mark the inner loop `team`", "only 10 of the device's"]
    {
        assert!(serial.to_string().contains(part), "{serial}");
    }
    let by_rows = profile(|| drop(survey(&a, [10, 200, 200, 1], 8))).to_string();
    assert!(by_rows.contains("teams of 8 threads;") && !by_rows.contains("coalesce"), "{by_rows}");
    let by_columns = profile(|| drop(survey(&a, [10, 200, 1, 10], 8))).to_string();
    assert!(
        by_columns.contains("side by side") && !by_columns.contains("coalesce"),
        "{by_columns}"
    );
}
