use offload::prelude::*;
use offload_tests::geometry::{Vec3, Volume};
use offload_tests::{bytes_moved, on_copying_devices, on_every_device};

on_every_device!(
    saxpy_with_a_sum,
    generic_struct_from_another_crate,
    methods_write_one_field_and_read_others,
    dynamic_schedule_runs_each_iteration_once,
    refill_changes_no_result,
    enums_closures_and_iterators,
    collapsed_loops_over_arrays,
    a_time_loop_in_a_region,
    reductions_of_every_kind,
    tuning_clauses_change_no_result,
);
on_copying_devices!(only_touched_buffers_travel);

#[offload]
fn saxpy_norm<T: Real>(a: T, x: &[T], y: &mut [T]) -> T {
    let mut sum = T::ZERO;
    #[offload(map(to: x), map(tofrom: y), reduction(+: sum))]
    for i in 0..y.len() {
        y[i] += a * x[i];
        sum += y[i] * y[i];
    }
    sum.sqrt()
}

fn saxpy_with_a_sum() {
    for len in [0, 1, 4, 1024, 300_304] {
        let mut y = vec![1.0f32; len];
        assert_eq!(saxpy_norm(0.5, &vec![2.0; len], &mut y), 2.0 * (len as f32).sqrt());
        assert_eq!(y, vec![2.0; len]);
    }
    assert_eq!(saxpy_norm(2.0f64, &[1.0, 1.0], &mut [1.0, 2.0]), 5.0);
}

#[offload]
fn generic_struct_from_another_crate() {
    let volume = Volume::new([2, 3, 4], |cell| Vec3::new(cell as f64, 3.0, 4.0));
    let mut lengths = vec![0.0; 4];
    #[offload(map(to: volume), map(tofrom: lengths))]
    for z in 0..4 {
        let mut v = volume[[1, 2, z]] * 2.0;
        v += volume[[0, 0, 0]];
        lengths[z] = v.norm();
    }
    let expected = [20.0, 21.0, 22.0, 23.0].map(|x| Vec3::new(2.0 * x, 9.0, 12.0).norm());
    assert_eq!(lengths, expected);
}

#[derive(Offload)]
struct Field {
    width: usize,
    #[offload(map(to))]
    now: Vec<u32>,
    next: Vec<u32>,
    unused: Vec<u64>,
    #[offload(skip)]
    name: String,
}

#[offload]
impl Field {
    #[offload(host)]
    fn new() -> Field {
        let (now, next) = ((0..12).collect(), vec![7; 12]);
        Field { width: 4, now, next, unused: vec![0; 100], name: "field".into() }
    }

    fn at(&self, row: usize, column: usize) -> u32 {
        self.now[row * self.width + column]
    }

    fn step(&mut self) {
        #[offload(map(tofrom: self))]
        for row in 1..3 {
            for column in 0..self.width {
                self.next[row * self.width + column] =
                    self.at(row, column) + self.at(row - 1, column);
            }
        }
    }
}

fn methods_write_one_field_and_read_others() {
    let mut field = Field::new();
    field.step();
    assert_eq!(field.next, [7, 7, 7, 7, 4, 6, 8, 10, 12, 14, 16, 18]);
    assert_eq!(field.name, "field");
}

fn only_touched_buffers_travel() {
    assert_eq!(bytes_moved(|| Field::new().step()), (96, 48));
}

#[offload]
fn dynamic_schedule_runs_each_iteration_once() {
    for len in [1, 33, 100_003] {
        let (mut visits, mut total) = (vec![0u8; len], 0u64);
        #[offload(map(tofrom: visits), reduction(+: total), schedule(dynamic))]
        for i in 0..len {
            visits[i] += 1;
            total += i as u64;
        }
        assert_eq!(visits, vec![1; len]);
        assert_eq!(total, (0..len as u64).sum());
    }
}

#[offload]
fn collatz_steps(mut n: u64) -> u32 {
    let mut steps = 0;
    #[offload(refill)]
    while n != 1 {
        steps += 1;
        if n.is_multiple_of(2) {
            n /= 2;
            continue;
        }
        n = 3 * n + 1;
    }
    steps
}

#[offload]
fn refill_changes_no_result() {
    let both = |i: usize| {
        if i.is_multiple_of(3) { 0 } else { (1..3).map(|k| collatz_steps((i * k) as u64)).sum() }
    };
    let expected: Vec<u32> = (0..5000).map(both).collect();
    let (mut steps, mut most) = (vec![0; 5000], 0);
    #[offload(map(tofrom: steps), reduction(max: most))]
    for i in 0..steps.len() {
        if !i.is_multiple_of(3) {
            for k in 1..3 {
                steps[i] += collatz_steps((i * k) as u64);
            }
        }
        most = steps[i].max(most);
    }
    assert_eq!((&steps, most), (&expected, *expected.iter().max().unwrap()));
    let mut total = 0;
    #[offload(reduction(+: total), schedule(dynamic))]
    for n in 1..=5000 {
        total += collatz_steps(n);
    }
    assert_eq!(total, (1..=5000).map(collatz_steps).sum());
}

