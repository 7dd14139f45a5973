//! Has rustdoc compile and run the examples of the README and the manual, a module for each page.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
