//! One piece of memory under two names, where only the launch can tell. What rustc refuses is in
//! `diagnostics/refused/aliases.rs`.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(
    a_capture_may_be_reached_through_deref,
    a_deref_is_asked_once,
    two_buffers_under_one_name_are_refused,
    a_method_cannot_write_through_a_shared_pointer,
    a_method_cannot_write_under_a_second_name,
    the_original_of_a_reduction_stays_out_of_reach,
    one_cell_cannot_be_two_reductions,
    a_reduced_field_of_a_cell_stays_out_of_reach,
    a_let_that_is_configured_out_hides_nothing,
);

#[derive(Clone, Copy, Debug, PartialEq, Offload)]
struct Count(u32);

#[offload]
impl Count {
    fn set(&mut self, to: u32) {
        self.0 = to;
    }

    fn get(&self) -> u32 {
        self.0
    }
}

#[derive(Offload)]
struct Base {
    counts: Vec<Count>,
    total: u32,
}

fn base() -> Base {
    Base { counts: vec![Count(1); 4], total: 0 }
}

#[derive(Offload)]
struct Derived {
    base: Base,
}

impl Deref for Derived {
    type Target = Base;
    fn deref(&self) -> &Base {
        &self.base
    }
}

impl DerefMut for Derived {
    fn deref_mut(&mut self) -> &mut Base {
        &mut self.base
    }
}

#[offload]
fn a_capture_may_be_reached_through_deref() {
    let (locked, shared) = (Mutex::new(base()), Arc::new(base()));
    let mut guard = locked.lock().unwrap();
    #[offload(map(tofrom: guard.counts))]
    for i in 0..4 {
        guard.counts[i].0 += shared.counts[3 - i].get() + shared.total;
    }
    assert_eq!(guard.counts, [Count(2); 4]);
}

/// Gives each of its two in turn.
struct Fickle([Base; 2], Cell<usize>);

impl Deref for Fickle {
    type Target = Base;
    fn deref(&self) -> &Base {
        &self.0[self.1.replace(self.1.get() + 1) % 2]
    }
}

#[offload]
fn a_deref_is_asked_once() {
    let empty = Base { counts: Vec::new(), total: 0 };
    let (fickle, mut sum) = (Fickle([base(), empty], Cell::new(0)), 0);
    #[offload(reduction(+: sum))]
    for i in 0..4 {
        sum += fickle.counts[i].0;
    }
    assert_eq!((sum, fickle.1.get()), (4, 1));
}

struct Double {
    front: Base,
    back: Base,
}

impl Deref for Double {
    type Target = Base;
    fn deref(&self) -> &Base {
        &self.front
    }
}

impl DerefMut for Double {
    fn deref_mut(&mut self) -> &mut Base {
        &mut self.back
    }
}

#[offload]
fn two_buffers_under_one_name_are_refused() {
    let mut double = Double { front: base(), back: base() };
    assert_panics(&["`double.counts`", "DerefMut"], || {
        #[offload(map(tofrom: double.counts))]
        for i in 0..4 {
            double.counts[i] = Count(double.counts[i].0 + 1);
        }
    });
    assert_eq!([double.front.counts, double.back.counts], [[Count(1); 4]; 2]);
}

struct Borrower<'a> {
    shared: &'a Base,
    own: Box<Base>,
}

#[offload]
fn a_method_cannot_write_through_a_shared_pointer() {
    let lender = base();
    let mut both = Borrower { shared: &lender, own: Box::new(base()) };
    #[offload(map(tofrom: both))]
    for i in 0..4 {
        both.own.counts[i].set(both.shared.counts[i].get() + 1);
    }
    assert_eq!(both.own.counts, [Count(2); 4]);
    assert_panics(&["`both.shared.counts", "through a `&`"], || {
        #[offload(map(tofrom: both))]
        for i in 0..4 {
            both.shared.counts[i].set(7);
        }
    });
    assert_eq!(lender.counts, [Count(1); 4]);
}

#[offload]
fn a_method_cannot_write_under_a_second_name() {
    let mut derived = Derived { base: base() };
    assert_panics(&["`derived.base.counts", "`Deref`"], || {
        #[offload(map(tofrom: derived))]
        for i in 1..4 {
            let before = derived.counts[i - 1].get();
            derived.base.counts[i].set(before + 1);
        }
    });
}

#[offload]
impl Derived {
    fn so_far(&self) -> u32 {
        self.base.total
    }
}

#[offload]
fn total_of(base: &Base) -> u32 {
    base.total
}

#[offload]
#[allow(clippy::explicit_auto_deref)]
fn the_original_of_a_reduction_stays_out_of_reach() {
    let mut derived = Derived { base: base() };
    assert_panics(&["`derived.total`", "`Deref`"], || {
        #[offload(reduction(+: derived.total))]
        for _ in 0..4 {
            derived.total += derived.so_far() + 1;
        }
    });
    let lent = &mut base();
    assert_panics(&["each thread has its own `lent.total`"], || {
        #[offload(reduction(+: (*lent).total))]
        for _ in 0..4 {
            (*lent).total += total_of(lent) + 1;
        }
    });
}

#[offload]
fn sum_and_greatest(cells: &mut [u32], j: usize, k: usize) {
    #[offload(reduction(+: cells[j]), reduction(max: cells[k]))]
    for i in 0..4 {
        cells[j] += i;
        cells[k] = cells[k].max(i);
    }
}

fn one_cell_cannot_be_two_reductions() {
    let mut cells = [0; 2];
    sum_and_greatest(&mut cells, 0, 1);
    assert_panics(&["`cells[j]` and `cells[k]`"], || sum_and_greatest(&mut cells, 1, 1));
    assert_eq!(cells, [6, 3]);
}

#[offload]
fn add_to_first(pairs: &mut [(u32, u32)], k: usize, from: usize) {
    #[offload(reduction(+: pairs[k].0))]
    for i in from..pairs.len() {
        pairs[k].0 += pairs[i].0 + pairs[k].1;
    }
}

fn a_reduced_field_of_a_cell_stays_out_of_reach() {
    let mut pairs = [(0, 10), (1, 0), (2, 0)];
    add_to_first(&mut pairs, 0, 1);
    assert_eq!(pairs[0], (23, 10));
    assert_panics(&["each thread has its own `pairs[k].0`"], || add_to_first(&mut pairs, 0, 0));
}

#[offload]
fn a_let_that_is_configured_out_hides_nothing() {
    let (step, mut out) = (3, [0; 4]);
    #[offload(map(tofrom: out))]
    for i in 0..4 {
        #[cfg(any())]
        let step = step + 1;
        out[i] = step * i;
    }
    assert_eq!(out, [0, 3, 6, 9]);
}
