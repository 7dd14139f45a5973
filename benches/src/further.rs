//! Ten more everyday loops, of shapes that the schedules were not designed on. Their peers are in
//! `peers/further_cupy.py`.

use offload::prelude::*;

use crate::annotated::{inputs, measured};
use crate::{Measured, input, sample, time};

pub fn run(name: &str, size: usize) -> Option<Measured> {
    let unknown = std::hint::black_box;
    Some(match name {
        "layer_norm" => layer_norm(size, unknown(2048)),
        "batched_product" => batched_product(size, unknown(32)),
        "gram" => gram(unknown(3001), size),
        "channels_last" => channels_last(size, unknown(64), unknown(128 * 128)),
        "argmax" => argmax(size, unknown(1000)),
        "nearest_centre" => nearest_centre(size, unknown(64)),
        "fir" => fir(size, unknown(33)),
        "min_plus" => min_plus(size),
        "pooling" => pooling(size),
        "sobel" => sobel(size),
        _ => return None,
    })
}

#[offload]
fn layer_norm(rows: usize, n: usize) -> Measured {
    let (a, gain, mut b) =
        (inputs::<f32>(rows * n, 0), inputs::<f32>(n, 1), Array::zeros(rows * n));
    let seconds = time(|| {
        #[offload(map(from: b), nowait)]
        for i in 0..rows {
            let (row, mut sum, mut squares) = (&a[i * n..(i + 1) * n], 0.0, 0.0);
            #[offload(team, reduction(+: sum, squares))]
            for &x in row {
                sum += x;
                squares += x * x;
            }
            let mean = sum / n as f32;
            let scale = 1.0 / (squares / n as f32 - mean * mean + 1e-5).sqrt();
            #[offload(team)]
            for j in 0..n {
                b[i * n + j] = (row[j] - mean) * scale * gain[j] + 1.0;
            }
        }
    });
    measured(seconds, &b)
}

#[offload]
fn batched_product(batches: usize, n: usize) -> Measured {
    let len = batches * n * n;
    let (a, b, mut c) = (inputs::<f32>(len, 0), inputs::<f32>(len, 1), Array::<f32>::zeros(len));
    let seconds = time(|| {
        #[offload(collapse(3), map(from: c), nowait)]
        for batch in 0..batches {
            for i in 0..n {
                for j in 0..n {
                    let (row, first) = ((batch * n + i) * n, batch * n * n);
                    c[row + j] = (0..n).map(|k| a[row + k] * b[first + k * n + j]).sum();
                }
            }
        }
    });
    measured(seconds, &c)
}

/// A matrix's transpose times itself.
#[offload]
fn gram(rows: usize, n: usize) -> Measured {
    let a = Array::from_fn([rows, n], |[k, i]| input(k * n + i) as f32);
    let mut c = Array::zeros(n * n);
    let seconds = time(|| {
        #[offload(collapse(2), map(from: c), nowait)]
        for i in 0..n {
            for j in 0..n {
                c[i * n + j] = (0..rows).fold(0.0, |sum, k| a[[k, i]].mul_add(a[[k, j]], sum));
            }
        }
    });
    measured(seconds, &c)
}

#[offload]
fn channels_last(images: usize, channels: usize, pixels: usize) -> Measured {
    let len = images * channels * pixels;
    let (a, mut b) = (inputs::<f32>(len, 0), Array::zeros(len));
    let seconds = time(|| {
        #[offload(collapse(3), map(from: b), nowait)]
        for image in 0..images {
            for channel in 0..channels {
                for pixel in 0..pixels {
                    b[(image * pixels + pixel) * channels + channel] =
                        a[(image * channels + channel) * pixels + pixel];
                }
            }
        }
    });
    measured(seconds, &b)
}

#[offload]
fn argmax(rows: usize, n: usize) -> Measured {
    let (a, mut winners) = (inputs::<f32>(rows * n, 0), Array::zeros(rows));
    let seconds = time(|| {
        #[offload(map(from: winners), nowait)]
        for i in 0..rows {
            let mut best = (f32::NEG_INFINITY, 0);
            #[offload(team, reduction(maxloc: best))]
            for j in 0..n {
                if a[i * n + j] > best.0 {
                    best = (a[i * n + j], j);
                }
            }
            winners[i] = best.1 as f32;
        }
    });
    measured(seconds, &winners)
}

