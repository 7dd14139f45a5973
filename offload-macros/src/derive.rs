//! `#[derive(Offload)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Member, Meta, Type, parse_quote};

use crate::names::{self, Runtime, runtime};
use crate::place::member_name;
use crate::{Errors, clause, foreign, forgotten};

struct Field<'a> {
    member: Member,
    ty: &'a Type,
    read_only: bool,
    skipped: bool,
    /// Its type is described in `foreign!`, or is made of one that is.
    is_foreign: bool,
}

impl Field<'_> {
    /// The type that describes it. Every mention is at the field's type, so that rustc reports a bad
    /// one once.
    fn seen(&self) -> TokenStream {
        if self.is_foreign { foreign::seen(self.ty) } else { self.ty.to_token_stream() }
    }

    fn as_offload(&self) -> TokenStream {
        let (rt, ty) = (Runtime(self.ty.span()), self.seen());
        quote_spanned!(self.ty.span()=> <#ty as #rt::Offload>)
    }

    fn info(&self, offset: TokenStream) -> TokenStream {
        let (span, ty, read_only) = (self.ty.span(), self.seen(), self.read_only);
        let (rt, name) = (Runtime(span), member_name(&self.member));
        // Its first mention gives the same error as those in the derive's other items.
        let offload = self.as_offload();
        quote_spanned!(span=> (#offload::__PLAIN, #rt::FieldInfo::new::<#ty>(#name, #offset, #read_only)).1)
    }
}

fn fields<'a>(fields: &'a Fields, errors: &mut Errors) -> Vec<Field<'a>> {
    let parse = |(field, member): (&'a syn::Field, Member)| {
        let mut parsed =
            Field { member, ty: &field.ty, read_only: false, skipped: false, is_foreign: false };
        for attribute in field.attrs.iter().filter(|attribute| clause::is_offload(attribute)) {
            let text = if let Meta::List(list) = &attribute.meta {
                list.tokens.to_string()
            } else {
                String::new()
            };
            match text.replace(' ', "").as_str() {
                "skip" => parsed.skipped = true,
                "map(to)" => parsed.read_only = true,
                "map(tofrom)" | "map(from)" => {}
                "foreign" => parsed.is_foreign = true,
                _ => errors
                    .add(attribute, "a field takes `#[offload(map(to))]`, `#[offload(skip)]` or `#[offload(foreign)]`"),
            }
        }
        parsed
    };
    fields.iter().zip(fields.members()).map(parse).collect()
}

