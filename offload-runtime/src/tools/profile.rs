//! Time for each loop, and bytes for each variable.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::session::Session;
use crate::device::Device;
use crate::device::watch::Transfer;
use crate::launch::{Dispatch, Launch};
use crate::schedule::Geometry;

/// Runs `work`, and returns where its time and its transfers went. `OFFLOAD_PROFILE=1` prints the
/// same for a whole program.
///
/// Every loop is waited for, `nowait` or not.
#[track_caller]
pub fn profile(work: impl FnOnce()) -> Profile {
    let profile = Arc::new(Mutex::new(Profile::default()));
    Session::scope(|session| session.profile = Some(profile.clone()), work);
    std::mem::take(&mut profile.lock())
}

/// Runs `work`, and returns the device source of each kernel that it launched; the CPU has none.
/// `OFFLOAD_DUMP` writes the same to files.
#[track_caller]
pub fn dump(work: impl FnOnce()) -> Vec<String> {
    profile(work).loops.into_iter().flat_map(|one| one.sources).collect()
}

/// What [`profile`] measured. It prints as two tables and a list of hints.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// In order of first launch.
    pub loops: Vec<LoopProfile>,
    /// In order of first transfer.
    pub transfers: Vec<Transfers>,
}

/// The launches of one loop on one device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoopProfile {
    /// The file of the directive.
    pub file: &'static str,
    /// Its line.
    pub line: u32,
    /// Where it ran.
    pub device: Device,
    /// How often it ran.
    pub launches: u64,
    /// Its time, without transfers and compilation.
    pub time: Duration,
    /// The time to compile or load its kernels.
    pub compile_time: Duration,
    /// The registers of one GPU thread.
    pub registers: Option<u32>,
    /// How its last launch ran, a fact a line.
    pub notes: Vec<String>,
    sources: Vec<String>,
}

/// The transfers of one variable that one line caused.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transfers {
    /// The variable. An `Array` keeps the name that it had when it first reached the device.
    pub variable: String,
    /// The file and line of the loop, region or host access.
    pub cause: Option<(&'static str, u32)>,
    /// The other side.
    pub device: Device,
    /// Copies to the device.
    pub copies_to_device: u64,
    /// Their total size.
    pub bytes_to_device: u64,
    /// Copies to the host.
    pub copies_to_host: u64,
    /// Their total size.
    pub bytes_to_host: u64,
    /// The time of them all.
    pub time: Duration,
}

/// Fewer crossings than this may be a program's set-up and output.
const REPEATED: u64 = 4;
/// A smaller copy is a count or a header.
const SMALL_BYTES: u64 = 256;

