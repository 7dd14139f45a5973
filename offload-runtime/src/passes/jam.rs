//! Unroll-and-jam: makes a second body that runs several iterations at once.
//!
//! The body is cut into stages, and each stage is run for all the iterations before the next. Their
//! loads are then in flight together, which a device's compiler cannot arrange across a branch.

use super::Context;
use crate::analysis::uniformity::{Differing, is_ordered, shared_loop};
use crate::ir::*;
use crate::schedule::{Jam, Spacing};

/// How many passes of a shared loop have their loads in flight together.
const SHARED_UNROLL: u32 = 8;

pub fn run(kernel: &mut Kernel, context: Context) {
    let Some(jam) = context.schedule.mapping.jam() else { return };
    let mut copies = Vec::from_iter((0..jam.parts).map(|_| Copier::default()));
    let parts = copies.iter_mut().map(|copy| copy.counters(kernel)).collect();
    let body = kernel.rebuild(|b, single| {
        let (front, shared, rest) = stages(b.kernel, &single, jam);
        let (jammed, ()) = b.nested(|b| {
            copies.iter_mut().for_each(|copy| copy.emit(b, front));
            if let Some(Stmt::For { counter, start, end, body, .. }) = shared {
                let [start, end] = [start, end].map(|bound| copies[0].operand(b.kernel, *bound));
                b.for_each_at(start, end, Pace::unrolled(Some(SHARED_UNROLL)), |b, pass| {
                    for copy in &mut copies {
                        let own = copy.local(b.kernel, *counter);
                        b.set(Operand::Local(own), pass);
                        copy.emit(b, body);
                    }
                });
            }
            copies.iter_mut().for_each(|copy| copy.emit(b, rest));
        });
        b.append(single);
        jammed
    });
    kernel.jammed = Some(Jammed { parts, body });
}

/// The front, the loop that the iterations go through in step, and the rest.
fn stages<'a>(
    kernel: &Kernel,
    body: &'a [Stmt],
    jam: Jam,
) -> (&'a [Stmt], Option<&'a Stmt>, &'a [Stmt]) {
    let differing =
        if jam.spacing == Spacing::Strips { Differing::Outermost } else { Differing::All };
    if let Some(position) = jam.shares_loop.then(|| shared_loop(kernel, body, differing)).flatten()
    {
        return (&body[..position], Some(&body[position]), &body[position + 1..]);
    }
    // All that an iteration is sure to compute before it has any effect.
    let is_early = |stmt: &&Stmt| match stmt {
        Stmt::Assign(to, _) => to.local().is_some() && !is_ordered(kernel, stmt),
        _ => matches!(stmt, Stmt::Line(_)),
    };
    let (front, rest) = body.split_at(body.iter().take_while(is_early).count());
    (front, None, rest)
}
