//! A stable radix sort, made of teams and scans. `README.md` beside this file explains it.

use super::order::{Digit, greatest, telling_digits};
use crate::data::number::Number;
use crate::prelude::*;

const DIGITS: usize = 256;
/// The threads of a team. Each ranks one *run* of a tile.
const RUNS: usize = 256;
/// A position within a tile takes this many bits of an item, and a nibble the rest.
const POSITION_BITS: u32 = 12;
/// Enough strips to even out a GPU, and few enough for their counts to cost little.
const STRIPS: usize = 4096;
/// A thread scans this many counters in a row. Like the length of a run it is odd, so that
/// neighbouring threads use different banks of shared memory.
const RAKE: usize = 9;
/// A word for each run and each two nibbles.
const COUNTERS: usize = (8 * RUNS).next_multiple_of(RAKE);

/// The tiles are as long as fits in shared memory.
pub fn sort_keys<K: Number>(keys: ViewMut<K>) {
    let mut nothing = Array::<u8>::zeros(1);
    match size_of::<K>() {
        ..=4 => sort::<K, u8, { 15 * RUNS }, 1>(keys, nothing.view_mut()),
        _ => sort::<K, u8, { 9 * RUNS }, 1>(keys, nothing.view_mut()),
    }
}

/// The values are numbers too, of any type.
pub fn sort_pairs<K: Number, V: Offload + Copy>(keys: ViewMut<K>, values: ViewMut<V>) {
    match size_of::<K>() + size_of::<V>() {
        ..=8 => sort::<K, V, { 9 * RUNS }, { 9 * RUNS }>(keys, values),
        _ => sort::<K, V, { 5 * RUNS }, { 5 * RUNS }>(keys, values),
    }
}

/// Sorts on the current device. The values move if a tile holds as many of them as of keys.
fn sort<K: Number, V: Offload + Copy, const TILE: usize, const VALUES: usize>(
    mut keys: ViewMut<K>,
    mut values: ViewMut<V>,
) {
    let tiles = keys.len().div_ceil(TILE);
    let strip = tiles.div_ceil(STRIPS).max(1) * TILE;
    let (mut other_keys, mut other_values) = (Array::zeros(keys.len()), Array::zeros(values.len()));
    let mut starts = Array::zeros([DIGITS, keys.len().div_ceil(strip)]);
    let digits = telling_digits(keys.view());
    // The first pass allocates all the scratch, and changes neither the keys nor the values.
    for (pass, &digit) in digits.iter().enumerate() {
        let (from, to) = match pass % 2 {
            0 => ((keys.view(), values.view()), (other_keys.view_mut(), other_values.view_mut())),
            _ => ((other_keys.view(), other_values.view()), (keys.view_mut(), values.view_mut())),
        };
        find_starts(digit, strip, from.0, starts.view_mut());
        scatter::<K, V, TILE, VALUES>(digit, strip, starts.view(), from, to);
    }
    if digits.len() % 2 == 1 {
        keys.copy_from(&other_keys);
        if VALUES == TILE {
            values.copy_from(&other_values);
        }
    }
}

/// Where the first key of each digit in each strip goes.
#[offload]
fn find_starts<K: Number>(
    digit: Digit,
    strip: usize,
    keys: View<K>,
    mut sort_counts: ViewMut<usize, 2>,
) {
    #[offload(map(from: sort_counts), team_size(RUNS), nowait)]
    for s in 0..sort_counts.shape()[1] {
        let mut counts = [0u32; DIGITS];
        #[offload(team, reduction(+: counts))]
        for i in s * strip..keys.len().min((s + 1) * strip) {
            counts[digit.of(keys[i])] += 1;
        }
        #[offload(team)]
        for d in 0..DIGITS {
            sort_counts[[d, s]] = counts[d] as usize;
        }
    }
    let mut total = 0;
    #[offload(scan(+: total))]
    for start in sort_counts.iter_mut() {
        let count = *start;
        *start = total;
        total += count;
    }
}

