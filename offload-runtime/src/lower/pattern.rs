//! Pattern matching, with Rust's default binding modes.

use super::compare::Relation;
use super::tree::{Expr, Pat};
use super::value::{Lvalue, Value};
use super::{Binding, Flow, Lowerer};
use crate::ir::*;

pub fn bound_names(pattern: &'static Pat) -> Vec<&'static str> {
    bindings(pattern).into_iter().map(|(name, _)| name).collect()
}

/// Each name that a pattern binds, and whether it is `mut`.
fn bindings(pattern: &'static Pat) -> Vec<(&'static str, bool)> {
    match pattern {
        Pat::Wild | Pat::Rest | Pat::Equal(_) | Pat::Range(..) => Vec::new(),
        Pat::Bind(name, mutable, _, inner) => {
            let inner = inner.as_deref().map(bindings).unwrap_or_default();
            [vec![(name.as_str(), *mutable)], inner].concat()
        }
        Pat::Tuple(parts) | Pat::Positional(_, parts) | Pat::Slice(parts) => {
            parts.iter().flat_map(bindings).collect()
        }
        Pat::Named(_, fields) => fields.iter().flat_map(|(_, part)| bindings(part)).collect(),
        Pat::Deref(inner) => bindings(inner),
        Pat::Or(alternatives) => bindings(&alternatives[0]),
    }
}

/// Whether it has a `ref mut`.
pub(super) fn borrows_mutably(pattern: &Pat) -> bool {
    match pattern {
        Pat::Wild | Pat::Rest | Pat::Equal(_) | Pat::Range(..) => false,
        Pat::Bind(_, _, by_ref, inner) => {
            *by_ref == Some(true) || inner.as_deref().is_some_and(borrows_mutably)
        }
        Pat::Tuple(parts) | Pat::Positional(_, parts) | Pat::Slice(parts) | Pat::Or(parts) => {
            parts.iter().any(borrows_mutably)
        }
        Pat::Named(_, fields) => fields.iter().any(|(_, part)| borrows_mutably(part)),
        Pat::Deref(inner) => borrows_mutably(inner),
    }
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Bind(_, _, _, Some(inner)) => is_rest(inner),
        other => matches!(other, Pat::Rest),
    }
}

/// How a plain name binds: by value, or by a reference that is or is not `&mut`.
type Mode = Option<bool>;

