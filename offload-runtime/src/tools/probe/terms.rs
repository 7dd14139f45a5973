//! How many terms go into a float sum, and how large they are, which bounds its rounding error.

use std::collections::HashSet;

use super::Instrumented;
use super::builder::Instrumenter;
use crate::device::Device;
use crate::ir::*;
use crate::tools::subject::Subject;

#[derive(Clone, Copy)]
pub struct Terms {
    pub count: f64,
    /// The sum of their absolute values.
    pub magnitude: f64,
    /// They are added to one cell, one after another, in an order that may differ from run to run.
    pub are_in_place: bool,
}

/// For each group of `SLOTS` pairs of words in the ledger, the sum that it is about.
pub type Key = Vec<Path>;

/// The cells of an array of sums are logged apart by their index modulo this, so that one busy cell
/// is not judged by the average of all.
const SLOTS: usize = 256;

/// The variable whose thread-local state this place lies in.
fn reduced(kernel: &Kernel, place: &Place) -> Option<Path> {
    let reductions = kernel.reductions.as_ref().filter(|all| place.local() == Some(all.state))?;
    let Proj::Field(part) = place.path.first()? else { return None };
    Some(Path { capture: reductions.captures[*part], steps: place.steps()[1..].to_vec() })
}

/// The steps to each float in a type, where one `Step::Element` stands for all of an array.
pub fn floats(ty: Ty) -> Vec<Vec<Step>> {
    let within =
        |step, inner| floats(inner).into_iter().map(move |rest| [vec![step], rest].concat());
    match ty.kind() {
        Kind::Scalar(scalar) if scalar.is_float() => vec![Vec::new()],
        Kind::Record(record) => {
            let fields = record.fields.iter().enumerate();
            fields.flat_map(|(number, field)| within(Step::Field(number), field.ty)).collect()
        }
        Kind::Array(element, _) => within(Step::Element, *element).collect(),
        _ => Vec::new(),
    }
}

/// The floats in locals that come from an addition, however they were copied or scaled since.
#[derive(Default)]
pub struct Sums {
    known: HashSet<(LocalId, Vec<Step>)>,
    has_products: bool,
}

impl Sums {
    /// Counts those that come from a multiplication too.
    pub fn with_products() -> Sums {
        Sums { has_products: true, ..Sums::default() }
    }

    pub fn contains(&self, local: LocalId, steps: Vec<Step>) -> bool {
        self.known.contains(&(local, steps))
    }

    /// Follows one float of an assignment, and tells whether it is such a one.
    pub fn note(&mut self, place: &Place, rvalue: &Rvalue, steps: &[Step]) -> bool {
        let is_sum = self.is_sum(rvalue, steps);
        let local = place.local().filter(|_| is_sum);
        self.known.extend(local.map(|id| (id, [&place.steps()[..], steps].concat())));
        is_sum
    }

    /// Whether the float that `steps` lead to, in what an assignment computes, comes from an addition.
    fn is_sum(&self, rvalue: &Rvalue, steps: &[Step]) -> bool {
        let is_known = |local, steps| self.contains(local, steps);
        match rvalue {
            Rvalue::Binary(BinaryOp::Add | BinaryOp::Sub, ..) | Rvalue::Math(Math::MulAdd, _) => {
                true
            }
            Rvalue::Binary(BinaryOp::Mul, ..) if self.has_products => true,
            Rvalue::Binary(BinaryOp::Min | BinaryOp::Max, ..) => false,
            Rvalue::Load(from) => {
                from.local().is_some_and(|local| is_known(local, [&from.steps(), steps].concat()))
            }
            _ => rvalue.operands().into_iter().any(
                |operand| matches!(operand, Operand::Local(local) if is_known(local, Vec::new())),
            ),
        }
    }
}

#[derive(Default)]
struct Logger {
    key: Key,
    sums: Sums,
}

impl Logger {
    fn assignment(&mut self, builder: &mut Instrumenter, place: &Place, rvalue: &Rvalue) {
        use BinaryOp::{Add, Sub};
        for steps in floats(place.ty) {
            if let Rvalue::Atomic(AtomicOp::Update(Add | Sub, term), cell) = rvalue {
                Path::of(cell).inspect(|sum| self.log(builder, sum.clone(), cell, *term));
            } else if self.sums.note(place, rvalue, &steps)
                && reduced(&builder.kernel, place).is_some()
            {
                let after = builder.local(place.ty, "", LocalKind::Variable);
                builder.emit(Stmt::Assign(after.clone(), rvalue.clone()));
                self.log_change(builder, [place.clone(), after], &steps);
            }
        }
    }

