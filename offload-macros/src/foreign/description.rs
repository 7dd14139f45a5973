//! `struct other::Point<T> { x: T, y: T }`, the description of another crate's struct.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, Expr, Fields, Generics, Ident, LitStr, Path, Signature, Token, Type, Visibility,
    parse_quote,
};

use super::{Expansion, attribute, last_name, refuse_others};
use crate::names::{self, Runtime, runtime};
use crate::place::member_name;
use crate::sibling::{Origin, Sibling, quiet};

pub struct Description {
    pub unsafety: Option<Token![unsafe]>,
    path: Path,
    generics: Generics,
    /// The struct that has the fields, if the type's own are private.
    mirror: Option<Ident>,
    fields: Fields,
    /// The traits that go field by field.
    derives: Vec<Ident>,
    /// A function from a name that `Deref` gives to the position of that number.
    coordinates: Option<Expr>,
    /// `Deref` gives its first field.
    derefs: bool,
    /// The remedy for a capture, if the host's bytes are not described.
    device_only: Option<LitStr>,
}

/// A type of the same layout that is `Offload`, whether this one is or is described.
pub fn seen(ty: &Type) -> TokenStream {
    let rt = Runtime(ty.span());
    quote_spanned!(ty.span()=> <#ty as #rt::foreign::Seen<_>>::As)
}

impl Description {
    pub fn parse(
        input: ParseStream,
        attributes: Vec<Attribute>,
        unsafety: Option<Token![unsafe]>,
    ) -> syn::Result<Description> {
        refuse_others(&attributes, "derive coordinates deref device_only")?;
        let keyword: Token![struct] = input.parse()?;
        let (path, mut generics) = (Path::parse_mod_style(input)?, input.parse::<Generics>()?);
        let mirror = input.parse::<Option<Token![as]>>()?.map(|_| input.parse()).transpose()?;
        generics.where_clause = input.parse()?;
        let fields = match input.peek(syn::token::Brace) {
            true => Fields::Named(input.parse()?),
            false => (Fields::Unnamed(input.parse()?), input.parse::<Token![;]>()?).0,
        };
        let option = |name| attribute(&attributes, name);
        let list =
            |one: &Attribute| one.parse_args_with(Punctuated::<_, Token![,]>::parse_terminated);
        let derives = option("derive").map(list).transpose()?.into_iter().flatten().collect();
        let coordinates = option("coordinates").map(Attribute::parse_args).transpose()?;
        let device_only = option("device_only").map(Attribute::parse_args).transpose()?;
        let has_options = attributes.iter().any(|one| !one.path().is_ident("doc"));
        if unsafety.is_none() && (has_options || mirror.is_some()) {
            let message = "rustc cannot check this description; write `unsafe struct`";
            return Err(syn::Error::new(keyword.span, message));
        }
        if device_only.is_some() && mirror.is_none() {
            let message = "name the struct that has these fields, as in `as State { .. }`";
            return Err(syn::Error::new_spanned(path, message));
        }
        Ok(Description {
            unsafety,
            path,
            generics,
            mirror,
            fields,
            derives,
            coordinates,
            derefs: option("deref").is_some(),
            device_only,
        })
    }

    fn ty(&self) -> TokenStream {
        let (path, arguments) = (&self.path, self.generics.split_for_impl().1);
        quote!(#path #arguments)
    }

    /// With `Offload` on each parameter that a field holds a value of.
    fn bounded_generics(&self) -> Generics {
        let (rt, mut generics) = (runtime(), self.generics.clone());
        let held = self.fields.iter().filter(|field| !names::has_word(&field.ty, "PhantomData"));
        for name in self.generics.type_params().map(|param| &param.ident) {
            let is_alone = |field: &syn::Field| {
                names::has_word(&field.ty, &name.to_string())
                    && !names::spelled(&field.ty).contains(',')
            };
            if held.clone().any(is_alone) {
                generics.make_where_clause().predicates.push(parse_quote!(#name: #rt::Offload));
            }
        }
        generics
    }

    /// Compiles only if the type has exactly these fields, all of them visible; or has the mirror's size.
    fn check(&self) -> TokenStream {
        let (Description { path, fields, .. }, arguments) =
            (self, self.generics.split_for_impl().1);
        match &self.mirror {
            Some(_) if self.device_only.is_some() => TokenStream::new(),
            Some(mirror) => {
                let rt = Runtime(mirror.span());
                quote_spanned!(mirror.span()=> const { #rt::foreign::assert_fits::<Self, #mirror #arguments>() };)
            }
            None => {
                let part = |(at, field): (usize, &syn::Field)| {
                    format_ident!("__part{at}", span = field.ty.span())
                };
                let parts = Vec::from_iter(fields.iter().enumerate().map(part));
                let (members, types) = (fields.members(), fields.iter().map(|field| &field.ty));
                let pattern = quote_spanned!(fields.span()=> { #(#members: #parts),* });
                quote_spanned! {path.span()=>
                    let _ = |__value: &Self| {
                        let #path #pattern = __value;
                        #(let #parts = ::core::ptr::from_ref(#parts); let _: *const #types = #parts;)*
                    };
                }
            }
        }
    }

    /// The mirror is the same type on a device, so its functions have nothing to do there.
    fn mirror(&self, mirror: &Ident) -> TokenStream {
        let (rt, quiet, ty, generics) = (runtime(), quiet(), self.ty(), self.bounded_generics());
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let mut fields = self.fields.clone();
        fields.iter_mut().for_each(|field| field.vis = parse_quote!(pub));
        let definition = match fields {
            Fields::Named(_) => quote!(#bounds #fields),
            _ => quote!(#fields #bounds;),
        };
        let functions: [(Signature, _); 4] = [
            (parse_quote!(fn of(_: &#ty) -> &Self), "same"),
            (parse_quote!(fn of_mut(_: &mut #ty) -> &mut Self), "same"),
            (parse_quote!(fn build(self) -> #ty), "same"),
            (
                parse_quote!(fn downcast<Any>(_: &mut Any) -> ::core::option::Option<&mut Self>),
                "downcast",
            ),
        ];
        let functions = functions.map(|(signature, name)| {
            let sibling = Sibling::new(&signature, &generics);
            let header =
                sibling.method_header(&Visibility::Public(Default::default()), Origin::Inherent);
            quote! {
                pub #signature { #rt::foreign::only_in_stand_ins() }
                #header { #rt::library(|| #rt::foreign::of_mirror::<Self>(#name)) }
            }
        });
        let real = seen(&parse_quote!(#ty));
        quote! {
            #quiet #[repr(C)] pub struct #mirror #parameters #definition
            #quiet impl #parameters #mirror #arguments #bounds { #(#functions)* }
            #quiet impl #parameters #rt::Known for #mirror #arguments #bounds { type AsKnown = Self; }
            #quiet unsafe impl #parameters #rt::Offload for #mirror #arguments #bounds {
                const __PLAIN: bool = false;
                fn __describe() -> #rt::Shape { <#real as #rt::Offload>::__describe() }
            }
        }
    }
}

impl Expansion<'_> {
    /// The statement that tells lowering of the type's impls.
    fn impls(&mut self, described: &Description) -> TokenStream {
        const TRAITS: [&str; 6] =
            ["PartialEq", "PartialOrd", "Ord", "Clone", "Iterator", "Default"];
        let is_known =
            |name: &&Ident| TRAITS.iter().any(|known| *name == known) && *name != "Iterator";
        if let Some(other) = described.derives.iter().find(|name| !is_known(name)) {
            self.errors
                .add(other, "list only `PartialEq`, `PartialOrd`, `Ord`, `Clone` and `Default`");
        }
        let rt = runtime();
        let own =
            self.tag.as_ref().map_or(quote!(Self), |tag| quote!(#rt::foreign::Foreign<Self, #tag>));
        let copying = quote!((&#rt::find::<#own, #rt::op::Clone, #own>()));
        let impls = TRAITS.map(|name| {
            let op = format_ident!("{name}");
            let find = quote!((&#rt::find::<Self, #rt::op::#op, Self>()));
            match name {
                _ if described.derives.contains(&op) => quote!(#rt::Impl::Derived),
                "PartialEq" | "PartialOrd" => quote!(#find.overload().or(#find.stand_in())),
                "Clone" => quote!(#copying.copied()),
                _ => quote!(#rt::Impl::Unknown),
            }
        });
        quote!({ use #rt::lookup::*; #rt::declare::<Self>([#(#impls),*], #copying.is_copy()); })
    }

    pub(super) fn description(&mut self, described: &Description) -> TokenStream {
        let Description { path, mirror, fields, coordinates, derefs, device_only, .. } = described;
        let (rt, quiet, ty, generics) =
            (runtime(), quiet(), described.ty(), described.bounded_generics());
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let holder = mirror.as_ref().map_or(quote!(Self), |mirror| quote!(#mirror #arguments));
        let offsets =
            fields.members().map(|member| quote!(::core::mem::offset_of!(#holder, #member)));
        let (offsets, labels) =
            (Vec::from_iter(offsets), fields.members().map(|m| member_name(&m)));
        let types = Vec::from_iter(fields.iter().map(|field| seen(&field.ty)));
        let (name, check, impls) =
            (names::text(last_name(path)), described.check(), self.impls(described));
        let infos =
            quote!(::std::vec![#(#rt::FieldInfo::new::<#types>(#labels, #offsets, false)),*]);
        let is_copied = device_only.is_none();
        let shape = match is_copied {
            true => quote!(of_struct::<Self>(#name, #infos, &[])),
            false => quote!(of_device_only::<Self>(#name, #infos)),
        };
        // Only a type with a `Coordinates` impl lets the CPU write such a field without `DerefMut`.
        let has_coordinates_impl = coordinates.is_some() && self.tag.is_none();
        let has_mirror = mirror.is_some();
        let is_behind_deref = (has_mirror || coordinates.is_some()) && !has_coordinates_impl;
        let (coordinates, device_only) = (coordinates.iter(), device_only.iter());
        let members = quote! {
            const __PLAIN: bool = #is_copied #(&& <#types as #rt::Offload>::__PLAIN)*;
            const __INTERIOR: bool = false #(|| <#types as #rt::Offload>::__INTERIOR)*;

            #[inline]
            fn __describe() -> #rt::Shape {
                #check
                #impls
                #rt::foreign::declare_access::<Self>(#rt::foreign::Access {
                    is_behind_deref: #is_behind_deref,
                    has_mirror: #has_mirror,
                    derefs: #derefs,
                    #(coordinates: ::core::option::Option::Some(#coordinates),)*
                    #(device_only: ::core::option::Option::Some(#device_only),)*
                    ..::core::default::Default::default()
                });
                #rt::Shape::#shape
            }

            #[inline]
            unsafe fn __copy_relaxed(__from: *const Self, __to: *mut Self) {
                #(unsafe {
                    <#types as #rt::Offload>::__copy_relaxed(__from.byte_add(#offsets).cast(), __to.byte_add(#offsets).cast())
                };)*
            }
        };
        let mut output = mirror.as_ref().map(|name| described.mirror(name)).unwrap_or_default();
        if let Some(tag) = &self.tag {
            output.extend(quote!(#quiet unsafe impl #parameters #rt::foreign::Described<#tag> for #ty #bounds { #members }));
            return output;
        }
        let own = &described.generics.where_clause;
        output.extend(quote! {
            #quiet unsafe impl #parameters #rt::Offload for #ty #bounds { #members }
            #quiet impl #parameters #rt::Known for #ty #own { type AsKnown = Self; }
            #[diagnostic::do_not_recommend]
            #quiet impl #parameters #rt::Overload<#rt::op::From, Self> for #ty #own {
                fn __probe() -> #rt::Probe { #rt::Probe::Builtin }
            }
        });
        output.extend(has_coordinates_impl.then(|| quote! {
            unsafe impl #parameters #rt::Coordinates for #ty where Self: ::core::ops::Deref<Target: Sized> {
                type Named = <Self as ::core::ops::Deref>::Target;
            }
        }));
        output
    }
}
