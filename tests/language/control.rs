//! Control flow, patterns and the types that they take apart.

use offload::prelude::*;

use crate::digits;

agree_with_native!(
    labels_and_loops,
    patterns,
    let_chains,
    errors_with_text,
    configured,
    characters,
    updates
);

#[offload]
fn labels_and_loops(seed: u32) -> (i32, u32, i32) {
    let (table, mut visited) = (digits::<6>(seed), 0);
    'rows: for row in 0..6 {
        for column in 0..6 {
            if column > row {
                continue 'rows;
            } else if table[row] * table[column] > 20 {
                break 'rows;
            }
            visited += 1;
        }
    }
    let mut power = 1;
    let above = loop {
        power *= 3;
        if power > seed {
            break power;
        }
    };
    let sign;
    'decided: {
        if table[0] < 0 {
            sign = -1;
            break 'decided;
        }
        sign = 1;
    }
    (visited, above, sign)
}

#[derive(Clone, Copy, Offload)]
enum Axis {
    X,
    Y = 5,
}

#[derive(Clone, Copy, Offload)]
enum Event {
    Idle,
    Hop(Axis, i32),
    Split { parts: [i32; 3], weight: Option<f32> },
}

#[offload]
fn patterns(seed: u32) -> [i32; 3] {
    const LIMIT: i32 = 2;
    let [kind, a, rest @ ..] = digits::<5>(seed);
    let mut event = match kind {
        ..0 => Event::Idle,
        0 | LIMIT => Event::Hop(if a > 0 { Axis::X } else { Axis::Y }, a),
        _ => Event::Split { parts: rest, weight: (a > 1).then_some(0.5) },
    };
    if let Event::Hop(_, length) | Event::Split { parts: [.., length], .. } = &mut event {
        *length += 10;
    }
    let code = match event {
        Event::Idle => 0,
        Event::Hop(Axis::X, length @ 11..=13) => length,
        Event::Hop(axis, length) => axis as i32 - length,
        Event::Split { parts: [first, .., last], weight: None } if first < last => last - first,
        Event::Split { parts, weight } => parts[1] + weight.map_or(7, |w| (w * 4.0) as i32),
    };
    let ends = match &rest[..seed as usize % 4] {
        [] => -1,
        [only] => *only,
        [first, middle @ .., last] => first * last + middle.len() as i32,
    };
    [code, ends, matches!(event, Event::Hop(Axis::Y, _)) as i32]
}

#[offload]
fn let_chains(seed: u32) -> i32 {
    let table = digits::<4>(seed);
    let Some(&first) = table.get(seed as usize % 6) else { return -100 };
    let (mut total, mut rest) = (0, &table[..]);
    while let [head, tail @ ..] = rest
        && *head != 0
    {
        (total, rest) = (total + head, tail);
    }
    if let Some(half) = first.checked_div(total)
        && half > 0
        && let Ok(small) = u8::try_from(total)
    {
        return half + i32::from(small);
    }
    total
}

#[offload]
fn root(x: i32) -> Result<f32, &'static str> {
    match x {
        ..0 => Err("negative"),
        0 => Err("zero"),
        _ => Ok((x as f32).sqrt()),
    }
}

#[offload]
fn errors_with_text(seed: u32) -> f32 {
    let [a, b] = digits(seed);
    let both = || -> Result<f32, &str> { Ok(root(a)? + root(b)?) };
    match both() {
        Ok(sum) => sum,
        Err("zero") => 0.0,
        Err(why) => -(why.len() as f32),
    }
}

#[offload]
fn configured(seed: u32) -> u32 {
    #[cfg(test)]
    let mut scale = seed + 2;
    #[cfg(not(test))]
    let mut scale = missing(1.0);
    #[cfg(not(test))]
    {
        scale = missing(scale + 1);
    }
    #[cfg(test)]
    {
        scale *= 3;
    }
    #[cfg(not(test))]
    panic!("left out");
    scale + cfg!(test) as u32
}

#[offload]
fn characters(seed: u32) -> (char, Option<u32>, bool, u8) {
    let letter = (b'0' + 2 * seed as u8) as char;
    let base = b"ACGT"[seed as usize % 4].to_ascii_lowercase();
    (letter.to_ascii_uppercase(), letter.to_digit(16), matches!(letter, 'a'..='m' | '4'), base)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Offload)]
struct State {
    position: [f32; 2],
    steps: u32,
    last: Option<i32>,
}

#[offload]
fn updates(seed: u32) -> (State, State, u32) {
    static WEIGHTS: [(f32, u32); 3] = [(0.5, 1), (0.25, 2), (0.125, 3)];
    let (weight, steps) = WEIGHTS[seed as usize % 3];
    let mut a = State { steps, ..Default::default() };
    let mut b = State { position: [weight; 2], ..a };
    let chosen = if seed < 20 { &mut a } else { &mut b };
    *chosen.last.get_or_insert(4) += seed as i32;
    std::mem::swap(&mut a.position, &mut b.position);
    let taken = std::mem::take(&mut a.steps);
    (a, b, taken)
}
