//! Text to a running kernel. A device knows nothing of bytecode or of the JVM.
#![allow(unsafe_code)]

#[macro_use]
mod library;

mod arrays;
mod comments;
pub mod cpu;
pub mod cuda;
pub mod eden;
pub mod files;
mod float_mode;
mod gate;
mod grids;
mod helpers;
pub mod okra;
mod scratch;
mod stack;
pub mod transfer;
mod watchdog;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

pub use arrays::{Arrays, Elements, Shape};
pub use float_mode::FloatMode;
pub use gate::{Gate, Pass};
pub use helpers::Helpers;
pub use scratch::Scratch;
pub use stack::{Suspendable, in_background, on_large_stack};

use crate::abi::cpu::Decline;
use crate::abi::nursery::Survivors;
use crate::abi::{Buffer, DeoptRecord, Items};

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

/// For a call that only gives something back, and whose failure changes nothing for the caller.
fn warn_of(outcome: Result<(), impl std::fmt::Display>) {
    outcome.unwrap_or_else(|cause| log::warn!("{cause}"));
}

/// A kernel that works on the host's own arrays.
pub trait Executable: Send + Sync {
    /// Runs some of the pending items, at least one unless it declines, and takes them off the list.
    /// When it returns, nothing touches the buffers any more.
    fn run(&self, slice: Slice) -> Result<Progress, Error>;
}

/// A part of a launch during which its arrays stay where they are, unless the device pauses.
pub struct Slice<'a> {
    /// The bits of each input. A reference is a handle.
    pub inputs: &'a [u64],
    /// By handle. The caller keeps this memory valid for as long as the slice runs.
    pub buffers: &'a [Buffer],
    /// In order, and none of them empty.
    pub pending: &'a mut VecDeque<Items>,
    /// No more items are started after about this long, or once this many have deoptimised.
    pub duration: Duration,
    pub max_deopts: usize,
    pub pause: Pause<'a>,
    /// With it, the CPU's workers give the heap what they can of their nurseries, and leave fewer survivors.
    pub eden: Option<Arc<eden::Eden>>,
}

/// Lets the collector in, for a device that can interrupt a long item. It is given all the pointers that the device
/// holds. Nothing may touch the buffers meanwhile, and it must be called on the slice's own thread. After `None` the
/// buffers are gone, and the launch fails.
pub type Pause<'a> = &'a mut dyn FnMut(&[usize]) -> Option<Moves>;

/// For each array that has moved, where its bytes were and where they now start.
pub type Moves = Vec<(Range<usize>, usize)>;

#[derive(Default)]
pub struct Progress {
    /// Those that deoptimised included.
    pub started: u64,
    pub deoptimized: Vec<DeoptRecord>,
    /// The code does not suit the data, and another variant must run the rest.
    pub declined: Option<Decline>,
    pub survivors: Survivors,
}

/// Takes at most so many items off a list of pending ones, from its first range alone.
pub fn take_front(pending: &mut VecDeque<Items>, most: usize) -> Option<Items> {
    let first = pending.front_mut()?;
    if first.len() <= most {
        return pending.pop_front();
    }
    first.start += most as i32;
    Some(first.start - most as i32..first.start)
}

/// Returns items to a list of pending ones, which stays in order, with touching ranges joined.
pub fn put_back(pending: &mut VecDeque<Items>, mut items: Items) {
    if items.is_empty() {
        return;
    }
    let position = pending.partition_point(|other| other.start < items.start);
    if pending.get(position).is_some_and(|next| next.start == items.end) {
        items.end = pending.remove(position).map_or(items.end, |next| next.end);
    }
    match position.checked_sub(1).map(|previous| &mut pending[previous]) {
        Some(previous) if previous.end == items.start => previous.end = items.end,
        _ => pending.insert(position, items),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_that_are_put_back_stay_in_order_and_join_their_neighbours() {
        let mut pending = VecDeque::from([2..4, 9..12]);
        for items in [6..7, 0..0, 0..1, 7..9, 4..5] {
            put_back(&mut pending, items);
        }
        assert_eq!(pending, [0..1, 2..5, 6..12]);
    }
}
