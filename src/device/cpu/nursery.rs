//! One worker's nursery, for the time of one call of a kernel. `abi::nursery` has the layout.

use std::cell::{Cell, RefCell};
use std::sync::atomic::AtomicU64;

use crate::abi::cpu::{Records, worker};
use crate::abi::nursery::{HEADER_WORDS, Survivors, entry, share};
use crate::abi::{DeoptRecord, Items};

/// The shares of a kernel that logs take about this many words in all, and hold at most about this many references.
const LOGGING_WORDS: usize = 1 << 14;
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
}

impl Geometry {
    pub fn of(records: &Records, inputs: &[u64]) -> Geometry {
        let Some(nursery) = &records.nursery else { return Geometry::default() };
        let budget = nursery.budget(inputs);
        let (share_words, share_references) = (nursery.share_words(budget), nursery.share_references(budget));
        let wanted =
            if nursery.logs { (LOGGING_WORDS / share_words).min(LOGGING_REFERENCES / share_references) } else { 1 };
        Geometry { shares: 1 << wanted.max(records.lanes).ilog2(), share_words, share_references, logs: nursery.logs }
    }

    /// The most items of one call. An item that logs needs its share until the call ends.
    pub fn most_items(self) -> u64 {
        if self.logs { self.shares as u64 } else { u64::MAX }
    }

    fn root_limit(self) -> usize {
        if self.logs { LOGGED_ROOTS } else { DEOPTIMIZED_ROOTS }
    }

    /// They are empty. A slice of so many items that each store one small object need not grow them.
    pub fn room_for_survivors(self, items: u64) -> Survivors {
        let stores = if self.logs { (items as usize).min(2 * LOGGED_ROOTS) } else { 0 };
        Survivors {
            words: Vec::with_capacity(8 * stores),
            shadows: Vec::with_capacity(8 * stores),
            stores: Vec::with_capacity(stores),
            roots: Vec::with_capacity(stores),
        }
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
        (0..geometry.shares).for_each(|share| nursery.shadows_of(share).iter().for_each(|shadow| shadow.set(0)));
        if planes.len() <= KEPT_WORDS {
            PLANES.set(planes);
        }
        result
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
        (0..self.geometry.shares).flat_map(|share| self.shadows_of(share)).filter(|shadow| self.is_old(shadow.get()))
    }

    fn is_old(&self, pointer: u64) -> bool {
        pointer != 0
            && pointer != null_reference() as u64
            && !self.words.as_ptr_range().contains(&(pointer as *const _))
    }

    /// Copies out what must outlast the call: the shares of the items that have logged a store or must be resumed. The
    /// references in the records become those of the survivors.
    pub fn evacuate(&self, records: &Records, ran: Items, deoptimized: &mut [DeoptRecord], survivors: &mut Survivors) {
        for record in deoptimized.iter_mut() {
            let references = record.site.map_or(&[][..], |site| &records.references[site]);
            let start =
                if references.is_empty() && !self.geometry.logs { 0 } else { self.copy(record.item, survivors) };
            for &position in references {
                record.state[position] =
                    self.translate(record.state[position], record.item, start, &mut survivors.roots).into();
            }
        }
        for item in ran.filter(|_| self.geometry.logs) {
            let is_copied = deoptimized.iter().any(|record| record.item == item);
            if !is_copied && self.latest_entry(item).is_some() {
                self.copy(item, survivors);
            }
        }
    }

    fn start_of(&self, item: i32) -> usize {
        (item as usize & (self.geometry.shares - 1)) * self.geometry.share_words
    }

    /// The position in the first plane to which a shadow points, if it points there.
    fn target_of(&self, shadow: usize) -> Option<usize> {
        let distance = (self.shadows[shadow].get() as usize).wrapping_sub(self.words.as_ptr() as usize);
        Some(distance / 8).filter(|&position| position < self.words.len())
    }

    fn latest_entry(&self, item: i32) -> Option<usize> {
        self.target_of(self.start_of(item) + share::LATEST as usize)
    }

    /// Returns the position among the survivors at which the item's share would start. Its first word is left out.
    fn copy(&self, item: i32, survivors: &mut Survivors) -> isize {
        if self.geometry.shares == 0 {
            return 0;
        }
        let Survivors { words, shadows, roots, .. } = survivors;
        let (first, start) = (self.start_of(item), words.len() as isize - 1);
        let used = first + 1..first + (self.words[first].get() as u32 as usize).max(1);
        words.extend(self.words[used.clone()].iter().map(Cell::get));
        shadows.extend(self.shadows[used].iter().map(|shadow| self.translate(shadow.get(), item, start, roots)));
        let entries =
            std::iter::successors(self.latest_entry(item), |&at| self.target_of(at + entry::EARLIER as usize));
        let earlier = survivors.stores.len();
        survivors.stores.extend(entries.map(|at| (start + (at - first) as isize) as u32));
        survivors.stores[earlier..].reverse();
        start
    }

    /// A shadow that is no field of an object may give any number.
    #[inline]
    fn translate(&self, pointer: u64, item: i32, start: isize, roots: &mut Vec<usize>) -> u32 {
        if pointer == 0 || pointer == null_reference() as u64 {
            return 0;
        }
        if self.is_old(pointer) {
            roots.push(pointer as usize);
            return 2 * roots.len() as u32;
        }
        let within = (pointer as isize - self.words[self.start_of(item)].as_ptr() as isize) / 8;
        (2 * (start + within - HEADER_WORDS as isize) + 1) as u32
    }
}
