//! This process's place in a parallel job, and the share of its node that follows from that.

use std::sync::LazyLock;

/// A process's place in a job that `mpirun`, `mpiexec` or `srun` started.
///
/// It comes from the environment of Open MPI, MPICH's Hydra, MVAPICH, Cray's PALS or Slurm, so it
/// needs no MPI. Of any other launcher that sets `PMI_RANK` and `PMI_SIZE`, nothing is known about
/// nodes, and the local fields repeat the other two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rank {
    /// Its number in the job, from 0.
    pub index: usize,
    /// The processes in the job.
    pub count: usize,
    /// Its number among those on its node, from 0.
    pub local_index: usize,
    /// The processes on its node.
    pub local_count: usize,
    /// Whether the launcher gave the local fields.
    knows_node: bool,
}

/// The variables that hold a [`Rank`]'s fields. Slurm is last, as the others may run inside it.
const LAUNCHERS: [[&str; 4]; 5] = [
    [
        "OMPI_COMM_WORLD_RANK",
        "OMPI_COMM_WORLD_SIZE",
        "OMPI_COMM_WORLD_LOCAL_RANK",
        "OMPI_COMM_WORLD_LOCAL_SIZE",
    ],
    ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"],
    [
        "MV2_COMM_WORLD_RANK",
        "MV2_COMM_WORLD_SIZE",
        "MV2_COMM_WORLD_LOCAL_RANK",
        "MV2_COMM_WORLD_LOCAL_SIZE",
    ],
    ["PMI_RANK", "PMI_SIZE", "PMI_LOCAL_RANK", "PMI_LOCAL_SIZE"],
    // Not SLURM_NTASKS, which the one process of a batch script has too.
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", SLURM_LOCAL_COUNTS],
];
const SLURM_LOCAL_COUNTS: &str = "SLURM_STEP_TASKS_PER_NODE";

impl Rank {
    /// The rank of this process, or `None` if no launcher started it.
    pub fn of_process() -> Option<Rank> {
        static RANK: LazyLock<Option<Rank>> =
            LazyLock::new(|| Rank::read(|name| std::env::var(name).ok()));
        *RANK
    }

    fn read(variable: impl Fn(&str) -> Option<String>) -> Option<Rank> {
        let number = |name| match name {
            SLURM_LOCAL_COUNTS => {
                tasks_on_node(&variable(name)?, variable("SLURM_NODEID")?.parse().ok()?)
            }
            _ => variable(name)?.parse().ok(),
        };
        let known = LAUNCHERS.iter().find_map(|&[index, count, local_index, local_count]| {
            Some(Rank {
                index: number(index)?,
                count: number(count)?,
                local_index: number(local_index)?,
                local_count: number(local_count)?,
                knows_node: true,
            })
        });
        // Launchers mostly fill one node after another, so the rank's own number spreads the GPUs.
        known.or_else(|| {
            let (index, count) =
                (number("PMI_RANK")?, number("PMI_SIZE").filter(|&size| size > 1)?);
            Some(Rank { index, count, local_index: index, local_count: count, knows_node: false })
        })
    }

    /// For `doctor`.
    pub(crate) fn describe(self) -> String {
        let Rank { index, count, local_index, local_count, knows_node } = self;
        match knows_node {
            true => format!("{index} of {count}, and {local_index} of {local_count} on this node"),
            false => format!("{index} of {count}; the launcher does not say which share this node"),
        }
    }

    /// Which of the `gpus` that it can see this rank takes.
    pub(crate) fn gpu(self, gpus: usize) -> usize {
        self.local_index % gpus.max(1)
    }

    /// Its threads, if it is bound to `own` CPUs and its node's ranks have `all` between them.
    fn threads(self, own: usize, all: usize) -> usize {
        (all / self.local_count.max(1)).clamp(1, own)
    }

    /// Sizes rayon's global pool so that the ranks of a node do not fight over its cores.
    pub(super) fn share_cores(self) {
        if self.knows_node
            && self.local_count > 1
            && std::env::var_os("RAYON_NUM_THREADS").is_none()
        {
            let threads = self.threads(cpus(), cpus_if_unbound());
            // If the program has made the pool already, its choice stands.
            let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
        }
    }
}

/// Reads Slurm's list of counts, in which `4(x2),3` means 4, 4, 3.
fn tasks_on_node(list: &str, node: usize) -> Option<usize> {
    let runs = list.split(',').map_while(|run| {
        let (tasks, nodes) = run.trim_end_matches(')').split_once("(x").unwrap_or((run, "1"));
        Some(std::iter::repeat_n(tasks.parse().ok()?, nodes.parse().ok()?))
    });
    runs.flatten().nth(node)
}

