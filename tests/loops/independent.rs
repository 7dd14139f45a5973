use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::{assert_as_serial, scrambled, with_serial_twin};

on_every_device!(
    scatters_and_sparse_rows,
    structs_and_tuples_of_targets,
    a_false_promise_gives_values_that_were_written,
    cells_are_not_lent,
    cells_are_plain_numbers,
);

#[derive(Offload, Clone, Copy, Debug, PartialEq)]
pub struct Node {
    mass: f32,
    force: [f64; 2],
    visits: u8,
}

#[offload]
impl Node {
    fn weight(&self) -> f64 {
        self.mass as f64 * 8.0
    }

    fn visit(&mut self) {
        self.visits += 1;
    }
}

with_serial_twin! {
    fn permute(to: &mut [f64], order: &[usize]) {
        #[offload(independent(to))]
        for (i, &place) in order.iter().enumerate() {
            to[place] += i as f64 + to[place].abs();
        }
    }

    fn scale_sparse_rows(values: &mut Array<f64>, starts: &[u32]) {
        #[offload(map(tofrom: values), independent(values))]
        for row in 0..starts.len() - 1 {
            for k in starts[row]..starts[row + 1] {
                values[k as usize] *= row as f64;
            }
        }
    }

    fn bitonic_step(a: &mut [f64], distance: usize) {
        #[offload(independent(a))]
        for i in 0..a.len() {
            let other = i ^ distance;
            if other > i && a[i] > a[other] {
                (a[i], a[other]) = (a[other], a[i]);
            }
        }
    }

    fn load_nodes(nodes: &mut Vec<Vec<Node>>, order: &[usize]) {
        #[offload(independent(nodes))]
        for &k in order {
            let mut copy = nodes[1][k];
            copy.visit();
            nodes[0][k] = copy;
            nodes[0][k].force[k % 2] -= nodes[1][k].weight() + nodes[1].len() as f64;
            [nodes[1][k].mass, _] = [k as f32, 0.0];
        }
    }
}

fn shuffled(len: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..len).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut order);
    order
}

fn scatters_and_sparse_rows() {
    assert_as_serial!(permute(scrambled(50_000), &shuffled(50_000)));
    assert_as_serial!(scale_sparse_rows(Array::from(scrambled(12)), &[0, 3, 3, 4, 11]));
    assert_panics(&["the len is 2 but the index is 2"], || permute(&mut [0.0; 2], &[0, 2]));
}

const NODE: Node = Node { mass: 1.5, force: [1.0, 2.0], visits: 0 };

fn structs_and_tuples_of_targets() {
    assert_as_serial!(bitonic_step(scrambled(64), 8));
    assert_as_serial!(load_nodes(vec![vec![NODE; 20]; 2], &shuffled(20)));
}

#[offload]
fn a_false_promise_gives_values_that_were_written() {
    let mut cells = [0u64; 3];
    #[offload(independent(cells))]
    for i in 0..300_000u64 {
        cells[(i % 2) as usize] = i << 32 | i;
    }
    assert!(cells.iter().all(|cell| cell >> 32 == cell & 0xffff_ffff), "{cells:x?}");
    assert_eq!(cells.map(|cell| cell % 2), [0, 1, 0]);
}

#[offload]
fn visit_all(nodes: &mut [Node], order: &[usize]) {
    #[offload(independent(nodes))]
    for &k in order {
        nodes[k].mass = 0.0;
        nodes[k].visit();
    }
}

fn cells_are_not_lent() {
    assert_panics(&["`nodes`", "by value", "assign it back"], || visit_all(&mut [NODE], &[0]));
}

#[offload]
fn count_all(counts: &mut [Atomic<u32>]) {
    #[offload(independent(counts))]
    for i in 0..8 {
        counts[i % 2].fetch_add(1);
    }
}

fn cells_are_plain_numbers() {
    let mut counts = [Atomic::new(0), Atomic::new(0)];
    assert_panics(&["`counts`", "only use numbers"], || count_all(&mut counts));
}
