//! Has rustc check this crate once more, to learn what a macro cannot see.

use std::process::{Command, Stdio};

use crate::flags;

/// Set for the second rustc, whose macros must not start a third.
const PURPOSE: &str = "__OFFLOAD_SECOND_CHECK";

/// The options that the second check replaces, or must do without to leave no files.
const REPLACED: [&str; 6] = ["--cap-lints", "--emit", "-o", "--error-format", "--json", "--color"];

/// Why this rustc runs, if it is the second.
pub fn purpose() -> Option<String> {
    std::env::var(PURPOSE).ok()
}

pub fn is_possible() -> bool {
    // Its own tests have checked the runtime, and every user of a published one would wait.
    let is_runtime = std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "offload-runtime");
    let is_rustdoc = flags::arguments().first().is_some_and(|program| program.contains("rustdoc"));
    purpose().is_none() && !is_runtime && !is_rustdoc && !flags::is_editor()
}

/// rustc's messages. If the crate has errors, the first rustc is about to report them itself.
pub fn run(purpose: &str, options: &[&str]) -> std::io::Result<String> {
    let mut rustc = Command::new(std::env::current_exe()?);
    let mut arguments = flags::arguments().into_iter().skip(1).peekable();
    let is_cache = |option: &String| option.trim_start_matches("-C").starts_with("incremental=");
    while let Some(argument) = arguments.next() {
        let option = argument.split('=').next().unwrap_or_default();
        if is_cache(&argument) || argument == "-C" && arguments.next_if(is_cache).is_some() {
            continue;
        }
        if !REPLACED.contains(&option) {
            rustc.arg(argument);
        } else if option == argument {
            arguments.next();
        }
    }
    rustc.args(options).args(["--emit=metadata=-", "--color=never"]);
    let output = rustc.env(PURPOSE, purpose).stdout(Stdio::null()).output()?;
    Ok(String::from_utf8_lossy(&output.stderr).into_owned())
}
