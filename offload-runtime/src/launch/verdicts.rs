//! The verdicts of one loop. An *exact* one is used again when the trip counts and host values that
//! it rests on come back. If they keep changing, a *general* one is sought: it rests on a condition.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use parking_lot::Mutex;

use super::Prepared;
use super::dispatch::FirstDispatch;
use super::host_values::{Observation, Reader};
use crate::analysis::{self, Varying, Verdict};
use crate::ir::Refusal;

const RECENT: usize = 16;
/// About how much memory the older exact verdicts of one loop may take.
const OLDER_BYTES: usize = 4 << 20;
/// A general verdict costs about as much as this many exact ones.
const FIRST_PATIENCE: usize = 8;
/// A shift's count may be pinned, so a loop can have a general verdict for each.
const MOST_GENERAL: usize = 256;
const MOST_SYMBOLS: usize = 12;

/// A verdict, and the trip counts and host values that it rests on.
pub struct CachedVerdict {
    counts: Vec<usize>,
    /// But for those that vary.
    observations: Vec<Observation>,
    /// `None` if it is exact.
    varying: Option<Varying>,
    may_fetch: bool,
    pub verdict: Verdict,
    pub first_dispatch: FirstDispatch,
}

impl CachedVerdict {
    #[inline]
    fn applies(&self, counts: &[usize], reader: &Reader) -> bool {
        let fits = match &self.varying {
            None => self.counts == counts,
            Some(varying) => self.allows(varying, counts, reader).is_some(),
        };
        fits && reader.confirms(&self.observations)
    }

    fn allows(&self, varying: &Varying, counts: &[usize], reader: &Reader) -> Option<()> {
        let is_allowed = |axis| counts[axis] == self.counts[axis] || varying.axes.contains(&axis);
        (0..counts.len()).all(is_allowed).then_some(())?;
        let values = varying.values(counts, |capture, keys| reader.value(capture, keys))?;
        self.verdict.condition.holds(&values).then_some(())
    }

    /// Where the exact verdict of a launch would be, if it read what this one has.
    fn key(&self, counts: &[usize], reader: &Reader) -> u64 {
        let mut hasher = DefaultHasher::new();
        counts.hash(&mut hasher);
        for Observation { route: (capture, path), .. } in &self.observations {
            reader.value(*capture, path).map(|value| value as u64).hash(&mut hasher);
        }
        hasher.finish()
    }

    fn bytes(&self) -> usize {
        let Verdict { proof, sizes, .. } = &self.verdict;
        let lists = self.observations.len() + sizes.strides.accesses.len();
        1024 + proof.small.len() + proof.proven.len() + 128 * lists
    }
}

#[derive(Default)]
pub struct Verdicts(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// The last used is last.
    recent: Vec<Arc<CachedVerdict>>,
    latest_exact: Option<Arc<CachedVerdict>>,
    exact: HashMap<u64, Arc<CachedVerdict>>,
    /// The newest is last.
    general: Vec<Arc<CachedVerdict>>,
    /// The exact verdicts that were made since a general one was last sought.
    misses: usize,
    /// The general ones that were sought since one was last of use.
    failures: u32,
    has_generalised: bool,
    /// A general one has been found only by pinning the counts of shifts.
    pins_shifts: bool,
}

