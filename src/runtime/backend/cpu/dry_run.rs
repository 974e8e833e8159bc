//! Bounds a trial that has only a few items. One that has begun cannot be left to the JVM, and here the first to begin
//! are much of the launch, so a slow kernel would run far past the deadline.
//!
//! A variant must therefore first run those items on copies of what they write, where it can be stopped at any time.
//! If the copies would be too large, its items must be known to be short.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::{OnCpu, variants};
use crate::abi::Items;
use crate::abi::cpu::Decline;
use crate::abi::heap::InPlace;
use crate::device::{Scratch, Slice};
use crate::pipeline::Error;
use crate::runtime::backend::runner::Stop;
use crate::runtime::backend::work::{Untried, loops_end, most_instructions};
use crate::runtime::code::Code;
use crate::runtime::host;
use crate::runtime::marshal::Marshalled;

/// With this many items for each core, one group of lanes is about a hundredth of the launch.
const MANY: usize = 2048;
/// Objects that are written in place have no copies. With this many items for each core, all of whose loops count, the
/// first to begin are still a small part of the launch.
const ENOUGH_ROWS: usize = 64;
/// The copies may take about as long to make as the trial may run, within these sizes.
const BYTES_PER_NANO: usize = 4;
const COPY_BYTES: [usize; 2] = [16 << 20, 256 << 20];

impl OnCpu {
    /// Refuses the pending items if their first slice might outlast the deadline by far.
    pub(super) fn vet<'e>(
        &mut self,
        code: &Code,
        marshalled: &Marshalled<'e>,
        pending: &VecDeque<Items>,
        deadline: Instant,
    ) -> Result<(), Stop<'e>> {
        let threads = self.cores.min(host::cores());
        let per_core = pending.iter().map(Items::len).sum::<usize>() / threads;
        let note_untried = |is_untried| code.slot::<Untried>().set(marshalled.item_count(), is_untried);
        note_untried(false);
        if per_core >= MANY {
            return Ok(());
        }
        let time = deadline.saturating_duration_since(Instant::now());
        let most_bytes = (time.as_nanos() as usize * BYTES_PER_NANO).clamp(COPY_BYTES[0], COPY_BYTES[1]);
        let most = most_instructions(code, &marshalled.inputs, &Vec::from_iter(marshalled.shapes()));
        let writes_heap = code.analyzed.schema.in_place.as_ref().is_some_and(InPlace::stores_primitives);
        let are_counted = loops_end(code, &marshalled.inputs);
        let is_short = u128::from(most.map_err(Stop::Refused)?) <= time.as_nanos()
            || writes_heap && per_core >= ENOUGH_ROWS && are_counted;
        let (cores, mut is_cramped) = (self.cores, false);
        let ran = self.with_slice(code, marshalled, (&mut pending.clone(), usize::MAX), |loaded, room, slice| {
            // A nest whose loops all count does what the JVM would, in lanes, and so cannot be far slower.
            if loaded.is_vetted.load(Relaxed) || loaded.executable.is_nest() && are_counted {
                return true;
            }
            let Some(scratch) = (!writes_heap).then(|| Scratch::of(&slice, most_bytes)).flatten() else {
                note_untried(!is_short);
                return is_short;
            };
            let (end, Slice { inputs, pending, duration, max_deopts, pause, .. }) = (Instant::now() + time, slice);
            let pause = &mut |pointers: &[usize]| if Instant::now() < end { pause(pointers) } else { None };
            let slice = Slice { inputs, buffers: &scratch.buffers, pending, duration, max_deopts, pause, eden: None };
            let declined = loaded.best().run_on(cores, room, slice).map_or(Some(Decline::Abandoned), |it| it.declined);
            let is_quick = declined != Some(Decline::Abandoned) && Instant::now() < end;
            loaded.is_vetted.store(is_quick && declined.is_none(), Relaxed);
            is_cramped = declined == Some(Decline::Cramped);
            is_quick
        })?;
        if is_cramped {
            return self.vet(code, marshalled, pending, deadline);
        }
        let Some((is_quick, spent)) = ran else { return Ok(()) };
        if is_quick {
            self.overrun = Some(Instant::now() + 2 * time);
            return Ok(());
        }
        // It has lost this turn, and has earned variants that may do better.
        variants(code).tuner.record(code, &mut self.turn, 1, spent, true);
        Err(Stop::Refused(Error::Overdue))
    }
}
