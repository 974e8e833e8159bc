//! Okra's earlier interface, in which a function returns its result or whether it succeeded.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::ops::RangeInclusive;

use okra_simulator::{self as okra, Grid, Handle, Outcome};
use parking_lot::Mutex;

/// With the address after each, which is all that an empty array may have.
static REGISTERED: Mutex<Vec<RangeInclusive<usize>>> = Mutex::new(Vec::new());

fn succeeds(body: impl FnOnce() -> Outcome<()>) -> bool {
    okra::attempt(body).is_some()
}

okra::export_scalar_pushes!(succeeds -> bool);

#[unsafe(no_mangle)]
extern "C" fn okra_create_context() -> Handle {
    okra::attempt(okra::get_context).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn okra_create_kernel(context: Handle, text: *const c_char, entry: *const c_char) -> Handle {
    // SAFETY: the caller passes C strings.
    let [text, entry] = [text, entry].map(|string| unsafe { CStr::from_ptr(string) });
    okra::attempt(|| okra::create_kernel(context, text, entry)).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn okra_register_heap(start: usize, bytes: usize) -> bool {
    REGISTERED.lock().push(start..=start.saturating_add(bytes));
    true
}

#[unsafe(no_mangle)]
extern "C" fn okra_push_object(kernel: Handle, address: usize) -> bool {
    succeeds(|| {
        if !REGISTERED.lock().iter().any(|memory| memory.contains(&address)) {
            return Err(format!("{address:#x} is not in registered memory").into());
        }
        okra::push(kernel, &address.to_ne_bytes())
    })
}

#[unsafe(no_mangle)]
extern "C" fn okra_clearargs(kernel: Handle) -> bool {
    succeeds(|| okra::clear_arguments(kernel))
}

#[unsafe(no_mangle)]
extern "C" fn okra_execute_with_range(kernel: Handle, items: c_int) -> bool {
    succeeds(|| {
        okra::execute(
            kernel,
            Grid { dimensions: 1, sizes: [items.try_into()?, 1, 1], group_sizes: [0; 3], reserved: 0 },
        )
    })
}
