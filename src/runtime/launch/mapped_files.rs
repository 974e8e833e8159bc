//! What becomes of a launch whose mapped file faults, because it was cut short or its disk is full.
//!
//! The device reads zeros there and goes on, as the JVM's own code does. But lanes read ahead and a card copies more
//! than is used, so nobody knows whether an item touched that part. The items are run again to find out, and this time
//! those that use the file are handed back. Where they cannot be run again, the launch throws the JVM's
//! `InternalError`.

use std::sync::atomic::Ordering::Relaxed;

use super::Launch;
use super::repeatable::is_repeatable;
use crate::pipeline;
use crate::runtime::backend::runner::{Ran, Runner, Stop};
use crate::runtime::backend::work::has_only_counted_loops;
use crate::runtime::code::Code;
use crate::runtime::kernel::Kernel;
use crate::runtime::marshal::Marshalled;

const IN_DOUBT: &str =
    "it uses a mapped file, and its items could not be run again if that were cut short under the device";
const ENDLESS: &str = "it uses a mapped file, and has a loop that a GPU might never leave if that were cut short";

impl<'e> Launch<'_, 'e> {
    /// Calls [`Runner::run`] for the pending items. Afterwards the caller must heed [`Marshalled::is_recalled`].
    pub(super) fn run_over_files<'k, R: Runner>(
        &mut self,
        runner: &mut R,
        kernel: &Kernel,
        code: &'k Code,
        marshalled: &Marshalled<'e>,
    ) -> Result<Ran<'k>, Stop<'e>> {
        let max_deopts = kernel.batch.load(Relaxed);
        if !marshalled.has_files() {
            return runner.run(code, marshalled, &mut self.pending, max_deopts);
        }
        // A loop may go on for ever over the zeros that stand in for a lost page.
        if !R::CAN_INTERRUPT && !has_only_counted_loops(code).map_err(Stop::Refused)? {
            return Err(Stop::Refused(pipeline::Error::InDoubt(ENDLESS.into())));
        }
        let may_repeat = self.mode.is_tentative || is_repeatable(kernel, code, marshalled);
        if !may_repeat && self.mode.rules.is_auto {
            return Err(Stop::Refused(pipeline::Error::InDoubt(IN_DOUBT.into())));
        }
        let given = self.pending.clone();
        let ran = runner.run(code, marshalled, &mut self.pending, max_deopts);
        if !marshalled.has_faulted() {
            return ran;
        }
        log::debug!("a mapped file faulted under {}", code.name);
        if may_repeat {
            self.pending = given;
            return Ok(Ran::default());
        }
        marshalled.write_back()?;
        let message = "a fault occurred in an unsafe memory access operation";
        Err(self.env.exception(c"java/lang/InternalError", message).into())
    }
}
