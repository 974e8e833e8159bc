//! How long arrays stay pinned, for the devices that work on the host's own memory.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::abi::Items;
use crate::device::Slice;
use crate::jvm::Thrown;
use crate::runtime::marshal::Marshalled;

/// How long the collector may be kept waiting.
pub const SLICE: Duration = Duration::from_millis(4);
/// With very many arrays a slice is longer, so that it runs this many times as long as they took to pin.
const RUN_PER_PINNING: u32 = 2;
/// Where the heap is always full, each pin waits long for allocations. The slice then lasts a share of its wait,
/// up to a limit, so that the launch still advances.
const WAIT_PER_RUN: u32 = 8;
const LONGEST_AFTER_WAIT: Duration = Duration::from_millis(50);

/// Calls `run`, which must not call the JVM, with the arrays pinned. Returns its result and how long it took.
pub fn run_pinned<'e, T>(
    marshalled: &Marshalled<'e>,
    pending: &mut VecDeque<Items>,
    max_deopts: usize,
    run: impl FnOnce(Slice) -> T,
) -> Result<(T, Duration), Thrown<'e>> {
    let before = Instant::now();
    marshalled.with_buffers(|buffers, pause| {
        let pinned = Instant::now();
        let duration = length_after(pinned - before, buffers.len());
        // An item that reads zeros in place of a file might never end.
        let pause = &mut |pointers: &[usize]| if marshalled.has_faulted() { None } else { pause(pointers) };
        let slice = Slice { inputs: &marshalled.inputs, buffers, pending, duration, max_deopts, pause, eden: None };
        (run(slice), pinned.elapsed())
    })
}

/// Of a slice whose arrays took so long to pin.
fn length_after(wait: Duration, arrays: usize) -> Duration {
    // A pin that waited for a collection was not slow in itself, so the count of arrays bounds the estimate.
    let pinning = wait.min(Duration::from_micros(1) * arrays as u32);
    SLICE.max(pinning * RUN_PER_PINNING).max((wait / WAIT_PER_RUN).min(LONGEST_AFTER_WAIT))
}
