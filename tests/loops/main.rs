//! Loop headers, writes, reductions and scratch, as users write them.

// The expansion must add no warning of its own.
#![deny(warnings)]
#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop, clippy::assign_op_pattern, clippy::ptr_arg)]

mod aliases;
mod atomics;
mod cells;
mod changing;
mod doubling;
mod from_rayon;
mod headers;
mod independent;
mod optimised;
mod optimised_closures;
mod optimised_teams;
mod private;
mod reductions;
mod refusals;
mod stepped;
mod subnormals;
mod tiles;
mod wide;
mod writes;

/// Defines a function that offloads, and in the module `serial` the same with no attributes.
#[macro_export]
macro_rules! with_serial_twin {
    ($(fn $name:ident($($parameters:tt)*) { #[offload $($clauses:tt)?] $($body:tt)* })*) => {
        $(#[offload]
        fn $name($($parameters)*) {
            #[offload $($clauses)?]
            $($body)*
        })*

        mod serial {
            #[allow(unused_imports)]
            use super::*;
            $(pub fn $name($($parameters)*) { $($body)* })*
        }
    };
}

/// Asserts that a function and its serial twin make the same change to their first argument.
#[macro_export]
macro_rules! assert_as_serial {
    ($name:ident($start:expr $(, $argument:expr)*)) => {{
        let (mut parallel, mut expected) = ($start, $start);
        $name(&mut parallel $(, $argument)*);
        serial::$name(&mut expected $(, $argument)*);
        assert_eq!(parallel, expected, stringify!($name));
        assert_ne!(parallel, $start, "{} changes nothing", stringify!($name));
    }};
}

/// Distinct numbers in no order, whose sums are exact.
fn scrambled(len: usize) -> Vec<f64> {
    (0..len).map(|i| ((i + 1) * 7919 % 100_003) as f64).collect()
}
