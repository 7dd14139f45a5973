//! Types and functions of a crate that the library knows nothing of.

use offload::prelude::*;
use offload::tools::Diff;
use offload_tests::{assert_panics, on_copying_devices, on_every_device};

on_every_device!(described_fields, wrapped_slices, stand_ins, the_proof_trusts_no_stand_in);
on_every_device!(made_in_a_loop);
on_copying_devices!(the_diff_finds_a_wrong_stand_in);

/// It has no attribute of ours.
mod other {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Point<T> {
        pub x: T,
        pub y: T,
    }

    pub struct Outline {
        pub closed: bool,
        pub start: Point<f32>,
        pub steps: Vec<f32>,
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Rgb(pub [u8; 3]);

    impl Rgb {
        pub fn invert(&mut self) {
            self.0 = self.0.map(|channel| !channel);
        }
    }

    pub fn checksum(bytes: &[u8]) -> u32 {
        bytes.iter().map(|&byte| u32::from(byte)).sum()
    }
}

#[derive(Offload)]
struct Stroke<T> {
    #[offload(fields(closed: bool, start: other::Point<f32> { x: f32, y: f32 }, steps: Vec<f32>))]
    outline: other::Outline,
    #[offload(fields(x: T, y: T))]
    end: other::Point<T>,
}

#[offload]
fn described_fields() {
    let stroke = |i: u32| {
        let (start, steps) = (other::Point { x: 1.0, y: i as f32 }, vec![0.5; i as usize]);
        Stroke {
            outline: other::Outline { closed: i == 3, start, steps },
            end: other::Point { x: 0, y: 0 },
        }
    };
    let mut strokes = Vec::from_iter((0..5).map(stroke));
    #[offload]
    for stroke in strokes.iter_mut() {
        let start = stroke.outline.start;
        stroke.end.x = (start.x + stroke.outline.steps.iter().sum::<f32>()) as u64;
        stroke.end.y = if stroke.outline.closed { 9 } else { start.y as u64 };
    }
    assert_eq!(
        Vec::from_iter(strokes.iter().map(|s| (s.end.x, s.end.y)))[2..],
        [(2, 2), (2, 9), (3, 4)]
    );
}

#[derive(Clone, Copy, Offload)]
#[repr(transparent)]
struct Pixel(#[offload(fields(0: [u8; 3]))] other::Rgb);

#[offload]
impl Pixel {
    #[offload(stands_for = self.0.invert())]
    fn invert(&mut self) {
        for channel in &mut self.0.0 {
            *channel = 255 - *channel;
        }
    }
}

#[offload]
fn wrapped_slices() {
    let mut image = vec![other::Rgb([1, 2, 3]); 30];
    let pixels = Pixel::wrap_mut(&mut image);
    #[offload]
    for (i, pixel) in pixels.iter_mut().enumerate() {
        pixel.invert();
        pixel.0.0[2] -= i as u8;
    }
    assert_eq!(Pixel::wrap(&image)[29].0, other::Rgb([254, 253, 223]));
}

/// Not the one that is described.
#[derive(Offload)]
struct Point {
    along: u8,
}

#[offload]
fn made_in_a_loop() {
    let mut pixels = [Pixel(other::Rgb([0; 3])); 20];
    #[offload(map(tofrom: pixels))]
    for i in 0..20 {
        let colour = other::Rgb([Point { along: i as u8 }.along, 2, 3]);
        pixels[i] = Pixel(colour);
    }
    assert_eq!(pixels[7].0, other::Rgb([7, 2, 3]));
    let start = other::Point { x: 1.0, y: 2.0 };
    let outline = other::Outline { closed: true, start, steps: vec![] };
    let mut strokes = [Stroke { outline, end: other::Point { x: 0u16, y: 0 } }];
    #[offload]
    for stroke in strokes.iter_mut() {
        stroke.end = other::Point { x: 4, y: 5 };
        stroke.outline.start = other::Point { y: 6.0, ..stroke.outline.start };
    }
    assert_eq!(strokes[0].end, other::Point { x: 4, y: 5 });
    assert_eq!(strokes[0].outline.start, other::Point { x: 1.0, y: 6.0 });
}

#[offload(stands_for = other::checksum(bytes))]
fn checksum(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |sum, &byte| sum + byte as u32)
}

#[offload]
fn stand_ins() {
    let (bytes, mut sums) = (Vec::from_iter(0..60), [0; 20]);
    #[offload(map(from: sums))]
    for i in 0..20 {
        sums[i] = checksum(&bytes[3 * i..][..3]);
    }
    assert_eq!(sums, std::array::from_fn(|i| 9 * i as u32 + 3));
}

/// Wrong in every way that would mislead a proof.
#[offload]
mod wrong {
    #[offload(stands_for = i / 2)]
    pub fn same(i: usize) -> usize {
        i
    }

    #[offload(stands_for = *i /= 2)]
    pub fn leave(i: &mut usize) {
        let _ = i;
    }

    #[offload(stands_for = _ = i)]
    pub fn check(i: usize) {
        assert!(i == 0);
    }

    #[offload(stands_for = &cells[0])]
    pub fn first(cells: &[u32]) -> &u32 {
        &cells[0]
    }
}

macro_rules! refused {
    ($words:expr, |$out:ident, $i:ident| $body:block) => {{
        #[offload]
        fn run($out: &mut [u32]) {
            #[offload(map(tofrom: $out))]
            for $i in 0..$out.len() $body
        }
        assert_panics(&$words, || run(&mut [0; 8]));
    }};
}

fn the_proof_trusts_no_stand_in() {
    refused!(["cannot offload", "`out`"], |out, i| { out[wrong::same(i)] = 1 });
    refused!(["cannot offload", "`out`"], |out, i| {
        let mut at = i;
        wrong::leave(&mut at);
        out[at] = 1;
    });
    refused!(["cannot offload", "`out`"], |out, i| {
        wrong::check(i);
        out[0] = 1;
    });
    refused!(["the stand-in `first`", "`&u32`"], |out, i| { out[i] = *wrong::first(&[1]) });
}

#[offload]
fn the_diff_finds_a_wrong_stand_in() {
    let mut out = [0; 8];
    let report = Diff::between(Device::cpu(), Device::current()).run(|| {
        #[offload(map(from: out))]
        for i in 0..8 {
            out[i] = wrong::same(i);
        }
    });
    assert!(!report.is_clean());
    assert_eq!(out, [0, 0, 1, 1, 2, 2, 3, 3], "the CPU runs the other code");
}
