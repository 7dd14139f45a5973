//! Code that the native body runs and a device could miss: overrides, derives, `Default` and `Drop`.

#![allow(clippy::non_canonical_clone_impl, clippy::non_canonical_partial_ord_impl)]
#![allow(clippy::clone_on_copy, clippy::partialeq_ne_impl)]

use std::cell::Cell;
use std::cmp::Ordering;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use offload::prelude::*;

agree_with_native!(
    overridden_operators_are_followed,
    overridden_methods_of_ord_are_followed,
    an_overridden_nth_is_followed,
    the_marked_clone_of_a_copy_type_is_followed,
    a_clone_that_copies_needs_no_mark,
    a_static_with_drop_is_only_read,
    a_generic_call_ignores_an_inherent_namesake,
    closures_are_typed_by_later_arguments,
    macros_of_std_have_several_paths,
    conditions_on_macro_statements_hold,
    derives_are_found_among_other_tokens,
);
offload_tests::on_every_device!(
    an_override_inside_a_tuple_is_refused,
    an_override_behind_an_adaptor_is_refused,
    an_overridden_fold_is_refused,
    a_marked_clone_inside_an_option_is_refused,
    a_marked_clone_behind_fill_is_refused,
    an_unmarked_clone_that_does_not_copy_is_refused,
    a_foreign_derive_is_refused,
    an_imported_derive_is_refused,
    a_default_that_counts_is_refused,
    a_default_that_seldom_differs_is_refused,
    a_default_of_one_thread_is_refused,
    a_constant_with_drop_is_refused,
    a_default_with_drop_is_refused,
    a_width_in_a_message_is_lowered,
    hidden_items_leave_ordinary_names_free,
);

#[derive(Offload, Copy)]
struct Span(u32, u32);

#[offload]
impl Clone for Span {
    fn clone(&self) -> Span {
        Span(self.0 + 100, self.1)
    }
}

#[offload]
impl PartialEq for Span {
    fn eq(&self, other: &Span) -> bool {
        self.0.eq(&other.0)
    }

    fn ne(&self, other: &Span) -> bool {
        self.1 < other.0
    }
}

impl Eq for Span {}

#[offload]
impl PartialOrd for Span {
    fn partial_cmp(&self, other: &Span) -> Option<Ordering> {
        self.0.partial_cmp(&other.0)
    }

    fn lt(&self, other: &Span) -> bool {
        self.1.lt(&other.0)
    }
}

#[offload]
impl Ord for Span {
    fn cmp(&self, other: &Span) -> Ordering {
        self.0.cmp(&other.0)
    }

    fn max(self, other: Span) -> Span {
        Span(self.0.min(other.0), self.1.max(other.1))
    }
}

#[offload]
fn overridden_operators_are_followed(seed: u32) -> [bool; 6] {
    let (a, b) = (Span(seed % 7, seed % 7 + 2), Span(4, 9));
    [a < b, a <= b, a == b, a != b, a.lt(&b), a.ne(&b)]
}

#[offload]
fn overridden_methods_of_ord_are_followed(seed: u32) -> (u32, u32) {
    let hull = std::cmp::max(Span(seed, seed + 1), Span(20, 30));
    (hull.0, hull.1)
}

#[offload]
fn the_marked_clone_of_a_copy_type_is_followed(seed: u32) -> u32 {
    Span(seed, 0).clone().0
}

refused!(
    an_override_inside_a_tuple_is_refused,
    ["`impl PartialOrd for Span` overrides `lt`"],
    |i| { ((0, Span(i, 5)) < (0, Span(2, 3))) as u32 }
);
refused!(a_marked_clone_inside_an_option_is_refused, ["`Span` is `Copy`"], |i| {
    Some(Span(i, 0)).clone().map_or(0, |span| span.0)
});
refused!(a_marked_clone_behind_fill_is_refused, ["`Span` is `Copy`"], |i| {
    let mut spans = [Span(0, 0); 2];
    spans.fill(Span(i, 0));
    spans[0].0
});

#[derive(Offload)]
struct Jumping(u32);

#[offload]
impl Iterator for Jumping {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 += 1;
        (self.0 < 5000).then_some(self.0)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(5000))
    }

    fn nth(&mut self, n: usize) -> Option<u32> {
        self.0 += 1000 * n as u32;
        self.next()
    }
}

