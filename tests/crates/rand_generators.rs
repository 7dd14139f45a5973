use offload::prelude::*;
use offload_tests::assert_panics;
use rand::distr::{Bernoulli, Distribution, Open01, OpenClosed01, StandardUniform, Uniform};
use rand::rngs::{SmallRng, StdRng, Xoshiro256PlusPlus};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, RngExt, SeedableRng};

agree_with_the_crate!(
    of_small_rng,
    of_std_rng,
    past_a_buffer_of_std_rng,
    of_slices,
    of_children,
    of_distributions
);
offload_tests::on_every_device!(
    small_rngs_keep_their_state,
    a_captured_std_rng_is_refused,
    an_empty_range_panics,
    another_generator_is_refused,
    distributions_come_from_the_host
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
fn of_children(seed: u64) -> [u64; 3] {
    let mut first = StdRng::from_rng(&mut SmallRng::seed_from_u64(seed));
    first.next_u32();
    let mut second = SmallRng::from_rng(&mut first);
    let mut third = Xoshiro256PlusPlus::from_rng(&mut second);
    [first.next_u64(), second.next_u64(), third.next_u64()]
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

#[offload]
#[allow(clippy::type_complexity)]
fn of_distributions(
    seed: u64,
) -> ([f64; 4], [f32; 2], (i8, u64, [usize; 2]), bool, [bool; 4], u32) {
    let (mut rng, [a, b]) =
        (Xoshiro256PlusPlus::seed_from_u64(seed), crate::numbers::<f64, 2>(seed));
    let between = Uniform::new_inclusive(a.min(b), a.max(b)).unwrap();
    let doubles = [
        between.sample(&mut rng),
        rng.sample(Open01),
        rng.sample(OpenClosed01),
        rng.sample(StandardUniform),
    ];
    let singles = [rng.sample(Uniform::new(0.1, 7.3).unwrap()), Open01.sample(&mut rng)];
    let integers = (
        rng.sample(Uniform::new_inclusive(i8::MIN, seed as i8).unwrap()),
        rng.sample(Uniform::new(seed, u64::MAX / 3 * 2).unwrap()),
        [3_000_000_000, 1 << 40].map(|end| rng.sample(Uniform::new(5, end).unwrap())),
    );
    let coin = Bernoulli::new(a / 2.0).is_ok_and(|coin| coin.sample(&mut rng));
    let are_valid = [
        Uniform::new(a, b).is_ok(),
        Uniform::new(0, seed % 2).is_ok(),
        Uniform::new(a, 1.0 / b)
            .is_err_and(|error| error == rand::distr::uniform::Error::NonFinite),
        Bernoulli::new(b).is_ok(),
    ];
    (doubles, singles, integers, coin, are_valid, rng.next_u32())
}

#[derive(Offload)]
struct Dice {
    floats: (Uniform<f32>, Uniform<f64>),
    integers: (Uniform<i16>, Uniform<u32>, Uniform<i64>, [Uniform<usize>; 2]),
    coin: Bernoulli,
}

#[offload]
impl Dice {
    fn roll(&self, seed: u64) -> (f32, f64, i16, u32, i64, [usize; 2], bool) {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let Dice { floats: (a, b), integers: (c, d, e, f), coin } = self;
        let sizes = f.map(|one| one.sample(rng));
        (
            a.sample(rng),
            rng.sample(b),
            c.sample(rng),
            d.sample(rng),
            e.sample(rng),
            sizes,
            coin.sample(rng),
        )
    }
}

#[offload]
fn distributions_come_from_the_host() {
    let dice = Dice {
        floats: (Uniform::new(-1.0, 0.3).unwrap(), Uniform::new_inclusive(2.0, 9.0).unwrap()),
        integers: (
            Uniform::new(-300, 700).unwrap(),
            Uniform::new(9, 3_000_000_000).unwrap(),
            Uniform::new(-5, i64::MAX).unwrap(),
            [3_000_000_000, 3 << 62].map(|end| Uniform::new(7, end).unwrap()),
        ),
        coin: Bernoulli::new(0.4).unwrap(),
    };
    let mut rolls = [dice.roll(99); 50];
    #[offload]
    for (seed, roll) in rolls.iter_mut().enumerate() {
        *roll = dice.roll(seed as u64);
    }
    assert_eq!(rolls, std::array::from_fn(|seed| dice.roll(seed as u64)));
}

#[derive(Offload)]
struct Counting(u64);

impl rand::TryRng for Counting {
    type Error = std::convert::Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        self.try_next_u64().map(|word| word as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        self.0 += 1;
        Ok(self.0)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Self::Error> {
        bytes.fill(0);
        Ok(())
    }
}

#[offload]
fn another_generator_is_refused() {
    let (mut drawn, line) = ([0.0f32; 4], format!("rand_generators.rs:{}:", line!() + 4));
    assert_panics(&["cannot offload", "`Counting` is no generator", "`SmallRng`", &line], || {
        #[offload(map(tofrom: drawn))]
        for i in 0..4 {
            drawn[i] = if i < 4 { 1.0 } else { Counting(0).random() };
        }
    });
    assert_eq!(drawn, [0.0; 4]);
}
