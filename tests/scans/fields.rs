//! Reductions into structs of numbers.

use glam::{DVec3, IVec2};
use num_complex::Complex;
use offload::prelude::*;
use offload::tools::Diff;
use offload_tests::on_every_device;

use crate::{assert_same, numbers, scanned_and_serial};

on_every_device!(
    cells_are_reduced_field_by_field,
    vectors_and_complex_numbers_are_added_whole,
    reproducible_sums_of_structs_have_the_same_bits_everywhere,
);

#[derive(Clone, Copy, Default, PartialEq, Offload)]
struct Pair<T>(T, T);

#[derive(Clone, Copy, Default, PartialEq, Offload)]
#[repr(align(16))]
struct Bin {
    count: u16,
    force: Pair<f64>,
    moments: [f32; 11],
}

scanned_and_serial! {
    fn by_fields(xs: &[u32], bins: usize) -> (Array<Bin>, Bin, [Pair<i32>; 3], Vec<Pair<u32>>, Pair<u32>) {
        let (mut all, mut total, mut least, mut sums, mut sum) = (
            Array::<Bin>::zeros(bins), Bin::default(), [Pair(50, 0); 3], vec![Pair(0, 0); xs.len()], Pair(1, 2),
        );
        #[offload(reduction(+: all, total), reduction(min: least), scan(+: sum), map(from: sums))]
        for (i, &x) in (xs.iter().enumerate()) {
            let j = x as usize % all.len();
            all[j].count += 1;
            all[j].force.0 -= x as f64;
            all[j].moments[i % 11] = all[j].moments[i % 11] + 0.5;
            total.force.1 += 2.0;
            total.moments[j % total.moments.len()] += 1.0;
            least[j % 3].1 = least[j % 3].1.min(9 - x as i32);
            sum.1 += x;
            sums[i] = sum;
        }
        (all, total, least, sums, sum)
    }

    fn whole(xs: &[u32], bins: usize) -> (Vec<DVec3>, Vec<Complex<f32>>, IVec2) {
        let (mut force, mut field, mut drift) =
            (vec![DVec3::ONE; bins], vec![Complex::new(0.0, 1.0); bins], IVec2::ZERO);
        #[offload(reduction(+: force, field, drift))]
        for (i, &x) in (xs.iter().enumerate()) {
            let (j, f) = (x as usize % bins, DVec3::new(1.0, x as f64, -0.5));
            force[i % bins] += f;
            force[j] -= f;
            force[j].z += 4.0;
            field[j] += Complex::new(0.25, -1.0);
            drift += IVec2::new(1, x as i32);
        }
        (force, field, drift)
    }
}

/// A few cells are summed in shared memory first, and many are not.
fn cells_are_reduced_field_by_field() {
    [5, 3000].into_iter().for_each(|bins| assert_same(by_fields(&numbers(5000, 9999), bins), bins));
}

fn vectors_and_complex_numbers_are_added_whole() {
    [5, 3000].into_iter().for_each(|bins| assert_same(whole(&numbers(5000, 9999), bins), bins));
}

#[offload]
fn scatter(xs: &[u32], is_exact: bool) -> (Vec<Bin>, f64) {
    let (mut bins, mut sum) = (vec![Bin::default(); 3], 0.0);
    if is_exact {
        #[offload(reduction(+: bins, sum), reproducible)]
        for &x in xs {
            bins[x as usize % 3].count += 1;
            bins[x as usize % 3].moments[2] += 1.0 / (1 + x) as f32;
            sum += x as f64;
        }
    } else {
        #[offload(reduction(+: bins))]
        for &x in xs {
            bins[x as usize % 3].moments[2] += 1.0 / (1 + x) as f32;
        }
    }
    (bins, sum)
}

fn reproducible_sums_of_structs_have_the_same_bits_everywhere() {
    let xs = numbers(3001, 1000);
    let (own, on_cpu) = (scatter(&xs, true), Device::cpu().scope(|| scatter(&xs, true)));
    assert!(own == on_cpu && own.0.iter().map(|bin| bin.count).sum::<u16>() == 3001);
    Diff::between(Device::cpu(), Device::current()).run(|| _ = scatter(&xs, false)).assert_clean();
}
