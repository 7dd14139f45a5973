use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(
    methods_write_through_shared_references,
    a_tally_sums_f32_in_f64,
    a_large_tally_adds_up_its_replicas,
    a_tally_goes_on_after_it_is_read,
    a_shared_write_needs_an_exclusive_mapping,
);

#[derive(Offload)]
struct Census {
    by_digit: Tally<u32>,
    largest: Atomic<u64>,
    sevens: Append<(u64, bool)>,
}

#[offload]
impl Census {
    #[offload(host)]
    fn new() -> Census {
        Census {
            by_digit: Tally::zeros(10),
            largest: Atomic::new(0),
            sevens: Append::with_capacity(1500),
        }
    }

    fn record(&self, value: u64) {
        self.by_digit.add(value as usize % 10, 1);
        self.largest.fetch_max(value);
        if value % 10 == 7 {
            self.sevens.push((value, value.is_multiple_of(3)));
        }
    }

    fn count(&mut self, values: std::ops::Range<u64>) {
        #[offload(map(tofrom: self))]
        for value in values {
            self.record(value);
        }
    }

    fn count_through_a_shared_borrow(&self) {
        #[offload]
        for value in 0..10 {
            self.record(value);
        }
    }
}

fn methods_write_through_shared_references() {
    let mut census = Census::new();
    census.record(7);
    census.count(10..10_000);
    let mut sevens = census.sevens.to_vec();
    sevens.sort_unstable();
    assert_eq!(
        sevens,
        (7..10_000).step_by(10).map(|value| (value, value % 3 == 0)).collect::<Vec<_>>()
    );
    census.count(10_000..20_000);
    assert_eq!(
        census.by_digit.to_vec(),
        [1999, 1999, 1999, 1999, 1999, 1999, 1999, 2000, 1999, 1999]
    );
    assert_eq!(
        (census.largest.load(), census.sevens.to_vec().len(), census.sevens.dropped()),
        (19_999, 1500, 500)
    );
    census.by_digit.clear();
    census.sevens.clear();
    assert_eq!((census.by_digit.to_vec(), census.sevens.len()), (vec![0; 10], 0));
}

#[offload]
fn a_tally_sums_f32_in_f64() {
    let mut tally = Tally::<f32>::zeros(1);
    #[offload(map(tofrom: tally))]
    for i in 0..100_001 {
        tally.add(0, if i == 0 { 1e8 } else { 1.0 });
    }
    assert_eq!(tally.to_vec(), [100_100_000.0]);
}

#[offload]
fn a_tally_goes_on_after_it_is_read() {
    let mut tally = Tally::<i32>::zeros(37);
    for round in 1..=3 {
        #[offload(map(tofrom: tally))]
        for i in 0..37 * 200 {
            tally.add(i % 37, (i % 37) as i32 - 20);
        }
        assert_eq!(tally.to_vec(), Vec::from_iter((-20..17).map(|each| each * 200 * round)));
    }
}

fn a_shared_write_needs_an_exclusive_mapping() {
    assert_panics(&["self.by_digit", "tofrom"], || Census::new().count_through_a_shared_borrow());
}

#[offload]
fn a_large_tally_adds_up_its_replicas() {
    let mut tally = Tally::<u32>::zeros(150_000);
    #[offload(map(tofrom: tally))]
    for i in 0..300_007 {
        tally.add(i % 150_000, 1);
    }
    assert!(tally.to_vec() == [vec![3; 7], vec![2; 149_993]].concat());
}
