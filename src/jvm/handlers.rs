//! Tells which methods have an exception table. JVMTI does not say, and the code alone cannot, since control may also
//! fall into a handler. HotSpot exports the answer for the JDK's verifier of old classes.

use std::sync::OnceLock;

use jvmti_bindings::sys::jni::{JNIEnv, jclass, jint};
use libloading::os::unix::{Library, RTLD_LAZY};

use super::classes::Class;

type OfClass = unsafe extern "system" fn(*mut JNIEnv, jclass) -> jint;
/// Takes a method's position in its class, which is not its position in JVMTI's list.
type OfMethod = unsafe extern "system" fn(*mut JNIEnv, jclass, jint) -> jint;

struct Exports {
    methods: OfClass,
    handlers: OfMethod,
    code_bytes: OfMethod,
    locals: OfMethod,
    _library: Library,
}

fn find_exports() -> Result<Exports, libloading::Error> {
    // SAFETY: the library is running already, and these are the types with which the JDK declares its functions.
    unsafe {
        let library = Library::open(Some("libjvm.so"), RTLD_LAZY | libc::RTLD_NOLOAD)?;
        Ok(Exports {
            methods: *library.get(b"JVM_GetClassMethodsCount\0")?,
            handlers: *library.get(b"JVM_GetMethodIxExceptionTableLength\0")?,
            code_bytes: *library.get(b"JVM_GetMethodIxByteCodeLength\0")?,
            locals: *library.get(b"JVM_GetMethodIxLocalsCount\0")?,
            _library: library,
        })
    }
}

/// The sizes of the methods of one class that have handlers: the bytes of code, and the locals.
pub struct Catchers(Option<Vec<(usize, usize)>>);

impl Catchers {
    /// The class must have a method.
    pub fn of(class: &Class) -> Catchers {
        static EXPORTS: OnceLock<Option<Exports>> = OnceLock::new();
        let Some(exports) = EXPORTS.get_or_init(|| find_exports().ok()) else {
            // Then every class is read from its file, but for the JDK's own classes for lambdas, which catch nothing.
            return Catchers((class.is_hidden() && class.name.contains("$$Lambda")).then(Vec::new));
        };
        let (env, class) = (class.object.env().raw(), class.object.raw());
        // SAFETY: it is a class and no array, and each position is below its count of methods.
        unsafe {
            let catchers = (0..(exports.methods)(env, class)).filter(|&each| (exports.handlers)(env, class, each) > 0);
            let size = |of: OfMethod, each| of(env, class, each) as usize;
            Catchers(Some(catchers.map(|each| (size(exports.code_bytes, each), size(exports.locals, each))).collect()))
        }
    }

    /// False only if a method of this size has no handlers.
    pub fn may_include(&self, code_bytes: usize, locals: usize) -> bool {
        self.0.as_ref().is_none_or(|sizes| sizes.contains(&(code_bytes, locals)))
    }
}
