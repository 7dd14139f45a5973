//! Runs each loop on two devices, or against saved results, and reports where they part.

use std::cell::OnceCell;
use std::io;
use std::panic::resume_unwind;
use std::sync::Arc;

use super::compare::{Located, Pair, compare, largest_distance};
use super::probe::{self, Terms};
use super::report::{Difference, DifferenceKind, Findings, Iteration, Mismatch, Report};
use super::saved::Playback;
use super::session::Session;
use super::subject::{Attempt, Subject, attempt};
use super::tolerance::Tolerance;
use crate::data::shape::Contents;
use crate::device::Device;
use crate::error::{Result, panic_text};
use crate::ir::{Location, Path};
use crate::launch::Launch;

/// Compares every loop's results on two sides, from the same inputs, as `OFFLOAD_DIFF` does.
///
/// The program goes on with the results of the first side, so a fault shows in the loop that has
/// it and in no later one.
#[must_use = "nothing is compared until `run`"]
pub struct Diff(Comparison);

impl Diff {
    /// Runs each loop on both devices, whatever its `device` and `if` clauses say.
    pub fn between(first: Device, second: Device) -> Diff {
        Diff::new(Reference::Devices(first, second))
    }

    /// The first side is a file from [`save`](super::save), and the second is where each loop runs.
    ///
    /// # Errors
    /// If the file cannot be read, or is not one of saved results in this version of the format.
    pub fn against(path: impl AsRef<std::path::Path>) -> io::Result<Diff> {
        Ok(Diff::new(Reference::Saved(Playback::open(path.as_ref())?)))
    }

    fn new(reference: Reference) -> Diff {
        Diff(Comparison {
            reference,
            tolerance: None,
            findings: Arc::default(),
            defers_panics: false,
        })
    }

    /// Replaces the default, which follows from each loop's types and operations.
    pub fn tolerance(mut self, tolerance: Tolerance) -> Diff {
        self.0.tolerance = Some(tolerance);
        self
    }

    /// Compares the loops that `work` runs on this thread.
    #[track_caller]
    pub fn run(self, work: impl FnOnce()) -> Report {
        let comparison = Arc::new(self.0);
        Session::scope(|session| session.comparison = Some(comparison.clone()), work);
        comparison.finish();
        comparison.findings.report()
    }
}

impl std::fmt::Debug for Diff {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Diff").field("tolerance", &self.0.tolerance).finish_non_exhaustive()
    }
}

pub enum Reference {
    Devices(Device, Device),
    Saved(Playback),
}

pub struct Comparison {
    pub reference: Reference,
    pub tolerance: Option<Tolerance>,
    pub findings: Arc<Findings>,
    /// The program does not know of the tool, so the panic of a `nowait` loop must not come early.
    pub defers_panics: bool,
}

type Run<'a> = &'a dyn Fn(&Launch) -> Result<()>;

/// One launch under comparison.
struct Case<'a> {
    comparison: &'a Comparison,
    subject: &'a Subject<'a>,
    /// Says which loop and which sides, and no more yet.
    blank: Difference,
    /// Where a probe can run.
    device: Device,
    /// For each piece, how far the rounding of teams' reductions can move it.
    slack: OnceCell<Vec<f64>>,
}

fn blank(file: &str, line: u32, launch: u64, devices: [String; 2]) -> Difference {
    let (variable, first, worst, causes) = Default::default();
    let (file, kind) = (file.into(), DifferenceKind::Real);
    Difference {
        file,
        line,
        launch,
        devices,
        variable,
        kind,
        differing: 0,
        cells: 0,
        first,
        worst,
        causes,
    }
}

/// A difference in what happened to the loop as a whole.
fn event(kind: DifferenceKind, values: [String; 2], blank: Difference) -> Difference {
    let first = Mismatch { values, ..Mismatch::default() };
    Difference { kind, worst: first.clone(), first, ..blank }
}

fn ending(attempt: &Attempt) -> String {
    let Err(panic) = attempt else { return "it ran to its end".into() };
    format!("it panicked: {}", panic_text(&**panic).unwrap_or("?"))
}

