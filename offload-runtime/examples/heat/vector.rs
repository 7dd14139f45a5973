//! Vector routines. They take views, so their operands stay wherever the caller has them.

use offload::prelude::*;

#[offload]
pub fn dot<T: Real, const N: usize>(x: View<T, N>, y: View<T, N>) -> T {
    let mut sum = T::ZERO;
    #[offload(reduction(+: sum))]
    for (&x, &y) in x.iter().zip(y.iter()) {
        sum += x * y;
    }
    sum
}

/// y ← a·x + b·y
#[offload]
pub fn axpby<T: Real, const N: usize>(a: T, x: View<T, N>, b: T, mut y: ViewMut<T, N>) {
    #[offload(nowait)]
    for (y, &x) in y.iter_mut().zip(x.iter()) {
        *y = a * x + b * *y;
    }
}
