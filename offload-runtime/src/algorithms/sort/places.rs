//! Where a pass of the radix sort puts each tile's keys.

use super::order::{Digit, Spread};
use crate::__rt::Bits;
use crate::data::number::Number;
use crate::prelude::*;

pub const DIGITS: usize = 256;
/// A strip has several tiles only while that leaves enough strips to fill a GPU.
const STRIPS: usize = 1024;
/// With no more, a position within a strip fits an `i16`.
const TILES_A_STRIP: usize = 8;
/// A tile has at most this many keys for each digit.
pub const LONGEST_RUN: usize = 15;

pub struct Places<const TILE: usize> {
    /// The tiles of a strip, a power of two.
    pub strip: usize,
    /// By digit and strip: how many such keys there are, and later where the first of them goes.
    pub starts: Array<usize, 2>,
    /// By tile and digit: a key's place, less that start and its own position in the ordered tile.
    pub shifts: Array<i16, 2>,
    /// One for each strip.
    pub spreads: Array<Spread>,
}

#[offload]
impl<const TILE: usize> Places<TILE> {
    pub fn new(len: usize) -> Self {
        let tiles = len.div_ceil(TILE);
        let strip = 1 << (tiles / STRIPS).clamp(1, TILES_A_STRIP).ilog2();
        let strips = tiles.div_ceil(strip);
        Places {
            strip,
            starts: Array::zeros([DIGITS, strips]),
            shifts: Array::zeros([strips * strip, DIGITS]),
            spreads: Array::zeros(strips),
        }
    }

    /// Counts the keys of each digit in each tile.
    pub fn count<K: Number>(&mut self, digit: Digit, keys: View<K>) {
        let (len, strip, mut sort_spreads) = (keys.len(), self.strip, self.spreads.view_mut());
        let (mut sort_counts, mut sort_shifts) = (self.starts.view_mut(), self.shifts.view_mut());
        #[offload(map(from: sort_counts, sort_shifts, sort_spreads), specialize(digit.sign), team_size(DIGITS), nowait)]
        for s in 0..sort_spreads.len() {
            let (mut counts, mut earlier) = ([0u32; DIGITS], [0u32; DIGITS]);
            let (mut any, mut all) = ([0; DIGITS], [u64::MAX; DIGITS]);
            for tile in s * strip..(s + 1) * strip {
                #[offload(team, reduction(+: counts))]
                for column in 0..DIGITS {
                    // No load is under a branch, so that many are in flight together.
                    let at = |row: usize| tile * TILE + row * DIGITS + column;
                    let load = |row: usize| keys[at(row.min(TILE / DIGITS - 1)).min(len - 1)];
                    let own: [K; LONGEST_RUN] = std::array::from_fn(load);
                    let (mut in_any, mut in_all) = (any[column], all[column]);
                    for row in 0..TILE / DIGITS {
                        in_any |= Bits::of(own[row]);
                        in_all &= Bits::of(own[row]);
                        if at(row) < len {
                            counts[digit.of(own[row])] += 1;
                        }
                    }
                    (any[column], all[column]) = (in_any, in_all);
                }
                let mut lesser = 0u32;
                #[offload(team, scan(+: lesser))]
                for d in 0..DIGITS {
                    let count = counts[d];
                    sort_shifts[[tile, d]] = earlier[d].wrapping_sub(lesser) as i16;
                    (earlier[d], counts[d]) = (earlier[d].wrapping_add(count), 0);
                    lesser += count;
                }
            }
            let (mut in_any, mut in_all) = (0, u64::MAX);
            #[offload(team, reduction(|: in_any), reduction(&: in_all))]
            for d in 0..DIGITS {
                sort_counts[[d, s]] = earlier[d] as usize;
                in_any |= any[d];
                in_all &= all[d];
            }
            sort_spreads[s] = (in_any, in_all);
        }
    }

    /// The total stays on the device, in a cell that holds 0, so the host need not wait for it.
    pub fn find_starts(&mut self, mut sort_total: ViewMut<usize>) {
        let mut starts = self.starts.view_mut();
        #[offload(scan(+: sort_total[0]), nowait)]
        for start in starts.iter_mut() {
            let count = *start;
            *start = sort_total[0];
            sort_total[0] += count;
        }
    }
}
