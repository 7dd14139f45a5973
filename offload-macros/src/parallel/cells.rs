//! Reductions into one cell, as in `reduction(+: stages[k])`. The rest of the buffer stays in use,
//! and only the indices tell whether another place is that cell, so they are compared at run time.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, Ident, Member, parse_quote};

use super::partials::Partial;
use crate::names::{self, hidden, runtime};
use crate::place::{self, FieldPath, bare};
use crate::region;

enum Step<'e> {
    Field(&'e Member),
    Index(&'e Expr),
}

/// The fields and indices of a place, from its variable on.
fn steps(place: &Expr) -> Vec<Step<'_>> {
    let mut before = place::base(place).map(steps).unwrap_or_default();
    match bare(place) {
        Expr::Field(field) => before.push(Step::Field(&field.member)),
        Expr::Index(cell) => before.push(Step::Index(&cell.index)),
        _ => {}
    }
    before
}

pub enum Meeting {
    Never,
    /// If this many leading indices are equal.
    If(usize),
    /// One holds the other, or may by a range.
    Surely,
}

/// Whether two places overlap.
pub fn meeting(one: &Expr, other: &Expr) -> Meeting {
    if place::root(one) != place::root(other) {
        return Meeting::Never;
    }
    let (mut indices, mut has_range) = (0, false);
    for pair in steps(one).into_iter().zip(steps(other)) {
        match pair {
            (Step::Field(a), Step::Field(b)) if a == b => {}
            (Step::Index(a), Step::Index(b)) => {
                indices += 1;
                has_range |= [a, b].iter().any(|index| matches!(bare(index), Expr::Range(_)));
            }
            _ => return Meeting::Never,
        }
    }
    if indices == 0 || has_range { Meeting::Surely } else { Meeting::If(indices) }
}

fn refusal(differ: TokenStream, message: String, at: &Expr) -> TokenStream {
    let message = message.replace('{', "{{").replace('}', "}}");
    quote_spanned!(place::start(at)=> ::core::assert!(#differ, #message);)
}

/// Makes a place of the body panic if its first `count` indices are those of a reduced cell.
pub fn keep_off(place: &mut Expr, cell: &Partial, count: usize) {
    let (name, other, at) = (names::spelled(&cell.place), hidden("other"), place.clone());
    let mut earlier = Vec::new();
    place::each_index(place, &mut |index| {
        if earlier.len() + 1 == count {
            let (last, positions) = (&cell.positions[count - 1], &cell.positions[..count - 1]);
            let check = refusal(
                quote!(#other != #last #(|| (#earlier) != #positions)*),
                format!(
                    "each thread has its own `{name}`, but this is the original; spell it `{name}`"
                ),
                &at,
            );
            *index = parse_quote!({ let #other = #index; #check #other });
        }
        earlier.push(index.clone());
    });
}

/// A statement that panics if the first `count` indices of two reduced cells are equal.
pub fn keep_apart(one: &Partial, other: &Partial, count: usize) -> TokenStream {
    let [ours, theirs]: [&[Ident]; 2] = [one, other].map(|cell| &cell.positions[..count]);
    let [first, second] = [one, other].map(|cell| names::spelled(&cell.place));
    let message =
        format!("`{first}` and `{second}` are the same cell, so only one clause can list it");
    refusal(quote!(#(#ours != #theirs)||*), message, &other.place)
}

/// Statements that set a partial's `pointer` and `buffer`. The host lends `place` after `before`. But
/// if that is a cell of a built-in buffer which `may_stay` on a device, only its address is taken.
pub fn lend(partial: &Partial, place: &Expr, before: TokenStream, may_stay: bool) -> TokenStream {
    let (rt, Partial { pointer, buffer, .. }, lent) = (runtime(), partial, region::lend(place));
    let on_host = quote!({ #before (#lent, ::core::option::Option::None::<#rt::BufferOfCell>) });
    let value = match (bare(place), &partial.positions[..]) {
        (Expr::Index(cell), [position])
            if may_stay && partial.operator.is_some() && FieldPath::of(&cell.expr).is_some() =>
        {
            let (cells, find) = (&cell.expr, Ident::new("__find_cell", place::start(place)));
            let mut address = quote!(&raw const #cells);
            if matches!(bare(cells), Expr::Field(_)) {
                let (lent, name) = (region::lend(cells), names::spelled(cells));
                address = quote!(#rt::agreed(#lent, #address, #name));
            }
            quote! {
                match unsafe { (&#rt::CellAt(#address, &#position)).#find() } {
                    ::core::option::Option::None => #on_host,
                    ::core::option::Option::Some(#buffer) => unsafe { #buffer.lend() },
                }
            }
        }
        _ => on_host,
    };
    quote!(let (#pointer, #buffer) = #value;)
}
