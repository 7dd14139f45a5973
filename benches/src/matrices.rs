//! The everyday loops over dense and sparse matrices that only the GPU's table has.

use offload::prelude::*;

use crate::annotated::{inputs, measured};
use crate::{Measured, time};

#[offload]
pub fn column_sums(n: usize) -> Measured {
    let (a, mut sums) = (inputs::<f32>(n * n, 0), Array::zeros(n));
    let seconds = time(|| {
        #[offload(map(from: sums), nowait)]
        for j in 0..n {
            let mut sum = 0.0;
            #[offload(team, reduction(+: sum))]
            for i in 0..n {
                sum += a[i * n + j];
            }
            sums[j] = sum;
        }
    });
    measured(seconds, &sums)
}

/// The softmax of each row.
#[offload]
pub fn softmax(rows: usize, len: usize) -> Measured {
    let (a, mut b) = (inputs::<f32>(rows * len, 0), Array::zeros(rows * len));
    let seconds = time(|| {
        #[offload(map(from: b), nowait)]
        for i in 0..rows {
            let (mut most, mut sum) = (f32::NEG_INFINITY, 0.0);
            #[offload(team, reduction(max: most))]
            for j in 0..len {
                most = most.max(a[i * len + j]);
            }
            #[offload(team, reduction(+: sum))]
            for j in 0..len {
                sum += (a[i * len + j] - most).exp();
            }
            #[offload(team)]
            for j in 0..len {
                b[i * len + j] = (a[i * len + j] - most).exp() / sum;
            }
        }
    });
    measured(seconds, &b)
}

/// A sparse matrix times a vector. Its rows have 64 entries each, or else from 8 to 104, with 30,000
/// in one row of 4,096.
#[offload]
pub fn sparse(rows: usize, is_even: bool) -> Measured {
    let (mut starts, mut columns) = (vec![0u32], Vec::new());
    for i in 0..rows {
        let uneven = if i % 4096 == 0 { 30_000.min(rows / 2) } else { 8 + i % 97 };
        columns.extend((0..if is_even { 64 } else { uneven }).map(|k| ((i + k) % rows) as u32));
        starts.push(columns.len() as u32);
    }
    let (values, x) = (inputs::<f32>(columns.len(), 0), inputs::<f32>(rows, 1));
    let (starts, columns, mut y) = (Array::from(starts), Array::from(columns), Array::zeros(rows));
    let seconds = time(|| {
        #[offload(map(from: y), nowait)]
        for i in 0..rows {
            let mut sum = 0.0;
            #[offload(team, reduction(+: sum))]
            for k in starts[i] as usize..starts[i + 1] as usize {
                sum += values[k] * x[columns[k] as usize];
            }
            y[i] = sum;
        }
    });
    measured(seconds, &y)
}

/// A matrix product as three plain loops.
#[offload]
pub fn gemm(n: usize) -> Measured {
    let (a, b, mut c) = (inputs::<f32>(n * n, 0), inputs::<f32>(n * n, 1), Array::zeros(n * n));
    let seconds = time(|| {
        #[offload(collapse(2), map(from: c), nowait)]
        for i in 0..n {
            for j in 0..n {
                let mut sum = 0.0f32;
                for k in 0..n {
                    sum = a[i * n + k].mul_add(b[k * n + j], sum);
                }
                c[i * n + j] = sum;
            }
        }
    });
    measured(seconds, &c)
}
