//! Adds up the tallies of MPI ranks.
//!
//! `MPI_Reduce` knows nothing of exact sums, and needs every rank to hold the same kinds of sum.
//! So each rank hands what it has to another, along a binomial tree.

use std::sync::atomic::Ordering::Relaxed;

use mpi::topology::Process;
use mpi::traits::*;

use super::{ExactSum, Tally, add_shared};
use crate::data::number::{Number, Primitive};

/// Keeps a message far below the 2³¹ elements that MPI can count.
const SUMS_PER_MESSAGE: usize = 1 << 16;

impl<T: Primitive + Number> Tally<T> {
    /// Moves every rank's sums into the tally of rank 0, and leaves the others cleared.
    ///
    /// All of `ranks` must call it. What `reproducible` loops added is merged without rounding, so
    /// the result has the same bits however the iterations were dealt to the ranks.
    ///
    /// # Panics
    /// On some rank, if the tallies differ in length.
    #[track_caller]
    pub fn reduce_over(&mut self, ranks: &impl Communicator) {
        // The caller's own messages may be under way.
        let ranks = ranks.duplicate();
        let (rank, mut distance) = (ranks.rank(), 1);
        while distance < ranks.size() {
            if rank & distance != 0 {
                return self.hand_to(&ranks.process_at_rank(rank - distance));
            }
            if rank + distance < ranks.size() {
                self.take_from(&ranks.process_at_rank(rank + distance));
            }
            distance *= 2;
        }
    }

    #[track_caller]
    fn hand_to(&mut self, receiver: &Process) {
        self.fetch();
        let exact = self.parts.exact.get();
        receiver.send(&[self.len as u64, exact.is_some().into()]);
        for sums in self.ordinary_sums().chunks(SUMS_PER_MESSAGE) {
            receiver.send(&Vec::from_iter(sums.iter().map(|sum| sum.__to_word())));
        }
        let words = SUMS_PER_MESSAGE * ExactSum::of(T::__SCALAR).words;
        for sums in exact.into_iter().flat_map(|exact| exact.chunks(words)) {
            receiver.send(&Vec::from_iter(sums.iter().map(|word| word.load(Relaxed))));
        }
        self.clear();
    }

    #[track_caller]
    fn take_from(&mut self, sender: &Process) {
        let receive = || sender.receive_vec::<u64>().0;
        let mut header = [0u64; 2];
        sender.receive_into(&mut header);
        let [len, has_exact] = header;
        assert!(
            len == self.len as u64,
            "this tally has {} sums, but that of rank {} has {len}",
            self.len,
            sender.rank()
        );
        let starts = || (0..self.len).step_by(SUMS_PER_MESSAGE);
        for start in starts() {
            // Skipping zeros spares a tally of exact sums the memory for plain ones.
            for (index, word) in (start..).zip(receive()).filter(|sum| sum.1 != 0) {
                add_shared(&self.cells(&self.parts.common)[index], T::Wide::__from_word(word));
            }
        }
        for start in starts().filter(|_| has_exact != 0) {
            let message = receive();
            let theirs = message.chunks(ExactSum::of(T::__SCALAR).words);
            for (sum, other) in self.exact_sums().skip(start).zip(theirs) {
                ExactSum::merge(sum, other);
            }
        }
    }
}
