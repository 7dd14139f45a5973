//! `sort`, `sort_with` and `argsort`, against the sorts of `std`.

use std::cmp::Ordering;

use offload::prelude::*;
use offload_tests::{assert_panics, bytes_moved, on_copying_devices, on_every_device};

on_every_device!(
    integers_are_sorted,
    floats_are_sorted_by_total_cmp,
    values_follow_their_keys_in_order,
    argsort_orders_keys_of_every_width,
    a_part_is_sorted_and_the_rest_stays,
);
on_copying_devices!(a_sort_moves_nothing_and_survives_a_lack_of_memory);

/// Around the ends of a tile of this length, and on a GPU enough for strips of several tiles.
fn lengths(tile: usize) -> Vec<usize> {
    let is_gpu = Device::current().to_string().starts_with("cuda");
    vec![0, 1, 2, tile - 1, tile, if is_gpu { 4200 * tile + 7 } else { 2 * tile + 1 }]
}

fn words(len: usize) -> impl Iterator<Item = u64> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(move |_| random.u64(..))
}

fn on_device<T: Offload + Clone>(cells: &[T]) -> Array<T> {
    let array = Array::from(cells.to_vec());
    array.update_device();
    array
}

macro_rules! assert_sorts {
    ($keys:expr, $order:expr) => {{
        let mut keys = Vec::from_iter($keys);
        let mut array = on_device(&keys);
        array.sort();
        keys.sort_unstable_by($order);
        let is_same = array.iter().zip(&keys).all(|(a, b)| $order(a, b) == Ordering::Equal);
        assert!(is_same, "{} keys of `{}` differ", keys.len(), stringify!($keys));
    }};
}

fn integers_are_sorted() {
    for len in lengths(3840) {
        assert_sorts!(words(len).map(|word| word as u32), u32::cmp);
    }
    // Some bytes need no pass, so that there are none, one or three.
    for mask in [0, 0xff00, 0x0f00_ffff] {
        assert_sorts!(words(5000).map(|word| word as u32 & mask | 0x8000_0000), u32::cmp);
    }
    assert_sorts!(words(4001).map(|word| word as i8), i8::cmp);
    assert_sorts!(
        words(2817).map(|word| word as i64 >> (word % 64)).chain([i64::MAX, i64::MIN]),
        i64::cmp
    );
}

fn floats_are_sorted_by_total_cmp() {
    let special = [
        0.0,
        -0.0,
        f32::NAN,
        -f32::NAN,
        f32::INFINITY,
        f32::from_bits(!0 >> 1),
        f32::from_bits(!0),
    ];
    assert_sorts!(
        words(4000).map(|word| f32::from_bits(word as u32)).chain(special),
        f32::total_cmp
    );
    assert_sorts!(words(300).map(|word| (word % 5) as f32 - 2.0), f32::total_cmp);
    assert_sorts!(words(300).map(|word| -1.0 - (word % 5) as f32), f32::total_cmp);
}

#[derive(Clone, Copy, PartialEq, Debug, Offload)]
struct Particle {
    place: [f64; 3],
    parent: Option<u32>,
}

fn values_follow_their_keys_in_order() {
    for len in lengths(3840) {
        let keys = Vec::from_iter(words(len).map(|word| (word % 700) as i32 - 300));
        let mut order = Vec::from_iter(0..len as u32);
        order.sort_by_key(|&position| keys[position as usize]);
        let mut array = on_device(&keys);
        assert!(array.argsort().as_slice() == order && array.as_slice() == keys);
        let particle = |&id: &u32| Particle { place: [id.into(); 3], parent: id.checked_sub(9) };
        let mut particles = Array::from_fn(len, |id| particle(&(id as u32)));
        array.sort_with(particles.view_mut());
        assert!(
            array.iter().is_sorted() && particles.iter().copied().eq(order.iter().map(particle))
        );
    }
    let mut pairs = Vec::from_iter(words(2900).map(|word| ((word % 9) as f64 - 4.5, word)));
    let (keys, mut values): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let mut keys = on_device(&keys);
    keys.sort_with(values.view_mut());
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    assert!(keys.iter().copied().zip(values).eq(pairs));
    assert_panics(&["a value for each key", "2 for 2900"], || keys.sort_with([0u64; 2].view_mut()));
}

fn argsort_orders_keys_of_every_width() {
    macro_rules! assert_orders {
        ($key:expr, $order:expr) => {
            let keys = Vec::from_iter(words(3000).map($key));
            let mut order = Vec::from_iter(0..keys.len() as u32);
            order.sort_by(|&a, &b| $order(&keys[a as usize], &keys[b as usize]));
            assert!(on_device(&keys).argsort().as_slice() == order, "{}", stringify!($key));
        };
    }
    assert_orders!(|word| word as i16, i16::cmp);
    assert_orders!(|word| word as i32 & 0x0f00_0f0f, i32::cmp);
    assert_orders!(|word| f64::from_bits(word & 0xfff0_0000_0001_0001), f64::total_cmp);
}

#[offload]
fn a_part_is_sorted_and_the_rest_stays() {
    let mut array = on_device(&[9u32, 8, 7, 6, 5]);
    array.slice_mut(1..4).sort();
    assert_eq!(array.to_vec(), [9, 6, 7, 8, 5]);
    let mut plain = vec![0u32; 4];
    #[offload(data, map(tofrom: plain))]
    {
        #[offload(map(from: plain))]
        for i in 0..4 {
            plain[i] = 1000 - 300 * i as u32;
        }
        plain.view_mut().sort();
    }
    assert_eq!(plain, [100, 400, 700, 1000]);
}

fn a_sort_moves_nothing_and_survives_a_lack_of_memory() {
    let keys = Vec::from_iter(words(20_000).map(|word| word as u32));
    let mut array = on_device(&keys);
    assert_eq!(bytes_moved(|| array.sort()), (0, 0));
    // Each takes about as much again as the keys and the values, or the keys and the result.
    type Sort = fn(&mut Array<u32>, &mut Array<u32>);
    let sorts: [(usize, Sort); 3] = [
        (1, |keys, _| keys.sort()),
        (2, |keys, values| keys.sort_with(values.view_mut())),
        (3, |keys, _| drop(keys.argsort())),
    ];
    let values = Vec::from_iter(0..20_000);
    for (copies, sort) in sorts {
        let within = |tenths: usize, work: &dyn Fn(&mut Array<u32>, &mut Array<u32>)| {
            let device = Device::current().with_memory_limit((20 + tenths) * 8000);
            device.scope(|| work(&mut on_device(&keys), &mut on_device(&values)));
        };
        within(10 * copies + 3, &sort);
        for tenths in (5..10 * copies).step_by(10) {
            within(tenths, &|own_keys, own_values| {
                assert_panics(&["out of device memory", "`sort"], || sort(own_keys, own_values));
                assert!(own_keys.as_slice() == keys && own_values.as_slice() == values);
            });
        }
    }
}
