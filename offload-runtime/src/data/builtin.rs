//! `Offload` for the types of `std`.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::mem::offset_of;
use std::ops::Range;

use super::local::{Rooms, Settled, settle_pointer};
use super::shape::*;
use crate::ir::{Origin, Ty};

// References pass the question on, so that `&2.0` is as unknown as `2.0`.
impl<'a, T: Known<AsKnown: 'a> + ?Sized> Known for &'a T {
    type AsKnown = &'a T::AsKnown;
}

impl<'a, T: Known<AsKnown: 'a> + ?Sized> Known for &'a mut T {
    type AsKnown = &'a mut T::AsKnown;
}

macro_rules! known {
    ($([$($generics:tt)*] $ty:ty),* $(,)?) => {$(
        impl<$($generics)*> Known for $ty {
            type AsKnown = Self;
        }
    )*};
}

known!([T] [T], [T, const N: usize] [T; N], [T] Vec<T>, [T: ?Sized] Box<T>, [T] Option<T>);
known!([T, E] Result<T, E>, [T] Range<T>, [T: ?Sized] PhantomData<T>, [] Ordering);

/// Reads a reference or a `Box`, which are laid out as raw pointers, without reborrowing it.
unsafe fn open_pointer<T: Offload + ?Sized>(pointer: *const u8) -> Extent {
    // SAFETY: the caller passes the address of such a pointer.
    let target = unsafe { pointer.cast::<*mut T>().read() };
    // SAFETY: a live pointer of these kinds has a live target.
    Extent::on_host(target.cast(), unsafe { T::__count(target) })
}

macro_rules! pointers {
    ($($ty:ty => $kind:ident),*) => {$(
        // SAFETY: `open_pointer` reads this type.
        unsafe impl<T: Offload + ?Sized> Offload for $ty {
            const __PLAIN: bool = false;
            const __FAR: bool = T::__FAR;
            fn __describe() -> Shape {
                Shape::pointer::<Self, T>(PointerKind::$kind, open_pointer::<T>)
            }
            #[inline(always)]
            unsafe fn __settle(copy: *mut Self, rooms: Rooms, settled: Settled) {
                // SAFETY: this type is laid out as a raw pointer, and `copy` is the task's own.
                unsafe { settle_pointer::<T>(copy.cast(), rooms, settled) }
            }
        }
    )*};
}

pointers!(&T => Shared, &mut T => Unique, Box<T> => Owned);

// SAFETY: the function reads a `Vec<T>`, whose buffer holds `len` elements.
unsafe impl<T: Offload> Offload for Vec<T> {
    const __PLAIN: bool = false;
    const __FAR: bool = !T::__PLAIN;
    fn __describe() -> Shape {
        Shape::pointer::<Self, [T]>(PointerKind::Owned, open_vec::<T>)
    }
}

pub(super) unsafe fn open_vec<T>(vec: *const u8) -> Extent {
    // SAFETY: the caller passes the address of a `Vec<T>`.
    let vec = unsafe { &*vec.cast::<Vec<T>>() };
    Extent::on_host(vec.as_ptr().cast_mut().cast(), vec.len())
}

// SAFETY: a slice is its elements.
unsafe impl<T: Offload> Offload for [T] {
    const __PLAIN: bool = false;
    const __FAR: bool = !T::__PLAIN;
    fn __describe() -> Shape {
        let element = shape_of::<T>();
        Shape::converted::<()>(element.ty.slice(), Form::Slice(element))
    }
    unsafe fn __count(slice: *const Self) -> usize {
        slice.len()
    }
}

// SAFETY: an array is its elements.
unsafe impl<T: Offload, const N: usize> Offload for [T; N] {
    const __PLAIN: bool = T::__PLAIN;
    const __INTERIOR: bool = T::__INTERIOR;
    // The mark of an element that a variable selects would not fold away.
    const __FAR: bool = !T::__PLAIN;
    fn __describe() -> Shape {
        let element = shape_of::<T>();
        let shape = Shape::converted::<Self>(element.ty.array(N), Form::Array(element, N));
        Shape { mirrored: element.mirrored, ..shape }
    }
    #[inline(always)]
    unsafe fn __settle(copy: *mut Self, (near, far): Rooms, settled: Settled) {
        for index in 0..if T::__PLAIN { 0 } else { N } {
            // SAFETY: the element is a part of the task's own copy.
            unsafe { T::__settle(copy.cast::<T>().add(index), (near, far), settled) };
        }
    }
    unsafe fn __copy_relaxed(from: *const Self, to: *mut Self) {
        for index in 0..N {
            // SAFETY: both are arrays of N.
            unsafe { T::__copy_relaxed(from.cast::<T>().add(index), to.cast::<T>().add(index)) };
        }
    }
}

