//! A GPU's own atomic addition takes subnormal `f32`s for zero. Rust's does not.

use offload::prelude::*;
use offload_tests::on_every_device;

on_every_device!(atomic_sums_keep_subnormals);

#[offload]
fn atomic_sums_keep_subnormals() {
    let least = f32::from_bits(1);
    // Too long for a copy in shared memory, whose additions are not the ones under test.
    let (mut cells, mut total, mut returned) =
        (vec![least; 20_000], Atomic::new(0.0f32), vec![0.0; 1]);
    let mut near_zero = Atomic::new(f32::MIN_POSITIVE + least);
    #[offload(reduction(+: cells), map(tofrom: total, near_zero, returned))]
    for i in 0..1000 {
        cells[i % 2] += least;
        total.fetch_add(least);
        if i == 0 {
            returned[i] = near_zero.fetch_add(-f32::MIN_POSITIVE);
        }
    }
    let sums =
        [cells[1], cells[2], total.load(), near_zero.load(), returned[0] - f32::MIN_POSITIVE];
    assert_eq!(sums.map(f32::to_bits), [501, 1, 1000, 1, 1]);
}
