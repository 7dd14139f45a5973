//! `sort`, `sort_with` and `argsort`, which run where the keys are.

mod host;
mod order;
mod places;
mod radix;

use self::order::{Digit, spread_of, telling_digits};
use crate::data::number::Number;
use crate::data::shape::shape_of;
use crate::prelude::*;

/// The device that has the current cells, unless only the host has.
fn home<T: Offload>(cells: View<T>) -> Option<Device> {
    cells.device().filter(|device| !device.is_cpu())
}

impl<T: Number> View<'_, T> {
    /// The positions of the elements, in the order that [`sort`](ViewMut::sort) would give them. Equal
    /// ones keep their order. The result is where the elements are.
    ///
    /// ```
    /// use offload::prelude::*;
    ///
    /// assert_eq!(Array::from([0.5, -1.0, 0.5]).argsort().to_vec(), [1, 0, 2]);
    /// ```
    ///
    /// # Panics
    /// If there are more than 2³² elements, or a device has no room for its scratch.
    #[track_caller]
    pub fn argsort(&self) -> Array<u32> {
        assert!(self.len() <= 1 << 32, "`argsort` cannot number {} elements by `u32`", self.len());
        let Some(device) = home(*self) else { return host::argsort(self.as_slice()).into() };
        device.scope(|| match size_of::<T>() {
            ..=2 => order_by_halves::<T, u8>(*self),
            4 => order_by_halves::<T, u16>(*self),
            _ => order_by_halves::<T, u32>(*self),
        })
    }
}

impl<T: Number> ViewMut<'_, T> {
    /// Sorts the numbers where they are: on the device that has them, or else on the CPU's cores.
    /// Floats are ordered as by `total_cmp`, so a NaN goes to either end, by its sign.
    ///
    /// ```
    /// use offload::prelude::*;
    ///
    /// let mut a = Array::from([3, -1, 2, 0]);
    /// a.slice_mut(..3).sort();
    /// assert_eq!(a.to_vec(), [-1, 2, 3, 0]);
    /// ```
    ///
    /// # Panics
    /// If a device has no room for a second copy. The numbers are then as they were.
    #[track_caller]
    pub fn sort(&mut self) {
        match home(self.view()) {
            Some(device) => device.scope(|| radix::sort_keys(self.view_mut())),
            None => host::sort(self.as_mut_slice()),
        }
    }

    /// As [`sort`](Self::sort), and moves the cells of `values` as the numbers move. Equal numbers keep
    /// their order.
    ///
    /// ```
    /// use offload::prelude::*;
    ///
    /// let (mut keys, mut values) = (Array::from([2, 1, 2]), Array::from(['a', 'b', 'c']));
    /// keys.sort_with(values.view_mut());
    /// assert_eq!(values.to_vec(), ['b', 'a', 'c']);
    /// ```
    ///
    /// # Panics
    /// If the lengths differ, or a device has no room for its scratch. Both are then as they were.
    #[track_caller]
    pub fn sort_with<V: Offload + Copy>(&mut self, mut values: ViewMut<V>) {
        let (len, other) = (self.len(), values.len());
        assert!(len == other, "`sort_with` needs a value for each key, but has {other} for {len}");
        let Some(device) = home(self.view()).or(home(values.view())) else {
            return host::sort_pairs(self.as_mut_slice(), values.as_mut_slice());
        };
        device.scope(|| match shape_of::<V>().ty.scalar() {
            Some(_) => radix::sort_pairs(self.view_mut(), values),
            None if len <= 1 << 32 => by_positions::<T, u32, V>(self.view_mut(), values),
            None => by_positions::<T, u64, V>(self.view_mut(), values),
        });
    }

    /// See [`View::argsort`].
    #[track_caller]
    pub fn argsort(&self) -> Array<u32> {
        self.view().argsort()
    }
}

impl<T: Number> Array<T> {
    /// See [`ViewMut::sort`].
    #[track_caller]
    pub fn sort(&mut self) {
        self.view_mut().sort();
    }

    /// See [`ViewMut::sort_with`].
    #[track_caller]
    pub fn sort_with<V: Offload + Copy>(&mut self, values: ViewMut<V>) {
        self.view_mut().sort_with(values);
    }

    /// See [`View::argsort`].
    #[track_caller]
    pub fn argsort(&self) -> Array<u32> {
        self.view().argsort()
    }
}

/// Sorts the positions by the low half of their keys, and then by the high half. With half of each key
/// at a time, the scratch is as large as the keys and the result.
#[offload]
fn order_by_halves<K: Number, Half: Int>(keys: View<K>) -> Array<u32> {
    let (mut positions, mut sort_halves) = (numbered::<u32>(keys.len()), Array::zeros(keys.len()));
    for digits in telling_digits::<K>(spread_of(keys)).chunks(size_of::<Half>()) {
        let count = digits.len();
        let digits: [Digit; 4] = std::array::from_fn(|byte| digits[byte % count]);
        #[offload(map(from: sort_halves), nowait)]
        for i in 0..keys.len() {
            let (key, mut half) = (keys[positions[i] as usize], 0);
            for byte in 0..4 {
                half |= if byte < count { digits[byte].of(key) << (8 * byte) } else { 0 };
            }
            sort_halves[i] = Half::from_usize(half);
        }
        radix::sort_pairs(sort_halves.view_mut(), positions.view_mut());
    }
    positions
}

/// A cell that is more than a number moves once, after its position has gone through the passes.
#[offload]
fn by_positions<K: Number, P: Int, V: Offload + Copy>(keys: ViewMut<K>, mut values: ViewMut<V>) {
    let (unsorted, mut positions) = (copy_of(values.view()), numbered::<P>(values.len()));
    radix::sort_pairs(keys, positions.view_mut());
    #[offload(map(from: values))]
    for i in 0..values.len() {
        values[i] = unsorted[crate::__rt::Bits::of(positions[i]) as usize];
    }
}

/// On the current device.
#[offload]
fn copy_of<T: Offload + Copy>(cells: View<T>) -> Array<T> {
    let mut sort_scratch = Array::zeros(cells.len());
    #[offload(map(from: sort_scratch))]
    for i in 0..cells.len() {
        sort_scratch[i] = cells[i];
    }
    sort_scratch
}

#[offload]
fn numbered<T: Int>(len: usize) -> Array<T> {
    let mut sorted_positions = Array::zeros(len);
    #[offload(map(from: sorted_positions))]
    for i in 0..len {
        sorted_positions[i] = T::from_usize(i);
    }
    sorted_positions
}