#[offload]
fn an_overridden_nth_is_followed(seed: u32) -> (Option<u32>, u32) {
    (Jumping(seed).nth(2), Jumping(seed).take(3).sum())
}

refused!(an_override_behind_an_adaptor_is_refused, ["overrides `nth`"], |i| {
    Jumping(i).step_by(2).take(2).sum::<u32>()
});

#[derive(Offload)]
struct Folding(u32);

#[offload]
impl Iterator for Folding {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }

    fn fold<B, F: FnMut(B, u32) -> B>(self, start: B, _: F) -> B {
        start
    }
}

refused!(an_overridden_fold_is_refused, ["overrides `fold`"], |i| {
    Folding(i).map(|item| item + 1).sum::<u32>()
});

#[derive(Offload, Copy)]
struct Faithful(u32, f32);

impl Clone for Faithful {
    fn clone(&self) -> Faithful {
        *self
    }
}

#[offload]
fn a_clone_that_copies_needs_no_mark(seed: u32) -> u32 {
    Faithful(seed, 0.5).clone().0 + Some(Faithful(seed, 1.5)).clone().map_or(0, |f| f.1 as u32)
}

#[derive(Offload, Copy)]
struct Forgetful(u32);

impl Clone for Forgetful {
    fn clone(&self) -> Forgetful {
        Forgetful(0)
    }
}

refused!(an_unmarked_clone_that_does_not_copy_is_refused, ["`impl Clone for Forgetful`"], |i| {
    Forgetful(i).clone().0
});

/// Derives that have the names of those of `std`, and do something else.
mod foreign {
    pub use std::fmt::Debug as PartialEq;
    pub use std::hash::Hash as Clone;
}

#[derive(Offload, foreign::PartialEq)]
struct Key(u32, u32);

impl core::cmp::PartialEq for Key {
    fn eq(&self, other: &Key) -> bool {
        self.0 == other.0
    }
}

refused!(a_foreign_derive_is_refused, ["`impl PartialEq for Key`"], |i| {
    (Key(i, 1) == Key(i, 2)) as u32
});

mod imported {
    use super::foreign::Clone;

    #[derive(offload::Offload, Clone)]
    pub struct Aging(pub u32);

    impl core::clone::Clone for Aging {
        fn clone(&self) -> Aging {
            Aging(self.0 + 1)
        }
    }
}

refused!(an_imported_derive_is_refused, ["`impl Clone for Aging`"], |i| {
    imported::Aging(i).clone().0
});

#[doc = "Braces {}, semicolons; and `// #[derive(Ord)]` in text mean nothing."]
#[derive(std::cmp::PartialEq, core::cmp::PartialOrd)]
#[cfg_attr(all(), derive(Offload))]
struct Wordy(u32);

#[offload]
fn derives_are_found_among_other_tokens(seed: u32) -> (bool, bool) {
    (Wordy(seed) == Wordy(3), Wordy(seed) < Wordy(9))
}

#[derive(Offload)]
struct Ticket(u32);

impl Default for Ticket {
    fn default() -> Ticket {
        static ISSUED: AtomicU32 = AtomicU32::new(0);
        Ticket(ISSUED.fetch_add(1, Relaxed))
    }
}

refused!(a_default_that_counts_is_refused, ["Ticket::default()` gives another value"], |i| {
    Ticket::default().0 + i
});

#[derive(Offload)]
struct Spin(bool);

impl Default for Spin {
    fn default() -> Spin {
        static DRAWN: AtomicU32 = AtomicU32::new(1);
        Spin(DRAWN.fetch_add(1, Relaxed).is_multiple_of(50))
    }
}

refused!(a_default_that_seldom_differs_is_refused, ["Spin::default()` gives another"], |i| {
    Spin::default().0 as u32 + i
});

thread_local!(static LEVEL: Cell<u32> = const { Cell::new(0) });

#[derive(Offload, Default)]
struct Levels([Level; 2]);

#[derive(Offload)]
struct Level(u32);

impl Default for Level {
    fn default() -> Level {
        Level(LEVEL.get())
    }
}

refused!(levels_are_refused, ["Levels::default()` gives another"], |i| Levels::default().0[1].0
    + i);

