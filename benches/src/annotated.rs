//! Each workload as a user of the library would write it.

use std::hint::black_box;

use offload::prelude::*;

use crate::{Measured, collide, input, sample, time};

#[offload]
pub(crate) fn inputs<T: Real>(len: usize, offset: usize) -> Array<T> {
    let mut values = Array::zeros(len);
    #[offload(map(tofrom: values))]
    for i in 0..len {
        values[i] = T::from_f64(input(i + offset));
    }
    values
}

pub(crate) fn measured<T: Real>(seconds: f64, output: &Array<T>) -> Measured {
    Measured { seconds, check: sample(output.len(), |i| output.read(i..i + 1)[0]) }
}

/// BabelStream's kernels.
#[offload]
pub fn stream<T: Real>(kernel: &str, len: usize) -> Measured {
    let (a, b, mut c) = (inputs::<T>(len, 0), inputs::<T>(len, 1), Array::<T>::zeros(len));
    let (scale, mut dot) = (T::from_f64(0.5), T::ZERO);
    let seconds = time(|| match kernel {
        "copy" =>
        {
            #[offload(map(tofrom: c), nowait)]
            for i in 0..len {
                c[i] = a[i];
            }
        }
        "mul" =>
        {
            #[offload(map(tofrom: c), nowait)]
            for i in 0..len {
                c[i] = scale * a[i];
            }
        }
        "add" =>
        {
            #[offload(map(tofrom: c), nowait)]
            for i in 0..len {
                c[i] = a[i] + b[i];
            }
        }
        "triad" =>
        {
            #[offload(map(tofrom: c), nowait)]
            for i in 0..len {
                c[i] = a[i] + scale * b[i];
            }
        }
        _ => {
            dot = T::ZERO;
            #[offload(reduction(+: dot))]
            for i in 0..len {
                dot += a[i] * b[i];
            }
        }
    });
    if kernel == "dot" { Measured { seconds, check: dot.to_f64() } } else { measured(seconds, &c) }
}

#[offload]
pub fn sum(len: usize) -> Measured {
    let (a, mut sum) = (inputs::<f32>(len, 0), 0.0);
    let seconds = time(|| {
        sum = 0.0;
        #[offload(reduction(+: sum))]
        for i in 0..len {
            sum += a[i];
        }
    });
    Measured { seconds, check: sum.into() }
}

#[offload]
pub fn minloc(len: usize) -> Measured {
    let (a, mut best) = (inputs::<f32>(len, 1), (0.0, 0));
    let seconds = time(|| {
        best = (f32::INFINITY, 0);
        #[offload(reduction(minloc: best))]
        for i in 0..len {
            if a[i] < best.0 {
                best = (a[i], i);
            }
        }
    });
    Measured { seconds, check: best.1 as f64 }
}

#[offload]
pub fn histogram(len: usize) -> Measured {
    let (a, mut bins) = (inputs::<f32>(len, 0), Array::<u32>::zeros(256));
    let seconds = time(|| {
        bins = Array::zeros(256);
        #[offload(reduction(+: bins), nowait)]
        for i in 0..len {
            bins[(a[i] * 256.0) as usize] += 1;
        }
    });
    Measured { seconds, check: bins[77].into() }
}

#[offload]
pub fn stencil5(side: usize) -> Measured {
    let (a, mut b) = (inputs::<f32>(side * side, 0), Array::zeros(side * side));
    let seconds = time(|| {
        #[offload(collapse(2), map(tofrom: b), nowait)]
        for y in 1..side - 1 {
            for x in 1..side - 1 {
                let i = y * side + x;
                b[i] = 0.2 * (a[i] + a[i - 1] + a[i + 1] + a[i - side] + a[i + side]);
            }
        }
    });
    measured(seconds, &b)
}

#[offload]
pub fn stencil7(side: usize) -> Measured {
    let (a, mut b) = (inputs::<f32>(side.pow(3), 0), Array::zeros(side.pow(3)));
    let seconds = time(|| {
        #[offload(collapse(3), map(tofrom: b), nowait)]
        for z in 1..side - 1 {
            for y in 1..side - 1 {
                for x in 1..side - 1 {
                    let (i, plane) = ((z * side + y) * side + x, side * side);
                    let around = a[i - 1]
                        + a[i + 1]
                        + a[i - side]
                        + a[i + side]
                        + a[i - plane]
                        + a[i + plane];
                    b[i] = 0.4 * a[i] + 0.1 * around;
                }
            }
        }
    });
    measured(seconds, &b)
}

