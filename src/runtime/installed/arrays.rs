//! The arrays that are given to a kernel that the user wrote, which may write any of them.

use std::ops::Range;

use crate::jvm::{Object, PinRequest, Thrown};

#[derive(Default)]
pub struct Arrays<'e> {
    /// Each array once, since pins may be copies.
    pub pins: Vec<PinRequest<'e>>,
}

impl<'e> Arrays<'e> {
    /// Returns the number of its pin, or `None` if it is not an array of primitives.
    pub fn add(&mut self, array: &Object<'e>) -> Result<Option<usize>, Thrown<'e>> {
        let Some(kind) = array.primitive_kind()? else { return Ok(None) };
        Ok(Some(self.pins.iter().position(|pin| pin.array.is(array)).unwrap_or_else(|| {
            self.pins.push(PinRequest { array: array.clone(), kind, length: array.array_length(), is_written: true });
            self.pins.len() - 1
        })))
    }

    /// `addresses` are those of the pins.
    pub fn elements(&self, pin: usize, addresses: &[usize]) -> Range<usize> {
        addresses[pin]..addresses[pin] + self.pins[pin].bytes()
    }
}
