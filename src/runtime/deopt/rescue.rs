//! Keeps a launch going while its own thread is held up in an item that was handed back.
//!
//! That item may be waiting for another one, which a stream would run on another thread. So before any is finished, all
//! that is left of the launch is described to `Rescue.java`, whose threads take from it if the wait lasts.
//!
//! A stream also has a thread for each item that it has begun. So if such items [may wait for each
//! other](crate::pipeline::Analyzed::may_queue), each gets one.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::rebuild::{Frames, Rebuilder};
use super::resume;
use crate::abi::{DeoptRecord, Items};
use crate::bytecode::{Number, names};
use crate::device::take_front;
use crate::ir::{Cause, Deopt, Frame, Resource, Resumption};
use crate::jvm::{Body, Env, JavaValue, Object, Retained, Symbols, Thrown};
use crate::runtime::report::statistics::Counter;

/// The timer's locks would stay taken if the stack overflowed inside them. HotSpot keeps 100 KB of this to itself.
const LEAST_STACK_BYTES: usize = 160 << 10;

pub fn has_stack_to_spare() -> bool {
    stacker::remaining_stack().is_some_and(|left| left >= LEAST_STACK_BYTES)
}

/// The items that have left the device, lowest first, in a form that any thread can finish.
pub struct Backlog<'a> {
    lambda: Retained,
    symbols: &'a Symbols,
    /// An item that has no frames starts again.
    items: Vec<(i32, Option<SharedFrames>)>,
    /// Each item goes to the thread that counts past it.
    claimed: AtomicUsize,
    /// The items that threw on a rescuer's thread.
    failures: Mutex<Vec<(i32, Retained)>>,
}

type SharedFrames = (Vec<Frame>, Vec<Shared>);

enum Shared {
    Number(Number),
    Reference(Option<Retained>),
}

/// What other threads may do.
pub struct Terms<'p> {
    /// The items that have not begun, if the common pool may take those and the backlog's.
    pub pending: Option<&'p VecDeque<Items>>,
    pub may_queue: bool,
}

/// The offer of a backlog and of the pending items to other threads, until it is ended or dropped.
pub struct Rescue<'a, 'e> {
    env: Env<'e>,
    /// Java has its address.
    backlog: Box<Backlog<'a>>,
    offer: Option<Object<'e>>,
}

impl Backlog<'_> {
    /// Finishes the lowest item that no thread has claimed, if there is one.
    pub fn finish_next(&self, env: Env) {
        let position = self.claimed.fetch_add(1, Relaxed);
        let Some(&(item, _)) = self.items.get(position) else { return };
        Counter::ItemsHandedBack.add(1);
        let outcome = match self.frames(env, position) {
            Some((frames, values)) => resume::finish(env, self.symbols, &frames, values).map(drop),
            None => Body::Lambda(self.lambda.get(env).expect("a global reference is not null")).run_item(item),
        };
        if let Err(thrown) = outcome {
            self.failures.lock().push((item, thrown.0.retain(false)));
        }
    }

    fn frames<'e>(&self, env: Env<'e>, position: usize) -> Option<Frames<'e>> {
        let (frames, values) = self.items[position].1.as_ref()?;
        let own = |value: &Shared| match value {
            Shared::Number(number) => JavaValue::Number(*number),
            Shared::Reference(object) => JavaValue::Reference(object.as_ref().and_then(|it| it.get(env))).into_global(),
        };
        Some((frames.clone(), values.iter().map(own).collect()))
    }
}

