//! What the bounds of generic code say, and the further ones that devices need.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    FnArg, GenericArgument, Generics, Ident, PathArguments, Signature, Type, TypeParamBound,
    WherePredicate, parse_quote,
};

use crate::names::{self, runtime};
use crate::scope::{bound_names, primitive_name};

pub const BINARY_OPERATORS: [&str; 10] =
    ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

/// Traits of `std` that have no siblings. An impl of one is left to the host, unless it has a twin.
pub fn is_foreign_trait(name: &str) -> bool {
    const NAMES: &str = "AsMut AsRef Borrow BorrowMut Copy Debug Default Deref DerefMut Display \
        DoubleEndedIterator Drop Eq Error ExactSizeIterator Extend FromIterator FromStr FusedIterator \
        Hash IntoIterator LowerExp PartialEq PartialOrd Send Sync";
    names::is_among(NAMES, name)
}

/// The `T` of `Trait<T>`.
pub fn type_argument(path: &syn::Path) -> Option<&Type> {
    let PathArguments::AngleBracketed(arguments) = &path.segments.last()?.arguments else {
        return None;
    };
    if let GenericArgument::Type(ty) = arguments.args.first()? { Some(ty) } else { None }
}

/// The runtime's twin of an operator trait or a conversion, as `ty` would implement it.
pub fn overload_of(path: &syn::Path, ty: &Type) -> Option<TokenStream> {
    let (op, rt) = (&path.segments.last()?.ident, runtime());
    let (name, right) = (op.to_string(), type_argument(path).unwrap_or(ty));
    match name.as_str() {
        "Index" | "IndexMut" => Some(quote!(#rt::Indexing<#rt::op::#op, #right>)),
        "From" | "TryFrom" | "Sum" | "Product" => Some(quote!(#rt::Overload<#rt::op::#op, #right>)),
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

fn trait_name(bound: &syn::TraitBound) -> String {
    bound.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

fn is_closure(trait_name: &str) -> bool {
    matches!(trait_name, "Fn" | "FnMut" | "FnOnce")
}

/// Whether this bounds a closure, an iterator or any kind of range.
pub fn is_opaque(bound: &syn::TraitBound) -> bool {
    let name = trait_name(bound);
    is_closure(&name) || name.ends_with("Iterator") || name == "RangeBounds"
}

/// The type parameters that stand for closures or iterators.
pub fn opaque_parameters(generics: &Generics) -> Vec<Ident> {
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

/// What a bound of generic code needs on a device.
fn twin_bound((ty, bound): (Type, &syn::TraitBound)) -> Option<WherePredicate> {
    let (rt, lifetimes) = (runtime(), &bound.lifetimes);
    if trait_name(bound) == "Into" {
        let target = type_argument(&bound.path)?;
        return Some(parse_quote!(#target: #lifetimes #rt::Overload<#rt::op::From, #ty>));
    }
    if let Some(twin) = crate::number_traits::twin(&bound.path) {
        return Some(parse_quote!(#ty: #twin));
    }
    let overload = overload_of(&bound.path, &ty)?;
    Some(parse_quote!(#ty: #lifetimes #overload))
}

/// What a generic host function needs in its real signature. A conversion such as `Into<String>`
/// is taken to be for the host's use.
pub fn host_bounds(generics: &Generics) -> Vec<WherePredicate> {
    let is_for_devices = |(_, bound): &(Type, &syn::TraitBound)| {
        !matches!(trait_name(bound).as_str(), "From" | "Into" | "TryFrom")
            || type_argument(&bound.path).and_then(primitive_name).is_some()
    };
    bounds(generics).into_iter().filter(is_for_devices).filter_map(twin_bound).collect()
}

/// All that generic device code needs beyond the bounds that its author wrote.
pub fn device_bounds(generics: &Generics) -> Vec<WherePredicate> {
    let (opaque, rt) = (opaque_parameters(generics), runtime());
    let data =
        generics.type_params().map(|param| &param.ident).filter(|name| !opaque.contains(name));
    let twins = bounds(generics).into_iter().filter_map(twin_bound);
    // An iterator has no description, but its items need one.
    let items = bounds(generics)
        .into_iter()
        .filter(|(_, bound)| trait_name(bound).ends_with("Iterator") && item_type(bound).is_none());
    let items = items.map(|(ty, _)| parse_quote!(#ty::Item: #rt::Offload));
    // A trait's siblings need `Self: Sized`, which `R: Rng + ?Sized` gives up only to allow `dyn`.
    let sized = bounds(generics).into_iter().filter(|(_, bound)| is_users_trait(bound));
    let sized =
        sized.filter(|(ty, _)| generics.type_params().any(|p| p.ident == names::spelled(ty)));
    let sized = sized.map(|(ty, _)| parse_quote!(#ty: ::core::marker::Sized));
    data.map(|name| parse_quote!(#name: #rt::Offload))
        .chain(twins)
        .chain(items)
        .chain(sized)
        .collect()
}

fn is_users_trait(bound: &syn::TraitBound) -> bool {
    let name = trait_name(bound);
    !is_opaque(bound)
        && !is_foreign_trait(&name)
        && !["Sized", "Offload", "Ord", "Index", "IndexMut"].contains(&&*name)
}

/// The `T` of `Iterator<Item = T>`.
pub fn item_type(bound: &syn::TraitBound) -> Option<&Type> {
    let PathArguments::AngleBracketed(arguments) = &bound.path.segments.last()?.arguments else {
        return None;
    };
    if let GenericArgument::AssocType(item) = arguments.args.first()? {
        Some(&item.ty)
    } else {
        None
    }
}

/// The parameters that are closures, function pointers, or references to one; and of each, whether
/// its type tells its code, as that of a `dyn Fn` or a pointer does not.
pub fn closure_parameters(signature: &Signature) -> Vec<(Ident, bool)> {
    let generics = bounds(&signature.generics).into_iter();
    let closures = generics.filter(|(_, bound)| is_closure(&trait_name(bound)));
    let closures: Vec<_> = closures.map(|(ty, _)| names::spelled(ty)).collect();
    let is_code = |word: &Ident| {
        let word = word.to_string();
        word == "fn" || is_closure(&word) || closures.contains(&word)
    };
    let parameter = |input: &FnArg| {
        let FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { return None };
        let ty = if let Type::Reference(reference) = &**ty { &reference.elem } else { ty };
        let head = names::find_word(quote!(#ty), &|word| word != "dyn")?;
        is_code(&head).then_some(())?;
        Some((bound_names(pat, false).next()?.clone(), closures.contains(&head.to_string())))
    };
    signature.inputs.iter().filter_map(parameter).collect()
}
