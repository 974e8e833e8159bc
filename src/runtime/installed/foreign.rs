//! PTX that the user wrote: one grid, with its arrays pinned throughout.

use super::arrays::Arrays;
use super::buffer::WORD;
use super::{Arguments, Outcome, ResultType, illegal};
use crate::device::cuda::{Foreign, Pointer};
use crate::jvm::{Env, Pins};
use crate::runtime::Failure;
use crate::runtime::report::statistics::Counter;

pub fn launch<'e>(
    env: Env<'e>,
    kernel: &Foreign,
    extents: [i32; 3],
    count: i32,
    arguments: &Arguments<'_, 'e>,
) -> Result<Outcome<'e>, Failure<'e>> {
    let given = arguments.bytes.len();
    // Padding may follow the last parameter, but the address of a result is a whole word and comes last.
    let has_result = arguments.result != ResultType::Void;
    let fits =
        |&bytes: &usize| bytes == given || (!has_result && (bytes..=bytes.next_multiple_of(WORD)).contains(&given));
    if let Some(declared) = kernel.parameter_bytes.filter(|bytes| !fits(bytes)) {
        let message = format!("the PTX entry declares {declared} bytes of parameters, but was given {given}");
        return Err(illegal(env, message).into());
    }
    let (mut arrays, mut slots) = (Arrays::default(), Vec::new());
    for (offset, array) in arguments.references.iter().filter_map(|(offset, object)| Some((*offset, object.as_ref()?)))
    {
        let Some(pin) = arrays.add(array)? else {
            let class = array.class_name();
            let message =
                format!("PTX of your own takes only arrays of primitives, but offset {offset} holds a {class}");
            return Err(illegal(env, message).into());
        };
        slots.push((offset, pin));
    }
    if count == 0 {
        return Ok(Outcome::Bits(0));
    }
    let grid = kernel.grid(extents.map(|extent| extent as u32)).ok_or_else(|| {
        let [x, y, z] = extents;
        illegal(env, format!("no grid of equal blocks that the card allows has exactly {x} by {y} by {z} threads"))
    })?;
    let result = has_result.then(|| given - WORD);
    let (bits, pointers) = Pins::hold(env, &arrays.pins, |addresses| {
        let pointer = |&(offset, pin): &(usize, usize)| Pointer { offset, elements: arrays.elements(pin, addresses) };
        kernel.run(grid, arguments.bytes.to_vec(), &slots.iter().map(pointer).collect::<Vec<_>>(), result)
    })??;
    Counter::PtxLaunches.add(1);
    Counter::PtxItems.add(count as u64);

    if arguments.result != ResultType::Reference || bits == 0 {
        return Ok(Outcome::Bits(bits));
    }
    match pointers.iter().position(|&address| address == bits) {
        Some(pointer) => Ok(Outcome::Reference(Some(arrays.pins[slots[pointer].1].array.clone()))),
        None => Err(Failure::Offload(format!("the PTX returned {bits:#x}, which is none of its arrays"))),
    }
}
