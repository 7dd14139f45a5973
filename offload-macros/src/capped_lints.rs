//! Keeps the check for hidden methods where lints are capped, as in a crate from a registry or git.
//!
//! Only lints tell an inherent method from a trait's, and `--cap-lints` silences them all. So the
//! first macro to run in such a crate has rustc check it once more with them on, and reports what
//! that check says of hidden methods.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::shadow::HIDDEN_METHOD_REMEDY;
use crate::{Errors, flags};

/// Set for the second rustc, whose macros must not start a third.
const IS_SECOND_CHECK: &str = "__OFFLOAD_SECOND_CHECK";

/// The options that the second check replaces, or must do without to leave no files.
const REPLACED: [&str; 6] = ["--cap-lints", "--emit", "-o", "--error-format", "--json", "--color"];

pub fn check(errors: &mut Errors) {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    if IS_DONE.swap(true, Relaxed) || std::env::var_os(IS_SECOND_CHECK).is_some() {
        return;
    }
    // Its own tests have checked the runtime, and every user of a published one would wait.
    let is_runtime = std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "offload-runtime");
    let arguments = flags::arguments();
    let is_rustdoc = arguments.first().is_some_and(|program| program.contains("rustdoc"));
    let is_capped = arguments.iter().any(|argument| argument.starts_with("--cap-lints"));
    if is_runtime || is_rustdoc || !is_capped {
        return;
    }
    let problems = match second_check(&arguments[1..]) {
        Ok(messages) => messages.split("\n\n").filter_map(hidden_method).collect(),
        Err(error) => {
            BTreeSet::from([format!("cannot run rustc to look for hidden methods: {error}")])
        }
    };
    for problem in problems {
        errors.0.push(syn::Error::new(proc_macro2::Span::call_site(), problem));
    }
}

/// rustc's messages. If the crate has errors, the first rustc is about to report them itself.
fn second_check(arguments: &[String]) -> std::io::Result<String> {
    let (mut rustc, mut arguments) = (Command::new(std::env::current_exe()?), arguments.iter());
    while let Some(argument) = arguments.next() {
        let option = argument.split('=').next().unwrap_or_default();
        if !REPLACED.contains(&option) {
            rustc.arg(argument);
        } else if option == argument {
            arguments.next();
        }
    }
    rustc.args(["--cap-lints=warn", "-Wwarnings", "--emit=metadata=-", "--color=never"]);
    let output = rustc.env(IS_SECOND_CHECK, "1").stdout(Stdio::null()).output()?;
    Ok(String::from_utf8_lossy(&output.stderr).into_owned())
}

/// The position and the reason, if a message is about a hidden method.
fn hidden_method(message: &str) -> Option<String> {
    let after = |start| message.lines().filter_map(move |line| line.trim().strip_prefix(start));
    let reason = after("= note: ").find(|note| note.ends_with(HIDDEN_METHOD_REMEDY))?;
    Some(format!("at {}, {reason}", after("--> ").next()?))
}
