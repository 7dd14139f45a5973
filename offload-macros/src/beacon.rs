//! The beacon of a marked method: a function beside its sibling that is quick to look for, and that
//! method lookup finds exactly where it would find the sibling. `shadow/search.rs` looks for it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Signature, Type, Visibility, parse_quote};

use crate::names::{self, runtime};
use crate::sibling::{Sibling, opaque_result, quiet};

/// The type of a method's `self`, in a form that needs none of the method's generics.
fn receiver_type(signature: &Signature) -> Option<Type> {
    struct Elide;
    impl VisitMut for Elide {
        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            *lifetime = parse_quote!('_);
        }
    }
    let mut ty = (*signature.receiver()?.ty).clone();
    Elide.visit_type_mut(&mut ty);
    Some(ty)
}

/// For an `impl`, or a trait that has no objects and whose parameters follow from `Self`.
pub fn of_method(signature: &Signature, visibility: &Visibility) -> Option<TokenStream> {
    let (rt, quiet, this) = (runtime(), quiet(), receiver_type(signature)?);
    let name = names::beacon(&signature.ident);
    Some(
        quote!(#quiet #visibility fn #name<__Slots>(self: &#this, _: __Slots) -> #rt::Present { #rt::Present }),
    )
}

/// For a marked trait. Its objects have beacons of their own, and must not find this one.
pub fn of_trait_method(sibling: &Sibling, is_trait_generic: bool) -> Option<TokenStream> {
    struct OnlySized;
    impl VisitMut for OnlySized {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::Path(path) if path.path.is_ident("Self") => {
                    let rt = runtime();
                    *ty = parse_quote!(<() as #rt::IfSized<Self>>::This);
                }
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }
    let (rt, quiet, signature) = (runtime(), quiet(), &sibling.signature);
    let (name, mut this) = (names::beacon(&signature.ident), receiver_type(signature)?);
    OnlySized.visit_type_mut(&mut this);
    let mut generics = syn::Generics::default();
    let mut slots = quote!(impl ::core::marker::Sized);
    // Only the types of the call's arguments and result can tell rustc the trait's parameters.
    if is_trait_generic {
        let arguments = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(typed) => Some(&typed.ty),
            FnArg::Receiver(_) => None,
        });
        let result =
            opaque_result(signature).map_or_else(|| sibling.result(), |_| quote!(impl Sized));
        let call = quote!(#rt::Call<#result, impl Sized, impl Sized, impl Sized>);
        slots = quote!((#(#rt::Slot<#arguments>,)* #rt::Slot<#call>,));
        generics = signature.generics.clone();
    }
    generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Sized));
    let bounds = &generics.where_clause;
    Some(
        quote!(#quiet fn #name #generics(self: &#this, _: #slots) -> #rt::Present #bounds { #rt::Present }),
    )
}
