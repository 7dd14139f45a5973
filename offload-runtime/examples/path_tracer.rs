//! A path tracer with `glam`, `rand`, trait objects and recursion. Without its attributes it is ordinary Rust.
//!
//! `cargo run --release --features glam,rand --example path_tracer -- picture.ppm`

#![forbid(unsafe_code)]

use glam::{Vec3, vec3};
use offload::prelude::*;
use rand::rngs::SmallRng;
use rand::{Rng, RngExt, SeedableRng};

const BOUNCES: u32 = 8;
/// A ray does not hit the surface that it starts on.
const NEAREST: f32 = 1e-3;

#[derive(Clone, Copy, Offload)]
struct Ray {
    origin: Vec3,
    /// Of length 1.
    direction: Vec3,
}

#[derive(Clone, Copy, Offload)]
enum Material {
    Matte(Vec3),
    Metal { tint: Vec3, roughness: f32 },
    Lamp(Vec3),
}

#[derive(Clone, Copy, Offload)]
struct Hit {
    distance: f32,
    normal: Vec3,
    material: Material,
}

#[offload]
trait Shape {
    fn hit(&self, ray: Ray) -> Option<Hit>;
}

#[derive(Offload)]
struct Sphere {
    centre: Vec3,
    radius: f32,
    material: Material,
}

#[offload]
impl Shape for Sphere {
    fn hit(&self, ray: Ray) -> Option<Hit> {
        let to_centre = self.centre - ray.origin;
        let along = to_centre.dot(ray.direction);
        let miss_squared = to_centre.length_squared() - along * along;
        // NaN, and so no hit, if the ray passes by.
        let distance = along - (self.radius * self.radius - miss_squared).sqrt();
        let normal = (ray.direction * distance - to_centre).normalize();
        (distance > NEAREST).then_some(Hit { distance, normal, material: self.material })
    }
}

/// The plane `y = 0`, in squares of two materials.
#[derive(Offload)]
struct Floor([Material; 2]);

#[offload]
impl Shape for Floor {
    fn hit(&self, ray: Ray) -> Option<Hit> {
        let distance = -ray.origin.y / ray.direction.y;
        let square = (ray.origin + ray.direction * distance).floor();
        let material = self.0[((square.x + square.z) as i32 & 1) as usize];
        (distance > NEAREST && distance < 100.0).then_some(Hit {
            distance,
            normal: Vec3::Y,
            material,
        })
    }
}

#[offload]
fn random_direction(rng: &mut impl Rng) -> Vec3 {
    loop {
        let point = 2.0 * vec3(rng.random(), rng.random(), rng.random()) - 1.0;
        if (1e-6..1.0).contains(&point.length_squared()) {
            return point.normalize();
        }
    }
}

#[derive(Offload)]
pub struct Scene {
    shapes: Vec<Box<dyn Shape>>,
    width: usize,
    height: usize,
    samples: u32,
}

#[offload]
impl Scene {
    pub fn new(width: usize, height: usize, samples: u32) -> Scene {
        let ball = |x, z, radius, material| {
            Box::new(Sphere { centre: vec3(x, radius, z), radius, material }) as Box<dyn Shape>
        };
        let shapes = vec![
            Box::new(Floor([0.8, 0.3].map(|grey| Material::Matte(Vec3::splat(grey))))),
            ball(-2.1, -5.5, 1.0, Material::Matte(vec3(0.8, 0.2, 0.1))),
            ball(0.0, -6.0, 1.0, Material::Metal { tint: Vec3::splat(0.9), roughness: 0.0 }),
            ball(2.1, -5.5, 1.0, Material::Metal { tint: vec3(0.9, 0.7, 0.3), roughness: 0.3 }),
            ball(0.7, -4.0, 0.3, Material::Lamp(vec3(6.0, 5.0, 3.0))),
        ];
        Scene { shapes, width, height, samples }
    }

    /// The light that comes back along a ray.
    fn light(&self, ray: Ray, bounces: u32, rng: &mut impl Rng) -> Vec3 {
        if bounces == 0 {
            return Vec3::ZERO;
        }
        let hits = self.shapes.iter().filter_map(|shape| shape.hit(ray));
        let Some(hit) = hits.min_by(|a, b| a.distance.total_cmp(&b.distance)) else {
            return vec3(0.7, 0.7, 0.7).lerp(vec3(0.2, 0.35, 0.7), ray.direction.y.abs());
        };
        let (tint, direction) = match hit.material {
            Material::Lamp(glow) => return glow,
            Material::Matte(tint) => (tint, hit.normal + random_direction(rng)),
            Material::Metal { tint, roughness } => {
                (tint, ray.direction.reflect(hit.normal) + roughness * random_direction(rng))
            }
        };
        let origin = ray.origin + ray.direction * hit.distance;
        let onward = Ray { origin, direction: direction.normalize_or(hit.normal) };
        tint * self.light(onward, bounces - 1, rng)
    }

    pub fn pixel(&self, number: usize) -> [u8; 3] {
        let (mut rng, mut total) = (SmallRng::seed_from_u64(number as u64), Vec3::ZERO);
        let (width, height) = (self.width as f32, self.height as f32);
        for _ in 0..self.samples {
            let x = (number % self.width) as f32 + rng.random::<f32>() - 0.5 * width;
            let y = (number / self.width) as f32 + rng.random::<f32>() - 0.4 * height;
            let direction = vec3(x, -y, -1.3 * height).normalize();
            total += self.light(Ray { origin: vec3(0.0, 1.4, 0.0), direction }, BOUNCES, &mut rng);
        }
        (total / self.samples as f32).to_array().map(|power| (255.0 * power.sqrt()) as u8)
    }

    pub fn render(&self) -> Vec<[u8; 3]> {
        let mut picture = vec![[0; 3]; self.width * self.height];
        #[offload]
        for (number, pixel) in picture.iter_mut().enumerate() {
            *pixel = self.pixel(number);
        }
        picture
    }
}

fn main() -> std::io::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("picture.ppm".into());
    let scene = Scene::new(480, 270, 32);
    let header = format!("P6\n{} {}\n255\n", scene.width, scene.height);
    std::fs::write(&path, [header.as_bytes(), scene.render().as_flattened()].concat())?;
    println!("wrote {path} on {}", Device::current());
    Ok(())
}
