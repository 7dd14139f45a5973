//! A stable radix sort, made of teams and scans. `README.md` beside this file explains it.

use super::order::{Digit, Spread, greatest, joined, telling_digits};
use crate::__rt::Bits;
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
    let strips = keys.len().div_ceil(strip);
    let (mut starts, mut spreads) = (Array::zeros([DIGITS, strips]), Array::zeros(strips));
    // The lowest byte nearly always needs a pass, and counting it tells which others do.
    let lowest = Digit::new::<K>(0);
    count(lowest, strip, keys.view(), starts.view_mut(), spreads.view_mut());
    let (digits, mut totals) = (telling_digits::<K>(joined(spreads.view())), Array::zeros(8));
    // The first pass allocates the rest of the scratch, and changes neither the keys nor the values.
    for (pass, &digit) in digits.iter().enumerate() {
        let (from, to) = match pass % 2 {
            0 => ((keys.view(), values.view()), (other_keys.view_mut(), other_values.view_mut())),
            _ => ((other_keys.view(), other_values.view()), (keys.view_mut(), values.view_mut())),
        };
        if digit != lowest {
            count(digit, strip, from.0, starts.view_mut(), spreads.view_mut());
        }
        counts_to_starts(starts.view_mut(), totals.slice_mut(pass..));
        scatter::<K, V, TILE, VALUES>(digit, strip, starts.view(), from, to);
    }
    if digits.len() % 2 == 1 {
        keys.copy_from(&other_keys);
        if VALUES == TILE {
            values.copy_from(&other_values);
        }
    }
}

/// Counts the keys of each digit in each strip.
#[offload]
fn count<K: Number>(
    digit: Digit,
    strip: usize,
    keys: View<K>,
    mut sort_counts: ViewMut<usize, 2>,
    mut sort_spreads: ViewMut<Spread>,
) {
    #[offload(map(from: sort_counts, sort_spreads), specialize(digit.sign), team_size(RUNS), nowait)]
    for s in 0..sort_spreads.len() {
        let (mut counts, mut any, mut all) = ([0u32; DIGITS], 0, u64::MAX);
        #[offload(team, reduction(+: counts), reduction(|: any), reduction(&: all))]
        for i in s * strip..keys.len().min((s + 1) * strip) {
            let key = keys[i];
            counts[digit.of(key)] += 1;
            any |= Bits::of(key);
            all &= Bits::of(key);
        }
        #[offload(team)]
        for d in 0..DIGITS {
            sort_counts[[d, s]] = counts[d] as usize;
        }
        sort_spreads[s] = (any, all);
    }
}

/// Where the first key of each digit in each strip goes. The total stays on the device, in a cell that
/// holds 0, so the host need not wait for it.
#[offload]
fn counts_to_starts(mut counts: ViewMut<usize, 2>, mut sort_total: ViewMut<usize>) {
    #[offload(scan(+: sort_total[0]), nowait)]
    for start in counts.iter_mut() {
        let count = *start;
        *start = sort_total[0];
        sort_total[0] += count;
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
    #[offload(independent(sorted_keys, sorted_values), specialize(digit.sign), team_size(RUNS), nowait)]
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
                let from =
                    (u32::from(sorted[j]) % (1 << POSITION_BITS)).min(TILE as u32 - 1) as usize;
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
                ordered[u32::from(rank).min(TILE as u32 - 1) as usize] = item;
            }
        }
    }
}
