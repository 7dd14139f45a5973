//! Monte Carlo transport: one parallel loop over photons, run in batches.
//!
//! Photons read a [`Scene`] and write a [`Ledger`]. Their physics is in [`photon`].

mod account;
mod batches;
mod complex;
mod detectors;
mod emitters;
mod lamp;
mod ledger;
mod maths;
mod mixtures;
mod optics;
mod photon;
mod random;
mod replay;
mod run;
mod scene;
mod switches;
mod table;
mod trajectories;
mod vector;
mod volume;
mod voxel_media;
mod voxels;

use std::ops::Range;

use offload::prelude::*;

pub(crate) use self::detectors::voxels_near;
use self::ledger::Ledger;
use self::maths::{Maths, Native, Portable};
use self::photon::follow;
pub use self::run::simulate;
pub(crate) use self::run::{Run, is_reproducible};
use self::scene::Scene;
use crate::Result;

/// One of the loops below. `width` is that of a detected photon's record.
type Loop = fn(Range<u64>, &Scene, &mut Ledger, usize) -> Result<()>;

/// Follows some photons.
#[offload]
fn transport<M: Maths + Offload>(
    photons: Range<u64>,
    scene: &Scene,
    ledger: &mut Ledger,
    width: usize,
) -> Result<()> {
    let (mut launched, mut unabsorbed, mut record) = (0.0, 0.0, vec![0.0; width]);
    #[offload(map(tofrom: ledger), private(record), reduction(+: launched, unabsorbed), fallible)]
    #[offload(specialize(scene.has, scene.keeps, scene.voxels.are_bytes, scene.detectors.layout))]
    #[offload(schedule(dynamic), fast_math)]
    for index in photons {
        let (first, last) = follow::<M>(index, scene, ledger, &mut record);
        launched += first as f64;
        unabsorbed += last as f64;
    }
    ledger.add_energy(launched, unabsorbed);
    Ok(())
}

/// [`transport`], in a kernel that is the same whatever the run keeps. Under `fast_math` two
/// kernels may round differently, so only this one is sure to repeat a photon's path.
#[offload]
fn transport_repeatably(
    photons: Range<u64>,
    scene: &Scene,
    ledger: &mut Ledger,
    width: usize,
) -> Result<()> {
    let (mut launched, mut unabsorbed) = (0.0, 0.0);
    // The length of scratch is compiled in too.
    let mut record = vec![0.0; scene.detectors.widest_record];
    #[offload(map(tofrom: ledger), private(record), reduction(+: launched, unabsorbed), fallible)]
    #[offload(specialize(scene.has, scene.voxels.are_bytes), schedule(dynamic), fast_math)]
    for index in photons {
        let (first, last) = follow::<Native<true>>(index, scene, ledger, &mut record[..width]);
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
    #[offload(specialize(scene.has, scene.keeps, scene.voxels.are_bytes, scene.detectors.layout))]
    #[offload(schedule(dynamic), reproducible)]
    for index in photons {
        let (first, last) = follow::<Portable>(index, scene, ledger, &mut record);
        ledger.add_energy(first as f64, last as f64);
    }
    Ok(())
}
