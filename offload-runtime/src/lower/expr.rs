//! The walk over expressions.

use super::tree::{Expr, Probe, ProbeId, Source, TypeRef};
use super::value::{Value, common_ty};
use super::{Binding, Flow, Lowerer, Stop};
use crate::ir::*;

impl Lowerer {
    /// Evaluates an expression. `expected` types its literals and the joins of its branches.
    pub(super) fn expr(&mut self, expr: &'static Expr, expected: Option<Ty>) -> Flow {
        self.located(expr, |this, expr| {
            let value = this.unread(expr, expected)?;
            this.note_reborrow(&value);
            this.read(value)
        })
    }

    pub(super) fn expr_as(&mut self, expr: &'static Expr, ty: Ty) -> Flow {
        let value = self.expr(expr, Some(ty))?;
        self.coerce(value, ty)
    }

    pub(super) fn scalar(&mut self, expr: &'static Expr) -> Flow<Operand> {
        let value = self.expr(expr, None)?;
        self.operand(value)
    }

    pub(super) fn exprs(&mut self, exprs: &'static [Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.expr(expr, None)).collect()
    }

    /// Evaluates an expression without reading the place that it may name.
    pub(super) fn place(&mut self, expr: &'static Expr) -> Flow {
        self.located(expr, |this, expr| this.unread(expr, None))
    }

    /// A place that a method is about to borrow `mut`, which the macro could not know.
    pub(super) fn mutable_place(&mut self, expr: &'static Expr) -> Flow {
        fn overloads(expr: &Expr, source: &Source) -> bool {
            match expr.bare() {
                Expr::Index(base, _, probe) => {
                    probe.is_some_and(|(group, index)| {
                        matches!(source.probes[group][index](), Probe::Indexer(..))
                    }) || overloads(base, source)
                }
                Expr::Field(base, _) => overloads(base, source),
                _ => false,
            }
        }
        if !overloads(expr, &self.frame.source) {
            return self.place(expr);
        }
        self.located(expr, |this, expr| match expr {
            Expr::Field(base, name) => {
                let base = this.mutable_place(base)?;
                this.field(base, name)
            }
            Expr::Index(base, position, probe) => {
                let base = this.mutable_place(base)?;
                let probe = probe.map(|(group, index)| this.frame.source.probes[group][index]());
                let Some(Probe::Indexer(_, index_mut)) = probe else {
                    let position = this.expr(
                        position,
                        Some(Scalar::U64.into()).filter(|_| position.is_open_literal()),
                    )?;
                    return this.index(base, position);
                };
                let Some(Probe::Callee(index_mut)) = index_mut.map(|probe| probe()) else {
                    return this.refuse(format!(
                        "this needs the `IndexMut` of `{}`; add `#[offload]` to it, with no more \
                         bounds than its `Index` has",
                        base.ty()
                    ));
                };
                let element = this.call(index_mut, Some(base), std::slice::from_ref(position))?;
                this.deref(element)
            }
            _ => unreachable!("it overloads"),
        })
    }

