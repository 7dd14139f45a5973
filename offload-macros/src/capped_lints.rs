//! Keeps the check for hidden methods where lints are capped, as in a crate from a registry or git.
//!
//! Only lints tell an inherent method from a trait's, and `--cap-lints` silences them all. So the
//! first macro to run in such a crate has rustc check it once more with them on, and reports what
//! that check says of hidden methods.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::shadow::HIDDEN_METHOD_REMEDY;
use crate::{Errors, flags, second_check};

pub fn check(errors: &mut Errors) {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    if IS_DONE.swap(true, Relaxed) || !flags::are_lints_capped() || !second_check::is_possible() {
        return;
    }
    let problems =
        match second_check::run("lints", &["--cap-lints=warn", "-Wwarnings", "--color=never"]) {
            Ok(messages) => messages.split("\n\n").filter_map(hidden_method).collect(),
            Err(error) => {
                BTreeSet::from([format!("cannot run rustc to look for hidden methods: {error}")])
            }
        };
    for problem in problems {
        errors.0.push(syn::Error::new(proc_macro2::Span::call_site(), problem));
    }
}

/// The position and the reason, if a message is about a hidden method.
fn hidden_method(message: &str) -> Option<String> {
    let after = |start| message.lines().filter_map(move |line| line.trim().strip_prefix(start));
    let reason = after("= note: ").find(|note| note.ends_with(HIDDEN_METHOD_REMEDY))?;
    Some(format!("at {}, {reason}", after("--> ").next()?))
}
