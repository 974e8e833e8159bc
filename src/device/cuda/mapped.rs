//! Runs a kernel of Sunda's on arrays that stay in the host's memory, which is mapped for the length of a slice.

use std::collections::VecDeque;
use std::time::Instant;

use super::pages::{Pages, Staging};
use super::{Address, Card, Current, Module, Stream};
use crate::abi::gpu::{Interface, deopts};
use crate::abi::{self, Buffer, DeoptRecord, Items};
use crate::device::grids::{self, Bindings, WORD, run_grids};
use crate::device::transfer::{Device, Fit, Grid, Queue};
use crate::device::watchdog::Ramp;
use crate::device::{Error, Executable, Progress, Slice, take_front};

/// Mapping takes time in proportion to the arrays, so a slice runs for at least this many times as long.
const RUNNING_TO_MAPPING: u32 = 2;

type Deopts = Result<Vec<DeoptRecord>, Error>;

/// It must have been compiled for memory that it shares with the host.
pub struct Mapped {
    module: Module,
    interface: Interface,
    ramp: Option<Ramp>,
}

impl Mapped {
    pub fn load(card: &'static Card, text: &str, interface: Interface) -> Result<Mapped, Error> {
        let module = card.enter()?.load(text.as_bytes(), abi::ENTRY)?;
        Ok(Mapped { ramp: module.ramp(&interface), module, interface })
    }
}

impl Executable for Mapped {
    fn run(&self, slice: Slice) -> Result<Progress, Error> {
        let (current, before) = (self.module.card().enter()?, Instant::now());
        let arrays = slice.buffers.iter().filter(|buffer| buffer.address != 0);
        // SAFETY: the caller keeps the buffers in place, and each grid is waited for.
        let pages = unsafe { Pages::map(&current, arrays.map(Buffer::elements)) }?;
        let deadline = Instant::now() + slice.duration.max(RUNNING_TO_MAPPING * before.elapsed());
        let (Slice { inputs, buffers, .. }, handles) = (&slice, slice.buffers.len());
        let memory = current.allocate(grids::bytes_of_tables(handles), Fit::Loose)?;
        let (tables, stream) = (memory.address, current.queue()?);
        let address = |buffer: &Buffer| if buffer.address == 0 { tables } else { pages.address_of(buffer.address) };
        let array = &|handle: usize| (address(&buffers[handle]), buffers[handle].length);
        let bytes = grids::tables((0..handles).map(array));
        let mut staging = Staging::new(bytes.len().div_ceil(WORD));
        let staged = &mut bytemuck::cast_slice_mut(staging.words())[..bytes.len()];
        staged.copy_from_slice(&bytes);
        // SAFETY: the staged bytes outlast `complete`.
        stream.complete(&current, || unsafe { stream.upload(&current, tables, staged.as_ptr(), staged.len()) })?;
        let bindings = &Bindings { inputs, array, handles, tables };
        let full_grid = (self.module.full_grid * self.module.block_size) as usize;
        run_grids(&self.interface, slice.pending, full_grid, deadline, |items| {
            self.in_parts(items, |part| self.run_grid(&current, &stream, bindings, part))
        })
    }
}

impl Mapped {
    /// Runs the items in one grid, or in as many as a watchdog calls for.
    fn in_parts(&self, items: &Items, run: impl Fn(&Items) -> Deopts) -> Deopts {
        let Some(ramp) = &self.ramp else { return run(items) };
        let (mut rest, mut deoptimized) = (VecDeque::from([items.clone()]), Vec::new());
        while let Some(part) = rest.front().map(|it| ramp.size_at(it.start)).and_then(|it| take_front(&mut rest, it)) {
            let since = Instant::now();
            ramp.begin(&part);
            deoptimized.extend(run(&part)?);
            ramp.record(&part, since.elapsed());
        }
        Ok(deoptimized)
    }

    /// Runs one grid to its end.
    fn run_grid(&self, current: &Current, stream: &Stream, bindings: &Bindings, items: &Items) -> Deopts {
        let Mapped { module, interface, .. } = self;
        let words = deopts::RECORDS + items.len() * interface.words_per_record;
        let area = interface.can_deoptimize().then(|| current.allocate(WORD * words, Fit::Loose)).transpose()?;
        let area_address = area.as_ref().map_or(0, |area| area.address);
        let parameters = interface.arguments(|parameter| bindings.value_of(parameter, items, area_address));
        let threads = module.block_size.min(items.len() as u32);
        let grid = Grid { blocks: [(items.len() as u32).div_ceil(threads), 1, 1], threads: [threads, 1, 1] };

        let counter = area.as_ref().map(|area| area.address + (WORD * deopts::COUNT) as Address);
        // SAFETY: the pages outlast the slice.
        let count = unsafe { stream.run(current, (module, grid, &parameters), counter) }? as u32;
        if count == 0 {
            return Ok(Vec::new());
        }
        let mut staging = Staging::new(count as usize * interface.words_per_record);
        let records = staging.words();
        let (to, from) = (records.as_mut_ptr().cast(), area_address + (WORD * deopts::RECORDS) as Address);
        // SAFETY: the records have this size, and outlast `complete`.
        stream.complete(current, || unsafe { stream.download(current, to, from, size_of_val(records)) })?;
        let read = |record| interface.read_record(record, bindings.inputs);
        Ok(records.chunks(interface.words_per_record).map(read).collect())
    }
}
