//! A launch on resident data moves nothing: no table of rows, no large value and no fixed-size array.

use std::mem;

use offload::prelude::*;
use offload_tests::on_every_device;

use crate::{add, assert_moves, sum};

on_every_device!(
    a_jagged_table_stays,
    boxes_and_spines_stay_beside_other_data,
    a_large_table_stays_beside_an_array,
    a_large_table_is_no_part_of_the_verdict,
    a_regions_fixed_arrays_stay,
    small_fixed_arrays_are_never_stale,
    fixed_arrays_swap_in_every_way,
    a_copy_of_a_fixed_array_is_current,
    a_structs_fixed_arrays_stay,
    an_array_that_is_reached_with_its_struct_is_current,
);

#[derive(Offload)]
struct Material {
    density: i32,
    nuclides: Array<i32>,
}

#[offload]
fn weigh(materials: &[Material]) -> i32 {
    let mut total = 0;
    #[offload(reduction(+: total))]
    for i in 0..materials.len() {
        total += materials[i].density * materials[i].nuclides[0];
    }
    total
}

fn a_jagged_table_stays() {
    let material = |i| Material { density: 1, nuclides: Array::from(vec![i; 30]) };
    let (mut materials, table) = (Vec::from_iter((0..12).map(material)), 12 * 32);
    assert_moves(12 * 120 + table, 0, || assert_eq!(weigh(&materials), 66));
    let in_use = Device::current().stats().bytes_in_use;
    assert_moves(0, 0, || {
        add(materials[3].nuclides.view_mut(), 1);
        assert_eq!(weigh(&materials), 67);
    });
    assert_eq!(Device::current().stats().bytes_in_use, in_use);
    materials[3].density = 2;
    assert_moves(table, 0, || assert_eq!(weigh(&materials), 71));
    // Its row may get the address of the one before, so only its density is sure to change the table.
    materials[1] = Material { density: 2, ..material(50) };
    assert_moves(120 + table, 0, || assert_eq!(weigh(&materials), 170));
    materials.iter_mut().for_each(|one| one.nuclides.release_device(Device::current()));
    assert_eq!(Device::current().stats().bytes_in_use, 0);
}

#[derive(Offload)]
struct Problem {
    scale: Box<i32>,
    materials: Vec<Material>,
}

#[offload]
impl Problem {
    fn add_densities(&self, mut to: ViewMut<i32>) {
        #[offload(map(tofrom: to), nowait)]
        for i in 0..2 {
            to[i] += *self.scale * self.materials[i].density;
        }
    }
}

#[offload]
fn boxes_and_spines_stay_beside_other_data() {
    let materials = [2, 3].map(|density| Material { density, nuclides: Array::zeros(5) }).into();
    let (mut problem, mut y) = (Problem { scale: Box::new(10), materials }, Array::zeros(2));
    assert_moves(4 + 2 * 32, 0, || (0..3).for_each(|_| problem.add_densities(y.view_mut())));
    *problem.scale = 100;
    assert_moves(4, 0, || (0..2).for_each(|_| problem.add_densities(y.view_mut())));
    assert_eq!(y.as_slice(), [460, 690]);
    let mut z = vec![1; 2];
    assert_moves(8 + 4, 8, || {
        #[offload(data, map(tofrom: z))]
        for _ in 0..3 {
            #[offload(map(tofrom: z), nowait)]
            for i in 0..2 {
                z[i] += *problem.scale;
            }
        }
    });
    assert_eq!(z, [301; 2]);
}

const N: usize = 32;

#[derive(Clone, Copy, Offload)]
struct Table {
    entries: [[[u8; N]; N]; N],
}

#[offload]
fn entry(table: Table, i: usize) -> usize {
    table.entries[i % N][1][2] as usize
}

#[offload]
fn look_up(table: Table, x: View<i32>, mut y: ViewMut<i32>) {
    #[offload(map(tofrom: y), nowait)]
    for i in 0..y.len() {
        y[i] = x[entry(table, i)];
    }
}

fn a_large_table_stays_beside_an_array() {
    let mut table = Table { entries: [[[0; N]; N]; N] };
    let (x, mut y) = (Array::from(vec![5, 6]), Array::zeros(2));
    assert_moves(8 + N * N * N, 0, || (0..3).for_each(|_| look_up(table, x.view(), y.view_mut())));
    table.entries[1][1][2] = 1;
    assert_moves(N * N * N, 0, || (0..3).for_each(|_| look_up(table, x.view(), y.view_mut())));
    assert_eq!(y.as_slice(), [5, 6]);
}

#[offload]
fn last_entry(table: Table) -> usize {
    table.entries[N - 1][N - 1][N - 1] as usize
}

/// The proof first does without most of a table, and reads all of it only if it has to.
#[offload]
fn a_large_table_is_no_part_of_the_verdict() {
    let (table, mut y) = (Table { entries: [[[2; N]; N]; N] }, vec![0; 4]);
    #[offload(map(tofrom: y))]
    for i in 0..2 {
        y[i * last_entry(table)] = 1;
    }
    assert_eq!(y, [1, 0, 1, 0]);
}

#[derive(Offload)]
struct Boxed {
    cells: Box<[i32; 2000]>,
}

