//! What Sunda knows of the running collector: where eden is, and what its barriers do.

use super::vm_structs::{VmStructs, read};
use crate::device::eden::{Barriers, Regions};

#[derive(Clone, Copy)]
pub struct Collector {
    pub barriers: Barriers,
    /// Of Parallel and Serial: where the JVM keeps the start of eden, and the end of the part that is in use.
    eden: [usize; 2],
}

impl Collector {
    /// `None` if the JVM does not describe all of it.
    pub fn find(structs: &VmStructs, heap_start: usize) -> Option<Collector> {
        if structs.flag("UseG1GC")? {
            return Some(Collector { barriers: Barriers::Regions(regions(structs)?), eden: [0; 2] });
        }
        Some(Collector { barriers: cards(structs, heap_start)?, eden: eden(structs)? })
    }

    /// # Safety
    /// There must be an object at the address, and the thread must be in a critical section.
    pub unsafe fn is_in_eden(&self, object: usize) -> bool {
        // SAFETY: the caller vouches for the object, and the two ends last as long as the JVM.
        unsafe {
            match self.barriers {
                Barriers::Regions(regions) => regions.tag_of(object) == regions.eden_tag,
                Barriers::Cards { .. } => {
                    let [bottom, top] = self.eden.map(|end| (end as *const usize).read_volatile());
                    (bottom..top).contains(&object)
                }
            }
        }
    }
}

fn regions(structs: &VmStructs) -> Option<Regions> {
    // Later JDKs put the collector's name before those of these classes.
    let offset =
        |class: &str, field| structs.offset(class, field).or_else(|| structs.offset(&format!("G1{class}"), field));
    let constant = |name: &str| structs.constant(name).or_else(|| structs.constant(&format!("G1{name}")));
    let table = structs.heap()? + offset("CollectedHeap", "_hrm")? + offset("HeapRegionManager", "_regions")?;
    let [biased, shift] = [offset("HeapRegionTable", "_biased_base")?, offset("HeapRegionTable", "_shift_by")?];
    // SAFETY: the table is a part of the heap's record, and these are a pointer and an int.
    let (table, shift) = unsafe { (read(table + biased), read(table + shift)) };
    Some(Regions {
        table,
        shift,
        tag_offset: offset("HeapRegion", "_type")? + offset("HeapRegionType", "_tag")?,
        eden_tag: constant("HeapRegionType::EdenTag")? as u32,
        young_mask: constant("HeapRegionType::YoungMask")? as u32,
    })
}

fn cards(structs: &VmStructs, heap_start: usize) -> Option<Barriers> {
    // SAFETY: both collectors have a barrier set with a card table, and all these fields are pointers.
    let (first, table): (usize, usize) = unsafe {
        let set: usize = structs.value("BarrierSet", "_barrier_set")?;
        let cards: usize = read(set + structs.offset("CardTableBarrierSet", "_card_table")?);
        let field = |name| Some(read(cards + structs.offset("CardTable", name)?));
        (field("_byte_map")?, field("_byte_map_base")?)
    };
    // The first card is that of the heap's start, which tells their size.
    let shift = (0..usize::BITS).find(|shift| table.wrapping_add(heap_start >> shift) == first)?;
    Some(Barriers::Cards { table, shift, dirty: structs.constant("CardTable::dirty_card")? as u8 })
}

fn eden(structs: &VmStructs) -> Option<[usize; 2]> {
    // SAFETY: each field is a pointer to a record of the class that is named next, and the collector never replaces it.
    let follow = |record: usize, class, field| Some(unsafe { read::<usize>(record + structs.offset(class, field)?) });
    if structs.flag("UseParallelGC")? {
        // SAFETY: it is a pointer.
        let young = unsafe { structs.value("ParallelScavengeHeap", "_young_gen")? };
        let space = follow(young, "PSYoungGen", "_eden_space")?;
        return Some([
            space + structs.offset("MutableSpace", "_bottom")?,
            space + structs.offset("MutableSpace", "_top")?,
        ]);
    }
    let heap = structs.heap()?;
    let young = follow(heap, "SerialHeap", "_young_gen").or_else(|| follow(heap, "GenCollectedHeap", "_young_gen"))?;
    let space = follow(young, "DefNewGeneration", "_eden_space")?;
    let bottom = structs.offset("ContiguousSpace", "_bottom").or_else(|| structs.offset("Space", "_bottom"))?;
    Some([space + bottom, space + structs.offset("ContiguousSpace", "_top")?])
}
