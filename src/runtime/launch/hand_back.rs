//! What becomes of the items that left the device, and of a body whose items do so too often.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Launch, split_from};
use crate::abi::Budget;
use crate::abi::DeoptRecord;
use crate::bytecode::MethodId;
use crate::device::put_back;
use crate::front::Arrival;
use crate::ir::{Cause, Deopt, Resource, Resumption};
use crate::jvm::{Body, Thrown};
use crate::pipeline;
use crate::runtime::Failure;
use crate::runtime::backend::runner::{Ran, Runner};
use crate::runtime::code::Code;
use crate::runtime::deopt::rebuild::Rebuilder;
use crate::runtime::deopt::rescue::{Rescue, Terms};
use crate::runtime::deopt::resume;
use crate::runtime::kernel::{Kernel, exceptional};
use crate::runtime::marshal::{Arrivals, Marshalled, Strangers};
use crate::runtime::report::journal::{self, Note};
use crate::runtime::report::on_one_line;
use crate::runtime::report::statistics::Counter;

/// Deopts are finished in batches that grow to this size.
const MAX_BATCH: usize = 1024;
/// While no more ranges than this are pending, it matters little how short they are.
const FEW_RANGES: usize = 256;
/// A body moves to the JVM when more than one item in this many comes back, and there are enough to tell.
const TOO_OFTEN: u64 = 16;
const ENOUGH_TO_TELL: u64 = 32;
/// It also does once so many items have run out of patience.
const MAX_SPINS: u64 = 4;
/// Items that outgrow their budget are common when more than one in this many has.
const COMMON: u64 = 1024;
/// So they are once this many have, if they have come back too often.
const SEVERAL: u64 = 16;

/// The items that have left the device in one run, lowest first.
pub(super) struct Batch<'a, 'e> {
    rebuilder: Rebuilder<'a, 'e>,
    deoptimized: Vec<DeoptRecord>,
    sites: &'a [Deopt],
    /// How many this thread has taken, unless it shares them through a rescue.
    taken: usize,
    rescue: Option<Rescue<'a, 'e>>,
}

impl<'a, 'e> Batch<'a, 'e> {
    pub fn new(rebuilder: Rebuilder<'a, 'e>, Ran { mut deoptimized, sites, .. }: Ran<'a>) -> Self {
        deoptimized.sort_unstable_by_key(|each| each.item);
        Batch { rebuilder, deoptimized, sites, taken: 0, rescue: None }
    }

    /// The position of the next item for this thread.
    fn claim(&mut self) -> Option<usize> {
        self.taken += 1;
        Some(self.rescue.as_ref().map_or(self.taken - 1, Rescue::claim)).filter(|&next| next < self.deoptimized.len())
    }

    fn deopt(&self, position: usize) -> Option<&'a Deopt> {
        self.deoptimized[position].site.map(|site| &self.sites[site])
    }

    /// The deopt of an item that has had an effect, and so cannot start again.
    fn saved(&self, position: usize) -> Option<&'a Deopt> {
        self.deopt(position).filter(|deopt| deopt.resumption != Resumption::Restart)
    }

    fn count(&self, is_counted: fn(&Cause) -> bool) -> u64 {
        (0..self.deoptimized.len()).filter_map(|it| self.deopt(it)).filter(|deopt| is_counted(&deopt.cause)).count()
            as u64
    }

    /// For each item, the length of the run of consecutive items that it is in.
    fn runs(&self) -> Vec<usize> {
        let runs = self.deoptimized.chunk_by(|each, next| each.item + 1 == next.item);
        runs.flat_map(|run| std::iter::repeat_n(run.len(), run.len())).collect()
    }
}

