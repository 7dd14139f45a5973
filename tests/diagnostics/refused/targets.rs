#![allow(unused)]

use offload::prelude::*;

#[offload]
fn exits(x: &mut [f64]) -> Option<()> {
    'outer: for _ in 0..2 {
        #[offload(target, map(tofrom: x))]
        {
            if x[0] > 0.0 {
                return None;
            }
            x[1] = *x.first()?;
            while x[1] > 0.0 {
                break 'outer;
            }
            continue;
        }
    }
    Some(())
}

#[offload]
fn variables(x: &mut [f64], mut steps: u32, mut sum: f64) {
    #[offload(target)]
    while steps < 10 {
        steps += 1;
        x[0] = 1.0;
    }
    #[offload(target, map(tofrom: steps), nowait)]
    while steps < 10 {
        steps += 1;
    }
    #[offload(target, map(tofrom: sum))]
    {
        #[offload(team)]
        for i in 0..x.len() {
            sum += x[i];
        }
        let late = move || sum;
    }
}

#[offload]
fn clauses(x: &mut [f64], mut sum: f64) {
    #[offload(target, reduction(+: sum))]
    for _ in 0..10 {}
    #[offload(target)]
    for _ in 0..10 {
        #[offload(map(tofrom: x))]
        for i in 0..10 {}
    }
    #[offload(target)]
    if sum > 0.0 {}
}

fn main() {}
