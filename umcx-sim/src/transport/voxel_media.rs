//! A medium for each voxel.

use offload::prelude::*;

use super::optics::Optics;
use super::voxels::{BACKGROUND, Voxels};
use crate::Config;
use crate::config::footprint::with_shell;

/// Two `f32` in a word, so that a GPU fetches them with one load.
type Pair = u64;

/// Indexed as [`Voxels`] is. Both are empty where labels give the media.
#[derive(Offload)]
pub struct VoxelMedia {
    /// The absorption, which is negative outside the tissue, and the free path.
    coefficients: Array<Pair>,
    /// The anisotropy and the refractive index, unless those are each voxel's label's.
    g_and_n: Array<Pair>,
}

#[offload]
impl VoxelMedia {
    #[offload(host)]
    pub fn new(config: &Config, g_or_n_varies: bool) -> VoxelMedia {
        let grid = &config.grid;
        let pack =
            |[low, high]: [f32; 2]| u64::from(low.to_bits()) | u64::from(high.to_bits()) << 32;
        let pairs = |is_needed: bool, pair: fn(Optics) -> [f32; 2]| {
            let Some(media) = config.voxel_media.as_ref().filter(|_| is_needed) else {
                return Array::default();
            };
            let mut cells = vec![pack([-1.0, 1.0]); with_shell(grid.dims)];
            let places =
                Voxels::row_starts(grid.dims).flat_map(|start| start..start + grid.dims[0]);
            for ((place, medium), &label) in places.zip(media).zip(&grid.labels) {
                if label != BACKGROUND {
                    cells[place] = pack(pair(Optics::new(medium, grid.voxel_size)));
                }
            }
            cells.into()
        };
        VoxelMedia {
            coefficients: pairs(true, |optics| [optics.absorption, optics.free_path]),
            g_and_n: pairs(g_or_n_varies, |optics| [optics.anisotropy, optics.index]),
        }
    }

    /// The medium of a voxel, if it is tissue. `like` is a medium of the same label.
    #[inline(always)]
    pub fn at(&self, voxel: u32, like: Optics, g_or_n_varies: bool) -> Option<Optics> {
        let unpack =
            |pair: Pair| (f32::from_bits(pair as u32), f32::from_bits((pair >> 32) as u32));
        let (absorption, free_path) = unpack(self.coefficients[voxel as usize]);
        let (anisotropy, index) = match g_or_n_varies {
            true => unpack(self.g_and_n[voxel as usize]),
            false => (like.anisotropy, like.index),
        };
        if absorption < 0.0 {
            None
        } else {
            Some(Optics { absorption, free_path, anisotropy, index })
        }
    }
}
