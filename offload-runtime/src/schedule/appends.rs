//! Which lists' pushes a block collects in shared memory.

use super::*;
use crate::analysis::appends;

/// With no more than this a multiprocessor still holds all its threads.
const STAGED_BYTES: usize = 16 << 10;
/// A costlier iteration hides its atomic, even one that all warps queue for.
const MOST_COST: usize = 1000;

impl Facts<'_> {
    /// The lists, each with room for what a block pushes in one turn, as far as that fits.
    pub(super) fn staged(&self, mapping: Mapping, block: u32) -> Vec<(Place, usize)> {
        let (lists, parts) = (&self.structure.appends, mapping.jam().map_or(1, |jam| jam.parts));
        let is_plain = matches!(mapping, Mapping::Static | Mapping::Jammed(_))
            && self.structure.teamwork.is_none()
            && self.arrays.is_empty();
        if !is_plain || self.structure.has_loops || self.structure.cost > MOST_COST {
            return Vec::new();
        }
        let room = |(list, pushes): &(Place, usize)| {
            let fit = (STAGED_BYTES / lists.len()).checked_div(appends::item(list).size)?;
            (fit >= block as usize)
                .then(|| (list.clone(), fit.min(block as usize * parts * pushes)))
        };
        lists.iter().filter_map(room).collect()
    }
}
