//! The build script: writes `NESTS_COUNT` random loop nests, each with and without its attributes.

mod pictures;
mod plain;
mod targets;
mod teams;

use std::path::Path;
use std::{env, fs};

use fastrand::Rng;

/// The body of `fn nest([p, m, n, q]: [usize; 4], size: usize, a: &[T], b: &[T], c: &mut [T])`, where
/// `size` is for `team_size`. Each attribute has a line of its own.
pub struct Nest {
    pub element: &'static str,
    /// Items that the body uses.
    pub items: String,
    pub body: String,
    /// The lengths that `a`, `b` and `c` need.
    pub lens: [String; 3],
    /// The largest `p`, `m`, `n` and `q` to try.
    pub limits: [usize; 4],
    /// Its float sums are regrouped, so its inputs must be small whole numbers.
    pub regroups: bool,
}

pub fn pick<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

/// One of several texts with `|` between them.
pub fn one_of<'a>(rng: &mut Rng, options: &'a str) -> &'a str {
    pick(rng, &Vec::from_iter(options.split(" | ")))
}

const FAMILIES: [fn(&mut Rng) -> Nest; 12] = [
    teams::rows,
    plain::product,
    teams::shared_array,
    plain::permutation,
    teams::rows,
    plain::filter,
    plain::product,
    plain::bytes,
    plain::structs,
    targets::solver,
    targets::solver,
    pictures::picture,
];

fn setting(name: &str) -> Option<u64> {
    println!("cargo::rerun-if-env-changed={name}");
    let value = env::var(name).ok()?;
    Some(value.parse().unwrap_or_else(|error| panic!("{name}={value}: {error}")))
}

fn main() -> std::io::Result<()> {
    let seed = setting("NESTS_SEED").unwrap_or(0);
    let count = setting("NESTS_COUNT").map_or(2 * FAMILIES.len(), |count| count as usize);
    let (mut rng, mut code, mut table) = (Rng::with_seed(seed), String::new(), String::new());
    for number in 0..count {
        let Nest { element, items, body, lens, limits, regroups } =
            FAMILIES[number % FAMILIES.len()](&mut rng);
        let source = format!(
            "{items}#[offload]\npub fn nest([p, m, n, q]: [usize; 4], size: usize, a: &[T], b: &[T], \
             c: &mut [T]) {{\n{body}}}\n"
        );
        let source = format!("type T = {element};\n{source}");
        let serial: String =
            source.split_inclusive('\n').filter(|line| !line.starts_with("#[offload")).collect();
        for (name, text) in [("offloaded", &source), ("serial", &serial)] {
            code += &format!("mod {name}{number} {{\nuse offload::prelude::*;\n{text}}}\n");
        }
        table += &format!(
            "Nest {{ source: {source:?}, limits: {limits:?}, regroups: {regroups}, \
             lens: |[p, m, n, q]| [{}], \
             outcomes: |trial| [serial{number}::nest, offloaded{number}::nest].map(|nest| trial.run(nest)) }},\n",
            lens.join(", ")
        );
    }
    code += &format!("pub const SEED: u64 = {seed};\npub static NESTS: &[Nest] = &[\n{table}];");
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("batch.rs"), code)
}
