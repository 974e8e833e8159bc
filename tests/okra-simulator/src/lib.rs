//! What both builds of the stand-in for Okra share: the context, its kernels and their arguments.
//!
//! It is stricter than Okra: a stale handle, arguments of the wrong size, or disposing of a context that still has
//! kernels is a failure.

mod program;
mod tools;

use std::collections::BTreeMap;
use std::error::Error;
use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::Mutex;

pub use program::Grid;
use program::Program;
use tools::Tools;

/// What callers take for a pointer. Nothing is ever read through one.
pub type Handle = usize;
pub type Outcome<T> = Result<T, Box<dyn Error>>;

const CONTEXT: Handle = 0x1000;

static STATE: Mutex<Option<Context>> = Mutex::new(None);

struct Context {
    tools: Arc<Tools>,
    kernels: BTreeMap<Handle, Kernel>,
    last_handle: Handle,
}

struct Kernel {
    program: Arc<Program>,
    /// Each aligned to its own size.
    arguments: Vec<u8>,
}

/// Runs an exported function's body. Okra's interface has no room for a reason, so that goes to standard error.
pub fn attempt<T>(body: impl FnOnce() -> Outcome<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(body)).ok()?.inspect_err(|cause| eprintln!("okra simulator: {cause}")).ok()
}

fn in_context<T>(handle: Handle, work: impl FnOnce(&mut Context) -> Outcome<T>) -> Outcome<T> {
    work(STATE.lock().as_mut().filter(|_| handle == CONTEXT).ok_or("there is no such context")?)
}

fn in_kernel<T>(handle: Handle, work: impl FnOnce(&mut Kernel) -> T) -> Outcome<T> {
    in_context(CONTEXT, |context| Ok(work(context.kernels.get_mut(&handle).ok_or("there is no such kernel")?)))
}

pub fn get_context() -> Outcome<Handle> {
    let mut state = STATE.lock();
    if state.is_none() {
        *state = Some(Context { tools: Arc::new(Tools::find()?), kernels: BTreeMap::new(), last_handle: CONTEXT });
    }
    Ok(CONTEXT)
}

pub fn check_context(context: Handle) -> Outcome<()> {
    in_context(context, |_| Ok(()))
}

pub fn dispose_context(context: Handle) -> Outcome<()> {
    match in_context(context, |context| Ok(context.kernels.len()))? {
        0 => *STATE.lock() = None,
        left => return Err(format!("{left} kernels have not been disposed of").into()),
    }
    Ok(())
}

pub fn create_kernel(context: Handle, text: &CStr, entry: &CStr) -> Outcome<Handle> {
    let tools = in_context(context, |context| Ok(context.tools.clone()))?;
    let name = entry.to_str()?.strip_prefix('&').ok_or("an entry's name begins with &")?;
    let program = Arc::new(Program::build(&tools, text.to_bytes(), name)?);
    in_context(context, |context| {
        context.last_handle += 8;
        context.kernels.insert(context.last_handle, Kernel { program, arguments: Vec::new() });
        Ok(context.last_handle)
    })
}

pub fn dispose_kernel(kernel: Handle) -> Outcome<()> {
    in_context(CONTEXT, |context| Ok(context.kernels.remove(&kernel).ok_or("there is no such kernel")?)).map(drop)
}

pub fn push(kernel: Handle, value: &[u8]) -> Outcome<()> {
    in_kernel(kernel, |Kernel { arguments, .. }| {
        arguments.resize(arguments.len().next_multiple_of(value.len()), 0);
        arguments.extend(value);
    })
}

pub fn clear_arguments(kernel: Handle) -> Outcome<()> {
    in_kernel(kernel, |kernel| kernel.arguments.clear())
}

/// Runs the grid on this thread.
pub fn execute(kernel: Handle, grid: Grid) -> Outcome<()> {
    let (program, arguments) = in_kernel(kernel, |kernel| (kernel.program.clone(), kernel.arguments.clone()))?;
    program.run(grid, &arguments)
}

/// Exports a push for each scalar type. `$answer` turns an outcome into what the generation returns.
#[macro_export]
macro_rules! export_scalar_pushes {
    ($answer:ident -> $result:ty) => {
        $crate::export_scalar_pushes!($answer -> $result: okra_push_boolean(u8), okra_push_byte(i8), okra_push_int(i32),
            okra_push_long(i64), okra_push_float(f32), okra_push_double(f64));
    };
    ($answer:ident -> $result:ty: $($name:ident($ty:ty)),*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(kernel: $crate::Handle, value: $ty) -> $result {
            $answer(|| $crate::push(kernel, &value.to_ne_bytes()))
        }
    )*};
}
