//! The numbers that a schedule is chosen by. A general verdict keeps them as formulas over its symbols,
//! so that each launch gets the schedule that a verdict of its own would give it.

use super::alignment::{Alignment, FirstStore};
use super::derived::Derivation;
use super::interpret::Trace;
use super::linear::Form;
use super::strides::{StrideFormulas, Strides, Trips};
use super::symbols::Varying;
use crate::ir::*;

#[derive(Clone, Default)]
pub struct Sizes {
    pub alignment: Alignment,
    pub strides: Strides,
    /// The counter and the trip count of each inner loop that always has the same one.
    pub trips: Vec<(LocalId, usize)>,
}

impl Sizes {
    /// What is safe to assume of any launch.
    pub fn unknown(kernel: &Kernel) -> Sizes {
        let mut sizes = Sizes::default();
        walk(&kernel.body, &mut |stmt| {
            sizes.strides.teams.extend(stmt.is_team().then_some(Trips::UNSEEN))
        });
        sizes
    }
}

pub struct Formulas {
    pub varying: Varying,
    derivation: Derivation,
    store: Option<FirstStore>,
    strides: StrideFormulas,
    trips: Vec<(LocalId, Form)>,
}

impl Formulas {
    pub fn new(trace: &Trace, varying: &Varying, strides: StrideFormulas) -> Formulas {
        let trips = trace.trips.iter().filter_map(|(&loop_, trips)| Some((loop_, trips.clone()?)));
        let (varying, store, trips) = (varying.clone(), FirstStore::of(trace), trips.collect());
        let mut all =
            Formulas { varying, derivation: Derivation::default(), store, strides, trips };
        all.derivation = trace.symbols.derivation(all.forms());
        all
    }

    fn forms(&self) -> impl Iterator<Item = &Form> {
        let of_store = self.store.iter().flat_map(FirstStore::forms);
        of_store.chain(self.strides.forms()).chain(self.trips.iter().map(|trips| &trips.1))
    }

    /// With the inner trip counts and the strides only if asked for. `None` if the rest is the same at each launch.
    pub fn trimmed(mut self, has_trips: bool, has_strides: bool) -> Option<Formulas> {
        if !has_trips {
            self.trips.clear();
        }
        if !has_strides {
            self.strides = StrideFormulas::default();
        }
        let varies = has_strides || self.forms().any(|f| !f.terms.is_empty());
        varies.then_some(self)
    }

    /// For these values of the symbols, and so many outer iterations.
    #[inline]
    pub fn at(&self, values: &[i128], iterations: usize) -> Option<Sizes> {
        self.derivation.with(values, |sample| {
            let count = |(counter, trips): &(LocalId, Form)| {
                Some((*counter, sample.value(trips)?.max(0).try_into().ok()?))
            };
            Some(Sizes {
                alignment: self
                    .store
                    .as_ref()
                    .and_then(|store| store.at(sample))
                    .unwrap_or_default(),
                strides: self.strides.at(sample, iterations)?,
                trips: self.trips.iter().filter_map(count).collect(),
            })
        })
    }
}
