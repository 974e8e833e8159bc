//! Redefines `StackWalker` as soon as the program has a class that could use one, so that it sees the original methods
//! in the place of their continuations. Any other program's JDK is left as it is.

use std::cell::Cell;
use std::panic::catch_unwind;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use jvmti_bindings::env::Jvmti;
use jvmti_bindings::sys::jni::{JNIEnv, jclass, jobject};
use jvmti_bindings::sys::jvmti::{
    JVMTI_EVENT_CLASS_LOAD, JVMTI_EVENT_CLASS_PREPARE, jvmtiClassDefinition, jvmtiEnv, jvmtiError, jvmtiEvent,
    jvmtiEventCallbacks,
};

use super::callers::is_users;
use crate::bytecode::hook_stack_walker;
use crate::jvm::Object;
use crate::jvm::env::Retained;

/// Code that finds a walker by reflection has this among its constants too.
const MENTION: &[u8] = b"StackWalker";
/// The thread that loads a class need not be the one that first runs it.
const EVENTS: [jvmtiEvent; 2] = [JVMTI_EVENT_CLASS_LOAD, JVMTI_EVENT_CLASS_PREPARE];

struct Redefinition {
    walker: Retained,
    file: Vec<u8>,
}

static REDEFINITION: OnceLock<Redefinition> = OnceLock::new();
/// Threads may each make the redefinition. With a lock, one could wait for a class that the other is loading.
static IS_MADE: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// An agent's transformer may load classes during the redefinition.
    static IS_MAKING: Cell<bool> = const { Cell::new(false) };
}

/// Looks at every class that is loaded, now or later. `file` is the JDK's for `walker`, and `hooks` names a class that
/// `walker` can reach.
pub fn watch_for_stack_walkers(walker: &Object, file: &[u8], hooks: &str) -> Result<(), String> {
    let file = hook_stack_walker(file, hooks).map_err(|cause| cause.to_string())?;
    REDEFINITION.get_or_init(|| Redefinition { walker: walker.retain(false), file });
    let env = walker.env();
    let jvmti = env.jvmti().map_err(|code| format!("this JVM has no JVMTI: {code}"))?;
    let mut callbacks = jvmtiEventCallbacks::default();
    callbacks.ClassLoad = Some(on_new_class);
    callbacks.ClassPrepare = Some(on_new_class);
    let granted = jvmti.add_capabilities_with(|wanted| {
        wanted.set_can_get_constant_pool(true);
        wanted.set_can_redefine_classes(true);
    });
    let loaded = granted
        .and_then(|_| jvmti.set_event_callbacks(callbacks))
        .and_then(|()| jvmti.enable_events_global(&EVENTS))
        .and_then(|()| jvmti.get_loaded_classes())
        .map_err(|code| code.to_string())?;
    _ = env.reserve_locals(loaded.len() as i32);
    // SAFETY: JVMTI gave the classes, in the current frame.
    loaded.into_iter().try_for_each(|class| unsafe { examine(&jvmti, class) }).map_err(|code| code.to_string())
}

unsafe extern "system" fn on_new_class(jvmti: *mut jvmtiEnv, _: *mut JNIEnv, _thread: jobject, class: jclass) {
    // SAFETY: the JVM passes the environment that asked for the event, and a class.
    if let Ok(Err(code)) = catch_unwind(|| unsafe { examine(&Jvmti::from_raw(jvmti), class) }) {
        log::warn!("a StackWalker may see generated classes, since it cannot be redefined: {code}");
    }
}

/// # Safety
/// `class` must be a live reference to a class.
unsafe fn examine(jvmti: &Jvmti, class: jclass) -> Result<(), jvmtiError> {
    if IS_MADE.load(SeqCst) {
        return jvmti.disable_events_global(&EVENTS);
    }
    // SAFETY: the caller's promise. A class that failed to link has no pool, and runs no code.
    let could_walk = unsafe {
        is_users(jvmti.get_class_signature(class)?.0.trim_start_matches('L'))
            && jvmti.get_constant_pool(class).is_ok_and(|pool| pool.windows(MENTION.len()).any(|it| it == MENTION))
    };
    let Some(Redefinition { walker, file }) = REDEFINITION.get().filter(|_| could_walk && !IS_MAKING.replace(true))
    else {
        return Ok(());
    };
    let definition =
        jvmtiClassDefinition { klass: walker.raw(), class_byte_count: file.len() as _, class_bytes: file.as_ptr() };
    // SAFETY: the reference is global, and the bytes are as many as it says.
    let outcome = unsafe { jvmti.redefine_classes(&[definition]) };
    IS_MAKING.set(false);
    IS_MADE.fetch_or(outcome.is_ok(), SeqCst);
    outcome
}
