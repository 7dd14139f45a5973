//! `#[offload(data, ..)]`: keeps ordinary Rust data on the device for a while.
//!
//! A region finds a buffer by its host address. That is sound because the macro, with rustc, lets no host code
//! touch a region's variables, except in an `update` block, which makes the region forget them,
//! and in `mem::swap`, where the addresses travel with the contents.

mod inline;
mod table;

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

pub use inline::Reached;
use table::{Description, Parts, Variable, WHOLE};
pub use table::{Entry, Table};

use super::cells::Indexable;
use super::plan::{Buffer, Run, each_bundle};
use super::residency::{Need, Tracked};
use super::shape::{Offload, shape_of};
use super::view::{View, ViewMut};
use crate::device::Device;
use crate::device::watch::blame;
use crate::error::{Result, or_panic};
use crate::ir::Location;

/// A fixed-size array below this size most often reaches a loop among the kernel's parameters, so it
/// is not sent ahead.
const SMALL_BYTES: usize = 4096;

/// Copies back when dropped. `'a` keeps whatever the variables borrow borrowed until then.
#[doc(hidden)]
pub struct Region<'a> {
    table: Table,
    device: Option<Device>,
    at: Location,
    borrows: PhantomData<fn(&'a ()) -> &'a ()>,
}

impl<'a> Region<'a> {
    #[track_caller]
    pub fn new(device: Option<Device>, variables: &[Description]) -> Self {
        let variables = variables.iter().cloned().map(Variable::new);
        Region {
            table: Table::new(variables.collect()),
            device,
            at: Location::caller(),
            borrows: PhantomData,
        }
    }

    pub fn hold<T: ?Sized + 'a>(&self, _: *const T) {}

