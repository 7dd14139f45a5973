//! Finds the accesses of jammed iterations that lie at known distances from each other.

use crate::analysis::front::Overflows;
use crate::analysis::symbolic::{Address, Part, Polynomial, Symbolic};
use crate::ir::*;

/// Offsets beyond this are of no use, and could overflow.
const FARTHEST: i64 = 1 << 40;

/// Accesses of one buffer whose indices differ by constants, with nothing between them that they
/// cannot move across.
pub struct Group {
    /// That of an element, with the constant taken off its index.
    base: Address,
    pub element: Ty,
    /// How many bytes the base moves on from one iteration to the next, if that is known.
    pub step: i64,
    pub members: Vec<Member>,
    /// The later members may be out of bounds until a check between them has passed.
    pub has_passed_check: bool,
    /// No other statement of the iterations uses the buffer.
    is_alone: bool,
    is_constant: bool,
}

/// A load or a store of one number.
pub struct Member {
    pub position: usize,
    pub is_store: bool,
    pub cell: Scalar,
    /// In bytes from the group's base.
    pub offset: i64,
    /// The elements, the index of the one that it is in, and that one's offset.
    pub elements: Place,
    pub index: Operand,
    pub element_offset: i64,
}

impl Member {
    pub fn end(&self) -> i64 {
        self.offset + self.cell.size() as i64
    }

    pub fn covers(&self, byte: i64) -> bool {
        (self.offset..self.end()).contains(&byte)
    }
}

/// `along` is the counter in which the iterations differ.
pub fn find(
    kernel: &Kernel,
    values: &mut Symbolic,
    body: &[Stmt],
    along: &Polynomial,
) -> Vec<Group> {
    let (mut closed, mut open, overflows) = (Vec::new(), Vec::<Group>::new(), Overflows::of(body));
    for (position, stmt) in body.iter().enumerate() {
        let own = Group::of(kernel, values, stmt, position, along);
        let takes = |group: &Group| {
            let own = own.as_ref().filter(|own| own.base == group.base);
            own.is_some_and(|own| own.members[0].is_store || !group.has_passed_check)
        };
        closed.extend(open.extract_if(.., |group| !takes(group) && group.is_met_by(stmt)));
        if stmt.contains(&|stmt| matches!(stmt, Stmt::Check { .. }) && !overflows.has(stmt)) {
            closed
                .extend(open.extract_if(.., |group| group.stores().count() < group.members.len()));
            open.iter_mut().for_each(|group| group.has_passed_check = true);
        }
        match (open.iter().position(takes), own) {
            (Some(known), Some(own)) => open[known].members.extend(own.members),
            (_, own) => open.extend(own),
        }
        values.step(stmt);
    }
    closed.extend(open);
    closed.sort_by_key(|group| group.members[0].position);
    for group in closed.iter_mut().filter(|group| !group.is_constant) {
        let mut uses = 0;
        walk(body, &mut |stmt| uses += usize::from(group.may_be_used_by(stmt)));
        group.is_alone = uses == group.members.len();
    }
    closed
}

impl Group {
    /// The group of one statement.
    fn of(
        kernel: &Kernel,
        values: &mut Symbolic,
        stmt: &Stmt,
        position: usize,
        along: &Polynomial,
    ) -> Option<Group> {
        let (place, is_store) = match stmt {
            Stmt::Assign(to, Rvalue::Load(from)) if to.local().is_some() => (from, false),
            Stmt::Assign(to, Rvalue::Load(from)) if from.local().is_some() => (to, true),
            Stmt::Assign(to, Rvalue::Use(_)) => (to, true),
            _ => return None,
        };
        let cell = place.ty.scalar().filter(|cell| *cell != Scalar::Char)?;
        let mut base = values.address(place).filter(|_| Path::of(place).is_some())?;
        let is_constant = values.is_constant(&base);
        let inside = place.path.iter().rposition(|proj| *proj == Proj::Deref)? + 1;
        let &Proj::Index(index) = place.path.get(inside)? else { return None };
        let path = place.path[..inside].to_vec();
        let elements = Place { ty: kernel.ty_along(place.root, &path), root: place.root, path };
        let element = elements.ty.element()?;
        let within = offset_within(element, &base.parts.split_off(inside + 1))?;
        let Some(Part::Index(varying)) = base.parts.last_mut() else { return None };
        let constant;
        (*varying, constant) = varying.split();
        let in_bytes = |count: i64| {
            count
                .checked_mul(element.size as i64)
                .filter(|bytes| bytes.unsigned_abs() < FARTHEST as u64)
        };
        let step =
            varying.slope(along.atoms().next()?).as_constant().and_then(in_bytes).unwrap_or(0);
        let element_offset = in_bytes(constant)?;
        let offset = element_offset + within;
        let members =
            vec![Member { position, is_store, cell, offset, elements, index, element_offset }];
        let (has_passed_check, is_alone) = (false, false);
        Some(Group { base, element, step, members, has_passed_check, is_alone, is_constant })
    }

    pub fn stores(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_store)
    }

    /// A compiler takes a word and a number of another type to be apart, unless that is a byte.
    pub fn may_be_words(&self) -> bool {
        self.is_constant || self.is_alone || self.element.align == 1
    }

    /// Whether no iteration at all changes this byte, so that its old value may be stored again.
    pub fn is_never_stored(&self, byte: i64) -> bool {
        let Some(Part::Index(index)) = self.base.parts.last() else { unreachable!("an element") };
        let period = index.even_divisor().min(16) * self.element.size as i64;
        let meets =
            |member: &Member| (byte - member.offset).rem_euclid(period) < member.cell.size() as i64;
        self.is_alone && !self.stores().any(meets)
    }

    fn may_be_used_by(&self, stmt: &Stmt) -> bool {
        let Stmt::Assign(to, rvalue) = stmt else { return false };
        let buffer = self.base.path().expect("a capture");
        let may_meet = |place: &Place| match Path::of(place) {
            Some(path) => path.overlaps(&buffer),
            None => place.local().is_none() && matches!(place.root, Root::Local(_)),
        };
        !matches!(rvalue, Rvalue::Len(_)) && (may_meet(to) || rvalue.place().is_some_and(may_meet))
    }

    /// Whether a statement that is no member may never end, or may use the group's cells.
    fn is_met_by(&self, stmt: &Stmt) -> bool {
        stmt.contains(&|stmt| match stmt {
            Stmt::Assign(_, Rvalue::Call(..)) | Stmt::Loop { .. } => true,
            _ => !self.is_constant && self.may_be_used_by(stmt),
        })
    }
}

fn offset_within(ty: Ty, parts: &[Part]) -> Option<i64> {
    let [first, rest @ ..] = parts else { return Some(0) };
    let (part, offset) = match (first, ty.kind()) {
        (&Part::Field(field), Kind::Record(record)) if !record.is_enum() => {
            (record.fields[field].ty, record.fields[field].offset)
        }
        (Part::Index(index), &Kind::Array(cell, len)) => {
            let index = usize::try_from(index.as_constant()?).ok().filter(|&index| index < len)?;
            (cell, index * cell.size)
        }
        _ => return None,
    };
    Some(offset as i64 + offset_within(part, rest)?)
}
