//! Cases whose answer is known exactly.

use umcx_sim::config::{Boundary, Emitter, Gates, Medium, Quantity, Source};

use crate::support::*;

on_cpu_and_gpu!(
    beers_law_in_each_quantity,
    light_reaches_each_gate_in_its_time,
    a_glass_plate_follows_fresnel_and_snell,
    entry_loses_and_bends_only_if_specular,
    a_closed_box_absorbs_until_the_clock_stops,
    deflections_have_the_mean_cosine_g,
    a_flat_grid_scatters_in_its_plane,
    a_trapped_photon_ends,
);

fn beers_law_in_each_quantity() {
    for mua in [0.0, 1e-7, 0.2, 3.0] {
        let mut config = block([3, 4, 5], Medium { mua, ..CLEAR }, 10);
        config.grid.voxel_size = 0.5;
        let depth = f64::from(mua) * 0.5;
        let mean = if mua > 0.0 { -(-depth).exp_m1() / depth } else { 1.0 };
        let scales =
            [(Quantity::Energy, depth), (Quantity::Fluence, 4.0), (Quantity::FluenceRate, 8e8)];
        for (quantity, scale) in scales {
            config.output.quantity = quantity;
            let volume = run(&config).volume.unwrap();
            for z in 0..5 {
                let expected = (-depth * z as f64).exp() * mean * scale;
                assert_near("voxel", volume.at([1, 2, z, 0]).into(), expected, 1e-5 * expected);
            }
        }
    }
}

fn light_reaches_each_gate_in_its_time() {
    let mut config = block([3, 3, 20], Medium { n: 2.0, ..CLEAR }, 10);
    let tick = 0.25 / LIGHT_SPEED;
    config.grid.voxel_size = 0.25;
    config.sources[0].position[2] = -3.0;
    config.gates = Gates { start: 8.0 * tick, end: 26.0 * tick, step: 6.0 * tick };
    config.output.quantity = Quantity::Fluence;
    let volume = run(&config).volume.unwrap();
    let lit = |gate| (0..20).filter(|&z| volume.at([1, 1, z, gate]) > 0.0).collect::<Vec<_>>();
    // It leaves voxel z at tick 3 + 2(z + 1).
    assert_eq!([0, 1, 2].map(lit), [[2, 3, 4], [5, 6, 7], [8, 9, 10]]);
}

/// The reflectance of glass of index 1.5 at 60° from air, and the sine of that angle.
const GLASS_AT_60: (f64, f32) = (0.089_186_7, 0.866_025_4);

fn a_glass_plate_follows_fresnel_and_snell() {
    let mut config = block([80, 3, 4], CLEAR, photons(20_000).min(1_000_000));
    config.media.push(Medium { n: 1.5, ..CLEAR });
    layer(&mut config, |z| if z == 0 { 1 } else { 2 });
    let (reflectance, sine) = GLASS_AT_60;
    config.sources[0].direction = [sine, 0.0, 0.5];
    let (_, exits) = run_detecting(&config);
    let transmitted = (1.0 - reflectance) / (1.0 + reflectance);
    assert_mean("transmitted", &exits, |exit| f64::from(exit.detector == 6), transmitted);
    for exit in &exits {
        assert_near("exit angle", exit.heading[0], sine.into(), 1e-5);
        let passes = exit.paths[1] * (2.0f64 / 3.0).sqrt() / 3.0;
        assert_near("whole passes through the plate", passes, passes.round(), 1e-4);
    }
}

fn entry_loses_and_bends_only_if_specular() {
    let (reflectance, sine) = GLASS_AT_60;
    for (specular, weight, bend) in [(false, 1.0, 1.0), (true, 1.0 - reflectance, 1.5)] {
        let mut config = block([40, 3, 4], Medium { n: 1.5, ..CLEAR }, 10);
        layer(&mut config, |z| u32::from(z > 0));
        config.sources[0] = Source::new(Emitter::Pencil, [-1.0, 1.5, -1.0], [sine, 0.0, 0.5]);
        (config.specular, config.boundaries[5]) = (specular, Boundary::Absorb);
        let (results, exits) = run_detecting(&config);
        assert_near("energy", results.launched_energy, 10.0 * weight, 1e-4);
        assert_mean("weight", &exits, |exit| exit.launch_weight, weight);
        assert_mean("sine", &exits, |exit| exit.heading[0], f64::from(sine) / bend);
    }
}

fn a_closed_box_absorbs_until_the_clock_stops() {
    for boundary in [Boundary::Mirror, Boundary::Cyclic] {
        let mut config = block([3, 4, 5], Medium { mua: 0.005, ..TURBID }, 200);
        let end = 100.0 * 1.4 / LIGHT_SPEED;
        (config.boundaries, config.gates) = ([boundary; 6], Gates { start: 0.0, end, step: end });
        // The path in the last voxel, about 0.6 long, does not count.
        assert_near("absorbed", run(&config).absorbed, 1.0 - (-0.005 * 99.4f64).exp(), 1e-3);
    }
}

fn deflections_have_the_mean_cosine_g() {
    for g in [-1.0, -0.6, 0.0, 1e-6, 0.9, 1.0] {
        let config = block([6; 3], Medium { mus: 0.7, g, ..CLEAR }, photons(1000));
        let (_, exits) = run_detecting(&config);
        let excess = |exit: &Exit| exit.momentum[0] - exit.scatterings[0] * f64::from(1.0 - g);
        assert_mean("momentum", &exits, excess, 0.0);
        assert_mean("scatterings", &exits, |exit| exit.scatterings[0] - 0.7 * exit.paths[0], 0.0);
    }
}

fn a_flat_grid_scatters_in_its_plane() {
    for (dims, normal) in [([1, 9, 9], 0), ([9, 1, 9], 1)] {
        let (_, exits) = run_detecting(&block(dims, TURBID, photons(1000)));
        assert!(exits.iter().all(|exit| exit.heading[normal] == 0.0 && exit.at[normal] == 0.5));
        assert_mean("symmetry", &exits, |exit| exit.at[1 - normal], 4.5);
        assert_mean("length", &exits, |exit| exit.heading.iter().map(|v| v * v).sum(), 1.0);
    }
}

fn a_trapped_photon_ends() {
    let mut config = block([4; 3], Medium { n: 2.0, ..CLEAR }, 5);
    config.sources[0] = Source::new(Emitter::Pencil, [1.2, 2.3, 1.7], [1.0, 1.1, 0.9]);
    config.gates = Gates { start: 0.0, end: 1e3, step: 1e3 };
    let results = run(&config);
    assert_eq!((results.abandoned, results.absorbed), (5, 0.0));
}
