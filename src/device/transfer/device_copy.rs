//! An array's copy that stays on a card between launches, and what is known of how the two differ.
//!
//! Marks pile up in a dirty map on the card and exact writes are noted here, so a launch costs the same whatever the
//! array's size.

use std::sync::Arc;

use rangemap::RangeSet;

use super::batch::{Piece, STAGING_BYTES};
use super::layout::{LINE_BYTES, Layout, Sink, Source};
use super::placed::Placed;
use super::session::{Session, in_order};
use super::stores::Stores;
use super::table_cache::TableCache;
use super::{Address, Costs, Device, DeviceMemory, Fit, GpuId, Queue};
use crate::abi::Items;
use crate::abi::gpu::Transfer;
use crate::device::{Arrays, Error, Shape};

/// Arrays that arrive together share allocations of up to this size, since the rows of a grid may be many.
const SLAB_BYTES: usize = STAGING_BYTES;

type Fetch = fn(&dyn Arrays, &mut [&mut DeviceCopy]) -> Result<Costs, Error>;

pub struct DeviceCopy {
    pub gpu: GpuId,
    /// [`fetch`], for its kind of GPU.
    fetch: Fetch,
    wait: fn(usize) -> Result<(), Error>,
    pub(super) address: Address,
    pub(super) slab: Arc<DeviceMemory>,
    shape: Shape,
    /// The elements that have been uploaded or written. The others hold rubbish.
    present: RangeSet<usize>,
    /// With the dirty map, what the host lacks.
    stores: Stores,
    /// Whether the elements are followed by room for their dirty map. They are from the first launch that needs one.
    has_room_for_marks: bool,
    /// Whether the dirty map is in use, so that each mark stands for a store that the host lacks. Else it is rubbish.
    has_marks: bool,
    /// A launch failed, so the card may hold stores of which there is no record.
    pub(super) is_doubtful: bool,
    /// Of the launches in which this is the first resident row.
    pub(super) table_cache: TableCache,
}

/// One of a launch's arrays that is to stay on the card. The launch makes the device copy if there is none.
pub struct Kept<'a> {
    pub handle: usize,
    /// Other handles that start with the same bytes. If there are any, the kernel only reads them all.
    pub aliases: &'a [usize],
    /// Whether launches write each element before they read it, so that a new device copy needs no upload.
    pub is_blank: bool,
    pub device_copy: &'a mut Option<DeviceCopy>,
}

impl DeviceCopy {
    /// Whether it can stand for memory that starts where its own does. If not, it is good only for [`fetch`].
    pub fn serves(&self, gpu: GpuId, shape: Shape, is_written: bool) -> bool {
        let is_whole = || self.present.gaps(&(0..self.shape.length as usize)).next().is_none();
        let suits =
            self.shape.has_elements_of(shape) || !is_written && shape.bytes() <= self.shape.bytes() && is_whole();
        self.gpu == gpu && !self.is_doubtful && suits
    }

    /// Drops its contents. It keeps its memory, which launches in flight would keep from being reused.
    pub fn emptied(self) -> Option<DeviceCopy> {
        let (present, stores, has_marks) = Default::default();
        (!self.is_doubtful).then(|| DeviceCopy { present, stores, has_marks, ..self })
    }

    /// Waits for all the work that is in flight on its GPU.
    pub fn wait(&self) -> Result<(), Error> {
        (self.wait)(self.gpu.1)
    }

    pub fn is_ahead_of_host(&self) -> bool {
        self.has_marks || !self.stores.is_empty()
    }

    /// Takes note of items that ran to their end.
    pub(super) fn record(&mut self, transfer: &Transfer, items: &Items) {
        for &stride in &transfer.exact_writes {
            self.stores.insert(stride, items);
            let (low, high) = stride.span(items);
            self.present.insert(low as usize..high as usize + 1);
        }
    }

    fn placed(&self, has_marks: bool) -> Placed {
        Placed::apart(self.address, self.shape, has_marks)
    }
}

/// Whether the card must have every element first. Only a solid run of stores can do without.
fn needs_elements(array: &Placed) -> bool {
    let Transfer { exact_writes, has_marks, .. } = &array.transfer;
    array.is_read() || *has_marks || exact_writes.iter().any(|stride| stride.step.unsigned_abs() > 1)
}

/// Makes the device copies that are missing, and moves those that lack room for a dirty map that is now needed. A slab
/// ends in spare bytes, so that no copy is joined to one in the next slab.
fn allocate<D: Device>(device: &D, shapes: &[Shape], kept: &mut [Kept], uses: &[Placed]) -> Result<(), Error> {
    let needs_marks = |kept: &Kept| uses[kept.handle].transfer.has_marks;
    let room = |kept: &Kept| {
        let shape = shapes[kept.handle];
        (shape.bytes() + shape.length as usize * usize::from(needs_marks(kept))).next_multiple_of(LINE_BYTES)
    };
    let lacks_room =
        |kept: &&mut Kept| kept.device_copy.as_ref().is_none_or(|it| needs_marks(kept) && !it.has_room_for_marks);
    let mut missing = kept.iter_mut().filter(lacks_room).peekable();
    while let Some(first) = missing.next() {
        let (mut bytes, mut members) = (room(first), vec![(0, first)]);
        while let Some(next) = missing.next_if(|next| bytes + room(next) < SLAB_BYTES) {
            let offset = bytes;
            bytes += room(next);
            members.push((offset, next));
        }
        let slab = Arc::new(device.in_flight().allocate(device, bytes + LINE_BYTES, Fit::Tight)?);
        let old =
            Vec::from_iter(members.iter().filter_map(|(offset, kept)| Some((*offset, kept.device_copy.as_ref()?))));
        move_into(device, &slab, &old)?;
        for (offset, kept) in members {
            let (shape, address, has_room_for_marks) =
                (shapes[kept.handle], slab.address + offset as u64, needs_marks(kept));
            let old = kept.device_copy.take().map(|old| (old.present, old.stores));
            let blank = RangeSet::from_iter(kept.is_blank.then_some(0..shape.length as usize));
            let (present, stores) = old.unwrap_or((blank, Stores::default()));
            *kept.device_copy = Some(DeviceCopy {
                gpu: device.id(),
                fetch: fetch_from::<D>,
                wait: wait_for::<D>,
                address,
                slab: slab.clone(),
                shape,
                present,
                stores,
                has_room_for_marks,
                has_marks: false,
                is_doubtful: false,
                table_cache: TableCache::default(),
            });
        }
    }
    Ok(())
}

