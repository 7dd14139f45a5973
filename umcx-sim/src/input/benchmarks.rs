//! The standard benchmarks of the field, each stated as its differences from `cube60`.

use serde_json_lenient::{Value, json};

use super::{json::merge, keys};
use crate::config::DEFAULT_SEED;
use crate::{Error, Result};

/// The names of the built-in benchmarks.
pub const BENCHMARKS: &[&str] =
    &["cube60", "cube60b", "cube60planar", "cubesph60b", "sphshells", "spherebox", "skinvessel"];

pub fn by_name(name: &str) -> Result<Value> {
    let cube = |side: u32| json!({"Grid": {"Tag": 1, "Size": [side, side, side]}});
    let sphere = |tag: u32, r: u32| json!({"Sphere": {"Tag": tag, "O": [30, 30, 30], "R": r}});
    let detectors = [[29, 19, 0], [29, 39, 0], [19, 29, 0], [39, 29, 0]];
    let air = [0.0, 0.0, 1.0, 1.0];
    let mut settings = json!({
        "Session": {
            "ID": name, "Photons": 1_000_000, "RNGSeed": DEFAULT_SEED,
            "DoMismatch": false, "DoPartialPath": true, "OutputType": "x",
        },
        "Forward": {"T0": 0, "T1": 5e-9, "Dt": 5e-9},
        "Domain": {
            "Dim": [60, 60, 60], "OriginType": 1, "LengthUnit": 1,
            "Media": media(&[air, [0.005, 1.0, 0.01, 1.37], [0.002, 5.0, 0.9, 1.0]]),
        },
        "Optode": {
            "Source": {"Type": "pencil", "Pos": [29, 29, 0], "Dir": [0, 0, 1]},
            "Detector": detectors.map(|position| json!({"Pos": position, "R": 1})),
        },
        "Shapes": [cube(60)],
    });
    let differences = match name {
        "cube60" => json!({}),
        "cube60b" => json!({"Session": {"DoMismatch": true}}),
        "cube60planar" => json!({
            "Session": {"DoMismatch": true},
            "Optode": {"Source": {
                "Type": "planar", "Pos": [10, 10, -10],
                "Param1": [40, 0, 0, 0], "Param2": [0, 40, 0, 0],
            }},
        }),
        "cubesph60b" => json!({
            "Session": {"DoMismatch": true},
            "Shapes": [cube(60), sphere(2, 15)],
        }),
        "sphshells" => json!({
            "Session": {"DoMismatch": true, "DoPartialPath": false},
            "Domain": {"Media": media(&[
                air,
                [0.02, 7.0, 0.89, 1.37],
                [0.004, 0.009, 0.89, 1.37],
                [0.02, 9.0, 0.89, 1.37],
                [0.05, 0.0, 1.0, 1.37],
            ])},
            "Optode": {"Source": {"Pos": [30, 30.1, 0]}, "Detector": []},
            "Shapes": [cube(60), sphere(2, 25), sphere(3, 23), sphere(4, 10)],
        }),
        "spherebox" => json!({
            "Session": {"DoPartialPath": false},
            "Forward": {"Dt": 1e-10},
            "Domain": {"Media": media(&[air, [0.002, 1.0, 0.01, 1.37], [0.05, 5.0, 0.9, 1.37]])},
            "Optode": {"Source": {"Pos": [29.5, 29.5, 0]}},
            "Shapes": [cube(60), sphere(2, 10)],
        }),
        "skinvessel" => json!({
            "Session": {"DoPartialPath": false, "OutputType": "f"},
            "Forward": {"T1": 5e-8, "Dt": 5e-8},
            "Domain": {"Dim": [200, 200, 200], "LengthUnit": 0.005, "Media": media(&[
                [1e-5, 0.0, 1.0, 1.37],
                [3.564e-5, 1.0, 1.0, 1.37],
                [23.05426549, 9.398496241, 0.9, 1.37],
                [0.04584957865, 35.65405549, 0.9, 1.37],
                [1.657237447, 37.59398496, 0.9, 1.37],
            ])},
            "Optode": {
                "Source": {"Type": "disk", "Pos": [100, 100, 20], "Param1": [60, 0, 0, 0]},
                "Detector": [],
            },
            "Shapes": [
                cube(200),
                {"ZLayers": [[1, 200, 3], [1, 32, 4], [1, 20, 1]]},
                {"Cylinder": {"Tag": 2, "C0": [0, 100.5, 100.5], "C1": [200, 100.5, 100.5], "R": 20}},
            ],
        }),
        _ => {
            let problem = keys::none_of(name, BENCHMARKS.iter().copied());
            return Err(Error::invalid("benchmark", problem));
        }
    };
    merge(&mut settings, differences);
    Ok(settings)
}

fn media(rows: &[[f64; 4]]) -> Value {
    rows.iter().map(|[mua, mus, g, n]| json!({"mua": mua, "mus": mus, "g": g, "n": n})).collect()
}