macro_rules! tuples {
    ($(($($index:tt $part:ident),*))*) => {$(
        known!([$($part),*] ($($part,)*));

        // SAFETY: the offsets are rustc's.
        unsafe impl<$($part: Offload),*> Offload for ($($part,)*) {
            const __PLAIN: bool = true $(&& $part::__PLAIN)*;
            const __INTERIOR: bool = false $(|| $part::__INTERIOR)*;
            const __FAR: bool = !Self::__PLAIN && Self::__INTERIOR $(|| $part::__FAR)*;
            fn __describe() -> Shape {
                let fields =
                    vec![$(FieldInfo::new::<$part>(stringify!($index), offset_of!(Self, $index), false)),*];
                Shape::of_builtin::<Self>("tuple", Origin::Tuple, fields)
            }
            #[inline(always)]
            unsafe fn __settle(_copy: *mut Self, _rooms: Rooms, _settled: Settled) {
                // SAFETY: the field is a part of the task's own copy.
                $(unsafe { $part::__settle(&raw mut (*_copy).$index, (_rooms.0, _rooms.1), _settled) };)*
            }
            unsafe fn __copy_relaxed(_from: *const Self, _to: *mut Self) {
                // SAFETY: both point to such a tuple.
                $(unsafe { $part::__copy_relaxed(&raw const (*_from).$index, &raw mut (*_to).$index) };)*
            }
        }
    )*};
}

tuples! {
    ()
    (0 A)
    (0 A, 1 B)
    (0 A, 1 B, 2 C)
    (0 A, 1 B, 2 C, 3 D)
    (0 A, 1 B, 2 C, 3 D, 4 E)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H, 8 I)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H, 8 I, 9 J)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H, 8 I, 9 J, 10 K)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H, 8 I, 9 J, 10 K, 11 L)
}

// SAFETY: the offsets are rustc's.
unsafe impl<T: Offload> Offload for Range<T> {
    const __PLAIN: bool = T::__PLAIN;
    const __INTERIOR: bool = T::__INTERIOR;
    fn __describe() -> Shape {
        let bounds = [("start", offset_of!(Self, start)), ("end", offset_of!(Self, end))];
        let fields = bounds.map(|(name, offset)| FieldInfo::new::<T>(name, offset, false));
        Shape::of_builtin::<Self>("Range", Origin::Library, fields.into())
    }
}

// SAFETY: it has no bytes.
unsafe impl<T: ?Sized> Offload for PhantomData<T> {
    const __PLAIN: bool = true;
    fn __describe() -> Shape {
        Shape::of_builtin::<Self>("PhantomData", Origin::Library, Vec::new())
    }
    unsafe fn __copy_relaxed(_: *const Self, _: *mut Self) {}
}

/// Each variant is its number, its name and, if it has a field, that field's position and type.
macro_rules! enumeration {
    ([$($generic:ident),*] $ty:ty = $device:expr; $($number:literal $name:ident $(($slot:literal $field:ident))?),*) => {
        // SAFETY: the two functions agree with the variants and fields of the device type.
        unsafe impl<$($generic: Offload),*> Offload for $ty {
            const __PLAIN: bool = true $(&& $generic::__PLAIN)*;
            const __INTERIOR: bool = false $(|| $generic::__INTERIOR)*;
            const __FAR: bool = !Self::__PLAIN;
            #[allow(non_snake_case)]
            fn __describe() -> Shape {
                // SAFETY: the caller passes the address of a value of this type.
                let inspect: Inspect = |value, _fields| match unsafe { &*value.cast::<Self>() } {
                    $(Self::$name $(($field))? => {
                        $(_fields[$slot] = std::ptr::from_ref($field).cast();)?
                        $number
                    })*
                };
                // SAFETY: the caller passes the variant's fields, and room for the value.
                let build: Build = |variant, _fields, to| unsafe {
                    to.cast::<Self>().write_unaligned(match variant {
                        $($number => Self::$name $((_fields[$slot].cast::<$field>().read_unaligned()))?,)*
                        _ => unreachable!("devices only write valid tags"),
                    })
                };
                let fields = vec![$(shape_of::<$generic>()),*];
                Shape::converted::<Self>($device, Form::Enum { fields, inspect, build })
            }
        }
    };
}

enumeration!([T] Option<T> = Ty::option(shape_of::<T>().ty); 0 None, 1 Some(0 T));
enumeration!([T, E] Result<T, E> = Ty::result(shape_of::<T>().ty, shape_of::<E>().ty); 0 Ok(0 T), 1 Err(1 E));
enumeration!([] Ordering = Ty::ordering(); 0 Less, 1 Equal, 2 Greater);
