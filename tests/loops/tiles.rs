//! Nests that run in tiles keep every bit of the serial result.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(
    a_product_keeps_the_order_of_its_sums,
    operands_may_be_transposed_batched_and_of_other_types,
    a_product_may_sum_in_memory,
    a_product_may_use_iterators_arrays_and_functions,
    a_panic_in_a_product_is_a_real_one,
    axes_are_permuted,
    a_filter_shares_its_loads,
    a_filter_may_test_for_its_edges,
    a_product_may_feed_a_reduction,
    a_product_may_fill_a_triangle,
);

/// Sizes at, around and far from the edges of tiles, as rows, inner length and columns.
const SIZES: [[usize; 3]; 6] =
    [[12, 4, 13], [32, 16, 32], [33, 17, 65], [130, 37, 257], [256, 9, 128], [5, 20, 90]];

pub fn floats(len: usize) -> Vec<f32> {
    (0..len).map(|i| ((i * i + 7 * i) % 101) as f32 / 7.0 - 6.0).collect()
}

pub fn integers(len: usize) -> Vec<i32> {
    (0..len).map(|i| ((i * i + 3 * i) % 53) as i32 - 20).collect()
}

pub fn serial<T>([rows, columns]: [usize; 2], cell: impl Fn(usize, usize) -> T) -> Vec<T> {
    (0..rows * columns).map(|n| cell(n / columns, n % columns)).collect()
}

/// The result, once the profile has shown that a device ran it in the way that is under test.
#[track_caller]
pub fn scheduled<T>(way: &str, work: impl FnOnce() -> T) -> T {
    let mut result = None;
    let profile = offload::tools::profile(|| result = Some(work())).to_string();
    assert!(Device::current().to_string() == "cpu" || profile.contains(way), "{profile}");
    result.unwrap()
}

/// A side that is too short for a tile gets no tiles.
fn way_for([rows, _, columns]: [usize; 3], way: &str) -> &str {
    if rows.min(columns) < 12 { "schedule" } else { way }
}

pub fn is_gpu() -> bool {
    Device::current().to_string().starts_with("cuda")
}

const PRODUCT: &str = "passes in shared memory";

#[offload]
fn product(a: &[f32], b: &[f32], [rows, inner, columns]: [usize; 3]) -> Vec<f32> {
    let mut c = vec![1.0; rows * columns];
    #[offload(collapse(2), map(tofrom: c))]
    for i in 0..rows {
        for j in 0..columns {
            let mut sum = 0.5 * c[i * columns + j];
            for k in 0..inner {
                sum += a[i * inner + k] * b[k * columns + j];
            }
            c[i * columns + j] = sum;
        }
    }
    c
}

fn a_product_keeps_the_order_of_its_sums() {
    // The last is large enough for a GPU's largest tile.
    let large = if is_gpu() { [1600, 21, 1500] } else { SIZES[0] };
    for sizes @ [rows, inner, columns] in SIZES.into_iter().chain([large]) {
        let (a, b) = (floats(rows * inner), floats(inner * columns));
        let cell =
            |i, j| (0..inner).fold(0.5, |sum, k| sum + a[i * inner + k] * b[k * columns + j]);
        let c = scheduled(way_for(sizes, PRODUCT), || product(&a, &b, sizes));
        assert!(c == serial([rows, columns], cell), "{sizes:?}");
    }
}

#[offload]
fn operands_may_be_transposed_batched_and_of_other_types() {
    let (batches, [rows, inner, columns]) = (3, SIZES[2]);
    let a = Vec::from_iter(integers(batches * inner * rows).into_iter().map(|n| n as i8));
    let b = Vec::from_iter(integers(columns * inner).into_iter().map(|n| (f64::from(n), n as u16)));
    let mut least = vec![(0.0, 0); batches * columns * rows];
    scheduled(PRODUCT, || {
        #[offload(collapse(3), map(from: least))]
        for batch in 0..batches {
            for i in 0..rows {
                for j in 0..columns {
                    let mut best = (f64::INFINITY, 0);
                    for k in 2..inner as u32 {
                        let (length, _) = b[j * inner + k as usize];
                        let length = length + f64::from(a[(batch * inner + k as usize) * rows + i]);
                        if length < best.0 {
                            best = (length, k);
                        }
                    }
                    least[(batch * columns + j) * rows + i] = best;
                }
            }
        }
    });
    let cell = |line: usize, i| {
        let length = |k: usize| {
            b[line % columns * inner + k].0 + f64::from(a[(line / columns * inner + k) * rows + i])
        };
        (2..inner).map(|k| (length(k), k as u32)).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
    };
    assert!(least == serial([batches * columns, rows], cell));
}

#[offload]
fn product_in_memory(a: &[i32], b: &[i32], [rows, inner, columns]: [usize; 3]) -> Vec<i32> {
    let mut c = vec![i32::MAX; rows * columns];
    #[offload(collapse(2), map(tofrom: c))]
    for i in 0..rows {
        for j in 0..columns {
            c[i * columns + j] = 0;
            for k in 0..inner {
                c[i * columns + j] =
                    c[i * columns + j].max(-99) + a[i * inner + k] * b[k * columns + j];
            }
        }
    }
    c
}

