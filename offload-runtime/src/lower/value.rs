//! Values during lowering: reading them, storing them, and Rust's coercions.

use super::tree::Constant;
use super::{Flow, Lowerer, Stop};
use crate::ir::*;

/// A place, and how the body came by it.
#[derive(Clone, Debug)]
pub struct Lvalue {
    pub place: Place,
    pub borrowed_at: Option<usize>,
}

impl Lvalue {
    pub fn project(self, proj: Proj) -> Lvalue {
        Lvalue { place: self.place.project(proj), ..self }
    }
}

impl From<Place> for Lvalue {
    fn from(place: Place) -> Lvalue {
        Lvalue { place, borrowed_at: None }
    }
}

#[derive(Clone, Debug)]
pub enum Value {
    Const(Scalar, u64),
    /// What is at a place. Until it is `read`, it changes with the place.
    At(Lvalue),
    /// A reference whose target is known, and whether it is `&mut`.
    Ref(Lvalue, bool),
    /// A captured reference, by what it points to. Reading it counts as borrowing that.
    Referent(Lvalue),
    Tuple(Vec<Value>),
    /// A variant of `Option` or `Result`. The payloads of the other variant may be typed `!`.
    Variant(Ty, usize, Vec<Value>),
    /// A string literal. As a panic message it needs no table on the device.
    Text(&'static str),
}

impl Value {
    pub const UNIT: Value = Value::Tuple(Vec::new());

    pub fn ty(&self) -> Ty {
        match self {
            Value::Const(scalar, _) => (*scalar).into(),
            Value::At(lvalue) => lvalue.place.ty,
            Value::Ref(lvalue, _) | Value::Referent(lvalue) => lvalue.place.ty.reference(),
            Value::Tuple(parts) => Ty::tuple(parts.iter().map(Value::ty)),
            Value::Variant(ty, ..) => *ty,
            Value::Text(_) => Ty::from(Scalar::U8).slice().reference(),
        }
    }

    pub fn bool(value: bool) -> Value {
        Value::Const(Scalar::Bool, value.into())
    }
}

impl From<Place> for Value {
    fn from(place: Place) -> Value {
        Value::At(place.into())
    }
}

/// The type that two branches share: `!` gives way, and a reference coerces towards a slice.
pub fn common_ty(a: Ty, b: Ty) -> Ty {
    let depth = |ty: Ty| std::iter::successors(Some(ty), |ty| ty.target()).count();
    let field = |ty: Ty, index: usize| Step::Field(index).apply(ty);
    let merged = |index| common_ty(field(a, index), field(b, index));
    match (a.kind(), b.kind()) {
        _ if a == b => a,
        (Kind::Never, _) => b,
        // Arrays of two lengths can only have met as slices.
        (Kind::Ref(one), Kind::Ref(other))
            if one.element().is_some() && one.element() == other.element() =>
        {
            one.element().expect("just tested").slice().reference()
        }
        (Kind::Ref(_), Kind::Ref(target)) => {
            if depth(b) < depth(a) || (depth(b) == depth(a) && target.is_slice()) { b } else { a }
        }
        (Kind::Record(record), Kind::Record(_)) => match (record.origin, record.item) {
            (Origin::Tuple, _) => Ty::tuple((0..record.fields.len()).map(merged)),
            (_, Some(LangItem::Option)) => Ty::option(merged(1)),
            (_, Some(LangItem::Result)) => Ty::result(merged(1), merged(2)),
            _ => a,
        },
        _ => a,
    }
}

impl Lowerer {
    pub(super) fn value(&self, operand: Operand) -> Value {
        match operand {
            Operand::Const(scalar, bits) => Value::Const(scalar, bits),
            Operand::Local(local) => self.kernel.local(local).into(),
        }
    }

    pub(super) fn touch(&mut self, lvalue: &Lvalue, usage: Use) {
        if matches!(lvalue.place.root, Root::Capture(_)) {
            let Lvalue { place, borrowed_at } = lvalue.clone();
            self.emit(Stmt::Touch(Touch { place, usage, borrowed_at, at: self.at }));
        }
    }

