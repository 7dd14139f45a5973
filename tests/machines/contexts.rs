//! The thread's current context, which other CUDA code relies on.

use offload::prelude::*;

use crate::stand_in::{Machine, calls, current_context, is_inside, use_context_of};
use crate::{on_device, raise};

#[test]
fn the_callers_context_is_put_back() {
    if !is_inside() {
        Machine::usual().run("contexts::the_callers_context_is_put_back", "STAND_IN_GPUS=3", &[]);
        return;
    }
    let theirs = use_context_of(2);
    for gpu in [0, 1, 0] {
        Device::cuda(gpu).unwrap().scope(|| {
            let mut cells = Array::from(vec![7; 5 << 20]);
            raise(cells.view_mut()).unwrap();
            assert_eq!(current_context(), theirs);
            cells.write(0, &[1]);
            assert_eq!(on_device(&mut cells.clone())[..2], [1, 7]);
            assert_eq!(current_context(), theirs);
            std::thread::scope(|scope| scope.spawn(|| drop(cells.clone())).join()).unwrap();
        });
        assert_eq!(current_context(), theirs);
    }
}

#[test]
fn a_gpu_that_fails_to_open_is_let_go() {
    if !is_inside() {
        for fault in ["OFFLOAD_NVRTC=nowhere", "STAND_IN_cuStreamCreate=2"] {
            Machine::usual().run("contexts::a_gpu_that_fails_to_open_is_let_go", fault, &[]);
        }
        return;
    }
    assert!(Device::cuda(0).is_err());
    assert!(current_context().is_null());
    assert_eq!([calls("cuDevicePrimaryCtxRetain"), calls("cuDevicePrimaryCtxRelease_v2")], [1, 1]);
    assert_eq!(calls("cuMemPoolCreate"), calls("cuMemPoolDestroy"));
}

#[test]
fn a_launch_or_a_small_upload_is_two_calls() {
    if !is_inside() {
        Machine::usual().run("contexts::a_launch_or_a_small_upload_is_two_calls", "", &[]);
        return;
    }
    let mut cells = Array::from(vec![0; 100]);
    raise(cells.view_mut()).unwrap();
    let before = [calls("all"), calls("cuLaunchKernel")];
    (0..10).for_each(|_| raise(cells.view_mut()).unwrap());
    assert_eq!([calls("all"), calls("cuLaunchKernel")], [before[0] + 20, before[1] + 10]);

    let mut cells = Array::from(vec![0; 100]);
    cells.update_device();
    let before = [calls("all"), calls("cuMemcpyHtoDAsync_v2")];
    (0..10).for_each(|i| cells.write(i, &[1]));
    assert_eq!([calls("all"), calls("cuMemcpyHtoDAsync_v2")], [before[0] + 20, before[1] + 10]);
}

#[offload]
fn raise_twice(cells: &mut Array<u32>) {
    #[offload(target, map(tofrom: cells), nowait)]
    for _ in 0..2 {
        #[offload(team)]
        for i in 0..cells.len() {
            cells[i] += 1;
        }
    }
}

#[test]
fn a_target_is_cooperative_unless_it_is_one_block() {
    if !is_inside() {
        Machine::usual().run("contexts::a_target_is_cooperative_unless_it_is_one_block", "", &[]);
        return;
    }
    for (len, expected) in [(1000, [1, 0]), (100_000, [1, 1])] {
        raise_twice(&mut Array::zeros(len));
        assert_eq!([calls("cuLaunchKernel"), calls("cuLaunchCooperativeKernel")], expected);
    }
}