#[derive(Clone, Copy, Debug, PartialEq, Offload)]
enum Shape {
    Point,
    Square(f32),
    Strip { width: f32, count: u8 },
}

#[offload]
fn area(shape: &Shape) -> Option<f32> {
    const MARGINS: [f32; 3] = [0.5, 0.25, 0.125];
    let area = match *shape {
        Shape::Point => return None,
        Shape::Square(side) => side * side,
        Shape::Strip { width, count: count @ 1..=9 } => width * count as f32,
        Shape::Strip { .. } => MARGINS.iter().zip(1..).map(|(m, k)| m * k as f32).sum(),
    };
    Some(area)
}

#[offload]
fn grown(shape: &Shape, grid: &[f32]) -> Option<Shape> {
    let area = area(shape)?;
    let distances = grid.iter().map(|x| (x - area).abs()).enumerate();
    let (nearest, _) = distances.min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(Shape::Strip { width: area, count: nearest as u8 })
}

#[offload]
fn enums_closures_and_iterators() {
    let strip = |count| Shape::Strip { width: 1.5, count };
    let (shapes, grid) =
        (vec![Shape::Point, Shape::Square(3.0), strip(2), strip(10)], vec![0.0, 1.0, 4.0, 8.0]);
    let mut results = vec![None; 4];
    #[offload]
    for (result, shape) in results.iter_mut().zip(&shapes) {
        *result = grown(shape, &grid);
    }
    assert_eq!(results, shapes.iter().map(|shape| grown(shape, &grid)).collect::<Vec<_>>());
    assert_eq!(results[1], Some(Shape::Strip { width: 9.0, count: 3 }));
}

#[offload]
fn collapsed_loops_over_arrays() {
    let source = Array::from_fn([3, 4, 5], |[x, y, z]| (100 * x + 10 * y + z) as i32);
    let mut turned = Array::<i32, 3>::zeros([5, 4, 3]);
    #[offload(collapse(3), map(tofrom: turned))]
    for x in 0..3 {
        for y in (0..4).rev() {
            for z in 0..=4 {
                turned[[z, y, x]] = -source[[x, y, z]];
            }
        }
    }
    assert_eq!(turned, Array::from_fn([5, 4, 3], |[z, y, x]| -source[[x, y, z]]));
}

#[offload]
fn a_time_loop_in_a_region() {
    let (mut old, mut new, mut seen) = (vec![0; 50], vec![0; 50], Vec::new());
    #[offload(data, map(tofrom: old, new))]
    for step in 0..5 {
        #[offload(map(tofrom: new))]
        for i in 0..old.len() {
            new[i] = old[i] + 1;
        }
        std::mem::swap(&mut old, &mut new);
        if step == 2 {
            #[offload(update(host: mut old))]
            {
                seen.push(old[1]);
                old[0] = 100;
            }
        }
    }
    assert_eq!((seen, old[0], old[49], new[49]), (vec![3], 102, 5, 4));
}

#[derive(Clone, Copy, Debug, PartialEq, Offload)]
struct Extent(i32, i32);

#[offload]
impl Reduce for Extent {
    fn identity() -> Self {
        Extent(i32::MAX, i32::MIN)
    }

    fn merge(&mut self, other: Self) {
        *self = Extent(self.0.min(other.0), self.1.max(other.1));
    }
}

#[offload]
fn reductions_of_every_kind() {
    let values: Vec<i32> = (0..50_000).map(|i| (i * 7919) % 1000 - 500).collect();
    let (mut best, mut extent, mut histogram) = ((i32::MAX, 0), Extent::identity(), vec![1u32; 10]);
    let (mut all_small, mut scratch, mut sum) = (true, vec![0; 3], 0);
    #[offload(reduction(minloc: best), reduction(merge: extent), reduction(+: histogram, sum))]
    #[offload(reduction(&&: all_small), private(scratch))]
    for (i, &v) in values.iter().enumerate().skip(1) {
        if v < best.0 {
            best = (v, i);
        }
        extent.merge(Extent(v, v));
        histogram[(v + 500) as usize / 100] += 1;
        all_small = all_small && v < 500;
        scratch.fill(v);
        sum += scratch.iter().sum::<i32>();
    }
    assert_eq!((best, extent, all_small), ((-500, 1000), Extent(-500, 499), true));
    assert_eq!(histogram, [5000, 5001, 5001, 5001, 5001, 5001, 5001, 5001, 5001, 5001]);
    assert_eq!(sum, 3 * values[1..].iter().sum::<i32>());
}

#[offload]
fn tuning_clauses_change_no_result() {
    for (threads, scale) in [(1, 2.0f32), (4096, 3.0)] {
        let mut values: Vec<f32> = (1..2000).map(|i| i as f32).collect();
        #[offload(map(tofrom: values), fast_math, threads(threads), specialize(scale))]
        for i in 0..values.len() {
            values[i] = scale / values[i].sqrt();
        }
        for (value, i) in values.into_iter().zip(1..) {
            assert!((value * (i as f32).sqrt() / scale - 1.0).abs() < 1e-6);
        }
    }
}
