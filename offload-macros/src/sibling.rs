//! The sibling of a marked function: same generics and parameters, never called, and with a result
//! type that leads the runtime to the function's tree.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, FnArg, GenericArgument, Generics, Ident, PathArguments, ReturnType, Signature, Type,
    TypeParamBound, WherePredicate, parse_quote,
};

use crate::Errors;
use crate::names::{self, hidden, runtime};
use crate::scope::{Scope, Sort};
use crate::shadow::{Shadow, normalise_macros};
use crate::tree::{Node, node, object};

const BINARY_OPERATORS: [&str; 10] =
    ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

pub fn quiet() -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[allow(warnings, unused, nonstandard_style, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}

/// The runtime's twin of an operator trait, as `ty` would implement it.
pub fn overload_of(path: &syn::Path, ty: &Type) -> Option<TokenStream> {
    let (last, rt) = (path.segments.last()?, runtime());
    let (op, name) = (&last.ident, last.ident.to_string());
    let right = match &last.arguments {
        PathArguments::AngleBracketed(arguments) => arguments.args.first(),
        _ => None,
    };
    let right = if let Some(GenericArgument::Type(right)) = right { right } else { ty };
    match name.as_str() {
        "Index" | "IndexMut" => Some(quote!(#rt::Indexing<#rt::op::#op, #right>)),
        "Neg" | "Not" => Some(quote!(#rt::Overload<#rt::op::#op, #ty>)),
        _ => BINARY_OPERATORS
            .contains(&name.trim_end_matches("Assign"))
            .then(|| quote!(#rt::Overload<#rt::op::#op, #right>)),
    }
}

/// Each bounded type, with the traits that bound it.
fn bounds(generics: &Generics) -> Vec<(Type, &syn::TraitBound)> {
    let inline = generics.type_params().map(|param| {
        (Type::Verbatim(quote::ToTokens::to_token_stream(&param.ident)), &param.bounds)
    });
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let separate = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(bounded) if bounded.lifetimes.is_none() => {
            Some((bounded.bounded_ty.clone(), &bounded.bounds))
        }
        _ => None,
    });
    let each = inline
        .chain(separate)
        .flat_map(|(ty, bounds)| bounds.iter().map(move |bound| (ty.clone(), bound)));
    each.filter_map(
        |(ty, bound)| {
            if let TypeParamBound::Trait(bound) = bound { Some((ty, bound)) } else { None }
        },
    )
    .collect()
}

/// The type parameters that stand for closures or iterators.
pub fn opaque_parameters(generics: &Generics) -> Vec<Ident> {
    let is_opaque = |bound: &syn::TraitBound| {
        let name =
            bound.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        matches!(name.as_str(), "Fn" | "FnMut" | "FnOnce") || name.ends_with("Iterator")
    };
    let opaque: Vec<_> = bounds(generics)
        .into_iter()
        .filter(|(_, bound)| is_opaque(bound))
        .map(|(ty, _)| names::spelled(ty))
        .collect();
    generics
        .type_params()
        .map(|param| param.ident.clone())
        .filter(|name| opaque.contains(&name.to_string()))
        .collect()
}

/// What the operator bounds of generic code need on a device.
pub fn operator_bounds(generics: &Generics) -> Vec<WherePredicate> {
    let twin = |(ty, bound): (Type, &syn::TraitBound)| {
        let (overload, lifetimes) = (overload_of(&bound.path, &ty)?, &bound.lifetimes);
        Some(parse_quote!(#ty: #lifetimes #overload))
    };
    bounds(generics).into_iter().filter_map(twin).collect()
}

/// All that generic device code needs beyond the bounds that its author wrote.
pub fn device_bounds(generics: &Generics) -> Vec<WherePredicate> {
    let (opaque, rt) = (opaque_parameters(generics), runtime());
    let data =
        generics.type_params().map(|param| &param.ident).filter(|name| !opaque.contains(name));
    data.map(|name| parse_quote!(#name: #rt::Offload)).chain(operator_bounds(generics)).collect()
}

/// A function's signature, prepared for its sibling.
pub struct Sibling {
    /// With each `impl Trait` parameter turned into a named one.
    pub signature: Signature,
    /// The opaque type parameters of the enclosing `impl`.
    opaque: Vec<Ident>,
}

impl Sibling {
    /// Why a function with this signature cannot be called from offloaded code, if it cannot.
    pub fn obstacle(signature: &Signature) -> Option<(TokenStream, &'static str)> {
        let (asyncness, unsafety, output) =
            (signature.asyncness, signature.unsafety, &signature.output);
        let returns_impl = quote!(#output)
            .to_string()
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| word == "impl");
        let obstacles = [
            (asyncness.is_some(), quote!(#asyncness), "an `async` function"),
            (unsafety.is_some(), quote!(#unsafety), "an `unsafe` function"),
            (returns_impl, quote!(#output), "a function that returns `impl Trait`"),
        ];
        obstacles.into_iter().find(|obstacle| obstacle.0).map(|(_, at, what)| (at, what))
    }

    pub fn new(signature: &Signature, outer: &Generics) -> Sibling {
        struct NameImpls(Vec<syn::TypeParam>);
        impl VisitMut for NameImpls {
            fn visit_type_mut(&mut self, ty: &mut Type) {
                visit_mut::visit_type_mut(self, ty);
                if let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty {
                    let name = format_ident!("__Impl{}", self.0.len());
                    self.0.push(parse_quote!(#name: #bounds));
                    *ty = parse_quote!(#name);
                }
            }
        }
        let (mut signature, mut named) = (signature.clone(), NameImpls(Vec::new()));
        signature.inputs.iter_mut().for_each(|input| named.visit_fn_arg_mut(input));
        signature.generics.params.extend(named.0.into_iter().map(syn::GenericParam::Type));
        Sibling { signature, opaque: opaque_parameters(outer) }
    }

    pub fn with_device_bounds(mut self, more: Vec<WherePredicate>) -> Sibling {
        let own = device_bounds(&self.signature.generics);
        self.signature.generics.make_where_clause().predicates.extend(own.into_iter().chain(more));
        self
    }

    fn result(&self) -> TokenStream {
        let rt = runtime();
        match &self.signature.output {
            ReturnType::Default => quote!(()),
            ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => quote!(#rt::Never),
            ReturnType::Type(_, ty) => quote!(#ty),
        }
    }

    pub fn result_probe(&self) -> TokenStream {
        let (rt, result) = (runtime(), self.result());
        quote!(#rt::ty::<#result>())
    }

    fn parameter_types(&self) -> Vec<&Type> {
        let types = self.signature.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => &*receiver.ty,
            FnArg::Typed(typed) => &*typed.ty,
        });
        types.collect()
    }

    /// The sibling of a method or an associated function, without its body.
    pub fn method_header(&self, visibility: &syn::Visibility) -> TokenStream {
        let Signature { ident, generics, inputs, .. } = &self.signature;
        let (rt, name, result, bounds) =
            (runtime(), names::sibling(ident), self.result(), &generics.where_clause);
        let inputs = inputs.iter().map(|input| match input {
            FnArg::Receiver(syn::Receiver { self_token, ty, .. }) => quote!(#self_token: #ty),
            FnArg::Typed(syn::PatType { ty, .. }) => quote!(_: #ty),
        });
        let quiet = quiet();
        quote!(#quiet #visibility fn #name #generics(#(#inputs),*) -> #rt::Call<#result, impl #rt::DeviceFn> #bounds)
    }

    /// The sibling of a free function hangs on a type of its name, so that `use` imports both. It
    /// also takes the function that the call site resolved, as `__Native`, to check that it is this.
    pub fn free_function(
        &self,
        visibility: &syn::Visibility,
        body: &TokenStream,
    ) -> [TokenStream; 2] {
        let Signature { ident, generics, .. } = &self.signature;
        let (rt, quiet, result, types) =
            (runtime(), quiet(), self.result(), self.parameter_types());
        let bounds = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let holder =
            quote!(#quiet #visibility enum #ident<__Native> { __Never(#rt::Never, __Native) });
        let sibling = quote! {
            #quiet impl<__Native> #ident<__Native> {
                #visibility fn sibling #generics(_: __Native, #(_: #types),*) -> #rt::Call<#result, impl #rt::DeviceFn>
                where __Native: ::core::ops::FnOnce(#(#types),*) -> #result, #(#bounds,)*
                { #body }
            }
        };
        [holder, sibling]
    }

    /// The function's tree; `shadow` has its probes, and `body` and the parameters become its shadow.
    pub fn translate(&self, shadow: &mut Shadow, body: &mut Block) -> (Node, TokenStream) {
        shadow.opaque = [self.opaque.clone(), opaque_parameters(&self.signature.generics)].concat();
        let (mut params, mut inputs, mut receiver) = (Vec::new(), Vec::new(), None);
        let (result, declarations) = shadow.grouped(|shadow| {
            for input in &self.signature.inputs {
                let (pattern, ty) = match input.clone() {
                    FnArg::Receiver(syn::Receiver {
                        self_token,
                        mutability,
                        reference,
                        ty,
                        ..
                    }) => {
                        receiver = Some(match &*ty {
                            Type::Reference(to) if to.mutability.is_some() => node!(Mutable),
                            Type::Reference(_) => node!(Shared),
                            _ => node!(Value),
                        });
                        let (this, mutable) =
                            (hidden("self"), mutability.is_some() && reference.is_none());
                        shadow.scope.add(self_token.into(), Sort::Unknown);
                        inputs.push(quote!(mut #this: #ty));
                        (node!(Bind, "self", mutable, None::<bool>, None::<Node>), ty)
                    }
                    FnArg::Typed(syn::PatType { mut pat, ty, .. }) => {
                        let pattern = shadow.binding_pattern(&mut pat, false, Sort::of(&ty));
                        inputs.push(quote!(#pat: #ty));
                        (pattern, ty)
                    }
                };
                params.push((pattern, shadow.probe_type(&ty)));
            }
            if let ReturnType::Type(_, ty) = &self.signature.output {
                shadow.probe_type(ty)
            } else {
                None
            }
        });
        normalise_macros(body);
        let tree = shadow.block(body, None);
        let name = names::text(&self.signature.ident);
        let (rt, output) = (runtime(), self.result());
        let closure = quote!(|#(#inputs),*| -> #output { #rt::dead(); #declarations #body });
        (
            object!(name: name, receiver: receiver, params: params, result: result, body: tree),
            closure,
        )
    }

    /// A closure that returns the function's `Source`.
    pub fn source(&self, body: &Block, errors: &mut Errors) -> TokenStream {
        let mut shadow = Shadow::new(errors, Scope::default());
        shadow.renames_self = true;
        let (tree, closure) = self.translate(&mut shadow, &mut body.clone());
        let (probes, source) = shadow.source(closure, &tree, self.signature.ident.span());
        quote!(|| { #probes #source })
    }
}