impl<'a, 'e> Rescue<'a, 'e> {
    /// Whether no other thread may run this thread's items in Java.
    pub fn is_barred(env: Env<'e>) -> Result<bool, Thrown<'e>> {
        Ok(!has_stack_to_spare() || env.call_static(names::RESCUE, "isBarred", "()Z", &[])?.number().bits() != 0)
    }

    /// `deoptimized` must be in order. Returns `None` if none of them could wait, or if there is no room for the offer.
    pub fn offer(
        env: Env<'e>,
        lambda: &Object<'e>,
        rebuilder: &Rebuilder<'a, 'e>,
        deoptimized: &[DeoptRecord],
        sites: &[Deopt],
        Terms { pending, may_queue }: Terms,
    ) -> Option<Self> {
        let deopt_of = |each: &DeoptRecord| each.site.map(|site| &sites[site]);
        let is_bounded = |cause: &Cause| match cause {
            Cause::Full(what) => *what != Resource::Patience && !may_queue,
            _ => *cause == Cause::Throws,
        };
        let cannot_wait = |each| deopt_of(each).is_some_and(|it| is_bounded(&it.cause));
        let has_work = pending.is_some() || may_queue && deoptimized.len() > 1;
        if !has_work || deoptimized.iter().all(cannot_wait) || !has_stack_to_spare() {
            return None;
        }
        let share = |value: JavaValue| match value {
            JavaValue::Number(number) => Shared::Number(number),
            JavaValue::Reference(object) => Shared::Reference(object.map(|it| it.retain(false))),
        };
        let describe = |each: &DeoptRecord| {
            let saved = deopt_of(each).filter(|deopt| deopt.resumption != Resumption::Restart);
            let frames = saved.map(|deopt| rebuilder.frames(deopt, &each.state)).transpose().ok()?;
            Some((each.item, frames.map(|(frames, values)| (frames, values.into_iter().map(share).collect()))))
        };
        let (items, symbols) = (deoptimized.iter().map(describe).collect::<Option<_>>()?, rebuilder.symbols);
        let (claimed, failures) = Default::default();
        let backlog = Box::new(Backlog { lambda: lambda.retain(false), symbols, items, claimed, failures });
        let bounds = pending.map(|pending| Vec::from_iter(pending.iter().flat_map(|items| [items.start, items.end])));
        let args = [
            lambda.into(),
            JavaValue::long(&raw const *backlog as i64),
            JavaValue::int(deoptimized.len() as i32),
            JavaValue::Reference(bounds.map(|bounds| env.int_array(&bounds)).transpose().ok()?),
            JavaValue::int(may_queue.into()),
        ];
        let descriptor = "(Ljava/util/function/IntConsumer;JI[IZ)Ldev/sunda/internal/threads/Rescue;";
        let offer = env.call_static(names::RESCUE, "offer", descriptor, &args).ok()?.object().cloned();
        Some(Rescue { env, backlog, offer })
    }

    /// The position of the next deoptimised item for the launch's own thread, which may be past the last.
    pub fn claim(&self) -> usize {
        self.backlog.claimed.fetch_add(1, Relaxed)
    }

    /// Of an item that this thread has claimed, unless it starts again.
    pub fn frames(&self, position: usize) -> Option<Frames<'e>> {
        self.backlog.frames(self.env, position)
    }

    /// Waits for the items that other threads have begun. Takes those that were pending off the list, and returns the
    /// lowest item that threw there.
    pub fn end(mut self, pending: &mut VecDeque<Items>) -> Result<Option<(i32, Thrown<'e>)>, Thrown<'e>> {
        let mut failures = Vec::new();
        if let Some(report) = self.withdraw()? {
            let number = |index| report.reference_at(index).map(|it| it.expect("the report has its numbers"));
            let &[taken, failed] = &number(0)?.ints()?[..] else { unreachable!("the report has two numbers") };
            let mut left = taken as usize;
            while let Some(items) = take_front(pending, left).filter(|items| !items.is_empty()) {
                left -= items.len();
            }
            failures.extend(report.reference_at(1)?.map(|thrown| (failed, Thrown(thrown))));
        }
        let lowest = self.backlog.failures.lock().drain(..).min_by_key(|&(item, _)| item);
        failures.extend(lowest.and_then(|(item, thrown)| Some((item, Thrown(thrown.get(self.env)?)))));
        Ok(failures.into_iter().min_by_key(|&(item, _)| item))
    }

    /// Returns Java's report, if other threads have taken part.
    fn withdraw(&mut self) -> Result<Option<Object<'e>>, Thrown<'e>> {
        let Some(offer) = &self.offer else { return Ok(None) };
        let descriptor = "(Ldev/sunda/internal/threads/Rescue;)[Ljava/lang/Object;";
        let report = self.env.call_static(names::RESCUE, "end", descriptor, &[offer.into()])?;
        self.offer = None;
        Ok(report.object().cloned())
    }
}

impl Drop for Rescue<'_, '_> {
    /// Java's threads must be done with the backlog before it is freed. The offer was made with stack to
    /// spare, so only a want of heap can fail it, and that passes.
    fn drop(&mut self) {
        while self.withdraw().is_err() {
            std::thread::yield_now();
        }
    }
}
