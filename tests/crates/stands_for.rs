//! `stands_for`: a function of the user's own, with one body for the CPU and another for devices.

use offload::prelude::*;
use offload::tools::Diff;
use offload_tests::{assert_panics, on_copying_devices, on_every_device};

on_every_device!(stand_ins, the_proof_trusts_no_stand_in);
on_copying_devices!(the_diff_finds_a_wrong_stand_in);

#[offload(stands_for = stranger::checksum(bytes))]
fn checksum(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |sum, &byte| sum + byte as u32)
}

#[offload]
fn stand_ins() {
    let (bytes, mut sums) = (Vec::from_iter(0..60), [0; 20]);
    #[offload(map(from: sums))]
    for i in 0..20 {
        sums[i] = checksum(&bytes[3 * i..][..3]);
    }
    assert_eq!(sums, std::array::from_fn(|i| 9 * i as u32 + 3));
}

/// Wrong in every way that would mislead a proof.
#[offload]
mod wrong {
    #[offload(stands_for = i / 2)]
    pub fn same(i: usize) -> usize {
        i
    }

    #[offload(stands_for = *i /= 2)]
    pub fn leave(i: &mut usize) {
        let _ = i;
    }

    #[offload(stands_for = _ = i)]
    pub fn check(i: usize) {
        assert!(i == 0);
    }

    #[offload(stands_for = &cells[0])]
    pub fn first(cells: &[u32]) -> &u32 {
        &cells[0]
    }
}

macro_rules! refused {
    ($words:expr, |$out:ident, $i:ident| $body:block) => {{
        #[offload]
        fn run($out: &mut [u32]) {
            #[offload(map(tofrom: $out))]
            for $i in 0..$out.len() $body
        }
        assert_panics(&$words, || run(&mut [0; 8]));
    }};
}

fn the_proof_trusts_no_stand_in() {
    refused!(["cannot offload", "`out`"], |out, i| { out[wrong::same(i)] = 1 });
    refused!(["cannot offload", "`out`"], |out, i| {
        let mut at = i;
        wrong::leave(&mut at);
        out[at] = 1;
    });
    refused!(["cannot offload", "`out`"], |out, i| {
        wrong::check(i);
        out[0] = 1;
    });
    refused!(["the stand-in `first`", "`&u32`"], |out, i| { out[i] = *wrong::first(&[1]) });
}

#[offload]
fn the_diff_finds_a_wrong_stand_in() {
    let mut out = [0; 8];
    let report = Diff::between(Device::cpu(), Device::current()).run(|| {
        #[offload(map(from: out))]
        for i in 0..8 {
            out[i] = wrong::same(i);
        }
    });
    assert!(!report.is_clean());
    assert_eq!(out, [0, 0, 1, 1, 2, 2, 3, 3], "the CPU runs the other code");
}
