//! `#[derive(Offload)]`, sections, and what one loop copies.

use offload::prelude::*;
use offload_tests::{assert_panics, on_copying_devices, on_every_device};

use crate::assert_moves;

on_every_device!(
    nested_buffers_both_come_back,
    every_holder_is_followed,
    enums_hold_buffers,
    padded_and_reordered_elements,
    ragged_rows_of_structs,
    unwritten_cells_keep_their_values,
    a_full_overwrite_is_not_uploaded,
    sections_move_only_their_cells,
    a_section_of_a_fixed_array_of_rows,
    presence_never_hangs_on_an_address,
    overlapping_reads,
    an_in_place_mean_is_refused,
    a_skipped_field_is_refused,
    a_read_only_field_is_refused,
    a_type_that_contains_itself_is_refused,
    generics_of_every_form,
);
on_copying_devices!(many_rows_travel_in_few_copies);

#[derive(Offload)]
struct Inner<T>(Vec<T>);

#[derive(Offload)]
struct Outer<T> {
    own: Vec<T>,
    inner: Inner<T>,
    untouched: Vec<u64>,
}

#[offload]
fn nested_buffers_both_come_back() {
    let mut outer = Outer { own: vec![0; 4], inner: Inner(vec![0; 4]), untouched: vec![0; 99] };
    assert_moves(32, 32, || {
        #[offload(map(tofrom: outer))]
        for i in 0..4 {
            outer.own[i] += 2;
            outer.inner.0[i] += 3;
        }
    });
    assert_eq!((outer.own, outer.inner.0), (vec![2; 4], vec![3; 4]));
}

#[derive(Offload)]
struct Holders<'a, T, const N: usize> {
    boxed: Box<Inner<T>>,
    slice: Box<[T]>,
    borrowed: &'a [T],
    lent: &'a mut [T],
    fixed: [Vec<T>; N],
    pair: (u8, Vec<T>),
    some: Option<Vec<T>>,
    none: Option<Box<Inner<T>>>,
    array: Array<T>,
    boxes: Vec<Box<(T, u8)>>,
    deep: Vec<Vec<Vec<T>>>,
}

#[offload]
fn every_holder_is_followed() {
    let (mut lent, row) = (vec![0; 2], |value: i64| vec![value, 2 * value]);
    let mut all = Holders {
        boxed: Box::new(Inner(row(1))),
        slice: row(2).into(),
        borrowed: &row(4),
        lent: &mut lent,
        fixed: [row(0), row(8)],
        pair: (0, row(16)),
        some: Some(row(32)),
        none: None,
        array: row(64).into(),
        boxes: vec![Box::new((128, 0)), Box::new((256, 0))],
        deep: vec![vec![], vec![vec![], row(256)]],
    };
    #[offload(map(tofrom: all))]
    for i in 0..2 {
        let mut total = all.boxed.0[i] + all.slice[i] + all.borrowed[i] + all.fixed[1][i];
        total += all.pair.1[i] + all.array[i] + all.boxes[i].0 + all.deep[1][1][i];
        if let Some(some) = &all.some {
            total += some[i];
        }
        if let Some(none) = &all.none {
            total += none.0[i];
        }
        all.lent[i] = total;
        all.boxed.0[i] = -1;
        all.boxes[i].1 = 9;
        all.deep[1][1][i] = -2;
    }
    assert_eq!((all.boxed.0, all.boxes[1].1, &all.deep[1][1]), (vec![-1; 2], 9, &vec![-2; 2]));
    assert_eq!(lent, row(511));
}

#[derive(Offload)]
enum Profile<T> {
    Flat(T),
    Table { scale: T, values: Vec<T> },
    Off,
}

#[offload]
fn enums_hold_buffers() {
    let table = |scale, len| Profile::Table { scale, values: vec![1.0f32; len] };
    let profiles =
        vec![table(2.0, 3), Profile::Off, Profile::Flat(5.0), table(1.0, 0), table(4.0, 2)];
    let mut totals = vec![-1.0; 5];
    #[offload]
    for (total, profile) in totals.iter_mut().zip(&profiles) {
        *total = match profile {
            Profile::Flat(value) => *value,
            Profile::Table { scale, values } => scale * values.iter().sum::<f32>(),
            Profile::Off => 0.0,
        };
    }
    assert_eq!(totals, [6.0, 0.0, 5.0, 0.0, 8.0]);
}

