//! Picks a compiled form of a kernel, and its grid.

mod reductions;

use std::sync::Arc;

use parking_lot::Mutex;

use super::host_values::Reader;
use super::{Launch, Prepared};
use crate::analysis::{Alignment, CALL_COST, Key, Verdict};
use crate::codegen::{self, Proof, Scratch, Spacing, Together, Tuning};
use crate::device::{Device, Limits, Module};
use crate::error::Result;
use crate::ir::*;

const DEFAULT_THREADS: usize = 256;
/// Bodies up to this cost run several iterations a thread.
const UNROLLED_COST: usize = 60;
/// Larger scratch would make the driver set aside gigabytes of local memory.
const LOCAL_SCRATCH_BYTES: usize = 8 << 10;
const GLOBAL_SCRATCH_BYTES: usize = 2 << 30;
/// On a small GPU, scratch takes at most one part in this many of its memory.
const GLOBAL_SCRATCH_SHARE: usize = 8;

pub struct Variant {
    device: Device,
    tuning: Tuning,
    proof: Proof,
    threads: u32,
    resident_blocks: u32,
    pub source: String,
    pub module: Box<dyn Module>,
}

#[derive(Default)]
pub struct Variants(Mutex<Vec<Arc<Variant>>>);

/// How lanes are numbered along the innermost loop: `row` and `lead` of `Launch` in the prelude.
#[derive(Clone, Copy)]
pub struct Row {
    pub len: usize,
    pub lead: usize,
}

pub struct Grid {
    pub variant: Arc<Variant>,
    pub blocks: u32,
    pub threads: u32,
    pub row: Row,
    /// Iterations that a thread takes at a time, under a dynamic schedule or in chunks.
    pub batch: usize,
    /// For each `private` capture whose rows are in global memory, their total size.
    pub scratch_bytes: Vec<(usize, usize)>,
    /// The room that partial results need.
    pub partial_bytes: usize,
}

