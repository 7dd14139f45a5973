use umcx_sim::config::{DetectedFields, Detector, Medium};

use crate::support::*;

on_cpu_and_gpu!(
    paths_through_hundreds_of_media_give_the_escaped_weight,
    a_photon_belongs_to_the_first_ball_around_it,
    only_the_chosen_fields_of_so_many_photons_are_kept,
);

fn paths_through_hundreds_of_media_give_the_escaped_weight() {
    let mut config = block([7, 7, 7], TURBID, 2000);
    let medium = |label: u32| Medium {
        mua: label as f32 * 1e-3,
        n: 1.0 + (label % 3) as f32 * 0.2,
        ..TURBID
    };
    config.media = (0..=343).map(medium).collect();
    config.grid.labels = (1..=343).rev().collect();
    config.grid.voxel_size = 0.5;
    let (results, exits) = run_detecting(&config);
    let weight = |exit: &Exit| {
        let depths =
            exit.paths.iter().zip(&config.media[1..]).map(|(path, m)| path * f64::from(m.mua));
        (-0.5 * depths.sum::<f64>()).exp()
    };
    assert_eq!(exits.len(), 2000);
    assert_near(
        "escaped",
        exits.iter().map(weight).sum::<f64>() / 2000.0,
        1.0 - results.absorbed,
        1e-5,
    );
}

fn a_photon_belongs_to_the_first_ball_around_it() {
    let mut config = block([8, 8, 4], TURBID, 5000);
    let balls = [
        ([4.0, 4.0, 0.0], -1.0),
        ([4.0, 4.0, 0.0], 2.0),
        ([5.0, 4.0, 0.0], 2.5),
        ([4.2, 4.7, 4.0], 1.3),
    ];
    config.detectors = balls.map(|(position, radius)| Detector { position, radius }).into();
    let (_, exits) = run_detecting(&config);
    let mut counts = [0; 11];
    for exit in &exits {
        let holds = |(centre, radius): &([f32; 3], f32)| {
            let square: f64 = (0..3).map(|i| (exit.at[i] - f64::from(centre[i])).powi(2)).sum();
            square.sqrt() < radius.abs().into()
        };
        let is_on =
            |face: &usize| (exit.at[face % 3] - [0.0, 0.0, 0.0, 8.0, 8.0, 4.0][*face]).abs() < 1e-5;
        let ball = balls.iter().position(holds).filter(|&ball| ball > 0);
        assert_eq!(exit.detector, 1 + ball.unwrap_or_else(|| 4 + (0..6).find(is_on).unwrap()));
        counts[exit.detector] += 1;
    }
    assert!(counts[2..].iter().all(|&count| count > 20), "{counts:?}");
}

fn only_the_chosen_fields_of_so_many_photons_are_kept() {
    let mut config = block([3, 3, 4], CLEAR, 3000);
    config.detectors = vec![Detector { position: [1.5, 1.5, 4.0], radius: 0.1 }];
    config.output.fields =
        DetectedFields::DETECTOR | DetectedFields::POSITION | DetectedFields::WEIGHT;
    config.output.max_detections = 1500;
    let detections = run(&config).detections.unwrap();
    assert_eq!((detections.total, detections.saved()), (3000, 1500));
    assert_eq!(detections.rows, [1.0, 1.5, 1.5, 4.0, 1.0].repeat(1500));
}
