//! Cuts a launch into chunks, and gives each the copies that it needs.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use super::batch::Piece;
use super::in_flight::MAX_UPLOAD_BYTES;
use super::layout::{Layout, Sink, Source};
use super::merge::runs_that_ended;
use super::placed::Placed;
use super::plan::{Plan, Planner};
use super::session::{Session, bytes_of, in_order};
use super::{Deferred, Device, DeviceMemory, Fit, Loaded, Outcome, Request, device_copy, placed};
use crate::abi::Items;
use crate::abi::gpu::deopts;
use crate::device::{Error, grids::WORD, take_front};

/// How a run gives the GPU its items.
enum Way<'p> {
    /// In chunks, for which it waits. The plan's layout has gone to the session.
    Chunks(Plan),
    /// In one grid that is left in flight, with its uploads and the place of its lambda.
    InFlight(Vec<Piece<Source>>, &'p Arc<str>),
}

/// When a run starts no more chunks.
struct Limits {
    max_deopts: usize,
    deadline: Option<Instant>,
    window: i32,
}

pub fn run<D: Device>(loaded: &Loaded<D>, device: &D, request: Request) -> Result<Outcome, Error> {
    let Request { inputs, arrays, kept, pending, max_deopts, deadline, deferred, window, is_timed, place } = request;
    let interface = &loaded.interface;
    let all = pending[0].start..pending[pending.len() - 1].end;

    let mut placed = placed::describe(interface, inputs, arrays.shapes());
    let mut costs = device_copy::prepare(device, arrays, kept, &placed, is_timed)?;
    let (mut device_copies, mut memory, mut first_row) = (Vec::with_capacity(kept.len()), Vec::new(), None);
    for kept in kept.iter_mut() {
        let device_copy = kept.device_copy.as_mut().expect("it has been prepared");
        let (shape, transfer) = (arrays.shapes()[kept.handle], placed[kept.handle].move_to(device_copy.address));
        kept.aliases.iter().for_each(|&alias| _ = placed[alias].move_to(device_copy.address));
        first_row = first_row.or((shape.is_read_as_row || shape.is_written_as_row).then_some(device_copies.len()));
        if !memory.last().is_some_and(|last| Arc::ptr_eq(last, &device_copy.slab)) {
            memory.push(device_copy.slab.clone());
        }
        device_copies.push((device_copy, transfer));
    }
    let is_resident = !device_copies.is_empty();
    let mut table_cache = first_row.map(|row| &mut device_copies[row].0.table_cache);
    if let Some(table_cache) = &mut table_cache {
        memory.push(table_cache.place_columns(device, arrays, &mut placed, &mut costs)?);
    }

    let (is_unbroken, holds_tables) = (pending.len() == 1, table_cache.is_none());
    let planner =
        Planner { loaded, device, inputs, window, is_unbroken, defers_stores: deferred.is_some(), holds_tables };
    let gives_nothing_back = !interface.can_deoptimize() && !placed.iter().any(Placed::is_written);
    // A kernel that writes no scratch array needs no windows. Under a watchdog, each chunk's time decides the next.
    let is_one_grid = is_unbroken && loaded.compiled.ramp.is_none();
    let place = place.filter(|_| is_resident && gives_nothing_back && is_one_grid && !is_timed);
    let (mut layout, way) = lay_out(&planner, placed, &all, place, &mut memory)?;

    let mut tables = layout.write_tables();
    if let Some(table_cache) = table_cache {
        let block = table_cache.block_with(device, arrays, std::mem::take(&mut tables), &mut costs)?;
        layout.tables_apart = Some(block.address);
        memory.push(block);
    }
    let is_sample = matches!(&way, Way::Chunks(plan) if plan.needs_samples) && loaded.pace.take_sample();
    let mut session = Session::new(device, arrays, layout, tables, memory, is_timed || is_sample);
    (session.kernel, session.outcome.costs) = (Some((loaded, inputs)), costs);
    session.host.deferred = deferred;
    device_copies.iter_mut().for_each(|(device_copy, _)| device_copy.is_doubtful = true);
    let (outcome, chunks) = match way {
        Way::InFlight(uploads, place) => {
            let outcome = session.launch_without_waiting(uploads, &all, place)?;
            (outcome, std::mem::take(pending))
        }
        Way::Chunks(plan) => {
            session.follows_in_flight = is_resident;
            let chunks = queue_chunks(loaded, &mut session, &plan, pending, Limits { max_deopts, deadline, window })?;
            (session.end()?, chunks)
        }
    };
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

/// Adds the workspace to `memory`. There is none if the kernel needs none, or is to work in a staging buffer.
///
/// With a place, the launch is left in flight, unless its inputs must stream through the GPU.
fn lay_out<'p, D: Device>(
    planner: &Planner<D>,
    mut placed: Vec<Placed>,
    items: &Items,
    place: Option<&'p Arc<str>>,
    memory: &mut Vec<Arc<DeviceMemory>>,
) -> Result<(Layout, Way<'p>), Error> {
    let Planner { loaded: Loaded { interface, .. }, device, inputs, holds_tables, .. } = *planner;
    let mut give = |layout: &mut Layout, workspace: Arc<DeviceMemory>| {
        layout.workspace = workspace.address;
        memory.push(workspace);
    };
    if let Some(place) = place {
        let mut layout = Layout::new(interface, inputs, placed, items, false, holds_tables);
        let uploads = layout.first_uploads(items);
        let workspace = match bytes_of(&uploads) {
            _ if layout.end == 0 => return Ok((layout, Way::InFlight(uploads, place))),
            ..=MAX_UPLOAD_BYTES => device.in_flight().workspace(device, layout.end),
            _ => device.in_flight().allocate(device, layout.end, Fit::Loose).map(Arc::new),
        };
        match workspace {
            Err(cause) if D::is_full(&cause) => placed = layout.arrays,
            workspace => {
                give(&mut layout, workspace?);
                return Ok((layout, Way::InFlight(uploads, place)));
            }
        }
    }
    let mut plan = planner.plan(placed, items.clone());
    if !(plan.is_one_chunk && plan.layout.suits_the_bus(interface)) {
        let workspace;
        (plan, workspace) = planner.allocate(plan)?;
        give(&mut plan.layout, Arc::new(workspace));
    }
    Ok((std::mem::take(&mut plan.layout), Way::Chunks(plan)))
}

