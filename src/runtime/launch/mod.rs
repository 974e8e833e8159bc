//! The life of one launch: slices on the device until items deoptimise, those items on the JVM, and round again.
//!
//! When an item fails, the items above it are dropped and those below it go on. So the failure that is left at the
//! end is that of the lowest index.

mod admission;
mod dispatch;
mod explain;
mod hand_back;
mod mapped_files;
mod prepare;
mod repeatable;
mod traffic;

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::backend::cpu::OnCpu;
use super::backend::runner::{Ran, Runner, Stop};
use super::backend::slices::SLICE;
use super::code::Code;
use super::deopt::rebuild::Rebuilder;
use super::deopt::rescue::{Rescue, has_stack_to_spare};
use super::kernel::{Kernel, Volatiles};
use super::marshal::{Capacity, MAX_LOCAL_OBJECTS, Marshalled};
use super::report::journal::{self, Note};
use super::report::statistics::Counter;
use super::{Cache, Failure, Mode};
use crate::abi::Budget;
use crate::abi::Items;
use crate::bytecode::names;
use crate::device::put_back;
use crate::ir::Cause;
use crate::jvm::{Body, Env, JavaValue, Limits, Thrown};
use crate::pipeline;
use hand_back::Batch;
use repeatable::is_repeatable;

/// A kernel that reads volatile fields runs this many times as long as its objects took to walk before they are walked
/// again.
const WORK_PER_WALK: u32 = 8;
const FIRST_RUN_LENGTH: i32 = 1 << 16;
/// Enough local references for the inputs of most lambdas.
const USUAL_REFERENCES: u32 = 32;

/// How a launch that threw nothing has ended.
#[derive(Clone, Copy, Default)]
pub struct Status {
    /// If not, the body must run on the JVM and no item has run, or a tentative launch gave up.
    pub is_taken: bool,
    pub has_device_failed: bool,
    /// No item has run, because the thread is virtual and the body may block.
    pub needs_platform_thread: bool,
    /// Even so it cannot move to one, since it uses memory that is confined to this thread.
    pub is_confined: bool,
    /// It was hurried, and has left items to the JVM for want of code.
    pub is_unready: bool,
    /// The items that the device itself has run to their end.
    pub finished: u64,
}

pub struct Launch<'a, 'e> {
    env: Env<'e>,
    cache: &'a Cache,
    body: &'a Body<'e>,
    mode: Mode,
    /// One more than the highest item.
    count: i32,
    pending: VecDeque<Items>,
    failure: Option<Failure<'e>>,
    /// How many items the device is given at once, if they read volatile fields.
    run_length: i32,
    /// How often in a row other threads have spoiled the copy of its volatile values.
    passes: u32,
    started: u64,
    has_warmed_up: bool,
    /// Whether it is a lambda's, and has not yet looked for its kernel. A method's has a result to fetch, and its
    /// caller need not be a native that soon returns.
    is_fresh_lambda: bool,
    /// Another device stands by, so a refusal is neither logged nor thrown.
    is_optional: bool,
    /// It may use no other core.
    is_alone: bool,
    status: Status,
    deadline: Option<Instant>,
    generalized: usize,
    /// The items that deoptimised for a reason that will recur, and did not throw.
    recurring_deopts: u64,
    /// The items that ran out of room.
    outgrown: u64,
    /// A budget for a few that are to run again, and one more than the highest of them.
    exception: Option<(Budget, i32)>,
    /// Those that left to publish a reference.
    publishers: u64,
}