    fn located(
        &mut self,
        expr: &'static Expr,
        lower: impl FnOnce(&mut Self, &'static Expr) -> Flow,
    ) -> Flow {
        let outer = self.at;
        if let (&Expr::At(line, column, _), false) = (expr, self.frame.is_promised) {
            self.at = Location { file: self.frame.source.file, line, column };
            self.emit(Stmt::Line(self.at));
        }
        let result = lower(self, expr.bare());
        if std::mem::replace(&mut self.at, outer) != outer && result.is_ok() {
            self.emit(Stmt::Line(outer));
        }
        result
    }

    fn unread(&mut self, expr: &'static Expr, expected: Option<Ty>) -> Flow {
        if let Some(capture) = self.captured(expr)? {
            return Ok(capture);
        }
        match expr {
            Expr::At(..) => self.place(expr),
            Expr::Int(digits, ty) | Expr::Float(digits, ty) => {
                self.number(digits, matches!(expr, Expr::Float(..)), ty, expected)
            }
            Expr::Bool(value) => Ok(Value::bool(*value)),
            Expr::Char(code) => Ok(Value::Const(Scalar::Char, (*code).into())),
            Expr::Text(text) => Ok(Value::Text(text)),
            Expr::Name(name) => match self.variable(name)? {
                Some(value) => Ok(value),
                None => self.refuse(format!("internal error: `{name}` is not in scope")),
            },
            Expr::Const(probe) => match self.probe(*probe)? {
                Probe::Const(constant) => self.constant(constant),
                Probe::Sampled(constant, ty, is_unchanged) => {
                    self.kernel.sampled.push(Sampled { at: self.at, ty, is_unchanged });
                    self.kernel.calls_unseen_code = true;
                    self.constant(constant)
                }
                Probe::Callee(function) => self.function_value(function),
                _ => unreachable!("the macro pairs a constant with its probe"),
            },
            Expr::Field(base, name) => {
                let base = self.place(base)?;
                self.field(base, name)
            }
            Expr::Index(base, index, probe) => self.index_expr(base, index, *probe),
            Expr::Deref(pointer) => {
                let pointer = self.place(pointer)?;
                self.deref(pointer)
            }
            Expr::Borrow(mutable, target) => {
                let target = self.place(target)?;
                self.borrow(target, *mutable)
            }
            Expr::Cast(value, to) => self.cast_expr(value, to),
            Expr::Unary(op, value, probe) => self.unary_expr(*op, value, *probe, expected),
            Expr::Binary(op, left, right, probe) => self.binary_expr(*op, left, right, *probe),
            Expr::And(..) | Expr::Or(..) | Expr::Let(..) => {
                self.branch(expr, None, |_| Ok(Value::bool(true)), |_| Ok(Value::bool(false)))
            }
            Expr::Assign(target, value) => {
                let value = self.expr(value, None)?;
                self.destructure(target, value).map(|()| Value::UNIT)
            }
            Expr::Compound(op, target, value, probe) => self.compound(*op, target, value, *probe),
            Expr::Discard => Ok(Value::UNIT),
            Expr::Tuple(parts) => {
                let fields = expected.and_then(Ty::record).map_or(&[][..], |tuple| &tuple.fields);
                let parts = parts
                    .iter()
                    .enumerate()
                    .map(|(index, part)| self.expr(part, fields.get(index).map(|field| field.ty)));
                Ok(Value::Tuple(parts.collect::<Flow<_>>()?))
            }
            Expr::Array(elements, probe) => {
                let elements = self.exprs(elements)?;
                let found = elements.iter().map(Value::ty).reduce(common_ty);
                let element = expected.and_then(Ty::element).or(found);
                let inferred = element.map(|element| element.array(elements.len()));
                let ty = self.probed_ty(*probe)?.or(inferred).expect("an empty array is probed");
                self.array(ty, elements)
            }
            Expr::Repeat(element, probe) => {
                let ty = self.probed_ty(Some(*probe))?.expect("a type probe");
                let element = self.expr(element, ty.element())?;
                self.array_from_fn(ty, |_, _| Ok(element.clone()))
            }
            Expr::Range(start, end, inclusive) => {
                self.range(start.as_deref(), end.as_deref(), *inclusive)
            }
            Expr::Construct(name, probe, fields, base) => {
                self.construct(name, *probe, fields, base.as_deref())
            }
            Expr::Call(probe, arguments) => self.call_expr(*probe, arguments),
            Expr::Method(name, probe, receiver, arguments) => {
                self.method_expr(name, *probe, receiver, arguments)
            }
            Expr::Invoke(closure, arguments) => {
                let closure = self.place(closure)?;
                let arguments = self.exprs(arguments)?;
                self.invoke(closure, arguments)
            }
            Expr::Intrinsic(name, arguments) => {
                let arguments = self.exprs(arguments)?;
                self.standard_intrinsic(name, arguments)
            }
            Expr::Closure(closure) => self.closure(closure),
            Expr::Block(name, statements, tail) => {
                self.block(name.as_deref(), statements, tail.as_deref(), expected)
            }
            Expr::If(..) => self.if_chain(expr, expected),
            Expr::Match(subject, arms) => self.match_arms(subject, arms, expected),
            Expr::Loop(name, refill, body) => self.join(expected, |this, exit| {
                this.repeat(*refill, |this| {
                    this.pass(name.as_deref(), exit, |this| this.expr(body, None))
                })
            }),
            Expr::For(name, refill, pattern, iterable, body) => {
                self.for_loop(name.as_deref(), *refill, pattern, iterable, body)
            }
            Expr::Team(team) => self.team_loop(team),
            Expr::Break(name, value) => {
                let value = self.optional(value.as_deref())?;
                self.jump(name.as_deref(), false, value)
            }
            Expr::Continue(name) => self.jump(name.as_deref(), true, Value::UNIT),
            Expr::Return(value) => {
                let value = self.optional(value.as_deref())?;
                self.return_value(value)
            }
            Expr::Try(value, conversion) => {
                let value = self.expr(value, None)?;
                self.propagate(value, *conversion)
            }
            Expr::Panic(pieces, values) => {
                let values = self.exprs(values)?;
                self.panic(pieces, values)
            }
        }
    }

    fn optional(&mut self, expr: Option<&'static Expr>) -> Flow {
        expr.map_or(Ok(Value::UNIT), |expr| self.expr(expr, None))
    }

    pub(super) fn binding(&self, name: &str) -> Option<&Binding> {
        self.frame.names.iter().rfind(|(known, _)| *known == name).map(|(_, binding)| binding)
    }

    pub(super) fn variable(&self, name: &str) -> Flow<Option<Value>> {
        match self.binding(name) {
            None => Ok(None),
            Some(Binding::Value(value)) => Ok(Some(value.clone())),
            Some(Binding::Deferred(slot)) => match self.deferred[*slot] {
                Some(local) => Ok(Some(self.kernel.local(local).into())),
                // No assignment was reached, so neither is this use.
                None => Err(Stop::Diverged),
            },
        }
    }

    pub(super) fn resolve(&self, ty: &TypeRef) -> Flow<Option<Ty>> {
        match ty {
            TypeRef::Inferred => Ok(None),
            TypeRef::Primitive(name) => Ok(Scalar::named(name).map(Ty::from)),
            TypeRef::Probe(probe) => self.probed_ty(Some(*probe)),
        }
    }

    fn number(&mut self, digits: &str, float: bool, ty: &TypeRef, expected: Option<Ty>) -> Flow {
        let peeled = std::iter::successors(expected, |ty| ty.target()).last();
        let fits = |scalar: &Scalar| scalar.is_float() == float && *scalar != Scalar::Bool;
        let fallback = match (float, self.frame.in_library) {
            (true, _) => Scalar::F64,
            (false, true) => Scalar::U64,
            (false, false) => Scalar::I32,
        };
        let scalar = match self.resolve(ty)? {
            Some(ty) => ty.scalar().expect("a literal is a scalar"),
            None if self.frame.in_library => peeled.and_then(Ty::scalar).unwrap_or(fallback),
            None => peeled.and_then(Ty::scalar).filter(fits).unwrap_or(fallback),
        };
        let bits = match scalar {
            Scalar::F32 => digits.parse::<f32>().ok().map(|value| value.to_bits().into()),
            Scalar::F64 => digits.parse::<f64>().ok().map(f64::to_bits),
            _ => digits.parse().ok().map(|value| scalar.encode(value)),
        };
        match bits {
            Some(bits) => Ok(Value::Const(scalar, bits)),
            None => self.refuse(format!("`{digits}` is not a `{}`", scalar.name())),
        }
    }

    fn destructure(&mut self, target: &'static Expr, value: Value) -> Flow<()> {
        match target.bare() {
            Expr::Discard => return Ok(()),
            Expr::Tuple(targets) | Expr::Array(targets, _) => {
                return targets.iter().enumerate().try_for_each(|(index, part_target)| {
                    let part = match target.bare() {
                        Expr::Tuple(_) => self.part(value.clone(), index)?,
                        _ => self.index(value.clone(), self.value(Operand::index(index)))?,
                    };
                    self.destructure(part_target, part)
                });
            }
            Expr::Name(name) => {
                if let Some(&Binding::Deferred(slot)) = self.binding(name) {
                    let local = *self.deferred[slot].get_or_insert_with(|| {
                        self.kernel.add_local(value.ty(), name, LocalKind::Variable)
                    });
                    return self.initialise(self.kernel.local(local), value);
                }
            }
            _ => {}
        }
        let target = self.place(target)?;
        let lvalue = self.spill(target)?;
        self.assign(lvalue, value)
    }

    fn range(
        &mut self,
        start: Option<&'static Expr>,
        end: Option<&'static Expr>,
        inclusive: bool,
    ) -> Flow {
        let name = match (start.is_some(), end.is_some(), inclusive) {
            (true, true, false) => "Range",
            (true, true, true) => "RangeInclusive",
            (true, false, _) => "RangeFrom",
            (false, true, false) => "RangeTo",
            (false, true, true) => "RangeToInclusive",
            (false, false, _) => "RangeFull",
        };
        let mut fields = Vec::new();
        for (field, bound) in [("start", start), ("end", end)] {
            if let Some(bound) = bound {
                fields.push((field, self.expr(bound, None)?));
            }
        }
        self.library_record(name, fields)
    }

    /// A struct of the device library, typed by what it holds.
    pub(super) fn library_record(&mut self, name: &'static str, parts: Vec<(&str, Value)>) -> Flow {
        let fields = parts.iter().map(|(field, value)| Field::new(field, value.ty())).collect();
        let ty = Record::new(name, Origin::Library, fields).into_ty();
        self.record(ty, None, parts.into_iter().map(|(_, value)| value).collect())
    }

    fn construct(
        &mut self,
        name: &'static str,
        probe: Option<ProbeId>,
        fields: &'static [(String, Expr)],
        base: Option<&'static Expr>,
    ) -> Flow {
        let Some(ty) = self.probed_ty(probe)? else { return self.construct_untyped(name, fields) };
        let record = ty.record().expect("a constructor makes a record");
        if matches!(record.origin, Origin::User { needs_drop: true, .. }) {
            let remedy = match ty.contains(&|part| matches!(part.kind(), Kind::Owned(_))) {
                true => ", or give it a reference in place of its `Arc`, `Box` or `Vec`",
                false => "",
            };
            return self.refuse(format!(
                "a `{ty}` cannot be made in offloaded code, which runs no `Drop`; make it before \
                 the loop{remedy}"
            ));
        }
        let variant = record.variant(name);
        if record.is_enum() && variant.is_none() {
            return self
                .refuse(format!("write the variant of `{ty}` by its own name, not `{name}`"));
        }
        let mut given = Vec::new();
        for (field, value) in fields {
            let field = self.field_index(ty, variant, field)?;
            given.push((field, self.expr_as(value, record.fields[field].ty)?));
        }
        let base = base.map(|base| self.place(base)).transpose()?;
        let mut parts = Vec::new();
        for field in record.fields_of(variant) {
            parts.push(match given.iter().find(|(known, _)| *known == field) {
                Some((_, value)) => value.clone(),
                None => self.part(base.clone().expect("rustc checked the fields"), field)?,
            });
        }
        match (variant, record.origin) {
            (Some(variant), Origin::Library) => Ok(Value::Variant(ty, variant, parts)),
            _ => self.record(ty, variant, parts),
        }
    }

    fn construct_untyped(&mut self, name: &'static str, fields: &'static [(String, Expr)]) -> Flow {
        let mut parts = Vec::new();
        for (field, value) in fields {
            parts.push((field.as_str(), self.expr(value, None)?));
        }
        let (payload, never) = (parts.first().map(|(_, value)| value.ty()), Ty::never());
        let ty = match name {
            "None" | "Some" => Ty::option(payload.unwrap_or(never)),
            "Ok" => Ty::result(payload.unwrap_or(never), never),
            "Err" => Ty::result(never, payload.unwrap_or(never)),
            "Less" | "Equal" | "Greater" => Ty::ordering(),
            "TryFromIntError" => Ty::try_from_int_error(),
            _ => return self.library_record(name, parts),
        };
        let variant = ty.record().and_then(|record| record.variant(name)).expect("listed above");
        Ok(Value::Variant(ty, variant, parts.into_iter().map(|(_, value)| value).collect()))
    }

    /// Numbers travel to the host with the fault; anything else shows as its placeholder.
    fn panic(&mut self, template: &[String], values: Vec<Value>) -> Flow {
        let is_opaque_to_proof =
            |ty: Ty| ty.is_tied_to_host() || ty.is_slice() || ty.item() == Some(LangItem::Atomic);
        let mut pieces = vec![template[0].clone()];
        let mut operands = Vec::new();
        for (value, piece) in values.into_iter().zip(&template[1..]) {
            let value = if let Value::Text(_) = value { value } else { self.peel(value)? };
            let shown = match value {
                Value::Text(text) => text,
                _ if value.ty().scalar().is_some() && operands.len() < Site::MAX_VALUES => {
                    operands.push(self.operand(value)?);
                    pieces.push(piece.clone());
                    continue;
                }
                // The CPU runs the value's own `Display`, which may read all of it.
                _ if value.ty().contains(&is_opaque_to_proof) => {
                    self.kernel.formats_host_values = true;
                    "{..}"
                }
                _ => self.read(value).map(|_| "{..}")?,
            };
            pieces.last_mut().expect("not empty").extend([shown, piece]);
        }
        self.check_pieces(Operand::Const(Scalar::Bool, 0), pieces, &operands);
        Err(Stop::Diverged)
    }
}
