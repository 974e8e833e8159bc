//! The steps that run on one layout of arrays.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use super::batch::{Batch, Piece, STAGING_BYTES, WHOLE_BYTES};
use super::channel::Moment;
use super::host::Host;
use super::in_flight::{MAX_UPLOAD_BYTES, Mark};
use super::layout::{Layout, Sink, Source};
use super::merge::dirty_ranges;
use super::{Channel, Costs, Device, DeviceMemory, Grid, Loaded, Outcome, Queue};
use crate::abi::gpu::deopts;
use crate::abi::{FOLD, Items};
use crate::device::grids::{Bindings, WORD};
use crate::device::{Arrays, Error};

/// Enough for an upload, a kernel and a download at once.
pub const CHANNELS: usize = 3;
const WARP: u32 = 32;
/// A multiprocessor takes a new block only when all the warps of one have ended, so large blocks leave it part idle.
const MAX_BLOCK: u32 = 256;

pub struct Step {
    uploads: Batch<Source>,
    pub clears: Vec<Piece<Source>>,
    /// The items, and the offset of their deopt area.
    pub chunk: Option<(Items, usize)>,
    pub downloads: Batch<Sink>,
}

/// A step that is queued on a channel.
struct Queued<D: Device> {
    channel: Channel<D>,
    step: Step,
    since: Instant,
    has_recorded: bool,
}

pub struct Session<'a, D: Device> {
    /// With its inputs. A session that only copies has none.
    pub kernel: Option<(&'a Loaded<D>, &'a [u64])>,
    pub layout: Layout,
    pub outcome: Outcome,
    pub host: Host<'a>,
    /// Whether its steps come after the work in flight, as they must if they touch resident data.
    pub follows_in_flight: bool,
    /// The latest of that work for which a channel waits.
    followed: Option<Mark>,
    device: &'a D,
    is_timed: bool,
    /// All that its steps may touch.
    memory: Vec<Arc<DeviceMemory>>,
    /// Oldest first. A channel is always here or in `idle`, so that `drop` can wait for it.
    queued: VecDeque<Queued<D>>,
    idle: Vec<Channel<D>>,
    is_in_place: bool,
}

pub fn in_order<T>(mut pieces: Vec<Piece<T>>) -> VecDeque<Piece<T>> {
    pieces.sort_unstable_by_key(|piece| piece.bytes.start);
    pieces.into()
}

pub fn bytes_of<T>(pieces: &[Piece<T>]) -> usize {
    pieces.iter().map(|piece| piece.bytes.len()).sum()
}

impl<'a, D: Device> Session<'a, D> {
    /// `tables` is what [`Source::Tables`] stands for.
    pub fn new(
        device: &'a D,
        arrays: &'a dyn Arrays,
        layout: Layout,
        tables: Vec<u8>,
        memory: Vec<Arc<DeviceMemory>>,
        is_timed: bool,
    ) -> Self {
        let (host, outcome) = (Host::new(arrays, tables), Outcome::default());
        let (kernel, follows_in_flight, followed, queued, idle, is_in_place) = Default::default();
        Session {
            kernel,
            layout,
            outcome,
            device,
            host,
            follows_in_flight,
            followed,
            is_timed,
            memory,
            queued,
            idle,
            is_in_place,
        }
    }

    /// Makes a channel's staging buffer the workspace. The session may then have one step, whose kernel uses no tables.
    pub fn work_in_place(&mut self) -> Result<(), Error> {
        let channel = self.take_channel()?;
        (self.layout.workspace, self.is_in_place) = (channel.staging.mapped, true);
        self.idle.push(channel);
        Ok(())
    }

    /// Brings back the arrays with large dirty maps, waits for all steps, and makes the stores that were deferred.
    pub fn end(mut self) -> Result<Outcome, Error> {
        self.merge_large_arrays()?;
        self.drain()?;
        self.followed.into_iter().for_each(|mark| self.device.in_flight().forget(self.device, mark));
        self.host.commit()?;
        self.outcome.costs.pins += self.host.pins;
        Ok(std::mem::take(&mut self.outcome))
    }

    /// A whole session that fills and clears resident memory. It waits only if the uploads are large, or timed.
    pub fn upload(mut self, uploads: Vec<Piece<Source>>, clears: Vec<Piece<Source>>) -> Result<Costs, Error> {
        if bytes_of(&uploads) <= MAX_UPLOAD_BYTES && !self.is_timed {
            self.leave_in_flight(uploads, &clears, None)?;
        } else {
            self.follows_in_flight = true;
            let last = self.queue_uploads(uploads)?;
            self.queue(Step { clears, ..last }, false)?;
        }
        Ok(self.end()?.costs)
    }

