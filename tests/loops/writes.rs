//! The shapes of write that mini-apps use. None needs a clause beyond `map`.

use offload::prelude::*;
use offload_tests::{bytes_moved, on_copying_devices, on_every_device};

use crate::{assert_as_serial, scrambled, with_serial_twin};

on_every_device!(
    cloverleaf_cells_and_halos,
    tealeaf_block_solver_and_red_black_sweep,
    lattice_boltzmann_pull_and_push,
    rows_and_components,
    indices_taken_apart,
    guards_that_keep_iterations_apart,
    periodic_writes,
    a_loop_that_may_stop_short_keeps_the_other_cells,
);
on_copying_devices!(a_buffer_that_is_overwritten_is_not_uploaded);

#[derive(Offload, Clone, Copy)]
pub struct Tile {
    x_min: i32,
    x_max: i32,
    y_min: i32,
    y_max: i32,
}

#[offload]
impl Tile {
    fn at(&self, j: i32, k: i32) -> usize {
        ((k - (self.y_min - 2)) * (self.x_max - self.x_min + 5) + j - (self.x_min - 2)) as usize
    }
}

const TILE: Tile = Tile { x_min: 1, x_max: 12, y_min: 1, y_max: 7 };
const TILE_CELLS: usize = 16 * 11;

const CX: [i32; 9] = [0, 1, 0, -1, 0, 1, -1, -1, 1];
const CY: [i32; 9] = [0, 0, 1, 0, -1, 1, 1, -1, -1];
const OPPOSITE: [usize; 9] = [0, 3, 4, 1, 2, 7, 8, 5, 6];

#[offload]
fn scale_row(row: &mut [f64], by: f64) {
    row.iter_mut().for_each(|cell| *cell *= by);
}

#[offload]
fn is_interior(x: usize, y: usize, w: usize, h: usize) -> bool {
    x > 0 && x < w - 1 && y > 0 && y < h - 1
}

