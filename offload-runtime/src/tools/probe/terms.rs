//! How many terms go into a float sum, and how large they are, which bounds its rounding error.

use std::collections::HashSet;

use super::Probe;
use super::builder::Builder;
use crate::device::Device;
use crate::ir::*;
use crate::tools::subject::Subject;

#[derive(Clone, Copy)]
pub struct Terms {
    pub count: f64,
    /// The sum of their absolute values.
    pub magnitude: f64,
}

/// For each pair of words in the ledger, the sum that it is about.
pub type Key = Vec<Path>;

/// The variable whose thread-local state this place lies in.
fn reduced(kernel: &Kernel, place: &Place) -> Option<Path> {
    let reductions = kernel.reductions.as_ref().filter(|all| place.local() == Some(all.state))?;
    let Proj::Field(part) = place.path.first()? else { return None };
    Some(Path { capture: reductions.captures[*part], steps: place.steps()[1..].to_vec() })
}

fn build(subject: &Subject) -> Probe<Key> {
    use BinaryOp::{Add, Sub};
    let (mut builder, mut key, mut sums) = (Builder::new(subject), Key::new(), HashSet::new());
    builder.instrument(&mut |builder, place, rvalue| {
        let is_sum = match rvalue {
            Rvalue::Binary(op, ..) => matches!(op, Add | Sub),
            Rvalue::Use(Operand::Local(local)) => sums.contains(local),
            Rvalue::Load(from) => {
                from.path.is_empty() && from.local().is_some_and(|id| sums.contains(&id))
            }
            _ => false,
        };
        sums.extend(place.local().filter(|_| is_sum && place.path.is_empty()));
        let (sum, term) = match (rvalue, reduced(&builder.kernel, place)) {
            _ if !place.ty.scalar().is_some_and(Scalar::is_float) => return,
            (Rvalue::Atomic(AtomicOp::Update(Add | Sub, term), cell), _) => (Path::of(cell), *term),
            (_, Some(sum)) if is_sum => {
                let before = builder.compute(place.ty, Rvalue::Load(place.clone()));
                let after = builder.compute(place.ty, rvalue.clone());
                (Some(sum), builder.binary(Sub, after, before))
            }
            _ => return,
        };
        let (Some(sum), word) = (sum, 2 * key.len()) else { return };
        key.push(sum);
        let term = builder.compute(Scalar::F64, Rvalue::Cast(term));
        let size = builder.compute(Scalar::F64, Rvalue::Math(Math::Abs, vec![term]));
        builder.log(Operand::index(word), Add, Operand::index(1));
        builder.log(Operand::index(word + 1), Add, size);
    });
    builder.finish(subject, key)
}

/// The terms of all the given cells together, if they are finite and a probe can run.
pub fn terms(subject: &Subject, device: Device, cells: &Path) -> Option<Terms> {
    let probe = subject.launch.prepared.derived.probes.terms.get_or_init(|| build(subject));
    let words = probe.run(subject, device, vec![0; 2 * probe.key.len() + 1], &mut []).ok()?;
    let mut terms = Terms { count: 0.0, magnitude: 0.0 };
    for (_, &[count, size]) in
        probe.key.iter().zip(words.as_chunks().0).filter(|sum| sum.0.overlaps(cells))
    {
        terms.count += count as f64;
        terms.magnitude += f64::from_bits(size);
    }
    terms.magnitude.is_finite().then_some(terms)
}
