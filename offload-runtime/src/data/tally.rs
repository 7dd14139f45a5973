//! A write-only array of sums.

mod exact_sum;
#[cfg(feature = "mpi")]
mod ranks;

use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use self::exact_sum::ExactSum;
use super::atomic::Atomic;
use super::number::{Number, Primitive};
use super::shape::{Binding, Contents, Form, Known, Offload, Shape, Sink, shape_of};
use super::threads;
use crate::device::watch::blame;
use crate::device::{Allocation, Device, Unchecked};
use crate::error::{Result, or_panic};
use crate::ir::{BinaryOp, Field, Origin, Record, Scalar, TallyField, Ty};

/// An array of sums that any iteration may add to, from behind `&self`.
///
/// Each CPU thread adds to a copy of its own, and a GPU spreads its atomics over as many copies as
/// suit its cache. `f32` is summed in `f64`, and integers wrap. The sums stay on the device until
/// the host asks. Whatever holds one must be mapped `tofrom`.
///
/// In a `reproducible` loop floats are summed exactly, so the order does not matter. That takes 64
/// bytes a sum for `f32`, and 280 for `f64`.
pub struct Tally<T> {
    len: usize,
    parts: Box<Parts>,
    element: PhantomData<T>,
}

/// The bits of each wide sum.
type Sums = OnceLock<Box<[Atomic<u64>]>>;

/// The total is the sum of all of these.
struct Parts {
    of_thread: Box<[Sums]>,
    /// For threads without a part of their own, and for what has come back from devices.
    common: Sums,
    exact: OnceLock<Box<[AtomicU64]>>,
    /// Each with whether it holds exact sums.
    on_devices: Mutex<Vec<(Allocation, bool)>>,
    unchecked: Mutex<Unchecked>,
    /// A `reproducible` loop is running on the CPU, and has the tally to itself.
    adds_exactly: AtomicBool,
}

impl std::panic::RefUnwindSafe for Parts {}

/// The most that the threads' own copies may take together.
const HOST_COPIES_BYTES: usize = 2 << 30;
const MAX_REPLICAS: usize = 16;
/// Replicas that are smaller than this come back from a device together.
const TRANSFER_WORDS: usize = 1 << 17;

impl<T: Primitive> Tally<T> {
    /// `len` sums, all 0.
    pub fn zeros(len: usize) -> Self
    where
        T: Number,
    {
        let copies = threads::expected().min(HOST_COPIES_BYTES / len.saturating_mul(8).max(1));
        let of_thread = (0..copies).map(|_| OnceLock::new()).collect();
        let (common, exact, on_devices, unchecked, adds_exactly) = Default::default();
        let parts = Parts { of_thread, common, exact, on_devices, unchecked, adds_exactly };
        Tally { len, parts: Box::new(parts), element: PhantomData }
    }

