//! Planted differences. Most come from a false `private`: unwritten scratch holds the variable's
//! old contents on the CPU and zeros on a device, so a loop can differ exactly where a test wants.

use offload::prelude::*;
use offload::tools::{Diff, DifferenceKind, Tolerance};
use offload_tests::{assert_panics, on_copying_devices};

use crate::{diff, only};

on_copying_devices!(
    one_cell_in_ten_million,
    a_nested_array_is_named_with_its_axes,
    a_field_of_a_ragged_row_is_named,
    the_program_goes_on_with_the_first_device,
    a_fault_is_reported_once,
    kinds_and_distances,
    tolerances_can_be_set,
    reductions_and_collectors_are_compared,
    a_panic_on_one_side_is_a_difference,
    a_panic_on_both_sides_is_the_programs,
);

#[offload]
fn one_cell_in_ten_million() {
    const ODD_ONE: usize = 7_654_321;
    let (mut out, mut stale) = (vec![0u8; 10_000_000], vec![1u8]);
    let line = line!() + 2;
    let report = diff(|| {
        #[offload(map(from: out), private(stale))]
        for i in 0..out.len() {
            out[i] = i as u8 ^ if i == ODD_ONE { stale[0] } else { 0 };
        }
    });
    let found = only(&report.differences);
    assert_eq!((&*found.file, found.line, found.kind), (file!(), line, DifferenceKind::Real));
    assert_eq!((found.differing, found.cells), (1, 10_000_000));
    assert_eq!(found.first.cell, "out[7654321]");
    assert_eq!(found.first.values, ["176", "177"]);
    assert_eq!(found.first.iteration.as_ref().unwrap().counters, [ODD_ONE]);
}

#[derive(Offload)]
struct Scene {
    field: Array<f32, 3>,
}

#[offload]
fn a_nested_array_is_named_with_its_axes() {
    let (mut scene, mut stale) = (Scene { field: Array::zeros([5, 6, 7]) }, vec![1.0f32]);
    let report = diff(|| {
        #[offload(collapse(2), map(tofrom: scene), private(stale))]
        for x in 1..5 {
            for y in 0..6 {
                for z in 0..7 {
                    let error = if x >= 3 && y == 4 && z == 5 { stale[0] } else { 0.0 };
                    scene.field[[x, y, z]] = 1.0 + error * x as f32;
                }
            }
        }
    });
    let found = only(&report.differences);
    assert_eq!((&*found.variable, found.differing, found.cells), ("scene.field", 2, 210));
    assert_eq!(found.first.cell, "scene.field[[3, 4, 5]]");
    assert_eq!(found.worst.cell, "scene.field[[4, 4, 5]]");
    assert_eq!(found.worst.iteration.as_ref().unwrap().counters, [3, 4]);
    let text = report.to_string();
    for part in ["2 of 210 cells", "is 5.0 on cpu and 1.0 on", "iteration [2, 4]", "OFFLOAD_CHECK"]
    {
        assert!(text.contains(part), "{text}");
    }
}

#[derive(Offload, Clone, Copy)]
struct Particle {
    charge: Option<u8>,
    velocity: [f64; 2],
}

#[offload]
fn a_field_of_a_ragged_row_is_named() {
    let particle = Particle { charge: None, velocity: [0.0; 2] };
    let mut rows = Vec::from_iter((1..9).map(|len| vec![particle; len]));
    let mut stale = vec![1u8];
    let report = diff(|| {
        #[offload(map(tofrom: rows), private(stale))]
        for i in 0..rows.len() {
            let charge = if i == 6 && stale[0] == 1 { Some(3) } else { None };
            let speed = if i == 2 { f64::from(stale[0]) } else { 0.0 };
            rows[i][i] = Particle { charge, velocity: [0.5, speed] };
        }
    });
    let found = only(&report.differences);
    assert_eq!((found.differing, found.cells), (2, 36));
    assert_eq!(found.first.cell, "rows[2][2].velocity[1]");
    assert_eq!(found.worst.cell, "rows[6][6].charge");
    assert_eq!(found.worst.values, ["Some", "None"]);
    assert_eq!(found.worst.iteration.as_ref().unwrap().counters, [6]);
}

/// Adds 1 to each cell, and on the CPU adds `error` to the last.
#[offload]
fn step(mut cells: ViewMut<f64>, error: f64) {
    let mut stale = vec![error];
    #[offload(map(tofrom: cells), private(stale))]
    for i in 0..cells.len() {
        cells[i] += 1.0 + if i + 1 == cells.len() { stale[0] } else { 0.0 };
    }
}

fn the_program_goes_on_with_the_first_device() {
    let (cpu, device) = (Device::cpu(), Device::current());
    for (first, second, last) in [(cpu, device, 22.0), (device, cpu, 2.0)] {
        let mut cells = Array::<f64>::zeros(3);
        let twice = || (0..2).for_each(|_| step(cells.view_mut(), 10.0));
        let report = Diff::between(first, second).run(twice);
        assert_eq!(cells.as_slice(), [2.0, 2.0, last]);
        assert_eq!(only(&report.differences).devices, [first.to_string(), second.to_string()]);
    }
}

