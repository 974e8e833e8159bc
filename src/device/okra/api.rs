//! Both generations of Okra's C interface, behind one set of checked calls.
//!
//! The current one returns a status, which is 0 for success. The earlier one returns its result, or true for success.

use std::ffi::{CStr, c_char, c_int};
use std::ops::Range;

use crate::device::{Error, library};

const DEFAULT_LIBRARY: &str = if cfg!(windows) { "okra_x86_64.dll" } else { "libokra_x86_64.so" };

/// A pointer of Okra's, to a context or a kernel.
pub type Handle = usize;

/// Short and char have no push of their own, and go as ints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    Pointer(usize),
    Boolean(bool),
    Byte(i8),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
}

#[repr(C)]
pub struct GridRange {
    dimension: u32,
    global_size: [u32; 3],
    /// With 0, the library picks.
    work_group_size: [u32; 3],
    reserved: u32,
}

symbols!(Current {
    okra_get_context(*mut Handle) -> c_int;
    okra_dispose_context(Handle) -> c_int;
    okra_create_kernel(Handle, *const c_char, *const c_char, *mut Handle) -> c_int;
    okra_dispose_kernel(Handle) -> c_int;
    okra_push_pointer(Handle, usize) -> c_int;
    okra_push_boolean(Handle, u8) -> c_int;
    okra_push_byte(Handle, i8) -> c_int;
    okra_push_int(Handle, i32) -> c_int;
    okra_push_long(Handle, i64) -> c_int;
    okra_push_float(Handle, f32) -> c_int;
    okra_push_double(Handle, f64) -> c_int;
    okra_clear_args(Handle) -> c_int;
    okra_execute_kernel(Handle, Handle, *mut GridRange) -> c_int;
});

symbols!(Earlier {
    okra_create_context() -> Handle;
    okra_create_kernel(Handle, *const c_char, *const c_char) -> Handle;
    okra_push_object(Handle, usize) -> bool;
    okra_push_boolean(Handle, u8) -> bool;
    okra_push_byte(Handle, i8) -> bool;
    okra_push_int(Handle, i32) -> bool;
    okra_push_long(Handle, i64) -> bool;
    okra_push_float(Handle, f32) -> bool;
    okra_push_double(Handle, f64) -> bool;
    okra_clearargs(Handle) -> bool;
    okra_execute_with_range(Handle, c_int) -> bool;
    okra_register_heap(usize, usize) -> bool;
});

impl Current {
    fn is_success(&self, status: c_int) -> bool {
        status == 0
    }
}

impl Earlier {
    fn is_success<T: Default + PartialEq>(&self, result: T) -> bool {
        result != T::default()
    }
}

/// Calls Okra, logs that at trace level, and checks the answer. It needs an `unsafe` block.
macro_rules! call {
    ($table:expr, $name:ident($($argument:expr),*)) => {{
        let (name, answer) = (stringify!($name), ($table.$name)($($argument),*));
        log::trace!("{name}({}) = {answer:?}", <[String]>::join(&[$(format!("{:?}", $argument)),*], ", "));
        if $table.is_success(answer) { Ok(answer) } else { Err(Error(format!("{name} failed, returning {answer:?}"))) }
    }};
}

/// Makes the call that suits the generation, for its success alone.
macro_rules! either {
    ($api:expr, $both:ident $arguments:tt) => {
        either!($api, $both $arguments, $both $arguments)
    };
    ($api:expr, $current:ident $current_arguments:tt, $earlier:ident $earlier_arguments:tt) => {
        match $api {
            Api::Current(table) => call!(table, $current $current_arguments).map(drop),
            Api::Earlier(table) => call!(table, $earlier $earlier_arguments).map(drop),
        }
    };
}

pub enum Api {
    Current(Current),
    Earlier(Earlier),
}

