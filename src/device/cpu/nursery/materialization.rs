//! Makes the objects that an item's log leads to in [eden](crate::device::eden), and then its stores.
//!
//! For a small item this is most of its cost. So it follows the kernel's pointers as the kernel does, unchecked, and
//! checks only where it writes to the heap.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Release};

use super::{Nursery, null_reference};
use crate::abi::Items;
use crate::abi::nursery::{HEADER_WORDS, entry, share};
use crate::device::eden::{
    BLOCK_HEADER_BYTES, Barriers, Body, Eden, Encoding, LARGEST_BLOCK_BYTES, Plan, Shape, Storer,
};

/// From an object's start to where a reference points.
const BIAS: usize = 8 * HEADER_WORDS as usize;
/// The first word of a nursery's object that is on the heap now. Its second word is then its address.
const FORWARDED: u64 = u64::MAX;

/// How far below an object the block is asked for. Its memory has seldom been used since the last collection.
const WRITE_AHEAD_BYTES: usize = 2 << 10;

/// So many leaves are made before they are stored.
const LEAF_BATCH: usize = 64;

/// One whose objects are on the heap. They go by their addresses, and null is 0.
#[derive(Clone, Copy)]
pub struct Store {
    holder: usize,
    pub key: i32,
    value: usize,
}

impl Store {
    /// The holder and the value, as a kernel would refer to them.
    pub fn references(&self) -> [u64; 2] {
        [self.holder, self.value].map(|object| if object == 0 { 0 } else { (object + BIAS) as u64 })
    }
}

/// The reference to a holder, and the key of its slot.
type Place = (*mut u64, i32);

type LeafLoop<'a> = unsafe fn(&mut Materializer<'a>, &Nursery, u32, Items) -> i32;

pub struct Materializer<'a> {
    eden: &'a Eden,
    /// What is left of this worker's block, its header included.
    block: Range<usize>,
    /// As [`Eden::demand`], but with all of the block.
    taken: usize,
    earlier_demand: usize,
    /// The class of the latest item's leaf, if it had one.
    leaf: Option<(u32, LeafLoop<'a>)>,
    /// Where the latest batch of leaves goes.
    places: [Place; LEAF_BATCH],
    /// The slots of new objects that are yet to get their references, and the words whose shadows hold those.
    unfilled: Vec<(usize, *mut u64)>,
    /// One item's earlier stores, latest first.
    stores: Vec<Store>,
    deferred: Vec<Store>,
}

/// The nursery, by addresses.
#[derive(Clone, Copy)]
struct Planes {
    start: *mut u64,
    words: usize,
}

impl Planes {
    fn of(nursery: &Nursery) -> Planes {
        Planes { start: nursery.words.as_ptr() as *mut u64, words: nursery.words.len() }
    }

    fn holds(self, pointer: *mut u64) -> bool {
        (pointer as usize).wrapping_sub(self.start as usize) < self.words.wrapping_mul(8)
    }

    /// # Safety
    /// The word at that distance from the pointer must be in the first plane.
    unsafe fn shadow(self, pointer: *mut u64, distance: i32) -> *mut u64 {
        // SAFETY: the second plane follows the first.
        unsafe { *pointer.offset(distance as isize).add(self.words) as *mut u64 }
    }

    /// # Safety
    /// So many words from the pointer on must be in the first plane.
    unsafe fn clear(self, pointer: *mut u64, words: usize) {
        // SAFETY: the second plane follows the first.
        unsafe { pointer.add(self.words).write_bytes(0, words) }
    }

    /// Where the value starts, if it is new and the log has no other entry.
    ///
    /// # Safety
    /// The entry must be the latest of a log.
    #[inline(always)]
    unsafe fn lone_value(self, latest: *mut u64) -> Option<*mut u64> {
        // SAFETY: the caller vouches for the entry.
        let [earlier, value] = [entry::EARLIER, entry::VALUE].map(|part| unsafe { self.shadow(latest, part) });
        (!self.holds(earlier) && self.holds(value)).then_some(value.wrapping_byte_sub(BIAS))
    }

