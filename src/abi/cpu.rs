//! A CPU kernel is `fn(launch, worker, begin, end) -> next`. It runs groups of items from `begin`, which is below
//! `end`, and stops after a group in which an item deoptimised or at whose end the deadline had passed. `next` is the
//! first item not started, or a [`Decline`].
//!
//! A loop that may be long polls the clock too, and calls the [`SafepointHandler`] once the slice is overdue.

use super::nursery::Nursery;
use super::{DeoptRecord, Location};

/// Why a kernel has finished no item in this call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decline {
    /// It was compiled for wide rows, and has started nothing.
    NarrowRows = -1,
    /// It was compiled for short loops, and has started nothing.
    LongLoops = -2,
    /// It was told to give up at a safepoint, and the launch must fail.
    Abandoned = -3,
    /// It is a nest, and could not prove the checks of its block. It has started nothing.
    Unproved = -4,
    /// It is a nest, and has written the [`Room`] that it needs over the one that it was offered.
    Cramped = -5,
}

impl Decline {
    pub fn of(next: i32) -> Option<Decline> {
        use Decline::*;
        [NarrowRows, LongLoops, Abandoned, Unproved, Cramped].into_iter().find(|&each| each as i32 == next)
    }
}

/// Returns once the collector has had its turn. It has then brought up to date the data table and the `count` words at
/// `pointers`, which are all the kernel's references, and its pointers into arrays or to their ends.
///
/// The result is the next [`worker::OVERDUE`]. If it is negative the arrays are gone, and the kernel must return at
/// once.
pub type SafepointHandler = extern "C" fn(context: usize, pointers: *mut usize, count: i32) -> i64;

/// In bytes. A worker's memory starts at a multiple of it, so that no vector there straddles two.
pub const CACHE_LINE: usize = 64;

/// The most lanes in a group: one for each bit of a word.
pub const MAX_LANES: u32 = 64;

/// The launch block, in 64-bit words. It does not change while a kernel runs, though the data table may.
pub mod launch {
    /// Points to each handle's array length as an `i32`, which is 0 for anything but an array.
    pub const LENGTHS: usize = 0;
    /// Points to each handle's data pointer. The elements of an array of references are handles.
    pub const DATA: usize = 1;
    /// Points to an `i64` that rises as time passes.
    pub const CLOCK: usize = 2;
    /// The reading of the clock at which to stop.
    pub const DEADLINE: usize = 3;
    /// The first of the inputs, each in the low bits of a word.
    pub const INPUTS: usize = 4;
}

/// The memory of one worker thread, in 64-bit words. The launcher clears the first three and sets the rest up to
/// the scratch memory before a call.
pub mod worker {
    /// A bit for each lane that deoptimised in the last group. One that is in no record failed a check before any
    /// effect.
    pub const DEOPTIMIZED: usize = 0;
    /// The item in lane 0 of that group.
    pub const FIRST_ITEM: usize = 1;
    pub const RECORD_COUNT: usize = 2;
    /// The reading of the clock at which a poll calls the safepoint handler.
    pub const OVERDUE: usize = 3;
    /// The [`super::SafepointHandler`] function, and its first argument.
    pub const PARK: usize = 4;
    pub const PARK_CONTEXT: usize = 5;
    /// For `abi::nursery`: its address, the size of each plane and of each share, and one less than the number of
    /// shares. That is a power of two, and an item's index picks one.
    pub const NURSERY: usize = 6;
    pub const PLANE_BYTES: usize = 7;
    pub const SHARE_BYTES: usize = 8;
    pub const SHARE_MASK: usize = 9;
    /// For a nest: the address of its [`super::Room`], and that one's three fields.
    pub const WORKSPACE: usize = 10;
    pub const POINTERS: usize = 11;
    pub const WORDS: usize = 12;
    pub const ROW_WIDTH: usize = 13;
    /// How many of those pointers it keeps, which a safepoint must bring up to date too.
    pub const KEPT: usize = 14;
    /// A function that takes two lists of words, each as an address and a count. It gives 1 if none is in both.
    pub const ARE_DISJOINT: usize = 15;
    /// Four vectors of scratch memory.
    pub const SCRATCH: usize = 16;
    /// The values of a fold's block, and room for a vector beyond them.
    pub const FOLDED: usize = SCRATCH + 4 * super::MAX_LANES as usize;
    /// In their place, a nest leaves how many values each of its loops' counters may have had.
    pub const EXTENTS: usize = FOLDED;
    /// The records. Each holds lanes that no other holds, so there are no more of them than lanes.
    pub const RECORDS: usize = FOLDED + crate::abi::FOLD as usize + super::MAX_LANES as usize;
}

