//! Large functions that are called again are lowered once, and called.
//!
//! The analyses know nothing of what a call returns. So this is only for functions from plain data to
//! floats, which no index can depend on.

use std::any::TypeId;

use super::value::Value;
use super::{Flow, Lowerer, Stop};
use crate::ir::*;

/// A function that takes this many locals gains little by being inlined.
const LARGE: usize = 2000;

/// The same, where large functions call large ones again and again, so that compile time matters most.
const LARGE_IN_A_TREE: usize = 250;

/// A function that is no longer inlined, and its code once that is needed.
pub struct Large {
    parameters: Vec<Ty>,
    result: Ty,
    function: Option<FunctionId>,
}

fn is_plain(ty: Ty) -> bool {
    !ty.contains(&|part| part.is_tied_to_host() || part.is_closure())
}

impl Lowerer {
    /// `inline` lowers the function's body on some arguments.
    pub(super) fn inline_or_call(
        &mut self,
        id: TypeId,
        name: &'static str,
        arguments: Vec<Value>,
        inline: impl FnOnce(&mut Self, Vec<Value>) -> Flow,
    ) -> Flow {
        // It may call the function that is becoming a loop.
        if self.recursion.is_open() {
            return inline(self, arguments);
        }
        let parameters = Vec::from_iter(arguments.iter().map(Value::ty));
        if let Some(large) = self.large.get(&id).filter(|large| large.parameters == parameters) {
            let (result, known) = (large.result, large.function);
            let called = self.large.values().filter(|other| other.function.is_some());
            if known.is_none() && !self.is_call_tree && called.count() >= 2 {
                self.is_call_tree = true;
                return Err(Stop::Again);
            }
            let function =
                known.map_or_else(|| self.outline(name, &parameters, result, inline), Ok)?;
            self.large.insert(id, Large { parameters, result, function: Some(function) });
            let whole = |argument| Ok(Operand::Local(self.whole_local(argument)?));
            let arguments = arguments.into_iter().map(whole).collect::<Flow<_>>()?;
            let returned = self.compute(result, Rvalue::Call(function, arguments));
            return Ok(self.value(returned));
        }
        let (before, teams) = (self.kernel.locals.len(), self.teams.met);
        let value = inline(self, arguments)?;
        let large = if self.is_call_tree { LARGE_IN_A_TREE } else { LARGE };
        if self.kernel.locals.len() - before >= large && self.teams.met == teams {
            let result = value.ty();
            let has_integers =
                result.contains(&|part| part.scalar().is_some_and(|scalar| !scalar.is_float()));
            if !has_integers && is_plain(result) && parameters.iter().all(|&ty| is_plain(ty)) {
                self.large.entry(id).or_insert(Large { parameters, result, function: None });
            }
        }
        Ok(value)
    }

    fn outline(
        &mut self,
        name: &'static str,
        parameters: &[Ty],
        result: Ty,
        inline: impl FnOnce(&mut Self, Vec<Value>) -> Flow,
    ) -> Flow<FunctionId> {
        let mut new = |ty| self.kernel.add_local(ty, "", LocalKind::Temporary);
        let (parameters, result) =
            (Vec::from_iter(parameters.iter().map(|&ty| new(ty))), new(result));
        let body = self.piece(|this| {
            let value = inline(
                this,
                parameters.iter().map(|&local| this.kernel.local(local).into()).collect(),
            )?;
            this.initialise(this.kernel.local(result), value)
        })?;
        self.kernel.functions.push(Function {
            name,
            parameters,
            result: Some(result),
            body,
            is_inlined: false,
        });
        Ok(FunctionId(self.kernel.functions.len() - 1))
    }

    pub(super) fn whole_local(&mut self, value: Value) -> Flow<LocalId> {
        Ok(self.store_new(value, "", LocalKind::Temporary)?.local().expect("a new local"))
    }
}