    /// The device of the region's `device` and `if` clauses, which its loops inherit.
    pub fn device(&self) -> Option<Device> {
        self.device
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    /// Learns where a variable's buffers are, unless that is known.
    ///
    /// # Safety
    /// `value` is the variable, by a pointer that may also write it if loops do.
    /// Until the region ends, host code may touch the variable only after `update` or `release`.
    pub unsafe fn track<T: Offload>(&self, variable: usize, value: *const T) {
        // SAFETY: `value` is a `T`, and the macro keeps host code away from its buffers.
        unsafe { self.table.track(variable, shape_of::<T>, value.cast()) }
    }

    /// `update(device: ..)`, for a tracked variable, which the macro may have borrowed exclusively.
    #[track_caller]
    pub fn send<T: Offload>(
        &self,
        variable: usize,
        parts: Parts,
        value: &T,
        is_exclusive: bool,
    ) -> Result<()> {
        let _blame = blame(Location::caller());
        let device = self.device.map_or_else(Device::try_current, Ok)?;
        let name = self.table.variables.lock()[variable].name;
        let need = if is_exclusive { Need::Change } else { Need::Read };
        let (shape, value, mut buffers) = (shape_of::<T>(), std::ptr::from_ref(value), Vec::new());
        let note_array = |buffer: &Buffer, cell, runs: &[&Run]| {
            // SAFETY: the run is of these cells, and `value` stays borrowed until this call returns.
            let array =
                unsafe { runs[0].tracked(cell) }.filter(|_| table::is_in(buffer, shape, parts));
            buffers.extend(
                array.map(|array| (array, if buffer.exclusive { need } else { Need::Read })),
            );
        };
        // SAFETY: `value` is a `T`.
        unsafe { each_bundle(shape, value.cast(), None, note_array) };
        let entries = self.table.entries_of(variable, parts);
        let may_be_parameter =
            |entry: &Entry| entry.is_fixed && entry.cells().device_bytes() < SMALL_BYTES;
        let plain =
            entries.iter().filter(|one| !one.shape.ty.has_pointers && !may_be_parameter(one));
        buffers.extend(
            plain.map(|entry| (entry.tracked(), if entry.is_shared { Need::Read } else { need })),
        );
        let mut grown = Vec::<&Tracked>::new();
        let sent = buffers.iter().try_for_each(|(buffer, need)| {
            grown.extend(buffer.send(device, *need, name)?.is_new.then_some(buffer));
            Ok(())
        });
        sent.inspect_err(|_| grown.iter().for_each(|buffer| buffer.release(device)))
    }

    /// `update(host: ..)`. The macro keeps a borrow alive, so that the block cannot write.
    #[track_caller]
    pub fn update(&self, variable: usize, parts: Parts) {
        let _blame = blame(Location::caller());
        for entry in self.table.entries_of(variable, parts) {
            or_panic(entry.tracked().fetch());
            if entry.shape.contains_atomics() {
                entry.residency.expose();
                entry.residency.wrote(None, Location::caller());
            }
        }
    }

    /// `update(host: mut ..)`: the host may do anything to these parts until they are tracked again.
    #[track_caller]
    pub fn release(&self, variable: usize, parts: Parts) {
        self.update(variable, parts);
        self.table.forget(variable, parts, Location::caller());
    }

    /// The host is about to write cells of these parts, and to move none.
    #[track_caller]
    pub fn give_to_host(&self, variable: usize, parts: Parts) {
        let _blame = blame(Location::caller());
        for entry in self.table.entries_of(variable, parts) {
            or_panic(entry.tracked().give_to_host(Location::caller()));
        }
    }

    /// Calls `mem::swap` on two tracked variables, or on parts of them. `wholes` has their numbers
    /// in the first case. Both have to be tracked again after it.
    #[track_caller]
    pub fn swap<T, F: FnOnce(&mut T, &mut T)>(
        &self,
        wholes: Option<[usize; 2]>,
        swap: F,
        a: &mut T,
        b: &mut T,
    ) {
        fn type_of<T>(_: &T) -> std::any::TypeId {
            typeid::of::<T>()
        }
        let is_std = typeid::of::<F>() == type_of(&std::mem::swap::<T>);
        assert!(is_std, "only `std::mem::swap` can exchange the variables of a data region");
        let addresses = [&raw const *a, &raw const *b].map(<*const T>::addr);
        or_panic(self.table.before_swap(addresses, size_of::<T>()));
        swap(a, b);
        if let Some(numbers) = wholes {
            self.table.swap(numbers, addresses, size_of::<T>());
        }
    }

    /// A `mem::swap` of fields has moved buffers about, so the variable has to be tracked again.
    pub fn rearranged(&self, variable: usize) {
        self.table.variables.lock()[variable].tracked = false;
    }

    /// Tracks a variable again when the result is dropped, since a target may have swapped it.
    ///
    /// # Safety
    /// As for [`track`](Self::track), at that time.
    pub unsafe fn follow_swaps<T: Offload>(
        &self,
        variable: usize,
        value: *const T,
    ) -> impl Drop + use<'_, 'a, T> {
        struct Follower<'r, 'a, T: Offload>(&'r Region<'a>, usize, *const T);
        impl<T: Offload> Drop for Follower<'_, '_, T> {
            fn drop(&mut self) {
                self.0.rearranged(self.1);
                // SAFETY: the pointer is to the variable, whose buffers the host has left alone.
                unsafe { self.0.track(self.1, self.2) };
            }
        }
        Follower(self, variable, value)
    }

    /// Refuses a loop's section that reaches outside the region's.
    #[track_caller]
    pub fn require_section(&self, variable: usize, inner: Option<Range<usize>>) {
        let Variable { name, section, .. } = &self.table.variables.lock()[variable];
        if let (Some(outer), Some(inner)) = (section, inner)
            && !inner.is_empty()
            && (inner.start < outer.start || inner.end > outer.end)
        {
            panic!(
                "the loop at {} maps `{name}[{inner:?}]`, but its data region maps only \
                 `{name}[{outer:?}]`; widen the region's section",
                Location::caller()
            );
        }
    }

    /// Ties a view of a tracked buffer to the region's copy of it. The buffer's type shows that
    /// no code of the user's made the view from stale data.
    pub fn view<'v, T: Offload, const N: usize>(
        &'v self,
        _: &'v impl Indexable<N, Cell = T>,
        view: View<'v, T, N>,
    ) -> View<'v, T, N> {
        self.tie(view)
    }

    pub fn view_mut<'v, T: Offload, const N: usize>(
        &'v self,
        _: *const impl Indexable<N, Cell = T>,
        view: ViewMut<'v, T, N>,
    ) -> ViewMut<'v, T, N> {
        view.map(|view| self.tie(view))
    }

    fn tie<'v, T: Offload, const N: usize>(&'v self, view: View<'v, T, N>) -> View<'v, T, N> {
        let run = view.run();
        // A swap or an alias may have left only a section of it on the device.
        match self.table.entry(shape_of::<T>(), &run, 1) {
            Some(entry) if entry.covers(&run) => {
                // SAFETY: the entry is of these very cells, and stays until `release`, which needs
                // the variable that the view borrows.
                unsafe { view.tracked_by(&*Arc::as_ptr(&entry.residency)) }
            }
            Some(section) => {
                or_panic(section.tracked().give_to_host(Location::caller()));
                view
            }
            None => view,
        }
    }
}

impl Drop for Region<'_> {
    fn drop(&mut self) {
        let _blame = blame(self.at);
        let scratch: Vec<_> = self.table.variables.get_mut().iter().map(|v| v.scratch).collect();
        let kept = (0..scratch.len()).filter(|&variable| !scratch[variable]);
        let entries: Vec<_> =
            kept.flat_map(|variable| self.table.entries_of(variable, WHOLE)).collect();
        // A `nowait` loop's panic must wait until every variable is back.
        let unchecked =
            Vec::from_iter(entries.iter().map(|entry| entry.residency.take_unchecked()));
        let devices =
            Vec::from_iter(entries.iter().filter_map(|one| Some(one.residency.away()?.device)));
        let copied = entries.iter().try_for_each(|entry| entry.tracked().fetch_unchecked());
        if !std::thread::panicking() {
            or_panic(copied);
            drop(unchecked);
            or_panic(devices.into_iter().try_for_each(Device::settle_own));
        }
    }
}
