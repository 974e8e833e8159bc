//! Finds the code with which the running JVM computes `Math.exp` and its kin.
//!
//! HotSpot generates stubs for some, which its interpreter and both its compilers call. The rest are `StrictMath`'s,
//! which are natives or bytecode. Versions and flags change which is which, so nothing is used until it has given the
//! same bits as the method itself.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use jvmti_bindings::sys::jni::jint;
use jvmti_bindings::sys::jvmti::{JVMTI_EVENT_DYNAMIC_CODE_GENERATED, jvmtiEnv, jvmtiEventCallbacks};
use libloading::os::unix::{Library, RTLD_LAZY};
use parking_lot::Mutex;

use super::{Env, JavaValue, Receiver};
use crate::bytecode::{Kind, Member, Number, Unresolved, names};

const MATH: &CStr = c"java/lang/Math";
const STRICT_MATH: &CStr = c"java/lang/StrictMath";

/// A stub and `StrictMath` differ on at least one argument in a hundred.
const SAMPLES: usize = 4096;

/// `push rbp; mov rbp, rsp`, with which the stubs start on x86-64. There they have C's calling convention.
const PROLOGUE: [u8; 4] = [0x55, 0x48, 0x8b, 0xec];

/// What computes a function. The addresses are valid for the life of the JVM, on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MathCode {
    Routine {
        address: usize,
        /// It is a JNI function that uses neither its environment nor its class, and not a stub.
        is_jni: bool,
        /// A class with a namesake of the method that has given the routine's result or NaN for every sample.
        estimates: Option<&'static CStr>,
    },
    /// The method does what its bytecode says.
    Bytecode,
    Unknown,
}

/// A function of one operand ignores the second.
type Operands = [f64; 2];

/// A stub's name, and its address if it can be called.
type Stub = (String, Option<usize>);

thread_local! {
    /// The stubs that JVMTI has shown to this thread, while it asks.
    static SHOWN: RefCell<Option<Vec<Stub>>> = const { RefCell::new(None) };
}

