//! Opens the device that a launch names, and does on it what the launch's mode asks.

use super::{Launch, Status};
use crate::runtime::backend::cpu::OnCpu;
use crate::runtime::backend::dispatch;
use crate::runtime::backend::runner::Runner;
use crate::runtime::{Action, Failure};

impl<'e> Launch<'_, 'e> {
    /// `device` is Java's number for it. The launch uses at most so many of the host's cores.
    pub fn perform(&mut self, device: i32, cores: usize) -> Result<Status, Failure<'e>> {
        self.is_alone = cores == 1;
        let is_taken = dispatch!(device, self.perform_on(cores))?;
        Ok(Status { is_taken, ..self.status })
    }

    /// The first line says why the device does not take the body, worded to follow "because", and is empty if it does.
    ///
    /// With `is_count_open`, the launch is taken to have an item for each element of its longest array.
    pub fn explain_on(&mut self, device: i32, is_count_open: bool) -> Result<String, Failure<'e>> {
        dispatch!(device, self.explain(is_count_open))
    }

    fn perform_on<R: Runner>(&mut self, ordinal: usize, cores: usize) -> Result<bool, Failure<'e>> {
        self.turn_to::<R>();
        let mode = &self.mode.clone();
        let open = || R::open(ordinal, cores, mode);
        match mode.action {
            Action::Run => self.finish_on(&mut open()?),
            Action::Prepare { is_quiet, needs } => self.prepare(&mut open()?, is_quiet, needs),
            Action::RunOrTakeOver { cpu_leads } => {
                let mut cpu = OnCpu::new(cores, mode);
                let ran = R::enter_unasked()
                    .and_then(|_pass| open().map(|mut gpu| self.finish_on_either(&mut gpu, cpu, cpu_leads)));
                // It fails to open if the JVM's shutdown has just closed it.
                ran.unwrap_or_else(|_| self.finish_on(&mut cpu))
            }
        }
    }
}
