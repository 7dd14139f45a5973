//! The progress bar.

use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// A run that is over sooner shows no bar.
const QUIET: Duration = Duration::from_secs(1);

/// It is drawn only if stderr is a terminal.
static BAR: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% of {human_len}, {eta} left");
    ProgressBar::no_length().with_style(style.expect("the template is valid"))
});

/// The progress callback for a run of `photons`. Dropping it erases the bar.
pub fn watch(photons: u64) -> impl FnMut(u64) -> ControlFlow<()> {
    let watch = Watch { photons, start: Instant::now() };
    BAR.reset_eta();
    move |done| {
        watch.show(done);
        ControlFlow::Continue(())
    }
}

pub fn erase() {
    if BAR.length().is_some() {
        BAR.finish_and_clear();
    }
}

struct Watch {
    photons: u64,
    start: Instant,
}

impl Watch {
    fn show(&self, done: u64) {
        if self.start.elapsed() > QUIET {
            BAR.update(|state| {
                state.set_len(self.photons);
                state.set_pos(done);
            });
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        erase();
    }
}
