//! A map or a string gives one error, and none for each use.

#![allow(unused)]

use std::collections::HashMap;

use offload::prelude::*;

#[offload]
fn looked_up(table: &HashMap<u8, f32> /* error */) -> f32 {
    *table.get(&1).unwrap()
}

#[offload]
fn letters(text: &String /* error */) -> usize {
    text.len()
}

struct Model {
    weights: HashMap<usize, f32>,
    values: Vec<f32>,
}

#[offload]
impl Model {
    fn fill(&mut self) {
        #[offload(map(from: self.values))]
        for i in 0..self.values.len() {
            self.values[i] = *self.weights.get(&i).unwrap(); // error
        }
    }
}

fn main() {}