#[derive(Clone, Copy, Debug, PartialEq, Offload)]
struct Padded {
    flag: bool,
    mass: f64,
    kind: u16,
    at: [f32; 3],
}

#[derive(Clone, Debug, PartialEq, Offload)]
struct Labelled {
    #[offload(skip)]
    label: String,
    tag: Option<(u8, u32)>,
}

#[offload]
fn padded_and_reordered_elements() {
    let padded = |flag, mass| Padded { flag, mass, kind: 3, at: [1.0, 2.0, 3.0] };
    let mut plain = vec![padded(false, 1.0); 100];
    let mut labelled = vec![Labelled { label: "kept".into(), tag: None }; 100];
    let copies = Device::current().stats().copies;
    #[offload(map(tofrom: plain, labelled))]
    for i in 0..100 {
        plain[i].flag = true;
        plain[i].mass += plain[i].at[2] as f64;
        labelled[i].tag = Some((1, plain[i].kind as u32));
    }
    assert!(Device::current().stats().copies - copies <= 4, "one copy each way for each Vec");
    assert_eq!(plain, [padded(true, 4.0); 100]);
    assert_eq!(labelled, vec![Labelled { label: "kept".into(), tag: Some((1, 3)) }; 100]);
}

#[derive(Offload)]
struct Node {
    weights: Vec<u32>,
    total: u32,
}

#[offload]
fn ragged_rows_of_structs() {
    let mut nodes: Vec<_> = (0..50).map(|i| Node { weights: vec![2; i % 7], total: 1 }).collect();
    #[offload]
    for node in &mut nodes {
        for weight in node.weights.iter_mut() {
            node.total += *weight;
            *weight = 5;
        }
    }
    for (i, node) in nodes.iter().enumerate() {
        assert_eq!((&node.weights, node.total), (&vec![5; i % 7], 1 + 2 * (i as u32 % 7)));
    }
}

#[offload]
fn many_rows_travel_in_few_copies() {
    let mut rows: Vec<Vec<u32>> = (0..10_000).map(|i| vec![1; i % 5]).collect();
    assert_moves(10_000 * 16 + 20_000 * 4, 20_000 * 4, || {
        #[offload(map(tofrom: rows))]
        for i in 0..rows.len() {
            for j in 0..rows[i].len() {
                rows[i][j] += i as u32;
            }
        }
    });
    assert_eq!(Device::current().stats().copies, 3);
    assert!(rows.iter().enumerate().all(|(i, row)| *row == vec![1 + i as u32; i % 5]));
}

#[offload]
fn unwritten_cells_keep_their_values() {
    let (mut fixed, mut heap) = ([7; 4], vec![7; 4]);
    #[offload(map(from: fixed, heap))]
    for i in 1..3 {
        fixed[i] = 1;
        heap[i] = 1;
    }
    assert_eq!((fixed, heap), ([7, 1, 1, 7], vec![7, 1, 1, 7]));
}

#[offload]
fn a_full_overwrite_is_not_uploaded() {
    let (source, mut target) = (vec![3u8; 100], vec![0u64; 100]);
    assert_moves(100, 800, || {
        #[offload(map(from: target))]
        for i in 0..100 {
            target[i] = source[i] as u64;
        }
    });
    assert_eq!(target, [3; 100]);
}

#[offload]
fn copy_section(from: &[i32], to: &mut [i32], shift: usize) {
    #[offload(map(to: from[10..20]), map(tofrom: to[10..=19]))]
    for i in 10..20 {
        to[i] = from[i + shift] + from.len() as i32;
    }
}

fn sections_move_only_their_cells() {
    let (from, mut to) = (Vec::from_iter(0..100), vec![0; 100]);
    assert_moves(80, 40, || copy_section(&from, &mut to, 0));
    assert_eq!((to[9], to[10], to[19], to[20]), (0, 110, 119, 0));
    assert_panics(&["index 20", "from[10..20]"], || copy_section(&from, &mut to, 1));
}

#[offload]
fn a_section_of_a_fixed_array_of_rows() {
    let (rows, mut total) = ([vec![1; 5], vec![2; 5], vec![3; 5]], 0);
    #[offload(map(to: rows[1..3]), reduction(+: total))]
    for i in 0..5 {
        total += rows[1][i] + rows[2][i];
    }
    assert_eq!(total, 25);
}

