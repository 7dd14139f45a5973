//! An operator that is called by its trait's name, as in `.fold(start, Add::add)`.

use quote::quote_spanned;
use syn::{Expr, ExprCall, ExprPath, parse_quote_spanned};

use super::Shadow;
use crate::bounds::BINARY_OPERATORS;
use crate::forgotten::mentions;
use crate::names::Runtime;
use crate::tree::Node;

const SYMBOLS: [&str; 10] = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"];

impl Shadow<'_> {
    /// The call as `left + right`, and its shadow, if that is what it seems to be.
    pub(super) fn operator_by_name(
        &mut self,
        call: &ExprCall,
        path: &ExprPath,
    ) -> Option<(Node, Expr)> {
        let [.., owner, function] = Vec::from_iter(&path.path.segments)[..] else { return None };
        let [left, right] = Vec::from_iter(&call.args)[..] else { return None };
        let (name, span) = (&function.ident, function.ident.span());
        let which = BINARY_OPERATORS
            .iter()
            .position(|known| owner.ident == known && *name == known.to_lowercase())?;
        let is_plain = path.qself.is_none() && owner.arguments.is_none();
        (is_plain && !mentions(&format!("trait {}", owner.ident))).then_some(())?;
        let symbol: syn::BinOp = syn::parse_str(SYMBOLS[which]).expect("an operator");
        let mut operation: Expr = parse_quote_spanned!(span=> (#left) #symbol (#right));
        let (node, rt, owner) = (self.expr(&mut operation), Runtime(span), &owner.ident);
        // rustc confirms that the path means the trait of `std`.
        let shadow = quote_spanned!(span=> ({ #rt::same(<u8 as ::core::ops::#owner>::#name, #path); #operation }));
        Some((node, Expr::Verbatim(shadow)))
    }
}
