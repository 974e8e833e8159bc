//! Private copies of the arrays that a slice writes, on which it can run with no effect.

use super::{Elements, Slice};
use crate::abi::Buffer;
use crate::abi::cpu::CACHE_LINE;

pub struct Scratch {
    /// As the slice's own, but each that is written lies in one of the copies.
    pub buffers: Vec<Buffer>,
    _copies: Vec<Vec<u8>>,
}

impl Scratch {
    /// `None` if the copies would take more than so many bytes, or there is no memory for them.
    pub fn of(slice: &Slice, most_bytes: usize) -> Option<Scratch> {
        let is_copied = |buffer: &Buffer| buffer.is_written && buffer.address != 0;
        let (mut buffers, mut copies) = (slice.buffers.to_vec(), Vec::new());
        if buffers.iter().filter(|it| is_copied(it)).map(|it| it.elements().len()).sum::<usize>() > most_bytes {
            return None;
        }
        for buffer in buffers.iter_mut().filter(|it| is_copied(it)) {
            // A copy is aligned as its original is, and gathers may read the whole words at its ends.
            let (bytes, mut copy) = (buffer.elements().len(), Vec::new());
            copy.try_reserve_exact(bytes + 3 * CACHE_LINE).ok()?;
            copy.resize(bytes + 3 * CACHE_LINE, 0);
            let start = CACHE_LINE + buffer.address.wrapping_sub(copy.as_ptr() as usize) % CACHE_LINE;
            // SAFETY: a slice's buffers are valid for as long as it lasts.
            unsafe { Elements::new(buffer.address, bytes) }.read(0, &mut copy[start..start + bytes]);
            buffer.address = copy[start..].as_mut_ptr() as usize;
            copies.push(copy);
        }
        Some(Scratch { buffers, _copies: copies })
    }
}
