//! Device memory that is shared with other CUDA code.

use cudarc::driver::{CudaContext, DevicePtrMut, sys};
use offload::prelude::*;
use offload_tests::{assert_panics, run_on};

use crate::{add, assert_moves, sum};

/// The memory of emu is in this process, so plain pointers can play the other code.
#[test]
fn emu_lends_and_borrows_memory() {
    run_on("emu", || {
        let (device, mut cells) = (Device::current(), Array::from(vec![1; 4]));
        // SAFETY: emu has finished its work whenever a call returns, and cell 3 exists.
        unsafe {
            (cells.view_mut().device_ptr_mut(device).unwrap() as *mut i32).add(3).write(7);
            assert_moves(0, 0, || assert_eq!(sum(cells.view()), 10));
            assert_eq!((cells.view().device_ptr(device).unwrap() as *const i32).read(), 1);
            assert!(cells.view().device_ptr(Device::cpu()).is_err());
            assert_panics(&["plain slice"], || [1].view().device_ptr(device));
        }
        assert_eq!(cells.as_slice(), [1, 1, 1, 7]);
        let mut foreign = [1; 4];
        let address = foreign.as_mut_ptr() as u64;
        // SAFETY: `foreign` holds four values, and is left alone meanwhile.
        unsafe {
            ViewMut::with_device_memory(device, address, 4, change_on_both_sides).unwrap();
            assert_panics(&["aligned to 4"], || {
                ViewMut::with_device_memory(device, address + 1, 1, change_on_both_sides)
            });
        }
        assert_eq!(foreign, [12, 2, 2, 2]);
    });
}

fn change_on_both_sides(mut view: ViewMut<i32>) {
    assert_moves(0, 0, || add(view.view_mut(), 1));
    view[0] += 10;
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_shares_memory_with_cudarc() {
    run_on("cuda", || {
        let (device, mut cells) = (Device::current(), Array::from(vec![1; 4]));
        let theirs = CudaContext::new(0).unwrap().default_stream();
        // SAFETY: the work is queued on the device's stream, and stays within the array.
        unsafe {
            let (address, ours) =
                (cells.view_mut().device_ptr_mut(device).unwrap(), device.cuda_stream().unwrap());
            sys::cuMemsetD32Async(address, 7, 2, ours.cast()).result().unwrap();
        }
        assert_moves(0, 0, || assert_eq!(sum(cells.view()), 16));
        assert_eq!(cells.as_slice(), [7, 7, 1, 1]);
        let mut foreign = theirs.clone_htod(&[1i32; 4]).unwrap();
        theirs.synchronize().unwrap();
        let (address, borrow) = foreign.device_ptr_mut(&theirs);
        // SAFETY: the copy has finished, and `foreign` is borrowed meanwhile.
        unsafe { ViewMut::with_device_memory(device, address, 4, change_on_both_sides) }.unwrap();
        drop(borrow);
        assert_eq!(theirs.clone_dtoh(&foreign).unwrap(), [12, 2, 2, 2]);
    });
}
