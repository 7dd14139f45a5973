//! Data regions that would let stale data be read.

#![allow(unused)]

use offload::prelude::*;

#[offload]
fn stale(mut a: Vec<f32>) {
    #[offload(data, map(tofrom: a))]
    {
        let first = a[0];
        a.reverse();
        println!("{a:?}");
    }
}

#[offload]
fn mapped_to(mut a: Vec<f32>) {
    #[offload(data, map(to: a))]
    {
        #[offload(map(tofrom: a))]
        for i in 0..a.len() {
            a[i] = 0.0;
        }
        let view = a.view_mut();
        #[offload(data, map(tofrom: a))]
        {}
    }
}

#[offload]
fn maps(mut a: Vec<f32>, mut b: Vec<f32>) {
    #[offload(data, map(to: a), map(from: a))]
    {}
    #[offload(data, map(to: a[..4]))]
    {
        let view = a.view();
    }
    #[offload(data, map(tofrom: a))]
    {
        #[offload(data, map(tofrom: b))]
        {
            std::mem::swap(&mut a, &mut b);
        }
    }
}

#[offload]
fn updates(mut a: Vec<f32>, b: Vec<f32>) {
    #[offload(data, map(tofrom: a))]
    {
        #[offload(update(host: b))]
        {}
        #[offload(update(host: a[..4]))]
        {}
        #[offload(update(host: a))]
        {
            a[0] = 1.0;
        }
    }
}

fn main() {}
