//! Whether items may run again after a GPU has failed, when nobody knows which of their stores it has made.

use crate::abi::heap::InPlace;
use crate::runtime::code::Code;
use crate::runtime::kernel::Kernel;
use crate::runtime::marshal::Marshalled;

/// They may if they write only arrays that none of them reads, so that a second run makes the very same stores.
///
/// Each array must have one handle.
pub fn is_repeatable(kernel: &Kernel, code: &Code, marshalled: &Marshalled) -> bool {
    let (uses, schema) = (&code.analyzed.uses, &code.analyzed.schema);
    let are_inputs_fit = uses.inputs.iter().all(|(&input, usage)| {
        usage.is_none_or(|usage| {
            let reads_stores = usage.reads && marshalled.is_written(marshalled.inputs[input as usize] as usize);
            let writes_objects = usage.writes && schema.supplies.contains_key(&input);
            let may_be_row =
                schema.in_place.as_ref().zip(usage.element).is_some_and(|(it, element)| it.reaches(element));
            !(reads_stores || writes_objects || usage.writes && may_be_row)
        })
    });
    let mut shapes = marshalled.shapes().enumerate();
    let are_rows_fit = shapes
        .all(|(handle, shape)| !(shape.is_written_as_row || shape.is_read_as_row && marshalled.is_written(handle)));
    let writes_heap = schema.in_place.as_ref().is_some_and(InPlace::is_written);
    kernel.is_deterministic() && !writes_heap && are_inputs_fit && are_rows_fit
}
