//! The spine: loops, mapping, shared writes and faults, on every device.

#![forbid(unsafe_code)]

mod basics;
mod emulator;
mod environment;
mod faults;
mod miscompiles;
mod pools;
mod reproducible;
mod schedules;
mod shared_writes;
mod stacks;
mod unshared;
