//! Each pass on small kernels, before and after. `UPDATE_SNAPSHOTS=1` rewrites the files beside this.

use super::*;
use crate::ir::samples::{self, *};
use crate::ir::scan_samples::{row_totals, running_total};
use crate::ir::team_samples::*;
use crate::ir::tile_samples::{conversion, filter, guarded_filter, product, transpose};
use crate::schedule::tests::{GPU, plan};
use crate::schedule::{Clauses, Limits, LookBack, Mapping};

/// A kernel, and how its launch differs from the usual one.
struct Case {
    kernel: Kernel,
    clauses: Clauses,
    limits: Limits,
    mapping: Option<Mapping>,
    is_proven: bool,
    /// The trip count of each collapsed loop.
    count: usize,
    /// A capture that stays on the device.
    staying: Option<usize>,
}

fn usual(kernel: Kernel) -> Case {
    Case {
        kernel,
        clauses: Clauses::default(),
        limits: GPU,
        mapping: None,
        is_proven: true,
        count: 1 << 18,
        staying: None,
    }
}

/// With no jamming, which would make a snapshot long.
fn plain(kernel: Kernel) -> Case {
    Case { mapping: Some(Mapping::Static), ..usual(kernel) }
}

/// A nest that gets small tiles.
fn small(kernel: Kernel) -> Case {
    Case {
        count: 16,
        limits: Limits { multiprocessors: 1, unrolled_cost: 60, ..GPU },
        ..usual(kernel)
    }
}

fn unproven(kernel: Kernel) -> Case {
    Case { is_proven: false, ..plain(kernel) }
}

fn with(kernel: Kernel, set: fn(&mut Clauses)) -> Case {
    let mut case = usual(kernel);
    set(&mut case.clauses);
    case
}

/// The printed program before each pass and after the last, all verified.
fn stages(case: Case) -> Vec<(&'static str, String)> {
    let Case { kernel, clauses, limits, mapping, is_proven, count, staying } = case;
    let (mut schedule, _) = plan(&kernel, &vec![count; kernel.counters.len()][..], clauses, limits);
    schedule.staying.captures.extend(staying);
    (schedule.mapping, schedule.index) = (mapping.unwrap_or(schedule.mapping), Scalar::U32);
    let is_small =
        |local: &Local| is_proven && local.ty == Scalar::U64.into() && local.name != "iteration";
    let proof = Proof {
        proven: vec![is_proven; kernel.sites.len()],
        small: kernel.locals.iter().map(is_small).collect(),
    };
    let numbers = (0..kernel.captures.len()).map(|capture| kernel.capture(capture));
    let numbers =
        numbers.filter(|place| place.ty.scalar().is_some() && kernel.reductions.is_none());
    let constants = Vec::from_iter(numbers.map(|place| (place, 2f32.to_bits().into())));
    let is_direct = |&capture: &usize| kernel.captures[capture].name == "x";
    let direct = |capture| DirectBuffer {
        path: Path { capture, steps: vec![Step::Deref] },
        written: true,
        offset: 0,
    };
    let buffers = (0..kernel.captures.len()).filter(is_direct).map(direct).collect();
    let parameters =
        Parameters::new(buffers, &Vec::from_iter(kernel.captures.iter().map(|c| (c.ty, false))));
    let (usage, mut stages) = (&Usage::of(&kernel).unwrap(), Vec::new());
    run(
        kernel,
        parameters,
        Context { schedule: &schedule, usage, proof: &proof, constants: &constants },
        |pass, program| {
            verify(pass, program);
            stages.push((pass, program.to_string()));
        },
    );
    stages
}

fn compare(pass: &str, expected: &str, cases: Vec<(&str, Case)>) {
    let mut actual = String::new();
    for (name, case) in cases {
        let stages = stages(case);
        let position = stages.iter().position(|stage| stage.0 == pass).expect("the pass is listed");
        let (before, after) = (&stages[position - 1].1, &stages[position].1);
        assert_ne!(before, after, "`{pass}` does nothing to {name}");
        actual += &format!("// {name}: before\n{before}\n// {name}: after\n{after}\n");
    }
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        let path = format!("{}/src/passes/tests/{pass}.ir", env!("CARGO_MANIFEST_DIR"));
        return std::fs::write(path, actual).unwrap();
    }
    assert!(actual == expected, "`{pass}` now gives:\n{actual}");
}

macro_rules! snapshots {
    ($($pass:ident: $($case:expr),*;)*) => {
        $(#[test]
        fn $pass() {
            let expected = include_str!(concat!(stringify!($pass), ".ir"));
            compare(stringify!($pass), expected, vec![$((&*stringify!($case).replace('\n', " "), $case)),*]);
        })*

        #[test]
        fn every_pass_has_snapshots() {
            assert!(PASSES.iter().map(|pass| pass.0).eq([$(stringify!($pass)),*]));
        }
    };
}

fn with_terms(mut kernel: Kernel) -> Kernel {
    assert!(find_terms(&mut kernel).is_ok());
    kernel
}

fn in_spans(look_back: Option<LookBack>) -> Case {
    let mapping = Some(Mapping::Spans { parts: 1, look_back });
    Case { mapping, ..usual(with_terms(running_total())) }
}

fn fast(clauses: &mut Clauses) {
    clauses.fast_math = true;
}

fn dynamic(clauses: &mut Clauses) {
    clauses.dynamic = true;
}

fn reproducible(clauses: &mut Clauses) {
    clauses.reproducible = true;
}

fn reproducible_alone(clauses: &mut Clauses) {
    (clauses.reproducible, clauses.team_size) = (true, Some(1));
}

fn in_fours(clauses: &mut Clauses) {
    clauses.team_size = Some(4);
}

