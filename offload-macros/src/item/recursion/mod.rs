//! Has a recursive function count its active calls, so that on the CPU a loop meets the limit of depth
//! that it meets on a device.
//!
//! A macro sees one item at a time, so the calls of those that it has seen are kept by name. The last
//! function of a cycle then finds it. That is a guess, and nothing rests on it: lowering knows the true
//! cycles, and refuses one in which no function counts. A function that counts in vain is only slower.

mod calls;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use quote::ToTokens;
use syn::{Attribute, Block, DeriveInput, Generics, Signature, Stmt, parse_quote};

use self::calls::{Call, Callee};
use crate::clause;
use crate::names::{self, hidden, runtime};

/// The first statement of a function that counts, until its tree is made.
const MARK: &str = "__counts_calls";

/// What a function is associated with, as far as its item tells.
#[derive(Clone, Default)]
pub struct Owner {
    ty: Option<String>,
    of_trait: Option<String>,
    /// The type parameters of the `impl`.
    parameters: Vec<String>,
}

impl Owner {
    pub fn of_impl(item: &syn::ItemImpl) -> Owner {
        let parameters = type_parameters(&item.generics);
        let of_trait = item.trait_.as_ref().and_then(|(_, path, _)| path.segments.last());
        let is_named = |word: &syn::Ident| {
            names::is_capitalised(word) || names::is_primitive(&names::text(word))
        };
        let ty = names::find_word(item.self_ty.to_token_stream(), &is_named);
        Owner {
            ty: ty.map(|ty| names::text(&ty)).filter(|ty| !parameters.contains(ty)),
            of_trait: of_trait.map(|last| names::text(&last.ident)),
            parameters,
        }
    }

    pub fn of_trait(item: &syn::ItemTrait) -> Owner {
        seen().traits.insert(names::text(&item.ident));
        let (of_trait, parameters) = (names::text(&item.ident), type_parameters(&item.generics));
        Owner { ty: None, of_trait: Some(of_trait), parameters }
    }
}

fn type_parameters(generics: &Generics) -> Vec<String> {
    generics.type_params().map(|param| names::text(&param.ident)).collect()
}

struct Function {
    /// With `self`.
    arity: usize,
    /// `None` for a free function.
    owner: Option<Owner>,
    calls: Vec<Call>,
}

/// A function's name, and its number among those of that name.
type Id<'a> = (&'a str, usize);

#[derive(Default)]
struct Seen {
    functions: HashMap<String, Vec<Function>>,
    called: HashSet<String>,
    traits: HashSet<String>,
    /// The derived types that lead to trait objects.
    with_objects: HashSet<String>,
}

fn seen() -> MutexGuard<'static, Seen> {
    static SEEN: LazyLock<Mutex<Seen>> = LazyLock::new(Mutex::default);
    SEEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a chain of calls has been through.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Chain {
    /// A call that may be skipped, without which recursion cannot end.
    has_branch: bool,
    /// A call that may well be of a namesake.
    has_guess: bool,
    /// A call that is not on a part of `self`. No type is a part of itself.
    leaves_self: bool,
}

impl Seen {
    /// The numbers of the functions that a call may mean.
    fn callees(&self, caller: &Function, call: &Call) -> Vec<usize> {
        let namesakes = self.functions.get(&call.name).map_or(&[][..], Vec::as_slice);
        let own = caller.owner.as_ref().and_then(|owner| owner.ty.as_ref());
        let may_be = |callee: &Function| match (&call.callee, &callee.owner) {
            _ if call.arity.is_some_and(|arity| arity != callee.arity) => false,
            (Callee::Free, owner) => owner.is_none(),
            (Callee::InModule, owner) => owner.is_none() && !std::ptr::eq(caller, callee),
            (_, None) => false,
            (Callee::Of(name), Some(Owner { ty, of_trait, .. })) => {
                ty.as_ref().is_none_or(|ty| ty == name) || of_trait.as_ref() == Some(name)
            }
            (Callee::OfPart, Some(owner)) => owner.ty.is_none() || owner.ty.as_ref() != own,
            (Callee::OfObject, Some(owner)) => owner.of_trait.is_some(),
            (Callee::OfAny, Some(_)) => true,
        };
        let mut found = Vec::from_iter((0..namesakes.len()).filter(|&at| may_be(&namesakes[at])));
        // An inherent function hides a trait's.
        let is_inherent = |at: &usize| match (&call.callee, &namesakes[*at].owner) {
            (Callee::Of(name), Some(Owner { ty: Some(ty), of_trait: None, .. })) => ty == name,
            _ => false,
        };
        if found.iter().any(is_inherent) {
            found.retain(is_inherent);
        }
        found
    }

