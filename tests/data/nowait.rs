//! `nowait`, and where its panics surface.

use std::sync::mpsc::channel;

use offload::prelude::*;
use offload_tests::{assert_panics, on_copying_devices, on_every_device};

use crate::sum;

on_every_device!(leaving_a_region_waits, a_plain_slice_is_waited_for);
on_copying_devices!(
    a_panic_surfaces_wherever_the_data_is_needed,
    a_panic_surfaces_at_the_end_of_a_region,
    a_panic_follows_its_data_to_another_thread,
    a_panic_surfaces_in_a_collector,
);

#[offload]
fn leaving_a_region_waits() {
    let mut cells = vec![0; 1000];
    #[offload(data, map(tofrom: cells))]
    for _ in 0..100 {
        #[offload(map(tofrom: cells), nowait)]
        for i in 0..cells.len() {
            cells[i] += 1;
        }
    }
    assert_eq!(cells, [100; 1000]);
}

#[offload]
fn divide(mut cells: ViewMut<i32>, divisor: i32) {
    #[offload(map(tofrom: cells), nowait)]
    for i in 0..cells.len() {
        cells[i] /= divisor;
    }
}

fn a_plain_slice_is_waited_for() {
    let mut cells = [6; 4];
    divide(cells.view_mut(), 2);
    assert_eq!(cells, [3; 4]);
    assert_panics(&["divide by zero"], || divide(cells.view_mut(), 0));
}

fn a_panic_surfaces_wherever_the_data_is_needed() {
    let needs: [fn(&mut Array<i32>); 8] = [
        |_| Device::current().wait(),
        |cells| cells.update_host(),
        |cells| cells[0] = 6,
        |cells| assert_eq!(cells[0], 6),
        |cells| assert_eq!(cells.read(..1), [6]),
        |cells| assert_eq!(cells.clone()[0], 6),
        |cells| assert_eq!(sum(cells.view()), 24),
        |cells| assert_eq!(Device::cpu().scope(|| sum(cells.view())), 24),
    ];
    for need in needs {
        let mut cells = Array::from(vec![6; 4]);
        divide(cells.view_mut(), 0);
        assert_panics(&["divide by zero", "nowait.rs"], || need(&mut cells));
        need(&mut cells);
    }
}

#[offload]
fn a_panic_surfaces_at_the_end_of_a_region() {
    let (mut bad, mut good) = (vec![6; 4], vec![6; 4]);
    assert_panics(&["divide by zero"], || {
        #[offload(data, map(tofrom: bad, good))]
        {
            divide(good.view_mut(), 2);
            divide(bad.view_mut(), 0);
        }
    });
    assert_eq!((bad, good), (vec![6; 4], vec![3; 4]));
}

fn a_panic_follows_its_data_to_another_thread() {
    let device = Device::current();
    // Channels, so that neither thread is left waiting if the other fails.
    let ((sender, receiver), (done, wait)) = (channel(), channel::<()>());
    std::thread::scope(|threads| {
        threads.spawn(move || {
            let mut cells = Array::from(vec![6; 4]);
            device.scope(|| divide(cells.view_mut(), 0));
            sender.send(cells).unwrap();
            wait.recv().unwrap_err();
        });
        let cells = receiver.recv().unwrap();
        let unrelated = std::panic::catch_unwind(|| (sum([1, 2].view()), device.wait()));
        let needed = std::panic::catch_unwind(|| cells[0]);
        drop(done);
        assert!(unrelated.is_ok() && needed.is_err());
    });
}

#[offload]
fn a_panic_surfaces_in_a_collector() {
    let mut sums = Tally::<u32>::zeros(2);
    #[offload(map(tofrom: sums), nowait)]
    for i in 0..3 {
        sums.add(i, 1);
    }
    assert_panics(&["the len is 2 but the index is 2"], || sums.to_vec());
}
