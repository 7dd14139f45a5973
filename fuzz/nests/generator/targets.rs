//! `target` statements. Values are kept below 64, so every sum is exact.

use fastrand::Rng;

use crate::{Nest, one_of, pick};

/// A team loop over `k`, which is below `n`.
fn over(rng: &mut Rng, clauses: &str, body: &str) -> String {
    let (collapse, head, close) = match rng.u8(..6) {
        0 => (
            "collapse(2), ",
            "for y in 0..n / q { for x in 0..q {\nlet k = y * q + x;".into(),
            "}}",
        ),
        _ => {
            let range = one_of(
                rng,
                "0..n | 0..n | t.min(n)..n | (0..n).rev() | (t % 2..n).step_by(2) | 0..(s as usize * 40).min(n)",
            );
            ("", format!("for k in {range} {{"), "}")
        }
    };
    format!("#[offload(team, {collapse}{clauses})]\n{head}\n{body}\n{close}\n")
}

/// Statements that use the buffers `u` and `v`, the number `s` and the round `t`.
fn step(rng: &mut Rng, items: &mut String) -> String {
    let (to, from) = pick(rng, &[("u", "v"), ("v", "u")]);
    let other = one_of(
        rng,
        "k | k | n - 1 - k | (k + 1) % n | k / 2 | b[k] as usize % n | (k * 7 + t) % n",
    );
    match rng.u8(..12) {
        0 | 1 => "std::mem::swap(&mut u, &mut v);\n".into(),
        2 => format!("s = {from}[n / 2];\n{to}[t % n] = (s + {to}[n - 1]) % 64 as T;\n"),
        3 => format!(
            "let mut live = n;\nwhile live > 1 + n / 8 {{\nlet half = live.div_ceil(2);\n#[offload(team)]\n\
             for k in 0..live - half {{ {to}[k] = ({to}[k] + {to}[k + half]) % 64 as T; }}\nlive = half;\n}}\n"
        ),
        4 => {
            let (name, body) =
                (format!("step{}", items.len()), format!("to[k] = (from[{other}] + s) % 64 as T;"));
            *items += &format!(
                "#[offload]\nfn {name}(to: &mut [T], from: &[T], b: &[T], [t, n, q]: [usize; 3], s: T) {{\n{}}}\n",
                over(rng, "", &body)
            );
            format!("{name}(&mut {to}, &{from}, b, [t, n, q], s);\n")
        }
        5..=7 => {
            let forms = [
                ("+", "s", "r += value;", "r"),
                ("max", "0 as T", "r = r.max(value);", "r"),
                ("+", "[0 as T; 3]", "r[k % 3] += value;", "r[0] + r[2] * 2 as T"),
                ("minloc", "(9 as T, 5)", "if value < r.0 { r = (value, k); }", "r.0 + r.1 as T"),
            ];
            let (operator, start, update, result) = pick(rng, &forms);
            let store = if rng.bool() { format!("{to}[k] = value;") } else { String::new() };
            let body = format!("let value = {from}[{other}];\n{update}\n{store}");
            let reduce = over(rng, &format!("reduction({operator}: r)"), &body);
            format!("let mut r = {start};\n{reduce}s = ({result}) % 64 as T;\n")
        }
        8 => over(rng, "", &format!("c[k] = (c[k] + {from}[{other}]) % 64 as T;")),
        _ => over(rng, "", &format!("{to}[k] = ({to}[k] + {from}[{other}] + a[k] + s) % 64 as T;")),
    }
}

/// Up to `m` rounds over two buffers of `n` cells.
pub fn solver(rng: &mut Rng) -> Nest {
    let (element, mut items, mut steps) =
        (one_of(rng, "f32 | f64 | i32 | u32 | i64"), String::new(), String::new());
    for _ in 0..rng.usize(3..8) {
        let around = one_of(rng, " |  |  | if t % 3 != 1 | if s > 20 as T | for _ in 0..t % 3");
        steps += &format!("{around} {{\n{}}}\n", step(rng, &mut items));
    }
    let exit = one_of(rng, " | if s % 8 as T == 5 as T { break; }");
    let statement = match rng.u8(..4) {
        0 => format!("for t in 0..m {{\n{steps}rounds += 1;\n{exit}}}"),
        1 => format!("while rounds < m {{\nlet t = rounds;\nrounds += 1;\n{steps}{exit}}}"),
        2 => format!(
            "loop {{\nlet t = rounds;\n{steps}rounds += 1;\nif rounds == m {{ break; }}\n{exit}}}"
        ),
        _ => format!("{{\nlet t = m;\n{steps}}}"),
    };
    let clauses = one_of(rng, " |  | reproducible, | threads(size),");
    let body = format!(
        "let start = |salt: usize| Vec::from_iter((0..n).map(|k| ((k * k + salt) % 61) as T));\n\
         let (mut u, mut v, mut s, mut rounds) = (start(p), start(7), 1 as T, 0usize);\n\
         #[offload(target, {clauses} map(tofrom: u, v, c, s, rounds))]\n{statement}\n\
         for k in 0..n {{ (c[n + k], c[2 * n + k]) = (u[k], v[k]); }}\n\
         (c[3 * n], c[3 * n + 1]) = (s, rounds as T);\n"
    );
    let limits = pick(rng, &[[50, 9, 900, 30], [50, 4, 20_000, 100]]);
    Nest {
        element,
        items,
        body,
        lens: ["n", "n", "3 * n + 2"].map(Into::into),
        limits,
        regroups: true,
    }
}
