//! The CPU workloads in hand-written rayon, over chunks and zipped slices so that they vectorise.

use rayon::prelude::*;

use crate::{Measured, collide, input, sample, time};

fn inputs<T: offload::Real>(len: usize, offset: usize) -> Vec<T> {
    (0..len).into_par_iter().map(|i| T::from_f64(input(i + offset))).collect()
}

fn share(len: usize) -> usize {
    len.div_ceil(4 * rayon::current_num_threads())
}

pub fn triad(len: usize) -> Measured {
    let (a, b, mut c) = (inputs::<f64>(len, 0), inputs::<f64>(len, 1), vec![0.0; len]);
    let size = share(len);
    let seconds = time(|| {
        let chunks = (c.par_chunks_mut(size), a.par_chunks(size), b.par_chunks(size));
        chunks.into_par_iter().for_each(|(c, a, b)| {
            c.iter_mut().zip(a).zip(b).for_each(|((c, a), b)| *c = a + 0.5 * b);
        });
    });
    Measured { seconds, check: sample(len, |i| c[i]) }
}

pub fn dot(len: usize) -> Measured {
    let (a, b, mut check) = (inputs::<f64>(len, 0), inputs::<f64>(len, 1), 0.0);
    let part = |(a, b): (&[f64], &[f64])| {
        let mut lanes = [0.0; 8];
        for (a, b) in a.chunks_exact(8).zip(b.chunks_exact(8)) {
            (0..8).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
        }
        lanes.iter().sum::<f64>()
    };
    let size = share(len).next_multiple_of(8);
    let seconds = time(|| check = a.par_chunks(size).zip(b.par_chunks(size)).map(part).sum());
    Measured { seconds, check }
}

pub fn stencil5(side: usize) -> Measured {
    let (a, mut b) = (inputs::<f32>(side * side, 0), vec![0.0; side * side]);
    let seconds = time(|| {
        let rows = b[side..side * (side - 1)].par_chunks_mut(side).enumerate();
        rows.with_min_len(share(side)).for_each(|(y, row)| {
            let [above, here, below] = [0, 1, 2].map(|offset| &a[(y + offset) * side..][..side]);
            let row = &mut row[..side];
            for x in 1..side - 1 {
                row[x] = 0.2 * (here[x] + here[x - 1] + here[x + 1] + above[x] + below[x]);
            }
        });
    });
    Measured { seconds, check: sample(b.len(), |i| b[i]) }
}

pub fn components(cells: usize) -> Measured {
    let (a, mut b) = (inputs::<f32>(4 * cells, 0), vec![0.0; 4 * cells]);
    let size = share(cells);
    let seconds = time(|| {
        let mut parts = b.chunks_mut(cells).map(|part| part.par_chunks_mut(size));
        let mut next = || parts.next().expect("four components");
        (next(), next(), next(), next()).into_par_iter().enumerate().for_each(|(chunk, out)| {
            let len = out.0.len();
            let [p, q, r, s] = [0, 1, 2, 3].map(|part| &a[part * cells + chunk * size..][..len]);
            let out = (out.0, &mut out.1[..len], &mut out.2[..len], &mut out.3[..len]);
            for i in 0..len {
                let mean = 0.25 * (p[i] + q[i] + r[i] + s[i]);
                (out.0[i], out.1[i]) = (0.5 * (p[i] + mean), 0.5 * (q[i] + mean));
                (out.2[i], out.3[i]) = (0.5 * (r[i] + mean), 0.5 * (s[i] + mean));
            }
        });
    });
    Measured { seconds, check: sample(b.len(), |i| b[i]) }
}

pub fn d3q19(side: usize) -> Measured {
    let (plane, cells) = (side * side, side.pow(3));
    let (old, mut new) = (inputs::<f32>(19 * cells, 0), vec![0.0; 19 * cells]);
    let seconds = time(|| {
        let mut components: Vec<_> = new.chunks_mut(cells).map(|q| q.chunks_mut(plane)).collect();
        let slab = |_| std::array::from_fn(|q| components[q].next().expect("a plane for each x"));
        let slabs: Vec<[&mut [f32]; 19]> = (0..side).map(slab).collect();
        slabs.into_par_iter().enumerate().for_each(|(x, mut slab)| {
            for y in 0..side {
                for z in 0..side {
                    let f = collide(side, [x, y, z], &old);
                    slab.iter_mut().zip(f).for_each(|(plane, f)| plane[y * side + z] = f);
                }
            }
        });
    });
    Measured { seconds, check: sample(new.len(), |i| new[i]) }
}
