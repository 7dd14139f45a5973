//! An MPI job that cannot be left hanging by one of its ranks.

use std::fmt::Display;
use std::io::Write;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mpi::Threading;
use mpi::topology::{Communicator, SimpleCommunicator};

use super::Rank;

/// Starts MPI, runs `work` with the communicator of all ranks, and shuts MPI down.
///
/// With a bare `mpi::initialize`, a rank that panics or returns early waits for the others in
/// `MPI_Finalize`, while they wait for its messages. Here it says why it failed and ends the whole
/// job, with status 1 for an error and 101 for a panic. So does a rank that finds MPI to hold fewer
/// ranks than the launcher started. Only the calling thread may use MPI.
///
/// ```no_run
/// use offload::ranks::{self, mpi::traits::*};
///
/// ranks::run(|world| {
///     let device = offload::Device::try_current()?;
///     println!("rank {} of {} runs on {device}", world.rank(), world.size());
///     Ok::<_, offload::Error>(())
/// });
/// ```
///
/// # Panics
/// If MPI has been started before.
pub fn run<R, E: Display>(work: impl FnOnce(&SimpleCommunicator) -> Result<R, E>) -> R {
    let (universe, _) =
        mpi::initialize_with_threading(Threading::Funneled).expect("MPI can start only once");
    let world = universe.world();
    let fail = |status, why: &dyn Display| -> ! {
        // In one write, so that the lines of several ranks do not mix.
        let line = format!("error: rank {}: {why}\n", world.rank());
        let _ = std::io::stderr().write_all(line.as_bytes());
        world.abort(status)
    };
    if let Some(Rank { count, .. }) = Rank::of_process()
        && count > world.size() as usize
    {
        let why = format!(
            "{count} processes were started, but MPI sees {}. Use the mpirun of the MPI that this \
             program was built with, or `srun --mpi=pmix`",
            world.size()
        );
        fail(1, &why);
    }
    match catch_unwind(AssertUnwindSafe(|| work(&world))) {
        Ok(Ok(result)) => result,
        Ok(Err(error)) => fail(1, &error),
        Err(_) => fail(101, &"it panicked"),
    }
}

/// This rank's part of `0..count`. The parts follow the order of the ranks, and the first few are
/// longer by one if they cannot all be equal.
pub fn share(count: u64, ranks: &impl Communicator) -> Range<u64> {
    let (rank, size) = (ranks.rank() as u64, ranks.size() as u64);
    let start = |rank: u64| rank * (count / size) + rank.min(count % size);
    start(rank)..start(rank + 1)
}
