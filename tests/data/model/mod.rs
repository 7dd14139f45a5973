//! Random operations on `Array`s and on a region's `Vec`s, against a model that knows each
//! buffer's values and which side holds them. Every byte that moves has to be one that it expects.
//!
//! `MODEL_OPERATIONS` sets how many there are, and `MODEL_SEED` which.

mod operations;

use std::mem;
use std::ops::Range;

use fastrand::Rng;
use offload::prelude::*;
use offload_tests::run_on;
use operations::{mix, quieten_injected_faults, through_views};

const LONGEST: usize = 40;
/// Room for the two buffers and a little more, so that ballast makes their allocation fail.
const MEMORY: usize = 4 * (2 * LONGEST + 4);

/// Few, because each new pair of lengths costs a proof.
fn any_length(rng: &mut Rng) -> usize {
    [1, 8, 21, LONGEST][rng.usize(..4)]
}

#[derive(Clone)]
struct Buffer {
    values: Vec<u32>,
    on_host: bool,
    on_device: bool,
}

/// Two buffers, and the transfers that they have needed.
struct Model {
    rng: Rng,
    buffers: [Buffer; 2],
    sent: usize,
    fetched: usize,
    failures: usize,
}

impl Model {
    fn new(rng: &mut Rng) -> Model {
        let buffers = [0, 1].map(|_| {
            let values = (0..any_length(rng)).map(|_| rng.u32(..)).collect();
            Buffer { values, on_host: true, on_device: false }
        });
        let before = Device::current().stats();
        let (sent, fetched) = (before.bytes_to_device as usize, before.bytes_to_host as usize);
        Model { rng: rng.fork(), buffers, sent, fetched, failures: 0 }
    }

    fn host_reads(&mut self, which: usize) -> &[u32] {
        let buffer = &mut self.buffers[which];
        if !mem::replace(&mut buffer.on_host, true) {
            self.fetched += 4 * buffer.values.len();
        }
        &buffer.values
    }

    fn host_writes(&mut self, which: usize) -> &mut Vec<u32> {
        self.host_reads(which);
        self.buffers[which].on_device = false;
        &mut self.buffers[which].values
    }

    fn device_reads(&mut self, which: usize) {
        let buffer = &mut self.buffers[which];
        if !mem::replace(&mut buffer.on_device, true) {
            self.sent += 4 * buffer.values.len();
        }
    }

    /// A loop, on the device or on the CPU, reads buffer 1 and changes buffer 0.
    fn loop_changes(&mut self, on_device: bool) {
        if on_device {
            [0, 1].into_iter().for_each(|which| self.device_reads(which));
            self.buffers[0].on_host = false;
        } else {
            self.host_reads(1);
            self.host_writes(0);
        }
    }

    /// Follows the loop that mixes buffer 1 into a part of buffer 0.
    fn mixed(&mut self, part: Range<usize>, on_device: bool, salt: u32) {
        self.loop_changes(on_device);
        let [target, source] = &mut self.buffers;
        for (i, cell) in target.values[part].iter_mut().enumerate() {
            *cell = mix(*cell, source.values[i % source.values.len()], salt);
        }
    }

    /// Takes all but a little of the device's free memory, now and then.
    fn ballast(&mut self) -> Option<Array<u8>> {
        let free = MEMORY - Device::current().stats().bytes_in_use as usize;
        let ballast = Array::zeros(free.saturating_sub(self.rng.usize(..2 * LONGEST)));
        (self.rng.usize(..4) == 0).then_some(ballast).inspect(Array::update_device)
    }

    /// A loop that fails may have sent one buffer in vain, and it keeps that copy only if the buffer
    /// had memory before. `update_device` then settles which; all else is checked to the byte.
    fn recover(&mut self, resend: impl FnOnce()) {
        resend();
        [0, 1].into_iter().for_each(|which| self.device_reads(which));
        let wasted = Device::current().stats().bytes_to_device as usize - self.sent;
        assert!(wasted == 0 || self.buffers.iter().any(|buffer| wasted == 4 * buffer.values.len()));
        self.sent += wasted;
    }

    fn check_transfers(&self) {
        let stats = Device::current().stats();
        assert_eq!(
            (stats.bytes_to_device as usize, stats.bytes_to_host as usize),
            (self.sent, self.fetched)
        );
    }
}

fn with_arrays(model: &mut Model, operations: usize) {
    let [mut a, mut b] = model.buffers.clone().map(|buffer| Array::from(buffer.values));
    for _ in 0..operations {
        match model.rng.usize(..16) {
            0 => {
                mem::swap(&mut a, &mut b);
                model.buffers.swap(0, 1);
            }
            1 => {
                let len = any_length(&mut model.rng);
                a.resize(len, 7);
                model.host_writes(0).resize(len, 7);
            }
            _ => through_views(model, a.view_mut(), b.view()),
        }
        model.check_transfers();
    }
    assert_eq!(a.into_vec(), model.host_reads(0));
    assert_eq!(b.into_vec(), model.host_reads(1));
}

