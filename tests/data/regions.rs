//! `data` regions and their `update` blocks.

use std::mem;

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::{add, assert_moves, sum};

on_every_device!(
    a_time_loop_moves_each_array_once,
    views_leave_the_data_in_the_region,
    plain_fields_are_read_afresh,
    a_loop_stays_within_the_regions_section,
    sections_of_ragged_rows,
    swapped_sections,
    every_way_out_copies_back,
    every_way_out_of_an_update,
    an_update_may_resize,
    an_update_moves_only_its_fields,
    scratch_never_moves,
    other_devices_stay_coherent,
    reductions_keep_their_initial_value,
    ragged_rows_stay_on_the_device,
    lists_of_rows_that_start_alike,
    a_borrowed_atomic_is_never_missed,
    regions_nest,
    fixed_arrays_swap,
    fields_swap,
);

#[offload]
fn count_up(old: &mut Vec<i32>, new: &mut Vec<i32>, steps: usize) {
    #[offload(data, map(tofrom: old, new))]
    for _ in 0..steps {
        #[offload(map(tofrom: new))]
        for i in 0..old.len() {
            new[i] = old[i] + 1;
        }
        mem::swap(old, new);
    }
}

fn a_time_loop_moves_each_array_once() {
    for steps in [3, 4, 1000] {
        let (mut old, mut new) = (vec![0; 50], vec![0; 50]);
        assert_moves(200, 400, || count_up(&mut old, &mut new, steps));
        assert_eq!((old, new), (vec![steps as i32; 50], vec![steps as i32 - 1; 50]));
    }
}

#[offload]
fn views_leave_the_data_in_the_region() {
    let (mut cells, constant) = (vec![0; 10], &vec![2; 10][..]);
    assert_moves(80, 40, || {
        #[offload(data, map(tofrom: cells), map(to: constant))]
        for step in 1..=1000 {
            add(cells.view_mut(), 1);
            assert_eq!(sum(cells.view()) + sum(constant.view()), 10 * step + 20);
        }
    });
    assert_eq!(cells, [1000; 10]);
}

#[derive(Offload)]
struct Model {
    rate: i32,
    dims: [usize; 1],
    rho: Vec<i32>,
    flux: Vec<i32>,
    #[offload(skip)]
    log: Vec<i32>,
}

impl Model {
    fn new() -> Model {
        Model { rate: 1, dims: [10], rho: vec![0; 10], flux: vec![0; 10], log: Vec::new() }
    }
}

#[offload]
fn plain_fields_are_read_afresh() {
    let (mut model, mut y) = (Model::new(), vec![0; 10]);
    #[offload(data, map(to: model), map(tofrom: y))]
    for _ in 0..2 {
        #[offload(map(tofrom: y))]
        for i in 0..model.dims[0] {
            y[i] = model.rate + model.rho[i];
        }
        model.rate = 2;
    }
    assert_eq!((y, model.rate), (vec![2; 10], 2));
}

#[offload]
fn increment_within(a: &mut [i32], start: usize, end: usize) {
    #[offload(data, map(tofrom: a[0..50]))]
    for _ in 0..2 {
        #[offload(map(tofrom: a[start..end]))]
        for i in start..end {
            a[i] += 1;
        }
    }
}

fn a_loop_stays_within_the_regions_section() {
    let mut a = vec![0; 100];
    assert_panics(&["a[0..80]", "a[0..50]"], || increment_within(&mut a, 0, 80));
    assert_eq!(a, [0; 100]);
    assert_moves(200, 200, || increment_within(&mut a, 10, 20));
    assert_eq!((a[9], a[10], a[19], a[20]), (0, 2, 2, 0));
}

#[offload]
fn sections_of_ragged_rows() {
    let mut rows = vec![vec![0; 2]; 20];
    #[offload(data, map(tofrom: rows))]
    for (start, end) in [(0, 20), (2, 5), (0, 10), (0, 20)] {
        #[offload(map(tofrom: rows[start..end]))]
        for i in start..end {
            rows[i][1] += 1;
        }
    }
    let expected = |i| vec![0, 2 + i32::from(i < 10) + i32::from((2..5).contains(&i))];
    assert_eq!(rows, Vec::from_iter((0..20).map(expected)));
}

