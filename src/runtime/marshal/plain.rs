//! The inputs of a small launch that has only numbers and a few primitive arrays. They are laid out on the stack, and
//! nothing is kept from which an item could be resumed.

use smallvec::SmallVec;

use super::schema::kind_of;
use crate::abi::Buffer;
use crate::jvm::{Env, JavaValue, PinRequest, Pins, Thrown};
use crate::pipeline::Analyzed;

const MAX_INPUTS: usize = 24;
const MAX_HANDLES: usize = 8;

/// Calls `work` with the words and the pinned buffers. Returns `None`, without a call, if the inputs are not plain.
pub fn with_plain_inputs<'e, T>(
    env: Env<'e>,
    Analyzed { uses, schema, .. }: &Analyzed,
    inputs: &[JavaValue<'e>],
    work: impl FnOnce(&[u64], &[Buffer], &mut Pins<'_, 'e>) -> T,
) -> Result<Option<T>, Thrown<'e>> {
    if !schema.zones.is_empty()
        || !schema.supplies.is_empty()
        || schema.in_place.is_some()
        || uses.needs_identity
        || inputs.len() > MAX_INPUTS
        || Pins::are_copies(env)?
    {
        return Ok(None);
    }
    let (mut words, mut buffers, mut handles) = ([0; MAX_INPUTS], [Buffer::default(); MAX_HANDLES], 1);
    let mut requests = SmallVec::<[PinRequest; MAX_HANDLES]>::new();
    for (&input, usage) in &uses.inputs {
        words[input as usize] = match &inputs[input as usize] {
            JavaValue::Number(number) => number.bits(),
            JavaValue::Reference(None) => 0,
            JavaValue::Reference(Some(object)) => {
                let Some(buffer) = buffers.get_mut(handles) else { return Ok(None) };
                buffer.length = usage.map_or(0, |_| object.array_length());
                if let Some((usage, element)) =
                    usage.and_then(|it| Some((it, it.element?))).filter(|_| buffer.length > 0)
                {
                    let (kind, length, is_written) = (kind_of(element), buffer.length, usage.writes);
                    (buffer.element_bytes, buffer.is_written) = (kind.bytes(), is_written);
                    requests.push(PinRequest { array: object.clone(), kind, length, is_written });
                }
                handles += 1;
                handles as u64 - 1
            }
        };
    }
    Pins::hold_renewably(env, &requests, |pins| {
        let pinned = buffers.iter_mut().filter(|buffer| buffer.element_bytes > 0);
        pinned.zip(pins.addresses()).for_each(|(buffer, &address)| buffer.address = address);
        Some(work(&words[..inputs.len()], &buffers[..handles], pins))
    })
}
