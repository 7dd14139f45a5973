//! Where the innermost loop's stores start within a cache line.
//!
//! A stencil that skips its halo would have every warp straddle two lines, which costs a tenth of
//! the bandwidth. A GPU shifts its lanes by the lead instead.

use super::interpret::{Access, Trace};
use super::usage::writes;

/// The longest period that is looked for: a cache line of 4-byte cells.
const LINE_CELLS: i128 = 32;

/// Each row's first store is to a cell whose index is `lead` more than a multiple of `period`.
#[derive(Clone, Copy)]
pub struct Alignment {
    pub lead: usize,
    pub period: usize,
}

impl Default for Alignment {
    fn default() -> Self {
        Alignment { lead: 0, period: 1 }
    }
}

impl Alignment {
    /// That of the first store that goes through consecutive cells.
    pub fn of(trace: &Trace) -> Alignment {
        let innermost = (trace.axes - 1, 1);
        let of_store = |access: &Access| {
            let [index] = &access.indices[..] else { return None };
            let terms = &index.start.terms;
            let strides = terms.iter().filter(|term| **term != innermost).map(|term| term.1);
            let period = 1 << strides.fold(LINE_CELLS, |all, stride| all | stride).trailing_zeros();
            let lead = index.start.constant.rem_euclid(period as i128) as usize;
            terms.contains(&innermost).then_some(Alignment { lead, period })
        };
        let mut stores = trace.accesses.iter().filter(|access| writes(access.touch.usage));
        stores.find_map(of_store).unwrap_or_default()
    }
}
