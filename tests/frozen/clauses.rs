//! Every clause of a loop, every header, and every kind of item that can be marked.

use offload::prelude::*;

use crate::panics;

on_every_device!(maps, reductions, promises, placement, tuning, headers, marked_items, shared_writes);

#[offload]
fn maps() {
    let (x, mut y, mut z) = (vec![1, 2, 3, 4], vec![10; 4], vec![-1; 4]);
    #[offload(map(to: x[1..3]), map(tofrom: y[1..]))]
    #[offload(map(from: z))]
    for i in 1..3 {
        y[i] += x[i];
        z[i] = x[i];
    }
    assert_eq!((y, z), (vec![10, 12, 13, 10], vec![-1, 2, 3, -1]));
}

#[derive(Offload)]
struct Mean {
    sum: f64,
    count: u64,
}

#[offload]
impl Reduce for Mean {
    fn identity() -> Mean {
        Mean { sum: 0.0, count: 0 }
    }

    fn merge(&mut self, other: Mean) {
        self.sum += other.sum;
        self.count += other.count;
    }
}

#[offload]
fn reductions() {
    let x = vec![3i64, 7, 1, 7, 1];
    let (mut sum, mut debt, mut product, mut least, mut most) = (100, 0, 1, i64::MAX, i64::MIN);
    let (mut and, mut or, mut xor, mut all, mut any) = (-1, 0, 0, true, false);
    let (mut lowest, mut highest) = ((i64::MAX, 0), (i64::MIN, 0));
    let (mut mean, mut bins, mut stages) = (Mean::identity(), vec![0u32; 8], vec![0; 3]);
    #[offload(reduction(+: sum, debt, bins, stages[1]), reduction(*: product))]
    #[offload(reduction(min: least), reduction(max: most), reduction(merge: mean))]
    #[offload(reduction(&: and), reduction(|: or), reduction(^: xor))]
    #[offload(reduction(&&: all), reduction(||: any))]
    #[offload(reduction(minloc: lowest), reduction(maxloc: highest))]
    for i in 0..x.len() {
        let value = x[i];
        sum += value;
        debt -= value;
        product *= value;
        least = least.min(value);
        most = std::cmp::max(most, value);
        and &= value;
        or |= value;
        xor = xor ^ value;
        all = all && value > 1;
        any |= value > 6;
        bins[value as usize] += 1;
        stages[1] += value;
        mean.merge(Mean { sum: value as f64, count: 1 });
        if value < lowest.0 {
            lowest = (value, i);
        }
        if value > highest.0 {
            highest = (value, i);
        }
    }
    assert_eq!([sum, debt, product, least, most, and, or, xor], [119, -19, 147, 1, 7, 1, 7, 3]);
    assert_eq!((all, any, lowest, highest), (false, true, (1, 2), (7, 1)));
    assert_eq!((mean.sum, mean.count, stages), (19.0, 5, vec![0, 19, 0]));
    assert_eq!(bins, [0, 2, 0, 1, 0, 0, 0, 2]);
}

#[offload]
fn promises() {
    let (mut out, order, mut scratch) = (vec![0; 3], [2, 0, 1], vec![0; 4]);
    #[offload(independent(out), private(scratch))]
    for i in 0..3 {
        for k in 0..scratch.len() {
            scratch[k] = i + k;
        }
        out[order[i]] = scratch.iter().sum::<usize>();
    }
    assert_eq!(out, [10, 14, 6]);
}

#[offload]
fn raise(cells: &mut Array<u32>, device: Device, is_large: bool) -> Result<(), offload::Error> {
    #[offload(map(tofrom: cells), present(cells), device(device), if(is_large), nowait, fallible)]
    for i in 0..cells.len() {
        cells[i] += 1;
    }
    Ok(())
}

fn placement() {
    let (device, mut cells) = (Device::current(), Array::from(vec![1; 4]));
    assert!(panics(|| raise(&mut cells, device, true).unwrap()));
    cells.update_device();
    Device::cpu().scope(|| raise(&mut cells, device, true)).unwrap();
    device.wait();
    assert_eq!((cells.to_vec(), device.stats().launches), (vec![2; 4], 1));
    Device::cpu().scope(|| cells.update_device());
    raise(&mut cells, device, false).unwrap();
    assert_eq!((cells.to_vec(), device.stats().launches), (vec![3; 4], 1));
}

#[offload]
fn tuning() {
    let (mut steps, factor) = (vec![0u32; 27], 3u64);
    #[offload(map(from: steps), schedule(dynamic), threads(64), specialize(factor), fast_math)]
    for i in 0..steps.len() {
        let (mut n, mut count) = (i as u64 + 1, 0);
        #[offload(refill)]
        while n != 1 {
            n = if n % 2 == 0 { n / 2 } else { factor * n + 1 };
            count += 1;
        }
        steps[i] = count;
    }
    assert_eq!((steps[5], steps[26]), (8, 111));

    let mut sum = 0.0f32;
    #[offload(collapse(4), schedule(static), reproducible, reduction(+: sum))]
    for a in 0..2 {
        for b in 1..=3 {
            for c in (0..8).step_by(2) {
                for d in (0..5).rev() {
                    sum += 1.0 / (a + b + c + d) as f32;
                }
            }
        }
    }
    assert_eq!(sum.to_bits(), 0x419f045a);
}

