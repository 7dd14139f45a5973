//! A report on what this machine can run, and how to get what it lacks.

/// Reports the device that loops will use.
pub fn doctor() -> impl std::fmt::Display {
    crate::Device::try_current().map_or_else(|error| error.to_string(), |device| device.to_string())
}
