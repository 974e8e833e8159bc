//! What one worker does with its items' shares when a call of the kernel has returned.

use std::ops::DerefMut;

use super::materialization::{Materializer, Store};
use super::{Nursery, Target};
use crate::abi::cpu::Records;
use crate::abi::nursery::{HEADER_WORDS, Survivors, entry};
use crate::abi::{DeoptRecord, Items};
use crate::device::eden::Eden;

pub struct Evacuator<'a> {
    records: &'a Records,
    materializer: Option<Materializer<'a>>,
    /// The items whose logs and objects are left to Java.
    left: Vec<i32>,
}

impl<'a> Evacuator<'a> {
    pub fn new(records: &'a Records, eden: Option<&'a Eden>) -> Self {
        Evacuator { records, materializer: eden.map(Materializer::new), left: Vec::new() }
    }

    /// Gives the heap what it can. What else must outlast the call goes to the survivors, which are asked for only
    /// then. The references in the records become those of the survivors.
    ///
    /// Returns whether there is room for another such call. If so, the shares are ready for it.
    pub fn evacuate<S: DerefMut<Target = Survivors>>(
        &mut self,
        nursery: &Nursery,
        ran: Items,
        deoptimized: &mut [DeoptRecord],
        survivors: impl FnOnce() -> S,
    ) -> bool {
        let mut are_clear = deoptimized.is_empty();
        if nursery.geometry.logs {
            // Records are in the order of their items.
            let firsts = [ran.start].into_iter().chain(deoptimized.iter().map(|record| record.item + 1));
            let ends = deoptimized.iter().map(|record| record.item).chain([ran.end]);
            firsts.zip(ends).for_each(|(first, end)| are_clear &= self.publish(nursery, first..end));
        }
        let mut has_room = !self.materializer.as_mut().is_some_and(Materializer::is_short_of_room);
        let has_deferred = self.materializer.as_mut().is_some_and(|it| !it.deferred().is_empty());
        if has_deferred || !deoptimized.is_empty() || !self.left.is_empty() {
            let survivors = &mut *survivors();
            self.leave_to_java(nursery, deoptimized, survivors);
            has_room &= !nursery.geometry.is_full(survivors);
        }
        if has_room && !are_clear {
            nursery.clear();
        }
        has_room
    }

    fn leave_to_java(&mut self, nursery: &Nursery, deoptimized: &mut [DeoptRecord], survivors: &mut Survivors) {
        self.materializer.iter_mut().for_each(|it| defer(nursery, it.deferred(), survivors));
        self.left.drain(..).for_each(|item| _ = copy(nursery, item, survivors));
        for record in deoptimized {
            let references = record.site.map_or(&[][..], |site| &self.records.references[site]);
            let is_needed = !references.is_empty() || nursery.geometry.logs;
            let origin = if is_needed { copy(nursery, record.item, survivors) } else { 0 };
            for &position in references {
                let target = nursery.target_of(record.state[position]);
                record.state[position] = translate(target, origin, &mut survivors.roots).into();
            }
        }
    }

    /// As [`Materializer::publish`].
    fn publish(&mut self, nursery: &Nursery, ended: Items) -> bool {
        match &mut self.materializer {
            Some(materializer) => materializer.publish(nursery, ended, &mut self.left),
            None => {
                self.left.extend(ended.filter(|&item| nursery.has_log(item)));
                false
            }
        }
    }
}

/// Stores into one array share a root for it.
fn defer(nursery: &Nursery, stores: &mut Vec<Store>, Survivors { stores: all, roots, .. }: &mut Survivors) {
    let mut latest = (0, 0);
    for store in stores.drain(..) {
        let [holder, value] = store.references();
        if holder != latest.0 {
            latest = (holder, translate(nursery.target_of(holder), 0, roots));
        }
        all.push([latest.1, store.key as u32, translate(nursery.target_of(value), 0, roots)]);
    }
}

/// Copies an item's share, but for its first word. Returns what to add to a position in the nursery to get its place
/// among the survivors.
fn copy(nursery: &Nursery, item: i32, survivors: &mut Survivors) -> isize {
    if nursery.geometry.shares == 0 {
        return 0;
    }
    let Survivors { words, shadows, stores, roots } = survivors;
    let used = nursery.used_by(item);
    let origin = words.len() as isize - used.start as isize;
    words.extend(used.clone().map(|position| nursery.word(position)));
    shadows.extend(used.map(|position| translate(nursery.target(position), origin, roots)));
    let (earlier, shadow) = (stores.len(), |at: usize, part| shadows[at.wrapping_add_signed(origin + part as isize)]);
    let key = |at: usize| (nursery.word(at) >> (32 * entry::KEY)) as u32;
    stores.extend(nursery.log(item).map(|at| [shadow(at, entry::HOLDER), key(at), shadow(at, entry::VALUE)]));
    stores[earlier..].reverse();
    origin
}

/// A shadow that is no field of an object may give any number.
#[inline]
fn translate(target: Target, origin: isize, roots: &mut Vec<usize>) -> u32 {
    match target {
        Target::Null => 0,
        Target::New(position) => (2 * (origin + position as isize - HEADER_WORDS as isize) + 1) as u32,
        Target::Old(reference) => {
            roots.push(reference);
            2 * roots.len() as u32
        }
    }
}
