//! What a launch tells people: counters, Flight Recorder events and dumps.

pub mod dump;
pub mod journal;
pub mod statistics;

/// A name may hold a line break.
pub fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
