//! Reads and writes what the callers' pointers lead to. Each pointer must be null, or valid as `cuda.h` describes it.

use std::ffi::{CStr, c_char};
use std::slice;

use crate::constants::*;
use crate::driver::{Handle, modules};
use crate::failure::{Outcome, require, violation};
use crate::ptx::program::{Function, Place};

/// Makes the value only if there is somewhere to put it.
pub unsafe fn put<T>(pointer: *mut T, make: impl FnOnce() -> Outcome<T>) -> Outcome {
    require(!pointer.is_null(), "a null pointer for the result")?;
    // SAFETY: the pointer is the caller's.
    unsafe { put_optional(pointer, make()?) }
}

pub unsafe fn put_optional<T>(pointer: *mut T, value: T) -> Outcome {
    if !pointer.is_null() {
        // SAFETY: the pointer is the caller's, and not null.
        unsafe { pointer.write(value) };
    }
    Ok(())
}

/// Writes what fits of the text, with a NUL, and returns the length without that.
pub unsafe fn put_text(buffer: *mut c_char, room: usize, text: &str) -> usize {
    if buffer.is_null() || room == 0 {
        return 0;
    }
    let length = text.len().min(room - 1);
    // SAFETY: the buffer has `room` bytes.
    unsafe {
        buffer.copy_from(text.as_ptr().cast(), length);
        buffer.add(length).write(0);
    }
    length
}

pub unsafe fn text<'a>(pointer: *const c_char) -> Outcome<&'a [u8]> {
    require(!pointer.is_null(), "a null string")?;
    // SAFETY: the caller's string ends with a NUL.
    Ok(unsafe { CStr::from_ptr(pointer) }.to_bytes())
}

pub unsafe fn error_name(status: Status, pointer: *mut *const c_char) -> Outcome {
    let name = status_name(status);
    // SAFETY: the pointer is the caller's.
    unsafe { put(pointer, || Ok(name.map_or(std::ptr::null(), |name| name.as_ptr().cast()))) }?;
    name.map(drop).ok_or(CUDA_ERROR_INVALID_VALUE.into())
}

/// Of the options, only the logs have an effect.
pub unsafe fn load_module(image: &[u8], count: usize, options: *const u32, values: *mut usize) -> Outcome<Handle> {
    let mut errors = String::new();
    if count == 0 {
        return modules::load(image, &mut errors);
    }
    require(!options.is_null() && !values.is_null(), "null options")?;
    // SAFETY: both arrays have `count` elements.
    let (options, values) =
        unsafe { (slice::from_raw_parts(options, count), slice::from_raw_parts_mut(values, count)) };
    let outcome = modules::load(image, &mut errors);
    let position = |option| options.iter().position(|&given| given == option);
    for (buffer, size, log) in [
        (CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, ""),
        (CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, &errors),
    ] {
        if let (Some(buffer), Some(size)) = (position(buffer), position(size)) {
            // SAFETY: the caller gave the buffer this size, as an unsigned int.
            values[size] = unsafe { put_text(values[buffer] as *mut c_char, values[size] as u32 as usize, log) };
        }
    }
    outcome
}

/// Copies a launch's parameters, from a pointer to each or from the buffer that `extra` names.
pub unsafe fn parameters(entry: &Function, each: *const *const u8, extra: *const usize) -> Outcome<Vec<u8>> {
    require(each.is_null() || extra.is_null(), "both kernelParams and extra")?;
    let mut bytes = vec![0; entry.parameter_bytes];
    if !extra.is_null() {
        // SAFETY: `extra` is the caller's.
        let buffer = unsafe { extra_buffer(extra) }?;
        // NVIDIA's driver refuses even the padding at the end of a C struct.
        if buffer.len() != bytes.len() {
            let what = format!("{} bytes of parameters for a kernel that takes {}", buffer.len(), bytes.len());
            return Err(violation(CUDA_ERROR_INVALID_VALUE, what));
        }
        return Ok(buffer.to_vec());
    }
    for (position, parameter) in entry.parameters.iter().enumerate() {
        let Place::Memory(offset) = parameter.place else { unreachable!("a kernel has no registers as parameters") };
        // SAFETY: the array has a pointer for each parameter, to a value of its size.
        let value = unsafe {
            require(!each.is_null() && !each.add(position).read().is_null(), "a parameter is missing")?;
            slice::from_raw_parts(each.add(position).read(), parameter.bytes)
        };
        bytes[offset..][..value.len()].copy_from_slice(value);
    }
    Ok(bytes)
}

unsafe fn extra_buffer<'a>(mut extra: *const usize) -> Outcome<&'a [u8]> {
    let (mut buffer, mut size) = (0, 0);
    // SAFETY: the list has pairs up to its end marker, and they lead to a size and a buffer of that size.
    unsafe {
        loop {
            match extra.read() {
                CU_LAUNCH_PARAM_END => break,
                CU_LAUNCH_PARAM_BUFFER_POINTER => buffer = extra.add(1).read(),
                CU_LAUNCH_PARAM_BUFFER_SIZE => size = extra.add(1).read(),
                _ => require(false, "an unknown marker in extra")?,
            }
            extra = extra.add(2);
        }
        require(buffer != 0 && size != 0, "extra lacks the buffer or its size")?;
        Ok(slice::from_raw_parts(buffer as *const u8, (size as *const usize).read()))
    }
}