/// Returns the chunks, which it has taken off the list.
fn queue_chunks<D: Device>(
    loaded: &Loaded<D>,
    session: &mut Session<D>,
    plan: &Plan,
    pending: &mut VecDeque<Items>,
    Limits { max_deopts, deadline, window }: Limits,
) -> Result<VecDeque<Items>, Error> {
    if session.layout.workspace == 0 {
        session.work_in_place()?;
    }
    let (has_deopts, mut uploads) = (loaded.interface.can_deoptimize(), session.layout.first_uploads(&plan.items));
    let counts = plan.areas().filter(|_| has_deopts).map(|area| area + deopts::COUNT * WORD);
    uploads.extend(counts.map(|count| Piece { bytes: count..count + WORD, what: Source::Zeros }));
    let mut chunks = VecDeque::new();
    for area in plan.areas().cycle() {
        let first = pending[0].start;
        // Another thread's launch may have changed the ramp, but the layout of one chunk serves no other.
        let safe = if plan.is_one_chunk { plan.max_chunk } else { loaded.safe_chunk(first) };
        let most = plan.max_chunk.min(safe).min(loaded.pace.waves_in_a_slice() * loaded.wave());
        let in_reach = (window - first % window).min(plan.items.end - first) as usize;
        let items = take_front(pending, most.min(in_reach)).expect("items are pending");
        loaded.compiled.ramp.iter().for_each(|ramp| ramp.begin(&items));
        chunks.push_back(items.clone());
        let is_last = pending.front().is_none_or(|next| next.start >= plan.items.end)
            || session.outcome.deoptimized.len() >= max_deopts
            || deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || session.host.deferred.as_ref().is_some_and(Deferred::is_half_full);
        let ends_window = !is_last && pending[0].start / window > items.start / window;
        queue_chunk(session, items, has_deopts.then_some(area), std::mem::take(&mut uploads), is_last)?;
        if is_last {
            break;
        }
        if ends_window && has_deopts && session.has_any_deoptimized()? {
            session.queue_downloads(in_order(session.layout.marked_downloads().collect()))?;
            break;
        }
    }
    Ok(chunks)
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
