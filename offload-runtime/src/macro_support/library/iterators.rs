//! Iterators.
//!
//! One whose items can be computed from their position is `Indexed`: a source with `at`, and the
//! positions that are left. A `for` over it is a counted loop. Adaptors that call a closure have to
//! keep Rust's order of calls, so they and everything after them are pulled by `next`.

use std::cmp::Ordering;
use std::iter::*;
use std::slice::ChunksExact;

use crate::Offload;

/// What `?` applies to.
pub trait Fallible {
    type Success;
}

impl<T> Fallible for Option<T> {
    type Success = T;
}

impl<T, E> Fallible for Result<T, E> {
    type Success = T;
}

offload_macros::device_library! {
    impl<I: IntoIterator> IntoIterators for I as any {
        fn into_iter(self) -> I::IntoIter;
    }

    impl<I: Iterator> Iterators for I as Iterator {
        fn next(&mut self) -> Option<I::Item>;
        fn next_back(&mut self) -> Option<I::Item> { intrinsic::unsupported("`rev` after this adaptor; put `rev` first") }
        fn by_ref(&mut self) -> &mut I { self }
        fn map<B, F: FnMut(I::Item) -> B>(self, f: F) -> Map<I, F> { Map { inner: self, f: f } }
        fn filter<P: FnMut(&I::Item) -> bool>(self, keep: P) -> Filter<I, P> { Filter { inner: self, keep: keep } }
        fn filter_map<B, F: FnMut(I::Item) -> Option<B>>(self, f: F) -> FilterMap<I, F> {
            self.map(f).filter(|item| item.is_some()).map(|item| item.unwrap())
        }
        fn flat_map<U: IntoIterator, F: FnMut(I::Item) -> U>(self, f: F) -> FlatMap<I, U, F> { self.map(f).flatten() }
        fn flatten(self) -> Flatten<I> where I::Item: IntoIterator { Flatten { inner: self } }
        fn inspect<F: FnMut(&I::Item)>(self, f: F) -> Inspect<I, F> { self.map(move |item| { f(&item); item }) }
        fn map_while<B, F: FnMut(I::Item) -> Option<B>>(self, f: F) -> MapWhile<I, F> {
            Scan { inner: self.map(f), state: (), f: |_, item| item }
        }
        fn scan<S, B, F: FnMut(&mut S, I::Item) -> Option<B>>(self, state: S, f: F) -> Scan<I, S, F> {
            Scan { inner: self, state: state, f: f }
        }
        fn cycle(self) -> Cycle<I> where I: Clone { Cycle { inner: intrinsic::clone(&self), whole: self } }
        fn take_while<P: FnMut(&I::Item) -> bool>(self, keep: P) -> TakeWhile<I, P> { TakeWhile { inner: self, keep: keep, done: false } }
        fn skip_while<P: FnMut(&I::Item) -> bool>(self, skip: P) -> SkipWhile<I, P> { SkipWhile { inner: self, skip: skip, done: false } }
        fn enumerate(self) -> Enumerate<I> { Enumerate { inner: self, count: 0 } }
        fn zip<U: IntoIterator>(self, other: U) -> Zip<I, U::IntoIter> { Zip { left: self, right: intrinsic::into_iter(other) } }
        fn chain<U: IntoIterator<Item = I::Item>>(self, other: U) -> Chain<I, U::IntoIter> {
            Chain { first: self, second: intrinsic::into_iter(other), done: false }
        }
        fn peekable(self) -> Peekable<I> { intrinsic::unsupported("`peekable` after this adaptor; use `windows(2)` or an index") }
        fn rev(self) -> Rev<I> { Rev { inner: self } }
        fn take(self, count: usize) -> Take<I> { Take { inner: self, left: count } }
        fn skip(self, count: usize) -> Skip<I> { Stride { inner: self, skip: count, between: 0 } }
        fn step_by(self, step: usize) -> StepBy<I> {
            assert!(step != 0, "assertion failed: step != 0");
            Stride { inner: self, skip: 0, between: step - 1 }
        }
        fn copied(self) -> Copied<I> { self.map(|item| *item) }
        fn cloned<'a, T: Copy + 'a>(self) -> Cloned<I> where I: Iterator<Item = &'a T> { intrinsic::clones_as_copy(&self); self.copied() }

        fn fold<B, F: FnMut(B, I::Item) -> B>(self, start: B, f: F) -> B {
            let mut total = start;
            for item in self { total = f(total, item); }
            total
        }
        fn reduce<F: FnMut(I::Item, I::Item) -> I::Item>(self, f: F) -> Option<I::Item> {
            let mut rest = self;
            let first = rest.next()?;
            Some(rest.fold(first, f))
        }
        fn for_each<F: FnMut(I::Item)>(self, f: F) { for item in self { f(item); } }
        #[typed] #[overload(Sum, S, I::Item)]
        fn sum<S: Sum<I::Item> + Offload>(self) -> S {
            let zero = intrinsic::zeroed();
            self.fold(if intrinsic::is_primitive(zero) && intrinsic::is_float(zero) { -zero } else { zero }, |total, item| total + item)
        }
        #[typed] #[overload(Product, S, I::Item)]
        fn product<S: Product<I::Item> + Offload>(self) -> S {
            self.fold(intrinsic::convert(1u8), |total, item| total * item)
        }
        fn count(self) -> usize { self.fold(0, |count, _| count + 1) }
        fn last(self) -> Option<I::Item> { self.reduce(|_, item| item) }
        fn min_by<F: FnMut(&I::Item, &I::Item) -> Ordering>(self, order: F) -> Option<I::Item> {
            self.reduce(|best, item| if order(&best, &item) == Greater { item } else { best })
        }
        fn max_by<F: FnMut(&I::Item, &I::Item) -> Ordering>(self, order: F) -> Option<I::Item> {
            self.reduce(|best, item| if order(&best, &item) == Greater { best } else { item })
        }
        fn min(self) -> Option<I::Item> { self.reduce(|best, item| if (Keys {}).less(&item, &best) { item } else { best }) }
        fn max(self) -> Option<I::Item> { self.reduce(|best, item| if (Keys {}).less(&item, &best) { best } else { item }) }
        fn min_by_key<K: Ord, F: FnMut(&I::Item) -> K>(self, key: F) -> Option<I::Item> {
            Some(self.map(|item| (key(&item), item)).reduce(|best, next| if (Keys {}).less(&next.0, &best.0) { next } else { best })?.1)
        }
        fn max_by_key<K: Ord, F: FnMut(&I::Item) -> K>(self, key: F) -> Option<I::Item> {
            Some(self.map(|item| (key(&item), item)).reduce(|best, next| if (Keys {}).less(&next.0, &best.0) { best } else { next })?.1)
        }
        #[typed]
        fn try_fold<B, F: FnMut(B, I::Item) -> R, R: Offload + Fallible<Success = B>>(&mut self, start: B, f: F) -> R {
            let mut total = start;
            while let Some(item) = self.next() { total = f(total, item)?; }
            if intrinsic::result_is_option() { Some(total) } else { Ok(total) }
        }
        #[typed]
        fn try_for_each<F: FnMut(I::Item) -> R, R: Offload + Fallible<Success = ()>>(&mut self, f: F) -> R {
            while let Some(item) = self.next() { f(item)?; }
            if intrinsic::result_is_option() { Some(()) } else { Ok(()) }
        }
        fn eq<U: IntoIterator>(self, other: U) -> bool { intrinsic::unsupported("`eq` of iterators; use `zip` and `all`") }
        fn ne<U: IntoIterator>(self, other: U) -> bool { intrinsic::unsupported("`ne` of iterators; use `zip` and `any`") }
        fn rfold<B, F: FnMut(B, I::Item) -> B>(self, start: B, f: F) -> B { self.rev().fold(start, f) }
        fn rfind<P: FnMut(&I::Item) -> bool>(&mut self, wanted: P) -> Option<I::Item> { self.by_ref().rev().find(wanted) }
        fn nth(&mut self, skip: usize) -> Option<I::Item> {
            for _ in 0..skip { self.next()?; }
            self.next()
        }
        fn find<P: FnMut(&I::Item) -> bool>(&mut self, wanted: P) -> Option<I::Item> {
            loop {
                let item = self.next()?;
                if wanted(&item) { return Some(item); }
            }
        }
        fn find_map<B, F: FnMut(I::Item) -> Option<B>>(&mut self, f: F) -> Option<B> {
            loop {
                if let Some(found) = f(self.next()?) { return Some(found); }
            }
        }
        fn rposition<P: FnMut(I::Item) -> bool>(&mut self, wanted: P) -> Option<usize> where I: ExactSizeIterator {
            while !wanted(self.next_back()?) {}
            Some(self.len())
        }
        fn position<P: FnMut(I::Item) -> bool>(&mut self, wanted: P) -> Option<usize> {
            let mut index = 0;
            while !wanted(self.next()?) { index += 1; }
            Some(index)
        }
        fn any<P: FnMut(I::Item) -> bool>(&mut self, wanted: P) -> bool { self.position(wanted).is_some() }
        fn all<P: FnMut(I::Item) -> bool>(&mut self, holds: P) -> bool { !self.any(|item| !holds(item)) }
    }

    impl<I: ExactSizeIterator> ExactSizeIterators for I as Iterator {
        fn len(&self) -> usize;
    }

    impl<I: Iterator> Peekables for Peekable<I> as Indexed {
        fn peek(&mut self) -> Option<&I::Item> { if self.start < self.end { Some(&self.source.at(self.start)) } else { None } }
        fn next_if<P: FnOnce(&I::Item) -> bool>(&mut self, wanted: P) -> Option<I::Item> { if wanted(self.peek()?) { self.next() } else { None } }
    }

    impl<'a, T: 'a> ExactChunks for ChunksExact<'a, T> as Indexed {
        fn remainder(&self) -> &'a [T] { let Pieces { slice, size, .. } = self.source; &slice[slice.len() / size * size..] }
    }

    // It cannot be pulled, so these run it by `for`.
    impl Flattened {
        fn reduce(self, f: F) {
            let total;
            let mut started = false;
            for item in self {
                if !started { total = item; } else { total = f(total, item); }
                started = true;
            }
            if started { Some(total) } else { None }
        }
        fn find_map(self, f: F) { self.first_some(f) }
        fn next(self) { self.first_some(|item| Some(item)) }
        fn nth(self, skip: usize) { self.enumerate().first_some(|pair| (pair.0 == skip).then_some(pair.1)) }
        fn find(self, wanted: P) { self.first_some(|item| wanted(&item).then_some(item)) }
        fn position(self, wanted: P) { self.enumerate().first_some(|pair| wanted(pair.1).then_some(pair.0)) }
        fn any(self, wanted: P) { self.first_some(|item| wanted(item).then_some(())).is_some() }
        fn all(self, holds: P) { self.first_some(|item| (!holds(item)).then_some(())).is_none() }
    }

    impl Iterator {
        fn first_some(self, f: F) {
            for item in self { if let Some(found) = f(item) { return Some(found); } }
            None
        }
        fn len(&self) { intrinsic::unsupported("`len` of this iterator; use `count`") }
        fn zip_after_indexed(self, left: Indexed) { Zip { left: left, right: self } }
    }

    impl Keys {
        fn less(self, a: &T, b: &T) { if intrinsic::is_primitive(a) { a < b } else { intrinsic::total_order(a, b) < 0 } }
    }

    impl Indexed {
        fn peekable(self) { self }
        fn len(&self) { self.end - self.start }
        fn next(&mut self) { if self.start < self.end { self.start += 1; Some(self.source.at(self.start - 1)) } else { None } }
        fn next_back(&mut self) { if self.start < self.end { self.end -= 1; Some(self.source.at(self.end)) } else { None } }
        fn take(self, count: usize) { Indexed { source: self.source, start: self.start, end: self.start + count.min(self.len()) } }
        fn skip(self, count: usize) { Indexed { source: self.source, start: self.start + count.min(self.len()), end: self.end } }
        fn rev(self) { Indexed { source: Backwards { source: self.source, end: self.end }, start: 0, end: self.len() } }
        fn copied(self) { Indexed { source: Copies { source: self.source }, start: self.start, end: self.end } }
        fn enumerate(self) { Indexed { source: Counting { first: 0 }, start: 0, end: self.len() }.zip(self) }
        fn step_by(self, step: usize) {
            assert!(step != 0, "assertion failed: step != 0");
            Indexed { source: Steps { source: self.source, first: self.start, step: step }, start: 0, end: self.len().div_ceil(step) }
        }
        fn zip(self, other: U) { intrinsic::into_iter(other).zip_after_indexed(self) }
        fn zip_after_indexed(self, left: Indexed) {
            Indexed { source: Pairs { left: left, right: self }, start: 0, end: left.len().min(self.len()) }
        }
    }

    impl Counting { fn at(&self, k: usize) { self.first.item_at(k) } }
    impl Constant { fn at(&self, k: usize) { self.value } }
    impl Elements { fn at(&self, k: usize) { intrinsic::element(self.slice, k) } }
    impl Values { fn at(&self, k: usize) { *intrinsic::element(&self.array, k) } }
    impl Backwards { fn at(&self, k: usize) { self.source.at(self.end - 1 - k) } }
    impl Copies { fn at(&self, k: usize) { *self.source.at(k) } }
    impl Steps { fn at(&self, k: usize) { self.source.at(self.first + k * self.step) } }
    impl Pairs {
        fn at(&self, k: usize) { (self.left.source.at(self.left.start + k), self.right.source.at(self.right.start + k)) }
    }
    impl Pieces {
        fn at(&self, k: usize) { intrinsic::subslice(self.slice, k * self.step, self.size.min(self.slice.len() - k * self.step)) }
        fn chunks(self, with_remainder: bool) {
            assert!(self.size != 0, "chunk size must be non-zero");
            let count = if with_remainder { self.slice.len().div_ceil(self.size) } else { self.slice.len() / self.size };
            Indexed { source: self, start: 0, end: count }
        }
    }

    impl Own { fn next(&mut self) { intrinsic::own_next(self) } }
    impl Flatten {
        fn next(&mut self) { intrinsic::unsupported("this after `flat_map` or `flatten`, which only `map`, `filter`, `enumerate` and one consumer may follow; write nested `for` loops") }
    }
    impl Scan { fn next(&mut self) { let item = self.inner.next()?; (self.f)(&mut self.state, item) } }
    impl FromFn { fn next(&mut self) { (self.f)() } }
    impl Successors {
        fn next(&mut self) { let item = self.upcoming?; self.upcoming = (self.after)(&item); Some(item) }
    }
    impl Cycle {
        fn next(&mut self) {
            if let Some(item) = self.inner.next() { return Some(item); }
            self.inner = intrinsic::clone(&self.whole);
            self.inner.next()
        }
    }
    impl ByRef {
        fn len(&self) { self.inner.len() }
        fn next(&mut self) { self.inner.next() }
        fn next_back(&mut self) { self.inner.next_back() }
    }
    impl Rev {
        fn len(&self) { self.inner.len() }
        fn next(&mut self) { self.inner.next_back() }
        fn next_back(&mut self) { self.inner.next() }
    }
    impl Map {
        fn len(&self) { self.inner.len() }
        fn next(&mut self) { let item = self.inner.next()?; Some((self.f)(item)) }
        fn next_back(&mut self) { let item = self.inner.next_back()?; Some((self.f)(item)) }
    }
    impl Filter {
        fn next(&mut self) { self.inner.find(|item| (self.keep)(item)) }
        fn next_back(&mut self) {
            loop {
                let item = self.inner.next_back()?;
                if (self.keep)(&item) { return Some(item); }
            }
        }
    }
    impl Enumerate {
        fn len(&self) { self.inner.len() }
        fn next(&mut self) { let item = self.inner.next()?; self.count += 1; Some((self.count - 1, item)) }
        fn next_back(&mut self) { let item = self.inner.next_back()?; Some((self.count + self.inner.len(), item)) }
    }
    impl Zip {
        fn len(&self) { self.left.len().min(self.right.len()) }
        fn next(&mut self) { Some((self.left.next()?, self.right.next()?)) }
        fn next_back(&mut self) {
            while self.left.len() > self.right.len() { self.left.next_back(); }
            while self.right.len() > self.left.len() { self.right.next_back(); }
            Some((self.left.next_back()?, self.right.next_back()?))
        }
    }
    impl Take {
        fn next_back(&mut self) {
            if self.left == 0 { return None; }
            while self.inner.len() > self.left { self.inner.next_back(); }
            self.left -= 1;
            self.inner.next_back()
        }
        fn len(&self) { self.left.min(self.inner.len()) }
        fn next(&mut self) { if self.left == 0 { None } else { self.left -= 1; self.inner.next() } }
    }
    impl Stride {
        fn len(&self) { self.inner.len().saturating_sub(self.skip).div_ceil(self.between + 1) }
        fn next_back(&mut self) {
            let last = self.len().checked_sub(1)? * (self.between + 1) + self.skip;
            while self.inner.len() > last + 1 { self.inner.next_back(); }
            self.inner.next_back()
        }
        fn next(&mut self) { let skip = self.skip; self.skip = self.between; self.inner.nth(skip) }
    }
    impl Chain {
        fn next_back(&mut self) {
            if let Some(item) = self.second.next_back() { return Some(item); }
            self.first.next_back()
        }
        fn next(&mut self) {
            if !self.done && let Some(item) = self.first.next() { return Some(item); }
            self.done = true;
            self.second.next()
        }
    }
    impl TakeWhile {
        fn next(&mut self) {
            if self.done { return None; }
            let item = self.inner.next()?;
            self.done = !(self.keep)(&item);
            (!self.done).then_some(item)
        }
    }
    impl SkipWhile {
        fn next(&mut self) { self.inner.find(|item| { self.done = self.done || !(self.skip)(item); self.done }) }
    }
}
