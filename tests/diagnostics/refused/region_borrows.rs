//! Ways to a region's variable that its name does not show. Each would read stale data, or free
//! memory that the region later writes.

#![allow(unused)]

use std::ops::{Deref, DerefMut};

use offload::prelude::*;

macro_rules! timed {
    ($work:expr) => {
        $work
    };
}

macro_rules! later {
    ($work:expr) => {
        drop(move || $work)
    };
}

macro_rules! clear_cells_of {
    ($holder:ident . $other:ident) => {
        $holder.cells = Vec::new()
    };
}

macro_rules! define_first {
    ($cells:ident) => {
        macro_rules! first {
            () => {
                $cells[0]
            };
        }
    };
}

#[derive(Offload)]
struct Grid {
    steps: usize,
    cells: Vec<f32>,
}

struct Solver {
    grid: Box<Grid>,
}

impl Deref for Solver {
    type Target = Grid;

    fn deref(&self) -> &Grid {
        &self.grid
    }
}

impl DerefMut for Solver {
    fn deref_mut(&mut self) -> &mut Grid {
        &mut self.grid
    }
}

#[offload]
fn moved_into_a_closure(mut cells: Vec<f32>) {
    #[offload(data, map(tofrom: cells))]
    drop(move || cells.len());
}

#[offload]
fn moved_with_its_box(mut grid: Box<Grid>) {
    #[offload(data, map(tofrom: grid.cells))]
    drop(|| move || grid.steps);
}

#[offload]
fn moved_by_a_macro(mut cells: Vec<f32>) {
    #[offload(data, map(tofrom: cells))]
    {
        later!(cells.len());
    }
}

#[offload]
fn the_region_leaves_in_a_closure(cells: &'static [f32]) -> impl Fn() -> usize {
    #[offload(data, map(to: cells))]
    {
        move || cells.view().len()
    }
}

#[offload]
fn assigned_in_a_macro(mut cells: Vec<f32>) {
    #[offload(data, map(tofrom: cells))]
    timed!(cells = Vec::new());
}

#[offload]
fn a_macro_takes_a_path_apart(grid: &mut Grid) {
    #[offload(data, map(tofrom: grid.cells))]
    {
        clear_cells_of!(grid.steps);
    }
}

#[offload]
fn a_macro_that_a_macro_defined(mut cells: Vec<f32>) {
    define_first!(cells);
    #[offload(data, map(tofrom: cells))]
    {
        println!("{}", first!());
        let read = || first!();
    }
}

#[offload]
fn a_macro_sees_past_a_later_variable(mut cells: Vec<f32>) {
    macro_rules! last {
        () => {
            cells[3]
        };
    }
    #[offload(data, map(tofrom: cells))]
    {
        let cells = 0;
        last!();
    }
}

#[offload]
fn hidden_by_a_let_that_is_not_there(mut cells: Vec<f32>) {
    #[offload(data, map(tofrom: cells))]
    {
        #[cfg(any())]
        let cells = [0.0];
        cells[0];
    }
}

#[offload]
fn read_through_deref(solver: &mut Solver) {
    #[offload(data, map(tofrom: solver.grid.cells))]
    for _ in 0..solver.steps {
        solver.cells[0];
    }
}

#[offload]
fn freed_by_its_owner(solver: &mut Solver, other: Box<Grid>) {
    #[offload(data, map(to: solver.cells))]
    {
        solver.grid = other;
    }
}

#[offload]
fn a_loop_uses_the_other_name(solver: &mut Solver) {
    #[offload(data, map(to: solver.grid.cells))]
    {
        #[offload(map(tofrom: solver.cells))]
        for i in 0..4 {
            solver.cells[i] = 1.0;
        }
    }
}

fn main() {}