impl Lowerer {
    /// What these patterns are matched against. For a `ref mut`, an index means `IndexMut`.
    pub(super) fn subject<'p>(
        &mut self,
        expr: &'static super::tree::Expr,
        patterns: impl IntoIterator<Item = &'p Pat>,
    ) -> Flow {
        if patterns.into_iter().any(borrows_mutably) {
            self.mutable_place(expr)
        } else {
            self.place(expr)
        }
    }

    /// Binds the pattern's names, or leaves by `fail`. Without one, the pattern is known to match.
    pub(super) fn matches(
        &mut self,
        pattern: &'static Pat,
        subject: Value,
        fail: Option<Label>,
    ) -> Flow<()> {
        self.pattern(pattern, subject, None, fail)
    }

    pub(super) fn arm(
        &mut self,
        pattern: &'static Pat,
        guard: Option<&'static Expr>,
        subject: Value,
        fail: Option<Label>,
    ) -> Flow<()> {
        if let Pat::Or(alternatives) = pattern {
            return self.alternatives(alternatives, guard, subject, None, fail);
        }
        self.matches(pattern, subject, fail)?;
        guard.zip(fail).map_or(Ok(()), |(guard, fail)| self.condition(guard, fail))
    }

    pub(super) fn bind(&mut self, name: &'static str, value: Value, mutable: bool) -> Flow<()> {
        let mut value = self.read(value)?;
        // A `move` closure can change its own copies, even where the library does not say `mut`.
        let has_state = |ty: Ty| {
            ty.record().is_some_and(|r| matches!(r.origin, Origin::Closure(_)) && ty.size > 0)
        };
        if mutable || value.ty().contains(&has_state) {
            value = self.store_new(value, name, LocalKind::Variable)?.into();
        } else if let Value::At(Lvalue { place, .. }) = &value
            && let Some(local) = place.local().filter(|_| place.path.is_empty())
            && !(self.frame.in_library || self.frame.is_promised)
            && self.kernel.locals[local.0].name.is_empty()
        {
            self.kernel.locals[local.0].name = name;
        }
        self.frame.names.push((name, Binding::Value(value)));
        Ok(())
    }

    fn pattern(
        &mut self,
        pattern: &'static Pat,
        mut subject: Value,
        mut mode: Mode,
        fail: Option<Label>,
    ) -> Flow<()> {
        match pattern {
            Pat::Wild | Pat::Rest => return Ok(()),
            Pat::Bind(name, mutable, by_ref, inner) => {
                if let Some(inner) = inner {
                    self.pattern(inner, subject.clone(), mode, fail)?;
                }
                // `mut` resets the binding mode, as it does in edition 2021.
                if let Some(unique) = by_ref.or(mode.filter(|_| !mutable)) {
                    subject = self.borrow(subject, unique)?;
                }
                return self.bind(name, subject, *mutable);
            }
            Pat::Deref(inner) => {
                let target = self.deref(subject)?;
                return self.pattern(inner, target, None, fail);
            }
            Pat::Or(alternatives) => {
                return self.alternatives(alternatives, None, subject, mode, fail);
            }
            _ => {}
        }
        while matches!(subject.ty().kind, Kind::Ref(_)) {
            let reference = self.read(subject)?;
            let unique = matches!(reference, Value::Ref(_, true));
            mode = Some(unique && mode != Some(false));
            subject = self.deref(reference)?;
        }
        let ty = subject.ty();
        match pattern {
            Pat::Equal(constant) => self.bound(BinaryOp::Eq, subject, constant, fail),
            Pat::Range(start, end, inclusive) => {
                if let Some(start) = start {
                    self.bound(BinaryOp::Ge, subject.clone(), start, fail)?;
                }
                let below = if *inclusive { BinaryOp::Le } else { BinaryOp::Lt };
                end.as_ref().map_or(Ok(()), |end| self.bound(below, subject, end, fail))
            }
            Pat::Tuple(parts) => self.positional(parts, subject, None, mode, fail),
            Pat::Positional(name, parts) => {
                let variant = self.variant_test(&mut subject, name, fail)?;
                self.positional(parts, subject, variant, mode, fail)
            }
            Pat::Named(name, fields) => {
                let variant = self.variant_test(&mut subject, name, fail)?;
                let used = fields.iter().filter(|(_, part)| !matches!(part, Pat::Wild));
                for (field, part) in used {
                    let field = self.field_index(ty, variant, field)?;
                    let value = self.part(subject.clone(), field)?;
                    self.pattern(part, value, mode, fail)?;
                }
                Ok(())
            }
            Pat::Slice(parts) => self.slice_pattern(parts, subject, mode, fail),
            _ => unreachable!("handled above"),
        }
    }

    fn bound(
        &mut self,
        op: BinaryOp,
        subject: Value,
        constant: &'static Expr,
        fail: Option<Label>,
    ) -> Flow<()> {
        let Some(fail) = fail else { return Ok(()) };
        let constant = self.expr(constant, Some(subject.ty()))?;
        let holds = self.compare_by(Relation::Pattern, op, subject, constant)?;
        self.require(holds, fail)
    }

    /// Tests for the named variant. A struct has none, and passes.
    fn variant_test(
        &mut self,
        subject: &mut Value,
        name: &str,
        fail: Option<Label>,
    ) -> Flow<Option<usize>> {
        let ty = subject.ty();
        let variant = match ty.record() {
            Some(record) if !record.is_enum() => return Ok(None),
            record => record.and_then(|record| record.variant(name)),
        };
        let Some(variant) = variant else {
            return self.refuse(format!(
                "`{name}` is not the name of a variant of `{ty}`; in offloaded code, match a \
                 variant by its own name and spell a constant in capitals"
            ));
        };
        match (&*subject, fail) {
            (Value::Variant(_, known, _), _) if *known == variant => {}
            (Value::Variant(..), Some(fail)) => return self.exit(fail, Value::UNIT),
            (_, Some(fail)) => {
                let lvalue = self.spill(subject.clone())?;
                self.require_variant(&lvalue, variant, fail)?;
            }
            (_, None) => {}
        }
        Ok(Some(variant))
    }

    pub(super) fn require_variant(
        &mut self,
        lvalue: &Lvalue,
        variant: usize,
        fail: Label,
    ) -> Flow<()> {
        let tag = self.operand(Value::At(lvalue.clone().project(Proj::Field(0))))?;
        let wanted = Operand::Const(self.kernel.scalar(tag), variant as u64);
        let holds = self.binary(BinaryOp::Eq, tag, wanted);
        self.require(holds, fail)
    }

    /// A field of a value that is known to be this variant.
    pub(super) fn variant_part(&mut self, value: Value, variant: usize, field: usize) -> Flow {
        match value {
            Value::Variant(ty, known, mut parts) if known == variant => {
                let first = ty.record().expect("an enum").variants[variant].fields.start;
                Ok(parts.swap_remove(field - first))
            }
            other => self.part(other, field),
        }
    }

    /// What `Some` or `Ok` holds, or else leaves by `fail`.
    pub(super) fn payload(&mut self, mut value: Value, variant: usize, fail: Label) -> Flow {
        let info = &value.ty().record().expect("an enum").variants[variant];
        self.variant_test(&mut value, info.name, Some(fail))?;
        let payload = self.variant_part(value, variant, info.fields.start)?;
        self.read(payload)
    }

    fn positional(
        &mut self,
        parts: &'static [Pat],
        subject: Value,
        variant: Option<usize>,
        mode: Mode,
        fail: Option<Label>,
    ) -> Flow<()> {
        let ty = subject.ty();
        let Some(record) = ty.record() else { return self.read(subject).map(drop) };
        let count = record.fields_of(variant).len() + record.skipped.len();
        let rest = parts.iter().position(is_rest).unwrap_or(parts.len());
        for (index, part) in parts.iter().enumerate() {
            if matches!(part, Pat::Wild | Pat::Rest) {
                continue;
            }
            let position = if index < rest { index } else { count + index - parts.len() };
            let field = self.field_index(ty, variant, &position.to_string())?;
            let value = match variant {
                Some(variant) => self.variant_part(subject.clone(), variant, field)?,
                None => self.part(subject.clone(), field)?,
            };
            self.pattern(part, value, mode, fail)?;
        }
        Ok(())
    }

    fn slice_pattern(
        &mut self,
        parts: &'static [Pat],
        subject: Value,
        mode: Mode,
        fail: Option<Label>,
    ) -> Flow<()> {
        let lvalue = self.spill(subject)?;
        let len = self.len(&lvalue);
        let rest = parts.iter().position(is_rest);
        let fixed = parts.len() - usize::from(rest.is_some());
        if let Some(fail) = fail {
            let op = if rest.is_some() { BinaryOp::Ge } else { BinaryOp::Eq };
            let holds = self.binary(op, len, Operand::index(fixed));
            self.require(holds, fail)?;
        }
        for (index, part) in parts.iter().enumerate() {
            let mut start = Operand::index(index);
            if rest.is_some_and(|rest| index > rest) {
                start = self.binary(BinaryOp::Sub, len, Operand::index(parts.len() - index));
            }
            let value = match lvalue.place.ty.kind {
                _ if rest != Some(index) => Value::At(self.select(lvalue.clone(), start, None)),
                _ if matches!(part, Pat::Rest) => continue,
                Kind::Array(element, len) if mode.is_none() && by_value(part) => self
                    .array_from_fn(element.array(len - fixed), |this, offset| {
                        let position = this.binary(BinaryOp::Add, start, offset);
                        Ok(Value::At(this.select(lvalue.clone(), position, None)))
                    })?,
                _ => {
                    let left = self.binary(BinaryOp::Sub, len, Operand::index(fixed));
                    Value::At(self.select(lvalue.clone(), start, Some(left)))
                }
            };
            self.pattern(part, value, mode, fail)?;
        }
        Ok(())
    }

    /// Tries each alternative, and the guard after each as Rust does, then joins their bindings.
    fn alternatives(
        &mut self,
        alternatives: &'static [Pat],
        guard: Option<&'static Expr>,
        subject: Value,
        mode: Mode,
        fail: Option<Label>,
    ) -> Flow<()> {
        let names = bindings(&alternatives[0]);
        let joined = self.join(None, |this, matched| {
            for alternative in alternatives {
                this.attempt(|this, next| {
                    this.pattern(alternative, subject.clone(), mode, Some(next))?;
                    guard.map_or(Ok(()), |guard| this.condition(guard, next))?;
                    let mut values = Vec::new();
                    for (name, _) in &names {
                        let value = this.variable(name)?.expect("every alternative binds it");
                        values.push(this.read(value)?);
                    }
                    this.exit(matched, Value::Tuple(values))
                })?;
            }
            match fail {
                Some(fail) => this.exit(fail, Value::UNIT),
                None => this.unreachable(),
            }
        })?;
        names.into_iter().enumerate().try_for_each(|(index, (name, mutable))| {
            let value = self.part(joined.clone(), index)?;
            self.bind(name, value, mutable)
        })
    }
}

fn by_value(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Bind(_, _, None, _))
}
