//! The tables and columns through which a kernel finds resident rows. Each launch makes them afresh, and uploads them
//! only if no recent launch made the same.

use std::collections::VecDeque;
use std::sync::Arc;

use super::batch::Piece;
use super::layout::{Layout, Source};
use super::placed::Placed;
use super::session::Session;
use super::{Costs, Device, DeviceMemory, Fit};
use crate::device::{Arrays, Error, grids::WORD};

/// A launch uses two blocks, so this serves a cycle of eight launches.
const MAX_BLOCKS: usize = 16;
/// For each handle of the launch, the bytes that one array may have, and that all may.
const COLUMN_BYTES: usize = 16;
const TOTAL_BYTES: usize = 64;

/// Blocks that no kernel writes, with what they hold, the least recently used first.
#[derive(Default)]
pub struct TableCache(VecDeque<(Vec<u8>, Arc<DeviceMemory>)>);

impl TableCache {
    /// Gives a place in one block to the small arrays that are only read, and to those with no elements to touch.
    pub fn place_columns(
        &mut self,
        device: &impl Device,
        arrays: &dyn Arrays,
        placed: &mut [Placed],
        costs: &mut Costs,
    ) -> Result<Arc<DeviceMemory>, Error> {
        let (mut contents, mut offsets, handles) = (vec![0; WORD], Vec::new(), placed.len());
        for (handle, array) in placed.iter().enumerate().filter(|(_, array)| array.device_copy.is_none()) {
            let (start, bytes) = (contents.len(), array.length * array.element_bytes);
            if bytes == 0 || !array.is_read() && !array.is_written() {
                offsets.push((handle, 0));
            } else if !array.is_written() && bytes <= COLUMN_BYTES * handles && start + bytes <= TOTAL_BYTES * handles {
                contents.resize((start + bytes).next_multiple_of(WORD), 0);
                arrays.with_elements(handle, false, |from| from.read(0, &mut contents[start..start + bytes]))?;
                costs.pins += 1;
                offsets.push((handle, start));
            }
        }
        let block = self.block_with(device, arrays, contents, costs)?;
        offsets.into_iter().for_each(|(handle, offset)| _ = placed[handle].move_to(block.address + offset as u64));
        Ok(block)
    }

    pub fn block_with(
        &mut self,
        device: &impl Device,
        arrays: &dyn Arrays,
        contents: Vec<u8>,
        costs: &mut Costs,
    ) -> Result<Arc<DeviceMemory>, Error> {
        let known = self.0.iter().position(|(known, _)| *known == contents).and_then(|at| self.0.remove(at));
        let block = match known {
            Some((_, block)) => block,
            None => {
                let block = Arc::new(device.in_flight().allocate(device, contents.len(), Fit::Loose)?);
                let mut layout = Layout::apart(Vec::new());
                layout.tables = block.address as usize..block.address as usize + contents.len();
                let upload = Piece { bytes: layout.tables.clone(), what: Source::Tables };
                let session = Session::new(device, arrays, layout, contents.clone(), vec![block.clone()], false);
                *costs += session.upload(vec![upload], Vec::new())?;
                block
            }
        };
        if self.0.len() == MAX_BLOCKS {
            self.0.pop_front();
        }
        self.0.push_back((contents, block.clone()));
        Ok(block)
    }
}
