//! What the diff and the race check find.

use std::collections::HashMap;
use std::fmt;

use parking_lot::Mutex;

use crate::data::cells::unflatten;
use crate::ir::Location;

/// What [`Diff`](super::Diff) or [`check_races`](super::check_races) found. A fault that a loop
/// repeats is listed once.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use = "a report does nothing unless it is read; call `assert_clean`"]
pub struct Report {
    /// The launches that were compared.
    pub launches_compared: u64,
    /// The launches with an `independent` or `private` clause that were checked.
    pub launches_checked: u64,
    /// Results that differ by more than the tolerance.
    pub differences: Vec<Difference>,
    /// False promises.
    pub races: Vec<Race>,
    /// What could not be judged, and why.
    pub notes: Vec<String>,
}

/// One variable that one launch left different on the two sides.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The file of the directive.
    pub file: String,
    /// Its line.
    pub line: u32,
    /// Which launch of this loop, counting from 1.
    pub launch: u64,
    /// The two sides. The program went on with the results of the first.
    pub devices: [String; 2],
    /// The variable, such as `scene.field`. It is empty if the difference is not in a variable.
    pub variable: String,
    /// What it looks like.
    pub kind: DifferenceKind,
    /// The cells beyond the tolerance.
    pub differing: usize,
    /// All the cells.
    pub cells: usize,
    /// The first number that differs.
    pub first: Mismatch,
    /// The one that differs most.
    pub worst: Mismatch,
    /// What in the loop could explain it.
    pub causes: Vec<String>,
}

/// What a difference looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DifferenceKind {
    /// Floats that agree in about half their digits or more.
    Rounding,
    /// The same, in a sum whose order is not fixed.
    ReductionOrder,
    /// NaN on one side, and a number on the other.
    NanAgainstNumber,
    /// Anything larger, or not a float.
    Real,
    /// The loop panicked on one side only.
    Panic,
    /// The program's loops, or the sizes of their variables, are not those that were saved.
    OtherProgram,
}

/// Two values that differ.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mismatch {
    /// Where they are, such as `scene.field[[3, 4, 5]]`.
    pub cell: String,
    /// As `Debug` prints them.
    pub values: [String; 2],
    /// Their distance, if it is a finite number.
    pub absolute: Option<f64>,
    /// That distance over the larger of them.
    pub relative: Option<f64>,
    /// The steps from one float to the other.
    pub ulps: Option<u64>,
    /// The iteration that wrote the cell, where that is known.
    pub iteration: Option<Iteration>,
}

/// One iteration of a loop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Iteration {
    /// For each collapsed loop, the passes before this one. In `for i in 0..n` that is `i`. In a race within
    /// a `team` loop, the last number is the position in that loop.
    pub counters: Vec<usize>,
}

/// A false `independent` or `private`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Race {
    /// The file of the directive.
    pub file: String,
    /// Its line.
    pub line: u32,
    /// What happened.
    pub kind: RaceKind,
    /// The array.
    pub variable: String,
    /// The first cell where it happened.
    pub cell: String,
    /// The iteration that writes and the other one; or just the one that reads too early.
    pub iterations: Vec<Iteration>,
    /// The file and line of the access that each of them makes.
    pub accesses: Vec<String>,
}

/// How a promise was broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RaceKind {
    /// Two iterations write one cell of an `independent` array.
    WriteWrite,
    /// One iteration writes a cell of an `independent` array, and another reads it.
    WriteRead,
    /// An iteration reads a cell of `private` scratch that it has not written.
    ReadBeforeWrite,
}

impl Iteration {
    /// From a position in serial order.
    pub(super) fn at(position: usize, counts: &[usize]) -> Iteration {
        let mut counters = vec![0; counts.len()];
        unflatten(position, counts, &mut counters);
        Iteration { counters }
    }
}

impl Report {
    /// Whether there is neither a difference nor a race.
    pub fn is_clean(&self) -> bool {
        self.differences.is_empty() && self.races.is_empty()
    }

    /// Panics with the report unless it [is clean](Self::is_clean).
    #[track_caller]
    pub fn assert_clean(&self) {
        assert!(self.is_clean(), "{self}");
    }

    /// `{"version": 1, "report": ..}`, with the fields of these types.
    pub fn to_json(&self) -> String {
        super::json::of(self)
    }

