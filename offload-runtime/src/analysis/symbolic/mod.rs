//! Follows straight-line code with no launch in hand, to learn which counters each value depends on
//! and which places are the same.
//!
//! An integer is a polynomial in *atoms*: counters, loaded values and the results of operations that
//! are not polynomial. Equal operations on equal values give the same atom. So with the atoms `y` and
//! `n`, both `a[(y + 1) * n]` and `a[y * n + n]` are at the address `a[n*y + n]`.

mod polynomial;

use std::collections::{BTreeMap, HashMap};
use std::mem::{Discriminant, discriminant};

pub use polynomial::{Atom, Polynomial};

use super::Usage;
use crate::ir::*;

/// A set of things that a value may depend on: a bit for each collapsed loop, then one for each level
/// of inner loops, and `UNKNOWN`.
pub type Inputs = u64;

/// Memory that is written, an earlier pass of a loop, or whatever else is not followed.
pub const UNKNOWN: Inputs = 1 << 63;

/// Among the known parts of a value, this says that the rest is unknown.
const OTHER_PARTS: usize = usize::MAX;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Part {
    Field(usize),
    Deref,
    Index(Polynomial),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Address {
    pub root: Root,
    pub parts: Vec<Part>,
}

impl Address {
    pub fn path(&self) -> Option<Path> {
        let Root::Capture(capture) = self.root else { return None };
        let step = |part: &Part| match *part {
            Part::Field(field) => Step::Field(field),
            Part::Deref => Step::Deref,
            Part::Index(_) => Step::Element,
        };
        Some(Path { capture, steps: self.parts.iter().map(step).collect() })
    }

    pub fn indices(&self) -> impl DoubleEndedIterator<Item = &Polynomial> {
        self.parts
            .iter()
            .filter_map(|part| if let Part::Index(index) = part { Some(index) } else { None })
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Value {
    /// An integer, widened to 64 bits; or an atom that stands for a value of any other type.
    Exact(Polynomial),
    /// An integer of a narrower type, which is this but for wrap-around.
    Wrapped(Scalar, Polynomial),
    /// The known fields or elements.
    Parts(BTreeMap<usize, Value>),
    /// A copy of a struct or an array that nothing writes.
    Copy(Address),
    /// With the first index and the length, if it points to part of a slice.
    Pointer(Address, Option<[Polynomial; 2]>),
}

/// What an atom was computed by, so that it is made only once.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Recipe {
    Unwrapped(Scalar, Polynomial),
    Load(Address),
    Len(Address),
    Operation(Discriminant<Rvalue>, u8, Scalar, Vec<Polynomial>),
}

/// What is known of an atom.
#[derive(Default)]
struct About {
    inputs: Inputs,
    /// What it equals if nothing wraps round.
    unwrapped: Option<Polynomial>,
    /// The collapsed loops that its operands slide along.
    slides: Inputs,
}

pub struct Symbolic<'a> {
    locals: Vec<Local>,
    usage: &'a Usage,
    /// The variables that a target swaps.
    swapped: Vec<Path>,
    values: HashMap<LocalId, Value>,
    axes: usize,
    atoms: Vec<About>,
    known: HashMap<Recipe, Atom>,
    /// The atom of each counter, in the order of their bits.
    counters: Vec<Atom>,
}

impl<'a> Symbolic<'a> {
    /// At the start of an iteration.
    pub fn new(kernel: &Kernel, usage: &'a Usage) -> Self {
        let (values, atoms, known, counters) = Default::default();
        let mut this = Symbolic {
            locals: kernel.locals.clone(),
            usage,
            swapped: kernel.target.iter().flat_map(Target::all_swapped).cloned().collect(),
            axes: kernel.counters.len(),
            values,
            atoms,
            known,
            counters,
        };
        kernel.counters.iter().for_each(|&counter| _ = this.count(counter));
        let iteration = this.fresh((1 << kernel.counters.len()) - 1);
        this.define(kernel.iteration, iteration);
        this
    }

    pub fn define(&mut self, local: LocalId, value: Polynomial) {
        self.values.insert(local, Value::Exact(value));
    }

    /// The value of one of the loop's own counters.
    pub fn counter(&self, axis: usize) -> Polynomial {
        Polynomial::atom(self.counters[axis])
    }

    /// Defines the counters of the iteration that is so many further along one axis.
    pub fn define_neighbour(&mut self, counters: &[LocalId], along: usize, distance: usize) {
        for (axis, &own) in counters.iter().enumerate() {
            let offset = if axis == along { distance as i64 } else { 0 };
            self.define(own, self.counter(axis).plus(offset, &Polynomial::constant(1)));
        }
    }

    fn count(&mut self, counter: LocalId) -> Inputs {
        let bit = 1 << self.counters.len().min(62);
        self.counters.push(self.atoms.len());
        let value = self.fresh(bit);
        self.define(counter, value);
        bit
    }

    /// A value with a bit of its own, for the place of an iteration in a `team` loop.
    pub fn position(&mut self) -> Polynomial {
        self.fresh(1 << 62)
    }

    fn fresh(&mut self, inputs: Inputs) -> Polynomial {
        self.atoms.push(About { inputs, ..About::default() });
        Polynomial::atom(self.atoms.len() - 1)
    }

    fn atom(&mut self, recipe: Recipe) -> Polynomial {
        if let Some(&known) = self.known.get(&recipe) {
            return Polynomial::atom(known);
        }
        let mut about = About::default();
        match &recipe {
            Recipe::Unwrapped(_, value) => {
                (about.inputs, about.unwrapped) = (self.inputs(value), Some(self.unwrapped(value)))
            }
            Recipe::Load(address) | Recipe::Len(address) => {
                let is_swapped = |path: Path| self.swapped.iter().any(|own| own.contains(&path));
                let changes = if address.path().is_some_and(is_swapped) { UNKNOWN } else { 0 };
                about.inputs = changes | self.inputs_of_address(address)
            }
            Recipe::Operation(.., operands) => operands.iter().for_each(|value| {
                about.inputs |= self.inputs(value);
                about.slides |= self.slides_along(value);
            }),
        }
        self.known.insert(recipe, self.atoms.len());
        self.atoms.push(about);
        Polynomial::atom(self.atoms.len() - 1)
    }

    pub fn inputs(&self, value: &Polynomial) -> Inputs {
        value.atoms().fold(0, |all, atom| all | self.atoms[atom].inputs)
    }

    pub fn inputs_of_address(&self, address: &Address) -> Inputs {
        address.indices().fold(0, |all, index| all | self.inputs(index))
    }

    fn inputs_of_value(&self, value: &Value) -> Inputs {
        match value {
            Value::Exact(value) | Value::Wrapped(_, value) => self.inputs(value),
            Value::Parts(parts) => {
                parts.values().fold(0, |all, part| all | self.inputs_of_value(part))
            }
            Value::Copy(address) => self.inputs_of_address(address),
            Value::Pointer(address, range) => {
                let target = if self.is_constant(address) { 0 } else { UNKNOWN };
                range
                    .iter()
                    .flatten()
                    .fold(target | self.inputs_of_address(address), |all, n| all | self.inputs(n))
            }
        }
    }

    /// Whether nothing changes what is at the address while the loop runs.
    pub fn is_constant(&self, address: &Address) -> bool {
        matches!(address.root, Root::Table(_))
            || address.path().is_some_and(|path| self.usage.is_constant(&path))
    }

    pub fn number(&mut self, operand: Operand) -> Polynomial {
        match self.operand(operand) {
            Value::Exact(value) => value,
            Value::Wrapped(ty, value) => self.atom(Recipe::Unwrapped(ty, value)),
            value => self.fresh(self.inputs_of_value(&value)),
        }
    }

    fn operand(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Const(ty, bits) => Value::Exact(Polynomial::constant(ty.decode(bits) as i64)),
            Operand::Local(local) => {
                self.values.get(&local).cloned().unwrap_or_else(|| self.unknown())
            }
        }
    }

    fn unknown(&mut self) -> Value {
        Value::Exact(self.fresh(UNKNOWN))
    }

    /// Where a place is, unless it is behind a pointer that is not followed.
    pub fn address(&mut self, place: &Place) -> Option<Address> {
        self.locate(place).map(|(address, _)| address)
    }

    fn locate(&mut self, place: &Place) -> Option<(Address, Option<[Polynomial; 2]>)> {
        let (mut address, mut range) =
            (Address { root: place.root, parts: Vec::new() }, None::<[Polynomial; 2]>);
        for proj in &place.path {
            let first = range.take().map(|[first, _]| first).unwrap_or_default();
            match *proj {
                Proj::Field(field) => address.parts.push(Part::Field(field)),
                Proj::Index(index) => {
                    address.parts.push(Part::Index(first.plus(1, &self.number(index))))
                }
                Proj::Range { start, len } => {
                    range = Some([first.plus(1, &self.number(start)), self.number(len)])
                }
                Proj::Deref if matches!(address.root, Root::Local(_)) => {
                    match self.part_of_local(&address)? {
                        Value::Pointer(target, part) => (address, range) = (target, part),
                        Value::Copy(pointer) => {
                            address = Address {
                                parts: [pointer.parts, vec![Part::Deref]].concat(),
                                ..pointer
                            }
                        }
                        _ => return None,
                    }
                }
                Proj::Deref => address.parts.push(Part::Deref),
            }
        }
        Some((address, range))
    }

    fn part_of_local(&self, address: &Address) -> Option<Value> {
        let Root::Local(local) = address.root else { return None };
        let mut value = self.values.get(&local)?;
        for (depth, part) in address.parts.iter().enumerate() {
            value = match value {
                Value::Parts(parts) => parts.get(&key(part)?)?,
                Value::Copy(whole) => {
                    return Some(Value::Copy(Address {
                        root: whole.root,
                        parts: [&whole.parts, &address.parts[depth..]].concat(),
                    }));
                }
                _ => return None,
            };
        }
        Some(value.clone())
    }

    fn load(&mut self, place: &Place) -> Option<Value> {
        let address = self.address(place)?;
        let value = match address.root {
            Root::Local(local) => self.part_of_local(&address).or_else(|| {
                let whole = self.inputs_of_value(self.values.get(&local)?);
                Some(Value::Exact(self.fresh(whole | self.inputs_of_address(&address))))
            })?,
            _ => self.is_constant(&address).then_some(Value::Copy(address))?,
        };
        Some(match value {
            Value::Copy(address) if place.ty.scalar().is_some() => match self.is_constant(&address)
            {
                true => Value::Exact(self.atom(Recipe::Load(address))),
                false => return None,
            },
            value => value,
        })
    }

    fn rvalue(&mut self, rvalue: &Rvalue, ty: Ty) -> Option<Value> {
        let op = match *rvalue {
            Rvalue::Use(a) | Rvalue::Hide(Hiding::Unrelated, a) => return Some(self.operand(a)),
            Rvalue::Resize(a) => return Some(Value::Exact(self.number(a))),
            Rvalue::Load(ref place) => return self.load(place),
            Rvalue::Address(ref place) => {
                return self.locate(place).map(|(at, range)| Value::Pointer(at, range));
            }
            Rvalue::Len(ref place) => {
                let (address, range) = self.locate(place)?;
                return Some(Value::Exact(
                    range.map_or_else(|| self.atom(Recipe::Len(address)), |[_, len]| len),
                ));
            }
            Rvalue::Binary(op, ..) | Rvalue::NoWrap(op, ..) | Rvalue::Fits(op, ..) => op as u8,
            Rvalue::Unary(op, _) => op as u8,
            Rvalue::Math(function, _) => function as u8,
            Rvalue::Cast(_) | Rvalue::Transmute(_) | Rvalue::Select(..) => 0,
            Rvalue::Zeroed => return Some(Value::Exact(self.fresh(0))),
            _ => return None,
        };
        let ty = ty.scalar()?;
        if let Some(value) = self.arithmetic(rvalue, ty) {
            let is_exact = ty.size() == 8 || matches!(rvalue, Rvalue::NoWrap(..));
            return Some(if is_exact { Value::Exact(value) } else { Value::Wrapped(ty, value) });
        }
        let operands = rvalue.operands();
        // The same numbers mean something else as operands of another type.
        let types = operands
            .iter()
            .map(|&operand| Polynomial::constant(self.scalar(operand).map_or(-1, |ty| ty as i64)));
        let mut values = Vec::from_iter(types);
        values.extend(operands.into_iter().map(|operand| self.number(operand)));
        Some(Value::Exact(self.atom(Recipe::Operation(discriminant(rvalue), op, ty, values))))
    }

    fn scalar(&self, operand: Operand) -> Option<Scalar> {
        match operand {
            Operand::Const(ty, _) => Some(ty),
            Operand::Local(local) => self.locals[local.0].ty.scalar(),
        }
    }

    /// An integer result, but for wrap-around.
    fn arithmetic(&mut self, rvalue: &Rvalue, ty: Scalar) -> Option<Polynomial> {
        let mut low_bits = |operand| {
            let own = self.scalar(operand).filter(|own| own.is_int() && ty.is_int())?;
            Some(match self.operand(operand) {
                Value::Wrapped(_, value)
                    if own.size() >= ty.size() && !matches!(rvalue, Rvalue::NoWrap(..)) =>
                {
                    value
                }
                _ => self.number(operand),
            })
        };
        match *rvalue {
            Rvalue::Cast(a) => low_bits(a),
            Rvalue::Binary(op, a, b) | Rvalue::NoWrap(op, a, b) => match op {
                BinaryOp::Add => Some(low_bits(a)?.plus(1, &low_bits(b)?)),
                BinaryOp::Sub => Some(low_bits(a)?.plus(-1, &low_bits(b)?)),
                BinaryOp::Mul => low_bits(a)?.times(&low_bits(b)?),
                BinaryOp::Shl => low_bits(a)?
                    .times(&Polynomial::constant(1 << b.as_int()?.rem_euclid(ty.bits().into()))),
                _ => None,
            },
            _ => None,
        }
    }

    /// Goes past a statement. What one with blocks sets depends on all that it reads.
    pub fn step(&mut self, stmt: &Stmt) {
        let Stmt::Assign(to, rvalue) = stmt else {
            let inputs = self.inputs_within(stmt);
            return self.forget(std::slice::from_ref(stmt), inputs);
        };
        let Some(local) = to.local().filter(|&local| self.is_followed(local)) else { return };
        let value = self.rvalue(rvalue, to.ty).unwrap_or_else(|| self.unknown());
        let address = self.address(to).expect("it is behind no pointer");
        let (old, inputs) = (self.values.remove(&local), self.inputs_of_address(&address));
        let new = self.with_part(old, &address.parts, value, inputs);
        self.values.insert(local, new);
    }

    fn is_followed(&self, local: LocalId) -> bool {
        matches!(
            self.locals[local.0].kind,
            LocalKind::Temporary | LocalKind::Join | LocalKind::Variable
        )
    }

    /// `inputs` are those of the indices on the way.
    fn with_part(
        &mut self,
        whole: Option<Value>,
        way: &[Part],
        part: Value,
        inputs: Inputs,
    ) -> Value {
        let [first, rest @ ..] = way else { return part };
        let (key, mut parts) = match (key(first), whole) {
            (Some(key), Some(Value::Parts(parts))) => (key, parts),
            (Some(key), None) => (key, BTreeMap::new()),
            (Some(key), Some(lost)) if self.inputs_of_value(&lost) & UNKNOWN != 0 => {
                (key, BTreeMap::from([(OTHER_PARTS, lost)]))
            }
            (_, whole) => {
                let before = whole.map_or(0, |whole| self.inputs_of_value(&whole));
                return Value::Exact(self.fresh(before | inputs | self.inputs_of_value(&part)));
            }
        };
        let old = parts.remove(&key).or_else(|| parts.get(&OTHER_PARTS).map(|_| self.unknown()));
        let inner = self.with_part(old, rest, part, inputs);
        parts.insert(key, inner);
        Value::Parts(parts)
    }

    fn inputs_within(&self, stmt: &Stmt) -> Inputs {
        let mut inputs = 0;
        walk(std::slice::from_ref(stmt), &mut |stmt| {
            if let Stmt::Assign(_, rvalue) = stmt {
                let is_changing = |path| !self.usage.is_constant(&path);
                let reads_changes = !matches!(rvalue, Rvalue::Len(_))
                    && rvalue.place().and_then(Path::of).is_some_and(is_changing);
                let is_opaque = rvalue.has_effect() || matches!(rvalue, Rvalue::Thread(_));
                inputs |= if reads_changes || is_opaque { UNKNOWN } else { 0 };
            }
            for local in stmt.locals_read() {
                let unfollowed = if self.is_followed(local) { 0 } else { UNKNOWN };
                inputs |=
                    self.values.get(&local).map_or(unfollowed, |value| self.inputs_of_value(value));
            }
        });
        inputs
    }

    fn forget(&mut self, block: &[Stmt], inputs: Inputs) {
        walk(block, &mut |stmt| {
            if let Some(local) = stmt.local_set().filter(|&local| self.is_followed(local)) {
                let before = self.values.get(&local).map_or(0, |value| self.inputs_of_value(value));
                let value = self.fresh(inputs | before);
                self.define(local, value);
            }
        });
    }

    /// Nothing is known any more of what the block sets.
    pub fn lose(&mut self, block: &[Stmt]) {
        self.forget(block, UNKNOWN);
    }

    /// Goes to the start of any pass of a `For`. Returns the bit of its counter.
    pub fn enter(&mut self, counter: LocalId, body: &[Stmt]) -> Inputs {
        walk(body, &mut |stmt| {
            if let Some(local) = stmt.local_set().filter(|local| self.values.contains_key(local)) {
                let value = self.fresh(UNKNOWN);
                self.define(local, value);
            }
        });
        self.count(counter)
    }

    /// Goes past the `For` that was entered last.
    pub fn leave(&mut self, counter: LocalId, body: &[Stmt]) {
        self.counters.pop();
        self.values.remove(&counter);
        self.forget(body, UNKNOWN);
    }

    /// The value if nothing wrapped round, which is good enough to choose a schedule by.
    fn unwrapped(&self, value: &Polynomial) -> Polynomial {
        let plain = value.substituted(&|atom| {
            self.atoms[atom].unwrapped.clone().unwrap_or(Polynomial::atom(atom))
        });
        plain.unwrap_or_else(|| value.clone())
    }

    /// The counters along which the cells at an address seem to be neighbours.
    pub fn contiguous_along(&self, address: &Address) -> Inputs {
        /// A few interleaved components still share their cache lines.
        const NEAR: u64 = 4;
        let varying = address
            .indices()
            .rfind(|index| self.inputs(index) != 0)
            .map(|index| self.unwrapped(index));
        let is_near = |&counter: &Atom| {
            let slope = varying.as_ref().and_then(|index| index.slope(counter).as_constant());
            slope.is_some_and(|slope| (1..=NEAR).contains(&slope.unsigned_abs()))
        };
        self.counters
            .iter()
            .filter(|counter| is_near(counter))
            .fold(0, |all, &counter| all | self.atoms[counter].inputs)
    }

    /// The collapsed loops along which an index moves just as it does along some inner loop, so that
    /// neighbouring iterations meet the same values of it; and those inner loops.
    pub fn slides_along(&self, index: &Polynomial) -> Inputs {
        let (index, (outer, inner)) = (self.unwrapped(index), self.counters.split_at(self.axes));
        let slides = |&axis: &Atom| {
            let (slope, zero) = (index.slope(axis), Polynomial::default());
            let cancels = |&&pass: &&Atom| {
                [1, -1].iter().any(|&sign| slope.plus(sign, &index.slope(pass)) == zero)
            };
            let passes =
                inner.iter().filter(cancels).fold(0, |all, &pass| all | self.atoms[pass].inputs);
            if slope != zero && passes != 0 { self.atoms[axis].inputs | passes } else { 0 }
        };
        outer
            .iter()
            .map(slides)
            .chain(index.atoms().map(|atom| self.atoms[atom].slides))
            .fold(0, |a, b| a | b)
    }
}

fn key(part: &Part) -> Option<usize> {
    match part {
        Part::Field(field) => Some(*field),
        Part::Index(index) => index.as_constant()?.try_into().ok(),
        Part::Deref => None,
    }
}
