//! The launches that a device could run, but on which it could not keep the guarantees.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Launch, split_from};
use crate::device::put_back;
use crate::pipeline::Error;
use crate::runtime::backend::runner::{Ran, Runner, Stop};
use crate::runtime::backend::work::{Untried, check_items_are_short, loops_end, resumes_recursion, resumes_users_code};
use crate::runtime::code::Code;
use crate::runtime::host;
use crate::runtime::kernel::Kernel;
use crate::runtime::marshal::Marshalled;

/// With fewer items than this for each core, one item on a GPU may outlast the whole launch on the host.
const FEW_ITEMS_PER_CORE: usize = 256;
const FIRST_RECURSIONS: i32 = 1024;
const WAITS: &str = "it uses a shared arena, and has a loop that might end only when another thread closes that";

impl<'e> Launch<'_, 'e> {
    /// Refuses such a launch. A user who has named the device has accepted all but the first kind.
    pub(super) fn admit<R: Runner>(
        &self,
        kernel: &Kernel,
        code: &Code,
        marshalled: &Marshalled<'e>,
    ) -> Result<(), Stop<'e>> {
        if self.mode.leaves_items && !self.is_alone && resumes_users_code(code) {
            return Err(Stop::Refused(Error::OutOfTurn));
        }
        if !self.mode.rules.is_auto {
            return Ok(());
        }
        let refuse = |why: &str| Err(Stop::Refused(Error::InDoubt(why.into())));
        // The closing thread waits for the items that are running.
        if !kernel.symbols.view_arrays.is_empty()
            && !loops_end(code, &marshalled.inputs)
            && marshalled.has_closable_arena()?
        {
            return refuse(WAITS);
        }
        // New objects reach the heap after their items have gone on, too late for an `OutOfMemoryError` to be exact.
        if let Some(on_heap) = &marshalled.on_heap
            && code.analyzed.schema.nursery().is_some_and(|nursery| nursery.logs)
            && !self.mode.is_strict
            && !on_heap.hold_reserve()?
        {
            log::info!("a launch of {} runs on the JVM, because {}", code.name, Error::HeapIsFull);
            return Err(Stop::Refused(Error::HeapIsFull));
        }
        if R::CAN_INTERRUPT {
            let is_barred = self.deadline.is_none() && code.slot::<Untried>().has(self.count);
            return if is_barred { Err(Stop::Refused(Error::Overdue)) } else { Ok(()) };
        }
        // A GPU begins very many items at once, and the JVM takes milliseconds to overflow each one's stack.
        if resumes_recursion(code) {
            return refuse("its items might recurse endlessly after a store");
        }
        // A GPU's thread is far slower than a core, and its trial cannot end before its items do.
        let cores = host::cores();
        if !self.mode.is_strict && (self.count as usize) < FEW_ITEMS_PER_CORE * cores {
            check_items_are_short(code, &marshalled.inputs, &Vec::from_iter(marshalled.shapes()))
                .map_err(Stop::Refused)?;
        }
        Ok(())
    }

    /// Calls [`Runner::run`]. If every item recurses endlessly, the JVM must overflow a stack for each that has begun.
    /// So a GPU gets only a few such items until it has finished some.
    pub(super) fn run_pending<'k, R: Runner>(
        &mut self,
        runner: &mut R,
        kernel: &Kernel,
        code: &'k Code,
        marshalled: &Marshalled<'e>,
    ) -> Result<Ran<'k>, Stop<'e>> {
        #[derive(Default)]
        struct HasEnded(AtomicBool);
        let max_deopts = if code.analyzed.may_queue { 1 } else { kernel.batch.load(Relaxed) };
        if R::CAN_INTERRUPT || !resumes_recursion(code) || code.slot::<HasEnded>().0.load(Relaxed) {
            return runner.run(code, marshalled, &mut self.pending, max_deopts);
        }
        let end = self.pending[0].start.saturating_add(FIRST_RECURSIONS);
        let later = split_from(&mut self.pending, end);
        let ran = runner.run(code, marshalled, &mut self.pending, max_deopts);
        later.into_iter().for_each(|items| put_back(&mut self.pending, items));
        let has_ended = ran.as_ref().is_ok_and(|ran| ran.started > ran.deoptimized.len() as u64);
        code.slot::<HasEnded>().0.fetch_or(has_ended, Relaxed);
        ran
    }
}
