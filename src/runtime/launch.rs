//! The life of one launch: slices on the device until items exit, those items on the JVM, and round again.
//!
//! When an item fails, the items above it are dropped and those below it go on. So the failure that is left at the
//! end is that of the lowest index.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::code::Code;
use super::kernel::Kernel;
use super::marshal::{MAX_LOCAL_OBJECTS, Marshalled, Unfit};
use super::runner::{Ran, Runner, Stop};
use super::slices::SLICE;
use super::statistics::Counter;
use super::{Cache, Failure, Settings};
use crate::abi::Items;
use crate::abi::heap::ZoneId;
use crate::compile;
use crate::device::put_back;
use crate::ir::Cause;
use crate::jvm::{Body, Env, Object};

/// A kernel that reads volatile fields runs this many times as long as its objects took to walk before they are walked
/// again.
const WORK_PER_WALK: u32 = 8;
const FIRST_STRETCH: i32 = 1 << 16;
/// Each compilation finds the classes one call deeper.
const MAX_GENERALIZED: usize = 100;

pub(super) struct Launch<'a, 'e> {
    pub env: Env<'e>,
    pub body: &'a Body<'e>,
    pub settings: &'a Settings,
    pub count: i32,
    pub pending: VecDeque<Items>,
    failure: Option<Failure<'e>>,
    /// How many items the device is given at once, if they read volatile fields.
    stretch: i32,
    pub started: u64,
    has_scouted: bool,
    generalized: usize,
    /// The items that exited for a reason that will recur, and did not throw.
    pub strays: u64,
    /// The items that ran out of room.
    pub outgrown: u64,
}

/// Returns false if the body must run on the JVM and no item has run, or if a tentative launch gave up.
pub fn for_each<'e>(
    env: Env<'e>,
    runner: &mut impl Runner,
    cache: &Cache,
    count: i32,
    body: &Body<'e>,
    settings: &Settings,
) -> Result<bool, Failure<'e>> {
    env.reserve_locals(4 * MAX_LOCAL_OBJECTS as i32)?;
    let pending = std::iter::once(0..count).collect();
    let mut launch = Launch {
        env,
        body,
        settings,
        count,
        pending,
        failure: None,
        stretch: FIRST_STRETCH,
        generalized: 0,
        started: 0,
        has_scouted: false,
        strays: 0,
        outgrown: 0,
    };
    while !launch.pending.is_empty() {
        if !launch.use_device(runner, cache)? {
            if settings.is_tentative || launch.started == 0 && !launch.has_scouted {
                return Ok(false);
            }
            runner.yield_to_jvm(env)?;
            launch.pending.drain(..).try_for_each(|items| body.run_in_order(items))?;
        }
    }
    launch.failure.map_or(Ok(true), Err)
}

