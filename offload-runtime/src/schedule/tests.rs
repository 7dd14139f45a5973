//! Which schedule and grid a loop gets, on a device like an H100.

use super::*;
use crate::analysis::{HostValues, Key, judge};
use crate::ir::samples;

pub const GPU: Limits = Limits {
    multiprocessors: 132,
    threads_each: 2048,
    usual_block: 256,
    max_block: 1024,
    max_blocks: i32::MAX as u32,
    unrolled_cost: 12_000,
    lanes: 32,
    lanes_can_meet: true,
    l2_bytes: 50 << 20,
    memory_bytes: 80 << 30,
};

/// Every reduced or private slice is taken to have 100 cells, and a multiprocessor to hold 4 blocks.
pub fn plan(
    kernel: &Kernel,
    counts: &[usize],
    clauses: Clauses,
    limits: Limits,
) -> (Schedule, Geometry) {
    let array = |array| {
        let cells = kernel.reduced_cells(array);
        ReducedArray {
            path: Path::of(&cells).unwrap(),
            len: 100,
            cell: cells.ty.element().unwrap(),
        }
    };
    let usage = &Usage::of(kernel).unwrap();
    let mut verdict = verdict(kernel, usage, counts);
    verdict.sizes.alignment = Alignment { lead: 1, period: 32 };
    let facts = Facts {
        kernel,
        usage,
        structure: &Structure::of(kernel, usage),
        clauses,
        counts,
        iterations: counts.iter().product(),
        verdict: &verdict,
        sizes: Cow::Borrowed(&verdict.sizes),
        private_lens: vec![100; kernel.privates.len()],
        arrays: kernel.array_reductions.iter().map(array).collect(),
    };
    let schedule = Schedule::choose(&facts, &limits);
    let occupancy = Occupancy { block: schedule.block, resident: 4 };
    let geometry = Geometry::of(&schedule, occupancy, &facts, &limits);
    (schedule, geometry)
}

/// Slices are taken to have 2²⁶ cells. A sample whose iterations meet gets no facts.
fn verdict(kernel: &Kernel, usage: &Usage, counts: &[usize]) -> Verdict {
    struct Long;
    impl HostValues for Long {
        fn read(&mut self, _: usize, path: &[Key]) -> Option<i128> {
            (path == [Key::Deref]).then_some(1 << 26)
        }
    }
    judge(kernel, usage, counts, &Default::default(), &mut Long).unwrap_or_default()
}

fn usual(kernel: &Kernel, counts: &[usize]) -> (Schedule, Geometry) {
    plan(kernel, counts, Clauses::default(), GPU)
}

#[test]
fn a_light_body_is_jammed_and_its_stores_are_aligned() {
    let (schedule, geometry) = usual(&samples::scale(1), &[1 << 20]);
    assert_eq!(schedule.to_string(), "4 iterations a thread, a block apart; 32-bit counters");
    assert_eq!((geometry.blocks, geometry.threads, geometry.row_lead), (1024, 256, 1));
    assert_eq!(usual(&samples::scale(1), &[1 << 31]).0.index, Scalar::U64);
}

#[test]
fn a_nest_goes_in_strips_whose_rows_are_padded_if_that_costs_little() {
    let (schedule, geometry) = usual(&samples::scale(2), &[1000, 510]);
    assert_eq!(schedule.mapping.jam().map(|jam| jam.spacing), Some(Spacing::Strips));
    assert_eq!((geometry.row_len, geometry.row_lead, geometry.blocks), (512, 1, 500));
    assert_eq!(usual(&samples::scale(2), &[1000, 40]).1.row_len, 40);
}

#[test]
fn the_grid_of_a_reduction_does_not_depend_on_its_registers() {
    let (schedule, geometry) = usual(&samples::sum(), &[1 << 28]);
    assert_eq!(schedule.mapping.jam().map(|jam| jam.spacing), Some(Spacing::Consecutive));
    assert!(!schedule.may_shrink);
    assert_eq!((geometry.blocks, geometry.partial_bytes), (8 * 132, 8 * 132 * 4));
}

#[test]
fn an_inner_loop_is_shared_only_if_the_device_stays_full() {
    let shared = Jam { parts: 2, spacing: Spacing::Interleaved, shares_loop: true, is_wide: false };
    assert_eq!(usual(&samples::all_pairs(), &[1 << 18]).0.mapping, Mapping::Jammed(shared));
    assert_eq!(usual(&samples::all_pairs(), &[1 << 16]).0.mapping, Mapping::Static);
}

#[test]
fn lanes_are_refilled_only_where_they_can_wait_for_each_other() {
    let (kernel, clauses) = (samples::collatz(), Clauses { dynamic: true, ..Clauses::default() });
    assert_eq!(plan(&kernel, &[1000], clauses, GPU).0.mapping, Mapping::Refilled { dynamic: true });
    let before_volta = Limits { lanes_can_meet: false, ..GPU };
    assert_eq!(plan(&kernel, &[1000], clauses, before_volta).0.mapping, Mapping::Dynamic);
}

#[test]
fn reproducible_chunks_are_the_same_on_every_device() {
    let clauses = Clauses { reproducible: true, ..Clauses::default() };
    for limits in [GPU, Limits { multiprocessors: 1, lanes: 64, ..GPU }] {
        let (schedule, geometry) = plan(&samples::sum(), &[1 << 20], clauses, limits);
        assert_eq!((schedule.mapping, geometry.batch), (Mapping::Chunks, 16));
    }
}

#[test]
fn a_small_reduced_array_goes_to_shared_memory() {
    let (schedule, geometry) = usual(&samples::histogram(), &[1 << 28]);
    assert_eq!((schedule.privatised.len(), geometry.blocks), (1, 4 * 132));
}

#[test]
fn a_block_is_whole_warps_within_the_limit() {
    let block = |threads, lanes| {
        let clauses = Clauses { threads: Some(threads), ..Clauses::default() };
        plan(&samples::sum(), &[1000], clauses, Limits { lanes, ..GPU }).0.block
    };
    assert_eq!([block(0, 32), block(65, 32), block(65, 64), block(5000, 32)], [32, 96, 128, 1024]);
}
