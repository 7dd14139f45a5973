//! A bounded list that any iteration may push to.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::Mutex;

use super::marshal::{self, Cells, Segment};
use super::shape::{Binding, Contents, Form, Known, Offload, Shape, Sink, shape_of};
use super::tally::sink_ty;
use super::threads;
use crate::device::watch::blame;
use crate::device::{Allocation, Device, Unchecked};
use crate::error::{Result, or_panic};
use crate::ir::{Scalar, Ty};

/// A list of at most a given length that any iteration may push to, from behind `&self`.
///
/// The order of the items is unspecified, as is which ones are dropped once it is full. They stay
/// on the device until the host asks. Whatever holds one must be mapped `tofrom`.
///
/// ```
/// use offload::prelude::*;
///
/// #[offload]
/// fn find_negative(values: &[f32], found: &mut Append<usize>) {
///     #[offload(map(tofrom: found))]
///     for i in 0..values.len() {
///         if values[i] < 0.0 {
///             found.push(i);
///         }
///     }
/// }
///
/// let mut found = Append::with_capacity(10);
/// find_negative(&[1.0, -2.0, 3.0], &mut found);
/// assert_eq!((found.to_vec(), found.dropped()), (vec![1], 0));
/// ```
pub struct Append<T> {
    capacity: usize,
    parts: Box<Parts<T>>,
}

struct Parts<T> {
    /// Pushes that the host knows of, dropped ones included.
    pushed: AtomicUsize,
    /// Sharded by thread, so that a lock is rarely contended.
    shards: Box<[Mutex<Vec<T>>]>,
    /// A count of pushes, then room for the items that still fit.
    on_device: Mutex<Option<Allocation>>,
    is_away: AtomicBool,
    unchecked: Mutex<Unchecked>,
}

impl<T> std::panic::RefUnwindSafe for Parts<T> {}

const COUNT_BYTES: usize = 16;

impl<T: Offload> Append<T> {
    /// An empty list that keeps at most `capacity` items, which are plain data.
    pub fn with_capacity(capacity: usize) -> Self {
        const { assert!(T::__PLAIN, "an Append holds plain data: no Vec, reference or skipped field") };
        let shards = (0..threads::expected()).map(|_| Mutex::default()).collect();
        let (pushed, on_device, is_away, unchecked) = Default::default();
        let parts = Parts { pushed, shards, on_device, is_away, unchecked };
        Append { capacity, parts: Box::new(parts) }
    }

    /// The most items that it keeps.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Adds an item, or counts it as dropped if the list is full.
    #[track_caller]
    pub fn push(&self, item: T) {
        if self.parts.is_away.load(Acquire) {
            or_panic(self.fetch(&mut self.parts.on_device.lock()));
        }
        if self.parts.pushed.fetch_add(1, Relaxed) < self.capacity {
            self.parts.shards[threads::number() % self.parts.shards.len()].lock().push(item);
        }
    }

    /// The number of items kept.
    #[track_caller]
    pub fn len(&self) -> usize {
        self.pushes().min(self.capacity)
    }

    /// Whether it holds no item.
    #[track_caller]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of items that did not fit.
    #[track_caller]
    pub fn dropped(&self) -> usize {
        self.pushes().saturating_sub(self.capacity)
    }

    /// The items kept.
    #[track_caller]
    pub fn to_vec(&self) -> Vec<T>
    where
        T: Clone,
    {
        or_panic(self.fetch(&mut self.parts.on_device.lock()));
        self.parts.shards.iter().flat_map(|shard| shard.lock().clone()).collect()
    }

    /// Empties the list and resets [`dropped`](Self::dropped), with no transfer.
    pub fn clear(&mut self) {
        *self = Append::with_capacity(self.capacity);
    }

    #[track_caller]
    fn pushes(&self) -> usize {
        let _blame = blame(crate::ir::Location::caller());
        let on_device = self.parts.on_device.lock();
        let Some(memory) = &*on_device else { return self.parts.pushed.load(Relaxed) };
        self.parts.pushed.load(Relaxed) + or_panic(self.pushes_on(memory))
    }

    fn forget_device_part(&self) {
        *self.parts.on_device.lock() = None;
        self.parts.is_away.store(false, Release);
    }

    fn room(&self) -> usize {
        self.capacity.saturating_sub(self.parts.pushed.load(Relaxed))
    }

