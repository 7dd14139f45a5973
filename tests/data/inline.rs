//! The fixed-size arrays in a struct stay on the device, also where a loop uses the whole struct.

use std::mem;

use offload::prelude::*;
use offload_tests::on_every_device;

use crate::assert_moves;

on_every_device!(
    a_method_reads_arrays_where_they_are,
    a_target_writes_arrays_through_methods,
    arrays_stay_in_tuples_enums_and_boxes,
    an_enum_may_lose_its_array,
    structs_swap_with_their_arrays,
    a_swap_may_hand_an_array_to_the_host,
    a_struct_that_is_used_whole_is_current,
    a_table_stays_while_a_field_beside_it_changes,
    atomics_stay_too,
    a_shared_atomic_may_change_at_any_time,
    random_steps_agree_with_the_host,
    the_diff_sees_arrays_that_are_apart,
);

const N: usize = 1500;
const BYTES: usize = 4 * N;

#[derive(Clone, Copy, Offload)]
struct Rod {
    gain: i32,
    bias: [i32; 2],
    heat: [i32; N],
    next: [i32; N],
}

#[offload]
impl Rod {
    fn new(heat: i32) -> Rod {
        Rod { gain: 1, bias: [0; 2], heat: [heat; N], next: [0; N] }
    }

    fn at(&self, i: usize) -> i32 {
        self.gain * self.heat[i] + self.bias[i % 2]
    }

    fn by_value(self, i: usize) -> i32 {
        self.at(i)
    }

    fn step(&mut self) {
        #[offload(team)]
        for i in 0..N {
            self.next[i] = self.heat[N - 1 - i] + self.gain;
        }
        mem::swap(&mut self.heat, &mut self.next);
        self.gain += 1;
    }
}

#[offload]
fn a_method_reads_arrays_where_they_are() {
    let (mut rod, mut total) = (Rod::new(1), 0);
    // Each array goes once, and `heat` again after the host has changed it.
    assert_moves(3 * BYTES + 8, 2 * BYTES + 8, || {
        #[offload(data, map(tofrom: rod))]
        for step in 0..4 {
            #[offload(map(tofrom: rod.heat), nowait)]
            for i in 0..N {
                rod.heat[i] += 1;
            }
            #[offload(map(tofrom: rod.bias), nowait)]
            for i in 0..2 {
                rod.bias[i] += 10;
            }
            #[offload(reduction(+: total))]
            for i in 0..2 {
                total += rod.at(i) + rod.by_value(i);
            }
            rod.gain += 1;
            if step == 1 {
                #[offload(update(host: mut rod.heat))]
                rod.heat.fill(100);
            }
        }
    });
    assert_eq!(total, 4 * (2 + 2 * 3 + 3 * 101 + 4 * 102 + 100));
    assert_eq!((rod.heat, rod.bias), ([102; N], [40; 2]));
}

#[offload]
fn a_target_writes_arrays_through_methods() {
    let mut rod = Rod::new(0);
    assert_moves(2 * BYTES, 2 * BYTES, || {
        #[offload(data, map(tofrom: rod))]
        for _ in 0..3 {
            #[offload(target, map(tofrom: rod))]
            for _ in 0..2 {
                rod.step();
            }
            rod.gain += 10;
        }
    });
    assert_eq!((rod.heat, rod.next[0], rod.gain), ([1 + 2 + 13 + 14 + 25 + 26; N], 55, 37));
}

#[derive(Clone, Copy, Offload)]
#[allow(clippy::large_enum_variant)]
enum Source {
    Flat(i32),
    Tabulated { scale: i32, cells: [i32; N] },
}

#[derive(Offload)]
struct Plant {
    pair: (u8, [i32; N]),
    sources: (Source, Source),
    maybe: Option<[i32; N]>,
    absent: Option<[i32; N]>,
    boxed: Box<Rod>,
}

#[offload]
impl Source {
    fn at(&self, i: usize) -> i32 {
        match self {
            Source::Flat(value) => *value,
            Source::Tabulated { scale, cells } => scale * cells[i],
        }
    }
}

