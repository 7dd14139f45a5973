//! What a release build does differently on the CPU: it copies headers, drops proved checks, unrolls,
//! specialises and takes branches out. `.ci/run` runs these in both builds.

use std::sync::Mutex;

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(
    arrays_are_found_wherever_they_are_held,
    a_check_that_is_not_proved_stays,
    a_level_that_a_variable_selects_is_written,
    far_arrays_are_fetched_and_checked,
    an_atomic_beside_an_array_is_the_original,
    an_inline_array_is_written_beside_a_method,
    tiles_cover_a_transposed_nest,
    a_tie_goes_to_the_earliest_of_a_transposed_nest,
    searches_find_what_std_finds,
    unrolled_loops_keep_their_jumps,
    a_specialized_filter_takes_any_radius,
    closed_ranges_reach_both_ends,
    sums_of_any_widths_share_their_lanes,
    a_table_of_offsets_that_leaves_the_grid_is_checked,
);

const LEN: usize = 30_000;

/// Cell `i` is `i * scale`, and the host's copy is stale.
#[offload]
fn ramp(scale: u64) -> Array<u64> {
    let mut cells = Array::zeros(LEN);
    #[offload(device(Device::emu().unwrap()), map(from: cells))]
    for i in 0..LEN {
        cells[i] = i as u64 * scale;
    }
    cells
}

#[derive(Offload)]
struct Holder<'a> {
    own: Array<u64>,
    lent: &'a Array<u64>,
    boxed: Box<(u8, Box<Array<u64>>)>,
    view: View<'a, u64>,
    pair: [Array<u64>; 2],
    rows: Vec<Array<u64>>,
    maybe: Option<Array<u64>>,
    untouched: Array<u64>,
    #[offload(skip)]
    name: String,
    #[offload(skip)]
    calls: Mutex<u32>,
}

#[offload]
trait Cells {
    fn at(&self, i: usize) -> u64;
}

#[offload]
impl Cells for Holder<'_> {
    fn at(&self, i: usize) -> u64 {
        let of = |array: &Array<u64>| array[i];
        let maybe = if let Some(array) = &self.maybe { array[i] } else { 0 };
        let inline = self.own[i] + of(self.lent) + self.boxed.1[i] + self.view[i];
        inline + self.pair[i % 2][i] + self.rows[0].as_slice()[i] + maybe
    }
}

#[offload]
fn tabulate<C: Cells + Offload>(cells: &C, shift: usize, len: usize) -> Vec<u64> {
    let mut out = vec![0; len];
    #[offload(map(from: out))]
    for i in 0..len {
        out[i] = cells.at(i + shift);
    }
    out
}

fn holder<'a>(lent: &'a Array<u64>, viewed: &'a Array<u64>) -> Holder<'a> {
    Holder {
        own: ramp(1),
        lent,
        boxed: Box::new((0, Box::new(ramp(4)))),
        view: viewed.view(),
        pair: [ramp(16), ramp(16)],
        rows: vec![ramp(32)],
        maybe: Some(ramp(64)),
        untouched: ramp(128),
        name: "holder".into(),
        calls: Mutex::new(0),
    }
}

fn arrays_are_found_wherever_they_are_held() {
    let (lent, viewed) = (ramp(2), ramp(8));
    let mut holder = holder(&lent, &viewed);
    assert!(tabulate(&holder, 0, LEN).into_iter().eq((0..LEN as u64).map(|i| 127 * i)));
    assert_eq!(*holder.calls.lock().unwrap(), 0);
    // The marks went on copies: the originals still fetch, and still check.
    holder.own = ramp(1000);
    assert_eq!((holder.at(2), holder.untouched[1], &*holder.name), (2 * 1126, 128, "holder"));
    assert_panics(&["index out of bounds"], || holder.at(LEN));
}

#[derive(Offload)]
struct Sheet(Array<u64, 2>);

#[offload]
impl Cells for Sheet {
    fn at(&self, i: usize) -> u64 {
        self.0[[i / 100, i % 100]]
    }
}

#[offload]
fn gather(sheet: &Sheet, cells: &[u64], picks: &[(usize, usize)]) -> u64 {
    let mut sum = 0;
    #[offload(reduction(+: sum))]
    for &(first, second) in picks.iter() {
        sum += sheet.at(first) + cells[second];
    }
    sum
}