    /// # Safety
    /// The entry must be in a log.
    #[inline(always)]
    unsafe fn place_of(self, entry: *mut u64) -> Place {
        // SAFETY: the caller vouches for the entry.
        unsafe { (self.shadow(entry, entry::HOLDER), *entry.cast::<i32>().offset(entry::KEY as isize)) }
    }
}

impl<'a> Materializer<'a> {
    pub fn new(eden: &'a Eden) -> Self {
        let (taken, earlier_demand, leaf, unfilled, stores, deferred) = Default::default();
        let (block, places) = (0..BLOCK_HEADER_BYTES, [(std::ptr::null_mut(), 0); LEAF_BATCH]);
        Materializer { eden, block, taken, earlier_demand, leaf, places, unfilled, stores, deferred }
    }

    /// The stores that only Java can make, in order.
    pub fn deferred(&mut self) -> &mut Vec<Store> {
        &mut self.deferred
    }

    /// The items must have ended. Those with logs for which there is no room are untouched, and are added to `left`.
    /// Returns whether their shares are known to be clear.
    pub fn publish(&mut self, nursery: &Nursery, mut items: Items, left: &mut Vec<i32>) -> bool {
        if self.eden.is_closed() {
            left.extend(items.filter(|&item| nursery.has_log(item)));
            return false;
        }
        let (plan, planes) = (&*self.eden.plan, Planes::of(nursery));
        let mut are_clear = nursery.geometry.has_only_leaves;
        // SAFETY: eden is open, so nothing has moved. The shares are as the kernel left them when their items ended,
        // and the block has room for all that is in the one whose log is followed.
        unsafe {
            loop {
                if let Some((class, publish_leaves)) = self.leaf {
                    items.start = publish_leaves(self, nursery, class, items.clone());
                }
                let Some(item) = items.next() else { return are_clear };
                let first = planes.start.add(nursery.start_of(item));
                let latest = planes.shadow(first, share::LATEST);
                if !planes.holds(latest) {
                    continue;
                }
                are_clear = false;
                let most =
                    (*first.cast::<u32>().offset(share::USED as isize) as usize).wrapping_mul(plan.bytes_per_word);
                if self.room() >= most || self.renew_block(most) {
                    let class = planes.lone_value(latest).map(|source| *source as u32);
                    self.leaf = class.and_then(|class| Some((class, Self::leaf_loop(plan, class)?)));
                    self.publish_log(plan, planes, latest);
                } else {
                    left.push(item);
                }
            }
        }
    }

    /// Whether the slice had better end than take as much again as since the last call.
    pub fn is_short_of_room(&mut self) -> bool {
        let demand = self.demand();
        let latest = demand - std::mem::replace(&mut self.earlier_demand, demand);
        self.eden.is_closed() || self.eden.has_run_out() && self.room() <= 2 * latest
    }

