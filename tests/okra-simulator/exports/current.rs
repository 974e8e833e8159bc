//! Okra's current interface, in which every function returns a status.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};

use okra_simulator::{self as okra, Grid, Handle, Outcome};

const SUCCESS: c_int = 0;
const FAILURE: c_int = 1;

fn status(body: impl FnOnce() -> Outcome<()>) -> c_int {
    okra::attempt(body).map_or(FAILURE, |()| SUCCESS)
}

okra::export_scalar_pushes!(status -> c_int);

#[unsafe(no_mangle)]
extern "C" fn okra_get_context(context: Option<&mut Handle>) -> c_int {
    status(|| {
        *context.ok_or("the result's address is null")? = okra::get_context()?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn okra_dispose_context(context: Handle) -> c_int {
    status(|| okra::dispose_context(context))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn okra_create_kernel(
    context: Handle,
    text: *const c_char,
    entry: *const c_char,
    kernel: Option<&mut Handle>,
) -> c_int {
    // SAFETY: the caller passes C strings.
    let [text, entry] = [text, entry].map(|string| unsafe { CStr::from_ptr(string) });
    status(|| {
        *kernel.ok_or("the result's address is null")? = okra::create_kernel(context, text, entry)?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn okra_dispose_kernel(kernel: Handle) -> c_int {
    status(|| okra::dispose_kernel(kernel))
}

#[unsafe(no_mangle)]
extern "C" fn okra_push_pointer(kernel: Handle, address: usize) -> c_int {
    status(|| okra::push(kernel, &address.to_ne_bytes()))
}

#[unsafe(no_mangle)]
extern "C" fn okra_clear_args(kernel: Handle) -> c_int {
    status(|| okra::clear_arguments(kernel))
}

#[unsafe(no_mangle)]
extern "C" fn okra_execute_kernel(context: Handle, kernel: Handle, grid: Option<&Grid>) -> c_int {
    status(|| {
        okra::check_context(context)?;
        okra::execute(kernel, *grid.ok_or("the range is null")?)
    })
}
