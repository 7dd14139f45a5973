//! The methods that end a chain of adaptors. Of equal items they choose the one that `std` does.

use std::cmp::Ordering;
use std::iter::{Chain, Once, Product, Sum, empty, once};
use std::mem::transmute_copy;

use super::adaptors::Links;
use crate::macro_support::native::is_number;

type Pair<T> = Chain<Once<T>, Once<T>>;

impl<I: Iterator> Links<I> {
    #[inline(always)]
    pub fn fold<B, F: FnMut(B, I::Item) -> B>(self, start: B, f: F) -> B {
        Iterator::fold(self, start, f)
    }

    #[inline(always)]
    pub fn for_each<F: FnMut(I::Item)>(self, mut f: F) {
        self.fold(
            (),
            #[inline(always)]
            |(), item| f(item),
        )
    }

    #[inline(always)]
    pub fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }

    #[inline(always)]
    pub fn sum<S: Sum<I::Item>>(self) -> S {
        if !is_total_of::<S, I::Item>() {
            return S::sum(self);
        }
        // SAFETY: it is such a total.
        unsafe { self.in_pairs(S::sum(empty()), S::sum) }
    }

    #[inline(always)]
    pub fn product<P: Product<I::Item>>(self) -> P {
        if !is_total_of::<P, I::Item>() {
            return P::product(self);
        }
        // SAFETY: it is such a total.
        unsafe { self.in_pairs(P::product(empty()), P::product) }
    }

    /// Leaves each step to `std`, which checks for overflow as the user's crate asks.
    ///
    /// # Safety
    /// `S` [`is_total_of`] the items.
    #[inline(always)]
    unsafe fn in_pairs<S>(self, start: S, combine: impl Fn(Pair<I::Item>) -> S) -> S {
        self.fold(
            start,
            #[inline(always)]
            |total, item| {
                let is_value = typeid::of::<I::Item>() == typeid::of::<S>();
                // SAFETY: an item is a number of this type, or a reference to one that `std` only reads.
                let so_far = unsafe {
                    if is_value { transmute_copy(&total) } else { transmute_copy(&&total) }
                };
                combine(once(so_far).chain(once(item)))
            },
        )
    }

    #[inline(always)]
    pub fn reduce<F: FnMut(I::Item, I::Item) -> I::Item>(mut self, f: F) -> Option<I::Item> {
        let first = self.next()?;
        Some(self.fold(first, f))
    }

    #[inline(always)]
    pub fn min_by<F: FnMut(&I::Item, &I::Item) -> Ordering>(
        self,
        mut compare: F,
    ) -> Option<I::Item> {
        self.reduce(
            #[inline(always)]
            |best, item| if compare(&best, &item).is_gt() { item } else { best },
        )
    }

    #[inline(always)]
    pub fn max_by<F: FnMut(&I::Item, &I::Item) -> Ordering>(
        self,
        mut compare: F,
    ) -> Option<I::Item> {
        self.reduce(
            #[inline(always)]
            |best, item| if compare(&best, &item).is_gt() { best } else { item },
        )
    }

    #[inline(always)]
    pub fn min_by_key<B: Ord, F: FnMut(&I::Item) -> B>(self, key: F) -> Option<I::Item> {
        Some(self.keyed(key).min_by(|a, b| a.0.cmp(&b.0))?.1)
    }

    #[inline(always)]
    pub fn max_by_key<B: Ord, F: FnMut(&I::Item) -> B>(self, key: F) -> Option<I::Item> {
        Some(self.keyed(key).max_by(|a, b| a.0.cmp(&b.0))?.1)
    }

    #[inline(always)]
    fn keyed<B>(
        self,
        mut key: impl FnMut(&I::Item) -> B,
    ) -> Links<impl Iterator<Item = (B, I::Item)>> {
        self.map(
            #[inline(always)]
            move |item| (key(&item), item),
        )
    }

    #[inline(always)]
    pub fn min(self) -> Option<I::Item>
    where
        I::Item: Ord,
    {
        self.min_by(Ord::cmp)
    }

    #[inline(always)]
    pub fn max(self) -> Option<I::Item>
    where
        I::Item: Ord,
    {
        self.max_by(Ord::cmp)
    }

    #[inline(always)]
    pub fn find_map<B, F: FnMut(I::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        loop {
            if let Some(found) = f(self.next()?) {
                return Some(found);
            }
        }
    }

    #[inline(always)]
    pub fn find<P: FnMut(&I::Item) -> bool>(&mut self, mut test: P) -> Option<I::Item> {
        self.find_map(
            #[inline(always)]
            |item| test(&item).then_some(item),
        )
    }

    #[inline(always)]
    pub fn position<P: FnMut(I::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        let mut position = 0;
        while !test(self.next()?) {
            position += 1;
        }
        Some(position)
    }

    #[inline(always)]
    pub fn any<F: FnMut(I::Item) -> bool>(&mut self, test: F) -> bool {
        self.position(test).is_some()
    }

    #[inline(always)]
    pub fn all<F: FnMut(I::Item) -> bool>(&mut self, mut test: F) -> bool {
        !self.any(
            #[inline(always)]
            |item| !test(item),
        )
    }
}

/// Whether `S` is a number, and an item one of its type or a reference to one.
#[inline(always)]
fn is_total_of<S, Item>() -> bool {
    let item = typeid::of::<Item>();
    is_number::<S>() && (item == typeid::of::<S>() || item == typeid::of::<&S>())
}
