//! Solvers of hundreds of short loops, in each form. `peers/solvers_cupy.py` has them as CUDA graphs.

use offload::prelude::*;

use crate::annotated::{inputs, measured};
use crate::{Measured, everyday, input, time};

/// The iterations of conjugate gradients.
const STEPS: usize = 200;

pub fn run(name: &str, size: usize) -> Option<Measured> {
    Some(match name {
        "cg_target" => cg(size, Cg::in_one_launch),
        "cg_nowait" => cg(size, Cg::with_resident_scalars),
        "cg_waiting" => cg(size, Cg::with_host_scalars),
        "elimination_target" => everyday::time_elimination(size, eliminate),
        "jacobi_target" => jacobi(size),
        "shortest_paths_target" => shortest_paths(size),
        "changing_trips" => changing_trips(size),
        _ => return None,
    })
}

/// A launch for each trip count up to `len`, too short to hide the host. Its peer is in `workloads.cu`.
#[offload]
fn changing_trips(len: usize) -> Measured {
    let (a, mut c) = (inputs::<f64>(len, 0), Array::zeros(len));
    let seconds = time(|| {
        for trips in 1..=len {
            #[offload(map(tofrom: c), nowait)]
            for i in 0..trips {
                c[i] = a[trips - 1 - i];
            }
        }
    });
    measured(seconds, &c)
}

/// Poisson's equation on `n` × `n` points, of which those on the edge are 0.
#[derive(Offload)]
struct Cg {
    n: usize,
    x: Array<f64>,
    r: Array<f64>,
    p: Array<f64>,
    q: Array<f64>,
    sums: Array<f64>,
}

#[offload]
fn laplacian(p: &Array<f64>, k: usize, n: usize) -> f64 {
    4.0 * p[k] - p[k - 1] - p[k + 1] - p[k - n] - p[k + n]
}

fn cg(n: usize, solve: fn(&mut Cg, f64)) -> Measured {
    let [x, r, p, q] = [(); 4].map(|()| Array::zeros(n * n));
    let mut system = Cg { n, x, r, p, q, sums: Array::zeros(2 * STEPS + 1) };
    let seconds = time(|| {
        system.start();
        solve(&mut system, ((n - 2) * (n - 2)) as f64);
    });
    measured(seconds, &system.x)
}

#[offload]
impl Cg {
    fn start(&mut self) {
        let Cg { n, x, r, p, .. } = self;
        let n = *n;
        #[offload(map(from: x, r, p), nowait)]
        for k in 0..n * n {
            let is_inside = (1..n - 1).contains(&(k / n)) && (1..n - 1).contains(&(k % n));
            let source = if is_inside { 1.0 } else { 0.0 };
            (x[k], r[k], p[k]) = (0.0, source, source);
        }
    }

    fn in_one_launch(&mut self, start: f64) {
        let Cg { n, x, r, p, q, .. } = self;
        let n = *n;
        #[offload(target, map(tofrom: x, r, p, q), nowait)]
        {
            let mut rr = start;
            for _ in 0..STEPS {
                let (mut pq, mut next) = (0.0, 0.0);
                #[offload(team, collapse(2), reduction(+: pq))]
                for j in 1..n - 1 {
                    for i in 1..n - 1 {
                        let k = j * n + i;
                        let image = laplacian(p, k, n);
                        pq += image * p[k];
                        q[k] = image;
                    }
                }
                let alpha = rr / pq;
                #[offload(team, reduction(+: next))]
                for k in 0..n * n {
                    x[k] += alpha * p[k];
                    r[k] -= alpha * q[k];
                    next += r[k] * r[k];
                }
                let beta = next / rr;
                #[offload(team)]
                for k in 0..n * n {
                    p[k] = r[k] + beta * p[k];
                }
                rr = next;
            }
        }
    }