/// The assignment step of k-means, in 16 dimensions.
#[offload]
fn nearest_centre(len: usize, centres: usize) -> Measured {
    let point = |i: usize| std::array::from_fn::<f32, 16, _>(|d| input(16 * i + d) as f32);
    let (points, centres) =
        (Array::from_fn(len, point), Array::from_fn(centres, |i| point(7 * i + 3)));
    let mut nearest = Array::zeros(len);
    let seconds = time(|| {
        #[offload(map(from: nearest), nowait)]
        for i in 0..len {
            let (own, mut best) = (points[i], (f32::INFINITY, 0));
            for (k, centre) in centres.iter().enumerate() {
                let mut square = 0.0;
                for d in 0..16 {
                    square = (own[d] - centre[d]).mul_add(own[d] - centre[d], square);
                }
                if square < best.0 {
                    best = (square, k);
                }
            }
            nearest[i] = best.1 as f32;
        }
    });
    measured(seconds, &nearest)
}

/// A filter along one signal.
#[offload]
fn fir(len: usize, taps: usize) -> Measured {
    let (x, weights, mut y) =
        (inputs::<f32>(len + taps, 0), inputs::<f32>(taps, 1), Array::zeros(len));
    let seconds = time(|| {
        #[offload(map(from: y), nowait)]
        for i in 0..len {
            let mut sum = 0.0;
            for k in 0..taps {
                sum = weights[k].mul_add(x[i + k], sum);
            }
            y[i] = sum;
        }
    });
    measured(seconds, &y)
}

/// One step towards all shortest paths.
#[offload]
fn min_plus(n: usize) -> Measured {
    let (a, mut b) = (inputs::<f32>(n * n, 0), Array::<f32>::zeros(n * n));
    let seconds = time(|| {
        #[offload(collapse(2), map(from: b), nowait)]
        for i in 0..n {
            for j in 0..n {
                b[i * n + j] = f32::INFINITY;
                for k in 0..n {
                    b[i * n + j] = b[i * n + j].min(a[i * n + k] + a[k * n + j]);
                }
            }
        }
    });
    measured(seconds, &b)
}

/// The greatest of each 2 x 2 pixels.
#[offload]
fn pooling(n: usize) -> Measured {
    let (a, half, mut b) = (inputs::<f32>(n * n, 0), n / 2, Array::zeros(n * n / 4));
    let seconds = time(|| {
        #[offload(collapse(2), map(from: b), nowait)]
        for y in 0..half {
            for x in 0..half {
                let mut greatest = f32::NEG_INFINITY;
                for v in 0..2 {
                    for u in 0..2 {
                        greatest = greatest.max(a[(2 * y + v) * n + 2 * x + u]);
                    }
                }
                b[y * half + x] = greatest;
            }
        }
    });
    measured(seconds, &b)
}

/// The edges of an image of bytes.
#[offload]
fn sobel(n: usize) -> Measured {
    let (image, mut edges) =
        (Array::from_fn(n * n, |i| (input(i) * 32.0) as u8), Array::zeros(n * n));
    let seconds = time(|| {
        #[offload(collapse(2), map(tofrom: edges), nowait)]
        for y in 1..n - 1 {
            for x in 1..n - 1 {
                let at = |v: usize, u: usize| i32::from(image[(y + v - 1) * n + x + u - 1]);
                let across =
                    at(0, 2) + 2 * at(1, 2) + at(2, 2) - at(0, 0) - 2 * at(1, 0) - at(2, 0);
                let down = at(2, 0) + 2 * at(2, 1) + at(2, 2) - at(0, 0) - 2 * at(0, 1) - at(0, 2);
                edges[y * n + x] = (across.abs() + down.abs()).min(255) as u8;
            }
        }
    });
    Measured { seconds, check: sample(n * n, |i| f64::from(edges.read(i..i + 1)[0])) }
}
