use offload::prelude::*;
use offload_tests::assert_panics;
use rand::rngs::{SmallRng, StdRng};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, RngExt, SeedableRng};

agree_with_the_crate!(of_small_rng, of_std_rng, past_a_buffer_of_std_rng, of_slices);
offload_tests::on_every_device!(
    small_rngs_keep_their_state,
    a_captured_std_rng_is_refused,
    an_empty_range_panics
);

type Draws = ([u64; 9], [i64; 5], [f32; 3], [f64; 2], [bool; 4], ([f32; 3], (u8, bool, f64)));

#[offload]
fn draws(rng: &mut impl Rng) -> Draws {
    let unsigned = [
        rng.next_u32().into(),
        rng.next_u64(),
        rng.random::<u8>().into(),
        rng.random(),
        rng.random_range(5..u64::MAX / 3 * 2),
        rng.random_range(..10usize) as u64,
        rng.random_range(1..=1usize << 40) as u64,
        rng.random_range(0..=u8::MAX).into(),
        rng.random_range(7..3_000_000_000u32).into(),
    ];
    let signed = [
        rng.random::<i16>().into(),
        rng.random_range(-100..100i8).into(),
        rng.random_range(-3..=3).into(),
        rng.random_range(i64::MIN..=i64::MAX),
        rng.random_range(-5..i64::MAX),
    ];
    let singles = [rng.random(), rng.random_range(-1.0..0.3), rng.random_range(2.0..=2.0)];
    let doubles = [rng.random(), rng.random_range(0.1..=7.0)];
    (
        unsigned,
        signed,
        singles,
        doubles,
        [rng.random_bool(1.0), rng.random(), rng.random_bool(0.3), rng.random_ratio(2, 3)],
        (rng.random(), rng.random()),
    )
}

#[offload]
fn of_small_rng(seed: u64) -> Draws {
    draws(&mut SmallRng::seed_from_u64(seed))
}

#[offload]
fn of_std_rng(seed: u64) -> Draws {
    draws(&mut StdRng::seed_from_u64(seed))
}

#[offload]
fn past_a_buffer_of_std_rng(seed: u64) -> (u64, i32) {
    let mut rng = StdRng::seed_from_u64(3);
    for _ in 0..seed {
        rng.next_u32();
    }
    (rng.next_u64(), rng.random_range(0..2))
}

#[offload]
fn of_slices(seed: u64) -> ([usize; 30], Option<usize>, u32) {
    let (mut rng, mut deck) = (SmallRng::seed_from_u64(seed), std::array::from_fn(|card| card));
    let hand = &mut deck[..seed as usize % 31];
    hand.shuffle(&mut rng);
    let chosen = hand.choose(&mut rng).copied();
    (deck, chosen, rng.next_u32())
}

#[offload]
fn small_rngs_keep_their_state() {
    let mut generators = Vec::from_iter((0..4).map(SmallRng::seed_from_u64));
    let (mut serial, mut drawn) = (generators.clone(), [0u32; 4]);
    #[offload(map(tofrom: generators, drawn))]
    for i in 0..4 {
        drawn[i] = generators[i].random();
    }
    assert!(serial.iter_mut().map(|rng| rng.random::<u32>()).eq(drawn));
    assert_eq!(generators, serial);
}

#[offload]
fn a_captured_std_rng_is_refused() {
    let mut generators = [StdRng::seed_from_u64(1)];
    assert_panics(&["`generators` holds a `StdRng`", "SmallRng"], || {
        #[offload]
        for rng in generators.iter_mut() {
            rng.next_u32();
        }
    });
}

#[offload]
fn an_empty_range_panics() {
    let mut total = 0;
    assert_panics(&["cannot sample empty range"], || {
        #[offload(reduction(+: total))]
        for i in 0..4 {
            total += SmallRng::seed_from_u64(i).random_range(0..i);
        }
    });
}
