//! What users are told when something is wrong, and results that are the same everywhere.

mod math;
