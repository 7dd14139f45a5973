//! Threads wait for each other only where one uses a cell that another has changed.

use offload::prelude::*;
use offload_tests::{on_copying_devices, on_every_device};

use crate::{large, numbers};

on_every_device!(loops_that_deal_cells_differently_wait);
on_copying_devices!(loops_over_the_same_cells_do_not_wait);

/// The places in a target's kernel at which all its blocks meet.
fn meetings(work: impl FnOnce()) -> usize {
    let source = offload::tools::dump(work).remove(0);
    source.rsplit("KERNEL(").next().expect("a kernel").matches("arrive(").count()
}

#[offload]
fn add(y: &mut [f64], x: &[f64]) {
    #[offload(team)]
    for (y, x) in y.iter_mut().zip(x) {
        *y += x;
    }
}

#[offload]
fn transform(x: &mut [f64], y: &mut [f64], n: usize) {
    for _ in 0..3 {
        #[offload(team, collapse(2))]
        for i in 1..n {
            for j in 1..n {
                y[i * n + j] = x[i * n + j] + 1.0;
            }
        }
        #[offload(team, collapse(2))]
        for i in 1..n {
            for j in 1..n {
                x[i * n + j] = 2.0 * y[i * n + j];
            }
        }
    }
    for _ in 0..3 {
        add(y, x);
        add(x, y);
    }
}

#[offload]
fn loops_over_the_same_cells_do_not_wait() {
    let n = large().isqrt();
    let [mut x, mut y, mut serial_x, mut serial_y] = [(); 4].map(|()| numbers(n * n));
    let meetings = meetings(|| {
        #[offload(target, map(tofrom: x, y))]
        {
            transform(&mut x, &mut y, n);
        }
    });
    transform(&mut serial_x, &mut serial_y, n);
    assert_eq!(meetings, 1);
    assert_eq!((x, y), (serial_x, serial_y));
}

/// Each loop's index looks like that of the one before.
#[offload]
fn shuffle(x: &mut [f64], y: &mut [f64]) {
    let n = x.len();
    for first in 0..40 {
        #[offload(team)]
        for i in first..n {
            x[i] += y[i] % 7.0;
        }
    }
    for _ in 0..2 {
        #[offload(team)]
        for i in 0..n {
            y[i] += x[i];
        }
        #[offload(team)]
        for i in 300..n {
            x[i] -= y[i];
        }
        add(&mut y[..n - 300], &x[300..]);
        #[offload(team)]
        for i in 0..n {
            x[i] += y[i / 2];
        }
        #[offload(team)]
        for i in 0..n / 2 {
            y[i] = x[i / 2];
        }
    }
}

#[offload]
fn loops_that_deal_cells_differently_wait() {
    let [mut x, mut y, mut serial_x, mut serial_y] = [(); 4].map(|()| numbers(large()));
    #[offload(target, map(tofrom: x, y))]
    {
        shuffle(&mut x, &mut y);
    }
    shuffle(&mut serial_x, &mut serial_y);
    assert_eq!((x, y), (serial_x, serial_y));
}
