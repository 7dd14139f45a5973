//! Gathers the facts about a launch, and from them picks its compiled program and its grid.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::Launch;
use super::host_values::Reader;
use super::variants::Variant;
use crate::analysis::{Key, Sizes, Usage};
use crate::device::Device;
use crate::error::Result;
use crate::ir::*;
use crate::schedule::{Chunks, Class, Clauses, Facts, Geometry, ReducedArray, Schedule, Staying};

/// What a device is to run for one launch.
pub struct Dispatch {
    pub variant: Arc<Variant>,
    pub geometry: Geometry,
}

/// A launch's device, its `threads` and `team_size` clauses, and its [`Schedule::class`].
type Setting = (Device, Option<usize>, Option<usize>, Option<Class>);

/// The first dispatch under one verdict, with what it was made for.
pub struct FirstDispatch {
    first: OnceLock<(Setting, Dispatch)>,
    /// The verdict is for launches of many sizes.
    sizes_vary: bool,
}

impl FirstDispatch {
    pub fn new(sizes_vary: bool) -> FirstDispatch {
        FirstDispatch { first: OnceLock::new(), sizes_vary }
    }
}

/// A place in a capture that no index leads to, and the way to read it on the host.
pub struct HostPlace {
    pub place: Place,
    capture: usize,
    keys: Vec<Key>,
}

impl HostPlace {
    fn new(place: Place) -> Option<HostPlace> {
        let Root::Capture(capture) = place.root else { return None };
        Some(HostPlace {
            keys: place.path.iter().map(Key::fixed).collect::<Option<_>>()?,
            capture,
            place,
        })
    }

    /// The scalars that `specialize` names, wherever the body reads them.
    pub fn specialized(kernel: &Kernel, usage: &Usage) -> Vec<HostPlace> {
        let mut places: Vec<HostPlace> = Vec::new();
        walk(&kernel.body, &mut |stmt| {
            if let Stmt::Assign(_, Rvalue::Load(place)) = stmt
                && let Some(path) = Path::of(place).filter(|path| !usage.may_change(path))
                && !kernel.is_swapped(&path)
                && kernel.specialized.iter().any(|named| named.contains(&path))
                && places.iter().all(|known| known.place != *place)
            {
                places.extend(HostPlace::new(place.clone()));
            }
        });
        places
    }

    fn constant(&self, reader: &Reader) -> Option<(Place, u64)> {
        Some((
            self.place.clone(),
            self.place.ty.scalar()?.encode(reader.value(self.capture, &self.keys)?),
        ))
    }
}

