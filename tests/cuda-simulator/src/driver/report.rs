//! Counts calls, traffic, leaks and violations, and writes them down.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Write;

use parking_lot::Mutex;

use super::CONTROLS;
use crate::constants::{CUDA_ERROR_UNKNOWN, Status};
use crate::failure::Failure;

/// After so many, violations are only counted.
const MAX_DESCRIBED: usize = 100;

#[derive(Clone, Copy)]
pub enum Counter {
    BytesToDevice,
    BytesToHost,
    Launches,
    Allocations,
    HostAllocations,
    Registrations,
    Modules,
    Streams,
    Events,
    ContextReferences,
    Violations,
}

/// A resource counts as leaked from when it is made until its own call releases it. Its context's end does not.
const NAMES: [&str; 11] = [
    "bytes_to_device",
    "bytes_to_host",
    "launches",
    "leaked_allocations",
    "leaked_host_allocations",
    "leaked_registrations",
    "leaked_modules",
    "leaked_streams",
    "leaked_events",
    "context_references",
    "violations",
];

struct Tally {
    all_calls: u64,
    calls: BTreeMap<&'static str, u64>,
    counters: [i64; NAMES.len()],
    violations: Vec<String>,
}

static TALLY: Mutex<Tally> =
    Mutex::new(Tally { all_calls: 0, calls: BTreeMap::new(), counters: [0; NAMES.len()], violations: Vec::new() });

/// One thread's calls, since a test in this process last asked to watch them.
#[derive(Clone, Copy)]
pub struct Watch {
    pub calls: u64,
    /// The number of the call that is to fail, from 1.
    pub failing: u64,
    pub failed: Option<&'static str>,
}

thread_local! {
    pub static WATCH: Cell<Watch> = const { Cell::new(Watch { calls: 0, failing: 0, failed: None }) };
}

pub fn add(counter: Counter, amount: i64) {
    TALLY.lock().counters[counter as usize] += amount;
}

/// Returns the status with which this call is planned to fail.
pub fn count_call(symbol: &'static str) -> Option<Status> {
    let Tally { all_calls, calls, .. } = &mut *TALLY.lock();
    let own_calls = calls.entry(symbol).or_default();
    *own_calls += 1;
    *all_calls += 1;
    let watch = Watch { calls: WATCH.get().calls + 1, ..WATCH.get() };
    if watch.calls == watch.failing {
        WATCH.set(Watch { failed: Some(symbol), ..watch });
        return Some(CUDA_ERROR_UNKNOWN);
    }
    WATCH.set(watch);
    let planned = CONTROLS.failure.as_ref()?;
    let is_due = match planned.symbol {
        Some(planned_symbol) => planned_symbol == symbol && planned.ordinal == *own_calls,
        None => planned.ordinal == *all_calls,
    };
    is_due.then_some(planned.status)
}

/// A status cannot say what went wrong, so a violation also goes to standard error.
pub fn note(failure: Failure) -> Status {
    if let Some(what) = failure.violation {
        let mut tally = TALLY.lock();
        tally.counters[Counter::Violations as usize] += 1;
        if tally.violations.len() < MAX_DESCRIBED {
            eprintln!("CUDA simulator: {what}");
            tally.violations.push(what.into());
        }
    }
    failure.status
}

pub fn text() -> String {
    let (tally, mut text) = (TALLY.lock(), String::new());
    tally.calls.iter().for_each(|(symbol, count)| _ = writeln!(text, "calls.{symbol} {count}"));
    NAMES.iter().zip(tally.counters).for_each(|(name, count)| _ = writeln!(text, "{name} {count}"));
    tally.violations.iter().for_each(|what| _ = writeln!(text, "violation {what}"));
    text
}

pub extern "C" fn write() {
    let Some(path) = &CONTROLS.report else { return };
    if let Err(cause) = std::fs::write(path, text()) {
        eprintln!("CUDA simulator: cannot write {}: {cause}", path.display());
    }
}
