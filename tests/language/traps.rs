//! Places where device code could mean another function, or another type, than native code does.

use std::ops::{Deref, Index, IndexMut, Mul};

use offload::prelude::*;
use offload_tests::on_copying_devices;

agree_with_native!(
    literals_under_casts,
    a_literal_picks_the_native_operator,
    marked_overrides_are_followed,
    a_marked_trait_hides_a_built_in,
    a_mutable_receiver_uses_index_mut,
);
on_copying_devices!(
    a_host_override_of_a_default_method_is_refused,
    an_unmarked_inherent_method_is_refused,
    an_unmarked_method_of_one_instance_is_refused,
    deref_is_refused,
    drop_is_refused,
    an_unmarked_function_over_a_glob_import_is_refused,
    a_choice_of_closures_is_refused,
);

#[offload]
#[allow(clippy::unnecessary_cast, clippy::char_lit_as_u8)]
fn literals_under_casts(seed: u32) -> (u64, f64, char, u64, i64) {
    (
        4_000_000_000 as u64 + seed as u64,
        0.1 as f32 as f64,
        65 as char,
        !0 as u64,
        -(3_000_000_000) as i64,
    )
}

#[derive(Clone, Copy, Offload)]
struct Length(f64);

#[offload]
impl Mul<f32> for Length {
    type Output = f64;
    fn mul(self, scale: f32) -> f64 {
        self.0 * scale as f64
    }
}

#[offload]
impl Mul<f64> for Length {
    type Output = f64;
    fn mul(self, scale: f64) -> f64 {
        self.0 * scale + 1.0
    }
}

#[offload]
fn a_literal_picks_the_native_operator(seed: u32) -> [f64; 2] {
    [Length(seed as f64) * 0.1, Length(seed as f64) * 0.1f32]
}

#[offload]
trait Weighted {
    fn weight(&self) -> u32 {
        1
    }
}

#[derive(Offload)]
struct Heavy(u32);

#[offload]
impl Weighted for Heavy {
    fn weight(&self) -> u32 {
        self.0 * 10
    }
}

#[offload]
impl Heavy {
    fn weight(&self) -> u32 {
        self.0 * 100
    }
}

#[offload]
fn marked_overrides_are_followed(seed: u32) -> [u32; 2] {
    [Heavy(seed).weight(), Weighted::weight(&Heavy(seed))]
}

#[derive(Offload)]
struct Hosted(u32);

#[offload(host)]
impl Weighted for Hosted {
    fn weight(&self) -> u32 {
        self.0
    }
}

refused!(a_host_override_of_a_default_method_is_refused, ["`weight` is a host function"], |i| {
    Hosted(i).weight()
});

#[derive(Offload)]
struct Hiding(u32);

#[offload]
impl Weighted for Hiding {
    fn weight(&self) -> u32 {
        self.0
    }
}

impl Hiding {
    fn weight(&self) -> u32 {
        self.0 + 1
    }
}

refused!(an_unmarked_inherent_method_is_refused, ["Hiding::weight` hides", "#[offload]"], |i| {
    Hiding(i).weight()
});

#[derive(Offload)]
struct Boxed<T>(T);

#[offload]
impl Weighted for Boxed<u32> {
    fn weight(&self) -> u32 {
        self.0
    }
}

impl<T> Boxed<T> {
    fn weight(&self) -> u32 {
        0
    }
}

refused!(an_unmarked_method_of_one_instance_is_refused, ["Boxed<u32>::weight` hides"], |i| {
    Boxed(i).weight()
});

#[offload]
trait Norm {
    fn len(&self) -> f32;
}

#[offload]
impl Norm for [f32; 2] {
    fn len(&self) -> f32 {
        self[0].abs() + self[1].abs()
    }
}

#[offload]
fn a_marked_trait_hides_a_built_in(seed: u32) -> (f32, usize) {
    let vector = [seed as f32, -2.0];
    (vector.len(), vector[..].len())
}

#[derive(Offload)]
struct Wrapper(Heavy);

impl Deref for Wrapper {
    type Target = Heavy;
    fn deref(&self) -> &Heavy {
        &self.0
    }
}

refused!(deref_is_refused, ["`Deref` of `Wrapper`"], |i| Wrapper(Heavy(i)).weight());

#[derive(Offload)]
struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {
        assert!(self.0 < 100);
    }
}

refused!(drop_is_refused, ["`Guard`", "`Drop`"], |i| Guard(i).0);

mod marked {
    #[offload::offload]
    #[allow(dead_code, reason = "the unmarked function hides it")]
    pub fn offset(i: u32) -> u32 {
        i
    }
}

use marked::*;

fn offset(i: u32) -> u32 {
    i + 1
}

refused!(
    an_unmarked_function_over_a_glob_import_is_refused,
    ["traps::offset` hides", "marked::offset"],
    |i| offset(i)
);
refused!(a_choice_of_closures_is_refused, ["choose between closures"], |i| (if i < 2 {
    |x: u32| x + 1
} else {
    |x: u32| x * 2
})(i));

/// Counts how often it is lent for writing.
#[derive(Offload)]
struct Logged {
    rows: [[u32; 2]; 2],
    writes: u32,
}

#[offload]
impl Index<u32> for Logged {
    type Output = [u32; 2];
    fn index(&self, row: u32) -> &[u32; 2] {
        &self.rows[row as usize % 2]
    }
}

#[offload]
impl IndexMut<u32> for Logged {
    fn index_mut(&mut self, row: u32) -> &mut [u32; 2] {
        self.writes += 1;
        &mut self.rows[row as usize % 2]
    }
}

#[offload]
fn a_mutable_receiver_uses_index_mut(seed: u32) -> ([[u32; 2]; 2], u32, usize) {
    let mut log = Logged { rows: [[1, 2], [3, seed]], writes: 0 };
    log[seed].reverse();
    log[seed + 1][1..].fill(7);
    (log.rows, log.writes, log[0].iter().count())
}
