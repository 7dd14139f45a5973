//! One simulation, shared by the ranks of an MPI job.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow;

use offload::Device;
use offload::ranks::{self, mpi::traits::*};

use crate::config::Grid;
use crate::transport::Run;
use crate::{Config, Error, Result, Results};

/// As [`simulate`](crate::simulate), with an equal share of the photons for each of `ranks`. The
/// results go to rank 0, and the others get `None`.
///
/// Every rank must call it with the same `config`, seed included. `progress` hears of this rank's
/// photons. A [reproducible](Config::reproducible) run gives the same bits on any number of ranks.
///
/// # Errors
/// An error is one rank's alone, and the others wait for that rank until the job is ended. Return
/// it to [`offload::ranks::run`], which ends it.
pub fn simulate_over(
    ranks: &impl Communicator,
    config: &Config,
    device: Device,
    mut progress: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<Option<Results>> {
    let own = fingerprint(config);
    let mut roots = own;
    ranks.process_at_rank(0).broadcast_into(&mut roots);
    if own != roots {
        let problem = "it differs from rank 0's; give every rank the same flags and files";
        return Err(Error::invalid("input", problem));
    }
    let photons = ranks::share(config.photon_count(), ranks);
    let mut run = Run::new(config, device, photons.clone())?;
    run.advance_to(photons.end, &mut |end| progress(end - photons.start))?;
    run.reduce_over(ranks);
    (ranks.rank() == 0).then(|| run.finish()).transpose()
}

fn fingerprint(config: &Config) -> u64 {
    let Config {
        grid: Grid { dims, labels, voxel_size },
        media,
        voxel_media,
        mixtures,
        phase_function,
        orientation: _,
        gates,
        sources,
        source_choice,
        frequency,
        void_time,
        replay,
        detectors,
        photons,
        seed,
        reflect,
        specular,
        min_energy,
        boundaries,
        detecting_faces,
        reproducible,
        output,
    } = config;
    // Floats have no `Hash`, but their text is exact.
    let floats =
        (voxel_size, media, gates, sources, detectors, min_energy, phase_function, frequency);
    let detector = replay.as_ref().map(|replay| replay.detector);
    let text = format!("{floats:?} {boundaries:?} {output:?} {source_choice:?} {detector:?}");
    let mut hasher = DefaultHasher::new();
    (env!("CARGO_PKG_VERSION"), text, dims, labels, photons, seed).hash(&mut hasher);
    (reflect, specular, detecting_faces, reproducible, void_time).hash(&mut hasher);
    for medium in voxel_media.iter().flatten() {
        [medium.mua, medium.mus, medium.g, medium.n].map(f32::to_bits).hash(&mut hasher);
    }
    for mixture in mixtures.iter().flatten() {
        (mixture.label, mixture.share.to_bits()).hash(&mut hasher);
    }
    replay.as_ref().map(|replay| &replay.photons.seeds).hash(&mut hasher);
    hasher.finish()
}
