//! Stand-ins for the traits of `std` that have twins: operators, comparisons and conversions.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{Ident, ImplItem, ImplItemFn, ItemImpl, Type, parse_quote};

use super::functions::pointer;
use super::{Expansion, Replace, last_name, with_device_bounds};
use crate::bounds::{self, BINARY_OPERATORS};
use crate::names::{self, runtime};
use crate::sibling::{Sibling, quiet};

/// A stand-in for one of those traits.
struct Operator<'a> {
    block: &'a ItemImpl,
    name: &'a Ident,
    /// The trait's argument, or else the type itself.
    right: Type,
}

impl<'a> Operator<'a> {
    fn of(block: &'a ItemImpl) -> Option<Operator<'a>> {
        let (path, left) = (&block.trait_.as_ref()?.1, &*block.self_ty);
        let name = last_name(path);
        (bounds::overload_of(path, left).is_some() || name == "PartialEq" || name == "PartialOrd")
            .then_some(())?;
        let mut right = bounds::type_argument(path).unwrap_or(left).clone();
        Replace(vec![("Self".into(), left.clone())]).visit_type_mut(&mut right);
        Some(Operator { block, name, right })
    }

    fn is(&self, names: &str) -> bool {
        names::is_among(names, self.name)
    }

    fn is_binary(&self) -> bool {
        BINARY_OPERATORS.iter().any(|name| self.name == name)
    }

    /// Compiles only if the crate's impl has the stand-in's signature.
    fn same_signature(&self, method: &Ident, sibling: &Sibling) -> TokenStream {
        let (Operator { name, right, .. }, pointer) = (self, pointer(sibling));
        let real = match name.to_string().as_str() {
            "Index" => quote_spanned!(name.span()=> |this, index| this[index]),
            "Neg" | "Not" => quote_spanned!(name.span()=> <Self as ::core::ops::#name>::#method),
            "PartialEq" | "PartialOrd" => quote_spanned!(name.span()=> <Self as #name>::#method),
            _ => {
                let module = if self.is("From") { quote!(convert) } else { quote!(ops) };
                quote_spanned!(name.span()=> <Self as ::core::#module::#name<#right>>::#method)
            }
        };
        quote!(let _: #pointer = #real;)
    }

    /// A type parameter that stands alone could itself be a reference.
    fn may_borrow_right(&self) -> bool {
        let mut parameters = self.block.generics.type_params().map(|param| &param.ident);
        let right = names::spelled(&self.right);
        parameters.all(|name| *name != right) || names::has_word(&self.block.self_ty, &right)
    }
}

impl Expansion<'_> {
    /// The runtime's trait that leads to the code of an operator.
    fn twin(&self, op: &Ident, right: &impl ToTokens) -> TokenStream {
        let rt = runtime();
        match &self.tag {
            Some(tag) => quote!(#rt::foreign::StandIn<#tag, #rt::op::#op, #right>),
            None if op.to_string().starts_with("Index") => {
                quote!(#rt::Indexing<#rt::op::#op, #right>)
            }
            None => quote!(#rt::Overload<#rt::op::#op, #right>),
        }
    }

    /// `None` if this is the impl of no such trait. `all` are those beside it.
    pub(super) fn operator(&mut self, block: &ItemImpl, all: &[&ItemImpl]) -> Option<TokenStream> {
        let operator = Operator::of(block)?;
        let problem = match &block.items[..] {
            _ if operator.name.to_string().ends_with("Assign") => {
                "the stand-in for `a + b` also serves `a += b`, and so for each operator; remove this"
            }
            _ if operator.is("TryFrom")
                || self.tag.is_some() && operator.is("From Sum Product") =>
            {
                "offloaded code cannot use this trait on another crate's type; stand in for a \
                 constructor, or use `fold`"
            }
            _ if block.unsafety.is_none() && operator.is("IndexMut Sum Product") => {
                "only an `unsafe` stand-in can return a reference or take an iterator"
            }
            [ImplItem::Fn(method)] => return self.twins(&operator, method, all).or(Some(quote!())),
            _ => "write the one method that this trait requires",
        };
        self.errors.add(operator.name, problem);
        Some(TokenStream::new())
    }

    fn twins(
        &mut self,
        operator: &Operator,
        method: &ImplItemFn,
        all: &[&ItemImpl],
    ) -> Option<TokenStream> {
        let (Operator { block, name, right }, rt) = (operator, runtime());
        let (left, is_promised) = (&*block.self_ty, block.unsafety.is_some());
        let mut sibling = self.sibling(&method.sig, &block.generics, is_promised)?;
        if let Some(iterator) = sibling.signature.generics.type_params().next() {
            let any = (iterator.ident.to_string(), parse_quote!(#rt::AnyIterator<#right>));
            Replace(vec![any]).visit_signature_mut(&mut sibling.signature);
        }
        let check = (!is_promised).then(|| operator.same_signature(&method.sig.ident, &sibling));
        let source = sibling.source(&method.block, self.errors);
        Replace(vec![("Self".into(), left.clone())])
            .visit_return_type_mut(&mut sibling.signature.output);
        let result = sibling.result();
        let is_borrowed = |ty: &Type| matches!(ty, Type::Reference(_));
        let takes_values = (operator.is_binary() || operator.is("Neg Not"))
            && !is_borrowed(left)
            && !is_borrowed(right);
        let is_its_index_mut = |other: Operator| {
            other.is("IndexMut") && (&*other.block.self_ty, &other.right) == (left, right)
        };
        let probe = if operator.is("Index") {
            let twin = self.twin(&format_ident!("IndexMut"), right);
            match all.iter().filter_map(|block| Operator::of(block)).any(is_its_index_mut) {
                true => {
                    quote!(#rt::indexer(#source, ::core::option::Option::Some(<Self as #twin>::__probe)))
                }
                false => quote!(#rt::indexer(#source, ::core::option::Option::None)),
            }
        } else if takes_values {
            quote!(#rt::Probe::OnValues(#rt::callee_of(#source)))
        } else {
            quote!(#rt::operator(#source))
        };
        let (own, generics) = (self.twin(name, right), with_device_bounds(&block.generics));
        let (parameters, bounds) = (&generics.params, &generics.where_clause);
        let bounds = Vec::from_iter(bounds.iter().flat_map(|clause| &clause.predicates));
        let quiet = quiet();
        let one = |twin: TokenStream, ty: &TokenStream, more: Option<TokenStream>, body| {
            quote! {
                #[diagnostic::do_not_recommend]
                #quiet impl<'__left, '__right, #parameters> #twin for #ty where #(#bounds,)* #more {
                    #[inline]
                    fn __probe() -> #rt::Probe { #body }
                }
            }
        };
        let (plain, borrowed) = (quote!(#left), quote!(&'__left #left));
        let mut output = one(own.clone(), &plain, None, quote!(#check #probe));
        let same = || quote!(<#left as #own>::__probe());
        if operator.is("Index IndexMut") && self.tag.is_some() {
            for pointer in [&borrowed, &quote!(&'__left mut #left)] {
                output.extend(one(own.clone(), pointer, None, same()));
            }
        }
        if !takes_values {
            return Some(output);
        }
        // On references the crate's operator might give another type.
        let gives = |left: &TokenStream, right: Option<&TokenStream>| {
            let right = right.into_iter();
            (!is_promised).then(|| quote!(#left: ::core::ops::#name<#(#right,)* Output = #result>))
        };
        if !operator.is_binary() {
            let twin = self.twin(name, &borrowed);
            return Some(
                one(twin, &borrowed, gives(&borrowed, None), same())
                    .into_iter()
                    .chain(output)
                    .collect(),
            );
        }
        let lent = operator.may_borrow_right().then(|| quote!(&'__right #right));
        for (is_lent, right) in [(false, quote!(#right))].into_iter().chain(lent.map(|r| (true, r)))
        {
            for left in [&borrowed].into_iter().chain(is_lent.then_some(&plain)) {
                output.extend(one(
                    self.twin(name, &right),
                    left,
                    gives(left, Some(&right)),
                    same(),
                ));
            }
            if crate::scope::primitive_name(left).is_none() {
                let assign = self.twin(&format_ident!("{name}Assign"), &right);
                output.extend(one(assign, &plain, None, same()));
            }
        }
        Some(output)
    }
}