    /// `None` unless objects of this class are leaves.
    fn leaf_loop(plan: &Plan, class: u32) -> Option<LeafLoop<'a>> {
        let Shape { masks, body: Body::Fields { bytes, references } } = &plan.shapes[class as usize] else {
            return None;
        };
        Some(match masks.len() {
            words if !references.is_empty() || *bytes != 8 * words => return None,
            2 => Self::publish_leaves::<2>,
            3 => Self::publish_leaves::<3>,
            4 => Self::publish_leaves::<4>,
            5 => Self::publish_leaves::<5>,
            6 => Self::publish_leaves::<6>,
            7 => Self::publish_leaves::<7>,
            8 => Self::publish_leaves::<8>,
            _ => return None,
        })
    }

    /// The commonest log is one store of a *leaf*: a small new object that holds no reference. This goes on while the
    /// items have such logs for this class, or none, and the block has room. It clears those logs, and returns the
    /// first item that it has left.
    ///
    /// # Safety
    /// As in [`Self::publish`], here and below.
    unsafe fn publish_leaves<const WORDS: usize>(&mut self, nursery: &Nursery, class: u32, mut items: Items) -> i32 {
        let plan = &*self.eden.plan;
        loop {
            let count = items.len().min(LEAF_BATCH).min(self.room() / (8 * WORDS));
            let (batch, end) = (items.start..items.start + count as i32, self.block.end);
            // SAFETY: see above. The block has room for a leaf of each item, and can be walked before any is stored.
            unsafe {
                items.start = self.make_leaves::<WORDS>(plan, nursery, class, batch.clone());
                if self.block.end < end {
                    shorten(plan, self.block.clone());
                    self.store_leaves(plan, end, 8 * WORDS);
                }
            }
            if count == 0 || items.start < batch.end {
                return items.start;
            }
        }
    }

    /// Puts the leaves one below the other, and notes where each is to be stored. This loop and the next are apart so
    /// that each keeps its values in registers.
    #[inline(never)]
    unsafe fn make_leaves<const WORDS: usize>(
        &mut self,
        plan: &Plan,
        nursery: &Nursery,
        class: u32,
        items: Items,
    ) -> i32 {
        let masks: [u64; WORDS] = plan.shapes[class as usize].masks[..].try_into().expect("the loop suits the class");
        let (planes, mark, mut places) = (Planes::of(nursery), plan.mark, self.places.iter_mut());
        let (mut item, mut end) = (items.start, self.block.end);
        while item < items.end {
            // SAFETY: see above.
            unsafe {
                let first = planes.start.add(nursery.start_of(item));
                let latest = planes.shadow(first, share::LATEST);
                if planes.holds(latest) {
                    let Some(source) = planes.lone_value(latest).filter(|&it| *it as u32 == class) else { break };
                    let Some(place) = places.next() else { break };
                    let mut words: [u64; WORDS] = std::array::from_fn(|index| *source.add(index) & masks[index]);
                    words[0] |= mark;
                    end = end.wrapping_sub(8 * WORDS);
                    (end as *mut [u64; WORDS]).write(words);
                    prefetch(end.wrapping_sub(WRITE_AHEAD_BYTES));
                    *place = planes.place_of(latest);
                    planes.clear(first.offset(share::LATEST as isize), 1);
                    planes.clear(latest, entry::WORDS as usize);
                }
            }
            item += 1;
        }
        self.block.end = end;
        item
    }

    /// Stores the leaves of so many bytes that lie between the block and `end`.
    #[inline(never)]
    unsafe fn store_leaves(&mut self, plan: &Plan, end: usize, bytes: usize) {
        // SAFETY: see above. The usual heaps each get a copy of the loop, which then tests for no others.
        unsafe {
            match (plan.encoding, plan.barriers) {
                (encoding @ Encoding::Compressed { .. }, barriers @ Barriers::Regions(_)) => {
                    self.store_each(plan, Storer::new(encoding, barriers), end, bytes)
                }
                (encoding @ Encoding::Compressed { .. }, barriers @ Barriers::Cards { .. }) => {
                    self.store_each(plan, Storer::new(encoding, barriers), end, bytes)
                }
                (encoding, barriers) => self.store_each(plan, Storer::new(encoding, barriers), end, bytes),
            }
        }
    }

    #[inline(always)]
    unsafe fn store_each(&mut self, plan: &Plan, mut storer: Storer, mut value: usize, bytes: usize) {
        for &(holder, key) in &self.places[..(value - self.block.end) / bytes] {
            value = value.wrapping_sub(bytes);
            let holder = old_object(plan, holder);
            // SAFETY: see above.
            if !unsafe { try_store_with(plan, &mut storer, Store { holder, key, value }) } {
                defer(&mut self.deferred, holder, key, value);
            }
        }
    }

    fn room(&self) -> usize {
        self.block.end.wrapping_sub(self.block.start).wrapping_sub(BLOCK_HEADER_BYTES)
    }

    fn demand(&self) -> usize {
        self.taken - self.room()
    }

    #[cold]
    fn renew_block(&mut self, bytes: usize) -> bool {
        if BLOCK_HEADER_BYTES + bytes > LARGEST_BLOCK_BYTES {
            return false;
        }
        let has_block = self.eden.take_block(bytes).map(|block| self.block = block).is_some();
        self.taken += if has_block { self.room() } else { bytes };
        has_block
    }

    #[inline(always)]
    unsafe fn publish_log(&mut self, plan: &Plan, planes: Planes, latest: *mut u64) {
        let end = self.block.end;
        // SAFETY: see above. A store's new objects are whole, and in a block that can be walked, before it is made.
        unsafe {
            let (last, earlier) = (self.store_of(plan, planes, latest), planes.shadow(latest, entry::EARLIER));
            let is_simple = !planes.holds(earlier) && self.unfilled.is_empty();
            if !is_simple {
                self.make_the_rest(plan, planes, earlier);
            }
            if self.block.end < end {
                shorten(plan, self.block.clone());
            }
            if !((is_simple || self.try_earlier_stores(plan)) && try_store(plan, last)) {
                self.deferred.push(last);
            }
        }
    }

    /// Collects the stores from this entry back, and completes all new objects.
    #[inline(never)]
    unsafe fn make_the_rest(&mut self, plan: &Plan, planes: Planes, mut earlier: *mut u64) {
        // SAFETY: see above. The slots are in eden.
        unsafe {
            while planes.holds(earlier) {
                let store = self.store_of(plan, planes, earlier);
                self.stores.push(store);
                earlier = planes.shadow(earlier, entry::EARLIER);
            }
            while let Some((slot, word)) = self.unfilled.pop() {
                plan.encoding.store(slot, self.object_of(plan, planes, planes.shadow(word, 0)));
            }
        }
    }

    /// Returns whether all were made. Once a store is deferred, so are the later ones, which may be to the same slot.
    #[inline(never)]
    unsafe fn try_earlier_stores(&mut self, plan: &Plan) -> bool {
        // SAFETY: see above.
        while self.stores.pop_if(|store| unsafe { try_store(plan, *store) }).is_some() {}
        let are_made = self.stores.is_empty();
        self.deferred.extend(self.stores.drain(..).rev());
        are_made
    }

    #[inline(always)]
    unsafe fn store_of(&mut self, plan: &Plan, planes: Planes, entry: *mut u64) -> Store {
        // SAFETY: see above.
        unsafe {
            let value = self.object_of(plan, planes, planes.shadow(entry, entry::VALUE));
            let (holder, key) = planes.place_of(entry);
            Store { holder: old_object(plan, holder), key, value }
        }
    }

    /// The address on the heap, or 0. A new object may not have its references yet.
    #[inline(always)]
    unsafe fn object_of(&mut self, plan: &Plan, planes: Planes, reference: *mut u64) -> usize {
        if !planes.holds(reference) {
            let is_null = reference.is_null() || reference as usize == null_reference();
            return if is_null { 0 } else { old_object(plan, reference) };
        }
        // SAFETY: see above. Every object in the nursery has two words.
        unsafe {
            let source = reference.byte_sub(BIAS);
            if *source != FORWARDED {
                *source.add(1) = self.make(plan, source) as u64;
                *source = FORWARDED;
            }
            *source.add(1) as usize
        }
    }

    #[inline(always)]
    unsafe fn make(&mut self, plan: &Plan, source: *mut u64) -> usize {
        // SAFETY: see above. The shape is that of the source's class.
        unsafe {
            let shape = &plan.shapes[*source as u32 as usize];
            let Body::Fields { bytes, ref references } = shape.body else { return self.make_array(plan, source) };
            let object = self.allocate(plan, bytes, source, &shape.masks);
            for &(offset, distance) in references {
                self.unfilled.push((object.wrapping_add(offset), source.add(distance)));
            }
            object
        }
    }

    #[inline(never)]
    unsafe fn make_array(&mut self, plan: &Plan, source: *mut u64) -> usize {
        // SAFETY: as in `make`. An array of primitives takes as many words in the nursery as its elements reach into.
        unsafe {
            let shape = &plan.shapes[*source as u32 as usize];
            let Body::Elements { offset, shift, are_references } = shape.body else { unreachable!("it is an array") };
            let length = *source.byte_add(plan.length_offset).cast::<u32>() as usize;
            let end = offset + (length << shift);
            let array = self.allocate(plan, end.next_multiple_of(plan.alignment), source, &shape.masks);
            if are_references {
                let slot = |index: usize| (array + offset + (index << shift), source.byte_add(BIAS).add(index));
                self.unfilled.extend((0..length).map(slot));
            } else {
                source.byte_add(offset).cast::<u8>().copy_to_nonoverlapping((array + offset) as *mut u8, end - offset);
            }
            array
        }
    }

    /// Takes so many bytes of the block. They get what the masks keep of the source, and zeros.
    #[inline(always)]
    unsafe fn allocate(&mut self, plan: &Plan, bytes: usize, source: *mut u64, masks: &[u64]) -> usize {
        assert!(bytes <= self.room(), "a block has room for all of an item's objects");
        self.block.end = self.block.end.wrapping_sub(bytes);
        let (object, mut mark) = (self.block.end as *mut u64, plan.mark);
        for index in 0..bytes / 8 {
            // SAFETY: these bytes are this worker's alone, and no one can find them yet.
            unsafe {
                let word = masks.get(index).map_or(0, |mask| *source.add(index) & mask);
                object.add(index).write(word | std::mem::take(&mut mark));
            }
        }
        object as usize
    }
}

