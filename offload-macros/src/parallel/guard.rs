//! What stands for a written buffer in borrow checking. It has a part for each field of a cell that
//! the body names, so that `&mut p[i].x` and `&p[i].v` can live together, as they can in a slice.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, Member};

use crate::names::runtime;
use crate::place;

#[derive(Default)]
pub struct Guard(Vec<(Member, Guard)>);

impl Guard {
    /// The projection to the part that an indexed place borrows.
    pub fn part_for(&mut self, place: &Expr) -> TokenStream {
        let (mut guard, mut projection) = (self, TokenStream::new());
        for field in fields_of_cell(place) {
            let known = guard.0.iter().position(|(member, _)| member == field);
            let position = known.unwrap_or_else(|| {
                guard.0.push((field.clone(), Guard::default()));
                guard.0.len() - 1
            });
            let part = syn::Index::from(position);
            projection.extend(quote!(.parts.#part));
            guard = &mut guard.0[position].1;
        }
        projection
    }
}

/// The fields that directly follow the first index. Past another index, the `Index` may be the user's.
fn fields_of_cell(mut place: &Expr) -> Vec<&Member> {
    let mut fields = Vec::new();
    while let Some(base) = place::base(place).filter(|base| place::is_indexed(base)) {
        match place::bare(place) {
            Expr::Field(field) => fields.insert(0, &field.member),
            _ => fields.clear(),
        }
        place = base;
    }
    fields
}

impl ToTokens for Guard {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (rt, parts) = (runtime(), self.0.iter().map(|(_, part)| part));
        tokens.extend(quote!(#rt::Guard { parts: (#(#parts,)*) }));
    }
}