impl Launch<'_> {
    /// # Safety
    /// As for [`Request::run`](super::Request::run).
    pub(crate) unsafe fn grid(&self) -> Result<Grid> {
        let (kernel, limits) = (&self.prepared.kernel, self.device.backend().limits());
        // SAFETY: as the caller promises.
        let reader = unsafe { Reader::new(&self.prepared.inputs, self.request.captures, false) };
        let asked = self.request.threads.unwrap_or(DEFAULT_THREADS);
        let threads =
            (asked.clamp(1, limits.max_block as usize) as u32).next_multiple_of(limits.warp);
        let mut row_bytes = Vec::new();
        let scratch = kernel.privates.iter().map(|&(capture, local)| {
            let cells = kernel.locals[local.0].ty.target().and_then(Ty::element);
            let len =
                cells.and_then(|_| reader.value(capture, &[Key::Deref])).unwrap_or(0) as usize;
            let bytes = len * cells.map_or(0, |cell| cell.size);
            if bytes <= LOCAL_SCRATCH_BYTES {
                return Scratch::Local(len.next_power_of_two().max(8));
            }
            row_bytes.push((capture, bytes));
            Scratch::Global
        });
        let options = self.request.directive.options;
        let arrays = reductions::reduced_arrays(kernel, &reader);
        let chunks = options.reproducible.then(|| self.chunks_with(&arrays)).flatten();
        let (gathered, chunked) = match chunks {
            Some(_) => (Vec::new(), Some(arrays.into_iter().map(|array| array.path).collect())),
            None => (reductions::gathered(&arrays), None),
        };
        let together = self.together(limits).filter(|_| chunks.is_none());
        // The grid decides a float sum's bits, so it must not depend on the registers.
        let is_grid_free = (kernel.reductions.is_none() || options.dynamic) && gathered.is_empty();
        let tuning = Tuning {
            dynamic: options.dynamic && chunks.is_none(),
            reproducible: options.reproducible,
            chunked,
            fast_math: options.fast_math,
            together,
            narrow: self.iterations < 1 << 31,
            threads,
            may_shrink: self.request.threads.is_none() && together.is_none() && is_grid_free,
            scratch: scratch.collect(),
            gathered,
            constants: self.constants(&reader),
        };
        let variant = self.variant(tuning)?;
        let (threads, row) = (variant.threads, self.row(together));
        let mut blocks = self.blocks(&variant, row, limits);
        blocks = chunks
            .as_ref()
            .map_or(blocks, |chunks| blocks.min(chunks.count.div_ceil(threads as usize)));
        if let Some(bytes) = row_bytes.iter().map(|row| row.1).reduce(usize::saturating_add) {
            let room = GLOBAL_SCRATCH_BYTES.min(limits.memory_bytes / GLOBAL_SCRATCH_SHARE);
            blocks = blocks.min((room / bytes / threads as usize).max(1));
        }
        let all_threads = blocks * threads as usize;
        let scratch_bytes =
            row_bytes.iter().map(|&(c, row)| (c, row.saturating_mul(all_threads))).collect();
        let state = kernel.reductions.as_ref().map_or(0, |all| kernel.locals[all.state.0].ty.size);
        let (batch, partial_bytes) = match chunks {
            Some(chunks) => (chunks.len, chunks.bytes),
            None => (
                (self.iterations / all_threads / 64).clamp(1, 16),
                state.next_multiple_of(4) * blocks,
            ),
        };
        Ok(Grid {
            variant,
            blocks: blocks as u32,
            threads,
            row,
            batch,
            scratch_bytes,
            partial_bytes,
        })
    }

    fn together(&self, limits: Limits) -> Option<Together> {
        let Prepared { kernel, usage, refilled, shares_loop, .. } = self.prepared;
        let light = UNROLLED_COST + CALL_COST * kernel.array_reductions.len();
        let fills_device =
            2 * self.iterations >= (limits.threads_each * limits.multiprocessors) as usize;
        let is_light = !usage.has_loops && usage.cost <= light;
        if self.options().dynamic
            || refilled.is_some()
            || !(is_light || *shares_loop && fills_device)
        {
            return None;
        }
        let parts = if is_light { 4 } else { 2 };
        let spacing = Spacing::of(kernel, !usage.written.is_empty());
        Some(Together { parts, spacing, shares_loop: *shares_loop })
    }

    fn row(&self, together: Option<Together>) -> Row {
        let Alignment { lead, period } = self.verdict.alignment;
        let len = *self.request.counts.last().expect("at least one loop");
        let padded = (lead + len).next_multiple_of(period);
        match together.map(|all| all.spacing) {
            Some(Spacing::Strips) if padded - len <= len / 8 => Row { len: padded, lead },
            // A shift would reorder a thread's iterations, and so change a reduction's result.
            Some(Spacing::Tiles) if self.prepared.kernel.reductions.is_none() => Row { len, lead },
            _ => Row { len, lead: 0 },
        }
    }

    fn blocks(&self, variant: &Variant, row: Row, limits: Limits) -> usize {
        let (kernel, tuning) = (&self.prepared.kernel, &variant.tuning);
        let (threads, parts) = (variant.threads, tuning.together.map_or(1, |all| all.parts));
        let tile = threads as usize * parts;
        let tiles = match (tuning.together.map(|all| all.spacing), self.request.counts) {
            (Some(Spacing::Strips), [layers, middle @ .., _]) => {
                let rows = layers.div_ceil(parts) * middle.iter().product::<usize>();
                (rows * row.len).div_ceil(threads as usize)
            }
            _ => self.iterations.div_ceil(tile),
        };
        let per_multiprocessor = if tuning.dynamic {
            variant.resident_blocks
        } else if kernel.reductions.is_some() {
            // Not from occupancy, which varies with the checks: the grid decides a float sum's bits.
            (limits.threads_each / threads).max(1)
        } else if self.prepared.refilled.is_some()
            || !tuning.scratch.is_empty()
            || !tuning.gathered.is_empty()
            || limits.warp == 1
        {
            variant.resident_blocks
        } else {
            // The hardware balances blocks better than a fixed share does.
            return tiles.min((1 << 31) / tile);
        };
        tiles.min((per_multiprocessor * limits.multiprocessors) as usize)
    }

    /// The scalars that `specialize` names, wherever the body reads them at a fixed place.
    fn constants(&self, reader: &Reader) -> Vec<(Place, u64)> {
        let value = |(place, keys): &(Place, Vec<Key>)| {
            let Root::Capture(capture) = place.root else { unreachable!("a capture") };
            Some((place.clone(), place.ty.scalar()?.encode(reader.value(capture, keys)?)))
        };
        self.prepared.specialized.iter().filter_map(value).collect()
    }

    /// A form that leaves out only checks that cannot fail now. A new one keeps every check that
    /// an earlier launch needed, so that a loop settles on one form.
    fn variant(&self, tuning: Tuning) -> Result<Arc<Variant>> {
        let mut variants = self.prepared.variants.0.lock();
        let Verdict { proven, small, .. } = self.verdict;
        let alike = |known: &&Arc<Variant>| {
            known.device.shares_hardware(self.device) && known.tuning == tuning
        };
        let holds = |was: &[bool], is: &[bool]| was.iter().zip(is).all(|(was, is)| *is || !was);
        let is_safe = |known: &&Arc<Variant>| {
            holds(&known.proof.checks, proven) && holds(&known.proof.small, small)
        };
        if let Some(known) = variants.iter().filter(alike).find(is_safe) {
            return Ok(known.clone());
        }
        let both =
            |was: &[bool], is: &[bool]| was.iter().zip(is).map(|(was, is)| was & is).collect();
        let proof = match variants.iter().rfind(alike).map(|last| &last.proof) {
            Some(last) => {
                Proof { checks: both(&last.checks, proven), small: both(&last.small, small) }
            }
            None => Proof { checks: proven.clone(), small: small.clone() },
        };
        let (module, source) = self.device.compiling(|| {
            let refilled = self.prepared.refilled.as_ref().filter(|_| tuning.chunked.is_none());
            let kernel = refilled.unwrap_or(&self.prepared.kernel);
            let source = codegen::source(kernel, &self.prepared.parameters, &tuning, &proof);
            dump(kernel.at, &source);
            self.device.backend().compile(&source, tuning.fast_math).map(|module| (module, source))
        })?;
        let (threads, resident_blocks) = fullest_block(&*module, &tuning)?;
        variants.push(Arc::new(Variant {
            device: self.device,
            tuning,
            proof,
            threads,
            resident_blocks,
            source,
            module,
        }));
        Ok(variants.last().expect("just pushed").clone())
    }
}

