//! A trait of `std` cannot be given siblings, so a marked impl of one gets a *twin*: an impl of a
//! trait of the runtime, which leads to the same code.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Ident, ImplItem, ImplItemFn, ImplItemType, ItemImpl, Path, PathArguments, Signature,
    Type, parse_quote,
};

use crate::names::{self, runtime};
use crate::sibling::{self, Sibling};
use crate::{Errors, bounds};

/// The provided methods whose overrides devices run. A loop that would need another is refused.
const FOLLOWED_OVERRIDES: &str = "ne lt le gt ge min max clamp nth count last";

pub struct Twin<'a> {
    path: &'a Path,
    name: &'a Ident,
    /// The runtime's trait.
    implemented: TokenStream,
    /// The trait's argument, or else `Self`.
    argument: &'a Type,
}

impl<'a> Twin<'a> {
    pub fn of(path: &'a Path, ty: &'a Type) -> Option<Twin<'a>> {
        let (rt, name) = (runtime(), &path.segments.last()?.ident);
        let argument = bounds::type_argument(path).unwrap_or(ty);
        let is_with_self = argument == ty || names::spelled(argument) == "Self";
        let implemented = match name.to_string().as_str() {
            "PartialEq" | "PartialOrd" if !is_with_self => return None,
            "PartialEq" | "PartialOrd" | "Ord" | "Clone" | "Iterator" | "Into" => {
                quote!(#rt::Overload<#rt::op::#name, #argument>)
            }
            _ => bounds::overload_of(path, ty)?,
        };
        Some(Twin { path, name, implemented, argument })
    }

    /// Whether this is the method that the trait requires, rather than one that it provides.
    pub fn requires(&self, method: &Ident) -> bool {
        match self.name.to_string().as_str() {
            "PartialEq" => method == "eq",
            "PartialOrd" => method == "partial_cmp",
            "Ord" => method == "cmp",
            "Clone" => method == "clone",
            "Iterator" => method == "next",
            _ => true,
        }
    }

    fn source(
        &self,
        item: &ItemImpl,
        signature: &Signature,
        mut body: Block,
        errors: &mut Errors,
    ) -> TokenStream {
        let mut sibling = Sibling::new(signature, &item.generics);
        let iterator = sibling.signature.generics.type_params().next().map(|p| p.ident.clone());
        let mut respell = Respell { twin: self, item, iterator };
        respell.visit_signature_mut(&mut sibling.signature);
        respell.visit_block_mut(&mut body);
        sibling.source(&body, errors)
    }

    /// The statement that lists a provided method as overridden, with its code if devices can run it.
    pub fn overridden(
        &self,
        item: &ItemImpl,
        method: &ImplItemFn,
        body: Option<Block>,
    ) -> TokenStream {
        let (rt, name, mut errors) = (runtime(), names::text(&method.sig.ident), Errors::default());
        let source = body
            .filter(|_| names::is_among(FOLLOWED_OVERRIDES, &*name))
            .map(|body| self.source(item, &method.sig, body, &mut errors))
            .filter(|_| errors.0.is_empty());
        let code = source.map_or(
            quote!(::core::option::Option::None),
            |source| quote!(::core::option::Option::Some(#rt::operator(#source))),
        );
        let (conditions, list) = (super::conditions(&method.attrs), names::hidden("overrides"));
        quote!(#conditions #list.push((#name, #code));)
    }

    pub fn expand(
        &self,
        item: &ItemImpl,
        signature: &Signature,
        body: Block,
        overridden: &TokenStream,
        errors: &mut Errors,
    ) -> TokenStream {
        let (rt, Twin { implemented, argument, .. }) = (runtime(), self);
        let is_copy = self.name == "Clone" && body == parse_quote!({ *self });
        let source = self.source(item, signature, body, errors);
        let list = names::hidden("overrides");
        let overrides = (!overridden.is_empty()).then(|| {
            quote!(fn __overrides() -> #rt::Overrides { let mut #list = #rt::Overrides::new(); #overridden #list })
        });
        let (mut generics, ty) = (item.generics.clone(), &*item.self_ty);
        generics.make_where_clause().predicates.extend(bounds::device_bounds(&item.generics));
        let (parameters, _, bounds) = generics.split_for_impl();
        let (quiet, conditions) = (sibling::quiet(), super::conditions(&item.attrs));
        let block =
            |implemented: &TokenStream, ty: &Type, function: TokenStream, probe: TokenStream| {
                quote! {
                    #conditions #quiet impl #parameters #implemented for #ty #bounds {
                        fn #function() -> #rt::Probe { #probe }
                        #overrides
                    }
                }
            };
        let own = |probe| block(implemented, ty, quote!(__probe), probe);
        let (operator, same) =
            (quote!(#rt::operator(#source)), quote!(<#ty as #implemented>::__probe()));
        match self.name.to_string().as_str() {
            "Clone" if is_copy => own(quote!(#rt::Probe::Builtin)),
            "Index" => own(quote! {
                use #rt::lookup::*;
                #rt::indexer(#source, (&#rt::find::<Self, #rt::op::IndexMut, #argument>()).indexing())
            }),
            "From" => [
                own(operator),
                block(&quote!(#rt::FromError<#argument>), ty, quote!(conversion), same),
            ]
            .into_iter()
            .collect(),
            "Into" => {
                let from = quote!(#rt::Overload<#rt::op::From, #ty>);
                [own(operator), block(&from, argument, quote!(__probe), same)].into_iter().collect()
            }
            _ => own(operator),
        }
    }
}

/// Spells out what means nothing in a twin: the trait's associated types, and the iterator type
/// that `sum` and `product` are generic over.
struct Respell<'a> {
    twin: &'a Twin<'a>,
    item: &'a ItemImpl,
    iterator: Option<Ident>,
}

impl VisitMut for Respell<'_> {
    /// `Self::Output { .. }` and `Self::Output::new`, where no qualified path may stand.
    fn visit_path_mut(&mut self, path: &mut Path) {
        visit_mut::visit_path_mut(self, path);
        let names = |member: &&ImplItemType| {
            path.segments
                .iter()
                .take(2)
                .map(|segment| segment.ident.to_string())
                .eq(["Self".into(), member.ident.to_string()])
        };
        let mut members = self.item.items.iter().filter_map(|member| {
            if let ImplItem::Type(member) = member { Some(member) } else { None }
        });
        let Some(Type::Path(syn::TypePath { qself: None, path: meant })) =
            members.find(names).map(|member| &member.ty)
        else {
            return;
        };
        let mut meant = meant.clone();
        for segment in &mut meant.segments {
            if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                arguments.colon2_token.get_or_insert_default();
            }
        }
        meant.segments.extend(path.segments.iter().skip(2).cloned());
        *path = meant;
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        let Type::Path(syn::TypePath { qself: None, path }) = &*ty else { return };
        let (rt, Twin { path: implemented, name, argument, .. }) = (runtime(), self.twin);
        match &path.segments.iter().map(|segment| &segment.ident).collect::<Vec<_>>()[..] {
            [only] if Some(*only) == self.iterator.as_ref() => {
                *ty = parse_quote!(#rt::AnyIterator<#argument>);
            }
            [this, _] if *this == "Self" && *name == "IndexMut" => {
                *ty = parse_quote!(<Self as ::core::ops::Index<#argument>>::Output);
            }
            [this, associated] if *this == "Self" => {
                *ty = parse_quote!(<Self as #implemented>::#associated);
            }
            _ => {}
        }
    }
}
