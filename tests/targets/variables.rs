//! Serial code in a target: it happens once, and in order with the `team` loops.

use offload::prelude::*;
use offload_tests::{bytes_moved, on_every_device};

use crate::{large, numbers};

on_every_device!(
    plain_variables_of_any_type_come_back,
    serial_effects_happen_once,
    an_array_of_the_body_is_shared_by_the_device,
    a_large_state_is_reduced,
    nowait_leaves_everything_on_the_device,
);

#[derive(Clone, Copy, PartialEq, Debug, Offload)]
enum Outcome {
    Running,
    Found { at: usize },
}

#[offload]
fn search(x: &[f64], total: &mut f64, history: &mut [f64; 3]) -> Outcome {
    let (mut outcome, mut at) = (Outcome::Running, 0);
    #[offload(target, map(tofrom: outcome, at, total, history))]
    'search: loop {
        *total += x[at];
        history[at % 3] = *total;
        for limit in [100.0, 10.0] {
            if x[at] > limit {
                outcome = Outcome::Found { at };
                break 'search;
            }
        }
        at += 1;
    }
    outcome
}

fn plain_variables_of_any_type_come_back() {
    let (mut total, mut history) = (0.5, [0.0; 3]);
    let outcome = search(&[1.0, 2.0, 3.0, 11.0, 12.0], &mut total, &mut history);
    assert_eq!((outcome, total, history), (Outcome::Found { at: 3 }, 17.5, [17.5, 3.5, 6.5]));
}

#[offload]
fn serial_effects_happen_once() {
    let len = large();
    let (mut x, mut tickets, mut log) = (vec![0; len], Atomic::new(5usize), vec![0; 4]);
    #[offload(target, map(tofrom: x, tickets, log))]
    for round in 0..4 {
        let ticket = tickets.fetch_add(1);
        x[len - 1] += 1;
        let last = x[len - 1];
        #[offload(team)]
        for i in 0..len {
            x[i] += ticket + last;
            if i.is_multiple_of(100) {
                tickets.fetch_add(1);
            }
        }
        log[round] += x[len / 2];
    }
    let (mut ticket, mut last, mut middle) = (5, 0, 0);
    for round in 0..4 {
        middle += ticket + last + 1;
        last += 1 + ticket + last + 1;
        ticket += 1 + len.div_ceil(100);
        assert_eq!(log[round], middle);
    }
    assert_eq!((tickets.load(), x[0], x[len - 1]), (ticket, middle, last));
}

#[offload]
fn an_array_of_the_body_is_shared_by_the_device() {
    let mut total = 0;
    #[offload(target, map(tofrom: total))]
    for round in 0..3 {
        let mut cells = [round; 20_000];
        #[offload(team)]
        for i in 0..10_000 {
            cells[i] += i + cells[19_999 - i];
        }
        #[offload(team, reduction(+: total))]
        for i in 0..20_000 {
            total += cells[19_999 - i];
        }
    }
    assert_eq!(total, 3 * (0..10_000).sum::<usize>() + 3 * 30_000);
}

#[offload]
fn a_large_state_is_reduced() {
    let (x, mut counts, mut least) = (numbers(large()), [1u32; 23], (f64::MAX, 0));
    #[offload(target, map(tofrom: counts, least))]
    for _ in 0..2 {
        #[offload(team, reduction(+: counts), reduction(minloc: least))]
        for i in 1..x.len() {
            counts[(x[i] + 11.0) as usize] += 1;
            if x[i] < least.0 {
                least = (x[i], i);
            }
        }
    }
    let count = |bin: usize| x[1..].iter().filter(|&&value| value + 11.0 == bin as f64).count();
    assert_eq!(
        (counts, least),
        (std::array::from_fn(|bin| 1 + 2 * count(bin) as u32), (-11.0, 23))
    );
}

#[offload]
fn accumulate(x: &mut Array<f64>, sums: &mut Array<f64>) {
    #[offload(target, map(tofrom: x, sums), nowait)]
    for k in 0..sums.len() {
        #[offload(team, reduction(+: sums[k]))]
        for i in 0..x.len() {
            x[i] += 1.0;
            sums[k] += x[i];
        }
    }
}

fn nowait_leaves_everything_on_the_device() {
    let (mut x, mut sums) = (Array::<f64>::zeros(large()), Array::zeros(2));
    accumulate(&mut x, &mut sums);
    assert_eq!(bytes_moved(|| (0..2).for_each(|_| accumulate(&mut x, &mut sums))), (0, 0));
    assert_eq!(sums.into_vec(), [9, 12].map(|times| (times * large()) as f64));
}
