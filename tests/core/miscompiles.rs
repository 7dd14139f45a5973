//! Code that NVRTC gets wrong, unless it is printed with care.

use offload::prelude::*;
use offload_tests::on_every_device;

on_every_device!(a_counter_moves_away_from_its_bound, a_choice_keeps_the_sign_of_zero);

/// NVRTC miscounts each of these loops if it can see how the two sides are related.
#[offload]
fn moving_away(from: u64, steps: u64) -> [u64; 4] {
    let (mut up, mut down, mut signed, mut sum) = (from, from, from as i32, 0);
    while up >= from && up < from + steps {
        up += 1;
    }
    while down <= from && down != from - steps {
        down = down.wrapping_sub(1);
    }
    for _ in 0..steps {
        if signed < from as i32 {
            break;
        }
        signed = signed.wrapping_add(2);
    }
    for step in 0..steps {
        sum = from + step;
    }
    [up, down, signed as u64, sum]
}

#[offload]
fn a_counter_moves_away_from_its_bound() {
    let (inputs, mut ends) = ([(9, 0), (9, 1), (100, 7), (50, 50)], [[0; 4]; 4]);
    #[offload(map(from: ends))]
    for i in 0..inputs.len() {
        ends[i] = moving_away(inputs[i].0, inputs[i].1);
    }
    assert_eq!(ends, inputs.map(|(from, steps)| moving_away(from, steps)));
}

#[offload]
fn choices(x: f32) -> [u64; 4] {
    let (wide, zero) = (f64::from(x), 0.0f32);
    let below = if x < 0.0 { x } else { 0.0 };
    let above = if wide > -0.0 { wide } else { -0.0 };
    let at_most = if zero > x { x } else { zero };
    let narrow = [below, at_most, zero.clamp(-1.0, x)].map(|value| value.to_bits().into());
    [narrow[0], narrow[1], narrow[2], above.to_bits()]
}

#[offload]
fn a_choice_keeps_the_sign_of_zero() {
    let (inputs, mut bits) = ([0.0, -0.0, 0.5, -0.5], [[0; 4]; 4]);
    #[offload(map(from: bits))]
    for i in 0..inputs.len() {
        bits[i] = choices(inputs[i]);
    }
    assert_eq!(bits, inputs.map(choices));
}
