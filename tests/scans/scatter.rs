//! Writes at places that data decides: in a team's arrays, and at the end of a list.

use offload::prelude::*;
use offload::tools::{self, Diff};
use offload_tests::{assert_panics, on_every_device};

use crate::numbers;

on_every_device!(
    a_team_counts_into_a_long_array_and_scatters_into_another,
    a_promised_array_is_used_cell_by_cell,
    every_push_is_kept_or_counted,
);

#[offload]
fn a_team_counts_into_a_long_array_and_scatters_into_another() {
    let xs = numbers(10 * 300, 100);
    let of_row = |row: &[u32]| {
        let count = |bin: usize| 1 + row.iter().filter(|&&x| x as usize == bin).count() as u32;
        Vec::from_iter((0..100).map(|k| count(k * 43 % 100)))
    };
    for size in [1, 8, 64] {
        let mut out = vec![0; 10 * 100];
        let mut work = || {
            #[offload(map(from: out), team_size(size))]
            for i in 0..10 {
                let (mut counts, mut moved) = ([1u32; 100], [0; 100]);
                #[offload(team, reduction(+: counts))]
                for k in 0..300 {
                    counts[xs[i * 300 + k] as usize] += 1;
                }
                #[offload(team, independent(moved))]
                for k in 0..100 {
                    moved[k * 7 % 100] += counts[k];
                }
                #[offload(team)]
                for k in 0..100 {
                    out[i * 100 + k] = moved[k];
                }
            }
        };
        Diff::between(Device::cpu(), Device::current()).run(&mut work).assert_clean();
        work();
        assert!(out == Vec::from_iter(xs.chunks(300).flat_map(of_row)), "teams of {size}");
    }
}

#[offload]
fn a_promised_array_is_used_cell_by_cell() {
    let mut out = [0; 2];
    assert_panics(&["`tile` is `independent`", "cell by cell"], || {
        #[offload(map(from: out))]
        for i in 0..2 {
            let mut tile = [0; 4];
            #[offload(team, independent(tile))]
            for k in 0..4 {
                let whole = tile;
                tile[k] = whole[i];
            }
            out[i] = tile[0];
        }
    });
}

#[derive(Offload)]
struct Lists {
    odd: Append<u32>,
    pairs: Option<Append<(u8, f64)>>,
}

/// With a reduction a block takes many turns, and so pushes more than it can collect.
#[offload]
fn sort_out(len: u32, lists: &mut Lists, counts: bool) {
    if counts {
        let mut count = 0;
        #[offload(map(tofrom: lists), reduction(+: count))]
        for i in 0..len {
            count += 1;
            if i % 2 == 1 {
                lists.odd.push(i);
            }
        }
        return assert_eq!(count, len);
    }
    #[offload(map(tofrom: lists))]
    for i in 0..len {
        if i % 2 == 1 {
            lists.odd.push(i);
        }
        if let Some(pairs) = &lists.pairs {
            pairs.push((i as u8, i as f64));
        }
    }
}

fn every_push_is_kept_or_counted() {
    let is_gpu = Device::current().to_string().starts_with("cuda");
    for (len, counts) in [(5001, false), (if is_gpu { 9_000_000 } else { 90_000 }, true)] {
        let pairs = (!counts).then(|| Append::with_capacity(3000));
        let mut lists = Lists { odd: Append::with_capacity(len as usize), pairs };
        let profile = tools::profile(|| sort_out(len, &mut lists, counts)).to_string();
        assert!(Device::current().is_cpu() || profile.contains("collects its pushes"), "{profile}");
        let mut odd = lists.odd.to_vec();
        odd.sort_unstable();
        assert!(odd.into_iter().eq((1..len).step_by(2)));
        if let Some(pairs) = &lists.pairs {
            let mut kept =
                Vec::from_iter(pairs.to_vec().into_iter().map(|(low, i)| (i as u32, low)));
            kept.sort_unstable();
            kept.dedup();
            assert_eq!((kept.len(), pairs.dropped()), (3000, 2001));
            assert!(kept.iter().all(|&(i, low)| i < len && low == i as u8));
        }
    }
    sort_out(700, &mut Lists { odd: Append::with_capacity(0), pairs: None }, false);
}
