//! The traits of `std` that any type may have, and text.

use std::cmp::Ordering;

use crate::Offload;

pub trait Ascii {}

impl Ascii for u8 {}

impl Ascii for char {}

offload_macros::device_library! {
    impl<T: Clone> Clones for T as any {
        fn clone(&self) -> T;
    }

    impl<T: PartialOrd + ?Sized> PartialOrders for T as any {
        fn partial_cmp(&self, other: &T) -> Option<Ordering> {
            if intrinsic::is_primitive(self) {
                return if self < other { Some(Less) } else if self > other { Some(Greater) } else { (self == other).then_some(Equal) };
            }
            match intrinsic::partial_order(self, other) { -1 => Some(Less), 0 => Some(Equal), 1 => Some(Greater), _ => None }
        }
        fn lt(&self, other: &T) -> bool { self < other }
        fn le(&self, other: &T) -> bool { self <= other }
        fn gt(&self, other: &T) -> bool { self > other }
        fn ge(&self, other: &T) -> bool { self >= other }
    }

    impl<T: PartialEq + ?Sized> Equalities for T as any {
        fn eq(&self, other: &T) -> bool { self == other }
        fn ne(&self, other: &T) -> bool { self != other }
    }

    impl<T: Ord> Orders for T as any {
        fn cmp(&self, other: &T) -> Ordering {
            if intrinsic::is_primitive(self) { return if self < other { Less } else if self > other { Greater } else { Equal }; }
            match intrinsic::total_order(self, other) { -1 => Less, 0 => Equal, _ => Greater }
        }
        fn min(self, other: T) -> T {
            if intrinsic::is_integer(self) { return intrinsic::min(self, other); }
            Ordered {}.is_not_hidden(&self);
            intrinsic::ord_min(self, other)
        }
        fn max(self, other: T) -> T {
            if intrinsic::is_integer(self) { return intrinsic::max(self, other); }
            Ordered {}.is_not_hidden(&self);
            intrinsic::ord_max(self, other)
        }
        fn clamp(self, min: T, max: T) -> T {
            Ordered {}.is_not_hidden(&self);
            intrinsic::ord_clamp(self, min, max)
        }
    }

    // The functions of a mirror, which on a device is the type that it describes.
    impl any {
        fn same(self) { self }
        fn downcast(pointer: P) { intrinsic::downcast(pointer) }
    }

    // What `Ord` provides, for a type whose impl does not override it.
    impl Provided {
        fn min(self, a: T, b: T) { if b < a { b } else { a } }
        fn max(self, a: T, b: T) { if b < a { a } else { b } }
        fn clamp(self, value: T, min: T, max: T) {
            assert!(min <= max, "min > max. min = {min}, max = {max}");
            if intrinsic::is_integer(value) { return intrinsic::min(intrinsic::max(value, min), max); }
            if value < min { min } else if value > max { max } else { value }
        }
    }

    // A struct often has a `min` of its own that goes by components, and an unmarked one is unseen.
    impl Ordered {
        fn is_not_hidden(self, value: &T) {
            if intrinsic::has_components(value) {
                intrinsic::unsupported("`Ord`'s `min`, `max` or `clamp` as a method of a struct; mark the struct's own method, or call `std::cmp::min` or `max`");
            }
        }
    }

    impl bool { fn ordering_code(self) { if self { 0i8 } else { 2i8 } } }
    impl Ordering { fn ordering_code(self) { self as i8 } }
    impl Option { fn ordering_code(self) { match self { Some(ordering) => ordering as i8, None => 2i8 } } }

    impl<T> Conversions for T as any {
        #[typed] #[overload(From, T, S)]
        fn from<S>(value: S) -> T where T: From<S> + Offload { intrinsic::convert(value) }
        #[typed] #[overload(From, D, T)]
        fn into<D: Offload>(self) -> D where T: Into<D> { intrinsic::convert(self) }
        #[typed(T)] #[overload(TryFrom, T, S)]
        fn try_from<S>(value: S) -> Result<T, <T as TryFrom<S>>::Error> where T: TryFrom<S> + Offload {
            Narrowing { to: intrinsic::zeroed() }.of(value)
        }
        #[typed(D)] #[overload(TryFrom, D, T)]
        fn try_into<D: Offload>(self) -> Result<D, <T as TryInto<D>>::Error> where T: TryInto<D> {
            Narrowing { to: intrinsic::zeroed() }.of(self)
        }
    }

    impl Narrowing {
        fn of(self, value: S) {
            let mut to = self.to;
            if intrinsic::is_sequence(to) {
                if value.len() != to.len() { return Err(TryFromSliceError {}); }
                to.copy_from_slice(value);
                return Ok(to);
            }
            if intrinsic::is_integer(to) {
                to = intrinsic::cast_like(value, to);
                let is_same = intrinsic::cast_like(to, value) == value && (to < 0) == (value < 0);
                return if is_same { Ok(to) } else { Err(TryFromIntError {}) };
            }
            intrinsic::unsupported("`try_from` to this type; test the number, and cast it")
        }
    }

    impl Texts for str as slice {
        fn len(&self) -> usize;
        fn is_empty(&self) -> bool;
        fn as_bytes(&self) -> &[u8] { self }
        fn bytes(&self) -> std::str::Bytes<'_> { self.iter().copied() }
    }

    impl<T: Ascii> Letters for T as number {
        fn is_ascii(&self) -> bool { (*self as u32) < 128 }
        fn is_ascii_digit(&self) -> bool { matches!(*self as u32, 48..=57) }
        fn is_ascii_uppercase(&self) -> bool { matches!(*self as u32, 65..=90) }
        fn is_ascii_lowercase(&self) -> bool { matches!(*self as u32, 97..=122) }
        fn is_ascii_alphabetic(&self) -> bool { self.is_ascii_uppercase() || self.is_ascii_lowercase() }
        fn is_ascii_alphanumeric(&self) -> bool { self.is_ascii_alphabetic() || self.is_ascii_digit() }
        fn is_ascii_whitespace(&self) -> bool { matches!(*self as u32, 9 | 10 | 12 | 13 | 32) }
        fn to_ascii_uppercase(&self) -> T { if self.is_ascii_lowercase() { intrinsic::cast_like(*self as u8 - 32, self) } else { *self } }
        fn to_ascii_lowercase(&self) -> T { if self.is_ascii_uppercase() { intrinsic::cast_like(*self as u8 + 32, self) } else { *self } }
    }

    impl Chars for char as char {
        fn from_u32(code: u32) -> Option<char> { (code < 0xd800 || 0xdfff < code && code <= 0x10ffff).then_some(intrinsic::cast_like(code, 'a')) }
        fn to_digit(self, radix: u32) -> Option<u32> {
            assert!(2 <= radix && radix <= 36, "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive");
            let digit = if self.is_ascii_digit() { self as u32 - 48 } else if self.is_ascii_alphabetic() { (self as u32 | 32) - 87 } else { radix };
            (digit < radix).then_some(digit)
        }
        fn is_digit(self, radix: u32) -> bool { self.to_digit(radix).is_some() }
    }
}
