//! What to write in place of a word that is not known.

/// What OpenMP and OpenACC users write, and what to write here.
const HABITS: [(&[&str], &str); 19] = [
    (
        &["copyin", "to"],
        "write `map(to: ..)`, or nothing: what the loop reads is mapped by default",
    ),
    (&["copy", "copyout", "tofrom", "from"], "write `map(tofrom: ..)`"),
    (&["create", "alloc"], "write `map(alloc: ..)` on a `data` region"),
    (
        &["firstprivate"],
        "leave it out; for a copy that each iteration changes, write `let mut x = x;` in the body",
    ),
    (&["lastprivate"], "compute the last iteration's value after the loop, or use a `reduction`"),
    (
        &["shared", "default", "defaultmap"],
        "leave it out: what the loop reads is shared, and what it writes needs `map(tofrom: ..)`",
    ),
    (
        &[
            "target",
            "teams",
            "distribute",
            "parallel",
            "for",
            "loop",
            "kernels",
            "gang",
            "omp",
            "acc",
            "pragma",
            "do",
        ],
        "leave it out: `#[offload]` on a `for` loop already runs it in parallel on the device",
    ),
    (
        &["worker", "vector", "simd"],
        "leave it out on the outer loop, and write `team` on an inner loop that is to run in parallel",
    ),
    (&["num_threads", "thread_limit", "vector_length"], "write `threads(n)`"),
    (
        &["num_teams", "num_gangs", "num_workers", "dist_schedule"],
        "leave it out: the grid is chosen for you",
    ),
    (&["async", "depend"], "write `nowait`; whatever needs the data waits for it"),
    (&["atomic", "critical"], "use an `Atomic`, a `Tally` or a `reduction`"),
    (
        &["routine", "declare", "seq"],
        "put a bare `#[offload]` on the function, and no directive on an inner loop",
    ),
    (&["enter", "exit"], "use a `data` region, or an `Array` for data that outlives one function"),
    (&["deviceptr", "is_device_ptr", "use_device_ptr"], "use an `Array` or a `View`"),
    (&["tile"], "write `collapse(n)`; the blocks are chosen for you"),
    (&["wait", "taskwait"], "call `device.wait()`, or nothing: whatever needs the data waits"),
    (
        &["ordered", "barrier", "single", "master"],
        "iterations have no order, so end the loop there and start another",
    ),
    (&["host"], "`#[offload(host)]` goes on a function; `if(false)` runs a loop on the CPU"),
];

/// Advice on a word that is not one of the `clauses`.
pub fn instead_of<'a>(word: &str, clauses: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match HABITS.iter().find(|(names, _)| names.contains(&word)) {
        Some((_, advice)) => advice.to_string(),
        None => did_you_mean(word, clauses),
    }
}

pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str> + Clone) -> String {
    let distance = |name: &&str| strsim::damerau_levenshtein(&word.to_lowercase(), name);
    match known
        .clone()
        .into_iter()
        .min_by_key(distance)
        .filter(|name| distance(name) <= (word.len() + 1) / 3)
    {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("expected one of `{}`", known.into_iter().collect::<Vec<_>>().join("`, `")),
    }
}
