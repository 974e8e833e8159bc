//! Finding the kernel that suits a launch's objects, and compiling it ahead of the launch. No code of the user's runs.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Launch, traffic};
use crate::pipeline::{self, Error};
use crate::runtime::backend::cpu;
use crate::runtime::backend::runner::{Runner, Stop};
use crate::runtime::code::Code;
use crate::runtime::kernel::Kernel;
use crate::runtime::marshal::{Capacity, Marshalled, Unfit};
use crate::runtime::{Failure, Needs};

/// Each compilation finds the classes one call deeper.
const MAX_GENERALIZED: usize = 100;

/// The kernel of a launch, with what was found out about it or why it cannot run.
pub(super) type Findings<T> = (Arc<Kernel>, Result<T, Error>);

impl<'e> Launch<'_, 'e> {
    /// Does `Action::Prepare`, and returns whether the device takes the body.
    pub(super) fn prepare<R: Runner>(
        &mut self,
        runner: &mut R,
        is_quiet: bool,
        needs: Needs,
    ) -> Result<bool, Failure<'e>> {
        self.is_optional = is_quiet;
        if self.mode.is_hurried && self.cache.ready_kernel_for(self.env, self.body, &self.mode).is_none() {
            self.status.is_unready = true;
            return Ok(false);
        }
        let items = self.pending[0].clone();
        let found = self.inspect(R::NEEDS_IDENTITY, |code, marshalled| {
            let allocates = marshalled.window() < i32::MAX || code.analyzed.schema.nursery().is_some();
            let has_lanes = || cpu::target(code).is_ok_and(|target| pipeline::has_lanes(&code.analyzed, target));
            let suits = !(needs.no_heap && allocates)
                && (!needs.fold || code.analyzed.function.combiner.is_some())
                && (!needs.lanes || has_lanes());
            if suits {
                runner.prepare(code, marshalled, &items)?;
            }
            Ok(suits)
        });
        match found? {
            (kernel, Ok(suits)) => Ok(suits && (self.mode.is_strict || !kernel.is_abandoned.load(Relaxed))),
            (kernel, Err(cause)) => self.refuse(&kernel, &cause),
        }
    }

    /// The most that a card would be sent and would send back, or `None` if the body does not compile.
    pub fn bytes_to_move(&mut self) -> Result<Option<u64>, Failure<'e>> {
        Ok(self.inspect(true, |_, marshalled| Ok(traffic::most_moved(marshalled)))?.1.ok())
    }

    /// Shows `look` the code and the inputs with which the launch would begin.
    pub(super) fn inspect<T>(
        &mut self,
        needs_identity: bool,
        mut look: impl FnMut(&Code, &Marshalled<'e>) -> Result<T, Stop<'e>>,
    ) -> Result<Findings<T>, Failure<'e>> {
        loop {
            let (kernel, inputs) = self.cache.kernel_for(self.env, self.body, &self.mode);
            let code = match &kernel.code {
                Ok(code) => code,
                Err(cause) => return Ok((kernel.clone(), Err(cause.clone()))),
            };
            let capacity =
                Capacity { budget: kernel.allowance.get(), items: self.count, width: 1, limits: self.limits() };
            let found = match Marshalled::rehearsal(self.env, &kernel.symbols, code, inputs, capacity, needs_identity) {
                Ok(marshalled) => match look(code, &marshalled) {
                    Ok(seen) => Ok(seen),
                    Err(Stop::Refused(cause)) => Err(cause),
                    Err(Stop::Failed(failure)) => return Err(failure),
                },
                Err(unfit) => match self.adapt(&kernel, unfit)? {
                    Ok(()) => continue,
                    Err(cause) => Err(cause),
                },
            };
            return Ok((kernel, found));
        }
    }

    /// Replaces a kernel whose world was too small, or says why no kernel will do.
    pub(super) fn adapt(&mut self, kernel: &Arc<Kernel>, unfit: Unfit<'e>) -> Result<Result<(), Error>, Failure<'e>> {
        match unfit {
            Unfit::Overdue => return Ok(Err(Error::Overdue)),
            Unfit::TooLarge(excess) => return Ok(Err(Error::TooLarge(excess))),
            Unfit::Thrown(thrown) => return Err(thrown.into()),
            _ if self.mode.is_hurried => return Ok(Err(Error::Unready)),
            Unfit::NewClasses(_) | Unfit::NewPaths(_) | Unfit::Aliased | Unfit::NeedsCopy(_) => {}
        }
        self.generalized += 1;
        if self.generalized > MAX_GENERALIZED {
            let excess = format!("it still met new classes or paths after {MAX_GENERALIZED} compilations");
            return Ok(Err(Error::TooLarge(excess)));
        }
        let wider = Arc::new(kernel.generalize(self.env, self.body, &self.mode, unfit));
        wider.note_refusal(self.body);
        if let (Err(cause), false) = (&wider.code, wider.is_worth_keeping()) {
            return Ok(Err(cause.clone()));
        }
        self.cache.replace(kernel, wider);
        Ok(Ok(()))
    }
}
