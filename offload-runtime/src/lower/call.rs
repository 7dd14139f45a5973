//! Inlining of the user's functions, of closures and of the device library.

use std::rc::Rc;

use super::objects::{CHANGES, READS};
use super::recursion::{Active, Types};
use super::standard::{Impl, Trait, callable, impl_of};
use super::tree::{self, Callee, Expr, Function, Pat, Probe, ProbeId, Receiver, Source};
use super::value::Value;
use super::{Binding, Flow, Frame, Lowerer, MAX_LOCALS};
use crate::ir::*;

const ITERATOR: &str = "Iterator";

/// What a value of a closure type runs.
#[derive(Clone)]
pub(super) enum Code {
    Closure(&'static tree::Closure, Frame),
    Function(Callee),
}

impl Lowerer {
    pub(super) fn callee(&self, probe: ProbeId) -> Flow<Callee> {
        match self.probe(probe)? {
            Probe::Callee(callee) => Ok(callee),
            _ => unreachable!("the macro pairs a call with its probe"),
        }
    }

    pub(super) fn call_expr(&mut self, probe: ProbeId, arguments: &'static [Expr]) -> Flow {
        let callee = self.callee(probe)?;
        self.call(callee, None, arguments)
    }

    pub(super) fn method_expr(
        &mut self,
        name: &str,
        probe: Option<ProbeId>,
        receiver: &'static Expr,
        arguments: &'static [Expr],
    ) -> Flow {
        let callee = probe.map(|probe| self.callee(probe)).transpose()?;
        let function = callee.and_then(|callee| match callee {
            Callee::User { source, .. } => Some(tree::parse::<Function>(source().tree)),
            Callee::Library { class, name, .. } => self.library_function(class, name),
        });
        let mutates = function.and_then(|function| function.receiver) == Some(Receiver::Mutable)
            || matches!(callee, Some(Callee::Library { class: CHANGES, .. }));
        let receiver = if mutates { self.mutable_place(receiver)? } else { self.place(receiver)? };
        match callee {
            Some(callee) => self.call(callee, Some(receiver), arguments),
            None => {
                let (function, receiver) = self.dispatch(None, name, receiver)?;
                let arguments = [vec![receiver], self.exprs(arguments)?].concat();
                self.inline_library(function, arguments, None)
            }
        }
    }

    pub(super) fn parameter_ty(&self, callee: Callee, index: usize) -> Flow<Option<Ty>> {
        let Callee::User { source, .. } = callee else { return Ok(None) };
        let source = source();
        self.probed_ty_in(&source, tree::parse::<Function>(source.tree).params[index].1)
    }

    /// A receiver is adjusted to the callee's `self`, as method syntax does.
    pub(super) fn call(
        &mut self,
        callee: Callee,
        receiver: Option<Value>,
        arguments: &'static [Expr],
    ) -> Flow {
        let mut values = Vec::new();
        match callee {
            Callee::Library { class: class @ (READS | CHANGES), name, .. } => {
                values.extend(receiver.into_iter().chain(self.exprs(arguments)?));
                self.call_object(name, class == CHANGES, values)
            }
            Callee::Library { class, name, result } => {
                if let Some(receiver) = receiver.as_ref().filter(|_| class == ITERATOR)
                    && let Some(own) = self.own_iterator_method(receiver.ty(), name)?
                {
                    return self.call(own, Some(receiver.clone()), arguments);
                }
                let function = match receiver {
                    Some(receiver) => {
                        let (function, receiver) = self.dispatch(Some(class), name, receiver)?;
                        values.push(receiver);
                        function
                    }
                    None if class == ITERATOR => {
                        let receiver = self.expr(&arguments[0], None)?;
                        return self.call(callee, Some(receiver), &arguments[1..]);
                    }
                    None => self.library_function(class, name).expect("its sibling exists"),
                };
                values.extend(self.exprs(arguments)?);
                self.inline_library(function, values, result)
            }
            Callee::User { source, .. } => {
                let source = source();
                let function = tree::parse::<Function>(source.tree);
                let mut params = function.params.iter();
                if let Some(receiver) = receiver {
                    let ty = self.probed_ty_in(&source, params.next().and_then(|this| this.1))?;
                    values.push(self.adjust(receiver, function.receiver, ty)?);
                }
                for (argument, (_, ty)) in arguments.iter().zip(params) {
                    values.push(match self.probed_ty_in(&source, *ty)? {
                        Some(ty) => self.expr_as(argument, ty)?,
                        None => self.expr(argument, None)?,
                    });
                }
                self.call_with(callee, values)
            }
        }
    }

