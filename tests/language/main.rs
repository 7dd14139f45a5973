//! Ordinary Rust gives on every device what it gives natively.

#![forbid(unsafe_code)]

/// Makes a test of each named function from a seed to a result: a loop that calls it on every
/// device must agree with plain calls.
macro_rules! agree_with_native {
    ($($function:ident),* $(,)?) => {
        mod agrees {
            $(#[offload::offload]
            fn $function() {
                let seeds: Vec<u32> = (0..48).collect();
                let expected: Vec<_> = seeds.iter().map(|&seed| super::$function(seed)).collect();
                let mut results = expected.clone();
                results.rotate_left(1);
                assert_ne!(results, expected, "the result should depend on the seed");
                #[offload(map(tofrom: results))]
                for i in 0..seeds.len() {
                    results[i] = super::$function(seeds[i]);
                }
                assert_eq!(results, expected);
            })*

            offload_tests::on_every_device!($($function),*);
        }
    };
}

/// A test that a loop over this expression is refused with these words.
macro_rules! refused {
    ($test:ident, $words:expr, |$i:ident| $value:expr) => {
        #[offload::offload]
        fn $test() {
            offload_tests::assert_panics(&$words, || {
                let mut total = 0u32;
                #[offload(reduction(+: total))]
                for $i in 0..4u32 {
                    total += $value;
                }
                total
            });
        }
    };
}

mod arithmetic;
mod calls;
mod changing_objects;
mod closures;
mod control;
mod examples;
mod generics;
mod hidden_methods;
mod hosts;
mod idioms;
mod iterators;
mod lookups;
mod objects;
mod ordinary_types;
mod passed_code;
mod programs;
mod recursion;
mod recursion_forms;
mod resolution;
mod slices;
mod std_traits;
mod traps;

/// Small numbers with ties, from which tests build their data.
#[offload::offload]
fn digits<const N: usize>(seed: u32) -> [i32; N] {
    let mut state = seed;
    std::array::from_fn(|_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 20) as i32 % 10 - 3
    })
}
