//! `#[offload(fields(x: f32, y: f32))]` on a field, which describes its type from another crate.

use std::sync::{Mutex, PoisonError};

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Member, PathArguments, Token, Type};

use crate::names::{self, Runtime};
use crate::place::member_name;

/// The names of the types that this crate has described so far.
static DESCRIBED: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Whether a constructor of this name may make a type that is described and not derived.
pub fn may_be_described(name: &syn::Ident) -> bool {
    DESCRIBED.lock().unwrap_or_else(PoisonError::into_inner).iter().any(|known| name == known)
}

/// All the fields of a struct.
pub struct Fields(Punctuated<Field, Token![,]>);

struct Field {
    member: Member,
    ty: Type,
    /// Its own fields, if its type is another crate's too.
    fields: Option<Fields>,
}

impl Parse for Fields {
    fn parse(input: ParseStream) -> syn::Result<Fields> {
        input.parse_terminated(Field::parse, Token![,]).map(Fields)
    }
}

impl Parse for Field {
    fn parse(input: ParseStream) -> syn::Result<Field> {
        let (member, _, ty): (_, Token![:], _) = (input.parse()?, input.parse()?, input.parse()?);
        let mut fields = None;
        if input.peek(syn::token::Brace) {
            let inside;
            syn::braced!(inside in input);
            fields = Some(inside.parse()?);
        }
        Ok(Field { member, ty, fields })
    }
}

impl Fields {
    /// The way from `start` to each part that is `Offload` by itself, and its type.
    pub fn leaves(&self, start: &TokenStream) -> Vec<(TokenStream, &Type)> {
        let each = self.0.iter().flat_map(|Field { member, ty, fields }| {
            let path = quote!(#start.#member);
            fields.as_ref().map_or_else(|| vec![(path.clone(), ty)], |fields| fields.leaves(&path))
        });
        each.collect()
    }

    /// An expression for the shape of `ty`. It compiles only if `ty` is a struct with exactly these
    /// fields, all of them visible, of exactly these types.
    pub fn shape(&self, ty: &Type) -> TokenStream {
        let (span, rt) = (ty.span(), Runtime(ty.span()));
        let Type::Path(syn::TypePath { qself: None, path }) = ty else {
            let message = "`fields(..)` describes a struct; name its type by a path";
            return syn::Error::new_spanned(ty, message).into_compile_error();
        };
        let mut path = path.clone();
        path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
        let name = path.segments.last().map(|last| names::text(&last.ident));
        DESCRIBED.lock().unwrap_or_else(PoisonError::into_inner).extend(name.clone());
        let members = Vec::from_iter(self.0.iter().map(|field| &field.member));
        let parts = Vec::from_iter((0..members.len()).map(|at| format_ident!("__part{at}")));
        let types = self.0.iter().map(|field| &field.ty);
        let infos = self.0.iter().map(|Field { member, ty: part, fields }| {
            let shape = fields.as_ref().map_or(quote!(#rt::shape_of::<#part>()), |fields| fields.shape(part));
            let name = member_name(member);
            quote!(#rt::FieldInfo { name: #name, offset: ::core::mem::offset_of!(#ty, #member), shape: #shape, read_only: false })
        });
        quote_spanned!(span=> {
            let _ = |__value: &#ty| {
                let #path { #(#members: #parts),* } = __value;
                #(let #parts = ::core::ptr::from_ref(#parts); let _: *const #types = #parts;)*
            };
            #rt::Shape::of_foreign::<#ty>(#name, ::std::vec![#(#infos),*])
        })
    }
}

/// For a `repr(transparent)` struct around a described type, views of a slice of that type as one of it.
pub fn wrappers(input: &syn::DeriveInput, field: &syn::Field) -> Option<TokenStream> {
    let is_transparent = |attribute: &syn::Attribute| {
        attribute.path().is_ident("repr") && names::has_word(&attribute.meta, "transparent")
    };
    input.attrs.iter().any(is_transparent).then_some(())?;
    let (syn::Field { vis, ty, .. }, ident) = (field, &input.ident);
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    // SAFETY: the struct is transparent and has this one field, so the two types are laid out alike.
    Some(quote! {
        #[allow(dead_code)]
        impl #parameters #ident #arguments #bounds {
            /// The same cells, as a type that a loop can use.
            #vis fn wrap(cells: &[#ty]) -> &[Self] {
                unsafe { ::core::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) }
            }

            /// The same cells, as a type that a loop can use and write.
            #vis fn wrap_mut(cells: &mut [#ty]) -> &mut [Self] {
                unsafe { ::core::slice::from_raw_parts_mut(cells.as_mut_ptr().cast(), cells.len()) }
            }
        }
    })
}
