//! How the caller wants a launch to run.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::resident::JobScope;
use crate::abi::Items;
use crate::pipeline::Rules;

#[derive(Clone, Default)]
pub struct Mode {
    pub action: Action,
    /// A body that the device refuses is an error, and does not run on the JVM.
    pub is_strict: bool,
    /// The caller has another way to do the work, and its items may be repeated. So the launch gives up, without a
    /// word, where it would otherwise use the JVM.
    pub is_tentative: bool,
    /// Where a kernel or a variant of it has yet to be compiled, the JVM takes the items.
    pub is_hurried: bool,
    /// Its items are a later step of work whose own items have been counted, as are the upper levels of a reduction.
    pub is_uncounted: bool,
    /// The caller passes each item's result on to more code, and the JVM may run an item only once that has seen all
    /// lower ones. So the launch starts no item on the JVM, and has the caller catch up before it resumes one.
    pub leaves_items: bool,
    /// The thread is virtual, and keeps its carrier while it is in the library. So it takes no body that may block.
    pub holds_carrier: bool,
    /// When a trial leaves the items that have not begun to the JVM.
    pub deadline: Option<Instant>,
    /// The user wants objects copied even where they could be used in place.
    pub copies_objects: bool,
    /// A launch sets `shares_heap` for the device that it is using.
    pub rules: Rules,
    /// A launch sets them, for the compiler to sample.
    pub items: Items,
    /// Where the launches of a reduction or a scan leave arrays on a GPU for each other.
    pub job_scope: Option<Arc<JobScope>>,
    pub dump_directory: Option<PathBuf>,
}

#[derive(Clone, Copy, Default)]
pub enum Action {
    /// Runs the items on the device.
    #[default]
    Run,
    /// Runs them on a GPU that the user did not ask for. The CPU takes over if that refuses the body, or fails without
    /// harm. If the CPU leads, it is not held to the GPU's deadline.
    RunOrTakeOver { cpu_leads: bool },
    /// Compiles, and runs nothing. A refusal is treated as a launch's is, unless `is_quiet`.
    Prepare { is_quiet: bool, needs: Needs },
}

/// What a preparation asks of a kernel. One that lacks any of it gets no machine code, and is not taken.
#[derive(Clone, Copy)]
pub struct Needs {
    pub no_heap: bool,
    /// On the CPU. Without them, it would most likely only match the JIT's code.
    pub lanes: bool,
    pub fold: bool,
}
