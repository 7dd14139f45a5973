//! Macros that only have the names of those of `std`.

#![allow(unused)]

use offload::prelude::*;

mod checks {
    macro_rules! optional {
        ($($anything:tt)*) => {};
    }
    pub(crate) use optional as assert;
    pub(crate) use optional as panic;
}

#[offload]
fn by_path(a: &mut [u64], n: usize) {
    #[offload(map(tofrom: a))]
    for i in 0..n {
        checks::assert!(i < a.len());
        a[i % a.len()] += 1;
    }
}

#[offload]
fn imported(x: u32) {
    use checks::assert as debug_assert;
    debug_assert!(x > 0);
}

mod shadowing {
    macro_rules! matches {
        ($($anything:tt)*) => {
            true
        };
    }

    macro_rules! cfg {
        ($($anything:tt)*) => {
            true
        };
    }

    #[offload::offload]
    fn bare(x: u32) -> bool {
        matches!(x, 0) && cfg!(unix)
    }
}

#[offload]
fn does_not_diverge(x: u32) {
    if x > 0 {
        checks::panic!("positive");
    }
}

fn main() {}
