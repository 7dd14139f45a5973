//! `#[offload]` on a function, an `impl`, a trait or a module.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, Generics, ImplItem, Item, Meta, Signature, TraitItem, Type, parse_quote,
};

use crate::names::runtime;
use crate::sibling::{self, Sibling};
use crate::{Errors, clause, host};

/// Traits of `std` that have no siblings. Their impls are left to the host.
const FOREIGN_TRAITS: [&str; 22] = [
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Deref",
    "DerefMut",
    "Display",
    "Drop",
    "Eq",
    "Error",
    "From",
    "FromStr",
    "Hash",
    "Into",
    "IntoIterator",
    "Iterator",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Send",
    "Sync",
    "TryFrom",
];

pub fn expand(arguments: TokenStream, tokens: TokenStream, errors: &mut Errors) -> TokenStream {
    let Ok(item) = syn::parse2::<Item>(tokens.clone()) else {
        // Either rustc reports the syntax error, or this is a loop outside a marked function.
        if syn::parse2::<syn::Expr>(tokens.clone()).is_ok() {
            errors.add(
                tokens.clone().into_iter().next(),
                "also put a bare `#[offload]` on the enclosing function",
            );
        }
        return tokens;
    };
    let on_host = is_host_argument(&arguments, errors);
    expand_item(item, on_host, errors).unwrap_or_else(|item| {
        errors.add(
            item.to_token_stream().into_iter().next(),
            "`#[offload]` goes on a function, an `impl`, a trait or an inline module; a type takes `#[derive(Offload)]`",
        );
        item.into_token_stream()
    })
}

fn is_host_argument(arguments: &TokenStream, errors: &mut Errors) -> bool {
    let on_host = arguments.to_string() == "host";
    if !on_host && !arguments.is_empty() {
        errors.add(arguments, "an item takes a bare `#[offload]` or `#[offload(host)]`; clauses go on a `for` loop inside it");
    }
    on_host
}

/// Takes the markers off a nested item, and tells whether it is for the host alone.
fn take_marker(attributes: &mut Vec<Attribute>, errors: &mut Errors) -> bool {
    let is_test = attributes.iter().any(|attribute| attribute.path().is_ident("test"));
    let markers = clause::take(attributes).into_iter();
    markers.fold(is_test, |on_host, marker| match marker.meta {
        Meta::List(list) => is_host_argument(&list.tokens, errors) || on_host,
        _ => on_host,
    })
}

fn expand_item(item: Item, on_host: bool, errors: &mut Errors) -> Result<TokenStream, Box<Item>> {
    match item {
        Item::Fn(item) => Ok(function(item, on_host, errors)),
        Item::Impl(item) => Ok(implementation(item, on_host, errors)),
        Item::Trait(item) => Ok(declaration(item, errors)),
        Item::Mod(mut module) if module.content.is_some() => {
            for inner in module.content.iter_mut().flat_map(|(_, items)| items) {
                let attributes = match inner {
                    Item::Fn(item) => &mut item.attrs,
                    Item::Impl(item) => &mut item.attrs,
                    Item::Trait(item) => &mut item.attrs,
                    Item::Mod(item) if item.content.is_some() => &mut item.attrs,
                    _ => continue,
                };
                let on_host = take_marker(attributes, errors) || on_host;
                *inner = expand_item(inner.clone(), on_host, errors)
                    .map_or_else(|item| *item, Item::Verbatim);
            }
            Ok(module.into_token_stream())
        }
        other => Err(Box::new(other)),
    }
}

fn conditions(attributes: &[Attribute]) -> TokenStream {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"))
        .map(ToTokens::to_token_stream)
        .collect()
}

