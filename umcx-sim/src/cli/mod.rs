//! Does what the command line asks, and turns the outcome into an exit status.

mod flags;
mod progress;
#[cfg(feature = "mpi")]
mod ranks;
#[cfg(unix)]
mod signals;

use std::fmt::Display;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::CommandFactory;
use offload::Device;
use offload::ranks::Rank;
use umcx_sim::input::{BENCHMARKS, Document};
use umcx_sim::{Config, Error, Result, Results, output};

use flags::Flags;

/// The exit status of a `--diff` whose devices disagree.
const DISAGREE: u8 = 2;

/// Where messages go under `--log`.
static LOG: OnceLock<File> = OnceLock::new();

pub fn main() -> ExitCode {
    #[cfg(unix)]
    signals::handle();
    let outcome = match Flags::of_process() {
        Ok(_) if std::env::args_os().len() == 1 => print(Flags::command().render_help()),
        Ok(flags) => run(&flags),
        Err(help) if !help.use_stderr() => print(help.to_string().trim_end()),
        Err(error) => {
            let Some(unknown) = flags::explain(&error) else {
                eprint!("{error}");
                return ExitCode::FAILURE;
            };
            Err(unknown)
        }
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        log(format!("error: {error}"));
        ExitCode::FAILURE
    })
}

fn run(flags: &Flags) -> Result<ExitCode> {
    if flags.doctor {
        return print(offload::doctor());
    }
    if flags.lists_benchmarks() {
        return print(BENCHMARKS.join("\n"));
    }
    if flags.listgpu || flags.printgpu {
        print(gpu_list())?;
        if flags.listgpu {
            return Ok(ExitCode::SUCCESS);
        }
    }
    if let Some(file) = flags.dump_json() {
        return dump_json(&flags.document()?, file.as_deref());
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
    let mut warnings = Vec::new();
    let config = configure(flags, true, &mut warnings);
    warnings.into_iter().for_each(warn);
    let config = config?;
    if flags.dump_mask() {
        let path = output::write_mask_as(&config, config.output.format)?;
        return print(format!("wrote {}", path.display()));
    }
    if let Some(devices) = flags.devices_to_compare()? {
        return compare(&config, devices);
    }
    let results =
        umcx_sim::simulate_on(&config, &flags.devices()?, progress::watch(config.photons))?;
    save(&config, &results, flags.plot)
}

fn gpu_list() -> String {
    let line = |gpu: offload::Gpu| {
        let (number, (major, minor), mebibytes) =
            (gpu.ordinal + 1, gpu.capability, gpu.memory_bytes >> 20);
        let offload::Gpu { name, multiprocessors, .. } = gpu;
        format!(
            "GPU {number}: {name}, sm_{major}{minor}, {mebibytes} MiB, {multiprocessors} multiprocessors"
        )
    };
    let lines: Vec<_> = offload::gpus().into_iter().map(line).collect();
    if lines.is_empty() {
        "no GPU was found, so runs use the CPU; --doctor says why".into()
    } else {
        lines.join("\n")
    }
}

fn dump_json(document: &Document, file: Option<&Path>) -> Result<ExitCode> {
    let whole = document.embedded()?;
    let Some(file) = file else { return print(whole) };
    document.protect(&[file.into()])?;
    std::fs::write(file, format!("{whole}\n")).map_err(|cause| Error::file(file, cause))?;
    Ok(ExitCode::SUCCESS)
}

/// Reads the settings. The process that `writes` the files also makes sure that it can.
fn configure(flags: &Flags, writes: bool, warnings: &mut Vec<String>) -> Result<Config> {
    let document = flags.document()?;
    let mut config = document.to_config(|warning| warnings.push(warning))?;
    config.reproducible = flags.reproducible;
    if flags.plot && !config.output.volume {
        return Err(Error::invalid("--plot", "needs the volume, but Session.DoSaveVolume is off"));
    }
    // A replay under the recording's ID would detect the same photons into the file that it reads.
    if config.replay.is_some() && document.protect(&output::paths(&config)).is_err() {
        config.output.detections = false;
        warnings.push(
            "Session.DoPartialPath: is turned off, so as not to replace the replayed file".into(),
        );
    }
    if !writes {
        return Ok(config);
    }
    let mut files = match (flags.dump_mask(), &flags.diff) {
        (true, _) => vec![output::mask_path(&config, config.output.format)],
        (_, Some(_)) => output::difference_paths(&config),
        _ => output::paths(&config),
    };
    if files.is_empty() {
        warnings.push(
            "Session.DoSaveVolume: is off, and no photon is saved, so no file is written".into(),
        );
    }
    let log = flags.log.then(|| output::path(&config, ".log"));
    files.extend(flags.plot.then(|| output::path(&config, ".png")).into_iter().chain(log.clone()));
    document.protect(&files)?;
    output::prepare(&config)?;
    output::check_names(&files)?;
    if let Some(path) = log {
        let _ = LOG.set(File::create(&path).map_err(|cause| Error::file(path, cause))?);
    }
    Ok(config)
}

fn save(config: &Config, results: &Results, plot: bool) -> Result<ExitCode> {
    results.warnings.iter().cloned().for_each(warn);
    output::write(config, results)?;
    if plot {
        output::write_plot(config, results)?;
    }
    if log(results) { Ok(ExitCode::SUCCESS) } else { print(results) }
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

fn warn(message: String) {
    if !log(format!("warning: {message}")) {
        eprintln!("warning: {message}");
    }
}

/// Writes a line to the log, and returns whether it could.
fn log(line: impl Display) -> bool {
    LOG.get().is_some_and(|mut file| writeln!(file, "{line}").is_ok())
}

/// Prints a line. A reader that has left, as `head` does, is no failure.
fn print(text: impl Display) -> Result<ExitCode> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::file("stdout", cause)),
        _ => Ok(ExitCode::SUCCESS),
    }
}