#[inline(never)]
fn defer(deferred: &mut Vec<Store>, holder: usize, key: i32, value: usize) {
    deferred.push(Store { holder, key, value });
}

#[inline(always)]
fn prefetch(_address: usize) {
    // SAFETY: a prefetch cannot fault.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address as *const i8, std::arch::x86_64::_MM_HINT_T0)
    }
}

/// Gives a block's array the length at which it ends here.
///
/// # Safety
/// The block must be this worker's, and whole objects must follow it.
#[inline(always)]
unsafe fn shorten(plan: &Plan, block: Range<usize>) {
    let length = block.end.wrapping_sub(block.start.wrapping_add(BLOCK_HEADER_BYTES)) / 8;
    // SAFETY: the caller vouches for the block.
    unsafe {
        AtomicU32::from_ptr(block.start.wrapping_add(plan.length_offset) as *mut u32).store(length as u32, Release)
    }
}

#[inline(always)]
fn old_object(plan: &Plan, reference: *mut u64) -> usize {
    let object = (reference as usize).wrapping_sub(BIAS);
    assert!(
        object.wrapping_sub(plan.bounds.start) < plan.bounds.end.wrapping_sub(plan.bounds.start),
        "an old object is on the heap"
    );
    object
}

/// # Safety
/// No object may move, and a kernel must have checked the store as the JVM would.
#[inline(always)]
unsafe fn try_store(plan: &Plan, store: Store) -> bool {
    // SAFETY: by the caller's promise.
    unsafe { try_store_with(plan, &mut Storer::new(plan.encoding, plan.barriers), store) }
}

/// # Safety
/// The same, and the storer must be the plan's.
#[inline(always)]
unsafe fn try_store_with(plan: &Plan, storer: &mut Storer, Store { holder, key, value }: Store) -> bool {
    // SAFETY: the caller vouches for the objects, and a holder of elements is an array.
    unsafe {
        let offset = if key < 0 {
            !key as usize
        } else {
            assert!(key < *(holder.wrapping_add(plan.length_offset) as *const i32), "a kernel checks its indices");
            plan.references_offset + key as usize * plan.encoding.bytes()
        };
        storer.try_store(holder, holder.wrapping_add(offset), value)
    }
}

impl Drop for Materializer<'_> {
    fn drop(&mut self) {
        self.eden.add_demand(self.demand());
    }
}
