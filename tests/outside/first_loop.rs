//! A user's first program, which scripts/check-packages builds outside the checkout.

#![forbid(unsafe_code)]

use offload::prelude::*;

#[derive(Offload)]
struct Spring {
    stiffness: f64,
    stretch: Vec<f64>,
}

#[offload::offload]
fn energy(stiffness: f64, stretch: f64) -> f64 {
    0.5 * stiffness * stretch * stretch
}

#[offload]
fn main() {
    let mut spring = Spring { stiffness: 2.0, stretch: vec![0.0; 100] };
    let mut total = 0.0;
    #[offload(data, map(tofrom: spring))]
    for step in 1..=3 {
        #[offload(map(tofrom: spring.stretch), reduction(+: total))]
        for i in 0..spring.stretch.len() {
            spring.stretch[i] += 1.0;
            total += energy(spring.stiffness, spring.stretch[i]);
        }
        #[offload(update(host: spring))]
        {
            assert_eq!(spring.stretch[99], f64::from(step));
        }
    }
    println!("{total} on {}", Device::current());
}
