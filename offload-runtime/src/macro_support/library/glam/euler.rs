//! Rotations from three angles, each about an axis.

use glam::*;

use super::components::Vector;
use crate::foreign;

/// Each order comes with its twin whose axes stay fixed, and with the positions of its axes.
macro_rules! orders {
    ($($moving:ident $fixed:ident $axes:tt)*) => {
        plain_enum!(EulerRot: $($moving)* $($fixed)*);

        /// The axes, and whether they stay fixed.
        #[crate::offload]
        fn axes_of(order: EulerRot) -> ([usize; 3], bool) {
            match order { $(EulerRot::$moving => ($axes, false), EulerRot::$fixed => ($axes, true),)* }
        }
    };
}

orders! {
    ZYX ZYXEx [2, 1, 0] ZXY ZXYEx [2, 0, 1] YXZ YXZEx [1, 0, 2]
    YZX YZXEx [1, 2, 0] XYZ XYZEx [0, 1, 2] XZY XZYEx [0, 2, 1]
    ZYZ ZYZEx [2, 1, 2] ZXZ ZXZEx [2, 0, 2] YXY YXYEx [1, 0, 1]
    YZY YZYEx [1, 2, 1] XYX XYXEx [0, 1, 0] XZX XZXEx [0, 2, 0]
}

macro_rules! from_angles {
    ($($number:ident $three:ident $quat:ident $($matrix:ident)*;)*) => {
        foreign! {
            #![implement_offload]
            $(
                unsafe impl $quat {
                    fn from_euler(order: EulerRot, a: $number, b: $number, c: $number) -> $quat {
                        let about = |axis: usize, angle: $number| $quat::from_axis_angle($three::of(|at| if at == axis { 1.0 } else { 0.0 }), angle);
                        let ([i, j, k], is_fixed) = axes_of(order);
                        let (first, second, third) = (about(i, a), about(j, b), about(k, c));
                        if is_fixed { third * second * first } else { first * second * third }
                    }
                }

                $(unsafe impl $matrix {
                    fn from_euler(order: EulerRot, a: $number, b: $number, c: $number) -> $matrix { $matrix::from_quat($quat::from_euler(order, a, b, c)) }
                })*
            )*
        }
    };
}

from_angles! {
    f32 Vec3 Quat Mat3 Mat4;
    f64 DVec3 DQuat DMat3 DMat4;
}
