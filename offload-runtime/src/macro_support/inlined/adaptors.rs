//! Iterator adaptors, with the signatures and the order of calls that those of `std` have.

#![allow(clippy::redundant_closure, reason = "a call through `&mut` is not always inlined")]

use std::ops::Deref;

/// An iterator whose own methods hide those of `Iterator`.
pub struct Links<I>(I);

/// Where they start: any iterator, of which only `next` is called.
pub struct Base<I>(I);

#[inline(always)]
pub(super) fn links<I>(items: I) -> Links<Base<I>> {
    Links(Base(items))
}

impl<I: Iterator> Links<I> {
    #[inline(always)]
    pub fn map<B, F: FnMut(I::Item) -> B>(self, f: F) -> Links<Map<I, F>> {
        Links(Map(self.0, f))
    }

    #[inline(always)]
    pub fn filter<P: FnMut(&I::Item) -> bool>(self, keep: P) -> Links<Filter<I, P>> {
        Links(Filter(self.0, keep))
    }

    #[inline(always)]
    pub fn filter_map<B, F: FnMut(I::Item) -> Option<B>>(self, f: F) -> Links<FilterMap<I, F>> {
        Links(FilterMap(self.0, f))
    }

    #[inline(always)]
    pub fn flat_map<U: IntoIterator, F: FnMut(I::Item) -> U>(
        self,
        f: F,
    ) -> Links<FlatMap<I, F, U::IntoIter>> {
        Links(FlatMap(self.0, f, None))
    }

    #[inline(always)]
    pub fn take_while<P: FnMut(&I::Item) -> bool>(self, test: P) -> Links<TakeWhile<I, P>> {
        Links(TakeWhile(Some(self.0), test))
    }

    #[inline(always)]
    pub fn copied<'a, T: Copy + 'a>(self) -> Links<Copied<I>>
    where
        I: Iterator<Item = &'a T>,
    {
        Links(Copied(self.0))
    }

    #[inline(always)]
    pub fn enumerate(self) -> Links<Enumerate<I>> {
        Links(Enumerate(self.0, 0))
    }

    #[inline(always)]
    pub fn zip<U: IntoIterator>(self, other: U) -> Links<Zip<I, U::IntoIter>> {
        Links(Zip(self.0, other.into_iter()))
    }

    #[inline(always)]
    pub fn chain<U: IntoIterator<Item = I::Item>>(self, other: U) -> Links<Chain<I, U::IntoIter>> {
        Links(Chain(Some(self.0), other.into_iter()))
    }
}

pub struct Map<I, F>(I, F);
pub struct Filter<I, P>(I, P);
pub struct FilterMap<I, F>(I, F);
pub struct FlatMap<I, F, Inner>(I, F, Option<Inner>);
pub struct TakeWhile<I, P>(Option<I>, P);
pub struct Copied<I>(I);
pub struct Enumerate<I>(I, usize);
pub struct Zip<I, J>(I, J);
pub struct Chain<I, J>(Option<I>, J);

#[inline(always)]
fn fold_by_next<I: Iterator, T>(
    items: I,
    mut total: T,
    mut step: impl FnMut(T, I::Item) -> T,
) -> T {
    for item in items {
        total = step(total, item);
    }
    total
}

/// Each has its `next`, its `size_hint` and its `fold`.
macro_rules! iterators {
    (|$it:ident, $total:ident, $step:ident| $(
        impl[$($generics:tt)*] $ty:ty => $item:ty $(, where [$($bounds:tt)*])? { $next:expr; $size:expr; $fold:expr }
    )*) => {$(
        impl<I: Iterator, $($generics)*> Iterator for $ty $(where $($bounds)*)? {
            type Item = $item;

            #[inline(always)]
            fn next(&mut self) -> Option<$item> {
                let $it = self;
                $next
            }

            #[inline(always)]
            fn size_hint(&self) -> (usize, Option<usize>) {
                let $it = self;
                $size
            }

            #[inline(always)]
            #[allow(unused_mut)]
            fn fold<T, G: FnMut(T, $item) -> T>(self, mut $total: T, mut $step: G) -> T {
                let mut $it = self;
                $fold
            }
        }
    )*};
}

