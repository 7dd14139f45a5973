//! A stable radix sort, made of teams and scans. `README.md` beside this file explains it.

use super::order::{Digit, greatest, joined, telling_digits};
use super::places::{DIGITS, LONGEST_RUN, Places};
use crate::data::number::Number;
use crate::prelude::*;

/// The threads of a team. Each ranks one *run* of a tile, and finds where one digit goes.
const RUNS: usize = DIGITS;
/// A position within a tile takes this many bits of an item, and a nibble the rest.
const POSITION_BITS: u32 = 12;
/// A thread scans this many counters in a row. That is an odd number of words, so neighbouring threads
/// use different banks of shared memory. The length of a run is odd for the same reason.
const RAKE: usize = 18;
/// One for each nibble and each run.
const COUNTERS: usize = (16 * RUNS).next_multiple_of(RAKE);

pub fn sort_keys<K: Number>(keys: ViewMut<K>) {
    in_longest_tiles::<K, u8, false>(keys, Array::zeros(1).view_mut());
}

/// The values are numbers too, of any type.
pub fn sort_pairs<K: Number, V: Offload + Copy>(keys: ViewMut<K>, values: ViewMut<V>) {
    in_longest_tiles::<K, V, true>(keys, values);
}

/// The tiles are as long as fits in shared memory.
fn in_longest_tiles<K: Number, V: Offload + Copy, const HAS_VALUES: bool>(
    keys: ViewMut<K>,
    values: ViewMut<V>,
) {
    match size_of::<K>() {
        ..=4 => sort::<K, V, { LONGEST_RUN * RUNS }, HAS_VALUES>(keys, values),
        _ => sort::<K, V, { 11 * RUNS }, HAS_VALUES>(keys, values),
    }
}

/// Sorts on the current device.
fn sort<K: Number, V: Offload + Copy, const TILE: usize, const HAS_VALUES: bool>(
    mut keys: ViewMut<K>,
    mut values: ViewMut<V>,
) {
    let (mut other_keys, mut other_values) = (Array::zeros(keys.len()), Array::zeros(values.len()));
    let mut places = Places::<TILE>::new(keys.len());
    // The lowest byte nearly always needs a pass, and counting it tells which others do.
    let lowest = Digit::new::<K>(0);
    places.count(lowest, keys.view());
    let digits = telling_digits::<K>(joined(places.spreads.view()));
    let mut totals = Array::zeros(digits.len());
    // The first pass allocates the rest of the scratch, and changes neither the keys nor the values.
    for (pass, &digit) in digits.iter().enumerate() {
        let (from, to) = match pass % 2 {
            0 => ((keys.view(), values.view()), (other_keys.view_mut(), other_values.view_mut())),
            _ => ((other_keys.view(), other_values.view()), (keys.view_mut(), values.view_mut())),
        };
        if digit != lowest {
            places.count(digit, from.0);
        }
        places.find_starts(totals.slice_mut(pass..));
        scatter::<K, V, TILE, HAS_VALUES>(digit, &places, from, to);
    }
    if digits.len() % 2 == 1 {
        keys.copy_from(&other_keys);
        if HAS_VALUES {
            values.copy_from(&other_values);
        }
    }
}

/// Moves each key, and its value, to where its digit belongs.
#[offload]
fn scatter<K: Number, V: Offload + Copy, const TILE: usize, const HAS_VALUES: bool>(
    digit: Digit,
    places: &Places<TILE>,
    (keys, values): (View<K>, View<V>),
    (mut sorted_keys, mut sorted_values): (ViewMut<K>, ViewMut<V>),
) {
    let (len, padding, strip_bits) = (keys.len(), greatest::<K>(), places.strip.ilog2());
    let (starts, shifts) = (places.starts.view(), places.shifts.view());
    #[offload(independent(sorted_keys, sorted_values), specialize(digit.sign), team_size(RUNS), nowait)]
    for tile in 0..len.div_ceil(TILE) {
        let (first, mut own_keys, mut shift) = (tile * TILE, [padding; TILE], [0; DIGITS]);
        let (mut half_sorted, mut sorted, mut counters) = ([0; TILE], [0u16; TILE], [0; COUNTERS]);
        // A thread's loads come first, and none is under a branch, so that they are in flight together.
        #[offload(team)]
        for column in 0..RUNS {
            let (start, more) = (starts[[column, tile >> strip_bits]], shifts[[tile, column]]);
            let at = |row: usize| row.min(TILE / RUNS - 1) * RUNS + column;
            let loaded: [K; LONGEST_RUN] =
                std::array::from_fn(|row| keys[(first + at(row)).min(len - 1)]);
            for row in 0..TILE / RUNS {
                let (j, key) = (row * RUNS + column, loaded[row]);
                let digit = digit.of(if first + j < len { key } else { padding });
                (own_keys[j], sorted[j]) = (key, digit as u16);
            }
            shift[column] = start.wrapping_add(more as usize);
        }
        order_by_nibble(&mut counters, &mut half_sorted, |j| {
            (sorted[j] % 16, (sorted[j] / 16) << POSITION_BITS | j as u16)
        });
        order_by_nibble(&mut counters, &mut sorted, |j| {
            (half_sorted[j] >> POSITION_BITS, half_sorted[j])
        });
        #[offload(team)]
        for column in 0..RUNS {
            let from: [u32; LONGEST_RUN] = std::array::from_fn(|row| {
                let item = sorted[row.min(TILE / RUNS - 1) * RUNS + column];
                (u32::from(item) % (1 << POSITION_BITS)).min(TILE as u32 - 1)
            });
            let moved: [V; LONGEST_RUN] = std::array::from_fn(|row| {
                values[if HAS_VALUES { (first + from[row] as usize).min(len - 1) } else { 0 }]
            });
            for row in 0..TILE / RUNS {
                let (j, key) = (row * RUNS + column, own_keys[(from[row] as usize).min(TILE - 1)]);
                if first + j < len {
                    let to = shift[digit.of(key)].wrapping_add(j);
                    sorted_keys[to] = key;
                    if HAS_VALUES {
                        sorted_values[to] = moved[row];
                    }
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