#[offload]
fn with_a_region(model: &mut Model, operations: usize) {
    let [mut a, mut b] = model.buffers.clone().map(|buffer| buffer.values);
    [0, 1].into_iter().for_each(|which| model.device_reads(which));
    #[offload(data, map(tofrom: a, b))]
    for _ in 0..operations {
        let (salt, len) = (model.rng.u32(..), any_length(&mut model.rng));
        match model.rng.usize(..16) {
            0 => {
                mem::swap(&mut a, &mut b);
                model.buffers.swap(0, 1);
            }
            1 => {
                #[offload(update(host: mut a))]
                a.resize(len, 7);
                model.host_writes(0).resize(len, 7);
            }
            2 => {
                #[offload(update(host: a))]
                assert_eq!(a, model.host_reads(0));
            }
            operation @ 3..6 => {
                #[offload(map(tofrom: a), if(operation != 3))]
                for i in 0..a.len() {
                    a[i] = mix(a[i], b[i % b.len()], salt);
                }
                model.mixed(0..a.len(), operation != 3, salt);
            }
            6 => {
                let half = a.len().div_ceil(2);
                #[offload(map(tofrom: a[..half]), nowait)]
                for i in 0..half {
                    a[i] = mix(a[i], b[i % b.len()], salt);
                }
                model.mixed(0..half, true, salt);
            }
            _ => through_views(model, a.view_mut(), b.view()),
        }
        model.check_transfers();
    }
    assert_eq!(a, model.host_reads(0));
    assert_eq!(b, model.host_reads(1));
}

/// The variables are fixed-size arrays, whose cells a swap moves.
#[offload]
fn with_fixed_arrays(model: &mut Model, operations: usize) {
    model.buffers.iter_mut().for_each(|buffer| buffer.values.resize(LONGEST, 7));
    let [mut a, mut b]: [[u32; LONGEST]; 2] =
        model.buffers.clone().map(|buffer| buffer.values.try_into().unwrap());
    #[offload(data, map(tofrom: a, b))]
    for _ in 0..operations {
        let (salt, on_device) = (model.rng.u32(..), model.rng.usize(..4) != 0);
        match model.rng.usize(..12) {
            0 => {
                mem::swap(&mut a, &mut b);
                model.buffers.swap(0, 1);
            }
            1 => {
                #[offload(update(host: mut a))]
                a.reverse();
                model.host_writes(0).reverse();
            }
            2..5 => {
                #[offload(map(tofrom: a), if(on_device), nowait)]
                for i in 0..a.len() {
                    a[i] = mix(a[i], b[i], salt);
                }
                // `b` goes among the kernel's parameters, unless only the device has it.
                if !on_device {
                    model.host_reads(1);
                }
                let was_sent = mem::replace(&mut model.buffers[1].on_device, true);
                model.mixed(0..LONGEST, on_device, salt);
                model.buffers[1].on_device = was_sent;
            }
            _ => through_views(model, a.view_mut(), b.view()),
        }
        model.check_transfers();
    }
    assert_eq!(a, model.host_reads(0));
    assert_eq!(b, model.host_reads(1));
}

/// The region has only a section of `a`, and the model's first buffer is that.
#[offload]
fn with_a_section(model: &mut Model, operations: usize) {
    let [section, b] = model.buffers.clone().map(|buffer| buffer.values);
    let (mut a, end) = ([&[5, 6], &section[..], &[7]].concat(), 2 + section.len());
    #[offload(data, map(tofrom: a[2..end]), map(to: b))]
    for _ in 0..operations {
        let (salt, on_device) = (model.rng.u32(..), model.rng.usize(..4) != 0);
        match model.rng.usize(..5) {
            0 => {
                #[offload(update(host: a))]
                assert_eq!(&a[2..end], model.host_reads(0));
            }
            1 => {
                #[offload(update(host: mut a))]
                a[2..end].reverse();
                model.host_writes(0).reverse();
            }
            operation => {
                let start = if operation == 2 { (2 + end) / 2 } else { 2 };
                #[offload(map(tofrom: a[start..end]), if(on_device), nowait)]
                for i in start..end {
                    a[i] = mix(a[i], b[(i - start) % b.len()], salt);
                }
                model.mixed(start - 2..end - 2, on_device, salt);
            }
        }
        model.check_transfers();
    }
    assert_eq!(a, [&[5, 6], model.host_reads(0), &[7]].concat());
}

fn run(usual_operations: usize) {
    const EPISODE: usize = 250;
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<usize>().expect(name));
    let operations = setting("MODEL_OPERATIONS").unwrap_or(usual_operations);
    let (mut rng, mut failures) = (Rng::with_seed(setting("MODEL_SEED").unwrap_or(4) as u64), 0);
    let device = Device::current().with_memory_limit(MEMORY);
    quieten_injected_faults();
    for episode in 0..operations / EPISODE {
        device.scope(|| {
            let mut model = Model::new(&mut rng);
            let episodes = [
                with_arrays,
                with_a_region,
                with_arrays,
                with_a_region,
                with_a_section,
                with_fixed_arrays,
            ];
            episodes[episode % episodes.len()](&mut model, EPISODE);
            model.check_transfers();
            device.wait();
            failures += model.failures;
        });
        assert_eq!(device.stats().bytes_in_use, 0, "episode {episode} leaked");
    }
    assert!(failures > operations / 10_000, "only {failures} allocations failed");
}

#[test]
fn emu_follows_the_model() {
    run_on("emu", || run(50_000));
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_follows_the_model() {
    run_on("cuda", || run(10_000));
}
