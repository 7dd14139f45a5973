//! Maths functions that give the same bits on every device.
