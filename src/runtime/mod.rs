//! A launch from start to end: finding or compiling its kernel, marshalling, slices, and the items that come back.
//!
//! `launch` is the loop that drives the rest. It finds a `kernel`, has `marshal` prepare the inputs, gives the items to
//! a device's `backend`, and passes those that leave the device to `deopt`.

mod backend;
mod code;
mod deopt;
mod failure;
mod host;
pub mod installed;
mod kernel;
mod launch;
mod marshal;
mod mode;
mod report;
pub mod resident;

pub use backend::cpu::{imitate, is_being_tuned, is_tuner_compiling, tune_at_once};
pub use deopt::rescue::Backlog;
pub use failure::{Failure, describe_panic};
pub use host::{describe_cpu, initialize};
pub use kernel::Cache;
pub use launch::{Launch, Status};
pub use mode::{Action, Mode, Needs};
pub use report::journal::{flush_journal, keep_journal};
pub use report::on_one_line;
pub use report::statistics::counters;
