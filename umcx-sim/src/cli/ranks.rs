//! The command as one rank of an MPI job.

use std::process::ExitCode;

use offload::Device;
use offload::ranks::mpi::collective::SystemOperation;
use offload::ranks::mpi::topology::SimpleCommunicator;
use offload::ranks::{self, mpi::traits::*};
use umcx_sim::{Config, Error, Result};

use super::flags::Flags;
use super::{configure, progress, save, warn};

/// Simulates this rank's share of the photons. Rank 0 saves them all.
///
/// A failure while others are following photons aborts the job. Before and after that the ranks
/// wait for each other's outcome instead: an error that they all have is then told once, and no
/// abort can strike while files are being written.
pub fn simulate(flags: &Flags) -> ExitCode {
    ranks::run(|world| -> Result<ExitCode> {
        let mut warnings = Vec::new();
        let ready = prepare(flags, world.rank() == 0, &mut warnings);
        let Some((mut config, device)) = agree(world, ready, warnings) else {
            return Ok(ExitCode::FAILURE);
        };
        // It may have come from the clock.
        world.process_at_rank(0).broadcast_into(&mut config.seed);

        let share = ranks::share(config.photons, world);
        let progress = progress::watch(share.end - share.start);
        let results = umcx_sim::simulate_over(world, &config, device, progress)?;
        let saved =
            results.map_or(Ok(ExitCode::SUCCESS), |results| save(&config, &results, flags.plot));
        Ok(agree(world, saved, Vec::new()).unwrap_or(ExitCode::FAILURE))
    })
}

fn prepare(flags: &Flags, is_root: bool, warnings: &mut Vec<String>) -> Result<(Config, Device)> {
    if flags.dump_mask() || flags.diff.is_some() {
        let flag = if flags.dump_mask() { "--dumpmask" } else { "--diff" };
        return Err(Error::invalid(flag, "takes one process; run it without mpirun or srun"));
    }
    let config = configure(flags, is_root, warnings)?;
    match flags.devices()?[..] {
        [(device, _)] => Ok((config, device)),
        _ => Err(Error::invalid("-G/--gpuid", "a rank takes one device; start a rank for each")),
    }
}

/// Gives the value if no rank has failed. One rank speaks: the first that has, or else rank 0.
fn agree<T>(world: &SimpleCommunicator, outcome: Result<T>, warnings: Vec<String>) -> Option<T> {
    let (vote, mut first_failed) = (if outcome.is_err() { world.rank() } else { world.size() }, 0);
    world.all_reduce_into(&vote, &mut first_failed, SystemOperation::min());
    if world.rank() == first_failed % world.size() {
        warnings.into_iter().for_each(warn);
        if let Err(error) = &outcome {
            eprintln!("error: rank {first_failed}: {error}");
        }
    }
    outcome.ok().filter(|_| first_failed == world.size())
}
