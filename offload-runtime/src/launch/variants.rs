//! The compiled forms of one loop.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Launch;
use super::dump::Dump;
use crate::analysis::Proof;
use crate::device::{CompiledKernel, Device};
use crate::error::Result;
use crate::ir::{Parameters, Place};
use crate::passes::{self, Context};
use crate::schedule::{Facts, Geometry, Limits, Occupancy, Schedule};
use crate::{codegen, setting};

pub struct Variant {
    device: Device,
    pub schedule: Schedule,
    constants: Vec<(Place, u64)>,
    proof: Proof,
    pub occupancy: Occupancy,
    pub parameters: Parameters,
    pub source: String,
    /// What the kernels need of `Mailbox::Partials`, whatever the launch.
    pub scratch_bytes: usize,
    /// In the order in which they run, each with whether its grid is one block.
    pub kernels: Vec<(Box<dyn CompiledKernel>, bool)>,
}

impl Variant {
    #[inline]
    pub fn geometry(&self, facts: &Facts, limits: &Limits) -> Geometry {
        let mut geometry = Geometry::of(&self.schedule, self.occupancy, facts, limits);
        geometry.partial_bytes += self.scratch_bytes;
        geometry
    }
}

#[derive(Default)]
pub struct Variants(Mutex<Vec<Arc<Variant>>>);

impl Launch<'_> {
    /// A form that leaves out only checks that cannot fail now. A new one keeps every check that
    /// an earlier launch needed, so that a loop settles on one form.
    #[inline]
    pub(super) fn variant(
        &self,
        schedule: Schedule,
        constants: Vec<(Place, u64)>,
    ) -> Result<Arc<Variant>> {
        let (mut variants, now) = (self.prepared.variants.0.lock(), &self.verdict.proof);
        let is_alike = |known: &&Arc<Variant>| {
            known.device.shares_hardware(self.device)
                && known.schedule == schedule
                && known.constants == constants
        };
        if let Some(known) =
            variants.iter().filter(is_alike).find(|known| now.implies(&known.proof))
        {
            return Ok(known.clone());
        }
        let proof = variants
            .iter()
            .rfind(is_alike)
            .map_or_else(|| now.clone(), |last| last.proof.common(now));
        let variant = Arc::new(self.device.compiling(|| self.compile(schedule, constants, proof))?);
        variants.push(variant.clone());
        Ok(variant)
    }

    #[cold]
    fn compile(
        &self,
        schedule: Schedule,
        constants: Vec<(Place, u64)>,
        proof: Proof,
    ) -> Result<Variant> {
        let (kernel, parameters) = (self.prepared.kernel.clone(), self.prepared.parameters.clone());
        let (mut dump, verifies) = (Dump::of(kernel.at), setting::text("OFFLOAD_VERIFY").is_some());
        let context = Context {
            schedule: &schedule,
            usage: &self.prepared.usage,
            proof: &proof,
            constants: &constants,
        };
        let program = passes::run(kernel, parameters, context, |pass, program| {
            dump.iter_mut().for_each(|dump| dump.add(pass, program));
            if verifies {
                passes::verify(pass, program);
            }
        });
        let source = codegen::source(&program);
        dump.inspect(|dump| dump.write(&source.text));
        let compiled = self.device.backend().compile(&source)?;
        let occupancy =
            Occupancy::fullest(&schedule, |threads| compiled[0].resident_blocks(threads))?;
        let grids =
            program.kernels.iter().map(|kernel| kernel.threads.is_some_and(|all| all.is_one_block));
        let scratch_bytes =
            program.kernels[0].target.as_ref().map_or(0, |target| target.scratch_bytes);
        let (kernels, parameters) = (compiled.into_iter().zip(grids).collect(), program.parameters);
        Ok(Variant {
            device: self.device,
            schedule,
            constants,
            proof,
            occupancy,
            parameters,
            source: source.text,
            scratch_bytes,
            kernels,
        })
    }
}