    /// A whole session of one grid, which needs these uploads and no download.
    pub fn launch_without_waiting(
        mut self,
        mut uploads: Vec<Piece<Source>>,
        items: &Items,
        place: &Arc<str>,
    ) -> Result<Outcome, Error> {
        if bytes_of(&uploads) > MAX_UPLOAD_BYTES {
            let last = self.queue_uploads(std::mem::take(&mut uploads))?;
            self.queue(last, false)?;
            self.drain()?;
            // Those copies have overlapped the kernels in flight. To wait now keeps large workspaces from piling up.
            self.device.in_flight().lock().wait(self.device)?;
        }
        self.leave_in_flight(uploads, &[], Some((items, place)))?;
        (self.outcome.started, self.outcome.costs.chunks) = (items.len() as u64, 1);
        self.end()
    }

    fn leave_in_flight(
        &mut self,
        uploads: Vec<Piece<Source>>,
        clears: &[Piece<Source>],
        launch: Option<(&Items, &Arc<str>)>,
    ) -> Result<(), Error> {
        let (device, uploads, workspace) = (self.device, &mut in_order(uploads), self.layout.workspace);
        let address = |bytes: &Range<usize>| workspace + bytes.start as u64;
        device.check_open()?;
        let mut in_flight = device.in_flight().lock();
        let queue = loop {
            let batch = self.empty_step().uploads.fill(uploads);
            let (queue, staging) = in_flight.begin(device, self.memory.clone(), batch.staged_bytes())?;
            self.host.stage(&self.layout, &batch, staging)?;
            for (bytes, staged) in &batch.copies {
                // SAFETY: these bytes of the staging buffer are left alone until the work has been waited for.
                unsafe { queue.upload(device, address(bytes), staging[*staged..].as_ptr(), bytes.len()) }?;
            }
            self.outcome.costs.bytes_to_device += batch.bytes();
            if uploads.is_empty() {
                break queue;
            }
        };
        clears.iter().try_for_each(|piece| queue.clear(device, address(&piece.bytes), piece.bytes.len()))?;
        if let Some((items, place)) = launch {
            let module = &self.kernel().0.compiled.module;
            // SAFETY: the work keeps the module and the memory, and the kernel reaches nothing else.
            unsafe { queue.launch(device, module, self.grid(items), &self.parameters(items, 0)) }?;
            in_flight.note_launch(module.clone(), place.clone());
        }
        Ok(())
    }

    fn take_channel(&mut self) -> Result<Channel<D>, Error> {
        let channel = Channel::take(self.device, self.is_timed)?;
        if self.follows_in_flight {
            match self.device.in_flight().precede(self.device, &channel.queue) {
                Ok(mark) => self.followed = mark.or(self.followed),
                Err(cause) => {
                    self.idle.push(channel);
                    return Err(cause);
                }
            }
        }
        Ok(channel)
    }

    /// Waits for all steps.
    pub fn has_any_deoptimized(&mut self) -> Result<bool, Error> {
        self.drain().map(|()| !self.outcome.deoptimized.is_empty())
    }

    fn kernel(&self) -> (&'a Loaded<D>, &'a [u64]) {
        self.kernel.expect("only a session with a kernel has chunks")
    }

    fn empty_step(&self) -> Step {
        let [up, down] = self.layout.first_gaps();
        let (uploads, downloads) = (Batch::new(up, self.is_in_place), Batch::new(down, self.is_in_place));
        Step { uploads, clears: Vec::new(), chunk: None, downloads }
    }

    /// Returns the last step, which is not yet queued, so that more may join it.
    pub fn queue_uploads(&mut self, uploads: Vec<Piece<Source>>) -> Result<Step, Error> {
        let uploads = &mut in_order(uploads);
        loop {
            let mut step = self.empty_step();
            step.uploads = step.uploads.fill(uploads);
            if uploads.is_empty() {
                return Ok(step);
            }
            self.queue(step, true)?;
        }
    }

    pub fn queue_downloads(&mut self, mut downloads: VecDeque<Piece<Sink>>) -> Result<(), Error> {
        while !downloads.is_empty() {
            let mut step = self.empty_step();
            step.downloads = step.downloads.fill(&mut downloads);
            self.queue(step, !downloads.is_empty())?;
        }
        Ok(())
    }

