//! Runs each function natively and on a device, from the same arguments.

use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use fastrand::Rng;
use offload::Device;
use rayon::prelude::*;

use crate::batch::{KERNELS, SEED};
use crate::fixture::{Case, rules};
use crate::{Function, Kernel, inputs};

/// Every launch has this length, so that one verdict and one compilation serve them all.
const CASES: usize = 256;

/// A launch can report one panic, so each costs a launch: at most this many for a function.
const PANICS: usize = 12;

const TABLE: [i32; 6] = [4, -1, i32::MAX, 0, i32::MIN, 4];

/// A function's result, or the message of its panic.
type Outcome<T = u64> = Result<T, String>;

/// What a run compared.
#[derive(Default)]
pub struct Report {
    pub functions: usize,
    pub values: usize,
    pub panics: usize,
    /// For each function that differs: its source, its arguments and both outcomes.
    pub mismatches: Vec<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { functions, values, panics, mismatches } = self;
        mismatches.iter().try_for_each(|mismatch| writeln!(f, "{mismatch}\n"))?;
        let checks = if cfg!(debug_assertions) { "on" } else { "off" };
        write!(
            f,
            "{} of {functions} functions agree ({values} values, {panics} panics; seed {SEED}, \
             overflow checks {checks})",
            functions - mismatches.len()
        )
    }
}

/// Compares every function of the batch with what it does on `device`.
pub fn compare(device: Device) -> Report {
    let of_kernel = |kernel: &Kernel| {
        let mut report = Report { functions: kernel.functions.len(), ..Report::default() };
        for function in kernel.functions {
            if let Err(difference) = device.scope(|| check(kernel, function, &mut report)) {
                report.mismatches.push(format!("{}\n{difference}", function.source));
            }
        }
        report
    };
    KERNELS.par_iter().with_max_len(1).map(of_kernel).reduce(Report::default, |a, b| Report {
        functions: a.functions + b.functions,
        values: a.values + b.values,
        panics: a.panics + b.panics,
        mismatches: [a.mismatches, b.mismatches].concat(),
    })
}

fn check(kernel: &Kernel, function: &Function, report: &mut Report) -> Result<(), String> {
    let (cases, rules) = (cases(function), rules());
    let native: Vec<Outcome> =
        (0..CASES).map(|i| outcome(|| (kernel.native)(cases[i], i, &TABLE, &rules))).collect();
    let launch = |runs: &dyn Fn(usize) -> bool| {
        let chosen = |i| if runs(i) { cases[i] } else { Case::default() };
        let (chosen, mut results): (Vec<_>, _) = ((0..CASES).map(chosen).collect(), [0; CASES]);
        outcome(|| (kernel.offloaded)(&chosen, &TABLE, &rules, &mut results)).map(|()| results)
    };
    let expect = |i: usize, device: Outcome| {
        if agree(&native[i], &device) {
            return Ok(());
        }
        let (words, native) = (&cases[i].words[..function.parameters.len()], &native[i]);
        Err(format!("  i = {i}, words = {words:x?}\n  native: {native:x?}\n  device: {device:x?}"))
    };
    let alone = |i: usize| expect(i, launch(&|other| other == i).map(|results| results[i]));

    let (returning, mut panicking): (Vec<_>, Vec<_>) = (0..CASES).partition(|&i| native[i].is_ok());
    match launch(&|i| native[i].is_ok()) {
        Ok(results) => returning.iter().try_for_each(|&i| expect(i, Ok(results[i])))?,
        Err(message) => {
            returning.iter().try_for_each(|&i| alone(i))?;
            return Err(format!("  device: {message}"));
        }
    }
    report.values += returning.len();

    // Rare messages first. Those that differ only in their numbers count as one.
    let kind = |i: usize| Some(native[i].as_ref().err()?.split(char::is_numeric).next());
    let earlier = |i: usize| (0..i).filter(|&other| kind(other) == kind(i)).count();
    panicking.sort_by_cached_key(|&i| earlier(i));
    panicking.truncate(PANICS);
    report.panics += panicking.len();
    panicking.into_iter().try_for_each(alone)
}

fn cases(function: &Function) -> Vec<Case> {
    let mut rng = Rng::with_seed(SEED << 32 | u64::from(function.number));
    let case = |_| {
        let (mut words, tame_share) = ([0; 4], rng.u8(..4));
        for (word, ty) in words.iter_mut().zip(function.parameters) {
            *word = inputs::argument(ty, rng.u8(..3) < tame_share, &mut rng);
        }
        Case { function: function.number, words }
    };
    (0..CASES).map(case).collect()
}

/// A device adds a last line that says where, and shows what is not a number as `{..}`.
fn agree(native: &Outcome, device: &Outcome) -> bool {
    let (Err(native), Err(device)) = (native, device) else { return native == device };
    let message = device.rsplit_once('\n').map_or("", |(message, _place)| message);
    message.split_once("{..}").map_or(native == message, |(start, _)| native.starts_with(start))
}

/// Catches a panic, and keeps it off the terminal.
fn outcome<T>(work: impl FnOnce() -> T) -> Outcome<T> {
    thread_local!(static IS_EXPECTED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_EXPECTED.get() {
                print(info);
            }
        }));
    });
    let outer = IS_EXPECTED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_EXPECTED.set(outer);
    result.map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().expect("a message").to_string(),
    })
}
