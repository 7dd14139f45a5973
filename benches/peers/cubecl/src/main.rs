//! Triad, dot product and stencil in CubeCL, without bounds checks. Usage: `cubecl-peer NAME:SIZE...`

#[path = "../../../src/timing.rs"]
mod timing;

use cubecl::cuda::{CudaDevice, CudaRuntime};
use cubecl::prelude::*;
use cubecl::server::Handle;
use timing::{Measured, report, sample, time_until};

type Client = ComputeClient<CudaRuntime>;

const THREADS: usize = 256;
const DOT_BLOCKS: usize = 1056;
const WARP: usize = 32;
const COLUMN: usize = 8;

trait Number: Float + CubeElement {}
impl Number for f32 {}
impl Number for f64 {}

#[cube(launch_unchecked)]
fn fill<F: Float>(cells: &mut Array<F>, offset: u32) {
    let hash = ((ABSOLUTE_POS as u32 + offset) * 2654435761u32) >> 22;
    cells[ABSOLUTE_POS] = F::cast_from(hash) / F::new(1024.0);
}

#[cube(launch_unchecked)]
fn triad_step<F: Float, N: Size>(
    a: &Array<Vector<F, N>>,
    b: &Array<Vector<F, N>>,
    c: &mut Array<Vector<F, N>>,
) {
    c[ABSOLUTE_POS] = a[ABSOLUTE_POS] + Vector::new(F::new(0.5)) * b[ABSOLUTE_POS];
}

#[cube(launch_unchecked)]
fn dot_step<F: Float, N: Size>(
    a: &Array<Vector<F, N>>,
    b: &Array<Vector<F, N>>,
    partials: &mut Array<Vector<F, N>>,
) {
    let mut sum = Vector::<F, N>::new(F::new(0.0));
    for i in range_stepped(ABSOLUTE_POS, a.len(), DOT_BLOCKS * THREADS) {
        sum += a[i] * b[i];
    }
    let total = plane_sum(sum);
    if UNIT_POS_PLANE == 0 {
        partials[ABSOLUTE_POS / WARP] = total;
    }
}

/// As in the CUDA peer, each thread walks a short column in z.
#[cube(launch_unchecked)]
fn stencil7_step(a: &Array<f32>, b: &mut Array<f32>, side: usize) {
    let (x, y) = (ABSOLUTE_POS_X as usize, ABSOLUTE_POS_Y as usize + 1);
    if x > 0 && x < side - 1 && y < side - 1 {
        let plane = side * side;
        #[unroll]
        for step in 0..COLUMN {
            let z = CUBE_POS_Z as usize * COLUMN + 1 + step;
            if z < side - 1 {
                let i = z * plane + y * side + x;
                let around =
                    a[i - 1] + a[i + 1] + a[i - side] + a[i + side] + a[i - plane] + a[i + plane];
                b[i] = 0.4 * a[i] + 0.1 * around;
            }
        }
    }
}

fn blocks(threads: usize) -> CubeCount {
    CubeCount::new_1d((threads / THREADS) as u32)
}

fn block() -> CubeDim {
    CubeDim::new_1d(THREADS as u32)
}

/// # Safety
/// The buffer has `len` elements.
unsafe fn array(buffer: &Handle, len: usize) -> ArrayArg<CudaRuntime> {
    unsafe { ArrayArg::from_raw_parts(buffer.clone(), len) }
}

fn inputs<F: Number>(client: &Client, len: usize, offset: u32) -> Handle {
    let cells = client.empty(len * size_of::<F>());
    // SAFETY: one thread for each cell.
    unsafe {
        fill::launch_unchecked::<F, _>(client, blocks(len), block(), array(&cells, len), offset)
    };
    cells
}

fn time(client: &Client, work: impl FnMut()) -> f64 {
    time_until(|| cubecl::future::block_on(client.sync()).expect("the kernel ran"), work)
}

fn sampled<F: Number>(client: &Client, output: Handle, len: usize) -> f64 {
    let bytes = client.read_one_unchecked(output);
    sample(len, |i| F::from_bytes(&bytes)[i].to_f64().expect("a number"))
}

fn triad<F: Number>(client: &Client, len: usize) -> Measured {
    let [a, b, c] = [0, 1, 2].map(|offset| inputs::<F>(client, len, offset));
    let width = 16 / size_of::<F>();
    // SAFETY: one thread for each vector.
    let seconds = time(client, || unsafe {
        let [a, b, c] = [&a, &b, &c].map(|buffer| array(buffer, len));
        triad_step::launch_unchecked::<F, _>(client, blocks(len / width), block(), width, a, b, c);
    });
    Measured { seconds, check: sampled::<F>(client, c, len) }
}

fn dot<F: Number>(client: &Client, len: usize) -> Measured {
    let [a, b] = [0, 1].map(|offset| inputs::<F>(client, len, offset));
    let (width, threads, mut check) = (16 / size_of::<F>(), DOT_BLOCKS * THREADS, 0.0);
    let sums = threads / WARP * width;
    let partials = client.empty(sums * size_of::<F>());
    let seconds = time(client, || {
        // SAFETY: the kernel stops at the length, and each warp has a vector to write.
        unsafe {
            let (a, b, out) = (array(&a, len), array(&b, len), array(&partials, sums));
            dot_step::launch_unchecked::<F, _>(client, blocks(threads), block(), width, a, b, out);
        }
        let bytes = client.read_one_unchecked(partials.clone());
        check = F::from_bytes(&bytes)[..sums].iter().filter_map(F::to_f64).sum();
    });
    Measured { seconds, check }
}

fn stencil7(client: &Client, side: usize) -> Measured {
    let len = side.pow(3);
    let (a, b) = (inputs::<f32>(client, len, 0), client.create_from_slice(&vec![0; 4 * len]));
    let [x, y, z] = [128, 2, COLUMN].map(|each| side.div_ceil(each) as u32);
    // SAFETY: the kernel stays within the border.
    let seconds = time(client, || unsafe {
        let (grid, block) = (CubeCount::new_3d(x, y, z), CubeDim::new_2d(128, 2));
        stencil7_step::launch_unchecked(client, grid, block, array(&a, len), array(&b, len), side);
    });
    Measured { seconds, check: sampled::<f32>(client, b, len) }
}

fn main() {
    let client = &CudaRuntime::client(&CudaDevice::new(0));
    report(std::env::args().skip(1), |name, size| match name {
        "stencil7" => Some(stencil7(client, size)),
        _ if size < 1 << 20 => None,
        "triad_f32" => Some(triad::<f32>(client, size)),
        "triad_f64" => Some(triad::<f64>(client, size)),
        "dot_f32" => Some(dot::<f32>(client, size)),
        "dot_f64" => Some(dot::<f64>(client, size)),
        _ => None,
    });
}