#[offload]
fn swapped_sections() {
    let (mut a, mut b) = (vec![vec![0]; 20], vec![vec![100]; 20]);
    let (mut c, mut d) = (vec![0; 20], vec![100; 20]);
    #[offload(data, map(tofrom: a[0..10], b[5..15], c[0..10], d[5..15]))]
    for _ in 0..4 {
        #[offload(map(tofrom: a, c))]
        for i in 0..10 {
            a[i][0] += 1;
            c[i] += 1;
        }
        #[offload(map(tofrom: b, d))]
        for i in 5..15 {
            b[i][0] += 10;
            d[i] += 10;
        }
        mem::swap(&mut a, &mut b);
        mem::swap(&mut c, &mut d);
    }
    let expected = [[2; 5], [22; 5], [20; 5], [0; 5]].concat();
    assert_eq!((a.concat(), &c), (expected.clone(), &expected));
    assert!(b.concat() == d && d.iter().zip(c).all(|(d, c)| *d == c + 100));
}

#[offload]
fn leave(cells: &mut [i32], how: &str) -> Option<()> {
    #[offload(data, map(tofrom: cells))]
    loop {
        add(cells.view_mut(), 1);
        match how {
            "break" => break,
            "return" => return None,
            "?" => None?,
            _ => panic!("left by a panic"),
        }
    }
    Some(())
}

fn every_way_out_copies_back() {
    let mut cells = [0; 3];
    let results = ["break", "return", "?"].map(|how| leave(&mut cells, how));
    assert_panics(&["left by a panic"], || leave(&mut cells, "panic"));
    assert_eq!((results, cells), ([Some(()), None, None], [4; 3]));
}

#[offload]
fn leave_an_update(cells: &mut Vec<i32>, how: &str) -> Option<()> {
    #[offload(data, map(tofrom: cells))]
    for _ in 0..2 {
        add(cells.view_mut(), 1);
        #[offload(update(host: mut cells))]
        {
            *cells = cells.iter().map(|cell| 10 * cell).collect();
            match how {
                "continue" => continue,
                "break" => break,
                "?" => None?,
                _ => panic!("left by a panic"),
            }
        }
    }
    Some(())
}

fn every_way_out_of_an_update() {
    let mut cells = vec![0; 3];
    let results = ["continue", "break", "?"].map(|how| leave_an_update(&mut cells, how));
    assert_panics(&["left by a panic"], || leave_an_update(&mut cells, "panic"));
    assert_eq!((results, cells), ([Some(()), Some(()), None], vec![111_110; 3]));
}

#[offload]
fn an_update_may_resize() {
    let mut cells = Vec::new();
    #[offload(data, map(tofrom: cells))]
    for _ in 0..5 {
        #[offload(update(host: mut cells))]
        cells.push(0);
        add(cells.view_mut(), 1);
    }
    assert_eq!(cells, [5, 4, 3, 2, 1]);
}

#[offload]
impl Model {
    fn run(&mut self, steps: usize) {
        #[offload(data, map(tofrom: self))]
        for _ in 0..steps {
            #[offload(map(tofrom: self))]
            for i in 0..self.rho.len() {
                self.rho[i] += self.rate;
                self.flux[i] += self.rho[i];
            }
            #[offload(update(host: self.rho, mut self.log))]
            {
                self.log.push(self.rho[0] * self.rate);
            }
        }
    }
}

#[offload]
fn an_update_moves_only_its_fields() {
    let mut model = Model::new();
    assert_moves(80, 3 * 40 + 40, || model.run(3));
    assert_eq!((&model.log, model.flux[9]), (&vec![1, 2, 3], 6));
    macro_rules! first_flux {
        () => {
            model.flux[0]
        };
    }
    #[offload(data, map(tofrom: model))]
    {
        add(model.flux.view_mut(), 1);
        #[offload(update(host: mut model.rho))]
        model.rho.push(first_flux!());
        assert_moves(44, 0, || assert_eq!(sum(model.rho.view()), 37));
    }
}

#[offload]
fn scratch_never_moves() {
    let (mut plain, mut array, mut total) = (vec![9; 10], Array::from(vec![9; 10]), 0);
    assert_moves(0, 0, || {
        #[offload(data, map(alloc: plain, array))]
        {
            #[offload(map(from: plain, array))]
            for i in 1..10 {
                plain[i] = 1;
                array[i] = 2;
            }
            #[offload(reduction(+: total))]
            for i in 1..array.len() {
                total += plain[i] + array[i];
            }
        }
    });
    assert_eq!(total, 27);
}

#[offload]
fn other_devices_stay_coherent() {
    let (mut cells, other) = (vec![0; 10], Device::emu().unwrap().with_memory_limit(usize::MAX));
    let devices = [Device::current(), other, Device::cpu(), other];
    #[offload(data, map(tofrom: cells))]
    for step in 0..12 {
        #[offload(map(tofrom: cells), device(devices[step % 4]), if(step % 3 != 1))]
        for i in 0..10 {
            cells[i] = 2 * cells[i] + 1;
        }
    }
    assert_eq!((cells, other.stats().launches, other.stats().bytes_in_use), (vec![4095; 10], 4, 0));
}

