//! Copies of a kernel that also log something about its accesses.
//!
//! A probe is an IR pass, so it runs at a device's speed. It writes to a *ledger*, an extra capture
//! of 64-bit words, and only by atomic sums and maxima, so no schedule can change what it logs.

mod builder;
mod cells;
mod regrouping;
mod scratch;
mod team_arrays;
mod terms;

use std::sync::OnceLock;

pub use cells::{conflicts, writers};
pub use regrouping::{moved_results, regroups};
pub use scratch::early_reads;
pub use team_arrays::{has_team_promises, team_conflicts};
pub use terms::{Terms, terms};

use super::subject::{Subject, attempt};
use crate::data::shape::shape_of;
use crate::device::Device;
use crate::error::Result;
use crate::launch::{Captured, Checked, Launch, Prepared, Request};
use crate::{Array, Offload};

type Ledger = Array<u64>;

/// A changed kernel, and what is needed to read its ledger.
struct Instrumented<Key> {
    prepared: Box<Prepared>,
    key: Key,
}

#[derive(Default)]
pub struct Probes {
    conflicts: OnceLock<Instrumented<cells::Key>>,
    writers: OnceLock<Instrumented<cells::Key>>,
    regrouping: OnceLock<Instrumented<regrouping::Key>>,
    scratch: OnceLock<Instrumented<scratch::Key>>,
    team_arrays: OnceLock<Instrumented<team_arrays::Key>>,
    terms: OnceLock<Instrumented<terms::Key>>,
}

fn captured<T: Offload>(value: *mut T) -> Captured<'static> {
    Captured {
        value: value.cast_const().cast(),
        shape: shape_of::<T>,
        is_owned: true,
        is_assigned: false,
        buffer: None,
        section: None,
        regions: &[],
    }
}

/// The loop's own captures, the ledger, and a template for each `private` that the probe adds.
fn captures<'a>(
    subject: &Subject<'a>,
    ledger: *mut Ledger,
    scratch: &mut [Vec<u64>],
) -> Vec<Captured<'a>> {
    let own = subject.launch.request.captures.iter().cloned();
    own.chain([captured(ledger)]).chain(scratch.iter_mut().map(|one| captured(one))).collect()
}

/// The CPU runs no generated code, so another device stands in.
fn host_of_probes(device: Device) -> Result<Device> {
    if device.is_cpu() {
        Device::emu().or_else(|error| Device::cuda(0).map_err(|_| error))
    } else {
        Ok(device)
    }
}

impl<Key> Instrumented<Key> {
    /// Runs from the subject's inputs, and returns the ledger. If the loop panics, that is what was
    /// logged until then.
    fn run(
        &self,
        subject: &Subject,
        device: Device,
        words: Vec<u64>,
        scratch: &mut [Vec<u64>],
    ) -> Result<Vec<u64>> {
        let (device, mut ledger) = (host_of_probes(device)?, Ledger::from(words));
        // An earlier loop's panic must not be dropped with the probe's.
        device.settle_own()?;
        subject.rewind()?;
        let captures = &captures(subject, &raw mut ledger, scratch);
        let request = &Request { captures, ..*subject.launch.request };
        let checked = Checked { request, prepared: &self.prepared, device, ..*subject.launch };
        let _the_real_run_reports_a_panic = attempt(|| {
            // SAFETY: the subject borrows the loop's captures and this function the others. The
            // probe adds no check, and keeps its own indices within the ledger.
            unsafe { Launch::new(checked).perform(&|_| unreachable!("not on the CPU"))? };
            device.settle_own()
        })?;
        Ok(ledger.into_vec())
    }
}
