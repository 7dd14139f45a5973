//! Types that cannot be mapped.

#![allow(unused)]

use offload::prelude::*;

#[derive(Offload)]
union Bits {
    float: f32,
    integer: u32,
}

#[derive(Offload)]
enum Tag {} // accepted

#[derive(Offload)]
#[repr(packed)]
struct Packed(u8, u32);

#[derive(Offload)]
enum Source {
    Named(#[offload(skip)] String),
}

#[derive(Offload)]
struct Attributes {
    #[offload(skipp)]
    first: f32,
    #[offload]
    second: f32,
}

#[derive(Offload)]
struct Fields {
    name: String,
}

fn main() {}
