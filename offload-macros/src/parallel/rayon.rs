//! Advice for code that is still written for rayon.

use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident};

use crate::{names, place};

/// The method of `std` that one of rayon's stands for.
pub fn serial_name(name: &str) -> Option<&str> {
    let serial = name.strip_prefix("par_").filter(|rest| {
        names::is_among(
            "iter iter_mut chunks chunks_mut chunks_exact chunks_exact_mut windows",
            *rest,
        )
    });
    serial.or((name == "into_par_iter").then_some("into_iter"))
}

/// A parallel iterator in the header of a `for` has had its error, and rustc would add another.
pub fn make_headers_serial(block: &mut Block) {
    struct Headers(bool);
    impl VisitMut for Headers {
        fn visit_expr_for_loop_mut(&mut self, looped: &mut syn::ExprForLoop) {
            Headers(true).visit_expr_mut(&mut looped.expr);
            self.visit_block_mut(&mut looped.body);
        }

        fn visit_expr_method_call_mut(&mut self, call: &mut syn::ExprMethodCall) {
            if let Some(serial) = serial_name(&call.method.to_string()).filter(|_| self.0) {
                call.method = Ident::new(serial, call.method.span());
            }
            visit_mut::visit_expr_method_call_mut(self, call);
        }
    }
    Headers(false).visit_block_mut(block);
}

/// The loop to write for an iterator of `image` or `ndarray` that no header can have.
pub fn over_cells(method: &str, buffer: &Expr) -> Option<String> {
    let (buffer, iter) =
        (names::spelled(buffer), if method.ends_with("_mut") { "_mut" } else { "" });
    let the_loop = match method {
        "enumerate_pixels" | "enumerate_pixels_mut" | "pixels_mut" => format!(
            "take its bytes first, as in `let bytes: &{} [u8] = &{0} {buffer};`, and write `for (i, pixel) in \
             bytes.chunks_exact{iter}(channels).enumerate()`, where `x` is `i % width` and `y` is `i / width`. \
             Index the bytes of any other image too",
            iter.trim_start_matches('_')
        ),
        "indexed_iter" | "indexed_iter_mut" => format!(
            "write `for (i, cell) in {buffer}.iter{iter}().enumerate()`, where the row is `i / ncols` and \
             the column `i % ncols`"
        ),
        _ => return None,
    };
    Some(format!("a parallel loop cannot run over `{method}`; {}", the_loop.replace("& ", "&")))
}

/// What to write for a directive on a chain such as `x.par_iter_mut().for_each(|v| ..)`.
pub fn advice(chain: &Expr) -> Option<String> {
    let Expr::MethodCall(mut consumer) = place::bare(chain).clone() else { return None };
    let mut link = &mut *consumer.receiver;
    loop {
        let Expr::MethodCall(call) = link else { return None };
        if let Some(serial) = serial_name(&call.method.to_string()) {
            call.method = Ident::new(serial, call.method.span());
            break;
        }
        link = &mut call.receiver;
    }
    let header = names::spelled(&consumer.receiver).replace(". ", ".").replace(" .", ".");
    let the_loop = match (consumer.method.to_string().as_str(), consumer.args.first()) {
        ("for_each", Some(Expr::Closure(body))) => {
            format!("`#[offload] for {} in {header} {{ .. }}`", names::spelled(&body.inputs))
        }
        ("collect", _) => {
            format!(
                "`#[offload] for (cell, item) in out.iter_mut().zip({header}) {{ *cell = item; }}`"
            )
        }
        _ => format!(
            "`#[offload(reduction(+: total))] for item in {header} {{ total += item; }}`, or another reduction"
        ),
    };
    Some(format!("a directive goes on a `for` loop, not on a parallel iterator; write {the_loop}"))
}
