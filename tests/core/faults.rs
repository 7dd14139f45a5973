use offload::prelude::*;
use offload_tests::{assert_panics, on_copying_devices, on_every_device, panic_message};

on_every_device!(
    an_index_out_of_bounds_panics_and_the_next_loop_runs,
    a_fault_does_not_hang_a_reduction_or_a_dynamic_schedule,
    a_dependence_is_refused_before_any_write,
);
on_copying_devices!(a_fault_names_the_line_in_the_callee);

#[offload]
fn shifted(a: &[f32], out: &mut [f32], by: usize) {
    #[offload(map(tofrom: out))]
    for i in 0..out.len() {
        out[i] = a[i + by];
    }
}

fn an_index_out_of_bounds_panics_and_the_next_loop_runs() {
    let (a, mut out) = ([1.0, 2.0, 3.0], [0.0; 3]);
    shifted(&a, &mut out, 0);
    assert_panics(&["the len is 3 but the index is 3", "faults.rs:"], || shifted(&a, &mut out, 1));
    shifted(&a, &mut out[..2], 1);
    assert_eq!(out, [2.0, 3.0, 3.0]);
}

const LINE_OF_DIVISION: u32 = line!() + 4;

#[offload]
fn share(total: u32, parts: u32) -> u32 {
    total / parts
}

#[offload]
fn total_share(parts: &[u32]) -> u32 {
    let mut total = 0;
    #[offload(reduction(+: total), schedule(dynamic))]
    for &parts in parts {
        total += share(12, parts);
    }
    total
}

fn a_fault_does_not_hang_a_reduction_or_a_dynamic_schedule() {
    let mut parts = vec![4; 100_000];
    parts[77_777] = 0;
    assert_panics(&["attempt to divide by zero"], || total_share(&parts));
    assert_panics(&["attempt to divide by zero"], || total_share(&[0; 5000]));
    parts[77_777] = 1;
    assert_eq!(total_share(&parts), 300_009);
}

fn a_fault_names_the_line_in_the_callee() {
    let message = panic_message(|| total_share(&[1, 0]));
    assert!(message.contains(&format!("{}:{LINE_OF_DIVISION}:5", file!())), "{message}");
}

#[offload]
fn smooth_in_place(a: &mut [i32]) {
    #[offload(map(tofrom: a))]
    for i in 1..a.len() - 1 {
        a[i] = (a[i - 1] + a[i] + a[i + 1]) / 3;
    }
}

fn a_dependence_is_refused_before_any_write() {
    let mut a = [0, 0, 3, 0, 0];
    assert_panics(&["`a`", "dependence", "second array"], || smooth_in_place(&mut a));
    assert_eq!(a, [0, 0, 3, 0, 0]);
}
