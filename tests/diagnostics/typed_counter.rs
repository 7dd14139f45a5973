//! No module, but a crate that is valid only because the directive makes its counter a `usize`.

use offload::prelude::*;

#[offload]
pub fn evens(out: &mut [bool]) {
    #[offload(map(from: out))]
    for i in 0..100 {
        out[i] = i.is_multiple_of(2);
    }
}
