//! A `target` statement: a kernel of one iteration, whose team is the whole device.

use super::*;

#[derive(Clone, Debug, Default)]
pub struct Target {
    /// The plain variables that it assigns. The body works on a local for each.
    pub assigned: Vec<Path>,
    /// The variables that a [`Stmt::Swap`] names, in groups that may end up in each other's place.
    pub swapped: Vec<Vec<Path>>,
    /// A tuple, which the body leaves with the last value of each of `assigned`.
    pub values: Option<LocalId>,
    /// What the passes have set aside of [`Mailbox::Partials`].
    pub scratch_bytes: usize,
}

impl Target {
    pub fn all_swapped(&self) -> impl Iterator<Item = &Path> {
        self.swapped.iter().flatten()
    }

    /// Whether the host's variables depend on the statement's report.
    pub fn changes_variables(&self) -> bool {
        !self.assigned.is_empty() || !self.swapped.is_empty()
    }
}

impl Kernel {
    /// What a target tells the host: its `values`, and for each swapped variable the number of the
    /// one whose first value it has.
    pub fn target_report(&self) -> Option<Ty> {
        let target = self.target.as_ref()?;
        let values = target.values.map_or(Ty::unit(), |local| self.locals[local.0].ty);
        Some(Ty::tuple([values, Ty::from(Scalar::U32).array(target.all_swapped().count())]))
    }

    /// Whether a swap may bring another value to this part of a capture.
    pub fn is_swapped(&self, path: &Path) -> bool {
        self.target.iter().flat_map(Target::all_swapped).any(|variable| variable.contains(path))
    }

    /// The place of a path that goes through no element.
    pub fn place_at(&self, path: &Path) -> Place {
        path.steps.iter().fold(self.capture(path.capture), |place, step| match *step {
            Step::Field(field) => place.field(field),
            Step::Deref => place.deref(),
            Step::Element => unreachable!("it would need an index"),
        })
    }
}

impl Place {
    /// If it lies within a part of a capture, puts it at the same spot within `stand_in`.
    pub fn relocate(&mut self, part: &Path, stand_in: &Place) {
        if Path::of(self).is_some_and(|path| part.contains(&path)) {
            self.path.splice(..part.steps.len(), stand_in.path.iter().copied());
            self.root = stand_in.root;
        }
    }
}

/// The largest number of chunks in a reproducible reduction of a target, and their least length.
const MOST_CHUNKS: usize = 2048;
const LEAST_CHUNK: usize = 256;

/// Under `reproducible`, every device cuts a target's float reduction into these.
pub struct TeamChunks;

impl TeamChunks {
    pub const MOST: usize = MOST_CHUNKS;

    /// The length of each chunk but the last.
    pub fn len(iterations: usize) -> usize {
        iterations.div_ceil(MOST_CHUNKS * LEAST_CHUNK).max(1) * LEAST_CHUNK
    }

    /// The same, as code.
    pub fn len_of(iterations: Operand) -> Term {
        ((iterations.greater(1) - 1) / (MOST_CHUNKS * LEAST_CHUNK) + 1) * LEAST_CHUNK
    }
}
