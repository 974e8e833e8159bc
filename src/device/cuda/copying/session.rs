//! One arena, and the steps that run on it.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Instant;

use super::batch::{Batch, Piece, STAGING_BYTES};
use super::host::Host;
use super::lane::{Lane, Moment};
use super::layout::{Layout, Sink, Source};
use super::merge::dirty_stretches;
use super::{Loaded, MAX_WAVES, Outcome, Request};
use crate::abi::gpu::{Parameter, exits};
use crate::abi::{FOLD, Items};
use crate::device::Error;
use crate::device::cuda::{Address, Current, DeviceMemory, Grid};

/// Enough for an upload, a kernel and a download at once.
const LANES: usize = 3;
/// An exit area takes at most this many bytes, and one part in this many of the card's memory.
const MAX_EXIT_BYTES: usize = 128 << 20;
const EXIT_SHARE: usize = 64;
const WARP: u32 = 32;
const WORD: usize = 8;

struct Step {
    uploads: Batch<Source>,
    clears: Vec<Piece<Source>>,
    /// The items, and the offset of their exit area.
    chunk: Option<(Items, usize)>,
    downloads: Batch<Sink>,
}

/// A step that is queued on a lane.
struct Queued {
    lane: Lane,
    step: Step,
    since: Instant,
    has_recorded: bool,
}

struct Session<'a> {
    loaded: &'a Loaded,
    current: &'a Current,
    inputs: &'a [u64],
    host: Host<'a>,
    is_timed: bool,
    layout: Layout,
    arena: Address,
    memory: Option<DeviceMemory>,
    /// Oldest first. A lane is always here or in `idle`, so that `drop` can wait for it.
    queued: VecDeque<Queued>,
    idle: Vec<Lane>,
    outcome: Outcome,
}

pub fn run(loaded: &Loaded, current: &Current, request: Request) -> Result<Outcome, Error> {
    let Request { inputs, arrays, pending, max_exits, is_timed } = request;
    let interface = &*loaded.interface;
    let all = pending[0].start..pending[pending.len() - 1].end;

    let has_exits = interface.parameters.contains(&Parameter::Exits);
    let record_bytes = if has_exits { interface.words_per_record * WORD } else { 0 };
    let exit_room = MAX_EXIT_BYTES.min(current.card.memory_bytes / EXIT_SHARE).checked_div(record_bytes);
    let mut max_chunk = (MAX_WAVES as usize * loaded.wave()).min(exit_room.unwrap_or(usize::MAX).max(1));
    max_chunk = loaded.whole_blocks(max_chunk);
    let is_one_chunk = pending.len() == 1 && all.len() <= max_chunk.min(loaded.wave());
    let layout = Layout::new(interface, inputs, arrays.shapes(), &all, !is_one_chunk && pending.len() == 1);
    // A chunk's copies should fit one step, so that they overlap other chunks. The margin is for stencils and gaps.
    if let Some(items) = (STAGING_BYTES / 16 * 15).checked_div(layout.streamed_bytes_per_item()) {
        max_chunk = max_chunk.min((items / loaded.wave()).max(1) * loaded.wave());
    }

    // A chunk's exits have been read by the time that its lane, and so its area, comes round again.
    let area_bytes = if has_exits { exits::RECORDS * WORD + max_chunk.min(all.len()) * record_bytes } else { 0 };
    let areas = (0..if is_one_chunk { 1 } else { LANES }).map({
        let first = layout.end;
        move |area| first + area * area_bytes
    });
    let mut uploads = layout.first_uploads(&all);
    let counts = areas.clone().filter(|_| has_exits).map(|area| area + exits::COUNT * WORD);
    uploads.extend(counts.map(|count| Piece { bytes: count..count + WORD, what: Source::Zeros }));

    let memory = current.allocate(layout.end + areas.len() * area_bytes)?;
    let mut session = Session {
        loaded,
        current,
        inputs,
        host: Host::new(arrays, layout.write_tables(memory.address)),
        is_timed,
        layout,
        arena: memory.address,
        memory: Some(memory),
        queued: VecDeque::new(),
        idle: Vec::new(),
        outcome: Outcome::default(),
    };
    for area in areas.cycle() {
        let items = claim(pending, max_chunk.min(loaded.items_in_a_slice()));
        let is_last = pending.is_empty() || session.outcome.exited.len() >= max_exits;
        session.queue_chunk(items, has_exits.then_some(area), std::mem::take(&mut uploads), is_last)?;
        if is_last {
            break;
        }
    }
    session.merge_large_arrays()?;
    session.drain()?;
    session.outcome.costs.pins = session.host.pins;
    Ok(std::mem::take(&mut session.outcome))
}

fn claim(pending: &mut VecDeque<Items>, most: usize) -> Items {
    let first = &mut pending[0];
    let items = first.start..first.start + most.min(first.len()) as i32;
    first.start = items.end;
    if first.start == first.end {
        pending.pop_front();
    }
    items
}