    /// Each sum has a cell of its own, and the residual's square before an iteration comes first.
    fn with_resident_scalars(&mut self, start: f64) {
        let Cg { n, x, r, p, q, sums } = self;
        let n = *n;
        #[offload(map(from: sums), nowait)]
        for k in 0..sums.len() {
            sums[k] = if k == 0 { start } else { 0.0 };
        }
        for rr in (0..2 * STEPS).step_by(2) {
            let (pq, next) = (rr + 1, rr + 2);
            #[offload(collapse(2), map(tofrom: q), reduction(+: sums[pq]), nowait)]
            for j in 1..n - 1 {
                for i in 1..n - 1 {
                    let k = j * n + i;
                    let image = laplacian(p, k, n);
                    sums[pq] += image * p[k];
                    q[k] = image;
                }
            }
            #[offload(map(tofrom: x, r), reduction(+: sums[next]), nowait)]
            for k in 0..n * n {
                let alpha = sums[rr] / sums[pq];
                x[k] += alpha * p[k];
                r[k] -= alpha * q[k];
                sums[next] += r[k] * r[k];
            }
            #[offload(map(tofrom: p), nowait)]
            for k in 0..n * n {
                p[k] = r[k] + sums[next] / sums[rr] * p[k];
            }
        }
    }

    fn with_host_scalars(&mut self, mut rr: f64) {
        let Cg { n, x, r, p, q, .. } = self;
        let n = *n;
        for _ in 0..STEPS {
            let (mut pq, mut next) = (0.0, 0.0);
            #[offload(collapse(2), map(tofrom: q), reduction(+: pq))]
            for j in 1..n - 1 {
                for i in 1..n - 1 {
                    let k = j * n + i;
                    let image = laplacian(p, k, n);
                    pq += image * p[k];
                    q[k] = image;
                }
            }
            let alpha = rr / pq;
            #[offload(map(tofrom: x, r), reduction(+: next))]
            for k in 0..n * n {
                x[k] += alpha * p[k];
                r[k] -= alpha * q[k];
                next += r[k] * r[k];
            }
            let beta = next / rr;
            #[offload(map(tofrom: p), nowait)]
            for k in 0..n * n {
                p[k] = r[k] + beta * p[k];
            }
            rr = next;
        }
    }
}

#[offload]
fn eliminate(a: &mut Array<f64>, n: usize, scale: f64) {
    #[offload(target, map(tofrom: a), nowait)]
    for k in 0..n - 1 {
        #[offload(team, collapse(2))]
        for i in k + 1..n {
            for j in k + 1..n {
                a[i * n + j] -= a[i * n + k] * a[k * n + j] * scale;
            }
        }
    }
}

/// Sweeps until no point changes by more than 10⁻³. The check is the number of sweeps.
#[offload]
fn jacobi(n: usize) -> Measured {
    let start = inputs::<f64>(n * n, 0);
    let (mut u, mut next, mut sweeps) = (Array::zeros(n * n), Array::zeros(n * n), 0);
    let seconds = time(|| {
        u.copy_from(start.view());
        next.copy_from(start.view());
        sweeps = 0;
        #[offload(target, map(tofrom: u, next, sweeps))]
        loop {
            let mut change = 0.0f64;
            #[offload(team, collapse(2), reduction(max: change))]
            for j in 1..n - 1 {
                for i in 1..n - 1 {
                    let k = j * n + i;
                    let mean = 0.2 * (u[k] + u[k - 1] + u[k + 1] + u[k - n] + u[k + n]);
                    change = change.max((mean - u[k]).abs());
                    next[k] = mean;
                }
            }
            std::mem::swap(&mut u, &mut next);
            sweeps += 1;
            if change <= 1e-3 {
                break;
            }
        }
    });
    Measured { seconds, check: f64::from(sweeps) }
}

/// Floyd and Warshall's algorithm. Step `k` leaves row and column `k` as they are.
#[offload]
fn shortest_paths(n: usize) -> Measured {
    let edges = Array::from_fn(n * n, |k| input(k) as f32 + 0.01);
    let mut d = Array::<f32>::zeros(n * n);
    edges.update_device();
    let seconds = time(|| {
        d.copy_from(edges.view());
        #[offload(target, map(tofrom: d), nowait)]
        for k in 0..n {
            #[offload(team, collapse(2))]
            for i in 0..n {
                for j in 0..n {
                    if i != k && j != k {
                        d[i * n + j] = d[i * n + j].min(d[i * n + k] + d[k * n + j]);
                    }
                }
            }
        }
    });
    measured(seconds, &d)
}
