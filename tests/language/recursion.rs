//! Functions that call themselves.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

agree_with_native!(returns_and_branches, calls_in_loops, references_into_callers, cycles);
on_every_device!(walks_a_tree, sorts_its_own_row, in_and_around_teams, stops_at_the_limit);
on_every_device!(a_dependence_is_still_refused, refuses_large_frames, refuses_crossed_cycles);

#[offload]
mod functions {
    pub fn fibonacci(n: u32) -> u64 {
        if n < 2 { n.into() } else { fibonacci(n - 1) + fibonacci(n - 2) }
    }

    pub fn gcd(a: u32, b: u32) -> u32 {
        if b == 0 { a } else { gcd(b, a % b) }
    }

    pub fn ackermann(m: u32, n: u32) -> u32 {
        match (m, n) {
            (0, n) => n + 1,
            (m, 0) => ackermann(m - 1, 1),
            (m, n) => ackermann(m - 1, ackermann(m, n - 1)),
        }
    }

    pub fn halvings(n: u32) -> Option<u32> {
        if n == 1 {
            return Some(0);
        }
        (n > 0 && n.is_multiple_of(2)).then_some(())?;
        Some(halvings(n / 2)? + 1)
    }

    pub fn integral(f: &impl Fn(f64) -> f64, from: f64, to: f64, depth: u32) -> f64 {
        let middle = 0.5 * (from + to);
        if depth == 0 || (f(from) + f(to) - 2.0 * f(middle)).abs() < 1e-2 {
            return f(middle) * (to - from);
        }
        integral(f, from, middle, depth - 1) + integral(f, middle, to, depth - 1)
    }

    pub fn queens(columns: &mut [u32; 6], row: usize, size: u32) -> u32 {
        if row == size as usize {
            return 1;
        }
        let mut count = 0;
        for column in 0..size {
            let attacks =
                |(r, &c): (usize, &u32)| c == column || c.abs_diff(column) == (row - r) as u32;
            if columns[..row].iter().enumerate().any(attacks) {
                continue;
            }
            columns[row] = column;
            count += queens(columns, row + 1, size);
        }
        count
    }

    pub fn partitions(n: u32, most: u32) -> u32 {
        if n == 0 { 1 } else { (1..=most.min(n)).map(|part| partitions(n - part, part)).sum() }
    }

    pub fn branches(seed: u32, depth: u32) -> u32 {
        if depth == 0 {
            return seed;
        }
        let parts: [u32; 3] = std::array::from_fn(|k| branches(seed + k as u32, depth - 1));
        (parts[0] ^ (parts[1] << 1)) + parts[2]
    }

    pub fn chain(outer: &[u32; 2], total: &mut u32, depth: u32) {
        if depth > 0 {
            let (own, mut inner) = ([outer[1], outer[0] + depth], depth);
            chain(&own, &mut inner, depth - 1);
            *total = *total * 3 + inner + own[0] + outer[0];
        }
    }

    pub fn largest(x: &[u32]) -> &u32 {
        if let [only] = x {
            return only;
        }
        let (left, right) = x.split_at(x.len() / 2);
        let (left, right) = (largest(left), largest(right));
        if *left > *right { left } else { right }
    }

    pub fn steps(n: u32) -> u32 {
        if n <= 1 { 0 } else { gcd(n, 12) + steps(n / 2) }
    }

    pub fn outer(n: u32) -> u32 {
        if n == 0 { 1 } else { 2 * inner(n - 1) }
    }

    pub fn inner(n: u32) -> u32 {
        if n % 3 == 2 { inner(n - 1) + 1 } else { outer(n) + 3 }
    }

    pub fn quicksort(x: &mut [u32]) {
        let Some(&pivot) = x.last() else { return };
        let mut low = 0;
        for k in 0..x.len() {
            if x[k] <= pivot {
                x.swap(k, low);
                low += 1;
            }
        }
        quicksort(&mut x[..low - 1]);
        quicksort(&mut x[low..]);
    }
}

use functions::*;

#[offload]
fn is_even(n: u32) -> bool {
    n == 0 || is_odd(n - 1)
}

#[offload]
fn is_odd(n: u32) -> bool {
    n != 0 && is_even(n - 1)
}

#[offload]
fn returns_and_branches(seed: u32) -> (u64, u32, u32, Option<u32>, f64) {
    let area = integral(&|x| x * x * seed as f64, 0.0, 1.0, 5);
    (fibonacci(seed % 12), gcd(seed * 7, 84), ackermann(2, seed % 4), halvings(seed), area)
}

