//! A launch from start to end: finding or compiling its kernel, marshalling, slices, and the items that come back.

mod backend;
mod code;
mod deopt;
pub mod installed;
mod kernel;
mod launch;
mod marshal;
mod report;
pub mod resident;

use std::path::PathBuf;
use std::time::Instant;

pub use backend::cpu::{OnCpu, describe_cpu, imitate, initialize, tune_at_once};
pub use backend::in_place::InPlace;
pub use backend::ptx::OnCard;
pub use backend::runner::Runner;
pub use deopt::rescue::Backlog;
pub use kernel::Cache;
pub use launch::{Explanation, Launch, for_each, on_one_line};
pub use report::journal::{flush_journal, keep_journal};
pub use report::statistics::counters;

use crate::jvm::{Body, Thrown};
use crate::{device, pipeline};

/// Why a launch did not end normally.
pub enum Failure<'e> {
    /// An item's exception, or the JVM's own.
    Thrown(Thrown<'e>),
    /// The message of an `OffloadException`.
    Offload(String),
}

impl Failure<'_> {
    fn not_compiled(body: &Body, cause: &pipeline::Error) -> Self {
        let subject = if let Body::Lambda(_) = body { "the lambda".into() } else { body.name() };
        Failure::Offload(format!("{subject} does not compile, because {cause}"))
    }
}

impl<'e> From<Thrown<'e>> for Failure<'e> {
    fn from(thrown: Thrown<'e>) -> Self {
        Failure::Thrown(thrown)
    }
}

impl From<device::Error> for Failure<'_> {
    fn from(error: device::Error) -> Self {
        Failure::Offload(error.0)
    }
}

#[derive(Default)]
pub struct Settings {
    pub is_strict: bool,
    /// The caller has another way to do the work, and its items may be repeated. So the launch gives up, without a
    /// word, where it would otherwise use the JVM.
    pub is_tentative: bool,
    /// Where a kernel or a variant of it has yet to be compiled, the JVM takes the items.
    pub is_hurried: bool,
    /// When a trial leaves the items that have not begun to the JVM.
    pub deadline: Option<Instant>,
    pub rules: pipeline::Rules,
    pub dump_directory: Option<PathBuf>,
}

pub fn describe_panic(panic: &(dyn std::any::Any + Send)) -> &str {
    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}
