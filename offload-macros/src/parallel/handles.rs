//! What the CPU's copies of a body are told of its captures, for the optimiser's sake.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, parse_quote};

use crate::names::{hidden, runtime};

#[derive(Default)]
pub struct Handles {
    /// Those that each task makes local.
    pub all: Vec<Ident>,
    /// Those of the indexed buffers that the body cannot write.
    pub inputs: Vec<Ident>,
    /// Those of the buffers that it assigns, each cell by one iteration.
    pub outputs: Vec<Ident>,
    /// It indexes a cell of one of those again, as in `rows[k][i]`.
    pub has_nested: bool,
}

impl Handles {
    /// The launch's `Buffers`, and the statements by which a task goes through those.
    pub fn buffers(&self, rows: &Ident) -> [TokenStream; 2] {
        let (rt, Handles { all, inputs, outputs, .. }) = (runtime(), self);
        let [has_far, hides_buffers, is_claimed] =
            ["has_far", "hides_buffers", "is_claimed"].map(hidden);
        let is_any_far = quote!(false #(|| #rt::Handle::is_far(&#all))*);
        let claims = [&outputs[..], inputs].concat();
        let (nth_input, nth_claim) = (0..inputs.len(), 0..claims.len());
        let in_release = quote!(#[cfg(not(debug_assertions))]);
        let buffers = quote!(#rt::Buffers {
            inputs: &[#(#in_release #rt::Handle::input(&#inputs)),*],
            claims: &[#(#in_release #rt::Handle::claim(&#claims)),*],
            has_far: #is_any_far,
        });
        let for_task = quote! {
            let #has_far = #is_any_far;
            #in_release
            let #hides_buffers = false #(|| #rt::Handle::hides_buffers(&#all))*;
            #(#in_release #[allow(unused)]
            let #inputs = unsafe { #rt::Handle::read_from(#inputs, #rows.starts.inputs.get(#nth_input)) };)*
            #(#in_release #[allow(unused)]
            let #claims = unsafe {
                let #is_claimed = #has_far || #hides_buffers && #rt::Handle::has_numbers(&#claims);
                #rt::Handle::claim_from(#claims, #rows.starts.claims.get(#nth_claim).filter(|_| #is_claimed))
            };)*
        };
        [buffers, for_task]
    }
}

/// The statements that go before a loop and at the start of its body; see the runtime's `Reminder`.
pub fn reminder(has_nested: bool) -> [TokenStream; 2] {
    let (rt, [reminder, has_far, settled]) =
        (runtime(), ["reminder", "has_far", "settled"].map(hidden));
    [
        quote!(let mut #reminder = unsafe { #rt::Reminder::new(#has_far, #has_nested, #settled) };),
        quote!(#reminder.begin_pass();),
    ]
}

/// Gives each loop of a body a reminder.
pub fn remind_inner_loops(body: &mut Block) {
    struct Loops;
    impl VisitMut for Loops {
        fn visit_item_mut(&mut self, _: &mut syn::Item) {}

        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            // A `team` loop's closure may run on another thread.
            if !matches!(expr, Expr::Closure(_)) {
                visit_mut::visit_expr_mut(self, expr);
            }
            if let Expr::ForLoop(looped) = expr {
                let [before, first] = reminder(true);
                looped.body.stmts.insert(0, parse_quote!(#first));
                *expr = parse_quote!({ #before #expr });
            }
        }
    }
    Loops.visit_block_mut(body);
}
