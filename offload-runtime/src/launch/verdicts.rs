//! The recent verdicts of one loop. Each is used again for as long as what it rests on stays the same.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Prepared;
use super::dispatch::FirstDispatch;
use super::host_values::{Observation, Reader};
use crate::analysis::{self, Verdict};
use crate::ir::Refusal;

const REMEMBERED: usize = 16;

/// A verdict, and the trip counts and host values that it rests on.
pub struct CachedVerdict {
    counts: Vec<usize>,
    observations: Vec<Observation>,
    may_fetch: bool,
    pub verdict: Verdict,
    pub first_dispatch: FirstDispatch,
}

/// Most recent last.
#[derive(Default)]
pub struct Verdicts(Mutex<Vec<Arc<CachedVerdict>>>);

impl Prepared {
    /// `reader` gives one for the launch's captures, which may fetch stale cells or not.
    #[inline]
    pub fn verdict<'a>(
        &self,
        counts: &[usize],
        reader: impl Fn(bool) -> Reader<'a>,
    ) -> Result<Arc<CachedVerdict>, Refusal> {
        let applies = |known: &&Arc<CachedVerdict>| {
            known.counts == counts && reader(known.may_fetch).confirms(&known.observations)
        };
        if let Some(known) = self.verdicts.0.lock().iter().rfind(applies) {
            return Ok(known.clone());
        }
        let judge = |may_fetch| {
            let mut reader = reader(may_fetch);
            let verdict = analysis::judge(&self.kernel, &self.usage, counts, &mut reader)?;
            let (counts, observations) = (counts.to_vec(), reader.observations);
            let first_dispatch = FirstDispatch::default();
            Ok(Arc::new(CachedVerdict { counts, observations, may_fetch, verdict, first_dispatch }))
        };
        // A stride that a device computed is fetched only if the proof fails without it.
        let new = judge(false).or_else(|_: Refusal| judge(true))?;
        let mut verdicts = self.verdicts.0.lock();
        if verdicts.len() == REMEMBERED {
            verdicts.remove(0);
        }
        verdicts.push(new.clone());
        Ok(new)
    }
}
