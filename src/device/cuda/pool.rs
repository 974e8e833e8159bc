//! Blocks of a card's memory that are kept for the next launch, since the driver is slow to allocate and free.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::sys::Address;

const MAX_IDLE_BLOCKS: usize = 64;

pub struct Block {
    pub address: Address,
    pub bytes: usize,
    /// Frees it when it is dropped.
    pub _owned: Box<dyn Send + Sync>,
}

/// Idle blocks, oldest first.
#[derive(Default)]
pub struct Pool(VecDeque<Block>);

impl Pool {
    /// The smallest block of these sizes.
    pub fn take(&mut self, sizes: RangeInclusive<usize>) -> Option<Block> {
        let fitting = self.0.iter().enumerate().filter(|(_, block)| sizes.contains(&block.bytes));
        let (position, _) = fitting.min_by_key(|(_, block)| block.bytes)?;
        self.0.remove(position)
    }

    /// Returns the blocks that must make room.
    pub fn put(&mut self, block: Block, max_bytes: usize) -> Vec<Block> {
        if block.bytes > max_bytes {
            return vec![block];
        }
        self.0.push_back(block);
        let mut evicted = Vec::new();
        while self.0.len() > MAX_IDLE_BLOCKS || self.0.iter().map(|block| block.bytes).sum::<usize>() > max_bytes {
            evicted.extend(self.0.pop_front());
        }
        evicted
    }
}
