//! Items that are valid but rare. The macros leave their meaning alone.

use offload::prelude::*;
use offload_tests::on_every_device;

on_every_device!(rare_items_run, directives_come_through_macros);

#[offload]
mod empty {}

#[offload]
mod outer {
    pub(super) mod inner {
        pub const fn r#match<const N: usize>((a, _): (u32, u32), [größe, ..]: [u32; 2]) -> u32 {
            #![allow(clippy::identity_op)]
            a + größe + N as u32 + 0
        }
    }

    pub fn second(_: u8, x: u32) -> u32 {
        x
    }

    pub fn never() -> ! {
        panic!("never")
    }

    #[cfg(any())]
    pub fn absent(x: Missing) {}

    pub trait Empty {}

    impl Empty for () {}
}

#[offload::offload]
fn longest<'a, 'b: 'a, T>(a: &'a [T], b: &'b [T]) -> &'a [T]
where
    for<'c> &'c T: Sized,
{
    if a.len() > b.len() { a } else { b }
}

#[offload()]
fn rare_items_run() {
    fn accepts(_: impl outer::Empty) {}
    accepts(());
    let (mut r#box, table) = ([0; 2], [5, 6]);
    #[offload::offload(map(tofrom: r#box,),)]
    #[offload()]
    #[allow(clippy::never_loop)]
    'rows: for i in 0..2 {
        if i > 2 {
            outer::never();
        }
        let first = longest(&table[..1], &table[..])[i];
        r#box[i] = outer::inner::r#match::<100>((first, 0), [outer::second(0, 10), 0]);
        loop {
            continue 'rows;
        }
    }
    assert_eq!(r#box, [115, 116]);
}

macro_rules! reducer {
    ($name:ident, $ty:ty, $op:tt, $start:expr, $depth:literal, |$x:pat_param| $term:expr) => {
        #[offload]
        fn $name(values: &[$ty]) -> $ty {
            let mut result = $start;
            #[offload(reduction($op: result), collapse($depth), map(to: values))]
            for i in 0..values.len() {
                let $x = values[i];
                result = result $op $term;
            }
            result
        }
    };
}

reducer!(shifted_product, u32, *, 1, 1, |x| x + 1);

fn directives_come_through_macros() {
    assert_eq!(shifted_product(&[1, 2, 3]), 24);
}

/// Neither can be mapped, but a program that only declares them builds.
#[derive(offload::Offload)]
#[allow(dead_code)]
struct Folder(Vec<Entry>);

#[derive(offload::Offload)]
#[allow(dead_code)]
struct Entry(Vec<Folder>);
