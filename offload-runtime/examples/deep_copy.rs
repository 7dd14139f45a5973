//! Photons cross a generic `Volume<T>`, whose voxels are behind a pointer.
//!
//! OpenMP's `map` copies the pointer and not the voxels. Here `#[derive(Offload)]` is the mapper.

#![forbid(unsafe_code)]

use offload::prelude::*;

#[derive(Offload)]
struct Volume<T> {
    side: usize,
    voxels: Vec<T>,
}

#[offload]
impl<T: Copy> Volume<T> {
    #[offload(host)]
    fn layered(side: usize, at_depth: impl Fn(usize) -> T) -> Self {
        Volume { side, voxels: (0..side.pow(3)).map(|voxel| at_depth(voxel % side)).collect() }
    }

    fn at(&self, column: usize, depth: usize) -> T {
        self.voxels[column * self.side + depth]
    }
}

#[derive(Clone, Copy, Offload)]
struct Medium {
    /// The share of a photon's weight that one voxel takes.
    absorption: f64,
}

#[derive(Offload)]
struct Scene {
    #[offload(map(to))]
    labels: Volume<u8>,
    #[offload(map(to))]
    media: Vec<Medium>,
    absorbed: Volume<f64>,
    #[offload(skip)]
    name: String,
}

#[offload]
impl Scene {
    fn medium(&self, column: usize, depth: usize) -> Medium {
        self.media[self.labels.at(column, depth) as usize]
    }

    /// Sends a photon down each column, and returns the weight that comes out below.
    fn shine(&mut self) -> f64 {
        let (side, mut transmitted) = (self.labels.side, 0.0);
        #[offload(map(tofrom: self), reduction(+: transmitted))]
        for column in 0..side * side {
            let mut weight = 1.0;
            for depth in 0..side {
                let loss = weight * self.medium(column, depth).absorption;
                self.absorbed.voxels[column * side + depth] += loss;
                weight -= loss;
            }
            transmitted += weight;
        }
        transmitted
    }
}

pub fn main() {
    let mut scene = Scene {
        labels: Volume::layered(16, |depth| u8::from(depth >= 12)),
        media: vec![Medium { absorption: 0.0 }, Medium { absorption: 0.5 }],
        absorbed: Volume::layered(16, |_| 0.0),
        name: "clear over dark".into(),
    };
    let transmitted = scene.shine();
    let absorbed: f64 = scene.absorbed.voxels.iter().sum();
    println!(
        "{} on {}: {absorbed} absorbed, {transmitted} transmitted",
        scene.name,
        Device::current()
    );
    // Four dark voxels leave a sixteenth of each of the 256 photons.
    assert_eq!((absorbed, transmitted), (240.0, 16.0));
}
