//! Reads MCX input files into a [`Config`](crate::Config).
