//! Where a value lies: a root and the way from it, with indices or without.

use super::{LocalId, Operand, Setting, Ty};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Root {
    Local(LocalId),
    Capture(usize),
    Table(usize),
    /// A word of the launch's parameters.
    Setting(Setting),
    /// The cells of one of `Parameters::buffers`, which are of this slice type but have no length.
    Buffer(usize, Ty),
}

/// The memory that a place lies in.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Space {
    /// One thread's own.
    Private,
    /// One block's.
    Shared,
    /// The device's.
    Global,
    /// What no thread can write: tables and settings.
    Constant,
    /// Behind a local pointer, which may lead to any of them.
    Generic,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Proj {
    Field(usize),
    Deref,
    /// Unchecked: a `Check` comes first where Rust has one.
    Index(Operand),
    /// A sub-slice. It is always last, since indexing it folds into one `Index`.
    Range {
        start: Operand,
        len: Operand,
    },
}

impl Proj {
    pub fn step(self) -> Step {
        match self {
            Proj::Field(field) => Step::Field(field),
            Proj::Deref => Step::Deref,
            Proj::Index(_) | Proj::Range { .. } => Step::Element,
        }
    }

    pub fn apply(self, ty: Ty) -> Ty {
        let part = self.step().apply(ty);
        if matches!(self, Proj::Range { .. }) { part.slice() } else { part }
    }
}

/// A projection without its index: a position in a type rather than in a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Step {
    Field(usize),
    Deref,
    Element,
}

impl Step {
    pub fn apply(self, ty: Ty) -> Ty {
        let part = match self {
            Step::Field(field) => ty.record().map(|record| record.fields[field].ty),
            Step::Deref => ty.target(),
            Step::Element => ty.element(),
        };
        part.unwrap_or_else(|| panic!("internal error: `{ty}` has no {self:?}"))
    }
}

#[derive(Clone, PartialEq, Debug)]
pub struct Place {
    pub root: Root,
    pub path: Vec<Proj>,
    pub ty: Ty,
}

impl Place {
    pub fn new(root: Root, ty: Ty) -> Place {
        Place { root, path: Vec::new(), ty }
    }

    pub fn project(mut self, proj: Proj) -> Place {
        self.ty = proj.apply(self.ty);
        self.path.push(proj);
        self
    }

    pub fn field(&self, field: usize) -> Place {
        self.clone().project(Proj::Field(field))
    }

    pub fn index(&self, index: Operand) -> Place {
        self.clone().project(Proj::Index(index))
    }

    pub fn deref(&self) -> Place {
        self.clone().project(Proj::Deref)
    }

    pub fn steps(&self) -> Vec<Step> {
        self.path.iter().map(|proj| proj.step()).collect()
    }

    /// The local whose own storage this is, as opposed to what it points to.
    pub fn local(&self) -> Option<LocalId> {
        match self.root {
            Root::Local(local) if !self.path.contains(&Proj::Deref) => Some(local),
            _ => None,
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        let of = |proj: &Proj| match *proj {
            Proj::Index(index) => [Some(index), None],
            Proj::Range { start, len } => [Some(start), Some(len)],
            _ => [None, None],
        };
        self.path.iter().flat_map(of).flatten()
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let of = self.path.iter_mut().flat_map(|proj| match proj {
            Proj::Index(index) => [Some(index), None],
            Proj::Range { start, len } => [Some(start), Some(len)],
            _ => [None, None],
        });
        of.flatten()
    }
}

/// A position within a capture.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Path {
    pub capture: usize,
    pub steps: Vec<Step>,
}

impl Path {
    pub fn of(place: &Place) -> Option<Path> {
        let Root::Capture(capture) = place.root else { return None };
        Some(Path { capture, steps: place.steps() })
    }

    pub fn contains(&self, other: &Path) -> bool {
        self.capture == other.capture && other.steps.starts_with(&self.steps)
    }

    pub fn overlaps(&self, other: &Path) -> bool {
        self.contains(other) || other.contains(self)
    }

    pub fn join(&self, step: Step) -> Path {
        Path { capture: self.capture, steps: [&self.steps[..], &[step]].concat() }
    }
}
