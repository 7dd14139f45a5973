//! `#[offload]` on an `impl`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Generics, ImplItem, ImplItemFn, ItemImpl, Path, PathArguments, Signature, Type, WherePredicate,
    parse_quote,
};

use super::recursion::Owner;
use super::twin::Twin;
use super::{conditions, method_sibling, namesakes, objects, prepare, sibling_body, take_marker};
use crate::names::{self, runtime};
use crate::scope::primitive_name;
use crate::sibling::{Origin, Sibling, opaque_result};
use crate::{Errors, bounds, clause};

pub fn expand(mut item: ItemImpl, all_on_host: bool, errors: &mut Errors) -> TokenStream {
    let Some((_, path, _)) = item.trait_.clone() else {
        return inherent(item, all_on_host, errors);
    };
    if let Some(twin) = Twin::of(&path, &item.self_ty.clone()) {
        return of_twinned_trait(item, &twin, all_on_host, errors);
    }
    let name = path.segments.last().map(|last| last.ident.to_string());
    let is_foreign = name.is_some_and(|name| bounds::is_foreign_trait(&name));
    let is_slice = matches!(*item.self_ty, Type::Slice(_));
    if is_slice && !is_foreign && !all_on_host {
        let problem = "offloaded code cannot call a trait's methods on a bare slice";
        let remedy = "implement it for a reference such as `&[T]`, or write `#[offload(host)]`";
        errors.add(&item.self_ty, format!("{problem}; {remedy}"));
    }
    if is_foreign || is_slice {
        prepare_all(&mut item, true, errors);
        return item.into_token_stream();
    }
    of_users_trait(item, path, all_on_host, errors)
}

/// Prepares each method, and returns it with its body if that is for devices too.
fn prepare_all(
    item: &mut ItemImpl,
    all_on_host: bool,
    errors: &mut Errors,
) -> Vec<(ImplItemFn, Option<syn::Block>)> {
    let (mut methods, owner) = (Vec::new(), Owner::of_impl(item));
    for member in &mut item.items {
        let ImplItem::Fn(method) = member else { continue };
        let on_host = take_marker(&mut method.attrs, errors) || all_on_host;
        let extendable = item.trait_.is_none().then_some((&item.generics, &mut method.attrs));
        let body =
            prepare(&mut method.sig, &mut method.block, on_host, extendable, Some(&owner), errors);
        methods.push((method.clone(), body));
    }
    methods
}