    /// Whether nothing can change what is at this place.
    pub(super) fn is_frozen(&self, place: &Place) -> bool {
        let frozen = |local: LocalId| {
            matches!(self.kernel.locals[local.0].kind, LocalKind::Temporary | LocalKind::Join)
        };
        matches!(place.root, Root::Table(_)) || place.local().is_some_and(frozen)
    }

    /// Whether this is a cell of an `independent` buffer.
    pub(super) fn is_independent(&self, place: &Place) -> bool {
        if let Some(local) = place.local() {
            return self.teams.promised.contains(&local) && place.operands().next().is_some();
        }
        Path::of(place).is_some_and(|path| {
            let cell = path.steps.iter().rposition(|step| *step == Step::Element);
            let in_cell = cell.is_some_and(|cell| !path.steps[cell..].contains(&Step::Deref));
            let promised = self.kernel.independent.iter().any(|root| root.contains(&path));
            promised && in_cell && !place.ty.has_pointers
        })
    }

    /// Takes the value as it is now.
    pub(super) fn read(&mut self, value: Value) -> Flow {
        let lvalue = match value {
            Value::At(lvalue) => lvalue,
            Value::Referent(lvalue) => return self.borrow(Value::At(lvalue), false),
            _ => return Ok(value),
        };
        match lvalue.place.ty.kind() {
            Kind::Never => Err(Stop::Diverged),
            Kind::Ref(_) => {
                // A `&mut` stored in an element is reborrowed without a token that says so.
                let mutable = matches!(lvalue.place.root, Root::Capture(capture)
                    if self.inputs[capture].contains_unique_refs
                        && lvalue.place.steps().contains(&Step::Element));
                let target = self.deref(Value::At(lvalue))?;
                self.borrow(target, mutable)
            }
            _ if self.is_frozen(&lvalue.place) => Ok(Value::At(lvalue)),
            _ => {
                self.touch(&lvalue, Use::Read);
                let copy = self.local(lvalue.place.ty, "", LocalKind::Temporary);
                if self.is_independent(&lvalue.place) {
                    self.each_scalar(copy.clone(), lvalue.place, &|this, to, from| {
                        this.emit(Stmt::Assign(to, Rvalue::Atomic(AtomicOp::Load, from)));
                        Ok(())
                    })?;
                } else {
                    self.emit(Stmt::Assign(copy.clone(), Rvalue::Load(lvalue.place)));
                }
                Ok(copy.into())
            }
        }
    }

    /// Pairs up the scalars of two places of one type.
    pub(super) fn each_scalar(
        &mut self,
        a: Place,
        b: Place,
        visit: &impl Fn(&mut Self, Place, Place) -> Flow<()>,
    ) -> Flow<()> {
        let parts: Vec<Proj> = match a.ty.kind() {
            Kind::Scalar(_) => return visit(self, a, b),
            Kind::Array(_, len) => (0..*len).map(|i| Proj::Index(Operand::index(i))).collect(),
            Kind::Record(record) if !record.is_enum() => {
                (0..record.fields.len()).map(Proj::Field).collect()
            }
            _ => {
                return self.refuse(format!(
                    "`{}` cannot be used here: only numbers, and arrays or structs of them, can",
                    a.ty
                ));
            }
        };
        parts.into_iter().try_for_each(|part| {
            self.each_scalar(a.clone().project(part), b.clone().project(part), visit)
        })
    }

    /// A scalar, looking through references as the operators do.
    pub(super) fn operand(&mut self, value: Value) -> Flow<Operand> {
        let value = self.peel(value)?;
        let ty = value.ty();
        match (self.read(value)?, ty.scalar()) {
            (Value::Const(scalar, bits), _) => Ok(Operand::Const(scalar, bits)),
            (Value::At(Lvalue { place, .. }), Some(scalar)) => Ok(match place.local() {
                Some(local) if place.path.is_empty() => Operand::Local(local),
                _ => self.compute(scalar, Rvalue::Load(place)),
            }),
            _ => self.refuse(format!("expected a number here, found `{ty}`")),
        }
    }

    /// The value's place, which for a compile-time value is a new temporary.
    pub(super) fn spill(&mut self, value: Value) -> Flow<Lvalue> {
        if let Value::At(lvalue) = value {
            return Ok(lvalue);
        }
        Ok(self.store_new(value, "", LocalKind::Temporary)?.into())
    }

