//! The batch that was built in agrees with native Rust.

fn agrees_on(device: &str) {
    let report = offload_fuzz::compare(device.parse().expect("the device is usable"));
    assert!(report.mismatches.is_empty(), "{report}");
    assert!(report.values > report.functions && report.panics > 0, "too little ran: {report}");
}

#[test]
fn emu() {
    agrees_on("emu");
}

#[test]
#[ignore = "needs a GPU"]
fn cuda() {
    agrees_on("cuda");
}
