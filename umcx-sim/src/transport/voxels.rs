//! The label grid, and rays through it.

use offload::prelude::*;

use super::vector::{Axis, Vec3};
use crate::config::Grid;
use crate::config::footprint::with_shell;

pub const BACKGROUND: u32 = 0;

/// The grid inside a one-voxel shell, so that a photon learns from a label that it has left.
#[derive(Offload)]
pub struct Voxels {
    /// Without the shell.
    pub dims: Vec3<u32>,
    pub strides: Vec3<u32>,
    /// The label of the shell: one past the last medium's.
    pub outside: u32,
    /// Labels are kept as bytes if they fit, which spares the cache.
    pub are_bytes: bool,
    bytes: Array<u8>,
    words: Array<u32>,
}

/// A point, as a voxel and an offset in it, so that it is as precise anywhere in the grid.
#[derive(Clone, Copy, Offload)]
pub struct Place {
    pub voxel: u32,
    /// From the centre: −½ to ½ on each axis.
    pub offset: Vec3,
}

/// Where a ray first meets tissue.
#[derive(Offload)]
pub struct Entry {
    pub place: Place,
    pub label: u32,
    pub distance: f32,
    /// The normal of the face that it came through, unless it began in tissue.
    pub face: Option<Axis>,
}

#[offload]
impl Place {
    /// The distance to the face through which a ray leaves the voxel, and that face's normal. If
    /// no face is nearer than `limit`, that is the distance, and the normal has no flag set.
    #[inline]
    pub fn next_face(&self, direction: Vec3, limit: f32) -> (f32, Axis) {
        let mut distance = limit;
        // A ray that is parallel to a face can have a NaN there, which is never nearer.
        let mut is_nearer = |offset: f32, speed: f32| {
            let slowness = speed.recip();
            let reach = ((0.5 * slowness).abs() - offset * slowness).abs();
            let is_nearer = reach < distance;
            distance = if is_nearer { reach } else { distance };
            is_nearer
        };
        let x = is_nearer(self.offset.x, direction.x);
        let y = is_nearer(self.offset.y, direction.y);
        let z = is_nearer(self.offset.z, direction.z);
        (distance, Axis { x: x & !y & !z, y: y & !z, z })
    }

    /// Goes through the face that it has reached, into `voxel`.
    #[inline]
    pub fn pass(&mut self, normal: Axis, ascending: bool, voxel: u32) {
        self.voxel = voxel;
        self.offset += normal.times(if ascending { -1 } else { 1 });
    }
}

impl Voxels {
    /// Where the grid's voxel at these coordinates is. The shell is at −1 and at `dims`.
    pub fn index(dims: [usize; 3], [x, y, z]: [isize; 3]) -> usize {
        (x + 1) as usize + (dims[0] + 2) * ((y + 1) as usize + (dims[1] + 2) * (z + 1) as usize)
    }

    /// Where each row of the grid along x begins.
    pub fn row_starts(dims: [usize; 3]) -> impl Iterator<Item = usize> {
        let [_, ny, nz] = dims.map(|side| side as isize);
        (0..nz).flat_map(move |z| (0..ny).map(move |y| Voxels::index(dims, [0, y, z])))
    }

    pub fn new(grid: &Grid, media: usize) -> Voxels {
        fn shelled<T: Copy>(grid: &Grid, outside: u32, convert: impl Fn(u32) -> T) -> Vec<T> {
            let mut cells = vec![convert(outside); with_shell(grid.dims)];
            for (start, row) in Voxels::row_starts(grid.dims).zip(grid.labels.chunks(grid.dims[0]))
            {
                cells[start..]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(cell, &label)| *cell = convert(label));
            }
            cells
        }
        let (outside, [nx, ny, nz]) = (media as u32, grid.dims.map(|side| side as u32));
        let are_bytes = outside <= u8::MAX.into();
        let (bytes, words) = match are_bytes {
            true => (shelled(grid, outside, |label| label as u8), Vec::new()),
            false => (Vec::new(), shelled(grid, outside, |label| label)),
        };
        Voxels {
            dims: Vec3::new(nx, ny, nz),
            strides: Vec3::new(1, nx + 2, (nx + 2) * (ny + 2)),
            outside,
            are_bytes,
            bytes: bytes.into(),
            words: words.into(),
        }
    }
}

