//! Monte Carlo transport: one parallel loop over photons, run in batches.
//!
//! Photons read a [`Scene`] and write a [`Ledger`]. Their physics is in [`photon`].

mod batches;
mod detectors;
mod emitters;
mod lamp;
mod ledger;
mod maths;
mod optics;
mod photon;
mod random;
mod run;
mod scene;
mod vector;
mod volume;
mod voxels;

use std::ops::Range;

use offload::prelude::*;

pub(crate) use self::detectors::voxels_near;
use self::ledger::Ledger;
use self::maths::{Native, Portable};
use self::photon::follow;
pub(crate) use self::run::Run;
pub use self::run::simulate;
use self::scene::Scene;
pub(crate) use self::volume::cells;
use crate::Result;

/// Follows some photons. Returns the weight that entered tissue, and how much was not absorbed.
#[offload]
fn transport(
    photons: Range<u64>,
    scene: &Scene,
    ledger: &mut Ledger,
    width: usize,
) -> Result<(f64, f64)> {
    let (mut launched, mut unabsorbed, mut record) = (0.0, 0.0, vec![0.0; width]);
    #[offload(map(tofrom: ledger), private(record), reduction(+: launched, unabsorbed), fallible)]
    #[offload(specialize(scene.has, scene.voxels.are_bytes, scene.detectors.layout))]
    #[offload(schedule(dynamic), fast_math)]
    for index in photons {
        let (first, last) = follow::<Native>(index, scene, ledger, &mut record);
        launched += first as f64;
        unabsorbed += last as f64;
    }
    Ok((launched, unabsorbed))
}

/// [`transport`], with the same bits on every device.
#[offload]
fn transport_reproducibly(
    photons: Range<u64>,
    scene: &Scene,
    ledger: &mut Ledger,
    width: usize,
) -> Result<(f64, f64)> {
    let (mut launched, mut unabsorbed, mut record) = (0.0, 0.0, vec![0.0; width]);
    #[offload(map(tofrom: ledger), private(record), reduction(+: launched, unabsorbed), fallible)]
    #[offload(specialize(scene.has, scene.voxels.are_bytes, scene.detectors.layout))]
    #[offload(schedule(dynamic), reproducible)]
    for index in photons {
        let (first, last) = follow::<Portable>(index, scene, ledger, &mut record);
        launched += first as f64;
        unabsorbed += last as f64;
    }
    Ok((launched, unabsorbed))
}
