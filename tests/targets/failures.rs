//! Panics, which must release every thread, and what is refused at the launch.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::large;

on_every_device!(
    a_panic_anywhere_ends_an_endless_loop,
    a_dependence_for_some_value_of_a_serial_variable_is_refused,
    nowait_is_refused_if_a_method_changes_a_variable,
);

/// In round 2, iteration `bad` of the first loop or of the second fails, or else the serial code.
#[offload]
fn endless(x: &mut [usize], [first, second]: [usize; 2], rounds: usize) -> usize {
    let mut round = 0;
    #[offload(target, map(tofrom: x, round))]
    while round != rounds {
        #[offload(team)]
        for i in 0..x.len() {
            assert!(round != 2 || i != first, "the first loop, at {i}");
            x[i] += 1;
        }
        let mut sum = 0;
        #[offload(team, reduction(+: sum))]
        for i in 0..x.len() {
            sum += x[if round == 2 && i == second { x.len() } else { i }];
        }
        assert!(round != 3 && sum > 0, "the serial code");
        round += 1;
    }
    round
}

fn a_panic_anywhere_ends_an_endless_loop() {
    const NEVER: usize = usize::MAX;
    for len in [40, large()] {
        let x = &mut vec![0; len];
        assert_panics(&["the first loop, at 33", "failures.rs:"], || {
            endless(x, [33, NEVER], NEVER)
        });
        assert_panics(&["index out of bounds"], || endless(x, [NEVER, len - 1], NEVER));
        assert_panics(&["the serial code"], || endless(x, [NEVER; 2], NEVER));
        x.fill(0);
        assert_eq!(endless(x, [NEVER; 2], 3), 3);
        assert!(x.iter().all(|&cell| cell == 3));
    }
}

#[offload]
fn shift(x: &mut [u32], shifts: std::ops::Range<usize>) {
    #[offload(target, map(tofrom: x))]
    for by in shifts.start..shifts.end {
        #[offload(team)]
        for i in 0..50 {
            x[i] += x[i + by];
        }
    }
}

fn a_dependence_for_some_value_of_a_serial_variable_is_refused() {
    let mut x = vec![1; 200];
    shift(&mut x, 50..150);
    assert_panics(&["`team` loop", "`x`", "dependence"], || shift(&mut x, 49..150));
    assert_eq!((x[49], x[50]), (101, 1));
}

#[derive(Offload)]
struct Clock {
    ticks: u32,
}

#[offload]
impl Clock {
    fn tick(&mut self) {
        self.ticks += 1;
    }
}

#[offload]
fn nowait_is_refused_if_a_method_changes_a_variable() {
    let mut clock = Clock { ticks: 0 };
    assert_panics(&["`clock`", "Remove `nowait`"], || {
        #[offload(target, map(tofrom: clock), nowait)]
        {
            clock.tick();
        }
    });
}
