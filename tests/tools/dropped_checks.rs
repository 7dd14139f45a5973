//! Which bounds checks the profile says are left, for a program that this binary runs again.

use std::process::Command;

use offload::prelude::*;

const OFFSETS: [isize; 5] = [0, 1, -1, 2, -2];

#[test]
#[offload]
fn program() {
    let indices = std::env::var("INDICES").unwrap_or_default();
    let (cells, mut sums) = (Vec::from_iter(0..20usize), vec![0; 20]);
    match &*indices {
        "tabled" =>
        {
            #[offload(map(tofrom: sums))]
            for i in 2..18usize {
                for q in 0..5 {
                    sums[i] = cells[i.wrapping_add_signed(OFFSETS[q])].max(sums[i]);
                }
            }
        }
        "clamped" =>
        {
            #[offload(map(tofrom: sums))]
            for i in 0..20usize {
                sums[i] = cells[i.saturating_sub(1)].max(cells[(i + 1).min(19)]);
            }
        }
        _ =>
        {
            #[offload(map(tofrom: sums))]
            for i in 0..20 {
                sums[i] = cells[cells[i]];
            }
        }
    }
    assert!((10..=12).contains(&sums[10]));
}

#[test]
fn only_a_loaded_index_keeps_its_check() {
    for (indices, is_checked) in [("tabled", false), ("clamped", false), ("loaded", true)] {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "dropped_checks::program", "--nocapture"])
            .envs([("INDICES", indices), ("OFFLOAD_DEVICE", "emu"), ("OFFLOAD_PROFILE", "1")])
            .output()
            .unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{text}");
        assert_eq!(text.contains("checks are made at run time"), is_checked, "{indices}: {text}");
    }
}
