//! No module, but a crate in which the second rustc alone finds errors.

use offload::prelude::*;

const LENGTH: usize = if option_env!("__OFFLOAD_SECOND_CHECK").is_some() { 2 } else { 1 };

#[offload]
pub fn in_a_loop(a: &mut [f32]) {
    #[offload(map(from: a))]
    for i in 0..a.len() {
        a[i] = ([1.0f32] as [f32; LENGTH])[0];
    }
}
