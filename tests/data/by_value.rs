//! A large value that is passed by value is read where it is, unless the copy could differ from it.

use offload::prelude::*;
use offload_tests::{on_copying_devices, on_every_device};

on_copying_devices!(no_thread_copies_a_table, no_call_copies_a_table);
on_every_device!(a_copy_keeps_its_own_value, a_tested_field_of_a_copy_is_proved);

const N: usize = 4000;

#[derive(Clone, Copy, Offload)]
struct Table {
    shift: usize,
    cells: [u32; N],
}

impl Table {
    fn new(shift: usize) -> Table {
        Table { shift, cells: std::array::from_fn(|i| (i + shift) as u32) }
    }
}

#[derive(Clone, Copy, Offload)]
struct Cursor {
    table: Table,
    position: usize,
}

const ONES: [u32; N] = [1; N];

#[offload]
fn entry(table: Table, i: usize) -> u32 {
    table.cells[(i + table.shift) % N]
}

#[offload]
fn advance(mut cursor: Cursor) -> u32 {
    let before = entry(cursor.table, cursor.position);
    cursor.position += 1;
    before + entry(cursor.table, cursor.position)
}

#[offload]
fn in_every_way(table: Table, tables: &[Table], i: usize) -> u32 {
    let (copy, mut ones, chosen) = (table, ONES, tables[i % 2]);
    let moved = move |k: usize| copy.cells[k];
    let borrowed = &mut ones;
    let total: u32 = table.cells.into_iter().take(i + 1).sum();
    moved(i) + borrowed[i] + entry(chosen, i) + advance(Cursor { table, position: i }) + total
}

#[offload]
fn no_thread_copies_a_table() {
    let (table, tables, mut out) = (Table::new(1), vec![Table::new(2), Table::new(3)], vec![0; 4]);
    let sources = offload::tools::dump(|| {
        #[offload(map(from: out))]
        for i in 0..4 {
            out[i] = in_every_way(table, &tables, i);
        }
    });
    assert_eq!(out, Vec::from_iter((0..4).map(|i| in_every_way(table, &tables, i))));
    assert_has_no_copy(&sources[0]);
}

fn assert_has_no_copy(source: &str) {
    // The printer tells `emu` how large each thread's variables are.
    let (_, entry) = source.rsplit_once("EMULATED_ENTRY(").expect("the kernel");
    let own_bytes: usize = entry.split(", ").nth(2).expect("a size").parse().expect("a number");
    assert!(own_bytes < size_of::<Table>(), "{own_bytes}");
}

#[offload]
fn leaf(table: Table, x: f32) -> f32 {
    table.cells[x as usize % N] as f32 * 0.5
}

macro_rules! tree {
    ($callee:ident) => {};
    ($callee:ident $caller:ident $($rest:ident)*) => {
        #[offload]
        fn $caller(table: Table, x: f32) -> f32 {
            $callee(table, $callee(table, x) + 3.0)
        }
        tree!($caller $($rest)*);
    };
}
tree!(leaf f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 root);

/// So large a tree of functions is not inlined.
#[offload]
fn no_call_copies_a_table() {
    let (table, mut out) = (Table::new(1), vec![0.0; 2]);
    let sources = offload::tools::dump(|| {
        #[offload(map(from: out))]
        for i in 0..2 {
            out[i] = root(table, i as f32);
        }
    });
    assert_eq!(out, [root(table, 0.0), root(table, 1.0)]);
    assert!(sources[0].contains("CALLED f32"));
    assert_has_no_copy(&sources[0]);
}

#[offload]
fn a_copy_keeps_its_own_value() {
    let (table, mut tables, mut out) = (Table::new(0), vec![Table::new(5); 2], vec![0; 2]);
    #[offload(map(tofrom: tables), map(from: out))]
    for i in 0..2 {
        let (before, mut own) = (tables[i], table);
        tables[i].cells[i] = 0;
        own.cells[i] += 100;
        out[i] = before.cells[i] + own.cells[i] + table.cells[i];
    }
    assert_eq!(out, [105, 108]);
    let (mut a, mut b, mut seen) = (vec![Table::new(1)], vec![Table::new(2)], 0);
    #[offload(target, map(tofrom: a, b, seen))]
    {
        let before = a[0];
        std::mem::swap(&mut a, &mut b);
        seen = 10 * before.cells[0] + a[0].cells[0];
    }
    assert_eq!(seen, 12);
    #[offload(map(from: out))]
    for i in 0..2 {
        let (last, mut k) = (0, i);
        let found;
        loop {
            if k > last {
                found = tables[k - 1];
                break;
            }
            k += 1;
        }
        out[i] = found.cells[1];
    }
    assert_eq!(out, [6, 6]);
}

#[offload]
fn a_tested_field_of_a_copy_is_proved() {
    let (tables, mut out) = (vec![Table::new(1), Table::new(0), Table::new(2)], vec![9; 6]);
    #[offload(map(tofrom: out))]
    for i in 0..3 {
        let table = tables[i];
        if table.shift < 2 {
            out[2 * i + table.shift] = table.cells[i];
        }
    }
    assert_eq!(out, [9, 1, 1, 9, 9, 9]);
}
