//! `#[offload]` on a function, an `impl`, a trait or a module.

pub mod closures;
pub mod drivers;
pub mod implementation;
mod marked_closure;
mod namesakes;
mod objects;
pub mod recursion;
pub mod stand_in;
pub mod standard;
pub mod twin;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Block, Generics, Item, Meta, Signature, Token, TraitItem, Type, TypeParamBound,
    Visibility, parse_quote,
};

use self::namesakes::Deprecations;
use self::recursion::Owner;
use crate::names::{self, runtime};
use crate::parallel::team;
use crate::sibling::{Origin, Sibling, opaque_result};
use crate::{Errors, beacon, bounds, clause, forgotten, host};

pub fn expand(arguments: TokenStream, tokens: TokenStream, errors: &mut Errors) -> TokenStream {
    // rustc reports a syntax error.
    let Ok(mut item) = syn::parse2::<Item>(tokens.clone()) else { return tokens };
    let arguments = adopt(arguments, &mut item);
    each_function(&mut item, &mut |attributes, body| {
        recursion::mark_if_declared(attributes, body);
        stand_in::mark(attributes, body);
    });
    let on_host = is_host_argument(&arguments, errors);
    each_function(&mut item, &mut |_, body| clause::refuse_in_macros(body, errors));
    if !on_host {
        forgotten::check_item(&item, errors);
    }
    expand_item(item, on_host, errors).unwrap_or_else(|item| {
        errors.add(
            item.to_token_stream().into_iter().next(),
            "`#[offload]` goes on a function, an `impl`, a trait or an inline module; a type takes `#[derive(Offload)]`",
        );
        item.into_token_stream()
    })
}