fn a_check_that_is_not_proved_stays() {
    let sheet = |width| Sheet(Array::from_fn([3, width], |[y, x]| (100 * y + x) as u64));
    assert!(tabulate(&sheet(100), 0, 300).into_iter().eq(0..300));
    assert_panics(&["the len is 3 but the index is 3"], || tabulate(&sheet(100), 1, 300));
    assert_panics(&["the len is 99 but the index is 99"], || tabulate(&sheet(99), 0, 200));
    assert_eq!(gather(&sheet(100), &[5, 6], &[(299, 1)]), 305);
    assert_panics(&["the len is 3"], || gather(&sheet(100), &[5, 6], &[(300, 1)]));
    assert_panics(&["the len is 2"], || gather(&sheet(100), &[5, 6], &[(0, 2)]));
}

#[derive(Offload)]
struct Counter {
    weights: Array<u64>,
    total: Atomic<u64>,
    bins: Array<Atomic<u32>>,
    #[offload(skip)]
    log: Mutex<u32>,
}

#[offload]
impl Counter {
    fn count(&self, i: usize) {
        self.total.fetch_add(self.weights[i]);
        self.bins[i % 2].fetch_add(1);
    }
}

#[offload]
fn an_atomic_beside_an_array_is_the_original() {
    let (total, bins, log) = (Atomic::new(0), Array::zeros(2), Mutex::new(7));
    let mut counter = Counter { weights: ramp(2), total, bins, log };
    #[offload(map(tofrom: counter))]
    for i in 0..LEN {
        counter.count(i);
    }
    assert_eq!((counter.total.load(), counter.bins[1].load()), (899_970_000, 15_000));
    assert_eq!(*counter.log.lock().unwrap(), 7);
}

#[derive(Offload)]
struct Small {
    from: Array<u64>,
    to: Box<[u64; 64]>,
}

#[offload]
impl Small {
    fn twice(&self, i: usize) -> u64 {
        2 * self.from[i]
    }
}

#[offload]
fn an_inline_array_is_written_beside_a_method() {
    let mut small = Small { from: ramp(1), to: Box::new([0; 64]) };
    #[offload(map(tofrom: small))]
    for i in 0..64 {
        small.to[i] = small.twice(i);
    }
    assert!(small.to.into_iter().eq((0..128).step_by(2)));
}

#[offload]
fn tiles_cover_a_transposed_nest() {
    for [rows, layers, columns] in [[1, 1, 128], [70, 3, 131], [257, 2, 300]] {
        let len = rows * layers * columns;
        let (from, mut to, mut sum) = (Vec::from_iter(0..len), vec![0; len], 0.0);
        #[offload(collapse(3), map(tofrom: to), reduction(+: sum))]
        for i in 0..rows {
            for layer in 0..layers {
                for j in 0..columns {
                    to[(i * layers + layer) * columns + j] +=
                        from[(j * layers + layer) * rows + i] + 1;
                    sum += 1.0;
                }
            }
        }
        let source =
            |n: usize| (n % columns * layers + n / columns % layers) * rows + n / columns / layers;
        assert!(to.into_iter().eq((0..len).map(|n| source(n) + 1)) && sum == len as f64);
    }
}

#[offload]
fn a_tie_goes_to_the_earliest_of_a_transposed_nest() {
    let (mut cells, mut best) = (Array::from_fn([200; 2], |_| 1), (2, [0; 2]));
    (cells[[150, 0]], cells[[0, 1]]) = (0, 0);
    #[offload(collapse(2), reduction(minloc: best))]
    for i in 0..200 {
        for j in 0..200 {
            if cells[[j, i]] < best.0 {
                best = (cells[[j, i]], [i, j]);
            }
        }
    }
    assert_eq!(best, (0, [0, 150]));
}

/// How many are at most the key, by a search with a half-open range.
#[offload]
fn at_most(sorted: &[u32], key: u32) -> usize {
    let (mut low, mut high) = (0, sorted.len());
    while low < high {
        let middle = (low + high) / 2;
        if sorted[middle] <= key { low = middle + 1 } else { high = middle }
    }
    low
}

