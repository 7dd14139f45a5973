//! Advice for code that is still written for rayon.

use syn::{Expr, Ident};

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
