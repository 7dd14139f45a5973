//! Runs one iteration abstractly. Every integer is a linear form over the loop's counters and over
//! fresh variables that stand for whatever is not linear; branches and checks become facts.

mod bits;
mod control;
mod copies;
mod counters;
mod induction;
mod integers;
mod joins;
mod lookups;
mod run;
mod strides;
mod swaps;
mod team_scans;
mod teams;
mod trace;
mod variables;

use std::collections::{BTreeMap, HashMap};

pub use copies::{Contents, Sources};
pub use counters::{Buffer, Claimed, buffer_of};
use induction::Steps;
pub use lookups::{Column, Hypothesis, Lookup, among};
pub use run::{Effort, Products, Run};
pub use trace::{Access, CountedLoop, Index, TeamVisit, Trace};
use variables::Variables;

use super::linear::{Facts, Form};
use super::symbols::{Route, Varying};
use super::usage::Usage;
use crate::ir::*;

/// One step into a host value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Key {
    Field(usize),
    Deref,
    Index(usize),
}

impl Key {
    /// The key of a projection that does not vary.
    pub fn fixed(proj: &Proj) -> Option<Key> {
        match *proj {
            Proj::Field(field) => Some(Key::Field(field)),
            Proj::Deref => Some(Key::Deref),
            Proj::Index(Operand::Const(_, index)) => Some(Key::Index(index as usize)),
            _ => None,
        }
    }
}

/// The captures as they are at this launch.
pub trait HostValues {
    /// The integer at a place, or the length of the slice there. `None` if it is not at hand.
    fn read(&mut self, capture: usize, path: &[Key]) -> Option<i128>;
}

#[derive(Clone, PartialEq, Default)]
enum Value {
    #[default]
    Unknown,
    Int(Form),
    /// Whether a form compares so with 0.
    Test(BinaryOp, Form),
    /// `&` (if true) or `|` of two truth values.
    Both(bool, Box<[Value; 2]>),
    /// Known fields or elements. A pointer has the length of its slice as part 0, and a `Target`
    /// as part 1.
    Parts(BTreeMap<usize, Value>),
    /// A fixed place, such as an iterator over `CX` holds. A local that can be written through a
    /// pointer has escaped, so nothing is known of it.
    Target(Place),
}

#[derive(Clone, Default)]
struct State {
    variables: Variables,
    facts: Facts,
    claims: Vec<std::rc::Rc<counters::Claim>>,
}

/// Inner loops up to this length are unrolled on request.
const UNROLL_LENGTH: i128 = 32;

struct Interpreter<'a> {
    kernel: &'a Kernel,
    usage: &'a Usage,
    varying: &'a Varying,
    host: &'a mut dyn HostValues,
    trace: Trace,
    temporaries: Vec<Value>,
    state: State,
    /// The states that have left by each open scope's label.
    leaving: HashMap<Label, Vec<State>>,
    /// How many enclosing branches and loops might not run.
    uncertain: usize,
    effort: Effort,
    contents: Option<&'a Contents>,
    /// The passes that may still be unrolled: of other loops, and of those around `team` loops.
    unroll_budgets: [usize; 2],
    /// How many loops are open.
    levels: usize,
    /// `None` unless this run follows stepped variables.
    assumed: Option<&'a Steps>,
    observed: Steps,
    /// Those of the team loop that is being run.
    team_counters: Vec<LocalId>,
    team_scan: Vec<team_scans::TeamCounter>,
    counters: counters::Counters,
    /// `None` unless this run follows what is looked up in arrays.
    hypothesis: Option<Hypothesis<'a>>,
    at: Location,
}

