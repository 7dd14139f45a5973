//! Loops launched from several host threads at once.

use std::sync::Barrier;

use offload::prelude::*;
use offload_tests::on_every_device;

use crate::{add, assert_moves, sum};

on_every_device!(eight_threads_launch_at_once, a_scope_covers_only_its_thread);

#[offload]
fn work(thread: i32, shared: &Array<i32>) {
    let (mut own, mut plain) = (Array::zeros(100), vec![0; 100]);
    #[offload(data, map(tofrom: plain))]
    for step in 1..=100 {
        #[offload(map(tofrom: own, plain), nowait)]
        for i in 0..100 {
            own[i] += shared[i] * thread;
            plain[i] += own[i];
        }
        assert_eq!((sum(own.view()), shared[99]), (200 * thread * step, 2));
    }
    assert_eq!(plain, [10_100 * thread; 100]);
}

fn eight_threads_launch_at_once() {
    let (device, start, mut shared) = (Device::current(), Barrier::new(8), Array::zeros(100));
    add(shared.view_mut(), 2);
    assert_moves(8 * 400, 9 * 400, || {
        std::thread::scope(|threads| {
            for thread in 0..8 {
                let (start, shared) = (&start, &shared);
                threads.spawn(move || {
                    start.wait();
                    device.scope(|| work(thread, shared));
                });
            }
        });
    });
    assert_eq!(device.stats().launches, 1 + 8 * 200);
}

fn a_scope_covers_only_its_thread() {
    let outer = Device::current();
    assert_eq!(Device::cpu().scope(Device::current), Device::cpu());
    assert_eq!(Device::current(), outer);
    assert_ne!(std::thread::spawn(Device::current).join().unwrap(), outer);
}
