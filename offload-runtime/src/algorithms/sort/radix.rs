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
/// A thread scans this many counters in a row. That is an odd number of words, so neighbouring threads
/// use different banks of shared memory. The length of a run is odd for the same reason.
const RAKE: usize = 18;
/// One for each nibble and each run.
const COUNTERS: usize = (16 * RUNS).next_multiple_of(RAKE);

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
        let (mut half_sorted, mut sorted, mut counters) = ([0; TILE], [0u16; TILE], [0; COUNTERS]);
        let (mut counts, mut next, mut shift) = ([0u32; DIGITS], [0; DIGITS], [0; DIGITS]);
        #[offload(team)]
        for d in 0..DIGITS {
            next[d] = starts[[d, s]];
        }
        for tile in s * (strip / TILE)..len.div_ceil(TILE).min((s + 1) * (strip / TILE)) {
            let first = tile * TILE;
            #[offload(team, reduction(+: counts))]
            for j in 0..TILE {
                // No load is under a branch, so that many are in flight together.
                let at = (first + j).min(len - 1);
                let key = keys[at];
                if VALUES == TILE {
                    own_values[j] = values[at];
                }
                let digit = digit.of(if first + j < len { key } else { padding });
                (own_keys[j], sorted[j]) = (key, digit as u16);
                counts[digit] += 1;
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
                (sorted[j] % 16, (sorted[j] / 16) << POSITION_BITS | j as u16)
            });
            order_by_nibble(&mut counters, &mut sorted, |j| {
                (half_sorted[j] >> POSITION_BITS, half_sorted[j])
            });
            #[offload(team)]
            for j in 0..TILE.min(len - first) {
                let from = (sorted[j] as usize % (1 << POSITION_BITS)).min(TILE - 1);
                let to = shift[digit.of(own_keys[from])].wrapping_add(j);
                sorted_keys[to] = own_keys[from];
                if VALUES == TILE {
                    sorted_values[to] = own_values[from];
                }
            }
        }
    }
}

/// Orders a tile's items by their nibbles, stably. `item` gives both for a position.
///
/// Neighbouring threads take every other run, as two counters in one word would make them queue.
#[offload]
fn order_by_nibble<const TILE: usize>(
    counters: &mut [u16; COUNTERS],
    ordered: &mut [u16; TILE],
    item: impl Fn(usize) -> (u16, u16),
) {
    #[offload(team, collapse(2))]
    for odd in 0..2 {
        for pair in 0..RUNS / 2 {
            // A run has at most 15 items, so each count takes four bits.
            let (run, mut counts) = (2 * pair + odd, 0u64);
            for k in 0..TILE / RUNS {
                let (nibble, _) = item(run * (TILE / RUNS) + k);
                counts = counts.wrapping_add(1 << (4 * nibble));
            }
            for nibble in 0..16 {
                counters[nibble * RUNS + run] = (counts >> (4 * nibble)) as u16 % 16;
            }
        }
    }
    let mut total = 0u32;
    #[offload(team, scan(+: total))]
    for rake in 0..COUNTERS / RAKE {
        let counts: [u16; RAKE] = std::array::from_fn(|k| counters[rake * RAKE + k]);
        for k in 0..RAKE {
            counters[rake * RAKE + k] = total as u16;
            total += u32::from(counts[k]);
        }
    }
    #[offload(team, collapse(2), independent(ordered))]
    for odd in 0..2 {
        for pair in 0..RUNS / 2 {
            let run = 2 * pair + odd;
            for k in 0..TILE / RUNS {
                let (nibble, item) = item(run * (TILE / RUNS) + k);
                let rank = counters[nibble as usize * RUNS + run];
                counters[nibble as usize * RUNS + run] = rank.wrapping_add(1);
                ordered[(rank as usize).min(TILE - 1)] = item;
            }
        }
    }
}