    /// The override of a method of `Iterator`, if the receiver is a user's iterator that has one.
    fn own_iterator_method(&self, receiver: Ty, name: &str) -> Flow<Option<Callee>> {
        let peeled = std::iter::successors(Some(receiver), |ty| ty.target()).last();
        let peeled = peeled.expect("not empty");
        // A `&mut` to an iterator is one itself, and passes on only `nth`.
        if name == "nth" || peeled == receiver {
            return self.overridden(peeled, Trait::Iterator, name);
        }
        Ok(None)
    }

    pub(super) fn call_with(&mut self, callee: Callee, arguments: Vec<Value>) -> Flow {
        let Callee::User { id, source } = callee else { unreachable!("a marked function") };
        let source = source();
        let function = tree::parse::<Function>(source.tree);
        let is_promised = function.is_promised || self.frame.is_promised;
        let (name, frame) =
            (&*function.name, Frame { source: Rc::new(source), is_promised, ..Frame::default() });
        self.enter(
            // The CPU never runs the body of a stand-in.
            Active { key: (id, name), limits_depth: function.counts_calls || function.is_stand_in },
            |this| this.types_of(callee),
            arguments,
            |this, arguments| {
                let inline = |this: &mut Self, arguments| {
                    this.inline(frame, &function.params, function.result, &function.body, arguments)
                };
                match function.is_stand_in {
                    true => this.stand_in(name, this.types_of(callee)?, arguments, inline),
                    false => this.inline_or_call(id, name, arguments, inline),
                }
            },
        )
    }

    pub(super) fn types_of(&self, callee: Callee) -> Flow<Types> {
        let Callee::User { source, .. } = callee else { unreachable!("a marked function") };
        let source = source();
        let function = tree::parse::<Function>(source.tree);
        let parameters = function.params.iter().map(|(_, ty)| self.probed_ty_in(&source, *ty));
        Ok((parameters.collect::<Flow<_>>()?, self.probed_ty_in(&source, function.result)?))
    }

    /// Autoderef, then autoref, to a `self` parameter of type `to`.
    fn adjust(&mut self, receiver: Value, kind: Option<Receiver>, to: Option<Ty>) -> Flow {
        // `into` and `sum` lead to functions that have no `self`.
        let (Some(_), Some(to)) = (kind, to) else { return self.by_value(receiver) };
        let mut chain = std::iter::successors(Some(receiver.ty()), |ty| ty.target());
        if kind == Some(Receiver::Value) && (to.target().is_none() || chain.any(|ty| ty == to)) {
            let value = self.deref_to(receiver, to)?;
            return self.read(value);
        }
        let target = self.deref_to(receiver, to.target().unwrap_or(to))?;
        self.borrow(target, kind == Some(Receiver::Mutable))
    }

    /// A slice can only be passed by reference.
    fn by_value(&mut self, receiver: Value) -> Flow {
        if receiver.ty().is_slice() { self.borrow(receiver, false) } else { self.read(receiver) }
    }

    fn inline(
        &mut self,
        frame: Frame,
        params: &'static [(Pat, Option<ProbeId>)],
        result: Option<ProbeId>,
        body: &'static Expr,
        arguments: Vec<Value>,
    ) -> Flow {
        if self.kernel.locals.len() > MAX_LOCALS {
            return self.refuse(
                format!("this loop computes more than {MAX_LOCALS} values with its calls inlined, which is the limit; turn repeated calls into a loop"),
            );
        }
        let result = self.probed_ty_in(&frame.source, result)?;
        let caller = std::mem::replace(&mut self.frame, frame);
        let value = self.join(result, |this, exit| {
            this.frame.returns_to = Some(exit);
            for ((pattern, ty), mut argument) in params.iter().zip(arguments) {
                if let Some(ty) = this.probed_ty(*ty)? {
                    argument = this.coerce(argument, ty)?;
                }
                this.matches(pattern, argument, None)?;
            }
            this.expr(body, result)
        });
        self.frame = caller;
        self.emit(Stmt::Line(self.at));
        value
    }

    pub(super) fn closure(&mut self, closure: &'static tree::Closure) -> Flow {
        let (mut fields, mut copies) = (Vec::new(), Vec::new());
        for name in &closure.moved {
            if let Some(Value::At(lvalue)) = self.variable(name)?
                && !self.is_frozen(&lvalue.place)
            {
                fields.push(Field::new(name, lvalue.place.ty));
                copies.push(self.read(Value::At(lvalue))?);
            }
        }
        self.callable(Code::Closure(closure, self.frame.clone()), fields, copies)
    }

