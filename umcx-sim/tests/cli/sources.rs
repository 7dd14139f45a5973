//! The meaning of a source's parameters.

use serde_json_lenient::{Value, json};
use umcx_sim::config::{Emitter, Focus, Pattern, Source};

use crate::{Folder, load, slab};

fn sources(source: Value) -> Vec<Source> {
    load(json!({"Optode.Source": source})).0.sources
}

#[test]
fn each_type_reads_its_parameters() {
    use Emitter::*;
    let (p, q) = ([3.0, 4.0, 0.0, 5.0], [1.0, 2.0, 0.5, 2.0]);
    let (edge, periods) = ([3.0, 4.0, 0.0], [1.0, 2.0]);
    let (edges, crossed) = ([edge, [1.0, 2.0, 0.5]], [edge, [-4.0, 3.0, 0.0]]);
    for (name, expected) in [
        ("pencil", Pencil),
        ("Isotropic", Isotropic),
        ("arcsine", Arcsine),
        ("cone", Cone { half_angle: 3.0, uniform_angle: true }),
        ("zgaussian", AngularGaussian { spread: 3.0 }),
        ("disk", Disk { radius: 3.0, inner_radius: 4.0, sector: None }),
        ("ring", Disk { radius: 3.0, inner_radius: 4.0, sector: Some([0.0, 5.0]) }),
        ("gaussian", Gaussian { waist: 3.0, wavelength: 4.0 }),
        ("line", Line { edge, half_angle: 1.0 }),
        ("slit", Slit { edge, spread: [1.0, 2.0] }),
        ("planar", Planar { edges }),
        ("pencilarray", PencilArray { edges, counts: [5, 2] }),
        ("fourier", Fourier { edges, periods: [5.0, 2.0], phase: 0.0, depth: 1.0 }),
        ("fourierx", Fourier { edges: crossed, periods, phase: 0.5, depth: -1.0 }),
        ("fourierx2d", Fourier2d { edges: crossed, periods, phases: [0.5, 2.0] }),
    ] {
        let source = json!({"Type": name, "Dir": [0, 0, 2], "Param1": p, "Param2": q});
        assert_eq!(sources(source)[0].emitter, expected);
    }
    let beam = sources(json!({"Type": "hyperboloid", "Param1": [1, 2, 3]})).remove(0).emitter;
    assert_eq!(beam, Hyperboloid { waist: 1.0, focus_distance: 2.0, rayleigh_range: 3.0 });
}

#[test]
fn rows_are_several_sources() {
    let all = sources(json!({
        "Type": "disk",
        "Pos": [[1, 1, 0], [2, 2, 0, 0.5], [3, 3, 0], [3, 4, 0]],
        "Dir": [[0, 0, 1, 0], [0, 0, 1, -7], [0, 0, 1, "_NaN_"], [0, 0, 1, "-_Inf_"]],
        "Param1": [1],
    }));
    let found: Vec<_> = all.iter().map(|one| (one.position[1], one.weight, one.focus)).collect();
    let expected = [
        (1.0, 1.0, Focus::Collimated),
        (2.0, 0.5, Focus::At(-7.0)),
        (3.0, 1.0, Focus::Isotropic),
        (4.0, 1.0, Focus::Lambertian),
    ];
    assert_eq!(found, expected);
    let disk = Emitter::Disk { radius: 1.0, inner_radius: 0.0, sector: None };
    assert!(all.iter().all(|one| one.emitter == disk));
}

#[test]
fn a_pattern_is_a_list_a_file_or_an_array() {
    let (folder, weights) = (Folder::new(), [0.0f32, 1.0, 2.0, 3.0, 4.0, 0.5]);
    folder.write("image.bin", weights.map(f32::to_le_bytes).concat());
    let pattern = Pattern { dims: [3, 2, 1], weights: weights.into() };
    let expected = Emitter::Pattern { edges: [[3., 0., 0.], [0., 4., 0.], [0.; 3]], pattern };
    for image in [
        json!({"Nx": 3, "Ny": 2, "Data": weights}),
        json!({"Nx": 3, "Ny": 2, "Data": "image.bin"}),
        json!({"_ArrayType_": "single", "_ArraySize_": [3, 2], "_ArrayData_": weights}),
    ] {
        let mut input = slab();
        input["Optode"]["Source"] = json!({
            "Type": "pattern", "Pos": [0, 0, 0], "Dir": [0, 0, 1],
            "Param1": [3, 0, 0, 3], "Param2": [0, 4, 0, 2], "Pattern": image,
        });
        folder.write("in.json", input.to_string());
        assert_eq!(folder.config("in.json").sources[0].emitter, expected);
        let too_large = r#"in.json -j {"Optode.Source":{"Type":"pattern3d","Param1":[3,2,2]}}"#;
        folder.refuses(too_large, &["Optode.Source.Pattern", "[3, 2, 2]"]);
    }
}
