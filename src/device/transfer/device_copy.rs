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
use super::{Address, Costs, Device, DeviceMemory, GpuId};
use crate::abi::Items;
use crate::abi::gpu::Transfer;
use crate::device::{Arrays, Error, Shape};

/// Arrays that arrive together share allocations of up to this size, since the rows of a grid may be many.
const SLAB_BYTES: usize = STAGING_BYTES;

type Fetch = fn(&dyn Arrays, &mut [&mut DeviceCopy]) -> Result<Costs, Error>;

/// The elements are followed by room for their dirty map.
pub struct DeviceCopy {
    pub gpu: GpuId,
    /// [`fetch`], for its kind of GPU.
    fetch: Fetch,
    pub(super) address: Address,
    pub(super) slab: Arc<DeviceMemory>,
    shape: Shape,
    /// The elements that have been uploaded or written. The others hold rubbish.
    present: RangeSet<usize>,
    /// With the dirty map, what the host lacks.
    stores: Stores,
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
    pub device_copy: &'a mut Option<DeviceCopy>,
}

impl DeviceCopy {
    /// If not, it is good only for [`fetch`].
    pub fn serves(&self, gpu: GpuId) -> bool {
        self.gpu == gpu && !self.is_doubtful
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

/// Makes the device copies that are missing. A slab ends in spare bytes, so that no copy is joined to one in the next
/// slab.
fn allocate<D: Device>(device: &D, shapes: &[Shape], kept: &mut [Kept]) -> Result<(), Error> {
    let room = |kept: &Kept| {
        let Shape { length, element_bytes, .. } = shapes[kept.handle];
        (length as usize * (element_bytes + 1)).next_multiple_of(LINE_BYTES)
    };
    let mut missing = kept.iter_mut().filter(|kept| kept.device_copy.is_none()).peekable();
    while let Some(first) = missing.next() {
        let (mut bytes, mut members) = (room(first), vec![(0, first)]);
        while let Some(next) = missing.next_if(|next| bytes + room(next) < SLAB_BYTES) {
            let offset = bytes;
            bytes += room(next);
            members.push((offset, next));
        }
        let slab = Arc::new(device.allocate(bytes + LINE_BYTES)?);
        for (offset, kept) in members {
            *kept.device_copy = Some(DeviceCopy {
                gpu: device.id(),
                fetch: fetch_from::<D>,
                address: slab.address + offset as u64,
                slab: slab.clone(),
                shape: shapes[kept.handle],
                present: RangeSet::new(),
                stores: Stores::default(),
                has_marks: false,
                is_doubtful: false,
                table_cache: TableCache::default(),
            });
        }
    }
    Ok(())
}

/// Gives each array a device copy that is fit for what a kernel does with it. `uses` is by handle.
pub(super) fn prepare(
    device: &impl Device,
    arrays: &dyn Arrays,
    kept: &mut [Kept],
    uses: &[Placed],
    is_timed: bool,
) -> Result<Costs, Error> {
    allocate(device, arrays.shapes(), kept)?;
    let (mut uploads, mut clears, mut changed) = (Vec::new(), Vec::new(), Vec::new());
    for (handle, device_copy) in kept.iter_mut().filter_map(|kept| Some((kept.handle, kept.device_copy.as_mut()?))) {
        let (used, placed, before) = (&uses[handle], device_copy.placed(true), uploads.len() + clears.len());
        let all = 0..placed.length;
        let missing = device_copy.present.gaps(&all).filter(|_| needs_elements(used));
        uploads.extend(missing.map(|gap| Piece { bytes: placed.bytes(gap), what: Source::Elements(handle) }));
        if used.transfer.has_marks && !device_copy.has_marks {
            clears.push(Piece { bytes: placed.dirty_map(), what: Source::Zeros });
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
    let mut session = Session::new(device, arrays, Layout::apart(placed), Vec::new(), slabs, is_timed);
    let mut last = session.queue_uploads(uploads)?;
    last.clears = clears;
    session.queue(last, false)?;
    let costs = session.end()?.costs;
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
    session.queue_downloads(in_order(downloads))?;
    let costs = session.end()?.costs;
    for device_copy in device_copies {
        (device_copy.stores, device_copy.has_marks) = (Stores::default(), false);
    }
    Ok(costs)
}
