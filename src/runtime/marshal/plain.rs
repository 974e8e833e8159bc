//! The inputs of a small launch that has only numbers, and a few primitive arrays or objects that are used in place.
//! They are laid out on the stack, and nothing is kept from which an item could be resumed.

use smallvec::SmallVec;

use super::OnHeap;
use super::schema::kind_of;
use crate::abi::Buffer;
use crate::device::Pause;
use crate::jvm::{Env, JavaValue, Object, PinRequest, Pins, Symbols, Thrown};
use crate::pipeline::Analyzed;

const MAX_INPUTS: usize = 24;
const MAX_HANDLES: usize = 8;

/// Calls `work` with the words, the buffers and their pause. Returns `None`, without a call, if the inputs are not
/// plain. `most_references` is asked how many pointers into the heap the kernel may hold.
pub fn with_plain_inputs<'e, T>(
    env: Env<'e>,
    (symbols, Analyzed { uses, schema, .. }): (&Symbols, &Analyzed),
    inputs: &[JavaValue<'e>],
    most_references: impl FnOnce() -> usize,
    work: impl FnOnce(&[u64], &[Buffer], Pause) -> T,
) -> Result<Option<T>, Thrown<'e>> {
    if !schema.zones.is_empty()
        || !schema.supplies.is_empty()
        || uses.needs_identity
        || inputs.len() > MAX_INPUTS
        || Pins::are_copies(env)?
    {
        return Ok(None);
    }
    let (mut words, mut buffers, mut handles) = ([0; MAX_INPUTS], [Buffer::default(); MAX_HANDLES], 1);
    let mut requests = SmallVec::<[PinRequest; MAX_HANDLES]>::new();
    let mut roots = SmallVec::<[(usize, &Object); MAX_HANDLES]>::new();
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
                } else if schema.in_place.as_ref().is_some_and(|it| it.roots.contains_key(&input)) {
                    buffer.length = 1;
                    roots.push((handles, object));
                }
                handles += 1;
                handles as u64 - 1
            }
        };
    }
    let (words, buffers) = (&words[..inputs.len()], &mut buffers[..handles]);
    let Some(in_place) = &schema.in_place else {
        return Pins::hold_renewably(env, &requests, |pins| {
            let pinned = buffers.iter_mut().filter(|buffer| buffer.element_bytes > 0);
            pinned.zip(pins.addresses()).for_each(|(buffer, &address)| buffer.address = address);
            pins.with_pauses(|pause| Some(work(words, buffers, pause)))
        })?;
    };
    let Ok(on_heap) = OnHeap::new(env, symbols, in_place) else { return Ok(None) };
    if !on_heap.has_roots_for(handles + most_references()) {
        return Ok(None);
    }
    let locate = |address_of: &mut dyn FnMut(&Object<'e>, Option<usize>) -> usize| {
        for (buffer, request) in buffers.iter_mut().filter(|buffer| buffer.element_bytes > 0).zip(&requests) {
            buffer.address = address_of(&request.array, Some(buffer.element_bytes));
        }
        roots.iter().for_each(|&(handle, object)| buffers[handle].address = address_of(object, None));
        buffers
    };
    on_heap.with_buffers(locate, |buffers, pause| Some(work(words, buffers, pause)))
}
