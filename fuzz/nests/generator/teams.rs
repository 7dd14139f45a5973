//! Nests with `team` loops. Inputs are at most 7, and values are kept small, so every sum is exact.

use fastrand::Rng;

use crate::{Nest, one_of, pick};

const ELEMENTS: &str = "f32 | f32 | f64 | i32 | u32 | i64";

fn clauses(rng: &mut Rng) -> &'static str {
    one_of(rng, " |  | team_size(size), | team_size(size), | reproducible, | schedule(dynamic),")
}

/// The clause `collapse` if it needs one, the loops up to the body, and their closing braces. In the
/// body `x` is a cell of `a`, and `k` is below `n`.
fn header(rng: &mut Rng) -> (&'static str, String, &'static str) {
    if rng.u8(..6) == 0 {
        let head = "for u in 0..n / q { for v in 0..q {\nlet k = u * q + v; let x = a[i * n + k];";
        return ("collapse(2), ", head.into(), "}}");
    }
    let cell = one_of(rng, "a[i * n + k] | a[i * n + k] | a[k * m + i]");
    let head = match rng.u8(..4) {
        0 => one_of(
            rng,
            "for (k, &x) in a[i * n..][..n].iter().enumerate() { | \
             for (&x, k) in a[i..].iter().step_by(m).zip(0..n) { | \
             for (k, pair) in a[i * n..][..n].chunks(2).enumerate() { let x = pair[pair.len() - 1];",
        )
        .into(),
        _ => {
            let range = one_of(
                rng,
                "0..n | 0..n | 0..n | i % n..n | (0..n).rev() | (1..n).step_by(3) | 0..=i.min(n - 1) | \
                 0..(b[i % n] as usize).pow(4).min(n) | 0..if i % 17 == 3 { n } else { n.min(4) }",
            );
            format!("for k in {range} {{\nlet x = {cell};")
        }
    };
    ("", head, "}")
}

/// A team loop that folds a row into `s`, which it leaves below 64.
fn reduction(rng: &mut Rng, element: &str) -> String {
    let term = one_of(rng, "x | x * b[k] | x + s | b[x as usize % n]");
    let mut forms = vec![
        ("+", "1 as T", "r += t;", "r"),
        ("+", "0 as T", "r = r + t;", "r"),
        ("max", "2 as T", "r = r.max(t);", "r"),
        ("min", "50 as T", "r = r.min(t);", "r"),
        ("+", "[0 as T; 3]", "r[k % 3] += t;", "r[0] + r[2] * 2 as T"),
        ("maxloc", "(0 as T, 0)", "if t > r.0 { r = (t, k); }", "r.0 + r.1 as T"),
        ("minloc", "(9 as T, 5)", "if t < r.0 { r = (t, k); }", "r.0 + r.1 as T"),
        ("||", "false", "r = r || t == 49 as T;", "u8::from(r) as T"),
    ];
    forms.extend((!element.starts_with('f')).then_some(("^", "0 as T", "r ^= t;", "r")));
    let ((operator, start, update, result), (collapse, head, close)) =
        (pick(rng, &forms), header(rng));
    let skip = one_of(rng, " |  | if k % 5 == 1 { continue; } | if x == 0 as T { continue; }");
    format!(
        "let mut r = {start};\n#[offload(team, {collapse}reduction({operator}: r))]\n\
         {head}\n{skip} let t: T = {term};\n{update}\n{close}\ns = ({result}) % 64 as T;\n"
    )
}

/// A team loop that writes the outer iteration's cells of `c`, which are at `cell`.
fn stores(rng: &mut Rng, cell: &str) -> String {
    let (collapse, head, close) = header(rng);
    let value = one_of(rng, "x + s | (C + x) % 64 as T | s * b[k]");
    format!("#[offload(team, {collapse})]\n{head}\nC = {value};\n{close}\n").replace('C', cell)
}

/// Puts a step under an `if` or in a serial loop, or leaves it as it is.
fn placed(rng: &mut Rng, step: &str) -> String {
    let around =
        one_of(rng, " |  |  | if i % 3 != 1 | if s > 3 as T | for _ in 0..i % 3 | for _ in 0..2");
    format!("{around} {{\n{step}}}\n")
}