    #[track_caller]
    fn fetch(&self, on_device: &mut Option<Allocation>) -> Result<()> {
        let _blame = blame(crate::ir::Location::caller());
        let Some(memory) = on_device else { return Ok(()) };
        let pushes = self.pushes_on(memory)?;
        let len = pushes.min(self.room());
        let mut items = Vec::<T>::with_capacity(len);
        let segments = &[Segment { data: items.as_mut_ptr().cast(), len }];
        // SAFETY: the vector has room, and the device wrote that many items of plain data.
        unsafe {
            Cells { shape: shape_of::<T>(), segments }.download(memory, COUNT_BYTES)?;
            items.set_len(len);
        }
        self.parts.shards[0].lock().append(&mut items);
        self.parts.pushed.fetch_add(pushes, Relaxed);
        self.parts.is_away.store(false, Release);
        *on_device = None;
        Ok(())
    }

    #[track_caller]
    fn pushes_on(&self, memory: &Allocation) -> Result<usize> {
        let mut count = 0usize;
        self.parts.unchecked.lock().before_download_from(memory.device)?;
        // SAFETY: the target is one word.
        unsafe { memory.download(0, (&raw mut count).cast(), size_of::<usize>())? };
        Ok(count)
    }
}

impl<T: Offload> Sink for Append<T> {
    fn bind(&self, binding @ Binding { device, name, .. }: Binding) -> Result<Vec<u64>> {
        let mut on_device = self.parts.on_device.lock();
        if on_device.as_ref().is_none_or(|memory| memory.device != device) {
            self.fetch(&mut on_device)?;
            let bytes =
                self.room().saturating_mul(shape_of::<T>().ty.size).saturating_add(COUNT_BYTES);
            // Only the items that pushes have stored are ever read.
            let memory = Allocation::new(device, bytes, name)?;
            memory.zero_first(COUNT_BYTES)?;
            *on_device = Some(memory);
            self.parts.is_away.store(true, Release);
        }
        binding.note_in(&mut self.parts.unchecked.lock())?;
        let address = on_device.as_ref().expect("just set").address;
        Ok(vec![address + COUNT_BYTES as u64, self.room() as u64, address, self.capacity as u64])
    }

    fn is_on(&self, device: Device) -> bool {
        self.parts.on_device.lock().as_ref().is_some_and(|memory| memory.device == device)
    }

    fn unbind(&self, _: Device) {
        self.forget_device_part();
    }

    fn contents(&self) -> Result<Contents> {
        self.fetch(&mut self.parts.on_device.lock())?;
        let (shape, mut cells) = (shape_of::<T>(), Vec::new());
        for shard in &self.parts.shards {
            for item in shard.lock().iter() {
                let (item, start) = (std::ptr::from_ref(item).cast(), cells.len());
                cells.resize(start + shape.ty.size, 0);
                // SAFETY: there is zeroed room for one `T`.
                unsafe { marshal::encode_numbers(shape, item, cells[start..].as_mut_ptr()) };
            }
        }
        // Items of no size can only be counted.
        let kept = cells.len().checked_div(shape.ty.size).unwrap_or(0);
        Ok(Contents { dropped: self.parts.pushed.load(Relaxed) - kept, ..cells.into() })
    }

    unsafe fn restore(&self, Contents { bytes: cells, dropped, .. }: &Contents) {
        let shape = shape_of::<T>();
        self.forget_device_part();
        self.parts.shards.iter().for_each(|shard| shard.lock().clear());
        let pushed = cells.len().checked_div(shape.ty.size).unwrap_or(0) + dropped;
        self.parts.pushed.store(pushed, Relaxed);
        let len = if shape.ty.size == 0 { pushed.min(self.capacity) } else { pushed - dropped };
        let mut items = self.parts.shards[0].lock();
        items.reserve(len);
        // SAFETY: the vector has room, and the cells are that many items of plain data.
        unsafe {
            for index in 0..len {
                let item = items.as_mut_ptr().add(index).cast();
                marshal::decode(shape, cells[index * shape.ty.size..].as_ptr(), item);
            }
            items.set_len(len);
        }
    }
}

impl<T> Known for Append<T> {
    type AsKnown = Self;
}

// SAFETY: `bind` returns the words of this device type.
unsafe impl<T: Offload> Offload for Append<T> {
    const __PLAIN: bool = false;
    fn __describe() -> Shape {
        let word = Ty::from(Scalar::U64);
        let ty =
            sink_ty("Append", shape_of::<T>().ty, &[("pushes", word.owned()), ("capacity", word)]);
        // SAFETY: only the lifetime of the trait object changes; callers borrow the list meanwhile.
        let open = |list: *const u8| unsafe {
            std::mem::transmute(list.cast::<Self>() as *const dyn Sink)
        };
        Shape::converted::<Self>(ty, Form::Sink(open))
    }
}

impl<T: Offload + Clone + std::fmt::Debug> std::fmt::Debug for Append<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.to_vec().fmt(f)
    }
}
