//! A launch that a tool can run more than once from the same inputs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use super::expectation::Expectation;
use super::probe::Probes;
use super::snapshot::Pieces;
use crate::data::shape::Contents;
use crate::error::Result;
use crate::launch::{Arrangement, Launch, Prepared};

/// What the tools work out once for a loop.
#[derive(Default)]
pub struct Derived {
    without_present: OnceLock<Box<Prepared>>,
    expectation: OnceLock<Expectation>,
    pub(super) probes: Probes,
}

pub fn without_present<'a>(launch: &Launch<'a>) -> &'a Prepared {
    launch.prepared.derived.without_present.get_or_init(|| {
        let mut kernel = launch.prepared.kernel.clone();
        kernel.present.clear();
        Box::new(Prepared::of_changed(kernel, launch.request.captures))
    })
}

pub struct Subject<'a> {
    pub launch: Launch<'a>,
    pub pieces: Pieces,
    /// What the pieces held at first.
    pub inputs: Vec<Contents>,
    /// A piece keeps the name that it has here, wherever a target's swaps take it.
    arrangement: Arrangement,
}

/// The result of a run that may have panicked.
pub type Attempt = std::thread::Result<()>;

pub fn attempt(run: impl FnOnce() -> Result<()>) -> Result<Attempt> {
    match catch_unwind(AssertUnwindSafe(run)) {
        Ok(result) => result.map(Ok),
        Err(panic) => Ok(Err(panic)),
    }
}

impl<'a> Subject<'a> {
    /// # Safety
    /// The launch's captures stay borrowed, as its clauses say, for as long as the subject lives.
    /// It has no `present` clause.
    pub unsafe fn new(launch: Launch<'a>) -> Result<Subject<'a>> {
        // SAFETY: the captures are valid, and the pieces do not outlive the subject.
        let pieces = unsafe { Pieces::of(&launch) };
        let mut subject =
            Subject { launch, pieces, inputs: Vec::new(), arrangement: launch.arrangement() };
        subject.inputs = subject.read()?;
        Ok(subject)
    }

    pub fn expectation(&self) -> &Expectation {
        let (prepared, options) = (self.launch.prepared, self.launch.options());
        prepared.derived.expectation.get_or_init(|| Expectation::of(&prepared.kernel, options))
    }

    /// What the pieces hold now, wherever they are current.
    pub fn read(&self) -> Result<Vec<Contents>> {
        // SAFETY: the captures are borrowed, and are made current first.
        unsafe {
            self.launch.bring_to_host(false)?;
            self.pieces.all.iter().map(|piece| piece.read()).collect()
        }
    }

    /// # Safety
    /// Each of the contents is valid for its piece, as what `read` returns is.
    pub unsafe fn write(&self, contents: &[Contents]) -> Result<()> {
        // SAFETY: the captures are borrowed, exclusively where there are pieces.
        unsafe {
            self.launch.bring_to_host(true)?;
            self.pieces
                .all
                .iter()
                .zip(contents)
                .for_each(|(piece, contents)| piece.write(contents));
        }
        Ok(())
    }

    /// Undoes what the loop did.
    pub fn rewind(&self) -> Result<()> {
        // SAFETY: the arrangement is this launch's, and `read` returned the contents.
        unsafe {
            self.launch.rearrange(&self.arrangement);
            self.write(&self.inputs)
        }
    }
}
