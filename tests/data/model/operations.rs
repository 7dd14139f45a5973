//! The operations that both kinds of buffer have through their views. Each is done to the real
//! buffers, `a` and `b`, and to the model's buffers 0 and 1.

use std::ops::Range;
use std::sync::Once;

use offload::Error;
use offload::prelude::*;
use offload_tests::assert_panics;

use super::{Buffer, Model, any_length};
use crate::elsewhere;

const INJECTED: &str = "an injected fault";

#[offload]
pub fn mix(cell: u32, other: u32, salt: u32) -> u32 {
    cell.wrapping_mul(31).wrapping_add(other) ^ salt
}

/// With `fails`, every iteration panics before it writes.
#[offload]
fn mix_views(
    mut a: ViewMut<u32>,
    b: View<u32>,
    (on_device, fails): (bool, bool),
    salt: u32,
) -> Result<(), Error> {
    #[offload(map(tofrom: a), if(on_device), nowait, fallible)]
    for i in 0..a.len() {
        let mixed = mix(a[i], b[i % b.len()], salt);
        assert!(!fails, "an injected fault");
        a[i] = mixed;
    }
    Ok(())
}

/// Reads no cell, and panics if `value` is 0.
#[offload]
fn overwrite(mut a: ViewMut<u32>, value: u32) {
    #[offload(map(from: a))]
    for i in 0..a.len() {
        assert!(value as f32 > 0.5, "an injected fault");
        a[i] = value;
    }
}

#[offload]
fn sum_into_first(mut a: ViewMut<u32>, on_device: bool) {
    #[offload(reduction(+: a[0]), if(on_device))]
    for i in 1..a.len() {
        a[0] += a[i];
    }
}

#[offload]
fn move_into_first(mut a: ViewMut<u32>, on_device: bool) {
    #[offload(reduction(+: a[0]), map(tofrom: a), if(on_device))]
    for i in 1..a.len() {
        a[0] += a[i];
        a[i] /= 2;
    }
}

#[offload]
fn parity(b: View<u32>, on_device: bool) -> u32 {
    let mut bits = 0;
    #[offload(reduction(^: bits), if(on_device))]
    for i in 0..b.len() {
        bits ^= b[i];
    }
    bits
}

/// Keeps thousands of expected panics out of the test's output.
pub fn quieten_injected_faults() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !panic.to_string().contains(INJECTED) {
                usual(panic);
            }
        }));
    });
}

/// All of `len` cells, or some of them.
fn any_part(model: &mut Model, len: usize) -> Range<usize> {
    let part = any_length(&mut model.rng).min(len);
    let start = model.rng.usize(..=len - part);
    start..start + part
}

pub fn through_views(model: &mut Model, a: ViewMut<u32>, b: View<u32>) {
    let operations =
        [on_the_host, where_the_data_is, mixing, reducing, overwriting, failing, reading_together];
    let operation = operations[model.rng.choice([0, 0, 0, 1, 1, 2, 2, 2, 3, 4, 5, 6]).unwrap()];
    match model.rng.usize(..16) {
        0 => elsewhere(|| operation(model, a, b)),
        _ => operation(model, a, b),
    }
}

fn on_the_host(model: &mut Model, mut a: ViewMut<u32>, b: View<u32>) {
    let (index, value) = (model.rng.usize(..a.len()), model.rng.u32(..));
    match model.rng.usize(..4) {
        0 => assert_eq!(a[index], model.host_reads(0)[index]),
        1 => (a.slice_mut(index..)[0], model.host_writes(0)[index]) = (value, value),
        2 => assert_eq!(b.as_slice(), model.host_reads(1)),
        _ => {
            a.update_device();
            model.device_reads(0);
        }
    }
}

