//! The build script: writes `FUZZ_COUNT` random functions, and the kernels that call them.

mod function;
mod grammar;
mod literal;
mod ty;

use std::path::Path;
use std::{env, fs};

use fastrand::Rng;
use function::Function;

/// Starting a device compiler costs more than compiling one function.
const FUNCTIONS_PER_KERNEL: usize = 25;

fn setting(name: &str) -> Option<u64> {
    println!("cargo::rerun-if-env-changed={name}");
    let value = env::var(name).ok()?;
    Some(value.parse().unwrap_or_else(|error| panic!("{name}={value}: {error}")))
}

fn main() -> std::io::Result<()> {
    let groups = grammar::groups();
    let mut roots: Vec<_> =
        groups.iter().flat_map(|group| group.rules.iter().map(move |rule| (group, rule))).collect();
    let seed = setting("FUZZ_SEED").unwrap_or(0);
    let count = setting("FUZZ_COUNT").map_or(roots.len() + 150, |count| count as usize);
    let mut rng = Rng::with_seed(seed);
    // Each rule takes its turn as the outermost. Seed 0 first tries each on bare parameters.
    rng.shuffle(&mut roots);
    let bare = if seed == 0 { roots.len() } else { 0 };
    let grow = |index: usize| {
        let size = if index < bare { 1 } else { rng.usize(2..=8) };
        let (name, root) = (format!("fn{}", index + 1), roots[index % roots.len()]);
        let mut function = function::generate(&name, &groups, root, size, &mut rng);
        // One such loop changes the schedule of its whole kernel, so half the kernels go without.
        if (index / FUNCTIONS_PER_KERNEL).is_multiple_of(2) {
            function.source = function.source.replace(function::REFILL, "");
        }
        function
    };
    let functions: Vec<_> = (0..count).map(grow).collect();

    // Function `fnN` is on line N, which is what a refusal names.
    let mut code: String = functions.iter().map(|f| format!("#[offload] {}\n", f.source)).collect();
    let mut kernels = String::new();
    for (index, members) in functions.chunks(FUNCTIONS_PER_KERNEL).enumerate() {
        let first = 1 + index * FUNCTIONS_PER_KERNEL;
        code += &kernel(first, members, &mut rng);
        let members: String = (first..).zip(members).map(description).collect();
        kernels += &format!(
            "Kernel {{ native: select{first}, offloaded: launch{first}, functions: &[\n{members}] }},\n"
        );
    }
    code +=
        &format!("pub const SEED: u64 = {seed};\npub static KERNELS: &[Kernel] = &[{kernels}];");
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("batch.rs"), code)
}

fn description((number, function): (usize, &Function)) -> String {
    let parameters: Vec<_> = function.parameters.iter().map(|p| p.ty.head).collect();
    let source = &function.source;
    format!("Function {{ number: {number}, parameters: &{parameters:?}, source: {source:?} }},\n")
}

fn kernel(first: usize, members: &[Function], rng: &mut Rng) -> String {
    let arm = |(number, function): (usize, &Function)| {
        let types = function.parameters.iter().map(|parameter| &parameter.ty);
        let arguments: Vec<_> =
            types.enumerate().map(|(k, ty)| argument(k, ty, rng)).chain(["rules".into()]).collect();
        let unwrap = if function.returns_option { ".unwrap_or(0xdead)" } else { "" };
        format!("        {number} => fn{number}({}){unwrap},\n", arguments.join(", "))
    };
    let arms: String = (first..).zip(members).map(arm).collect();
    format!(
        "#[offload]
fn select{first}(case: Case, i: usize, table: &[i32], rules: &Rules) -> u64 {{
    let [word0, word1, word2, word3] = case.words;
    let (len, singles, doubles): (usize, [f32; 4], [f64; 4]) = (table.len(), case.singles(), case.doubles());
    match case.function {{
{arms}        _ => 0,
    }}
}}
#[offload]
fn launch{first}(cases: &[Case], table: &[i32], rules: &Rules, results: &mut [u64]) {{
    #[offload(map(tofrom: results))]
    for i in 0..results.len() {{
        results[i] = select{first}(cases[i], i, table, rules);
    }}
}}
"
    )
}

/// Some integers come from the loop's counter or from a length. The launch-time analysis knows
/// their ranges, and drops the checks that it can prove.
fn argument(position: usize, ty: &ty::Ty, rng: &mut Rng) -> String {
    match (ty.head, rng.u8(..16)) {
        ("Slice", _) => "table".into(),
        ("bool", _) => format!("word{position} != 0"),
        ("f32", _) => format!("singles[{position}]"),
        ("f64", _) => format!("doubles[{position}]"),
        (_, 0) => format!("i as {ty}"),
        (_, 1) => format!("(i as i64 - 100) as {ty}"),
        (_, 2) => format!("len as {ty}"),
        _ => format!("word{position} as {ty}"),
    }
}
