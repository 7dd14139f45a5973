//! Where the innermost loop's stores start within a cache line.
//!
//! A stencil that skips its halo would have every warp straddle two lines, which costs a tenth of
//! the bandwidth. A GPU shifts its lanes by the lead instead.

use super::interpret::{Access, Trace};
use super::linear::Form;
use super::products::Affine;
use super::solver::Sample;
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

/// The index of the first store that goes through consecutive cells.
pub struct FirstStore {
    /// The steps of all its variables but the innermost counter.
    strides: Vec<Form>,
    start: Form,
}

impl FirstStore {
    pub fn of(trace: &Trace) -> Option<FirstStore> {
        let of_store = |access: &Access| {
            let [index] = &access.indices[..] else { return None };
            let Affine { mut steps, rest } = trace.affine(&index.start)?;
            (steps.remove(&(trace.axes - 1))? == 1.into()).then_some(())?;
            Some(FirstStore { strides: steps.into_values().collect(), start: rest })
        };
        trace.accesses.iter().filter(|access| writes(access.touch.usage)).find_map(of_store)
    }

    pub fn forms(&self) -> impl Iterator<Item = &Form> {
        self.strides.iter().chain([&self.start])
    }

    #[inline]
    pub fn at(&self, sample: Sample) -> Option<Alignment> {
        let join = |all: i128, stride| Some(all | sample.value(stride)?);
        let period = 1 << self.strides.iter().try_fold(LINE_CELLS, join)?.trailing_zeros();
        Some(Alignment { lead: sample.value(&self.start)? as usize & (period - 1), period })
    }
}