/// Notes the objects and the paths for which the kernel lacks code, so that it is replaced before it runs again.
pub(super) fn note_surprises<'e>(code: &Code, marshalled: &Marshalled<'e>, ran: &Ran) -> Result<(), Thrown<'e>> {
    for DeoptRecord { item, site, state, .. } in &ran.deoptimized {
        let Some(deopt) = site.map(|site| &ran.sites[site]) else { continue };
        if let Cause::Unreached { method, pc } = deopt.cause {
            code.slot::<Arrivals>().add(Arrival { item: *item, method: MethodId::from_u32(method), pc });
        }
        if deopt.cause == Cause::NoHash {
            code.slot::<Strangers>().ask_for_copy("it needs the identity hashes of objects that have none yet");
        }
        let Some(position) = deopt.stranger() else { continue };
        let operand = deopt.frame_state.operands[position];
        if let Some((zone, object)) = operand.zone.zip(marshalled.operand(operand, state[position])?) {
            code.slot::<Strangers>().meet(zone, &object);
        }
    }
    Ok(())
}

impl<'e> Launch<'_, 'e> {
    /// Finishes items on this thread, lowest first. They ran under this budget.
    pub(super) fn hand_back<R: Runner>(
        &mut self,
        kernel: &Kernel,
        code: &Code,
        budget: Budget,
        mut batch: Batch<'_, 'e>,
    ) -> Result<(), Thrown<'e>> {
        kernel.batch.store(MAX_BATCH.min(2 * kernel.batch.load(Relaxed)), Relaxed);
        self.outgrown += batch.count(|cause| matches!(cause, Cause::Full(_)));
        self.publishers += batch.count(|cause| *cause == Cause::Publishes);
        if self.are_many(self.publishers) {
            code.slot::<Strangers>().ask_for_copy("many of its items publish a reference");
        }
        let unsupported = batch.count(|cause| matches!(cause, Cause::Unsupported(_)));
        // A program that never asked for Sunda has not agreed to have its locks and its I/O take turns on one thread.
        let needs_pool = self.mode.rules.is_stream && !self.is_alone && !self.mode.leaves_items && unsupported > 0;
        let mut is_leaving = needs_pool || self.is_too_often(unsupported) || self.has_spun_too_often(code, &batch);
        let deopts = (0..batch.deoptimized.len()).filter_map(|it| batch.deopt(it));
        if let Some(deopt) = deopts.min_by_key(|it| !matches!(it.cause, Cause::Unsupported(_))).filter(|_| is_leaving) {
            abandon(kernel, deopt);
        }
        let is_common = self.outgrown > self.count as u64 / COMMON
            || self.outgrown >= SEVERAL && self.outgrown * TOO_OFTEN > self.started;
        let grows = |deopt: Option<&Deopt>| {
            deopt.is_some_and(|it| match it.cause {
                Cause::Full(what) => kernel.allowance.grow(budget, what, is_common),
                _ => matches!(it.cause, Cause::NewClass | Cause::NoHash | Cause::Unreached { .. }),
            })
        };
        let mut stays = Vec::new();
        for (position, run) in batch.runs().into_iter().enumerate() {
            let has_grown = grows(batch.deopt(position)) || self.makes_exception(&batch, position, budget);
            stays.push(batch.saved(position).is_some() || !self.is_better_restarted::<R>(kernel, has_grown, run, 0));
            if !stays[position] {
                put_back(&mut self.pending, batch.deoptimized[position].item..batch.deoptimized[position].item + 1);
            }
        }
        let mut stays = stays.into_iter();
        batch.deoptimized.retain(|_| stays.next().expect("each item has an entry"));

        let pipeline::Rules { is_auto, is_stream, .. } = self.mode.rules;
        let pipeline::Analyzed { may_block, may_queue, .. } = *code.analyzed;
        if let (Body::Lambda(lambda), true) = (self.body, may_block && !self.mode.leaves_items) {
            let terms = Terms { pending: (is_auto || is_stream).then_some(&self.pending), may_queue };
            batch.rescue = Rescue::offer(self.env, lambda, &batch.rebuilder, &batch.deoptimized, batch.sites, terms);
        }
        // A rescuer would not know of an item that is put back now, so none is while a later one might wait for it.
        let last_saved = (0..batch.deoptimized.len()).rfind(|&it| batch.rescue.is_some() && batch.saved(it).is_some());
        let (runs, mut restarted, mut is_outdated, mut failed) = (batch.runs(), VecDeque::new(), false, None);
        while let Some(position) = batch.claim() {
            let (item, deopt, saved) = (batch.deoptimized[position].item, batch.deopt(position), batch.saved(position));
            if let (Some(deopt), true) = (deopt, is_leaving) {
                abandon(kernel, deopt);
            }
            let may_restart = saved.is_none() && last_saved.is_none_or(|last| last < position);
            if may_restart && self.is_better_restarted::<R>(kernel, is_outdated, runs[position], restarted.len()) {
                put_back(&mut restarted, item..item + 1);
                continue;
            }
            let (cause, has_grown) = (deopt.map(|deopt| (&deopt.cause, &deopt.place)), grows(deopt));
            Counter::ItemsHandedBack.add(1);
            let outcome = match saved {
                Some(deopt) if self.mode.leaves_items => {
                    restarted = split_from(&mut restarted, item);
                    self.resume_in_turn(&batch, position, deopt)
                }
                Some(deopt) => self.resume(&batch, position, deopt),
                None => self.restart_on_jvm(item),
            };
            let (reached, place) = cause.map_or((&Cause::Throws, ""), |(cause, place)| (cause, place));
            self.note_hand_back(item, reached, place, outcome.is_err());
            match (outcome, cause) {
                (Err(thrown), _) => {
                    // If the next launch throws too, it had better stop soon.
                    kernel.batch.store(1, Relaxed);
                    failed = Some((item, thrown.into()));
                    break;
                }
                _ if has_grown => {}
                (_, Some((Cause::Publishes, _))) => {}
                (_, Some((Cause::Uninitialized(_), _))) if kernel.is_outdated(self.env) => is_outdated = true,
                // The caller will initialise the class or throw, as it runs the item.
                (_, Some((Cause::Uninitialized(_) | Cause::Throws, _))) if self.mode.leaves_items => {}
                (_, Some((cause @ Cause::Unsupported(_), place))) if self.mode.is_strict => {
                    let message = format!("item {item} was finished on the JVM, because it reached {cause} at {place}");
                    failed = Some((item, Failure::Offload(message)));
                    break;
                }
                _ => {
                    self.recurring_deopts += 1;
                    is_leaving |= self.is_too_often(0);
                    if let Some((cause @ (Cause::Unsupported(_) | Cause::Full(_) | Cause::Uninitialized(_)), place)) =
                        cause
                    {
                        kernel.warn(|| format!("items are finished on the JVM when they reach {cause} at {place}"));
                    }
                }
            }
        }

        if failed.is_some() {
            self.finish_begun(&mut batch);
        }
        let elsewhere = batch.rescue.take().map_or(Ok(None), |rescue| rescue.end(&mut self.pending))?;
        restarted.into_iter().for_each(|items| put_back(&mut self.pending, items));
        let failures = failed.into_iter().chain(elsewhere.map(|(item, thrown)| (item, thrown.into())));
        if let Some((item, failure)) = failures.min_by_key(|&(item, _)| item) {
            self.fail(item, failure);
        }
        Ok(())
    }

    /// Gives a rare item that can start again the room that it lacks, for its next run alone. Under `auto` nobody can
    /// tell where it ran, and the JVM is quicker about it.
    fn makes_exception(&mut self, batch: &Batch, position: usize, used: Budget) -> bool {
        let Some(&Deopt { cause: Cause::Full(what), resumption: Resumption::Restart, .. }) = batch.deopt(position)
        else {
            return false;
        };
        let Some(wanted) = exceptional(used, what).filter(|_| !self.mode.rules.is_auto) else { return false };
        let (budget, end) = self.exception.get_or_insert((wanted, 0));
        *budget = budget.max(wanted);
        *end = (*end).max(batch.deoptimized[position].item + 1);
        true
    }

    /// Whether an item that can start again is better off with the JVM's own threads, or with the next kernel or
    /// budget if that will suit it. It is one of a run of so many, and `waiting` ranges are yet to be put back.
    fn is_better_restarted<R: Runner>(&self, kernel: &Kernel, will_suit: bool, run: usize, waiting: usize) -> bool {
        will_suit && (run >= R::SHORTEST_RUN || self.pending.len() + waiting < FEW_RANGES)
            || kernel.is_abandoned.load(Relaxed) && !self.mode.is_strict
    }

    /// For the rest of a batch, which need not run, since the launch will throw. An item that has had an effect must
    /// still not stop halfway, or skip a `finally`. Their exceptions are dropped.
    pub(super) fn finish_begun(&self, batch: &mut Batch<'_, 'e>) {
        while let Some(position) = batch.claim() {
            let Some(deopt) = batch.saved(position) else { continue };
            match deopt.cause {
                // These are at their own exceptions already.
                Cause::Throws | Cause::NoClass => continue,
                // It may be waiting for what the caller does next, which would hang a stream too.
                Cause::Full(Resource::Patience) if !self.mode.rules.is_auto => continue,
                _ => Counter::ItemsHandedBack.add(1),
            }
            let has_thrown = self.resume(batch, position, deopt).is_err();
            self.note_hand_back(batch.deoptimized[position].item, &deopt.cause, &deopt.place, has_thrown);
        }
    }

    fn resume(&self, batch: &Batch<'_, 'e>, position: usize, deopt: &Deopt) -> Result<(), Thrown<'e>> {
        let DeoptRecord { item, state, .. } = &batch.deoptimized[position];
        let rebuilt = batch.rescue.as_ref().and_then(|rescue| rescue.frames(position));
        let (frames, values) = rebuilt.map_or_else(|| batch.rebuilder.frames(deopt, state), Ok)?;
        self.body.keep_result(*item, resume::finish(self.env, batch.rebuilder.symbols, &frames, values)?)
    }

    /// The caller first runs the lower items that the device has left, and passes their results on. Even if that
    /// throws, this item has had an effect, and must end.
    fn resume_in_turn(&mut self, batch: &Batch<'_, 'e>, position: usize, deopt: &Deopt) -> Result<(), Thrown<'e>> {
        let item = batch.deoptimized[position].item;
        self.pending = split_from(&mut self.pending, item);
        let lower = self.body.catch_up(item);
        lower.and(self.resume(batch, position, deopt)).and_then(|()| self.body.catch_up(item + 1))
    }

    /// The place is empty if it is not known.
    pub(super) fn note_hand_back(&self, item: i32, cause: &dyn Display, place: &str, has_thrown: bool) {
        journal::note(|| {
            let (lambda, cause, place) = (self.body.name(), cause.to_string(), on_one_line(place));
            Note::HandBack { lambda, item, cause, place, has_thrown }
        });
    }

    /// Whether the JVM is the better place for the body, counting so many more recurring deopts.
    fn is_too_often(&self, more: u64) -> bool {
        !self.mode.is_strict && self.are_many(self.recurring_deopts + more)
    }

    /// An item that spins on a lock whose holder has left wastes all its patience, however few such items there are.
    fn has_spun_too_often(&self, code: &Code, batch: &Batch) -> bool {
        #[derive(Default)]
        struct Spins(AtomicU64);
        let more = batch.count(|cause| *cause == Cause::Full(Resource::Patience));
        code.analyzed.may_spin
            && !self.mode.is_strict
            && code.slot::<Spins>().0.fetch_add(more, Relaxed) + more >= MAX_SPINS
    }

    fn are_many(&self, deopts: u64) -> bool {
        deopts * TOO_OFTEN > self.started && deopts >= ENOUGH_TO_TELL.min(self.count as u64 / 4 + 2)
    }
}

fn abandon(kernel: &Kernel, Deopt { cause, place, .. }: &Deopt) {
    kernel.is_abandoned.store(true, Relaxed);
    kernel.warn(|| format!("a lambda runs on the JVM, because its items reach {cause} at {place}"));
}
