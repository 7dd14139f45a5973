//! A plain struct, passed by value through two nested routines, gives the index that is written.
//!
//! The library inlines both, so it can prove that no two iterations write the same cell, and the
//! loop needs no clause but `collapse` and `map`.

#![forbid(unsafe_code)]

use offload::prelude::*;

/// A box of cells whose rows are padded to `pitch`.
#[derive(Clone, Copy, Offload)]
struct Extent {
    pitch: usize,
    x: usize,
    y: usize,
    z: usize,
}

#[offload]
fn row_start(extent: Extent, j: usize, k: usize) -> usize {
    (k * extent.y + j) * extent.pitch
}

#[offload]
fn cell(extent: Extent, i: usize, j: usize, k: usize) -> usize {
    row_start(extent, j, k) + i
}

#[offload]
fn label(extent: Extent, cells: &mut [u32]) {
    #[offload(collapse(3), map(tofrom: cells))]
    for k in 0..extent.z {
        for j in 0..extent.y {
            for i in 0..extent.x {
                cells[cell(extent, i, j, k)] = (10_000 * k + 100 * j + i) as u32;
            }
        }
    }
}

pub fn main() {
    const PADDING: u32 = u32::MAX;
    let extent = Extent { pitch: 64, x: 50, y: 40, z: 30 };
    let mut cells = vec![PADDING; extent.pitch * extent.y * extent.z];
    label(extent, &mut cells);

    for (number, row) in cells.chunks(extent.pitch).enumerate() {
        let first = (10_000 * (number / extent.y) + 100 * (number % extent.y)) as u32;
        let (inside, padding) = row.split_at(extent.x);
        assert!(inside.iter().copied().eq(first..first + extent.x as u32));
        assert!(padding.iter().all(|&cell| cell == PADDING));
    }
    println!("labelled {} cells and left the padding alone", extent.x * extent.y * extent.z);
}