/// Moves the argument of a function's own attribute to where that of a nested one would be.
fn adopt(arguments: TokenStream, item: &mut Item) -> TokenStream {
    let is_of_function =
        stand_in::expression(&arguments).is_some() || arguments.to_string() == "recursive";
    match item {
        Item::Fn(function) if is_of_function => {
            function.attrs.push(parse_quote!(#[offload(#arguments)]));
            TokenStream::new()
        }
        _ => arguments,
    }
}

fn each_function(item: &mut Item, visit: &mut impl FnMut(&mut Vec<Attribute>, &mut Block)) {
    match item {
        Item::Fn(function) => visit(&mut function.attrs, &mut function.block),
        Item::Impl(block) => block.items.iter_mut().for_each(|member| {
            if let syn::ImplItem::Fn(method) = member {
                visit(&mut method.attrs, &mut method.block);
            }
        }),
        Item::Trait(declared) => declared.items.iter_mut().for_each(|member| {
            if let TraitItem::Fn(syn::TraitItemFn { attrs, default: Some(body), .. }) = member {
                visit(attrs, body);
            }
        }),
        Item::Mod(module) => {
            let items = module.content.iter_mut().flat_map(|(_, items)| items);
            items.for_each(|inner| each_function(inner, visit));
        }
        _ => {}
    }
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

fn expand_item(
    mut item: Item,
    on_host: bool,
    errors: &mut Errors,
) -> Result<TokenStream, Box<Item>> {
    drivers::mark(&mut item);
    if !on_host {
        crate::optimise::inline_functions(&mut item);
    }
    match item {
        Item::Fn(item) if is_associated(&item) => Ok(lone_method(item, on_host, errors)),
        Item::Fn(item) => Ok(function(item, on_host, errors)),
        Item::Impl(item) => Ok(implementation::expand(item, on_host, errors)),
        Item::Trait(item) => Ok(declaration(item, errors)),
        Item::Mod(mut module) if module.content.is_some() => {
            for inner in module.content.iter_mut().flat_map(|(_, items)| items) {
                let attributes = match inner {
                    Item::Fn(item) => &mut item.attrs,
                    Item::Impl(item) => &mut item.attrs,
                    Item::Trait(item) => &mut item.attrs,
                    Item::Mod(item) if item.content.is_some() && !is_for_tests(&item.attrs) => {
                        &mut item.attrs
                    }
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

fn is_for_tests(attributes: &[Attribute]) -> bool {
    conditions(attributes).to_string().replace(' ', "").contains("cfg(test)")
}

fn conditions(attributes: &[Attribute]) -> TokenStream {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"))
        .map(ToTokens::to_token_stream)
        .collect()
}

/// Expands a host function's directives, or else strips a device function's and returns its body
/// as it was. Where the signature may take further bounds, `outer` has the generics around it and
/// the function's attributes.
fn prepare(
    signature: &mut Signature,
    block: &mut Block,
    on_host: bool,
    outer: Option<(&Generics, &mut Vec<Attribute>)>,
    owner: Option<&Owner>,
    errors: &mut Errors,
) -> Option<Block> {
    if let Some(native) = stand_in::native(block) {
        return Some(std::mem::replace(block, native)).filter(|_| !on_host);
    }
    let is_declared_recursive = recursion::unmark(block);
    if clause::has_directives(block) {
        host::expand(signature, block, errors);
        if let Some((outer, attributes)) = outer {
            let bounds = [outer, &signature.generics].map(bounds::host_bounds).concat();
            // Clippy would have the user join these to the bounds that they wrote.
            attributes.extend(
                bounds.first().map(|_| parse_quote!(#[allow(clippy::multiple_bound_locations)])),
            );
            signature.generics.make_where_clause().predicates.extend(bounds);
        }
        return None;
    }
    // A trait's method often returns an iterator over something that it has collected.
    let on_host = on_host
        || outer.is_none() && opaque_result(signature).is_some() && drivers::needs_host(block);
    let is_recursive =
        !on_host && (recursion::note_function(signature, owner, block) || is_declared_recursive);
    if !on_host {
        let (serial, known_errors) = (block.clone(), errors.0.len());
        team::desugar_function(signature, block, errors);
        if errors.0.len() > known_errors {
            // The serial program adds no errors of its own to ours.
            *block = serial;
            clause::strip(block);
        }
    }
    let mut original = block.clone();
    clause::strip(block);
    if !on_host {
        let import = crate::callbacks::inline(block, Some(signature));
        block.stmts.splice(..0, import);
    }
    team::expand_for_cpu(block, team::Site::Function);
    let mut parameters = crate::scope::Scope::default();
    parameters.bind_parameters(signature);
    crate::optimise::body(block, parameters);
    if is_recursive && signature.constness.is_none() {
        recursion::count_calls(signature, block, &mut original);
    }
    if !on_host {
        crate::ends::enclose_callees(block);
    }
    if let Some((at, what)) = Sibling::obstacle(signature).filter(|_| !on_host) {
        errors.add(at, format!("offloaded code cannot call {what}; mark it `#[offload(host)]`"));
        crate::forgotten::note_refused(&signature.ident);
        return None;
    }
    (!on_host).then_some(original)
}

pub fn function(mut item: syn::ItemFn, on_host: bool, errors: &mut Errors) -> TokenStream {
    let none = Generics::default();
    let Some(body) = prepare(
        &mut item.sig,
        &mut item.block,
        on_host,
        Some((&none, &mut item.attrs)),
        None,
        errors,
    ) else {
        return item.into_token_stream();
    };
    let sibling = Sibling::new(&item.sig, &none).with_device_bounds(Vec::new());
    let (rt, name, source) = (runtime(), &item.sig.ident, sibling.source(&body, errors));
    let marked = quote!(#rt::marked_function::<_, #name<()>, __Native, _>(#source));
    let sibling = sibling.free_function(&item.vis, &sibling.returning(quote!(#name), marked));
    let conditions = conditions(&item.attrs);
    quote!(#item #(#conditions #sibling)*)
}

/// An attribute cannot see what is around its function, but only an `impl` gives `Self` a meaning.
fn is_associated(item: &syn::ItemFn) -> bool {
    let body_has_self = names::has_word(&item.block, "Self")
        && !names::has_word(&item.block, "impl trait struct enum");
    item.sig.receiver().is_some() || names::has_word(&item.sig, "Self") || body_has_self
}

/// A marked function of an inherent `impl` that is not marked itself.
fn lone_method(mut item: syn::ItemFn, on_host: bool, errors: &mut Errors) -> TokenStream {
    let none = Generics::default();
    let body = prepare(
        &mut item.sig,
        &mut item.block,
        on_host,
        Some((&none, &mut item.attrs)),
        Some(&Owner::default()),
        errors,
    );
    let sibling = body.map(|body| {
        let sibling = Sibling::new(&item.sig, &none).with_device_bounds(Vec::new());
        method_sibling(
            &sibling,
            &item.attrs,
            &item.vis,
            Origin::Inherent,
            sibling_body(&sibling, Some(body), false, errors),
        )
    });
    quote!(#item #sibling)
}

fn method_sibling(
    sibling: &Sibling,
    attributes: &[Attribute],
    visibility: &Visibility,
    origin: Origin,
    body: TokenStream,
) -> TokenStream {
    let sibling = Sibling { conditions: conditions(attributes), ..sibling.clone() };
    let header = sibling.method_header(visibility, origin);
    quote!(#header #body)
}

/// A sibling's body: the function's own, or a refusal if it is the host's. Where the header
/// looks for an inherent namesake, it `may_be_hidden`.
fn sibling_body(
    sibling: &Sibling,
    body: Option<Block>,
    may_be_hidden: bool,
    errors: &mut Errors,
) -> TokenStream {
    let (rt, ident) = (runtime(), &sibling.signature.ident);
    let name = ident.to_string();
    let Some(body) = body else {
        let refusal = sibling.returning(quote!(Self::#ident), quote!(#rt::host_only(|| #name)));
        return quote!({ #refusal });
    };
    let source = sibling.source(&body, errors);
    let marked = match may_be_hidden {
        true => quote!(#rt::marked_unless(|| #rt::hidden_method::<Self>(#name), #source)),
        false => sibling.returning(quote!(Self::#ident), quote!(#rt::marked(#source))),
    };
    quote!({ #marked })
}

/// Lets devices use the operators that some bounds give a type.
fn add_twins(bounds: &mut Punctuated<TypeParamBound, Token![+]>, ty: &Type) {
    let twin = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(bound) => bounds::overload_of(&bound.path, ty)
            .or_else(|| crate::number_traits::twin_of_floats(&bound.path)),
        _ => None,
    };
    let twins: Vec<_> = bounds.iter().filter_map(twin).collect();
    bounds.extend(twins.into_iter().map(TypeParamBound::Verbatim));
}

fn declaration(mut item: syn::ItemTrait, errors: &mut Errors) -> TokenStream {
    let (rt, mut objects) = (runtime(), objects::Objects::of(&item));
    add_twins(&mut item.supertraits, &parse_quote!(Self));
    // Without this, an unmarked impl could override a default method on the host alone.
    let mut siblings = vec![quote!(
        #[doc(hidden)]
        fn this_impl_needs_the_offload_attribute()
        where
            Self: Sized;
    )];
    let (mut deprecations, owner) = (Deprecations::default(), Owner::of_trait(&item));
    let is_generic = item.generics.params.len() > item.generics.lifetimes().count();
    for member in &mut item.items {
        match member {
            TraitItem::Type(associated) => {
                let on_host = take_marker(&mut associated.attrs, errors);
                if !on_host {
                    let (name, arguments) =
                        (&associated.ident, associated.generics.split_for_impl().1);
                    add_twins(&mut associated.bounds, &parse_quote!(Self::#name #arguments));
                    associated.bounds.push(parse_quote!(#rt::Offload));
                }
            }
            TraitItem::Fn(method) => {
                let on_host = take_marker(&mut method.attrs, errors);
                let body = method.default.as_mut().and_then(|block| {
                    prepare(&mut method.sig, block, on_host, None, Some(&owner), errors)
                });
                if Sibling::suits_a_trait(&method.sig) {
                    let own = [parse_quote!(Self: Sized + #rt::Offload)].into_iter();
                    let bounds = own.chain(bounds::device_bounds(&item.generics)).collect();
                    let mut sibling =
                        Sibling::new(&method.sig, &item.generics).with_device_bounds(bounds);
                    objects.add(method, &mut sibling);
                    let beacon = beacon::of_trait_method(&sibling, is_generic);
                    let conditions = conditions(&method.attrs);
                    siblings.extend(beacon.map(|beacon| quote!(#conditions #beacon)));
                    // With a body, it is not among what rustc says that an unmarked impl lacks.
                    let body = sibling_body(&sibling, body, false, errors);
                    let kind = deprecations.tag(method);
                    siblings.push(method_sibling(
                        &sibling,
                        &method.attrs,
                        &Visibility::Inherited,
                        Origin::MarkedTrait { kind, is_hidden: None },
                        body,
                    ));
                }
            }
            _ => {}
        }
    }
    let (members, beside) = objects.finish(&item);
    item.items.extend(siblings.into_iter().chain([members]).map(TraitItem::Verbatim));
    let companions = deprecations.companions(&item);
    quote!(#item #companions #beside)
}
