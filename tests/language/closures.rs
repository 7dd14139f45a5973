//! Closures, and functions as values.

use offload::prelude::*;

use crate::digits;

agree_with_native!(captures, functions_by_name, returned_closures, returned_iterators);
offload_tests::on_every_device!(closures_from_before_the_loop);

#[offload]
fn repeat_call(times: u32, mut action: impl FnMut(u32)) {
    for time in 0..times {
        action(time);
    }
}

#[offload]
fn captures(seed: u32) -> [u32; 4] {
    let (mut total, mut count) = (0, seed);
    repeat_call(seed % 5, |time| total += time * seed);
    let mut next = move || {
        count += 2;
        count
    };
    let (first, second) = (next(), next());
    [total, first, second, count]
}

#[offload]
fn square<T: Real>(x: T) -> T {
    x * x
}

#[offload]
fn midpoint_rule<F>(f: F, end: f64, steps: u32) -> f64
where
    F: Fn(f64) -> f64,
{
    let width = end / f64::from(steps);
    (0..steps).map(|k| f((k as f64 + 0.5) * width)).sum::<f64>() * width
}

#[offload]
fn functions_by_name(seed: u32) -> [f64; 3] {
    #[allow(non_upper_case_globals)]
    const steps: u32 = 7;
    let values = digits::<4>(seed).map(f64::from);
    let largest = values.iter().copied().map(square).fold(0.0, f64::max);
    [midpoint_rule(square, seed as f64, steps), largest, values.map(f64::abs)[1]]
}

#[offload]
fn line(slope: f32, offset: f32) -> impl Fn(f32) -> f32 {
    move |x| slope * x + offset
}

#[offload]
fn returned_closures(seed: u32) -> f32 {
    let (rising, falling) = (line(seed as f32, 1.0), line(-0.5, 0.1));
    rising(falling(3.0))
}

#[derive(Offload)]
struct Ring {
    cells: [i32; 6],
}

#[offload]
impl Ring {
    fn neighbours(&self, cell: usize) -> impl Iterator<Item = i32> + '_ {
        [5, 1].into_iter().map(move |step| self.cells[(cell + step) % 6])
    }
}

#[offload]
fn above<T: Int>(values: &[T], floor: T) -> impl Iterator<Item = T> {
    values.iter().copied().filter(move |&value| value > floor)
}

#[offload]
fn total(values: impl IntoIterator<Item = i32>) -> i32 {
    values.into_iter().sum()
}

#[offload]
fn returned_iterators(seed: u32) -> (i32, i32) {
    let ring = Ring { cells: digits(seed) };
    (ring.neighbours(seed as usize).sum(), total(above(&ring.cells, 1)))
}

#[offload]
fn closures_from_before_the_loop() {
    let (width, source) = (5usize, (0..20).collect::<Vec<i32>>());
    let index = |x: usize, y: usize| y * width + x;
    let mirrored = |x, y| source[index(width - 1 - x, y)];
    let mut image = vec![0; 20];
    #[offload(collapse(2), map(tofrom: image))]
    for y in 0..4 {
        for x in 0..width {
            image[index(x, y)] = mirrored(x, y);
        }
    }
    assert_eq!(image[..10], [4, 3, 2, 1, 0, 9, 8, 7, 6, 5]);
}