#[offload]
impl Plant {
    fn at(&self, i: usize) -> i32 {
        let optional = self.maybe.map_or(0, |cells| cells[i])
            + self.absent.as_ref().map_or(0, |cells| cells[i]);
        self.pair.1[i] + self.sources.0.at(i) + self.sources.1.at(i) + optional + self.boxed.heat[i]
    }

    fn double(&mut self) {
        #[offload(team)]
        for i in 0..N {
            self.pair.1[i] *= 2;
            self.boxed.heat[i] *= 2;
        }
        if let (Some(maybe), Source::Tabulated { cells, .. }) =
            (&mut self.maybe, &mut self.sources.0)
        {
            #[offload(team)]
            for i in 0..N {
                (maybe[i], cells[i]) = (2 * maybe[i], 2 * cells[i]);
            }
        }
    }
}

#[offload]
fn arrays_stay_in_tuples_enums_and_boxes() {
    let mut plant = Plant {
        pair: (0, [1; N]),
        sources: (Source::Tabulated { scale: 10, cells: [1; N] }, Source::Flat(1)),
        maybe: Some([100; N]),
        absent: None,
        boxed: Box::new(Rod::new(1000)),
    };
    let (mut total, device) = (0, Device::current());
    let mut after_each = Vec::new();
    #[offload(data, map(tofrom: plant))]
    for _ in 0..3 {
        #[offload(target, map(tofrom: plant))]
        {
            plant.double();
        }
        #[offload(reduction(+: total))]
        for i in 0..N {
            total += plant.at(i);
        }
        let stats = device.stats();
        after_each.push((stats.bytes_to_device, stats.bytes_to_host, stats.bytes_in_use));
    }
    assert_eq!(after_each[0], after_each[2]);
    assert_eq!(total, N as i32 * (3 + (2 + 4 + 8) * 1111));
    assert_eq!(plant.at(N - 1), 8889);
}

#[offload]
fn an_enum_may_lose_its_array() {
    let (mut source, mut other) = (Source::Tabulated { scale: 1, cells: [1; N] }, Source::Flat(7));
    let (start, mut seen) = (source, Vec::new());
    #[offload(data, map(tofrom: source, other))]
    for step in 0..6 {
        #[offload(target, map(tofrom: source))]
        {
            if let Source::Tabulated { cells, .. } = &mut source {
                cells[5] += 1;
            }
        }
        if step < 2 {
            mem::swap(&mut source, &mut other);
        } else if step < 4 {
            #[offload(target, map(tofrom: source))]
            {
                source = if step == 2 { Source::Flat(source.at(5)) } else { start };
            }
        }
        #[offload(update(device: source))]
        {}
        let mut total = 0;
        #[offload(reduction(+: total))]
        for i in 5..6 {
            total += 100 * source.at(i) + other.at(i);
        }
        seen.push(total);
    }
    assert_eq!((seen, source.at(5)), (vec![702, 207, 307, 107, 207, 307], 3));
}

#[derive(Offload)]
struct Layer {
    fixed: [i32; N],
    grown: Vec<i32>,
}

#[offload]
fn structs_swap_with_their_arrays() {
    let layer = |value| Layer { fixed: [value; N], grown: vec![value; N] };
    let (mut old, mut new) = (layer(1), layer(0));
    assert_moves(4 * BYTES, 4 * BYTES, || {
        #[offload(data, map(tofrom: old, new))]
        for _ in 0..3 {
            #[offload(map(tofrom: new), nowait)]
            for i in 0..N {
                new.fixed[i] = old.fixed[i] + old.grown[i];
                new.grown[i] = 10 * old.grown[i];
            }
            mem::swap(&mut old, &mut new);
        }
    });
    assert_eq!((old.fixed, old.grown[0], new.fixed, new.grown[0]), ([112; N], 1000, [12; N], 100));
}

