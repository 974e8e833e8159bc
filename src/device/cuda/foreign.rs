//! PTX that the user wrote. It gets the caller's parameters as they are, with addresses in place of arrays.

use std::ops::Range;

use super::declaration::parameter_bytes;
use super::pages::Pages;
use super::tiling::{Limits, tile};
use super::{Address, Card, Module};
use crate::device::Error;
use crate::device::transfer::{Device, Fit, Grid};

pub struct Foreign {
    module: Module,
    /// What the entry declares, if its text is understood.
    pub parameter_bytes: Option<usize>,
}

/// A parameter that is to hold the card's address of some pinned elements.
pub struct Pointer {
    pub offset: usize,
    pub elements: Range<usize>,
}

impl Foreign {
    pub fn load(card: &'static Card, text: &[u8], entry: &str) -> Result<Foreign, Error> {
        let module = card.enter()?.load(text, entry)?;
        Ok(Foreign { module, parameter_bytes: parameter_bytes(&String::from_utf8_lossy(text), entry) })
    }

    /// Exactly so many threads, in the blocks that suit the kernel.
    pub fn grid(&self, extents: [u32; 3]) -> Option<Grid> {
        let card = self.module.card();
        tile(extents, Limits { threads: self.module.block_size, block: card.max_block, grid: card.max_grid })
    }

    /// `result` is the offset of the parameter for the result's address. Each pointer's elements must be those of a
    /// Java array that is pinned until this returns. The word at the result's address starts as 0. Returns what it
    /// ends as, and what each pointer was.
    pub fn run(
        &self,
        grid: Grid,
        mut parameters: Vec<u8>,
        pointers: &[Pointer],
        result: Option<usize>,
    ) -> Result<(u64, Vec<Address>), Error> {
        let current = self.module.card().enter()?;
        // An empty array has no byte of its own to map, so the last of its header stands in.
        let covering =
            |Pointer { elements, .. }: &Pointer| elements.start - usize::from(elements.is_empty())..elements.end;
        // SAFETY: the arrays are pinned, and the stream is drained before the pages are dropped.
        let pages = unsafe { Pages::map(&current, pointers.iter().map(covering)) }?;
        let addresses: Vec<Address> = pointers.iter().map(|pointer| pages.address_of(pointer.elements.start)).collect();
        let memory = result.map(|_| current.allocate(size_of::<u64>(), Fit::Loose)).transpose()?;
        let cell = memory.as_ref().map(|memory| memory.address);
        let slots = pointers.iter().map(|pointer| pointer.offset).zip(addresses.iter().copied());
        for (offset, address) in slots.chain(result.zip(cell)) {
            parameters[offset..][..size_of::<Address>()].copy_from_slice(&address.to_ne_bytes());
        }
        parameters.truncate(self.parameter_bytes.unwrap_or(usize::MAX));

        // SAFETY: the pages outlast the call.
        let bits = unsafe { current.queue()?.run(&current, (&self.module, grid, &parameters), cell) }?;
        Ok((bits, addresses))
    }
}
