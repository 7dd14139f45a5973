//! Small kernels, as lowering would give them, for the tests of schedules and passes.

use super::Scalar::{F32, F64, U32, U64};
use super::*;

const AT: Location = Location { file: "sample.rs", line: 1, column: 1 };

/// `build` gets the innermost counter. Every capture may be written.
pub fn kernel(
    captures: &[(&str, Ty)],
    axes: usize,
    build: impl FnOnce(&mut Builder, Operand),
) -> Kernel {
    let captures = captures.iter().map(|&(name, ty)| Capture { name: name.into(), ty });
    let mut kernel = Kernel::new(AT, captures.collect(), axes);
    kernel.writable =
        (0..kernel.captures.len()).map(|capture| Path { capture, steps: Vec::new() }).collect();
    kernel.rebuild(|b, _| build(b, Operand::Local(b.kernel.counters[axes - 1])));
    kernel
}

pub fn slice(cell: Scalar) -> Ty {
    Ty::from(cell).slice().reference()
}

pub fn check(b: &mut Builder, holds: impl Into<Term>, message: &str, values: &[Operand]) {
    let (holds, types) =
        (b.eval(holds), values.iter().map(|&value| b.kernel.scalar(value)).collect());
    b.kernel.sites.push(Site {
        at: AT,
        pieces: message.split("{}").map(String::from).collect(),
        values: types,
    });
    b.emit(Stmt::Check { holds, site: b.kernel.sites.len() - 1, values: values.into() });
}

/// A cell of a captured slice, with no check.
pub fn cell(b: &mut Builder, capture: usize, index: Operand, usage: Use) -> Place {
    let place = b.kernel.capture(capture).deref().index(index);
    b.emit(Stmt::Touch(Touch { place: place.clone(), usage, borrowed_at: None, at: AT }));
    place
}

pub fn load(b: &mut Builder, capture: usize, index: Operand) -> Operand {
    let place = cell(b, capture, index, Use::Read);
    b.eval(place)
}

pub fn store(b: &mut Builder, capture: usize, index: Operand, value: impl Into<Term>) {
    let place = cell(b, capture, index, Use::Write);
    b.store(place, value);
}

/// `x[i] *= factor`.
pub fn scale(axes: usize) -> Kernel {
    kernel(&[("x", slice(F32)), ("factor", F32.into())], axes, |b, i| {
        let len = b.length(&b.kernel.capture(0).deref());
        check(b, i.below(len), "index {} is out of bounds", &[i]);
        let x = load(b, 0, i);
        store(b, 0, i, x * b.kernel.capture(1));
    })
}

/// `sum += x[i]`.
pub fn sum() -> Kernel {
    kernel(&[("x", slice(F32)), ("sum", F32.into())], 1, |b, i| {
        let ty = Ty::tuple([F32.into()]);
        let [state, other] =
            ["reduced", "other"].map(|name| b.kernel.add_local(ty, name, LocalKind::Persistent));
        let [own, others] = [state, other].map(|local| b.kernel.local(local).field(0));
        let add =
            |b: &mut Builder, term: Term| b.store(own.clone(), Term::from(own.clone()) + term);
        let start = b.nested(|b| b.store(own.clone(), BinaryOp::Add.identity(F32).unwrap())).0;
        let merge = b.nested(|b| add(b, others.into())).0;
        let finish = b.nested(|b| add(b, b.kernel.capture(1).into())).0;
        b.kernel.reductions =
            Some(Reductions { state, other, captures: vec![1], start, merge, finish });
        let x = load(b, 0, i);
        add(b, x.into());
    })
}

/// `y[i] = x.iter().map(|&other| other / x[i].sqrt()).sum()`.
pub fn all_pairs() -> Kernel {
    kernel(&[("x", slice(F32)), ("y", slice(F32))], 1, |b, i| {
        let (own, len) = (load(b, 0, i), b.length(&b.kernel.capture(0).deref()));
        let root = b.compute(F32, Rvalue::Math(Math::Sqrt, vec![own]));
        let sum = b.declare("sum", Operand::Const(F32, 0));
        b.for_each(0, len, |b, j| {
            let other = load(b, 0, j);
            b.set(sum, sum + other / root);
        });
        store(b, 1, i, sum);
    })
}

/// Halves `n[i]` until it is at most `i`, in a loop marked `refill`.
pub fn collatz() -> Kernel {
    kernel(&[("n", slice(U64))], 1, |b, i| {
        let first = load(b, 0, i);
        let n = b.declare("n", first);
        b.scope(|b, done| {
            let (body, ()) = b.nested(|b| {
                b.leave_unless(n.above(i), done);
                b.set(n, n >> 1);
            });
            b.emit(Stmt::Loop { body, refill: true });
        });
        store(b, 0, i, n);
    })
}

/// `bins[i % 100] += 1.0`, as a reduction.
pub fn histogram() -> Kernel {
    kernel(&[("bins", slice(F32))], 1, |b, i| {
        b.kernel.array_reductions.push(ArrayReduction { capture: 0, op: BinaryOp::Add });
        let index = b.eval(i % 100);
        let bin = cell(b, 0, index, Use::Reduce);
        b.update(bin, BinaryOp::Add, Operand::Const(F32, 1f32.to_bits().into()));
    })
}

/// `tally.add(i, 1.0)`.
pub fn tally() -> Kernel {
    let sizes = TallyField::SIZES.map(|(_, name)| Field::new(name, U64.into()));
    let fields = [Field::new("cells", Ty::from(F64).slice().owned())].into_iter().chain(sizes);
    kernel(
        &[("tally", Record::new("Tally", Origin::Library, fields.collect()).into_ty())],
        1,
        |b, i| {
            let sum = b.kernel.capture(0).field(TallyField::Cells as usize).deref().index(i);
            b.update(sum, BinaryOp::Add, Operand::Const(F64, 1f64.to_bits()));
        },
    )
}

/// `tmp[0] = i as u32`, where `tmp` is `private`.
pub fn scratch() -> Kernel {
    kernel(&[("tmp", slice(U32))], 1, |b, i| {
        let own = b.local(slice(U32), "scratch", LocalKind::Persistent);
        b.kernel.privates.push((0, own.local().unwrap()));
        b.store(own.deref().index(Operand::index(0)), i.to(U32));
    })
}

/// `x[i] = half(i)`, where `half` is called, and panics on an odd number.
pub fn call() -> Kernel {
    kernel(&[("x", slice(U64))], 1, |b, i| {
        let mut result = None;
        let half = b.function("half", [("n", U64.into())], |b, [n]| {
            let n = Operand::Local(n);
            check(b, (n & 1).equals(0), "{} is odd", &[n]);
            result = b.eval(n / 2).local();
        });
        b.kernel.functions[half.0] =
            Function { result, is_inlined: false, ..b.kernel.functions[half.0].clone() };
        let value = b.compute(U64, Rvalue::Call(half, vec![i]));
        store(b, 0, i, value);
    })
}
