//! Put an ordinary `for` loop on a GPU, on stable Rust.
//!
//! ```
//! use offload::prelude::*;
//!
//! #[offload]
//! fn saxpy_norm(a: f32, x: &[f32], y: &mut [f32]) -> f32 {
//!     let mut sum = 0.0;
//!     #[offload(map(to: x), map(tofrom: y), reduction(+: sum))]
//!     for i in 0..y.len() {
//!         y[i] += a * x[i];
//!         sum += y[i] * y[i];
//!     }
//!     sum.sqrt()
//! }
//!
//! assert_eq!(saxpy_norm(2.0, &[1.0, 1.0], &mut [1.0, 2.0]), 5.0);
//! ```
//!
//! The same body runs on CUDA or on all CPU cores. Delete the attributes and it is a serial program
//! with the same result.
//!
//! # Getting started
//!
//! The package is `offload-runtime`, and its library is named `offload`. Building needs no CUDA. At
//! run time a GPU needs NVIDIA's driver and NVRTC (`pip install nvidia-cuda-nvrtc`); without them
//! loops run on the CPU, and [`doctor`] says what is missing. `OFFLOAD_DEVICE=cpu`, `cuda` or `emu`
//! chooses a [`Device`].
//!
//! 1. Put a bare [`#[offload]`](macro@offload) on the function, and on each function that the loop
//!    calls. Derive [`Offload`](derive@Offload) for the types that it uses.
//! 2. Put a directive on the loop, with `map(tofrom: ..)` for what it writes and `reduction(..)` for
//!    what it sums. The compiler names what is missing.
//! 3. Keep data on the device between loops, in an [`Array`] or a `data` region.
//!
//! | To | Use |
//! |---|---|
//! | Pass data to a function without moving it | [`View`], [`ViewMut`] |
//! | Write to one place from many iterations | [`Atomic`], [`Tally`], [`Append`], [`Reduce`] |
//! | Run an inner loop in parallel too | [`#[offload(team)]`](macro@offload) |
//! | Keep running totals, compact or sort | The `scan` clause, [`Array::sort`] |
//! | Write generic code | [`Offload`](trait@Offload), [`Real`], [`Int`] |
//! | Get the same bits on every device | [`math`], and the `reproducible` clause |
//! | Draw random numbers | [`random`] |
//! | Use many GPUs and machines | [`ranks`] |
//! | Find where two devices part, or where time goes | [`tools`] |
//!
//! The manual, with a tutorial and the full reference, is in the `docs` folder of the repository.
//!
//! # Failures
//!
//! A fault of the program is a panic on the host, with your file and line: an index out of bounds,
//! say, or iterations that cannot be proved to write different cells. A failure of the environment
//! is an [`Error`].
//!
//! # Features
//!
//! | Feature | Effect |
//! |---|---|
//! | `cuda-12000` (default) | Picks the CUDA version feature that `cudarc` needs; CUDA 13 works too. Turn it off if another dependency picks one. |
//! | `glam`, `num-complex`, `rand` | Loops can use the vectors and matrices of `glam` 0.34, `Complex` of `num-complex` 0.4, and the generators of `rand` 0.10. |
//! | `nalgebra` | Loops can use the statically sized matrices, vectors and points of `nalgebra` 0.35. |
//! | `num-traits` | Generic code can be bounded by `Float`, `Num`, `NumCast`, `Zero` and `One`. |
//! | `mpi` | MPI jobs, in [`ranks`]. Building then needs an MPI with `mpicc`, and libclang. |
//! | `ndarray` | Loops can use the arrays and views of `ndarray` 0.17. |

#![deny(missing_docs)]

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!(
    "offload needs a 64-bit little-endian host, whose numbers are laid out as a GPU's are"
);

// The layers, each using only those before it.
mod ir;

mod lower;

mod analysis;

mod schedule;

mod passes;

mod codegen;

mod error;

mod setting;

mod exit;

mod device;

mod data;

mod launch;

pub mod tools;

/// `device` and `launch` each declare a trait for their watcher, and know no more of it.
type Watcher = tools::Tools;

#[doc(hidden)]
#[allow(rustdoc::private_intra_doc_links)]
pub mod macro_support;

// The macros use a name that no path of a user's has. Errors show the module's own.
#[doc(hidden)]
pub use macro_support as __rt;

mod algorithms;

/// The same goes for the loop by which `launch` checks offsets on a device.
type OffsetChecker = algorithms::OffsetChecker;

mod doctor;

pub mod math;

pub mod random;

pub mod ranks;

extern crate self as offload;

