//! How long arrays stay pinned, for the devices that work on the host's own memory.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::marshal::Marshalled;
use crate::abi::Items;
use crate::device::Slice;
use crate::jvm::Thrown;

/// How long the collector may be kept waiting.
pub const SLICE: Duration = Duration::from_millis(4);
/// With very many arrays a slice is longer, so that pinning them takes at most this share of the time.
const PINNING_SHARE: f32 = 0.5;
/// Unpinning that takes this long has run a collection. Allocating threads then get as long again before the next pin.
const COLLECTION: Duration = Duration::from_micros(500);

/// Calls `run`, which must not call the JVM, with the arrays pinned. Returns its result and how long it took.
pub fn run_pinned<'e, T>(
    marshalled: &Marshalled<'e>,
    pending: &mut VecDeque<Items>,
    max_exits: usize,
    run: impl FnOnce(Slice) -> T,
) -> Result<(T, Duration), Thrown<'e>> {
    let before = Instant::now();
    let mut failure = None;
    let (result, pinned, finished) = marshalled.with_buffers(|buffers, pins| {
        let pinned = Instant::now();
        // A pin that waited for a collection was not slow in itself, so the count of arrays bounds the estimate.
        let pinning = (pinned - before).min(Duration::from_micros(1) * buffers.len() as u32);
        let duration = SLICE.max(pinning.div_f32(PINNING_SHARE));
        let pause = &mut || {
            let stopped = Instant::now();
            pins.renew(|| rest_after_collection(stopped)).map_err(|thrown| failure = Some(thrown)).ok()
        };
        let slice = Slice { inputs: &marshalled.inputs, buffers, pending, duration, max_exits, pause };
        (run(slice), pinned, Instant::now())
    })?;
    if !pending.is_empty() {
        rest_after_collection(finished);
    }
    failure.map_or(Ok((result, finished - pinned)), Err)
}

fn rest_after_collection(unpinning_began: Instant) {
    if unpinning_began.elapsed() > COLLECTION {
        std::thread::sleep(COLLECTION);
    }
}
