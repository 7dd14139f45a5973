//! What a medium, and a change of medium, do to light.

use offload::prelude::*;

use super::maths::Maths;
use super::random::Random;
use super::vector::{Axis, Vec3};
use crate::config::Medium;

/// A medium, with the voxel as its unit of length.
#[derive(Clone, Copy, Offload)]
pub struct Optics {
    pub absorption: f32,
    /// The mean distance between scatterings.
    pub free_path: f32,
    pub anisotropy: f32,
    pub index: f32,
}

/// Stands for infinity, yet can be divided by.
const CLEAR_FREE_PATH: f32 = 1e20;

#[offload]
impl Optics {
    #[offload(host)]
    pub fn new(medium: &Medium, voxel_size: f32) -> Optics {
        Optics {
            absorption: medium.mua * voxel_size,
            // `abs`, because the reciprocal of −0 is negative.
            free_path: (medium.mus * voxel_size).abs().recip().min(CLEAR_FREE_PATH),
            anisotropy: medium.g,
            index: medium.n,
        }
    }

    /// Beer's law along a path: the share of the weight left at its end, and its mean share.
    #[inline]
    pub fn attenuation<M: Maths>(&self, path: f32) -> (f32, f32) {
        let depth = self.absorption * path;
        if depth < 0.125 {
            // 1 − exp(−depth) would lose most of its digits.
            let mean = 1.0 - depth * (0.5 - depth * (1.0 / 6.0 - depth * (1.0 / 24.0)));
            (1.0 - depth * mean, mean)
        } else {
            let left = M::exp(-depth);
            (left, (1.0 - left) / depth)
        }
    }

    /// The cosine of a Henyey-Greenstein deflection, in a form that holds at g = 0 and ±1 too.
    #[inline]
    pub fn deflection(&self, random: &mut Random) -> f32 {
        let (g, isotropic) = (self.anisotropy, random.signed());
        let skewed = (isotropic + g) / (1.0 + g * isotropic);
        skewed + 0.5 * g * (1.0 - skewed * skewed)
    }
}

/// The (sin, cos) of an angle from 0 to π. Rounding may have taken `cos` just past ±1.
#[offload]
#[inline]
pub fn polar(cos: f32) -> (f32, f32) {
    ((1.0 - cos * cos).abs().sqrt(), cos)
}

/// Fresnel's share of unpolarised light that a face reflects, and the direction of the rest.
#[offload]
#[inline]
pub fn fresnel(direction: Vec3, normal: Axis, from: f32, to: f32) -> (f32, Vec3) {
    let (ratio, incident) = (from / to, direction.along(normal).abs());
    let square = 1.0 - ratio * ratio * (1.0 - incident * incident);
    if square <= 0.0 {
        return (1.0, direction);
    }
    let refracted = square.sqrt();
    let s = (ratio * incident - refracted) / (ratio * incident + refracted);
    let p = (incident - ratio * refracted) / (incident + ratio * refracted);
    let onward = refracted.copysign(direction.along(normal));
    (0.5 * (s * s + p * p), (direction * ratio).with(normal, onward))
}
