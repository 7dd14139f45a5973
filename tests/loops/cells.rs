//! What the body may do with a cell of a buffer that it writes.

use std::ops::{AddAssign, Index, IndexMut};

use offload::prelude::*;
use offload_tests::on_every_device;

use crate::{assert_as_serial, scrambled, with_serial_twin};

on_every_device!(
    fields_of_a_cell_are_borrowed_apart,
    a_cell_has_its_own_index_operator,
    a_buffer_indexes_itself,
    patterns_and_reborrows_write,
    a_method_writes_one_field_and_reads_others,
);

#[derive(Offload, Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    x: f64,
    y: f64,
}

#[offload]
impl Pair {
    fn add_scaled(&mut self, other: &Pair, by: f64) {
        *self += Pair { x: other.x * by, y: other.y * by };
    }

    fn len(&self) -> f64 {
        self.x.abs() + self.y.abs()
    }

    fn clamp(&mut self, most: f64) {
        self.x = self.x.min(most);
    }
}

#[offload]
impl AddAssign for Pair {
    fn add_assign(&mut self, other: Pair) {
        self.x += other.x;
        self.y += other.y;
    }
}

#[offload]
impl Index<usize> for Pair {
    type Output = f64;

    fn index(&self, axis: usize) -> &f64 {
        if axis == 0 { &self.x } else { &self.y }
    }
}

#[offload]
impl IndexMut<usize> for Pair {
    fn index_mut(&mut self, axis: usize) -> &mut f64 {
        if axis == 0 { &mut self.x } else { &mut self.y }
    }
}

#[derive(Offload, Clone, Debug, PartialEq)]
pub struct Body {
    position: Pair,
    velocity: Pair,
    target: Option<f64>,
    history: [Pair; 2],
}

fn bodies() -> Vec<Body> {
    let body = |v: &[f64]| {
        let (position, velocity) = (Pair { x: v[0], y: v[1] }, Pair { x: v[2], y: -v[0] });
        Body { position, velocity, target: (v[0] > 5e4).then_some(1.0), history: [velocity; 2] }
    };
    scrambled(90).chunks(3).map(body).collect()
}

with_serial_twin! {
    fn attract(bodies: &mut [Body]) {
        #[offload(map(tofrom: bodies))]
        for i in 0..bodies.len() {
            for j in 0..bodies.len() {
                bodies[i].velocity.add_scaled(&bodies[j].position, 0.5);
                bodies[i].velocity += bodies[j].position;
            }
            std::mem::swap(&mut bodies[i].velocity.x, &mut bodies[i].velocity.y);
        }
    }

    fn drift(bodies: &mut [Body]) {
        #[offload(map(tofrom: bodies))]
        for i in 0..bodies.len() {
            for axis in 0..2 {
                bodies[i].position[axis] += bodies[i].velocity[axis] + bodies[0].velocity[1].abs();
                bodies[i].history[1][axis] = bodies[i].position.len();
            }
            bodies[i].position.clamp(1e4);
        }
    }

    fn offset_by_first(a: &mut [usize]) {
        #[offload(map(tofrom: a))]
        for i in 0..a.len() / 4 {
            a[4 * i + 1 + a[4 * i] % 3] = a[4 * i];
            a[4 * i + a[4 * i] % 2] += 7;
        }
    }

    fn retarget(bodies: &mut [Body]) {
        #[offload(map(tofrom: bodies))]
        for i in 0..bodies.len() {
            if let Some(ref mut target) = bodies[i].target {
                *target += 1.0;
            }
            let Pair { ref mut x, y } = bodies[i].position;
            *x += y;
            for old in &mut bodies[i].history {
                old.y = 0.0;
            }
        }
    }
}

fn fields_of_a_cell_are_borrowed_apart() {
    assert_as_serial!(attract(bodies()));
}

fn a_cell_has_its_own_index_operator() {
    assert_as_serial!(drift(bodies()));
}

fn a_buffer_indexes_itself() {
    assert_as_serial!(offset_by_first((0..40).collect::<Vec<_>>()));
}

#[offload]
fn double(row: &mut [i32]) {
    row.iter_mut().for_each(|cell| *cell *= 2);
}

#[offload]
fn patterns_and_reborrows_write() {
    assert_as_serial!(retarget(bodies()));
    let mut cells = [1, 2, 3, 4, 5];
    let mut rows: Vec<_> = cells.chunks_mut(2).collect();
    #[offload(map(tofrom: rows))]
    for i in 0..rows.len() {
        double(rows[i]);
        rows[i][0] += 1;
    }
    assert_eq!(cells, [3, 4, 7, 8, 11]);
}

#[derive(Offload)]
struct Matrix {
    width: usize,
    cells: Vec<Pair>,
}

#[offload]
impl Index<(usize, usize)> for Matrix {
    type Output = Pair;

    fn index(&self, (row, column): (usize, usize)) -> &Pair {
        &self.cells[row * self.width + column]
    }
}

#[derive(Offload)]
struct Solver {
    field: Matrix,
    gain: f64,
    next: Vec<f64>,
}

#[offload]
impl Solver {
    fn flux(&self, column: usize) -> f64 {
        self.gain * self.field[(0, column)].x
    }

    fn step(&mut self) {
        #[offload(map(tofrom: self))]
        for i in 0..self.next.len() {
            self.next[i] = self.flux(i) + self.field[(1, i)].len() + self.field[(1, i)][1];
        }
    }
}

fn a_method_writes_one_field_and_reads_others() {
    let cells = (0..4).map(|i| Pair { x: i as f64, y: 100.0 }).collect();
    let mut solver = Solver { field: Matrix { width: 2, cells }, gain: 10.0, next: vec![0.0; 2] };
    solver.step();
    assert_eq!(solver.next, [202.0, 213.0]);
}
