//! Voxels that hold two labels, of which a photon meets one each time that it enters.

use offload::prelude::*;

use super::random::Random;
use super::voxels::Voxels;
use crate::Config;
use crate::config::footprint::with_shell;

#[derive(Clone, Copy, Offload)]
struct Second {
    label: u32,
    share: f32,
}

/// Indexed as [`Voxels`] is. It is empty where each voxel has one label.
#[derive(Offload)]
pub struct Mixtures {
    seconds: Array<Second>,
}

#[offload]
impl Mixtures {
    #[offload(host)]
    pub fn new(config: &Config) -> Mixtures {
        let Some(mixtures) = &config.mixtures else {
            return Mixtures { seconds: Array::default() };
        };
        let dims = config.grid.dims;
        let mut seconds = vec![Second { label: 0, share: 0.0 }; with_shell(dims)];
        let places = Voxels::row_starts(dims).flat_map(|start| start..start + dims[0]);
        for (place, mixture) in places.zip(mixtures) {
            seconds[place] = Second { label: mixture.label, share: mixture.share };
        }
        Mixtures { seconds: seconds.into() }
    }

    /// The label that a photon meets in a voxel, after so many hops. Asked again, it says the same.
    #[inline(always)]
    pub fn label(&self, voxel: u32, first: u32, random: &Random, hops: u32) -> u32 {
        let second = self.seconds[voxel as usize];
        if random.aside(hops) < second.share { second.label } else { first }
    }
}
