//! Common mistakes whose error in the shadow would differ from that in the native code, so
//! that rustc would print both. Syntax only raises the suspicion; `forgotten/calls.rs` asks rustc.

use proc_macro2::Span;
use syn::{Expr, ExprCall, ExprMethodCall, Ident, Local, Pat};

use super::Shadow;
use super::call::{FLOAT_METHODS, last_name, owner};
use super::expr::number;
use crate::forgotten::{Header, headers_of, may_be_of_library};
use crate::names::{is_among, is_capitalised};
use crate::scope::{Arguments, Kind, Sort};
use crate::{forgotten, place};

impl Shadow<'_> {
    fn kind(&self, expr: &Expr) -> Kind {
        match (number(expr), self.sort(expr)) {
            (Some((_, _, true)), _) => Kind::Float,
            (Some(_), _) => Kind::Index,
            (None, Sort::Primitive(kind)) => kind,
            _ => Kind::Other,
        }
    }

    /// Whether a bare number is given for another kind, as in `let x: f32 = 1`.
    fn is_wrong_number(&self, value: &Expr, wanted: impl FnOnce() -> Kind) -> bool {
        number(value).is_some() && self.kind(value).differs_from(wanted())
    }

    /// As in `i.sqrt()`, `x.pow(2)` and `x.max(0)`.
    fn is_wrong_call(&self, call: &ExprMethodCall) -> bool {
        let name = &call.method;
        if !is_among(FLOAT_METHODS, name) && name != "pow" {
            return false;
        }
        let receiver = self.kind(&call.receiver);
        let (owner, argument) = match name.to_string().as_str() {
            "abs" | "min" | "max" | "clamp" | "signum" => (receiver, receiver),
            "pow" => (Kind::Integer, Kind::Integer),
            "powi" => (Kind::Float, Kind::Integer),
            _ => (Kind::Float, Kind::Float),
        };
        let is_wrong = |given| self.kind(given).differs_from(argument);
        receiver != Kind::Other && (receiver.differs_from(owner) || call.args.iter().any(is_wrong))
    }

    /// Suspects a call if the crate has functions that it may mean, and its arguments suit none.
    fn suspect_arguments(
        &mut self,
        name: &Ident,
        given: &Arguments,
        may_mean: impl Fn(&Header) -> bool,
    ) {
        let misfit = |header: &Header| {
            if header.parameters.len() != given.len() {
                return Some(name.span());
            }
            let mut pairs = given.iter().zip(&header.parameters);
            let wrong = pairs.find(|(given, wanted)| self.kind(given).differs_from(**wanted));
            wrong.map(|(given, _)| place::start(given))
        };
        let meant = headers_of(name).iter().filter(|header| may_mean(header));
        let misfits: Option<Vec<Span>> = meant.map(misfit).collect();
        misfits.into_iter().flatten().for_each(|at| self.suspect(at));
    }

    fn suspect_method(&mut self, call: &ExprMethodCall) {
        let (name, headers) = (&call.method, headers_of(&call.method));
        let is_of_library = may_be_of_library(name);
        // A link in a chain is more likely an iterator's than the user's namesake.
        if headers.is_empty() || is_of_library && place::root(&call.receiver).is_none() {
            return;
        }
        if self.sort(&call.receiver) == Sort::Unknown {
            // With another number of arguments, it is more likely the library's.
            self.suspect_arguments(name, &call.args, |header| {
                header.has_self && (!is_of_library || header.parameters.len() == call.args.len())
            });
        } else if !is_of_library && headers.iter().all(|it| it.is_inherent() || it.owner.is_none())
        {
            // Only a trait can give a number or a slice a method.
            self.suspect(name.span());
        }
    }

    fn suspect_function(&mut self, call: &ExprCall) {
        let Expr::Path(path) = place::bare(&call.func) else { return };
        let name = last_name(path);
        let is_variable = path.path.get_ident().is_some_and(|name| self.scope.find(name).is_some());
        if is_variable || is_capitalised(name) {
            return;
        }
        match owner(path) {
            None if forgotten::is_missing_from_module(&path.path) => self.suspect(name.span()),
            None => self.suspect_arguments(name, &call.args, |header| header.owner.is_none()),
            Some(ty) => self.suspect_arguments(name, &call.args, |header| {
                let is_its = |line: &str| ty == "Self" || line.split([' ', '<']).any(|it| it == ty);
                !header.has_self && header.owner.is_some_and(is_its)
            }),
        }
    }

    fn suspect(&mut self, at: Span) {
        if !self.untyped {
            forgotten::check_line(at, self.errors);
        }
    }

    pub(super) fn suspect_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::MethodCall(call) if self.is_wrong_call(call) => self.suspect(call.method.span()),
            Expr::MethodCall(call) if !self.untyped => self.suspect_method(call),
            Expr::Call(call) if !self.untyped => self.suspect_function(call),
            Expr::Assign(set) if self.is_wrong_number(&set.right, || self.kind(&set.left)) => {
                self.suspect(place::start(&set.right))
            }
            _ => {}
        }
    }

    pub(super) fn suspect_index(&mut self, cell: &syn::ExprIndex) {
        if matches!(self.kind(&cell.index), Kind::Integer | Kind::Float)
            && matches!(self.sort(&cell.expr), Sort::Sequence(_))
        {
            self.suspect(place::start(&cell.index));
        }
    }

    pub(super) fn suspect_local(&mut self, local: &Local) {
        let Some(syn::LocalInit { expr: value, .. }) = &local.init else { return };
        let is_wrong = match (&local.pat, &**value) {
            (Pat::Type(typed), _) => {
                matches!(Sort::of(&typed.ty), Sort::Primitive(kind) if self.is_wrong_number(value, || kind))
            }
            // Its type is most often left open by mistake.
            (_, Expr::MethodCall(call)) => {
                call.turbofish.is_none() && call.args.is_empty() && is_sum_of_items(call)
            }
            _ => false,
        };
        if is_wrong {
            self.suspect(local.let_token.span);
        }
    }
}

fn is_sum_of_items(call: &ExprMethodCall) -> bool {
    is_among("sum product", &call.method)
        && matches!(&*call.receiver, Expr::MethodCall(before) if is_among("iter map", &before.method))
}
