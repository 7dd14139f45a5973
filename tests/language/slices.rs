//! The methods of slices and arrays.

use offload::prelude::*;

use crate::digits;

agree_with_native!(parts, sorting_and_searching, rearranging, as_arrays);

#[offload]
fn parts(seed: u32) -> [Option<i32>; 5] {
    let (a, n) = (digits::<6>(seed), seed as usize % 8);
    let some = &a[..n.min(6)];
    [
        a.get(2..n).map(|part| part.iter().sum()),
        a.get(n..).and_then(|part| part.first().copied()),
        a.get(..=n).map(|part| part[n]),
        some.split_first().map(|(first, rest)| first + rest.len() as i32),
        some.split_last().filter(|(_, rest)| a.starts_with(rest)).map(|(last, _)| *last),
    ]
}

#[offload]
fn sorting_and_searching(seed: u32) -> ([i32; 7], [f32; 7], [i32; 7], usize, bool) {
    let mut a = digits::<7>(seed);
    let (mut real, mut by_size) = (a.map(|x| x as f32 / 3.0), a);
    a.sort_unstable();
    real.sort_by(|x, y| y.total_cmp(x));
    by_size.sort_by_key(|x| x.abs());
    (
        a,
        real,
        by_size,
        a.partition_point(|&x| x < 2),
        a.binary_search(&4).is_ok() && by_size.contains(&-1),
    )
}

#[offload]
fn rearranging(seed: u32) -> ([i32; 8], bool) {
    let mut a = digits::<8>(seed);
    a.rotate_left(seed as usize % 9);
    let (low, high) = a.split_at_mut(3);
    low.reverse();
    high[..3].copy_from_slice(low);
    if let Some(tail) = a.get_mut(6 + seed as usize % 4..) {
        tail.fill(9);
    }
    (a, a[..2] < a[6..] || a[..3].is_sorted())
}

#[offload]
fn as_arrays(seed: u32) -> ([i32; 3], bool, Option<u8>) {
    let a = digits::<6>(seed);
    let middle: [i32; 3] = a[2..5].try_into().unwrap();
    (middle, <[i32; 2]>::try_from(&a[..seed as usize % 4]).is_ok(), (a[0] * 60).try_into().ok())
}
