//! An unmarked method would take a skipped `Rc` to other threads.

#![allow(unused)]

use std::rc::Rc;

use offload::prelude::*;

#[offload]
trait Weighted {
    fn weight(&self) -> u32 {
        1
    }
}

#[derive(Offload)]
struct Mesh {
    cells: u32,
    #[offload(skip)]
    table: Rc<Vec<u32>>,
}

#[offload]
impl Weighted for Mesh {}

impl Mesh {
    fn weight(&self) -> u32 {
        Rc::clone(&self.table)[0]
    }
}

#[offload]
fn total(mesh: &Mesh) -> u32 {
    let mut sum = 0;
    #[offload(reduction(+: sum))]
    for _ in 0..2_000_000 {
        sum += mesh.weight();
    }
    sum
}

fn main() {}