fn inherent(mut item: ItemImpl, all_on_host: bool, errors: &mut Errors) -> TokenStream {
    let has_loops = |member: &ImplItem| match member {
        ImplItem::Fn(method) => clause::has_directives(&method.block),
        _ => false,
    };
    let is_solver = item.items.iter().any(has_loops);
    let is_concrete =
        item.generics.params.is_empty() && !names::spelled(&item.self_ty).contains('<');
    let name = names::find_word(item.self_ty.to_token_stream(), &names::is_capitalised);
    for (method, body) in prepare_all(&mut item, all_on_host, errors) {
        let Some(body) = body else {
            let conditions = conditions(&method.attrs);
            let sibling = Sibling::of_unmarked(&method.sig, &method.vis);
            item.items
                .extend(sibling.map(|sibling| ImplItem::Verbatim(quote!(#conditions #sibling))));
            continue;
        };
        // A type that stays on the host need not derive `Offload` for the sake of its getters. But
        // the bound would make rustc take any other instance of a generic type for `Self`.
        let names_type =
            names::find_word(method.to_token_stream(), &|word| Some(word) == name.as_ref());
        let may_defer = is_concrete || is_solver && names_type.is_none();
        let mut bounds = bounds::device_bounds(&item.generics);
        bounds.extend(deferred_bound(&method.sig).filter(|_| may_defer));
        let sibling = Sibling::new(&method.sig, &item.generics).with_device_bounds(bounds);
        let body = sibling_body(&sibling, Some(body), false, errors);
        item.items.push(ImplItem::Verbatim(method_sibling(
            &sibling,
            &method.attrs,
            &method.vis,
            Origin::Inherent,
            body,
        )));
    }
    item.into_token_stream()
}

/// `Self: Offload` in a form that rustc checks only at a call, if the function needs it.
fn deferred_bound(signature: &Signature) -> Option<WherePredicate> {
    let rt = runtime();
    names::has_word(signature, "self Self").then(|| parse_quote!(for<'__call> Self: #rt::Offload))
}

fn of_twinned_trait(
    mut item: ItemImpl,
    twin: &Twin,
    all_on_host: bool,
    errors: &mut Errors,
) -> TokenStream {
    let methods = prepare_all(&mut item, all_on_host, errors).into_iter();
    let (required, provided): (Vec<_>, Vec<_>) =
        methods.partition(|(method, _)| twin.requires(&method.sig.ident));
    let overridden =
        provided.into_iter().map(|(method, body)| twin.overridden(&item, &method, body)).collect();
    let mut twins = TokenStream::new();
    for (method, body) in required {
        let conditions = conditions(&method.attrs);
        let expand = |body| twin.expand(&item, &method.sig, body, &overridden, errors);
        twins.extend(body.map(expand).map(|twin| quote!(#conditions const _: () = { #twin };)));
    }
    quote!(#item #twins)
}

fn of_users_trait(
    mut item: ItemImpl,
    path: Path,
    all_on_host: bool,
    errors: &mut Errors,
) -> TokenStream {
    let (methods, import) = (prepare_all(&mut item, all_on_host, errors), without_arguments(path));
    let marked: TokenStream =
        Errors::around(|errors| with_siblings(item.clone(), &import, methods, all_on_host, errors));
    if_trait_is_marked(&import, marked, &item)
}

/// An impl of the trait at `path` in the plain program, where another crate's trait is still marked.
pub fn without_siblings(item: &ItemImpl, path: &Path) -> TokenStream {
    let mut marked = item.clone();
    marked.items.push(proof_of_attribute());
    if_trait_is_marked(&without_arguments(path.clone()), marked.into_token_stream(), item)
}

fn without_arguments(mut path: Path) -> Path {
    path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
    path
}

fn proof_of_attribute() -> ImplItem {
    parse_quote!(
        fn this_impl_needs_the_offload_attribute()
        where
            Self: Sized,
        {
        }
    )
}

/// `marked`, or else `item`.
fn if_trait_is_marked(import: &Path, marked: TokenStream, item: &ItemImpl) -> TokenStream {
    // The trait may be unmarked, and then takes no siblings. A marked one has a macro of its name,
    // which `use` imports with it; where there is none, the outer one shows through. The call has a
    // block of its own, or the import would wait to see whether it defines that name.
    let (rt, conditions) = (runtime(), conditions(&item.attrs));
    quote! {
        #conditions
        #[allow(unused_imports)]
        const _: () = {
            use #rt::trait_is_unmarked as __Trait;
            {
                use #import as __Trait;
                { __Trait! { { #marked } { #item } } }
            }
        };
    }
}

fn with_siblings(
    mut item: ItemImpl,
    import: &Path,
    methods: Vec<(ImplItemFn, Option<syn::Block>)>,
    all_on_host: bool,
    errors: &mut Errors,
) -> TokenStream {
    let concrete = objects::concrete_type(&item, import, &methods).filter(|_| !all_on_host);
    item.items.extend(concrete);
    let (generics, ty) = (item.generics.clone(), &*item.self_ty);
    for (method, body) in
        methods.into_iter().filter(|(method, _)| Sibling::suits_a_trait(&method.sig))
    {
        let can_check = body.is_some()
            && is_plain_user_type(ty, &generics)
            && !is_generic(&method.sig)
            && opaque_result(&method.sig).is_none();
        let sibling = Sibling::new(&method.sig, &generics)
            .with_device_bounds(vec![parse_quote!(Self: Sized)]);
        let origin = Origin::MarkedTrait {
            kind: namesakes::kind(import, &method.sig.ident),
            is_hidden: can_check.then(|| namesakes::is_hidden(ty, &method.sig.ident)),
        };
        let body = sibling_body(&sibling, body, can_check, errors);
        item.items.push(ImplItem::Verbatim(method_sibling(
            &sibling,
            &method.attrs,
            &method.vis,
            origin,
            body,
        )));
    }
    item.items.push(proof_of_attribute());
    if !all_on_host {
        item.generics.make_where_clause().predicates.extend(bounds::device_bounds(&generics));
    }
    item.into_token_stream()
}

/// Whether a type can be named without generics, and may have inherent methods of the user's.
fn is_plain_user_type(ty: &Type, generics: &Generics) -> bool {
    let is_elided = names::has_word(ty, "_");
    matches!(ty, Type::Path(_))
        && generics.params.is_empty()
        && primitive_name(ty).is_none()
        && !is_elided
}

fn is_generic(signature: &Signature) -> bool {
    let generics = Sibling::new(signature, &Generics::default()).signature.generics;
    generics.params.len() > generics.lifetimes().count()
}
