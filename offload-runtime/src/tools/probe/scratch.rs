//! Reads of `private` scratch that the same iteration has not written.
//!
//! Scratch is also reached through slices and iterators, so accesses are matched by address. Beside
//! each of its numbers a thread keeps the stamp of the iteration that last wrote it.

use super::Instrumented;
use super::builder::{Instrumenter, accesses};
use crate::device::Device;
use crate::error::Result;
use crate::ir::*;
use crate::tools::leaves::{leaves, route_name};
use crate::tools::report::{Iteration, Race, RaceKind};
use crate::tools::subject::Subject;

/// For each word of the ledger, its `private` and the line of the read.
pub type Key = Vec<(usize, Location)>;

/// A local that holds cells, or points to them.
pub struct Scratch {
    pub local: LocalId,
    /// The elements of a slice or an array, or else the whole value.
    cell: Ty,
    is_indexed: bool,
    /// The size of its smallest number.
    pub grain: usize,
}

fn scratches(kernel: &Kernel) -> Vec<Scratch> {
    kernel.privates.iter().filter_map(|&(_, local)| Scratch::of(kernel, local)).collect()
}

/// Of an enum, a read is sure to need only the tag.
fn each_number(
    builder: &mut Instrumenter,
    place: Place,
    writes: bool,
    visit: &mut dyn FnMut(&mut Instrumenter, Place),
) {
    match place.ty.kind() {
        Kind::Scalar(_) => visit(builder, place),
        Kind::Array(_, len) => {
            builder.for_each(Operand::index(0), Operand::index(*len), |builder, index| {
                each_number(builder, place.project(Proj::Index(index)), writes, visit);
            })
        }
        Kind::Record(record) => {
            for field in 0..if record.is_enum() && !writes { 1 } else { record.fields.len() } {
                each_number(builder, place.clone().project(Proj::Field(field)), writes, visit);
            }
        }
        _ => {}
    }
}

fn address(builder: &mut Instrumenter, place: Place) -> Operand {
    let pointer = builder.compute(place.ty.reference(), Rvalue::Address(place));
    builder.compute(Scalar::U64, Rvalue::Transmute(pointer))
}

impl Scratch {
    /// `None` if it holds no number.
    pub fn of(kernel: &Kernel, local: LocalId) -> Option<Scratch> {
        let ty = kernel.locals[local.0].ty;
        let element = ty.target().unwrap_or(ty).element();
        let cell = element.unwrap_or(ty);
        let grain = leaves(cell).iter().map(|leaf| leaf.scalar.size()).min()?;
        Some(Scratch { local, cell, is_indexed: element.is_some(), grain })
    }

    fn capture(&self, kernel: &Kernel) -> usize {
        kernel.privates.iter().find(|private| private.1 == self.local).expect("it is `private`").0
    }

    /// How many grains a number lies from the start.
    pub fn grain_of(&self, builder: &mut Instrumenter, number: Place) -> Operand {
        let mut start = builder.kernel.local(self.local);
        if start.ty.target().is_some() {
            start = start.project(Proj::Deref).project(Proj::Index(Operand::index(0)));
        }
        let (start, here) = (address(builder, start), address(builder, number));
        let offset = builder.binary(BinaryOp::Sub, here, start);
        builder.binary(BinaryOp::Div, offset, Operand::index(self.grain))
    }

    /// `word` is where a read logs, if this is one.
    fn watch(
        &self,
        builder: &mut Instrumenter,
        stamps: &Place,
        number: Place,
        word: Option<usize>,
    ) {
        let grain = self.grain_of(builder, number);
        let grains = builder.compute(Scalar::U64, Rvalue::Len(stamps.clone()));
        let is_inside = builder.binary(BinaryOp::Lt, grain, grains);
        builder.when(is_inside, |builder| {
            let (now, slot) = (builder.stamp(), stamps.clone().project(Proj::Index(grain)));
            let Some(word) = word else {
                return builder.emit(Stmt::Assign(slot, Rvalue::Use(now)));
            };
            let written = builder.compute(Scalar::U64, Rvalue::Load(slot));
            let is_early = builder.binary(BinaryOp::Ne, written, now);
            builder.when(is_early, |builder| {
                let read = builder.digits(Operand::Local(builder.kernel.iteration), grains, grain);
                builder.log_least(Operand::index(word), read);
            });
        });
    }

    pub fn cell_name(&self, name: &str, offset: usize) -> String {
        let leaves = leaves(self.cell);
        let leaf = leaves.iter().find(|leaf| leaf.offset == offset % self.cell.size);
        let inner =
            leaf.map_or(String::new(), |leaf| route_name(self.cell, &leaf.steps, &leaf.indices));
        match self.is_indexed {
            true => format!("{name}[{}]{inner}", offset / self.cell.size),
            false => format!("{name}{inner}"),
        }
    }
}

fn build(subject: &Subject, scratches: &[Scratch]) -> Instrumented<Key> {
    let (mut builder, mut key) = (Instrumenter::new(subject), Key::new());
    let stamps = Vec::from_iter(scratches.iter().map(|_| builder.private_words()));
    builder.instrument(&mut |builder, destination, rvalue| {
        for (place, writes) in accesses(destination, rvalue) {
            let Root::Local(root) = place.root else { continue };
            let is_known = scratches.iter().any(|scratch| scratch.local == root);
            for (number, (scratch, stamps)) in scratches.iter().zip(&stamps).enumerate() {
                if root == scratch.local || (!is_known && place.local().is_none()) {
                    let word = (!writes).then_some(key.len());
                    key.extend(word.map(|_| (number, builder.at)));
                    each_number(builder, place.clone(), writes, &mut |builder, place| {
                        scratch.watch(builder, stamps, place, word);
                    });
                }
            }
        }
    });
    builder.finish(subject, key)
}

/// For each `private` variable, the earliest iteration that reads a cell before writing it.
pub fn early_reads(subject: &Subject, device: Device) -> Result<Vec<Race>> {
    let launch = &subject.launch;
    let (kernel, scratches) = (&launch.prepared.kernel, scratches(&launch.prepared.kernel));
    if scratches.is_empty() {
        return Ok(Vec::new());
    }
    let probe = launch.prepared.derived.probes.scratch.get_or_init(|| build(subject, &scratches));
    let mut stamps = Vec::from_iter(scratches.iter().map(|scratch| {
        let ty = kernel.locals[scratch.local.0].ty;
        let slice_bytes = || launch.slice_len(scratch.capture(kernel)) * scratch.cell.size;
        vec![0; if ty.target().is_some() { slice_bytes() } else { ty.size } / scratch.grain]
    }));
    let words = probe.run(subject, device, vec![0; probe.key.len() + 1], &mut stamps)?;
    let earliest = |(number, scratch): (usize, &Scratch)| {
        let reads =
            words.iter().zip(&probe.key).filter(|(word, key)| **word != 0 && key.0 == number);
        let (read, at) =
            reads.map(|(word, key)| (!word as usize, key.1)).min_by_key(|read| read.0)?;
        let (variable, grains) =
            (kernel.captures[scratch.capture(kernel)].name.clone(), stamps[number].len());
        Some(Race {
            file: kernel.at.file.into(),
            line: kernel.at.line,
            kind: RaceKind::ReadBeforeWrite,
            cell: scratch.cell_name(&variable, read % grains * scratch.grain),
            variable,
            iterations: vec![Iteration::at(read / grains, launch.request.counts)],
            accesses: vec![format!("{}:{}", at.file, at.line)],
        })
    };
    Ok(scratches.iter().enumerate().filter_map(earliest).collect())
}
