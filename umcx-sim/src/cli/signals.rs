//! Ctrl-C, and the SIGTERM with which `mpirun` and Slurm end a job.

use std::io::Write;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

use super::progress;

/// Makes both signals remove any file that is half written, and then end the process.
pub fn handle() {
    // If this fails they keep their default action, which also ends the run.
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        umcx_sim::output::discard_unfinished(|| {
            progress::erase();
            if signal == SIGINT {
                let _ = std::io::stderr().write_all(b"error: interrupted\n");
            }
            // The shell's convention for a process that a signal ended.
            low_level::exit(128 + signal)
        })
    });
}
