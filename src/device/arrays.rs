//! A launch's arrays as a device that copies them sees them: the JVM may move each whenever it is not pinned.

use super::Error;

pub trait Arrays {
    /// By handle.
    fn shapes(&self) -> &[Shape];

    /// Calls `work` with the address of all an array's elements. It must be short and must not block, and may write
    /// only if `writes`.
    fn pin(&self, handle: usize, writes: bool, work: &mut dyn FnMut(usize)) -> Result<(), Error>;
}

impl Error {
    pub fn cannot_pin() -> Error {
        Error("the JVM has no memory to pin an array".into())
    }
}

impl dyn Arrays + '_ {
    pub fn with_elements(&self, handle: usize, writes: bool, mut work: impl FnMut(&Elements)) -> Result<(), Error> {
        let Shape { length, element_bytes, .. } = self.shapes()[handle];
        self.pin(handle, writes, &mut |address| {
            // SAFETY: the pin lasts as long as the elements do.
            work(&unsafe { Elements::new(address, length as usize * element_bytes) })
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
}

/// An array's bytes. Other threads may be using some of them, so no slice can stand for them all.
pub struct Elements {
    address: usize,
    bytes: usize,
}

impl Elements {
    /// # Safety
    /// The bytes must stay valid for as long as this lives, and writable if it is written.
    pub unsafe fn new(address: usize, bytes: usize) -> Elements {
        Elements { address, bytes }
    }

    pub fn read(&self, start: usize, into: &mut [u8]) {
        // SAFETY: `at` has checked the range, which cannot overlap an exclusive slice.
        unsafe { self.at(start, into.len()).copy_to_nonoverlapping(into.as_mut_ptr(), into.len()) }
    }

    #[inline]
    pub fn write(&self, start: usize, from: &[u8]) {
        let to = self.at(start, from.len());
        // SAFETY: `at` has checked the range, and no slice refers to it.
        let copy = |bytes| unsafe { to.copy_from_nonoverlapping(from.as_ptr(), bytes) };
        // With a constant size, the copy of one element is a store and not a call.
        match from.len() {
            1 => copy(1),
            2 => copy(2),
            4 => copy(4),
            8 => copy(8),
            bytes => copy(bytes),
        }
    }

    fn at(&self, start: usize, bytes: usize) -> *mut u8 {
        assert!(start + bytes <= self.bytes, "a copy must stay inside its array");
        (self.address + start) as *mut u8
    }
}
