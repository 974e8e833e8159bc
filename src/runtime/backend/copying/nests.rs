//! Decides whether a launch on a GPU runs as a nest.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::abi::Items;
use crate::device::Shape;
use crate::pipeline::{Error, GpuNests};
use crate::runtime::code::Code;
use crate::runtime::marshal::Marshalled;
use crate::target::gpu::nest::{Arguments, Choice};

/// The inspector takes longer than a launch takes to queue, so its answers for so many launches are kept.
const REMEMBERED: usize = 32;

/// All that the inspector knew of a launch for which it read no column.
struct Inspected {
    inputs: Vec<u64>,
    lengths: Vec<i32>,
    items: Items,
    choice: Option<Choice>,
}

#[derive(Default)]
pub struct Nests {
    nests: OnceLock<Result<Option<GpuNests>, Error>>,
    /// The latest first.
    inspected: Mutex<VecDeque<Inspected>>,
}

impl Nests {
    pub fn choose(
        &self,
        code: &Code,
        marshalled: &Marshalled,
        shapes: &[Shape],
        items: &Items,
    ) -> Result<Option<(&GpuNests, Choice)>, Error> {
        let Some(nests) = self.nests.get_or_init(|| code.generate(GpuNests::of)).as_ref().map_err(Clone::clone)? else {
            return Ok(None);
        };
        let (inputs, lengths) = (&marshalled.inputs, Vec::from_iter(shapes.iter().map(|shape| shape.length)));
        let is_same = |it: &&Inspected| (&it.items, &it.inputs, &it.lengths) == (items, inputs, &lengths);
        if let Some(inspected) = self.inspected.lock().iter().find(is_same) {
            return Ok(inspected.choice.clone().map(|choice| (nests, choice)));
        }
        let has_read = Cell::new(false);
        let column = &|handle: usize| {
            has_read.set(true);
            marshalled.object(None, handle as u64).ok()??.ints().ok()
        };
        let choice = nests.choose(&Arguments { inputs, lengths: &lengths, column, items: items.clone() });
        if let Some(Choice { schedule, .. }) = &choice {
            log::debug!("{} items of {} run in {}", items.len(), code.name, schedule.way);
        }
        if !has_read.get() {
            let mut inspected = self.inspected.lock();
            inspected.truncate(REMEMBERED - 1);
            inspected.push_front(Inspected {
                inputs: inputs.clone(),
                lengths,
                items: items.clone(),
                choice: choice.clone(),
            });
        }
        Ok(choice.map(|choice| (nests, choice)))
    }
}
