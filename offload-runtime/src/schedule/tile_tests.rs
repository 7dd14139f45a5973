//! Which tiles a nest gets, on a device like an H100.

use super::tests::{GPU, plan};
use super::*;
use crate::ir::tile_samples::*;

fn chosen(kernel: &Kernel, counts: &[usize]) -> Schedule {
    plan(kernel, counts, Clauses::default(), GPU).0
}

fn tile(kernel: &Kernel, counts: &[usize]) -> Option<([usize; 2], [usize; 2])> {
    let Mapping::Tiled(tile) = chosen(kernel, counts).mapping else { return None };
    Some((tile.size(), tile.parts))
}

#[test]
fn a_large_product_gets_the_largest_tile() {
    let (schedule, geometry) = plan(&product(4096), &[4096, 4000], Clauses::default(), GPU);
    let line = "tiles of 128 x 128 iterations, 8 x 8 a thread, with the loads of 16 passes in shared memory";
    assert!(schedule.to_string().starts_with(line), "{schedule}");
    assert_eq!((geometry.blocks, geometry.threads), (32 * 32, 256));
}

#[test]
fn a_smaller_product_gets_tiles_that_fill_the_device() {
    let ([rows, columns], parts) = tile(&product(500), &[500, 500]).unwrap();
    assert!(500 * 500 / (rows * columns) > 100 && parts[0] * parts[1] > 1);
}

#[test]
fn a_thin_nest_or_a_chosen_block_size_gets_no_tiles() {
    assert_eq!(tile(&product(4096), &[4096, 3]), None);
    assert_eq!(tile(&product(2), &[4096, 4096]), None);
    let clauses = Clauses { threads: Some(96), ..Clauses::default() };
    assert_eq!(plan(&transpose(), &[4096, 4096], clauses, GPU).0.block, 96);
}

#[test]
fn a_transposed_load_is_turned() {
    assert_eq!(tile(&transpose(), &[4096, 4096]), Some(([64, 64], [8, 2])));
}

#[test]
fn a_filter_is_unrolled_as_far_as_the_compiler_allows() {
    let unrolled = |height| {
        Vec::from_iter(chosen(&filter(height), &[4096, 4096]).unrolled.iter().map(|one| one.1))
    };
    assert_eq!((unrolled(9), unrolled(301)), (vec![9], vec![]));
    assert_eq!(tile(&filter(9), &[4096, 4096]).unwrap().1, [8, 1]);
    assert_eq!(tile(&filter(300), &[4096, 4096]).unwrap().1, [4, 1]);
}

#[test]
fn a_guarded_filter_shares_its_loads_in_the_interior() {
    let Mapping::Tiled(tile) = chosen(&guarded_filter(9), &[4096, 4096]).mapping else { panic!() };
    assert_eq!((tile.sharing, tile.has_edges, tile.parts), (Sharing::Window, true, [8, 1]));
}

#[test]
fn bytes_go_in_wide_pieces() {
    let wide = Jam { parts: 4, spacing: Spacing::Consecutive, shares_loop: false, is_wide: true };
    assert_eq!(chosen(&conversion(), &[1 << 20]).mapping.jam(), Some(wide));
}

#[test]
fn the_runs_of_a_picture_are_as_long_as_its_rows_keep_aligned() {
    let runs = |pitch| {
        let (schedule, geometry) =
            plan(&shifted_picture(pitch), &[900, 900], Clauses::default(), GPU);
        let jam = schedule.mapping.jam().filter(|jam| jam.is_wide)?;
        Some((jam.parts, geometry.row_len))
    };
    // The first aligned store is that of iteration 15, or 7.
    assert_eq!((runs(1024), runs(1000), runs(1001)), (Some((16, 55)), Some((8, 111)), None));
}
