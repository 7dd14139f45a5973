//! How far the rounding of a team's float reductions can move a loop's results.
//!
//! The loop may do anything with such a sum: scale it, or subtract it from its like. So this probe
//! runs the loop with each sum moved by as much as regrouping could, and sees what follows.

use super::Instrumented;
use super::builder::Instrumenter;
use super::terms::{Sums, floats};
use crate::data::shape::Contents;
use crate::device::Device;
use crate::ir::*;
use crate::tools::subject::Subject;
use crate::tools::tolerance::epsilon;

/// How many sums are moved. The ledger has a word for each: 0 for down, 1 for not at all, 2 for up.
pub type Key = usize;

/// The floats in a team's state whose merge rounds.
fn rounded(kernel: &Kernel, all: &TeamReductions) -> Vec<Vec<Step>> {
    let mut sums = Sums::with_products();
    walk(&all.merge, &mut |stmt| {
        if let Stmt::Assign(place, rvalue) = stmt {
            floats(place.ty).iter().for_each(|steps| _ = sums.note(place, rvalue, steps));
        }
    });
    let mut found = floats(kernel.locals[all.state.0].ty);
    found.retain(|steps| sums.contains(all.state, steps.clone()));
    found
}

/// Whether any team loop has a reduction whose bits depend on its grouping.
pub fn regroups(kernel: &Kernel) -> bool {
    let rounds = |stmt: &Stmt| match stmt {
        Stmt::Team(team) => team.reductions.iter().any(|all| !rounded(kernel, all).is_empty()),
        _ => false,
    };
    kernel.body.iter().any(|stmt| stmt.contains(&rounds))
}

/// Visits the floats that `steps` lead to, in several places of one type.
fn each_float<B: Build, const N: usize>(
    b: &mut B,
    places: [Place; N],
    steps: &[Step],
    visit: &impl Fn(&mut B, [Place; N]),
) {
    let enter = |proj| places.clone().map(|place| place.project(proj));
    match (steps, places[0].ty.kind()) {
        ([Step::Field(field), rest @ ..], _) => {
            each_float(b, enter(Proj::Field(*field)), rest, visit)
        }
        ([_, rest @ ..], &Kind::Array(_, len)) => {
            b.for_each(0, len, |b, index| each_float(b, enter(Proj::Index(index)), rest, visit))
        }
        _ => visit(b, places),
    }
}

fn float(ty: Ty, value: f64) -> Operand {
    match ty.scalar() {
        Some(Scalar::F32) => Operand::Const(Scalar::F32, (value as f32).to_bits().into()),
        _ => Operand::Const(Scalar::F64, value.to_bits()),
    }
}

fn load(b: &mut impl Build, place: &Place) -> Operand {
    b.compute(place.ty, Rvalue::Load(place.clone()))
}

fn math(b: &mut impl Build, function: Math, value: Operand) -> Operand {
    let ty = b.parts().0.scalar(value);
    b.compute(ty, Rvalue::Math(function, vec![value]))
}

/// Adds `change` to the place, unless it is infinite or NaN.
fn add_if_finite(b: &mut impl Build, place: &Place, change: Operand) {
    let size = math(b, Math::Abs, change);
    let is_finite = b.binary(BinaryOp::Lt, size, float(place.ty, f64::INFINITY));
    b.when(is_finite, |b| {
        let before = load(b, place);
        b.assign(place.clone(), Rvalue::Binary(BinaryOp::Add, before, change));
    });
}

/// Gives a team's state two more parts, which add up: the sizes of its terms, and their number.
fn widen(b: &mut impl Build, team: &mut Team, sums: &[Vec<Step>]) -> Place {
    let all = team.reductions.as_mut().expect("it reduces");
    let narrow = b.parts().0.local(all.state);
    let ty = Ty::tuple([narrow.ty, narrow.ty, Scalar::U64.into()]);
    let [state, other] = ["partial", "other"].map(|name| b.local(ty, name, LocalKind::Escaped));
    b.assign(state.clone(), Rvalue::Zeroed);
    b.assign(state.field(0), Rvalue::Load(narrow));
    for (old, new) in [(&mut all.state, &state), (&mut all.other, &other)] {
        for block in [&mut team.nest, &mut all.merge] {
            walk_mut(block, &mut |stmt| {
                for place in stmt.places_mut().filter(|place| place.root == Root::Local(*old)) {
                    place.root = new.root;
                    place.path.insert(0, Proj::Field(0));
                }
            });
        }
        *old = new.local().expect("a local");
    }
    let (merge, ()) = b.nested(|b| {
        for steps in sums {
            each_float(b, [state.field(1), other.field(1)], steps, &|b, [size, more]| {
                let more = load(b, &more);
                add_if_finite(b, &size, more);
            });
        }
        b.store(state.field(2), Term::from(state.field(2)) + other.field(2));
    });
    all.merge.extend(merge);
    state
}

