//! Where a grid lies in a scanner's space.

/// Where a grid lies in a scanner's space, as a NIfTI header says it, in mm.
///
/// NIfTI can say so twice: by a matrix (the *sform*), and by a rotation and a shift (the *qform*).
/// Viewers differ in which they read, so both are kept. A code of 0 marks one that is absent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Orientation {
    /// The spacing of the voxels along x, y and z.
    pub spacing: [f32; 3],
    /// The space that `affine` leads into.
    pub sform_code: i16,
    /// Takes a voxel's (i, j, k, 1) to the position of its centre.
    pub affine: [[f32; 4]; 3],
    /// The space that the rotation leads into.
    pub qform_code: i16,
    /// The b, c and d of the rotation's quaternion.
    pub quaternion: [f32; 3],
    /// The position of the first voxel's centre.
    pub offset: [f32; 3],
    /// Whether z is reversed before the rotation.
    pub is_left_handed: bool,
}

impl Orientation {
    /// A grid of cubes whose axes are the scanner's.
    pub fn aligned(side: f32) -> Orientation {
        const ALIGNED: i16 = 2;
        Orientation {
            spacing: [side; 3],
            sform_code: ALIGNED,
            affine: [[side, 0.0, 0.0, 0.0], [0.0, side, 0.0, 0.0], [0.0, 0.0, side, 0.0]],
            qform_code: 0,
            quaternion: [0.0; 3],
            offset: [0.0; 3],
            is_left_handed: false,
        }
    }

    /// The same, for lengths that were in units of `unit` mm.
    pub(crate) fn scaled(self, unit: f32) -> Orientation {
        Orientation {
            spacing: self.spacing.map(|length| length * unit),
            affine: self.affine.map(|row| row.map(|length| length * unit)),
            offset: self.offset.map(|length| length * unit),
            ..self
        }
    }
}
