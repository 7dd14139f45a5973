//! Turns the tally into the quantity that was asked for.

use std::borrow::Cow;

use super::voxels::{BACKGROUND, Voxels};
use crate::Config;
use crate::config::footprint::{spare_gates, with_shell};
use crate::config::{Quantity, cancels};
use crate::results::Volume;

/// What scales each map to a source of unit energy, or 1 if that is not wanted. `weights` are
/// those that entered each map's tissue or, in a Jacobian, arrived at its detectors.
pub fn normalizers(config: &Config, weights: &[f64]) -> Vec<f64> {
    let (side, quantity) = (f64::from(config.grid.voxel_size), config.output.quantity);
    let (maps, sources) = (config.maps(), &config.sources);
    let mean_weight =
        sources.iter().map(|s| f64::from(s.weight)).sum::<f64>() / sources.len() as f64;
    let image_means = sources[0].image_means();
    let normalizer = |(map, &weight): (usize, &f64)| {
        let energy = match image_means.get(map % maps.patterns) {
            _ if config.is_jacobian() => weight,
            // Where values cancel, the sum of those that were drawn is mostly noise.
            Some(&(mean, magnitude)) if mean < magnitude && config.replay.is_none() => {
                let mean = if cancels((mean, magnitude)) { magnitude } else { mean };
                config.photons as f64 * mean_weight * mean
            }
            // Sources that are kept apart keep their strength beside each other.
            _ if maps.sources > 1 => {
                weight * mean_weight / f64::from(sources[map / maps.detectors].weight)
            }
            _ => weight,
        };
        match quantity {
            _ if !config.output.normalize => 1.0,
            _ if energy == 0.0 => 0.0,
            _ if quantity.counts_scatterings() => 1.0 / energy,
            _ if config.is_jacobian() => side / energy,
            Quantity::Energy | Quantity::Length => 1.0 / energy,
            Quantity::Fluence => 1.0 / (energy * (side * side)),
            _ => 1.0 / (energy * (side * side) * config.gates.step),
        }
    };
    weights.iter().enumerate().map(normalizer).collect()
}

pub fn gather(config: &Config, tally: &[f64], normalizers: &[f64]) -> Volume {
    let (maps, [nx, ny, nz], gates) = (config.maps(), config.grid.dims, config.gates.count());
    let mut values = Vec::with_capacity(config.grid.labels.len() * gates * maps.count());
    let channels = maps.patterns * maps.parts();
    for part in 0..maps.parts() {
        for (map, &normalizer) in normalizers.iter().enumerate() {
            let len = tally.len() / maps.optodes();
            let cells = &tally[map / maps.patterns * len..][..len];
            let channel = map % maps.patterns * maps.parts() + part;
            let cells: Cow<[f64]> = match channels {
                1 => cells.into(),
                _ => cells[channel..].iter().step_by(channels).copied().collect(),
            };
            gather_map(config, &cells, normalizer, &mut values);
        }
    }
    Volume { dims: [nx, ny, nz, gates], maps, values }
}

fn gather_map(config: &Config, cells: &[f64], normalizer: f64, values: &mut Vec<f32>) {
    let grid = &config.grid;
    let scale = |voxel: usize| match config.output.quantity {
        _ if grid.labels[voxel] == BACKGROUND => -normalizer,
        Quantity::Energy if config.mixtures.is_none() => {
            normalizer * f64::from(config.medium_at(voxel).mua * grid.voxel_size)
        }
        _ => normalizer,
    };
    let (voxels, spares) = (with_shell(grid.dims), spare_gates(grid.dims, config.gates.count()));
    let (copies, later) = cells.split_at((spares + 1) * voxels);
    let first: Cow<[f64]> = match spares {
        0 => copies.into(),
        _ => (0..voxels).map(|voxel| copies[voxel..].iter().step_by(voxels).sum()).collect(),
    };
    let nx = grid.dims[0];
    for gate in first.chunks(voxels).chain(later.chunks(voxels)) {
        for (row, start) in Voxels::row_starts(grid.dims).enumerate() {
            // Adding 0 turns the background's −0 into 0.
            let value = |(sum, voxel): (&f64, usize)| (sum * scale(voxel) + 0.0) as f32;
            values.extend(gate[start..][..nx].iter().zip(row * nx..).map(value));
        }
    }
}
