//! Bounds a trial that has only a few items. One that has begun cannot be left to the JVM, and here the first to begin
//! are much of the launch, so a slow kernel would run far past the deadline.
//!
//! A variant must therefore first run those items on copies of what they write, where it can be stopped at any time.
//! If the copies would be too large, its items must be known to be short.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::arguments::Arguments;
use super::{OnCpu, variants};
use crate::abi::Items;
use crate::abi::cpu::Decline;
use crate::device::{Helpers, Scratch, Slice};
use crate::pipeline::Error;
use crate::runtime::backend::runner::Stop;
use crate::runtime::backend::slices::run_pinned;
use crate::runtime::backend::work::{Untried, most_instructions};
use crate::runtime::code::Code;
use crate::runtime::host::helpers;
use crate::runtime::marshal::Marshalled;

/// With this many items for each core, one group of lanes is about a hundredth of the launch.
const MANY: usize = 2048;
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
        let threads = self.cores.min(1 + helpers().map_or(0, Helpers::count));
        let per_core = pending.iter().map(Items::len).sum::<usize>() / threads;
        let note_untried = |is_untried| code.slot::<Untried>().set(marshalled.item_count(), is_untried);
        note_untried(false);
        if per_core >= MANY {
            return Ok(());
        }
        let (tuner, general) = (&variants(code).tuner, self.general(code)?);
        let time = deadline.saturating_duration_since(Instant::now());
        let most_bytes = (time.as_nanos() as usize * BYTES_PER_NANO).clamp(COPY_BYTES[0], COPY_BYTES[1]);
        let most = most_instructions(code, &marshalled.inputs, &Vec::from_iter(marshalled.shapes()));
        let is_short = u128::from(most.map_err(Stop::Refused)?) <= time.as_nanos();
        let (is_quick, spent) = run_pinned(marshalled, &mut pending.clone(), usize::MAX, |slice| {
            let tuned =
                tuner.choose(code, self.variant_key, &Arguments { marshalled, buffers: slice.buffers }, &mut self.turn);
            let (loaded, executable) = tuned.map_or((general, general.best()), |tuned| (tuned, &*tuned.executable));
            if loaded.is_vetted.load(Relaxed) {
                return true;
            }
            let Some(scratch) = Scratch::of(&slice, most_bytes) else {
                note_untried(!is_short);
                return is_short;
            };
            let (end, Slice { inputs, pending, duration, max_deopts, pause, .. }) = (Instant::now() + time, slice);
            let pause = &mut || if Instant::now() < end { pause() } else { None };
            let slice = Slice { inputs, buffers: &scratch.buffers, pending, duration, max_deopts, pause };
            let declined = executable.run_on(self.cores, slice).map_or(Some(Decline::Abandoned), |it| it.declined);
            let is_quick = declined != Some(Decline::Abandoned) && Instant::now() < end;
            loaded.is_vetted.store(is_quick && declined.is_none(), Relaxed);
            is_quick
        })?;
        if is_quick {
            self.overrun = Some(Instant::now() + 2 * time);
            return Ok(());
        }
        // It has lost this turn, and has earned variants that may do better.
        tuner.record(code, &mut self.turn, 1, spent, true);
        Err(Stop::Refused(Error::Overdue))
    }
}
