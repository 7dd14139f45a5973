//! Loops over the pixels of a picture of narrow numbers, which a device may load and store in words.

use fastrand::Rng;

use crate::{Nest, one_of, pick};

/// Reads channels of `a` near a pixel, and of the pixel itself in `c`, and writes some channels there.
pub fn picture(rng: &mut Rng) -> Nest {
    let (channels, layout) = (pick(rng, &[1, 1, 2, 3, 4, 4]), rng.u8(..4));
    let pitch = format!("(n + 2).next_multiple_of({})", one_of(rng, "16 | 16 | 8 | 4 | 1"));
    let cell = |name: &str, pixel: &str, channel: usize| match layout {
        0 => format!("{name}[{pixel}][{channel}]"),
        1 => format!("{name}[{pixel}].f{channel}"),
        _ => format!("{name}[{channels} * ({pixel}) + {channel}]"),
    };
    let mut body = String::from("let at = y * pitch + x;\n");
    if layout < 2 && rng.u8(..3) == 0 {
        body += "out[at] = from[at + 1];\n";
    }
    for _ in 0..rng.usize(1..=channels) {
        let [to, first, second] = [(); 3].map(|()| rng.usize(..channels));
        let near =
            one_of(rng, "at | at | at - 1 | at + 1 | at - pitch + 1 | at + pitch | at + p % 2");
        let (x, own) = (cell("from", near, first), cell("out", "at", second));
        let value = match rng.u8(..6) {
            0 => format!("{x} ^ {own}"),
            1 => format!("if {x} > 30 {{ {own} }} else {{ 7 }}"),
            2 => format!("b[{x} as usize]"),
            3 => format!(
                "{{ let mut sum: T = 0; for u in 0..2 {{ for v in 0..3 {{ sum = sum.rotate_left(1) ^ {}; }} }} sum }}",
                cell("from", "at + u * pitch + v - 1", first)
            ),
            _ => format!("{x}.wrapping_mul(3)"),
        };
        body += &format!("{} = {value};\n", cell("out", "at", to));
    }
    let reduces = rng.u8(..4) == 0;
    if reduces {
        body += &format!("total += {} as u64 * x as u64;\n", cell("from", "at", 0));
    }
    let reduction = if reduces { ", reduction(+: total)" } else { "" };
    let looped = match rng.u8(..3) {
        0 => format!(
            "#[offload(map(tofrom: out){reduction})]\nfor x in 1..m * pitch - 1 {{\nlet y = 1;\n{body}}}\n"
        ),
        _ => format!(
            "#[offload(collapse(2), map(tofrom: out){reduction})]\nfor y in 1..m + 1 {{\nfor x in {}..n + 1 {{\n{body}}} }}\n",
            one_of(rng, "1 | 1 | p")
        ),
    };
    let each = |text: &dyn Fn(usize) -> String| String::from_iter((0..channels).map(text));
    let [pixels, numbers] = match layout {
        0 => [format!("[{}]", each(&|k| format!("v[{k}], "))), "v".into()],
        1 => [
            format!("Pixel {{ {} }}", each(&|k| format!("f{k}: v[{k}], "))),
            format!("[{}]", each(&|k| format!("v.f{k}, "))),
        ],
        _ => ["v[0]".into(), "[v]".into()],
    };
    let group = if layout < 2 { channels } else { 1 };
    let len = format!("{channels} * (m + 2) * {pitch}");
    Nest {
        element: one_of(rng, "u8 | u8 | u16"),
        items: format!(
            "#[derive(Offload, Clone, Copy)]\nstruct Pixel {{ {} }}\n",
            each(&|k| format!("f{k}: T, "))
        ),
        body: format!(
            "let (pitch, mut total) = ({pitch}, 0u64);\n\
             let [from, mut out] = [a, &*c].map(|all| Vec::from_iter(all.chunks_exact({group}).map(|v| {pixels})));\n\
             {looped}\
             c.iter_mut().zip(out.into_iter().flat_map(|v| {numbers})).for_each(|(c, new)| *c = new ^ total as T);\n"
        ),
        lens: [len.clone(), "60".into(), len],
        limits: [5, 20, 300, 1],
        regroups: false,
    }
}