fn find_or_add<T>(rows: &mut Vec<T>, is: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> &mut T {
    let index = rows.iter().position(is).unwrap_or_else(|| {
        rows.push(new());
        rows.len() - 1
    });
    &mut rows[index]
}

impl Profile {
    pub(super) fn add_launch(
        &mut self,
        launch: &Launch,
        dispatch: Option<&Dispatch>,
        time: Duration,
        compile_time: Duration,
    ) {
        let (at, device) = (launch.prepared.kernel.at, launch.device);
        let row = find_or_add(
            &mut self.loops,
            |row| (row.line, row.device, row.file) == (at.line, device, at.file),
            || LoopProfile {
                file: at.file,
                line: at.line,
                device,
                launches: 0,
                time: Duration::ZERO,
                compile_time: Duration::ZERO,
                registers: None,
                notes: Vec::new(),
                sources: Vec::new(),
            },
        );
        row.launches += 1;
        row.time += time;
        row.compile_time += compile_time;
        row.notes = notes(launch, dispatch);
        if let Some(Dispatch { variant, .. }) = dispatch {
            row.registers = variant.kernels[0].0.registers();
            find_or_add(
                &mut row.sources,
                |known| *known == variant.source,
                || variant.source.clone(),
            );
        }
    }

    pub(super) fn add_transfer(&mut self, transfer: &Transfer, time: Duration) {
        let &Transfer { device, variable, to_device, bytes, cause } = transfer;
        let cause = cause.map(|at| (at.file, at.line));
        let row = find_or_add(
            &mut self.transfers,
            |row| (row.device, &*row.variable, row.cause) == (device, variable, cause),
            || Transfers {
                variable: variable.into(),
                cause,
                device,
                copies_to_device: 0,
                bytes_to_device: 0,
                copies_to_host: 0,
                bytes_to_host: 0,
                time: Duration::ZERO,
            },
        );
        let (copies, total) = match to_device {
            true => (&mut row.copies_to_device, &mut row.bytes_to_device),
            false => (&mut row.copies_to_host, &mut row.bytes_to_host),
        };
        *copies += 1;
        *total += bytes as u64;
        row.time += time;
    }

    /// One sentence for each variable that one line moves again and again.
    pub fn hints(&self) -> Vec<String> {
        let hint = |row: &Transfers| {
            let Transfers { variable, device, copies_to_device, copies_to_host, .. } = row;
            let is_small = row.bytes() < SMALL_BYTES * (copies_to_device + copies_to_host);
            let by = self.loops.iter().find(|one| Some((one.file, one.line)) == row.cause);
            let (repeats, remedy) = match by {
                // The rows of a nested buffer make many copies in one call.
                Some(one) => (
                    one.launches,
                    "keep it there in an `Array` or a data region, and leave it alone on the host between loops",
                ),
                None => (
                    u64::MAX,
                    "use it less often on the host, or move only a part with `read` and `write`",
                ),
            };
            (repeats.min(*copies_to_device.max(copies_to_host)) >= REPEATED && !is_small).then(|| {
                format!(
                    "`{variable}` went to {device} {copies_to_device} times and came back {copies_to_host} \
                     times, because of {}; {remedy}",
                    row.place()
                )
            })
        };
        self.transfers.iter().filter_map(hint).collect()
    }
}

impl Transfers {
    fn bytes(&self) -> u64 {
        self.bytes_to_device + self.bytes_to_host
    }

    fn place(&self) -> String {
        self.cause.map_or("host code".into(), |(file, line)| format!("{file}:{line}"))
    }
}

fn notes(launch: &Launch, dispatch: Option<&Dispatch>) -> Vec<String> {
    let (kernel, iterations) = (&launch.prepared.kernel, launch.iterations);
    let mut notes = vec![match dispatch.map(|dispatch| &dispatch.geometry) {
        Some(Geometry { blocks, threads, .. }) => {
            format!("{iterations} iterations on {blocks} blocks of {threads} threads")
        }
        None => format!("{iterations} iterations of the native body"),
    }];
    for path in &kernel.independent {
        notes
            .push(format!("stores to `{}` are atomic because of `independent`", kernel.name(path)));
    }
    if dispatch.is_none() && kernel.scan.as_ref().is_some_and(|scan| !scan.counts_natively) {
        notes.push(
            "the scan stays on one core; to use more, compute what is added in statements that do nothing else".into(),
        );
    }
    if dispatch.is_none() && kernel.has_teams() {
        notes.push(match launch.teams_may_spread() {
            true => "a long `team` loop uses the cores that the outer loop leaves idle".into(),
            false => {
                "each `team` loop stays on one core, as its iterations borrow the same array, or the \
                 body calls an unmarked `default` or `clone`; to use more, write only as \
                 `a[k] = ..` to arrays and slices, and derive those two"
                    .into()
            }
        });
    }
    let Some(dispatch @ Dispatch { variant, geometry }) = dispatch else { return notes };
    notes.push(format!("schedule: {}", variant.schedule));
    notes.extend(launch.advice(dispatch));
    let name = |capture: usize| &kernel.captures[capture].name;
    for array in &kernel.array_reductions {
        notes.push(format!("the reduction `{}` is updated by atomics", name(array.capture)));
    }
    for &(capture, bytes) in &geometry.scratch_bytes {
        notes.push(format!("`private({})` takes {bytes} bytes of global memory", name(capture)));
    }
    let checks = launch.verdict.proof.proven.iter().filter(|proven| !**proven).count();
    if checks > 0 {
        notes.push(format!("{checks} of {} checks are made at run time", kernel.sites.len()));
    }
    notes
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut loops = Vec::from_iter(&self.loops);
        loops.sort_by_key(|row| Reverse(row.time));
        writeln!(f, "offload profile")?;
        writeln!(f, "      time launches    compile  registers  device   loop")?;
        for row in loops {
            let LoopProfile { file, line, device, launches, time, compile_time, .. } = row;
            let registers = row.registers.map_or("-".into(), |count| count.to_string());
            write!(f, "{time:>10.2?} {launches:>8} {compile_time:>10.2?} {registers:>10}")?;
            writeln!(f, "  {device:<8} {file}:{line}")?;
            row.notes.iter().try_for_each(|note| writeln!(f, "{:54}{note}", ""))?;
        }
        let mut transfers = Vec::from_iter(&self.transfers);
        transfers.sort_by_key(|row| Reverse(row.bytes()));
        if !transfers.is_empty() {
            writeln!(f, "      time   copies  bytes to device  bytes to host  variable")?;
        }
        for row in transfers {
            let Transfers { variable, bytes_to_device, bytes_to_host, time, .. } = row;
            let copies = row.copies_to_device + row.copies_to_host;
            write!(f, "{time:>10.2?} {copies:>8} {bytes_to_device:>16} {bytes_to_host:>14}")?;
            writeln!(f, "  `{variable}`, by {}", row.place())?;
        }
        self.hints().iter().try_for_each(|hint| writeln!(f, "hint: {hint}"))
    }
}