impl Launch<'_> {
    #[inline]
    fn facts(&self, reader: &Reader) -> Facts<'_> {
        let (prepared, options) = (self.prepared, self.options());
        let kernel = &prepared.kernel;
        let private_len = |&(capture, local): &(usize, LocalId)| {
            let slice = kernel.locals[local.0].ty.target().filter(|target| target.is_slice());
            slice.and_then(|_| reader.value(capture, &[Key::Deref])).unwrap_or(0) as usize
        };
        let reduced = |array| {
            let HostPlace { place, capture, keys } = HostPlace::new(kernel.reduced_cells(array))?;
            let len = match place.ty.kind {
                Kind::Array(_, len) => len,
                _ => reader.value(capture, &keys)? as usize,
            };
            Some(ReducedArray { path: Path::of(&place)?, len, cell: place.ty.element()? })
        };
        let mut facts = Facts {
            kernel,
            usage: &prepared.usage,
            structure: &prepared.structure,
            clauses: Clauses {
                dynamic: options.dynamic,
                fast_math: options.fast_math,
                reproducible: options.reproducible,
                threads: self.request.threads,
                team_size: self.request.team_size,
            },
            counts: self.request.counts,
            iterations: self.iterations,
            verdict: self.verdict,
            sizes: self.sizes(reader),
            private_lens: Vec::new(),
            arrays: Vec::new(),
        };
        if !(kernel.privates.is_empty() && kernel.array_reductions.is_empty()) {
            facts.private_lens = kernel.privates.iter().map(private_len).collect();
            facts.arrays = kernel.array_reductions.iter().filter_map(reduced).collect();
        }
        facts
    }

    #[inline]
    fn sizes(&self, reader: &Reader) -> Cow<'_, Sizes> {
        let Some(formulas) = &self.verdict.formulas else {
            return Cow::Borrowed(&self.verdict.sizes);
        };
        let read = |capture, keys: &[Key]| reader.value(capture, keys);
        let values = formulas.varying.values(self.request.counts, read);
        let sizes = values.and_then(|values| formulas.at(&values, self.iterations));
        Cow::Owned(sizes.unwrap_or_else(|| Sizes::unknown(&self.prepared.kernel)))
    }

    /// Compiles the program, unless an earlier launch has.
    pub(crate) fn dispatch(&self) -> Result<Dispatch> {
        self.dispatch_with(self.staying())
    }

    pub(super) fn dispatch_with(&self, staying: Staying) -> Result<Dispatch> {
        let (reader, limits) = (self.reader(), self.device.backend().limits());
        let facts = self.facts(&reader);
        let constants =
            self.prepared.specialized.iter().filter_map(|place| place.constant(&reader));
        let variant = self.variant(
            Schedule { staying, ..Schedule::choose(&facts, &limits) },
            constants.collect(),
        )?;
        Ok(Dispatch { geometry: variant.geometry(&facts, &limits), variant })
    }

    /// The program of an earlier launch that is sure to suit this one, and this one's grid.
    #[inline]
    pub(super) fn repeated_dispatch(
        &self,
        staying: &Staying,
    ) -> Result<Option<(&Variant, Cow<'_, Geometry>)>> {
        let (kernel, request) = (&self.prepared.kernel, self.request);
        // The verdict's observations do not cover the host values that these read.
        let reads_more = !kernel.privates.is_empty()
            || !kernel.array_reductions.is_empty()
            || !self.prepared.specialized.is_empty();
        let Some(FirstDispatch { first, sizes_vary }) = self.first_dispatch.filter(|_| !reads_more)
        else {
            return Ok(None);
        };
        let limits = sizes_vary.then(|| self.device.backend().limits());
        let class = |limits| {
            Schedule::class(
                (kernel, &self.prepared.structure, self.verdict),
                self.iterations,
                limits,
            )
        };
        let class = match limits.as_ref().map(class) {
            Some(None) => return Ok(None),
            class => class.flatten(),
        };
        let choices = (self.device, request.threads, request.team_size, class);
        let (chosen, Dispatch { variant, geometry }) = match first.get() {
            Some(known) => known,
            None => self.dispatch().map(|new| first.get_or_init(|| (choices, new)))?,
        };
        if *chosen != choices || variant.schedule.staying != *staying {
            return Ok(None);
        }
        let Some(limits) = limits else { return Ok(Some((variant, Cow::Borrowed(geometry)))) };
        let facts = self.facts(&self.reader());
        debug_assert_eq!(
            Schedule { staying: staying.clone(), ..Schedule::choose(&facts, &limits) },
            variant.schedule
        );
        Ok(Some((variant, Cow::Owned(variant.geometry(&facts, &limits)))))
    }

    /// What holds this launch back, for the profile.
    pub(crate) fn advice(&self, Dispatch { variant, geometry }: &Dispatch) -> Vec<String> {
        let limits = self.device.backend().limits();
        variant.schedule.advice(geometry, &self.facts(&self.reader()), &limits)
    }

    /// The chunks, if the loop is `reproducible` and reduces floats.
    pub(super) fn chunks(&self) -> Option<Chunks> {
        self.options().reproducible.then(|| self.facts(&self.reader()).chunks()).flatten()
    }
}
