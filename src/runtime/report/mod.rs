//! What a launch tells people: counters, Flight Recorder events and dumps.

pub mod dump;
pub mod journal;
pub mod statistics;
