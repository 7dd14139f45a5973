//! Within one marked `impl` or module, a function that calls a host function is one too. So is
//! one of a type's that allocates, if it is a constructor or returns a `Vec` or a `String`.

use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, ImplItem, Item, Signature, Type, parse_quote};

use crate::scope::{Rewriter, Scope};
use crate::{clause, names, place};

/// A function's name, after that of its type if it has one.
type Name = (Option<String>, String);

struct Function<'i> {
    name: Name,
    calls: Vec<Name>,
    on_host: bool,
    attributes: &'i mut Vec<Attribute>,
}

/// Marks each such function `#[offload(host)]`.
pub fn mark(item: &mut Item) {
    let mut functions = Vec::new();
    collect(item, &mut functions);
    let mut hosts: Vec<_> =
        functions.iter().filter(|f| f.on_host).map(|f| f.name.clone()).collect();
    functions.retain(|function| !function.on_host);
    while let Some(host) = hosts.pop() {
        for caller in functions.extract_if(.., |function| function.calls.contains(&host)) {
            caller.attributes.push(parse_quote!(#[offload(host)]));
            hosts.push(caller.name);
        }
    }
}

fn collect<'i>(item: &'i mut Item, functions: &mut Vec<Function<'i>>) {
    match item {
        Item::Fn(item) => functions.push(function(None, &mut item.attrs, &item.sig, &item.block)),
        Item::Impl(syn::ItemImpl { self_ty, items, trait_: None, .. }) => {
            let Type::Path(ty) = &**self_ty else { return };
            let owner = ty.path.segments.last().map(|last| last.ident.to_string());
            for member in items {
                if let ImplItem::Fn(syn::ImplItemFn { attrs, sig, block, .. }) = member {
                    functions.push(function(owner.clone(), attrs, sig, block));
                }
            }
        }
        // An inner module has names of its own, and its own turn.
        Item::Mod(module) => {
            let items = module.content.iter_mut().flat_map(|(_, items)| items);
            items
                .filter(|item| !matches!(item, Item::Mod(_)))
                .for_each(|item| collect(item, functions));
        }
        _ => {}
    }
}

fn function<'i>(
    owner: Option<String>,
    attributes: &'i mut Vec<Attribute>,
    signature: &Signature,
    block: &Block,
) -> Function<'i> {
    let mut calls = Calls { owner: &owner, scope: Scope::default(), found: Vec::new() };
    calls.scope.bind_parameters(signature);
    calls.block(&mut block.clone());
    let is_marked = super::take_marker(&mut attributes.clone(), &mut Default::default());
    let makes_owner = owner
        .as_ref()
        .is_some_and(|owner| names::has_word(&signature.output, &format!("Self {owner}")));
    let is_constructor = makes_owner && signature.receiver().is_none();
    let returns_heap = owner.is_some() && names::has_word(&signature.output, "String Vec");
    let allocates = !is_marked && (is_constructor || returns_heap) && needs_host(block);
    attributes.extend(allocates.then(|| parse_quote!(#[offload(host)])));
    let on_host = is_marked || allocates || clause::has_directives(block);
    Function { calls: calls.found, name: (owner, signature.ident.to_string()), on_host, attributes }
}

/// Whether code plainly uses the heap or does I/O, which no device can.
pub fn needs_host(block: &Block) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_macro(&mut self, mac: &syn::Macro) {
            self.0 |= names::has_word(&mac.path, "vec format print println eprint eprintln");
        }

        fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
            self.0 |= names::is_among("collect to_vec to_owned to_string", &call.method);
            visit::visit_expr_method_call(self, call);
        }

        fn visit_expr_path(&mut self, path: &syn::ExprPath) {
            if let [.., owner, function] = &Vec::from_iter(&path.path.segments)[..] {
                self.0 |= names::is_among("Vec Box String Rc Arc Array Tally Append", &owner.ident)
                    && names::is_among(
                        "new zeros from from_vec from_fn with_capacity",
                        &function.ident,
                    );
            }
        }
    }
    let mut search = Search(false);
    search.visit_block(block);
    search.0
}

/// The calls whose callee syntax alone shows.
struct Calls<'o> {
    owner: &'o Option<String>,
    scope: Scope,
    found: Vec<Name>,
}

impl Rewriter for Calls<'_> {
    fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    fn expr(&mut self, expr: &mut Expr) {
        match &*expr {
            Expr::MethodCall(call)
                if place::variable(&call.receiver).is_some_and(|r| r == "self") =>
            {
                self.found.push((self.owner.clone(), call.method.to_string()));
            }
            Expr::Path(syn::ExprPath { qself: None, path, .. }) => {
                let names: Vec<_> = path.segments.iter().map(|segment| &segment.ident).collect();
                self.found.extend(match names[..] {
                    [name] if self.scope.find(name).is_none() => Some((None, name.to_string())),
                    [this, name] if this == "Self" => Some((self.owner.clone(), name.to_string())),
                    [owner, name] => Some((Some(owner.to_string()), name.to_string())),
                    _ => None,
                });
            }
            _ => {}
        }
        self.descend(expr);
    }
}
