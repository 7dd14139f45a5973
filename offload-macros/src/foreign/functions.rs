//! Stand-ins for methods, associated functions and free functions.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericParam, ImplItem, ItemFn, ItemImpl, Path, PathArguments, Signature, Visibility};

use super::{Expansion, attribute, holder_of_stand_in, unique, with_device_bounds};
use crate::names::{hidden, runtime};
use crate::sibling::{Origin, Sibling, quiet};

/// The generic arguments that a signature names.
fn turbofish(signature: &Signature) -> Option<TokenStream> {
    let names = signature.generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    let names = Vec::from_iter(names);
    names.first().map(|_| quote!(::<#(#names),*>))
}

/// The type of a pointer to the function.
pub fn pointer(sibling: &Sibling) -> TokenStream {
    let (types, result) = (sibling.parameter_types(), sibling.result());
    quote!(fn(#(#types),*) -> #result)
}

/// Compiles only if the crate's function has the stand-in's signature, which is all that the proof
/// knows of it.
fn same_signature(block: &ItemImpl, signature: &Signature, sibling: &Sibling) -> TokenStream {
    let (name, generics, pointer) = (&signature.ident, turbofish(signature), pointer(sibling));
    let real = match &block.trait_ {
        Some((_, path, _)) => quote_spanned!(name.span()=> <Self as #path>::#name #generics),
        // An inherent function wins over this one, and one of a trait would be ambiguous.
        None => quote_spanned!(name.span()=> {
            trait IfItIsOfATraitNameThatInTheImpl { fn #name(_: [(); 0]) {} }
            impl<T> IfItIsOfATraitNameThatInTheImpl for T {}
            Self::#name #generics
        }),
    };
    let as_method = signature.receiver().map(|_| {
        let others = (1..signature.inputs.len()).map(|at| hidden(format_args!("other{at}")));
        let (this, others) = (hidden("this"), Vec::from_iter(others));
        quote_spanned!(name.span()=> let _: #pointer = |#this, #(#others),*| #this.#name #generics(#(#others),*);)
    });
    quote_spanned!(name.span()=> let _: #pointer = #real; #as_method)
}

impl Expansion<'_> {
    /// A trait of the user's own gives the type the siblings, wherever it is in scope.
    pub(super) fn methods(&mut self, block: &ItemImpl) -> TokenStream {
        let (rt, quiet, is_promised) = (runtime(), quiet(), block.unsafety.is_some());
        let (mut headers, mut bodies) = (Vec::new(), Vec::new());
        for member in &block.items {
            let ImplItem::Fn(method) = member else { continue };
            let Some(mut sibling) = self.sibling(&method.sig, &block.generics, is_promised) else {
                continue;
            };
            sibling.has_own_result = attribute(&method.attrs, "own_result").is_some();
            let check = (!is_promised).then(|| same_signature(block, &method.sig, &sibling));
            let (name, source) = (&method.sig.ident, sibling.source(&method.block, self.errors));
            let marked = sibling.returning(quote!(Self::#name), quote!(#rt::marked(#source)));
            headers.push(sibling.method_header(&Visibility::Inherited, Origin::Inherent));
            bodies.push(quote!({ #check #marked }));
        }
        let named = attribute(&block.attrs, "bound").and_then(|a| self.errors.keep(a.parse_args()));
        // As a bound it asks nothing of its parameters.
        let own = block.generics.where_clause.as_ref().filter(|_| named.is_none());
        let name = named.unwrap_or_else(|| unique("StandIns", block));
        // With the trait in scope too, a call that finds these siblings means its methods.
        let import = block.trait_.clone().map(|(_, mut path, _)| {
            path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
            if path.segments.len() > 1 {
                return quote!(#quiet pub use #path as _;);
            }
            self.errors.add(&path, "name the trait with its crate, as in `cgmath::InnerSpace`");
            TokenStream::new()
        });
        let (ty, generics) = (&block.self_ty, with_device_bounds(&block.generics));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let sized = (!matches!(**ty, syn::Type::Slice(_))).then(|| quote!(::core::marker::Sized));
        quote! {
            #import
            #quiet pub trait #name #parameters: #sized #own { #(#headers;)* }
            #quiet impl #parameters #name #arguments for #ty #bounds { #(#[inline] #headers #bodies)* }
        }
    }

    /// The sibling's bound on the function that a call means checks the signature.
    pub(super) fn function(&mut self, path: &Path, function: &ItemFn) -> TokenStream {
        let signature = Signature { unsafety: None, ..function.sig.clone() };
        let is_promised = function.sig.unsafety.is_some();
        let Some(mut sibling) = self.sibling(&signature, &Default::default(), is_promised) else {
            return TokenStream::new();
        };
        let (rt, source) = (runtime(), sibling.source(&function.block, self.errors));
        let (generics, pointer, real) = (turbofish(&signature), pointer(&sibling), hidden("real"));
        let name = quote_spanned!(path.span()=> || {
            let #real = #path #generics;
            let _: #pointer = #real;
            ::core::any::type_name_of_val(&#real)
        });
        let body =
            quote!(#rt::std_function::<_, __Native, _, _>(#name, || #rt::callee_of(#source)));
        sibling.signature.ident = holder_of_stand_in(&signature.ident);
        sibling.free_function(&syn::parse_quote!(pub), &body).into_iter().collect()
    }
}
