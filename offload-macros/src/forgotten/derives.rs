//! A type with no derive is reported where offloaded code first needs it. The build has then failed,
//! so whatever involves the type gets no shadow, in which rustc would report each use of it.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use quote::ToTokens;
use syn::{Attribute, Block, DeriveInput, FnArg, Generics, Ident, ImplItem, Item, Signature, Type};

use super::outline::{self, Lack};
use super::{reword_errors, suspect};
use crate::item::{drivers, twin::Twin};
use crate::{Errors, bounds, clause, names};

/// The types that have been reported, and the types and functions that involve one.
fn affected() -> MutexGuard<'static, BTreeSet<String>> {
    static AFFECTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    AFFECTED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the code of this type or function involves a type that has been reported, or is to go
/// without a shadow for another reason.
pub fn is_affected(name: &Ident, code: &[&dyn ToTokens]) -> bool {
    let mut affected = affected();
    let is_known =
        |word: &Ident| affected.contains(&names::text(word)) || word == "self" || word == "Self";
    let is_affected = !affected.is_empty()
        && code.iter().any(|part| names::find_word(part.to_token_stream(), &is_known).is_some());
    affected.extend(is_affected.then(|| names::text(name)));
    is_affected || crate::plain::is_wanted()
}

/// For a function that has had its error, and has no sibling.
pub fn note_refused(name: &Ident) {
    affected().insert(names::text(name));
}

/// The names in a type that have to be `Offload` if it is.
fn needed(ty: &Type) -> Vec<&Ident> {
    match ty {
        Type::Reference(syn::TypeReference { elem, .. })
        | Type::Slice(syn::TypeSlice { elem, .. })
        | Type::Array(syn::TypeArray { elem, .. }) => needed(elem),
        Type::Tuple(tuple) => tuple.elems.iter().flat_map(needed).collect(),
        Type::Path(syn::TypePath { qself: None, path }) if path.segments.len() == 1 => {
            let name = &path.segments[0].ident;
            match bounds::type_argument(path) {
                Some(inner) if names::is_among("Option Vec Box", name) => needed(inner),
                None if path.segments[0].arguments.is_none() => vec![name],
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

/// `generics` are those that are in scope.
fn check_type(ty: &Type, generics: &[&Generics], errors: &mut Errors) {
    let is_parameter =
        |name| generics.iter().flat_map(|all| all.type_params()).any(|p| p.ident == name);
    for name in needed(ty).into_iter().filter(|name| names::is_capitalised(name)) {
        let text = names::text(name);
        if !is_parameter(text.clone())
            && outline::around(name, Lack::Derive)
                .is_some_and(|file| file.underived.contains(&text))
            && affected().insert(text.clone())
        {
            let remedy = "add `#[derive(Offload)]` to it, or keep this on the host: a field with \
                          `#[offload(skip)]`, a function with `#[offload(host)]`";
            errors.add(name, format!("`{text}` cannot be used in offloaded code; {remedy}"));
        }
    }
}

/// Checks the types of the fields that a derive maps, and tells whether the build fails by one.
pub fn check_fields(input: &DeriveInput, types: &[&Type], errors: &mut Errors) -> bool {
    let (known_errors, code) = (errors.0.len(), quote::quote!(#(#types)*));
    types.iter().for_each(|ty| check_type(ty, &[&input.generics], errors));
    if is_affected(&input.ident, &[&code]) {
        return true;
    }
    suspect::written_type(&code);
    reword_errors(&input.ident, &[&code], errors);
    errors.0.len() > known_errors
}

/// Checks the types of those parameters of a host function that a loop captures whole.
pub fn check_captures(
    signature: &Signature,
    body: &Block,
    is_captured: impl Fn(&Ident) -> bool,
    errors: &mut Errors,
) {
    // A method may have generics that are not to be seen.
    if names::has_word(signature, "self Self") || names::has_word(body, "Self cfg") {
        return;
    }
    for input in &signature.inputs {
        if let FnArg::Typed(syn::PatType { pat, ty, .. }) = input
            && matches!(&**pat, syn::Pat::Ident(name) if is_captured(&name.ident))
        {
            check_type(ty, &[&signature.generics], errors);
        }
    }
}

fn is_surely_for_devices(attributes: &[Attribute], body: &Block) -> bool {
    let is_doubt = |attribute: &Attribute| names::has_word(attribute, "cfg cfg_attr test host");
    !attributes.iter().any(is_doubt) && !clause::has_directives(body)
}

/// The types of a signature, but for that of `self` and those that are not probed.
fn types_of(signature: &Signature) -> impl Iterator<Item = &Type> {
    let inputs = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(&*typed.ty),
        FnArg::Receiver(_) => None,
    });
    let output = match &signature.output {
        syn::ReturnType::Type(_, ty) => Some(&**ty),
        syn::ReturnType::Default => None,
    };
    let is_plain = !names::has_word(&signature.output, "impl");
    inputs.chain(output).filter(move |ty| is_plain && !names::has_word(ty, "impl _"))
}

/// Checks the signatures of a marked item's device functions.
pub fn check_item(item: &Item, errors: &mut Errors) {
    let with_hosts = (!matches!(item, Item::Fn(_))).then(|| {
        let mut item = item.clone();
        drivers::mark(&mut item);
        item
    });
    let is_plain =
        |attributes: &[Attribute]| is_surely_for_devices(attributes, &syn::parse_quote!({}));
    match with_hosts.as_ref().unwrap_or(item) {
        // A lone method may have generics that are not to be seen.
        Item::Fn(function) if names::has_word(function, "self Self") => {}
        Item::Fn(function) if is_surely_for_devices(&function.attrs, &function.block) => {
            types_of(&function.sig).for_each(|ty| check_type(ty, &[&function.sig.generics], errors))
        }
        Item::Impl(block) if is_plain(&block.attrs) => check_impl(block, errors),
        Item::Mod(module) if is_plain(&module.attrs) => module
            .content
            .iter()
            .flat_map(|(_, items)| items)
            .for_each(|inner| check_item(inner, errors)),
        _ => {}
    }
}

fn check_impl(block: &syn::ItemImpl, errors: &mut Errors) {
    let methods = block.items.iter().filter_map(|member| match member {
        ImplItem::Fn(method) => Some(method),
        _ => None,
    });
    let is_for_devices =
        |method: &&syn::ImplItemFn| is_surely_for_devices(&method.attrs, &method.block);
    let own = names::spelled(needed(&block.self_ty).first());
    let twin = block.trait_.as_ref().and_then(|(_, path, _)| Twin::of(path, &block.self_ty));
    if let Some((_, path, _)) = &block.trait_ {
        let name = path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        // The trait may be an unmarked one, or have no device code.
        let is_for_host = twin.is_none() && bounds::is_foreign_trait(&name) || name == "Clone";
        if is_for_host || !methods.clone().all(|method| is_for_devices(&method)) {
            return;
        }
    }
    for syn::ImplItemFn { sig, .. } in methods.filter(is_for_devices) {
        let generics = [&block.generics, &sig.generics];
        if twin.as_ref().is_some_and(|twin| !twin.requires(&sig.ident)) {
            continue;
        }
        // An inherent method needs its own type only once a loop calls it.
        let is_needed = |ty: &&Type| block.trait_.is_some() || !names::has_word(ty, &own);
        let receiver = sig
            .receiver()
            .map(|_| &*block.self_ty)
            .filter(|_| !names::has_word(&sig.output, "impl"));
        receiver
            .into_iter()
            .chain(types_of(sig))
            .filter(is_needed)
            .for_each(|ty| check_type(ty, &generics, errors));
    }
}