#[offload]
fn a_regions_fixed_arrays_stay() {
    let (mut old, mut new, table) = ([0; 2000], [0; 2000], [1; 2000]);
    let (mut boxed, mut lent) = (Boxed { cells: Box::new([0; 2000]) }, [0; 2000]);
    let borrowed = &mut lent;
    assert_moves(5 * 8000, 4 * 8000, || {
        #[offload(data, map(tofrom: old, new, boxed, borrowed), map(to: table))]
        for _ in 0..5 {
            #[offload(map(tofrom: new, boxed, borrowed), nowait)]
            for i in 0..old.len() {
                new[i] += old[i] + table[i];
                boxed.cells[i] += new[i];
                borrowed[i] = new[i];
            }
            mem::swap(&mut old, &mut new);
        }
    });
    assert_eq!((old, new), ([12; 2000], [7; 2000]));
    assert_eq!((*boxed.cells, lent), ([26; 2000], [12; 2000]));
}

#[offload]
fn small_fixed_arrays_are_never_stale() {
    let (mut stride, mut bins, mut wide, mut out) = ([0usize], [0; 2], [0; 100], vec![0; 6]);
    #[offload(data, map(tofrom: stride, bins, wide, out))]
    for _ in 0..2 {
        #[offload(map(tofrom: stride))]
        for i in 0..1 {
            stride[i] += 1;
        }
        // The proof needs the stride that the device computed.
        #[offload(map(tofrom: out))]
        for i in 0..3 {
            out[i * stride[0]] += 1;
        }
        add(bins.view_mut(), 1);
        add(wide.view_mut(), 1);
        #[offload(reduction(+: bins, wide))]
        for i in 0..6 {
            bins[i % 2] += out[i];
            wide[i] += out[i];
        }
        #[offload(reduction(+: wide[99]))]
        for i in 0..2 {
            wide[99] += bins[i] + wide[i];
        }
    }
    assert_eq!((stride, bins, out), ([2], [9, 4], vec![2, 1, 2, 0, 1, 0]));
    assert_eq!((wide[0], wide[98], wide[99]), (5, 2, 2 + 9 + 22));
}

#[derive(Offload)]
struct Inline {
    cells: [i32; 2],
}

#[offload]
fn fixed_arrays_swap_in_every_way() {
    let (mut first, mut second, mut inline) = ([1; 2], [10; 2], Inline { cells: [100; 2] });
    let (mut a, mut b) = (&mut first, &mut second);
    #[offload(data, map(tofrom: a, b, inline))]
    {
        add(a.view_mut(), 1);
        mem::swap(&mut a, &mut b);
        assert_eq!((sum(a.view()), sum(b.view())), (20, 4));
        add(a.view_mut(), 1);
        mem::swap(a, b);
        assert_eq!((sum(a.view()), sum(b.view())), (4, 22));
        mem::swap(b, &mut inline.cells);
        assert_eq!((sum(b.view()), inline.cells), (200, [11; 2]));
    }
    assert_eq!((first, second), ([100; 2], [2; 2]));
}

macro_rules! later {
    ($work:expr) => {
        move || $work
    };
}

#[offload]
fn a_copy_of_a_fixed_array_is_current() {
    let (mut a, mut b) = ([1; 2], [1; 2]);
    #[offload(data, map(tofrom: a, b))]
    {
        #[offload(map(tofrom: a, b))]
        for i in 0..2 {
            (a[i], b[i]) = (2, 3);
        }
        let (of_a, of_b) = (move || sum(a.view()), later!(sum(b.view())));
        assert_eq!((of_a(), of_b()), (4, 6));
    }
}

#[derive(Offload)]
struct Model {
    steps: i32,
    old: [i32; 2000],
    new: [i32; 2000],
    bias: [i32; 2],
}

#[offload]
impl Model {
    fn new() -> Model {
        Model { steps: 0, old: [0; 2000], new: [0; 2000], bias: [0; 2] }
    }

    fn first(&self) -> i32 {
        self.new[0]
    }

    fn advance(&mut self) {
        #[offload(data, map(tofrom: self))]
        for _ in 0..5 {
            #[offload(map(tofrom: self.bias), nowait)]
            for i in 0..2 {
                self.bias[i] += self.steps;
            }
            #[offload(map(tofrom: self.new), nowait)]
            for i in 0..self.old.len() {
                self.new[i] += self.old[i] + self.bias[i % 2];
            }
            mem::swap(&mut self.old, &mut self.new);
            self.steps += 1;
        }
    }
}

#[offload]
fn a_structs_fixed_arrays_stay() {
    let mut model = Model::new();
    assert_moves(16_008, 16_008, || model.advance());
    assert_eq!((model.old, model.new, model.bias), ([25; 2000], [11; 2000], [10; 2]));
    assert_moves(8000, 16_000, || {
        #[offload(data, map(tofrom: model.new))]
        for step in 0..4 {
            add(model.new.view_mut(), model.steps);
            if step == 1 {
                #[offload(update(host: model.new))]
                assert_eq!(model.first(), 21);
            }
        }
    });
    assert_eq!(model.new, [31; 2000]);
}

#[offload]
fn an_array_that_is_reached_with_its_struct_is_current() {
    let (mut a, mut b, mut c) = (Model::new(), Model::new(), Model::new());
    #[offload(data, map(tofrom: a, b, c.new))]
    for step in 1..=2 {
        #[offload(map(tofrom: a.new, b.new, c.new))]
        for i in 0..2000 {
            (a.new[i], b.new[i], c.new[i]) = (a.new[i] + 1, b.new[i] + 10, c.new[i] + 100);
        }
        let mut seen = a.new[7];
        #[offload(reduction(+: seen))]
        for _ in 0..1 {
            seen += b.first() + c.first();
        }
        assert_eq!(seen, 111 * step);
    }
}