impl Known {
    #[inline]
    fn find<'a>(
        &mut self,
        counts: &[usize],
        needs_exact: bool,
        reader: &impl Fn(bool) -> Reader<'a>,
    ) -> Option<Arc<CachedVerdict>> {
        let applies = |known: &Arc<CachedVerdict>| {
            !(needs_exact && known.varying.is_some())
                && known.applies(counts, &reader(known.may_fetch))
        };
        let Some(position) = self.recent.iter().rposition(applies) else {
            let latest = self.latest_exact.as_ref()?;
            let older = self.exact.get(&latest.key(counts, &reader(latest.may_fetch)));
            let mut older = older.into_iter().chain(self.general.iter().rev());
            let older = older.find(|older| applies(older))?.clone();
            return Some(self.note_use(older));
        };
        let found = self.recent[position].clone();
        if found.varying.is_some() {
            (self.failures, self.has_generalised) = (0, true);
            self.recent[position..].rotate_left(1);
        }
        Some(found)
    }

    fn note_use(&mut self, verdict: Arc<CachedVerdict>) -> Arc<CachedVerdict> {
        if self.recent.len() == RECENT {
            self.recent.remove(0);
        }
        self.recent.push(verdict.clone());
        verdict
    }

    fn add_general(&mut self, new: Arc<CachedVerdict>) {
        if self.general.len() == MOST_GENERAL {
            self.general.remove(0);
        }
        self.general.push(new.clone());
        self.note_use(new);
    }

    /// Adds an exact verdict, and returns what a general one should cover, if it is time for one.
    fn add_exact(&mut self, key: u64, new: &Arc<CachedVerdict>) -> Option<Varying> {
        if self.exact.len() * new.bytes() > OLDER_BYTES
            && let Some(&any) = self.exact.keys().next()
        {
            self.exact.remove(&any);
        }
        self.exact.insert(key, new.clone());
        self.latest_exact = Some(self.note_use(new.clone()));
        self.misses += 1;
        let patience = if self.has_generalised { 1 } else { FIRST_PATIENCE };
        if self.misses < patience << self.failures.min(20) {
            return None;
        }
        (self.misses, self.failures) = (0, self.failures + 1);
        Some(self.varying(new)).filter(|all| all.axes.len() + all.places.len() <= MOST_SYMBOLS)
    }

    fn varying(&self, new: &CachedVerdict) -> Varying {
        let exact = || self.recent.iter().filter(|old| old.varying.is_none());
        let axis_varies = |&axis: &usize| exact().any(|old| old.counts[axis] != new.counts[axis]);
        let seen = HashMap::<_, _>::from_iter(new.observations.iter().map(|o| (&o.route, o.value)));
        let mut places = Vec::new();
        for Observation { route, value } in exact().flat_map(|old| &old.observations) {
            let is_new = places.len() <= MOST_SYMBOLS && !places.contains(route);
            if is_new && seen.get(route).is_some_and(|now| now != value) {
                places.push(route.clone());
            }
        }
        let axes = (0..new.counts.len()).filter(axis_varies).collect();
        Varying { axes, places, has_strides: true, follows_shifts: !self.pins_shifts }
    }
}

impl Prepared {
    /// `reader` gives one for the launch's captures, which may fetch stale cells or not. A tool
    /// `needs_exact` estimates.
    #[inline]
    pub fn verdict<'a>(
        &self,
        counts: &[usize],
        needs_exact: bool,
        reader: impl Fn(bool) -> Reader<'a>,
    ) -> Result<Arc<CachedVerdict>, Refusal> {
        let known = self.verdicts.0.lock().find(counts, needs_exact, &reader);
        known.map_or_else(|| self.new_verdict(counts, needs_exact, &reader), Ok)
    }

    /// A verdict that no cache is asked for, or told of.
    pub(super) fn judge(
        &self,
        counts: &[usize],
        mut reader: Reader,
        varying: Option<Varying>,
    ) -> Result<Arc<CachedVerdict>, Refusal> {
        let (may_fetch, symbols) = (reader.may_fetch, varying.clone().unwrap_or_default());
        let mut verdict =
            analysis::judge(&self.kernel, &self.usage, counts, &symbols, &mut reader)?;
        verdict.trim_formulas(&self.structure);
        if let Some(untested) = &self.structure.untested {
            verdict.try_untested(untested, &self.usage, counts, &symbols, &mut reader);
        }
        let (counts, mut observations) = (counts.to_vec(), reader.observations);
        observations.retain(|seen| !symbols.places.contains(&seen.route));
        let first_dispatch =
            FirstDispatch::new(!symbols.axes.is_empty() || verdict.formulas.is_some());
        let new =
            CachedVerdict { counts, observations, varying, may_fetch, verdict, first_dispatch };
        Ok(Arc::new(new))
    }

    #[cold]
    fn new_verdict<'a>(
        &self,
        counts: &[usize],
        needs_exact: bool,
        reader: &dyn Fn(bool) -> Reader<'a>,
    ) -> Result<Arc<CachedVerdict>, Refusal> {
        let judge = |may_fetch, varying| self.judge(counts, reader(may_fetch), varying);
        // A stride that a device computed is fetched only if the proof fails without it.
        let exact = judge(false, None).or_else(|_: Refusal| judge(true, None))?;
        let key = exact.key(counts, &reader(exact.may_fetch));
        let varying = self.verdicts.0.lock().add_exact(key, &exact);
        let Some(varying) = varying.filter(|_| !needs_exact) else { return Ok(exact) };
        let general = |has_strides, follows_shifts| {
            let general = judge(
                exact.may_fetch,
                Some(Varying { has_strides, follows_shifts, ..varying.clone() }),
            );
            general.ok().filter(|new| new.verdict.is_as_good(&exact.verdict, &self.structure))
        };
        let by_shifts = (varying.follows_shifts && self.usage.has_variable_bits)
            .then(|| general(true, true))
            .flatten();
        let has_failed = by_shifts.is_none();
        let found = by_shifts.or_else(|| general(true, false)).or_else(|| general(false, false));
        let mut known = self.verdicts.0.lock();
        known.pins_shifts |= has_failed && found.is_some();
        found.into_iter().for_each(|general| known.add_general(general));
        Ok(exact)
    }
}