fn in_order<T>(mut pieces: Vec<Piece<T>>) -> VecDeque<Piece<T>> {
    pieces.sort_unstable_by_key(|piece| piece.bytes.start);
    pieces.into()
}

impl Session<'_> {
    /// Gaps among streamed arrays may hold what other steps upload or store.
    fn empty_step(&self) -> Step {
        let uploads = Batch::new(self.layout.tables.start + 1);
        Step { uploads, clears: Vec::new(), chunk: None, downloads: Batch::new(0) }
    }

    fn queue_chunk(
        &mut self,
        items: Items,
        exit_area: Option<usize>,
        mut uploads: Vec<Piece<Source>>,
        is_last: bool,
    ) -> Result<(), Error> {
        self.layout.uploads(&items, &mut uploads);
        let clears = uploads.extract_if(.., |piece| piece.is_worth_clearing()).collect();
        let uploads = &mut in_order(uploads);
        let mut step = loop {
            let mut step = self.empty_step();
            step.uploads = step.uploads.fill(uploads);
            if uploads.is_empty() {
                break step;
            }
            self.queue(step, true)?;
        };

        let mut downloads: Vec<_> = self.layout.exact_downloads(&items).collect();
        if is_last {
            downloads.extend(self.layout.marked_downloads());
        }
        let mut downloads = in_order(downloads);
        step.downloads = step.downloads.fill(&mut downloads);
        if let Some(area) = exit_area {
            step.downloads.add_word(area + exits::COUNT * WORD, Sink::Exits);
        }
        self.outcome.started += items.len() as u64;
        self.outcome.costs.chunks += 1;
        (step.clears, step.chunk) = (clears, Some((items, exit_area.unwrap_or(0))));
        self.queue(step, !is_last || !downloads.is_empty())?;
        self.queue_downloads(downloads)
    }

    fn queue_downloads(&mut self, mut downloads: VecDeque<Piece<Sink>>) -> Result<(), Error> {
        while !downloads.is_empty() {
            let mut step = self.empty_step();
            step.downloads = step.downloads.fill(&mut downloads);
            self.queue(step, !downloads.is_empty())?;
        }
        Ok(())
    }

    /// Fetches marks, a stretch at a time, and then the elements around those that are set.
    fn merge_large_arrays(&mut self) -> Result<(), Error> {
        for handle in 0..self.layout.arrays.len() {
            let array = &self.layout.arrays[handle];
            let marks = if array.has_many_marks() { array.marks() } else { 0..0 };
            for start in marks.clone().step_by(STAGING_BYTES / 2) {
                self.drain()?;
                let first = start - marks.start;
                self.host.marks.clear();
                self.host.first_mark = first;
                let bytes = start..marks.end.min(start + STAGING_BYTES / 2);
                self.queue_downloads([Piece { bytes, what: Sink::Marks }].into())?;
                self.drain()?;
                let piece = |dirty: Range<usize>| Piece {
                    bytes: self.layout.arrays[handle].bytes(first + dirty.start..first + dirty.end),
                    what: Sink::Dirty(handle),
                };
                self.queue_downloads(dirty_stretches(&self.host.marks).into_iter().map(piece).collect())?;
            }
        }
        Ok(())
    }

    /// `is_followed` is a hint: a step that no other follows needs no event.
    fn queue(&mut self, step: Step, is_followed: bool) -> Result<(), Error> {
        let current = self.current;
        current.check_open()?;
        if self.queued.len() == LANES {
            self.finish_oldest()?;
        }
        let mut lane = self.idle.pop().map_or_else(|| Lane::take(current, self.is_timed), Ok)?;
        let since = Instant::now();
        let staged = self.host.stage(&self.layout, &step.uploads, lane.staging());
        let queued = staged.and_then(|()| self.submit(&step, &mut lane, is_followed));
        self.outcome.costs.bytes_to_device += step.uploads.bytes();
        self.outcome.costs.bytes_to_host += step.downloads.bytes();
        self.queued.push_back(Queued { lane, step, since, has_recorded: is_followed });
        queued
    }

    fn submit(&self, step: &Step, lane: &mut Lane, is_followed: bool) -> Result<(), Error> {
        let (current, staging) = (self.current, lane.begin());
        let (stream, address) = (&lane.stream, |bytes: &Range<usize>| self.arena + bytes.start as u64);
        lane.time(current, Moment::Start)?;
        for (bytes, staged) in &step.uploads.copies {
            // SAFETY: a batch fits the staging buffer, which the host leaves alone until the lane has been waited for.
            unsafe { stream.upload(current, address(bytes), staging.add(*staged), bytes.len()) }?;
        }
        step.clears.iter().try_for_each(|piece| stream.clear(current, address(&piece.bytes), piece.bytes.len()))?;
        lane.time(current, Moment::Uploaded)?;
        if let Some(Queued { lane: previous, has_recorded, .. }) = self.queued.back() {
            if !has_recorded {
                previous.stream.record(current, &previous.computed)?;
            }
            stream.follow(current, &previous.computed)?;
        }

        lane.time(current, Moment::KernelStart)?;
        if let Some((items, exit_area)) = &step.chunk {
            let module = &self.loaded.module;
            // A short chunk gets smaller blocks, so that it still spreads over the multiprocessors.
            let share = (items.len() as u32).div_ceil(current.card.multiprocessors.max(1));
            let spread = module.block_size.min(share.next_multiple_of(WARP));
            let threads = if self.loaded.interface.folds { FOLD as u32 } else { spread };
            let grid = Grid { blocks: [(items.len() as u32).div_ceil(threads), 1, 1], threads: [threads, 1, 1] };
            // SAFETY: the module outlives the session, which waits for its lanes. The kernel reaches only the arena.
            unsafe { stream.launch(current, module, grid, &self.parameters(items, *exit_area)) }?;
        }
        lane.time(current, Moment::KernelEnd)?;
        if is_followed {
            stream.record(current, &lane.computed)?;
        }

        for (bytes, staged) in &step.downloads.copies {
            // SAFETY: as for the uploads, which the stream has finished with by then.
            unsafe { stream.download(current, staging.add(*staged), address(bytes), bytes.len()) }?;
        }
        lane.time(current, Moment::Downloaded)
    }

    fn parameters(&self, items: &Items, exit_area: usize) -> Vec<u8> {
        let array = |input: u32| &self.layout.arrays[self.inputs[input as usize] as usize];
        let word = |parameter: &Parameter| match *parameter {
            Parameter::Begin => items.start as u64,
            Parameter::End => items.end as u64,
            Parameter::Exits => self.arena + exit_area as u64,
            Parameter::LengthTable => self.arena + self.layout.length_table() as u64,
            Parameter::DataTable => self.arena + self.layout.data_table() as u64,
            Parameter::Input(input) => self.inputs[input as usize],
            Parameter::Length(input) => array(input).length as u64,
            Parameter::Data(input) => self.arena + array(input).offset as u64,
        };
        self.loaded.interface.parameters.iter().flat_map(|parameter| word(parameter).to_le_bytes()).collect()
    }

    fn drain(&mut self) -> Result<(), Error> {
        while !self.queued.is_empty() {
            self.finish_oldest()?;
        }
        Ok(())
    }

    fn finish_oldest(&mut self) -> Result<(), Error> {
        let Queued { mut lane, step, since, .. } = self.queued.pop_front().expect("a step is queued");
        let finished = self.finish(&step, &mut lane);
        self.idle.push(lane);
        if let Some((items, _)) = step.chunk {
            self.loaded.record(items.len(), since.elapsed());
        }
        finished
    }

    fn finish(&mut self, step: &Step, lane: &mut Lane) -> Result<(), Error> {
        lane.wait(self.current)?;
        lane.add_times(self.current, step.chunk.is_some(), &mut self.outcome.costs)?;
        if let (Some((items, area)), Some((Piece { what: Sink::Exits, .. }, staged))) =
            (&step.chunk, step.downloads.pieces.last())
        {
            let count = u32::from_le_bytes(*lane.staging()[*staged..].first_chunk().expect("a word was staged"));
            self.fetch_exits(lane, items, *area, count as usize)?;
        }
        self.host.merge(&self.layout, &step.downloads, lane.staging(), &self.outcome.exited)
    }

    /// Reads the records, and clears the count for the area's next chunk.
    fn fetch_exits(&mut self, lane: &mut Lane, items: &Items, area: usize, count: usize) -> Result<(), Error> {
        if count == 0 {
            return Ok(());
        }
        assert!(count <= items.len(), "{count} exits from {} items", items.len());
        let (interface, current) = (&self.loaded.interface, self.current);
        let word = |index: usize| self.arena + (area + index * WORD) as u64;
        // If a call fails, the copy may still be under way, so the records are freed only on success.
        let mut records = std::mem::ManuallyDrop::new(vec![0u64; count * interface.words_per_record]);
        let bytes = records.len() * WORD;
        lane.begin();
        // SAFETY: the records have that many bytes, and are not touched until the wait has succeeded.
        unsafe { lane.stream.download(current, records.as_mut_ptr().cast(), word(exits::RECORDS), bytes) }?;
        lane.stream.clear(current, word(exits::COUNT), WORD)?;
        lane.wait(current)?;
        let records = std::mem::ManuallyDrop::into_inner(records);

        let (known, exited) = (self.outcome.exited.len(), &mut self.outcome.exited);
        exited.extend(records.chunks(interface.words_per_record).map(|each| interface.read_record(each, self.inputs)));
        exited[known..].sort_unstable_by_key(|each| each.item);
        self.outcome.costs.bytes_to_host += bytes as u64;
        Ok(())
    }
}

impl Drop for Session<'_> {
    /// After a failure, work may still be queued. Memory that it might use is left to teardown.
    fn drop(&mut self) {
        let lanes = self.queued.drain(..).map(|queued| queued.lane).chain(self.idle.drain(..));
        if lanes.map(|lane| lane.give_back(self.current)).filter(|has_ended| !has_ended).count() > 0 {
            std::mem::forget(self.memory.take());
        }
    }
}
