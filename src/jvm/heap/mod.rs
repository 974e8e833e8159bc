//! The Java heap itself, for the JVMs on which a kernel may use it in place.
//!
//! G1, Parallel and Serial move objects only in a pause, and need no barrier for a load or for a store of a primitive.
//! So while a critical section keeps pauses away, an address is as good as a reference.

mod collector;
mod critical;
mod eden;
mod reserve;
mod roots;
mod survivors;
mod vm_structs;

use std::ops::Range;

use collector::Collector;
pub use eden::Blocks;
use once_cell::race::OnceBox;
pub use reserve::Reserve;
pub use roots::Roots;
pub use survivors::Tenured;
use vm_structs::VmStructs;

use super::{Env, Object, Pins, Retained, Thrown};
use crate::device::cpu::null_reference;
use crate::ir::{HeapLayout, UNLOCKED};

/// The JDKs whose heap has been tested in place.
const TESTED_JDKS: [i32; 3] = [17, 21, 25];
/// From here on G1 pins only the region of an array, and goes on collecting the others.
const FIRST_JDK_WITH_PINNED_REGIONS: i32 = 22;
/// It moved the identity hash within a header, compact or not.
const FIRST_JDK_WITH_COMPACT_HEADERS: i32 = 24;

pub struct Heap {
    pub layout: HeapLayout,
    bounds: Range<usize>,
    alignment: usize,
    klass_offset: usize,
    layout_helper_offset: usize,
    klass_compression: (u64, u32),
    /// Whether one pinned array keeps the whole heap still.
    is_held_by_pin: bool,
    /// Without it, only Java writes references and makes objects.
    collector: Option<Collector>,
    /// An `int[1]`: the array to pin, and what a root refers to while it is not in use.
    anchor: Retained,
}

