//! This crate's shared-write types, and what desugared loops call.

use crate::__rt::{
    AsCells, Bits, Counter, Numbering, Reducer, Section, SectionIndex, Sequence, Start,
};
use crate::data::number::Primitive;
use crate::{Append, Atomic, Tally};

offload_macros::device_library! {
    impl<T> Atomics for Atomic<T> as Atomic {
        fn load(&self) -> T { intrinsic::atomic_load(&self.value) }
        fn store(&self, value: T) { intrinsic::atomic_store(&self.value, value); }
        fn swap(&self, value: T) -> T { intrinsic::atomic_swap(&self.value, value) }
        fn fetch_add(&self, value: T) -> T { intrinsic::atomic_add(&self.value, value) }
        fn fetch_sub(&self, value: T) -> T { intrinsic::atomic_sub(&self.value, value) }
        fn fetch_min(&self, value: T) -> T { intrinsic::atomic_min(&self.value, value) }
        fn fetch_max(&self, value: T) -> T { intrinsic::atomic_max(&self.value, value) }
        fn fetch_and(&self, value: T) -> T { intrinsic::atomic_and(&self.value, value) }
        fn fetch_or(&self, value: T) -> T { intrinsic::atomic_or(&self.value, value) }
        fn fetch_xor(&self, value: T) -> T { intrinsic::atomic_xor(&self.value, value) }
        fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
            let before = intrinsic::atomic_compare_exchange(&self.value, current, new);
            if intrinsic::to_bits(before) == intrinsic::to_bits(current) { Ok(before) } else { Err(before) }
        }
        fn compare_exchange_weak(&self, current: T, new: T) -> Result<T, T> { self.compare_exchange(current, new) }
        fn fetch_nand(&self, value: T) -> T {
            match self.fetch_update(|before| Some(!(before & value))) { Ok(before) | Err(before) => before }
        }
        fn fetch_update<F: Fn(T) -> Option<T>>(&self, update: F) -> Result<T, T> {
            loop {
                let before = self.load();
                let Some(new) = update(before) else { return Err(before) };
                if self.compare_exchange(before, new).is_ok() { return Ok(before); }
            }
        }
    }

    impl<T> Tallies for Tally<T> as Tally {
        fn len(&self) -> usize { self.len }
        fn is_empty(&self) -> bool { self.len == 0 }
        fn add(&self, index: usize, value: T) {
            let len = self.len;
            assert!(index < len, "index out of bounds: the len is {len} but the index is {index}");
            let replica = ((intrinsic::multiprocessor() & self.replica_mask as u32) as usize).wrapping_mul(self.stride);
            intrinsic::atomic_add(intrinsic::element(&self.cells, replica.wrapping_add(index)), value);
        }
    }

    impl<T> Appends for Append<T> as Append {
        fn capacity(&self) -> usize { self.capacity }
        fn push(&self, item: T) {
            let slot = intrinsic::atomic_add(&self.pushes, 1);
            if slot < self.cells.len() { intrinsic::publish(intrinsic::element(&self.cells, slot), item); }
        }
    }

    impl Counters for Counter as Counter {
        fn at<S: Start>(start: S, counter: usize) -> S::Item { start.item_at(counter) }
        fn flat<K: Numbering, I>(numbering: K, index: I) -> K::Index<I> { index }
        fn cells<B: AsCells + ?Sized>(buffer: &B) -> &[B::Cell] { &buffer[..] }
        fn nonzero(argument: usize, method: &str) { assert!(argument != 0, "the argument of `{method}` must not be 0"); }
        fn sequence<S: Sequence>(sequence: S) -> (S::Start, usize) {
            if intrinsic::is_reference(sequence) { (&sequence[..], sequence[..].len()) } else { (sequence.first_item(), sequence.item_count()) }
        }
    }

    impl Patterns for Bits as Bits {
        fn of<T: Primitive>(number: T) -> u64 { intrinsic::to_bits(number) as u64 }
    }

    impl Range {
        fn first_item(self) { self.start }
        fn item_count(self) { self.len() }
    }

    impl RangeInclusive {
        fn first_item(self) { self.start }
        fn item_count(self) { self.into_items().end }
    }

    impl RangeFrom {
        fn first_item(self) { self.start }
        fn item_count(self) { !0 }
    }

    impl array {
        fn first_item(self) { self }
        fn item_count(self) { self.len() }
        fn item_at(&self, counter: usize) { self[counter] }
    }

    impl Array {
        fn first_item(self) { self }
        fn item_count(self) { self.len() }
        fn item_at(&self, counter: usize) { &self.cells[counter] }
    }

    impl int {
        fn item_at(self, counter: usize) { self.wrapping_add(intrinsic::cast_like(counter, self)) }
    }

    impl Sections for Section as Section {
        fn check<I: SectionIndex>(section: Section, name: &str, index: I) -> I::Checked {
            let Section { start, end, len } = section;
            if intrinsic::is_number(index) {
                assert!(start <= index && index < end, "index {index} is outside the mapped section {name}[{start}..{end}]");
                index
            } else {
                let (from, to) = index.checked_bounds(len);
                assert!(from == to || (start <= from && to <= end), "range {from}..{to} is outside the mapped section {name}[{start}..{end}]");
                from..to
            }
        }
    }

    impl Reducers for Reducer as Reducer {
        fn add<T, V>(total: &mut T, term: V) { intrinsic::reduce_add(total, term) }
        fn sub<T, V>(total: &mut T, term: V) { intrinsic::reduce_sub(total, term) }
        fn mul<T, V>(total: &mut T, term: V) { intrinsic::reduce_mul(total, term) }
        fn min<T, V>(total: &mut T, term: V) { intrinsic::reduce_min(total, term) }
        fn max<T, V>(total: &mut T, term: V) { intrinsic::reduce_max(total, term) }
        fn and<T, V>(total: &mut T, term: V) { intrinsic::reduce_and(total, term) }
        fn or<T, V>(total: &mut T, term: V) { intrinsic::reduce_or(total, term) }
        fn xor<T, V>(total: &mut T, term: V) { intrinsic::reduce_xor(total, term) }
        fn compared<T, F: FnOnce() -> T>(value: F) -> T { intrinsic::without_effects(value) }
        fn observe<T>(variable: &T) -> &T { intrinsic::observe(variable) }
        fn omit(is_start: bool) { intrinsic::omit(is_start) }
    }

    impl Located {
        fn keep_least(self, best: &mut T, other: T) {
            if other.0.0 < best.0.0 || (other.0.0 == best.0.0 && other.1 < best.1) { *best = other; }
        }
        fn keep_greatest(self, best: &mut T, other: T) {
            if other.0.0 > best.0.0 || (other.0.0 == best.0.0 && other.1 < best.1) { *best = other; }
        }
    }
}
