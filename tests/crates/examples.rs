//! The examples that use other crates.

#[path = "../../offload-runtime/examples/path_tracer.rs"]
#[allow(dead_code, reason = "its `main` would write a file")]
mod path_tracer;

offload_tests::on_every_device!(the_path_tracer_draws_what_plain_calls_do);

fn the_path_tracer_draws_what_plain_calls_do() {
    let scene = path_tracer::Scene::new(32, 18, 2);
    let picture = scene.render();
    assert_eq!(picture, Vec::from_iter((0..32 * 18).map(|number| scene.pixel(number))));
    let is_red = |&[red, green, _]: &[u8; 3]| red > 60 && green < red / 3 * 2;
    assert!(picture.iter().any(is_red) && picture.contains(&[255; 3]), "a ball and the lamp show");
}