fn a_product_may_sum_in_memory() {
    for sizes @ [rows, inner, columns] in [SIZES[0], SIZES[2]] {
        let (a, b) = (integers(rows * inner), integers(inner * columns));
        let cell = |i, j| {
            (0..inner).fold(0, |sum: i32, k| sum.max(-99) + a[i * inner + k] * b[k * columns + j])
        };
        assert!(
            scheduled(PRODUCT, || product_in_memory(&a, &b, sizes))
                == serial([rows, columns], cell)
        );
    }
}

#[offload]
fn squared_distance(from: &[f32], to: &[f32]) -> f32 {
    from.iter().zip(to).map(|(a, b)| (a - b) * (a - b)).sum()
}

#[offload]
fn a_product_may_use_iterators_arrays_and_functions() {
    let [rows, inner, columns] = SIZES[2];
    let (a, b) = (floats(rows * inner), floats(columns * inner + 1));
    let mut distances = vec![0.0; rows * columns];
    scheduled(PRODUCT, || {
        #[offload(collapse(2), map(from: distances))]
        for i in 0..rows {
            for j in 0..columns {
                distances[i * columns + j] =
                    squared_distance(&a[i * inner..][..inner], &b[j * inner + 1..][..inner]).sqrt();
            }
        }
    });
    let cell =
        |i, j| squared_distance(&a[i * inner..][..inner], &b[j * inner + 1..][..inner]).sqrt();
    assert!(distances == serial([rows, columns], cell));

    let left = Array::from_fn([rows, inner], |[i, k]| ((i * 77 + k) as u64) << 40);
    let right = Array::from_fn([inner, columns], |[k, j]| (k ^ j) as u64);
    let mut sums = Array::<u64, 2>::zeros([rows, columns]);
    scheduled(PRODUCT, || {
        #[offload(collapse(2), map(from: sums))]
        for i in 0..rows {
            for j in 0..columns {
                sums[[i, j]] = (0..inner).map(|k| left[[i, k]] ^ right[[k, j]]).sum();
            }
        }
    });
    assert!(
        sums.to_vec()
            == serial([rows, columns], |i, j| (0..inner)
                .map(|k| left[[i, k]] ^ right[[k, j]])
                .sum::<u64>())
    );
}

fn a_panic_in_a_product_is_a_real_one() {
    let sizes @ [rows, inner, columns] = SIZES[2];
    let (a, b) = (floats(rows * inner), floats(inner * columns));
    let last = b.len() - 1;
    assert_panics(&[&format!("the len is {last} but the index is {last}")], || {
        product(&a, &b[..last], sizes)
    });
    if cfg!(debug_assertions) {
        let (mut a, b) = (integers(rows * inner), integers(inner * columns));
        a[rows * inner - 1] = i32::MAX;
        assert_panics(&["overflow"], || product_in_memory(&a, &b, sizes));
    }
}

#[offload]
fn axes_are_permuted() {
    for sizes @ [x, y, z] in SIZES {
        let (from, mut to) = (floats(x * y * z), vec![0.0; x * y * z]);
        let mut bytes = vec![0; x * y * z];
        scheduled(way_for(sizes, "turned"), || {
            #[offload(collapse(3), map(from: to, bytes))]
            for i in 0..x {
                for j in 0..y {
                    for k in 0..z {
                        let value = from[(i * y + j) * z + k];
                        to[(k * y + j) * x + i] = value;
                        bytes[(k * y + j) * x + i] = if value > 0.0 { i as u8 } else { k as u8 };
                    }
                }
            }
        });
        let source = |line: usize, i| from[(i * y + line % y) * z + line / y];
        assert!(to == serial([z * y, x], source), "{sizes:?}");
        assert!(
            bytes
                == serial([z * y, x], |line, i| if source(line, i) > 0.0 {
                    i as u8
                } else {
                    (line / y) as u8
                })
        );
    }
}

#[offload]
fn blurred(image: &[f32], [height, width]: [usize; 2], [y, x]: [usize; 2], reach: i32) -> f32 {
    let mut sum = 0.0;
    for down in -reach..=reach {
        for across in -reach..=reach {
            let row = (y as i32 + down).max(0).min(height as i32 - 1) as usize;
            let column = (x as i32 + across).max(0).min(width as i32 - 1) as usize;
            sum += image[row * width + column] * (down - 2 * across) as f32;
        }
    }
    sum
}

