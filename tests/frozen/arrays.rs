//! `Array`, the views, and the feature `ndarray`.

use offload::{Append, Array, AsView, AsViewMut, Atomic, Device, Tally, View, ViewMut, offload};

on_every_device!(arrays_follow_their_loops, ndarrays, device_memory);

#[offload]
fn raise(mut cells: ViewMut<'_, i32, 2>) {
    let [rows, columns] = cells.shape();
    #[offload(collapse(2), map(tofrom: cells))]
    for y in 0..rows {
        for x in 0..columns {
            cells[[y, x]] = cells[(y, x)] + 1;
        }
    }
}

/// The methods that all three types have, on the cells 1 to 4.
macro_rules! reads {
    ($cells:expr) => {{
        let cells = $cells;
        cells.update_device();
        cells.update_host();
        assert_eq!((cells.len(), cells.is_empty(), cells.shape()), (4, false, [2, 2]));
        assert_eq!((cells[[1, 0]], cells[(0, 1)], cells.read(1..3)), (3, 2, vec![2, 3]));
        assert_eq!((cells.as_slice(), cells.view().to_vec()), (&[1, 2, 3, 4][..], cells.to_vec()));
        assert_eq!((cells.iter().sum::<i32>(), (&cells).into_iter().count()), (10, 4));
        let counts = [cells.chunks(3).count(), cells.chunks_exact(3).count(), cells.windows(2).count()];
        assert_eq!(counts, [2, 1, 3]);
        assert!(format!("{cells:?}").contains('4'));
    }};
}

/// Those of `Array` and `ViewMut`. They leave the cells 1 to 4.
macro_rules! writes {
    ($cells:ident) => {{
        $cells.fill(1);
        raise($cells.view_mut());
        $cells.write(1, &[5]);
        $cells[[1, 0]] += 10;
        $cells.as_mut_slice()[3] += 20;
        $cells.iter_mut().for_each(|cell| *cell += 1);
        (&mut $cells).into_iter().for_each(|cell| *cell *= 2);
        $cells.chunks_mut(3).for_each(|chunk| chunk[0] += 100);
        $cells.chunks_exact_mut(3).for_each(|chunk| chunk[0] += 100);
        assert_eq!($cells.to_vec(), [206, 12, 26, 146]);
        $cells.copy_from(&Array::from_fn([2, 2], |[y, x]| (2 * y + x) as i32));
        raise($cells.view_mut());
    }};
}

fn arrays_follow_their_loops() {
    let mut cells = Array::<i32, 2>::zeros([2, 2]);
    writes!(cells);
    reads!(cells.clone());
    let mut view = ViewMut::from(&mut cells);
    writes!(view);
    reads!(View::from(&view));
    reads!(View::from(&mut view));
    reads!(view);
    reads!(View::from(&View::from(&cells)));
    reads!(View::from(&mut cells));
    raise(cells.view_mut());
    cells.release_device(Device::current());
    assert_eq!(Device::current().stats().bytes_in_use, 0);
    assert_eq!(cells, Array::from_vec([2, 2], vec![2, 3, 4, 5]));
    assert_eq!(cells.into_vec(), [2, 3, 4, 5]);
}

#[test]
fn arrays_grow_and_convert() {
    let mut cells: Array<u8> = (1..3).collect();
    cells.push(3);
    cells.extend([4, 5]);
    assert_eq!(cells.pop(), Some(5));
    cells.resize(6, 9);
    cells.truncate(5);
    cells[0] = 0;
    assert_eq!((&cells[1..3], &cells), (&[2, 3][..], &Array::from([0, 2, 3, 4, 9])));
    assert_eq!(Vec::from(cells.clone()), Vec::from_iter(cells.clone()));
    cells.clear();
    assert_eq!((cells, Array::from_fn(2, |i| i)), (Array::default(), Array::from(vec![0, 1])));

    let mut plain = vec![1, 2];
    let sum = |view: View<i32>| view.into_iter().sum::<i32>();
    let double = |view: ViewMut<i32>| view.into_iter().for_each(|cell| *cell *= 2);
    double(plain.view_mut());
    double(AsViewMut::view_mut(&mut plain[..]));
    double((&mut plain).into());
    double((&mut plain[..]).into());
    let shared = [plain.view(), AsView::view(&plain[..]), (&plain).into(), plain[..].into(), (&[48]).into()];
    assert_eq!(shared.map(sum), [48; 5]);
    assert_eq!([sum((&mut plain).into()), sum((&mut plain[..]).into())], [48; 2]);

    fn crosses_threads<T: Send + Sync + offload::Offload>() {}
    crosses_threads::<(Array<f32, 3>, Atomic<u64>, Tally<f64>, Append<u8>)>();
    crosses_threads::<(View<f32>, ViewMut<f32>)>();
}

#[offload]
fn ndarrays() {
    let (matrix, mut sums) = (ndarray::array![[1, 2], [3, 4]], ndarray::Array1::<i32>::zeros(2));
    let (view, mut out) = (matrix.view(), sums.view_mut());
    #[offload(map(tofrom: out))]
    for i in 0..matrix.nrows() {
        out[i] = matrix[[i, 0]] + view[(i, view.ncols() - 1)];
    }
    assert_eq!(sums.to_vec(), [3, 7]);
    let mut ours = Array::from(matrix);
    raise(ours.view_mut());
    assert_eq!(ndarray::Array::from(ours), ndarray::array![[2, 3], [4, 5]]);
}

fn device_memory() {
    let (device, mut cells) = (Device::current(), Array::from_vec([1, 2], vec![1, 2]));
    let is_gpu = device.to_string().starts_with("cuda");
    let stream: Option<*mut std::ffi::c_void> = device.cuda_stream();
    assert_eq!(stream.map(<*mut _>::cast::<cudarc::driver::sys::CUstream_st>).is_some(), is_gpu);
    // SAFETY: the memory is that of `cells`, which is left alone while a loop on its device uses it.
    unsafe {
        let address: Result<u64, offload::Error> = cells.view().device_ptr(device);
        assert_eq!(address.is_err(), device.is_cpu());
        let Ok(address) = address else { return };
        assert_eq!(cells.view_mut().device_ptr_mut(device), Ok(address));
        ViewMut::with_device_memory(device, address, [1, 2], raise).unwrap();
    }
    assert_eq!(cells.as_slice(), [2, 3]);
}
