//! What the diff puts back between its runs, and sums that only look like differences.

use offload::prelude::*;
use offload::tools::{Diff, Tolerance, save};
use offload_tests::on_copying_devices;

use crate::no_false_alarm::assert_clean;

on_copying_devices!(
    lists_that_keep_no_bytes_are_rewound,
    merges_may_rebuild_their_sums,
    one_busy_bin_may_cancel,
    a_reduced_cell_stays_coherent,
    a_saved_run_leaves_exact_sums_exact,
);

#[offload]
fn mark(none: &mut Append<u32>, marks: &mut Append<()>) {
    #[offload(map(tofrom: none, marks))]
    for i in 0..5 {
        none.push(i);
        marks.push(());
    }
}

fn lists_that_keep_no_bytes_are_rewound() {
    let twice = || {
        let (mut none, mut marks) = (Append::with_capacity(0), Append::with_capacity(9));
        (0..2).for_each(|_| mark(&mut none, &mut marks));
        assert_eq!((none.dropped(), marks.to_vec().len(), marks.dropped()), (10, 9, 1));
    };
    assert_clean(twice);
    let file = tempfile::NamedTempFile::new().unwrap();
    save(&file, twice).unwrap();
    Diff::against(&file).unwrap().run(twice).assert_clean();
}

/// Terms whose sum is 0, but for rounding.
fn cancelling() -> Vec<f64> {
    let terms = Vec::from_iter((0..1000).map(|i| 1e3 * f64::from(i).sin()));
    let mean = terms.iter().sum::<f64>() / 1000.0;
    terms.iter().map(|term| term - mean).collect()
}

#[derive(Clone, Copy, Offload)]
struct Moments {
    momentum: [f64; 2],
    fused: f64,
    least: f64,
    count: f64,
    mean: f64,
}

#[offload]
impl Reduce for Moments {
    fn identity() -> Moments {
        Moments { momentum: [0.0; 2], fused: 0.0, least: f64::INFINITY, count: 0.0, mean: 0.0 }
    }

    fn merge(&mut self, other: Moments) {
        let count = self.count + other.count;
        *self = Moments {
            momentum: [self.momentum[0] + other.momentum[0], self.momentum[1] + other.momentum[1]],
            fused: other.fused.mul_add(1.0, self.fused),
            least: self.least.min(other.least),
            count,
            mean: (self.mean * self.count + other.mean * other.count) / count.max(1.0),
        };
    }
}

#[offload]
fn merges_may_rebuild_their_sums() {
    let terms = cancelling();
    let work = || {
        let mut all = Moments::identity();
        #[offload(reduction(merge: all))]
        for &x in terms.iter() {
            all.merge(Moments { momentum: [x, -x], fused: x, least: x, count: 1.0, mean: x });
        }
        assert!(all.momentum[0].abs() < 1e-6 && all.count == 1000.0);
    };
    assert_clean(work);
    let exact = Diff::between(Device::cpu(), Device::current()).tolerance(Tolerance::exact());
    assert!(!exact.run(work).is_clean(), "the sums do differ");
}

#[offload]
fn one_busy_bin_may_cancel() {
    // Sorted, the terms make a large partial sum.
    let mut terms = Vec::from_iter(cancelling().into_iter().map(|term| term as f32));
    terms.sort_by(f32::total_cmp);
    assert_clean(|| {
        let mut bins = vec![0.0f32; 250];
        #[offload(reduction(+: bins))]
        for &x in terms.iter() {
            bins[7] += x;
        }
        assert!(bins[7].abs() < 1.0);
    });
}

#[offload]
fn a_reduced_cell_stays_coherent() {
    assert_clean(|| {
        let (mut sums, mut seen) = (Array::from(vec![4, 0]), 0);
        #[offload(reduction(+: sums[1]))]
        for _ in 0..4 {
            sums[1] += sums[0];
        }
        #[offload(reduction(+: seen))]
        for i in 0..2 {
            seen += sums[i];
        }
        assert_eq!(seen, 20);
    });
}

#[offload]
fn add_exactly(sums: &mut Tally<f64>, terms: &[f64], other: f64) {
    let mut noted = vec![0.0; terms.len()];
    #[offload(map(tofrom: sums, noted), reproducible)]
    for i in 0..terms.len() {
        sums.add(0, terms[i]);
        noted[i] = other;
    }
}

fn a_saved_run_leaves_exact_sums_exact() {
    // The other variable differs by rounding, so the program goes on with the saved results.
    let program = |other| {
        let mut sums = Tally::zeros(1);
        add_exactly(&mut sums, &[1e30, 1.0], other);
        add_exactly(&mut sums, &[-1e30], other);
        assert_eq!(sums.to_vec(), [1.0]);
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    save(&file, || program(1.0)).unwrap();
    let diff = Diff::against(&file).unwrap().tolerance(Tolerance::exact().ulps(1));
    diff.run(|| program(1.0f64.next_up())).assert_clean();
}
