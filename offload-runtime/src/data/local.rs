//! A task's own copy of a capture, through which an `Array` is indexed as cheaply as a slice.
//!
//! `self.kx[[j, k]]` in a method has to load the array's pointer and shape, and ask whether the host's
//! cells are current. The optimiser must do all that again after every store, which might have changed
//! them. So on the CPU each task copies the captured value, and what its references lead to, into its
//! own frame: the headers, never the cells. No store can reach that copy, so it lives in registers. The
//! arrays in it are marked with what the launch has settled, and their tests fold away.
//!
//! A copy is never dropped, and only read. `far.rs` is about the arrays that it does not hold.

#![allow(missing_docs, reason = "only the macros' output names these")]

use std::alloc::Layout;
use std::mem::MaybeUninit;

use super::shape::Offload;

/// What a launch has settled, for every buffer that its loop touches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Settled {
    Nothing,
    /// The host's cells are current.
    Residency,
    /// That, and no index is out of bounds.
    Bounds,
}

/// Memory in a task's frame. A debug build would gain nothing by copies, and makes none.
pub type Space = MaybeUninit<[u128; if cfg!(debug_assertions) { 0 } else { SPACE_BYTES / 16 }]>;

const SPACE_BYTES: usize = 2048;

/// Whether a value with pointers in it is left where it is, as no task can copy it.
pub const fn stays_in_place(is_interior: bool, bytes: usize) -> bool {
    is_interior || bytes > SPACE_BYTES
}

/// What is left of a [`Space`].
pub struct Room {
    next: *mut u8,
    left: usize,
}

impl Room {
    #[inline(always)]
    pub fn new(space: &mut Space) -> Room {
        Room { next: space.as_mut_ptr().cast(), left: size_of::<Space>() }
    }

    /// Makes a thin pointer lead to room for its target, if that fits, and returns the room and its size.
    ///
    /// # Safety
    /// The target is live.
    #[inline(always)]
    unsafe fn take_for<T: ?Sized>(&mut self, pointer: &mut *const T) -> Option<(*mut u8, usize)> {
        if const { size_of::<*const T>() != size_of::<*const u8>() } {
            return None;
        }
        // SAFETY: as the caller promises.
        let layout = Layout::for_value(unsafe { &**pointer });
        if layout.size() == 0 || layout.align() > align_of::<Space>() {
            return None;
        }
        let (start, taken) = (self.next, layout.size().next_multiple_of(align_of::<Space>()));
        self.left = self.left.checked_sub(taken)?;
        self.next = start.wrapping_add(taken);
        // SAFETY: a thin pointer is just an address.
        unsafe { std::ptr::from_mut(pointer).cast::<*mut u8>().write(start) };
        Some((start, layout.size()))
    }
}

/// A room for what lies behind one pointer, and one for what lies behind two. They are apart because
/// the optimiser gives up on memory that holds its own address.
pub type Rooms<'a> = (&'a mut Room, &'a mut Room);

/// Makes a pointer lead to a copy of its target, unless that is a slice, does not fit, or can change
/// behind a `&`. The copy goes into `room`.
///
/// # Safety
/// No thread is writing the target, and `settled` holds for every use of the pointer from now on. The
/// target and the rooms outlive those uses.
#[inline(always)]
pub unsafe fn repoint<T: Offload + ?Sized>(
    pointer: &mut *const T,
    room: &mut Room,
    further: Rooms,
    settled: Settled,
) {
    // With nothing settled, host code may run and read a skipped field.
    if T::__INTERIOR && !(T::__COPIES_BY_FIELDS && settled != Settled::Nothing) {
        return;
    }
    // SAFETY: nothing changes what is copied, lowering refuses a use of the rest, and the copy is
    // settled only if one was made.
    unsafe {
        let (original, Some((copy, bytes))) = (*pointer, room.take_for(pointer)) else { return };
        match T::__INTERIOR {
            true => T::__copy_fields(original, copy),
            false => copy.copy_from_nonoverlapping(original.cast(), bytes),
        }
        T::__settle(pointer.cast_mut(), further, settled);
    }
}

/// The same for the target's own bytes alone.
///
/// # Safety
/// Nothing changes the target while the pointer is used, and the room outlives those uses.
#[inline(always)]
pub(crate) unsafe fn copy_target<T: ?Sized>(pointer: &mut *const T, room: &mut Room) {
    // SAFETY: the target is live, and the room has given enough bytes.
    unsafe {
        let (original, Some((copy, bytes))) = (*pointer, room.take_for(pointer)) else { return };
        copy.copy_from_nonoverlapping(original.cast(), bytes);
    }
}

/// `Offload::__settle` for a reference or a `Box`.
///
/// # Safety
/// As for [`repoint`], and `this` is the address of such a pointer within a copy.
#[inline(always)]
pub(super) unsafe fn settle_pointer<T: Offload + ?Sized>(
    this: *mut *const T,
    (near, far): Rooms,
    settled: Settled,
) {
    let none = || Room { next: std::ptr::null_mut(), left: 0 };
    // SAFETY: the pointer is in this task's own copy, and its target is borrowed as its holder is.
    unsafe { repoint(&mut *this, near, (far, &mut none()), settled) }
}

/// The type of a skipped field. Another thread may be changing a `Mutex` or an atomic there, so the
/// field is copied only if it is known to hold none inline. Inherent constants are found
/// before those of [`AnySkipped`].
pub struct Skipped<T: ?Sized>(std::marker::PhantomData<T>);

impl<T: Copy> Skipped<T> {
    pub const __IS_COPY: bool = true;
}

impl<T: Header> Skipped<T> {
    pub const __IS_HEADER: bool = true;
}

pub trait AnySkipped {
    const __IS_COPY: bool = false;
    const __IS_HEADER: bool = false;
}

impl<T: ?Sized> AnySkipped for Skipped<T> {}

/// A type that keeps all that can change on the heap.
pub trait Header {}

impl Header for String {}
impl Header for std::path::PathBuf {}
impl<T> Header for Vec<T> {}
impl<T: ?Sized> Header for Box<T> {}
impl<T: ?Sized> Header for std::rc::Rc<T> {}
impl<T: ?Sized> Header for std::sync::Arc<T> {}
impl<K, V> Header for std::collections::HashMap<K, V> {}
impl<K, V> Header for std::collections::BTreeMap<K, V> {}
impl<T: Header> Header for Option<T> {}