#[offload]
impl Voxels {
    #[inline(always)]
    pub fn label(&self, voxel: u32) -> u32 {
        if self.are_bytes { self.bytes[voxel as usize] as u32 } else { self.words[voxel as usize] }
    }

    #[inline]
    pub fn is_tissue(&self, label: u32) -> bool {
        label != BACKGROUND && label != self.outside
    }

    /// The voxel that is `steps` further along an axis.
    #[inline]
    pub fn beyond(&self, voxel: u32, axis: Axis, ascending: bool, steps: u32) -> u32 {
        let jump = self.strides.along(axis) * steps;
        voxel.wrapping_add(if ascending { jump } else { jump.wrapping_neg() })
    }

    pub fn position(&self, place: Place) -> Vec3 {
        let (z, in_layer) = (place.voxel / self.strides.z, place.voxel % self.strides.z);
        let (y, x) = (in_layer / self.strides.y, in_layer % self.strides.y);
        Vec3::new(x as f32 - 0.5, y as f32 - 0.5, z as f32 - 0.5) + place.offset
    }

    /// The place in the grid that is nearest to a point.
    #[inline]
    fn place(&self, point: Vec3) -> Place {
        let split = |coordinate: f32, side: u32| {
            let cell = (coordinate as u32).min(side - 1);
            (cell + 1, (coordinate - cell as f32).clamp(0.0, 1.0) - 0.5)
        };
        let (x, y, z) =
            (split(point.x, self.dims.x), split(point.y, self.dims.y), split(point.z, self.dims.z));
        let voxel = x.0 + y.0 * self.strides.y + z.0 * self.strides.z;
        Place { voxel, offset: Vec3::new(x.1, y.1, z.1) }
    }

    /// How far a ray goes to be in the grid, and through what face if it begins outside.
    #[inline]
    fn approach(&self, origin: Vec3, direction: Vec3) -> Option<(f32, Option<Axis>)> {
        let (mut enter, mut leave, mut face) = (0.0, f32::MAX, None);
        let mut clip = |axis: Axis| {
            let (start, speed) = (origin.along(axis), direction.along(axis));
            let side = self.dims.along(axis) as f32;
            let (near, far) = if speed > 0.0 { (0.0, side) } else { (side, 0.0) };
            if start < 0.0 || start >= side {
                let distance = (near - start) / speed;
                if speed == 0.0 || (start < 0.0) != (speed > 0.0) {
                    leave = -1.0;
                } else if distance >= enter {
                    (enter, face) = (distance, Some(axis));
                }
            }
            if speed != 0.0 {
                leave = leave.min((far - start) / speed);
            }
        };
        clip(Axis::X);
        clip(Axis::Y);
        clip(Axis::Z);
        if enter <= leave { Some((enter, face)) } else { None }
    }

    /// Follows a ray to the first tissue. `may_be_outside` is false if it must begin in the grid.
    #[inline]
    pub fn first_tissue(
        &self,
        origin: Vec3,
        direction: Vec3,
        may_be_outside: bool,
    ) -> Option<Entry> {
        let (mut distance, mut face) =
            if may_be_outside { self.approach(origin, direction)? } else { (0.0, None) };
        let mut place = self.place(origin + direction * distance);
        let mut label = self.label(place.voxel);
        while label == BACKGROUND {
            let (hop, normal) = place.next_face(direction, f32::INFINITY);
            let ascending = direction.ascends(normal);
            place.offset += direction * hop;
            place.pass(normal, ascending, self.beyond(place.voxel, normal, ascending, 1));
            (distance, face, label) = (distance + hop, Some(normal), self.label(place.voxel));
        }
        if label == self.outside { None } else { Some(Entry { place, label, distance, face }) }
    }
}