impl<'e> Launch<'_, 'e> {
    /// Runs until the items are done or Java has run, which may have changed any input.
    /// Returns false if what is pending must go to the JVM.
    fn use_device<R: Runner>(&mut self, runner: &mut R, cache: &Cache) -> Result<bool, Failure<'e>> {
        let (kernel, inputs) = cache.kernel_for(self.env, self.body, self.settings);
        let code = match &kernel.code {
            Ok(_) if kernel.is_abandoned.load(Relaxed) && !self.settings.is_strict => return Ok(false),
            Ok(code) => code,
            Err(cause) => return self.refuse(&kernel, cause),
        };
        if code.analyzed.resumes_to_initialize && !kernel.has_scouted.swap(true, Relaxed) && self.count > 1 {
            runner.yield_to_jvm(self.env)?;
            self.scout();
            return Ok(true);
        }
        if self.started == 0 && !code.analyzed.schema.zones.is_empty() {
            kernel.allowance.count_launch();
        }
        let (start, budget) = (Instant::now(), kernel.allowance.get());
        let marshalled =
            match Marshalled::new(self.env, &kernel.symbols, code, inputs, budget, self.count, R::NEEDS_IDENTITY) {
                Ok(marshalled) => marshalled,
                Err(Unfit::NewClasses(classes)) => return self.generalize(cache, &kernel, classes),
                Err(Unfit::Aliased) => return self.generalize(cache, &kernel, Vec::new()),
                Err(Unfit::TooLarge(excess)) => return self.refuse(&kernel, &compile::Error::TooLarge(excess)),
                Err(Unfit::Thrown(thrown)) => return Err(thrown.into()),
            };
        let refresh = kernel.reads_volatile().then(|| Instant::now() + SLICE.max(start.elapsed() * WORK_PER_WALK));
        let ran = match self.run_windows(runner, code, &marshalled, kernel.batch.load(Relaxed), refresh) {
            Err(Stop::Failed(failure)) => return Err(failure),
            Err(Stop::Refused(cause)) => Err(cause),
            Ok(ran) => Ok(ran),
        };
        marshalled.write_back()?;
        self.body.resolve_result(|handle| marshalled.object(code.analyzed.schema.result, handle))?;
        match ran {
            Ok(ran) if ran.exited.is_empty() => {}
            Ok(ran) if self.settings.is_tentative => {
                let mut sites = ran.exited.iter().filter_map(|each| each.site);
                let will_recur = sites.any(|site| matches!(ran.sites[site].cause, Cause::Unsupported(_)));
                kernel.is_abandoned.fetch_or(will_recur, Relaxed);
                return Ok(false);
            }
            Ok(ran) => {
                runner.yield_to_jvm(self.env)?;
                self.hand_back::<R>(&kernel, code, &marshalled, budget, ran)
            }
            Err(cause) => return self.refuse(&kernel, &cause),
        }
        Ok(true)
    }

    /// Replaces a kernel whose world was too small.
    fn generalize(
        &mut self,
        cache: &Cache,
        kernel: &Arc<Kernel>,
        classes: Vec<(ZoneId, Object<'e>)>,
    ) -> Result<bool, Failure<'e>> {
        self.generalized += 1;
        if self.generalized > MAX_GENERALIZED {
            let excess = format!("its objects still brought new classes after {MAX_GENERALIZED} compilations");
            return self.refuse(kernel, &compile::Error::TooLarge(excess));
        }
        let wider = Arc::new(kernel.generalize(self.env, self.body, self.settings, classes));
        if let (Err(cause), false) = (&wider.code, wider.is_worth_keeping()) {
            return self.refuse(&wider, cause);
        }
        cache.replace(kernel, wider);
        Ok(true)
    }

    /// Runs items until some exit or the objects must be walked again, which they must at `refresh`. Returns the last
    /// run.
    fn run_windows<'k, R: Runner>(
        &mut self,
        runner: &mut R,
        code: &'k Code,
        marshalled: &Marshalled<'e>,
        max_exits: usize,
        refresh: Option<Instant>,
    ) -> Result<Ran<'k>, Stop<'e>> {
        while let Some(first) = self.pending.front().map(|items| items.start) {
            let window_end = (first - first % marshalled.window()).saturating_add(marshalled.window());
            let end = if refresh.is_some() { window_end.min(first.saturating_add(self.stretch)) } else { window_end };
            let mut later = split_from(&mut self.pending, end);
            let ran = runner.run(code, marshalled, &mut self.pending, max_exits);
            let is_through = self.pending.is_empty();
            self.pending.drain(..).for_each(|items| put_back(&mut later, items));
            self.pending = later;

            let ran = ran?;
            R::LAUNCHES.add((self.started == 0 && ran.started > 0).into());
            R::ITEMS.add(ran.started - ran.exited.len() as u64);
            self.started += ran.started;
            let is_stale = refresh.is_some_and(|refresh| Instant::now() > refresh);
            let is_window_done = self.pending.front().is_none_or(|items| items.start >= window_end);
            if !ran.exited.is_empty() || is_stale || (is_window_done && marshalled.needs_new_walk_for_each_window()) {
                return Ok(ran);
            }
            if is_through {
                self.stretch = self.stretch.saturating_mul(2);
            }
        }
        Ok(Ran::default())
    }

    /// Runs the lowest item on the JVM. If every item needs a class, that saves resuming many.
    fn scout(&mut self) {
        let Some(items) = self.pending.pop_front() else { return };
        put_back(&mut self.pending, items.start + 1..items.end);
        Counter::ItemsHandedBack.add(1);
        self.has_scouted = true;
        if let Err(thrown) = self.body.run_item(items.start) {
            self.fail(items.start, thrown.into());
        }
    }

    fn refuse(&self, kernel: &Kernel, cause: &compile::Error) -> Result<bool, Failure<'e>> {
        if self.settings.is_strict {
            return Err(Failure::not_compiled(self.body, cause));
        }
        if !self.settings.is_tentative {
            kernel.warn(|| format!("a lambda runs on the JVM, because {cause}"));
        }
        Ok(false)
    }

    /// Any earlier failure was of a higher item, since the items above that one were dropped.
    pub fn fail(&mut self, item: i32, failure: Failure<'e>) {
        self.failure = Some(failure);
        self.pending.retain(|items| items.start < item);
    }
}

/// Takes the items from `first` on off the list.
fn split_from(pending: &mut VecDeque<Items>, first: i32) -> VecDeque<Items> {
    let mut later = pending.split_off(pending.partition_point(|items| items.start < first));
    if let Some(last) = pending.back_mut().filter(|last| last.end > first) {
        later.push_front(first..std::mem::replace(&mut last.end, first));
    }
    later
}