with_serial_twin! {
    fn accelerate(velocity: &mut [f64], pressure: &[f64], tile: Tile) {
        #[offload(collapse(2), map(tofrom: velocity))]
        for k in tile.y_min..=tile.y_max + 1 {
            for j in tile.x_min..=tile.x_max + 1 {
                let here = tile.at(j, k);
                velocity[here] -= pressure[here] - pressure[tile.at(j - 1, k)];
                velocity[here] = velocity[here] - pressure[tile.at(j, k - 1)];
            }
        }
    }

    fn left_and_right_halo(field: &mut [f64], tile: &Tile, depth: i32) {
        #[offload(collapse(2), map(tofrom: field))]
        for k in tile.y_min - depth..=tile.y_max + depth {
            for j in 1..=depth {
                field[tile.at(1 - j, k)] = field[tile.at(j, k)];
                field[tile.at(tile.x_max + j, k)] = -field[tile.at(tile.x_max + 1 - j, k)];
            }
        }
    }

    fn bottom_halo(field: &mut [f64], w: usize, depth: usize) {
        #[offload(map(tofrom: field))]
        for j in 0..w {
            for k in 0..depth {
                field[j + (1 - k) * w] = field[j + (2 + k) * w];
            }
        }
    }

    fn block_solve(z: &mut [f64], w: usize, h: usize) {
        #[offload(collapse(2), map(tofrom: z))]
        for bottom in (0..h).step_by(4) {
            for j in 0..w {
                let top = (bottom + 3).min(h - 1);
                for k in bottom + 1..=top {
                    z[k * w + j] += z[(k - 1) * w + j];
                }
                for k in (bottom..top).rev() {
                    z[k * w + j] -= 0.5 * z[(k + 1) * w + j];
                }
            }
        }
    }

    fn red_black(u: &mut [f64], w: usize, h: usize, colour: usize) {
        #[offload(collapse(2), map(tofrom: u))]
        for y in 0..h {
            for x in 0..w {
                if is_interior(x, y, w, h) && (x + y) % 2 == colour {
                    let i = y * w + x;
                    u[i] = 0.25 * (u[i - 1] + u[i + 1] + u[i - w] + u[i + w]);
                }
            }
        }
    }

    fn red_black_by_steps(u: &mut [f64], w: usize, h: usize, colour: usize) {
        #[offload(map(tofrom: u))]
        for y in 1..h - 1 {
            for x in (1 + ((y + colour) & 1)..w - 1).step_by(2) {
                u[y * w + x] = u[y * w + x - 1] + u[(y - 1) * w + x] + u[(y + 1) * w + x];
            }
        }
    }

    fn pull(next: &mut [f64], f: &[f64], nx: i32, ny: i32) {
        #[offload(collapse(2), map(tofrom: next))]
        for y in 0..ny {
            for x in 0..nx {
                for q in 0..9 {
                    let from = (y - CY[q]).rem_euclid(ny) * nx + (x - CX[q]).rem_euclid(nx);
                    let plane = q * (nx * ny) as usize;
                    next[plane + (y * nx + x) as usize] = f[plane + from as usize];
                }
            }
        }
    }

    fn push(next: &mut [f64], f: &[f64], nx: i32, ny: i32) {
        #[offload(collapse(2), map(tofrom: next))]
        for y in 0..ny {
            for x in 0..nx {
                for q in 0..9 {
                    let to = (y + CY[q]).rem_euclid(ny) * nx + (x + CX[q] + nx) % nx;
                    next[to as usize * 9 + q] = f[(y * nx + x) as usize * 9 + q];
                }
            }
        }
    }

    fn push_with_walls(next: &mut Array<f64, 3>, f: &Array<f64, 3>, nx: i32, ny: i32) {
        #[offload(collapse(2), map(tofrom: next))]
        for y in 0..ny {
            for x in 0..nx {
                for (q, (cx, cy)) in CX.iter().zip(&CY).enumerate() {
                    let (to_x, to_y, value) = (x + cx, y + cy, f[[q, y as usize, x as usize]]);
                    if to_x < 0 || to_x >= nx || to_y < 0 || to_y >= ny {
                        next[[OPPOSITE[q], y as usize, x as usize]] = value;
                    } else {
                        next[[q, to_y as usize, to_x as usize]] = value;
                    }
                }
            }
        }
    }

    fn components(a: &mut [f64], n: usize, count: usize) {
        #[offload(map(tofrom: a))]
        for i in 0..n {
            let mut q = 1;
            while q < count {
                a[q * n + i] += a[(q - 1) * n + i];
                q += 1;
            }
        }
    }

    fn triples(a: &mut [f64]) {
        #[offload(map(tofrom: a))]
        for i in 0..a.len() / 3 {
            (a[3 * i], a[3 * i + 2]) = (a[3 * i + 2], a[3 * i]);
            a[3 * i + 1] += a[3 * i];
        }
    }

    fn whole_rows(a: &mut [f64], w: usize) {
        #[offload(map(tofrom: a))]
        for y in 1..a.len() / w {
            let by = a[y % w];
            scale_row(&mut a[y * w..(y + 1) * w], by);
            a[y * w..][..2].fill(-1.0);
        }
    }

    fn nested(a: &mut Vec<Vec<Vec<f64>>>, n: usize) {
        #[offload(collapse(2), map(tofrom: a))]
        for y in 0..n {
            for x in 0..n {
                for z in 1..a[x][y].len() {
                    a[x][y][z] += a[x][y][z - 1];
                }
            }
        }
    }

    fn ping_pong(a: &mut [f64], n: usize, step: usize) {
        #[offload(map(tofrom: a))]
        for i in 1..n - 1 {
            let old = step & 1;
            a[(old ^ 1) * n + i] = a[old * n + i - 1] + a[old * n + i + 1];
        }
    }

    fn transpose_flat(to: &mut [f64], from: &[f64], w: usize, h: usize) {
        #[offload(map(tofrom: to))]
        for i in 0..w * h {
            let (y, x) = (i / w, i % w);
            to[(x + 1) * (h + 2) + y + 1] = from[i];
        }
    }

    fn pad_volume(to: &mut [f64], n: [u32; 3]) {
        #[offload(map(tofrom: to))]
        for i in 0..n[0] * n[1] * n[2] {
            let (x, y, z) = (i % n[0], i / n[0] % n[1], i / (n[0] * n[1]));
            to[((z * (n[1] + 1) + y) * (n[0] + 3) + x) as usize] = i as f64;
        }
    }

    fn butterflies(a: &mut [f64], half: usize) {
        #[offload(map(tofrom: a))]
        for t in 0..a.len() / 2 {
            let i = t / half * 2 * half + (t & (half - 1));
            let (u, v) = (a[i], a[i + half]);
            (a[i], a[i + half]) = (u + v, u - v);
        }
    }

    fn reverse(a: &mut [f64]) {
        #[offload(map(tofrom: a))]
        for i in 0..a.len() {
            let mirror = a.len() - 1 - i;
            if i < mirror {
                (a[i], a[mirror]) = (a[mirror], a[i]);
            }
        }
    }

    fn transpose_in_place(a: &mut [f64], n: usize) {
        #[offload(map(tofrom: a))]
        for i in 0..n {
            for j in 0..i {
                (a[i * n + j], a[j * n + i]) = (a[j * n + i], a[i * n + j]);
            }
        }
    }

    fn eliminate(a: &mut [f64], n: usize, pivot: usize) {
        #[offload(map(tofrom: a))]
        for i in 0..n {
            if i == pivot {
                continue;
            }
            let factor = a[i * n + pivot];
            for j in 0..n {
                a[i * n + j] -= factor * a[pivot * n + j];
            }
        }
    }

    fn copy_edges(a: &mut [f64], w: usize, h: usize) {
        #[offload(collapse(2), map(tofrom: a))]
        for y in 0..h {
            for x in 0..w {
                if x == 0 || x == w - 1 {
                    a[y * w + x] = a[y * w + x.clamp(1, w - 2)];
                }
            }
        }
    }

    fn first_iteration_only(a: &mut [f64]) {
        #[offload(map(tofrom: a))]
        for i in 1..a.len() {
            a[i] = 1.0;
            if i == 1 {
                a[0] = 2.0;
            }
        }
    }

    fn rotate(to: &mut [f64], from: &[f64], by: usize) {
        #[offload(map(tofrom: to))]
        for i in 0..from.len() {
            to[(i + by) % from.len()] = from[i];
        }
    }

    fn rotate_by_branch(to: &mut [f64], from: &[f64]) {
        #[offload(map(tofrom: to))]
        for i in 0..from.len() {
            let left = if i == 0 { from.len() - 1 } else { i - 1 };
            to[left] = from[i];
        }
    }

    fn fill_until_negative(to: &mut [f64], from: &[f64]) {
        #[offload(map(from: to))]
        for i in 0..to.len() / 4 {
            for q in 0..4 {
                to[i * 4 + q] = 1.0;
                if from[q] < 0.0 {
                    break;
                }
            }
        }
    }

    fn fill_rows(to: &mut [f64], w: usize) {
        #[offload(map(from: to))]
        for y in 0..to.len() / w {
            for x in (0..w).rev() {
                to[y * w + x] = x as f64;
            }
        }
    }
}