#[offload]
fn a_fault_is_reported_once() {
    let (mut cells, mut copy) = (vec![0.0; 4], vec![0.0; 4]);
    let report = diff(|| {
        for error in [0.0, 5.0, 5.0] {
            step(cells.view_mut(), error);
            #[offload(map(from: copy))]
            for i in 0..4 {
                copy[i] = cells[i];
            }
        }
    });
    let found = only(&report.differences);
    assert_eq!((&*found.variable, found.launch, report.launches_compared), ("cells", 2, 6));
    assert_panics(&["cells[3]"], || report.assert_clean());
}

fn kinds_and_distances() {
    let with = |error| only(&diff(|| step([0.0].view_mut(), error)).differences).clone();
    let tiny = with(3.0 * f64::EPSILON);
    assert_eq!((tiny.kind, tiny.first.ulps), (DifferenceKind::Rounding, Some(3)));
    let large = with(3.0);
    assert_eq!(large.kind, DifferenceKind::Real);
    assert_eq!((large.first.absolute, large.first.relative), (Some(3.0), Some(0.75)));
    let nan = with(f64::NAN);
    assert_eq!((nan.kind, nan.first.absolute), (DifferenceKind::NanAgainstNumber, None));
    assert_eq!(with(f64::INFINITY).kind, DifferenceKind::Real);
    diff(|| step([f64::NAN].view_mut(), 1.0)).assert_clean();
}

fn tolerances_can_be_set() {
    let accepts = |tolerance, error| {
        let diff = Diff::between(Device::cpu(), Device::current()).tolerance(tolerance);
        diff.run(|| step([1.0].view_mut(), error)).is_clean()
    };
    let (exact, ulp) = (Tolerance::exact(), 2.0 * f64::EPSILON);
    assert!(accepts(exact.ulps(3), 3.0 * ulp) && !accepts(exact.ulps(2), 3.0 * ulp));
    assert!(accepts(exact.absolute(0.5), 0.5) && !accepts(exact.absolute(0.4), 0.5));
    assert!(accepts(exact.relative(0.21), 0.5) && !accepts(exact.relative(0.19), 0.5));
}

#[offload]
fn reductions_and_collectors_are_compared() {
    let (mut sum, mut counts, mut stale) = (0.0f64, vec![0u32; 40], vec![1u32]);
    let (mut tally, mut list) = (Tally::<f64>::zeros(3), Append::with_capacity(200));
    let (mut extra, mut largest) = (Append::with_capacity(5), Atomic::new(0u32));
    let report = diff(|| {
        #[offload(reduction(+: sum, counts), map(tofrom: tally, list, extra, largest), private(stale))]
        for i in 0..100u32 {
            let error = if i == 50 { stale[0] } else { 0 };
            sum += 1.0 + 1e-9 * f64::from(error);
            counts[7] += error;
            tally.add(2, f64::from(error));
            list.push(i + 1000 * error);
            largest.fetch_max(error);
            if error > 0 {
                extra.push(i);
            }
        }
    });
    let mut found = Vec::from_iter(report.differences.iter().map(|d| (&*d.first.cell, d.kind)));
    found.sort_by_key(|one| one.0);
    let real = |cell| (cell, DifferenceKind::Real);
    let expected = [
        real("counts[7]"),
        real("largest"),
        real("list[_]"),
        ("sum", DifferenceKind::ReductionOrder),
        real("tally[2]"),
        real("the number of pushes to extra"),
    ];
    assert_eq!(found, expected);
    let items = report.differences.iter().find(|one| one.variable == "list").unwrap();
    assert_eq!((items.differing, &items.first.values), (1, &["1050", "50"].map(String::from)));
    assert_eq!((counts[7], tally.to_vec()[2], list.len(), extra.len()), (1, 1.0, 100, 1));
}

#[offload]
fn divide(by_on_cpu: u32) -> [u32; 1] {
    let (mut out, mut stale) = ([0], vec![by_on_cpu]);
    #[offload(map(from: out), private(stale))]
    for i in 0..1 {
        out[i] = 6 / stale[0];
    }
    out
}

fn a_panic_on_one_side_is_a_difference() {
    let report = diff(|| assert_eq!(divide(2), [3]));
    assert_eq!(only(&report.differences).kind, DifferenceKind::Panic);
    assert!(report.to_string().contains("divide by zero"), "{report}");
}

fn a_panic_on_both_sides_is_the_programs() {
    diff(|| assert_panics(&["divide by zero"], || divide(0))).assert_clean();
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_fast_math_spoils_a_cancellation() {
    #[offload]
    fn residuals(a: &[f64], c: &[f64], out: &mut [f64]) {
        #[offload(fast_math, map(from: out))]
        for i in 0..out.len() {
            out[i] = a[i] * a[i] - c[i];
        }
    }
    let mut a = Vec::from_iter((0..1000).map(|i| 2.0 + f64::from(i) / 7.0));
    let mut c = vec![1.0; 1000];
    (a[617], c[617]) = (1.0 + 2f64.powi(-27), 1.0 + 2f64.powi(-26));
    let diff = Diff::between(Device::cpu(), Device::cuda(0).unwrap());
    let report = diff.run(|| residuals(&a, &c, &mut [0.0; 1000]));
    let found = only(&report.differences);
    assert_eq!((&*found.first.cell, found.differing), ("out[617]", 1));
    assert_eq!(found.first.absolute, Some(2f64.powi(-54)));
    assert!(found.causes[0].contains("fast_math"));
}
