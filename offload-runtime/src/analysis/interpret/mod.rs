//! Runs one iteration abstractly. Every integer is a linear form over the loop's counters and over
//! fresh variables that stand for whatever is not linear; branches and checks become facts.

mod integers;
mod trace;

use std::collections::{BTreeMap, HashMap};

pub use trace::{Index, Reach, Trace};

use super::linear::{FAR, Facts, Form};
use super::usage::Usage;
use crate::ir::*;

/// One step into a host value.
#[derive(Clone, Copy, PartialEq, Debug)]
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
    /// Known fields or elements. A pointer to a slice has its length as part 0.
    Parts(BTreeMap<usize, Value>),
}

#[derive(Clone, Default)]
struct State {
    variables: BTreeMap<LocalId, Value>,
    facts: Facts,
}

/// Inner loops up to this length are unrolled on request, within a total of passes.
const UNROLL_LENGTH: i128 = 32;
const UNROLL_BUDGET: usize = 512;

struct Interpreter<'a> {
    kernel: &'a Kernel,
    usage: &'a Usage,
    host: &'a mut dyn HostValues,
    trace: Trace,
    temporaries: Vec<Value>,
    state: State,
    /// The states that have left by each open scope's label.
    leaving: HashMap<Label, Vec<State>>,
    /// How many enclosing branches and loops might not run.
    uncertain: usize,
    unroll_budget: usize,
}

pub fn run(
    kernel: &Kernel,
    usage: &Usage,
    counts: &[usize],
    host: &mut dyn HostValues,
    unroll: bool,
) -> Trace {
    let mut this = Interpreter {
        kernel,
        usage,
        host,
        trace: Trace::new(kernel, counts.len()),
        temporaries: vec![Value::Unknown; kernel.locals.len()],
        state: State::default(),
        leaving: HashMap::new(),
        uncertain: 0,
        unroll_budget: if unroll { UNROLL_BUDGET } else { 0 },
    };
    for (counter, &count) in kernel.counters.iter().zip(counts) {
        this.temporaries[counter.0] = Value::Int(this.fresh((0, count as i128 - 1), false));
        this.trace.exhaustive.push(this.trace.bounds.len() - 1);
    }
    this.block(&kernel.body);
    this.trace
}