#[offload]
fn a_swap_may_hand_an_array_to_the_host() {
    let (mut first, mut second, mut third) = (Rod::new(1), Rod::new(10), Rod::new(100));
    let (mut kept, mut shown, mut seen) = (&mut first, &mut second, Vec::new());
    #[offload(data, map(tofrom: kept, shown, third))]
    for step in 0..4 {
        #[offload(map(tofrom: kept.heat, shown.heat, third.heat))]
        for i in 0..N {
            (kept.heat[i], shown.heat[i]) = (kept.heat[i] + 1, shown.heat[i] + 1);
            third.heat[i] += 1;
        }
        match step {
            0 | 1 => mem::swap(&mut kept, &mut shown),
            2 => mem::swap(kept, shown),
            _ => mem::swap(shown, &mut third),
        }
        seen.push(shown.heat[0]);
    }
    assert_eq!(seen, [2, 12, 4, 104]);
    assert_eq!((first.heat[0], second.heat[0], third.heat[0]), (14, 104, 5));
}

#[offload]
fn a_struct_that_is_used_whole_is_current() {
    let (mut pair, mut total) = ((Rod::new(1), Rod::new(10)), 0);
    #[offload(data, map(tofrom: pair))]
    for _ in 0..2 {
        #[offload(map(tofrom: pair))]
        for i in 0..N {
            pair.0.heat[i] += 1;
        }
        #[offload(reduction(+: total))]
        for i in 0..2 {
            let rod = if i == 0 { &pair.0 } else { &pair.1 };
            total += rod.at(i);
        }
        #[offload(target, map(tofrom: pair))]
        {
            let rod = if total > 0 { &mut pair.0 } else { &mut pair.1 };
            rod.heat[0] += 100;
        }
    }
    assert_eq!((total, pair.0.heat[0], pair.0.heat[1]), (2 + 103 + 20, 203, 3));
}

#[offload]
fn a_table_stays_while_a_field_beside_it_changes() {
    let (mut rod, mut y) = (Rod::new(1), Array::<i32>::zeros(2));
    assert_moves(2 * BYTES, 0, || {
        for step in 0..4 {
            (rod.gain, rod.heat[1]) = (step, step / 2);
            #[offload(map(tofrom: y), nowait)]
            for i in 0..2 {
                y[i] += rod.at(i);
            }
        }
    });
    assert_eq!(y.as_slice(), [6, 5]);
}

#[derive(Offload)]
struct Counter {
    step: u32,
    hits: Atomic<u32>,
}

#[offload]
impl Counter {
    fn hit(&self) {
        self.hits.fetch_add(self.step);
    }
}

#[offload]
fn atomics_stay_too() {
    let (mut counter, mut total) = (Counter { step: 1, hits: Atomic::new(0) }, Atomic::new(0));
    // `total` goes again after the host has had it.
    assert_moves(12, 12, || {
        #[offload(data, map(tofrom: counter, total))]
        for round in 0..4 {
            #[offload(map(tofrom: counter), nowait)]
            for _ in 0..10 {
                counter.hit();
            }
            #[offload(map(tofrom: total), nowait)]
            for _ in 0..2 {
                total.fetch_add(counter.hits.load());
            }
            counter.step += 1;
            if round == 1 {
                #[offload(update(host: total))]
                assert_eq!(total.swap(1), 2 * (10 + 30));
            }
        }
    });
    assert_eq!((counter.hits.load(), total.load()), (100, 1 + 2 * (60 + 100)));
}

#[derive(Offload)]
struct Watcher<'a> {
    flags: &'a [Atomic<u32>],
    counter: &'a Counter,
    seen: Vec<u32>,
}

#[offload]
fn a_shared_atomic_may_change_at_any_time() {
    let (flags, counter) = (vec![Atomic::new(0)], Counter { step: 10, hits: Atomic::new(0) });
    let mut watcher = Watcher { flags: &flags, counter: &counter, seen: vec![0; 3] };
    #[offload(data, map(tofrom: watcher))]
    for round in 0..3 {
        #[offload(update(device: watcher))]
        {}
        flags[0].fetch_add(1);
        counter.hit();
        #[offload(map(tofrom: watcher.seen))]
        for i in round..round + 1 {
            watcher.seen[i] = watcher.flags[0].load() + watcher.counter.hits.load();
        }
    }
    assert_eq!(watcher.seen, [11, 22, 33]);
}

