//! The progress bar and Ctrl-C.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The exit status of a process that Ctrl-C ended, by the shell's convention.
pub const INTERRUPTED: u8 = 130;

/// A run that is over sooner shows no bar.
const QUIET: Duration = Duration::from_secs(1);

static STOP: AtomicBool = AtomicBool::new(false);

/// Takes over Ctrl-C and returns the progress callback for a run of `photons`.
///
/// The bar is drawn only if stderr is a terminal, and is erased when the callback is dropped.
pub fn watch(photons: u64) -> impl FnMut(u64) -> ControlFlow<()> {
    // If this fails, Ctrl-C keeps its default action, which also ends the run.
    let _ = ctrlc::set_handler(|| {
        // The first press ends the run after its batch; the second does not wait.
        if STOP.swap(true, Relaxed) {
            std::process::exit(INTERRUPTED.into());
        }
    });
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% of {human_len}, {eta} left")
        .expect("the template is valid");
    let bar = ProgressBar::new(photons).with_style(style).with_finish(ProgressFinish::AndClear);
    let start = Instant::now();
    move |done| {
        if start.elapsed() > QUIET {
            bar.set_position(done);
        }
        if STOP.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
