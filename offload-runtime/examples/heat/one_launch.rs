//! The steps of `plate.rs` as one `target`, for a plate in one piece. Not even a dot product leaves
//! the device.

use offload::prelude::*;

use super::plate::Plate;

/// Advances by `steps` of `dt`, and returns the iterations that they took.
#[offload]
pub fn advance<T: Real>(plate: &mut Plate<T>, dt: f64, steps: usize) -> usize {
    let Plate { n, temperature, residual, image, search, .. } = plate;
    let (n, mut iterations) = (*n, 0);
    let diffusion = T::from_f64(dt * (n * n) as f64);
    #[offload(target, map(tofrom: temperature, residual, image, search, iterations))]
    for step in 1..=steps {
        let mut squared = T::ZERO;
        #[offload(team, collapse(2), reduction(+: squared))]
        for j in 1..n + 1 {
            for i in 1..n + 1 {
                let first = diffusion * laplacian(temperature, j, i);
                (residual[[j, i]], search[[j, i]]) = (first, first);
                squared += first * first;
            }
        }
        let goal = squared * T::EPSILON * T::EPSILON;
        while squared > goal {
            let (mut curvature, mut next) = (T::ZERO, T::ZERO);
            #[offload(team, collapse(2), reduction(+: curvature))]
            for j in 1..n + 1 {
                for i in 1..n + 1 {
                    let bend = T::from_f64(0.5) * diffusion * laplacian(search, j, i);
                    image[[j, i]] = search[[j, i]] - bend;
                    curvature += search[[j, i]] * image[[j, i]];
                }
            }
            let length = squared / curvature;
            #[offload(team, collapse(2), reduction(+: next))]
            for j in 1..n + 1 {
                for i in 1..n + 1 {
                    temperature[[j, i]] += length * search[[j, i]];
                    residual[[j, i]] -= length * image[[j, i]];
                    next += residual[[j, i]] * residual[[j, i]];
                }
            }
            #[offload(team, collapse(2))]
            for j in 1..n + 1 {
                for i in 1..n + 1 {
                    search[[j, i]] = residual[[j, i]] + next / squared * search[[j, i]];
                }
            }
            (squared, iterations) = (next, iterations + 1);
            assert!(iterations <= step * n * n, "conjugate gradients do not converge");
        }
    }
    iterations
}

/// h²∇²u. Beyond an edge lies the cell's own value, negated except at the top.
#[offload]
fn laplacian<T: Real>(u: &Array<T, 2>, j: usize, i: usize) -> T {
    let (n, here) = (u.shape()[0] - 2, u[[j, i]]);
    let left = if i > 1 { u[[j, i - 1]] } else { -here };
    let right = if i < n { u[[j, i + 1]] } else { -here };
    let below = if j > 1 { u[[j - 1, i]] } else { -here };
    let above = if j < n { u[[j + 1, i]] } else { here };
    left + right + below + above - T::from_f64(4.0) * here
}