    /// Fetches a dirty map, a part at a time, and then the elements around those that it names.
    fn merge_large_arrays(&mut self) -> Result<(), Error> {
        for handle in 0..self.layout.arrays.len() {
            let array = &self.layout.arrays[handle];
            let (dirty_map, is_scratch) =
                (if array.has_large_dirty_map() { array.dirty_map() } else { 0..0 }, array.is_scratch);
            for start in dirty_map.clone().step_by(STAGING_BYTES / 2) {
                if !self.has_any_deoptimized()? && is_scratch {
                    break;
                }
                let first = start - dirty_map.start;
                self.host.dirty_map.first = first;
                let bytes = start..dirty_map.end.min(start + STAGING_BYTES / 2);
                self.queue_downloads([Piece { bytes, what: Sink::DirtyMap }].into())?;
                self.drain()?;
                self.layout.arrays[handle].stores.mark(first, &mut self.host.dirty_map.bytes);
                let piece = |dirty: Range<usize>| Piece {
                    bytes: self.layout.arrays[handle].bytes(first + dirty.start..first + dirty.end),
                    what: Sink::Dirty(handle),
                };
                self.queue_downloads(dirty_ranges(&self.host.dirty_map.bytes).into_iter().map(piece).collect())?;
            }
        }
        Ok(())
    }

    /// `is_followed` is a hint: a step that no other follows needs no event.
    pub fn queue(&mut self, step: Step, is_followed: bool) -> Result<(), Error> {
        let device = self.device;
        device.check_open()?;
        if self.queued.len() == CHANNELS {
            self.finish_oldest()?;
        }
        let mut channel = self.idle.pop().map_or_else(|| self.take_channel(), Ok)?;
        let since = Instant::now();
        let staged = self.host.stage(&self.layout, &step.uploads, channel.staging());
        let queued = staged.and_then(|()| self.submit(&step, &mut channel, is_followed));
        self.outcome.costs.bytes_to_device += step.uploads.bytes();
        self.outcome.costs.bytes_to_host += step.downloads.bytes();
        self.queued.push_back(Queued { channel, step, since, has_recorded: is_followed });
        queued
    }

    fn submit(&self, step: &Step, channel: &mut Channel<D>, is_followed: bool) -> Result<(), Error> {
        let (device, staging) = (self.device, channel.begin());
        let (queue, address) = (&channel.queue, |bytes: &Range<usize>| self.layout.workspace + bytes.start as u64);
        channel.time(device, Moment::Start)?;
        for (bytes, staged) in &step.uploads.copies {
            // SAFETY: a batch fits the staging buffer, which the host leaves alone until the channel has been waited
            // for.
            unsafe { queue.upload(device, address(bytes), staging.add(*staged), bytes.len()) }?;
        }
        step.clears.iter().try_for_each(|piece| queue.clear(device, address(&piece.bytes), piece.bytes.len()))?;
        channel.time(device, Moment::Uploaded)?;
        if let Some(Queued { channel: previous, has_recorded, .. }) = self.queued.back() {
            if !has_recorded {
                previous.queue.record(device, &previous.computed)?;
            }
            queue.follow(device, &previous.computed)?;
        }

        let launch = step.chunk.as_ref().map(|(items, area)| (self.grid(items), self.parameters(items, *area)));
        channel.time(device, Moment::KernelStart)?;
        if let Some((grid, parameters)) = launch {
            // SAFETY: the module outlives the session, which waits for its channels. The kernel reaches only its
            // memory.
            unsafe { queue.launch(device, &self.kernel().0.compiled.module, grid, &parameters) }?;
        }
        channel.time(device, Moment::KernelEnd)?;
        if is_followed {
            queue.record(device, &channel.computed)?;
        }

        for (bytes, staged) in &step.downloads.copies {
            // SAFETY: as for the uploads, which the queue has finished with by then.
            unsafe { queue.download(device, staging.add(*staged), address(bytes), bytes.len()) }?;
        }
        channel.time(device, Moment::Downloaded)
    }

    fn grid(&self, items: &Items) -> Grid {
        let (Loaded { compiled, interface, .. }, inputs) = self.kernel();
        if let Some(geometry) = &interface.geometry {
            return Grid { blocks: [geometry.blocks(inputs, items), 1, 1], threads: [geometry.threads, 1, 1] };
        }
        // A short chunk gets smaller blocks, so that it still spreads over the multiprocessors.
        let share = (items.len() as u32).div_ceil(self.device.properties().multiprocessors.max(1));
        let spread = compiled.block_size.min(MAX_BLOCK).min(share.next_multiple_of(WARP));
        let threads = if interface.folds { FOLD as u32 } else { spread };
        Grid { blocks: [(items.len() as u32).div_ceil(threads), 1, 1], threads: [threads, 1, 1] }
    }

