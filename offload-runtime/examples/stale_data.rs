//! Between two loops the host reorders an array that is on the device.
//!
//! With OpenACC this is right on multicore and wrong on a GPU, until someone finds the missing
//! `update`. Here an `Array` updates itself, and a region does not compile without one.

#![forbid(unsafe_code)]

use offload::prelude::*;

const STEPS: usize = 5;

/// The order of the cells matters, so a stale copy would show.
#[offload]
fn advance(mut cells: ViewMut<u64>) {
    #[offload(map(tofrom: cells))]
    for i in 0..cells.len() {
        cells[i] = 3 * cells[i] + i as u64;
    }
}

fn with_an_array(cells: Vec<u64>) -> Vec<u64> {
    let mut cells = Array::from(cells);
    for _ in 0..STEPS {
        advance(cells.view_mut());
        cells.as_mut_slice().rotate_left(7);
    }
    cells.into_vec()
}

#[offload]
fn with_a_region(mut cells: Vec<u64>) -> Vec<u64> {
    #[offload(data, map(tofrom: cells))]
    for _ in 0..STEPS {
        advance(cells.view_mut());
        // Remove this directive, and the compiler asks for it.
        #[offload(update(host: mut cells))]
        {
            cells.rotate_left(7);
        }
    }
    cells
}

pub fn main() {
    let start: Vec<u64> = (0..1000).collect();
    let mut serial = start.clone();
    for _ in 0..STEPS {
        serial = serial.iter().zip(0..).map(|(cell, i)| 3 * cell + i).collect();
        serial.rotate_left(7);
    }
    assert_eq!(with_an_array(start.clone()), serial);
    assert_eq!(with_a_region(start), serial);
    println!("both agree with the serial program on {}", Device::current());
}
