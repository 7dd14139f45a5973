//! Method lookup meets an unmarked method on its way through several pointers.

#![allow(unused, clippy::borrowed_box)]

use std::sync::Arc;

use offload::prelude::*;

trait OnTheVec {
    fn first(&self) -> Option<&f32> {
        None
    }
}

impl OnTheVec for Vec<f32> {}

trait OnAPointer {
    fn is_sorted(&mut self) -> bool {
        true
    }
}

impl OnAPointer for &mut Box<[u8; 2]> {}

#[offload]
fn boxed(values: Box<Vec<f32>>) -> bool {
    values.first().is_some()
}

#[offload]
fn counted(values: &&&Arc<Vec<f32>>) -> bool {
    values.first().is_some()
}

#[offload]
fn in_the_middle(mut bytes: &mut &mut Box<[u8; 2]>) -> bool {
    bytes.is_sorted()
}

#[offload]
fn too_far(values: &&&&Box<Vec<u8>>) -> bool {
    values.contains(&0)
}

fn main() {}
