//! Opens the device that a launch names, and does on it what the launch's mode asks.

use super::{Explanation, Launch, Status};
use crate::runtime::backend::cpu::OnCpu;
use crate::runtime::backend::runner::Runner;
use crate::runtime::backend::{Task, dispatch};
use crate::runtime::{Action, Failure};

impl<'e> Launch<'_, 'e> {
    /// `device` is Java's number for it. The launch uses at most so many of the host's cores.
    pub fn perform(&mut self, device: i32, cores: usize) -> Result<Status, Failure<'e>> {
        let is_taken = dispatch(device, Perform { launch: self, cores })?;
        Ok(Status { is_taken, ..self.status })
    }

    /// With `is_count_open`, the launch is taken to have an item for each element of its longest array.
    pub fn explain_on(&mut self, device: i32, is_count_open: bool) -> Result<Explanation, Failure<'e>> {
        dispatch(device, Explain { launch: self, is_count_open })
    }
}

struct Perform<'l, 'a, 'e> {
    launch: &'l mut Launch<'a, 'e>,
    cores: usize,
}

impl<'e> Task for Perform<'_, '_, 'e> {
    type Output = Result<bool, Failure<'e>>;

    fn on<R: Runner>(self, ordinal: usize) -> Self::Output {
        let Perform { launch, cores } = self;
        let mode = launch.mode;
        let open = || R::open(ordinal, cores, mode);
        match mode.action {
            Action::Run => launch.finish_on(&mut open()?),
            Action::Prepare { is_quiet, may_allocate, may_catch } => {
                launch.prepare(&mut open()?, is_quiet, may_allocate, may_catch)
            }
            Action::RunOrTakeOver { cpu_leads } => {
                let mut cpu = OnCpu::new(cores, mode);
                let ran = R::enter_unasked()
                    .and_then(|_pass| open().map(|mut gpu| launch.finish_on_either(&mut gpu, cpu, cpu_leads)));
                // It fails to open if the JVM's shutdown has just closed it.
                ran.unwrap_or_else(|_| launch.finish_on(&mut cpu))
            }
        }
    }
}

struct Explain<'l, 'a, 'e> {
    launch: &'l mut Launch<'a, 'e>,
    is_count_open: bool,
}

impl<'e> Task for Explain<'_, '_, 'e> {
    type Output = Result<Explanation, Failure<'e>>;

    fn on<R: Runner>(self, ordinal: usize) -> Self::Output {
        self.launch.explain(&mut R::open(ordinal, 1, self.launch.mode)?, self.is_count_open)
    }
}
