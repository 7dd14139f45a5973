//! However a function calls itself, a loop stops it at the limit and no stack overflows.

use offload::prelude::*;
use offload_tests::callbacks::{self, Countdown};
use offload_tests::{assert_panics, on_every_device};

on_every_device!(every_form_stops, through_objects, what_cannot_be_counted_is_refused);

#[derive(Clone, Copy, Offload)]
struct Left(u32);

#[derive(Clone, Copy, Offload)]
struct Pair {
    left: Left,
}

#[offload]
impl Left {
    fn less(self) -> Left {
        Left(self.0 - 1)
    }

    fn on_result(self) -> u32 {
        if self.0 == 0 { 0 } else { self.less().on_result() + 1 }
    }

    fn by_type(n: u32) -> u32 {
        if n == 0 { 0 } else { Left::by_type(n - 1) + 1 }
    }

    fn up(&self) -> u32 {
        let Some(n) = self.0.checked_sub(1) else { return 0 };
        Pair { left: Left(n) }.down() + 1
    }
}

#[offload]
impl Pair {
    fn down(&self) -> u32 {
        self.left.up()
    }
}

#[offload]
impl std::ops::Add<u32> for Left {
    type Output = u32;

    fn add(self, sum: u32) -> u32 {
        if self.0 == 0 { sum } else { Left(self.0 - 1) + (sum + 1) }
    }
}

#[offload]
trait Steps: Sized {
    fn next(&self) -> Option<Self>;
    fn by_trait(&self) -> u32;
    fn by_generic(&self) -> u32;

    fn by_default(&self) -> u32 {
        self.next().map_or(0, |next| next.by_default() + 1)
    }
}

#[offload]
fn generic<T: Steps>(steps: &T) -> u32 {
    steps.next().map_or(0, |next| T::by_generic(&next) + 1)
}

#[offload]
impl Steps for Left {
    fn next(&self) -> Option<Left> {
        self.0.checked_sub(1).map(Left)
    }

    fn by_trait(&self) -> u32 {
        if self.0 == 0 { 0 } else { <Left as Steps>::by_trait(&self.less()) + 1 }
    }

    fn by_generic(&self) -> u32 {
        generic(self)
    }
}

#[offload]
impl Countdown for Left {
    fn rest(&self) -> u32 {
        if self.0 == 0 { 0 } else { callbacks::one_more(&Left(self.0 - 1)) }
    }
}

#[offload]
fn by_closure(n: u32) -> u32 {
    callbacks::unless_zero(n, |less| by_closure(less) + 1)
}

#[offload]
fn by_name(n: u32) -> u32 {
    n.checked_sub(1).map(by_name).map_or(0, |depth| depth + 1)
}

#[offload]
mod near {
    pub fn by_module(n: u32) -> u32 {
        if n == 0 { 0 } else { super::far::back(n - 1) + 1 }
    }
}

#[offload]
mod far {
    use super::near;

    pub fn back(n: u32) -> u32 {
        near::by_module(n)
    }
}

use self::{declared as declared_again, undeclared as undeclared_again};

#[offload(recursive)]
fn declared(n: u32) -> u32 {
    if n == 0 { 0 } else { declared_again(n - 1) + 1 }
}

#[offload]
fn undeclared(n: u32) -> u32 {
    if n == 0 { 0 } else { undeclared_again(n - 1) + 1 }
}

#[offload]
fn by_form(form: u32, n: u32) -> u32 {
    match form {
        0 => Left(n).on_result(),
        1 => Left::by_type(n),
        2 => Left(n).up(),
        3 => Left(n) + 0,
        4 => Left(n).by_trait(),
        5 => Left(n).by_generic(),
        6 => Left(n).by_default(),
        7 => Left(n).rest(),
        8 => by_closure(n),
        9 => by_name(n),
        10 => near::by_module(n),
        _ => declared(n),
    }
}

#[offload]
fn depth(form: u32, n: u32) -> u32 {
    let mut depth = 0;
    #[offload(reduction(max: depth))]
    for _ in 0..2 {
        depth = depth.max(by_form(form, n));
    }
    depth
}

fn every_form_stops() {
    for form in 0..12 {
        assert_eq!(depth(form, 100), 100, "form {form}");
        assert_panics(&["recursion too deep"], || depth(form, 130));
        assert_panics(&["recursion too deep"], || depth(form, u32::MAX));
        assert_eq!(by_form(form, 300), 300, "host code has no limit");
    }
}

#[offload]
trait Room {
    fn walk(&self, all: &[Box<dyn Room>], steps: u32) -> u32;
}

#[derive(Offload)]
struct Door(usize);

#[offload]
impl Room for Door {
    fn walk(&self, all: &[Box<dyn Room>], steps: u32) -> u32 {
        if steps == 0 { 0 } else { all[self.0].walk(all, steps - 1) + 1 }
    }
}

#[derive(Offload)]
struct Hall(Box<dyn Room>);

#[offload]
impl Room for Hall {
    fn walk(&self, all: &[Box<dyn Room>], steps: u32) -> u32 {
        self.0.walk(all, steps)
    }
}

#[offload]
fn walked(steps: u32) -> u32 {
    let rooms: Vec<Box<dyn Room>> = vec![Box::new(Door(1)), Box::new(Hall(Box::new(Door(0))))];
    let mut sum = 0;
    #[offload(reduction(+: sum))]
    for room in &rooms {
        sum += room.walk(&rooms, steps);
    }
    sum
}

fn through_objects() {
    assert_eq!(walked(40), 80);
    assert_panics(&["recursion too deep", "`walk`"], || walked(u32::MAX));
}

#[offload]
const fn constant(n: u32) -> u32 {
    if n == 0 { 0 } else { constant(n - 1) + 1 }
}

refused!(under_another_name, ["`undeclared`", "`#[offload(recursive)]`"], |i| undeclared(i));
refused!(in_a_const_fn, ["`constant`", "`const fn`"], |i| constant(i));

fn what_cannot_be_counted_is_refused() {
    under_another_name();
    in_a_const_fn();
}
