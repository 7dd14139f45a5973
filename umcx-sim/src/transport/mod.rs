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
use crate::Result;

/// Follows some photons.
#[offload]
fn transport(photons: Range<u64>, scene: &Scene, ledger: &mut Ledger, width: usize) -> Result<()> {
    let (mut launched, mut unabsorbed, mut record) = (0.0, 0.0, vec![0.0; width]);
    #[offload(map(tofrom: ledger), private(record), reduction(+: launched, unabsorbed), fallible)]
    #[offload(specialize(scene.has, scene.voxels.are_bytes, scene.detectors.layout))]
    #[offload(schedule(dynamic), fast_math)]
    for index in photons {
        let (first, last) = follow::<Native>(index, scene, ledger, &mut record);
        launched += first as f64;
        unabsorbed += last as f64;
    }
    ledger.add_energy(launched, unabsorbed);
    Ok(())
}

/// [`transport`], with the same bits on every device and however the photons are cut into ranges.
#[offload]
fn transport_reproducibly(
    photons: Range<u64>,
    scene: &Scene,
    ledger: &mut Ledger,
    width: usize,
) -> Result<()> {
    let mut record = vec![0.0; width];
    #[offload(map(tofrom: ledger), private(record), fallible)]
    #[offload(specialize(scene.has, scene.voxels.are_bytes, scene.detectors.layout))]
    #[offload(schedule(dynamic), reproducible)]
    for index in photons {
        let (first, last) = follow::<Portable>(index, scene, ledger, &mut record);
        ledger.add_energy(first as f64, last as f64);
    }
    Ok(())
}
