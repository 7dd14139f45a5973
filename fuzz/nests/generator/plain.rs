//! Nests with no `team`, which a device may tile, turn or load widely, but must keep every bit of.

use fastrand::Rng;

use crate::{Nest, one_of, pick};

const ELEMENTS: &str = "f32 | f32 | f64 | i32 | u32 | i64 | u16 | u8";

fn nest(element: &'static str, body: String, lens: [&str; 3], limits: [usize; 4]) -> Nest {
    Nest {
        element,
        items: String::new(),
        body,
        lens: lens.map(Into::into),
        limits,
        regroups: false,
    }
}

/// A step that folds `x` and `y` into `acc`, and the value that `acc` starts from.
fn fold(rng: &mut Rng, element: &str) -> (&'static str, &'static str) {
    let sum = match element.starts_with('f') {
        true => {
            one_of(rng, "acc + x * y | acc + x * y | x.mul_add(y, acc) | acc + (x - y) * (x - y)")
        }
        false => one_of(rng, "acc.wrapping_add(x.wrapping_mul(y)) | acc.rotate_left(1) ^ x ^ y"),
    };
    pick(
        rng,
        &[
            (sum, "0 as T"),
            (sum, "1 as T"),
            ("acc.min(x + y)", "T::MAX"),
            ("acc.max(x.min(y))", "T::MIN"),
        ],
    )
}

/// Collapsed loops, each given by its counter and its header.
fn collapsed(loops: &[(&str, &str)], body: &str) -> String {
    let heads: String =
        loops.iter().map(|(name, range)| format!("for {name} in {range} {{\n")).collect();
    let depth = loops.len();
    format!("#[offload(collapse({depth}), map(tofrom: c))]\n{heads}{body}\n{}\n", "}".repeat(depth))
}

/// `p` products of an `m` by `q` matrix and a `q` by `n` one, in any layout.
pub fn product(rng: &mut Rng) -> Nest {
    let element = one_of(rng, ELEMENTS);
    let ((step, start), is_batched) = (fold(rng, element), rng.u8(..3) == 0);
    let ([turn_a, turn_b, turn_c], form) = ([0, 1, 2].map(|_| rng.u8(..3) == 0), rng.u8(..6));
    let (mut items, mut before, mut counts) = (String::new(), String::new(), false);
    let (batch, limit) = if is_batched { ("l", [5, 40, 40, 40]) } else { ("0", [1, 150, 150, 70]) };
    let at = |turned, [(row, rows), (column, columns)]: [(&str, &str); 2]| match turned {
        false => format!("({batch} * {rows} + {row}) * {columns} + {column}"),
        true => format!("({batch} * {columns} + {column}) * {rows} + {row}"),
    };
    let in_a = |k| at(turn_a, [("i", "m"), (k, "q")]);
    let in_b = |k| at(turn_b, [(k, "q"), ("j", "n")]);
    let cell = format!("c[{}]", at(turn_c, [("i", "m"), ("j", "n")]));
    let counted = |x: &str, y: &str, range: &str| {
        format!(
            "let mut acc: T = {start};\nfor k in {range} {{ let (x, y) = ({x}, {y}); acc = {step}; }}\n"
        )
    };
    let (x, y) = (format!("a[{}]", in_a("k")), format!("b[{}]", in_b("k")));
    let body = match form {
        0 => {
            let (down_a, down_b) = (if turn_a { "m" } else { "1" }, if turn_b { "1" } else { "n" });
            let xs = format!("a[{}..].iter().step_by({down_a}).take(q)", in_a("0"));
            let ys = format!("b[{}..].iter().step_by({down_b})", in_b("0"));
            format!("{cell} = {xs}.zip({ys}).fold({start}, |acc: T, (&x, &y)| {step});")
        }
        1 => {
            items = format!(
                "#[offload]\nfn entry(a: &[T], b: &[T], [l, i, j]: [usize; 3], [m, n, q]: [usize; 3]) -> T {{\n{}acc\n}}\n",
                counted(&x, &y, "0..q")
            );
            format!("{cell} = entry(a, b, [{batch}, i, j], [m, n, q]);")
        }
        2 => format!("for k in 0..q {{ let (acc, x, y) = ({cell}, {x}, {y}); {cell} = {step}; }}"),
        3 => {
            let shapes =
                [(turn_a, "a", ["m", "q"], ["i", "k"]), (turn_b, "b", ["q", "n"], ["k", "j"])];
            let [x, y] = shapes.map(|(turned, name, mut shape, mut index)| {
                if turned {
                    shape.reverse();
                    index.reverse();
                }
                let [rows, columns] = shape;
                before += &format!(
                    "let {name} = Array::from_fn([p, {rows}, {columns}], |[l, r, s]| {name}[(l * {rows} + r) * {columns} + s]);\n"
                );
                format!("{name}[[{batch}, {}]]", index.join(", "))
            });
            format!("{}{cell} = acc;", counted(&x, &y, "0..q"))
        }
        _ => {
            let range = one_of(rng, "0..q | 0..q | 0..q | 1..q | (0..q).rev() | 0..q.min(i + 1)");
            let store = one_of(rng, "C = acc; | C = acc.max(C); | if i != j { C = acc; }");
            counts = rng.u8(..3) == 0;
            let count = if counts { "if acc > 20 as T { count += i + 2 * j; }\n" } else { "" };
            counted(&x, &y, range) + count + &store.replace('C', &cell)
        }
    };
    let body = one_of(
        rng,
        "B | B | B | if j <= i { B } | if i + j < q || i == 2 * j { continue; } B | if j > i { B } else { C = 3 as T; }",
    )
    .replace('C', &cell)
    .replace('B', &body);
    let mut loops = vec![("i", "0..m"), ("j", "0..n")];
    if rng.u8(..4) == 0 {
        loops.reverse();
    }
    loops.splice(..0, is_batched.then_some(("l", "0..p")));
    let mut body = before + &collapsed(&loops, &body);
    if counts {
        let looped = body.replace("map(tofrom: c)", "map(tofrom: c), reduction(+: count)");
        body = format!("let mut count = 0;\n{looped}c[0] = (count % 251) as T;\n");
    }
    Nest { items, ..nest(element, body, ["p * m * q", "p * q * n", "p * m * n"], limit) }
}