/// Expands a host function's directives, or else strips a device function's and returns its body
/// as it was. `outer` is given where the signature may take further bounds.
fn prepare(
    signature: &mut Signature,
    block: &mut Block,
    on_host: bool,
    outer: Option<&Generics>,
    errors: &mut Errors,
) -> Option<Block> {
    if clause::has_directives(block) {
        host::expand(signature, block, errors);
        if let Some(outer) = outer {
            let bounds =
                [sibling::operator_bounds(outer), sibling::operator_bounds(&signature.generics)]
                    .concat();
            signature.generics.make_where_clause().predicates.extend(bounds);
        }
        return None;
    }
    let original = block.clone();
    clause::strip(block);
    if let Some((at, what)) = Sibling::obstacle(signature).filter(|_| !on_host) {
        errors.add(at, format!("offloaded code cannot call {what}; mark it `#[offload(host)]`"));
        return None;
    }
    (!on_host).then_some(original)
}

pub fn function(mut item: syn::ItemFn, on_host: bool, errors: &mut Errors) -> TokenStream {
    let none = Generics::default();
    let Some(body) = prepare(&mut item.sig, &mut item.block, on_host, Some(&none), errors) else {
        return item.into_token_stream();
    };
    let sibling = Sibling::new(&item.sig, &none).with_device_bounds(Vec::new());
    let (rt, name, source) = (runtime(), &item.sig.ident, sibling.source(&body, errors));
    let sibling = sibling.free_function(
        &item.vis,
        &quote!(#rt::marked_function::<_, #name<()>, __Native, _>(#source)),
    );
    let conditions = conditions(&item.attrs);
    quote!(#item #(#conditions #sibling)*)
}

/// A sibling's body: the function's own, or a refusal if it is the host's.
fn sibling_body(sibling: &Sibling, body: Option<Block>, errors: &mut Errors) -> TokenStream {
    let (rt, name) = (runtime(), sibling.signature.ident.to_string());
    match body {
        Some(body) => {
            let source = sibling.source(&body, errors);
            quote!({ #rt::marked(#source) })
        }
        None => quote!({ #rt::host_only(|| #name) }),
    }
}

fn implementation(mut item: syn::ItemImpl, all_on_host: bool, errors: &mut Errors) -> TokenStream {
    let (rt, generics) = (runtime(), item.generics.clone());
    let implemented = item.trait_.as_ref().map(|(_, path, _)| path.clone());
    let overload = implemented.as_ref().and_then(|path| sibling::overload_of(path, &item.self_ty));
    let last = implemented.as_ref().and_then(|path| path.segments.last());
    let is_foreign = last.is_some_and(|last| FOREIGN_TRAITS.iter().any(|name| last.ident == name));
    let (mut siblings, mut overloads) = (Vec::new(), Vec::new());
    for member in &mut item.items {
        let ImplItem::Fn(method) = member else { continue };
        let on_host = take_marker(&mut method.attrs, errors) || all_on_host || is_foreign;
        let extendable = implemented.is_none().then_some(&generics);
        let body = prepare(&mut method.sig, &mut method.block, on_host, extendable, errors);
        let (conditions, visibility) = (conditions(&method.attrs), &method.vis);
        let sibling = Sibling::new(&method.sig, &generics);
        if let (Some(_), Some(path), Some(mut body)) = (&overload, &implemented, body.clone()) {
            let mut sibling = sibling;
            let mut qualify = QualifyOutput(path);
            qualify.visit_signature_mut(&mut sibling.signature);
            qualify.visit_block_mut(&mut body);
            overloads.push(sibling.source(&body, errors));
        } else if implemented.is_none() && body.is_some() {
            let sibling = sibling.with_device_bounds(sibling::device_bounds(&generics));
            let (header, body) =
                (sibling.method_header(visibility), sibling_body(&sibling, body, errors));
            siblings.push(quote!(#conditions #header #body));
        } else if implemented.is_some()
            && overload.is_none()
            && !is_foreign
            && Sibling::obstacle(&method.sig).is_none()
        {
            let sibling = sibling.with_device_bounds(vec![parse_quote!(Self: Sized)]);
            let (header, body) =
                (sibling.method_header(visibility), sibling_body(&sibling, body, errors));
            siblings.push(quote!(#conditions #header #body));
        }
    }
    let mut twin = TokenStream::new();
    if let (Some(overload), [source]) = (&overload, &overloads[..]) {
        let (mut generics, ty, quiet, conditions) =
            (generics.clone(), &item.self_ty, sibling::quiet(), conditions(&item.attrs));
        generics.make_where_clause().predicates.extend(sibling::device_bounds(&item.generics));
        let (parameters, _, bounds) = generics.split_for_impl();
        twin = quote! {
            #conditions #quiet impl #parameters #overload for #ty #bounds {
                fn probe() -> #rt::Probe { #rt::operator(#source) }
            }
        };
    } else if implemented.is_some() && overload.is_none() && !is_foreign {
        siblings.push(quote!(
            fn this_impl_needs_the_offload_attribute()
            where
                Self: Sized,
            {
            }
        ));
        if !all_on_host {
            item.generics.make_where_clause().predicates.extend(sibling::device_bounds(&generics));
        }
    }
    item.items.extend(siblings.into_iter().map(ImplItem::Verbatim));
    quote!(#item #twin)
}

/// Spells out `Self::Output`, which means nothing in the operator's twin.
struct QualifyOutput<'a>(&'a syn::Path);

impl VisitMut for QualifyOutput<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if crate::names::spelled(&*ty) == "Self::Output" {
            let mut path = self.0.clone();
            let last = path.segments.last_mut().expect("a path has a segment");
            let arguments = last.arguments.clone();
            *ty = if last.ident == "IndexMut" {
                parse_quote!(<Self as ::core::ops::Index #arguments>::Output)
            } else {
                parse_quote!(<Self as #path>::Output)
            };
        }
        visit_mut::visit_type_mut(self, ty);
    }
}

fn declaration(mut item: syn::ItemTrait, errors: &mut Errors) -> TokenStream {
    let (rt, this) = (runtime(), parse_quote!(Self));
    let path = |bound: &syn::TypeParamBound| {
        if let syn::TypeParamBound::Trait(t) = bound { Some(t.path.clone()) } else { None }
    };
    let twins: Vec<_> = item
        .supertraits
        .iter()
        .filter_map(path)
        .filter_map(|path| sibling::overload_of(&path, &this))
        .collect();
    item.supertraits.extend(twins.into_iter().map(syn::TypeParamBound::Verbatim));
    // Without this, an unmarked impl could override a default method on the host alone.
    let mut siblings = vec![quote!(
        #[doc(hidden)]
        fn this_impl_needs_the_offload_attribute()
        where
            Self: Sized;
    )];
    for member in &mut item.items {
        match member {
            TraitItem::Type(associated) => {
                let on_host = take_marker(&mut associated.attrs, errors);
                associated.bounds.extend(
                    (!on_host).then(|| -> syn::TypeParamBound { parse_quote!(#rt::Offload) }),
                );
            }
            TraitItem::Fn(method) => {
                let on_host = take_marker(&mut method.attrs, errors);
                let body = method
                    .default
                    .as_mut()
                    .and_then(|block| prepare(&mut method.sig, block, on_host, None, errors));
                if Sibling::obstacle(&method.sig).is_none() {
                    let own = [parse_quote!(Self: Sized + #rt::Offload)].into_iter();
                    let bounds = own.chain(sibling::device_bounds(&item.generics)).collect();
                    let sibling =
                        Sibling::new(&method.sig, &item.generics).with_device_bounds(bounds);
                    let header = sibling.method_header(&syn::Visibility::Inherited);
                    let body = if method.default.is_some() {
                        sibling_body(&sibling, body, errors)
                    } else {
                        quote!(;)
                    };
                    let conditions = conditions(&method.attrs);
                    siblings.push(quote!(#conditions #header #body));
                }
            }
            _ => {}
        }
    }
    item.items.extend(siblings.into_iter().map(TraitItem::Verbatim));
    item.into_token_stream()
}