#[offload]
fn calls_in_loops(seed: u32) -> (u32, u32, u32) {
    (queens(&mut [0; 6], 0, seed % 7), partitions(seed % 9, 9), branches(seed, seed % 4))
}

#[offload]
fn references_into_callers(seed: u32) -> (u32, u32) {
    let mut total = 1;
    chain(&[seed, 2], &mut total, seed % 6);
    (total, *largest(&[3, seed, 40 - seed % 30, 17, 5]))
}

#[offload]
fn cycles(seed: u32) -> (bool, u32, u32) {
    (is_even(seed), steps(seed), outer(seed % 10))
}

#[derive(Offload)]
struct Node {
    weight: f32,
    children: Option<(usize, usize)>,
}

#[offload]
impl Node {
    fn total(&self, all: &[Node]) -> f32 {
        let Some((left, right)) = self.children else { return self.weight };
        all[left].total(all) + self.weight + all[right].total(all)
    }
}

#[offload]
fn totals(nodes: &[Node]) -> Vec<f32> {
    let mut totals = vec![0.0; nodes.len()];
    #[offload(map(from: totals))]
    for i in 0..nodes.len() {
        totals[i] = nodes[i].total(nodes);
    }
    totals
}

fn walks_a_tree() {
    let node =
        |i: usize| Node { weight: i as f32, children: (i < 31).then_some((2 * i + 1, 2 * i + 2)) };
    let mut nodes = Vec::from_iter((0..63).map(node));
    assert_eq!(totals(&nodes), Vec::from_iter(nodes.iter().map(|node| node.total(&nodes))));
    nodes[40].children = Some((62, 63));
    assert_panics(&["the len is 63 but the index is 63"], || totals(&nodes));
    nodes[40].children = Some((0, 62));
    assert_panics(&["recursion too deep", "`total`"], || totals(&nodes));
}

#[offload]
fn sorts_its_own_row() {
    let mut cells = Vec::from_iter((0..400u32).map(|k| k * 7919 % 101));
    let mut expected = cells.clone();
    expected.chunks_mut(20).for_each(<[u32]>::sort);
    #[offload]
    for row in cells.chunks_mut(20) {
        quicksort(row);
    }
    assert_eq!(cells, expected);
}

#[offload]
fn in_and_around_teams() {
    let mut sums = [0; 5];
    #[offload(map(from: sums))]
    for i in 0..5 {
        let mut sum = fibonacci(i as u32 + 3);
        #[offload(team, reduction(+: sum))]
        for k in 0..40 {
            sum += fibonacci(k % 7 + i as u32);
        }
        sums[i] = sum;
    }
    let expected =
        |i: u32| fibonacci(i + 3) + (0..40u32).map(|k| fibonacci(k % 7 + i)).sum::<u64>();
    assert_eq!(sums, [0, 1, 2, 3, 4].map(expected));
}

#[offload]
fn calls(n: u32) -> u32 {
    if n == 1 { 1 } else { 1 + calls(n - 1) }
}

#[offload]
fn deepest(depths: &[u32], in_turns: bool) -> u32 {
    let mut most = 0;
    #[offload(reduction(max: most))]
    for &depth in depths {
        most = most.max(if in_turns { is_even(depth).into() } else { calls(depth) });
    }
    most
}

fn stops_at_the_limit() {
    assert_panics(&["recursion too deep", "`calls`", "128"], || deepest(&[3, 129], false));
    assert_panics(&["recursion too deep"], || deepest(&[u32::MAX], false));
    assert_panics(&["recursion too deep"], || deepest(&[u32::MAX], true));
    assert_eq!(deepest(&[3, 128], false), 128);
    assert_eq!(calls(1000), 1000, "host code has no limit");
}

#[offload]
fn a_dependence_is_still_refused() {
    assert_panics(&["`out`"], || {
        let mut out = vec![0; 100];
        #[offload(map(tofrom: out))]
        for i in 0..10 {
            out[gcd(i, 6) as usize] = i;
        }
    });
}

#[offload]
fn hoard(n: u32) -> u32 {
    let table = [n; 300];
    if n == 0 { 0 } else { hoard(n - 1) + table[n as usize] }
}

refused!(refuses_large_frames, ["`hoard`", "the limit is 1024"], |i| hoard(i));

#[offload]
fn ping(n: u32) -> u32 {
    if n == 0 { 0 } else { ping(n - 1) + pong(n - 1) }
}

#[offload]
fn pong(n: u32) -> u32 {
    if n == 0 { 1 } else { pong(n - 1) + ping(n - 1) }
}

refused!(refuses_crossed_cycles, ["`ping`", "`pong`", "one function"], |i| ping(i));