impl<'a, 'e> Launch<'a, 'e> {
    /// There must be at least one item.
    pub fn new(
        env: Env<'e>,
        cache: &'a Cache,
        items: Items,
        body: &'a Body<'e>,
        mode: &Mode,
    ) -> Result<Self, Failure<'e>> {
        env.reserve_locals(4 * MAX_LOCAL_OBJECTS as i32)?;
        Ok(Launch {
            env,
            cache,
            body,
            mode: Mode { items: items.clone(), ..mode.clone() },
            count: items.end,
            pending: [items].into(),
            failure: None,
            run_length: FIRST_RUN_LENGTH,
            passes: 0,
            generalized: 0,
            started: 0,
            has_warmed_up: false,
            is_fresh_lambda: matches!(body, Body::Lambda(_)),
            is_optional: false,
            is_alone: false,
            status: Status::default(),
            deadline: mode.deadline,
            recurring_deopts: 0,
            outgrown: 0,
            exception: None,
            publishers: 0,
        })
    }

    /// Returns false if the body must run on the JVM and no item has run, or if a tentative launch gave up.
    pub fn finish_on(&mut self, runner: &mut impl Runner) -> Result<bool, Failure<'e>> {
        while !self.pending.is_empty() {
            if !self.use_device(runner)? {
                if self.mode.is_tentative || self.started == 0 && !self.has_warmed_up {
                    return Ok(false);
                }
                runner.yield_to_jvm(self.env)?;
                if self.mode.leaves_items {
                    break;
                }
                self.body.run_in_order(self.pending.drain(..))?;
            }
        }
        self.failure.take().map_or(Ok(true), Err)
    }

    /// As [`Self::finish_on`], for `Action::RunOrTakeOver`.
    fn finish_on_either(
        &mut self,
        gpu: &mut impl Runner,
        mut cpu: OnCpu,
        cpu_leads: bool,
    ) -> Result<bool, Failure<'e>> {
        self.is_optional = true;
        while !self.pending.is_empty() {
            if !self.use_device(gpu)? {
                if self.mode.is_tentative {
                    return Ok(false);
                }
                gpu.yield_to_jvm(self.env)?;
                break;
            }
        }
        self.is_optional = false;
        self.deadline = self.deadline.filter(|_| !cpu_leads);
        self.finish_on(&mut cpu)
    }

    /// Runs until the items are done or Java has run, which may have changed any input.
    /// Returns false if what is pending must go to the JVM.
    fn use_device<R: Runner>(&mut self, runner: &mut R) -> Result<bool, Failure<'e>> {
        journal::flush_journal(self.env);
        self.turn_to::<R>();
        let is_fresh_lambda = std::mem::take(&mut self.is_fresh_lambda);
        let spare = if is_fresh_lambda { USUAL_REFERENCES } else { 0 };
        if self.is_overdue() {
            return Ok(false);
        }
        let found = self.env.leaving_locals(spare, || self.cache.ready_kernel_for(self.env, self.body, &self.mode));
        let Some((kernel, inputs)) = found else {
            self.status.is_unready = true;
            return Ok(false);
        };
        let code = match &kernel.code {
            Ok(_) if kernel.is_abandoned.load(Relaxed) && !self.mode.is_strict => return Ok(false),
            Ok(code) => code,
            Err(cause) => return self.refuse(&kernel, cause),
        };
        // Only a fold is known to have no effect. A body all of whose items deoptimise before theirs has none left.
        if self.mode.is_tentative && code.analyzed.function.combiner.is_none() {
            return Ok(false);
        }
        // Finishing an item may load classes and link call sites, for which a stream would have needed no stack.
        if code.analyzed.may_block && self.mode.rules.is_auto && !self.mode.is_strict && !has_stack_to_spare() {
            return Ok(false);
        }
        if code.analyzed.may_queue && !self.mode.is_strict && Rescue::is_barred(self.env)? {
            return Ok(false);
        }
        // Through a volatile field another thread may bring classes whose code the kernel has not seen.
        let may_block = code.analyzed.may_block || kernel.reads_volatile();
        if self.mode.holds_carrier && may_block && self.started == 0 && !self.has_warmed_up && !self.mode.is_tentative {
            (self.status.needs_platform_thread, self.status.is_confined) =
                (true, self.uses_confined_view(&kernel, &inputs)?);
            return Ok(false);
        }
        if code.analyzed.resumes_to_initialize && !kernel.has_warmed_up.swap(true, Relaxed) && self.count > 1 {
            runner.yield_to_jvm(self.env)?;
            self.warm_up();
            return Ok(true);
        }
        if is_fresh_lambda && kernel.symbols.view_arrays.is_empty() && !kernel.reads_volatile() {
            let all = self.pending[0].clone();
            let finished = runner.try_small_launch(self.env, &kernel.symbols, code, &inputs, &mut self.pending)?;
            self.count_started::<R>(finished, 0);
            if self.pending.is_empty() {
                return Ok(true);
            }
            // A fold cannot go on from the middle of a block.
            if self.mode.is_tentative && self.pending != [all] {
                return Ok(false);
            }
        }
        let has_objects = !code.analyzed.schema.zones.is_empty();
        let has_budget = has_objects || code.analyzed.schema.nursery().is_some();
        if self.started == 0 && has_budget {
            kernel.allowance.count_launch();
        }
        self.exception.take_if(|(_, end)| self.pending[0].start >= *end);
        let usual = if has_budget { kernel.allowance.get() } else { Budget::default() };
        let budget = self.exception.map_or(usual, |(budget, _)| budget.max(usual));
        let start = kernel.reads_volatile().then(Instant::now);
        let needs_identity = R::NEEDS_IDENTITY || self.is_optional;
        let limits = Limits { epoch: has_objects.then(|| runner.epoch()).flatten(), ..self.limits() };
        let capacity = Capacity { budget, items: self.count, width: R::WINDOW_WIDTH, limits };
        let marshal = |inputs, log: Option<&_>| {
            Marshalled::new(self.env, &kernel.symbols, code, inputs, capacity, needs_identity, log)
        };
        let marshalled = match Volatiles::marshal(self.env, self.body, &kernel, inputs, &mut self.passes, marshal) {
            Ok(Some(marshalled)) => marshalled,
            Ok(None) => return Ok(true),
            Err(unfit) => {
                let adapted = self.adapt(&kernel, unfit)?;
                return adapted.map_or_else(|why| self.refuse(&kernel, &why), |()| Ok(true));
            }
        };
        if has_objects {
            let bytes = || traffic::marshalled_bytes(code, &marshalled);
            journal::note(|| Note::Copy { direction: "from objects", bytes: bytes() });
        }
        let refresh = start.map(|start| Instant::now() + SLICE.max(start.elapsed() * WORK_PER_WALK));
        let ran = match self.run_windows(runner, &kernel, code, &marshalled, refresh) {
            Err(Stop::Failed(failure)) => return Err(failure),
            Err(Stop::Refused(cause)) => Err(cause),
            Ok(ran) => Ok(ran),
        };
        if let Err(thrown) = marshalled.write_back() {
            // A conflict loses one atomic's updates, and all else has been written. It is thrown in place of any item's
            // exception, which would promise that the items below have had their effects.
            if let (Ok(ran), true) = (ran, thrown.is_a(names::OFFLOAD_EXCEPTION)) {
                runner.yield_to_jvm(self.env)?;
                self.finish_begun(&mut Batch::new(Rebuilder::new(&kernel, code, &marshalled), ran));
            }
            return Err(thrown.into());
        }
        self.body.resolve_result(|handle| marshalled.object(code.analyzed.schema.result, handle))?;
        ran.iter().try_for_each(|ran| hand_back::note_surprises(code, &marshalled, ran))?;
        match ran {
            Ok(ran) if ran.deoptimized.is_empty() => {}
            Ok(ran) if self.mode.is_tentative => {
                let mut sites = ran.deoptimized.iter().filter_map(|each| each.site);
                let will_recur = sites.any(|site| matches!(ran.sites[site].cause, Cause::Unsupported(_)));
                kernel.is_abandoned.fetch_or(will_recur, Relaxed);
                return Ok(false);
            }
            Ok(ran) => {
                runner.yield_to_jvm(self.env)?;
                self.hand_back::<R>(&kernel, code, budget, Batch::new(Rebuilder::new(&kernel, code, &marshalled), ran))?
            }
            Err(cause) => return self.refuse(&kernel, &cause),
        }
        Ok(true)
    }

    /// Runs items until some deoptimise or the objects must be walked again, which they must at `refresh`. Returns the
    /// last run.
    fn run_windows<'k, R: Runner>(
        &mut self,
        runner: &mut R,
        kernel: &Kernel,
        code: &'k Code,
        marshalled: &Marshalled<'e>,
        refresh: Option<Instant>,
    ) -> Result<Ran<'k>, Stop<'e>> {
        let takes_all = R::TAKES_MANY_WINDOWS && !marshalled.needs_new_walk_for_each_window();
        let window = if takes_all { i32::MAX } else { marshalled.window() };
        while let Some(first) = self.pending.front().map(|items| items.start) {
            let window_end = (first - first % window).saturating_add(window);
            let end =
                if refresh.is_some() { window_end.min(first.saturating_add(self.run_length)) } else { window_end };
            let end = match self.exception {
                Some((_, last)) if first >= last => break,
                exception => exception.map_or(end, |(_, last)| end.min(last)),
            };
            let mut later = split_from(&mut self.pending, end);
            let given = self.is_optional.then(|| self.pending.clone());
            if self.is_optional {
                runner.expect_takeover(|| is_repeatable(kernel, code, marshalled));
            }
            let begun = self.begin_trial(runner, code, marshalled);
            let mut ran = begun.and_then(|()| self.run_over_files(runner, kernel, code, marshalled));
            if let (Err(Stop::Failed(Failure::Offload(cause))), Some(given)) = (&ran, given)
                && (runner.has_changed_nothing() || is_repeatable(kernel, code, marshalled))
            {
                log::warn!("lambdas go back to the CPU, because the GPU failed: {cause}");
                (self.pending, self.status.has_device_failed) = (given, true);
                ran = Err(Stop::Refused(pipeline::Error::Device(cause.clone())));
            }
            let is_through = self.pending.is_empty();
            self.pending.drain(..).for_each(|items| put_back(&mut later, items));
            self.pending = later;

            let ran = ran?;
            self.count_started::<R>(ran.started, ran.deoptimized.len());
            let is_stale = refresh.is_some_and(|refresh| Instant::now() > refresh) || self.is_overdue();
            let is_window_done = self.pending.front().is_none_or(|items| items.start >= window_end);
            if !ran.deoptimized.is_empty()
                || is_stale
                || (is_window_done && marshalled.needs_new_walk_for_each_window())
            {
                return Ok(ran);
            }
            if marshalled.is_recalled() {
                return Ok(ran);
            }
            if is_through {
                self.run_length = self.run_length.saturating_mul(2);
            }
        }
        Ok(Ran::default())
    }

    /// The time that the device takes to look at the items is not the trial's.
    fn begin_trial(
        &mut self,
        runner: &mut impl Runner,
        code: &Code,
        marshalled: &Marshalled<'e>,
    ) -> Result<(), Stop<'e>> {
        if let Some(deadline) = self.deadline.filter(|_| self.started == 0) {
            let start = Instant::now();
            runner.begin_trial(code, marshalled, &self.pending, deadline)?;
            self.deadline = Some(deadline + start.elapsed());
        }
        Ok(())
    }

    /// The kernels that are looked for from now on are for this device.
    fn turn_to<R: Runner>(&mut self) {
        self.mode.rules.shares_heap = R::SHARES_HEAP && !self.mode.copies_objects;
    }

    fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    fn limits(&self) -> Limits {
        Limits { deadline: self.deadline, may_collect: !self.mode.rules.is_auto || self.mode.is_strict, epoch: None }
    }

    fn uses_confined_view(&self, kernel: &Kernel, inputs: &[JavaValue<'e>]) -> Result<bool, Thrown<'e>> {
        for window in &kernel.symbols.view_arrays {
            let (class, view) = (names::CONFINED_VIEWS, inputs[window.view.object as usize].clone());
            let is_confined = self.env.call_static(class, "isConfined", "(Ljava/lang/Object;)Z", &[view])?;
            if is_confined.number().bits() != 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn count_started<R: Runner>(&mut self, items: u64, deoptimized: usize) {
        if items > 0 {
            if !self.mode.is_uncounted {
                R::LAUNCHES.add((self.started == 0).into());
                R::ITEMS.add(items - deoptimized as u64);
            }
            self.started += items;
            self.status.finished += items - deoptimized as u64;
        }
    }

    /// Runs the lowest item on the JVM. If every item needs a class, that saves resuming many.
    fn warm_up(&mut self) {
        let Some(items) = self.pending.pop_front() else { return };
        put_back(&mut self.pending, items.start + 1..items.end);
        Counter::ItemsHandedBack.add(1);
        self.has_warmed_up = true;
        let outcome = self.restart_on_jvm(items.start);
        self.note_hand_back(items.start, &"a class that is not initialised yet", "", outcome.is_err());
        if let Err(thrown) = outcome {
            self.fail(items.start, thrown.into());
        }
    }

    fn restart_on_jvm(&self, item: i32) -> Result<(), Thrown<'e>> {
        if self.mode.leaves_items { Ok(()) } else { self.body.run_item(item) }
    }

    fn refuse(&mut self, kernel: &Kernel, cause: &pipeline::Error) -> Result<bool, Failure<'e>> {
        use pipeline::Error::{HeapIsFull, OutOfTurn, Overdue, Unready};
        self.status.is_unready |= matches!(cause, Unready);
        if self.is_optional || matches!(cause, Unready | Overdue | HeapIsFull | OutOfTurn) {
            return Ok(false);
        }
        if self.mode.is_strict {
            return Err(Failure::not_compiled(self.body, cause));
        }
        if !self.mode.is_tentative {
            kernel.warn(|| format!("a lambda runs on the JVM, because {cause}"));
        }
        Ok(false)
    }

    /// Any earlier failure was of a higher item, since the items above that one were dropped.
    fn fail(&mut self, item: i32, failure: Failure<'e>) {
        self.failure = Some(failure);
        self.pending.retain(|items| items.start < item);
    }
}

/// Takes the items from `first` on off the list.
fn split_from(pending: &mut VecDeque<Items>, first: i32) -> VecDeque<Items> {
    if pending.back().is_none_or(|last| last.end <= first) {
        return VecDeque::new();
    }
    let mut later = pending.split_off(pending.partition_point(|items| items.start < first));
    if let Some(last) = pending.back_mut().filter(|last| last.end > first) {
        later.push_front(first..std::mem::replace(&mut last.end, first));
    }
    later
}
