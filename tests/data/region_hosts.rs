//! Host code in a region that is sound, though it looks like what the region's borrows refuse.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::{add, assert_moves, sum};

on_every_device!(
    macros_may_wrap_what_is_allowed,
    closures_may_borrow_and_copy,
    fields_behind_pointers,
    configured_lets_hide_only_if_they_exist,
    a_configured_let_hides_no_dependence,
    a_macros_variable_is_not_the_regions,
    parts_of_a_regions_array,
);

#[derive(Offload)]
struct Grid {
    steps: i32,
    u: Vec<i32>,
    v: Vec<i32>,
}

fn grid() -> Grid {
    Grid { steps: 2, u: vec![1; 2], v: vec![10; 2] }
}

macro_rules! twice {
    ($work:expr) => {{
        $work;
        $work
    }};
}

macro_rules! declare {
    ($name:ident = $value:expr) => {
        let $name = $value;
    };
}

macro_rules! leave {
    ($value:expr) => {
        return assert_eq!($value, 2)
    };
}

#[offload]
fn macros_may_wrap_what_is_allowed() {
    macro_rules! squared {
        ($value:expr) => {{
            let grid = $value;
            grid * grid
        }};
    }
    let mut grid = grid();
    twice!(grid.u[0] += 1);
    #[offload(data, map(tofrom: grid.u))]
    {
        twice!(add(grid.u.view_mut(), 1));
        twice!(grid.steps += 1);
        declare!(steps = grid.steps);
        assert_eq!((twice!(grid.u.len()), squared!(steps)), (2, 16));
        let view = grid.u.view();
        twice!(assert_eq!(sum(view), 8));
        assert_eq!(format!("{}", format_args!("{n} {}", grid.steps, n = sum(view))), "8 4");
        match steps {
            4 => leave!(grid.u.len()),
            _ => panic!("there were 4 steps"),
        }
    }
}

#[offload]
fn closures_may_borrow_and_copy() {
    let (mut grid, table) = (grid(), &[3, 4][..]);
    #[offload(data, map(tofrom: grid), map(to: table))]
    {
        let mut step = || {
            #[offload(map(tofrom: grid.u))]
            for i in 0..table.len() {
                grid.u[i] += table[i];
            }
        };
        twice!(step());
        let scaled = (1..3).flat_map(move |i| (0..table.len()).map(move |_| i.min(grid.steps)));
        assert_eq!(scaled.sum::<i32>(), 6);
        assert_eq!([1, 2].map(move |grid| grid + sum(table.view())), [8, 9]);
    }
    assert_eq!(grid.u, [7, 9]);
}

struct Wrapper(Grid);

impl Deref for Wrapper {
    type Target = Grid;

    fn deref(&self) -> &Grid {
        &self.0
    }
}

#[offload]
fn fields_behind_pointers() {
    let (locked, shared, wrapped) = (Mutex::new(grid()), Arc::new(grid()), Wrapper(grid()));
    let (mut guard, mut total) = (locked.lock().unwrap(), 0);
    #[offload(data, map(tofrom: guard.u), map(to: shared.u, wrapped.u, wrapped.v))]
    for _ in 0..wrapped.steps {
        add(guard.u.view_mut(), shared.v[0]);
        guard.v.push(0);
        #[offload(reduction(+: total))]
        for i in 0..wrapped.u.len() {
            total += wrapped.u[i] + wrapped.v[i] + shared.u[i];
        }
    }
    assert_eq!((&guard.u, guard.v.len(), total), (&vec![21; 2], 4, 48));
}

#[offload]
fn configured_lets_hide_only_if_they_exist() {
    let (mut cells, scale) = (vec![1; 2], 10);
    #[offload(data, map(tofrom: cells))]
    {
        #[cfg(not(test))]
        let cells = vec![0; 2];
        #[cfg_attr(test, cfg(not(test)))]
        let cells = vec![0; 2];
        #[offload(map(tofrom: cells))]
        for i in 0..2 {
            #[cfg(not(test))]
            let (scale, cells) = (0, [0; 2]);
            cells[i] *= scale;
            #[cfg(test)]
            let scale = 3;
            cells[i] += scale;
        }
        assert_eq!(sum(cells.view()), 26);
        #[cfg(test)]
        let cells = [7];
        assert_eq!(cells[0], 7);
    }
    assert_eq!(cells, [13; 2]);
}

#[offload]
fn a_configured_let_hides_no_dependence() {
    let mut cells = [0u64; 9];
    assert_panics(&["cannot offload", "`cells`"], || {
        #[offload(map(tofrom: cells))]
        for i in 1..9 {
            cells[i] = {
                #[cfg(any())]
                let cells = [0; 9];
                cells[i - 1]
            };
        }
    });
}

macro_rules! with_a_variable_of_the_same_name {
    ($name:ident, $users:ident) => {
        #[offload]
        fn $name() {
            let (mut $users, cells) = (vec![1; 2], [5]);
            #[offload(data, map(tofrom: $users))]
            {
                add($users.view_mut(), cells[0]);
                let cells = [0];
                assert_eq!(sum($users.view()) + cells[0], 12);
            }
            assert_eq!($users, [6; 2]);
        }
    };
}

with_a_variable_of_the_same_name!(a_macros_variable_is_not_the_regions, cells);

#[offload]
fn parts_of_a_regions_array() {
    let (mut array, mut plain) = (Array::from(vec![0; 4]), vec![0; 4]);
    let mut lent = plain.view_mut();
    assert_moves(32, 16, || {
        #[offload(data, map(tofrom: array, lent))]
        for step in 1..=2 {
            add(array.slice_mut(1..array.len() - 1), 1);
            add(lent.slice_mut(2..), 1);
            assert_eq!(sum(array.slice(..2)) + sum(lent.view().slice(3..)), 2 * step);
        }
    });
    assert_eq!((array.into_vec(), plain), (vec![0, 2, 2, 0], vec![0, 0, 2, 2]));
}