    /// The number of sums.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no sums.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    fn cells<'a>(&self, sums: &'a Sums) -> &'a [Atomic<u64>] {
        sums.get_or_init(|| (0..self.len).map(|_| Atomic::default()).collect())
    }

    /// Adds `value` to sum `index`.
    #[inline]
    #[track_caller]
    pub fn add(&self, index: usize, value: T) {
        match self.parts.of_thread.get(threads::number()).and_then(Sums::get) {
            Some(own) if !self.adds_exactly() => add_alone(&own[index], value.__widen()),
            _ => self.add_otherwise(index, value),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn add_otherwise(&self, index: usize, value: T) {
        if self.adds_exactly() {
            return self.add_exactly(index, value);
        }
        match self.parts.of_thread.get(threads::number()) {
            Some(own) => add_alone(&self.cells(own)[index], value.__widen()),
            None => add_shared(&self.cells(&self.parts.common)[index], value.__widen()),
        }
    }

    fn exact_sums(&self) -> std::slice::Chunks<'_, AtomicU64> {
        let words = ExactSum::of(T::__SCALAR).words;
        let zeros = || (0..self.len * words).map(|_| AtomicU64::new(0)).collect();
        self.parts.exact.get_or_init(zeros).chunks(words)
    }

    #[track_caller]
    fn add_exactly(&self, index: usize, value: T) {
        let Some(sum) = self.exact_sums().nth(index) else {
            panic!("index out of bounds: the len is {} but the index is {index}", self.len)
        };
        ExactSum::of(T::__SCALAR).add(sum, f64::from_bits(value.__widen().__to_word()));
    }

    /// Moves the devices' parts to the host.
    #[track_caller]
    fn fetch(&self) {
        let _blame = blame(crate::ir::Location::caller());
        let mut on_devices = self.parts.on_devices.lock();
        while let Some((memory, is_exact)) = on_devices.last() {
            or_panic(self.parts.unchecked.lock().before_download_from(memory.device));
            if *is_exact {
                let mut words = vec![0; memory.bytes / 8];
                download(memory, 0, &mut words);
                let sums = words.chunks(ExactSum::of(T::__SCALAR).words);
                self.exact_sums().zip(sums).for_each(|(sum, other)| ExactSum::merge(sum, other));
            } else if let Err(sums) = self.parts.common.set(self.sum_of_replicas(memory)) {
                for (cell, sum) in self.cells(&self.parts.common).iter().zip(sums) {
                    add_shared(cell, T::Wide::__from_word(sum.into_inner()));
                }
            }
            on_devices.pop();
        }
    }

    /// Large replicas go through one buffer, as touching new pages takes longer than the additions.
    #[track_caller]
    fn sum_of_replicas(&self, memory: &Allocation) -> Box<[Atomic<u64>]> {
        let (stride, all) = (self.stride(), memory.bytes / 8);
        let add = |sums: &mut [u64], replicas: &[u64]| {
            for replica in replicas.chunks(stride) {
                for (sum, &word) in sums.iter_mut().zip(replica) {
                    *sum = added(*sum, T::Wide::__from_word(word));
                }
            }
        };
        let (mut words, mut later) =
            (vec![0; if stride < TRANSFER_WORDS { all } else { stride }], Vec::new());
        download(memory, 0, &mut words);
        let fetched = words.len();
        let (sums, others) = words.split_at_mut(stride);
        add(sums, others);
        for first in (fetched..all).step_by(stride) {
            later.resize(stride, 0);
            download(memory, first, &mut later);
            add(sums, &later);
        }
        words.truncate(self.len);
        words.into_iter().map(Atomic::new).collect()
    }

    /// All on the host but the exact sums.
    fn ordinary_sums(&self) -> Vec<T::Wide> {
        let mut totals = vec![T::Wide::default(); self.len];
        for part in self.parts.of_thread.iter().chain([&self.parts.common]).filter_map(Sums::get) {
            for (total, cell) in totals.iter_mut().zip(part) {
                *total = total.__combine(BinaryOp::Add, T::Wide::__from_word(cell.load()));
            }
        }
        totals
    }

    /// The sums.
    #[track_caller]
    pub fn to_vec(&self) -> Vec<T> {
        self.to_wide_vec().into_iter().map(T::__narrow).collect()
    }

    /// The sums as they are kept: `f64`, `i64` or `u64`.
    #[track_caller]
    pub fn to_wide_vec(&self) -> Vec<T::Wide> {
        self.fetch();
        let mut totals = self.ordinary_sums();
        if self.parts.exact.get().is_some() {
            for (total, sum) in totals.iter_mut().zip(self.exact_sums()) {
                let sum = T::Wide::__from_word(ExactSum::of(T::__SCALAR).rounded(sum).to_bits());
                *total = total.__combine(BinaryOp::Add, sum);
            }
        }
        totals
    }

    /// Sets every sum to 0, with no transfer.
    pub fn clear(&mut self)
    where
        T: Number,
    {
        *self = Tally::zeros(self.len);
    }
}

#[inline]
fn added<W: Primitive>(sum: u64, value: W) -> u64 {
    W::__from_word(sum).__combine(BinaryOp::Add, value).__to_word()
}

#[inline]
fn add_alone<W: Primitive>(cell: &Atomic<u64>, value: W) {
    cell.store(added(cell.load(), value));
}

fn add_shared<W: Primitive>(cell: &Atomic<u64>, value: W) {
    if value != W::default() {
        let _before = cell.fetch_update(|sum| Some(added(sum, value)));
    }
}

impl<T: Primitive> Tally<T> {
    /// Sums of integers never round.
    const ROUNDS: bool = matches!(T::__SCALAR, Scalar::F32 | Scalar::F64);

    #[inline]
    fn adds_exactly(&self) -> bool {
        Self::ROUNDS && self.parts.adds_exactly.load(Relaxed)
    }

    /// An odd number of cache lines, so that one sum's replicas fall in different cache slices.
    fn stride(&self) -> usize {
        (self.len.div_ceil(16) | 1) * 16
    }
}

