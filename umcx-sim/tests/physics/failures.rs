use std::ops::ControlFlow;

use offload::Device;
use umcx_sim::config::{Emitter, Pattern};
use umcx_sim::{Config, Error, output, simulate};

use crate::support::*;

#[test]
fn bad_settings_are_refused_by_their_key() {
    let check = |key: &str, spoil: fn(&mut Config)| {
        let mut config = block([4; 3], TURBID, 20);
        spoil(&mut config);
        let message = Device::cpu().scope(|| try_run(&config)).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{key}:")), "{key} is not named in: {message}");
    };
    check("Session.Photons", |config| config.photons = 0);
    check("Domain.Media[1].mua", |config| config.media[1].mua = -1.0);
    check("Domain.Media[1].mus", |config| config.media[1].mus = f32::NAN);
    check("Domain.Media[0].n", |config| config.media[0].n = 0.0);
    check("Domain.Media", |config| config.grid.labels[5] = 2);
    check("Domain.Dim", |config| config.grid.dims = [60_000; 3]);
    check("Domain.LengthUnit", |config| config.grid.voxel_size = 0.0);
    check("Shapes", |config| config.grid.labels.fill(0));
    check("Forward.T1", |config| config.gates.start = 1.0);
    check("Forward.Dt", |config| config.gates.step = 1e-19);
    check("Optode.Source.Dir", |config| config.sources[0].direction = [0.0; 3]);
    check("Optode.Source", |config| config.sources[0].position[2] = 4.0);
    check("Optode.Source.Pattern", |config| {
        let pattern = Pattern { dims: [2, 2, 1], weights: vec![1.0; 3] };
        config.sources[0].emitter = Emitter::Pattern { edges: [DOWN; 3], pattern };
    });
}

#[test]
fn progress_can_stop_an_endless_run() {
    let stopped =
        simulate(&block([4; 3], TURBID, u64::MAX), Device::cpu(), |_| ControlFlow::Break(()));
    assert!(matches!(stopped, Err(Error::Interrupted)));
}

#[test]
fn a_failed_write_leaves_the_earlier_files() {
    let folder = tempfile::tempdir().unwrap();
    let mut config = block([4; 3], TURBID, 20);
    config.output.folder = folder.path().into();
    std::fs::write(folder.path().join("output.bnii"), "earlier").unwrap();
    std::fs::create_dir(folder.path().join("output_detp.jdb")).unwrap();
    let error = output::write(&config, &Device::cpu().scope(|| run(&config))).unwrap_err();
    assert!(error.to_string().contains("output_detp.jdb"), "{error}");
    assert_eq!(std::fs::read(folder.path().join("output.bnii")).unwrap(), b"earlier");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}
