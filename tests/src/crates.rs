//! Compares another crate's results on a device with its own.

/// Makes a test of each function of a seed. Its result must have the same text, and so the same
/// bits, as that of a plain call; or with a tolerance, numbers that are that close.
#[macro_export]
macro_rules! agree_with_the_crate {
    ($($function:ident $(within $tolerance:literal)?),* $(,)?) => {
        mod agrees {
            $(#[offload::offload]
            fn $function() {
                let expected = Vec::from_iter((0..300).map(super::$function));
                let mut results = expected.clone();
                results.rotate_left(1);
                #[offload(map(tofrom: results))]
                for i in 0..results.len() {
                    results[i] = super::$function(i as u64);
                }
                assert_ne!(format!("{:?}", expected[10]), format!("{:?}", expected[11]));
                for (seed, pair) in results.iter().zip(&expected).enumerate() {
                    $crate::crates::compare(seed, [pair.0, pair.1].map(|r| format!("{r:?}")), 0.0 $(+ $tolerance)?);
                }
            })*

            $crate::on_every_device!($($function),*);
        }
    };
}

#[track_caller]
pub fn compare(seed: usize, texts: [String; 2], tolerance: f64) {
    let [ours, theirs] = [0, 1].map(|side| texts[side].split([' ', ',', '(', ')', '[', ']']));
    assert_eq!(ours.clone().count(), theirs.clone().count(), "seed {seed}: {texts:#?}");
    for (position, (ours, theirs)) in ours.zip(theirs).enumerate().filter(|(_, (a, b))| a != b) {
        let gap = |a: f64, b: f64| (a - b).abs() / b.abs().max(1.0);
        let gap = ours.parse().ok().zip(theirs.parse().ok()).map(|(a, b)| gap(a, b));
        let is_close = gap.is_some_and(|gap| gap < tolerance);
        assert!(is_close, "seed {seed}, word {position}: {ours} is not {theirs} in {texts:#?}");
    }
}

/// Numbers from -3 to 3, among which whole ones and both zeros are common.
#[offload::offload]
pub fn numbers<T: offload::Real, const N: usize>(seed: u64) -> [T; N] {
    let mut stream = offload::random::Stream::new(5, seed);
    std::array::from_fn(|_| {
        let number = stream.uniform::<f64>() * 6.0 - 3.0;
        T::from_f64(if stream.below(4) == 0 { number.trunc() } else { number })
    })
}