/// The lanes that took one deopt together, in 64-bit words.
pub mod record {
    pub const SITE: usize = 0;
    pub const LANES: usize = 1;
    /// The saved values, each taking as many words as there are lanes, with its lanes packed from the start.
    pub const VALUES: usize = 2;
}

/// The most loops in a nest.
pub const MAX_LOOPS: usize = 32;

/// What a nest is given beside the worker's memory, since its needs depend on the launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Room {
    /// Its workspace has so many words for pointers, and then so many others. Both are whole cache lines.
    pub pointers: usize,
    pub words: usize,
    /// The items in a row if they are the cells of a grid, and otherwise 0.
    pub row_width: usize,
}

/// How a nest wants its items cut into chunks, in rows of its grid or else in items.
#[derive(Clone, Copy, Debug)]
pub struct Granule {
    /// It runs so many together.
    pub rows: usize,
    /// A chunk with fewer than this repeats much of another's work.
    pub best_rows: usize,
}

/// What a launcher must know to read a kernel's records.
#[derive(Clone, Debug, Default)]
pub struct Records {
    pub lanes: usize,
    /// For each site, where its state is.
    pub sites: Vec<Vec<Location>>,
    pub words_per_record: usize,
    /// The words that follow the records, in which the kernel keeps rows that it has transposed.
    pub tile_words: usize,
    /// The most pointers that the kernel puts after those at a safepoint.
    pub parked_pointers: usize,
    /// Whether it must be given whole blocks of [`super::FOLD`] items, the launch's last aside. Unless an item
    /// deoptimises, it stops only between blocks.
    pub folds: bool,
    /// For each site, the positions in its state of the references to objects that are used in place.
    pub references: Vec<Vec<usize>>,
    pub nursery: Option<Nursery>,
    /// If it is a nest, which has no records.
    pub granule: Option<Granule>,
}

impl Records {
    /// The word of the worker's memory that follows the records and the tiles.
    pub fn end(&self) -> usize {
        (worker::RECORDS + self.lanes * self.words_per_record).next_multiple_of(CACHE_LINE / 8) + self.tile_words
    }

    pub fn worker_words(&self) -> usize {
        (self.end() + self.parked_pointers).next_multiple_of(CACHE_LINE / 8)
    }

    /// The words of a worker's memory in which its records hold references to objects that are used in place. Only a
    /// record's own lanes count, so all the records together have no more than one would with every lane.
    pub fn reference_words(&self, worker: impl Fn(usize) -> u64) -> Vec<usize> {
        let mut words = Vec::new();
        for start in
            (0..worker(worker::RECORD_COUNT) as usize).map(|record| worker::RECORDS + record * self.words_per_record)
        {
            let site = worker(start + record::SITE) as usize;
            for &position in &self.references[site] {
                if let Location::Saved { index, is_uniform, .. } = self.sites[site][position] {
                    let held = if is_uniform { 1 } else { worker(start + record::LANES) };
                    let lanes = (0..self.lanes).filter(|lane| held >> lane & 1 == 1);
                    words.extend(lanes.map(|lane| start + record::VALUES + index * self.lanes + lane));
                }
            }
        }
        words
    }

    /// The items that deoptimised during the last call of a kernel.
    pub fn read(&self, worker: &[u64], launch: &[u64]) -> Vec<DeoptRecord> {
        let records =
            worker[worker::RECORDS..].chunks(self.words_per_record).take(worker[worker::RECORD_COUNT] as usize);
        let deoptimized = |lane: usize| {
            let item = worker[worker::FIRST_ITEM] as i32 + lane as i32;
            let Some(record) = records.clone().find(|record| record[record::LANES] >> lane & 1 == 1) else {
                return DeoptRecord { item, site: None, state: Vec::new() };
            };
            let saved = |index, stride| {
                let offset = lane * stride;
                record[record::VALUES + index * self.lanes + offset / 8] >> (offset % 8 * 8)
            };
            let fetch = |location: &Location| location.read(&launch[launch::INPUTS..], saved);
            let site = record[record::SITE] as usize;
            DeoptRecord { item, site: Some(site), state: self.sites[site].iter().map(fetch).collect() }
        };
        (0..self.lanes).filter(|lane| worker[worker::DEOPTIMIZED] >> lane & 1 == 1).map(deoptimized).collect()
    }
}