impl Comparison {
    /// # Safety
    /// As for [`Request::run`](crate::launch::Request::run).
    pub unsafe fn run(&self, launch: Launch, run: Run) -> Result<()> {
        if let Reference::Devices(a, b) = self.reference {
            // An earlier loop's panic is not this one's.
            a.settle_own().and_then(|()| b.settle_own())?;
        }
        // SAFETY: the captures are borrowed for this call, and the subject does not outlive it.
        let subject = unsafe { Subject::new(launch)? };
        let Location { file, line, .. } = launch.prepared.kernel.at;
        let number = self.findings.count_compared(launch.prepared.kernel.at);
        let case = |sides: [String; 2], device| Case {
            comparison: self,
            subject: &subject,
            blank: blank(file, line, number, sides),
            device,
            slack: OnceCell::new(),
        };
        let attempt = match &self.reference {
            &Reference::Devices(a, b) => {
                let case =
                    case([a, b].map(|side| side.to_string()), if b.is_cpu() { a } else { b });
                case.on_both(a, b, run)?
            }
            Reference::Saved(playback) => {
                let case = case([playback.name(), launch.device.to_string()], launch.device);
                case.against(playback, run)?
            }
        };
        self.findings.fail_if_asked();
        let Err(panic) = attempt else { return Ok(()) };
        if self.defers_panics && launch.options().nowait && !launch.device.is_cpu() {
            subject.rewind()?;
            run(&launch)?;
            if launch.device.has_deferred_fault()? {
                return Ok(());
            }
        }
        resume_unwind(panic)
    }

    /// Reports saved loops that the program never reached. Returns whether that must fail it.
    pub fn finish(&self) -> bool {
        let Reference::Saved(playback) = &self.reference else { return false };
        let has_failed = self.findings.fails && !self.findings.report().is_clean();
        let Some((file, line)) = playback.unplayed().filter(|_| !has_failed) else { return false };
        let blank = blank(&file, line, 1, [playback.name(), "this run".into()]);
        let values = ["this loop is next".into(), "the program has ended".into()];
        self.findings.add_difference(event(DifferenceKind::OtherProgram, values, blank));
        self.findings.fails
    }
}

