//! The panic of a `nowait` loop is never lost, whatever becomes of what the loop wrote.

use std::process::Command;
use std::sync::Barrier;

use offload::prelude::*;
use offload::tools::check_races;
use offload_tests::{assert_panics, on_copying_devices};

use crate::{add, elsewhere, sum};

on_copying_devices!(
    a_copy_carries_the_panic,
    a_drop_raises_the_panic,
    another_panic_leaves_it_for_later,
    a_collector_carries_the_panic_to_another_thread,
    a_region_copies_back_before_another_threads_panic,
    a_check_does_not_swallow_the_panic,
    the_process_fails_at_exit,
    the_diff_setting_keeps_the_panic_deferred,
);

const PANIC: &[&str] = &["divide by zero", "lost_faults.rs"];

#[offload]
fn spoil(mut cells: ViewMut<i32>) {
    #[offload(map(tofrom: cells), nowait)]
    for i in 0..cells.len() {
        cells[i] /= cells[i] - 6;
    }
}

fn spoilt() -> Array<i32> {
    let mut cells = Array::from(vec![6; 4]);
    spoil(cells.view_mut());
    cells
}

fn a_copy_carries_the_panic() {
    type Copy = fn(&Array<i32>) -> Array<i32>;
    let copies: [Copy; 2] = [Array::clone, |cells| {
        let mut copy = Array::zeros(6);
        copy.slice_mut(1..3).copy_from(cells.slice(..2));
        copy
    }];
    for copy in copies {
        let cells = spoilt();
        assert_panics(PANIC, || {
            let copy = copy(&cells);
            elsewhere(|| copy.to_vec());
            unreachable!("the copy was read");
        });
    }
    let cells = spoilt();
    assert_panics(PANIC, || elsewhere(|| cells.clone()));
}

#[offload]
fn a_drop_raises_the_panic() {
    let ends: [fn(Array<i32>); 4] = [
        drop,
        |cells| elsewhere(|| drop(cells)),
        |mut cells| cells.clear(),
        |mut cells| cells.copy_from(&[1; 4]),
    ];
    for end in ends {
        let cells = spoilt();
        assert_panics(PANIC, || end(cells));
    }
    assert_panics(PANIC, || {
        let mut scratch = vec![0; 4];
        #[offload(data, map(alloc: scratch))]
        {
            add(scratch.view_mut(), 6);
            spoil(scratch.view_mut());
        }
    });
}

fn another_panic_leaves_it_for_later() {
    assert_panics(&["of the host"], || {
        let _dropped_while_unwinding = spoilt();
        panic!("of the host");
    });
    assert_panics(PANIC, || Device::current().wait());
}

#[offload]
fn spoilt_collectors() -> (Tally<i32>, Append<i32>) {
    let (mut sums, mut list) = (Tally::zeros(1), Append::with_capacity(4));
    #[offload(map(tofrom: sums, list), nowait)]
    for i in 0..4 {
        sums.add(0, 1 / i);
        list.push(i);
    }
    (sums, list)
}

fn a_collector_carries_the_panic_to_another_thread() {
    type Need = fn(&mut Tally<i32>, &mut Append<i32>);
    let needs: [Need; 4] = [
        |sums, _| drop(sums.to_vec()),
        |sums, _| sums.clear(),
        |_, list| assert!(list.len() <= 4),
        |_, list| list.clear(),
    ];
    for need in needs {
        let (mut sums, mut list) = spoilt_collectors();
        assert_panics(PANIC, || elsewhere(|| need(&mut sums, &mut list)));
    }
}

#[offload]
fn a_region_copies_back_before_another_threads_panic() {
    let (mut bad, mut good) = (vec![6; 4], vec![6; 4]);
    assert_panics(PANIC, || {
        #[offload(data, map(tofrom: bad, good))]
        {
            add(good.view_mut(), 1);
            let view = bad.view_mut();
            elsewhere(|| spoil(view));
        }
    });
    assert_eq!(good, [7; 4]);
}

#[offload]
fn a_check_does_not_swallow_the_panic() {
    let (_cells, mut other) = (spoilt(), vec![0; 2]);
    assert_panics(PANIC, || {
        check_races(|| {
            #[offload(independent(other))]
            for i in 0..2 {
                other[i] = 1;
            }
        })
    });
}

/// What [`run_program`] runs. In the suite itself it loses nothing.
#[test]
fn program() {
    match std::env::var("LOSE_FAULT").as_deref() {
        Ok("forget") => std::mem::forget(spoilt()),
        Ok("thread") => elsewhere(|| std::mem::forget(spoilt())),
        Ok("exit") => {
            let _cells = spoilt();
            std::process::exit(0);
        }
        Ok("barrier") => {
            let (device, launched, mut cells) = (Device::current(), Barrier::new(2), None);
            std::thread::scope(|threads| {
                threads.spawn(|| {
                    let spoilt = std::panic::catch_unwind(|| device.scope(spoilt));
                    cells = spoilt.ok();
                    launched.wait();
                });
                launched.wait();
            });
            let cells = cells.expect("the panic came early");
            assert_panics(PANIC, || cells[0]);
        }
        _ => {}
    }
    assert_eq!(Device::cpu().scope(|| sum([1, 2].view())), 3);
}

/// The exit status and the standard error of `program`.
fn run_program(how: &str, settings: &[(&str, &str)]) -> (Option<i32>, String) {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "lost_faults::program", "--nocapture"])
        .env("OFFLOAD_DEVICE", Device::current().to_string())
        .env("LOSE_FAULT", how)
        .envs(settings.iter().copied())
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

fn the_process_fails_at_exit() {
    for how in ["forget", "thread", "exit"] {
        let (status, text) = run_program(how, &[("OFFLOAD_PROFILE", "1")]);
        assert_eq!(status, Some(101), "{text}");
        let parts = PANIC.iter().chain(&["nothing waited for it", "offload profile"]);
        parts.for_each(|part| assert!(text.contains(part), "`{part}` is not in: {text}"));
    }
    assert_eq!(run_program("nothing", &[]).0, Some(0));
}

fn the_diff_setting_keeps_the_panic_deferred() {
    let devices = format!("cpu,{}", Device::current());
    let (status, text) = run_program("barrier", &[("OFFLOAD_DIFF", &devices)]);
    assert!(status == Some(0) && text.contains("differences: 0"), "{text}");
}
