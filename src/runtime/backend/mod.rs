//! Each device's side of a launch.

pub mod cpu;
pub mod in_place;
pub mod ptx;
pub mod runner;
pub mod slices;
