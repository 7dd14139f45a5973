//! What a marked trait and its impls need so that offloaded code can use a `dyn` of it.
//!
//! An impl tells the runtime its type through one more method in the object's table, and the trait
//! lists the code of each method for that type.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Generics, ImplItem, ImplItemFn, ItemImpl, ItemTrait, Path, Signature, TraitItem, Type,
    TypeParamBound, WherePredicate, parse_quote,
};

use super::conditions;
use crate::names::{self, hidden, runtime};
use crate::sibling::{Origin, Sibling, quiet};

/// The supertraits that are known to allow `dyn`. Of any other, a macro cannot tell.
const OPEN_SUPERTRAITS: &str = "Send Sync Unpin Debug Display Any UnwindSafe RefUnwindSafe";

fn needs_sized(signature: &Signature) -> bool {
    let mut predicates = signature.generics.where_clause.iter().flat_map(|all| &all.predicates);
    predicates.any(|predicate| {
        matches!(predicate, WherePredicate::Type(bounded)
            if names::spelled(&bounded.bounded_ty) == "Self" && names::has_word(&bounded.bounds, "Sized"))
    })
}

fn is_dispatched(signature: &Signature) -> bool {
    let Signature { generics, inputs, output, asyncness, .. } = signature;
    let others = inputs.iter().skip(1);
    let rest = quote!(#(#others)* #output);
    signature.receiver().is_some()
        && asyncness.is_none()
        && generics.params.len() == generics.lifetimes().count()
        && generics.where_clause.is_none()
        && !names::has_word(&rest, "Self impl")
}

fn allows_dyn(item: &ItemTrait) -> bool {
    let is_open = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(bound) => {
            bound.path.segments.last().is_some_and(|l| names::is_among(OPEN_SUPERTRAITS, &l.ident))
        }
        _ => matches!(bound, TypeParamBound::Lifetime(_)),
    };
    let suits = |member: &TraitItem| matches!(member, TraitItem::Fn(method) if needs_sized(&method.sig) || is_dispatched(&method.sig));
    item.generics.params.is_empty()
        && item.generics.where_clause.is_none()
        && item.supertraits.iter().all(is_open)
        && item.items.iter().all(suits)
}

/// Whether a method takes `&mut self` and not `&self`, if it takes one of those.
fn borrows_self(signature: &Signature) -> Option<bool> {
    let Type::Reference(to) = &*signature.receiver()?.ty else { return None };
    (names::spelled(&to.elem) == "Self").then_some(to.mutability.is_some())
}

/// The part of a marked trait that serves its objects.
pub struct Objects {
    is_possible: bool,
    methods: Vec<TokenStream>,
    siblings: Vec<TokenStream>,
}

impl Objects {
    pub fn of(item: &ItemTrait) -> Objects {
        Objects { is_possible: allows_dyn(item), methods: Vec::new(), siblings: Vec::new() }
    }

    /// Gives objects a sibling of their own for a method, and hides the trait's from them.
    pub fn add(&mut self, method: &syn::TraitItemFn, of_trait: &mut Sibling) {
        let signature = &method.sig;
        let is_of_objects = self.is_possible && !needs_sized(signature);
        let Some(mutates) = borrows_self(signature).filter(|_| is_of_objects) else { return };
        let (rt, conditions) = (runtime(), conditions(&method.attrs));
        let (name, sibling) = (names::text(&signature.ident), names::sibling(&signature.ident));
        let mut of_object = Sibling::new(signature, &Generics::default());
        of_object.conditions = conditions.clone();
        let header = of_object.method_header(&parse_quote!(pub), Origin::Object);
        self.siblings
            .push(quote!(#header { #rt::on_object(|| #rt::object_method(#name, #mutates)) }));
        let mut receiver = signature.receiver().map(|receiver| (*receiver.ty).clone());
        if let Some(Type::Reference(to)) = &mut receiver {
            *to.elem = parse_quote!(<() as #rt::IfSized<Self>>::This);
        }
        of_trait.receiver_in_header = receiver;
        let (list, code) = (hidden("methods"), hidden("code"));
        let arguments = signature.inputs.iter().skip(1).map(|_| quote!(#rt::anything()));
        let this = if mutates { quote!(&mut Self) } else { quote!(&Self) };
        self.methods.push(quote! {
            #conditions {
                let #code = #rt::slot();
                if false { #rt::dead(); #rt::call(#code, __Trait::#sibling(#rt::anything::<#this>() #(, #arguments)*)); }
                #list.push((#name, #rt::callee(#code)));
            }
        });
    }

    /// The trait's further members, and the items beside it.
    pub fn finish(self, item: &ItemTrait) -> (TokenStream, TokenStream) {
        let Objects { is_possible, methods, siblings } = self;
        let (rt, quiet, list, ident) = (runtime(), quiet(), hidden("methods"), &item.ident);
        let members = quote! {
            #quiet fn __offload_concrete(&self) -> #rt::Concrete { #rt::Concrete::on_host::<Self>() }
            #quiet fn __offload_methods() -> #rt::MethodList where Self: ::core::marker::Sized + #rt::Offload {
                use #ident as __Trait;
                let mut #list = #rt::MethodList::new();
                #(#methods)*
                #list
            }
        };
        let is_static = names::has_word(&item.supertraits, "Any static");
        let lifetime = if is_static { quote!('static) } else { quote!('_) };
        let (name, conditions) = (format!("dyn {}", names::text(ident)), conditions(&item.attrs));
        let beside = quote!(#conditions #quiet const _: () = { #rt::object!(#ident, #name, #lifetime, { #(#siblings)* }); };);
        (members, if is_possible { beside } else { TokenStream::new() })
    }
}

/// The member by which an impl tells an object's type, if that is surely one of offloaded code.
pub fn concrete_type(
    item: &ItemImpl,
    path: &Path,
    methods: &[(ImplItemFn, Option<syn::Block>)],
) -> Option<ImplItem> {
    let (rt, quiet, generics) = (runtime(), quiet(), &item.generics);
    let bounds = generics.where_clause.to_token_stream();
    let may_be_unsized = quote!(#generics #bounds).to_string().contains('?');
    if may_be_unsized || item.trait_.as_ref()?.1 != *path {
        return None;
    }
    // The shadow of such a method already needs `Self: Offload`.
    let is_for_devices = |(method, body): &(ImplItemFn, Option<syn::Block>)| {
        body.is_some()
            && borrows_self(&method.sig).is_some()
            && conditions(&method.attrs).is_empty()
    };
    let body = if methods.iter().any(is_for_devices) {
        quote!(#rt::Concrete::of(self, <Self as #path>::__offload_methods))
    } else if methods.is_empty() {
        // An inherent method is found first, but only if its bounds hold.
        quote! {
            struct Asked<'a, T>(&'a T);
            impl<__Type: #rt::Offload + #path> Asked<'_, __Type> {
                fn concrete(self) -> #rt::Concrete { #rt::Concrete::of(self.0, <__Type as #path>::__offload_methods) }
            }
            trait OnHost { fn concrete(self) -> #rt::Concrete; }
            impl<T> OnHost for Asked<'_, T> {
                fn concrete(self) -> #rt::Concrete { #rt::Concrete::on_host::<T>() }
            }
            Asked(self).concrete()
        }
    } else {
        return None;
    };
    Some(ImplItem::Verbatim(quote!(#quiet fn __offload_concrete(&self) -> #rt::Concrete { #body })))
}
