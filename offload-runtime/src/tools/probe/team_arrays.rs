//! Arrays of the outer body that a `team` loop promises `independent`.
//!
//! The probe runs `team` loops in order, so one thread sees all of an array's accesses, and keeps a
//! slot for each number. A first run finds the earliest outer iteration that breaks a promise, and a
//! second has that one alone say how.

use super::Instrumented;
use super::builder::{Instrumenter, Member};
use super::cells::STATEMENTS;
use super::scratch::Scratch;
use crate::device::Device;
use crate::error::Result;
use crate::ir::*;
use crate::tools::report::{Iteration, Race, RaceKind};
use crate::tools::subject::Subject;

/// The line of each access, and whether it writes.
pub type Key = Vec<(Location, bool)>;

/// A slot has the outer iteration's stamp, the loop's first access and its last write.
const SLOT: usize = 3;
/// For each array the ledger has the least stamp at fault and the stamp to report on. Then comes the
/// report: the slot and the two accesses.
const ENTRY: usize = 5;

/// The access, if it is to a promised array, and whether it writes. Lowering has made those atomic.
fn promised<'a>(kernel: &Kernel, rvalue: &'a Rvalue) -> Option<(LocalId, &'a Place, bool)> {
    let Rvalue::Atomic(op @ (AtomicOp::Load | AtomicOp::Store(_)), cell) = rvalue else {
        return None;
    };
    let local = cell.local().filter(|local| kernel.team_shared.contains(local))?;
    Some((local, cell, *op != AtomicOp::Load))
}

fn arrays(kernel: &Kernel) -> Vec<Scratch> {
    let mut locals = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Assign(_, rvalue) = stmt {
            locals.extend(promised(kernel, rvalue).map(|access| access.0));
        }
    });
    locals.sort_unstable();
    locals.dedup();
    locals.into_iter().filter_map(|local| Scratch::of(kernel, local)).collect()
}

pub fn has_team_promises(kernel: &Kernel) -> bool {
    !kernel.team_shared.is_empty() && !arrays(kernel).is_empty()
}

fn build(subject: &Subject, arrays: &[Scratch]) -> Instrumented<Key> {
    let (mut builder, mut key) = (Instrumenter::new(subject), Key::new());
    let slots = Vec::from_iter(arrays.iter().map(|_| builder.private_words()));
    builder.instrument(&mut |b, _, rvalue| {
        let access = promised(&subject.launch.prepared.kernel, rvalue);
        let Some(((local, cell, writes), member)) = access.zip(b.member) else { return };
        let array = arrays.iter().position(|array| array.local == local).expect("it is listed");
        let grain = arrays[array].grain_of(b, cell.clone());
        watch(b, (&slots[array], grain), array * ENTRY, member, (key.len(), writes));
        key.push((b.at, writes));
    });
    builder.finish(subject, key)
}

fn watch(
    b: &mut Instrumenter,
    (slots, grain): (&Place, Operand),
    entry: usize,
    member: Member,
    (statement, writes): (usize, bool),
) {
    let [owner, first, write] = [0, 1, 2].map(|word| b.cell(slots, grain * SLOT + word));
    let (stamp, start) = (b.stamp(), b.eval(member.first * STATEMENTS));
    let (own, access) =
        (b.eval(member.number * STATEMENTS), b.eval(member.number * STATEMENTS + statement));
    b.when(
        Term::from(owner.clone()).differs(stamp) | Term::from(first.clone()).below(start),
        |b| {
            b.store(owner, stamp);
            b.store(first.clone(), access);
            b.store(write.clone(), 0);
        },
    );
    let rival = b.eval(if writes { first } else { write.clone() });
    b.when(start.at_most(rival) & rival.below(own), |b| {
        let [least, asked, report @ ..] = [0, 1, 2, 3, 4].map(|word| entry + word);
        b.log_least(Operand::index(least), stamp);
        let (asked, last) = (b.setting(asked), b.ledger().index(Operand::index(report[2])));
        let reported = b.compute(Scalar::U64, Rvalue::Atomic(AtomicOp::Load, last));
        // The second access is never of the loop's first iteration, so it is not 0.
        b.when(asked.equals(stamp) & reported.equals(0), |b| {
            let values = [grain.into(), rival - start, access - start].map(|term| b.eval(term));
            for (word, value) in report.into_iter().zip(values) {
                b.log(Operand::index(word), BinaryOp::Max, value);
            }
        });
    });
    if writes {
        b.store(write, access);
    }
}

/// For each promised array, the first cell that one iteration of a `team` loop writes and another uses.
pub fn team_conflicts(subject: &Subject, device: Device) -> Result<Vec<Race>> {
    let launch = &subject.launch;
    let (kernel, arrays) = (&launch.prepared.kernel, arrays(&launch.prepared.kernel));
    if arrays.is_empty() {
        return Ok(Vec::new());
    }
    let probe = launch.prepared.derived.probes.team_arrays.get_or_init(|| build(subject, &arrays));
    let slots =
        |array: &Scratch| vec![0; kernel.locals[array.local.0].ty.size / array.grain * SLOT];
    let mut slots = Vec::from_iter(arrays.iter().map(slots));
    let mut words = probe.run(subject, device, vec![0; arrays.len() * ENTRY], &mut slots)?;
    if words.iter().all(|&word| word == 0) {
        return Ok(Vec::new());
    }
    words.chunks_mut(ENTRY).for_each(|entry| entry[1] = !entry[0]);
    let words = probe.run(subject, device, words, &mut slots)?;
    let race = |(array, entry): (&Scratch, &[u64])| {
        let [_, stamp, grain, earlier, later] = std::array::from_fn(|word| entry[word] as usize);
        let (statement, mut pair) = (|access| probe.key[access % STATEMENTS], [earlier, later]);
        // The one that writes comes first.
        pair.sort_by_key(|&access| !statement(access).1);
        let numbered = |access: usize| {
            let mut iteration = Iteration::at(stamp - 1, launch.request.counts);
            iteration.counters.push(access / STATEMENTS);
            iteration
        };
        let variable = kernel.local_name(array.local, &[]);
        Race {
            file: kernel.at.file.into(),
            line: kernel.at.line,
            kind: if statement(pair[1]).1 { RaceKind::WriteWrite } else { RaceKind::WriteRead },
            cell: array.cell_name(&variable, grain * array.grain),
            variable,
            iterations: pair.map(numbered).into(),
            accesses: pair
                .map(|access| statement(access).0)
                .map(|at| format!("{}:{}", at.file, at.line))
                .into(),
        }
    };
    Ok(arrays
        .iter()
        .zip(words.chunks(ENTRY))
        .filter(|(_, entry)| entry[0] != 0)
        .map(race)
        .collect())
}
