//! The launcher's side of a nest kernel's workspace: what it offers, and what it learns from each call.

use std::cell::{Cell, RefCell};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::abi::cpu::{CACHE_LINE, Decline, MAX_LOOPS, Room, worker};

/// A kernel that asks for more than these is taken to have declined. The pointers are those of all threads together.
const MAX_POINTERS: usize = 1 << 17;
const MAX_WORDS: usize = 1 << 20;

/// One for each slice.
#[derive(Default)]
pub struct Workspace {
    pub offered: Room,
    threads: usize,
    pub news: Mutex<News>,
}

#[derive(Clone, Copy, Default)]
pub struct News {
    pub wanted: Room,
    /// The extent of each loop in some block.
    pub extents: Option<[u32; MAX_LOOPS]>,
}

impl Workspace {
    pub fn new(offered: Room, threads: usize) -> Workspace {
        Workspace { offered, threads, news: Mutex::new(News { wanted: offered, extents: None }) }
    }

    /// Tells the kernel of the room, which starts at this word of the worker's memory.
    pub fn offer(&self, memory: &mut [u64], start: usize) {
        let Room { pointers, words, row_width } = self.offered;
        memory[worker::WORKSPACE] = memory[start..].as_ptr() as u64;
        memory[worker::POINTERS..=worker::ROW_WIDTH].copy_from_slice(&[pointers, words, row_width].map(|it| it as u64));
        memory[worker::ARE_DISJOINT] = are_disjoint as extern "C" fn(_, _, _, _) -> _ as usize as u64;
    }

    /// Reads what a call has left, and returns what to make of its result.
    pub fn learn(&self, memory: &[Cell<u64>], next: i32) -> i32 {
        let (mut news, word) = (self.news.lock(), |at: usize| memory[at].get() as usize);
        if Decline::of(next).is_none() {
            news.extents.get_or_insert_with(|| std::array::from_fn(|axis| word(worker::EXTENTS + axis) as u32));
        } else if next == Decline::Cramped as i32 {
            if word(worker::POINTERS) * self.threads > MAX_POINTERS || word(worker::WORDS) > MAX_WORDS {
                return Decline::Unproved as i32;
            }
            // The next table would most likely ask again.
            let ample = |had: usize, wanted: usize| {
                if wanted > had { (wanted * 3 / 2).next_multiple_of(CACHE_LINE) } else { had }
            };
            let Room { pointers, words, .. } = news.wanted;
            let (pointers, words) = (ample(pointers, word(worker::POINTERS)), ample(words, word(worker::WORDS)));
            news.wanted = Room { pointers, words, row_width: word(worker::ROW_WIDTH) };
        }
        next
    }
}

/// Whether no word is in both lists.
extern "C" fn are_disjoint(one: *const u64, ones: usize, other: *const u64, others: usize) -> i64 {
    thread_local! {
        static SEEN: RefCell<FxHashSet<u64>> = RefCell::default();
    }
    // SAFETY: only a kernel calls this, with tables in its own thread's memory.
    let mut lists = unsafe { [(one, ones), (other, others)].map(|(at, count)| std::slice::from_raw_parts(at, count)) };
    lists.sort_by_key(|list| list.len());
    // The rows of one matrix mostly lie together.
    let (least, most) = lists[0].iter().fold((u64::MAX, 0), |(least, most), &word| (least.min(word), most.max(word)));
    let mut suspects = lists[1].iter().filter(|word| (least..=most).contains(word)).peekable();
    let is_shared = suspects.peek().is_some()
        && SEEN.with_borrow_mut(|seen| {
            seen.clear();
            seen.extend(lists[0]);
            suspects.any(|word| seen.contains(word))
        });
    (!is_shared).into()
}
