//! Turns the tally into the quantity that was asked for.

use std::borrow::Cow;

use super::run::require_memory;
use super::voxels::{BACKGROUND, Voxels};
use crate::config::Quantity;
use crate::results::Volume;
use crate::{Config, Error, Result};

/// The tally's sums, their total over threads, and the result.
const BYTES_PER_CELL: usize = 8 + 8 + 4;

/// Every photon adds to the few voxels at the source in the first gate, and many gates make a tally
/// too large to replicate. So that gate alone has further copies: one less than a power of two.
pub fn spare_gates(dims: [usize; 3], gates: usize) -> usize {
    let voxels = Voxels::count(dims);
    if gates > 1 && voxels <= 1 << 21 && voxels.saturating_mul(gates) < 1 << 31 { 7 } else { 0 }
}

/// The length of the tally, if it can be indexed and held. Without a volume, `gates` is 0.
pub fn cells(dims: [usize; 3], gates: usize) -> Result<usize> {
    let key = if gates > 1 { "Domain.Dim and Forward.Dt" } else { "Domain.Dim" };
    let (voxels, gates) = (Voxels::count(dims), gates + spare_gates(dims, gates));
    if u32::try_from(voxels.saturating_mul(gates.max(1))).is_err() {
        let problem = "with a border of one voxel, the volume has more than 2^32 cells";
        return Err(Error::invalid(key, problem));
    }
    require_memory(key, voxels * (gates * BYTES_PER_CELL + size_of::<u32>()))?;
    Ok(voxels * gates)
}

/// What scales the volume to a source of unit energy, or 1 if that is not wanted.
pub fn normalizer(config: &Config, launched: f64) -> f64 {
    let area = f64::from(config.grid.voxel_size) * f64::from(config.grid.voxel_size);
    match config.output.quantity {
        _ if !config.output.normalize => 1.0,
        Quantity::FluenceRate => 1.0 / (launched * area * config.gates.step),
        Quantity::Fluence => 1.0 / (launched * area),
        Quantity::Energy => 1.0 / launched,
    }
}

pub fn gather(config: &Config, tally: &[f64], normalizer: f64) -> Volume {
    let (grid, [nx, ny, nz]) = (&config.grid, config.grid.dims);
    let scale = |label: u32| match config.output.quantity {
        _ if label == BACKGROUND => -normalizer,
        Quantity::Energy => {
            normalizer * f64::from(config.media[label as usize].mua * grid.voxel_size)
        }
        Quantity::FluenceRate | Quantity::Fluence => normalizer,
    };
    let mut values = Vec::with_capacity(grid.labels.len() * config.gates.count());
    let (voxels, spares) = (Voxels::count(grid.dims), spare_gates(grid.dims, config.gates.count()));
    let (copies, later) = tally.split_at((spares + 1) * voxels);
    let first: Cow<[f64]> = match spares {
        0 => copies.into(),
        _ => (0..voxels).map(|voxel| copies[voxel..].iter().step_by(voxels).sum()).collect(),
    };
    for gate in first.chunks(voxels).chain(later.chunks(voxels)) {
        for (start, labels) in Voxels::row_starts(grid.dims).zip(grid.labels.chunks(nx)) {
            // Adding 0 turns the background's −0 into 0.
            let value = |(sum, &label): (&f64, &u32)| (sum * scale(label) + 0.0) as f32;
            values.extend(gate[start..].iter().zip(labels).map(value));
        }
    }
    Volume { dims: [nx, ny, nz, config.gates.count()], values }
}
