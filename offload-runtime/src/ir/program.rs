//! What a device runs for one launch, and the one description of its parameters.
//!
//! The printer declares the parameters from [`Parameters`], and the launch fills them in from it.

use super::*;

/// Kernels that run one after another, with the same captures, tables, sites and parameters.
#[derive(Clone)]
pub struct Program {
    pub parameters: Parameters,
    pub kernels: Vec<Kernel>,
    /// Floats may be computed less exactly.
    pub fast_math: bool,
}

/// A word that the host works out for each launch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Setting {
    Iterations,
    /// The trip count of one collapsed loop.
    Count(usize),
    /// 2^64 over the length of an axis as lanes are numbered along it, rounded up.
    Reciprocal(usize),
    /// Lanes are numbered as if the innermost loop had this many iterations,
    RowLen,
    /// and began this many early.
    RowLead,
    /// The iterations that a thread takes at a time, under a dynamic schedule or in chunks, or that
    /// a warp takes in a scan.
    Batch,
    /// How many parts each `team` loop is cut into.
    Slices,
    /// The offset, in bytes among the partial results, of what blocks hand on to each other before the
    /// end: a scan's totals, or the results of slices.
    RelayOffset,
    /// The number by which a fault names the kernel. It is never 0.
    KernelId,
    Mailbox(Mailbox),
}

/// The memory through which a launch's threads agree and report. Each setting is an address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Mailbox {
    /// The first iteration that no thread has claimed, or in a target how often blocks have come to
    /// meet. It is 0 between launches.
    NextIteration,
    /// It is 0 between launches.
    FinishedBlocks,
    /// Not 0 once a thread has claimed `Fault`.
    FaultClaimed,
    /// Room for the partial results of blocks or chunks.
    Partials,
    /// In host memory: a [`FaultRecord`].
    Fault,
    /// In host memory: the reductions' state at the end.
    Results,
    /// In host memory: set to 1 once the results are there.
    Reported,
}

/// The first failed check of a launch.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FaultRecord {
    /// 0 until there is one.
    pub kernel: u64,
    pub site: u64,
    pub values: [u64; Site::MAX_VALUES],
}

impl Setting {
    /// More than any program uses.
    pub const MOST: usize = 32;

    pub fn ty(self) -> Ty {
        let word = Ty::from(Scalar::U64);
        let Setting::Mailbox(address) = self else { return word };
        let target = match address {
            Mailbox::NextIteration | Mailbox::Reported => word,
            Mailbox::FinishedBlocks | Mailbox::FaultClaimed => Scalar::U32.into(),
            Mailbox::Partials | Mailbox::Results => Scalar::U8.into(),
            Mailbox::Fault => word.array(size_of::<FaultRecord>() / word.size),
        };
        target.reference()
    }

    pub fn place(self) -> Place {
        Place::new(Root::Setting(self), self.ty())
    }

    pub fn name(self) -> String {
        match self {
            Setting::Count(axis) => format!("Count{axis}"),
            Setting::Reciprocal(axis) => format!("Reciprocal{axis}"),
            Setting::Mailbox(address) => format!("{address:?}"),
            _ => format!("{self:?}"),
        }
    }
}

impl Mailbox {
    /// What is at the address.
    pub fn place(self) -> Place {
        Setting::Mailbox(self).place().deref()
    }
}

/// Where a capture's inline part lives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Passing {
    /// In the parameters, at this offset among the captures.
    Inline(usize),
    /// In device memory, with its address at this offset.
    Indirect(usize),
}

/// A buffer at a fixed position in a capture. As a parameter of its own it tells a device's compiler
/// what Rust's borrows guarantee: that nothing else leads to its cells.
#[derive(Clone, Debug)]
pub struct DirectBuffer {
    pub path: Path,
    pub written: bool,
    /// Of its pointer within the capture.
    pub offset: usize,
}

/// A program's parameters: a word for each buffer, the captures, and a word for each setting.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    pub buffers: Vec<DirectBuffer>,
    pub captures: Vec<Passing>,
    pub capture_words: usize,
    pub settings: Vec<Setting>,
}

impl Parameters {
    /// Every device takes this much.
    const BYTES: usize = 4096;

    /// Each capture comes with whether the loop writes its inline part.
    pub fn new(buffers: Vec<DirectBuffer>, captures: &[(Ty, bool)]) -> Parameters {
        let room = Self::BYTES.saturating_sub(8 * (buffers.len() + Setting::MOST + captures.len()));
        let mut end = 0usize;
        let place = |&(ty, is_written): &(Ty, bool)| {
            let is_inline = !is_written && ty.align <= 8 && end + ty.size <= room;
            let offset = end;
            end += if is_inline { ty.size.next_multiple_of(8) } else { 8 };
            if is_inline { Passing::Inline(offset) } else { Passing::Indirect(offset) }
        };
        let captures = captures.iter().map(place).collect();
        Parameters { buffers, captures, capture_words: end / 8, settings: Vec::new() }
    }

    /// Reaches these buffers through their captures. A compiler may move the accesses of a direct
    /// buffer across a barrier.
    pub fn stop_restricting(&mut self, paths: &[Path]) {
        self.buffers.retain(|buffer| !paths.iter().any(|path| path.overlaps(&buffer.path)));
    }

    pub fn words(&self) -> usize {
        self.buffers.len() + self.capture_words + self.settings.len()
    }

    /// The words of the buffers, of the captures and of the settings.
    pub fn split<'w, T>(&self, words: &'w mut [T]) -> [&'w mut [T]; 3] {
        let (buffers, rest) = words.split_at_mut(self.buffers.len());
        let (captures, settings) = rest.split_at_mut(self.capture_words);
        [buffers, captures, settings]
    }

    /// All that follows the buffers, each with its type and its offset in bytes from there.
    pub fn members(&self, captures: &[Capture]) -> Vec<(Root, Ty, usize)> {
        let capture = |(number, passing): (usize, &Passing)| match *passing {
            Passing::Inline(offset) => (Root::Capture(number), captures[number].ty, offset),
            Passing::Indirect(offset) => {
                (Root::Capture(number), captures[number].ty.reference(), offset)
            }
        };
        let setting =
            |(word, setting): (usize, &Setting)| (Root::Setting(*setting), setting.ty(), 8 * word);
        let settings = (self.capture_words..).zip(&self.settings).map(setting);
        self.captures.iter().enumerate().map(capture).chain(settings).collect()
    }
}