impl<T: Primitive> Sink for Tally<T> {
    fn is_on(&self, device: Device) -> bool {
        self.parts.on_devices.lock().iter().any(|part| part.0.device == device)
    }

    fn unbind(&self, device: Device) {
        self.parts.on_devices.lock().retain(|part| part.0.device != device);
    }

    fn contents(&self) -> Result<Contents> {
        let totals = self.to_wide_vec();
        let bytes = totals.iter().flat_map(|sum| sum.__to_word().to_ne_bytes()).collect();
        let unrounded = self.parts.exact.get().map_or_else(Vec::new, |exact| {
            let ordinary = self.ordinary_sums().into_iter().map(Primitive::__to_word);
            ordinary.chain(exact.iter().map(|word| word.load(Relaxed))).collect()
        });
        Ok(Contents { bytes, dropped: 0, unrounded })
    }

    unsafe fn restore(&self, Contents { bytes, unrounded, .. }: &Contents) {
        let Parts { of_thread, common, exact, on_devices, .. } = &*self.parts;
        on_devices.lock().clear();
        of_thread.iter().filter_map(Sums::get).flatten().for_each(|cell| cell.store(0));
        let rounded = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes));
        let mut words = if unrounded.is_empty() { &rounded } else { unrounded }.iter().copied();
        let mut next = || words.next().unwrap_or(0);
        self.cells(common).iter().for_each(|cell| cell.store(next()));
        exact.get().into_iter().flatten().for_each(|word| word.store(next(), Relaxed));
    }

    fn sum_exactly(&self, is_exact: bool) {
        self.parts.adds_exactly.store(is_exact, Relaxed);
    }

    fn bind(&self, binding @ Binding { device, name, .. }: Binding) -> Result<Vec<u64>> {
        binding.note_in(&mut self.parts.unchecked.lock())?;
        let is_exact = binding.is_exact && Self::ROUNDS;
        let ExactSum { words, skipped } = ExactSum::of(T::__SCALAR);
        let stride = if is_exact { self.len.saturating_mul(words) } else { self.stride() };
        let replica_bytes = stride.saturating_mul(8);
        // The busiest slice of the cache sets the pace, and each replica spreads a busy sum further.
        let room = if is_exact { 0 } else { device.backend().limits().l2_bytes / 3 * 2 };
        let fit = room / replica_bytes.max(1);
        let replicas = 1 << fit.clamp(1, MAX_REPLICAS).ilog2();
        let mut on_devices = self.parts.on_devices.lock();
        let known =
            on_devices.iter().position(|part| (part.0.device, part.1) == (device, is_exact));
        if known.is_none() {
            on_devices
                .push((Allocation::zeroed(device, replicas * replica_bytes, name)?, is_exact));
        }
        let address = on_devices[known.unwrap_or(on_devices.len() - 1)].0.address;
        let sizes = [replicas * stride, self.len, stride, replicas - 1, words, skipped];
        Ok([address].into_iter().chain(sizes.map(|size| size as u64)).collect())
    }
}

/// Fills `words` from those of an allocation, which start at number `first`.
#[track_caller]
fn download(memory: &Allocation, first: usize, words: &mut [u64]) {
    // SAFETY: the slice has that many bytes, and any bytes make a word.
    or_panic(unsafe { memory.download(8 * first, words.as_mut_ptr().cast(), size_of_val(words)) });
}

/// The device struct of a sink: a slice of `element`, then more fields.
pub(super) fn sink_ty(name: &'static str, element: Ty, more: &[(&str, Ty)]) -> Ty {
    let cells = Field::new("cells", element.slice().owned());
    let fields = [cells].into_iter().chain(more.iter().map(|(name, ty)| Field::new(name, *ty)));
    Record::new(name, Origin::Library, fields.collect()).into_ty()
}

impl<T> Known for Tally<T> {
    type AsKnown = Self;
}

// SAFETY: `bind` returns the words of this device type.
unsafe impl<T: Primitive> Offload for Tally<T> {
    const __PLAIN: bool = false;
    fn __describe() -> Shape {
        let sizes = TallyField::SIZES.map(|(_, name)| (name, Scalar::U64.into()));
        let ty = sink_ty("Tally", shape_of::<T::Wide>().ty, &sizes);
        Shape::converted::<Self>(ty, Form::Sink(|tally| tally.cast::<Self>()))
    }
}

impl<T: Number> std::fmt::Debug for Tally<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.to_vec().fmt(f)
    }
}