/// Moves each key, and its value, to where its digit belongs.
#[offload]
fn scatter<K: Number, V: Offload + Copy, const TILE: usize, const VALUES: usize>(
    digit: Digit,
    strip: usize,
    starts: View<usize, 2>,
    (keys, values): (View<K>, View<V>),
    (mut sorted_keys, mut sorted_values): (ViewMut<K>, ViewMut<V>),
) {
    let (len, padding) = (keys.len(), greatest::<K>());
    #[offload(independent(sorted_keys, sorted_values), team_size(RUNS), nowait)]
    for s in 0..starts.shape()[1] {
        let (mut own_keys, mut own_values) = ([padding; TILE], [values[0]; VALUES]);
        let (mut half_sorted, mut sorted, mut counters) = ([0; TILE], [0; TILE], [0; COUNTERS]);
        let (mut counts, mut next, mut shift) = ([0u32; DIGITS], [0; DIGITS], [0; DIGITS]);
        #[offload(team)]
        for d in 0..DIGITS {
            next[d] = starts[[d, s]];
        }
        let (mut first, end) = (s * strip, len.min((s + 1) * strip));
        while first < end {
            // No load is under a branch, so that many are in flight together.
            let last = (end - first).min(TILE) - 1;
            #[offload(team, reduction(+: counts))]
            for j in 0..TILE {
                let key = keys[first + j.min(last)];
                if VALUES == TILE {
                    own_values[j] = values[first + j.min(last)];
                }
                own_keys[j] = if j <= last { key } else { padding };
                counts[digit.of(if j <= last { key } else { padding })] += 1;
            }
            let mut before = 0;
            #[offload(team, scan(+: before))]
            for d in 0..DIGITS {
                let count = counts[d];
                shift[d] = next[d].wrapping_sub(before as usize);
                next[d] += count as usize;
                counts[d] = 0;
                before += count;
            }
            order_by_nibble(&mut counters, &mut half_sorted, |j| {
                let digit = digit.of(own_keys[j]);
                (digit % 16, ((digit / 16) << POSITION_BITS | j) as u16)
            });
            order_by_nibble(&mut counters, &mut sorted, |j| {
                ((half_sorted[j] >> POSITION_BITS) as usize, half_sorted[j])
            });
            #[offload(team)]
            for j in 0..last + 1 {
                let from = (sorted[j] as usize % (1 << POSITION_BITS)).min(TILE - 1);
                let to = shift[digit.of(own_keys[from])].wrapping_add(j);
                sorted_keys[to] = own_keys[from];
                if VALUES == TILE {
                    sorted_values[to] = own_values[from];
                }
            }
            first += TILE;
        }
    }
}

/// Orders a tile's items by their nibbles, stably. `item` gives both for a position.
#[offload]
fn order_by_nibble<const TILE: usize>(
    counters: &mut [u32; COUNTERS],
    ordered: &mut [u16; TILE],
    item: impl Fn(usize) -> (usize, u16),
) {
    // The nibbles from 8 on are counted in the upper halves of the words.
    let one = |nibble: usize| if nibble < 8 { 1 } else { 1 << 16 };
    #[offload(team)]
    for run in 0..RUNS {
        for row in 0..8 {
            counters[row * RUNS + run] = 0;
        }
        for k in 0..TILE / RUNS {
            let (nibble, _) = item(run * (TILE / RUNS) + k);
            let counter = nibble % 8 * RUNS + run;
            counters[counter] = counters[counter].wrapping_add(one(nibble));
        }
    }
    let mut total = 0u32;
    #[offload(team, scan(+: total))]
    for rake in 0..COUNTERS / RAKE {
        let counts: [u32; RAKE] = std::array::from_fn(|k| {
            if rake * RAKE + k < 8 * RUNS { counters[rake * RAKE + k] } else { 0 }
        });
        for k in 0..RAKE {
            counters[rake * RAKE + k] = total;
            total += counts[k];
        }
    }
    #[offload(team, independent(ordered))]
    for run in 0..RUNS {
        for k in 0..TILE / RUNS {
            let (nibble, item) = item(run * (TILE / RUNS) + k);
            let counter = nibble % 8 * RUNS + run;
            let before = counters[counter];
            counters[counter] = before.wrapping_add(one(nibble));
            let rank = if nibble < 8 { before } else { (before >> 16).wrapping_add(total) };
            ordered[(rank as u16 as usize).min(TILE - 1)] = item;
        }
    }
}