    pub(super) fn summary(&self) -> String {
        let parts = [
            (self.launches_compared, "launches compared", self.differences.len(), "differences"),
            (self.launches_checked, "launches checked", self.races.len(), "races"),
        ];
        let used = parts.into_iter().filter(|part| part.0 > 0 || part.2 > 0);
        let used =
            used.map(|(count, done, found, what)| format!("{done}: {count}, {what}: {found}"));
        used.reduce(|a, b| format!("{a}; {b}")).unwrap_or("no loop had anything to check".into())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.differences.iter().try_for_each(|difference| writeln!(f, "{difference}"))?;
        self.races.iter().try_for_each(|race| writeln!(f, "{race}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        f.write_str(&self.summary())
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use DifferenceKind::*;
        let Difference { file, line, launch, devices: [a, b], variable, first, worst, .. } = self;
        write!(f, "{a} and {b} differ in the loop at {file}:{line} (launch {launch})")?;
        let looks = match self.kind {
            Panic | OtherProgram => {
                let [on_a, on_b] = &first.values;
                return write!(f, "\n  {a}: {on_a}\n  {b}: {on_b}");
            }
            Rounding => "rounding",
            ReductionOrder => "the order of a reduction",
            NanAgainstNumber => "NaN against a number",
            Real => "a real difference",
        };
        write!(
            f,
            "\n  `{variable}`: {} of {} cells; it looks like {looks}",
            self.differing, self.cells
        )?;
        let shown = if first.cell == worst.cell { 1 } else { 2 };
        for (rank, mismatch) in [("first", first), ("worst", worst)].into_iter().take(shown) {
            let Mismatch { cell, values: [on_a, on_b], .. } = mismatch;
            write!(f, "\n  {rank}: {cell} is {on_a} on {a} and {on_b} on {b}")?;
            let details = [
                mismatch.absolute.map(|distance| format!("absolute {distance:.2e}")),
                mismatch.relative.map(|distance| format!("relative {distance:.2e}")),
                mismatch.ulps.map(|ulps| format!("{ulps} ULP")),
                mismatch.iteration.as_ref().map(|writer| format!("written by iteration {writer}")),
            ];
            let details = Vec::from_iter(details.into_iter().flatten());
            if !details.is_empty() {
                write!(f, "\n         {}", details.join(", "))?;
            }
        }
        self.causes.iter().try_for_each(|cause| write!(f, "\n  note: {cause}"))
    }
}

impl fmt::Display for Iteration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.counters[..] {
            [only] => write!(f, "{only}"),
            several => write!(f, "{several:?}"),
        }
    }
}

impl fmt::Display for Race {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Race { file, line, variable, cell, .. } = self;
        let (clause, verbs): (_, &[_]) = match self.kind {
            RaceKind::WriteWrite => ("independent", &["writes", "writes"]),
            RaceKind::WriteRead => ("independent", &["writes", "reads"]),
            RaceKind::ReadBeforeWrite => ("private", &["reads"]),
        };
        write!(f, "race in the loop at {file}:{line}: `{clause}({variable})` is false")?;
        for ((iteration, at), verb) in self.iterations.iter().zip(&self.accesses).zip(verbs) {
            let early =
                if self.kind == RaceKind::ReadBeforeWrite { " before writing it" } else { "" };
            write!(f, "\n  iteration {iteration} {verb} {cell}{early}, at {at}")?;
        }
        Ok(())
    }
}

/// A report as it grows.
#[derive(Default)]
pub struct Findings {
    report: Mutex<Report>,
    launches: Mutex<HashMap<Location, u64>>,
    /// Each finding is printed as it is made.
    announces: bool,
    /// The first launch with a finding ends the process.
    pub fails: bool,
}

impl Findings {
    pub fn announced(fails: bool) -> Findings {
        Findings { announces: true, fails, ..Findings::default() }
    }

    pub fn report(&self) -> Report {
        self.report.lock().clone()
    }

    /// Returns which launch of its loop this is.
    pub fn count_compared(&self, at: Location) -> u64 {
        self.report.lock().launches_compared += 1;
        *self.launches.lock().entry(at).and_modify(|count| *count += 1).or_insert(1)
    }

    pub fn count_checked(&self) {
        self.report.lock().launches_checked += 1;
    }

    pub fn is_new(&self, new: &Difference) -> bool {
        let key = |one: &Difference| (one.file.clone(), one.line, one.variable.clone(), one.kind);
        self.report.lock().differences.iter().all(|known| key(known) != key(new))
    }

    pub fn add_difference(&self, difference: Difference) {
        if self.is_new(&difference) {
            self.announce(&difference);
            self.report.lock().differences.push(difference);
        }
    }

    pub fn add_race(&self, race: Race) {
        let key = |one: &Race| (one.file.clone(), one.line, one.variable.clone());
        let races = &mut self.report.lock().races;
        if races.iter().all(|known| key(known) != key(&race)) {
            self.announce(&race);
            races.push(race);
        }
    }

    pub fn add_note(&self, note: String) {
        let notes = &mut self.report.lock().notes;
        if !notes.contains(&note) {
            self.announce(&note);
            notes.push(note);
        }
    }

    fn announce(&self, finding: &dyn fmt::Display) {
        if self.announces {
            eprintln!("offload: {finding}");
        }
    }

    /// Call it when all of a launch's findings are in.
    pub fn fail_if_asked(&self) {
        if self.fails && !self.report.lock().is_clean() {
            std::process::exit(1);
        }
    }
}
