//! Holds primitive arrays still, and with them the collector, while a slice runs.
//!
//! Under `-Xcheck:jni` each pin is a copy, and releasing it would write the whole copy back over what other threads
//! have stored meanwhile. There the copy is dropped, and only the elements that changed are written.

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::OnceLock;

use jvmti_bindings::sys::jni::JNI_ABORT;
use smallvec::SmallVec;

use super::{Env, Object, Thrown, stalls};
use crate::bytecode::Kind;

pub struct PinRequest<'e> {
    pub array: Object<'e>,
    pub kind: Kind,
    pub length: i32,
    pub is_written: bool,
}

impl PinRequest<'_> {
    fn bytes(&self) -> usize {
        self.length as usize * self.kind.bytes()
    }
}

/// While this lives, the thread must not call the JVM in any way, nor wait for a thread that does.
pub struct Pins<'a, 'e> {
    env: Env<'e>,
    requests: &'a [PinRequest<'e>],
    addresses: SmallVec<[usize; 8]>,
    are_copies: bool,
    /// What the copies that may be written held at first.
    before: Vec<Vec<u8>>,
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
        let pins = Pins::take(env, &twice, false)?;
        Ok(*ARE_COPIES.get_or_init(|| pins.addresses[0] != pins.addresses[1]))
    }

    /// Calls `work` with the address of each array's elements.
    pub fn hold<T>(
        env: Env<'e>,
        requests: &'a [PinRequest<'e>],
        work: impl FnOnce(&[usize]) -> T,
    ) -> Result<T, Thrown<'e>> {
        Pins::hold_renewably(env, requests, |pins| work(pins.addresses()))
    }

    /// The same, for work that may [`renew`](Self::renew) the pins.
    pub fn hold_renewably<T>(
        env: Env<'e>,
        requests: &'a [PinRequest<'e>],
        work: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Thrown<'e>> {
        let mut pins = Pins::take(env, requests, Pins::are_copies(env)?)?;
        let result = work(&mut pins);
        pins.release().map(|()| result)
    }

    /// Of each array's elements.
    pub fn addresses(&self) -> &[usize] {
        &self.addresses
    }

    /// Lets a collector that waits run. Returns, for each array that has moved, where its bytes were and where
    /// they now start. After an error nothing is pinned.
    pub fn renew(&mut self) -> Result<Vec<(Range<usize>, usize)>, Thrown<'e>> {
        let old = self.addresses.clone();
        self.release()?;
        *self = Pins::take(self.env, self.requests, self.are_copies)?;
        let places = self.requests.iter().zip(old).zip(&self.addresses).filter(|((_, old), new)| old != *new);
        Ok(places.map(|((request, old), &new)| (old..old + request.bytes(), new)).collect())
    }

    #[inline(always)]
    fn take(env: Env<'e>, requests: &'a [PinRequest<'e>], are_copies: bool) -> Result<Self, Thrown<'e>> {
        let addresses = SmallVec::with_capacity(requests.len());
        let mut pins = Pins { env, requests, addresses, are_copies, before: Vec::new() };
        for request in requests {
            // SAFETY: it is a primitive array, and `drop` releases it.
            let pin = || unsafe { jni!(env, GetPrimitiveArrayCritical, request.array.raw(), null_mut()) };
            let address = if pins.addresses.is_empty() { stalls::first_pin(env, pin) } else { pin() };
            if address.is_null() {
                drop(pins);
                env.checked(())?;
                return Err(env.exception(c"java/lang/OutOfMemoryError", "the JVM could not pin an array for Sunda"));
            }
            pins.addresses.push(address as usize);
        }
        if are_copies {
            pins.before = pins.written_bytes();
        }
        Ok(pins)
    }

    fn release(&mut self) -> Result<(), Thrown<'e>> {
        if !self.are_copies {
            self.unpin();
            return Ok(());
        }
        let after = self.written_bytes();
        self.unpin();
        let written = self.requests.iter().filter(|request| request.is_written);
        written
            .zip(self.before.iter().zip(&after))
            .try_for_each(|(request, (old, new))| write_changes(request, old, new))
    }

    fn unpin(&mut self) {
        while let Some(address) = self.addresses.pop() {
            let (env, array) = (self.env, self.requests[self.addresses.len()].array.raw());
            // SAFETY: `take` got this address for this array. The mode matters only for a copy.
            let unpin = || unsafe { jni!(env, ReleasePrimitiveArrayCritical, array, address as *mut _, JNI_ABORT) };
            if self.addresses.is_empty() { stalls::last_unpin(unpin) } else { unpin() }
        }
    }

    /// The pins must be copies.
    fn written_bytes(&self) -> Vec<Vec<u8>> {
        let written = self.requests.iter().zip(&self.addresses).filter(|(request, _)| request.is_written);
        let copy = |(request, &address): (&PinRequest, &usize)| {
            // SAFETY: the pin covers these bytes, and it is a copy that no one else is writing.
            unsafe { std::slice::from_raw_parts(address as *const u8, request.bytes()).to_vec() }
        };
        written.map(copy).collect()
    }
}

impl Drop for Pins<'_, '_> {
    fn drop(&mut self) {
        self.unpin();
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
