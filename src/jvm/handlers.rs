//! Tells which methods have an exception table. JVMTI does not say, and the code alone cannot, since control may also
//! fall into a handler. HotSpot exports the answer for the JDK's verifier of old classes.

use std::sync::OnceLock;

use jvmti_bindings::sys::jni::{JNIEnv, jclass, jint};
use libloading::os::unix::{Library, RTLD_LAZY};

use super::classes::Class;

type OfClass = unsafe extern "system" fn(*mut JNIEnv, jclass) -> jint;
/// Takes a method's position in its class, which is not its position in JVMTI's list.
type OfMethod = unsafe extern "system" fn(*mut JNIEnv, jclass, jint) -> jint;

/// The count of a class's methods; and of one method, the counts of its handlers, its bytes of code and its locals.
fn find_exports() -> Result<(OfClass, [OfMethod; 3]), libloading::Error> {
    // SAFETY: the library is running already and stays so, and the JDK declares its functions with these types.
    unsafe {
        let library = Library::open(Some("libjvm.so"), RTLD_LAZY | libc::RTLD_NOLOAD)?;
        let find = |what| library.get(format!("JVM_GetMethodIx{what}").as_bytes()).map(|found| *found);
        let of_method = [find("ExceptionTableLength")?, find("ByteCodeLength")?, find("LocalsCount")?];
        Ok((*library.get(b"JVM_GetClassMethodsCount")?, of_method))
    }
}

/// The sizes of the methods of one class that have handlers: the bytes of code, and the locals.
pub struct Catchers(Option<Vec<(usize, usize)>>);

impl Catchers {
    /// The class must have a method.
    pub fn of(class: &Class) -> Catchers {
        static EXPORTS: OnceLock<Option<(OfClass, [OfMethod; 3])>> = OnceLock::new();
        let &Some((methods, [handlers, code_bytes, locals])) = EXPORTS.get_or_init(|| find_exports().ok()) else {
            // Then every class is read from its file, but for the JDK's own classes for lambdas, which catch nothing.
            return Catchers((class.is_hidden() && class.name.contains("$$Lambda")).then(Vec::new));
        };
        let (env, class) = (class.object.env().raw(), class.object.raw());
        // SAFETY: it is a class and no array, and each position is below its count of methods.
        unsafe {
            let catchers = (0..methods(env, class)).filter(|&each| handlers(env, class, each) > 0);
            let size = |of: OfMethod, each| of(env, class, each) as usize;
            Catchers(Some(catchers.map(|each| (size(code_bytes, each), size(locals, each))).collect()))
        }
    }

    /// False only if a method of this size has no handlers.
    pub fn may_include(&self, code_bytes: usize, locals: usize) -> bool {
        self.0.as_ref().is_none_or(|sizes| sizes.contains(&(code_bytes, locals)))
    }
}
