//! Runs a kernel of Sunda's a slice at a time. Its tables and its deopt area are ordinary memory of the host's.

use std::ops::Range;
use std::time::Instant;

use super::{Argument, Kernel, Okra};
use crate::abi::Parameter;
use crate::abi::gpu::{Interface, deopts};
use crate::abi::{Buffer, DeoptRecord, Items};
use crate::device::grids::{Bindings, run_grids, tables};
use crate::device::{Error, Executable, Progress, Slice};

/// Okra does not tell how wide its device is. This is 256 wavefronts of 64 items.
const FIRST_GRID: usize = 16_384;

/// The elements of every handle that has none.
static ZEROS: [u64; 1] = [0];

/// It must have been compiled for memory that it shares with the host.
pub struct Sliced {
    kernel: Kernel,
    interface: Interface,
}

impl Executable for Sliced {
    fn run(&self, slice: Slice) -> Result<Progress, Error> {
        let Slice { inputs, buffers, pending, duration, .. } = slice;
        let address = |buffer: &Buffer| if buffer.address == 0 { ZEROS.as_ptr() as u64 } else { buffer.address as u64 };
        let (array, handles) = (&|handle: usize| (address(&buffers[handle]), buffers[handle].length), buffers.len());
        let tables: Vec<u64> = bytemuck::pod_collect_to_vec(&tables((0..handles).map(array)));
        let arrays = buffers.iter().filter(|buffer| buffer.address != 0).map(Buffer::elements);
        let mut memory: Vec<_> = arrays.chain([span(&ZEROS), span(&tables)]).collect();
        let bindings = Bindings { inputs, array, handles, tables: tables.as_ptr() as u64 };
        let run = |items: &Items| self.run_grid(&bindings, &mut memory, items);
        run_grids(&self.interface, pending, FIRST_GRID, Instant::now() + duration, run)
    }
}

impl Sliced {
    pub fn load(okra: &'static Okra, text: &str, interface: Interface) -> Result<Sliced, Error> {
        Ok(Sliced { kernel: okra.load(text.as_bytes())?, interface })
    }

    fn run_grid(
        &self,
        bindings: &Bindings,
        memory: &mut Vec<Range<usize>>,
        items: &Items,
    ) -> Result<Vec<DeoptRecord>, Error> {
        let Interface { parameters, words_per_record, .. } = &self.interface;
        let most_deopts = if self.interface.can_deoptimize() { items.len() } else { 0 };
        let mut area = vec![0u64; deopts::RECORDS + most_deopts * words_per_record];
        let area_address = area.as_mut_ptr() as usize;
        let argument = |&parameter: &Parameter| {
            let value = bindings.value_of(parameter, items, area_address as u64);
            if parameter.is_address() { Argument::Pointer(value as usize) } else { Argument::Long(value as i64) }
        };
        memory.push(area_address..area_address + size_of_val(&area[..]));
        self.kernel.run(items.len() as i32, &parameters.iter().map(argument).collect::<Vec<_>>(), memory)?;
        memory.pop();
        let records = area[deopts::RECORDS..].chunks(*words_per_record).take(area[deopts::COUNT] as u32 as usize);
        Ok(records.map(|record| self.interface.read_record(record, bindings.inputs)).collect())
    }
}

fn span<T>(elements: &[T]) -> Range<usize> {
    let Range { start, end } = elements.as_ptr_range();
    start as usize..end as usize
}
