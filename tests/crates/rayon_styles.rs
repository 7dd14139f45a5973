//! Loops in the styles of rayon's users. `rayon_styles.txt` has what each gives without its attributes.

use num_complex::Complex32;
use offload::prelude::*;
use rand::prelude::*;

macro_rules! give_the_serial_result {
    ($($name:ident),*) => {
        mod serial_result {
            $(fn $name() {
                let mut lines = include_str!("rayon_styles.txt").lines();
                let serial = lines.find_map(|line| line.strip_prefix(concat!(stringify!($name), " ")));
                let result = format!("{:?}", super::$name()).replace('\n', "");
                assert_eq!(Some(&*result), serial);
            })*

            offload_tests::on_every_device!($($name),*);
        }
    };
}

give_the_serial_result!(
    k_means,
    julia,
    options,
    life,
    vowels,
    page_rank,
    forest,
    filters,
    primes,
    edit_distances,
    mining,
    simpson,
    standardise
);

#[offload]
fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(x, y)| (x - y).powi(2)).sum()
}

#[offload]
fn k_means() -> Vec<usize> {
    let points: Vec<Vec<f32>> = (0..60).map(|i| vec![(i % 7) as f32, (i % 5) as f32]).collect();
    let centres = vec![vec![0.0, 0.0], vec![6.0, 1.0], vec![3.0, 4.0]];
    let mut labels = vec![0; points.len()];
    #[offload]
    for (label, point) in labels.iter_mut().zip(&points) {
        *label = centres
            .iter()
            .map(|c| squared_distance(point, c))
            .enumerate()
            .min_by(|(_, a), (_, b)| a.partial_cmp(b).unwrap())
            .map(|(k, _)| k)
            .unwrap();
    }
    labels
}

#[offload]
fn julia() -> Vec<u8> {
    let (width, height) = (16, 12);
    let mut image = vec![0u8; width * height * 3];
    #[offload]
    for (i, pixel) in image.chunks_exact_mut(3).enumerate() {
        let mut z = Complex32::new((i % width) as f32 / 5.0 - 1.5, (i / width) as f32 / 4.0 - 1.5);
        let steps = (0..255u8)
            .take_while(|_| {
                z = z * z + Complex32::new(-0.4, 0.6);
                z.norm_sqr() < 4.0
            })
            .count() as u8;
        pixel.copy_from_slice(&[steps, steps.saturating_mul(4), 255 - steps]);
    }
    image
}

#[offload]
fn options() -> u32 {
    let mut in_the_money = 0;
    #[offload(reduction(+: in_the_money))]
    for path in 0..200u64 {
        let mut rng = SmallRng::seed_from_u64(path);
        let price =
            (0..12).fold(100.0f64, |price, _| price * (1.0 + rng.random_range(-0.05..=0.05)));
        in_the_money += u32::from(price > 100.0);
    }
    in_the_money
}

#[derive(Clone, Copy, Debug, PartialEq, Offload)]
enum Cell {
    Dead,
    Alive,
}

#[derive(Offload)]
struct Board {
    rows: Vec<Vec<Cell>>,
}

#[offload]
impl Board {
    fn neighbours(&self, x: usize, y: usize) -> usize {
        (-1..=1isize)
            .flat_map(|dy| (-1..=1isize).map(move |dx| (dx, dy)))
            .filter(|&step| step != (0, 0))
            .filter_map(|(dx, dy)| {
                self.rows.get(y.checked_add_signed(dy)?)?.get(x.checked_add_signed(dx)?)
            })
            .filter(|&&cell| cell == Cell::Alive)
            .count()
    }
}

#[offload]
fn life() -> Vec<Vec<Cell>> {
    let board = Board {
        rows: (0..8)
            .map(|y| {
                (0..9)
                    .map(|x| if (x * y + x) % 3 == 1 { Cell::Alive } else { Cell::Dead })
                    .collect()
            })
            .collect(),
    };
    let mut next = board.rows.clone();
    #[offload]
    for (y, row) in next.iter_mut().enumerate() {
        for (x, cell) in row.iter_mut().enumerate() {
            *cell = match (*cell, board.neighbours(x, y)) {
                (Cell::Alive, 2) | (_, 3) => Cell::Alive,
                _ => Cell::Dead,
            };
        }
    }
    next
}

#[offload]
fn vowels() -> usize {
    let lines: Vec<&str> = "the quick brown\nfox jumps\nover the lazy dog".lines().collect();
    let mut total = 0;
    #[offload(reduction(+: total))]
    for line in lines.iter() {
        total += line.bytes().filter(|b| b"aeiou".contains(&b.to_ascii_lowercase())).count();
    }
    total
}

#[offload]
fn page_rank() -> Vec<f64> {
    let incoming: Vec<Vec<u32>> =
        (0..30).map(|v| (0..30).filter(|u| (u * 7 + v) % 5 == 0).collect()).collect();
    let (degree, mut rank) = (vec![6u32; 30], Vec::from_iter((0..30).map(f64::from)));
    let mut next = rank.clone();
    for _ in 0..3 {
        #[offload]
        for (new, sources) in next.iter_mut().zip(incoming.iter()) {
            *new = 0.15 / 30.0
                + 0.85
                    * sources
                        .iter()
                        .map(|&u| rank[u as usize] / f64::from(degree[u as usize]))
                        .sum::<f64>();
        }
        std::mem::swap(&mut rank, &mut next);
    }
    rank
}

#[derive(Offload)]
enum Node {
    Leaf(f32),
    Split { feature: usize, threshold: f32, left: usize, right: usize },
}

