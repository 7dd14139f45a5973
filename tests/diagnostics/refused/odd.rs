//! Input that no one means to write. The macros answer each with an error, never a panic.

#![allow(unused)]

use offload::prelude::*;

#[offload]
use std::mem;

#[offload]
extern "C" {
    fn external();
}

#[offload]
macro_rules! nothing {
    () => {};
}

#[offload]
type Alias = u8;

#[offload(host, host)]
fn twice() {}

#[offload]
fn odd_places(a: &mut [f32], t: (f32, (f32, f32)), mut s: f32) {
    #[offload(map(to: ()), map(to: 1), map(to: ::a), map(to: a::<u8>), map(to: *), map(to: &a))]
    for _ in 0..1 {}
    #[offload(map(to: a[]), map(to: a[..][..]), private(a.len()), reduction(::: s), update(host: mut))]
    for _ in 0..1 {}
    #[offload(collapse(99999999999999999999999), r#if(true), ünknown, 'a, "map")]
    for _ in 0..1 {}
    #[offload(data, refill, update(host: a))]
    {}
    #[offload(update(host: a))]
    for _ in 0..1 {}
    #[offload(reduction(+: t.1.0), reduction(minloc: s), reduction(merge: a))]
    for _ in 0..1 {
        (t.1.0, s) = (1.0, 2.0);
        if s < s {}
        a.merge();
    }
}

#[offload]
fn odd_headers(a: &[f32]) {
    #[offload(collapse(4))]
    for _ in .. {}
    #[offload]
    for _ in (0..).zip().step_by().chunks(1, 2).rev(3) {}
    #[offload]
    for _ in a.iter().enumerate(0).skip().take() {}
}

#[offload]
fn odd_expressions(a: &[f32]) {
    assert!();
    panic!(a);
    let _ = matches!(a, 1 2);
    let _ = { 1; 2 } as u64;
    let _ = 340282366920938463463374607431768211456;
    let _ = 1e999999f16;
    let _ = 1_unit;
    let _ = c"text";
    let nothing!() = ();
    [_, ..] = [1, 2];
}

fn main() {}
