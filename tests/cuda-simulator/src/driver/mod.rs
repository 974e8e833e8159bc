//! The driver's objects and rules, in Rust's types. `exports` gives them their C faces.

pub mod cards;
pub mod contexts;
mod controls;
#[allow(unsafe_code)]
pub mod memory;
pub mod modules;
pub mod report;
pub mod streams;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub use controls::CONTROLS;

/// A context, a module, a function, a stream or an event.
pub type Handle = usize;

/// None is used twice, so a stale one is always known.
fn new_handle() -> Handle {
    static NEXT: AtomicUsize = AtomicUsize::new(0x5100_0000_0000_0000);
    NEXT.fetch_add(16, Relaxed)
}
