//! Verdicts that rest on offsets, against brute force on offsets that never fall.

use fastrand::Rng;

use crate::analysis::{HostValues, Key, Usage, Varying, judge};
use crate::ir::Scalar::U64;
use crate::ir::samples::{check, kernel, load, slice, store};
use crate::ir::*;

const ROWS: usize = 4;
const OFFSETS: usize = 3 * ROWS;
const CELLS: usize = 1000;

/// `start[scale * i + shift] + more`.
#[derive(Clone, Copy, Debug)]
struct Bound {
    scale: usize,
    shift: usize,
    more: usize,
}

/// `for k in low..high { value[stride * k + write] = value[stride * k + read] }`.
#[derive(Debug)]
struct Rows {
    bounds: [Bound; 2],
    stride: usize,
    write: usize,
    read: usize,
}

struct Lengths;

impl HostValues for Lengths {
    fn read(&mut self, capture: usize, path: &[Key]) -> Option<i128> {
        (path == [Key::Deref]).then_some([OFFSETS, CELLS][capture] as i128)
    }
}

impl Rows {
    fn random(random: &mut Rng) -> Rows {
        let scale = random.usize(1..3);
        let bounds = [(); 2].map(|()| Bound {
            scale: if random.u8(..8) == 0 { random.usize(1..3) } else { scale },
            shift: random.usize(..3),
            more: random.usize(..4) / 3,
        });
        let stride = random.usize(1..4);
        Rows { bounds, stride, write: random.usize(..=stride), read: random.usize(..=stride) }
    }

    fn kernel(&self) -> Kernel {
        kernel(&[("start", slice(U64)), ("value", slice(U64))], 1, |b, i| {
            let [low, high] = self.bounds.map(|Bound { scale, shift, more }| {
                let index = b.eval(i * scale + shift);
                let offset = load(b, 0, index);
                b.eval(offset + more)
            });
            b.for_each(low, high, |b, k| {
                let [write, read] = [self.write, self.read].map(|shift| {
                    let index = b.eval(k * self.stride + shift);
                    check(b, index.below(CELLS), "out of bounds", &[]);
                    index
                });
                let value = load(b, 1, read);
                store(b, 1, write, value);
            });
        })
    }

    fn conflicts(&self, start: &[usize]) -> bool {
        let cells = |i: usize, shift: usize| {
            let [low, high] = self.bounds.map(|own| start[own.scale * i + own.shift] + own.more);
            (low..high).map(move |k| self.stride * k + shift)
        };
        let mut pairs = (0..ROWS).flat_map(|i| (0..ROWS).map(move |j| (i, j)));
        pairs.any(|(i, j)| {
            let is_used =
                |cell| cells(j, self.write).chain(cells(j, self.read)).any(|own| own == cell);
            i != j && cells(i, self.write).any(is_used)
        })
    }
}

#[test]
fn proved_rows_never_meet_if_the_checked_offsets_never_fall() {
    let (mut random, mut proved, mut conflicting) = (Rng::with_seed(17), 0, 0);
    for _ in 0..250 {
        let rows = Rows::random(&mut random);
        let kernel = rows.kernel();
        let usage = Usage::of(&kernel).unwrap();
        let verdict = judge(&kernel, &usage, &[ROWS], &Varying::default(), &mut Lengths).ok();
        let checked = verdict.iter().flat_map(|verdict| &verdict.offsets).next();
        let (first, last) = checked.map_or((0, 0), |offsets| offsets.elements);
        let conflicts = (0..60).any(|_| {
            let mut start = [(); OFFSETS].map(|()| random.usize(..16));
            start[first..=last].sort_unstable();
            rows.conflicts(&start)
        });
        assert!(verdict.is_none() || !conflicts, "{rows:?}");
        proved += usize::from(checked.is_some());
        conflicting += usize::from(conflicts);
    }
    assert!(proved > 50 && conflicting > 50, "{proved} are proved and {conflicting} conflict");
}
