//! Holds primitive arrays still, and with them the collector, while a slice runs.
//!
//! A pin may be a copy: each one under `-Xcheck:jni`, and any that the JVM says is. Releasing it would write the whole
//! copy back over what other threads have stored meanwhile. So it is dropped, and only the elements that changed are
//! written.
//!
//! The two calls are raw. The `jni` crate's guard asks for the array's length, which is not allowed inside another pin.

use std::sync::OnceLock;

use jvmti_bindings::sys::jni::JNI_ABORT;
use smallvec::SmallVec;

use super::{Env, Object, Thrown, stalls};
use crate::bytecode::Kind;
use crate::device::{Moves, Pause};

pub struct PinRequest<'e> {
    pub array: Object<'e>,
    pub kind: Kind,
    pub length: i32,
    pub is_written: bool,
}

impl PinRequest<'_> {
    pub fn bytes(&self) -> usize {
        self.length as usize * self.kind.bytes()
    }
}

/// While this lives, the thread must not call the JVM in any way, nor wait for a thread that does.
pub struct Pins<'a, 'e> {
    env: Env<'e>,
    requests: &'a [PinRequest<'e>],
    addresses: SmallVec<[usize; 8]>,
    /// For each request, the first that is for the same array, whose pin it shares. Empty unless that is needed.
    firsts: Vec<usize>,
    copies: Vec<Copied>,
}

/// A pin that is a copy.
struct Copied {
    /// The position of its request.
    pin: usize,
    /// What it held at first, as far as it may be written.
    before: Vec<u8>,
}

impl<'a, 'e> Pins<'a, 'e> {
    /// Whether every pin is a copy, though the JVM does not say so. Then one array must not be in two requests.
    pub fn are_copies(env: Env<'e>) -> Result<bool, Thrown<'e>> {
        static ARE_COPIES: OnceLock<bool> = OnceLock::new();
        if let Some(&known) = ARE_COPIES.get() {
            return Ok(known);
        }
        // The checker does not set the flag for a copy, so pin one array twice and see.
        let array = env.int_array(&[0])?;
        let twice =
            [(); 2].map(|()| PinRequest { array: array.clone(), kind: Kind::Int, length: 1, is_written: false });
        let pins = Pins::pin_each(env, &twice, Vec::new(), false)?;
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
        let mut pins = Pins::take(env, requests)?;
        let result = work(&mut pins);
        pins.release().map(|()| result)
    }

    /// Of each array's elements.
    pub fn addresses(&self) -> &[usize] {
        &self.addresses
    }

    /// Lets a collector that waits run. Returns, for each array that has moved, where its bytes were and where
    /// they now start. After an error nothing is pinned.
    pub fn renew(&mut self) -> Result<Moves, Thrown<'e>> {
        let old = self.addresses.clone();
        self.release()?;
        *self = Pins::take(self.env, self.requests)?;
        let places = self.requests.iter().zip(old).zip(&self.addresses).filter(|((_, old), new)| old != *new);
        Ok(places.map(|((request, old), &new)| (old..old + request.bytes(), new)).collect())
    }

    /// Gives `run` a pause that renews the pins. Fails if a pause did.
    pub fn with_pauses<T>(&mut self, run: impl FnOnce(Pause) -> T) -> Result<T, Thrown<'e>> {
        let mut failure = None;
        let result = run(&mut |_| self.renew().map_err(|thrown| failure = Some(thrown)).ok());
        failure.map_or(Ok(result), Err)
    }

    #[inline(always)]
    fn take(env: Env<'e>, requests: &'a [PinRequest<'e>]) -> Result<Self, Thrown<'e>> {
        let are_copies = Pins::are_copies(env)?;
        let mut pins = Pins::pin_each(env, requests, Vec::new(), are_copies)?;
        if pins.copies.is_empty() {
            return Ok(pins);
        }
        if !are_copies {
            // Two copies of one array would miss each other's stores, and arrays can be compared only when unpinned.
            pins.unpin();
            pins = Pins::pin_each(env, requests, firsts_of(requests), false)?;
        }
        let mut written = vec![0; requests.len()];
        for (position, request) in requests.iter().enumerate().filter(|(_, request)| request.is_written) {
            let first = pins.first_of(position);
            written[first] = request.bytes().max(written[first]);
        }
        for copy in &mut pins.copies {
            copy.before = bytes_of_copy(pins.addresses[copy.pin], written[copy.pin]);
        }
        Ok(pins)
    }

    #[inline(always)]
    fn pin_each(
        env: Env<'e>,
        requests: &'a [PinRequest<'e>],
        firsts: Vec<usize>,
        are_copies: bool,
    ) -> Result<Self, Thrown<'e>> {
        let addresses = SmallVec::with_capacity(requests.len());
        let mut pins = Pins { env, requests, addresses, firsts, copies: Vec::new() };
        for (position, request) in requests.iter().enumerate() {
            if let Some(&shared) = pins.addresses.get(pins.first_of(position)) {
                pins.addresses.push(shared);
                continue;
            }
            let mut is_copy = 0;
            // SAFETY: it is a primitive array, and `drop` releases it.
            let mut pin = || unsafe { raw!(env, GetPrimitiveArrayCritical, request.array.raw(), &mut is_copy) };
            let address = if position == 0 { stalls::first_pin(env, pin) } else { pin() };
            if address.is_null() {
                drop(pins);
                env.checked(())?;
                return Err(env.exception(c"java/lang/OutOfMemoryError", "the JVM could not pin an array for Sunda"));
            }
            pins.addresses.push(address as usize);
            if are_copies || is_copy != 0 {
                pins.copies.push(Copied { pin: position, before: Vec::new() });
            }
        }
        Ok(pins)
    }

    fn first_of(&self, position: usize) -> usize {
        self.firsts.get(position).copied().unwrap_or(position)
    }

    fn release(&mut self) -> Result<(), Thrown<'e>> {
        let copies = std::mem::take(&mut self.copies);
        let after: Vec<_> =
            copies.iter().map(|copy| bytes_of_copy(self.addresses[copy.pin], copy.before.len())).collect();
        self.unpin();
        let mut written = copies.iter().zip(&after).filter(|(_, after)| !after.is_empty());
        written.try_for_each(|(copy, after)| write_changes(&self.requests[copy.pin], &copy.before, after))
    }

    fn unpin(&mut self) {
        while let Some(address) = self.addresses.pop() {
            let (env, position) = (self.env, self.addresses.len());
            let array = self.requests[position].array.raw();
            // SAFETY: `pin_each` got this address for this array. The mode matters only for a copy.
            let unpin = || unsafe { raw!(env, ReleasePrimitiveArrayCritical, array, address as *mut _, JNI_ABORT) };
            if position == 0 {
                stalls::last_unpin(unpin)
            } else if self.first_of(position) == position {
                unpin()
            }
        }
    }
}

/// For each request, the position of the first one for its array.
fn firsts_of(requests: &[PinRequest]) -> Vec<usize> {
    let first = |one: &PinRequest| requests.iter().position(|other| other.array.is(&one.array));
    requests.iter().map(|request| first(request).expect("an array is itself")).collect()
}

/// The address is that of a pin which is a copy, and has so many bytes.
fn bytes_of_copy(address: usize, count: usize) -> Vec<u8> {
    // SAFETY: the pin covers these bytes, and no one else is writing the copy.
    unsafe { std::slice::from_raw_parts(address as *const u8, count).to_vec() }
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

#[cfg(test)]
mod tests;