impl Interpreter<'_> {
    /// The integer at a place in a capture, or the length of the slice there.
    fn read(&mut self, capture: usize, keys: &[Key]) -> Option<Form> {
        let mut aliases = swaps::aliases(self.kernel, capture, keys).into_iter();
        let own = self.read_at_launch(capture, keys)?;
        let is_alike =
            |(capture, keys): Route| self.read_at_launch(capture, &keys).as_ref() == Some(&own);
        aliases.all(is_alike).then_some(own)
    }

    fn read_at_launch(&mut self, capture: usize, keys: &[Key]) -> Option<Form> {
        self.varying.read(self.trace.axes, self.host, capture, keys)
    }

    fn assign(&mut self, place: &Place, rvalue: &Rvalue) {
        if let Some(local) = place.local().filter(|local| self.usage.relevant[local.0]) {
            let looked_up = self.look_up(place.ty, rvalue);
            let value = looked_up.unwrap_or_else(|| match rvalue {
                Rvalue::Use(operand) => self.value(*operand),
                Rvalue::Load(from) => self.load(from),
                Rvalue::Zeroed => zeroed(place.ty),
                Rvalue::Len(slice) => self.len(slice),
                Rvalue::Address(target) => {
                    let len = target.ty.is_slice().then(|| (0, self.len(target)));
                    let fixed = self.fixed(target).map(|fixed| (1, Value::Target(fixed)));
                    Value::Parts(len.into_iter().chain(fixed).collect())
                }
                _ => place.ty.scalar().map_or(Value::Unknown, |ty| self.compute(ty, rvalue)),
            });
            self.note_range(local, if let Value::Int(form) = &value { Some(form) } else { None });
            self.note_assignment(place, rvalue, &value);
            self.write(local, &place.path, value, true);
        }
    }

    /// Gives a loop's counter its value.
    fn set_counter(&mut self, counter: LocalId, value: Form) {
        let value = Value::Int(value);
        if self.trace.sources.is_some() {
            self.note_source(&self.kernel.local(counter), &[], &value);
        }
        self.temporaries[counter.0] = value;
    }

    fn note_range(&mut self, local: LocalId, value: Option<&Form>) {
        if matches!(self.kernel.locals[local.0].ty.scalar(), Some(Scalar::U64 | Scalar::I64)) {
            let is_small = self.trace.small[local.0] != Some(false)
                && value.is_some_and(|form| self.is_within(form, Scalar::I32.limits()));
            self.trace.small[local.0] = Some(is_small);
        }
    }

    /// Sets a part of a local. An index that is not known, or not to be trusted, clears the array.
    fn write(&mut self, local: LocalId, path: &[Proj], value: Value, trust_indices: bool) {
        let trusted =
            |proj: &&Proj| trust_indices || !matches!(proj, Proj::Index(Operand::Local(_)));
        let keys: Vec<_> = path.iter().take_while(trusted).map_while(|p| self.key(p)).collect();
        let mut slot = match self.kernel.locals[local.0].kind {
            _ if !self.usage.relevant[local.0] => return,
            LocalKind::Temporary => &mut self.temporaries[local.0],
            LocalKind::Join | LocalKind::Variable => self.state.variables.get_mut(local),
            LocalKind::Escaped | LocalKind::Persistent | LocalKind::Shared => return,
        };
        for key in &keys {
            let (Key::Field(key) | Key::Index(key)) = *key else { return };
            if !matches!(slot, Value::Parts(_)) {
                *slot = Value::Parts(BTreeMap::new());
            }
            let Value::Parts(parts) = slot else { unreachable!("just set") };
            slot = parts.entry(key).or_default();
        }
        *slot = if keys.len() == path.len() { value } else { Value::Unknown };
    }

    fn key(&mut self, proj: &Proj) -> Option<Key> {
        match *proj {
            Proj::Index(index) => Some(Key::Index(self.int(index).as_constant()?.try_into().ok()?)),
            _ => Key::fixed(proj),
        }
    }

    fn keys(&mut self, path: &[Proj]) -> Option<Vec<Key>> {
        path.iter().map(|proj| self.key(proj)).collect()
    }

    fn value(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Const(ty, _) if ty.is_float() => Value::Unknown,
            Operand::Const(ty, bits) => Value::Int(ty.decode(bits).into()),
            Operand::Local(local) => self.load(&self.kernel.local(local)),
        }
    }

    /// The same place, with constant indices and not through a local pointer.
    fn fixed(&mut self, place: &Place) -> Option<Place> {
        let pointer = place.path.iter().position(|proj| *proj == Proj::Deref);
        let (mut fixed, rest) = match (place.root, pointer) {
            (Root::Local(local), Some(pointer)) => {
                let keys = [self.keys(&place.path[..pointer])?, vec![Key::Field(1)]].concat();
                let Value::Target(target) = self.part_of(local, &keys) else { return None };
                (target, &place.path[pointer + 1..])
            }
            (root, _) => (Place::new(root, place.ty), &place.path[..]),
        };
        for &proj in rest {
            let base = match fixed.path.pop_if(|last| matches!(last, Proj::Range { .. })) {
                Some(Proj::Range { start, .. }) => self.int(start).as_constant()?,
                _ => 0,
            };
            let mut constant = |operand, base: i128| {
                Some(Operand::index((self.int(operand).as_constant()? + base).try_into().ok()?))
            };
            fixed.path.push(match proj {
                Proj::Index(index) => Proj::Index(constant(index, base)?),
                Proj::Range { start, len } => {
                    Proj::Range { start: constant(start, base)?, len: constant(len, 0)? }
                }
                _ => proj,
            });
        }
        Some(Place { ty: place.ty, ..fixed })
    }

    fn load(&mut self, place: &Place) -> Value {
        if matches!(place.root, Root::Local(_))
            && place.local().is_none()
            && let Some(fixed) = self.fixed(place)
        {
            return self.load(&fixed);
        }
        let keys = self.keys(&place.path);
        let value = match (place.root, &keys) {
            (Root::Local(local), Some(keys)) => self.part_of(local, keys),
            (Root::Capture(capture), Some(keys)) => {
                let changes = Path::of(place).is_some_and(|path| {
                    self.usage.may_change(&path) && !self.usage.is_spared(self.kernel, &path)
                });
                if changes {
                    Value::Unknown
                } else {
                    self.invariant(place.root, capture, keys, place.ty)
                }
            }
            (Root::Table(table), Some(keys)) => self.invariant(place.root, table, keys, place.ty),
            (Root::Table(_), None) => {
                let is_integer = |ty: Ty| ty.scalar().is_some_and(|ty| !ty.is_float());
                self.trace.has_lost_entries |= place.ty.contains(&is_integer);
                Value::Unknown
            }
            _ => Value::Unknown,
        };
        match (value, place.ty.scalar()) {
            (Value::Unknown, Some(ty)) if !ty.is_float() => {
                // Remembered, so that a test of the variable also bounds its later uses.
                let (least, most) = ty.limits();
                let known = self.contents.and_then(|all| all.of(self.kernel, place));
                let bounds = known.map(|(low, high)| (low.max(least), high.min(most)));
                let bounds = bounds.filter(|(low, high)| low <= high).unwrap_or((least, most));
                let value = Value::Int(self.fresh(bounds, true));
                if let Some(local) = place.local().filter(|_| keys.is_some()) {
                    self.write(local, &place.path, value.clone(), true);
                }
                value
            }
            (value, _) => value,
        }
    }

    fn part_of(&self, local: LocalId, keys: &[Key]) -> Value {
        let whole = match self.kernel.locals[local.0].kind {
            LocalKind::Temporary => Some(&self.temporaries[local.0]),
            _ => self.state.variables.get(local),
        };
        let part = keys.iter().fold(whole, |value, key| match (value?, key) {
            (Value::Parts(parts), Key::Field(key) | Key::Index(key)) => parts.get(key),
            _ => None,
        });
        part.cloned().unwrap_or_default()
    }

    /// The integers in a part of a capture or a table.
    fn invariant(&mut self, root: Root, number: usize, keys: &[Key], ty: Ty) -> Value {
        let steps: Vec<(usize, Key, Ty)> = match ty.kind() {
            Kind::Scalar(scalar) if !scalar.is_float() => {
                let known = match root {
                    Root::Table(_) => {
                        table_entry(&self.kernel.tables[number], keys, *scalar).map(Form::from)
                    }
                    _ => self.read(number, keys),
                };
                return known.map_or(Value::Unknown, Value::Int);
            }
            Kind::Record(record) if !super::usage::is_shared_write(ty) => {
                record.fields.iter().enumerate().map(|(i, f)| (i, Key::Field(i), f.ty)).collect()
            }
            Kind::Array(element, len) if *len <= UNROLL_LENGTH as usize => {
                (0..*len).map(|index| (index, Key::Index(index), *element)).collect()
            }
            _ => return Value::Unknown,
        };
        let part =
            |(index, key, ty)| (index, self.invariant(root, number, &[keys, &[key]].concat(), ty));
        Value::Parts(steps.into_iter().map(part).collect())
    }

    fn len(&mut self, slice: &Place) -> Value {
        if let Some(Proj::Range { len, .. }) = slice.path.last() {
            return self.value(*len);
        }
        let known = match (slice.root, self.keys(&slice.path)) {
            (Root::Capture(capture), Some(keys)) => self.read(capture, &keys),
            (Root::Local(local), Some(mut keys)) => {
                if let Some(&(capture, _)) = self.kernel.privates.iter().find(|p| p.1 == local) {
                    self.read(capture, &keys)
                } else {
                    *keys.last_mut().expect("a slice is behind a pointer") = Key::Field(0);
                    return self.part_of(local, &keys);
                }
            }
            _ => None,
        };
        known.map_or(Value::Unknown, Value::Int)
    }

    /// One for each level of indexing.
    fn indices(&mut self, touch: &Touch) -> Vec<Index> {
        let mut indices = Vec::new();
        for proj in &touch.place.path {
            match *proj {
                Proj::Index(index) => indices.push(Index { start: self.int(index), len: 1.into() }),
                Proj::Range { start, len } => {
                    indices.push(Index { start: self.int(start), len: self.int(len) });
                }
                _ => {}
            }
        }
        indices
    }

    fn touch(&mut self, touch: &Touch) {
        let Some(first) = touch.place.path.iter().position(|p| p.step() == Step::Element) else {
            return;
        };
        let indices = self.indices(touch);
        let mut buffer = Place::new(touch.place.root, self.kernel.root_ty(touch.place.root));
        buffer = touch.place.path[..first].iter().fold(buffer, |place, proj| place.project(*proj));
        let certain = self.uncertain == 0 && self.leaving.is_empty() && touch.usage == Use::Write;
        let certain_len = match (certain && buffer.ty.is_slice()).then(|| self.len(&buffer)) {
            Some(Value::Int(len)) => Some(len),
            _ => None,
        };
        let facts = self.state.facts.clone();
        self.trace.accesses.push(Access { touch: touch.clone(), indices, facts, certain_len });
    }
}

/// The other variants' fields of an enum are 0, so that what a `Some` holds survives a join.
fn zeroed(ty: Ty) -> Value {
    match ty.kind() {
        Kind::Scalar(scalar) if !scalar.is_float() => Value::Int(0.into()),
        Kind::Record(record) => {
            Value::Parts(record.fields.iter().map(|field| zeroed(field.ty)).enumerate().collect())
        }
        _ => Value::Unknown,
    }
}

fn table_entry(table: &Table, keys: &[Key], scalar: Scalar) -> Option<i128> {
    let (mut ty, mut offset) = (table.ty, 0);
    for key in keys {
        (ty, offset) = match (ty.kind(), *key) {
            (Kind::Record(record), Key::Field(field)) => {
                (record.fields[field].ty, offset + record.fields[field].offset)
            }
            (&Kind::Array(element, len), Key::Index(index)) if index < len => {
                (element, offset + index * element.size)
            }
            _ => return None,
        };
    }
    let mut bits = [0; 8];
    bits[..scalar.size()].copy_from_slice(&table.bytes[offset..][..scalar.size()]);
    Some(scalar.decode(u64::from_le_bytes(bits)))
}