/// Two to four axes, which are read in one order and written in another.
pub fn permutation(rng: &mut Rng) -> Nest {
    let axes = &[("i", "m"), ("j", "n"), ("k", "q"), ("l", "p")][..pick(rng, &[2, 2, 3, 4])];
    let mut flat = |is_shuffled: bool| {
        let mut order = axes.to_vec();
        if is_shuffled {
            rng.shuffle(&mut order[1..]);
            order.rotate_left(1);
        }
        order
            .iter()
            .fold("0".to_string(), |index, (counter, len)| format!("({index}) * {len} + {counter}"))
    };
    let (straight, turned, other) = (flat(false), flat(true), flat(true));
    let (to, from) = if rng.bool() { (&straight, &turned) } else { (&turned, &straight) };
    let body = match rng.u8(..4) {
        0 => format!("c[{to}] = a[{from}] + b[{other}];"),
        1 => format!("if a[{from}] > 2 as T {{ c[{to}] = a[{from}]; }}"),
        _ => format!("c[{to}] = a[{from}];"),
    };
    let ranges = Vec::from_iter(axes.iter().map(|(_, len)| format!("0..{len}")));
    let loops = Vec::from_iter(axes.iter().zip(&ranges).map(|(axis, range)| (axis.0, &**range)));
    let limits = [[1, 200, 200, 1], [1, 70, 40, 40], [6, 35, 35, 10]][axes.len() - 2];
    nest(one_of(rng, ELEMENTS), collapsed(&loops, &body), ["p * m * n * q"; 3], limits)
}

/// A window of weights over an `m` by `n` image, or over a line.
pub fn filter(rng: &mut Rng) -> Nest {
    let element = one_of(rng, ELEMENTS);
    let ((step, start), is_line) = (fold(rng, element), rng.u8(..4) == 0);
    let width = one_of(rng, "3 | 5 | 9 | 2 | q");
    let height = if is_line { "1" } else { pick(rng, &[width, width, "3"]) };
    let (row, column) = (
        format!("(i + u) as isize - {height} as isize / 2"),
        format!("(j + v) as isize - {width} as isize / 2"),
    );
    let (read, len) = match rng.u8(..5) {
        0 => (
            format!(
                "a[({row}).clamp(0, m as isize - 1) as usize * n + ({column}).clamp(0, n as isize - 1) as usize]"
            ),
            "m * n".to_string(),
        ),
        1 => (
            format!(
                "{{ let (r, s) = ({row}, {column}); if r < 0 || s < 0 || r >= m as isize || s >= n as isize {{ continue; }} a[r as usize * n + s as usize] }}"
            ),
            "m * n".to_string(),
        ),
        2 => (
            "{ let (r, s) = ((i + u).wrapping_sub(1), (j + v).wrapping_sub(1)); if r < m && s < n { a[r * n + s] } else { 1 as T } }".into(),
            "m * n".to_string(),
        ),
        _ => (
            format!("a[(i + u) * (n + {width} - 1) + j + v]"),
            format!("(m + {height} - 1) * (n + {width} - 1)"),
        ),
    };
    let border = one_of(
        rng,
        " |  | if i == 0 || j + 2 > n { continue; } | if j < p || i + 1 >= m { c[i * n + j] = 9 as T; continue; }",
    );
    let layers = one_of(rng, "0..1 | 0..1 | 0..p");
    let body = format!(
        "{border}\nlet mut acc: T = {start};\nfor l in {layers} {{ for u in 0..{height} {{ for v in 0..{width} {{\n\
         let (x, y) = ({read}, b[(l * {height} + u) * {width} + v]);\nacc = {step};\n}} }} }}\nc[i * n + j] = acc;"
    );
    let body =
        if layers == "0..1" { body.replace("for l in 0..1 {", "{ let l = 0;") } else { body };
    let (body, limits) = match is_line {
        true => (collapsed(&[("j", "0..n")], &format!("let i = 0;\n{body}")), [1, 1, 5000, 12]),
        false => (collapsed(&[("i", "0..m"), ("j", "0..n")], &body), [3, 100, 150, 7]),
    };
    nest(element, body, [&len, &format!("p * {height} * {width}"), "m * n"], limits)
}

