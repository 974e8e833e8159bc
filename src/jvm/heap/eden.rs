//! Writes to the arrays that a launch has just allocated. While one lies in eden, every collection scans it, and no
//! store into it needs a barrier.

use std::sync::Arc;

use super::Heap;
use super::critical::{Critical, object_of};
use super::vm_structs::read;
use crate::abi::nursery::{HEADER_WORDS, Nursery, shadow_distance};
use crate::bytecode::names;
use crate::device::eden::{BLOCK_HEADER_BYTES, Body, Eden, Encoding, Plan, Shape};
use crate::ir::{Element, UNLOCKED};
use crate::jvm::upcalls::Upcall;
use crate::jvm::{Env, JavaValue, Object, Thrown};

/// The bit of an instance's *layout helper* which says that only the JVM may allocate one.
const NEEDS_SLOW_PATH: i32 = 1;
/// The highest byte of that of an array of references.
const REFERENCE_ARRAY_TAG: u8 = 0x80;

static BLOCKS: Upcall = Upcall::new(names::SURVIVORS, "blocks", "(II)[Ljava/lang/Object;");

/// New arrays that no program will see. See [`crate::device::eden`].
pub struct Blocks<'e> {
    arrays: Object<'e>,
    count: usize,
    bytes: usize,
}

impl Heap {
    fn encoding(&self) -> Encoding {
        let (base, shift) = (self.layout.base as usize, self.layout.shift);
        if self.layout.is_compressed { Encoding::Compressed { base, shift } } else { Encoding::Address }
    }

    fn references_offset(&self) -> usize {
        self.layout.elements_offset(self.layout.reference().bytes()) as usize
    }

    /// Each takes at least so many bytes of the heap.
    pub fn new_blocks<'e>(&self, env: Env<'e>, count: usize, bytes: usize) -> Result<Blocks<'e>, Thrown<'e>> {
        let bytes = bytes.max(BLOCK_HEADER_BYTES).next_multiple_of(self.alignment);
        let arguments = [count, (bytes - BLOCK_HEADER_BYTES) / 8].map(|number| JavaValue::int(number as i32));
        Ok(Blocks { arrays: BLOCKS.object(env, &arguments)?, count, bytes })
    }

    /// How workers can make the objects of a nursery, whose classes come first in `classes`. `None` if they cannot.
    pub fn plan<'e>(&self, nursery: &Nursery, classes: &[Object<'e>]) -> Result<Option<Plan>, Thrown<'e>> {
        let Some(collector) = self.collector else { return Ok(None) };
        let (mut shapes, mut bytes_per_word) = (Vec::new(), 0);
        for (class, fields) in classes.iter().zip(nursery.classes.values()) {
            let Some((shape, least_words)) = self.shape(self.layout_helper(class)?, fields) else { return Ok(None) };
            bytes_per_word = bytes_per_word.max(match shape.body {
                Body::Fields { bytes, .. } => bytes.div_ceil(least_words),
                // An array takes no more on the heap than in the nursery, but for its padding.
                Body::Elements { .. } => 8 + (self.alignment - 8).div_ceil(least_words),
            });
            shapes.push(shape);
        }
        Ok(Some(Plan {
            shapes,
            bytes_per_word,
            bounds: self.bounds.clone(),
            alignment: self.alignment,
            mark: UNLOCKED as u64,
            length_offset: self.layout.length_offset() as usize,
            references_offset: self.references_offset(),
            encoding: self.encoding(),
            barriers: collector.barriers,
        }))
    }

    /// An instance's size in bytes. An array's is negative, and its lowest byte is the logarithm of an element's size.
    fn layout_helper<'e>(&self, class: &Object<'e>) -> Result<i32, Thrown<'e>> {
        let (base, shift) = self.klass_compression;
        let record = base as usize + ((self.class_word(class)? as usize) << shift);
        // SAFETY: the reference keeps the class loaded, and the field is an int.
        Ok(unsafe { read(record + self.layout_helper_offset) })
    }

    /// Also gives the fewest words that such an object takes in the nursery.
    fn shape(&self, layout_helper: i32, fields: &[(i32, Element)]) -> Option<(Shape, usize)> {
        let mut masks = vec![0; HEADER_WORDS as usize];
        let mut keep = |offset: i32, bytes: u32| {
            masks.resize(masks.len().max(offset as usize / 8 + 1), 0);
            masks[offset as usize / 8] |= u64::MAX >> (64 - 8 * bytes) << (offset % 8 * 8);
        };
        keep(self.layout.class_word().0, 4);
        let mut references = Vec::new();
        for &(offset, element) in fields {
            match element {
                Element::Ref => references.push((offset as usize, shadow_distance(self.layout, offset) as usize)),
                _ => keep(offset, element.bytes()),
            }
        }
        let body = if layout_helper < 0 {
            let [shift, _, offset, tag] = layout_helper.to_le_bytes();
            let are_references = tag == REFERENCE_ARRAY_TAG;
            keep(self.layout.length_offset(), 4);
            (i32::from(offset) == self.layout.elements_offset(1 << shift)).then_some(())?;
            Body::Elements { offset: offset.into(), shift: shift.into(), are_references }
        } else {
            let bytes = layout_helper as usize;
            (layout_helper & NEEDS_SLOW_PATH == 0 && bytes.is_multiple_of(self.alignment)).then_some(())?;
            Body::Fields { bytes, references: references.as_slice().into() }
        };
        let least_words = references.iter().map(|&(_, shadow)| shadow + 1).fold(masks.len(), usize::max);
        if let Body::Fields { bytes, .. } = body {
            // With compact headers an object without fields has one word.
            masks.truncate(bytes / 8);
        }
        Some((Shape { masks: masks.into(), body }, least_words))
    }
}