fn a_default_of_one_thread_is_refused() {
    LEVEL.set(3);
    levels_are_refused();
}

static SETTING: AtomicU32 = AtomicU32::new(1);

#[derive(Offload)]
struct Setting(u32);

impl Default for Setting {
    fn default() -> Setting {
        Setting(SETTING.load(Relaxed))
    }
}

impl Level {
    fn size_of() -> u32 {
        SETTING.load(Relaxed)
    }
}

#[offload]
#[test]
fn a_default_that_changes_between_launches_is_refused() {
    let total = || {
        let mut total = 0;
        #[offload(reduction(+: total))]
        for _ in 0..4 {
            total += Setting::default().0;
        }
        total
    };
    let number = || {
        let mut total = 0;
        #[offload(reduction(+: total))]
        for _ in 0..4 {
            total += Level::size_of();
        }
        total
    };
    assert_eq!((total(), number()), (4, 4));
    SETTING.store(2, Relaxed);
    offload_tests::assert_panics(&["Setting::default()` gives another value"], total);
    offload_tests::assert_panics(&["gives another value"], number);
}

#[derive(Offload, Default)]
struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {
        assert!(self.0 < 100);
    }
}

const FRESH: Guard = Guard(1);
static KEPT: Guard = Guard(2);

refused!(a_constant_with_drop_is_refused, ["Guard`", "`Drop`"], |i| FRESH.0 + i);
refused!(a_default_with_drop_is_refused, ["Guard`", "`Drop`"], |i| Guard::default().0 + i);

#[offload]
fn a_static_with_drop_is_only_read(seed: u32) -> u32 {
    KEPT.0 + seed
}

refused!(a_width_in_a_message_is_lowered, ["Guard`", "`Drop`"], |i| {
    assert!(i < 9, "{:1$}", i, FRESH.0 as usize);
    i
});

#[offload]
trait Weighted {
    fn weight(&self) -> u32 {
        1
    }

    fn apply<T, F: Fn(T) -> u32>(&self, f: F, value: T) -> u32 {
        f(value) + self.weight()
    }
}

#[derive(Offload)]
struct Mesh;

#[offload]
impl Weighted for Mesh {}

impl Mesh {
    #[allow(dead_code, reason = "no call means it")]
    fn weight(&self) -> u32 {
        1000
    }
}

#[offload]
fn weigh<T: Weighted>(thing: &T) -> u32 {
    thing.weight()
}

#[offload]
fn a_generic_call_ignores_an_inherent_namesake(seed: u32) -> u32 {
    seed + weigh(&Mesh) + Weighted::weight(&Mesh) + <Mesh as Weighted>::weight(&Mesh)
}

#[offload]
fn closures_are_typed_by_later_arguments(seed: u32) -> u32 {
    Mesh.apply(|pair| pair.0 * pair.1, (seed, 3)) + Wordy(seed).apply(|pair| pair.0, (seed, 0))
}

#[offload]
impl Wordy {
    fn apply<T>(&self, f: impl Fn(T) -> u32, value: T) -> u32 {
        f(value) + self.0
    }
}

#[offload]
fn macros_of_std_have_several_paths(seed: u32) -> bool {
    use core::panic;
    std::assert!(seed < 100);
    core::assert_ne!(seed, 101);
    if seed == line!() + 1000 || core::cfg!(any()) {
        panic!("unlikely");
    }
    ::std::matches!(seed, 3..9)
}

#[offload]
fn conditions_on_macro_statements_hold(seed: u32) -> u32 {
    #[cfg(any())]
    matches!(1 / (seed - seed), 0);
    #[cfg(any())]
    panic!();
    seed
}

trait Lattice {
    const PLAIN: u32 = 1;
    const SCALAR: u32 = 2;

    fn count() -> u32 {
        4
    }

    fn describe() -> u32 {
        8
    }

    fn combine(&self) -> u32 {
        16
    }
}

impl Lattice for Mesh {}
impl Lattice for f32 {}

fn hidden_items_leave_ordinary_names_free() {
    fn generic<T: Real + Lattice>(value: T) -> u32 {
        T::SCALAR + T::count() + value.combine()
    }
    assert_eq!(Mesh::PLAIN + Mesh::count() + Mesh::describe(), 13);
    assert_eq!(generic(0f32), 22);
}
