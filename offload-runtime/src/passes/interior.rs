//! Gives a tiled body that tests for the edges of its nest a second body, for the interior:
//!
//! ```text
//! is_interior = true; the tests; if is_interior { the usual way } else { the old body }
//! ```

use super::Context;
use crate::analysis::interior::Interior;
use crate::ir::*;
use crate::schedule::{Mapping, Tile};

pub fn run(kernel: &mut Kernel, Context { schedule, usage, .. }: Context) {
    let Mapping::Tiled(Tile { has_edges: true, .. }) = schedule.mapping else { return };
    kernel.rebuild(|b, mut whole| {
        let is_interior = b.declare("is_interior", true);
        let Interior { tests, body, .. } =
            Interior::of(b.kernel, usage, &whole, is_interior.local());
        // The proof has bounded the old locals only where the old body sets them.
        let mut counters = [&b.kernel.counters[..], is_interior.local().as_slice()].concat();
        walk_mut(&mut whole, &mut |stmt| {
            if let Stmt::For { counter, pace, .. } = stmt {
                counters.push(*counter);
                *pace = Pace::unrolled(Some(1));
            }
        });
        // Once a test has failed, the bounds of a later loop may be anything.
        let tests = b.rewritten(tests, &mut |b, mut stmt| {
            if let Stmt::For { start, end, .. } = &mut stmt {
                *end = b.eval(is_interior.pick(*end, *start));
            }
            b.emit(stmt);
        });
        Copier::sharing(counters).emit(b, &tests);
        b.either(is_interior, |b| b.append(body), |b| Copier::of_labels().emit(b, &whole));
    });
}
