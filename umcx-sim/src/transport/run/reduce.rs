//! Joins the runs of several ranks into that of rank 0.

use std::time::Duration;

use offload::ranks::mpi::collective::SystemOperation;
use offload::ranks::mpi::traits::*;

use super::{Ledger, Run};

/// Keeps a message far below the 2³¹ elements that MPI can count.
const VALUES_PER_MESSAGE: usize = 1 << 16;

impl Run<'_> {
    /// The ranks must hold consecutive photons, in their order.
    pub fn reduce_over(&mut self, ranks: &impl Communicator) {
        let mut slowest = 0.0;
        ranks.all_reduce_into(&self.duration.as_secs_f64(), &mut slowest, SystemOperation::max());
        self.duration = Duration::from_secs_f64(slowest);

        let Ledger { volume, energy, launches, missed, abandoned, strays, .. } = &mut self.ledger;
        volume.reduce_over(ranks);
        launches.reduce_over(ranks);
        strays.reduce_over(ranks);
        energy.reduce_over(ranks);
        missed.reduce_over(ranks);
        abandoned.reduce_over(ranks);
        // The caller's own messages may be under way.
        self.gather_detections(&ranks.duplicate());
    }

    /// Rows travel only while rank 0 has room, so it ends with the first in order of launch.
    fn gather_detections(&mut self, ranks: &impl Communicator) {
        self.unload_catch();
        let (width, detections) = (self.detections.columns.width(), &mut self.detections);
        let mut counts = vec![0; 2 * ranks.size() as usize];
        ranks.all_gather_into(&[detections.total, detections.saved as u64], &mut counts);

        let seeds_each = usize::from(self.config.output.seeds);
        let mut room = self.config.output.max_detections;
        for (rank, &[total, saved]) in (0..).zip(counts.as_chunks().0) {
            let kept = room.min(saved as usize);
            room -= kept;
            if rank > 0 && ranks.rank() == rank {
                for values in detections.rows[..kept * width].chunks(VALUES_PER_MESSAGE) {
                    ranks.process_at_rank(0).send(values);
                }
                for seeds in detections.seeds[..kept * seeds_each].chunks(VALUES_PER_MESSAGE) {
                    ranks.process_at_rank(0).send(seeds.as_flattened());
                }
            } else if rank > 0 && ranks.rank() == 0 {
                let start = detections.rows.len();
                detections.rows.resize(start + kept * width, 0.0);
                for values in detections.rows[start..].chunks_mut(VALUES_PER_MESSAGE) {
                    ranks.process_at_rank(rank).receive_into(values);
                }
                let start = detections.seeds.len();
                detections.seeds.resize(start + kept * seeds_each, Default::default());
                for seeds in detections.seeds[start..].chunks_mut(VALUES_PER_MESSAGE) {
                    ranks.process_at_rank(rank).receive_into(seeds.as_flattened_mut());
                }
                detections.total += total;
                detections.saved += kept;
            }
        }
    }
}