#[offload]
fn a_filter_shares_its_loads() {
    // The emulator unrolls less than a GPU does.
    let far = if is_gpu() { 3 } else { 1 };
    for ([height, _, width], reach) in [(SIZES[0], 1), (SIZES[2], far), (SIZES[3], 1)] {
        let (image, mut out) = (floats(height * width), vec![0.0; height * width]);
        scheduled("unrolled inner loops", || {
            #[offload(collapse(2), map(from: out))]
            for y in 0..height {
                for x in 0..width {
                    out[y * width + x] = blurred(&image, [height, width], [y, x], reach);
                }
            }
        });
        assert!(
            out == serial([height, width], |y, x| blurred(&image, [height, width], [y, x], reach))
        );
    }

    let ([height, _, width], side) = (SIZES[2], 3);
    let (images, weights) = (integers(2 * (height + 2) * (width + 2)), integers(side * side));
    let mut out = vec![1; 2 * height * width];
    let at = |image: usize, y: usize, x: usize| (image * (height + 2) + y) * (width + 2) + x;
    scheduled("unrolled inner loops", || {
        #[offload(collapse(3), map(tofrom: out))]
        for image in 0..2 {
            for y in 0..height {
                for x in 0..width {
                    for v in 0..side {
                        for u in 0..side {
                            let pixel = images
                                [(image * (height + 2) + y + 2 - v) * (width + 2) + x + 2 - u];
                            out[(image * height + y) * width + x] += weights[v * side + u] * pixel;
                        }
                    }
                }
            }
        }
    });
    let term = |line: usize, x: usize, n: usize| {
        weights[n] * images[at(line / height, line % height + 2 - n / 3, x + 2 - n % 3)]
    };
    assert!(
        out == serial([2 * height, width], |line, x| 1
            + (0..9).map(|n| term(line, x, n)).sum::<i32>())
    );
}

#[offload]
fn padded_sum(layers: &[f32], [count, height, width]: [usize; 3], y: usize, x: usize) -> f32 {
    let mut sum = 0.0;
    for layer in 0..count {
        for down in -1..2 {
            for across in -1..2 {
                let (row, column) = (y as isize + down, x as isize + across);
                if row >= 0 && row < height as isize && column >= 0 && column < width as isize {
                    let cell = (layer * height + row as usize) * width + column as usize;
                    sum = 0.5 * sum + layers[cell];
                }
            }
        }
    }
    sum
}

#[offload]
fn a_filter_may_test_for_its_edges() {
    for [height, count, width] in [SIZES[0], SIZES[2]] {
        let (shape, mut out) = ([count, height, width], vec![0.0; height * width]);
        let layers = floats(count * height * width);
        scheduled("away from the edges", || {
            #[offload(collapse(2), map(from: out))]
            for y in 0..height {
                for x in 0..width {
                    out[y * width + x] = padded_sum(&layers, shape, y, x);
                }
            }
        });
        assert!(out == serial([height, width], |y, x| padded_sum(&layers, shape, y, x)));
    }
}

#[offload]
fn a_product_may_feed_a_reduction() {
    let [len, dimensions, _] = SIZES[3];
    let (points, mut near) = (floats(len * dimensions), 0);
    let point = |i: usize| &points[i * dimensions..][..dimensions];
    scheduled(PRODUCT, || {
        #[offload(collapse(2), reduction(+: near))]
        for i in 0..len {
            for j in 0..len {
                let [from, to] = [
                    &points[i * dimensions..][..dimensions],
                    &points[j * dimensions..][..dimensions],
                ];
                if squared_distance(from, to) < 1200.0 {
                    near += i + 2 * j;
                }
            }
        }
    });
    let term = |i, j| if squared_distance(point(i), point(j)) < 1200.0 { i + 2 * j } else { 0 };
    assert_eq!(near, serial([len, len], term).iter().sum());
}

/// Above the diagonal, 1 more than the distance between points `i` and `j - 1`.
#[offload]
fn triangle(points: &[f32], [len, dimensions]: [usize; 2]) -> Vec<f32> {
    let mut distances = vec![1.0; len * len];
    #[offload(collapse(2), map(tofrom: distances))]
    for i in 0..len {
        for j in 0..len {
            if j > i {
                let (from, to) = (&points[i * dimensions..], &points[(j - 1) * dimensions..]);
                distances[i * len + j] += squared_distance(&from[..dimensions], &to[..dimensions]);
            }
        }
    }
    distances
}

#[offload]
fn a_product_may_fill_a_triangle() {
    let [len, dimensions, _] = SIZES[3];
    let (points, mut products) = (floats(len * dimensions), vec![1.0; len * len]);
    scheduled(PRODUCT, || {
        #[offload(collapse(2), map(tofrom: products))]
        for i in 0..len {
            for j in 0..len {
                if j > i {
                    products[i * len + j] = -1.0;
                    continue;
                }
                for k in 0..dimensions {
                    products[i * len + j] +=
                        points[i * dimensions + k] * points[j * dimensions + k];
                }
            }
        }
    });
    let point = |i: usize| &points[i * dimensions..][..dimensions];
    let product = |i, j| point(i).iter().zip(point(j)).fold(1.0, |sum, (a, b)| sum + a * b);
    assert!(products == serial([len, len], |i, j| if j > i { -1.0 } else { product(i, j) }));

    // Here the test keeps the loads in bounds, so a tile may not make them without it.
    let distances = scheduled("one iteration at a time", || {
        triangle(&points[..(len - 1) * dimensions], [len, dimensions])
    });
    let distance = |i, j: usize| if j > i { squared_distance(point(i), point(j - 1)) } else { 0.0 };
    assert!(distances == serial([len, len], |i, j| 1.0 + distance(i, j)));
}
