//! What every thread's kernel reads of a slice: the words of [`launch`], and the two tables to which they point.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::clock::Clock;
use super::nursery::{Geometry, null_reference};
use super::workspace::Workspace;
use crate::abi::Buffer;
use crate::abi::cpu::{Records, launch};
use crate::device::Slice;

/// One allocation holds all three: the words, each handle's data, and each handle's length.
pub struct Block {
    memory: Vec<AtomicU64>,
    words: usize,
    handles: usize,
    pub nursery: Geometry,
    pub workspace: Workspace,
}

impl Block {
    pub fn new(slice: &Slice, clock: &Clock, records: &Records, workspace: Workspace) -> Block {
        let (words, handles) = (launch::INPUTS + slice.inputs.len(), slice.buffers.len());
        let mut memory = Vec::with_capacity(words + handles + handles.div_ceil(2));
        let mut header = [0; launch::INPUTS];
        header[launch::DATA] = memory.as_ptr() as u64 + (words * size_of::<u64>()) as u64;
        header[launch::LENGTHS] = header[launch::DATA] + (handles * size_of::<u64>()) as u64;
        header[launch::CLOCK] = clock.now().as_ptr() as u64;
        header[launch::DEADLINE] = clock.deadline(slice.duration) as u64;
        memory.extend(header.map(AtomicU64::new));
        memory.extend(slice.inputs.iter().copied().map(AtomicU64::new));
        memory.extend(slice.buffers.iter().map(data).map(AtomicU64::new));
        memory.extend(slice.buffers.chunks(2).map(lengths).map(AtomicU64::new));
        Block { memory, words, handles, nursery: Geometry::of(records, slice.inputs), workspace }
    }

    pub fn address(&self) -> *const u64 {
        self.memory.as_ptr().cast()
    }

    pub fn deadline(&self) -> u64 {
        self.memory[launch::DEADLINE].load(Relaxed)
    }

    pub fn words(&self) -> Vec<u64> {
        self.memory[..self.words].iter().map(|word| word.load(Relaxed)).collect()
    }

    pub fn data(&self) -> impl Iterator<Item = usize> {
        self.memory[self.words..][..self.handles].iter().map(|entry| entry.load(Relaxed) as usize)
    }

    /// No kernel may be running.
    pub fn relocate(&self, follow: impl Fn(usize) -> usize) {
        for entry in &self.memory[self.words..][..self.handles] {
            entry.store(follow(entry.load(Relaxed) as usize) as u64, Relaxed);
        }
    }
}

fn data(buffer: &Buffer) -> u64 {
    if buffer.length > 0 && buffer.address != 0 { buffer.address as u64 } else { null_reference() as u64 }
}

/// Both processors that Sunda knows are little-endian.
fn lengths(pair: &[Buffer]) -> u64 {
    pair.iter().rev().fold(0, |word, buffer| word << 32 | u64::from(buffer.length as u32))
}