impl Api {
    pub fn load(path: Option<&str>) -> Result<Api, Error> {
        let path = path.unwrap_or(DEFAULT_LIBRARY);
        let library = library::load(path, "Okra")?;
        // SAFETY: names clash between the generations, but only one has this.
        let api = unsafe {
            match library.get::<*const ()>(b"okra_get_context") {
                Ok(_) => Current::find(library).map(Api::Current),
                Err(_) => Earlier::find(library).map(Api::Earlier),
            }
        };
        api.map_err(|name| Error(format!("{path} has no {name}, so it is not Okra")))
    }

    pub fn create_context(&self) -> Result<Handle, Error> {
        let mut context = 0;
        // SAFETY: the pointer is to a local.
        unsafe {
            match self {
                Api::Current(table) => call!(table, okra_get_context(&raw mut context)).map(|_| context),
                Api::Earlier(table) => call!(table, okra_create_context()),
            }
        }
    }

    /// # Safety
    /// The context must be live.
    pub unsafe fn create_kernel(&self, context: Handle, text: &CStr, entry: &CStr) -> Result<Handle, Error> {
        let (mut kernel, text, entry) = (0, text.as_ptr(), entry.as_ptr());
        // SAFETY: the strings and the local outlast the call.
        unsafe {
            match self {
                Api::Current(table) => {
                    call!(table, okra_create_kernel(context, text, entry, &raw mut kernel)).map(|_| kernel)
                }
                Api::Earlier(table) => call!(table, okra_create_kernel(context, text, entry)),
            }
        }
    }

    /// Runs a grid to its end.
    ///
    /// # Safety
    /// The handles must be live, no other thread may use the kernel, and the arguments must be what it expects.
    pub unsafe fn execute(
        &self,
        context: Handle,
        kernel: Handle,
        arguments: &[Argument],
        items: i32,
    ) -> Result<(), Error> {
        let mut range =
            GridRange { dimension: 1, global_size: [items as u32, 1, 1], work_group_size: [0; 3], reserved: 0 };
        // SAFETY: the range is a local, and the caller vouches for the rest.
        unsafe {
            either!(self, okra_clear_args(kernel), okra_clearargs(kernel))?;
            arguments.iter().try_for_each(|&argument| match argument {
                Argument::Pointer(at) => either!(self, okra_push_pointer(kernel, at), okra_push_object(kernel, at)),
                Argument::Boolean(truth) => either!(self, okra_push_boolean(kernel, u8::from(truth))),
                Argument::Byte(byte) => either!(self, okra_push_byte(kernel, byte)),
                Argument::Int(int) => either!(self, okra_push_int(kernel, int)),
                Argument::Long(long) => either!(self, okra_push_long(kernel, long)),
                Argument::Float(real) => either!(self, okra_push_float(kernel, real)),
                Argument::Double(real) => either!(self, okra_push_double(kernel, real)),
            })?;
            either!(self, okra_execute_kernel(context, kernel, &raw mut range), okra_execute_with_range(kernel, items))
        }
    }

    /// Tells the earlier generation of memory that kernels will use. The current one needs no telling.
    ///
    /// # Safety
    /// The memory must be mapped.
    pub unsafe fn register(&self, memory: &Range<usize>) -> Result<(), Error> {
        let Api::Earlier(table) = self else { return Ok(()) };
        // SAFETY: the caller vouches for the memory.
        unsafe { call!(table, okra_register_heap(memory.start, memory.len())).map(drop) }
    }

    /// The earlier generation cannot dispose of anything.
    ///
    /// # Safety
    /// The kernel must be live, and is not to be used again.
    pub unsafe fn dispose_kernel(&self, kernel: Handle) -> Result<(), Error> {
        let Api::Current(table) = self else { return Ok(()) };
        // SAFETY: the caller vouches for the kernel.
        unsafe { call!(table, okra_dispose_kernel(kernel)).map(drop) }
    }

    /// # Safety
    /// The context must be live, and neither it nor its kernels are to be used again.
    pub unsafe fn dispose_context(&self, context: Handle) -> Result<(), Error> {
        let Api::Current(table) = self else { return Ok(()) };
        // SAFETY: the caller vouches for the context.
        unsafe { call!(table, okra_dispose_context(context)).map(drop) }
    }
}
