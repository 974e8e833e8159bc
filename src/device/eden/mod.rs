//! Room on the Java heap, in which the workers of one slice make the objects that their items have stored.
//!
//! The room is a number of *blocks*. Each is a `long[]` that the JVM has just allocated in eden, and of which
//! no program knows. A worker puts an object at the end of one and shortens the array, so the heap can be walked at any
//! moment. No collector keeps any other record of the objects in eden, and stores into them need no barrier.

mod barriers;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

pub use barriers::{Barriers, Encoding, Regions, Storer};
use parking_lot::Mutex;

/// Where a block's elements start.
pub const BLOCK_HEADER_BYTES: usize = 16;
/// An item that needs more leaves its objects to Java, which copies large arrays just as fast.
pub const LARGEST_BLOCK_BYTES: usize = 32 << 10;

/// How an object of the nursery becomes one on the heap.
pub struct Shape {
    /// For each of its first words, the bits to keep: those of the class, the length and the primitives. The rest
    /// of an instance is zeros.
    pub masks: Box<[u64]>,
    pub body: Body,
}

pub enum Body {
    /// Each reference field has an offset, and a distance in words from the object's start to its shadow.
    Fields {
        bytes: usize,
        references: Box<[(usize, usize)]>,
    },
    Elements {
        offset: usize,
        shift: u32,
        are_references: bool,
    },
}

/// What stays the same for all the slices of a kernel.
pub struct Plan {
    /// By the positions of the nursery's classes.
    pub shapes: Vec<Shape>,
    /// The most bytes on the heap that a word of the nursery can become.
    pub bytes_per_word: usize,
    pub bounds: Range<usize>,
    pub alignment: usize,
    /// The bits of the first word of an object that is neither locked nor hashed, its class aside.
    pub mark: u64,
    pub length_offset: usize,
    /// Where an array of references has its first element.
    pub references_offset: usize,
    pub encoding: Encoding,
    pub barriers: Barriers,
}

pub struct Eden {
    pub(super) plan: Arc<Plan>,
    /// The addresses that each block takes, its header included.
    blocks: Mutex<Vec<Range<usize>>>,
    /// Whether the slice has fewer blocks than its items are expected to fill, and so ends when they run out.
    is_rationed: bool,
    has_run_out: AtomicBool,
    is_closed: AtomicBool,
    demand: AtomicUsize,
}

impl Eden {
    /// # Safety
    /// The plan must be true of the heap and of the kernel, and the blocks as described above. No object may move until
    /// the slice has ended or paused.
    pub unsafe fn new(plan: Arc<Plan>, blocks: Vec<Range<usize>>, is_rationed: bool) -> Eden {
        let (has_run_out, is_closed, demand) = Default::default();
        Eden { plan, blocks: blocks.into(), is_rationed, has_run_out, is_closed, demand }
    }

    /// The bytes that the items have taken, and at least those that they would have if there had been room.
    pub fn demand(&self) -> usize {
        self.demand.load(Relaxed)
    }

    pub(super) fn add_demand(&self, bytes: usize) {
        self.demand.fetch_add(bytes, Relaxed);
    }

    /// `None` if none is left that has room for so many bytes.
    pub(super) fn take_block(&self, bytes: usize) -> Option<Range<usize>> {
        let mut blocks = self.blocks.lock();
        let block = blocks.pop_if(|block| BLOCK_HEADER_BYTES + bytes <= block.len());
        if blocks.is_empty() && self.is_rationed {
            self.has_run_out.store(true, Relaxed);
        }
        block
    }

    /// Whether the slice had better end, so that the next can bring more blocks.
    pub(super) fn has_run_out(&self) -> bool {
        self.has_run_out.load(Relaxed)
    }

    /// Call it before a pause, while no worker runs. The blocks may be anywhere afterwards.
    pub(super) fn close(&self) {
        self.is_closed.store(true, Relaxed);
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }
}