iterators! {
    |it, total, step|
    impl[] Base<I> => I::Item { it.0.next(); it.0.size_hint(); fold_by_next(it.0, total, step) }
    impl[] Links<I> => I::Item { it.0.next(); it.0.size_hint(); it.0.fold(total, step) }
    impl[B, F: FnMut(I::Item) -> B] Map<I, F> => B {
        Some(it.1(it.0.next()?));
        it.0.size_hint();
        it.0.fold(total, #[inline(always)] |total, item| step(total, it.1(item)))
    }
    impl[P: FnMut(&I::Item) -> bool] Filter<I, P> => I::Item {
        loop {
            let item = it.0.next()?;
            if it.1(&item) {
                break Some(item);
            }
        };
        (0, it.0.size_hint().1);
        it.0.fold(total, #[inline(always)] |total, item| if it.1(&item) { step(total, item) } else { total })
    }
    impl[B, F: FnMut(I::Item) -> Option<B>] FilterMap<I, F> => B {
        loop {
            if let Some(item) = it.1(it.0.next()?) {
                break Some(item);
            }
        };
        (0, it.0.size_hint().1);
        it.0.fold(total, #[inline(always)] |total, item| match it.1(item) {
            Some(item) => step(total, item),
            None => total,
        })
    }
    impl[U: IntoIterator, F: FnMut(I::Item) -> U] FlatMap<I, F, U::IntoIter> => U::Item {
        loop {
            if let Some(inner) = &mut it.2
                && let Some(item) = inner.next()
            {
                break Some(item);
            }
            it.2 = None;
            it.2 = Some(it.1(it.0.next()?).into_iter());
        };
        (it.2.as_ref().map_or(0, |inner| inner.size_hint().0), None);
        {
            if let Some(begun) = it.2 {
                total = fold_by_next(begun, total, #[inline(always)] |total, item| step(total, item));
            }
            it.0.fold(total, #[inline(always)] |total, outer| {
                fold_by_next(it.1(outer).into_iter(), total, #[inline(always)] |total, item| step(total, item))
            })
        }
    }
    impl[P: FnMut(&I::Item) -> bool] TakeWhile<I, P> => I::Item {
        {
            let item = it.0.as_mut()?.next()?;
            if it.1(&item) {
                return Some(item);
            }
            it.0 = None;
            None
        };
        (0, it.0.as_ref().map_or(Some(0), |items| items.size_hint().1));
        fold_by_next(it, total, step)
    }
    impl[] Copied<I> => <I::Item as Deref>::Target, where [I::Item: Deref<Target: Copy>] {
        Some(*it.0.next()?);
        it.0.size_hint();
        it.0.fold(total, #[inline(always)] |total, item| step(total, *item))
    }
    impl[] Enumerate<I> => (usize, I::Item) {
        {
            let item = (it.1, it.0.next()?);
            it.1 += 1;
            Some(item)
        };
        it.0.size_hint();
        fold_by_next(it, total, step)
    }
    impl[J: Iterator] Zip<I, J> => (I::Item, J::Item) {
        Some((it.0.next()?, it.1.next()?));
        {
            let (own, other) = (it.0.size_hint(), it.1.size_hint());
            (own.0.min(other.0), own.1.into_iter().chain(other.1).min())
        };
        fold_by_next(it, total, step)
    }
    impl[J: Iterator<Item = I::Item>] Chain<I, J> => I::Item {
        {
            if let Some(first) = &mut it.0
                && let Some(item) = first.next()
            {
                return Some(item);
            }
            it.0 = None;
            it.1.next()
        };
        {
            let (own, other) = (it.0.as_ref().map_or((0, Some(0)), I::size_hint), it.1.size_hint());
            (own.0.saturating_add(other.0), own.1.zip(other.1).and_then(|(own, other)| own.checked_add(other)))
        };
        {
            if let Some(first) = it.0 {
                total = first.fold(total, #[inline(always)] |total, item| step(total, item));
            }
            fold_by_next(it.1, total, step)
        }
    }
}