/// Copies the elements of each to its offset in the slab.
fn move_into<D: Device>(device: &D, slab: &Arc<DeviceMemory>, moved: &[(usize, &DeviceCopy)]) -> Result<(), Error> {
    if moved.is_empty() {
        return Ok(());
    }
    let memory = moved.iter().map(|(_, old)| old.slab.clone()).chain([slab.clone()]).collect();
    let mut in_flight = device.in_flight().lock();
    let (queue, _) = in_flight.begin(device, memory, 0)?;
    moved
        .iter()
        .try_for_each(|(offset, old)| queue.copy(device, slab.address + *offset as u64, old.address, old.shape.bytes()))
}

fn wait_for<D: Device>(ordinal: usize) -> Result<(), Error> {
    if D::is_idle(ordinal) {
        return Ok(());
    }
    let device = &D::enter(ordinal)?;
    device.in_flight().wait(device).map(drop)
}

/// Gives each array a device copy that is fit for what a kernel does with it. `uses` is by handle.
pub(super) fn prepare(
    device: &impl Device,
    arrays: &dyn Arrays,
    kept: &mut [Kept],
    uses: &[Placed],
    is_timed: bool,
) -> Result<Costs, Error> {
    allocate(device, arrays.shapes(), kept, uses)?;
    let (mut uploads, mut clears, mut changed) = (Vec::new(), Vec::new(), Vec::new());
    for kept in kept {
        let (handle, device_copy) = (kept.handle, kept.device_copy.as_mut().expect("it has been allocated"));
        let (used, before) = (&uses[handle], uploads.len() + clears.len());
        if needs_elements(used) || !kept.aliases.is_empty() {
            let piece = |gap| Piece { bytes: device_copy.placed(false).bytes(gap), what: Source::Elements(handle) };
            uploads.extend(device_copy.present.gaps(&(0..device_copy.shape.length as usize)).map(piece));
        }
        if used.transfer.has_marks && !device_copy.has_marks {
            clears.push(Piece { bytes: device_copy.placed(true).dirty_map(), what: Source::Zeros });
        }
        if uploads.len() + clears.len() > before {
            changed.push((handle, device_copy));
        }
    }
    if changed.is_empty() {
        return Ok(Costs::default());
    }

    let mut placed = Vec::from_iter(uses.iter().map(|_| Placed::default()));
    changed.iter().for_each(|(handle, device_copy)| placed[*handle] = device_copy.placed(false));
    let slabs = changed.iter().map(|(_, device_copy)| device_copy.slab.clone()).collect();
    let session = Session::new(device, arrays, Layout::apart(placed), Vec::new(), slabs, is_timed);
    let costs = session.upload(uploads, clears)?;
    for (handle, device_copy) in changed {
        device_copy.present.insert(0..device_copy.shape.length as usize);
        device_copy.has_marks |= uses[handle].transfer.has_marks;
    }
    Ok(costs)
}

/// Writes to the host's arrays what launches have stored, and nothing else. After a failure it may be tried again.
///
/// The device copies are by handle, and all on one GPU.
pub fn fetch(arrays: &dyn Arrays, device_copies: &mut [&mut DeviceCopy]) -> Result<Costs, Error> {
    (device_copies[0].fetch)(arrays, device_copies)
}

fn fetch_from<D: Device>(arrays: &dyn Arrays, device_copies: &mut [&mut DeviceCopy]) -> Result<Costs, Error> {
    let device = &D::enter(device_copies[0].gpu.1)?;
    let (mut placed, mut downloads) = (Vec::new(), Vec::new());
    for (handle, device_copy) in device_copies.iter().enumerate() {
        let mut array = device_copy.placed(device_copy.has_marks);
        if array.dirty_map().is_empty() {
            let piece = |span| Piece { bytes: array.bytes(span), what: Sink::Stored(handle) };
            downloads.extend(device_copy.stores.spans().into_iter().map(piece));
        }
        array.stores = device_copy.stores.clone();
        placed.push(array);
    }
    let layout = Layout::apart(placed);
    downloads.extend(layout.marked_downloads());
    let slabs = device_copies.iter().map(|device_copy| device_copy.slab.clone()).collect();
    let mut session = Session::new(device, arrays, layout, Vec::new(), slabs, false);
    session.follows_in_flight = true;
    let ended = session.queue_downloads(in_order(downloads)).and_then(|()| session.end());
    let costs = ended.map_err(|cause| device.in_flight().blame(cause))?.costs;
    for device_copy in device_copies {
        (device_copy.stores, device_copy.has_marks) = (Stores::default(), false);
    }
    Ok(costs)
}
