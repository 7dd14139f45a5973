//! Calls that the checks for hidden methods must let through.

#![allow(clippy::borrowed_box, clippy::box_collection, clippy::redundant_allocation)]

use std::sync::Arc;

use offload::prelude::*;
use offload_tests::geometry::Aged;

agree_with_native!(deprecated_methods_are_followed);
offload_tests::on_every_device!(methods_are_found_through_any_pointers);

/// It hides nothing, as no lookup below tries its type.
#[allow(dead_code)]
trait Elsewhere {
    fn first(&self) {}
}

impl Elsewhere for Vec<u8> {}

#[offload]
fn through(boxed: &&&Box<Vec<f32>>, slice: &&[f32], array: &mut &mut [f32; 2]) -> f32 {
    array.reverse();
    boxed.first().unwrap() + (boxed.len() + slice.len() + array.len()) as f32 + array[0]
}

#[offload]
fn methods_are_found_through_any_pointers() {
    let (boxed, counted) = (Box::new(vec![1.0f32, 2.0]), Arc::new(vec![10.0f32; 3]));
    let mut out = [0.0];
    #[offload(map(from: out))]
    for i in 0..1 {
        let last = counted.last().unwrap();
        out[i] = through(&&&boxed, &&counted[..], &mut &mut [0.0, 100.0]) + last;
    }
    assert_eq!(out, [118.0]);
}

#[derive(Offload)]
struct Relic<T>(T);

#[offload]
impl<T> Aged for Relic<T> {
    fn years(&self) -> u32 {
        7
    }
}

#[offload]
#[allow(deprecated)]
fn age<T: Aged>(thing: &T) -> u32 {
    thing.years() + T::oldest()
}

#[offload]
#[allow(deprecated)]
fn deprecated_methods_are_followed(seed: u32) -> u32 {
    let (relic, years) = (Relic(seed), Relic::<u32>::years);
    seed + relic.years()
        + relic.days()
        + relic.hours()
        + years(&relic)
        + Relic::<u8>::oldest()
        + age(&relic)
}

#[test]
#[expect(deprecated, reason = "the warning is still the user's")]
fn a_deprecated_method_still_warns() {
    assert_eq!(Relic(0).years(), 7);
}
