//! Runs a kernel of Sunda's on arrays that stay in the host's memory, which is mapped for the length of a slice.

use std::time::Instant;

use super::pages::{Pages, Staging};
use super::{Address, Card, Current, Module, Stream};
use crate::abi::gpu::{Interface, deopts};
use crate::abi::{self, Buffer, DeoptRecord, Items};
use crate::device::grids::{Bindings, run_grids};
use crate::device::transfer::{Device, DeviceMemory, Grid, Queue};
use crate::device::watchdog::Ramp;
use crate::device::{Error, Executable, Progress, Slice};

/// Mapping takes time in proportion to the arrays, so a slice runs for at least this many times as long.
const RUNNING_TO_MAPPING: u32 = 2;
const WORD: usize = size_of::<u64>();

/// It must have been compiled for memory that it shares with the host.
pub struct Mapped {
    module: Module,
    interface: Interface,
    ramp: Option<Ramp>,
}

/// One slice's state on the card.
struct Session<'a> {
    kernel: &'a Mapped,
    current: &'a Current,
    stream: Stream,
    bindings: Bindings<'a>,
    /// A word of zeros, the data table, the length table, and the elements of each array of references.
    _tables: DeviceMemory,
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
        let session = Session::new(self, &current, &pages, slice.inputs, slice.buffers)?;
        let full_grid = (self.module.full_grid * self.module.block_size) as usize;
        run_grids(&self.interface, slice.pending, full_grid, deadline, |items| session.run(items))
    }
}

impl<'a> Session<'a> {
    fn new(
        kernel: &'a Mapped,
        current: &'a Current,
        pages: &Pages,
        inputs: &'a [u64],
        buffers: &'a [Buffer],
    ) -> Result<Self, Error> {
        let lengths_at = 1 + buffers.len();
        let mut staging = Staging::new(lengths_at + words_for_ints(buffers.len()));
        let words = staging.words();
        let tables = current.allocate(size_of_val(words))?;
        for (handle, buffer) in buffers.iter().enumerate() {
            words[lengths_at + handle / 2] |= (buffer.length as u64) << (32 * (handle % 2));
            words[1 + handle] = if buffer.address == 0 { tables.address } else { pages.address_of(buffer.address) };
        }
        let (stream, addresses) = (current.queue()?, words[1..lengths_at].to_vec());
        // SAFETY: the words outlast `complete`.
        let upload = || unsafe { stream.upload(current, tables.address, words.as_ptr().cast(), size_of_val(words)) };
        stream.complete(current, upload)?;
        let [data_table, length_table] = [1, lengths_at].map(|word| tables.address + (WORD * word) as Address);
        let bindings = Bindings { inputs, buffers, addresses, data_table, length_table };
        Ok(Session { kernel, current, stream, bindings, _tables: tables })
    }

    /// Runs the items in one grid, or in as many as a watchdog calls for.
    fn run(&self, items: &Items) -> Result<Vec<DeoptRecord>, Error> {
        let Some(ramp) = &self.kernel.ramp else { return self.run_grid(items) };
        let (mut first, mut deoptimized) = (items.start, Vec::new());
        while first < items.end {
            let (part, since) =
                (first..first + ramp.size_at(first).min((first..items.end).len()) as i32, Instant::now());
            ramp.begin(&part);
            deoptimized.extend(self.run_grid(&part)?);
            ramp.record(&part, since.elapsed());
            first = part.end;
        }
        Ok(deoptimized)
    }

    /// Runs one grid to its end.
    fn run_grid(&self, items: &Items) -> Result<Vec<DeoptRecord>, Error> {
        let Session { kernel: Mapped { module, interface, .. }, current, stream, bindings, .. } = self;
        let words = deopts::RECORDS + items.len() * interface.words_per_record;
        let area = interface.can_deoptimize().then(|| current.allocate(WORD * words)).transpose()?;
        let area_address = area.as_ref().map_or(0, |area| area.address);
        let parameters = interface.arguments(|parameter| bindings.value_of(parameter, items, area_address));
        let threads = module.block_size.min(items.len() as u32);
        let grid = Grid { blocks: [(items.len() as u32).div_ceil(threads), 1, 1], threads: [threads, 1, 1] };

        let (counter, mut count) = (area_address + (WORD * deopts::COUNT) as Address, 0u32);
        stream.complete(current, || {
            area.iter().try_for_each(|_| stream.clear(current, counter, WORD))?;
            // SAFETY: the module, the pages and `count` outlast `complete`.
            unsafe {
                stream.launch(current, module, grid, &parameters)?;
                area.iter()
                    .try_for_each(|_| stream.download(current, (&raw mut count).cast(), counter, size_of::<u32>()))
            }
        })?;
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

fn words_for_ints(count: usize) -> usize {
    count.div_ceil(2)
}
