//! Trait objects of marked traits.

use std::sync::Arc;

use offload::prelude::*;
use offload_tests::{assert_panics, on_every_device};

on_every_device!(as_elements_and_fields, new_types_in_later_launches, objects_within_objects);
on_every_device!(arrays_in_objects_are_current, in_a_region_and_under_the_diff, refusals);

#[offload]
trait Finish: std::fmt::Debug {
    fn gloss(&self) -> f32 {
        0.5
    }
}

#[derive(Debug, Offload)]
struct Matte;

#[offload]
impl Finish for Matte {}

#[offload]
impl Finish for f32 {
    fn gloss(&self) -> f32 {
        *self
    }
}

#[derive(Clone, Copy, Offload)]
struct Hit<'a> {
    depth: f32,
    finish: &'a dyn Finish,
}

#[offload]
trait Shape {
    fn hit(&self, x: f32) -> Option<Hit<'_>>;

    fn shade(&self, x: f32) -> f32 {
        self.hit(x).map_or(-1.0, |hit| hit.depth * hit.finish.gloss())
    }

    #[offload(host)]
    fn name(&self) -> String {
        "shape".into()
    }
}

#[derive(Offload)]
struct Span {
    range: std::ops::Range<f32>,
    finish: Arc<dyn Finish + Send + Sync>,
}

#[offload]
impl Shape for Span {
    fn hit(&self, x: f32) -> Option<Hit<'_>> {
        self.range
            .contains(&x)
            .then(|| Hit { depth: x - self.range.start, finish: self.finish.as_ref() })
    }
}

#[derive(Offload)]
struct Profile<T> {
    depths: Array<T>,
    finish: Box<dyn Finish>,
}

#[offload]
impl<T: Real> Shape for Profile<T> {
    fn hit(&self, x: f32) -> Option<Hit<'_>> {
        let depth = self.depths.get(x as usize)?.to_f64() as f32;
        Some(Hit { depth, finish: &*self.finish })
    }
}

#[derive(Offload)]
struct Group(Vec<Box<dyn Shape>>);

#[offload]
impl Shape for Group {
    fn hit(&self, x: f32) -> Option<Hit<'_>> {
        let hits = self.0.iter().filter_map(|shape| shape.hit(x));
        hits.min_by(|a, b| a.depth.total_cmp(&b.depth))
    }
}

#[derive(Offload)]
struct Moved(f32, Box<dyn Shape>);

#[offload]
impl Shape for Moved {
    fn hit(&self, x: f32) -> Option<Hit<'_>> {
        self.1.hit(x - self.0)
    }
}

fn span(from: f32, to: f32) -> Box<dyn Shape> {
    Box::new(Span { range: from..to, finish: Arc::new(from) })
}

fn profile<T: Real>() -> Box<dyn Shape> {
    let depths = Array::from_vec([5], Vec::from_iter((1..6).map(T::from_usize)));
    Box::new(Profile { depths, finish: Box::new(Matte) })
}

#[offload]
fn shade_of(shape: &dyn Shape, i: usize) -> f32 {
    shape.shade(i as f32 * 0.5)
}

#[offload]
fn check_each(shapes: &[Box<dyn Shape>]) {
    let mut shades = vec![0.0; 40 * shapes.len()];
    #[offload(map(from: shades))]
    for i in 0..shades.len() {
        shades[i] = shade_of(shapes[i / 40].as_ref(), i % 40);
    }
    let expected = (0..shades.len()).map(|i| shade_of(&*shapes[i / 40], i % 40));
    assert_eq!(shades, Vec::from_iter(expected));
}

#[offload]
fn check(shape: &dyn Shape) {
    let mut shades = [0.0; 40];
    #[offload(map(from: shades))]
    for i in 0..40 {
        shades[i] = shade_of(shape, i);
    }
    assert_eq!(shades, std::array::from_fn(|i| shade_of(shape, i)));
    assert!(shades.iter().any(|&shade| shade > 0.0), "nothing was hit");
}

fn as_elements_and_fields() {
    let shared: Arc<dyn Finish + Send + Sync> = Arc::new(Matte);
    let alike = (0..9).map(|k| Span { range: 0.0..k as f32, finish: shared.clone() });
    let mut shapes = Vec::from_iter(alike.map(|span| Box::new(span) as Box<dyn Shape>));
    shapes.extend([span(2.0, 9.0), profile::<f64>(), span(1.0, 3.0)]);
    check_each(&shapes);
    assert_eq!(shapes[0].name(), "shape");
}

fn new_types_in_later_launches() {
    check_each(&[]);
    check(&*span(2.0, 9.0));
    check(&*profile::<f32>());
    check(&*span(3.0, 4.0));
}

fn objects_within_objects() {
    let inner = Group(vec![
        span(1.0, 4.0),
        Box::new(Moved(5.0, profile::<f32>())),
        Box::new(Group(vec![])),
    ]);
    check(&Group(vec![Box::new(Moved(2.0, Box::new(inner))), span(4.0, 19.0)]));
    let nest = |depth| (0..depth).fold(span(1.0, 9.0), |shape, _| Box::new(Moved(0.0, shape)));
    check(&*nest(90));
    assert_panics(&["more than 100 deep"], || check(&*nest(200)));
}

#[offload]
fn arrays_in_objects_are_current() {
    let mut depths = Array::<f32>::zeros([5]);
    #[offload(map(from: depths))]
    for i in 0..5 {
        depths[i] = i as f32;
    }
    let shape: &dyn Shape = &Profile { depths, finish: Box::new(2.0f32) };
    let mut sum = 0.0;
    #[offload(reduction(+: sum))]
    for i in 0..5 {
        sum += shape.shade(i as f32);
    }
    assert_eq!(sum, 20.0);
}

#[offload]
fn in_a_region_and_under_the_diff() {
    let (shapes, mut hits) = (vec![span(0.0, 3.0), span(2.0, 7.0), profile::<f32>()], vec![0; 8]);
    let report = offload::tools::Diff::between(Device::cpu(), Device::current()).run(|| {
        #[offload(data, map(to: shapes), map(tofrom: hits))]
        for _ in 0..2 {
            #[offload(map(tofrom: hits))]
            for i in 0..8 {
                hits[i] += shapes.iter().filter(|shape| shape.hit(i as f32).is_some()).count();
            }
        }
    });
    report.assert_clean();
    assert_eq!(hits, [4, 4, 6, 4, 4, 2, 2, 0]);
}

struct Logged;

#[offload(host)]
impl Shape for Logged {
    fn hit(&self, x: f32) -> Option<Hit<'_>> {
        println!("{x}");
        None
    }
}

#[derive(Offload)]
struct Counted(Atomic<u32>);

#[offload]
impl Shape for Counted {
    fn hit(&self, _: f32) -> Option<Hit<'_>> {
        self.0.fetch_add(1);
        None
    }
}

#[offload]
fn refusals() {
    assert_panics(&["`dyn Shape`", "Logged`", "for the host alone"], || check(&Logged));
    assert_panics(&["`Counted`", "`Atomic`"], || check(&Counted(Atomic::new(0))));
    check(&*span(1.0, 2.0));
    assert_panics(&["`&Group` into a `&dyn Shape`", "before the loop"], || {
        let (group, mut sum) = (Group(vec![]), 0.0);
        #[offload(reduction(+: sum))]
        for i in 0..4 {
            sum += shade_of(&group, i);
        }
        sum
    });
}