impl Heap {
    /// Fails with the reason, worded to follow "because", if this JVM's heap cannot be used in place.
    pub fn of(env: Env) -> Result<&'static Heap, String> {
        static HEAP: OnceBox<Result<Heap, String>> = OnceBox::new();
        let known = HEAP.get_or_try_init(|| match Heap::find(env) {
            Err(thrown) if !thrown.is_a(c"java/lang/VirtualMachineError") => {
                Ok(Box::new(Err("this JVM allows no critical downcall".into())))
            }
            found => found.map(Box::new),
        });
        known.map_err(|_| "the stack or the heap was full when it was compiled")?.as_ref().map_err(String::clone)
    }

    fn find(env: Env) -> Result<Result<Heap, String>, Thrown> {
        if Pins::are_copies(env)? {
            return Ok(Err("the JVM runs with -Xcheck:jni".into()));
        }
        let anchor = env.int_array(&[0])?.retain(false);
        let heap = match Heap::describe(&VmStructs::of_process(), anchor) {
            Some(Ok(heap)) => heap,
            Some(Err(obstacle)) => return Ok(Err(obstacle)),
            None => return Ok(Err("this JVM does not describe its heap".into())),
        };
        if !heap.is_held_by_pin {
            critical::link_downcall(env)?;
        }
        Ok(if heap.is_as_described(env)? {
            Ok(heap)
        } else {
            Err("this JVM's objects are not laid out as expected".into())
        })
    }

    fn describe(structs: &VmStructs, anchor: Retained) -> Option<Result<Heap, String>> {
        let (jdk, is_set) = (structs.jdk()?, |flag| structs.flag(flag) == Some(true));
        let obstacle = match () {
            () if !cfg!(target_arch = "x86_64") => Some("the heap has been tested in place only on x86-64".into()),
            () if !TESTED_JDKS.contains(&jdk) => Some(format!("the heap of JDK {jdk} has not been tested in place")),
            () if !["UseG1GC", "UseParallelGC", "UseSerialGC"].into_iter().any(is_set) => {
                Some("the collector is not G1, Parallel or Serial".into())
            }
            () if !structs.flag("UseCompressedClassPointers")? => Some("class pointers are not compressed".into()),
            () => None,
        };
        if let Some(obstacle) = obstacle {
            return Some(Err(obstacle));
        }
        let (base, shift) = structs.compression("CompressedOops", "_narrow_oop.")?;
        let (is_compressed, has_compact_headers) =
            (structs.flag("UseCompressedOops")?, is_set("UseCompactObjectHeaders"));
        let hash_shift = if jdk < FIRST_JDK_WITH_COMPACT_HEADERS { 8 } else { 11 };
        let bounds = structs.heap_bounds()?;
        Some(Ok(Heap {
            layout: HeapLayout {
                null: null_reference() as u64,
                is_compressed,
                base,
                shift,
                has_compact_headers,
                hash_shift,
            },
            collector: Collector::find(structs, bounds.start),
            bounds,
            alignment: structs.alignment()?,
            layout_helper_offset: structs.offset("Klass", "_layout_helper")?,
            klass_offset: structs.klass_offset()?,
            klass_compression: structs.compression("CompressedKlassPointers", "_narrow_klass.")?,
            is_held_by_pin: jdk < FIRST_JDK_WITH_PINNED_REGIONS || !is_set("UseG1GC"),
            anchor,
        }))
    }

    /// Reads a few known objects as a kernel would.
    fn is_as_described<'e>(&self, env: Env<'e>) -> Result<bool, Thrown<'e>> {
        let (ints, longs) = (env.int_array(&[0x1357_9BDF, 2, 3])?, env.long_array(&[0x0123_4567_89AB_CDEF])?);
        let (both, layout) = (env.object_array(&[None, Some(&longs)])?, self.layout);
        let (class, hash) = (ints.class(), u64::from(ints.identity_hash() as u32));
        self.hold(env, &mut Roots::default(), |critical| {
            let read =
                |object: &Object, offset: i32, bytes: u32| self.read(critical.address(object) + offset as usize, bytes);
            let ((class_offset, class_shift), size) = (layout.class_word(), layout.reference().bytes());
            let held = read(&both, layout.elements_offset(size) + size as i32, size);
            let decode = |bits: u64| if layout.is_compressed { layout.base + (bits << layout.shift) } else { bits };
            let has_hash =
                |mark: u64| mark & 7 == UNLOCKED as u64 && mark >> layout.hash_shift & i32::MAX as u64 == hash;
            read(&ints, layout.length_offset(), 4) == Some(3)
                && read(&ints, 0, 8).is_some_and(has_hash)
                && read(&ints, layout.elements_offset(4), 4) == Some(0x1357_9BDF)
                && read(&longs, layout.elements_offset(8), 8) == Some(0x0123_4567_89AB_CDEF)
                && held.map(decode) == Some(critical.address(&longs) as u64)
                && read(&ints, class_offset, 4)
                    .zip(self.word_of(critical.address(&class)))
                    .is_some_and(|(header, word)| header >> class_shift == word.into())
        })
    }

    /// Call it only in a critical section, for a place within an object. `None` if that is not on the heap after all.
    fn read(&self, address: usize, bytes: u32) -> Option<u64> {
        let mut bits = [0; 8];
        // SAFETY: the object cannot move, and has so many bytes there.
        let copy = || unsafe { std::ptr::copy_nonoverlapping(address as *const u8, bits.as_mut_ptr(), bytes as usize) };
        self.bounds.contains(&address).then(copy).map(|()| u64::from_le_bytes(bits))
    }

    fn word_of(&self, class: usize) -> Option<u32> {
        let (base, shift) = self.klass_compression;
        u32::try_from(self.read(class + self.klass_offset, 8)?.checked_sub(base)? >> shift).ok()
    }

    /// The most that the heap can grow to.
    pub fn bytes(&self) -> usize {
        self.bounds.len()
    }

    /// What stands for a class in the headers of its objects, for as long as it is loaded.
    pub fn class_word<'e>(&self, class: &Object<'e>) -> Result<u32, Thrown<'e>> {
        let word = self.hold(class.env(), &mut Roots::default(), |critical| self.word_of(critical.address(class)))?;
        Ok(word.expect("a class that can have objects is in the class space"))
    }
}
