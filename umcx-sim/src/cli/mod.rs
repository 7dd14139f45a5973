//! Does what the command line asks, and turns the outcome into an exit status.

mod flags;
mod progress;
#[cfg(feature = "mpi")]
mod ranks;
#[cfg(unix)]
mod signals;

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use offload::Device;
use offload::ranks::Rank;
use umcx_sim::{Config, Error, Result, Results, output};

use flags::Flags;

/// The exit status of a `--diff` whose devices disagree.
const DISAGREE: u8 = 2;

pub fn main() -> ExitCode {
    #[cfg(unix)]
    signals::handle();
    let outcome = match Flags::try_parse() {
        Ok(_) if std::env::args_os().len() == 1 => print(Flags::command().render_help()),
        Ok(flags) => run(&flags),
        Err(help) if !help.use_stderr() => print(help.to_string().trim_end()),
        Err(error) => {
            eprint!("{error}");
            return ExitCode::FAILURE;
        }
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn run(flags: &Flags) -> Result<ExitCode> {
    if flags.doctor {
        return print(offload::doctor());
    }
    if flags.dumpjson {
        return print(flags.document()?);
    }
    if Rank::of_process().is_some_and(|rank| rank.count > 1) && !flags.alone {
        #[cfg(feature = "mpi")]
        return Ok(ranks::simulate(flags));
        #[cfg(not(feature = "mpi"))]
        return Err(Error::invalid(
            "MPI",
            "this umcx-sim was built without it, so every rank would repeat the run and overwrite \
             the others' files. Build it with `--features mpi`, or start one process, or give each \
             rank `--alone` and a Session.ID of its own",
        ));
    }
    let config = configure(flags, warn)?;
    output::prepare(&config)?;
    if flags.dump_mask() {
        return print(format!("wrote {}", output::write_mask(&config)?.display()));
    }
    if let Some(devices) = flags.devices_to_compare()? {
        return compare(&config, devices);
    }
    let results = umcx_sim::simulate(&config, flags.device()?, progress::watch(config.photons))?;
    save(&config, &results, flags.plot)
}

fn configure(flags: &Flags, warn: impl FnMut(String)) -> Result<Config> {
    let mut config = flags.document()?.to_config(warn)?;
    config.reproducible = flags.reproducible;
    if flags.plot && !config.output.volume {
        return Err(Error::invalid("--plot", "needs the volume, but Session.DoSaveVolume is off"));
    }
    Ok(config)
}

fn save(config: &Config, results: &Results, plot: bool) -> Result<ExitCode> {
    warn_of_losses(results);
    output::write(config, results)?;
    if plot {
        output::write_plot(config, results)?;
    }
    print(results)
}

fn compare(config: &Config, devices: [Device; 2]) -> Result<ExitCode> {
    let progress = progress::watch(config.photons.saturating_mul(2));
    let comparison = umcx_sim::compare(config, devices, progress)?;
    print(&comparison)?;
    for path in output::write_difference(config, &comparison)? {
        print(format!("wrote {}", path.display()))?;
    }
    Ok(if comparison.agrees() { ExitCode::SUCCESS } else { DISAGREE.into() })
}

fn warn_of_losses(results: &Results) {
    if let Some(detections) = &results.detections
        && detections.total > detections.saved() as u64
    {
        let (saved, total) = (detections.saved(), detections.total);
        warn(format!("Session.MaxDetPhoton: saved {saved} of {total} detected photons; raise -H"));
    }
    if results.abandoned > 0 {
        warn(format!("{} trapped photons were ended at the step limit", results.abandoned));
    }
}

fn warn(message: String) {
    eprintln!("warning: {message}");
}

/// Prints a line. A reader that has left, as `head` does, is no failure.
fn print(text: impl Display) -> Result<ExitCode> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::file("stdout", cause)),
        _ => Ok(ExitCode::SUCCESS),
    }
}