    pub(super) fn store_new(
        &mut self,
        value: Value,
        name: &'static str,
        kind: LocalKind,
    ) -> Flow<Place> {
        let place = self.local(value.ty(), name, kind);
        self.initialise(place.clone(), value)?;
        Ok(place)
    }

    /// The user's `place = value`.
    pub(super) fn assign(&mut self, lvalue: Lvalue, value: Value) -> Flow<()> {
        let ty = lvalue.place.ty;
        if ty.needs_drop() {
            return self.refuse(format!(
                "a `{ty}` cannot be replaced in offloaded code, which has no heap and runs no \
                 `Drop`; assign its elements or fields instead"
            ));
        }
        if self.spec.is_target && ty.has_pointers && lvalue.place.local().is_none() {
            return self.refuse(format!(
                "a `target` cannot assign this `{ty}`, which holds a reference; to exchange two mapped \
                 buffers, write `std::mem::swap(&mut a, &mut b)`"
            ));
        }
        if ty.contains(&Ty::is_tied_to_host) && matches!(lvalue.place.root, Root::Capture(_)) {
            return self.refuse(super::lent::cannot_come_back(ty));
        }
        self.check_write_behind_deref(&lvalue)?;
        self.touch(&lvalue, Use::Write);
        if !self.is_independent(&lvalue.place) {
            return self.initialise(lvalue.place, value);
        }
        let source = self.spill(value)?.place;
        self.each_scalar(lvalue.place, source, &|this, to, from| {
            let (ty, value) = (from.ty.scalar().expect("a scalar"), this.operand(from.into())?);
            this.compute(ty, Rvalue::Atomic(AtomicOp::Store(value), to));
            Ok(())
        })
    }

    pub(super) fn initialise(&mut self, place: Place, value: Value) -> Flow<()> {
        let rvalue = match self.coerce(value, place.ty)? {
            Value::Const(scalar, bits) => Rvalue::Use(Operand::Const(scalar, bits)),
            Value::At(lvalue) => Rvalue::Load(lvalue.place),
            Value::Ref(lvalue, mutable) => {
                // From here on the analyses cannot follow the reference, so they assume the most.
                self.touch(&lvalue, if mutable { Use::Lend } else { Use::Read });
                if let Some(local) = lvalue.place.local().filter(|_| mutable) {
                    let kind = &mut self.kernel.locals[local.0].kind;
                    if *kind != LocalKind::Persistent {
                        *kind = LocalKind::Escaped;
                    }
                }
                Rvalue::Address(lvalue.place)
            }
            Value::Referent(_) => unreachable!("reading makes it a reference"),
            Value::Tuple(parts) => return self.fill_record(place, None, parts),
            Value::Variant(_, variant, parts) => {
                return self.fill_record(place, Some(variant), parts);
            }
            text @ Value::Text(_) => {
                let bytes = self.deref(text)?;
                Rvalue::Address(self.spill(bytes)?.place)
            }
        };
        self.emit(Stmt::Assign(place, rvalue));
        Ok(())
    }

    pub(super) fn fill_record(
        &mut self,
        place: Place,
        variant: Option<usize>,
        parts: Vec<Value>,
    ) -> Flow<()> {
        let record = place.ty.record().expect("a record");
        if let Some(variant) = variant {
            self.emit(Stmt::Assign(place.clone(), Rvalue::Zeroed));
            let tag = place.clone().project(Proj::Field(0));
            let number = Operand::Const(tag.ty.scalar().expect("a tag"), variant as u64);
            self.emit(Stmt::Assign(tag, Rvalue::Use(number)));
        }
        record.fields_of(variant).zip(parts).try_for_each(|(field, part)| {
            self.initialise(place.clone().project(Proj::Field(field)), part)
        })
    }

