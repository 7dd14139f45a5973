//! Everyday loops whose sizes all change: one general verdict must serve them, as well as their own would.

use crate::analysis::{HostValues, Key, Structure, Usage, Varying, judge};
use crate::ir::Scalar::{F32, U64};
use crate::ir::samples::{check, kernel, load, slice, store};
use crate::ir::team_samples::team;
use crate::ir::*;

/// Both buffers have `width * height` cells.
#[derive(Clone, Copy)]
struct Grid {
    width: usize,
    height: usize,
}

impl HostValues for Grid {
    fn read(&mut self, capture: usize, _: &[Key]) -> Option<i128> {
        let cells = self.width * self.height;
        Some([cells, cells, self.width, self.height][capture] as i128)
    }
}

fn captures() -> [(&'static str, Ty); 4] {
    [("x", slice(F32)), ("y", slice(F32)), ("w", U64.into()), ("h", U64.into())]
}

type Index = fn(&mut Builder, [Operand; 2], [Operand; 2]) -> [Term; 2];

/// Copies a cell of `x` to one of `y`. `indices` gets the row and column, and the width and height.
fn copying(axes: usize, indices: Index) -> Kernel {
    kernel(&captures(), axes, |b, first| {
        let [w, h] = [2, 3].map(|capture| b.eval(b.kernel.capture(capture)));
        let cell = match b.kernel.counters[..] {
            [row, column] => [row, column].map(Operand::Local),
            _ => [b.eval(first / w), b.eval(first % w)],
        };
        let [from, to] = indices(b, cell, [w, h]).map(|index| b.eval(index));
        for (capture, index) in [(0, from), (1, to)] {
            let len = b.length(&b.kernel.capture(capture).deref());
            check(b, index.below(len), "index {} is out of bounds", &[index]);
        }
        let value = load(b, 0, from);
        store(b, 1, to, value);
    })
}

fn everything(axes: usize) -> Varying {
    let keys = |capture| (capture, Vec::from_iter((capture < 2).then_some(Key::Deref)));
    Varying {
        axes: (0..axes).collect(),
        places: (0..4).map(keys).collect(),
        has_strides: true,
        follows_shifts: false,
    }
}

#[test]
fn one_verdict_serves_grids_of_many_widths_and_heights() {
    let indices: [Index; 3] = [
        |_, [y, x], [w, _]| [y * w + x, y * w + x],
        |_, [y, x], [w, h]| [y * w + x, x * h + y],
        |_, [y, x], [w, h]| [(y + h - 1) % h * w + (x + 1) % w, y * w + x],
    ];
    for (number, axes) in (0..indices.len()).flat_map(|number| [(number, 1), (number, 2)]) {
        let kernel = copying(axes, indices[number]);
        let usage = Usage::of(&kernel).expect("the buffer is writable");
        let counts = |Grid { width, height }| match axes {
            1 => vec![width * height],
            _ => vec![height, width],
        };
        let varying = everything(axes);
        let mut first = Grid { width: 300, height: 200 };
        let [exact, general] = [&Varying::default(), &varying]
            .map(|varying| judge(&kernel, &usage, &counts(first), varying, &mut first).unwrap());
        assert!(general.is_as_good(&exact, &Structure::default()), "{number}, {axes} axes");
        let holds = |mut grid: Grid, counts: Vec<usize>| {
            let values = varying.values(&counts, |capture, keys| grid.read(capture, keys));
            general.condition.holds(&values.expect("all are at hand"))
        };
        for (width, height) in [(301, 200), (300, 199), (77, 450), (400, 311), (40, 33)] {
            let grid = Grid { width, height };
            assert!(holds(grid, counts(grid)), "{number}, {axes} axes: {width} by {height}");
            assert!(!holds(grid, counts(Grid { width: width + 1, height })));
        }
    }
}

/// Each row's team transposes it, and then copies the cells left of the diagonal.
fn teams_along_rows() -> Kernel {
    kernel(&captures(), 1, |b, row| {
        let [w, h] = [2, 3].map(|capture| b.eval(b.kernel.capture(capture)));
        for end in [w, b.eval(row.lesser(w))] {
            team(b, [Operand::index(0), end], None, |b, column| {
                let [from, to] = [column * h + row, row * w + column].map(|index| b.eval(index));
                let value = load(b, 0, from);
                store(b, 1, to, value);
            });
        }
    })
}

#[test]
fn a_general_verdict_gives_each_launch_the_sizes_that_its_own_would() {
    let (kernel, varying) = (teams_along_rows(), everything(1));
    let usage = Usage::of(&kernel).expect("the buffer is writable");
    let judge = |mut grid: Grid, varying: &Varying| {
        judge(&kernel, &usage, &[grid.height], varying, &mut grid).expect("it is safe")
    };
    let general = judge(Grid { width: 200, height: 300 }, &varying);
    for (width, height) in [(200, 300), (199, 300), (33, 64), (250, 500)] {
        let mut grid = Grid { width, height };
        let values = varying.values(&[height], |capture, keys| grid.read(capture, keys)).unwrap();
        assert!(general.condition.holds(&values), "{width} by {height}");
        let sizes = general.formulas.as_ref().unwrap().at(&values, height).unwrap();
        let own = judge(grid, &Varying::default()).sizes;
        assert!(sizes.strides == own.strides && own.strides.teams[0].most == width);
        assert!(own.trips.len() == 1 && sizes.trips == own.trips);
    }
}
