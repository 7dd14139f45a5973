//! Sorting on the CPU's cores.

use rayon::prelude::*;

use super::order::rank;
use crate::data::number::Number;

pub fn sort<T: Number>(keys: &mut [T]) {
    keys.par_sort_unstable_by_key(|&key| rank(key));
}

/// Each key with its position, in order. The positions settle ties, which keeps the sort stable.
fn sorted_with_positions<T: Number, P: Ord + Copy + Send>(
    keys: &[T],
    position: fn(usize) -> P,
) -> Vec<(T, P)> {
    let pairs = keys.par_iter().enumerate().map(|(index, &key)| (key, position(index)));
    let mut pairs: Vec<_> = pairs.collect();
    pairs.par_sort_unstable_by_key(|&(key, position)| (rank(key), position));
    pairs
}

pub fn argsort<T: Number>(keys: &[T]) -> Vec<u32> {
    let pairs = sorted_with_positions(keys, |index| index as u32);
    pairs.into_par_iter().map(|(_, position)| position).collect()
}

pub fn sort_pairs<T: Number, V: Copy>(keys: &mut [T], values: &mut [V]) {
    match u32::try_from(keys.len()) {
        Ok(_) => by_positions(keys, values, |index| index as u32, |position| position as usize),
        Err(_) => by_positions(keys, values, |index| index, |position| position),
    }
}

fn by_positions<T: Number, V: Copy, P: Ord + Copy + Send>(
    keys: &mut [T],
    values: &mut [V],
    position: fn(usize) -> P,
    index: impl Fn(P) -> usize,
) {
    let (pairs, unsorted) = (sorted_with_positions(keys, position), values.to_vec());
    for ((key, value), (own, position)) in keys.iter_mut().zip(values).zip(pairs) {
        (*key, *value) = (own, unsorted[index(position)]);
    }
}