fn presence_never_hangs_on_an_address() {
    let ones = vec![1; 10];
    assert_eq!(crate::sum(ones.view()), 10);
    drop(ones);
    let twos = Box::new([2; 5]);
    assert_eq!(crate::sum(twos.view()), 10);
    let mut reused = Array::from(vec![1; 10]);
    assert_eq!(crate::sum(reused.view()), 10);
    let mut same_memory = reused.into_vec();
    same_memory.fill(3);
    reused = same_memory.into();
    assert_eq!(crate::sum(reused.view()), 30);
}

#[offload]
fn overlapping_reads() {
    let all = Vec::from_iter(0..10);
    let (low, high, mut total) = (&all[..6], &all[4..], 0);
    #[offload(reduction(+: total))]
    for i in 0..6 {
        total += 100 * low[i] + 10 * high[i] + all[i];
    }
    assert_eq!(total, 1500 + 390 + 15);
}

#[offload]
fn an_in_place_mean_is_refused() {
    let (mut cells, mut means) = (vec![0, 0, 3, 0, 0], vec![0; 5]);
    assert_panics(&["`cells`"], || {
        #[offload(map(tofrom: cells))]
        for i in 1..4 {
            cells[i] = (cells[i - 1] + cells[i] + cells[i + 1]) / 3;
        }
    });
    #[offload(map(from: means))]
    for i in 1..4 {
        means[i] = (cells[i - 1] + cells[i] + cells[i + 1]) / 3;
    }
    assert_eq!(means, [0, 1, 1, 1, 0]);
}

#[derive(Offload)]
struct Marked {
    #[offload(map(to))]
    labels: Vec<u8>,
    #[offload(skip)]
    secret: u8,
}

#[offload]
impl Marked {
    fn secret(&self) -> u8 {
        self.secret
    }
}

#[offload]
fn a_skipped_field_is_refused() {
    let (marked, mut total) = (Marked { labels: vec![0; 3], secret: 1 }, 0);
    assert_panics(&["`secret`", "skip"], || {
        #[offload(reduction(+: total))]
        for _ in 0..3 {
            total += marked.secret();
        }
    });
}

#[offload]
fn a_read_only_field_is_refused() {
    let mut marked = [Marked { labels: vec![0; 3], secret: 1 }];
    assert_panics(&["`labels`", "map(to)"], || {
        #[offload(map(tofrom: marked))]
        for i in 0..3 {
            marked[0].labels[i] = 1;
        }
    });
}

#[derive(Offload)]
struct Tree {
    value: u32,
    children: Vec<Tree>,
}

#[offload]
fn a_type_that_contains_itself_is_refused() {
    let (tree, mut total) = (Tree { value: 1, children: Vec::new() }, 0);
    assert_panics(&["Tree", "contains itself"], || {
        #[offload(reduction(+: total))]
        for i in 0..tree.children.len() {
            total += tree.children[i].value;
        }
    });
}

trait Precision {
    type Float: Real;
}

struct Double;

impl Precision for Double {
    type Float = f64;
}

#[derive(Offload)]
struct Nothing;

#[derive(Clone, Copy, Offload)]
#[repr(align(64))]
struct Aligned(u8);

#[derive(Offload)]
struct Generic<'a, P, Note = String>
where
    P: Precision,
{
    r#type: Vec<P::Float>,
    shared: &'a Inner<u8>,
    marker: std::marker::PhantomData<Note>,
    empty: Vec<Nothing>,
    aligned: Vec<Option<Aligned>>,
    #[offload(skip)]
    note: Note,
}

#[offload]
fn generics_of_every_form() {
    let mut all = Generic::<Double> {
        r#type: vec![0.5; 2],
        shared: &Inner(vec![1, 2]),
        marker: std::marker::PhantomData,
        empty: vec![Nothing, Nothing, Nothing],
        aligned: vec![None; 2],
        note: "host".into(),
    };
    #[offload(map(tofrom: all))]
    for i in 0..2 {
        all.r#type[i] += (all.shared.0[i] as usize * all.empty.len()) as f64;
        all.aligned[i] = Some(Aligned(all.shared.0[i]));
    }
    assert_eq!((all.r#type, all.aligned[1].unwrap().0, &*all.note), (vec![3.5, 6.5], 2, "host"));
}
