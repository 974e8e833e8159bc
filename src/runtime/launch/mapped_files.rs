//! What becomes of a launch whose mapped file faults, because it was cut short or its disk is full.
//!
//! The device reads zeros there and goes on, as the JVM's own code does. But lanes read ahead and a card copies more
//! than is used, so nobody knows whether an item touched that part. The items are run again to find out, and this time
//! those that use the file are handed back. Where they cannot be run again, the launch throws the JVM's
//! `InternalError`.
//!
//! The file may be whole again by then, so that nothing throws. The second run must therefore overwrite every store of
//! the first, although it reads other values.

use std::sync::OnceLock;

use super::Launch;
use super::repeatable::is_repeatable;
use crate::analysis::stores_depend_on;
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
        self.admit::<R>(kernel, code, marshalled)?;
        if !marshalled.has_files() {
            return self.run_pending(runner, kernel, code, marshalled);
        }
        // A loop may go on for ever over the zeros that stand in for a lost page.
        if !R::CAN_INTERRUPT && !has_only_counted_loops(code).map_err(Stop::Refused)? {
            return Err(Stop::Refused(pipeline::Error::InDoubt(ENDLESS.into())));
        }
        let may_repeat =
            self.mode.is_tentative || is_repeatable(kernel, code, marshalled) && overwrites_itself(kernel, code);
        if !may_repeat && self.mode.rules.is_auto {
            return Err(Stop::Refused(pipeline::Error::InDoubt(IN_DOUBT.into())));
        }
        let given = self.pending.clone();
        let ran = self.run_pending(runner, kernel, code, marshalled);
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

fn overwrites_itself(kernel: &Kernel, code: &Code) -> bool {
    #[derive(Default)]
    struct Slot(OnceLock<bool>);
    let views = || kernel.symbols.view_arrays.iter().map(|view| view.handle).collect();
    let find = || {
        code.generate(|it| Ok(!stores_depend_on(&it.function, &views(), kernel.symbols.has_handlers())))
            .unwrap_or(false)
    };
    *code.slot::<Slot>().0.get_or_init(find)
}