fn where_the_data_is(model: &mut Model, mut a: ViewMut<u32>, b: View<u32>) {
    let (part, value) = (any_part(model, a.len()), model.rng.u32(..));
    let Buffer { on_host, on_device, .. } = model.buffers[0];
    match model.rng.usize(..4) {
        0 if !on_host => {
            a.slice_mut(part.clone()).fill(value);
            model.buffers[0].values[part].fill(value);
            model.sent += 4;
        }
        1 if !model.buffers[1].on_host && part.len() <= b.len() => {
            let from = b.len() - part.len();
            a.slice_mut(part.clone()).copy_from(b.slice(from..));
            if part.len() < a.len() {
                model.device_reads(0);
            }
            let [target, source] = &mut model.buffers;
            target.values[part].copy_from_slice(&source.values[from..]);
            (target.on_host, target.on_device) = (false, true);
        }
        2 => {
            a.write(part.start, &vec![value; part.len()]);
            model.sent += if on_device { 4 * part.len() } else { 0 };
            model.buffers[0].values[part].fill(value);
        }
        _ => {
            assert_eq!(a.read(part.clone()), model.buffers[0].values[part.clone()]);
            model.fetched += if on_host { 0 } else { 4 * part.len() };
        }
    }
}

/// A `nowait` loop, for which there may be no room.
fn mixing(model: &mut Model, mut a: ViewMut<u32>, b: View<u32>) {
    let (part, salt) = (any_part(model, a.len()), model.rng.u32(..));
    let (on_device, ballast) = (model.rng.usize(..5) != 0, model.ballast());
    let outcome = mix_views(a.slice_mut(part.clone()), b, (on_device, false), salt);
    drop(ballast);
    match outcome {
        Ok(()) => model.mixed(part, on_device, salt),
        Err(error) => {
            assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
            model.failures += 1;
            model.recover(|| [a.view(), b].iter().for_each(View::update_device));
        }
    }
}

/// A reduction into one cell, while the loop reads or writes the others.
fn reducing(model: &mut Model, mut a: ViewMut<u32>, _: View<u32>) {
    let (part, on_device, writes) = (any_part(model, a.len()), model.rng.bool(), model.rng.bool());
    [sum_into_first, move_into_first][usize::from(writes)](a.slice_mut(part.clone()), on_device);
    if part.len() == 1 {
        return;
    }
    if on_device {
        model.device_reads(0);
        model.buffers[0].on_host = false;
    } else {
        model.host_writes(0);
    }
    let (first, others) = model.buffers[0].values[part].split_first_mut().unwrap();
    for other in others {
        *first = first.wrapping_add(*other);
        *other /= 1 + u32::from(writes);
    }
}

/// All of a buffer needs no upload for this, and then keeps what it had if the loop fails.
fn overwriting(model: &mut Model, mut a: ViewMut<u32>, _: View<u32>) {
    let (part, value) = (any_part(model, a.len()), model.rng.u32(..4));
    if part.len() < a.len() {
        model.device_reads(0);
    }
    let target = &mut model.buffers[0];
    if value == 0 {
        assert_panics(&[INJECTED], || overwrite(a.slice_mut(part), value));
        target.on_host &= !target.on_device;
    } else {
        overwrite(a.slice_mut(part.clone()), value);
        target.values[part].fill(value);
        (target.on_host, target.on_device) = (false, true);
    }
}

/// A `nowait` loop panics, and that surfaces exactly once.
fn failing(model: &mut Model, mut a: ViewMut<u32>, b: View<u32>) {
    let on_device = model.rng.usize(..4) != 0;
    model.loop_changes(on_device);
    let mut fail = || mix_views(a.view_mut(), b, (on_device, true), 0).unwrap();
    if !on_device {
        return assert_panics(&[INJECTED], fail);
    }
    if model.rng.bool() {
        elsewhere(fail)
    } else {
        fail()
    }
    assert_panics(&[INJECTED], || match model.rng.usize(..5) {
        0 => Device::current().wait(),
        1 => a.update_host(),
        2 => elsewhere(|| a.update_host()),
        3 => drop(a.read(..1)),
        _ => assert_eq!(parity(a.view(), true), 0),
    });
}

/// Threads need `b` at the same time, on both sides. Each side gets it once.
fn reading_together(model: &mut Model, _: ViewMut<u32>, b: View<u32>) {
    let (device, sides) = (Device::current(), [(); 2].map(|()| model.rng.bool()));
    for on_device in sides {
        match on_device {
            true => model.device_reads(1),
            false => assert!(!model.host_reads(1).is_empty()),
        }
    }
    let expected = model.buffers[1].values.iter().fold(0, |bits, value| bits ^ value);
    let check = |on_device| assert_eq!(device.scope(|| parity(b, on_device)), expected);
    std::thread::scope(|threads| {
        threads.spawn(|| check(sides[0]));
        check(sides[1]);
    });
}
