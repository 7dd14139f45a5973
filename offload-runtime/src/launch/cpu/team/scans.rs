//! A team loop with scans runs in serial order, so only its counters need any care.

use super::{MODE, Reduction};
use crate::ir::Kernel;

/// The keys of the scans that the launch's proof takes for counters, which must only grow.
pub(in crate::launch::cpu) struct CounterKeys(Vec<&'static str>);

impl CounterKeys {
    /// It lasts as the kernel does, for the rest of the program.
    pub fn of(kernel: &Kernel) -> Option<&'static CounterKeys> {
        let scans = kernel.team_scans().into_iter();
        let all = scans.flat_map(|scan| scan.variables.iter().zip(&scan.keys));
        let keys = Vec::from_iter(all.filter(|(own, _)| own.is_counter).map(|(_, key)| *key));
        (!keys.is_empty()).then(|| &*Box::leak(Box::new(CounterKeys(keys))))
    }
}

/// Whether the scan with this key, of a loop that is about to start, is a counter.
#[inline]
pub fn is_counter(key: &str) -> bool {
    MODE.get().counters.is_some_and(|all| all.0.contains(&key))
}

/// Keeps a loop on one core.
pub struct InOrder;

impl Reduction for InOrder {
    type State = ();
    const IS_ORDERED: bool = true;

    fn take(&mut self) {}
    fn put(&mut self, (): ()) {}
    fn start(&self) {}
    fn merge((): &mut (), (): ()) {}
}
