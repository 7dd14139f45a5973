//! A trait of `std` cannot be given siblings, so a marked impl of one gets a *twin*: an impl of a
//! trait of the runtime, which leads to the same code.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Ident, ImplItem, ImplItemType, ItemImpl, Path, PathArguments, Signature, Type,
    parse_quote,
};

use crate::names::{self, runtime};
use crate::sibling::{self, Sibling};
use crate::{Errors, bounds};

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

    /// Whether devices run this method. The trait's other methods must agree with it.
    pub fn follows(&self, method: &Ident) -> bool {
        match self.name.to_string().as_str() {
            "PartialEq" => method == "eq",
            "PartialOrd" => method == "partial_cmp",
            "Ord" => method == "cmp",
            "Clone" => method == "clone",
            "Iterator" => method == "next",
            _ => true,
        }
    }

    pub fn expand(
        &self,
        item: &ItemImpl,
        signature: &Signature,
        mut body: Block,
        errors: &mut Errors,
    ) -> TokenStream {
        let (rt, Twin { implemented, argument, .. }) = (runtime(), self);
        let mut sibling = Sibling::new(signature, &item.generics);
        let iterator = sibling.signature.generics.type_params().next().map(|p| p.ident.clone());
        let mut respell = Respell { twin: self, item, iterator };
        respell.visit_signature_mut(&mut sibling.signature);
        respell.visit_block_mut(&mut body);
        let source = sibling.source(&body, errors);
        let (mut generics, ty) = (item.generics.clone(), &*item.self_ty);
        generics.make_where_clause().predicates.extend(bounds::device_bounds(&item.generics));
        let (parameters, _, bounds) = generics.split_for_impl();
        let (quiet, conditions) = (sibling::quiet(), super::conditions(&item.attrs));
        let block =
            |implemented: &TokenStream, ty: &Type, function: TokenStream, probe: TokenStream| {
                quote! {
                    #conditions #quiet impl #parameters #implemented for #ty #bounds {
                        fn #function() -> #rt::Probe { #probe }
                    }
                }
            };
        let own = |probe| block(implemented, ty, quote!(__probe), probe);
        let (operator, same) =
            (quote!(#rt::operator(#source)), quote!(<#ty as #implemented>::__probe()));
        match self.name.to_string().as_str() {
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