pub use data::number::{Int, Real};
pub use data::{Append, Array, AsView, AsViewMut, Atomic, Offload, Tally, View, ViewMut};
pub use device::{Device, Gpu, Stats, gpus};
pub use doctor::doctor;
pub use error::Error;
pub use macro_support::partials::Reduce;
/// Implements [`Offload`](trait@Offload) for a struct or an enum, so that `map` copies it deeply.
///
/// ```
/// # use offload::prelude::*;
/// #[derive(Offload)]
/// struct Scene<T> {
///     dims: [u32; 3],
///     #[offload(map(to))]
///     labels: Vec<u8>, // never written, even when the struct is mapped tofrom
///     field: Vec<T>,
///     #[offload(skip)]
///     name: String, // stays on the host; using it in a loop is refused
/// }
/// ```
///
/// No `#[repr(C)]` is needed, and only the buffers that a loop can touch travel. A field whose type
/// is described in [`foreign!`], or is made of such a type, takes `#[offload(foreign)]`.
pub use offload_macros::Offload;
/// Describes another crate's structs, and stands in for its functions, methods and operators.
///
/// The CPU runs the crate's own code, and devices run the bodies that are written here. They serve
/// this module, and any that imports all of it with `use ..::*`.
///
/// ```
/// # mod shapes {
/// #     #[derive(Clone, Copy)]
/// #     pub struct Square { pub side: f32 }
/// #     impl Square { pub fn area(&self) -> f32 { self.side * self.side } }
/// # }
/// offload::foreign! {
///     struct shapes::Square { side: f32 }
///
///     impl shapes::Square {
///         fn area(&self) -> f32 { self.side * self.side }
///     }
/// }
/// ```
///
/// rustc checks the fields and the signatures against the crate's. The manual's page "Other crates"
/// has the rest: operators, free functions, private fields and `unsafe` stand-ins.
pub use offload_macros::foreign;
/// Marks a function, an `impl`, a trait or an inline module.
///
/// A marked function that contains directives, which are `#[offload(..)]` attributes on its loops
/// and blocks, is a host function, as is one that calls it within the same item. Every other one can
/// also be called from offloaded code, unless it is marked `#[offload(host)]`. `team` and `refill`
/// do not make a host function: they belong to offloaded code, and the host ignores them.
/// Under `#[offload(stands_for = expression)]` only devices run a function's body, and the CPU that expression.
///
/// | Directive | On | Meaning |
/// |---|---|---|
/// | `#[offload(clauses)]` | A `for` loop | Runs its iterations in parallel. |
/// | `#[offload(data, map(..))]` | A block or a host loop | Keeps variables on the device meanwhile. |
/// | `#[offload(update(host: a))]` | A block in such a region | Lets the host read `a`, or with `mut a` change it. |
/// | `#[offload(team)]` | A `for` loop in offloaded code | The threads of one outer iteration share its iterations out. It takes `reduction`, `scan`, `collapse` and `independent`. |
/// | `#[offload(refill)]` | A loop in offloaded code | A GPU lane that is done starts its next iteration. |
///
/// | Clause of a loop | Meaning |
/// |---|---|
/// | `map(to: a)`, `map(tofrom: a)`, `map(from: a)` | `a` is read, which is the default, or may be written. `a[lo..hi]` maps a section. |
/// | `present(a)` | Panics if `a` would have to be copied. |
/// | `reduction(op: x)` | `+`, `*`, `min`, `max`, `&`, `\|`, `^`, `&&`, `\|\|`, `minloc`, `maxloc` or [`merge`](Reduce). |
/// | `scan(op: x)` | A reduction that the body may also read, or index a write by. |
/// | `private(tmp)` | Each thread has scratch of this length. |
/// | `independent(a)` | Promises that no two iterations meet in `a`, where that cannot be proved. |
/// | `collapse(n)` | The `n` outer loops are one parallel space. |
/// | `device(expr)`, `if(cond)` | Where to run. A false `if` runs on the CPU. |
/// | `nowait` | Does not wait for the device. |
/// | `fallible` | An [`Error`] leaves by `?`. |
/// | `reproducible` | Float reductions have the same bits on every device. |
/// | `schedule(dynamic)`, `threads(n)`, `team_size(n)`, `specialize(v)`, `fast_math` | Tuning. |
pub use offload_macros::offload;

/// All that most programs need.
pub mod prelude {
    pub use crate::{
        Append, Array, AsView, AsViewMut, Atomic, Device, Int, Offload, Real, Reduce, Tally, View,
        ViewMut, offload,
    };
}