/// The loop, which also adds up the sizes of its terms, and then moves its sums.
fn move_sums(b: &mut impl Build, ledger: &Place, mut team: Team, moved: &mut usize) {
    let Some(all) = &team.reductions else { return b.emit(Stmt::Team(team.into())) };
    let (sums, narrow) = (rounded(b.parts().0, all), b.parts().0.local(all.state));
    let wide = widen(b, &mut team, &sums);
    let (state, sizes, count) = (wide.field(0), wide.field(1), wide.field(2));
    let before = b.local(state.ty, "before", LocalKind::Variable);
    let body = team.body_mut();
    *body = b
        .nested(|b| {
            b.assign(before.clone(), Rvalue::Load(state.clone()));
            b.append(std::mem::take(body));
            b.store(count.clone(), Term::from(count.clone()) + 1);
            for steps in &sums {
                let places = [state.clone(), before.clone(), sizes.clone()];
                each_float(b, places, steps, &|b, [after, before, size]| {
                    let (after, before) = (load(b, &after), load(b, &before));
                    let term = b.binary(BinaryOp::Sub, after, before);
                    let term = math(b, Math::Abs, term);
                    add_if_finite(b, &size, term);
                });
            }
        })
        .0;
    b.emit(Stmt::Team(team.into()));
    let count = load(b, &count);
    for steps in &sums {
        let word = load(b, &ledger.index(Operand::index(*moved)));
        *moved += 1;
        each_float(b, [state.clone(), sizes.clone()], steps, &|b, [sum, size]| {
            use BinaryOp::{Add, Min, Mul, Sub};
            let constant = |value| float(sum.ty, value);
            let [count, word] = [count, word].map(|number| b.compute(sum.ty, Rvalue::Cast(number)));
            // The bound that `Expectation::tolerance` has for a sum of the outer loop.
            let root = math(b, Math::Sqrt, count);
            let roundings = b.binary(Mul, root, constant(16.0));
            let roundings = b.binary(Min, roundings, count);
            let roundings = b.binary(Add, roundings, constant(4.0));
            let (value, size) = (load(b, &sum), load(b, &size));
            let value = math(b, Math::Abs, value);
            let sign = b.binary(Sub, word, constant(1.0));
            let step = b.binary(Mul, sign, constant(epsilon(sum.ty.scalar().expect("a float"))));
            for (factor, scale) in [(roundings, value), (constant(4.0), size)] {
                let relative = b.binary(Mul, step, factor);
                let change = b.binary(Mul, relative, scale);
                add_if_finite(b, &sum, change);
            }
        });
    }
    b.assign(narrow, Rvalue::Load(state));
}

fn build(subject: &Subject) -> Instrumented<Key> {
    let (mut builder, mut moved) = (Instrumenter::new(subject), 0);
    let ledger = builder.ledger();
    builder.kernel.rewrite(|b, stmt| match stmt {
        Stmt::Team(team) => move_sums(b, &ledger, *team, &mut moved),
        other => b.emit(other),
    });
    match builder.kernel.target {
        // One thread would take too long over a whole solver.
        Some(_) => builder.keep_teams(subject),
        None => builder.instrument(&mut |_, _, _| {}),
    }
    builder.finish(subject, moved)
}

/// The results with no sum moved, and then with the sums moved in several ways. Any two sums move
/// together in one run and apart in another, as their errors may.
pub fn moved_results(subject: &Subject, device: Device) -> Option<Vec<Vec<Contents>>> {
    let probe = subject.launch.prepared.derived.probes.regrouping.get_or_init(|| build(subject));
    let directions = |of: &dyn Fn(u64) -> u64| Vec::from_iter((0..=probe.key as u64).map(of));
    let apart = (0..probe.key.next_power_of_two().ilog2())
        .map(|bit| directions(&|sum| (sum >> bit & 1) * 2));
    let runs = [1, 0, 2].map(|word| directions(&|_| word)).into_iter().chain(apart);
    runs.map(|words| probe.run(subject, device, words, &mut []).and_then(|_| subject.read()).ok())
        .collect()
}