/// The block size that puts most threads on a multiprocessor, and how many such blocks fit.
fn fullest_block(module: &dyn Module, tuning: &Tuning) -> Result<(u32, u32)> {
    let mut best = (tuning.threads, module.resident_blocks(tuning.threads)?);
    for threads in [128, 64].into_iter().filter(|&size| tuning.may_shrink && size < tuning.threads)
    {
        let blocks = module.resident_blocks(threads)?;
        if threads * blocks > best.0 * best.1 {
            best = (threads, blocks);
        }
    }
    Ok(best)
}

/// The places that `specialize` covers, with their keys.
pub fn specialized_places(
    kernel: &Kernel,
    usage: &crate::analysis::Usage,
) -> Vec<(Place, Vec<Key>)> {
    let mut places = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if let Stmt::Assign(_, Rvalue::Load(place)) = stmt
            && let Some(path) = Path::of(place).filter(|path| !usage.may_change(path))
            && kernel.specialized.iter().any(|named| named.contains(&path))
            && let Some(keys) = place.path.iter().map(Key::fixed).collect()
            && places.iter().all(|(known, _)| known != place)
        {
            places.push((place.clone(), keys));
        }
    });
    places
}

/// `OFFLOAD_DUMP`: keeps the generated source.
fn dump(at: Location, source: &str) {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let Some(directory) = crate::setting::path("OFFLOAD_DUMP") else {
        return;
    };
    let stem = std::path::Path::new(at.file).file_stem().unwrap_or_default().display();
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(source) as u32;
    let file = directory.join(format!("{stem}-{}-{hash:08x}.cu", at.line));
    if let Err(error) =
        std::fs::create_dir_all(&directory).and_then(|()| std::fs::write(&file, source))
    {
        eprintln!("offload: cannot write {}: {error}", file.display());
    }
}
