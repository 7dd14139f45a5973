use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::scrambled;

on_every_device!(scratch_of_any_length, scratch_of_every_kind);

#[offload]
fn fill_with_multiples(scratch: &mut [f64], of: f64) {
    for (k, cell) in scratch.iter_mut().enumerate() {
        *cell = k as f64 * of;
    }
}

#[offload]
fn sums_of_multiples(x: &[f64], len: usize, picked: usize) -> Vec<f64> {
    let (mut scratch, mut out) = (vec![0.0; len], vec![0.0; x.len()]);
    #[offload(map(from: out), private(scratch))]
    for i in 0..x.len() {
        fill_with_multiples(&mut scratch, x[i]);
        out[i] = scratch.iter().sum::<f64>() + scratch[picked];
    }
    out
}

fn scratch_of_any_length() {
    let x = scrambled(700);
    for len in [1, 100, 5000] {
        let factor = (len * (len - 1) / 2 + len - 1) as f64;
        let expected: Vec<_> = x.iter().map(|x| x * factor).collect();
        assert_eq!(sums_of_multiples(&x, len, len - 1), expected);
    }
    assert_panics(&["the len is 100 but the index is 100"], || sums_of_multiples(&x, 100, 100));
}

#[derive(Offload)]
struct Workspace {
    pairs: Vec<(u32, f32)>,
    out: Vec<f32>,
}

#[offload]
impl Workspace {
    fn run(&mut self, lent: &mut [u32], square: &mut Vec<[u32; 2]>) -> u32 {
        let (mut fixed, mut single, mut total) = ([0u32; 3], 0u32, 0);
        #[offload(map(tofrom: self.out), private(self.pairs, lent, square, fixed, single))]
        #[offload(reduction(+: total))]
        for i in 0..self.out.len() {
            single = i as u32;
            fixed[i % 3] = single + 1;
            lent[lent.len() - 1] = fixed[i % 3] + 1;
            square[1][i % 2] = lent[lent.len() - 1] + 1;
            self.pairs[i % 2] = (square[1][i % 2], 0.5);
            self.out[i] = self.pairs[i % 2].0 as f32 + self.pairs[i % 2].1;
            total += single;
        }
        total
    }
}

fn scratch_of_every_kind() {
    let mut workspace = Workspace { pairs: vec![(0, 0.0); 2], out: vec![0.0; 20_000] };
    assert_eq!(workspace.run(&mut [0; 5], &mut vec![[0; 2]; 2]), 199_990_000);
    assert_eq!(workspace.out, (0..20_000).map(|i| i as f32 + 3.5).collect::<Vec<_>>());
}
