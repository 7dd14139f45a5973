//! A write-only array of sums.

use std::marker::PhantomData;
use std::sync::OnceLock;

use parking_lot::Mutex;

use super::atomic::Atomic;
use super::number::{Number, Primitive};
use super::shape::{Form, Known, Offload, Shape, Sink, shape_of};
use super::threads;
use crate::device::{Allocation, Device};
use crate::error::{Result, or_panic};
use crate::ir::{BinaryOp, Field, Origin, Record, Scalar, Ty};

/// An array of sums that any iteration may add to, from behind `&self`.
///
/// Each CPU thread adds to a copy of its own, and a GPU spreads its atomics over as many copies as
/// suit its cache. `f32` is summed in `f64`, and integers wrap. The sums stay on the device until
/// the host asks. Whatever holds one must be mapped `tofrom`.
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
    on_devices: Mutex<Vec<Allocation>>,
}

impl std::panic::RefUnwindSafe for Parts {}

/// The most that the threads' own copies may take together.
const HOST_COPIES_BYTES: usize = 2 << 30;
const MAX_REPLICAS: usize = 16;

impl<T: Number> Tally<T> {
    /// `len` sums, all 0.
    pub fn zeros(len: usize) -> Self {
        let copies = threads::expected().min(HOST_COPIES_BYTES / len.saturating_mul(8).max(1));
        let of_thread = (0..copies).map(|_| OnceLock::new()).collect();
        let parts = Parts { of_thread, common: OnceLock::new(), on_devices: Mutex::default() };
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
        match self.parts.of_thread.get(threads::number()) {
            Some(own) => {
                let cell = &self.cells(own)[index];
                cell.store(added(cell.load(), value.widen()));
            }
            None => add_shared(&self.cells(&self.parts.common)[index], value.widen()),
        }
    }

    /// The sums.
    #[track_caller]
    pub fn to_vec(&self) -> Vec<T> {
        self.to_wide_vec().into_iter().map(T::narrow).collect()
    }

    /// The sums as they are kept: `f64`, `i64` or `u64`.
    #[track_caller]
    pub fn to_wide_vec(&self) -> Vec<T::Wide> {
        let mut on_devices = self.parts.on_devices.lock();
        while let Some(memory) = on_devices.last() {
            or_panic(memory.device.settle());
            let mut words = vec![0u64; memory.bytes / 8];
            // SAFETY: the vector is as large as the allocation.
            or_panic(unsafe { memory.download(0, words.as_mut_ptr().cast(), memory.bytes) });
            let cells = self.cells(&self.parts.common);
            for replica in words.chunks(self.stride()) {
                let values = replica.iter().map(|&word| T::Wide::from_word(word));
                cells.iter().zip(values).for_each(|(cell, value)| add_shared(cell, value));
            }
            on_devices.pop();
        }
        let mut totals = vec![T::Wide::default(); self.len];
        for part in self.parts.of_thread.iter().chain([&self.parts.common]).filter_map(Sums::get) {
            for (total, cell) in totals.iter_mut().zip(part) {
                *total = total.combine(BinaryOp::Add, T::Wide::from_word(cell.load()));
            }
        }
        totals
    }

    /// Sets every sum to 0, with no transfer.
    pub fn clear(&mut self) {
        *self = Tally::zeros(self.len);
    }
}

#[inline]
fn added<W: Primitive>(sum: u64, value: W) -> u64 {
    W::from_word(sum).combine(BinaryOp::Add, value).to_word()
}

fn add_shared<W: Primitive>(cell: &Atomic<u64>, value: W) {
    if value != W::default() {
        let _before = cell.fetch_update(|sum| Some(added(sum, value)));
    }
}

impl<T: Primitive> Tally<T> {
    /// An odd number of cache lines, so that one sum's replicas fall in different cache slices.
    fn stride(&self) -> usize {
        (self.len.div_ceil(16) | 1) * 16
    }
}

impl<T: Primitive> Sink for Tally<T> {
    fn bind(&self, device: Device, name: &str) -> Result<Vec<u64>> {
        let replica_bytes = self.stride().saturating_mul(8);
        let fit = device.backend().limits().l2_bytes / 3 / replica_bytes;
        let replicas = 1 << fit.clamp(1, MAX_REPLICAS).ilog2();
        let mut on_devices = self.parts.on_devices.lock();
        let index = match on_devices.iter().position(|memory| memory.device == device) {
            Some(index) => index,
            None => {
                on_devices.push(Allocation::zeroed(device, replicas * replica_bytes, name)?);
                on_devices.len() - 1
            }
        };
        let sizes = [replicas * self.stride(), self.len, self.stride(), replicas - 1];
        Ok([on_devices[index].address].into_iter().chain(sizes.map(|size| size as u64)).collect())
    }
}

/// The device struct of a sink: a slice of `element`, then more fields.
pub(super) fn sink_ty(name: &'static str, element: Ty, more: &[(&str, Ty)]) -> Ty {
    let cells = Field::new("cells", element.slice().owned());
    let fields = [cells].into_iter().chain(more.iter().map(|(name, ty)| Field::new(name, *ty)));
    Record::new(name, Origin::Library, fields.collect()).into_ty()
}

impl<T> Known for Tally<T> {
    type Same = Self;
}

// SAFETY: `bind` returns the words of this device type.
unsafe impl<T: Primitive> Offload for Tally<T> {
    const PLAIN: bool = false;
    fn describe() -> Shape {
        let sizes = ["len", "stride", "replica_mask"].map(|name| (name, Scalar::U64.into()));
        let ty = sink_ty("Tally", shape_of::<T::Wide>().ty, &sizes);
        Shape::converted::<Self>(ty, Form::Sink(|tally| tally.cast::<Self>()))
    }
}

impl<T: Number> std::fmt::Debug for Tally<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.to_vec().fmt(f)
    }
}
