//! In a package that does not turn the feature `rand` on, this has one error, which names it.

use offload::prelude::*;
use rand::prelude::*;

#[offload]
fn main() {
    let mut heads = 0;
    #[offload(reduction(+: heads))]
    for seed in 0..100u64 {
        heads += u32::from(SmallRng::seed_from_u64(seed).random_bool(0.5));
    }
    println!("{heads}");
}
