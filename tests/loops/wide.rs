//! Loops that load and store in wide pieces keep every bit of the serial result.

use offload::prelude::*;
use offload_tests::on_every_device;

use crate::tiles::{floats, integers, is_gpu, scheduled, serial};

on_every_device!(
    a_filter_along_a_signal_loads_its_window_once,
    small_cells_go_in_wide_pieces,
    a_picture_of_bytes_goes_in_wide_pieces,
    pixels_keep_the_channels_that_are_not_written,
    wide_pieces_may_start_anywhere,
);

#[offload]
fn grey(rgba: View<u8>, mut out: ViewMut<u8>) {
    #[offload(map(from: out))]
    for i in 0..out.len() {
        out[i] = ((77 * u32::from(rgba[4 * i])
            + 150 * u32::from(rgba[4 * i + 1])
            + 29 * u32::from(rgba[4 * i + 2]))
            >> 8) as u8;
    }
}

fn grey_of(pixel: &[u8]) -> u8 {
    (pixel.iter().zip([77, 150, 29]).map(|(&part, weight)| weight * u32::from(part)).sum::<u32>()
        >> 8) as u8
}

#[offload]
fn a_filter_along_a_signal_loads_its_window_once() {
    // The emulator unrolls less than a GPU does.
    let taps = if is_gpu() { 21 } else { 8 };
    for (start, len) in [(0, 4099), (1, 1030), (3, 2)] {
        let signal = floats(start + len + taps);
        let (narrow, weights) = (&signal[start..], floats(taps));
        let wide = Vec::from_iter(narrow.iter().map(|&x| f64::from(x) / 3.0));
        let (mut smooth, mut peaks) = (vec![0.0; len], vec![0.0; len]);
        scheduled("wide loads", || {
            #[offload(map(from: smooth))]
            for i in 0..len {
                let mut sum = 0.0;
                for k in 0..taps {
                    sum += weights[k] * narrow[i + taps - 1 - k];
                }
                smooth[i] = sum;
            }
        });
        scheduled("wide loads", || {
            #[offload(map(from: peaks))]
            for i in 0..len {
                peaks[i] = wide[i..i + taps].iter().fold(1.0, |old, x| old - x);
            }
        });
        let term = |i: usize, k: usize| weights[k] * narrow[i + taps - 1 - k];
        assert!(smooth == serial([1, len], |_, i| (0..taps).fold(0.0, |sum, k| sum + term(i, k))));
        assert!(peaks == serial([1, len], |_, i| wide[i..i + taps].iter().fold(1.0, |a, x| a - x)));
    }
}

#[offload]
fn small_cells_go_in_wide_pieces() {
    for len in [1, 15, 16, 17, 4099, 70_001] {
        let bytes = Vec::from_iter(integers(4 * len).into_iter().map(|n| (n * 5) as u8));
        let mut out = vec![0; len];
        scheduled("wide loads", || grey(bytes.view(), out.view_mut()));
        assert!(out.iter().copied().eq(bytes.chunks(4).map(grey_of)), "{len}");

        let halves = Vec::from_iter(integers(len).into_iter().map(|n| n as i16 * 300));
        let (mut swapped, mut scaled) = (bytes.clone(), vec![0.0; len]);
        scheduled("wide loads", || {
            #[offload(map(tofrom: swapped), map(from: scaled))]
            for i in 0..len {
                let (first, second) = (swapped[2 * i], swapped[2 * i + 1]);
                swapped[2 * i] = second;
                swapped[2 * i + 1] = if halves[i] < 0 { first } else { swapped[2 * i] ^ 1 };
                scaled[i] = f32::from(halves[i]) / 3.0;
            }
        });
        let pair = |i: usize| {
            [bytes[2 * i + 1], if halves[i] < 0 { bytes[2 * i] } else { bytes[2 * i + 1] ^ 1 }]
        };
        assert!(
            swapped
                == Vec::from_iter((0..len).flat_map(pair).chain(bytes[2 * len..].iter().copied()))
        );
        assert!(scaled.iter().copied().eq(halves.iter().map(|&half| f32::from(half) / 3.0)));
    }
}

fn wide_pieces_may_start_anywhere() {
    let bytes = Array::from_fn(4200, |i| (i * i / 3) as u8);
    for (from, to) in [(0, 0), (1, 0), (0, 3), (8, 4)] {
        let mut out = Array::<u8>::zeros(1010);
        grey(bytes.slice(from..from + 4000), out.slice_mut(to..to + 1000));
        let expected = bytes.to_vec()[from..from + 4000].chunks(4).map(grey_of).collect();
        assert!(out.to_vec() == [vec![0; to], expected, vec![0; 10 - to]].concat());
    }
}

#[offload]
fn a_picture_of_bytes_goes_in_wide_pieces() {
    for [height, width] in [[5, 80], [9, 136], [3, 1028]] {
        let image = Vec::from_iter(integers(height * width).into_iter().map(|n| (n * 5) as u8));
        let (mut blurred, mut total) = (vec![1; height * width], 0);
        scheduled("wide loads", || {
            #[offload(collapse(2), map(tofrom: blurred), reduction(+: total))]
            for y in 1..height - 1 {
                for x in 1..width - 1 {
                    let mut sum = 0;
                    for n in 0..3 {
                        sum += u32::from(image[(y + n - 1) * width + x + 1 - n]);
                    }
                    blurred[y * width + x] = (sum / 3) as u8;
                    total += sum / 3;
                }
            }
        });
        let is_inside = |y, x| (1..height - 1).contains(&y) && (1..width - 1).contains(&x);
        let mean = |y: usize, x: usize| {
            (0..3).map(|n| u32::from(image[(y + n - 1) * width + x + 1 - n])).sum::<u32>() / 3
        };
        let means = serial([height, width], |y, x| is_inside(y, x).then(|| mean(y, x)));
        assert!(blurred.into_iter().eq(means.iter().map(|mean| mean.unwrap_or(1) as u8)));
        assert_eq!(total, means.into_iter().flatten().sum());
    }
}

#[derive(Offload, Clone, Copy, PartialEq)]
struct Pixel {
    colour: [u8; 3],
    is_opaque: bool,
}

#[offload]
fn pixels_keep_the_channels_that_are_not_written() {
    let pixel = |i: usize| Pixel { colour: [i as u8, (i / 3) as u8, 9], is_opaque: i % 3 == 1 };
    let (mut pixels, mut samples) = (Vec::from_iter((0..1003).map(pixel)), vec![-5i16; 2 * 1003]);
    scheduled("wide loads", || {
        #[offload(map(tofrom: pixels, samples))]
        for i in 0..pixels.len() {
            let old = pixels[i];
            for channel in 0..3 {
                pixels[i].colour[channel] = 255 - pixels[i].colour[channel];
            }
            samples[2 * i] = if old.is_opaque { old.colour[1].into() } else { -1 };
        }
    });
    let inverted = |old: Pixel| Pixel { colour: old.colour.map(|part| 255 - part), ..old };
    let pair = |old: Pixel| [if old.is_opaque { old.colour[1].into() } else { -1 }, -5];
    assert!(pixels.into_iter().eq((0..1003).map(pixel).map(inverted)));
    assert!(samples.into_iter().eq((0..1003).map(pixel).flat_map(pair)));
}
