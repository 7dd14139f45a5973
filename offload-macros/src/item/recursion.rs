//! Has a recursive function count its active calls, so that on the CPU a loop meets the limit of depth
//! that it meets on a device.
//!
//! A macro sees one item at a time, so the calls of those that it has seen are kept by name. The last
//! function of a cycle then finds it. A wrong guess costs only the counting.

use std::collections::{HashMap, HashSet};
use std::sync::{LazyLock, Mutex, PoisonError};

use syn::visit::{self, Visit};
use syn::{Block, Expr, Signature, parse_quote};

use crate::names::{self, hidden, runtime};
use crate::place;

/// A function's name, and whether it takes `self`.
type Name = (String, bool);

static CALLS: LazyLock<Mutex<HashMap<Name, Vec<Name>>>> = LazyLock::new(Mutex::default);

pub fn count_calls(signature: &Signature, block: &mut Block) {
    let own = (names::text(&signature.ident), signature.receiver().is_some());
    let mut calls = Calls(Vec::new());
    calls.visit_block(block);
    let mut all = CALLS.lock().unwrap_or_else(PoisonError::into_inner);
    all.insert(own.clone(), calls.0);
    let (mut pending, mut reached) = (vec![&own], HashSet::new());
    while let Some(caller) = pending.pop() {
        pending.extend(all.get(caller).into_iter().flatten().filter(|name| reached.insert(*name)));
    }
    if reached.contains(&own) && signature.constness.is_none() {
        let (rt, call, name) = (runtime(), hidden("active_call"), &own.0);
        let counting = parse_quote! {
            let #call = {
                ::std::thread_local!(static ACTIVE: ::core::cell::Cell<usize> = const { ::core::cell::Cell::new(0) });
                #rt::ActiveCall::start(&ACTIVE, #name)
            };
        };
        block.stmts.insert(0, counting);
    }
}

/// The calls that may be of a marked function. A method of a field, or of a number, often has the
/// name of its caller and is another.
struct Calls(Vec<Name>);

impl Visit<'_> for Calls {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        if let Expr::Path(syn::ExprPath { qself: None, path, .. }) = place::bare(&call.func) {
            let (first, last) = (&path.segments[0].ident, &path.segments[path.segments.len() - 1]);
            let name = names::text(&last.ident);
            self.0.extend((first == "Self").then(|| (name.clone(), true)));
            if path.segments.len() == 1 || names::is_among("Self self super crate", first) {
                self.0.push((name, false));
            }
        }
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        let is_self = |expr| place::variable(expr).is_some_and(|name| name == "self");
        // A node of a tree that lies in a slice is given that slice, as in `all[left].sum(all)`.
        let is_node = matches!(place::bare(&call.receiver), Expr::Index(node) if call.args.iter().any(|a| *a == *node.expr));
        if is_self(&call.receiver) || is_node {
            self.0.push((names::text(&call.method), true));
        }
        visit::visit_expr_method_call(self, call);
    }
}