impl Critical<'_, '_> {
    /// A collection may have moved a new object out, or the JVM may never have put it there.
    fn is_in_eden(&self, object: usize) -> bool {
        // SAFETY: this is a critical section, in which the address was found.
        self.heap.collector.is_some_and(|collector| unsafe { collector.is_in_eden(object) })
    }

    /// The plan must be this heap's for the kernel that is to run. Only the slice that this section holds may use the
    /// result.
    pub fn eden(&self, plan: Arc<Plan>, blocks: Option<&Blocks>, is_rationed: bool) -> Eden {
        let places = |&Blocks { ref arrays, count, bytes }| {
            let first = self.address(arrays) + plan.references_offset;
            // SAFETY: the array has so many elements.
            let starts = (0..count).map(|index| unsafe { plan.encoding.load(first + index * plan.encoding.bytes()) });
            starts.filter(|&start| start != 0 && self.is_in_eden(start)).map(|start| start..start + bytes).collect()
        };
        let places: Vec<_> = blocks.map(places).unwrap_or_default();
        // The next slice can replace those that are lost. If all are, it might lose its own too.
        let is_rationed = !places.is_empty() && (is_rationed || blocks.is_some_and(|it| places.len() < it.count));
        // SAFETY: see above. Blocks are offered to one critical section only.
        unsafe { Eden::new(plan, places, is_rationed) }
    }

    /// Stores references at the start of an `Object[]` of nulls that has room for them, for far less than JNI takes.
    /// Returns false if that is not safe, and then it stores none.
    pub fn fill(&self, array: &Object, references: &[usize]) -> bool {
        if self.is_lost() || !self.is_in_eden(self.address(array)) {
            return false;
        }
        let array = self.address(array);
        let (first, encoding) = (array + self.heap.references_offset(), self.heap.encoding());
        let length = self.heap.read(array + self.heap.layout.length_offset() as usize, 4);
        assert!(Some(references.len() as u64) <= length, "the array has room");
        for (index, object) in references.iter().map(|&reference| object_of(reference)).enumerate() {
            assert!(self.heap.bounds.contains(&object), "a root is on the heap");
            // SAFETY: the element is within the array, which cannot move, and a kernel holds only valid references.
            unsafe { encoding.store(first + index * encoding.bytes(), object) }
        }
        true
    }
}
