//! The life of one launch: slices on the device until items exit, those items on the JVM, and round again.
//!
//! When an item fails, the items above it are dropped and those below it go on. So the failure that is left at the
//! end is that of the lowest index.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use super::kernel::Kernel;
use super::marshal::{MAX_LOCAL_OBJECTS, Marshalled};
use super::runner::{Ran, Runner, Sites, Stop};
use super::statistics::Counter;
use super::{Cache, Failure, Settings, resume};
use crate::abi::{Exited, Items};
use crate::bytecode::{Kind, Number};
use crate::compile;
use crate::device::put_back;
use crate::ir::{Cause, Resumption, Scalar};
use crate::jvm::{Body, Env, JavaValue};

/// Exits are finished in batches that grow to this size.
const MAX_BATCH: usize = 1024;
/// While no more ranges than this are pending, it matters little how short they are.
const FEW_RANGES: usize = 256;
/// A body moves to the JVM when more than one item in this many comes back, and there are enough to tell.
const TOO_OFTEN: u64 = 16;
const ENOUGH_TO_TELL: u64 = 32;

struct Launch<'a, 'e> {
    env: Env<'e>,
    body: &'a Body<'e>,
    settings: &'a Settings,
    count: i32,
    pending: VecDeque<Items>,
    failure: Option<Failure<'e>>,
    batch: usize,
    started: u64,
    has_scouted: bool,
    /// The items that exited for a reason that will recur, and did not throw.
    strays: u64,
}

/// Returns false if the body must run on the JVM and no item has run.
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
        batch: 1,
        started: 0,
        has_scouted: false,
        strays: 0,
    };
    while !launch.pending.is_empty() {
        if !launch.use_device(runner, cache)? {
            if launch.started == 0 && !launch.has_scouted {
                return Ok(false);
            }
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
            self.scout();
            return Ok(true);
        }
        let marshalled = Marshalled::new(self.env, inputs, &code.analyzed.uses, R::NEEDS_IDENTITY)?;
        while !self.pending.is_empty() {
            let Ran { started, exited, sites } = match runner.run(code, &marshalled, &mut self.pending, self.batch) {
                Ok(ran) => ran,
                Err(Stop::Refused(cause)) => return self.refuse(&kernel, &cause),
                Err(Stop::Failed(failure)) => return Err(failure),
            };
            R::LAUNCHES.add((self.started == 0 && started > 0).into());
            R::ITEMS.add(started - exited.len() as u64);
            self.started += started;
            if !exited.is_empty() {
                self.hand_back::<R>(&kernel, sites, &marshalled, exited);
                break;
            }
        }
        self.body.resolve_result(|handle| marshalled.object(handle))?;
        Ok(true)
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
        kernel.warn(|| format!("a lambda runs on the JVM, because {cause}"));
        Ok(false)
    }

    /// Finishes items on this thread, lowest first.
    fn hand_back<R: Runner>(
        &mut self,
        kernel: &Kernel,
        sites: &Sites,
        marshalled: &Marshalled<'e>,
        mut exited: Vec<Exited>,
    ) {
        exited.sort_unstable_by_key(|each| each.item);
        self.batch = MAX_BATCH.min(2 * self.batch);
        let exit_of = |each: &Exited| each.site.map(|site| &sites[site].0);
        let recurring = exited.iter().filter_map(exit_of).filter(|exit| matches!(exit.cause, Cause::Unsupported(_)));
        let mut is_leaving = self.is_too_often(recurring.count() as u64);
        let mut is_outdated = false;
        let runs = exited.chunk_by(|each, next| each.item + 1 == next.item);
        for (each, run) in runs.flat_map(|run| run.iter().map(|each| (each, run.len()))) {
            let (item, exit) = (each.item, exit_of(each));
            let site = each.site.map(|site| &sites[site]).filter(|(exit, _)| exit.resumption != Resumption::Restart);
            if let (Some(exit), true) = (exit, is_leaving) {
                kernel.is_abandoned.store(true, Relaxed);
                kernel.warn(|| {
                    format!(
                        "a lambda runs on the JVM, because many of its items reach {} at {}",
                        exit.cause, exit.place
                    )
                });
            }
            // An item that can start again is better off with the next kernel, or with the JVM's own threads.
            let suits_device = is_outdated && (run >= R::SHORTEST_RUN || self.pending.len() < FEW_RANGES);
            if site.is_none() && (suits_device || kernel.is_abandoned.load(Relaxed) && !self.settings.is_strict) {
                put_back(&mut self.pending, item..item + 1);
                continue;
            }
            Counter::ItemsHandedBack.add(1);
            let outcome = match site {
                Some((exit, types)) => resume::finish(
                    self.env,
                    &kernel.symbols,
                    &exit.frames,
                    saved_values(types, &each.state, marshalled),
                )
                .and_then(|result| self.body.keep_result(item, result)),
                None => self.body.run_item(item),
            };
            match (outcome, exit.map(|exit| (&exit.cause, &exit.place))) {
                (Err(thrown), _) => return self.fail(item, thrown.into()),
                (_, Some((Cause::Uninitialized, _))) if kernel.is_outdated(self.env) => is_outdated = true,
                (_, Some((cause @ Cause::Unsupported(_), place))) if self.settings.is_strict => {
                    return self.fail(
                        item,
                        Failure::Offload(format!(
                            "item {item} was finished on the JVM, because it reached {cause} at {place}"
                        )),
                    );
                }
                (_, exit) => {
                    self.strays += 1;
                    is_leaving = self.is_too_often(0);
                    if let Some((cause @ Cause::Unsupported(_), place)) = exit {
                        kernel.warn(|| format!("items are finished on the JVM when they reach {cause} at {place}"));
                    }
                }
            }
        }
    }

    /// Whether the JVM is the better place for the body, counting so many more strays.
    fn is_too_often(&self, more: u64) -> bool {
        let strays = self.strays + more;
        !self.settings.is_strict
            && strays * TOO_OFTEN > self.started
            && strays >= ENOUGH_TO_TELL.min(self.count as u64 / 4 + 2)
    }

    /// Any earlier failure was of a higher item, since the items above that one were dropped.
    fn fail(&mut self, item: i32, failure: Failure<'e>) {
        self.failure = Some(failure);
        self.pending.retain(|items| items.start < item);
    }
}

fn saved_values<'e>(types: &[Scalar], state: &[u64], marshalled: &Marshalled<'e>) -> Vec<JavaValue<'e>> {
    let values = types.iter().zip(state).map(|(ty, &bits)| match ty {
        Scalar::I32 => JavaValue::Number(Number::from_bits(Kind::Int, bits)),
        Scalar::I64 => JavaValue::Number(Number::from_bits(Kind::Long, bits)),
        Scalar::F32 => JavaValue::Number(Number::from_bits(Kind::Float, bits)),
        Scalar::F64 => JavaValue::Number(Number::from_bits(Kind::Double, bits)),
        Scalar::Ref => JavaValue::Reference(marshalled.object(bits)),
        Scalar::Bool | Scalar::Ptr => unreachable!("a Java frame holds no {ty:?}"),
    });
    values.collect()
}