impl Env<'_> {
    /// The method is one of `Math` or `StrictMath`, from one or two doubles to a double.
    pub fn math_code(self, method: &Member) -> Result<MathCode, Unresolved> {
        static KNOWN: Mutex<Vec<(Member, MathCode)>> = Mutex::new(Vec::new());
        if let Some(&(_, code)) = KNOWN.lock().iter().find(|(known, _)| known == method) {
            return Ok(code);
        }
        let code = if class_of(method) == MATH { self.find_math(method)? } else { self.find_strict_math(method)? };
        log::debug!("{}.{} is {code:?}", method.class, method.name);
        KNOWN.lock().push((method.clone(), code));
        Ok(code)
    }

    /// Calls such a method.
    pub fn apply_math(self, method: &Member, operands: Operands) -> Result<f64, Unresolved> {
        Ok(self.results(class_of(method), method, &[operands])?[0])
    }

    fn find_math(self, method: &Member) -> Result<MathCode, Unresolved> {
        let Some(stubs) = self.stubs() else { return Ok(MathCode::Unknown) };
        let samples = samples();
        let expected = self.results(MATH, method, &samples)?;
        // As in `libmLog10` on JDK 17, `dlog10` on 25, and `libmDsin` on AArch64.
        let names = ["libm", "d", "libmd"].map(|prefix| format!("{prefix}{}", method.name));
        match stubs.iter().find(|(name, _)| names.iter().any(|wanted| name.eq_ignore_ascii_case(wanted))) {
            Some(&(_, Some(address))) => {
                // SAFETY: it is the entry of HotSpot's stub for this function, which takes one or two doubles.
                let stub = unsafe { std::mem::transmute::<usize, extern "C" fn(f64, f64) -> f64>(address) };
                if !agree(samples.iter().map(|&[x, y]| stub(x, y)), &expected) {
                    return Ok(MathCode::Unknown);
                }
                let estimates = self.trusted(names::JVM_ESTIMATES, method, &samples, &expected)?;
                Ok(MathCode::Routine { address, is_jni: false, estimates })
            }
            None if agree(self.results(STRICT_MATH, method, &samples)?, &expected) => self.find_strict_math(method),
            _ => Ok(MathCode::Unknown),
        }
    }

    fn find_strict_math(self, method: &Member) -> Result<MathCode, Unresolved> {
        // This also initialises the classes that the bytecode needs.
        let samples = samples();
        let expected = self.results(STRICT_MATH, method, &samples)?;
        let symbol = format!("Java_java_lang_StrictMath_{}", method.name);
        // SAFETY: nothing is loaded, and the JVM never unloads libjava. The type is that of the JNI function, but for
        // an operand that it may ignore.
        let native = unsafe {
            Library::open(Some("libjava.so"), RTLD_LAZY | libc::RTLD_NOLOAD)
                .and_then(|java| java.get::<extern "C" fn(usize, usize, f64, f64) -> f64>(symbol.as_bytes()))
        };
        Ok(match native.map(|native| *native) {
            Ok(native) if agree(samples.iter().map(|&[x, y]| native(0, 0, x, y)), &expected) => {
                let estimates = self.trusted(names::NATIVE_ESTIMATES, method, &samples, &expected)?;
                MathCode::Routine { address: native as usize, is_jni: true, estimates }
            }
            _ => MathCode::Bytecode,
        })
    }

    /// The class, if it has an estimate of the method that is never wrong.
    fn trusted(
        self,
        class: &'static CStr,
        method: &Member,
        samples: &[Operands],
        expected: &[f64],
    ) -> Result<Option<&'static CStr>, Unresolved> {
        let is_right = |(estimate, result): (&f64, &f64)| estimate.is_nan() || estimate.to_bits() == result.to_bits();
        match self.results(class, method, samples) {
            Ok(estimates) => Ok(estimates.iter().zip(expected).all(is_right).then_some(class)),
            Err(Unresolved::Exhausted) => Err(Unresolved::Exhausted),
            Err(_) => Ok(None),
        }
    }

    /// What the namesake of the method in this class gives.
    fn results(self, class: &CStr, method: &Member, samples: &[Operands]) -> Result<Vec<f64>, Unresolved> {
        let call_each = || {
            let class = self.find_class(class)?;
            let id = self.initialize_member(&class, &method.name, &method.descriptor, true)?;
            let call = |operands: &Operands| {
                let args = operands.map(|operand| JavaValue::Number(Number::Double(operand)));
                let result = self.call(Receiver::Class(&class), id, Some(Kind::Double), &args)?;
                Ok(f64::from_bits(result.number().bits()))
            };
            samples.iter().map(call).collect::<Result<_, super::Thrown>>()
        };
        call_each().map_err(|thrown| thrown.while_loading(&class.to_string_lossy()))
    }

    /// `None` if this JVM does not list them.
    fn stubs(self) -> Option<&'static Vec<Stub>> {
        static STUBS: OnceLock<Option<Vec<Stub>>> = OnceLock::new();
        let list = || {
            let jvmti = self.jvmti().ok()?;
            let mut callbacks = jvmtiEventCallbacks::default();
            callbacks.DynamicCodeGenerated = Some(note_stub);
            SHOWN.set(Some(Vec::new()));
            let outcome = (jvmti.set_event_callbacks(callbacks))
                .and_then(|()| jvmti.enable_events_global(&[JVMTI_EVENT_DYNAMIC_CODE_GENERATED]))
                .and_then(|()| jvmti.generate_events(JVMTI_EVENT_DYNAMIC_CODE_GENERATED));
            // SAFETY: nothing else uses this environment, and the callback does not.
            _ = unsafe { jvmti.dispose_environment() };
            SHOWN.take().filter(|_| outcome.is_ok())
        };
        STUBS.get_or_init(list).as_ref()
    }
}

fn class_of(method: &Member) -> &'static CStr {
    if method.class.as_bytes() == MATH.to_bytes() { MATH } else { STRICT_MATH }
}

/// Called for all the code that the JVM has generated, and on any thread that generates more meanwhile.
unsafe extern "system" fn note_stub(_: *mut jvmtiEnv, name: *const c_char, address: *const c_void, length: jint) {
    _ = SHOWN.try_with(|shown| {
        let Some(shown) = &mut *shown.borrow_mut() else { return };
        // SAFETY: the name is a C string that lasts for the call.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        if name.starts_with("libm") || name.starts_with('d') {
            let is_long_enough = cfg!(target_arch = "x86_64") && length as usize >= PROLOGUE.len();
            // SAFETY: the JVM's code is readable, and this has so many bytes.
            let is_callable = is_long_enough && unsafe { address.cast::<[u8; 4]>().read() } == PROLOGUE;
            shown.push((name.into(), is_callable.then_some(address as usize)));
        }
    });
}

/// Java does not say which NaN a function gives.
fn agree(results: impl IntoIterator<Item = f64>, expected: &[f64]) -> bool {
    results.into_iter().zip(expected).all(|(a, b)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan())
}

/// Mostly ordinary arguments, on which implementations round differently, and some of every magnitude.
fn samples() -> Vec<Operands> {
    let mut random = fastrand::Rng::with_seed(1);
    let draw = |index: usize| {
        let (x, y) = (2.0 * random.f64() - 1.0, 16.0 * random.f64() - 8.0);
        let x = match index % 8 {
            0 | 1 => x,
            2 | 3 => x + 1.5,
            4 | 5 => 20.0 * x.abs(),
            6 => 700.0 * x,
            _ => f64::from_bits(random.u64(..)),
        };
        [x, [0.5, 2.0, 3.0].get(index % 17).copied().unwrap_or(y)]
    };
    (0..SAMPLES).map(draw).collect()
}
