//! The stores of references that a thread outside the JVM can make, because it can do all that the collector's barriers
//! would do for them. Arithmetic wraps here only to save the checks.

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize, Ordering::Relaxed, Ordering::Release};

/// How the heap holds a reference.
#[derive(Clone, Copy)]
pub enum Encoding {
    Address,
    /// In 32 bits, as `(address - base) >> shift`.
    Compressed {
        base: usize,
        shift: u32,
    },
}

/// Objects go by their addresses here, and null is 0.
impl Encoding {
    pub fn bytes(self) -> usize {
        match self {
            Encoding::Address => size_of::<usize>(),
            Encoding::Compressed { .. } => size_of::<u32>(),
        }
    }

    /// # Safety
    /// The slot must be one for a reference, in an object that cannot move.
    #[inline(always)]
    pub unsafe fn load(self, slot: usize) -> usize {
        // SAFETY: the caller vouches for the slot.
        unsafe {
            match self {
                Encoding::Address => AtomicUsize::from_ptr(slot as *mut _).load(Relaxed),
                Encoding::Compressed { base, shift } => match AtomicU32::from_ptr(slot as *mut _).load(Relaxed) {
                    0 => 0,
                    bits => base.wrapping_add((bits as usize).wrapping_shl(shift)),
                },
            }
        }
    }

    /// Whoever finds the object there finds all that this thread has written to it.
    ///
    /// # Safety
    /// As for [`Self::load`]. The store must need no barrier, or get it from the caller.
    #[inline(always)]
    pub unsafe fn store(self, slot: usize, object: usize) {
        // SAFETY: the caller vouches for the slot.
        unsafe {
            match self {
                Encoding::Address => AtomicUsize::from_ptr(slot as *mut _).store(object, Release),
                Encoding::Compressed { base, shift } => {
                    let bits = if object == 0 { 0 } else { object.wrapping_sub(base).wrapping_shr(shift) };
                    AtomicU32::from_ptr(slot as *mut _).store(bits as u32, Release)
                }
            }
        }
    }
}

/// G1's table of regions.
#[derive(Clone, Copy)]
pub struct Regions {
    /// It has a pointer to each region's record, at the index `address >> shift`.
    pub table: usize,
    pub shift: u32,
    /// Where a record has the int that tells its region's type.
    pub tag_offset: usize,
    pub eden_tag: u32,
    pub young_mask: u32,
}

impl Regions {
    /// # Safety
    /// There must be an object at the address, which cannot move.
    #[inline(always)]
    pub unsafe fn tag_of(&self, object: usize) -> u32 {
        // SAFETY: a region that holds an object has a record, and changes its type only when objects move.
        unsafe {
            let record = *(self.table as *const *const u32).wrapping_add(object.wrapping_shr(self.shift));
            record.byte_add(self.tag_offset).read_volatile()
        }
    }
}

#[derive(Clone, Copy)]
pub enum Barriers {
    /// Parallel and Serial mark a slot's card, which is the byte at `table + (slot >> shift)`. They read the cards
    /// only when objects move.
    Cards { table: usize, shift: u32, dirty: u8 },
    /// G1 has two barriers, whose queues only a Java thread may use. The one after a store does nothing for a young
    /// holder. The one before it hands the overwritten object to concurrent marking, which ignores young objects.
    Regions(Regions),
}

/// Makes stores, between two times at which objects move.
pub struct Storer {
    encoding: Encoding,
    barriers: Barriers,
    /// The indices of the regions in which the latest young holder, and the latest young object that was overwritten,
    /// were found. The next are mostly beside them.
    young: [usize; 2],
}

impl Storer {
    #[inline(always)]
    pub fn new(encoding: Encoding, barriers: Barriers) -> Storer {
        Storer { encoding, barriers, young: [usize::MAX; 2] }
    }

    /// Returns false if only Java can make this store.
    ///
    /// # Safety
    /// No object may move. The slot must be one of the holder's, whose type allows the value.
    #[inline(always)]
    pub unsafe fn try_store(&mut self, holder: usize, slot: usize, value: usize) -> bool {
        let Storer { encoding, barriers, young: [holders, overwritten] } = self;
        // SAFETY: the caller vouches for the objects. Every slot on the heap has a card.
        unsafe {
            match *barriers {
                Barriers::Cards { table, shift, dirty } => {
                    encoding.store(slot, value);
                    let card = AtomicU8::from_ptr(table.wrapping_add(slot.wrapping_shr(shift)) as *mut u8);
                    // Threads that only read a card share its cache line.
                    if card.load(Relaxed) != dirty {
                        card.store(dirty, Relaxed);
                    }
                    true
                }
                Barriers::Regions(ref regions) => {
                    let is_young = |object: usize, known: &mut usize| {
                        let index = object.wrapping_shr(regions.shift);
                        if index != *known && regions.tag_of(object) & regions.young_mask == 0 {
                            return false;
                        }
                        *known = index;
                        true
                    };
                    let old = encoding.load(slot);
                    let needs_none = is_young(holder, holders) && (old == 0 || is_young(old, overwritten));
                    if needs_none {
                        encoding.store(slot, value);
                    }
                    needs_none
                }
            }
        }
    }
}
