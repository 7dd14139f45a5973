//! Usage: `workloads offload|rayon|serial|pasted NAME:SIZE...`, on the device of `OFFLOAD_DEVICE`.

use offload_benches::timing::{Measured, report};
use offload_benches::{
    annotated, by_rayon, everyday, further, matrices, methods, photons, solvers, sparse,
};

fn run(program: &str, name: &str, size: usize) -> Option<Measured> {
    Some(match (program, name) {
        ("rayon", "triad_f64") => by_rayon::triad(size),
        ("rayon", "dot_f64") => by_rayon::dot(size),
        ("rayon", "stencil5") => by_rayon::stencil5(size),
        ("rayon", "components") => by_rayon::components(size),
        ("rayon", "d3q19") => by_rayon::d3q19(size),
        ("serial", "scan") => sparse::serial_scan(size),
        ("offload", "cube60") => photons::cube60(size),
        ("serial" | "offload", "short_loop") => annotated::short_loop(size, program == "offload"),
        ("offload", "sum") => annotated::sum(size),
        ("offload", "minloc") => annotated::minloc(size),
        ("offload", "histogram") => annotated::histogram(size),
        ("offload", "stencil5") => annotated::stencil5(size),
        ("offload", "stencil7") => annotated::stencil7(size),
        ("offload", "components") => annotated::components(size),
        ("offload", "d3q19") => annotated::d3q19(size),
        ("offload", "nbody") => annotated::nbody(size),
        ("offload", "escape") => annotated::escape(size),
        ("offload", "round_trip") => annotated::round_trip(size),
        ("offload", "gemv") => everyday::gemv(size),
        ("offload", "column_sums") => matrices::column_sums(size),
        ("offload", "softmax") => matrices::softmax(size, std::hint::black_box(1024)),
        ("offload", "sparse_even") => matrices::sparse(size, true),
        ("offload", "sparse_uneven") => matrices::sparse(size, false),
        ("offload", "gemm") => matrices::gemm(size),
        ("offload", "transpose") => everyday::transpose(size),
        ("offload", "convolution") => everyday::convolution(size, std::hint::black_box(4)),
        ("offload", "push") => everyday::push(size),
        ("offload", "grey") => everyday::grey(size),
        ("offload", "elimination") => everyday::elimination(size),
        ("offload", "triangle") => everyday::triangle(size),
        ("pasted" | "offload", "method_stencil") => methods::stencil(size, program == "pasted"),
        ("offload", "cg") => methods::cg(size),
        ("offload", "lookup") => methods::lookup(size),
        ("offload", _) => match name.split_once('_')? {
            (kernel, "f32") => annotated::stream::<f32>(kernel, size),
            (kernel, _) => annotated::stream::<f64>(kernel, size),
        },
        _ => return None,
    })
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let program = arguments.next().expect("a program");
    report(arguments, |name, size| {
        let further = || {
            further::run(name, size)
                .or_else(|| solvers::run(name, size))
                .or_else(|| sparse::run(name, size))
        };
        (program == "offload").then(further).flatten().or_else(|| run(&program, name, size))
    });
}
