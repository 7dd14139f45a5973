//! Ways around a region's guard on the host's copy.

#![allow(unused)]

use offload::prelude::*;

#[derive(Offload)]
struct Grid {
    steps: usize,
    cells: Vec<f32>,
}

impl Grid {
    fn view(&self) -> View<'_, f32> {
        println!("{}", self.cells[0]);
        self.cells.view()
    }
}

#[offload]
fn a_buffer_in_a_field(grid: &mut Grid) {
    #[offload(data, map(tofrom: grid))]
    for _ in 0..grid.steps {
        grid.cells[0] = 1.0;
    }
}

#[offload]
fn a_view_method_of_the_users(grid: &mut Grid) {
    #[offload(data, map(tofrom: grid))]
    {
        grid.view();
    }
}

#[offload]
fn a_macro_from_before_the_region(mut cells: Vec<f32>) {
    macro_rules! first {
        () => {
            cells[0]
        };
    }
    #[offload(data, map(tofrom: cells))]
    {
        println!("{}", first!());
    }
}

#[offload]
fn a_closure_from_before_the_region(mut cells: Vec<f32>) {
    let first = || cells[0];
    #[offload(data, map(tofrom: cells))]
    {
        first();
    }
}

#[offload]
fn a_view_that_outlives_its_variable<'a>(mut cells: &'a [f32], other: &'a [f32]) {
    #[offload(data, map(to: cells))]
    {
        let view = cells.view();
        #[offload(update(host: mut cells))]
        {
            cells = other;
        }
        view.len();
    }
}

#[offload]
fn an_atomic_that_the_region_only_reads(mut count: Atomic<u32>) {
    #[offload(data, map(to: count))]
    {
        #[offload(map(tofrom: count))]
        for _ in 0..4 {
            count.fetch_add(1);
        }
    }
}

fn main() {}
