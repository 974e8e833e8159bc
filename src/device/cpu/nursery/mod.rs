//! One worker's nursery, for the time of one call of a kernel. `abi::nursery` has the layout.

mod evacuation;
mod materialization;

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::atomic::AtomicU64;

pub use evacuation::Evacuator;

use crate::abi::cpu::{Records, worker};
use crate::abi::nursery::{HEADER_WORDS, Survivors, entry, share};

/// The shares of a kernel that logs take about this many words in all, and hold at most about this many references.
const LOGGING_WORDS: usize = 1 << 13;
const LOGGING_REFERENCES: usize = 1 << 11;
/// A slice ends once its survivors have so many words, or refer to so many old objects.
const SURVIVING_WORDS: usize = 1 << 18;
const LOGGED_ROOTS: usize = 1 << 12;
const DEOPTIMIZED_ROOTS: usize = 1 << 8;
/// A thread does not keep a larger nursery between calls.
const KEPT_WORDS: usize = 1 << 20;

thread_local! {
    /// Both planes. Between calls the second is all zeros.
    static PLANES: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

/// Where null points, so that any field can be read through it. Nothing writes here.
static ZEROS: [AtomicU64; 1 << 15] = [const { AtomicU64::new(0) }; _];

/// It is also the data of a handle that has no elements.
pub fn null_reference() -> usize {
    ZEROS[HEADER_WORDS as usize].as_ptr() as usize
}

/// The sizes of the nurseries of one slice.
#[derive(Clone, Copy, Default)]
pub struct Geometry {
    shares: usize,
    share_words: usize,
    share_references: usize,
    pub logs: bool,
    /// Whether no new object holds a reference, so that only the logs have shadows.
    has_only_leaves: bool,
}

impl Geometry {
    pub fn of(records: &Records, inputs: &[u64]) -> Geometry {
        let Some(nursery) = &records.nursery else { return Geometry::default() };
        let budget = nursery.budget(inputs);
        let (share_words, share_references) = (nursery.share_words(budget), nursery.share_references(budget));
        let wanted =
            if nursery.logs { (LOGGING_WORDS / share_words).min(LOGGING_REFERENCES / share_references) } else { 1 };
        let shares = 1 << wanted.max(records.lanes).ilog2();
        Geometry { shares, share_words, share_references, logs: nursery.logs, has_only_leaves: nursery.has_only_leaves }
    }

    /// The most items of one call. An item that logs needs its share until the call ends.
    pub fn most_items(self) -> i32 {
        if self.logs { self.shares as i32 } else { i32::MAX }
    }

    fn root_limit(self) -> usize {
        if self.logs { LOGGED_ROOTS } else { DEOPTIMIZED_ROOTS }
    }

    /// Whether the slice must begin no more items.
    pub fn is_full(self, survivors: &Survivors) -> bool {
        survivors.roots.len() > self.root_limit() || survivors.words.len() > SURVIVING_WORDS
    }

    /// The most pointers into the heap that so many threads can hold at once, with their slice's survivors.
    pub fn most_references(self, records: &Records, threads: usize) -> usize {
        let saved = records.references.iter().map(Vec::len).max().unwrap_or(0) * records.lanes;
        self.root_limit() + threads * (records.parked_pointers + saved + self.shares * self.share_references)
    }
}

/// What a shadow refers to.
#[derive(Clone, Copy)]
enum Target {
    Null,
    /// The position to which it points in the first plane.
    New(usize),
    /// The reference itself.
    Old(usize),
}

pub struct Nursery<'a> {
    geometry: Geometry,
    words: &'a [Cell<u64>],
    shadows: &'a [Cell<u64>],
}

impl Nursery<'_> {
    /// Lends `work` this thread's nursery, all of whose shares are empty.
    pub fn with<T>(geometry: Geometry, work: impl FnOnce(&Nursery) -> T) -> T {
        if geometry.shares == 0 {
            return work(&Nursery { geometry, words: &[], shadows: &[] });
        }
        // The last object may be empty, and its reference must still be inside.
        let (mut planes, size) = (PLANES.take(), geometry.shares * geometry.share_words + HEADER_WORDS as usize);
        if planes.len() < 2 * size {
            planes = vec![0; 2 * size];
        }
        let cells = Cell::from_mut(&mut planes[..]).as_slice_of_cells();
        let (words, shadows) = cells.split_at(cells.len() / 2);
        (0..geometry.shares).for_each(|share| words[share * geometry.share_words].set(0));
        let nursery = Nursery { geometry, words, shadows };
        let result = work(&nursery);
        nursery.clear();
        if planes.len() <= KEPT_WORDS {
            PLANES.set(planes);
        }
        result
    }

    /// Makes the shares ready for other items.
    fn clear(&self) {
        (0..self.geometry.shares).for_each(|share| self.shadows_of(share).iter().for_each(|shadow| shadow.set(0)));
    }

    /// The worker's words from [`worker::NURSERY`] on.
    pub fn description(&self) -> [u64; worker::SHARE_MASK + 1 - worker::NURSERY] {
        let Geometry { shares, share_words, .. } = self.geometry;
        [self.words.as_ptr() as usize, 8 * self.words.len(), 8 * share_words, shares.saturating_sub(1)]
            .map(|it| it as u64)
    }

    fn count(&self, share: usize, which: i32) -> usize {
        (self.words[share * self.geometry.share_words].get() >> (32 * which)) as u32 as usize
    }

    /// As far as any item has used them.
    fn shadows_of(&self, share: usize) -> &[Cell<u64>] {
        &self.shadows[share * self.geometry.share_words..]
            [..self.count(share, share::USED).max(self.count(share, share::REACH))]
    }

    /// The words that may point into the heap.
    pub fn references(&self) -> impl Iterator<Item = &Cell<u64>> {
        let shadows = (0..self.geometry.shares).flat_map(|share| self.shadows_of(share));
        shadows.filter(|shadow| matches!(self.target_of(shadow.get()), Target::Old(_)))
    }

    #[inline]
    fn target_of(&self, pointer: u64) -> Target {
        match (pointer as usize, (pointer as usize).wrapping_sub(self.words.as_ptr() as usize) / 8) {
            (_, position) if position < self.words.len() => Target::New(position),
            (pointer, _) if pointer == 0 || pointer == null_reference() => Target::Null,
            (pointer, _) => Target::Old(pointer),
        }
    }

    #[inline]
    fn target(&self, shadow: usize) -> Target {
        self.target_of(self.shadows[shadow].get())
    }

    #[inline]
    fn word(&self, position: usize) -> u64 {
        self.words[position].get()
    }

    fn start_of(&self, item: i32) -> usize {
        (item as usize & self.geometry.shares.wrapping_sub(1)).wrapping_mul(self.geometry.share_words)
    }

    /// The positions of an item's objects and entries.
    #[inline]
    fn used_by(&self, item: i32) -> Range<usize> {
        let first = self.start_of(item);
        first + 1..first + (self.word(first) as u32 as usize).max(1)
    }

    fn has_log(&self, item: i32) -> bool {
        self.log(item).next().is_some()
    }

    /// The positions of its entries, latest first.
    fn log(&self, item: i32) -> impl Iterator<Item = usize> {
        let entry_at = |shadow| if let Target::New(position) = self.target(shadow) { Some(position) } else { None };
        let latest = entry_at(self.start_of(item) + share::LATEST as usize);
        std::iter::successors(latest, move |later| entry_at(later + entry::EARLIER as usize))
    }
}