impl Case<'_> {
    fn on_both(&self, a: Device, b: Device, run: Run) -> Result<Attempt> {
        let subject = self.subject;
        let on = |device| {
            attempt(|| {
                run(&subject.launch.on(device))?;
                device.settle_own()
            })
        };
        let (second, on_b) = (on(b)?, subject.read()?);
        subject.rewind()?;
        let first = on(a)?;
        if first.is_ok() != second.is_ok() {
            let endings = [ending(&first), ending(&second)];
            self.comparison.findings.add_difference(event(
                DifferenceKind::Panic,
                endings,
                self.blank.clone(),
            ));
        } else if first.is_ok() {
            let (on_a, arrangement) = (subject.read()?, subject.launch.arrangement());
            if self.judge([&on_a, &on_b]) {
                // SAFETY: both are of this launch, and `read` returned these for the same pieces.
                unsafe {
                    subject.launch.rearrange(&arrangement);
                    subject.write(&on_a)?;
                }
            }
        }
        Ok(first)
    }

    fn against(&self, playback: &Playback, run: Run) -> Result<Attempt> {
        let subject = self.subject;
        let outcome = attempt(|| {
            run(&subject.launch)?;
            subject.launch.device.settle_own()
        })?;
        if outcome.is_err() {
            return Ok(outcome);
        }
        let (results, arrangement) = (subject.read()?, subject.launch.arrangement());
        match playback.next(subject, &results) {
            Ok(Some(saved)) => {
                if self.judge([&saved, &results]) || saved != results {
                    // The file has exact sums only as they are rounded, so equal ones stay our own.
                    let both = saved.into_iter().zip(results);
                    let saved = Vec::from_iter(
                        both.map(|(saved, own)| if saved == own { own } else { saved }),
                    );
                    // SAFETY: the arrangement is this launch's, and the playback has checked the
                    // contents against the pieces.
                    unsafe {
                        subject.launch.rearrange(&arrangement);
                        subject.write(&saved)?;
                    }
                }
            }
            Ok(None) => {}
            Err(values) => {
                let difference = event(DifferenceKind::OtherProgram, values, self.blank.clone());
                self.comparison.findings.add_difference(difference);
            }
        }
        Ok(outcome)
    }

    /// Returns whether probes have run, and left their own results in the variables.
    fn judge(&self, [a, b]: [&[Contents]; 2]) -> bool {
        let mut variables: Vec<Vec<Pair>> = Vec::new();
        for (piece, (a, b)) in self.subject.pieces.all.iter().zip(a.iter().zip(b)) {
            match variables.iter_mut().find(|pairs| pairs[0].0.path == piece.path) {
                Some(pairs) => pairs.push((piece, [a, b])),
                None => variables.push(vec![(piece, [a, b])]),
            }
        }
        let probed = variables.iter().filter(|pairs| self.judge_variable(pairs)).count() > 0;
        probed || self.slack.get().is_some()
    }

    /// How far the rounding of teams' reductions can move a variable.
    fn slack(&self, variable: &Path) -> f64 {
        let pieces = &self.subject.pieces.all;
        let slack = self.slack.get_or_init(|| {
            let runs = probe::moved_results(self.subject, self.device).unwrap_or_default();
            let of = |(number, piece)| {
                let moved =
                    |run: &Vec<_>| largest_distance(piece, [&runs[0][number], &run[number]]);
                runs.iter().skip(1).map(moved).fold(0.0, f64::max)
            };
            pieces.iter().enumerate().map(of).collect()
        });
        let own = pieces.iter().zip(slack).filter(|(piece, _)| piece.path == *variable);
        own.map(|(_, slack)| *slack).fold(0.0, f64::max)
    }

    fn judge_variable(&self, pairs: &[Pair]) -> bool {
        let (Comparison { tolerance, findings, .. }, subject) = (self.comparison, self.subject);
        let (piece, expectation) = (pairs[0].0, subject.expectation());
        let is_reordered = piece.is_combined && expectation.reorders(piece.cell);
        let is_equal = pairs.iter().all(|(_, [a, b])| a == b);
        let is_regrouped = expectation.regroups && tolerance.is_none() && !is_equal;
        let slack = is_regrouped.then(|| self.slack(&piece.path));
        let with = |terms: Terms| {
            let terms = is_reordered.then_some(terms);
            compare(pairs, &|ty, scale| {
                let usual = tolerance.unwrap_or(expectation.tolerance(ty, scale, terms));
                slack.map_or(usual, |slack| usual.widened(ty, slack))
            })
        };
        let count = subject.launch.iterations as f64;
        let Some(mut outcome) = with(Terms { count, magnitude: 0.0, are_in_place: false }) else {
            return false;
        };
        let variable = subject.launch.prepared.kernel.name(&piece.path);
        if expectation.is_unordered(&piece.path) {
            let Difference { file, line, .. } = &self.blank;
            findings.add_note(format!(
                "`{variable}` differs after the loop at {file}:{line}, as it may: it depends on \
                 the order in which iterations reach an `Atomic`"
            ));
            return false;
        }
        if let Some(scan) = expectation.regrouped_scan.as_ref().filter(|_| tolerance.is_none()) {
            let Difference { file, line, .. } = &self.blank;
            findings.add_note(format!(
                "`{variable}` differs after the loop at {file}:{line}, and cannot be judged: each \
                 device groups the floats of the scan `{scan}` in its own way. Add `reproducible` \
                 to the loop, or give a tolerance"
            ));
            return false;
        }
        let mut probed = false;
        // Terms that cancel leave a sum whose error is large beside it. Only a run can tell.
        if is_reordered && tolerance.is_none() && outcome.worst.mismatch.ulps.is_some() {
            probed = true;
            if let Some(seen) = probe::terms(subject, self.device, &piece.path, outcome.cells) {
                let terms = Terms { count: count.max(seen.count), ..seen };
                let Some(beyond) = with(terms) else { return true };
                outcome = beyond;
            }
        }
        let mut difference = Difference {
            variable,
            kind: outcome.kind,
            differing: outcome.differing,
            cells: outcome.cells,
            causes: expectation.causes(),
            ..self.blank.clone()
        };
        if findings.is_new(&difference) {
            let ends = [outcome.first, outcome.worst];
            let positions = Vec::from_iter(ends.iter().filter_map(|end| end.position.clone()));
            probed |= !positions.is_empty();
            let mut writers = probe::writers(subject, self.device, &positions).into_iter();
            [difference.first, difference.worst] = ends.map(|Located { mismatch, .. }| {
                let writer = writers.next().flatten();
                let iteration = writer.map(|at| Iteration::at(at, subject.launch.request.counts));
                Mismatch { iteration, ..mismatch }
            });
            findings.add_difference(difference);
        }
        probed
    }
}
