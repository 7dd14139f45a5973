//! The buffers that a scan's counter shares out. An iteration owns the cells from the counter's value at
//! its start up to that at its end, so no two meet if each keeps to its own.

use std::collections::HashMap;

use super::interpret::{self, HostValues};
use super::symbols::{Condition, Varying};
use super::usage::Usage;
use crate::ir::*;

#[derive(Default)]
pub struct Compaction {
    /// For each buffer that a counter indexes, `None` if every iteration keeps to its own cells, and
    /// otherwise what to tell the user.
    pub buffers: HashMap<Path, Option<Refusal>>,
    pub condition: Condition,
}

pub fn prove(
    kernel: &Kernel,
    counts: &[usize],
    varying: &Varying,
    host: &mut dyn HostValues,
) -> Compaction {
    let Some(scan) = kernel.scan.as_ref().filter(|scan| scan.counters().next().is_some()) else {
        return Compaction::default();
    };
    // The cells are shared out by the terms, so no other check can be relied on.
    let mut followed = kernel.clone();
    followed.retain(
        |stmt| !matches!(stmt, Stmt::Check { site, .. } if scan.late_checks.contains(site)),
    );
    scan.counters().for_each(|counter| followed.locals[counter.local.0].kind = LocalKind::Variable);
    let usage = Usage::of(&followed).expect("its uses are the loop's");
    let trace = interpret::run(&followed, &usage, counts, varying, host, false);
    let judged = trace.claimed.into_iter().filter_map(|(buffer, claimed)| {
        let counter = scan.counters().find(|own| Some(own.local) == claimed.map(|all| all.ruler.counter))?;
        let (cells, name) = (kernel.name(&buffer), &kernel.captures[counter.capture].name);
        let message = format!(
            "an iteration owns the cells of `{cells}` from the value of `{name}` at its start up to, but \
             not including, that at its end, and this one may be another. Write a cell only where \
             `{name}` goes past it, as in `if keep {{ {cells}[{name}] = x; {name} += 1; }}`, and keep a \
             count that is used twice in a variable"
        );
        Some((buffer, claimed?.stray.map(|at| Refusal { at, message })))
    });
    Compaction { buffers: judged.collect(), condition: trace.symbols.condition() }
}
