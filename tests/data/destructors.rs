//! The library works in the destructor of a thread-local, after those of its own have run.

use std::cell::Cell;
use std::sync::mpsc::{Sender, channel};

use offload::prelude::*;
use offload::tools::{Diff, profile, trace};
use offload_tests::{assert_panics, on_every_device};

use crate::sum;

on_every_device!(everything_works_while_a_thread_ends);

struct AtThreadEnd(Device, Sender<bool>);

impl Drop for AtThreadEnd {
    fn drop(&mut self) {
        let ended_well = std::panic::catch_unwind(|| self.0.scope(use_everything::<i64>)).is_ok();
        self.1.send(ended_well).unwrap();
    }
}

/// It is described here for the first time, once for each `T`.
#[derive(Clone, Offload)]
struct Fresh<T>(u8, T);

#[offload]
fn divide(cells: &mut Array<i32>, sums: &mut Tally<f32>, list: &mut Append<i32>, divisor: i32) {
    #[offload(map(tofrom: cells, sums, list), nowait, reproducible)]
    for i in 0..cells.len() {
        cells[i] /= divisor;
        sums.add(0, 1.0);
        list.push(cells[i]);
    }
}

fn use_everything<T: Int>() {
    assert_eq!(Array::<Fresh<T>>::zeros(1)[0].0, 0);
    let (mut sums, mut list) = (Tally::zeros(1), Append::with_capacity(9));
    let mut cells = Array::from(vec![6; 2]);
    divide(&mut cells, &mut sums, &mut list, 2);
    sums.add(0, 1.0);
    list.push(3);
    assert_eq!((sums.to_vec(), list.to_vec()), (vec![3.0], vec![3; 3]));
    let total = || assert_eq!(sum(cells.view()), 6);
    assert_eq!(profile(total).loops.len(), 1);
    Diff::between(Device::cpu(), Device::current()).run(total).assert_clean();
    trace(tempfile::NamedTempFile::new().unwrap(), total).unwrap();
    assert_panics(&["divide by zero"], || {
        divide(&mut cells, &mut sums, &mut list, 0);
        Device::current().wait();
    });
}

fn everything_works_while_a_thread_ends() {
    thread_local!(static HOOK: Cell<Option<AtThreadEnd>> = const { Cell::new(None) });
    let (device, (sender, ended_well)) = (Device::current(), channel());
    let thread = std::thread::spawn(move || {
        // Destructors run in reverse order of first use, so this one is last.
        HOOK.set(Some(AtThreadEnd(device, sender)));
        device.scope(use_everything::<u16>);
    });
    thread.join().unwrap();
    assert!(ended_well.recv().unwrap());
}
