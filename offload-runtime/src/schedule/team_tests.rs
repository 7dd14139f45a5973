//! Which teams a loop gets, on a device like an H100.

use super::tests::{GPU, plan};
use super::*;
use crate::ir::team_samples::*;

/// The size of a team, how many are abreast, and the grid.
fn shape_with(kernel: &Kernel, iterations: usize, clauses: Clauses) -> [u32; 4] {
    let (schedule, geometry) = plan(kernel, &[iterations], clauses, GPU);
    let Teams { size, abreast, .. } = schedule.teams.unwrap();
    [size, abreast, geometry.blocks, geometry.threads]
}

fn shape(kernel: &Kernel, iterations: usize) -> [u32; 4] {
    shape_with(kernel, iterations, Clauses::default())
}

fn rows(len: usize) -> Kernel {
    sums(len, len, 1)
}

#[test]
fn a_team_grows_with_its_row() {
    let sizes = [3, 16, 64, 512, 8192].map(|len| shape(&rows(len), 1 << 18)[0]);
    assert_eq!(sizes, [1, 2, 8, 32, 128]);
    assert_eq!(shape(&rows(64), 1 << 18), [8, 1, 1 << 13, 256]);
}

#[test]
fn a_short_outer_loop_gets_large_teams() {
    assert_eq!(shape(&rows(1 << 16), 10), [1024, 1, 10, 1024]);
    assert_eq!(shape(&rows(512), 10), [128, 1, 10, 128]);
}

#[test]
fn a_few_long_rows_or_columns_are_cut_into_slices() {
    assert_eq!(shape(&rows(1 << 20), 10), [256, 1, 10 * 211, 256]);
    assert_eq!(shape(&sums(1 << 20, 1, 64), 64), [32, 32, 2 * 264, 1024]);
    assert_eq!(shape(&rows(1 << 20), 100), [1024, 1, 100, 1024]);
}

#[test]
fn neighbouring_lanes_get_neighbouring_columns() {
    assert_eq!(shape(&sums(8192, 1, 8192), 8192), [32, 32, 256, 1024]);
    assert_eq!(shape(&sums(8192, 1, 1024), 1024), [128, 8, 128, 1024]);
    assert_eq!(shape(&sums(64, 1, 1 << 20), 1 << 20)[0], 1);
}

#[test]
fn ragged_rows_are_taken_to_share_their_buffer_evenly() {
    let (schedule, _) = plan(&ragged_sums(), &[1 << 20], Clauses::default(), GPU);
    assert_eq!(
        schedule.to_string(),
        "one iteration at a time; teams of 8 threads, or a block for a row longer than 512; 32-bit counters"
    );
}

#[test]
fn an_asked_size_is_rounded_up_to_a_part_of_a_warp_or_to_whole_warps() {
    let size = |asked| {
        let clauses = Clauses { team_size: Some(asked), ..Clauses::default() };
        shape_with(&rows(512), 1000, clauses)[0]
    };
    assert_eq!([0, 1, 3, 32, 70, 5000].map(size), [1, 1, 4, 32, 96, 1024]);
}

#[test]
fn reproducible_sums_have_a_warp_whatever_is_asked() {
    for team_size in [None, Some(4), Some(512)] {
        let clauses = Clauses { team_size, reproducible: true, ..Clauses::default() };
        assert_eq!(shape_with(&rows(8192), 1000, clauses)[0], FIXED_LANES);
    }
}

#[test]
fn shared_arrays_fit_a_block() {
    let of_a_warp = Clauses { team_size: Some(32), ..Clauses::default() };
    assert_eq!(shape_with(&reversal(4096), 1000, of_a_warp), [32, 1, 500, 64]);
    assert_eq!(shape(&reversal(4096), 1000), [512, 1, 1000, 512]);
    assert_eq!(shape(&reversal(1 << 14), 1000)[0], 1);
}