#[offload]
fn reductions_keep_their_initial_value() {
    let (values, mut histogram, mut found) = (vec![40, 25, 300], vec![1; 2], Vec::new());
    #[offload(data, map(to: values), map(tofrom: histogram))]
    for start in [100, 10] {
        let mut least = start;
        #[offload(reduction(min: least), reduction(+: histogram))]
        for &value in &values {
            least = least.min(value);
            histogram[value % 2] += 1;
        }
        found.push(least);
    }
    assert_eq!((found, histogram), (vec![25, 10], vec![5, 3]));
}

#[derive(Clone, Offload)]
struct Row {
    x: Vec<i32>,
    v: Vec<i32>,
}

#[offload]
fn ragged_rows_stay_on_the_device() {
    let mut rows = vec![Row { x: vec![0; 3], v: vec![0; 3] }; 10];
    let (cells, table) = (2 * 10 * 12, 10 * 32);
    assert_moves(cells + 2 * table, cells, || {
        #[offload(data, map(tofrom: rows))]
        for _ in 0..100 {
            #[offload(map(tofrom: rows))]
            for i in 0..rows.len() {
                rows[i].v[1] += 1;
            }
            #[offload(map(tofrom: rows))]
            for i in 0..rows.len() {
                rows[i].x[1] += rows[i].v[1];
            }
        }
    });
    assert!(rows.iter().all(|row| row.x == [0, 5050, 0] && row.v == [0, 100, 0]));
}

#[offload]
fn lists_of_rows_that_start_alike() {
    let (one, two) = (&[1][..], &[2][..]);
    let (a, b, mut total) = (vec![one; 6], vec![one, two, two, two, two, two], 0);
    #[offload(data, map(to: a, b))]
    {
        #[offload(reduction(+: total))]
        for i in 0..6 {
            total += 100 * a[i][0] + b[i][0];
        }
    }
    assert_eq!(total, 611);
}

#[derive(Default, Offload)]
struct Site {
    hits: Atomic<i32>,
    weight: i32,
}

#[offload]
fn a_borrowed_atomic_is_never_missed() {
    let (mut sites, mut total) = (vec![Site::default()], 0);
    #[offload(data, map(tofrom: sites))]
    {
        let hits;
        #[offload(update(host: sites))]
        {
            hits = &sites[0].hits;
        }
        #[offload(reduction(+: total))]
        for i in 0..1 {
            total += sites[i].weight;
        }
        hits.store(5);
        #[offload(map(tofrom: sites))]
        for _ in 0..3 {
            sites[0].hits.fetch_add(1);
        }
    }
    assert_eq!((sites[0].hits.load(), total), (8, 0));
}

#[offload]
fn regions_nest() {
    let (mut outer, mut inner) = (vec![0; 10], vec![0; 5]);
    assert_moves(40 + 3 * 20, 40 + 3 * 20, || {
        #[offload(data, map(tofrom: outer))]
        for step in 1..=3 {
            #[offload(data, map(tofrom: outer, inner))]
            {
                add(outer.view_mut(), 1);
                add(inner.view_mut(), 2);
            }
            assert_eq!(inner[0], 2 * step);
        }
    });
    assert_eq!(outer, [3; 10]);
}

#[offload]
fn fixed_arrays_swap() {
    let (mut old, mut new, mut boxed) = ([0; 8], [0; 8], Box::new([0; 8]));
    #[offload(data, map(tofrom: old, new, boxed))]
    for _ in 0..3 {
        #[offload(map(tofrom: new, boxed))]
        for i in 0..old.len() {
            new[i] = old[i] + 1;
            boxed[i] += new[i];
        }
        mem::swap(&mut old, &mut new);
    }
    assert_eq!((old, new, *boxed), ([3; 8], [2; 8], [6; 8]));
}

#[offload]
fn fields_swap() {
    let (mut model, mut seen) = (Model::new(), Vec::new());
    assert_moves(80, 3 * 40, || {
        #[offload(data, map(tofrom: model))]
        for step in 1..=3 {
            add(model.flux.view_mut(), step);
            mem::swap(&mut model.rho, &mut model.flux);
            #[offload(update(host: model.rho))]
            seen.push(model.rho[0]);
        }
    });
    assert_eq!((seen, model.rho[9], model.flux[9]), (vec![1, 2, 4], 4, 2));
}