#[offload]
fn searches_find_what_std_finds() {
    let (sorted, mut found) = (Vec::from_iter((1..50).map(|i| i * i / 9)), vec![(0, 0, 0.0); 300]);
    #[offload(map(from: found))]
    for key in 0..300 {
        let (mut low, mut high) = (0, sorted.len() as i32 - 1);
        while low <= high {
            let middle = low + ((high - low) >> 1);
            if sorted[middle as usize] > key {
                high = middle - 1;
            } else {
                low = middle + 1;
            }
        }
        let (mut below, mut above) = (0.0, 32.0);
        while above - below > 1e-6 {
            let root = (below + above) / 2.0;
            if root * root > key as f64 { above = root } else { below = root }
        }
        found[key as usize] = (at_most(&sorted, key), low as usize, below);
    }
    for (key, (open, closed, root)) in (0..).zip(found) {
        assert_eq!([open, closed], [sorted.partition_point(|&cell| cell <= key); 2]);
        assert!((root - f64::from(key).sqrt()).abs() < 2e-6);
    }
}

#[offload]
fn jumps<const N: usize>(i: usize) -> usize {
    let mut sum = 0;
    'rows: for y in 0..6 {
        for x in 0..=6 {
            match (i + x * y) % 23 {
                0 => continue,
                1 => continue 'rows,
                2 => break,
                3 => break 'rows,
                _ => sum += x + 7 * y,
            }
        }
    }
    for k in 0..N {
        if k == i {
            return sum;
        }
        sum += k * i;
    }
    sum + 1
}

fn jumps_without_unrolling(i: usize, n: usize) -> usize {
    let rest = |y: usize, x: usize| (i + x * y) % 23;
    let mut sum = 0;
    for y in 0..6 {
        let end = (0..7).find(|&x| (1..=3).contains(&rest(y, x)));
        sum += (0..end.unwrap_or(7)).filter(|&x| rest(y, x) != 0).map(|x| x + 7 * y).sum::<usize>();
        if end.is_some_and(|x| rest(y, x) == 3) {
            break;
        }
    }
    sum + (0..n.min(i)).sum::<usize>() * i + usize::from(i >= n)
}

#[offload]
fn unrolled_loops_keep_their_jumps() {
    let mut out = [[0; 3]; 60];
    #[offload(map(from: out))]
    for i in 0..60 {
        out[i] = [jumps::<0>(i), jumps::<27>(i), jumps::<40>(i)];
    }
    assert_eq!(out, std::array::from_fn(|i| [0, 27, 40].map(|n| jumps_without_unrolling(i, n))));
}

#[offload]
fn a_specialized_filter_takes_any_radius() {
    let cells = Vec::from_iter(0..100);
    for radius in [0, 1, 4, 6, 9] {
        let mut sums = vec![0; 100];
        #[offload(map(tofrom: sums), specialize(radius))]
        for i in radius..100 - radius {
            for k in 0..2 * radius + 1 {
                sums[i] += cells[i + k - radius];
            }
        }
        assert!((radius..100 - radius).all(|i| sums[i] == i * (2 * radius + 1)), "{radius}");
    }
}

#[offload]
fn closed_ranges_reach_both_ends() {
    let mut sums = vec![0i64; 300];
    #[offload(map(from: sums))]
    for i in 0..sums.len() {
        let mut sum = 0;
        for byte in i.min(255) as u8..=u8::MAX {
            sum += byte as i64;
        }
        for step in -2i64..=i as i64 - 5 {
            sum += step.abs();
        }
        for large in i as u64..=u64::MAX {
            if large == 300 {
                break;
            }
            sum += 1;
        }
        sums[i] = sum;
    }
    let sum = |i: i64| (i.min(255)..256).chain((-2..i - 4).map(i64::abs)).sum::<i64>() + 300 - i;
    assert_eq!(sums, Vec::from_iter((0..300).map(sum)));
}

const OFFSETS: [[isize; 2]; 5] = [[0, 0], [0, 1], [0, -1], [1, 0], [-2, 0]];

#[offload]
fn offset_sums(grid: &Array<u32, 2>, top: usize) -> Array<u32, 2> {
    let mut sums = Array::zeros([8, 8]);
    #[offload(collapse(2), map(tofrom: sums))]
    for y in top..7 {
        for x in 1..7usize {
            for [dy, dx] in OFFSETS {
                sums[[y, x]] += grid[[y.wrapping_add_signed(dy), x.wrapping_add_signed(dx)]];
            }
            for q in 0..5 {
                sums[[y, x]] += grid[[y, (x as isize + OFFSETS[q][1]) as usize]];
            }
        }
    }
    sums
}

