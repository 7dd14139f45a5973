//! Each source shines through a clear block, whose faces record the rays.

use std::f64::consts::PI;

use umcx_sim::config::{Emitter, Focus, Pattern, Source};

use crate::support::*;

on_cpu_and_gpu!(angles, spots, shadings, focusing, several_sources_and_misses);

const PATCH: [[f32; 3]; 2] = [[4.0, 0.0, 0.0], [0.0, 6.0, 0.0]];

/// The rays, each with `at` traced back to its start and measured from the source's position.
fn rays(emitter: Emitter, focus: Focus) -> Vec<Exit> {
    let mut config = block([24, 24, 14], CLEAR, photons(4000).min(1_000_000));
    config.sources[0] = Source::new(emitter, [12.0, 12.0, 7.0], DOWN).with_focus(focus);
    let (_, mut exits) = run_detecting(&config);
    for exit in &mut exits {
        let start = |i: usize| exit.at[i] - exit.heading[i] * exit.paths[0] - [12.0, 12.0, 7.0][i];
        exit.at = [0, 1, 2].map(start);
    }
    exits
}

fn unfocused(emitter: Emitter) -> Vec<Exit> {
    rays(emitter, Focus::Collimated)
}

fn radius_squared(ray: &Exit) -> f64 {
    ray.at[0].powi(2) + ray.at[1].powi(2)
}

fn angles() {
    let cone = |uniform_angle| Emitter::Cone { half_angle: 1.0, uniform_angle };
    let cases = [
        ("isotropic", unfocused(Emitter::Isotropic), 0.0, 1.0 / 3.0),
        ("cone", unfocused(cone(false)), 0.770_151, 0.610_743),
        ("cone, uniform angle", unfocused(cone(true)), 0.841_471, 0.727_324),
        ("arcsine", unfocused(Emitter::Arcsine), 0.0, 0.5),
        ("Lambertian", rays(Emitter::Planar { edges: PATCH }, Focus::Lambertian), 2.0 / 3.0, 0.5),
        (
            "isotropic patch",
            rays(Emitter::Planar { edges: PATCH }, Focus::Isotropic),
            0.0,
            1.0 / 3.0,
        ),
    ];
    for (name, rays, cosine, square) in cases {
        assert_mean(name, &rays, |ray| ray.heading[2], cosine);
        assert_mean(name, &rays, |ray| ray.heading[2].powi(2), square);
        assert_mean(name, &rays, |ray| ray.heading[0], 0.0);
        assert_mean(name, &rays, |ray| ray.heading[1].powi(2), (1.0 - square) / 2.0);
    }
    let blurred = unfocused(Emitter::AngularGaussian { spread: 0.3 });
    assert_mean("zgaussian", &blurred, |ray| ray.heading[2].acos().powi(2), 0.06);

    for (half_angle, cosine) in [(0.0, 0.0), (1.0, 0.841_471)] {
        let line = unfocused(Emitter::Line { edge: PATCH[0], half_angle });
        assert_mean("line", &line, |ray| ray.heading[0].abs(), 0.0);
        assert_mean("line", &line, |ray| ray.heading[2], cosine);
        assert_mean("line", &line, |ray| ray.at[0], 2.0);
    }
    let slit = unfocused(Emitter::Slit { edge: PATCH[0], spread: [0.5, 0.2] });
    assert_mean("across a slit", &slit, |ray| (ray.heading[1] / ray.heading[2]).powi(2), 0.25);
    assert_mean("along a slit", &slit, |ray| (ray.heading[0] / ray.heading[2]).powi(2), 0.04);
}

