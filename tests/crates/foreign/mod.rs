//! `foreign!`, on a crate that the library knows nothing of.

#![allow(clippy::op_ref, reason = "operators on references are under test")]

#[allow(unsafe_code)]
mod stand_ins;

use std::marker::PhantomData;

use offload::prelude::*;
use offload::tools::Diff;
use offload_tests::{assert_panics, on_copying_devices, on_every_device};
use stand_ins::*;
use stranger::{Brain, Length, Metres, Outline, Vector, larger};

use crate::numbers;

on_every_device!(every_kind_of_call, buffers_and_variables, fields_and_regions, private_fields);
on_every_device!(the_proof_trusts_only_a_promise, an_impl_with_no_stand_in_is_refused);
on_copying_devices!(the_diff_finds_a_wrong_stand_in);

type Results = ([Vector<f32>; 5], Option<Vector<f32>>, (f32, Vector<i32>), [f32; 4]);

#[offload]
fn calls(seed: u64) -> Results {
    let [x, y, z, s] = numbers(seed);
    let (a, b) = (Vector::new(x, y), Vector { x: z, ..Vector::UP });
    let mut changed = -a;
    changed += 0.5 * b;
    changed.flip();
    changed[seed as usize % 2] *= s;
    if let ref mut first @ 1.0.. = changed[0] {
        *first -= 1.0;
    }
    #[allow(clippy::toplevel_ref_arg)]
    let ref mut second: f32 = changed[1];
    *second += x;
    let vectors = [
        a + b * s,
        &a + &b,
        changed,
        Vector::default() + a,
        [a, b].iter().fold(a, |sum, v| sum + *v),
    ];
    let whole = Vector::new(seed as i32, 2) + Vector::new(1, 1);
    let length = glam::vec3(x, y, z).dot_into_vec(glam::Vec3::ONE).y;
    let sizes = [stranger::fabsf(s), larger(x, y), a[1], length];
    (vectors, (a * s).direction(), (a.dot(b), whole), sizes)
}

#[offload]
fn every_kind_of_call() {
    let expected = Vec::from_iter((0..200).map(calls));
    let mut results = vec![calls(0); 200];
    #[offload(map(tofrom: results))]
    for i in 0..results.len() {
        results[i] = calls(i as u64);
    }
    assert_eq!(format!("{results:?}"), format!("{expected:?}"));
    assert!(results.iter().any(|result| result.1.is_none()));
}

#[offload]
fn buffers_and_variables() {
    let (mut places, wind) = (vec![Vector::new(1.0f32, 2.0); 40], Vector::new(0.5f32, 0.25));
    let step = Length::<f32, Metres>(2.0, PhantomData);
    #[offload]
    for place in places.iter_mut() {
        *place += wind * step.0;
    }
    let order = Vec::from_iter((0..40).rev());
    let (from, mut to) = (&places[..], [Vector::new(0.0f32, 0.0); 40]);
    #[offload(map(tofrom: to), independent(to))]
    for i in 0..from.len() {
        to[order[i]] = from[i] * i as f32 + Vector::new(wind[1], 0.0);
    }
    #[offload(map(tofrom: to))]
    for i in 0..to.len() {
        to[i].y += 1.0;
        to[i].flip();
    }
    assert_eq!((places[39], to[37]), (Vector::new(2.0, 2.5), Vector::new(6.0, 4.25)));
}

#[derive(Offload)]
struct Stroke<T> {
    #[offload(foreign)]
    outline: Outline,
    #[offload(foreign)]
    end: Vector<T>,
}

#[offload]
impl Stroke<f32> {
    fn trace(&mut self) {
        self.end = self.outline.steps.iter().fold(self.outline.start, |at, step| at + *step);
    }
}

#[offload]
fn fields_and_regions() {
    let outline = |n| Outline { start: Vector::new(1.0, 0.0), steps: vec![Vector::UP; n] };
    let mut strokes =
        Vec::from_iter((0..5).map(|n| Stroke { outline: outline(n), end: Vector::UP }));
    let mut ends = vec![Vector::UP; 5];
    #[offload(data, map(tofrom: strokes, ends))]
    {
        #[offload(map(tofrom: strokes))]
        for i in 0..5 {
            strokes[i].trace();
        }
        #[offload(target, map(tofrom: ends))]
        for _ in 0..2 {
            #[offload(team)]
            for i in 0..5 {
                ends[i] += strokes[i].end;
            }
        }
    }
    assert_eq!((strokes[3].end, ends[3]), (Vector::new(1.0, 3.0), Vector::new(2.0, 7.0)));
}

#[offload]
fn private_fields() {
    let mut cells = Vec::from_iter((0..50).map(|i| Brain::from_f32(i as f32 / 7.0)));
    let expected = Vec::from_iter(cells.iter().map(|cell| Brain::from_f32(cell.to_f32() * 1.1)));
    let mut kept = 0;
    #[offload(map(tofrom: cells), reduction(+: kept))]
    for i in 0..cells.len() {
        let scaled = Brain::from_f32(cells[i].to_f32() * 1.1);
        kept += (scaled == cells[i]) as u32;
        cells[i] = scaled;
    }
    assert_eq!((cells, kept), (expected, 1));
}

#[offload]
fn the_proof_trusts_only_a_promise() {
    let mut out = [0; 8];
    assert_panics(&["cannot offload", "`out`"], || {
        #[offload(map(tofrom: out))]
        for i in 0..8 {
            out[stranger::halved(i)] = 1;
        }
    });
    assert_panics(&["cannot offload", "`out`"], || {
        #[offload(map(tofrom: out))]
        for i in 0..8 {
            out[Vector::new(i, 0).x] = 1;
        }
    });
    #[offload(map(tofrom: out))]
    for i in 0..4 {
        out[stranger::doubled(i)] = 1;
    }
    assert_eq!(out, [1, 0, 1, 0, 1, 0, 1, 0]);
}

#[offload]
fn an_impl_with_no_stand_in_is_refused() {
    let mut count = 0;
    assert_panics(&["PartialEq", "Vector"], || {
        #[offload(reduction(+: count))]
        for i in 0..4 {
            count += (Vector::new(i, 1) == Vector::new(1, i)) as u32;
        }
    });
}

#[offload]
fn the_diff_finds_a_wrong_stand_in() {
    let mut out = [0; 8];
    let report = Diff::between(Device::cpu(), Device::current()).run(|| {
        #[offload(map(from: out))]
        for i in 0..8 {
            out[i] = stranger::halved(i);
        }
    });
    assert!(!report.is_clean());
    assert_eq!(out, [0, 0, 1, 1, 2, 2, 3, 3], "the CPU runs the crate's code");
}