    fn is_in_a_cycle(&self, start: Id) -> bool {
        let (mut pending, mut reached) = (vec![(start, Chain::default())], HashSet::new());
        while let Some(((name, number), chain)) = pending.pop() {
            let caller = &self.functions[name][number];
            for call in &caller.calls {
                for number in self.callees(caller, call) {
                    let owner = self.functions[&call.name][number].owner.as_ref();
                    // A type may implement a trait many times.
                    let is_sure = matches!(call.callee, Callee::Free | Callee::Of(_))
                        && owner.is_none_or(|owner| owner.of_trait.is_none());
                    let chain = Chain {
                        has_branch: chain.has_branch || call.may_be_skipped,
                        has_guess: chain.has_guess || !is_sure,
                        leaves_self: chain.leaves_self || call.callee != Callee::OfPart,
                    };
                    let next = (&*call.name, number);
                    if next == start && chain.leaves_self && (chain.has_branch || !chain.has_guess)
                    {
                        return true;
                    }
                    pending.extend(reached.insert((next, chain)).then_some((next, chain)));
                }
            }
        }
        false
    }

    /// Another crate's function can call back only through a trait that is not this crate's.
    fn may_be_called_back(&self, function: &Function) -> bool {
        let of_trait = function.owner.as_ref().and_then(|owner| owner.of_trait.as_ref());
        let is_unseen = |call: &Call| call.hands_on_self && self.callees(function, call).is_empty();
        of_trait.is_some_and(|name| !self.traits.contains(name))
            && function.calls.iter().any(is_unseen)
    }
}

/// Adds a function to those that have been seen, and tells whether it seems to be recursive.
pub fn note_function(signature: &Signature, owner: Option<&Owner>, body: &Block) -> bool {
    let (mut seen, name) = (seen(), names::text(&signature.ident));
    let calls = calls::of(signature, owner, body, &seen.with_objects);
    seen.called.extend(calls.iter().map(|call| call.name.clone()));
    let function = Function { arity: signature.inputs.len(), owner: owner.cloned(), calls };
    let may_be_called_back = seen.may_be_called_back(&function);
    let namesakes = seen.functions.entry(name.clone()).or_default();
    namesakes.push(function);
    let number = namesakes.len() - 1;
    may_be_called_back || seen.called.contains(&name) && seen.is_in_a_cycle((&name, number))
}

pub fn note_type(input: &DeriveInput) {
    let mut seen = seen();
    let is_object =
        |word: &syn::Ident| word == "dyn" || seen.with_objects.contains(&names::text(word));
    if names::find_word(input.to_token_stream(), &is_object).is_some() {
        seen.with_objects.insert(names::text(&input.ident));
    }
}

/// Has the `native` body count its calls, and the tree of the `original` say so.
pub fn count_calls(signature: &Signature, native: &mut Block, original: &mut Block) {
    let (rt, call, name) = (runtime(), hidden("active_call"), names::text(&signature.ident));
    let counting = parse_quote! {
        let #call = {
            ::std::thread_local!(static ACTIVE: ::core::cell::Cell<usize> = const { ::core::cell::Cell::new(0) });
            #rt::ActiveCall::start(&ACTIVE, #name)
        };
    };
    native.stmts.insert(0, counting);
    mark(original);
}

fn mark(body: &mut Block) {
    let mark = quote::format_ident!("{MARK}");
    body.stmts.insert(0, parse_quote!(#mark!();));
}

/// Turns an `#[offload(recursive)]` into the mark.
pub fn mark_if_declared(attributes: &mut Vec<Attribute>, body: &mut Block) {
    let is_declaration = |attribute: &mut Attribute| {
        clause::is_offload(attribute)
            && attribute.parse_args::<syn::Ident>().is_ok_and(|word| word == "recursive")
    };
    if attributes.extract_if(.., is_declaration).count() > 0 {
        mark(body);
    }
}

/// Whether the body had the mark.
pub fn unmark(body: &mut Block) -> bool {
    let is_marked =
        matches!(body.stmts.first(), Some(Stmt::Macro(call)) if call.mac.path.is_ident(MARK));
    is_marked.then(|| body.stmts.remove(0)).is_some()
}
