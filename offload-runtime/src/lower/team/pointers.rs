//! Where the pointers in a kernel's locals may lead, at any time. Indices are left out.

use std::collections::{HashMap, HashSet};

use crate::ir::*;

/// A position within a local or a capture. A slice and its sub-slices have the same one.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Storage {
    pub owner: Owner,
    pub steps: Vec<Step>,
    /// It is the value behind a `dyn` and all that this leads to, whose parts are not told apart.
    is_object: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Owner {
    Local(LocalId),
    Capture(usize),
    Table,
}

impl Storage {
    pub fn overlaps(&self, other: &Storage) -> bool {
        self.owner == other.owner && self.steps.iter().zip(&other.steps).all(|(a, b)| a == b)
    }

    fn join(&self, steps: &[Step]) -> Storage {
        let steps = if self.is_object { &[] } else { steps };
        Storage { steps: [&self.steps[..], steps].concat(), ..*self }
    }
}

pub struct Pointers<'a> {
    kernel: &'a Kernel,
    targets: HashMap<Storage, HashSet<Storage>>,
}

/// The ways to the pointers that lie inline in a type.
fn pointers_in(ty: Ty) -> Vec<Vec<Step>> {
    let steps = match ty.kind() {
        _ if !ty.has_pointers => Vec::new(),
        Kind::Ref(_) | Kind::Owned(_) => return vec![Vec::new()],
        Kind::Record(record) => (0..record.fields.len()).map(Step::Field).collect(),
        _ => vec![Step::Element],
    };
    let under = |step: Step| {
        pointers_in(step.apply(ty)).into_iter().map(move |rest| [vec![step], rest].concat())
    };
    steps.into_iter().flat_map(under).collect()
}

impl<'a> Pointers<'a> {
    pub fn of(kernel: &'a Kernel) -> Pointers<'a> {
        let mut pointers = Pointers { kernel, targets: HashMap::new() };
        let mut moves = Vec::new();
        walk(&kernel.body, &mut |stmt| match stmt {
            Stmt::Assign(to, rvalue) if to.ty.has_pointers => moves.push((to, rvalue)),
            _ => {}
        });
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &(to, rvalue) in &moves {
                for (way, targets) in pointers.given_by(rvalue) {
                    for holder in pointers.storages(to) {
                        let known = pointers.targets.entry(holder.join(&way)).or_default();
                        targets.iter().for_each(|target| has_grown |= known.insert(target.clone()));
                    }
                }
            }
        }
        pointers
    }

    /// Each pointer in a value, and its targets.
    fn given_by(&self, rvalue: &Rvalue) -> Vec<(Vec<Step>, Vec<Storage>)> {
        match rvalue {
            Rvalue::Address(place) => vec![(Vec::new(), self.storages(place))],
            Rvalue::Recast(object, _) if object.ty.is_object() => {
                let inside = |at: Storage| Storage { is_object: true, ..at.join(&[Step::Element]) };
                vec![(Vec::new(), self.storages(object).into_iter().map(inside).collect())]
            }
            Rvalue::Load(place) => {
                let holders = self.storages(place);
                let of = |way: Vec<Step>| {
                    let targets = holders.iter().flat_map(|holder| self.follow(holder.join(&way)));
                    let targets = targets.collect();
                    (way, targets)
                };
                pointers_in(place.ty).into_iter().map(of).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The pointers in captures and to scratch are never set, so each has a target of its own.
    fn follow(&self, pointer: Storage) -> Vec<Storage> {
        match pointer.owner {
            Owner::Local(local) if self.kernel.privates.iter().all(|(_, own)| *own != local) => {
                self.targets.get(&pointer).into_iter().flatten().cloned().collect()
            }
            _ => vec![pointer.join(&[Step::Deref])],
        }
    }

    /// All that a place may be.
    pub fn storages(&self, place: &Place) -> Vec<Storage> {
        let owner = match place.root {
            Root::Local(local) => Owner::Local(local),
            Root::Capture(capture) => Owner::Capture(capture),
            _ => Owner::Table,
        };
        let start = vec![Storage { owner, steps: Vec::new(), is_object: false }];
        place.path.iter().fold(start, |storages, proj| match proj {
            Proj::Range { .. } => storages,
            Proj::Deref => storages.into_iter().flat_map(|storage| self.follow(storage)).collect(),
            _ => storages.iter().map(|storage| storage.join(&[proj.step()])).collect(),
        })
    }
}
