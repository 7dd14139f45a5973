//! Large functions are called and not inlined, and mean the same. Results are coerced.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(a_deep_tree_of_calls_stays_small, a_panic_in_a_called_function_ends_the_loop);
agree_with_native!(results_are_coerced);

#[derive(Offload)]
struct Digits([i32; 3]);

#[offload]
impl Digits {
    fn all(&self) -> &[i32; 3] {
        &self.0
    }

    fn as_slice(&self) -> &[i32] {
        self.all()
    }

    fn sum(numbers: &[i32]) -> i32 {
        numbers.iter().sum()
    }
}

#[offload]
fn results_are_coerced(seed: u32) -> i32 {
    let digits = Digits(crate::digits(seed));
    let some: Option<&[i32]> = (seed > 3).then_some(&digits.0);
    const PAIR: &[i32; 2] = &[4, 5];
    let letters =
        "abc".bytes().filter(|letter| b"cab".starts_with(&[*letter]) || b"b".ends_with(b"b"));
    letters.count() as i32
        + Digits::sum(PAIR)
        + Digits::sum(digits.all())
        + digits.as_slice()[1]
        + some.unwrap_or(&[7])[0]
}

#[derive(Clone, Copy, PartialEq, Debug, Offload)]
struct Point {
    x: f64,
    y: f64,
}

#[offload]
fn leaf(point: Point, _: (), level: u8) -> Point {
    assert!(level < 200, "level {level} is too high");
    Point { x: 0.5 * point.y + f64::from(level), y: 0.25 - 0.5 * point.x }
}

macro_rules! tree {
    ($callee:ident) => {};
    ($callee:ident $caller:ident $($rest:ident)*) => {
        #[offload]
        fn $caller(point: Point, nothing: (), level: u8) -> Point {
            $callee($callee(point, nothing, level), nothing, level + 1)
        }
        tree!($caller $($rest)*);
    };
}
tree!(leaf f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 root);

#[offload]
fn roots(first_level: u8) -> Vec<Point> {
    let mut points = vec![Point { x: 1.0, y: 2.0 }; 5];
    #[offload(map(tofrom: points))]
    for i in 0..points.len() {
        points[i] = root(points[i], (), first_level + i as u8);
    }
    points
}

fn a_deep_tree_of_calls_stays_small() {
    let serial = Vec::from_iter((0..5).map(|level| root(Point { x: 1.0, y: 2.0 }, (), level)));
    let sources = offload::tools::dump(|| assert_eq!(roots(0), serial));
    // 65,536 leaves would not fit in that.
    assert!(sources.iter().all(|source| source.len() < 1 << 18));
}

fn a_panic_in_a_called_function_ends_the_loop() {
    // Only the last leaf of the last iteration gets so high.
    assert_panics(&["level 200 is too high"], || roots(180));
}