fn a_table_of_offsets_that_leaves_the_grid_is_checked() {
    let grid = Array::from_fn([8, 8], |[y, x]| (10 * y + x) as u32);
    assert_eq!(offset_sums(&grid, 2)[[3, 4]], 10 * 34 - 10);
    assert_panics(&["index out of bounds"], || offset_sums(&grid, 1));
}

#[offload]
fn sums_of_any_widths_share_their_lanes() {
    let (mut odd, mut sum, mut top, mut any) = (0u16, 0.0f64, 0.0f32, false);
    #[offload(reduction(+: odd, sum), reduction(max: top), reduction(|: any))]
    'cells: for i in 0..LEN {
        top = top.max(i as f32);
        for divisor in 2..3 {
            if i.is_multiple_of(divisor) {
                continue 'cells;
            }
        }
        odd += 1;
        sum += i as f64;
        any |= i == 7;
    }
    assert_eq!((odd, sum, top, any), (15_000, 15_000.0 * 15_000.0, 29_999.0, true));

    let mut rows = [[0.0f32; 3]; 5];
    #[offload(map(from: rows))]
    for row in 0..5 {
        let (mut x, mut y, mut z) = (0.0, 0.0, 0.0);
        #[offload(team, reduction(+: x, y, z))]
        for k in 0..1000 + row {
            x += 1.0;
            y += k as f32;
            if k >= 1000 {
                z += 0.5;
            }
        }
        rows[row] = [x, y, z];
    }
    assert_eq!(rows[3], [1003.0, 1003.0 * 501.0, 1.5]);
}

#[derive(Offload)]
struct Level {
    from: Array<u64, 2>,
    to: Array<u64, 2>,
}

#[offload]
fn a_level_that_a_variable_selects_is_written() {
    let level = |n: usize| Level {
        from: Array::from_fn([n, n + 1], |[j, i]| (100 * j + i) as u64),
        to: Array::zeros([n, n + 1]),
    };
    // Enough of them for the proof to try a symbol in place of the level.
    let mut levels = Vec::from_iter((2..14).map(level));
    for l in 0..levels.len() {
        let n = l + 2;
        #[offload(collapse(2), map(tofrom: levels))]
        for j in 0..n {
            for i in 0..n {
                levels[l].to[[j, i]] = levels[l].from[[j, i + 1]];
            }
        }
        assert_eq!(levels[l].to[[n - 1, n - 1]], (100 * (n - 1) + n) as u64);
    }
    assert_panics(&["cannot offload"], || {
        #[offload(collapse(2), map(tofrom: levels))]
        for j in 0..3 {
            for i in 0..3 {
                levels[5].to[[j, i]] = levels[5].to[[j, i + 1]];
            }
        }
    });
}

#[offload]
fn fill_by(out: &mut [u64], entry: impl Fn(usize) -> u64) {
    #[offload(map(from: out))]
    for i in 0..out.len() {
        out[i] = entry(i);
    }
}

#[offload]
fn first(value: &u64, _: &u64) -> u64 {
    *value
}

#[offload]
fn far_arrays_are_fetched_and_checked() {
    let (rows, shared) = (vec![ramp(1), ramp(2)], std::sync::Arc::new(ramp(4)));
    let (unread, mut out) = (vec![ramp(8)], vec![0; LEN]);
    fill_by(
        &mut out,
        #[offload]
        |i| rows[1][i] + shared[i],
    );
    assert_eq!(out[LEN - 1], 6 * (LEN as u64 - 1));
    fill_by(
        &mut out,
        #[offload]
        |i| first(&rows[1][rows[0][i] as usize], &unread[0][i]),
    );
    assert_eq!(out[LEN - 1], 2 * (LEN as u64 - 1));
    assert_panics(&["index out of bounds"], || {
        fill_by(
            &mut out,
            #[offload]
            |i| shared[rows[1][i] as usize],
        );
    });
    // The thread has forgotten what the launches told it.
    assert_eq!(unread[0][1], 8);
    assert_panics(&["index out of bounds"], || rows[0][LEN]);
}
