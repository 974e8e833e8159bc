//! The layout and the size of chunks for a run, and a smaller run for a GPU that has no room for that.

use super::batch::STAGING_BYTES;
use super::layout::Layout;
use super::placed::Placed;
use super::session::CHANNELS;
use super::{Device, DeviceMemory, Fit, Loaded};
use crate::abi::Items;
use crate::abi::gpu::deopts;
use crate::device::{Error, grids::WORD};

/// A deopt area takes at most this many bytes, and one part in this many of the card's memory.
const MAX_DEOPT_BYTES: usize = 128 << 20;
const DEOPT_SHARE: usize = 64;

/// What is the same for all the plans of one run.
pub struct Planner<'a, D: Device> {
    pub loaded: &'a Loaded<D>,
    pub device: &'a D,
    pub inputs: &'a [u64],
    pub window: i32,
    /// Whether the pending items are one range.
    pub is_unbroken: bool,
    pub defers_stores: bool,
    /// See [`Layout::new`].
    pub holds_tables: bool,
}

pub struct Plan {
    pub layout: Layout,
    /// It covers the pending items that are to run.
    pub items: Items,
    pub max_chunk: usize,
    pub is_one_chunk: bool,
    /// Whether the kernel's time decides the size of its chunks.
    pub needs_samples: bool,
    first_area: usize,
    area_bytes: usize,
}

impl Plan {
    /// The offsets of the deopt areas. A chunk's deopts have been read by the time that its channel, and so its area,
    /// comes round again.
    pub fn areas(&self) -> impl ExactSizeIterator<Item = usize> + Clone + use<> {
        let (first, bytes) = (self.first_area, self.area_bytes);
        (0..if self.is_one_chunk { 1 } else { CHANNELS }).map(move |area| first + area * bytes)
    }

    fn workspace_bytes(&self) -> usize {
        self.first_area + self.areas().len() * self.area_bytes
    }
}

impl<D: Device> Planner<'_, D> {
    pub fn plan(&self, placed: Vec<Placed>, items: Items) -> Plan {
        let Planner { loaded, window, .. } = *self;
        let has_deopts = loaded.interface.can_deoptimize();
        let record_bytes = if has_deopts { loaded.interface.words_per_record * WORD } else { 0 };
        let deopt_bytes = MAX_DEOPT_BYTES.min(self.device.properties().memory_bytes / DEOPT_SHARE);
        let most_records = deopt_bytes.checked_div(record_bytes).unwrap_or(usize::MAX);
        let mut max_chunk = loaded.whole_blocks(loaded.longest_chunk().min(most_records)).min(window as usize);
        let is_one_chunk = self.is_unbroken
            && items.len() <= max_chunk.min(loaded.wave()).min(loaded.safe_chunk(items.start))
            && items.start / window == (items.end - 1) / window;
        let may_stream = !is_one_chunk && self.is_unbroken;
        let layout = Layout::new(&loaded.interface, self.inputs, placed, &items, may_stream, self.holds_tables);
        let bytes_per_item = layout.streamed_bytes_per_item();
        let short_chunk = self.items_in_a_step(bytes_per_item).filter(|&short| short < max_chunk.min(items.len()));
        // Deferred stores fill their room a chunk at a time.
        if let Some(short) = short_chunk.filter(|_| self.defers_stores || loaded.pace.gains_by_overlap(bytes_per_item))
        {
            max_chunk = short;
        }
        let area_bytes =
            if has_deopts { deopts::RECORDS * WORD + max_chunk.min(items.len()) * record_bytes } else { 0 };
        let (first_area, needs_samples) = (layout.end, short_chunk.is_some());
        Plan { layout, items, max_chunk, is_one_chunk, needs_samples, first_area, area_bytes }
    }

    /// Finds a workspace for the plan, or else for one that has only the first items, and of each strided array only
    /// the part that those touch.
    pub fn allocate(&self, mut plan: Plan) -> Result<(Plan, DeviceMemory), Error> {
        let attempt = |plan: &Plan| self.device.in_flight().allocate(self.device, plan.workspace_bytes(), Fit::Loose);
        loop {
            match attempt(&plan) {
                Err(cause) if D::is_full(&cause) => plan = self.shrink(plan).ok_or(cause)?,
                outcome => return outcome.map(|workspace| (plan, workspace)),
            }
        }
    }

    /// A plan that needs much less room, or failing that the least. None runs under a wave of items.
    fn shrink(&self, mut plan: Plan) -> Option<Plan> {
        // A nest's threads that have no work read element 0.
        if self.loaded.interface.geometry.is_some() {
            return None;
        }
        let (refused, mut items) = (plan.workspace_bytes(), plan.items.clone());
        loop {
            plan.layout.arrays.iter_mut().for_each(|array| array.crop(&items));
            plan = self.plan(plan.layout.arrays, items.clone());
            let half = (items.len() / 2).next_multiple_of(self.loaded.wave()).max(self.loaded.wave());
            if plan.workspace_bytes() <= refused / 4 * 3 || half >= items.len() {
                return (plan.workspace_bytes() < refused).then_some(plan);
            }
            items.end = items.start + half as i32;
        }
    }

    /// To overlap other chunks, a chunk's copies must fit one step. The margin is for stencils and gaps.
    fn items_in_a_step(&self, bytes_per_item: usize) -> Option<usize> {
        let (items, wave) = ((STAGING_BYTES / 16 * 15).checked_div(bytes_per_item)?, self.loaded.wave());
        Some((items / wave).max(1) * wave)
    }
}
