//! `Option`, `Result` and `Ordering`.

use std::cmp::Ordering;
use std::ops::Deref;

offload_macros::device_library! {
    impl<T> Options for Option<T> as Option {
        fn is_some(&self) -> bool { match self { Some(_) => true, None => false } }
        fn is_none(&self) -> bool { !self.is_some() }
        fn is_some_and<F: FnOnce(T) -> bool>(self, f: F) -> bool { self.map_or(false, f) }
        fn is_none_or<F: FnOnce(T) -> bool>(self, f: F) -> bool { self.map_or(true, f) }
        fn as_ref(&self) -> Option<&T> { match self { Some(value) => Some(value), None => None } }
        fn as_mut(&mut self) -> Option<&mut T> { match self { Some(value) => Some(value), None => None } }
        fn unwrap(self) -> T { self.expect("called `Option::unwrap()` on a `None` value") }
        fn expect(self, message: &str) -> T { match self { Some(value) => value, None => panic!("{message}") } }
        fn unwrap_or(self, default: T) -> T { match self { Some(value) => value, None => default } }
        fn unwrap_or_else<F: FnOnce() -> T>(self, f: F) -> T { match self { Some(value) => value, None => f() } }
        fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> { Some(f(self?)) }
        fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U { match self { Some(value) => f(value), None => default } }
        fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
            match self { Some(value) => f(value), None => default() }
        }
        fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> { f(self?) }
        fn filter<P: FnOnce(&T) -> bool>(self, keep: P) -> Option<T> { let value = self?; keep(&value).then_some(value) }
        fn or(self, other: Option<T>) -> Option<T> { if self.is_some() { self } else { other } }
        fn or_else<F: FnOnce() -> Option<T>>(self, f: F) -> Option<T> { if self.is_some() { self } else { f() } }
        fn and<U>(self, other: Option<U>) -> Option<U> { self?; other }
        fn xor(self, other: Option<T>) -> Option<T> { if self.is_some() && other.is_some() { None } else { self.or(other) } }
        fn iter(&self) -> std::option::Iter<'_, T> { self.as_ref().into_items() }
        fn get_or_insert(&mut self, value: T) -> &mut T {
            if self.is_none() { *self = Some(value); }
            self.as_mut().unwrap()
        }
        fn get_or_insert_with<F: FnOnce() -> T>(&mut self, f: F) -> &mut T {
            if self.is_none() { *self = Some(f()); }
            self.as_mut().unwrap()
        }
        fn insert(&mut self, value: T) -> &mut T { *self = Some(value); self.as_mut().unwrap() }
        fn as_deref(&self) -> Option<&T::Target> where T: Deref { Some(&**self.as_ref()?) }
        fn zip<U>(self, other: Option<U>) -> Option<(T, U)> { Some((self?, other?)) }
        fn ok_or<E>(self, error: E) -> Result<T, E> { match self { Some(value) => Ok(value), None => Err(error) } }
        fn ok_or_else<E, F: FnOnce() -> E>(self, f: F) -> Result<T, E> { match self { Some(value) => Ok(value), None => Err(f()) } }
        fn take(&mut self) -> Option<T> { let before = *self; *self = None; before }
        fn replace(&mut self, value: T) -> Option<T> { let before = *self; *self = Some(value); before }
    }

    impl Option {
        fn into_items(self) { Optional { item: self } }
    }

    impl Optional {
        fn next(&mut self) { self.item.take() }
    }

    impl<T> OptionsOfOptions for Option<Option<T>> as Option {
        fn flatten(self) -> Option<T> { self? }
    }

    impl<'a, T: Copy + 'a> OptionsOfRefs for Option<&'a T> as Option {
        fn copied(self) -> Option<T> { Some(*self?) }
        fn cloned(self) -> Option<T> { intrinsic::clones_as_copy(&self); Some(*self?) }
    }

    impl<T, E> Results for Result<T, E> as Result {
        fn is_ok(&self) -> bool { match self { Ok(_) => true, Err(_) => false } }
        fn is_err(&self) -> bool { !self.is_ok() }
        fn is_ok_and<F: FnOnce(T) -> bool>(self, f: F) -> bool { self.map_or(false, f) }
        fn as_ref(&self) -> Result<&T, &E> { match self { Ok(value) => Ok(value), Err(error) => Err(error) } }
        fn or_else<D, F: FnOnce(E) -> Result<T, D>>(self, f: F) -> Result<T, D> { match self { Ok(value) => Ok(value), Err(error) => f(error) } }
        fn ok(self) -> Option<T> { match self { Ok(value) => Some(value), Err(_) => None } }
        fn err(self) -> Option<E> { match self { Ok(_) => None, Err(error) => Some(error) } }
        fn unwrap(self) -> T { self.expect("called `Result::unwrap()` on an `Err` value") }
        fn expect(self, message: &str) -> T { match self { Ok(value) => value, Err(error) => panic!("{message}: {error}") } }
        fn unwrap_or(self, default: T) -> T { self.ok().unwrap_or(default) }
        fn unwrap_or_else<F: FnOnce(E) -> T>(self, f: F) -> T { match self { Ok(value) => value, Err(error) => f(error) } }
        fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> { Ok(f(self?)) }
        fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U { self.ok().map_or(default, f) }
        fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
            match self { Ok(value) => f(value), Err(error) => default(error) }
        }
        fn is_err_and<F: FnOnce(E) -> bool>(self, f: F) -> bool { self.err().is_some_and(f) }
        fn unwrap_err(self) -> E { self.err().expect("called `Result::unwrap_err()` on an `Ok` value") }
        fn and<U>(self, other: Result<U, E>) -> Result<U, E> { self?; other }
        fn or<D>(self, other: Result<T, D>) -> Result<T, D> { self.or_else(|_| other) }
        fn map_err<D, F: FnOnce(E) -> D>(self, f: F) -> Result<T, D> { match self { Ok(value) => Ok(value), Err(error) => Err(f(error)) } }
        fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> { f(self?) }
    }

    impl Orderings for Ordering as Ordering {
        fn is_eq(self) -> bool { self as i8 == 0 }
        fn is_ne(self) -> bool { self as i8 != 0 }
        fn is_lt(self) -> bool { (self as i8) < 0 }
        fn is_le(self) -> bool { self as i8 <= 0 }
        fn is_gt(self) -> bool { self as i8 > 0 }
        fn is_ge(self) -> bool { self as i8 >= 0 }
        fn reverse(self) -> Ordering { match self { Less => Greater, Equal => Equal, Greater => Less } }
        fn then(self, other: Ordering) -> Ordering { if self.is_eq() { other } else { self } }
        fn then_with<F: FnOnce() -> Ordering>(self, f: F) -> Ordering { if self.is_eq() { f() } else { self } }
    }
}