/// Narrow elements, alone or in groups, from a start that need not be aligned.
pub fn bytes(rng: &mut Rng) -> Nest {
    let (from, to) = (pick(rng, &[1, 1, 2, 3, 4]), pick(rng, &[1, 1, 3, 4]));
    let mut value = |k: usize| {
        let text = one_of(
            rng,
            "X.wrapping_mul(3) | X.saturating_sub(b[i]) | X ^ b[i] | b[X as usize % n]",
        );
        text.replace('X', &format!("a[{from} * i + {}]", (k + 1) % from))
    };
    let stores: String = (0..to).map(|k| format!("c[{to} * i + {k}] = {};\n", value(k))).collect();
    let stores = if rng.u8(..4) == 0 { format!("if b[i] % 4 != 0 {{\n{stores}}}") } else { stores };
    let start = one_of(rng, "0 | 0 | p");
    let body = format!("let (a, c) = (&a[{start}..], &mut c[{start}..]);\n")
        + &collapsed(&[("i", "0..n")], &stores);
    let lens = [from, 1, to].map(|group| format!("{group} * n + p"));
    nest(one_of(rng, "u8 | u8 | u16"), body, lens.each_ref().map(|len| &**len), [5, 1, 20_000, 1])
}

/// An array of structs, of which the loop reads some fields and writes some.
pub fn structs(rng: &mut Rng) -> Nest {
    let (count, usual) = (rng.usize(2..9), one_of(rng, ELEMENTS));
    let types = Vec::from_iter(
        (0..count).map(|_| if rng.u8(..4) == 0 { one_of(rng, ELEMENTS) } else { usual }),
    );
    let each = |text: &dyn Fn(usize, &str) -> String| -> String {
        types.iter().enumerate().map(|(k, ty)| text(k, ty)).collect()
    };
    let items = format!(
        "#[derive(Offload, Clone, Copy)]\nstruct Item {{ {} }}\n",
        each(&|k, ty| format!("f{k}: {ty}, "))
    );
    let (target, source, after) = pick(
        rng,
        &[
            ("items[i]", "items[i]", ""),
            ("items[i]", "old[i]", ""),
            ("item", "item", "items[i] = item;"),
            ("item", "old[n - 1 - i]", "items[i] = item;"),
        ],
    );
    let mut update = |_| {
        let (to, from) = (rng.usize(..count), rng.usize(..count));
        format!(
            "{target}.f{to} = {target}.f{to} / 2 as {0} + {source}.f{from} as {0};\n",
            types[to]
        )
    };
    let updates: String = (0..1 + count / 2).map(&mut update).collect();
    let body = format!(
        "let old = Vec::from_iter(a.chunks_exact({count}).map(|a| Item {{ {} }}));\nlet mut items = old.clone();\n\
         #[offload(map(tofrom: items))]\nfor i in 0..n {{\n{}{updates}{after}\n}}\n\
         for (item, c) in items.iter().zip(c.chunks_mut({count})) {{ {} }}\n",
        each(&|k, ty| format!("f{k}: a[{k}] as {ty}, ")),
        if after.is_empty() { "" } else { "let mut item = old[i];\n" },
        each(&|k, _| format!("c[{k}] = item.f{k} as T; ")),
    );
    let len = format!("{count} * n");
    Nest { items, ..nest("f64", body, [&len, "0", &len], [1, 1, 5000, 1]) }
}