    fn parameters(&self, items: &Items, deopt_area: usize) -> Vec<u8> {
        let ((loaded, inputs), layout) = (self.kernel(), &self.layout);
        let tables = layout.tables_apart.unwrap_or(layout.workspace + layout.tables.start as u64);
        let bindings =
            Bindings { inputs, array: &|handle| layout.entries(handle), handles: layout.arrays.len(), tables };
        loaded
            .interface
            .arguments(|parameter| bindings.value_of(parameter, items, layout.workspace + deopt_area as u64))
    }

    fn drain(&mut self) -> Result<(), Error> {
        while !self.queued.is_empty() {
            self.finish_oldest()?;
        }
        Ok(())
    }

    fn finish_oldest(&mut self) -> Result<(), Error> {
        let Queued { mut channel, step, since, .. } = self.queued.pop_front().expect("a step is queued");
        let finished = self.finish(&step, &mut channel);
        self.idle.push(channel);
        if let Some((items, _)) = step.chunk {
            let loaded = self.kernel().0;
            loaded.pace.record_chunk(items.len() / loaded.wave(), since.elapsed());
            loaded.compiled.ramp.iter().for_each(|ramp| ramp.record(&items, since.elapsed()));
        }
        finished
    }

    fn finish(&mut self, step: &Step, channel: &mut Channel<D>) -> Result<(), Error> {
        self.host.expect(&step.downloads);
        channel.wait(self.device)?;
        channel.add_times(self.device, step.chunk.is_some(), &mut self.outcome.costs)?;
        if let (Some((items, area)), Some((Piece { what: Sink::Deopts, .. }, staged))) =
            (&step.chunk, step.downloads.pieces.last())
        {
            let count = u32::from_le_bytes(*channel.staging()[*staged..].first_chunk().expect("a word was staged"));
            self.fetch_deopts(channel, items.len(), *area, count)?;
        }
        let is_downloading = self.queued.iter().any(|queued| queued.step.downloads.bytes() > WHOLE_BYTES as u64);
        self.host.merge(&self.layout, &step.downloads, channel.staging(), &self.outcome.deoptimized, is_downloading)
    }

    /// Reads the records, and clears the count for the area's next chunk.
    fn fetch_deopts(&mut self, channel: &mut Channel<D>, items: usize, area: usize, count: u32) -> Result<(), Error> {
        let count = count as usize;
        if count == 0 {
            return Ok(());
        }
        assert!(count <= items, "{count} deopts from {items} items");
        let ((Loaded { interface, .. }, inputs), device) = (self.kernel(), self.device);
        let word = |index: usize| self.layout.workspace + (area + index * WORD) as u64;
        // If a call fails, the copy may still be under way, so the records are freed only on success.
        let mut records = std::mem::ManuallyDrop::new(vec![0u64; count * interface.words_per_record]);
        let bytes = records.len() * WORD;
        channel.begin();
        // SAFETY: the records have that many bytes, and are not touched until the wait has succeeded.
        unsafe { channel.queue.download(device, records.as_mut_ptr().cast(), word(deopts::RECORDS), bytes) }?;
        channel.queue.clear(device, word(deopts::COUNT), WORD)?;
        channel.wait(device)?;
        let records = std::mem::ManuallyDrop::into_inner(records);

        let (known, deoptimized) = (self.outcome.deoptimized.len(), &mut self.outcome.deoptimized);
        deoptimized.extend(records.chunks(interface.words_per_record).map(|each| interface.read_record(each, inputs)));
        deoptimized[known..].sort_unstable_by_key(|each| each.item);
        self.outcome.costs.bytes_to_host += bytes as u64;
        Ok(())
    }
}

impl<D: Device> Drop for Session<'_, D> {
    /// After a failure, work may still be queued. Memory that it might use is left to teardown.
    fn drop(&mut self) {
        let channels = self.queued.drain(..).map(|queued| queued.channel).chain(self.idle.drain(..));
        if channels.map(|channel| channel.give_back(self.device)).filter(|has_ended| !has_ended).count() > 0 {
            std::mem::forget(std::mem::take(&mut self.memory));
        }
    }
}