    pub(super) fn function_value(&mut self, function: Callee) -> Flow {
        self.callable(Code::Function(function), Vec::new(), Vec::new())
    }

    fn callable(&mut self, code: Code, fields: Vec<Field>, copies: Vec<Value>) -> Flow {
        let ty = Record::new("closure", Origin::Closure(self.closures.len()), fields).into_ty();
        self.closures.push(code);
        self.record(ty, None, copies)
    }

    pub(super) fn invoke(&mut self, closure: Value, arguments: Vec<Value>) -> Flow {
        let closure = self.peel(closure)?;
        self.note_whole_use(&closure);
        match callable(closure.ty()) {
            Some(Ok(code)) => return self.invoke_marked(code, closure, arguments),
            Some(Err(name)) => {
                return self.refuse(format!(
                    "this calls `{name}`, whose code is not visible. Mark it where it is passed, in \
                     an `#[offload]` function: `#[offload] |x| ..`, or `#[offload] name`"
                ));
            }
            None => {}
        }
        let Some(record @ Record { origin: Origin::Closure(number), .. }) = closure.ty().record()
        else {
            return self.refuse("only closures can be called here; write `|x| f(x)`");
        };
        let (code, mut frame) = match self.closures[*number].clone() {
            Code::Closure(code, frame) => (code, frame),
            Code::Function(Callee::Library { class: class @ (READS | CHANGES), name, .. }) => {
                return self.call_object(name, class == CHANGES, arguments);
            }
            Code::Function(Callee::Library { class, name, result }) => {
                let function = self.library_function(class, name).expect("its sibling exists");
                return self.inline_library(function, arguments, result);
            }
            Code::Function(function) => return self.call_with(function, arguments),
        };
        frame.breakables.clear();
        if !record.fields.is_empty() {
            let state = self.borrow(closure, true)?;
            for field in &record.fields {
                let moved = self.field(state.clone(), &field.name)?;
                frame.names.push((&field.name, Binding::Value(moved)));
            }
        }
        self.inline(frame, &code.params, code.result, &code.body, arguments)
    }

    /// Calls a closure from host code, as a function of its captures and its arguments.
    fn invoke_marked(&mut self, code: Callee, closure: Value, arguments: Vec<Value>) -> Flow {
        let Callee::User { source, .. } = code else { unreachable!("a marked closure") };
        if tree::parse::<Function>(source().tree).params.is_empty() {
            let named = self.call_with(code, Vec::new())?;
            return self.invoke(named, arguments);
        }
        let captures = self.field(closure, "captures")?;
        let captures = self.peel(captures)?;
        let captures = self.borrow(captures, false)?;
        self.call_with(code, [vec![captures], arguments].concat())
    }

    pub(super) fn library_function(&self, class: &str, name: &str) -> Option<&'static Function> {
        tree::library_function(self.library, class, name)
    }

