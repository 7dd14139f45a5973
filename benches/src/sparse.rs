//! Scans, compactions and sorts of four-byte items. `peers/cub.cu` has the same with CUB.

use offload::prelude::*;

use crate::timing::sample;
use crate::{Measured, time};

/// The items of a row in `row_scan`.
const ROW: usize = 8192;

pub fn run(name: &str, len: usize) -> Option<Measured> {
    Some(match name {
        "scan" => scan(len),
        "compaction" => compaction(len),
        "append" => append(len),
        "sort" => sort(len, false),
        "sort_pairs" => sort(len, true),
        "row_scan" => row_scan(len, std::hint::black_box(ROW)),
        _ => return None,
    })
}

#[offload]
fn scrambled(index: usize) -> u32 {
    let word = (index as u32).wrapping_mul(2_654_435_761);
    let word = (word ^ word >> 15).wrapping_mul(2_246_822_519);
    word ^ word >> 13
}

#[offload]
fn items(len: usize, shift: u32) -> Array<u32> {
    let mut items = Array::zeros(len);
    #[offload(map(from: items))]
    for i in 0..len {
        items[i] = scrambled(i) >> shift;
    }
    items
}

fn measured(seconds: f64, output: View<u32>) -> Measured {
    Measured { seconds, check: sample(output.len(), |i| output.read(i..i + 1)[0].into()) }
}

#[offload]
fn scan(len: usize) -> Measured {
    let (counts, mut starts) = (items(len, 28), Array::zeros(len));
    let seconds = time(|| {
        let mut total = 0;
        #[offload(map(from: starts), scan(+: total))]
        for i in 0..len {
            starts[i] = total;
            total += counts[i];
        }
    });
    measured(seconds, starts.view())
}

pub fn serial_scan(len: usize) -> Measured {
    let (counts, mut starts) = (items(len, 28).into_vec(), vec![0; len]);
    let seconds = time(|| {
        let mut total = 0;
        for (start, count) in starts.iter_mut().zip(std::hint::black_box(&counts)) {
            *start = total;
            total += count;
        }
    });
    measured(seconds, starts.view())
}

#[offload]
fn compaction(len: usize) -> Measured {
    let (all, mut kept, mut n) = (items(len, 0), Array::zeros(len), 0);
    let seconds = time(|| {
        n = 0;
        #[offload(map(tofrom: kept), scan(+: n))]
        for &item in all.iter() {
            if item % 2 == 1 {
                kept[n] = item;
                n += 1;
            }
        }
    });
    measured(seconds, kept.slice(..n))
}

/// The order is free, so the check is the number that are kept.
#[offload]
fn append(len: usize) -> Measured {
    let (all, mut kept) = (items(len, 0), Append::with_capacity(len));
    let seconds = time(|| {
        kept.clear();
        #[offload(map(tofrom: kept))]
        for &item in all.iter() {
            if item % 2 == 1 {
                kept.push(item);
            }
        }
    });
    Measured { seconds, check: kept.len() as f64 }
}

/// A sort works in place, so each run first copies its input. The time for that is taken off.
fn sort(len: usize, has_values: bool) -> Measured {
    let (unsorted, labels) = (items(len, 0), items(len, 8));
    let (mut keys, mut values) = (unsorted.clone(), labels.clone());
    let mut run = |sorts: bool| {
        keys.copy_from(&unsorted);
        if has_values {
            values.copy_from(&labels);
        }
        match (sorts, has_values) {
            (false, _) => {}
            (true, false) => keys.sort(),
            (true, true) => keys.sort_with(values.view_mut()),
        }
    };
    let copying = time(|| run(false));
    let seconds = time(|| run(true)) - copying;
    measured(seconds, if has_values { values.view() } else { keys.view() })
}

#[offload]
fn row_scan(len: usize, width: usize) -> Measured {
    let (counts, mut sums) = (items(len, 28), Array::zeros(len));
    let seconds = time(|| {
        #[offload(map(from: sums), nowait)]
        for row in 0..len / width {
            let mut sum = 0;
            #[offload(team, scan(+: sum))]
            for k in 0..width {
                sum += counts[row * width + k];
                sums[row * width + k] = sum;
            }
        }
    });
    measured(seconds, sums.view())
}
