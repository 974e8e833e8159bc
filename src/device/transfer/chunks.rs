//! Cuts a launch into chunks, and gives each the copies that it needs.

use std::sync::Arc;
use std::time::Instant;

use super::batch::{Piece, STAGING_BYTES};
use super::layout::{Layout, Sink, Source};
use super::merge::runs_that_ended;
use super::session::{CHANNELS, Session, in_order};
use super::{Deferred, Device, Loaded, Outcome, Request, device_copy, placed};
use crate::abi::Items;
use crate::abi::gpu::deopts;
use crate::device::{Error, grids::WORD, take_front};

/// A deopt area takes at most this many bytes, and one part in this many of the card's memory.
const MAX_DEOPT_BYTES: usize = 128 << 20;
const DEOPT_SHARE: usize = 64;

pub fn run<D: Device>(loaded: &Loaded<D>, device: &D, request: Request) -> Result<Outcome, Error> {
    let Request { inputs, arrays, kept, pending, max_deopts, deadline, deferred, window, is_timed } = request;
    let interface = &loaded.interface;
    let all = pending[0].start..pending[pending.len() - 1].end;

    let mut placed = placed::describe(interface, inputs, arrays.shapes());
    let mut costs = device_copy::prepare(device, arrays, kept, &placed, is_timed)?;
    let (mut device_copies, mut memory, mut first_row) = (Vec::new(), Vec::new(), None);
    for (handle, device_copy) in kept.iter_mut().filter_map(|kept| Some((kept.handle, kept.device_copy.as_mut()?))) {
        let (shape, transfer) = (arrays.shapes()[handle], placed[handle].move_to(device_copy.address));
        first_row = first_row.or((shape.is_read_as_row || shape.is_written_as_row).then_some(device_copies.len()));
        memory.push(device_copy.slab.clone());
        device_copies.push((device_copy, transfer));
    }
    let mut table_cache = first_row.map(|row| &mut device_copies[row].0.table_cache);
    if let Some(table_cache) = &mut table_cache {
        memory.push(table_cache.place_columns(device, arrays, &mut placed, &mut costs)?);
    }

    let has_deopts = interface.can_deoptimize();
    let record_bytes = if has_deopts { interface.words_per_record * WORD } else { 0 };
    let most_records = MAX_DEOPT_BYTES.min(device.properties().memory_bytes / DEOPT_SHARE).checked_div(record_bytes);
    let mut max_chunk = loaded.whole_blocks(loaded.longest_chunk().min(most_records.unwrap_or(usize::MAX)));
    max_chunk = max_chunk.min(window as usize);
    let is_one_chunk = pending.len() == 1
        && all.len() <= max_chunk.min(loaded.wave()).min(loaded.safe_chunk(all.start))
        && all.start / window == (all.end - 1) / window;
    let may_stream = !is_one_chunk && pending.len() == 1;
    let mut layout = Layout::new(interface, inputs, placed, &all, may_stream, table_cache.is_none());
    let bytes_per_item = layout.streamed_bytes_per_item();
    let short_chunk = items_in_a_step(loaded, bytes_per_item).filter(|&items| items < max_chunk.min(all.len()));
    let is_sample = short_chunk.is_some() && loaded.pace.take_sample();
    // Deferred stores fill their room a chunk at a time.
    if let Some(items) = short_chunk.filter(|_| deferred.is_some() || loaded.pace.gains_by_overlap(bytes_per_item)) {
        max_chunk = items;
    }

    // A chunk's deopts have been read by the time that its channel, and so its area, comes round again.
    let area_bytes = if has_deopts { deopts::RECORDS * WORD + max_chunk.min(all.len()) * record_bytes } else { 0 };
    let first_area = layout.end;
    let areas = (0..if is_one_chunk { 1 } else { CHANNELS }).map(|area| first_area + area * area_bytes);
    let mut uploads = layout.first_uploads(&all);
    let counts = areas.clone().filter(|_| has_deopts).map(|area| area + deopts::COUNT * WORD);
    uploads.extend(counts.map(|count| Piece { bytes: count..count + WORD, what: Source::Zeros }));

    let is_in_place = is_one_chunk && layout.suits_the_bus(interface);
    if !is_in_place {
        let workspace = Arc::new(device.allocate(layout.end + areas.len() * area_bytes)?);
        layout.workspace = workspace.address;
        memory.push(workspace);
    }
    let mut tables = layout.write_tables();
    if let Some(table_cache) = table_cache {
        let block = table_cache.block_with(device, arrays, std::mem::take(&mut tables), &mut costs)?;
        layout.tables_apart = Some(block.address);
        memory.push(block);
    }
    let mut session = Session::new(device, arrays, layout, tables, memory, is_timed || is_sample);
    (session.kernel, session.outcome.costs) = (Some((loaded, inputs)), costs);
    session.host.deferred = deferred;
    if is_in_place {
        session.work_in_place()?;
    }
    device_copies.iter_mut().for_each(|(device_copy, _)| device_copy.is_doubtful = true);
    let mut chunks = Vec::new();
    for area in areas.cycle() {
        // Another thread's launch may have changed the ramp, but the layout of one chunk serves no other.
        let safe = if is_one_chunk { max_chunk } else { loaded.safe_chunk(pending[0].start) };
        let most = max_chunk.min(safe).min(loaded.pace.waves_in_a_slice() * loaded.wave());
        let in_window = (window - pending[0].start % window) as usize;
        let items = take_front(pending, most.min(in_window)).expect("items are pending");
        loaded.compiled.ramp.iter().for_each(|ramp| ramp.begin(&items));
        chunks.push(items.clone());
        let is_last = pending.is_empty()
            || session.outcome.deoptimized.len() >= max_deopts
            || deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || session.host.deferred.as_ref().is_some_and(Deferred::is_half_full);
        let ends_window = !is_last && pending[0].start / window > items.start / window;
        queue_chunk(&mut session, items, has_deopts.then_some(area), std::mem::take(&mut uploads), is_last)?;
        if is_last {
            break;
        }
        if ends_window && has_deopts && session.has_any_deoptimized()? {
            session.queue_downloads(in_order(session.layout.marked_downloads().collect()))?;
            break;
        }
    }
    let outcome = session.end()?;
    if is_sample {
        loaded.pace.record_kernels(outcome.started, outcome.costs.kernel_time);
    }
    for (device_copy, transfer) in device_copies {
        device_copy.is_doubtful = false;
        if !transfer.exact_writes.is_empty() {
            let runs = chunks.iter().flat_map(|items| runs_that_ended(items, &outcome.deoptimized));
            runs.for_each(|items| device_copy.record(&transfer, &items));
        }
    }
    Ok(outcome)
}

