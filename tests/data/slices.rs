//! `slice` and `slice_mut`.

use offload::prelude::*;
use offload_tests::{assert_panics, on_copying_devices, on_every_device};

use crate::{add, assert_moves, sum};

on_every_device!(
    a_part_stays_on_the_device,
    overwriting_a_part_keeps_the_rest,
    rows_of_a_matrix,
    parts_of_plain_slices_and_empty_parts,
    a_part_is_not_all_scratch,
);
on_copying_devices!(only_the_part_is_read_and_written);

fn counting(len: usize) -> Array<i32> {
    Array::from_fn(len, |i| i as i32)
}

fn a_part_stays_on_the_device() {
    let mut cells = counting(8);
    assert_moves(32, 0, || {
        add(cells.slice_mut(2..5), 10);
        add(cells.slice_mut(3..).slice_mut(1..=2), 100);
        assert_eq!((sum(cells.slice(..3)), sum(cells.view().slice(5..))), (13, 118));
    });
    assert_moves(0, 32, || assert_eq!(cells.slice(4..)[0], 114));
    cells.slice_mut(6..)[1] = -1;
    assert_eq!((sum(cells.view()), cells.as_slice()), (250, &[0, 1, 12, 13, 114, 105, 6, -1][..]));
}

#[offload]
fn set(mut cells: ViewMut<i32>, value: i32) {
    #[offload(map(from: cells))]
    for i in 0..cells.len() {
        cells[i] = value;
    }
}

fn overwriting_a_part_keeps_the_rest() {
    let writes: [fn(ViewMut<i32>); 5] = [
        |part| set(part, 9),
        |mut part| part.fill(9),
        |mut part| part.write(0, &[9; 3]),
        |mut part| part.copy_from(&[9; 3]),
        |mut part| {
            let mut source = Array::from(vec![0, 0, 8, 8, 8]);
            add(source.view_mut(), 1);
            part.copy_from(source.slice(2..));
        },
    ];
    type Start = fn() -> Array<i32>;
    let starts: [(Start, [i32; 3]); 3] = [
        (|| counting(6), [0, 4, 5]),
        (|| Array::zeros(6), [0; 3]),
        (
            || {
                let mut cells = counting(6);
                add(cells.view_mut(), 1);
                cells
            },
            [1, 5, 6],
        ),
    ];
    for write in writes {
        for (start, [first, fifth, last]) in starts {
            let mut cells = start();
            write(cells.slice_mut(1..4));
            assert_eq!(sum(cells.view()), first + 27 + fifth + last);
            assert_eq!(cells.as_slice(), [first, 9, 9, 9, fifth, last]);
        }
    }
}

fn only_the_part_is_read_and_written() {
    let mut cells = counting(100);
    add(cells.view_mut(), 1);
    assert_moves(0, 8, || assert_eq!(cells.slice(10..12).to_vec(), [11, 12]));
    assert_moves(0, 4, || assert_eq!(cells.slice(10..20).read(3..4), [14]));
    assert_moves(4, 0, || cells.slice_mut(50..).write(1, &[0]));
    assert_eq!(cells.read(50..53), [51, 0, 53]);
}

#[offload]
fn rows_of_a_matrix() {
    // A cell of this type has another size on a device.
    let mut matrix =
        Array::from_fn([4, 3], |[row, column]| char::from_digit((row + column) as u32, 10));
    let mut middle = matrix.slice_mut(1..3);
    assert_eq!(middle.shape(), [2, 3]);
    #[offload(collapse(2), map(tofrom: middle))]
    for row in 0..2 {
        for column in 1..3 {
            middle[[row, column]] = None;
        }
    }
    assert_eq!(String::from_iter(matrix.iter().map(|cell| cell.unwrap_or('-'))), "0121--2--345");
}

#[offload]
fn parts_of_plain_slices_and_empty_parts() {
    let (mut plain, mut cells) = (vec![1; 5], counting(5));
    assert_moves(8, 8, || add(plain.view_mut().slice_mut(1..3), 1));
    add(cells.slice_mut(5..), 1);
    cells.slice_mut(2..2).fill(7);
    assert_eq!((plain, sum(cells.view())), (vec![1, 2, 2, 1, 1], 10));
    assert_panics(&["range end index 6", "length 5"], || cells.slice(..6).len());
    let part = cells.slice(1..3);
    assert_panics(&["the len is 2 but the index is 2"], || {
        let mut total = 0;
        #[offload(reduction(+: total))]
        for i in 0..3 {
            total += part[i];
        }
        total
    });
}

#[offload]
fn a_part_is_not_all_scratch() {
    let mut cells = counting(6);
    let mut scratch = cells.slice_mut(..2);
    #[offload(data, map(alloc: scratch))]
    set(scratch.view_mut(), 1);
    assert_eq!(cells[2..], [2, 3, 4, 5]);
}
