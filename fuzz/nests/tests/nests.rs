//! The batch that was built in agrees with the serial programs.

fn agrees_on(device: &str, trials: u64) {
    let report = offload_nests::compare(device.parse().expect("the device is usable"), trials);
    assert!(report.mismatches.is_empty(), "{report}");
    assert!(report.values > report.panics && report.panics > 0, "too little ran: {report}");
}

#[test]
fn cpu() {
    agrees_on("cpu", 4);
}

#[test]
fn emu() {
    agrees_on("emu", 4);
}

#[test]
#[ignore = "needs a GPU"]
fn cuda() {
    agrees_on("cuda", 8);
}
