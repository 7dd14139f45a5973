//! Has rustc check this crate once more, to learn what a macro cannot see.

#![allow(clippy::question_mark, reason = "in what `DeJson` derives")]

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use nanoserde::DeJson;
use proc_macro2::{Span, TokenStream};

use crate::{flags, names};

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

/// Whether a check may run whose only use is to improve errors.
pub fn may_improve_errors() -> bool {
    static MAY: LazyLock<bool> = LazyLock::new(|| {
        // Another driver, such as Miri, would do more than check.
        let program = std::env::current_exe().unwrap_or_default();
        let is_known = |name: &std::ffi::OsStr| names::is_among("rustc clippy-driver", name);
        let is_off = std::env::var("OFFLOAD_PLAIN_ERRORS").is_ok_and(|value| value == "0");
        is_possible()
            && program.file_stem().is_some_and(is_known)
            && flags::crate_root().is_some()
            && !flags::are_lints_capped()
            && !is_off
    });
    *MAY
}

/// A folder for the check with this purpose, if the build is incremental. Cargo cleans it.
pub fn cache(purpose: &str) -> Option<PathBuf> {
    flags::codegen_option("incremental")
        .map(|own| [own, format!("offload-{purpose}")].iter().collect())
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
    rustc.args(options).arg("--emit=metadata=-");
    let output = rustc.env(PURPOSE, purpose).stdout(Stdio::null()).output()?;
    Ok(String::from_utf8_lossy(&output.stderr).into_owned())
}

/// The errors that have a place in the source. A check that cannot run finds none.
pub fn errors(purpose: &str) -> Vec<Message> {
    let cache = cache(purpose).map(|folder| format!("-Cincremental={}", folder.display()));
    let options = ["--cap-lints=allow", "--error-format=json"].into_iter().chain(cache.as_deref());
    let output = run(purpose, &Vec::from_iter(options)).unwrap_or_default();
    let messages = output.lines().flat_map(Message::deserialize_json);
    messages.filter(|message| message.level == "error" && message.start().is_some()).collect()
}

/// The errors of the program as it is.
pub static ERRORS_OF_WHOLE: LazyLock<Vec<Message>> = LazyLock::new(|| errors("whole"));

/// A part of one of rustc's diagnostics.
#[derive(DeJson)]
pub struct Message {
    pub message: String,
    pub level: String,
    pub spans: Vec<Location>,
    pub children: Vec<Message>,
}

#[derive(DeJson)]
pub struct Location {
    file_name: String,
    line_start: u32,
    column_start: u32,
    is_primary: bool,
    label: Option<String>,
}

impl Message {
    fn start(&self) -> Option<&Location> {
        self.spans.iter().find(|span| span.is_primary)
    }

    /// What rustc writes under the code.
    pub fn label(&self) -> Option<&str> {
        self.start()?.label.as_deref()
    }

    /// Its line and column.
    pub fn position(&self) -> Option<(u32, u32)> {
        self.start().map(|at| (at.line_start, at.column_start))
    }

    pub fn starts_at(&self, token: Span) -> bool {
        self.position() == Some(names::position(token))
    }

    pub fn is_in(&self, lines: &Lines) -> bool {
        self.start().is_some_and(|at| {
            at.file_name == lines.file && lines.numbers.contains(&(at.line_start as usize))
        })
    }
}

/// Where some code is written.
pub struct Lines {
    file: String,
    numbers: RangeInclusive<usize>,
}

impl Lines {
    pub fn of(code: TokenStream) -> Lines {
        let spans = Vec::from_iter(code.into_iter().map(|token| token.span().unwrap()));
        let [first, last] = [spans.first(), spans.last()]
            .map(|end| end.copied().unwrap_or(Span::call_site().unwrap()));
        Lines { file: first.file(), numbers: first.line()..=last.end().line() }
    }
}