pub fn expand(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    crate::item::recursion::note_type(input);
    let (rt, ident) = (runtime(), &input.ident);
    let variants: Vec<_> = match &input.data {
        Data::Struct(data) => vec![fields(&data.fields, errors)],
        Data::Enum(data) => data.variants.iter().map(|v| fields(&v.fields, errors)).collect(),
        Data::Union(_) => {
            errors.add(ident, "only a struct or an enum can be offloaded");
            return TokenStream::new();
        }
    };
    let is_packed = |attribute: &&syn::Attribute| matches!(&attribute.meta, Meta::List(list) if list.path.is_ident("repr") && list.tokens.to_string().contains("packed"));
    let packed = input.attrs.iter().find(is_packed);
    if let Some(packed) = packed {
        errors.add(packed, "a GPU cannot read unaligned fields; remove `packed`");
    }
    let (skipped, mut mapped): (Vec<_>, Vec<_>) =
        variants.iter().flatten().partition(|field| field.skipped);
    let own = mapped.iter().filter(|field| !field.is_foreign);
    let known_errors = errors.0.len();
    let has_failed =
        forgotten::check_fields(input, &Vec::from_iter(own.map(|field| field.ty)), errors);
    mapped.retain(|_| !has_failed);
    let body = match &input.data {
        _ if has_failed => structure(input, &[], &[]),
        // A tag, of which there is no value to describe.
        Data::Enum(data) if data.variants.is_empty() => structure(input, &[], &[]),
        Data::Enum(data) => {
            for field in &skipped {
                errors.add(
                    field.ty,
                    "a field of an enum cannot be skipped; wrap it in a struct and skip it there",
                );
            }
            if !skipped.is_empty() {
                return TokenStream::new();
            }
            enumeration(input, data, &variants)
        }
        _ => structure(input, &mapped, &skipped),
    };
    let mut generics = input.generics.clone();
    // A parameter that only skipped fields or `PhantomData` mention needs no bound.
    let words: Vec<_> = mapped
        .iter()
        .map(|field| names::spelled(field.ty))
        .filter(|ty| !ty.contains("PhantomData"))
        .collect();
    let is_used = |name: &str| {
        words
            .iter()
            .any(|ty| ty.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name))
    };
    for param in input
        .generics
        .type_params()
        .map(|param| &param.ident)
        .filter(|name| is_used(&name.to_string()))
    {
        generics.make_where_clause().predicates.push(parse_quote!(#param: #rt::Offload));
    }
    // These impls are found through the type, which so has to have what their code needs.
    let twins = crate::bounds::host_bounds(&input.generics);
    let is_written = |name| forgotten::mentions(&format!("{name} for {ident}"));
    if !twins.is_empty() && ["Iterator", "PartialEq", "Ord"].into_iter().any(is_written) {
        generics.make_where_clause().predicates.extend(twins);
    }
    // These need more of their parameter than `Offload`.
    for ty in mapped
        .iter()
        .filter(|field| !field.is_foreign)
        .map(|field| field.ty)
        .filter(|_| input.generics.type_params().next().is_some())
    {
        if ["Tally", "::"].iter().any(|word| names::spelled(ty).contains(word)) {
            generics.make_where_clause().predicates.push(parse_quote!(#ty: #rt::Offload));
        }
    }
    let (parameters, arguments, plain_bounds) = input.generics.split_for_impl();
    let (bounds, is_whole) = (&generics.where_clause, skipped.is_empty());
    let offloads: Vec<_> = mapped.iter().map(|field| field.as_offload()).collect();
    let kept = skipped.iter().map(|Field { ty, .. }| quote!(<#rt::Skipped<#ty>>));
    let kept: Vec<_> = kept.collect();
    let is_struct = matches!(input.data, Data::Struct(_));
    let far = quote! {
        #rt::stays_in_place(<Self as #rt::Offload>::__INTERIOR && !<Self as #rt::Offload>::__COPIES_BY_FIELDS, ::core::mem::size_of::<Self>())
            #(|| #offloads::__FAR)*
    };
    // Through a `Vec` a type may contain itself, and rustc would overflow on these bounds.
    let is_inline =
        !mapped.iter().any(|field| names::has_word(field.ty, &format!("Vec Self {ident}")));
    let numbers = (is_struct && is_whole && packed.is_none() && is_inline && !has_failed)
        .then(|| numbers(input, &mapped));
    let unmarked = forgotten::siblings_of_unmarked(input);
    let backstop = errors.backstop_after(known_errors);
    // An enum does not ask its fields, which through a `Box` may lead back to it.
    let far = if is_struct { far } else { quote!(true) };
    quote! {
        #backstop
        #numbers
        #unmarked

        #[automatically_derived]
        impl #parameters #rt::Known for #ident #arguments #plain_bounds {
            type AsKnown = Self;
        }

        #[automatically_derived]
        impl #parameters #rt::UsersType for #ident #arguments #plain_bounds {}

        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #parameters #rt::Overload<#rt::op::From, Self> for #ident #arguments #plain_bounds {
            fn __probe() -> #rt::Probe {
                #rt::Probe::Builtin
            }
        }

        #[automatically_derived]
        unsafe impl #parameters #rt::Offload for #ident #arguments #bounds {
            const __PLAIN: bool = #is_whole #(&& #offloads::__PLAIN)*;
            const __INTERIOR: bool = {
                #[allow(unused_imports)]
                use #rt::AnySkipped as _;
                false #(|| #offloads::__INTERIOR)* #(|| !(#kept::__IS_COPY || #kept::__IS_HEADER))*
            };
            const __FAR: bool = !<Self as #rt::Offload>::__PLAIN && (#far);
            #body
        }
    }
}

/// Lets a reduction work field by field. The bounds are higher-ranked, since a plain one that does not
/// hold would be an error.
fn numbers(input: &DeriveInput, fields: &[&Field]) -> TokenStream {
    let (rt, ident, mut generics) = (runtime(), &input.ident, input.generics.clone());
    let (numbers, op) = (quote!(#rt::partials::Numbers), quote!(#rt::partials::BinaryOp));
    let field = quote!(#rt::NumbersInField);
    let members = Vec::from_iter(fields.iter().map(|field| &field.member));
    let types = Vec::from_iter(fields.iter().map(|field| field.ty));
    for ty in &types {
        generics.make_where_clause().predicates.push(parse_quote!(for<'__any> #ty: #field<'__any>));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        #[allow(private_bounds)]
        impl #parameters #numbers for #ident #arguments #bounds {
            const HAS_FLOATS: bool = false #(|| <#types as #field>::HAS_FLOATS)*;

            #[inline]
            fn starting(&self, __op: #op) -> Self {
                Self { #(#members: #field::starting(&self.#members, __op)),* }
            }

            #[inline]
            fn merge(&mut self, __op: #op, __other: &Self) {
                #(#field::merge(&mut self.#members, __op, &__other.#members);)*
            }
        }
    }
}

/// `constructor` is a call of one of `Shape`'s.
fn describe(input: &DeriveInput, constructor: TokenStream) -> TokenStream {
    let (rt, impls) = (runtime(), crate::item::standard::declaration(input));
    quote!(fn __describe() -> #rt::Shape { #impls #rt::Shape::#constructor })
}

fn structure(input: &DeriveInput, mapped: &[&Field], skipped: &[&Field]) -> TokenStream {
    let name = names::text(&input.ident);
    let members: Vec<_> = mapped.iter().map(|field| &field.member).collect();
    let infos = mapped
        .iter()
        .zip(&members)
        .map(|(field, member)| field.info(quote!(::core::mem::offset_of!(Self, #member))));
    let offloads = Vec::from_iter(mapped.iter().map(|field| field.as_offload()));
    let rt = runtime();
    let skipped = skipped.iter().map(|field| member_name(&field.member));
    let describe = describe(
        input,
        quote!(of_struct::<Self>(#name, ::std::vec![#(#infos),*], &[#(#skipped),*])),
    );
    quote! {
        #describe

        const __COPIES_BY_FIELDS: bool = true #(&& (!#offloads::__INTERIOR || #offloads::__COPIES_BY_FIELDS))*;

        #[inline(always)]
        unsafe fn __copy_fields(__from: *const Self, __to: *mut u8) {
            #(unsafe { #offloads::__copy_field(__from.cast(), __to, ::core::mem::offset_of!(Self, #members)) };)*
        }

        #[inline(always)]
        unsafe fn __settle(__this: *mut Self, __rooms: #rt::Rooms<'_>, __settled: #rt::Settled) {
            #(unsafe { #offloads::__settle((&raw mut (*__this).#members).cast(), (__rooms.0, __rooms.1), __settled) };)*
        }

        #[inline]
        unsafe fn __copy_relaxed(__from: *const Self, __to: *mut Self) {
            #(unsafe { #offloads::__copy_relaxed((&raw const (*__from).#members).cast(), (&raw mut (*__to).#members).cast()) };)*
        }
    }
}

fn enumeration(input: &DeriveInput, data: &syn::DataEnum, variants: &[Vec<Field>]) -> TokenStream {
    let name = names::text(&input.ident);
    let mut slots = 0usize..;
    let is_castable = data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit));
    let (mut infos, mut inspections, mut builds) = (Vec::new(), Vec::new(), Vec::new());
    let mut discriminant = quote!(-1);
    for (number, (variant, fields)) in data.variants.iter().zip(variants).enumerate() {
        let (ident, label) = (&variant.ident, names::text(&variant.ident));
        let members: Vec<_> = fields.iter().map(|field| &field.member).collect();
        let types = fields.iter().map(|field| field.ty);
        let slots: Vec<_> = slots.by_ref().take(fields.len()).collect();
        let bindings: Vec<_> = slots.iter().map(|slot| format_ident!("__field{slot}")).collect();
        discriminant = match &variant.discriminant {
            _ if is_castable => quote!(Self::#ident as i128),
            Some((_, value)) => quote!((#value) as i128),
            None => quote!(#discriminant + 1),
        };
        let field_infos = fields.iter().map(|field| field.info(quote!(0)));
        infos.push(quote!((#label, #discriminant, ::std::vec![#(#field_infos),*])));
        inspections.push(quote! {
            Self::#ident { #(#members: #bindings),* } => {
                #(__fields[#slots] = ::core::ptr::from_ref(#bindings).cast();)*
                #number
            }
        });
        builds.push(quote!(#number => Self::#ident { #(#members: __fields[#slots].cast::<#types>().read_unaligned()),* }));
    }
    describe(
        input,
        quote! {
            of_enum::<Self>(
                #name,
                ::std::vec![#(#infos),*],
                |__value, __fields| match unsafe { &*__value.cast::<Self>() } { #(#inspections)* },
                |__variant, __fields, __to| unsafe {
                    __to.cast::<Self>().write_unaligned(match __variant { #(#builds,)* _ => ::core::unreachable!() })
                },
            )
        },
    )
}
