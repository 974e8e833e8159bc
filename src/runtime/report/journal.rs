//! Notes for Flight Recorder. They are taken where Java must not be called, and passed on by the same thread later.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use crate::bytecode::names;
use crate::jvm::{Env, JavaValue, Thrown};

static IS_KEPT: AtomicBool = AtomicBool::new(false);

thread_local! {
    static NOTES: RefCell<Vec<Note>> = const { RefCell::new(Vec::new()) };
    /// What this thread has spent compiling since it last made a note of a compilation.
    static COMPILING: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

pub enum Note {
    /// `failure` is worded to follow "because".
    Compile {
        lambda: String,
        target: String,
        time: Duration,
        failure: Option<String>,
    },
    /// `direction` is as the event shows it.
    Copy {
        direction: &'static str,
        bytes: u64,
    },
    HandBack {
        lambda: String,
        item: i32,
        cause: String,
        place: String,
        has_thrown: bool,
    },
}

pub fn keep_journal(is_kept: bool) {
    IS_KEPT.store(is_kept, Relaxed);
}

/// Calls `make` only while a recording runs.
pub fn note(make: impl FnOnce() -> Note) {
    if IS_KEPT.load(Relaxed) {
        match make() {
            Note::Copy { bytes: 0, .. } => {}
            made => NOTES.with_borrow_mut(|notes| notes.push(made)),
        }
    }
}

pub fn add_compile_time(time: Duration) {
    COMPILING.set(COMPILING.get() + time);
}

/// Ends a compilation, whose time includes that of the steps before it.
pub fn note_compile(lambda: impl FnOnce() -> String, target: &str, failure: Option<&dyn std::fmt::Display>) {
    let time = COMPILING.take();
    note(|| Note::Compile { lambda: lambda(), target: target.into(), time, failure: failure.map(ToString::to_string) });
}

/// Turns this thread's notes into events. Nothing may be pinned. A note that Java cannot take is dropped.
pub fn flush_journal(env: Env) {
    if NOTES.with_borrow(Vec::is_empty) {
        return;
    }
    for note in NOTES.take() {
        _ = pass_on(env, note);
    }
}

fn pass_on(env: Env, note: Note) -> Result<(), Thrown> {
    let text = |text: &str| env.string(text).map(JavaValue::from);
    let long = |value: u64| JavaValue::long(value as i64);
    let (name, descriptor, args) = match note {
        Note::Compile { lambda, target, time, failure } => {
            let failure = failure.map_or(Ok(JavaValue::Reference(None)), |failure| text(&failure))?;
            let args = vec![text(&lambda)?, text(&target)?, long(time.as_nanos() as u64), failure];
            ("compiled", "(Ljava/lang/String;Ljava/lang/String;JLjava/lang/String;)V", args)
        }
        Note::Copy { direction, bytes } => ("copied", "(Ljava/lang/String;J)V", vec![text(direction)?, long(bytes)]),
        Note::HandBack { lambda, item, cause, place, has_thrown } => {
            let [item, has_thrown] = [item, has_thrown.into()].map(JavaValue::int);
            let args = vec![text(&lambda)?, item, text(&cause)?, text(&place)?, has_thrown];
            ("handedBack", "(Ljava/lang/String;ILjava/lang/String;Ljava/lang/String;Z)V", args)
        }
    };
    env.call_static(names::EVENTS, name, descriptor, &args).map(drop)
}
