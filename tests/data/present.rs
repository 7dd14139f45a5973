//! `present`, which fails alike on every device.

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

use crate::{add, assert_moves};

on_every_device!(
    it_names_the_field_and_the_host_line,
    a_plain_slice_is_never_present,
    a_region_sends_ahead
);

#[derive(Offload)]
struct Fluid {
    rho: Array<i32>,
    unused: Array<i32>,
}

#[offload]
fn mass(fluid: &Fluid) -> i32 {
    let mut mass = 0;
    #[offload(present(fluid), reduction(+: mass))]
    for i in 0..fluid.rho.len() {
        mass += fluid.rho[i];
    }
    mass
}

fn it_names_the_field_and_the_host_line() {
    let mut fluid = Fluid { rho: vec![1; 4].into(), unused: vec![1; 4].into() };
    assert_panics(&["`fluid.rho`", "not been sent"], || mass(&fluid));
    fluid.rho.update_device();
    assert_moves(0, 0, || assert_eq!(mass(&fluid), 4));
    let line = format!("present.rs:{}", line!() + 1);
    fluid.rho[0] = 2;
    assert_panics(&["`fluid.rho`", "the host wrote it", &line], || mass(&fluid));
    Device::cpu().scope(|| add(fluid.rho.view_mut(), 1));
    assert_panics(&["`fluid.rho`", "wrote it on cpu"], || mass(&fluid));
    add(fluid.rho.view_mut(), 1);
    assert_eq!((fluid.rho[0], mass(&fluid)), (4, 13));
}

#[offload]
fn present_sum(cells: View<i32>) -> i32 {
    let mut sum = 0;
    #[offload(present(cells), reduction(+: sum))]
    for i in 0..cells.len() {
        sum += cells[i];
    }
    sum
}

fn a_plain_slice_is_never_present() {
    assert_panics(&["`cells`", "data region"], || present_sum([1, 2].view()));
}

#[offload]
fn a_region_sends_ahead() {
    let mut cells = vec![1; 4];
    #[offload(data, map(tofrom: cells))]
    {
        assert_moves(0, 0, || assert_eq!(present_sum(cells.view()), 4));
        let line = format!("present.rs:{}", line!() + 1);
        #[offload(update(host: mut cells))]
        cells.push(1);
        assert_panics(&["`cells`", &line], || present_sum(cells.view()));
        #[offload(update(device: cells))]
        {}
        assert_eq!(present_sum(cells.view()), 5);
    }
}
