//! Distributions that are given as tables.

use offload::prelude::*;

use super::random::Random;

/// A run of the scene's numbers.
#[derive(Clone, Copy, Offload)]
pub struct Table {
    first: u32,
    len: u32,
}

#[offload]
impl Table {
    /// Adds `values` to `numbers`.
    #[offload(host)]
    pub fn new(values: &[f32], numbers: &mut Vec<f32>) -> Table {
        let first = numbers.len() as u32;
        numbers.extend(values);
        Table { first, len: values.len() as u32 }
    }

    /// One of the entries.
    #[inline]
    pub fn pick(&self, numbers: &Array<f32>, random: &mut Random) -> f32 {
        let entry = ((random.uniform() * self.len as f32) as u32).min(self.len - 1);
        numbers[(self.first + entry) as usize]
    }

    /// A value whose evenly spaced quantiles are the entries.
    #[inline]
    pub fn interpolate(&self, numbers: &Array<f32>, random: &mut Random) -> f32 {
        let last = self.len - 1;
        let at = random.uniform() * last as f32;
        let entry = |index: u32| numbers[(self.first + index.min(last)) as usize];
        let (below, above) = (entry(at as u32), entry(at as u32 + 1));
        below + (above - below) * at.fract()
    }
}