/// To overlap other chunks, a chunk's copies must fit one step. The margin is for stencils and gaps.
fn items_in_a_step(loaded: &Loaded<impl Device>, bytes_per_item: usize) -> Option<usize> {
    let items = (STAGING_BYTES / 16 * 15).checked_div(bytes_per_item)?;
    Some((items / loaded.wave()).max(1) * loaded.wave())
}

fn queue_chunk(
    session: &mut Session<impl Device>,
    items: Items,
    deopt_area: Option<usize>,
    mut uploads: Vec<Piece<Source>>,
    is_last: bool,
) -> Result<(), Error> {
    session.layout.uploads(&items, &mut uploads);
    let clears = uploads.extract_if(.., |piece| piece.is_worth_clearing()).collect();
    let mut step = session.queue_uploads(uploads)?;

    let mut downloads: Vec<_> = session.layout.exact_downloads(&items).collect();
    if is_last {
        downloads.extend(session.layout.marked_downloads());
    }
    let mut downloads = in_order(downloads);
    step.downloads = step.downloads.fill(&mut downloads);
    if let Some(area) = deopt_area {
        step.downloads.add_word(area + deopts::COUNT * WORD, Sink::Deopts);
    }
    session.outcome.started += items.len() as u64;
    session.outcome.costs.chunks += 1;
    (step.clears, step.chunk) = (clears, Some((items, deopt_area.unwrap_or(0))));
    session.queue(step, !is_last || !downloads.is_empty())?;
    session.queue_downloads(downloads)
}
