//! `foreign!`: descriptions of another crate's types, and stand-ins for its functions.
//!
//! `macro_support/foreign/README.md` in the runtime says how a shadow finds them.

mod description;
mod functions;
mod operators;

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Generics, Ident, ImplItem, ItemFn, ItemImpl, Path, Signature, Token, Type};

use self::description::Description;
pub use self::description::seen;
use crate::names::{self, runtime};
use crate::sibling::{Sibling, StandIn, quiet};
use crate::{Errors, bounds};

enum Item {
    Type(Description),
    Impl(ItemImpl),
    /// With the path of the function that it stands for.
    Function(Path, ItemFn),
}

struct Input {
    /// The orphan rule allows this only to the crate of `Offload`, and to that of the types.
    implements_offload: bool,
    items: Vec<Item>,
}

impl Parse for Input {
    fn parse(input: ParseStream) -> syn::Result<Input> {
        let options = input.call(Attribute::parse_inner)?;
        refuse_others(&options, "implement_offload")?;
        let mut items = Vec::new();
        while !input.is_empty() {
            items.push(input.parse()?);
        }
        Ok(Input { implements_offload: !options.is_empty(), items })
    }
}

impl Parse for Item {
    fn parse(input: ParseStream) -> syn::Result<Item> {
        let attrs = input.call(Attribute::parse_outer)?;
        let unsafety: Option<Token![unsafe]> = input.parse()?;
        let next = input.lookahead1();
        if next.peek(Token![struct]) {
            return Description::parse(input, attrs, unsafety).map(Item::Type);
        }
        if next.peek(Token![impl]) {
            refuse_others(&attrs, "bound")?;
            return Ok(Item::Impl(ItemImpl { attrs, unsafety, ..input.parse()? }));
        }
        if !next.peek(Token![fn]) {
            return Err(next.error());
        }
        refuse_others(&attrs, "")?;
        let (keyword, path): (Token![fn], _) = (input.parse()?, Path::parse_mod_style(input)?);
        let name = last_name(&path);
        let mut function = quote!(#keyword #name);
        loop {
            let token: TokenTree = input.parse()?;
            token.to_tokens(&mut function);
            if matches!(token, TokenTree::Group(body) if body.delimiter() == Delimiter::Brace) {
                let mut function: ItemFn = syn::parse2(function)?;
                function.sig.unsafety = unsafety;
                return Ok(Item::Function(path, function));
            }
        }
    }
}

/// Refuses an attribute that is neither a comment nor in the list, as it would have no effect.
fn refuse_others(attributes: &[Attribute], known: &str) -> syn::Result<()> {
    let is_known = |name: &Ident| name == "doc" || names::is_among(known, name);
    match attributes.iter().find(|one| !one.path().get_ident().is_some_and(is_known)) {
        Some(other) => Err(syn::Error::new_spanned(other, "this attribute has no meaning here")),
        None => Ok(()),
    }
}

fn attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| attribute.path().is_ident(name))
}

fn last_name(path: &Path) -> &Ident {
    &path.segments.last().expect("a path has a segment").ident
}

/// A name that no other item has, in whichever modules are imported together.
fn unique(prefix: &str, item: impl ToTokens) -> Ident {
    let mut hasher = DefaultHasher::new();
    item.into_token_stream().to_string().hash(&mut hasher);
    format_ident!("__{prefix}{:x}", hasher.finish())
}

struct Expansion<'a> {
    /// A type of the user's crate. An impl that names it is no orphan.
    tag: Option<Ident>,
    errors: &'a mut Errors,
}

pub fn expand(tokens: TokenStream, errors: &mut Errors) -> TokenStream {
    let Some(Input { implements_offload, mut items }) = errors.keep(syn::parse2(tokens.clone()))
    else {
        return TokenStream::new();
    };
    let (rt, quiet) = (runtime(), quiet());
    let tag = (!implements_offload).then(|| unique("Tag", tokens));
    let mut output = TokenStream::from_iter(
        tag.iter()
            .map(|tag| quote!(#quiet pub enum #tag {} #quiet pub use #rt::foreign::scope::*;)),
    );
    for item in &mut items {
        if let Item::Impl(block) = item {
            spell_out_associated_types(block, errors);
        }
    }
    let blocks = items.iter().filter_map(|item| match item {
        Item::Impl(block) => Some(block),
        _ => None,
    });
    let (blocks, mut expansion) = (Vec::from_iter(blocks), Expansion { tag, errors });
    let mut promise = None;
    for item in &items {
        let (unsafety, expanded) = match item {
            Item::Type(described) => (described.unsafety, expansion.description(described)),
            Item::Impl(block) => {
                let operator = expansion.operator(block, &blocks);
                (block.unsafety, operator.unwrap_or_else(|| expansion.methods(block)))
            }
            Item::Function(path, item) => (item.sig.unsafety, expansion.function(path, item)),
        };
        promise = promise.or(unsafety);
        output.extend(expanded);
    }
    // In the user's own span, where `forbid(unsafe_code)` sees it.
    output.extend(promise.map(|keyword| {
        quote_spanned! {keyword.span=>
            #[allow(clippy::undocumented_unsafe_blocks)]
            const _: () = unsafe { #rt::foreign::promise() };
        }
    }));
    output
}

/// The code of a stand-in is not in an impl of the trait, where `Self::Output` would have a meaning.
fn spell_out_associated_types(block: &mut ItemImpl, errors: &mut Errors) {
    let mut types = Replace(Vec::new());
    let known = if block.unsafety.is_some() { "own_result" } else { "" };
    block.items.retain(|member| {
        match member {
            ImplItem::Fn(method) => {
                return errors.keep(refuse_others(&method.attrs, known)).is_some();
            }
            ImplItem::Type(one) => types.0.push((format!("Self::{}", one.ident), one.ty.clone())),
            other => errors.add(other, "list only functions; a constant needs no stand-in"),
        }
        false
    });
    types.visit_item_impl_mut(block);
}

/// Replaces each type that is spelled so by another.
struct Replace(Vec<(String, Type)>);

impl VisitMut for Replace {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if !self.0.is_empty() {
            let spelled = names::spelled(&*ty);
            if let Some((_, meant)) = self.0.iter().find(|(name, _)| *name == spelled) {
                *ty = meant.clone();
            }
        }
    }
}

fn with_device_bounds(generics: &Generics) -> Generics {
    let mut bounded = generics.clone();
    bounded.make_where_clause().predicates.extend(bounds::device_bounds(generics));
    bounded
}

impl Expansion<'_> {
    fn sibling(
        &mut self,
        signature: &Signature,
        outer: &Generics,
        is_promised: bool,
    ) -> Option<Sibling> {
        if let Some((at, what)) = Sibling::obstacle(signature) {
            self.errors.add(at, format!("a stand-in cannot be {what}"));
            return None;
        }
        let mut sibling = Sibling::new(signature, outer).with_device_bounds(Vec::new());
        sibling.stand_in = Some(if is_promised { StandIn::Promised } else { StandIn::Unknown });
        Some(sibling)
    }
}

/// The name of the type on which the sibling of another crate's free function hangs.
pub fn holder_of_stand_in(function: &Ident) -> Ident {
    Ident::new(&format!("__stand_in_for_{}", names::text(function)), function.span())
}
