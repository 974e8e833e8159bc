//! Deoptimisation points: the guards at which an item leaves the device, and their frame states.

pub mod frame_states;
pub mod guards;
pub mod publication;
pub mod spin_loops;