fn spots() {
    let ring = |sector| unfocused(Emitter::Disk { radius: 5.0, inner_radius: 3.0, sector });
    let (whole, sector) = (ring(None), ring(Some([0.5, 1.5])));
    assert!(whole.iter().all(|ray| (8.99..25.01).contains(&radius_squared(ray))));
    assert_mean("disk", &whole, radius_squared, 17.0);
    assert_mean("disk", &whole, |ray| ray.at[0] + ray.at[1], 0.0);
    assert_mean("ring", &sector, |ray| ray.at[1].atan2(ray.at[0]), 1.0);
    let gaussian = unfocused(Emitter::Gaussian { waist: 3.0, wavelength: 0.0 });
    assert_mean("gaussian", &gaussian, radius_squared, 4.5);
    let planar = unfocused(Emitter::Planar { edges: PATCH });
    assert_mean("planar", &planar, |ray| ray.at[0] * ray.at[1].powi(2), 24.0);

    let array = unfocused(Emitter::PencilArray { edges: PATCH, counts: [2, 3] });
    let mut points: Vec<_> =
        array.iter().map(|ray| ray.at.map(|at| (10.0 * at).round() as i32)).collect();
    points.sort_unstable();
    points.dedup();
    assert_eq!(points, [[0, 0, 0], [0, 30, 0], [0, 60, 0], [40, 0, 0], [40, 30, 0], [40, 60, 0]]);
}

fn shadings() {
    let check = |name: &str, emitter, weight: &dyn Fn([f64; 3]) -> f64| {
        let error = |ray: &Exit| {
            (ray.launch_weight - weight([ray.at[0] / 4.0, ray.at[1] / 6.0, ray.at[2] / 2.0])).abs()
        };
        assert_mean(name, &unfocused(emitter), error, 0.0);
    };
    let (edges, periods) = (PATCH, [2.0, 3.0]);
    check("fourier", Emitter::Fourier { edges, periods, phase: 0.1, depth: 0.8 }, &|[a, b, _]| {
        0.5 + 0.4 * (2.0 * PI * (2.0 * a + 3.0 * b + 0.1)).cos()
    });
    check("fourierx2d", Emitter::Fourier2d { edges, periods, phases: [0.1, 0.3] }, &|[a, b, _]| {
        0.5 + 0.5 * (2.0 * PI * (2.0 * a + 0.1)).sin() * (2.0 * PI * (3.0 * b + 0.3)).sin()
    });
    let pattern = Pattern { dims: [4, 3, 2], weights: (0..24u8).map(f32::from).collect() };
    let edges = [PATCH[0], PATCH[1], [0.0, 0.0, 2.0]];
    check("pattern3d", Emitter::Pattern { edges, pattern }, &|[a, b, c]| {
        (4.0 * a).floor() + 4.0 * (3.0 * b).floor() + 12.0 * (2.0 * c).floor()
    });
}

fn focusing() {
    let radius_squared_at = |depth: f64, centre: [f64; 2]| {
        move |ray: &Exit| {
            let miss = |i: usize| ray.at[i] + ray.heading[i] * depth / ray.heading[2] - centre[i];
            miss(0).powi(2) + miss(1).powi(2)
        }
    };
    for distance in [5.0, -8.0] {
        let rays = rays(Emitter::Planar { edges: PATCH }, Focus::At(distance));
        assert!(rays.iter().all(|ray| ray.heading[2] > 0.0));
        assert_mean("focus", &rays, radius_squared_at(distance.into(), [2.0, 3.0]), 0.0);
    }
    let beam =
        unfocused(Emitter::Hyperboloid { waist: 2.0, focus_distance: 6.0, rayleigh_range: 4.0 });
    assert_mean("waist", &beam, radius_squared_at(6.0, [0.0; 2]), 2.0);
    assert_mean("a Rayleigh range on", &beam, radius_squared_at(10.0, [0.0; 2]), 4.0);
}

fn several_sources_and_misses() {
    let mut config = block([4, 6, 3], CLEAR, 4000);
    let wide = Emitter::Planar { edges: [[16.0, 0.0, 0.0], [0.0, 6.0, 0.0]] };
    let from_above = Source::new(Emitter::Pencil, [0.5, 0.5, 3.0], [0.0, 0.0, -2.0]);
    config.sources = vec![Source::new(wide, [0.0, 0.0, -5.0], DOWN), from_above];
    config.sources[1].weight = 2.0;
    let (_, exits) = run_detecting(&config);
    assert_eq!(exits.len(), 4000);
    assert_mean("paths", &exits, |exit| exit.paths[0], 3.0);
    // Three in four rays of the wide source are drawn again.
    assert_mean("weights", &exits, |exit| exit.launch_weight, 0.2 * 1.0 + 0.8 * 2.0);
}