impl Interpreter<'_> {
    /// Whether control can reach the end of the block.
    fn block(&mut self, block: &[Stmt]) -> bool {
        block.iter().all(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Assign(place, rvalue) => self.assign(place, rvalue),
            Stmt::If(condition, then, otherwise) => {
                let condition = self.value(*condition);
                if let Some(known) = self.truth(&condition) {
                    return self.block(if known { then } else { otherwise });
                }
                let (before, mut ends) = (self.state.clone(), Vec::new());
                self.uncertain += 1;
                for (holds, block) in [(true, then), (false, otherwise)] {
                    self.state = before.clone();
                    self.assume(&condition, holds);
                    if self.block(block) {
                        ends.push(std::mem::take(&mut self.state));
                    }
                }
                self.uncertain -= 1;
                return self.merge(ends);
            }
            Stmt::Scope(label, body) => {
                let reached = self.block(body);
                let mut ends = self.leaving.remove(label).unwrap_or_default();
                ends.extend(reached.then(|| std::mem::take(&mut self.state)));
                return self.merge(ends);
            }
            Stmt::Break(label) => {
                self.leaving.entry(*label).or_default().push(std::mem::take(&mut self.state));
                return false;
            }
            Stmt::Loop { body, .. } => {
                self.forget_assigned(body);
                self.uncertain += 1;
                self.block(body);
                self.uncertain -= 1;
                return false;
            }
            Stmt::For { counter, start, end, body } => {
                return self.count(*counter, *start, *end, body);
            }
            Stmt::Check { holds, site, .. } => {
                let holds = self.value(*holds);
                let known = self.truth(&holds);
                if known != Some(true) {
                    self.trace.proven[*site] = false;
                    self.assume(&holds, true);
                }
                return known != Some(false);
            }
            Stmt::Touch(touch) => self.touch(touch),
            Stmt::Line(_) | Stmt::Yield => {}
        }
        true
    }

    fn count(&mut self, counter: LocalId, start: Operand, end: Operand, body: &[Stmt]) -> bool {
        let (start, end) = (self.int(start), self.int(end));
        let fixed = start.as_constant().zip(end.as_constant());
        if let Some((start, end)) = fixed
            && end - start <= UNROLL_LENGTH.min(self.unroll_budget as i128)
        {
            self.unroll_budget -= (end - start).max(0) as usize;
            return (start..end).all(|value| {
                self.temporaries[counter.0] = Value::Int(value.into());
                self.block(body)
            });
        }
        self.forget_assigned(body);
        let after = self.state.clone();
        let bounds = (self.interval(&start).0, self.interval(&end).1 - 1);
        if bounds.0 <= bounds.1 {
            let position = self.fresh(bounds, false);
            if fixed.is_some() {
                self.trace.exhaustive.extend(position.vars());
            } else {
                self.assume_within(position.minus(&start), (0, FAR));
                self.assume_within(end.minus(&position), (1, FAR));
            }
            self.temporaries[counter.0] = Value::Int(position);
            self.uncertain += usize::from(fixed.is_none());
            self.block(body);
            self.uncertain -= usize::from(fixed.is_none());
        }
        self.state = after;
        true
    }

    fn forget_assigned(&mut self, body: &[Stmt]) {
        walk(body, &mut |stmt| {
            if let Stmt::Assign(place, _) = stmt
                && let Some(local) = place.local()
            {
                self.write(local, &place.path, Value::Unknown, false);
            }
        });
    }

    fn merge(&mut self, mut ends: Vec<State>) -> bool {
        let Some(mut merged) = ends.pop() else { return false };
        for other in &ends {
            let mut variables = BTreeMap::new();
            for (local, value) in &merged.variables {
                if let Some(second) = other.variables.get(local) {
                    variables
                        .insert(*local, self.either(value, &merged.facts, second, &other.facts));
                }
            }
            merged.variables = variables;
            merged.facts.keep_common(&other.facts);
        }
        self.state = merged;
        true
    }

    fn either(&mut self, a: &Value, a_facts: &Facts, b: &Value, b_facts: &Facts) -> Value {
        match (a, b) {
            _ if a == b => a.clone(),
            (Value::Int(a), Value::Int(b)) => {
                let bounds = &self.trace.bounds;
                let (a, b) = (a_facts.interval(a, bounds), b_facts.interval(b, bounds));
                Value::Int(self.fresh((a.0.min(b.0), a.1.max(b.1)), true))
            }
            (Value::Parts(a), Value::Parts(b)) => {
                let both = a.iter().filter_map(|(key, a)| Some((*key, a, b.get(key)?)));
                Value::Parts(
                    both.map(|(k, a, b)| (k, self.either(a, a_facts, b, b_facts))).collect(),
                )
            }
            _ => Value::Unknown,
        }
    }

    fn assign(&mut self, place: &Place, rvalue: &Rvalue) {
        if let Some(local) = place.local().filter(|local| self.usage.relevant[local.0]) {
            let value = match rvalue {
                Rvalue::Use(operand) => self.value(*operand),
                Rvalue::Load(from) => self.load(from),
                Rvalue::Len(slice) => self.len(slice),
                Rvalue::Address(slice) if slice.ty.is_slice() => {
                    Value::Parts(BTreeMap::from([(0, self.len(slice))]))
                }
                _ => place.ty.scalar().map_or(Value::Unknown, |ty| self.compute(ty, rvalue)),
            };
            self.write(local, &place.path, value, true);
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
            LocalKind::Join | LocalKind::Variable => self.state.variables.entry(local).or_default(),
            LocalKind::Escaped | LocalKind::Persistent => return,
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

    fn load(&mut self, place: &Place) -> Value {
        let keys = self.keys(&place.path);
        let value = match (place.root, &keys) {
            (Root::Local(local), Some(keys)) => self.part_of(local, keys),
            (Root::Capture(capture), Some(keys)) => {
                let changes = Path::of(place).is_some_and(|path| self.usage.may_change(&path));
                if changes {
                    Value::Unknown
                } else {
                    self.invariant(place.root, capture, keys, place.ty)
                }
            }
            (Root::Table(table), Some(keys)) => self.invariant(place.root, table, keys, place.ty),
            _ => Value::Unknown,
        };
        match (value, place.ty.scalar()) {
            (Value::Unknown, Some(ty)) if !ty.is_float() => {
                // Remembered, so that a test of the variable also bounds its later uses.
                let value = Value::Int(self.fresh(ty.limits(), true));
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
            _ => self.state.variables.get(&local),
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
                    Root::Table(_) => table_entry(&self.kernel.tables[number], keys, *scalar),
                    _ => self.host.read(number, keys),
                };
                return known.map_or(Value::Unknown, |value| Value::Int(value.into()));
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
            (Root::Capture(capture), Some(keys)) => self.host.read(capture, &keys),
            (Root::Local(local), Some(mut keys)) => {
                if let Some(&(capture, _)) = self.kernel.privates.iter().find(|p| p.1 == local) {
                    self.host.read(capture, &keys)
                } else {
                    *keys.last_mut().expect("a slice is behind a pointer") = Key::Field(0);
                    return self.part_of(local, &keys);
                }
            }
            _ => None,
        };
        known.map_or(Value::Unknown, |len| Value::Int(len.into()))
    }

    fn touch(&mut self, touch: &Touch) {
        let Some(first) = touch.place.path.iter().position(|p| p.step() == Step::Element) else {
            return;
        };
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
        let mut buffer = Place::new(touch.place.root, self.kernel.root_ty(touch.place.root));
        buffer = touch.place.path[..first].iter().fold(buffer, |place, proj| place.project(*proj));
        let certain = self.uncertain == 0 && self.leaving.is_empty() && touch.usage == Use::Write;
        let certain_len = match (certain && buffer.ty.is_slice()).then(|| self.len(&buffer)) {
            Some(Value::Int(len)) => len.as_constant(),
            _ => None,
        };
        let facts = self.state.facts.clone();
        self.trace.reaches.push(Reach { touch: touch.clone(), indices, facts, certain_len });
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
