//! Common mistakes with numbers whose error in the shadow would differ from that in the native code, so
//! that rustc would print both. Syntax only raises the suspicion; `forgotten/calls.rs` asks rustc.

use proc_macro2::Span;
use syn::{Expr, ExprMethodCall, Local, Pat};

use super::Shadow;
use super::call::FLOAT_METHODS;
use super::expr::number;
use crate::names::is_among;
use crate::scope::{Kind, Sort};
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

    fn suspect(&mut self, at: Span) {
        if !self.untyped {
            forgotten::check_line(at, self.errors);
        }
    }

    pub(super) fn suspect_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::MethodCall(call) if self.is_wrong_call(call) => self.suspect(call.method.span()),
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