/// Each of `m` outer iterations reduces and writes rows or columns of `n` cells.
pub fn rows(rng: &mut Rng) -> Nest {
    let (element, mut items, mut steps) = (one_of(rng, ELEMENTS), String::new(), String::new());
    let cell = one_of(rng, "c[i * n + k] | c[i * n + k] | c[k * m + i]");
    for number in 0..rng.usize(1..5) {
        let step = match rng.u8(..8) {
            0 | 1 if number > 0 => stores(rng, cell),
            2 if number > 0 => {
                format!("let k = n / 2;\n{cell} += 1 as T;\ns = {cell} % 64 as T;\n")
            }
            3 => {
                items += &format!(
                    "#[offload]\nfn step{number}(a: &[T], b: &[T], [i, m, n, q]: [usize; 4], mut s: T) -> T {{\n{}s\n}}\n",
                    reduction(rng, element)
                );
                format!("s = step{number}(a, b, [i, m, n, q], s);\n")
            }
            4 => {
                let (collapse, head, close) = header(rng);
                format!(
                    "#[offload(team, {collapse}reduction(+: total))]\n{head}\ntotal += x;\n{close}\n"
                )
            }
            _ => reduction(rng, element),
        };
        steps += &placed(rng, &step);
    }
    let body = format!(
        "let mut total = 0 as T;\n#[offload({} map(tofrom: c), reduction(+: total))]\n\
         for i in 0..m {{\nlet mut s: T = a[i];\n{steps}c[m * n + i] = s;\n{}}}\nc[m * n + m] = total;\n",
        clauses(rng),
        one_of(rng, " | total += s;\n"),
    );
    let limits = pick(rng, &[[1, 300, 70, 9], [1, 40, 700, 40], [1, 3, 9000, 100]]);
    let lens = ["m * n", "n", "m * n + m + 1"].map(Into::into);
    Nest { element, items, body, lens, limits, regroups: true }
}

/// Each outer iteration passes `n` cells back and forth between two arrays that its team shares.
pub fn shared_array(rng: &mut Rng) -> Nest {
    let element = one_of(rng, ELEMENTS);
    let (before, private, inside, most) = match rng.u8(..3) {
        0 => (
            "let (mut u, mut v) = (vec![0 as T; n], vec![0 as T; n]);\n",
            "private(u, v), ",
            String::new(),
            3000,
        ),
        _ => {
            let len = pick(rng, &[8, 33, 100, 256]);
            ("", "", format!("let (mut u, mut v) = ([0 as T; {len}], [1 as T; {len}]);\n"), len)
        }
    };
    let over =
        |range: &str, body: &str| format!("#[offload(team)]\nfor k in {range} {{\n{body}\n}}\n");
    let mut steps = over("0..n", "u[k] = a[i * n + k];");
    for _ in 0..rng.usize(1..5) {
        let other =
            one_of(rng, "n - 1 - k | (k + 1) % n | k / 2 | b[k] as usize % n | (k * 7 + i) % n");
        let step = match rng.u8(..6) {
            0 => format!(
                "let mut live = n;\nwhile live > 1 {{\nlet half = live.div_ceil(2);\n{}live = half;\n}}\n",
                over("0..live - half", "u[k] = (u[k] + u[k + half]) % 64 as T;")
            ),
            1 => "s = u[n / 2];\nu[0] = (s + u[n - 1]) % 64 as T;\n".into(),
            2 => format!(
                "let mut r = 0 as T;\n#[offload(team, reduction(+: r))]\nfor k in 0..n {{ r += u[{other}]; }}\ns = r % 64 as T;\n"
            ),
            3 => over("0..n / 2", "u.swap(k, n - 1 - k);"),
            _ => {
                over("0..n", &format!("v[k] = u[{other}] + s;"))
                    + &over("0..n", "u[k] = (u[k] + v[n - 1 - k]) % 64 as T;")
            }
        };
        steps += &placed(rng, &step);
    }
    steps +=
        &over("0..n", one_of(rng, "c[i * n + k] = u[n - 1 - k] + s; | c[k * m + i] = u[k] + s;"));
    let body = format!(
        "{before}#[offload({} {private}map(tofrom: c))]\nfor i in 0..m {{\n{inside}let mut s = 1 as T;\n{steps}}}\n",
        clauses(rng)
    );
    let lens = ["m * n", "n", "m * n"].map(Into::into);
    Nest { element, items: String::new(), body, lens, limits: [1, 40, most, 1], regroups: true }
}
