//! Random operations on `Array`s and on a region's `Vec`s, against a model that knows each
//! buffer's values and which side holds them. Every byte that moves has to be one that it expects.

use std::mem;

use fastrand::Rng;
use offload::Error;
use offload::prelude::*;
use offload_tests::run_on;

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
        Model { rng: rng.fork(), buffers, sent: 0, fetched: 0, failures: 0 }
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

    /// Follows the loop that mixes buffer 1 into buffer 0.
    fn mixed(&mut self, outcome: Result<(), Error>, on_device: bool, salt: u32) {
        if let Err(error) = outcome {
            assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
            self.failures += 1;
            return;
        }
        if on_device {
            [0, 1].into_iter().for_each(|which| self.device_reads(which));
            self.buffers[0].on_host = false;
        } else {
            self.host_reads(1);
            self.host_writes(0);
        }
        let [target, source] = &mut self.buffers;
        for (i, cell) in target.values.iter_mut().enumerate() {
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

#[offload]
fn mix(cell: u32, other: u32, salt: u32) -> u32 {
    cell.wrapping_mul(31).wrapping_add(other) ^ salt
}

#[offload]
fn mix_views(mut a: ViewMut<u32>, b: View<u32>, on_device: bool, salt: u32) -> Result<(), Error> {
    #[offload(map(tofrom: a), if(on_device), nowait, fallible)]
    for i in 0..a.len() {
        a[i] = mix(a[i], b[i % b.len()], salt);
    }
    Ok(())
}

/// The operations that both kinds of buffer have through their views.
fn through_views(model: &mut Model, mut a: ViewMut<u32>, b: View<u32>) {
    let (index, value) = (model.rng.usize(..a.len()), model.rng.u32(..));
    let part = index..model.rng.usize(index..=a.len());
    let Buffer { on_host, on_device, .. } = model.buffers[0];
    match model.rng.usize(..12) {
        0 => assert_eq!(a[index], model.host_reads(0)[index]),
        1 => (a[index], model.host_writes(0)[index]) = (value, value),
        2 => {
            assert_eq!(a.read(part.clone()), model.buffers[0].values[part.clone()]);
            model.fetched += if on_host { 0 } else { 4 * part.len() };
        }
        3 => {
            a.write(index, &vec![value; part.len()]);
            model.sent += if on_device { 4 * part.len() } else { 0 };
            model.buffers[0].values[part].fill(value);
        }
        4 => {
            a.update_device();
            model.device_reads(0);
        }
        5 => assert_eq!(b.as_slice(), model.host_reads(1)),
        6 if on_device && !on_host => {
            a.fill(value);
            model.buffers[0].values.fill(value);
            model.sent += 4;
        }
        operation => {
            let (on_device, ballast) = (operation != 7, model.ballast());
            let outcome = mix_views(a.view_mut(), b, on_device, value);
            drop(ballast);
            if outcome.is_err() {
                model.recover(|| [a.view(), b].iter().for_each(View::update_device));
            }
            model.mixed(outcome, on_device, value);
        }
    }
}

fn with_arrays(model: &mut Model, operations: usize) {
    let [mut a, mut b] = model.buffers.clone().map(|buffer| Array::from(buffer.values));
    for _ in 0..operations {
        match model.rng.usize(..8) {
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
        match model.rng.usize(..10) {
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
                model.mixed(Ok(()), operation != 3, salt);
            }
            _ => through_views(model, a.view_mut(), b.view()),
        }
        model.check_transfers();
    }
    assert_eq!(a, model.host_reads(0));
    assert_eq!(b, model.host_reads(1));
}

fn run(operations: usize) {
    const EPISODE: usize = 250;
    let (mut rng, mut failures) = (Rng::with_seed(4), 0);
    for episode in 0..operations / EPISODE {
        let (device, mut model) =
            (Device::current().with_memory_limit(MEMORY), Model::new(&mut rng));
        device.scope(|| {
            [with_arrays, with_a_region][episode % 2](&mut model, EPISODE);
            model.check_transfers();
        });
        assert_eq!(device.stats().bytes_in_use, 0, "episode {episode} leaked");
        failures += model.failures;
    }
    assert!(failures > operations / 2000, "only {failures} allocations failed");
}

#[test]
fn emu_follows_the_model() {
    run_on("emu", || run(100_000));
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_follows_the_model() {
    run_on("cuda", || run(10_000));
}
