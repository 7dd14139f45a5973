//! Types and impls as ordinary programs have them.

use std::sync::Arc;

use offload::prelude::*;
use offload::random::Stream;
use offload_tests::{assert_panics, on_every_device};

agree_with_native!(
    a_trait_method_returns_an_iterator,
    a_stream_has_the_same_bits,
    any_type_unwraps_to_its_default,
);
on_every_device!(
    an_arc_is_read,
    an_arc_is_not_cloned,
    a_constructor_that_allocates_is_the_hosts,
    a_trait_method_that_collects_is_the_hosts,
);

#[offload]
trait Stencil: Offload {
    fn offsets(&self) -> impl Iterator<Item = i32>;

    fn squares(&self) -> impl Iterator<Item = i32> {
        self.offsets().map(|offset| offset * offset)
    }
}

#[derive(Offload)]
struct Line(i32);

#[offload]
impl Stencil for Line {
    fn offsets(&self) -> impl Iterator<Item = i32> {
        -self.0..self.0 + 1
    }
}

#[offload]
fn spread(stencil: &impl Stencil) -> i32 {
    stencil.squares().sum()
}

#[offload]
fn a_trait_method_returns_an_iterator(seed: u32) -> (i32, Option<i32>) {
    (spread(&Line(seed as i32)), Line(seed as i32).offsets().next())
}

#[derive(Offload)]
struct Listed;

#[offload]
impl Stencil for Listed {
    fn offsets(&self) -> impl Iterator<Item = i32> {
        (1..4).rev().collect::<Vec<_>>().into_iter()
    }
}

fn a_trait_method_that_collects_is_the_hosts() {
    refused!(in_a_loop, ["`offsets` is a host function"], |i| spread(&Listed) as u32 + i);
    assert_eq!(spread(&Listed), 14);
    in_a_loop();
}

#[derive(Offload)]
struct Model {
    table: Arc<Vec<u32>>,
    weights: Arc<[u32]>,
    line: Arc<Line>,
}

#[offload]
fn an_arc_is_read() {
    let table = Arc::new(vec![1, 2, 3]);
    let model = Model { table: table.clone(), weights: [10, 20].into(), line: Arc::new(Line(1)) };
    let (mut sum, mut out) = (0, vec![0; 3]);
    #[offload(reduction(+: sum), map(from: out))]
    for i in 0..table.len() {
        sum += model.table[i] + model.weights.iter().sum::<u32>() + model.line.0 as u32;
        out[i] = table[i] as i32 + model.line.squares().sum::<i32>();
    }
    assert_eq!((sum, out, Arc::strong_count(&table)), (99, vec![3, 4, 5], 2));
}

#[offload]
fn an_arc_is_not_cloned() {
    let (table, mut sum) = (Arc::new([1u32; 2]), 0);
    assert_panics(&["cannot clone"], || {
        #[offload(reduction(+: sum))]
        for i in 0..2 {
            sum += table.clone()[i];
        }
    });
}

struct Field {
    cells: Vec<f32>,
}

#[offload]
impl Field {
    fn new(n: usize) -> Field {
        Field { cells: vec![1.0; n] }
    }

    fn small() -> Self {
        Self::new(2)
    }

    fn listed(&self) -> String {
        format!("{:?}", self.cells)
    }

    fn double(&mut self) {
        #[offload]
        for cell in self.cells.iter_mut() {
            *cell *= 2.0;
        }
    }
}

fn a_constructor_that_allocates_is_the_hosts() {
    let mut field = Field::small();
    field.double();
    assert_eq!(field.listed(), "[2.0, 2.0]");
}

#[derive(Clone, Copy, PartialEq, Debug, Offload)]
struct Gain(f32, [u8; 2]);

impl Default for Gain {
    fn default() -> Gain {
        Gain(1.0, [3, 4])
    }
}

#[offload]
fn any_type_unwraps_to_its_default(seed: u32) -> (Gain, (u32, bool), u8) {
    let gain = seed.is_multiple_of(2).then_some(Gain(seed as f32, [0; 2]));
    let pair = seed.checked_sub(3).map(|less| (less, true));
    (
        gain.unwrap_or_default(),
        pair.unwrap_or_default(),
        u8::try_from(seed * 99).unwrap_or_default(),
    )
}

#[offload]
fn a_stream_has_the_same_bits(seed: u32) -> ([u64; 3], [f32; 2], [f64; 2], u8) {
    let mut stream = Stream::new(7, seed.into());
    let words = [stream.next_u32().into(), stream.next_u64(), stream.below(u64::MAX / 3)];
    let singles = [stream.uniform(), stream.normal()];
    (words, singles, [stream.uniform(), stream.normal()], stream.below(6))
}

#[test]
fn a_stream_has_the_right_moments() {
    const DRAWS: u64 = 40_000;
    let mean = |draw: fn(&mut Stream) -> f64| {
        (0..DRAWS).map(|index| draw(&mut Stream::new(1, index))).sum::<f64>() / DRAWS as f64
    };
    // Each bound is four standard errors.
    assert!((mean(|stream| stream.uniform::<f32>().into()) - 0.5).abs() < 0.0058);
    assert!(mean(|stream| stream.normal()).abs() < 0.02);
    assert!((mean(|stream| stream.normal::<f64>().powi(2)) - 1.0).abs() < 0.029);
    assert!((mean(|stream| stream.below(5u8).into()) - 2.0).abs() < 0.029);
    assert_eq!(Stream::new(1, 2).below(1), 0);
}