    /// A term is the difference between a float of the state and what is about to replace it.
    fn log_change(&mut self, builder: &mut Instrumenter, sides: [Place; 2], steps: &[Step]) {
        let enter = |proj: Proj| sides.clone().map(|side| side.project(proj));
        match (steps, sides[0].ty.kind()) {
            ([Step::Field(field), rest @ ..], _) => {
                self.log_change(builder, enter(Proj::Field(*field)), rest)
            }
            ([_, rest @ ..], &Kind::Array(_, len)) => {
                builder.for_each(Operand::index(0), Operand::index(len), |builder, index| {
                    self.log_change(builder, enter(Proj::Index(index)), rest)
                })
            }
            _ => {
                let [before, after] =
                    sides.clone().map(|side| builder.compute(side.ty, Rvalue::Load(side)));
                let term = builder.binary(BinaryOp::Sub, after, before);
                let sum = reduced(&builder.kernel, &sides[0]).expect("it is in the state");
                self.log(builder, sum, &sides[0], term);
            }
        }
    }

    fn log(&mut self, builder: &mut Instrumenter, sum: Path, cell: &Place, term: Operand) {
        let known = self.key.iter().position(|other| *other == sum).unwrap_or(self.key.len());
        self.key.extend((known == self.key.len()).then_some(sum));
        let term = builder.compute(Scalar::F64, Rvalue::Cast(term));
        let size = builder.compute(Scalar::F64, Rvalue::Math(Math::Abs, vec![term]));
        let index = cell.operands().last().unwrap_or(Operand::index(0));
        let index = builder.compute(Scalar::U64, Rvalue::Cast(index));
        let slot = builder.binary(BinaryOp::Rem, index, Operand::index(SLOTS));
        let count = builder.digits(slot, Operand::index(2), Operand::index(2 * SLOTS * known));
        let magnitude = builder.binary(BinaryOp::Add, count, Operand::index(1));
        // A step from an infinite identity is no term.
        let infinity = Operand::Const(Scalar::F64, f64::INFINITY.to_bits());
        let is_finite = builder.binary(BinaryOp::Lt, size, infinity);
        builder.when(is_finite, |builder| {
            builder.log(count, BinaryOp::Add, Operand::index(1));
            builder.log(magnitude, BinaryOp::Add, size);
        });
    }
}

fn build(subject: &Subject) -> Instrumented<Key> {
    let (mut builder, mut logger) = (Instrumenter::new(subject), Logger::default());
    builder.instrument(&mut |builder, place, rvalue| logger.assignment(builder, place, rvalue));
    builder.finish(subject, logger.key)
}

/// The terms of the busiest of a variable's `cells` cells, if they are finite and a probe can run.
pub fn terms(subject: &Subject, device: Device, variable: &Path, cells: usize) -> Option<Terms> {
    let probe = subject.launch.prepared.derived.probes.terms.get_or_init(|| build(subject));
    let words =
        probe.run(subject, device, vec![0; 2 * SLOTS * probe.key.len() + 1], &mut []).ok()?;
    let mut slots = [Terms { count: 0.0, magnitude: 0.0, are_in_place: false }; SLOTS];
    let sums = probe.key.iter().zip(words.chunks(2 * SLOTS));
    for (_, words) in sums.filter(|(sum, _)| sum.overlaps(variable)) {
        for (slot, &[count, magnitude]) in slots.iter_mut().zip(words.as_chunks().0) {
            slot.count += count as f64;
            slot.magnitude += f64::from_bits(magnitude);
        }
    }
    // A cell may be spread over slots, and a slot may have several cells.
    let busiest = |of: fn(&Terms) -> f64| {
        let (all, most) =
            (slots.iter().map(of).sum::<f64>(), slots.iter().map(of).fold(0.0, f64::max));
        (all / cells as f64).max(most / cells.div_ceil(SLOTS) as f64)
    };
    let by_threads = subject.launch.prepared.kernel.reductions.as_ref();
    let terms = Terms {
        count: busiest(|slot| slot.count),
        magnitude: busiest(|slot| slot.magnitude),
        are_in_place: by_threads.is_none_or(|all| !all.captures.contains(&variable.capture)),
    };
    terms.magnitude.is_finite().then_some(terms)
}