fn cpus() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The CPUs of the node or container, whichever of them the launcher bound this process to.
fn cpus_if_unbound() -> usize {
    // The binding is a thread's own, so it is lifted in one that ends at once.
    let probe = std::thread::spawn(|| {
        #[cfg(target_os = "linux")]
        {
            use rustix::thread::{CpuSet, sched_setaffinity};
            let mut all = CpuSet::new();
            (0..CpuSet::MAX_CPU).for_each(|cpu| all.set(cpu));
            let _ = sched_setaffinity(None, &all);
        }
        cpus()
    });
    probe.join().expect("counting CPUs does not panic")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(environment: &str) -> Option<[usize; 4]> {
        let pairs = || environment.split_whitespace().filter_map(|pair| pair.split_once('='));
        let rank = Rank::read(|name| Some(pairs().find(|pair| pair.0 == name)?.1.into()))?;
        Some([rank.index, rank.count, rank.local_index, rank.local_count])
    }

    const SRUN: &str = "SLURM_PROCID=9 SLURM_STEP_NUM_TASKS=11 SLURM_LOCALID=1 SLURM_NODEID=2 \
                        SLURM_STEP_TASKS_PER_NODE=4(x2),3";

    #[test]
    fn each_launcher_is_read() {
        assert_eq!(read(SRUN), Some([9, 11, 1, 3]));
        assert_eq!(read(&format!("SLURM_NODEID=1 {SRUN}")), Some([9, 11, 1, 4]));
        assert_eq!(read(&format!("PMI_RANK=9 PMI_SIZE=11 {SRUN}")), Some([9, 11, 1, 3]));
        let hydra = "PMI_RANK=5 PMI_SIZE=6 MPI_LOCALRANKID=2 MPI_LOCALNRANKS=3";
        assert_eq!(read(hydra), Some([5, 6, 2, 3]));
        let open_mpi = "OMPI_COMM_WORLD_RANK=7 OMPI_COMM_WORLD_SIZE=8 \
                        OMPI_COMM_WORLD_LOCAL_RANK=3 OMPI_COMM_WORLD_LOCAL_SIZE=4";
        assert_eq!(read(&format!("{SRUN} {open_mpi}")), Some([7, 8, 3, 4]));
        let pals = "PMI_RANK=5 PMI_SIZE=8 PMI_LOCAL_RANK=1 PMI_LOCAL_SIZE=4";
        assert_eq!(read(&format!("{SRUN} {pals}")), Some([5, 8, 1, 4]));
        let mvapich = "MV2_COMM_WORLD_RANK=5 MV2_COMM_WORLD_SIZE=8 \
                       MV2_COMM_WORLD_LOCAL_RANK=1 MV2_COMM_WORLD_LOCAL_SIZE=2";
        assert_eq!(read(&format!("PMI_RANK=5 PMI_SIZE=8 {mvapich}")), Some([5, 8, 1, 2]));
    }

    #[test]
    fn an_unknown_launcher_of_several_processes_makes_a_job() {
        assert_eq!(read("PMI_RANK=5 PMI_SIZE=8"), Some([5, 8, 5, 8]));
        assert_eq!(read("PMI_RANK=0 PMI_SIZE=1"), None);
    }

    #[test]
    fn a_batch_script_is_no_rank() {
        let sbatch = "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_LOCALID=0 SLURM_NODEID=0 \
                      SLURM_TASKS_PER_NODE=8";
        assert_eq!((read(sbatch), read("")), (None, None));
    }

    #[test]
    fn ranks_share_their_node() {
        let rank = |local_index| Rank {
            index: 8,
            count: 16,
            local_index,
            local_count: 4,
            knows_node: true,
        };
        let gpus = |visible| [0, 1, 2, 3].map(|local_index| rank(local_index).gpu(visible));
        assert_eq!([gpus(8), gpus(2), gpus(1)], [[0, 1, 2, 3], [0, 1, 0, 1], [0; 4]]);
        // Unbound, bound to a socket, bound to a core, and more ranks than cores.
        let threads =
            [(32, 32), (16, 32), (1, 32), (2, 2)].map(|(own, all)| rank(0).threads(own, all));
        assert_eq!(threads, [8, 8, 1, 1]);
    }
}
