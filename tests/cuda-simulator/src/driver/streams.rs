//! Streams and events.
//!
//! Work runs as late as the rules allow: on the thread that waits for it, and only as far as that thread waits. So a
//! caller that forgets to wait sees stale data every time.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;

use super::Handle;
use super::contexts::{self, Context};
use super::report::{self, Counter};
use crate::constants::*;
use crate::failure::{Outcome, require, violation};

pub struct Stream {
    /// Whether it and the default stream wait for each other.
    is_blocking: bool,
    queue: Mutex<Queue>,
    /// Held while one piece of work runs.
    turn: Mutex<()>,
}

#[derive(Default)]
struct Queue {
    pending: VecDeque<Work>,
    submitted: u64,
    finished: u64,
}

type Action = Box<dyn FnOnce(&Context) -> Outcome + Send>;

enum Work {
    Run(Action),
    Await(Point),
}

/// The moment when a stream has finished so many pieces of work.
#[derive(Clone)]
pub struct Point(Arc<Stream>, u64);

pub struct Event {
    is_timed: bool,
    latest: Mutex<Option<(Point, Arc<OnceLock<Instant>>)>>,
}

impl Stream {
    pub fn new(is_blocking: bool) -> Stream {
        Stream { is_blocking, queue: Mutex::default(), turn: Mutex::new(()) }
    }

    fn end(self: &Arc<Self>) -> Point {
        Point(self.clone(), self.queue.lock().submitted)
    }

    fn push(self: &Arc<Self>, work: Work) -> Point {
        let mut queue = self.queue.lock();
        queue.pending.push_back(work);
        queue.submitted += 1;
        Point(self.clone(), queue.submitted)
    }
}

impl Point {
    fn is_reached(&self) -> bool {
        self.0.queue.lock().finished >= self.1
    }

    /// Runs the work up to here. After a fault, it drops that work instead.
    pub fn reach(&self, context: &Context) -> Outcome {
        let stream = &self.0;
        while !self.is_reached() {
            let turn = stream.turn.lock();
            let mut queue = stream.queue.lock();
            if queue.finished >= self.1 {
                break;
            }
            if let Some(Work::Await(other)) = queue.pending.front() {
                let other = other.clone();
                drop(queue);
                if !other.is_reached() {
                    // No lock is held while another stream runs, since that one may come to wait for this.
                    drop(turn);
                    _ = other.reach(context);
                    continue;
                }
                queue = stream.queue.lock();
            }
            let work = queue.pending.pop_front();
            drop(queue);
            if let (Some(Work::Run(action)), Ok(())) = (work, context.health()) {
                action(context).unwrap_or_else(|failure| context.poison(failure));
            }
            stream.queue.lock().finished += 1;
        }
        context.health()
    }

    /// Unfinished work is reported once and then done, so that a caller that polls gets on.
    fn poll(&self, context: &Context) -> Outcome {
        if self.is_reached() { Ok(()) } else { self.reach(context).and(Err(CUDA_ERROR_NOT_READY.into())) }
    }
}

impl Context {
    /// Finds a stream, and makes it wait for those that the default stream's rules put before its next work.
    fn ordered_stream(&self, handle: Handle) -> Outcome<Arc<Stream>> {
        let (stream, earlier) = if matches!(handle, 0 | CU_STREAM_LEGACY) {
            let blocking = self.all::<Stream>().into_iter().filter(|stream| stream.is_blocking);
            (self.default_stream.clone(), blocking.map(|stream| stream.end()).collect())
        } else {
            let stream = self.get::<Stream>(handle)?;
            let earlier = Vec::from_iter(stream.is_blocking.then(|| self.default_stream.end()));
            (stream, earlier)
        };
        earlier.into_iter().filter(|point| !point.is_reached()).for_each(|point| _ = stream.push(Work::Await(point)));
        Ok(stream)
    }

    pub fn submit(&self, stream: Handle, action: impl FnOnce(&Context) -> Outcome + Send + 'static) -> Outcome<Point> {
        Ok(self.ordered_stream(stream)?.push(Work::Run(Box::new(action))))
    }
}

pub fn create(flags: u32) -> Outcome<Handle> {
    let context = contexts::current()?;
    require(flags & !CU_STREAM_NON_BLOCKING == 0, "unknown flags")?;
    report::add(Counter::Streams, 1);
    Ok(context.insert(Stream::new(flags == 0)))
}

/// Its queued work still runs, as on a card.
pub fn destroy(stream: Handle) -> Outcome {
    contexts::releasing(|context| {
        let stream = context.remove::<Stream>(stream)?;
        report::add(Counter::Streams, -1);
        stream.end().reach(context)
    })
}

pub fn synchronize(stream: Handle) -> Outcome {
    contexts::releasing(|context| context.ordered_stream(stream)?.end().reach(context))
}

pub fn query(stream: Handle) -> Outcome {
    contexts::releasing(|context| context.ordered_stream(stream)?.end().poll(context))
}

pub fn synchronize_all() -> Outcome {
    let context = contexts::current()?;
    context.all::<Stream>().iter().chain([&context.default_stream]).try_for_each(|stream| stream.end().reach(&context))
}

pub fn await_event(stream: Handle, event: Handle, flags: u32) -> Outcome {
    let context = contexts::current()?;
    require(flags == 0, "unknown flags")?;
    let (stream, point) = (context.ordered_stream(stream)?, context.get::<Event>(event)?.point());
    point.into_iter().for_each(|point| _ = stream.push(Work::Await(point)));
    Ok(())
}

impl Event {
    /// An event that was never recorded has none, and counts as reached.
    fn point(&self) -> Option<Point> {
        self.latest.lock().as_ref().map(|(point, _)| point.clone())
    }

    fn time(&self) -> Outcome<Instant> {
        let latest = self.latest.lock().clone().filter(|_| self.is_timed);
        let (_, time) = latest.ok_or_else(|| violation(CUDA_ERROR_INVALID_HANDLE, "the event has no recorded time"))?;
        Ok(*time.get().ok_or(CUDA_ERROR_NOT_READY)?)
    }
}

pub fn create_event(flags: u32) -> Outcome<Handle> {
    let context = contexts::current()?;
    require(flags & !(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING) == 0, "unknown flags")?;
    report::add(Counter::Events, 1);
    Ok(context.insert(Event { is_timed: flags & CU_EVENT_DISABLE_TIMING == 0, latest: Mutex::new(None) }))
}

pub fn destroy_event(event: Handle) -> Outcome {
    contexts::releasing(|context| context.remove::<Event>(event).map(|_| report::add(Counter::Events, -1)))
}

pub fn record(event: Handle, stream: Handle) -> Outcome {
    let context = contexts::current()?;
    let (event, time) = (context.get::<Event>(event)?, Arc::new(OnceLock::new()));
    let clock = time.clone();
    let point = context.submit(stream, move |_| {
        clock.get_or_init(Instant::now);
        Ok(())
    })?;
    *event.latest.lock() = Some((point, time));
    Ok(())
}

pub fn synchronize_event(event: Handle) -> Outcome {
    contexts::releasing(|context| context.get::<Event>(event)?.point().map_or(Ok(()), |point| point.reach(context)))
}

pub fn query_event(event: Handle) -> Outcome {
    contexts::releasing(|context| context.get::<Event>(event)?.point().map_or(Ok(()), |point| point.poll(context)))
}

pub fn elapsed_millis(start: Handle, end: Handle) -> Outcome<f32> {
    let context = contexts::current()?;
    let (start, end) = (context.get::<Event>(start)?.time()?, context.get::<Event>(end)?.time()?);
    Ok(((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1000.0)
}