    /// The library classes that a type belongs to, most specific first.
    pub(super) fn classes(&self, ty: Ty) -> Vec<&'static str> {
        let of_library = ty.record().filter(|record| record.origin == Origin::Library);
        match (ty.kind(), of_library.map(|record| record.name)) {
            (Kind::Scalar(scalar), _) if scalar.is_float() => {
                vec![scalar.name(), "float", "number"]
            }
            (Kind::Scalar(scalar), _) if scalar.is_int() => vec![scalar.name(), "int", "number"],
            (Kind::Scalar(scalar), _) => vec![scalar.name(), "number"],
            (Kind::Array(..), _) => vec!["array", "slice"],
            (Kind::Slice(_), _) if ty.is_object() => vec!["Object"],
            (Kind::Slice(_), _) => vec!["slice"],
            (_, Some(name)) if self.library_function(name, "next").is_some() => {
                vec![name, ITERATOR]
            }
            (_, Some(name)) => vec![name],
            _ if matches!(impl_of(ty, Trait::Iterator), Impl::Marked { .. }) => {
                vec!["Own", ITERATOR]
            }
            _ => Vec::new(),
        }
    }

    /// Finds a library method by the receiver's type, and adjusts the receiver to it. `class` is
    /// where rustc found the method; the library's own calls have none.
    fn dispatch(
        &mut self,
        class: Option<&'static str>,
        name: &str,
        receiver: Value,
    ) -> Flow<(&'static Function, Value)> {
        let mut receiver = receiver;
        let consumes_iterator = self
            .library_function(ITERATOR, name)
            .is_some_and(|function| function.receiver == Some(Receiver::Value));
        let peeled = std::iter::successors(Some(receiver.ty()), |ty| ty.target()).last();
        let is_iterator = self.classes(peeled.expect("not empty")).contains(&ITERATOR);
        if consumes_iterator && class.map_or(is_iterator, |class| class == ITERATOR) {
            receiver = self.read(receiver)?;
            receiver = self.iterator(receiver)?;
        } else if class == Some(ITERATOR) && !is_iterator {
            self.written_impl(peeled.expect("not empty"), Trait::Iterator)?;
        }
        // A flattened iterator can only be run to its end, which shows if it is used again.
        let is_last_use = matches!(&receiver, Value::At(lvalue) if self.is_frozen(&lvalue.place));
        let is_flattened = receiver.ty().contains(&|ty| ty.is(LangItem::Flatten));
        let function = loop {
            let mut classes = self.classes(receiver.ty());
            if is_flattened && is_last_use && is_iterator {
                classes.insert(0, "Flattened");
            }
            match class {
                Some("any") => classes = vec!["any"],
                Some(ITERATOR) | None => {}
                Some(class) => classes.retain(|candidate| *candidate == class),
            }
            if let Some(found) = classes.iter().find_map(|class| self.library_function(class, name))
            {
                break found;
            }
            if receiver.ty().target().is_none() {
                let ty = receiver.ty();
                return self.refuse(format!("`{name}` on this `{ty}` cannot be offloaded"));
            }
            receiver = self.deref(receiver)?;
        };
        let receiver = match function.receiver {
            // These read no cell, so they may be asked of a buffer that the loop writes.
            _ if matches!(name, "len" | "is_empty" | "shape") => {
                self.note_whole_use(&receiver);
                Value::Ref(self.spill(receiver)?, false)
            }
            Some(Receiver::Shared) => self.borrow(receiver, false)?,
            Some(Receiver::Mutable) => self.borrow(receiver, true)?,
            _ => self.by_value(receiver)?,
        };
        Ok((function, receiver))
    }

    pub(super) fn method(
        &mut self,
        class: Option<&'static str>,
        name: &str,
        receiver: Value,
        arguments: Vec<Value>,
    ) -> Flow {
        let (function, receiver) = self.dispatch(class, name, receiver)?;
        self.inline_library(function, [vec![receiver], arguments].concat(), None)
    }

    pub(super) fn inline_library(
        &mut self,
        function: &'static Function,
        arguments: Vec<Value>,
        result: Option<Ty>,
    ) -> Flow {
        if let Some(swapped) = self.swap_in_target(function, &arguments) {
            return swapped;
        }
        // As in `core`, overflow checks follow the caller.
        let overflow_checks = self.frame.source.overflow_checks;
        let source = Rc::new(Source { overflow_checks, ..Source::default() });
        let within = [&self.frame.within[..], &[function.name.as_str()]].concat();
        let is_promised = self.frame.is_promised;
        let frame =
            Frame { source, in_library: true, is_promised, within, result, ..Frame::default() };
        self.inline(frame, &function.params, None, &function.body, arguments)
    }

    /// `IntoIterator::into_iter`.
    pub(super) fn iterator(&mut self, value: Value) -> Flow {
        let ty = value.ty();
        let peeled = std::iter::successors(Some(ty), |ty| ty.target()).last().expect("not empty");
        let classes = self.classes(peeled);
        let is_iterator = classes.contains(&ITERATOR);
        let defines =
            |name| classes.iter().any(|class| self.library_function(class, name).is_some());
        match value {
            Value::Ref(..) if is_iterator => self.library_record("ByRef", vec![("inner", value)]),
            Value::Ref(_, true) if defines("iter_mut") => self.method(None, "iter_mut", value, vec![]),
            Value::Ref(..) if defines("iter") => self.method(None, "iter", value, vec![]),
            _ if defines("into_items") => self.method(None, "into_items", value, vec![]),
            _ if is_iterator => Ok(value),
            _ => self.refuse(format!(
                "offloaded code cannot iterate over a `{ty}`; add `#[offload]` to its `impl Iterator` \
                 (a generic type must itself have the impl's bounds), or loop over a range or a slice"
            )),
        }
    }
}