#[offload]
fn predict(tree: &[Node], at: usize, sample: ndarray::ArrayView1<f32>) -> f32 {
    match tree[at] {
        Node::Leaf(value) => value,
        Node::Split { feature, threshold, left, right } => {
            predict(tree, if sample[feature] < threshold { left } else { right }, sample)
        }
    }
}

#[offload]
fn forest() -> Vec<f32> {
    let tree = |t: f32| {
        vec![
            Node::Split { feature: 0, threshold: t, left: 1, right: 2 },
            Node::Leaf(t),
            Node::Split { feature: 1, threshold: 2.0, left: 1, right: 3 },
            Node::Leaf(9.0),
        ]
    };
    let trees = vec![tree(1.0), tree(3.0)];
    let samples = ndarray::Array2::from_shape_fn((12, 2), |(i, j)| ((i + 3 * j) % 5) as f32);
    let mut votes = vec![0.0; 12];
    #[offload]
    for (vote, sample) in votes.iter_mut().zip(samples.axis_iter(ndarray::Axis(0))) {
        *vote = trees.iter().map(|tree| predict(tree, 0, sample)).sum::<f32>() / trees.len() as f32;
    }
    votes
}

#[offload]
trait Filter: Send + Sync {
    fn apply(&self, colour: glam::Vec3) -> glam::Vec3;
}

#[derive(Offload)]
struct Exposure(f32);

#[derive(Offload)]
struct Reinhard;

#[offload]
impl Filter for Exposure {
    fn apply(&self, colour: glam::Vec3) -> glam::Vec3 {
        colour * self.0
    }
}

#[offload]
impl Filter for Reinhard {
    fn apply(&self, colour: glam::Vec3) -> glam::Vec3 {
        colour / (colour + glam::Vec3::ONE)
    }
}

#[offload]
fn filters() -> Vec<glam::Vec3> {
    let chain: Vec<Box<dyn Filter>> = vec![Box::new(Exposure(1.5)), Box::new(Reinhard)];
    let mut pixels: Vec<_> = (0..20).map(|i| glam::vec3(i as f32, 0.5, 2.0)).collect();
    #[offload]
    for pixel in &mut pixels {
        *pixel = chain.iter().fold(*pixel, |colour, filter| filter.apply(colour));
    }
    pixels
}

#[offload]
fn is_prime(n: u64) -> bool {
    n > 1 && (2..).take_while(|d| d * d <= n).all(|d| !n.is_multiple_of(d))
}

#[offload]
fn primes() -> u64 {
    let mut sum = 0;
    #[offload(reduction(+: sum))]
    for n in (3..=2001u64).step_by(2) {
        if is_prime(n) {
            sum += n;
        }
    }
    sum
}

#[offload]
fn levenshtein(a: &[u8], b: &[u8]) -> usize {
    let mut row: [usize; 32] = std::array::from_fn(|j| j);
    for (i, x) in a.iter().enumerate() {
        let mut corner = std::mem::replace(&mut row[0], i + 1);
        for (j, y) in b.iter().enumerate() {
            let best = (corner + usize::from(x != y)).min(row[j] + 1).min(row[j + 1] + 1);
            corner = std::mem::replace(&mut row[j + 1], best);
        }
    }
    row[b.len()]
}

#[offload]
fn edit_distances() -> Vec<usize> {
    let reads: Vec<Vec<u8>> =
        ["GATTACA", "GCATGCU", "TACA"].iter().map(|read| read.as_bytes().to_vec()).collect();
    let mut distances = vec![0; reads.len()];
    #[offload]
    for (distance, read) in distances.iter_mut().zip(&reads) {
        *distance = levenshtein(read, b"GATCACA");
    }
    distances
}

#[offload]
fn fnv(bytes: impl IntoIterator<Item = u8>) -> u64 {
    bytes
        .into_iter()
        .fold(0xcbf29ce484222325, |hash, byte| (hash ^ byte as u64).wrapping_mul(0x100000001b3))
}

#[offload]
fn mining() -> u32 {
    let (block, mut first) = (b"genesis".to_vec(), u32::MAX);
    #[offload(reduction(min: first))]
    for nonce in 0..2000u32 {
        if fnv(nonce.to_le_bytes().into_iter().chain(block.iter().copied())).leading_zeros() >= 6 {
            first = first.min(nonce);
        }
    }
    first
}

#[offload]
fn integrate<F>(f: F, range: std::ops::Range<f64>, pieces: usize) -> Vec<f64>
where
    F: Fn(f64) -> f64 + Send + Sync,
{
    let h = (range.end - range.start) / pieces as f64;
    let mut areas = vec![0.0; pieces];
    #[offload]
    for (k, area) in areas.iter_mut().enumerate() {
        let left = range.start + k as f64 * h;
        *area = [(0.0, 1.0), (0.5, 4.0), (1.0, 1.0)]
            .iter()
            .map(|(at, weight)| weight * f(left + at * h))
            .sum::<f64>()
            * h
            / 6.0;
    }
    areas
}

#[offload]
fn simpson() -> Vec<f64> {
    let coefficients = vec![1.0, -2.0, 0.5];
    integrate(
        #[offload]
        |x| coefficients.iter().rev().fold(0.0, |sum, c| sum * x + c),
        0.0..2.0,
        16,
    )
}

#[offload]
fn standardise() -> ndarray::Array2<f64> {
    let mut table = ndarray::Array2::from_shape_fn((6, 10), |(i, j)| ((i + 1) * j * j) as f64);
    #[offload]
    for mut row in table.outer_iter_mut() {
        let mean = row.mean().unwrap();
        row -= mean;
        let spread = row.dot(&row).sqrt();
        row.map_inplace(|v| *v /= spread);
    }
    table
}