/// Four components of each cell, stored one after another.
#[offload]
pub fn components(cells: usize) -> Measured {
    let (a, mut b) = (inputs::<f32>(4 * cells, 0), Array::zeros(4 * cells));
    let seconds = time(|| {
        #[offload(map(tofrom: b), nowait)]
        for i in 0..cells {
            let mean = 0.25 * (a[i] + a[cells + i] + a[2 * cells + i] + a[3 * cells + i]);
            for q in 0..4 {
                b[q * cells + i] = 0.5 * (a[q * cells + i] + mean);
            }
        }
    });
    measured(seconds, &b)
}

#[offload]
pub fn d3q19(side: usize) -> Measured {
    let cells = side.pow(3);
    let (old, mut new) = (inputs::<f32>(19 * cells, 0), Array::zeros(19 * cells));
    let seconds = time(|| {
        #[offload(collapse(3), map(tofrom: new), nowait)]
        for x in 0..side {
            for y in 0..side {
                for z in 0..side {
                    let f = collide(side, [x, y, z], old.as_slice());
                    for (q, f) in f.into_iter().enumerate() {
                        new[q * cells + (x * side + y) * side + z] = f;
                    }
                }
            }
        }
    });
    measured(seconds, &new)
}

#[offload]
pub fn nbody(len: usize) -> Measured {
    let bodies = Array::from_fn(len, |i| [0, 1, 2, 3].map(|part| input(4 * i + part) as f32));
    let mut pull = Array::zeros(len);
    let seconds = time(|| {
        #[offload(map(tofrom: pull), fast_math, nowait)]
        for i in 0..len {
            let ([x, y, z, _], mut a) = (bodies[i], [0.0; 3]);
            for &[bx, by, bz, mass] in bodies.iter() {
                let d = [bx - x, by - y, bz - z];
                let inverse = 1.0 / (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01).sqrt();
                let strength = mass * inverse * inverse * inverse;
                a = [a[0] + d[0] * strength, a[1] + d[1] * strength, a[2] + d[2] * strength];
            }
            pull[i] = a[0].abs() + a[1].abs() + a[2].abs();
        }
    });
    measured(seconds, &pull)
}

/// Escape times near the edge of the Mandelbrot set, in an order that keeps no neighbours together.
#[offload]
pub fn escape(len: usize) -> Measured {
    let mut steps = Array::<f32>::zeros(len);
    let seconds = time(|| {
        #[offload(map(tofrom: steps), schedule(dynamic), fast_math, nowait)]
        for i in 0..len {
            let (cx, cy) = (input(i) as f32 * 0.2 - 0.85, input(i / 1024) as f32 * 0.2 + 0.15);
            let (mut x, mut y, mut count) = (0.0, 0.0, 0);
            #[offload(refill)]
            while count < 4096 && x * x + y * y < 4.0 {
                for _ in 0..16 {
                    (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
                }
                count += 16;
            }
            steps[i] = count as f32;
        }
    });
    measured(seconds, &steps)
}

/// A `Vec` that goes to the device and comes back.
#[offload]
pub fn round_trip(len: usize) -> Measured {
    let mut values: Vec<f32> = (0..len).map(|i| input(i) as f32).collect();
    let seconds = time(|| {
        #[offload]
        for value in values.iter_mut() {
            *value = value.max(0.5);
        }
    });
    Measured { seconds, check: sample(len, |i| values[i]) }
}

/// A triad too short to share out, annotated or not.
#[offload]
pub fn short_loop(len: usize, annotated: bool) -> Measured {
    let [a, b] = [0, 1].map(|offset| Vec::from_iter((0..len).map(|i| input(i + offset))));
    let mut c = vec![0.0; len];
    let seconds = time(|| {
        let (a, b, c) = black_box((&a[..], &b[..], &mut c[..]));
        if annotated {
            #[offload(map(tofrom: c))]
            for i in 0..c.len() {
                c[i] = a[i] + 0.5 * b[i];
            }
        } else {
            for i in 0..c.len() {
                c[i] = a[i] + 0.5 * b[i];
            }
        }
    });
    Measured { seconds, check: sample(len, |i| c[i]) }
}