fn cloverleaf_cells_and_halos() {
    assert_as_serial!(accelerate(scrambled(TILE_CELLS), &scrambled(TILE_CELLS), TILE));
    for depth in [1, 2] {
        assert_as_serial!(left_and_right_halo(scrambled(TILE_CELLS), &TILE, depth));
        assert_as_serial!(bottom_halo(scrambled(TILE_CELLS), 16, depth as usize));
    }
}

fn tealeaf_block_solver_and_red_black_sweep() {
    assert_as_serial!(block_solve(scrambled(9 * 14), 9, 14));
    for (w, h, colour) in [(10, 7, 0), (11, 8, 1), (400, 250, 1)] {
        assert_as_serial!(red_black(scrambled(w * h), w, h, colour));
        assert_as_serial!(red_black_by_steps(scrambled(w * h), w, h, colour));
    }
}

fn lattice_boltzmann_pull_and_push() {
    for (nx, ny) in [(7, 5), (100, 80)] {
        let f = scrambled(9 * (nx * ny) as usize);
        assert_as_serial!(pull(vec![0.0; f.len()], &f, nx, ny));
        assert_as_serial!(push(vec![0.0; f.len()], &f, nx, ny));
        let f = Array::from_vec([9, ny as usize, nx as usize], f);
        assert_as_serial!(push_with_walls(Array::zeros(f.shape()), &f, nx, ny));
    }
}

fn rows_and_components() {
    assert_as_serial!(components(scrambled(5 * 1000), 1000, 5));
    assert_as_serial!(triples(scrambled(100)));
    assert_as_serial!(whole_rows(scrambled(70), 10));
    assert_as_serial!(nested(vec![vec![scrambled(5); 3]; 3], 3));
    for step in [4, 7] {
        assert_as_serial!(ping_pong(scrambled(40), 20, step));
    }
}

fn indices_taken_apart() {
    assert_as_serial!(transpose_flat(scrambled(302 * 73), &scrambled(300 * 71), 300, 71));
    assert_as_serial!(pad_volume(scrambled(103 * 91 * 7), [100, 90, 7]));
    for half in [1, 4, 512] {
        assert_as_serial!(butterflies(scrambled(1024), half));
    }
}

fn guards_that_keep_iterations_apart() {
    assert_as_serial!(reverse(scrambled(101)));
    assert_as_serial!(transpose_in_place(scrambled(90 * 90), 90));
    for pivot in [0, 3, 7] {
        assert_as_serial!(eliminate(scrambled(64), 8, pivot));
    }
    assert_as_serial!(copy_edges(scrambled(60), 10, 6));
    assert_as_serial!(first_iteration_only(scrambled(10)));
}

fn periodic_writes() {
    for by in [1, 99, 1234] {
        assert_as_serial!(rotate(vec![0.0; 100], &scrambled(100), by));
    }
    assert_as_serial!(rotate_by_branch(vec![0.0; 100], &scrambled(100)));
}

fn a_loop_that_may_stop_short_keeps_the_other_cells() {
    assert_as_serial!(fill_until_negative(scrambled(40), &[1.0, -1.0, 1.0, 1.0]));
    assert_as_serial!(fill_rows(scrambled(43), 10));
}

fn a_buffer_that_is_overwritten_is_not_uploaded() {
    assert_eq!(bytes_moved(|| fill_rows(&mut scrambled(40), 10)), (0, 320));
}