fn in_two_warps(clauses: &mut Clauses) {
    clauses.team_size = Some(64);
}

snapshots! {
    staying: Case { staying: Some(1), ..plain(sum()) };
    specialise: plain(scale(1)), plain(scale(2));
    drop_checks: plain(scale(1)), plain(call());
    simplify: plain(scale(1)), plain(collatz());
    share_copies: usual(reversal(64));
    team_loops: usual(tiles()), with(sums(64, 64, 1), reproducible_alone);
    interior: small(guarded_filter(2));
    unroll: small(filter(2)), small(filter(3));
    reciprocal_roots: with(all_pairs(), fast);
    workarounds: plain(collatz()), plain(clamp()), plain(through_bits());
    narrow: plain(all_pairs()), plain(collatz());
    share_values: small(filter(2));
    exact_sums: with(tally(), reproducible);
    jam: usual(scale(1)), usual(all_pairs());
    widen: usual(conversion());
    faults: unproven(scale(1)), unproven(call());
    target: Case { count: 1, ..usual(rounds(100_000)) };
    scan: in_spans(Some(LookBack { rounds: 4 })), in_spans(None);
    tile: small(product(4)), small(transpose());
    refill: usual(collatz()), with(collatz(), dynamic);
    chunks: with(sum(), reproducible), with(histogram(), reproducible);
    long_rows: Case { is_proven: false, count: 1 << 24, ..usual(ragged_sums()) };
    slices: Case { count: 2, ..usual(sums(1 << 20, 1 << 20, 1)) };
    map_to_threads: plain(scale(2)), with(scale(1), dynamic), usual(sum()), usual(scale(2));
    scratch: plain(samples::scratch());
    teams: with(sums(8, 8, 1), in_fours), with(sums(8, 1, 1 << 18), in_fours), with(reversal(64), in_two_warps),
        with(with_terms(row_totals(8)), in_fours);
    privatise: plain(histogram());
    stage_pushes: plain(keep_positive());
    reductions: plain(sum()), with(scale(1), dynamic);
    share_loads: small(filter(2));
    forget_results: plain(tally());
    buffers: plain(scale(1)), plain(all_pairs());
    dead_code: plain(scale(1)), plain(scale(2));
    settings: plain(scale(1)), unproven(scale(2));
}

/// `x[i] = if x[i] < 0.0 { x[i] } else { 0.0 }`.
fn clamp() -> Kernel {
    kernel(&[("x", slice(Scalar::F32))], 1, |b, i| {
        let (x, zero) = (load(b, 0, i), Operand::Const(Scalar::F32, 0));
        store(b, 0, i, x.below(zero).pick(x, zero));
    })
}

/// `x[i] = f32::from_bits(x[i].to_bits()) + f32::from_bits(x[i].to_bits() | 1)`.
fn through_bits() -> Kernel {
    kernel(&[("x", slice(Scalar::F32))], 1, |b, i| {
        let x = load(b, 0, i);
        let bits = b.compute(Scalar::U32, Rvalue::Transmute(x));
        let odd = b.eval(bits | 1);
        let [same, odd] = [bits, odd].map(|bits| b.compute(Scalar::F32, Rvalue::Transmute(bits)));
        store(b, 0, i, same + odd);
    })
}

/// `if x[i] > 0 { kept.push(x[i]) }`.
fn keep_positive() -> Kernel {
    let fields = [("cells", Ty::from(Scalar::I32).slice()), ("pushes", Scalar::U64.into())];
    let fields = fields.map(|(name, ty)| Field::new(name, ty.owned()));
    let list = Record::new("Append", Origin::Library, fields.into()).into_ty();
    kernel(&[("x", slice(Scalar::I32)), ("kept", list)], 1, |b, i| {
        let (x, [cells, pushes]) =
            (load(b, 0, i), [0, 1].map(|n| b.kernel.capture(1).field(n).deref()));
        b.when(x.above(0), |b| {
            let (slot, room) = (b.update(pushes, BinaryOp::Add, 1), b.length(&cells));
            b.when(slot.below(room), |b| b.store(cells.index(slot), x));
        });
    })
}

#[test]
fn no_pass_assumes_32_lanes() {
    for kernel in [sum(), collatz(), scale(1)] {
        for set in [dynamic, |_: &mut Clauses| {}] {
            let case = Case { limits: Limits { lanes: 64, ..GPU }, ..with(kernel.clone(), set) };
            let (_, program) = stages(case).pop().unwrap();
            let of_32_lanes = [" 32u", " 4294967295u", "(4294967295u", "(16u32"];
            assert!(!of_32_lanes.iter().any(|number| program.contains(number)), "{program}");
        }
    }
}

#[test]
fn the_verifier_names_what_is_wrong() {
    let verified = |build: fn(&mut Builder, Operand)| kernel(&[], 1, build).verify().unwrap_err();
    assert_eq!(
        verified(|b, _| b.emit(Stmt::Break(Label(7)))),
        "`break '7`: a break leaves an open scope"
    );
    let mistyped = verified(|b, i| _ = b.binary(BinaryOp::Add, i, Operand::int(Scalar::U32, 1)));
    assert_eq!(mistyped, "`%2: u64 = Add(counter%1, 1u32)`: the types do not agree");
    let unset = verified(|b, _| {
        let never_set = b.local(Scalar::U8.into(), "", LocalKind::Temporary);
        b.eval(never_set);
    });
    assert!(unset.ends_with("it reads a local that nothing sets"));
    assert!(
        verified(|b, _| b.emit(Stmt::Barrier(Barrier::Block)))
            .ends_with("knows nothing of threads")
    );
}
