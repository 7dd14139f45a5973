//! The methods whose names list the components that they pick.

use super::components::{HasZ, OfSize, Vector};
use crate::{foreign, offload};

/// The positions that a name lists, two bits each, the first lowest.
const fn order(name: &str) -> usize {
    let (mut letters, mut order) = (name.as_bytes(), 0);
    while let [before @ .., last] = letters {
        (letters, order) = (before, order << 2 | (*last - b'w' + 3) as usize & 3);
    }
    order
}

#[offload]
fn picked<V: Vector, W: Vector<Number = V::Number>>(vector: V, order: usize) -> W {
    W::of(|at| vector[order >> (2 * at) & 3])
}

macro_rules! swizzles {
    ($($bound:path { $($result:ident: $($name:ident)*;)* })*) => {
        foreign! {
            #![implement_offload]
            $(unsafe impl<V: $bound> V {
                $($(fn $name(self) -> V::$result { picked(self, const { order(stringify!($name)) }) })*)*
            })*
        }
    };
}

swizzles! {
    Vector {
        Two: xx xy yx yy;
        Three: xxx xxy xyx xyy yxx yxy yyx yyy;
        Four: xxxx yyyy xyxy xxyy;
    }
    HasZ {
        Two: xz yz zx zy zz;
        Three: xxz xyz xzx xzy xzz yxz yyz yzx yzy yzz zxx zxy zxz zyx zyy zyz zzx zzy zzz;
        Four: zzzz xyzx xyzz;
    }
    OfSize<4> {
        Two: xw yw zw wx wy wz ww;
        Three: xxw xyw xzw xwx xwy xwz xww yxw yyw yzw ywx ywy ywz yww zxw zyw zzw zwx zwy zwz
        zww wxx wxy wxz wxw wyx wyy wyz wyw wzx wzy wzz wzw wwx wwy wwz www;
        Four: wwww zwzw zzww wzyx yzwx zwxy wxyz zyxw;
    }
}