#[derive(Clone, PartialEq, Debug, Offload)]
struct Mixer {
    salt: u32,
    near: [u32; 2],
    maybe: Option<[u32; 2]>,
    far: Box<(u32, [u32; 2])>,
}

#[offload]
impl Mixer {
    fn digest(&self, i: usize) -> u32 {
        let optional = if let Some(cells) = &self.maybe { cells[i] } else { 1 };
        (self.near[i].rotate_left(3) ^ self.far.1[i] ^ optional).wrapping_mul(77) ^ self.salt
    }

    fn stir(&mut self, choice: usize, value: u32) {
        match (choice, &mut self.maybe) {
            (0, _) => self.far.1[1] ^= value,
            (_, Some(cells)) => cells[0] ^= value,
            _ => {}
        }
    }

    fn toggle(&mut self) {
        self.maybe = if self.maybe.is_some() { None } else { Some(self.near) };
    }
}

/// Random steps, with the directives or without.
macro_rules! mixers {
    ($(#[$function:meta])? fn $name:ident; $($offload:ident)?) => {
        $(#[$function])?
        fn $name(mut a: Mixer, mut b: Mixer, seed: u64) -> (Mixer, Mixer) {
            let mut rng = fastrand::Rng::with_seed(seed);
            $(#[$offload(data, map(tofrom: a, b))])?
            for _ in 0..200 {
                let (_on_device, choice) = (rng.usize(..4) != 0, rng.usize(..2));
                match rng.usize(..11) {
                    0 | 1 => {
                        $(#[$offload(map(tofrom: a.near), if(_on_device), nowait)])?
                        for i in 0..2 {
                            a.near[i] ^= b.digest(i);
                        }
                    }
                    2 | 3 => {
                        $(#[$offload(target, map(tofrom: a), if(_on_device))])?
                        {
                            a.stir(choice, b.digest(0));
                        }
                    }
                    4 => {
                        $(#[$offload(target, map(tofrom: a), if(_on_device))])?
                        {
                            a.toggle();
                        }
                    }
                    5 => mem::swap(&mut a, &mut b),
                    6 => mem::swap(&mut a.far, &mut b.far),
                    7 => mem::swap(&mut a.maybe, &mut b.maybe),
                    8 => {
                        $(#[$offload(update(host: mut b))])?
                        b.stir(choice, 5);
                    }
                    9 => {
                        $(#[$offload(target, map(tofrom: a, b), if(_on_device))])?
                        {
                            mem::swap(&mut a, &mut b);
                        }
                    }
                    _ => {
                        $(#[$offload(reduction(^: b.near[choice]), if(_on_device))])?
                        for i in 0..2 {
                            b.near[choice] ^= a.digest(i);
                        }
                        a.salt += 1;
                    }
                }
            }
            (a, b)
        }
    };
}
mixers!(#[offload] fn mix; offload);
mixers!(fn mix_on_host;);

fn mixer(salt: u32) -> Mixer {
    Mixer { salt, near: [1, salt], maybe: Some([salt, 2]), far: Box::new((0, [3, 4])) }
}

fn random_steps_agree_with_the_host() {
    for seed in 0..20 {
        assert_eq!(mix(mixer(7), mixer(9), seed), mix_on_host(mixer(7), mixer(9), seed), "{seed}");
    }
}

fn the_diff_sees_arrays_that_are_apart() {
    let mut mixed = None;
    let diff = offload::tools::Diff::between(Device::emu().unwrap(), Device::current());
    diff.run(|| mixed = Some(mix(mixer(7), mixer(9), 1))).assert_clean();
    assert_eq!(mixed, Some(mix_on_host(mixer(7), mixer(9), 1)));
}
