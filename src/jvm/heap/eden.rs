//! Fills a new array with references in bulk. A store through JNI costs more than a kernel spends on a small item.
//!
//! The array must still lie in its thread's allocation buffer. It is then in eden, where every collection scans it
//! and no store needs a barrier.

use super::critical::{Critical, object_of};
use super::vm_structs::VmStructs;
use crate::bytecode::Kind;
use crate::jvm::{Env, Object, Receiver, Thrown};

/// How far from a thread's `JNIEnv` the JVM keeps the two ends of the part of its buffer that is in use.
#[derive(Clone, Copy)]
pub struct AllocationBuffer([isize; 2]);

impl AllocationBuffer {
    pub fn find<'e>(env: Env<'e>, structs: &VmStructs) -> Result<Option<AllocationBuffer>, Thrown<'e>> {
        let thread = |name| env.call_static(c"java/lang/Thread", name, "()Ljava/lang/Thread;", &[]);
        let thread = thread("currentCarrierThread").or_else(|_| thread("currentThread"))?;
        let field = env.initialize_member(&env.find_class(c"java/lang/Thread")?, "eetop", "J", false)?;
        let own = env.get_field(Receiver::Object(thread.object().expect("there is one")), field, Kind::Long);
        let distance = own.number().bits() as isize - env.raw() as isize;
        // The environment is a field of the JVM's record of its thread.
        let offsets = structs.allocation_buffer().filter(|_| (-(1 << 14)..0).contains(&distance));
        Ok(offsets.map(|offsets| AllocationBuffer(offsets.map(|offset| distance + offset as isize))))
    }
}

impl Critical<'_, '_> {
    /// Stores references at the start of an `Object[]` of nulls that has room for them. Returns false if that is not
    /// safe, and then it stores none.
    pub fn fill(&self, array: &Object, references: &[usize]) -> bool {
        let (Some(AllocationBuffer(ends)), layout) = (self.heap.allocation_buffer, self.heap.layout) else {
            return false;
        };
        // SAFETY: the offsets lead from this thread's environment to two pointers.
        let [start, top] =
            ends.map(|offset| unsafe { array.env().raw().byte_offset(offset).cast::<usize>().read_volatile() });
        if self.is_lost() || !(start..top).contains(&self.address(array)) {
            return false;
        }
        let first = self.address(array) + layout.elements_offset(layout.reference().bytes()) as usize;
        let length = self.heap.read(self.address(array) + layout.length_offset() as usize, 4);
        assert!(Some(references.len() as u64) <= length, "the array has room");
        for (index, object) in references.iter().map(|&reference| object_of(reference)).enumerate() {
            assert!(self.heap.bounds.contains(&object), "a root is on the heap");
            // SAFETY: the element is within the array, which cannot move, and a kernel holds only valid references.
            unsafe {
                match layout.is_compressed {
                    true => {
                        (first as *mut u32).add(index).write(((object as u64 - layout.base) >> layout.shift) as u32)
                    }
                    false => (first as *mut usize).add(index).write(object),
                }
            }
        }
        true
    }
}
