//! Rust's arithmetic and its panics. Operands come from buffers, as literals would fold.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(
    nothing_is_fused_unless_asked,
    a_number_over_its_magnitude_is_one,
    division_truncates_and_panics,
    casts_saturate,
    and_short_circuits,
    overflow_follows_the_build,
    too_many_threads_still_give_the_result,
    assertions_keep_their_messages,
);
agree_with_native!(order_of_evaluation, narrow_types, inferred_literals, awkward_names);

/// The results of an expression, for each input.
macro_rules! mapped {
    ($name:ident: |$input:tt: $from:ty| -> $to:ty $body:block) => {
        #[offload]
        fn $name(inputs: &[$from]) -> Vec<$to> {
            let mut results = vec![<$to>::default(); inputs.len()];
            #[offload(map(tofrom: results))]
            for i in 0..inputs.len() {
                let $input = inputs[i];
                results[i] = $body;
            }
            results
        }
    };
}

fn nothing_is_fused_unless_asked() {
    mapped!(residues: |(a, c): (f64, f64)| -> [f64; 2] { [a * a - c, a.mul_add(a, -c)] });
    let power = |n| 2f64.powi(n);
    assert_eq!(residues(&[(1.0 + power(-27), 1.0 + power(-26))]), [[0.0, power(-54)]]);
}

fn a_number_over_its_magnitude_is_one() {
    mapped!(signs: |x: f32| -> i32 { (x.abs() / x) as i32 });
    assert_eq!(signs(&(1..=1024).map(|x| x as f32).collect::<Vec<_>>()), [1; 1024]);
}

fn division_truncates_and_panics() {
    mapped!(divided: |(a, b): (i32, i32)| -> [i32; 3] { [a / b, a % b, a.rem_euclid(b)] });
    assert_panics(&["attempt to divide by zero"], || divided(&[(1, 0)]));
    assert_panics(&["attempt to divide with overflow"], || divided(&[(i32::MIN, -1)]));
    assert_eq!(divided(&[(-7, 2)]), [[-3, -1, 1]]);
}

fn casts_saturate() {
    mapped!(cast: |x: f32| -> (u8, i32) { (x as u8, x as i32) });
    assert_eq!(
        cast(&[-1.0, 300.0, f32::NAN, 1e20]),
        [(0, -1), (255, 300), (0, 0), (255, i32::MAX)]
    );
}

#[offload]
fn and_short_circuits() {
    let (a, mut repeats) = (vec![4, 4, 5], vec![true; 3]);
    #[offload(map(tofrom: repeats))]
    for i in 0..a.len() {
        repeats[i] = i > 0 && a[i - 1] == a[i];
    }
    assert_eq!(repeats, [false, true, false]);
}

fn overflow_follows_the_build() {
    mapped!(doubled: |x: u8| -> u8 { x * 2 });
    if cfg!(debug_assertions) {
        assert_panics(&["attempt to multiply with overflow"], || doubled(&[200]));
    } else {
        assert_eq!(doubled(&[200]), [144]);
    }
}

#[offload]
fn too_many_threads_still_give_the_result() {
    let mut cells = vec![0; 10_000];
    #[offload(map(tofrom: cells), threads(4096))]
    for i in 0..cells.len() {
        cells[i] = i;
    }
    assert!(cells.into_iter().eq(0..10_000));
}

#[offload]
fn checked(x: i32) -> i32 {
    assert!(x.wrapping_add(-1) != 0);
    assert_ne!(x, 2, "two is {}", "reserved");
    match x {
        3 => unreachable!("x = {x}"),
        _ => (x != 4).then_some(x).expect("not four"),
    }
}

fn assertions_keep_their_messages() {
    mapped!(run: |x: i32| -> i32 { checked(x) });
    assert_panics(&["assertion failed: x.wrapping_add(-1) != 0"], || run(&[1]));
    assert_panics(&["`left != right` failed: two is reserved", "left: 2"], || run(&[2]));
    assert_panics(&["entered unreachable code: x = 3"], || run(&[3]));
    assert_panics(&["not four"], || run(&[4]));
    assert_eq!(run(&[5]), [5]);
}

#[offload]
fn tick(clock: &mut u32) -> u32 {
    *clock = *clock * 3 % 101 + 1;
    *clock
}

#[offload]
fn order_of_evaluation(seed: u32) -> ([u32; 4], [u32; 5]) {
    let (mut clock, mut cells) = (seed, [0; 4]);
    cells[tick(&mut clock) as usize % 4] = tick(&mut clock);
    cells[tick(&mut clock) as usize % 4] += tick(&mut clock);
    let early = clock + 2 * tick(&mut clock);
    let std::ops::Range { end, start } =
        std::ops::Range { end: tick(&mut clock), start: tick(&mut clock) };
    let skipped = tick(&mut clock) > 50 || tick(&mut clock) > 50;
    (cells[0], cells[1]) = (cells[1], cells[0]);
    (cells, [early, start, end, skipped.into(), clock])
}

#[offload]
fn narrow_types(seed: u32) -> (u16, i8, u8, i64, bool) {
    let (wide, small) = ((seed * 1361) as u16, (seed * 11) as i8);
    (
        wide.wrapping_mul(wide),
        small >> 2,
        !(small as u8) << 3 >> 1,
        small as u32 as i64 + small as i64,
        small < 0,
    )
}

#[offload]
fn inferred_literals(seed: u32) -> (u64, f32, u8, i64, f64) {
    let (mut big, tenth, mut byte) = (3_000_000_000, 0.1, 250);
    big += 1 << (seed % 40);
    byte ^= seed as u8;
    let chosen = if seed > 9 { -5_000_000_000 } else { 1 };
    let fallback = 0.1 * 3.0;
    (big, tenth * 3.0 + seed as f32, byte, chosen, fallback as f32 as f64 + (7 / 2) as f64)
}

#[offload]
fn awkward_names(seed: u32) -> u32 {
    let (class, r#struct, template, größe, 長さ) = (seed, 2, 3, 4, 5);
    let class = class * r#struct;
    let int = {
        let class = class + template;
        class * größe
    };
    int + class + 長さ
}
