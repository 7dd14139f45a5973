//! Closures and functions that host code passes to a loop in another function.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(
    a_closure_reads_its_captures_at_each_launch,
    a_closure_borrows_buffers_and_fields,
    a_move_closure_is_returned_and_passed_on,
    a_closure_calls_another,
    a_function_is_passed_by_name,
    a_closure_computes_a_written_index,
    an_unmarked_closure_is_refused_with_the_remedy,
    closures_that_stay_on_the_host_need_no_mark,
);

#[offload]
fn tabulate<T: Offload>(out: &mut [T], f: impl Fn(usize) -> T + Sync) {
    #[offload]
    for (i, cell) in out.iter_mut().enumerate() {
        *cell = f(i);
    }
}

#[offload]
fn twice(f: impl Fn(f32) -> f32, x: f32) -> f32 {
    f(f(x))
}

#[offload]
fn sum_of_twice<F: Fn(f32) -> f32>(x: &[f32], f: &F) -> f32 {
    let mut sum = 0.0;
    #[offload(reduction(+: sum))]
    for &value in x {
        sum += twice(f, value) + [value].iter().map(|&v| f(v)).sum::<f32>();
    }
    sum
}

#[offload]
fn a_closure_reads_its_captures_at_each_launch() {
    let mut out = [0.0f32; 3];
    for step in [0.5, 2.0] {
        tabulate(
            &mut out,
            #[offload]
            |i| i as f32 * step + 0.25,
        );
        assert_eq!(out, [0.25, step + 0.25, 2.0 * step + 0.25]);
    }
}

struct Settings {
    weights: Vec<u32>,
    name: String,
}

#[offload]
fn a_closure_borrows_buffers_and_fields() {
    let settings = Settings { weights: vec![1, 10, 100], name: "host".into() };
    let (resident, mut out) = (Array::from(vec![3u32, 2, 1]), [0; 3]);
    tabulate(
        &mut out,
        #[offload]
        |i| {
            assert!(i < 3, "{i} is past {}", settings.weights.len());
            if i == 0 {
                return 7;
            }
            settings.weights[i] * resident[i]
        },
    );
    assert_eq!((out, settings.name.as_str()), ([7, 20, 100], "host"));
}

#[offload]
fn lookup(table: Vec<f32>) -> impl Fn(f32) -> f32 {
    #[offload]
    move |x| table[x as usize]
}

fn a_move_closure_is_returned_and_passed_on() {
    assert_eq!(sum_of_twice(&[0.0, 1.0], &lookup(vec![1.0, 2.0, 5.0])), 10.0);
}

#[offload]
fn squares_of(out: &mut [usize], f: impl Fn(usize) -> usize + Sync) {
    tabulate(
        out,
        #[offload]
        |i| f(i) * f(i),
    );
}

#[offload]
fn a_closure_calls_another() {
    let (offset, mut out) = (2, [0; 3]);
    let shifted = #[offload]
    |i: usize| i + offset;
    squares_of(&mut out, shifted);
    assert_eq!(out, [4, 9, 16]);
    #[offload(map(tofrom: out))]
    for i in 0..3 {
        out[i] += shifted(i);
    }
    assert_eq!(out, [6, 12, 20]);
}

#[offload]
fn cube(i: usize) -> usize {
    i * i * i
}

#[offload]
fn a_function_is_passed_by_name() {
    let mut out = [0; 3];
    tabulate(
        &mut out,
        #[offload]
        cube,
    );
    assert_eq!(out, [0, 1, 8]);
    assert_eq!(
        sum_of_twice(
            &[16.0],
            &#[offload]
            f32::sqrt
        ),
        6.0
    );
}

#[offload]
fn scatter(out: &mut [usize], place: impl Fn(usize) -> usize) {
    #[offload(map(tofrom: out))]
    for i in 0..3 {
        out[place(i)] = i + 1;
    }
}

#[offload]
fn a_closure_computes_a_written_index() {
    let mut out = [0; 5];
    let mut with_stride = |stride: usize| {
        scatter(
            &mut out,
            #[offload]
            |i| i * stride,
        )
    };
    with_stride(2);
    assert_panics(&["cannot offload", "out"], || with_stride(0));
    assert_eq!(out, [1, 0, 2, 0, 3]);
}

fn an_unmarked_closure_is_refused_with_the_remedy() {
    assert_panics(&["#[offload] |x| .."], || tabulate(&mut [0], |i| i));
}

#[offload]
fn reporting(out: &mut [u32], mut report: impl FnMut(String)) {
    #[offload]
    for cell in out.iter_mut() {
        *cell += 1;
    }
    report(format!("{out:?}"));
}

fn closures_that_stay_on_the_host_need_no_mark() {
    let mut log = Vec::new();
    reporting(&mut [1], |line| log.push(line));
    assert_eq!(log, ["[2]"]);
}
