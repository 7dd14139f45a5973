//! Turns the tally into the quantity that was asked for.

use std::borrow::Cow;

use super::voxels::{BACKGROUND, Voxels};
use crate::Config;
use crate::config::Quantity;
use crate::config::footprint::{spare_gates, with_shell};
use crate::results::Volume;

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
    let (voxels, spares) = (with_shell(grid.dims), spare_gates(grid.dims, config.gates.count()));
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
