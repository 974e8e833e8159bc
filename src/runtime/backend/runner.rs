//! The device interface: all that a launch asks of a device.

use std::collections::VecDeque;
use std::time::Instant;

use crate::abi::{DeoptRecord, Items};
use crate::device::{self, Pass};
use crate::ir::Deopt;
use crate::jvm::{Env, JavaValue, Symbols};
use crate::pipeline;
use crate::runtime::code::Code;
use crate::runtime::marshal::Marshalled;
use crate::runtime::report::statistics::Counter;
use crate::runtime::{Failure, Mode};

/// One device's side of one launch.
pub trait Runner: Sized {
    const LAUNCHES: Counter;
    const ITEMS: Counter;
    /// Whether the device works on copies or mappings, so that one array must have one handle.
    const NEEDS_IDENTITY: bool;
    /// How many times the usual room it would like for a window, whose items are all that it can run at once.
    const WINDOW_WIDTH: i32 = 1;
    /// Whether a run may be given items of several windows. It then stops after the first from which an item
    /// deoptimises.
    const TAKES_MANY_WINDOWS: bool = false;
    /// The fewest consecutive items that are worth giving to the device again, when each range costs it a kernel.
    const SHORTEST_RUN: usize = 1;
    /// Whether it can stop an item in the middle of a loop.
    const CAN_INTERRUPT: bool = false;

    /// Whether it can use objects where they are, on the Java heap.
    const SHARES_HEAP: bool = false;

    /// Begins a launch on the device of this kind that has the ordinal, with at most so many of the host's cores.
    fn open(ordinal: usize, cores: usize, mode: &Mode) -> Result<Self, device::Error>;

    /// What a launch that could as well use the CPU holds throughout, so that teardown lets it finish if it is quick.
    fn enter_unasked() -> Result<Option<Pass<'static>>, device::Error> {
        Ok(None)
    }

    /// Runs some of the pending items and takes them off the list. It starts no more once `max_deopts` have
    /// deoptimised.
    ///
    /// When it returns, the arrays hold all that those items stored, nothing is pinned, and Java may run.
    fn run<'k, 'e>(
        &mut self,
        code: &'k Code,
        marshalled: &Marshalled<'e>,
        pending: &mut VecDeque<Items>,
        max_deopts: usize,
    ) -> Result<Ran<'k>, Stop<'e>>;

    /// Tries the items in a way that saves marshalling, if they are few, and takes those that finish off the list.
    /// Returns how many did. The others have had no effect. The kernel must read nothing volatile and use no view.
    fn try_small_launch<'e>(
        &mut self,
        _env: Env<'e>,
        _symbols: &Symbols,
        _code: &Code,
        _inputs: &[JavaValue<'e>],
        _pending: &mut VecDeque<Items>,
    ) -> Result<u64, Failure<'e>> {
        Ok(0)
    }

    /// Compiles and loads what `run` would need for these items, and runs none.
    fn prepare<'e>(&mut self, code: &Code, marshalled: &Marshalled<'e>, items: &Items) -> Result<(), Stop<'e>>;

    /// Comes before a trial's first call of `run`, with the same items. It refuses them if that call could not keep to
    /// the deadline, and has no effect.
    fn begin_trial<'e>(
        &mut self,
        _code: &Code,
        _marshalled: &Marshalled<'e>,
        _pending: &VecDeque<Items>,
        _deadline: Instant,
    ) -> Result<(), Stop<'e>> {
        Ok(())
    }

    /// Says that the CPU takes over if the next call of `run` fails, and whether its items could simply run again.
    fn expect_takeover(&mut self, _is_repeatable: impl FnOnce() -> bool) {}

    /// Whether the latest call of `run`, which failed, is known to have changed no array.
    fn has_changed_nothing(&self) -> bool {
        false
    }

    /// If the device may keep copies of resident objects now: a number that changes whenever other code may have
    /// changed those unannounced.
    fn epoch(&self) -> Option<u64> {
        None
    }

    /// Called before items run on the JVM, where they may read or write any array.
    fn yield_to_jvm<'e>(&mut self, _env: Env<'e>) -> Result<(), Failure<'e>> {
        Ok(())
    }
}

#[derive(Default)]
pub struct Ran<'k> {
    /// Those that deoptimised included.
    pub started: u64,
    pub deoptimized: Vec<DeoptRecord>,
    /// The deopt of each of the variant's sites.
    pub sites: &'k [Deopt],
}

pub enum Stop<'e> {
    /// There is no code for the device. No item has run in this call, so the JVM may take what is pending.
    Refused(pipeline::Error),
    Failed(Failure<'e>),
}

impl<'e, F: Into<Failure<'e>>> From<F> for Stop<'e> {
    fn from(failure: F) -> Self {
        Stop::Failed(failure.into())
    }
}
