//! Gives each block a copy of a small reduced array in shared memory, where atomics are cheap. The
//! block folds its copy into the array at the end.

use super::Context;
use super::parts::merging::FlatArray;
use super::parts::redirect::redirect;
use super::parts::threads::barrier;
use crate::ir::*;

pub fn run(kernel: &mut Kernel, Context { schedule, .. }: Context) {
    for (path, capacity) in &schedule.privatised {
        let array = kernel.array_reductions.iter().find(|array| array.capture == path.capture);
        // A scan's first kernels reduce nothing.
        let Some(array) = array.cloned() else { continue };
        kernel.rebuild(|b, body| {
            let flat = FlatArray::of(b, &array);
            let copy = b.local(flat.item.array(*capacity), "copy", LocalKind::Shared);
            let len = b.eval(flat.len.to(Scalar::U32));
            schedule.across_block(b, len, |b, n| flat.start(b, copy.index(n), n));
            barrier(b);
            let body = redirect(b, body, &[(path.clone(), copy.clone())]);
            b.append(body);
            barrier(b);
            schedule.across_block(b, len, |b, n| {
                b.zip_scalars([copy.index(n), flat.totals.index(n)], &|b, [own, total]| {
                    let value = b.eval(own);
                    let is_changed = is_changed(b, value, flat.op.identity(b.kernel.scalar(value)));
                    b.when(is_changed, |b| _ = b.update(total, flat.op, value));
                });
            });
        });
    }
}

/// By the bits, since a sum of 0.0 is not its identity, -0.0.
fn is_changed(b: &mut Builder, value: Operand, identity: Option<Operand>) -> Term {
    let Some(Operand::Const(ty, bits)) = identity else { return true.into() };
    let word = Scalar::unsigned(ty.size());
    b.compute(word, Rvalue::Transmute(value)).differs(Operand::Const(word, bits))
}
