//! Blocks and their statements.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Block, Expr, Item, Pat, Stmt, Type};

use super::conditions::{condition_of, refuse_conditions_inside};
use super::{Shadow, group_name};
use crate::scope::{Sort, is_refutable};
use crate::tree::{Node, Statement};
use crate::{names, place};

impl Shadow<'_> {
    pub fn block(&mut self, block: &mut Block, label: Option<String>) -> Node {
        let (mut statements, mut tail, mut shadow) = (Vec::new(), None, Vec::new());
        let count = block.stmts.len();
        self.scoped(|this| {
            for (index, mut stmt) in std::mem::take(&mut block.stmts).into_iter().enumerate() {
                if let Stmt::Macro(call) = stmt {
                    let expr = Expr::Macro(syn::ExprMacro { attrs: call.attrs, mac: call.mac });
                    stmt = Stmt::Expr(
                        expr,
                        call.semi_token.or((index + 1 < count).then(Default::default)),
                    );
                }
                let condition = condition_of(&mut stmt);
                refuse_conditions_inside(&mut stmt, this.errors);
                let (first_group, depth) = (this.groups, this.scope.depth());
                let (mut statement, declarations) = this.grouped_parts(|this| match &mut stmt {
                    Stmt::Local(local) => Some(this.local(local)),
                    Stmt::Expr(expr, None) if index + 1 == count && condition.is_none() => {
                        tail = Some(Box::new(this.located(expr)));
                        None
                    }
                    Stmt::Expr(expr, _) => Some(Statement::Expr(this.located(expr))),
                    Stmt::Item(item) => {
                        this.item(item);
                        None
                    }
                    Stmt::Macro(_) => unreachable!("turned into an expression"),
                });
                let mut tokens = quote!(#(#declarations)* #stmt);
                if let Some(condition) = condition {
                    let stand_ins = (first_group..this.groups).map(group_name).collect::<Vec<_>>();
                    let (holds, flag) = this.grouped_parts(|this| {
                        this.bound(&syn::parse_quote!(::core::cfg!(#condition)))
                    });
                    statement = statement
                        .map(|statement| Statement::Configured(holds, Box::new(statement)));
                    if let Stmt::Local(local) = &stmt {
                        // Which of two such variables is meant, only rustc knows.
                        this.scope.truncate(depth);
                        this.scope.bind_parts(&local.pat, is_refutable(local));
                    }
                    if let Stmt::Expr(expr, semicolon) = &stmt {
                        stmt = Stmt::Expr(
                            Expr::Verbatim(quote!((#expr))),
                            semicolon.or(Some(Default::default())),
                        );
                    }
                    let rt = names::runtime();
                    tokens = quote! {
                        #(#flag)*
                        #(#[cfg(not(#condition))] #rt::group(#stand_ins, || []);)*
                        #(#[cfg(#condition)] #declarations)*
                        #[cfg(#condition)] #stmt
                    };
                } else if tail.is_some() {
                    shadow.extend([Stmt::Item(Item::Verbatim(quote!(#(#declarations)*))), stmt]);
                    continue;
                }
                statements.extend(statement);
                shadow.push(Stmt::Item(Item::Verbatim(tokens)));
            }
        });
        block.stmts = shadow;
        Node::Block(label, statements, tail)
    }

    fn item(&mut self, item: &mut Item) {
        match item {
            Item::Fn(function) => {
                crate::clause::take(&mut function.attrs);
                *item = Item::Verbatim(crate::item::function(function.clone(), false, self.errors));
            }
            Item::Impl(_) | Item::Macro(_) | Item::Trait(_) | Item::Mod(_) => {
                self.errors.add(&*item, "move this item out of the offloaded code; an `impl`, trait, module or macro cannot be declared inside it");
                *item = Item::Verbatim(TokenStream::new());
            }
            _ => {}
        }
    }

    fn local(&mut self, local: &mut syn::Local) -> Statement {
        let (mut init, mut otherwise, mut sort) = (None, None, Sort::Unknown);
        let ty;
        // Only a reference can be coerced to the written type.
        let coerces = |ty: &&Type| ty.to_token_stream().to_string().contains('&');
        let written = if let Pat::Type(typed) = &local.pat { Some(&*typed.ty) } else { None };
        let written = written.filter(coerces);
        if let Some(syn::LocalInit { expr, diverge, .. }) = &mut local.init {
            let span = place::start(expr);
            sort = self.sort(expr);
            let value = self.passed(expr);
            init = Some(self.at(span, value));
            ty = written.and_then(|_| self.probe_type_of(expr, span));
            otherwise = diverge.as_mut().map(|(_, block)| self.expr(block));
        } else {
            ty = written.and_then(|written| self.probe_type(written));
        }
        let pattern = self.binding_pattern(&mut local.pat, otherwise.is_some(), sort);
        Statement::Let(pattern, ty, init, otherwise)
    }
}
