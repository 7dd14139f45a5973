//! The sibling of a marked function: same generics and parameters, never called, and with a result
//! type that leads the runtime to the function's tree.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, FnArg, Generics, Ident, PathArguments, ReturnType, Signature, Type, TypeParamBound,
    WherePredicate, parse_quote,
};

use crate::bounds::{device_bounds, is_opaque, item_type, opaque_parameters};
use crate::names::{self, hidden, runtime};
use crate::scope::{Scope, Sort};
use crate::shadow::{Shadow, normalise_macros};
use crate::tree::{Function, Pattern, Receiver};
use crate::{Errors, beacon, forgotten};

pub fn quiet() -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[allow(warnings, unused, nonstandard_style, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}

/// The bound of a result such as `impl Iterator<Item = f32>`.
pub fn opaque_result(signature: &Signature) -> Option<&syn::TraitBound> {
    let ReturnType::Type(_, ty) = &signature.output else { return None };
    let Type::ImplTrait(result) = &**ty else { return None };
    result.bounds.iter().find_map(|bound| match bound {
        TypeParamBound::Trait(bound) if is_opaque(bound) => Some(bound),
        _ => None,
    })
}

/// Whether this parameter was written as an `impl Trait`.
fn is_unnamed(param: &syn::GenericParam) -> bool {
    matches!(param, syn::GenericParam::Type(param) if param.ident.to_string().starts_with("__Impl"))
}

/// Where the function that a sibling stands for is defined, which decides what can hide it.
#[derive(Clone)]
pub enum Origin {
    Inherent,
    TraitOfStd,
    /// The `dyn` of a marked trait.
    Object,
    /// `kind` is its type in the runtime. Where its impl can look, `is_hidden` is a constant that tells
    /// whether the type has an unmarked inherent method of the same name.
    MarkedTrait {
        kind: TokenStream,
        is_hidden: Option<TokenStream>,
    },
}

/// What the proof may know of a body that the CPU does not run.
#[derive(Clone, Copy, PartialEq)]
pub enum StandIn {
    Unknown,
    /// By `unsafe`: it does what the CPU's code does.
    Promised,
}

/// A function's signature, prepared for its sibling.
#[derive(Clone)]
pub struct Sibling {
    /// With each `impl Trait` parameter turned into a named one.
    pub signature: Signature,
    /// The opaque type parameters of the enclosing `impl`.
    pub opaque: Vec<Ident>,
    /// Another spelling of the type of `self`.
    pub receiver_in_header: Option<Type>,
    pub stand_in: Option<StandIn>,
    /// The real function's result is of another type, for which this one's stands.
    pub has_own_result: bool,
    /// The `cfg` attributes of a method.
    pub conditions: TokenStream,
}

impl Sibling {
    /// Why a function with this signature cannot be called from offloaded code, if it cannot.
    pub fn obstacle(signature: &Signature) -> Option<(TokenStream, &'static str)> {
        let Signature { asyncness, unsafety, abi, inputs, output, .. } = signature;
        let word = |tokens: TokenStream, word| names::find_word(tokens, &|ident| ident == word);
        let returns_impl = word(quote!(#output), "impl").is_some();
        let is_closure = |input: &&FnArg| {
            let text = names::spelled(input);
            ["Fn(", "FnMut(", "FnOnce("].iter().any(|name| text.contains(&format!("dyn {name}")))
        };
        let dynamic = inputs.iter().find(is_closure).and_then(|input| word(quote!(#input), "dyn"));
        let obstacles = [
            (asyncness.is_some(), quote!(#asyncness), "an `async` function"),
            (unsafety.is_some(), quote!(#unsafety), "an `unsafe` function"),
            (abi.is_some(), quote!(#abi), "an `extern` function"),
            (
                dynamic.is_some(),
                quote!(#dynamic),
                "a function that takes a `dyn Fn` (an `impl Fn` works)",
            ),
            (
                returns_impl && opaque_result(signature).is_none(),
                quote!(#output),
                "a function that returns `impl Trait`, other than a closure or an iterator",
            ),
        ];
        obstacles.into_iter().find(|obstacle| obstacle.0).map(|(_, at, what)| (at, what))
    }

    /// Whether a trait's method can have a sibling.
    pub fn suits_a_trait(signature: &Signature) -> bool {
        Sibling::obstacle(signature).is_none()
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
        let (opaque, conditions) = (opaque_parameters(outer), TokenStream::new());
        Sibling {
            signature,
            opaque,
            receiver_in_header: None,
            stand_in: None,
            has_own_result: false,
            conditions,
        }
    }

    pub fn with_device_bounds(mut self, more: Vec<WherePredicate>) -> Sibling {
        let own = device_bounds(&self.signature.generics);
        self.signature.generics.make_where_clause().predicates.extend(own.into_iter().chain(more));
        self
    }

    pub fn result(&self) -> TokenStream {
        let rt = runtime();
        match &self.signature.output {
            ReturnType::Default => quote!(()),
            ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => quote!(#rt::Never),
            ReturnType::Type(_, ty) => quote!(#ty),
        }
    }

    /// The names of the sibling's parameters.
    fn arguments(&self) -> impl Iterator<Item = Ident> {
        self.signature.inputs.iter().enumerate().map(|(index, input)| match input {
            FnArg::Receiver(receiver) => receiver.self_token.into(),
            FnArg::Typed(_) => hidden(format_args!("argument{index}")),
        })
    }

    /// A sibling's body. Only a call of the `native` function can name the type of an `impl` result.
    pub fn returning(&self, native: TokenStream, marked: TokenStream) -> TokenStream {
        if opaque_result(&self.signature).is_none() {
            return marked;
        }
        if self.has_own_result {
            let rt = runtime();
            return quote!(#rt::returning(::core::iter::empty(), #marked));
        }
        let generics =
            self.signature.generics.params.iter().filter(|param| !is_unnamed(param)).filter_map(
                |param| match param {
                    syn::GenericParam::Type(param) => Some(&param.ident),
                    syn::GenericParam::Const(param) => Some(&param.ident),
                    syn::GenericParam::Lifetime(_) => None,
                },
            );
        let (rt, arguments) = (runtime(), self.arguments());
        quote!(#rt::returning(#native::<#(#generics),*>(#(#arguments),*), #marked))
    }

    /// Ties the generics of `__Native` to the sibling's.
    fn native_bound(&self) -> TokenStream {
        struct NameElided;
        impl VisitMut for NameElided {
            fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
                reference.lifetime.get_or_insert_with(|| parse_quote!('_));
                visit_mut::visit_type_reference_mut(self, reference);
            }

            fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
                if lifetime.ident == "_" {
                    *lifetime = parse_quote!('__elided);
                }
            }
        }
        let (rt, result, types) = (runtime(), self.result(), self.parameter_types());
        if opaque_result(&self.signature).is_none() {
            return quote!(__Native: ::core::ops::FnOnce(#(#types),*) -> #result);
        }
        let mut arguments: Type = parse_quote!((#(#types,)*));
        NameElided.visit_type_mut(&mut arguments);
        quote!(for<'__elided> __Native: #rt::Takes<#arguments>)
    }

    /// The body as a closure. An `impl` result cannot be written there, so what it tells inference
    /// is said in another way.
    fn closure(
        &self,
        inputs: &[TokenStream],
        declarations: TokenStream,
        body: &Block,
    ) -> TokenStream {
        let (rt, result) = (runtime(), self.result());
        let Some(bound) = opaque_result(&self.signature) else {
            // The function itself has the error for a `;` too many.
            let has_tail = matches!(body.stmts.last(), Some(syn::Stmt::Expr(_, None)));
            let tail = (!has_tail).then(|| quote!(;));
            return quote!(|#(#inputs),*| -> #result { #rt::dead(); #declarations #body #tail });
        };
        let mut body = body.clone();
        if let Some(PathArguments::Parenthesized(call)) =
            bound.path.segments.last().map(|l| &l.arguments)
            && let Some(syn::Stmt::Expr(syn::Expr::Closure(closure), None)) = body.stmts.last_mut()
        {
            closure.output = call.output.clone();
            for (input, ty) in closure.inputs.iter_mut().zip(&call.inputs) {
                if !matches!(input, syn::Pat::Type(_)) {
                    *input = syn::Pat::Verbatim(quote!(#input: #ty));
                }
            }
        }
        let body =
            item_type(bound).map_or(quote!(#body), |item| quote!(#rt::yields::<#item, _>(#body)));
        quote!(|#(#inputs),*| { #rt::dead(); #declarations #body })
    }

    pub fn parameter_types(&self) -> Vec<&Type> {
        let types = self.signature.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => &*receiver.ty,
            FnArg::Typed(typed) => &*typed.ty,
        });
        types.collect()
    }

    /// The sibling of a method or an associated function, without its body. Before it stands its
    /// beacon, unless that is a marked trait's to declare.
    pub fn method_header(&self, visibility: &syn::Visibility, origin: Origin) -> TokenStream {
        let (rt, conditions) = (runtime(), &self.conditions);
        let is_own = !matches!(origin, Origin::MarkedTrait { .. });
        let beacon = beacon::of_method(&self.signature, visibility).filter(|_| is_own).into_iter();
        let unlisted = forgotten::check_library_name(&self.signature.ident);
        let header = self.header(visibility, origin, quote!(impl #rt::DeviceFn));
        quote!(#unlisted #(#conditions #beacon)* #conditions #header)
    }

    /// The sibling of an inherent function that only the host can run, whose one use is that a call of
    /// it is a plain error.
    pub fn of_unmarked(signature: &Signature, visibility: &syn::Visibility) -> Option<TokenStream> {
        let is_plain = opaque_result(signature).is_none() && !names::has_word(signature, "cfg");
        (is_plain && Sibling::obstacle(signature).is_none()).then_some(())?;
        let (rt, sibling) = (runtime(), Sibling::new(signature, &Generics::default()));
        let header = sibling.header(visibility, Origin::Inherent, quote!(#rt::NotMarked));
        Some(quote!(#header { #rt::dead() }))
    }

    /// `code` is the type that leads to the function's tree.
    fn header(
        &self,
        visibility: &syn::Visibility,
        origin: Origin,
        code: TokenStream,
    ) -> TokenStream {
        let Signature { ident, generics, .. } = &self.signature;
        let (rt, name, result, bounds) =
            (runtime(), names::sibling(ident), self.result(), &generics.where_clause);
        let (names, mut types) = (self.arguments(), self.parameter_types());
        if let Some(receiver) = &self.receiver_in_header {
            types[0] = receiver;
        }
        let is_mutating = |receiver: &syn::Receiver| matches!(&*receiver.ty, Type::Reference(to) if to.mutability.is_some());
        let mutates = self.signature.receiver().is_some_and(is_mutating);
        let (quiet, effect) = (quiet(), if mutates { quote!(#rt::Mutates) } else { quote!(()) });
        let this = match self.signature.receiver() {
            Some(syn::Receiver { ty, .. }) if matches!(origin, Origin::Object) => {
                quote!(#rt::OnObject<#ty>)
            }
            Some(receiver) => receiver.ty.to_token_stream(),
            None => quote!(()),
        };
        let is_opaque = self.has_own_result || opaque_result(&self.signature).is_some();
        let naming = if is_opaque { quote!(Opaque) } else { quote!(Spelled) };
        let (kind, checked) = match origin {
            Origin::Inherent | Origin::Object => (quote!(#rt::Inherent), None),
            Origin::TraitOfStd => (quote!(#rt::OfStdTrait), None),
            Origin::MarkedTrait { kind, is_hidden } => {
                (kind, is_hidden.map(|is_hidden| quote!(+ #rt::RefusesItself<#is_hidden>)))
            }
        };
        let call = quote!(#rt::Call<#result, #code #checked, #effect, #rt::Found<#kind, Self, #this, #rt::#naming>>);
        quote!(#quiet #visibility fn #name #generics(#(#names: #types),*) -> #call #bounds)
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
        let (names, native) = (self.arguments(), self.native_bound());
        // A turbofish does not list `impl Trait` parameters, so they belong to the type.
        let (unnamed, named): (Vec<_>, Vec<_>) =
            generics.params.iter().partition(|param| is_unnamed(param));
        let unnamed_types =
            generics.type_params().skip(generics.type_params().count() - unnamed.len());
        let unnamed_types: Vec<_> = unnamed_types.map(|param| &param.ident).collect();
        let holder = quote! {
            #quiet #visibility enum #ident<__Native, __Unnamed = ()> { __Never(#rt::Never, __Native, __Unnamed) }
        };
        let sibling = quote! {
            #quiet impl<__Native, #(#unnamed_types),*> #ident<__Native, (#(#unnamed_types,)*)> {
                #visibility fn sibling<#(#named),*>(_: __Native, #(#names: #types),*) -> #rt::Call<#result, impl #rt::DeviceFn>
                where #native, #(#unnamed,)* #(#bounds,)*
                { #body }
            }
        };
        [holder, sibling]
    }

    /// The function's tree; `shadow` has its probes, and `body` and the parameters become its shadow.
    pub fn translate(&self, shadow: &mut Shadow, body: &mut Block) -> (Function, TokenStream) {
        shadow.opaque = [self.opaque.clone(), opaque_parameters(&self.signature.generics)].concat();
        let (mut params, mut inputs, mut receiver) = (Vec::new(), Vec::new(), None);
        // One probe for each type of the signature, so that rustc reports a bad one once.
        let mut probes = HashMap::new();
        let mut probe = |shadow: &mut Shadow, ty: &Type| {
            *probes.entry(names::spelled(ty)).or_insert_with(|| shadow.probe_type(ty))
        };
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
                            Type::Reference(to) if to.mutability.is_some() => Receiver::Mutable,
                            Type::Reference(_) => Receiver::Shared,
                            _ => Receiver::Value,
                        });
                        let (this, mutable) =
                            (hidden("self"), mutability.is_some() && reference.is_none());
                        shadow.scope.add(self_token.into(), Sort::Unknown);
                        inputs.push(quote!(mut #this: #ty));
                        (Pattern::Bind("self".into(), mutable, None, None), ty)
                    }
                    FnArg::Typed(syn::PatType { mut pat, ty, .. }) => {
                        let pattern = shadow.binding_pattern(&mut pat, false, Sort::of(&ty));
                        inputs.push(quote!(#pat: #ty));
                        (pattern, ty)
                    }
                };
                params.push((pattern, probe(shadow, &ty)));
            }
            if let ReturnType::Type(_, ty) = &self.signature.output {
                probe(shadow, ty)
            } else {
                None
            }
        });
        let is_stand_in =
            crate::item::stand_in::unmark(body) || self.stand_in == Some(StandIn::Unknown);
        let is_promised = self.stand_in == Some(StandIn::Promised);
        let counts_calls = crate::item::recursion::unmark(body);
        normalise_macros(body);
        let tree = shadow.block(body, None);
        let name = names::text(&self.signature.ident);
        let closure = self.closure(&inputs, declarations, body);
        (
            Function {
                name,
                receiver,
                params,
                result,
                is_stand_in,
                is_promised,
                counts_calls,
                body: tree,
            },
            closure,
        )
    }

    /// A closure that returns the function's `Source`.
    pub fn source(&self, body: &Block, errors: &mut Errors) -> TokenStream {
        let known_errors = errors.0.len();
        let mut shadow = Shadow::new(errors, Scope::default());
        shadow.renames_self = true;
        let (tree, closure) = self.translate(&mut shadow, &mut body.clone());
        let (probes, source) = shadow.source(closure, &tree, self.signature.ident.span());
        let signature = &self.signature;
        if errors.0.len() == known_errors {
            forgotten::reword_errors(&signature.ident, &[signature, body], errors);
        }
        if errors.0.len() > known_errors
            || forgotten::is_affected(&signature.ident, &[signature, body])
        {
            // The shadow of refused code would only add errors of its own.
            let rt = runtime();
            return match errors.backstop_after(known_errors) {
                Some(backstop) => quote!(|| { #backstop #rt::dead() }),
                None => quote!(|| #rt::dead()),
            };
        }
        quote!(|| { #probes #source })
    }
}
