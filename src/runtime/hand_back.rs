//! What becomes of the items that left the device, and of a body whose items do so too often.

use std::sync::atomic::Ordering::Relaxed;

use super::Failure;
use super::code::Code;
use super::explain::on_one_line;
use super::journal::{self, Note};
use super::kernel::Kernel;
use super::launch::Launch;
use super::marshal::Marshalled;
use super::rebuild::Rebuilder;
use super::resume;
use super::runner::{Ran, Runner};
use super::statistics::Counter;
use crate::abi::Exited;
use crate::abi::heap::Budget;
use crate::device::put_back;
use crate::ir::{Cause, Exit, Resource, Resumption};
use crate::jvm::Thrown;

/// Exits are finished in batches that grow to this size.
const MAX_BATCH: usize = 1024;
/// While no more ranges than this are pending, it matters little how short they are.
const FEW_RANGES: usize = 256;
/// A body moves to the JVM when more than one item in this many comes back, and there are enough to tell.
const TOO_OFTEN: u64 = 16;
const ENOUGH_TO_TELL: u64 = 32;
/// Items that outgrow their budget are common when more than one in this many has.
const COMMON: u64 = 1024;

impl<'e> Launch<'_, 'e> {
    /// Finishes items on this thread, lowest first. They ran under this budget.
    pub(super) fn hand_back<R: Runner>(
        &mut self,
        kernel: &Kernel,
        code: &Code,
        marshalled: &Marshalled<'e>,
        budget: Budget,
        Ran { mut exited, sites, .. }: Ran,
    ) {
        exited.sort_unstable_by_key(|each| each.item);
        kernel.batch.store(MAX_BATCH.min(2 * kernel.batch.load(Relaxed)), Relaxed);
        let exit_of = |each: &Exited| each.site.map(|site| &sites[site]);
        let recurring = exited.iter().filter_map(exit_of).filter(|exit| matches!(exit.cause, Cause::Unsupported(_)));
        let mut is_leaving = self.is_too_often(recurring.count() as u64);
        self.outgrown +=
            exited.iter().filter_map(exit_of).filter(|exit| matches!(exit.cause, Cause::Full(_))).count() as u64;
        let rebuilder = Rebuilder::new(kernel, code, marshalled);
        let (mut is_outdated, mut failed) = (false, None);
        let runs = exited.chunk_by(|each, next| each.item + 1 == next.item);
        for (each, run) in runs.flat_map(|run| run.iter().map(|each| (each, run.len()))) {
            let (item, exit) = (each.item, exit_of(each));
            let saved = exit.filter(|exit| exit.resumption != Resumption::Restart);
            if let (Some(exit), true) = (exit, is_leaving) {
                kernel.is_abandoned.store(true, Relaxed);
                let (cause, place) = (&exit.cause, &exit.place);
                kernel.warn(|| format!("a lambda runs on the JVM, because many of its items reach {cause} at {place}"));
            }
            let cause = exit.map(|exit| (&exit.cause, &exit.place));
            let has_grown = matches!(cause, Some((&Cause::Full(resource), _))
                if kernel.allowance.grow(budget, resource, self.outgrown > self.count as u64 / COMMON));
            // An item that can start again is better off with the next kernel, or with the JVM's own threads.
            let suits_device =
                (is_outdated || has_grown) && (run >= R::SHORTEST_RUN || self.pending.len() < FEW_RANGES);
            if saved.is_none() && (suits_device || kernel.is_abandoned.load(Relaxed) && !self.settings.is_strict) {
                put_back(&mut self.pending, item..item + 1);
                continue;
            }
            Counter::ItemsHandedBack.add(1);
            let outcome = match saved {
                Some(exit) => self.resume(&rebuilder, each, exit),
                None => self.body.run_item(item),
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
                (_, Some((Cause::Uninitialized, _))) if kernel.is_outdated(self.env) => is_outdated = true,
                (_, Some((cause @ Cause::Unsupported(_), place))) if self.settings.is_strict => {
                    let message = format!("item {item} was finished on the JVM, because it reached {cause} at {place}");
                    failed = Some((item, Failure::Offload(message)));
                    break;
                }
                _ => {
                    self.strays += 1;
                    is_leaving = self.is_too_often(0);
                    if let Some((cause @ (Cause::Unsupported(_) | Cause::Full(_) | Cause::Uninitialized), place)) =
                        cause
                    {
                        kernel.warn(|| format!("items are finished on the JVM when they reach {cause} at {place}"));
                    }
                }
            }
        }

        if let Some((failed, failure)) = failed {
            self.finish_begun(&rebuilder, &exited[exited.partition_point(|each| each.item <= failed)..], sites);
            self.fail(failed, failure);
        }
    }

    /// For items that need not run, since the launch will throw. One that has had an effect must still not stop
    /// halfway, or skip a `finally`. Their exceptions are dropped.
    pub(super) fn finish_begun(&self, rebuilder: &Rebuilder<'_, 'e>, exited: &[Exited], sites: &[Exit]) {
        let mut runaways = 0;
        for each in exited {
            let exit = each.site.map(|site| &sites[site]);
            let Some(exit) = exit.filter(|exit| exit.resumption != Resumption::Restart) else { continue };
            match exit.cause {
                // These are at their own exceptions already.
                Cause::Throws | Cause::NoClass => continue,
                // It may be waiting for what the caller does next. Under `auto` no other thread shares its volatiles.
                Cause::Full(Resource::Patience) if !self.settings.rules.is_auto => continue,
                // A stack takes milliseconds to overflow, and a card may have handed back a million.
                Cause::Full(_) if runaways >= MAX_BATCH => continue,
                _ => Counter::ItemsHandedBack.add(1),
            }
            let has_thrown = self.resume(rebuilder, each, exit).is_err();
            runaways += usize::from(has_thrown && matches!(exit.cause, Cause::Full(_)));
            self.note_hand_back(each.item, &exit.cause, &exit.place, has_thrown);
        }
    }

    fn resume(&self, rebuilder: &Rebuilder<'_, 'e>, each: &Exited, exit: &Exit) -> Result<(), Thrown<'e>> {
        let (frames, values) = rebuilder.frames(exit, &each.state)?;
        self.body.keep_result(each.item, resume::finish(self.env, rebuilder.symbols, &frames, values)?)
    }

    /// The place is empty if it is not known.
    pub(super) fn note_hand_back(&self, item: i32, cause: &Cause, place: &str, has_thrown: bool) {
        journal::note(|| {
            let (lambda, cause, place) = (self.body.name(), cause.to_string(), on_one_line(place));
            Note::HandBack { lambda, item, cause, place, has_thrown }
        });
    }

    /// Whether the JVM is the better place for the body, counting so many more strays.
    fn is_too_often(&self, more: u64) -> bool {
        let strays = self.strays + more;
        !self.settings.is_strict
            && strays * TOO_OFTEN > self.started
            && strays >= ENOUGH_TO_TELL.min(self.count as u64 / 4 + 2)
    }
}
