//! A launch's arrays as a device that copies them sees them: the JVM may move each whenever it is not pinned.

use std::ptr::copy_nonoverlapping;

use super::{Error, Helpers};

/// A shorter copy would not repay the fence that ends one past the cache.
const LONG_BYTES: usize = 4096;

pub trait Arrays {
    /// By handle.
    fn shapes(&self) -> &[Shape];

    /// Calls `work` with the address of all an array's elements. It must be short and must not block, and may write
    /// only if `writes`.
    fn pin(&self, handle: usize, writes: bool, work: &mut dyn FnMut(usize)) -> Result<(), Error>;

    /// The threads that may share in a long copy, and the most that may, the caller's included.
    fn helpers(&self) -> (Option<&'static Helpers>, usize);
}

impl Error {
    pub fn cannot_pin() -> Error {
        Error("the JVM has no memory to pin an array".into())
    }
}

impl dyn Arrays + '_ {
    pub fn with_elements(&self, handle: usize, writes: bool, mut work: impl FnMut(Elements)) -> Result<(), Error> {
        let bytes = self.shapes()[handle].bytes();
        self.pin(handle, writes, &mut |address| {
            // SAFETY: the pin lasts as long as the elements do.
            work(unsafe { Elements::new(address, bytes) })
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    pub length: i32,
    /// 0 if the kernel touches no elements.
    pub element_bytes: usize,
    /// What the kernel may do with it after loading it from another array.
    pub is_read_as_row: bool,
    pub is_written_as_row: bool,
    /// It is room for objects that end with their items. So the kernel writes what it reads, but for element 0, and the
    /// host needs it only if an item deoptimises.
    pub is_scratch: bool,
}

impl Shape {
    pub fn bytes(self) -> usize {
        self.length as usize * self.element_bytes
    }

    pub fn has_elements_of(self, other: Shape) -> bool {
        (self.length, self.element_bytes) == (other.length, other.element_bytes)
    }
}

/// An array's bytes. Other threads may be using some of them, so no slice can stand for them all.
pub struct Elements {
    address: usize,
    bytes: usize,
    is_past_cache: bool,
}

impl Elements {
    /// # Safety
    /// The bytes must stay valid for as long as this lives, and writable if it is written.
    pub unsafe fn new(address: usize, bytes: usize) -> Elements {
        Elements { address, bytes, is_past_cache: false }
    }

    /// Says whether long copies should go past the cache, as suits bytes that this core will not use again.
    pub fn past_cache(self, is_past_cache: bool) -> Elements {
        Elements { is_past_cache, ..self }
    }

    pub fn read(&self, start: usize, into: &mut [u8]) {
        // SAFETY: `at` has checked the range, which cannot overlap an exclusive slice.
        unsafe { self.copy(self.at(start, into.len()), into.as_mut_ptr(), into.len()) }
    }

    #[inline]
    pub fn write(&self, start: usize, from: &[u8]) {
        let to = self.at(start, from.len());
        // SAFETY: `at` has checked the range, and no slice refers to it.
        let copy = |bytes| unsafe { self.copy(from.as_ptr(), to, bytes) };
        // With a constant size, the copy of one element is a store and not a call.
        match from.len() {
            1 => copy(1),
            2 => copy(2),
            4 => copy(4),
            8 => copy(8),
            bytes => copy(bytes),
        }
    }

    /// # Safety
    /// As for `copy_nonoverlapping`.
    #[inline]
    unsafe fn copy(&self, from: *const u8, to: *mut u8, bytes: usize) {
        let copy = if bytes >= LONG_BYTES && self.is_past_cache { copy_past_cache } else { copy_nonoverlapping };
        // SAFETY: the caller vouches for both ends.
        unsafe { copy(from, to, bytes) }
    }

    fn at(&self, start: usize, bytes: usize) -> *mut u8 {
        assert!(start + bytes <= self.bytes, "a copy must stay inside its array");
        (self.address + start) as *mut u8
    }
}

/// Copies with stores that do not first fetch the lines that they replace.
///
/// # Safety
/// As for `copy_nonoverlapping`.
#[cfg(target_arch = "x86_64")]
unsafe fn copy_past_cache(from: *const u8, to: *mut u8, bytes: usize) {
    use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};
    const LINE: usize = 64;
    let head = to.align_offset(LINE).min(bytes);
    let tail = bytes - (bytes - head) % LINE;
    // SAFETY: the three parts make up the caller's, and the streamed one is aligned. The fence orders its stores.
    unsafe {
        copy_nonoverlapping(from, to, head);
        for at in (head..tail).step_by(size_of::<__m128i>()) {
            _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
        }
        _mm_sfence();
        copy_nonoverlapping(from.add(tail), to.add(tail), bytes - tail);
    }
}

#[cfg(not(target_arch = "x86_64"))]
use copy_nonoverlapping as copy_past_cache;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_copy_past_the_cache_moves_its_own_bytes_from_any_place() {
        let from = Vec::from_iter((0..LONG_BYTES + 200).map(|at| (at % 251 + 1) as u8));
        for (start, bytes) in (0..70).map(|start| (start, LONG_BYTES + 2 * start % 67)) {
            let (mut array, mut back) = (vec![0; from.len()], vec![0; from.len()]);
            // SAFETY: the array outlives the elements.
            let elements = unsafe { Elements::new(array.as_mut_ptr() as usize, array.len()) }.past_cache(true);
            elements.write(start, &from[..bytes]);
            elements.read(start, &mut back[start..start + bytes]);
            let expected = [&[0; 70][..start], &from[..bytes], &vec![0; from.len() - start - bytes]].concat();
            assert!(array == expected && back == expected, "{bytes} bytes at {start}");
        }
    }
}
