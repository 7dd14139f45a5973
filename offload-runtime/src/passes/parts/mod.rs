//! Code that several passes emit.

pub mod failure;
pub mod merging;
pub mod position;
pub mod redirect;
pub mod team;
pub mod threads;