#[offload]
fn headers() {
    let (x, mut y, mut pairs) = (vec![1, 2, 4, 8, 16, 32], vec![0; 4], vec![0; 8]);
    #[offload]
    for (i, ((cell, pair), (window, first))) in y
        .iter_mut()
        .zip(pairs.chunks_exact_mut(2))
        .zip(x.windows(2).skip(1).zip(x.iter().copied().rev().take(4)))
        .enumerate()
    {
        if i == 2 {
            continue;
        }
        *cell = window[0] + window[1];
        pair[1] = first;
    }
    assert_eq!((y, pairs), (vec![6, 12, 0, 48], vec![0, 32, 0, 16, 0, 0, 0, 4]));
}

#[derive(Clone, Copy, PartialEq, Offload)]
enum Shape {
    Point,
    Line(f32),
    Box { width: f32, height: f32 },
}

#[derive(Clone, Copy, Offload)]
struct Length(f32);

#[offload]
impl std::ops::Add for Length {
    type Output = Length;

    fn add(self, other: Length) -> Length {
        Length(self.0 + other.0)
    }
}

#[offload]
trait Measured {
    fn size(&self) -> Length;

    fn twice(&self) -> Length {
        self.size() + self.size()
    }
}

#[offload]
impl Measured for Shape {
    fn size(&self) -> Length {
        Length(match *self {
            Shape::Point => 0.0,
            Shape::Line(length) => length,
            Shape::Box { width, height } => geometry::area(width, height),
        })
    }
}

#[offload(host)]
impl Measured for String {
    fn size(&self) -> Length {
        Length(self.chars().count() as f32)
    }
}

#[offload]
mod geometry {
    pub fn area(width: f32, height: f32) -> f32 {
        width * height
    }

    #[offload(host)]
    pub fn label(name: &str) -> String {
        format!("the {name}")
    }
}

#[derive(Offload)]
struct Scene<T> {
    #[offload(map(to))]
    shapes: Vec<Vec<Shape>>,
    sizes: Vec<T>,
    scale: Option<Box<(T, [u8; 2])>>,
    #[offload(skip)]
    name: String,
}

#[offload]
impl<T: Real> Scene<T> {
    fn measure(&mut self) {
        let lift = |size: Length| T::from(size.0);
        #[offload(map(tofrom: self.sizes))]
        for i in 0..self.sizes.len() {
            let sizes = self.shapes[i].iter().filter(|shape| **shape != Shape::Point);
            let total: T = sizes.map(|shape| lift(shape.twice())).sum();
            let Some(scale) = &self.scale else { continue };
            self.sizes[i] = total * scale.0;
        }
    }
}

fn marked_items() {
    let mut scene = Scene {
        shapes: vec![vec![Shape::Point, Shape::Line(2.0)], vec![Shape::Box { width: 2.0, height: 3.0 }]],
        sizes: vec![0.0f64; 2],
        scale: Some(Box::new((10.0, [0; 2]))),
        name: geometry::label("scene"),
    };
    scene.measure();
    assert_eq!((scene.sizes, scene.name.twice().0), (vec![40.0, 120.0], 18.0));
}

#[offload]
fn shared_writes() {
    let (mut count, mut top) = (Atomic::new(0u32), Atomic::from(0.0f32));
    let (mut tally, mut list) = (Tally::<f32>::zeros(2), Append::<u32>::with_capacity(3));
    assert!(list.is_empty() && !tally.is_empty());
    #[offload(map(tofrom: count, top, tally, list))]
    for i in 0..10u32 {
        count.fetch_add(2);
        top.fetch_max(i as f32);
        tally.add(i as usize % 2, 0.5);
        if i % 2 == 0 {
            list.push(7);
        }
    }
    assert_eq!((count.load(), *top.get_mut(), tally.len()), (20, 9.0, 2));
    assert_eq!((tally.to_vec(), tally.to_wide_vec()), (vec![2.5f32; 2], vec![2.5f64; 2]));
    assert_eq!((list.to_vec(), list.len(), list.capacity(), list.dropped()), (vec![7; 3], 3, 3, 2));
    assert!(!format!("{count:?}{tally:?}{list:?}").is_empty());
    tally.clear();
    list.clear();
    assert_eq!((tally.to_vec(), list.len()), (vec![0.0; 2], 0));

    let mut cells = Array::<Atomic<i32>>::zeros(1);
    let mut seen = vec![[0; 13]];
    #[offload(map(tofrom: cells, seen))]
    for i in 0..1 {
        let cell = &cells[i];
        cell.store(5);
        while cell.compare_exchange_weak(5, 6).is_err() {}
        seen[i] = [
            cell.swap(7),
            cell.compare_exchange(7, 8).unwrap_or(-1),
            cell.compare_exchange(7, 9).unwrap_or(-1),
            cell.fetch_update(|old| Some(old + 2)).unwrap_or(-1),
            cell.fetch_add(3),
            cell.fetch_sub(1),
            cell.fetch_min(11),
            cell.fetch_max(14),
            cell.fetch_and(6),
            cell.fetch_or(1),
            cell.fetch_xor(2),
            cell.fetch_nand(4),
            cell.load(),
        ];
    }
    assert_eq!(seen[0], [6, 7, -1, 8, 10, 13, 12, 11, 14, 6, 7, 5, -5]);
    assert_eq!((cells[0].clone().into_inner(), Atomic::<bool>::default().load()), (-5, false));
}
