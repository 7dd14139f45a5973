use offload::prelude::*;
use offload_tests::on_every_device;

on_every_device!(reductions_have_the_same_bits_everywhere, a_tally_is_summed_exactly);

/// Terms of wildly different size, so that any change of order shows.
#[offload]
fn term(i: usize) -> f32 {
    let mixed = (i as u32).wrapping_mul(2_654_435_761);
    f32::from_bits(mixed & 0x87ff_ffff | 0x3800_0000)
}

#[offload]
fn reductions(len: usize) -> Vec<u64> {
    let (mut sum, mut product, mut bins, mut pairs) =
        (0.5f32, 1.0f64, vec![0.25f32; 7], vec![[0.0f64; 2]; 3]);
    #[offload(reproducible, schedule(dynamic), reduction(+: sum, bins, pairs), reduction(*: product))]
    for i in 0..len {
        sum += term(i);
        product *= 1.0 + f64::from(term(i)) * 1e-4;
        bins[i % 7] += term(i);
        pairs[i % 3][i % 2] -= f64::from(term(i)) / 3.0;
    }
    let singles = bins.into_iter().chain([sum]).map(f64::from);
    singles.chain(pairs.into_flattened()).chain([product]).map(f64::to_bits).collect()
}

fn reductions_have_the_same_bits_everywhere() {
    for len in [1, 5, 1000, 200_003] {
        let on_threads = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Device::cpu().scope(|| reductions(len)))
        };
        let bits = reductions(len);
        assert_eq!((&bits, &bits), (&on_threads(1), &on_threads(16)));
        let serial: f64 = (0..len).map(|i| f64::from(term(i))).sum();
        let scale: f64 = (0..len).map(|i| f64::from(term(i).abs())).sum();
        assert!((f64::from_bits(bits[7]) - 0.5 - serial).abs() <= 1e-6 * (scale + 0.5));
    }
}

#[offload]
fn a_tally_is_summed_exactly() {
    let (mut narrow, mut wide) = (Tally::<f32>::zeros(2), Tally::<f64>::zeros(2));
    narrow.add(0, 2.0);
    #[offload(reproducible, map(tofrom: narrow, wide))]
    for i in 0..30_000 {
        let sign = if i % 3 == 0 { 1.0 } else { -0.5 };
        narrow.add(0, sign * 1e30);
        narrow.add(0, 0.25);
        wide.add(0, f64::from(sign) * 1e300);
        wide.add(0, -5e-324);
        if i == 77 {
            narrow.add(1, f32::INFINITY);
            wide.add(1, 0.1);
        }
    }
    assert_eq!(narrow.to_vec(), [7502.0, f32::INFINITY]);
    assert_eq!(wide.to_vec(), [-5e-324 * 30_000.0, 0.1]);
}
