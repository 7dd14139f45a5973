//! All that is worked out once for a loop: its kernel, its buffers and its parameters.

use std::sync::OnceLock;

use super::dispatch::HostPlace;
use super::inline::ArrayUse;
use super::input::{self, Input};
use super::variants::Variants;
use super::verdicts::Verdicts;
use super::{Captured, Request};
use crate::analysis::{Structure, Usage};
use crate::data::objects::implementor;
use crate::device::register_sites;
use crate::ir::*;
use crate::{lower, passes};

pub struct Prepared {
    pub kernel: Kernel,
    pub usage: Usage,
    pub structure: Structure,
    pub cpu: super::cpu::Profile,
    pub inputs: Vec<Input>,
    /// The captures that are reductions.
    pub reduced: Vec<usize>,
    /// The captures that a launch may find to stay on its device.
    pub may_stay: Vec<usize>,
    /// The arrays within captures that have to be current on the host, which a region may not have them.
    pub(super) arrays_in_place: Vec<ArrayUse>,
    /// The same loop, for launches that find some of those on a device.
    pub(super) with_more_apart: OnceLock<Box<Prepared>>,
    /// Whether any capture has a [spine](crate::data::plan::Buffer::is_spine).
    pub has_spines: bool,
    /// The size of what a device tells the host at the end, if it does.
    pub report_bytes: Option<usize>,
    pub parameters: Parameters,
    pub specialized: Vec<HostPlace>,
    pub fault_id: u64,
    pub variants: Variants,
    pub derived: <crate::Watcher as super::WatchLaunches>::Derived,
    pub(super) verdicts: Verdicts,
}

impl Prepared {
    /// `objects` are the numbers of the types behind the captures' trait objects.
    pub fn new(
        request: &Request,
        objects: impl Iterator<Item = usize>,
    ) -> Result<Prepared, Refusal> {
        let implementors = objects.map(implementor).collect();
        let inputs = Input::all(request.captures, None);
        let types = inputs.iter().map(Input::for_lowering);
        let (at, body, types) = (request.directive.at, request.body, types.collect());
        // Inlining recurses as deep as the calls and expressions nest.
        let lowering = std::thread::Builder::new().stack_size(1 << 28).spawn(move || {
            let mut kernel = lower::lower(at, (body.source)(), types, implementors, body.library)?;
            passes::find_terms(&mut kernel)?;
            let usage = Usage::of(&kernel)?;
            Ok((Structure::of(&kernel, &usage), usage, kernel))
        });
        let lowered = lowering.expect("a thread can be started").join();
        let (structure, usage, kernel) =
            lowered.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        if let Some(at) =
            kernel.unordered_team_sum.filter(|_| request.directive.options.reproducible)
        {
            let message = "under `reproducible`, a `team` loop cannot update an array of floats that \
                           the outer loop reduces. Let the team reduce into an array of the outer \
                           body, and add that to the total after the team loop";
            return Err(Refusal { at, message: message.into() });
        }
        super::target::check(&kernel, &structure, request.directive.options)?;
        if let Some(at) = kernel
            .scan_beside_float_sum()
            .filter(|_| kernel.target.is_some() && request.directive.options.reproducible)
        {
            let message = "in a `reproducible` target, a `team` loop with a scan cannot also reduce \
                           floats. Make that reduction a scan too, or give it a loop of its own";
            return Err(Refusal { at, message: message.into() });
        }
        let is_serial = kernel.scan.as_ref().is_some_and(|scan| !scan.counts_natively);
        if let Some(name) =
            kernel.float_scan().filter(|_| is_serial && request.directive.options.reproducible)
        {
            let message = format!(
                "under `reproducible`, what is added to the scan `{name}` must be computed by statements that \
                 do nothing else. Put it in a variable first, as in `let v = ..; y[i] = v; {name} += v;`"
            );
            return Err(Refusal { at, message });
        }
        let prepared = Prepared::assemble(kernel, usage, structure, inputs, request.captures)?;
        Ok(prepared.with_large_arrays_apart(request.captures))
    }

    /// For a changed copy, such as a tool's, of a kernel that has been accepted.
    pub fn of_changed(kernel: Kernel, captures: &[Captured]) -> Prepared {
        Usage::of(&kernel)
            .and_then(|usage| {
                let structure = Structure::of(&kernel, &usage);
                let inputs = Input::all(captures, Some(&kernel));
                Prepared::assemble(kernel, usage, structure, inputs, captures)
            })
            .expect("no change adds what is refused")
    }

    fn assemble(
        kernel: Kernel,
        usage: Usage,
        structure: Structure,
        mut inputs: Vec<Input>,
        captures: &[Captured],
    ) -> Result<Prepared, Refusal> {
        for (number, input) in inputs.iter_mut().enumerate() {
            input.mark_use(number, &kernel, &usage)?;
        }
        let parameters = input::parameters(&kernel, &usage, &inputs);
        let (specialized, fault_id) =
            (HostPlace::specialized(&kernel, &usage), register_sites(&kernel.sites));
        let (variants, derived, verdicts) = Default::default();
        let in_state = kernel.reductions.iter().flat_map(|all| all.captures.iter().copied());
        let may_stay = |&capture: &usize| {
            let is_parameter = matches!(parameters.captures[capture], Passing::Inline(_));
            inputs[capture].holder.is_some() || inputs[capture].is_fixed_array() && is_parameter
        };
        Ok(Prepared {
            may_stay: (0..inputs.len()).filter(may_stay).collect(),
            arrays_in_place: Prepared::arrays_in_regions(&kernel, &inputs, captures),
            with_more_apart: OnceLock::new(),
            has_spines: inputs.iter().flat_map(|input| &input.buffers).any(|one| one.is_spine()),
            reduced: in_state
                .chain(kernel.array_reductions.iter().map(|array| array.capture))
                .collect(),
            report_bytes: kernel
                .reduced_state()
                .or_else(|| kernel.target_report())
                .map(|ty| ty.size),
            cpu: super::cpu::Profile::of(&kernel, &usage),
            kernel,
            structure,
            usage,
            inputs,
            parameters,
            specialized,
            fault_id,
            variants,
            derived,
            verdicts,
        })
    }
}
