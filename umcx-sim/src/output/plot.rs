//! What the pictures show.

use super::figure::Figure;
use crate::config::Quantity;
use crate::{Comparison, Config, Volume};

/// The most powers of ten that the colours span.
const DECADES: f64 = 7.0;

/// The logarithm of a volume's sum over time.
pub fn logarithm<'a>(config: &'a Config, volume: &Volume) -> Figure<'a> {
    let (scale, quantity, unit) = match config.output.quantity {
        Quantity::FluenceRate if config.output.normalize => {
            (config.gates.step, "fluence", " (1/mm²)")
        }
        Quantity::FluenceRate | Quantity::Fluence => (1.0, "fluence", " (1/mm²)"),
        Quantity::Energy => (1.0, "absorbed energy", " (per voxel)"),
        Quantity::Jacobian => (1.0, super::volume::name(config), " (mm)"),
        _ => (1.0, super::volume::name(config), ""),
    };
    let unit = if config.output.normalize { unit } else { " (not normalised)" };
    let sums = magnitudes(volume);
    let values: Vec<_> = sums.iter().map(|sum| (sum * scale).log10()).collect();
    let lit = || values.iter().copied().filter(|value| value.is_finite());
    let top = lit().reduce(f64::max).unwrap_or(0.0);
    let bottom = lit().fold(top - 1.0, f64::min).max(top - DECADES);
    Figure {
        title: format!("{}: log10 {quantity}{unit}", config.output.id),
        config,
        through: centroid(config.grid.dims, &sums),
        values,
        range: bottom..top,
        gradient: colorous::INFERNO,
    }
}

/// Each voxel's sum over the gates and the maps, or its modulus if that is complex.
fn magnitudes(volume: &Volume) -> Vec<f64> {
    if !volume.maps.is_complex {
        return volume.over_all_gates();
    }
    let (real, imaginary) = volume.values.split_at(volume.values.len() / 2);
    let [real, imaginary] =
        [real, imaginary].map(|part| Volume { values: part.into(), ..*volume }.over_all_gates());
    real.into_iter().zip(imaginary).map(|(real, imaginary)| real.hypot(imaginary)).collect()
}

/// The difference of two runs, in units of its noise.
pub fn deviations<'a>(config: &'a Config, comparison: &Comparison) -> Figure<'a> {
    let [first, second] = comparison.devices;
    let light = comparison.runs[0].volume.as_ref().map(Volume::over_all_gates).unwrap_or_default();
    Figure {
        title: format!("{}: {first} - {second}, in standard deviations", config.output.id),
        config,
        through: centroid(config.grid.dims, &light),
        values: comparison.deviations.clone(),
        range: -5.0..5.0,
        gradient: colorous::RED_BLUE,
    }
}

/// The voxel at the centre of the light.
fn centroid([nx, ny, _]: [usize; 3], light: &[f64]) -> [usize; 3] {
    let (mut moments, mut total) = ([0.0; 3], f64::MIN_POSITIVE);
    for (index, &weight) in light.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
        let voxel = [index % nx, index / nx % ny, index / (nx * ny)];
        (0..3).for_each(|axis| moments[axis] += weight * voxel[axis] as f64);
        total += weight;
    }
    moments.map(|moment| (moment / total).round() as usize)
}
