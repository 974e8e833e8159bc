//! Finds the class file that a loaded class's code came from.

use std::cell::RefCell;
use std::ffi::c_char;
use std::ptr::null_mut;

use jvmti_bindings::sys::jni::{JNIEnv, jclass, jint, jobject};
use jvmti_bindings::sys::jvmti::{JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, jvmtiEnv, jvmtiEventCallbacks};
use once_cell::unsync::OnceCell;
use parking_lot::ReentrantMutex;

use super::classes::Class;
use super::{Env, JavaValue, Object, Thrown};
use crate::bytecode::{ClassFile, Code, Pool, Unresolved, names};

/// Two threads that want one class must not both retransform it.
static RETRANSFORMING: ReentrantMutex<()> = ReentrantMutex::new(());

thread_local! {
    /// The class that this thread is retransforming, and its file once the hook has seen it.
    static CAPTURE: RefCell<(jclass, Option<Vec<u8>>)> = const { RefCell::new((null_mut(), None)) };
}

/// What has been read of one class's files.
#[derive(Default)]
pub struct ClassFiles {
    resource: OnceCell<Option<ClassFile>>,
    captured: OnceCell<Option<ClassFile>>,
}

impl ClassFiles {
    /// The same code with its handlers and bootstrap methods, or as it is if there is no way to get them.
    pub fn complete(
        &self,
        class: &Class,
        pool: &Pool,
        (name, descriptor): (&str, &str),
        live: Code,
    ) -> Result<Code, Unresolved> {
        let parse = |bytes: Result<Option<Vec<u8>>, Thrown>| match bytes {
            Ok(bytes) => Ok(bytes.and_then(|bytes| ClassFile::parse(&bytes).ok())),
            Err(thrown) => Err(thrown.while_loading(&class.name)),
        };
        let code_in = |file: &Option<ClassFile>| file.as_ref()?.code(name, descriptor).ok();
        let read = || parse(resource(&class.object)).map(|file| file.filter(|file| file.agrees_with(pool)));
        if let Some(code) = code_in(self.resource.get_or_try_init(read)?).filter(|code| code.has_bytes_of(&live)) {
            return Ok(code);
        }
        Ok(code_in(self.captured.get_or_try_init(|| parse(captured(&class.object)))?).unwrap_or(live))
    }
}

fn bytes_of<'e>(result: JavaValue<'e>) -> Result<Option<Vec<u8>>, Thrown<'e>> {
    result.object().map(Object::bytes).transpose()
}

/// A redefinition may change nothing but a table, which no comparison would show.
fn resource<'e>(class: &Object<'e>) -> Result<Option<Vec<u8>>, Thrown<'e>> {
    let env = class.env();
    if env.redefinitions(class) > 0 {
        return Ok(None);
    }
    bytes_of(env.call_static(names::CLASS_FILES, "resource", "(Ljava/lang/Class;)[B", &[class.into()])?)
}

/// Retransforming discards compiled code, on JDK 17 all of it, so the result is kept for each version of the class.
fn captured<'e>(class: &Object<'e>) -> Result<Option<Vec<u8>>, Thrown<'e>> {
    let (env, _alone) = (class.env(), RETRANSFORMING.lock());
    let version = || JavaValue::int(env.redefinitions(class) as i32);
    let call = |name, descriptor, args: &[_]| env.call_static(names::CLASS_FILES, name, descriptor, args);
    if let Some(kept) = bytes_of(call("kept", "(Ljava/lang/Class;I)[B", &[class.into(), version()])?)? {
        return Ok(Some(kept));
    }
    let Some(bytes) = retransform(class) else { return Ok(None) };
    call("keep", "(Ljava/lang/Class;I[B)V", &[class.into(), version(), env.byte_array(&bytes)?.into()])?;
    Ok(Some(bytes))
}

/// Hooks run in the order in which their environments were made, so a new one sees the work of every agent.
fn retransform(class: &Object) -> Option<Vec<u8>> {
    let jvmti = class.env().jvmti().ok()?;
    let mut callbacks = jvmtiEventCallbacks::default();
    callbacks.ClassFileLoadHook = Some(capture);
    let outer = CAPTURE.replace((class.raw(), None));
    let outcome = (jvmti.add_capabilities_with(|wanted| wanted.set_can_retransform_classes(true)))
        .and_then(|_| jvmti.set_event_callbacks(callbacks))
        .and_then(|()| jvmti.enable_events_global(&[JVMTI_EVENT_CLASS_FILE_LOAD_HOOK]))
        // SAFETY: the reference is a class.
        .and_then(|()| unsafe { jvmti.retransform_classes(&[class.raw()]) });
    // SAFETY: nothing else uses this environment, and the hook does not.
    _ = unsafe { jvmti.dispose_environment() };
    let (_, bytes) = CAPTURE.replace(outer);
    outcome.ok().and(bytes)
}

/// Called for every class that any thread loads meanwhile. It changes none.
unsafe extern "system" fn capture(
    _: *mut jvmtiEnv,
    env: *mut JNIEnv,
    redefined: jclass,
    _loader: jobject,
    _name: *const c_char,
    _domain: jobject,
    length: jint,
    bytes: *const u8,
    _new_length: *mut jint,
    _new_bytes: *mut *mut u8,
) {
    _ = CAPTURE.try_with(|slot| {
        let (wanted, file) = &mut *slot.borrow_mut();
        // SAFETY: a class is wanted only during the call that holds its reference, and the JVM gives this many bytes.
        unsafe {
            let env = Env::from_raw(env);
            if env.borrow(*wanted).zip(env.borrow(redefined)).is_some_and(|(wanted, it)| wanted.is(&it)) {
                *file = Some(std::slice::from_raw_parts(bytes, length as usize).to_vec());
            }
        }
    });
}
