//! What the CPU's copies of a body are told of its captures, for the optimiser's sake.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Ident, parse_quote};

use crate::names::{self, hidden, runtime};

#[derive(Default)]
pub struct Handles {
    /// Those that each task makes local.
    pub all: Vec<Ident>,
    /// Those of the indexed buffers that the body cannot write.
    pub inputs: Vec<Ident>,
    /// Those of the buffers that it assigns, each cell by one iteration.
    pub outputs: Vec<Ident>,
}

impl Handles {
    /// The launch's `Buffers`, and the statements by which a task goes through those.
    pub fn buffers(&self, rows: &Ident) -> [TokenStream; 2] {
        let (rt, Handles { all, inputs, outputs }) = (runtime(), self);
        let has_far = hidden("has_far");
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
            #(#in_release #[allow(unused)]
            let #inputs = unsafe { #rt::Handle::read_from(#inputs, #rows.starts.inputs.get(#nth_input)) };)*
            #(#in_release #[allow(unused)]
            let #claims = unsafe {
                #rt::Handle::claim_from(#claims, #rows.starts.claims.get(#nth_claim).filter(|_| #has_far))
            };)*
        };
        [buffers, for_task]
    }
}

/// The statement that reminds the optimiser of what the thread was told of far arrays.
pub fn recall() -> TokenStream {
    let (rt, has_far, settled) = (runtime(), hidden("has_far"), hidden("settled"));
    quote!(if #has_far { unsafe { #rt::recall(#settled) } })
}

/// A store to a buffer within a buffer, as in `rows[k][i]`, makes it forget. So if there is one, each
/// pass of each loop reminds it.
pub fn recall_after_nested_stores(body: &mut Block) {
    struct Loops;
    impl VisitMut for Loops {
        fn visit_item_mut(&mut self, _: &mut syn::Item) {}

        // A `team` loop's closure may run on another thread.
        fn visit_expr_closure_mut(&mut self, _: &mut syn::ExprClosure) {}

        fn visit_expr_for_loop_mut(&mut self, looped: &mut syn::ExprForLoop) {
            visit_mut::visit_expr_for_loop_mut(self, looped);
            remind(&mut looped.body);
        }
    }
    fn remind(block: &mut Block) {
        let recall = recall();
        block.stmts.insert(0, parse_quote!(#recall;));
    }
    if names::has_word(&*body, "Container") {
        Loops.visit_block_mut(body);
        remind(body);
    }
}