    /// Reads the value and applies the coercion that rustc must have applied.
    pub(super) fn coerce(&mut self, value: Value, to: Ty) -> Flow {
        let value = self.read(value)?;
        let from = value.ty();
        if from == to {
            return Ok(value);
        }
        let same_record = |record: &Record| {
            from.record().is_some_and(|own| (own.name, own.origin) == (record.name, record.origin))
        };
        match (value, to.kind()) {
            (Value::Ref(lvalue, mutable), Kind::Ref(target)) => {
                let target = self.deref_to(Value::At(lvalue), *target)?;
                self.borrow(target, mutable)
            }
            (Value::Variant(_, variant, parts), Kind::Record(record)) if same_record(record) => {
                Ok(Value::Variant(to, variant, parts))
            }
            (value, Kind::Record(record)) if same_record(record) && !record.is_enum() => {
                let mut parts = Vec::new();
                for (index, field) in record.fields.iter().enumerate() {
                    let part = self.part(value.clone(), index)?;
                    parts.push(self.coerce(part, field.ty)?);
                }
                if record.origin == Origin::Tuple {
                    Ok(Value::Tuple(parts))
                } else {
                    self.record(to, None, parts)
                }
            }
            (Value::At(lvalue), Kind::Record(record)) if same_record(record) => {
                self.join(Some(to), |this, done| {
                    for (variant, info) in record.variants.iter().enumerate() {
                        this.attempt(|this, other| {
                            this.require_variant(&lvalue, variant, other)?;
                            let at = |field| Value::At(lvalue.clone().project(Proj::Field(field)));
                            let parts = info.fields.clone().map(|field| this.read(at(field)));
                            let parts = parts.collect::<Flow<_>>()?;
                            this.exit(done, Value::Variant(to, variant, parts))
                        })?;
                    }
                    this.unreachable()
                })
            }
            (_, Kind::Record(Record { origin: Origin::Closure(_), .. })) => self.refuse(
                "offloaded code has no function pointers, so it cannot choose between closures; \
                 choose inside one closure",
            ),
            _ => self.refuse(format!(
                "offloaded code cannot turn a `{from}` into a `{to}`; convert it by name"
            )),
        }
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Flow {
        match constant {
            Constant::Scalar(scalar, bits) => Ok(Value::Const(scalar, bits)),
            Constant::Bytes(ty, bytes) => {
                let table = Table { ty, bytes };
                let tables = &mut self.kernel.tables;
                let index = tables.iter().position(|known| *known == table).unwrap_or_else(|| {
                    tables.push(table);
                    tables.len() - 1
                });
                Ok(Place::new(Root::Table(index), ty).into())
            }
            Constant::Array(ty, elements) => {
                let elements = elements.into_iter().map(|element| self.constant(element));
                let elements = elements.collect::<Flow<_>>()?;
                self.array(ty, elements)
            }
            Constant::Record { ty, variant, fields } => {
                let parts = fields.into_iter().map(|field| self.constant(field));
                let parts = parts.collect::<Flow<_>>()?;
                self.record(ty, variant, parts)
            }
            Constant::Ref(ty, target) => {
                let target = self.constant(*target)?;
                let reference = self.borrow(target, false)?;
                self.coerce(reference, ty)
            }
        }
    }

    pub(super) fn record(&mut self, ty: Ty, variant: Option<usize>, parts: Vec<Value>) -> Flow {
        let place = self.local(ty, "", LocalKind::Temporary);
        self.fill_record(place.clone(), variant, parts)?;
        Ok(place.into())
    }

    pub(super) fn array(&mut self, ty: Ty, elements: Vec<Value>) -> Flow {
        let place = self.local(ty, "", LocalKind::Temporary);
        for (index, element) in elements.into_iter().enumerate() {
            self.initialise(place.clone().project(Proj::Index(Operand::index(index))), element)?;
        }
        Ok(place.into())
    }

    /// An array whose elements are computed in order from their index.
    pub(super) fn array_from_fn(
        &mut self,
        ty: Ty,
        mut element: impl FnMut(&mut Self, Operand) -> Flow,
    ) -> Flow {
        const SMALL: usize = 32;
        let Kind::Array(_, len) = ty.kind else { return self.refuse("expected an array type") };
        if self.frame.is_promised && len <= SMALL {
            let mut read =
                |index| element(self, Operand::index(index)).and_then(|one| self.read(one));
            let elements = (0..len).map(&mut read).collect::<Flow<_>>()?;
            return self.array(ty, elements);
        }
        let place = self.local(ty, "", LocalKind::Variable);
        self.count(Operand::index(0), Operand::index(len), |this, index| {
            let value = element(this, index)?;
            this.initialise(place.clone().project(Proj::Index(index)), value)
        })?;
        self.read(place.into())
    }
}
