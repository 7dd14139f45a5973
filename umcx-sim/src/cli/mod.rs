//! Does what the command line asks, and turns the outcome into an exit status.

mod flags;
mod progress;

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use umcx_sim::{Error, Result, Results};

use flags::Flags;

pub fn main() -> ExitCode {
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
        match error {
            Error::Interrupted => progress::INTERRUPTED.into(),
            _ => ExitCode::FAILURE,
        }
    })
}

fn run(flags: &Flags) -> Result<ExitCode> {
    if flags.doctor {
        return print(offload::doctor());
    }
    let document = flags.document()?;
    if flags.dumpjson {
        return print(document);
    }
    let mut config = document.to_config(warn)?;
    config.reproducible = flags.reproducible;
    if flags.plot && !config.output.volume {
        return Err(Error::invalid("--plot", "needs the volume, but Session.DoSaveVolume is off"));
    }
    if flags.dump_mask() || flags.plot || flags.devices_to_compare()?.is_some() {
        return Err(Error::invalid("output", "this build writes no files"));
    }
    let results = umcx_sim::simulate(&config, flags.device()?, progress::watch(config.photons))?;
    warn_of_losses(&results);
    print(results)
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
