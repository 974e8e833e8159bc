//! Holds primitive arrays still, and with them the collector, while a slice runs.
//!
//! Under `-Xcheck:jni` each pin is a copy, and releasing it would write the whole copy back over what other threads
//! have stored meanwhile. There the copy is dropped, and only the elements that changed are written.

use std::ptr::null_mut;
use std::sync::OnceLock;

use jvmti_bindings::sys::jni::JNI_ABORT;

use super::{Env, Object, Thrown};
use crate::bytecode::Kind;

pub struct PinRequest<'e> {
    pub array: Object<'e>,
    pub kind: Kind,
    pub length: i32,
    pub is_written: bool,
}

/// While this lives, the thread must not call the JVM in any way, nor wait for a thread that does.
pub struct Pins<'a, 'e> {
    requests: &'a [PinRequest<'e>],
    addresses: Vec<usize>,
}

impl<'a, 'e> Pins<'a, 'e> {
    /// Whether pins are copies. If so, one array must not be in two requests.
    pub fn are_copies(env: Env<'e>) -> Result<bool, Thrown<'e>> {
        static ARE_COPIES: OnceLock<bool> = OnceLock::new();
        if let Some(&known) = ARE_COPIES.get() {
            return Ok(known);
        }
        // The JVM's own flag for a copy is not set by the checker, so pin one array twice and see.
        let array = env.int_array(&[0])?;
        let twice =
            [(); 2].map(|()| PinRequest { array: array.clone(), kind: Kind::Int, length: 1, is_written: false });
        let pins = Pins::take(env, &twice)?;
        Ok(*ARE_COPIES.get_or_init(|| pins.addresses[0] != pins.addresses[1]))
    }

    /// Calls `work` with the address of each array's elements.
    pub fn hold<T>(
        env: Env<'e>,
        requests: &'a [PinRequest<'e>],
        work: impl FnOnce(&[usize]) -> T,
    ) -> Result<T, Thrown<'e>> {
        let are_copies = Pins::are_copies(env)?;
        let pins = Pins::take(env, requests)?;
        let before = if are_copies { pins.written_bytes() } else { Vec::new() };
        let result = work(&pins.addresses);
        let after = if are_copies { pins.written_bytes() } else { Vec::new() };
        drop(pins);
        for (request, (before, after)) in
            requests.iter().filter(|request| request.is_written).zip(before.iter().zip(&after))
        {
            write_changes(request, before, after)?;
        }
        Ok(result)
    }

    fn take(env: Env<'e>, requests: &'a [PinRequest<'e>]) -> Result<Self, Thrown<'e>> {
        let mut pins = Pins { requests, addresses: Vec::with_capacity(requests.len()) };
        for request in requests {
            // SAFETY: it is a primitive array, and `drop` releases it.
            let address = unsafe { jni!(env, GetPrimitiveArrayCritical, request.array.raw(), null_mut()) };
            if address.is_null() {
                drop(pins);
                env.checked(())?;
                return Err(env.exception(c"java/lang/OutOfMemoryError", "the JVM could not pin an array for Sunda"));
            }
            pins.addresses.push(address as usize);
        }
        Ok(pins)
    }

    fn written_bytes(&self) -> Vec<Vec<u8>> {
        let written = self.requests.iter().zip(&self.addresses).filter(|(request, _)| request.is_written);
        let copy = |(request, &address): (&PinRequest, &usize)| {
            // SAFETY: the pin covers these bytes, and it is a copy that no one else is writing.
            unsafe {
                std::slice::from_raw_parts(address as *const u8, request.length as usize * request.kind.bytes())
                    .to_vec()
            }
        };
        written.map(copy).collect()
    }
}

impl Drop for Pins<'_, '_> {
    fn drop(&mut self) {
        for (request, &address) in self.requests.iter().zip(&self.addresses).rev() {
            let array = &request.array;
            // SAFETY: `take` got this address for this array. The mode matters only for a copy.
            unsafe { jni!(array.env(), ReleasePrimitiveArrayCritical, array.raw(), address as *mut _, JNI_ABORT) };
        }
    }
}

fn write_changes<'e>(request: &PinRequest<'e>, before: &[u8], after: &[u8]) -> Result<(), Thrown<'e>> {
    let (kind, size) = (request.array.element_kind(request.kind)?, request.kind.bytes());
    let mut changes = before.chunks(size).zip(after.chunks(size)).map(|(old, new)| old != new);
    let mut next = 0;
    while let Some(skipped) = changes.position(|changed| changed) {
        let start = next + skipped;
        let end = start + 1 + changes.by_ref().take_while(|&changed| changed).count();
        request.array.set_region(kind, start as i32, &after[start * size..end * size])?;
        next = end + 1;
    }
    Ok(())
}
